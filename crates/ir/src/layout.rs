//! Where the elements of an array are.

use smallvec::{SmallVec, smallvec};
use std::cmp::Reverse;
use std::ops::Range;

/// The most axes that an array can have, as in NumPy.
pub const MAX_RANK: usize = 64;

/// Extents, the slowest first.
pub type Shape = SmallVec<[usize; 4]>;

/// The bytes between neighbours along each axis.
pub type Strides = SmallVec<[isize; 4]>;

/// A list of axes.
pub type AxisOrder = SmallVec<[usize; 4]>;

/// A strided view of a block of memory. The size of an element is passed where it matters.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Layout {
    /// The extents.
    pub shape: Shape,
    /// One stride for each extent.
    pub strides: Strides,
    /// The bytes from the start of the block to the element at the origin.
    pub offset: usize,
}

impl Clone for Layout {
    /// The derived one would copy element by element.
    #[inline]
    fn clone(&self) -> Self {
        let (shape, strides) = (Shape::from_slice(&self.shape), Strides::from_slice(&self.strides));
        Self { shape, strides, offset: self.offset }
    }
}

impl Layout {
    /// Dense, with the last axis fastest. [`dense_bytes`] must have accepted the shape.
    #[inline(always)]
    pub fn c_order(shape: &[usize], size: usize) -> Self {
        // The commonest ranks are written straight into place.
        let (extents, strides) = match *shape {
            [] => ([0; 4], [0; 4]),
            [len] => ([len, 0, 0, 0], [size as isize, 0, 0, 0]),
            [rows, len] => ([rows, len, 0, 0], [(len.max(1) * size) as isize, size as isize, 0, 0]),
            _ => return Self::dense(shape, size, 0..shape.len()),
        };
        let rank = shape.len();
        Self {
            shape: Shape::from_buf_and_len(extents, rank),
            strides: Strides::from_buf_and_len(strides, rank),
            offset: 0,
        }
    }

    /// Dense, with the axes in memory in `order`, the slowest first.
    #[inline]
    pub fn dense(
        shape: &[usize],
        size: usize,
        order: impl DoubleEndedIterator<Item = usize>,
    ) -> Self {
        let mut strides: Strides = smallvec![0; shape.len()];
        let mut stride = size;
        for axis in order.rev() {
            strides[axis] = stride as isize;
            stride *= shape[axis].max(1);
        }
        Self { shape: Shape::from_slice(shape), strides, offset: 0 }
    }

    /// The number of elements.
    #[inline]
    pub fn size(&self) -> usize {
        size_of_shape(&self.shape)
    }

    /// Whether elements of `size` bytes follow one another with the last axis fastest.
    #[inline]
    pub fn is_c_contiguous(&self, size: usize) -> bool {
        is_c_ordered(&self.shape, &self.strides, size) || self.shape.contains(&0)
    }

    /// Whether elements of `size` bytes follow one another with the first axis fastest.
    pub fn is_f_contiguous(&self, size: usize) -> bool {
        self.permuted((0..self.shape.len()).rev()).is_c_contiguous(size)
    }

    /// Moves the origin `count` entries along an axis, unless there are no elements to move to.
    #[inline]
    pub fn advance(&mut self, axis: usize, count: usize) {
        if !self.shape.contains(&0) {
            self.offset =
                self.offset.wrapping_add_signed(self.strides[axis].wrapping_mul(count as isize));
        }
    }

    /// The given axes, in that order.
    #[inline]
    pub fn permuted(&self, order: impl Iterator<Item = usize>) -> Self {
        let mut layout = Self { offset: self.offset, ..Self::default() };
        for axis in order {
            layout.shape.push(self.shape[axis]);
            layout.strides.push(self.strides[axis]);
        }
        layout
    }

    /// The strides that repeat this over `shape`, with 0 wherever an extent is 1, so that equal
    /// views have equal strides. `None` if it does not broadcast to that.
    #[inline]
    pub fn broadcast_strides(&self, shape: &[usize]) -> Option<Strides> {
        let added = shape.len().checked_sub(self.shape.len())?;
        let mut strides: Strides = smallvec![0; shape.len()];
        for (axis, (&extent, &stride)) in self.shape.iter().zip(&self.strides).enumerate() {
            match extent {
                1 => {}
                _ if extent == shape[added + axis] => strides[added + axis] = stride,
                _ => return None,
            }
        }
        Some(strides)
    }

    /// The same elements in the same C order under `shape`, which has as many, if strides can
    /// express that.
    #[inline]
    pub fn reshaped(&self, shape: &[usize], size: usize) -> Option<Self> {
        let mut layout = Self { offset: self.offset, ..Self::c_order(shape, size) };
        if self.is_c_contiguous(size) {
            return Some(layout);
        }
        // From the fastest axis on, old axes that step evenly form a run, which new axes use up.
        let mut old = self.shape.iter().zip(&self.strides).rev().filter(|(n, _)| **n != 1);
        let (mut left, mut stride) = (1, size as isize);
        for (axis, &extent) in shape.iter().enumerate().rev() {
            while left % extent != 0 {
                let (&old_extent, &old_stride) = old.next()?;
                if left == 1 {
                    stride = old_stride;
                } else if old_stride != stride.wrapping_mul(left as isize) {
                    return None;
                }
                left *= old_extent;
            }
            layout.strides[axis] = stride;
            stride = stride.wrapping_mul(extent as isize);
            left /= extent;
        }
        Some(layout)
    }
}

