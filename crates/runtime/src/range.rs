//! The work-items of a launch.

use crate::{Kernel, Result, bail, hal};
use smallvec::SmallVec;

/// The sizes of a launch in one to three dimensions, in SYCL's order: the last dimension varies
/// fastest, and is dimension 0 in the kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Range {
    global: SmallVec<[usize; 3]>,
    local: Option<SmallVec<[usize; 3]>>,
}

impl Range {
    /// So many work-items in all, in groups of a size that the driver chooses.
    pub fn new(global: &[usize]) -> Self {
        Self { global: global.into(), local: None }
    }

    /// Sets the size of a work-group, which must divide the global size.
    #[must_use]
    pub fn in_groups_of(self, local: &[usize]) -> Self {
        Self { local: Some(local.into()), ..self }
    }

    /// Checks the sizes against a kernel's limits. `None` if there are no work-items.
    pub(crate) fn resolve(&self, kernel: &Kernel) -> Result<Option<hal::NdRange>> {
        let (sizes, dimensions) = (&self.global, self.global.len());
        if !(1..=3).contains(&dimensions) {
            bail!(Launch, "a range has 1, 2 or 3 dimensions, not {dimensions}");
        }
        if let Some(local) = self.local.as_ref().filter(|local| local.len() != dimensions) {
            bail!(
                Launch,
                "the ranges {sizes:?} and {local:?} differ in their number of dimensions"
            );
        }
        let global = in_kernel_order(sizes);
        let Some(items) = product(global).filter(|&items| items <= isize::MAX as usize) else {
            bail!(Launch, "the range {sizes:?} has more than 2^63 work-items");
        };
        let required = kernel.signature().required_local;
        let local = self.local.as_deref().map(in_kernel_order).or(required);
        if let Some(local) = local {
            let shown =
                |sizes: [usize; 3]| sizes[..dimensions].iter().rev().copied().collect::<Vec<_>>();
            if let Some(required) = required.filter(|&required| required != local) {
                bail!(
                    Launch,
                    "it requires a local range of {:?}, not {:?}",
                    shown(required),
                    shown(local)
                );
            }
            if local.iter().zip(global).any(|(&l, g)| l == 0 || !g.is_multiple_of(l)) {
                bail!(Launch, "the local range {:?} does not divide {sizes:?}", shown(local));
            }
            // A kernel's own limit is only advice on some drivers, so they check that one.
            let info = kernel.device().info();
            let (most, each) = (
                info.max_work_group_size.max(kernel.limits().work_group_size),
                info.max_work_item_sizes,
            );
            if product(local).is_none_or(|size| size > most)
                || local.iter().zip(each).any(|(&l, m)| l > m)
            {
                let (local, each) = (shown(local), shown(each));
                bail!(
                    Launch,
                    "the local range {local:?} passes the limits of {each:?} and {most} in all"
                );
            }
        }
        Ok((items > 0).then_some(hal::NdRange { dimensions: dimensions as u32, global, local }))
    }
}

fn in_kernel_order(sizes: &[usize]) -> [usize; 3] {
    std::array::from_fn(|at| sizes.iter().rev().nth(at).copied().unwrap_or(1))
}

fn product([x, y, z]: [usize; 3]) -> Option<usize> {
    x.checked_mul(y)?.checked_mul(z)
}

impl From<usize> for Range {
    fn from(items: usize) -> Self {
        Self::new(&[items])
    }
}

impl<const N: usize> From<[usize; N]> for Range {
    fn from(global: [usize; N]) -> Self {
        Self::new(&global)
    }
}
