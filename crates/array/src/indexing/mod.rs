//! NumPy's indexing. Numbers and slices give views; arrays pick elements.

mod eager;
mod masks;
mod picking;

use crate::allocation::checked_shape;
use crate::axes::{self, out_of_bounds, tuple};
use crate::fusion::StepSource;
use crate::{Array, Casting, DType, Input, Op, apply_into};
use anyq_ir::{Layout, Shape, Strides};
use anyq_runtime::{Result, bail};
use eager::{Indexer, Indexers, Picking};
use picking::{IndexSelection, Pick};
use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

/// One entry of an index. [`ix!`](crate::ix) makes a list of them from Rust's own syntax.
#[derive(Clone, Copy, Debug)]
pub enum Index<'a> {
    /// One position, counted from the end if negative. The axis goes.
    At(isize),
    /// Python's `start:stop:step`.
    Slice {
        /// The first position, or the end from which `step` leads away.
        start: Option<isize>,
        /// The position before which to stop, or the other end.
        stop: Option<isize>,
        /// The distance between positions; not 0.
        step: isize,
    },
    /// A new axis of extent 1.
    NewAxis,
    /// As many whole axes as the other entries leave.
    Ellipsis,
    /// Integers, for positions on one axis; or a mask over as many axes as it has.
    Array(&'a Array),
}

/// A list of [`Index`] entries: numbers, ranges with an optional `;step`, references to arrays,
/// or entries themselves. Ranges mean what Python's slices do.
///
/// ```
/// # use anyq_array::{Array, DType, ix};
/// # let queue = anyq_array::doc_queue();
/// let x = Array::arange(0, 12, 1, DType::I32, &queue)?.reshape(&[3, 4])?;
/// assert_eq!(x.get(ix![-1, ..;-2])?.to_vec::<i32>()?, [11, 9]);
/// x.set(ix![&x.greater(2)?], 0)?;
/// assert_eq!(x.get(ix![0, 1..])?.to_vec::<i32>()?, [1, 2, 0]);
/// # Ok::<_, anyq_runtime::Error>(())
/// ```
#[macro_export]
macro_rules! ix {
    ($($entry:expr $(; $step:expr)?),* $(,)?) => {
        &[$($crate::Index::from(
            #[allow(clippy::reversed_empty_ranges)]
            $entry
        )$(.step($step))?),*]
    };
}

impl Index<'_> {
    /// A slice with another step; any other entry as it is.
    #[must_use]
    pub fn step(self, step: isize) -> Self {
        match self {
            Self::Slice { start, stop, .. } => Self::Slice { start, stop, step },
            other => other,
        }
    }

    /// The number of the array's axes that the entry uses up.
    #[inline(always)]
    fn axes(&self) -> usize {
        match self {
            Self::NewAxis | Self::Ellipsis => 0,
            Self::Array(mask) if mask.dtype == DType::Bool => mask.ndim(),
            _ => 1,
        }
    }
}

macro_rules! conversions {
    ($($from:ty, $value:pat => $index:expr;)+) => {$(
        impl<'a> From<$from> for Index<'a> {
            fn from($value: $from) -> Self {
                $index
            }
        }
    )+};
}

conversions! {
    isize, at => Self::At(at);
    &'a Array, array => Self::Array(array);
    RangeFull, _ => Self::Slice { start: None, stop: None, step: 1 };
    Range<isize>, r => Self::Slice { start: Some(r.start), stop: Some(r.end), step: 1 };
    RangeFrom<isize>, r => Self::Slice { start: Some(r.start), stop: None, step: 1 };
    RangeTo<isize>, r => Self::Slice { start: None, stop: Some(r.end), step: 1 };
}

/// The first position and the length of a slice of `extent` entries.
#[inline(always)]
fn resolve_slice(
    start: Option<isize>,
    stop: Option<isize>,
    step: isize,
    extent: usize,
) -> (usize, usize) {
    let extent = extent as isize;
    let (low, high) = if step > 0 { (0, extent) } else { (-1, extent - 1) };
    let clamp = |at: isize| if at < 0 { at + extent } else { at }.clamp(low, high);
    let (first, end) = if step > 0 { (low, high) } else { (high, low) };
    let (first, end) = (start.map_or(first, clamp), stop.map_or(end, clamp));
    let distance = ((end - first) * step.signum()).max(0) as usize;
    // Dividing takes longer than all the rest.
    let len =
        if step.unsigned_abs() == 1 { distance } else { distance.div_ceil(step.unsigned_abs()) };
    (first.max(0) as usize, len)
}

