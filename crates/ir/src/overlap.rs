//! Whether views share bytes. An exact answer is NP-hard, so doubt means that they do.

use smallvec::SmallVec;
use std::ops::Range;

/// The bytes of a view that is not empty, and lies within an allocation.
#[derive(Clone, Copy, Debug)]
pub struct Footprint<'a> {
    /// Where the element at the origin is, from any base that the views compared have in common.
    pub start: usize,
    /// The extents.
    pub shape: &'a [usize],
    /// The strides.
    pub strides: &'a [isize],
    /// The size of an element.
    pub size: usize,
}

impl Footprint<'_> {
    /// The stride and the last coordinate of each axis that moves.
    fn steps(&self) -> impl Iterator<Item = (isize, isize)> + '_ {
        let axes = self.strides.iter().zip(self.shape).filter(|(_, extent)| **extent > 1);
        axes.map(|(&stride, &extent)| (stride, extent as isize - 1))
    }

    /// From the view's lowest byte to past its highest.
    #[inline]
    pub fn range(&self) -> Range<isize> {
        let first = self.start as isize..(self.start + self.size) as isize;
        self.steps().fold(first, |bytes, (stride, last)| {
            bytes.start + (stride * last).min(0)..bytes.end + (stride * last).max(0)
        })
    }

    /// False only if no byte belongs to both views.
    pub fn may_overlap(&self, other: &Footprint<'_>) -> bool {
        let (own, others) = (self.range(), other.range());
        if own.end <= others.start || others.end <= own.start {
            return false;
        }
        // Two elements meet if the difference of their addresses is in `low..=high`. Small strides
        // widen that window; the others can only add a multiple of their common divisor. Trying
        // every split tells apart separate ranges, interleaved slices and blocks of columns.
        let mut steps: SmallVec<[_; 8]> =
            self.steps().chain(other.steps().map(|(stride, last)| (-stride, last))).collect();
        steps.sort_unstable_by_key(|(stride, _)| stride.abs());
        let distance = other.start as isize - self.start as isize;
        let (mut low, mut high) =
            (distance + 1 - self.size as isize, distance + other.size as isize - 1);
        for (index, &(stride, last)) in steps.iter().enumerate() {
            let divisor =
                steps[index..].iter().fold(0, |all, (one, _)| gcd(all, one.unsigned_abs() as u64));
            if divisor != 0 && high - high.rem_euclid(divisor as isize) < low {
                return false;
            }
            low -= (stride * last).max(0);
            high -= (stride * last).min(0);
        }
        (low..=high).contains(&0)
    }

    /// False only if no byte belongs to two of the view's own elements.
    pub fn may_repeat(&self) -> bool {
        let mut steps: SmallVec<[_; 4]> = self.steps().collect();
        steps.sort_unstable_by_key(|(stride, _)| stride.abs());
        let mut covered = self.size as isize;
        steps.iter().any(|(stride, last)| {
            let repeats = stride.abs() < covered;
            covered += stride.abs() * last;
            repeats
        })
    }
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::collections::HashSet;

    type View = (usize, Vec<usize>, Vec<isize>, usize);

    fn footprint((start, shape, strides, size): &View) -> Footprint<'_> {
        Footprint { start: *start, shape, strides, size: *size }
    }

    fn bytes((start, shape, strides, size): &View) -> Vec<isize> {
        let first: Vec<isize> = (*start..start + size).map(|byte| byte as isize).collect();
        shape.iter().zip(strides).fold(first, |bytes, (&extent, stride)| {
            (0..extent as isize).flat_map(|i| bytes.iter().map(move |b| b + i * stride)).collect()
        })
    }

    fn view() -> impl Strategy<Value = View> {
        let axes = prop::collection::vec((1..4usize, -12..13isize), 0..4);
        (100..130usize, axes, 1..4usize).prop_map(|(start, axes, size)| {
            let (shape, strides) = axes.into_iter().unzip();
            (start, shape, strides, size)
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_shared_byte_is_missed(a in view(), b in view()) {
            let own: HashSet<_> = bytes(&a).into_iter().collect();
            if bytes(&b).iter().any(|byte| own.contains(byte)) {
                prop_assert!(footprint(&a).may_overlap(&footprint(&b)));
            }
            prop_assert!(own.len() == bytes(&a).len() || footprint(&a).may_repeat());
        }
    }

    #[test]
    fn common_disjoint_slices_are_told_apart() {
        let apart = |a: View, b: View| !footprint(&a).may_overlap(&footprint(&b));
        assert!(apart((0, vec![5], vec![8], 8), (40, vec![5], vec![8], 8)), "halves");
        assert!(apart((0, vec![5], vec![16], 8), (8, vec![5], vec![16], 8)), "even and odd");
        assert!(
            apart((0, vec![4, 2], vec![40, 8], 8), (16, vec![4, 3], vec![40, 8], 8)),
            "columns"
        );
    }
}