/// The product of the extents. A general loop would be vectorised, and slow for so few.
#[inline(always)]
pub fn size_of_shape(shape: &[usize]) -> usize {
    match *shape {
        [] => 1,
        [len] => len,
        [rows, columns] => rows * columns,
        _ => shape.iter().product(),
    }
}

/// The bytes of a dense array, or `None` if its strides could not be represented.
#[inline]
pub fn dense_bytes(shape: &[usize], size: usize) -> Option<usize> {
    let bound = shape.iter().try_fold(size, |bytes, &extent| bytes.checked_mul(extent.max(1)))?;
    isize::try_from(bound).ok()?;
    Some(if shape.contains(&0) { 0 } else { bound })
}

/// The bytes that a view covers, counted from the element at its origin. `None` on overflow.
pub fn reach(shape: &[usize], strides: &[isize], size: usize) -> Option<Range<isize>> {
    if shape.contains(&0) {
        return Some(0..0);
    }
    shape.iter().zip(strides).try_fold(0..size as isize, |bytes, (&extent, &stride)| {
        let step = stride.checked_mul(isize::try_from(extent - 1).ok()?)?;
        Some(bytes.start.checked_add(step.min(0))?..bytes.end.checked_add(step.max(0))?)
    })
}

/// Whether elements of `size` bytes follow one another in C order.
#[inline]
pub fn is_c_ordered(shape: &[usize], strides: &[isize], size: usize) -> bool {
    let mut expected = size as isize;
    shape.iter().zip(strides).rev().all(|(&extent, &stride)| {
        let fits = extent == 1 || stride == expected;
        expected = expected.wrapping_mul(extent as isize);
        fits
    })
}

/// Widens `shape` so that `other` broadcasts to it too. False if they conflict.
#[inline]
pub fn broadcast_into(shape: &mut Shape, other: &[usize]) -> bool {
    while shape.len() < other.len() {
        shape.insert(0, 1);
    }
    shape.iter_mut().rev().zip(other.iter().rev()).all(|(extent, &other)| {
        if *extent == 1 {
            *extent = other;
        }
        other == 1 || other == *extent
    })
}

/// The axes of one view from the slowest in memory to the fastest. Those that do not move through
/// memory count as slowest.
pub fn memory_order(strides: &[isize]) -> AxisOrder {
    let mut order: AxisOrder = (0..strides.len()).collect();
    order.sort_by_key(|&axis| Reverse(strides[axis].unsigned_abs().wrapping_sub(1)));
    order
}

/// NumPy's order `"K"` for a result of operands with these broadcast strides: C order, except
/// where all operands that move along two axes have them the other way round.
pub fn common_order(rank: usize, operands: &[Strides]) -> AxisOrder {
    let mut order: AxisOrder = (0..rank).collect();
    for from in (0..rank.saturating_sub(1)).rev() {
        let (axis, mut to) = (order[from], from);
        for (position, &later) in order.iter().enumerate().skip(from + 1) {
            let mut votes = operands
                .iter()
                .filter(|strides| strides[axis] != 0 && strides[later] != 0)
                .map(|strides| strides[axis].unsigned_abs() < strides[later].unsigned_abs())
                .peekable();
            if votes.peek().is_some() {
                if !votes.all(|faster| faster) {
                    break;
                }
                to = position;
            }
        }
        order[from..=to].rotate_left(1);
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(shape: &[usize], strides: &[isize]) -> Layout {
        Layout { shape: shape.into(), strides: strides.into(), offset: 0 }
    }

    #[test]
    fn reshaping_splits_and_joins_even_runs_only() {
        let every_other_row = layout(&[3, 4, 2], &[128, 16, 8]);
        assert_eq!(every_other_row.reshaped(&[3, 8], 8).unwrap().strides[..], [128, 8]);
        assert_eq!(every_other_row.reshaped(&[3, 2, 4], 8).unwrap().strides[..], [128, 32, 8]);
        assert_eq!(every_other_row.reshaped(&[6, 4], 8), None);
        assert_eq!(
            layout(&[2, 3], &[-48, -16]).reshaped(&[3, 2], 8).unwrap().strides[..],
            [-32, -16]
        );
    }

    #[test]
    fn sizes_that_overflow_are_refused_even_when_empty() {
        assert_eq!(dense_bytes(&[3, 0], 8), Some(0));
        assert_eq!(dense_bytes(&[1 << 32, 1 << 32], 1), None);
        assert_eq!(dense_bytes(&[1 << 32, 0, 1 << 32], 1), None);
    }

    #[test]
    fn results_follow_operands_that_agree() {
        let (c, f, row): (Strides, Strides, Strides) =
            (smallvec![24, 8], smallvec![8, 16], smallvec![0, 8]);
        assert_eq!(common_order(2, &[f.clone(), row])[..], [1, 0]);
        assert_eq!(common_order(2, &[f, c])[..], [0, 1]);
        assert_eq!(common_order(3, &[smallvec![8, 16, 48]])[..], [2, 1, 0]);
    }
}