impl Array {
    /// The elements that `index` names: a view, or a copy if the index has arrays.
    ///
    /// Integer arrays are checked on the device, and masks are counted, so with them this waits.
    #[inline]
    pub fn get(&self, index: &[Index<'_>]) -> Result<Array> {
        if let [Index::Array(mask)] = index
            && self.compacts_by(mask)
        {
            return self.read_marked(mask);
        }
        let (mut rest, mut indexers) = (Layout::default(), Indexers::new());
        let position = self.apply_index(index, &mut rest, &mut indexers)?;
        if indexers.is_empty() {
            return Ok(self.view(rest));
        }
        let picking = Picking { array: self, rest: &rest, indexers: &indexers, position };
        picking
            .with_positions(|it| it.gather())
            .unwrap_or_else(|| self.selection(&picking)?.gather())
    }

    /// A quicker [`get`](Self::get) for an array of a few axes, if `index` has only positions that
    /// are in range and slices.
    #[doc(hidden)]
    #[inline(always)]
    pub fn slice(&self, index: &[Index<'_>]) -> Option<Array> {
        let (mut shape, mut strides, mut rank, mut offset) =
            ([0; 4], [0; 4], 0, self.layout.offset);
        (index.len() <= self.ndim()).then_some(())?;
        for (axis, (&extent, &stride)) in self.shape().iter().zip(self.strides()).enumerate() {
            let (first, kept) = match index.get(axis) {
                None => (0, Some((extent, stride))),
                Some(&Index::At(at)) => (axes::wrap(at, extent)?, None),
                Some(&Index::Slice { start, stop, step }) if step != 0 => {
                    let (first, len) = resolve_slice(start, stop, step, extent);
                    (first, Some((len, stride.wrapping_mul(if len > 1 { step } else { 1 }))))
                }
                Some(_) => return None,
            };
            offset = offset.wrapping_add_signed(stride.wrapping_mul(first as isize));
            if let Some(kept) = kept {
                (*shape.get_mut(rank)?, *strides.get_mut(rank)?) = kept;
                rank += 1;
            }
        }
        // An empty view starts where the array does.
        let offset = if shape[..rank].contains(&0) { self.layout.offset } else { offset };
        let (shape, strides) =
            (Shape::from_buf_and_len(shape, rank), Strides::from_buf_and_len(strides, rank));
        Some(self.view(Layout { shape, strides, offset }))
    }

    /// Writes `value`, broadcast and converted, to the elements that `index` names. Where it names
    /// one several times, the last write wins. If an index is out of range, nothing is written.
    pub fn set<'a>(&self, index: &[Index<'_>], value: impl Into<Input<'a>>) -> Result<()> {
        self.set_input(index, value.into())
    }

    fn set_input(&self, index: &[Index<'_>], value: Input<'_>) -> Result<()> {
        self.check_writable()?;
        // One number under a mask needs no positions, so it fuses and nothing waits.
        if let [Index::Array(mask)] = index
            && mask.dtype == DType::Bool
            && mask.shape() == self.shape()
            && value.array().is_none_or(|it| it.size() == 1 && it.ndim() <= self.ndim().min(1))
        {
            let put = |value: Input<'_>| {
                apply_into(Op::Where, &[(*mask).into(), value, self.into()], self, Casting::No)
            };
            return match value.assigned(self.dtype)? {
                StepSource::Value(number) => put(number.into()),
                StepSource::Array(number) => put((&number.converted(self.dtype)?).into()),
            };
        }
        if let ([Index::Array(mask)], Input::Array(values)) = (index, value)
            && self.compacts_by(mask)
            && matches!(values.shape(), [0 | 2..])
        {
            return self.write_marked(mask, values);
        }
        let (mut rest, mut indexers) = (Layout::default(), Indexers::new());
        let position = self.apply_index(index, &mut rest, &mut indexers)?;
        if indexers.is_empty() {
            // Python ends `a[i] += b` by assigning the view to itself.
            let is_same =
                |it: &Array| it.layout == rest && it.dtype == self.dtype && self.shares_storage(it);
            return if value.array().is_some_and(is_same) {
                Ok(())
            } else {
                self.view(rest).assign(value)
            };
        }
        let picking = Picking { array: self, rest: &rest, indexers: &indexers, position };
        let values = value.assigned(self.dtype)?;
        (picking.with_positions(|it| it.scatter(values)))
            .unwrap_or_else(|| self.selection(&picking)?.scatter(value, None))
    }

    /// Replaces each element that `index` names by `op` of it and `value`, once for each time that
    /// it is named: NumPy's `ufunc.at`. An operation of one operand ignores `value`.
    pub fn update<'a>(
        &self,
        index: &[Index<'_>],
        op: Op,
        value: impl Into<Input<'a>>,
    ) -> Result<()> {
        self.check_writable()?;
        let (selection, value) = (self.select_by(index)?, value.into());
        let arity = op.arity().min(2);
        if selection.picks.is_empty() {
            return apply_into(
                op,
                &[(&selection.view).into(), value][..arity],
                &selection.view,
                Casting::Unsafe,
            );
        }
        let signature = op
            .resolve(&[self.dtype.into(); 2][..arity], self.scheduler().fp64)
            .map_err(crate::refusal)?;
        if signature.output != self.dtype || signature.inputs() != &[self.dtype; 2][..arity] {
            bail!(
                Type,
                "{op} of {0} does not give {0}, so it cannot be applied in place",
                self.dtype
            );
        }
        if op == Op::Pow {
            crate::elementwise::check_exponent(value, self.dtype)?;
        }
        selection.scatter(value, Some(op))
    }

    /// Applies the numbers and slices of `index`, and checks its arrays.
    fn select_by(&self, index: &[Index<'_>]) -> Result<IndexSelection> {
        let (mut rest, mut indexers) = (Layout::default(), Indexers::new());
        let position = self.apply_index(index, &mut rest, &mut indexers)?;
        self.selection(&Picking { array: self, rest: &rest, indexers: &indexers, position })
    }

    #[inline(never)]
    fn selection(&self, picking: &Picking<'_>) -> Result<IndexSelection> {
        let mut picks = Vec::new();
        picking.indexers.iter().try_for_each(|it| self.add_picks(it.by, it.axis, &mut picks))?;
        Ok(IndexSelection {
            view: self.view(picking.rest.clone()),
            picks,
            position: picking.position,
        })
    }

    /// Fills in the parts of a [`Picking`], which are empty, and returns its position.
    #[inline(always)]
    fn apply_index<'a>(
        &self,
        index: &[Index<'a>],
        layout: &mut Layout,
        indexers: &mut Indexers<'a>,
    ) -> Result<usize> {
        let used: usize = index.iter().map(Index::axes).sum();
        let Some(unused) = self.ndim().checked_sub(used) else {
            bail!(
                Index,
                "too many indices for array: array is {}-dimensional, but {used} were indexed",
                self.ndim()
            );
        };
        let implied = match index.iter().filter(|entry| matches!(entry, Index::Ellipsis)).count() {
            0 => (unused > 0).then_some(&Index::Ellipsis),
            1 => None,
            _ => bail!(Index, "an index can only have a single ellipsis ('...')"),
        };
        let (shape, strides) = (self.shape(), self.strides());
        let (mut offset, mut axis) = (self.layout.offset, 0);
        let mut skip = |at: usize, axis: usize| {
            offset = offset.wrapping_add_signed(strides[axis].wrapping_mul(at as isize));
        };
        let keep = |layout: &mut Layout, extent: usize, stride: isize| {
            layout.shape.push(extent);
            layout.strides.push(stride);
        };
        // Beside arrays, numbers count as arrays. If those are all adjacent, the axes that they
        // give take their place; otherwise they come first.
        let (mut position, mut in_run) = (None, false);
        for entry in index.iter().chain(implied) {
            let picking = matches!(entry, Index::At(_) | Index::Array(_));
            if picking && !in_run {
                position = Some(if position.is_some() { 0 } else { layout.shape.len() });
            }
            in_run = picking;
            match *entry {
                Index::At(at) => match axes::wrap(at, shape[axis]) {
                    Some(at) => skip(at, axis),
                    None => return out_of_bounds(at as i128, axis, shape[axis]),
                },
                Index::Slice { step: 0, .. } => bail!(Value, "slice step cannot be zero"),
                Index::Slice { start, stop, step } => {
                    let (first, len) = resolve_slice(start, stop, step, shape[axis]);
                    skip(first, axis);
                    keep(layout, len, strides[axis].wrapping_mul(if len > 1 { step } else { 1 }));
                }
                Index::NewAxis => keep(layout, 1, 0),
                Index::Ellipsis => {
                    (axis..axis + unused).for_each(|it| keep(layout, shape[it], strides[it]));
                    axis += unused;
                }
                Index::Array(by) => {
                    // A mask with no axes may come after the last.
                    let (extent, stride) =
                        shape.get(axis).map_or((0, 0), |&it| (it, strides[axis]));
                    indexers.push(Indexer { by, axis, extent, stride });
                }
            }
            axis += entry.axes();
        }
        if layout.shape.len() > shape.len() {
            checked_shape(&layout.shape, self.dtype)?;
        }
        layout.offset =
            if self.size() == 0 || layout.size() == 0 { self.layout.offset } else { offset };
        Ok(position.unwrap_or(0))
    }

    /// Adds what an array of integers or a mask picks, from `axis` on.
    fn add_picks(&self, index: &Array, axis: usize, picks: &mut Vec<Pick>) -> Result<()> {
        self.check_same_queue(index)?;
        if index.dtype != DType::Bool {
            picks.push(Pick::unchecked(self, axis, index)?);
            return Ok(());
        }
        let covered = self.layout.permuted(axis..axis + index.ndim());
        // NumPy and the standard let an extent of 0 in a mask stand for any.
        if covered.shape.iter().zip(index.shape()).any(|(&extent, &own)| own != extent && own != 0)
        {
            let (mask, shape) = (tuple(index.shape()), tuple(&covered.shape));
            bail!(
                Index,
                "boolean index of shape {mask} does not match the extents {shape} from axis {axis}"
            );
        }
        let covered = if index.size() == 0 { index.layout.clone() } else { covered };
        let (coordinates, covered) = match covered.reshaped(&[index.size()], self.dtype.size()) {
            Some(flat) => (vec![index.flatnonzero()?], flat),
            None => (index.nonzero()?, covered),
        };
        picks.extend(
            coordinates
                .into_iter()
                .enumerate()
                .map(|(axis, at)| Pick::distinct(&covered, axis, at)),
        );
        Ok(())
    }
}
