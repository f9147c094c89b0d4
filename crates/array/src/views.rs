//! Other ways of seeing an array's memory. A view costs no work on the device.

use crate::allocation::checked_shape;
use crate::axes::{self, Axes, tuple};
use crate::{Array, DType, Order};
use anyq_ir::{AxisOrder, Footprint, Layout, Shape, broadcast_into, reach};
use anyq_runtime::{Result, bail};
use std::borrow::Borrow;

/// The shape to which all of `shapes` broadcast.
pub fn broadcast_shapes<'a, I>(shapes: I) -> Result<Vec<usize>>
where
    I: IntoIterator<Item = &'a [usize], IntoIter: Clone>,
{
    Ok(common_shape(shapes.into_iter())?.to_vec())
}

#[inline]
pub(crate) fn common_shape<'a>(shapes: impl Iterator<Item = &'a [usize]> + Clone) -> Result<Shape> {
    let mut rest = shapes.clone();
    let mut common = Shape::from_slice(rest.next().unwrap_or_default());
    if !rest.all(|shape| broadcast_into(&mut common, shape)) {
        let shapes: Vec<_> = shapes.map(tuple).collect();
        bail!(Value, "operands could not be broadcast together with shapes {}", shapes.join(" "));
    }
    Ok(common)
}

/// Views of `arrays` that all have their common shape.
pub fn broadcast_arrays(arrays: &[impl Borrow<Array>]) -> Result<Vec<Array>> {
    let shape = common_shape(arrays.iter().map(|array| array.borrow().shape()))?;
    arrays.iter().map(|array| array.borrow().broadcast_to(&shape)).collect()
}

impl Array {
    /// A view that repeats the array to fill `shape`. It is read-only if anything is repeated.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Array> {
        checked_shape(shape, self.dtype)?;
        let Some(strides) = self.layout.broadcast_strides(shape) else {
            bail!(Value, "cannot broadcast shape {} to {}", tuple(self.shape()), tuple(shape));
        };
        let view = self.view(Layout { shape: shape.into(), strides, offset: self.layout.offset });
        Ok(if view.size() > self.size() { view.read_only() } else { view })
    }

    /// The same elements, in the same C order, under another shape, in which one extent may be -1
    /// for whatever is left. It is a view if strides allow, and else a copy.
    pub fn reshape(&self, shape: &[isize]) -> Result<Array> {
        self.reshape_with(shape, Order::C, None)
    }

    /// As [`reshape`](Self::reshape), counting elements in `order`. With `copy`, the result is
    /// always or never a copy.
    pub fn reshape_with(&self, shape: &[isize], order: Order, copy: Option<bool>) -> Result<Array> {
        let mut extents = self.complete_shape(shape)?;
        let transposed = match order {
            Order::Keep => bail!(Value, "order 'K' is not permitted for reshaping"),
            _ => self.prefers_f(order),
        };
        if transposed {
            extents.reverse();
            return Ok(self.transpose().reshaped(&extents, shape, copy)?.transpose());
        }
        self.reshaped(&extents, shape, copy)
    }

    /// The elements in C order under `extents`, which the caller wrote as `shape`.
    #[inline]
    fn reshaped(&self, extents: &[usize], shape: &[isize], copy: Option<bool>) -> Result<Array> {
        match (self.layout.reshaped(extents, self.dtype.size()), copy) {
            (Some(layout), None | Some(false)) => Ok(self.view(layout)),
            (None, Some(false)) => {
                bail!(Value, "this array cannot take shape {} without a copy", tuple(shape))
            }
            _ => {
                let layout = Layout::c_order(extents, self.dtype.size());
                Ok(Array { layout, ..self.copy(Order::C)? })
            }
        }
    }

    #[inline]
    fn complete_shape(&self, shape: &[isize]) -> Result<Shape> {
        let mut extents = Shape::new();
        shape.iter().for_each(|extent| extents.push(extent.unsigned_abs()));
        let mut unknown = (0..shape.len()).filter(|&axis| shape[axis] < 0);
        let (first, second) = (unknown.next(), unknown.next());
        if second.is_some() || first.is_some_and(|axis| shape[axis] != -1) {
            bail!(Value, "only one extent can be unknown, and it is written -1: {}", tuple(shape));
        }
        checked_shape(&extents, self.dtype)?;
        let known = anyq_ir::size_of_shape(&extents);
        match first {
            Some(axis) if known != 0 && self.size().is_multiple_of(known) => {
                extents[axis] = self.size() / known;
            }
            None if known == self.size() => {}
            _ => bail!(
                Value,
                "cannot reshape array of size {} into shape {}",
                self.size(),
                tuple(shape)
            ),
        }
        Ok(extents)
    }

    /// As `reshape`, to a shape that is known to have the right size.
    #[inline]
    pub(crate) fn with_shape(&self, shape: &[usize]) -> Result<Array> {
        checked_shape(shape, self.dtype)?;
        match self.layout.reshaped(shape, self.dtype.size()) {
            Some(layout) => Ok(self.view(layout)),
            None => self.copy(Order::C)?.with_shape(shape),
        }
    }

    /// The elements in C order along one axis: a view if strides allow, and else a copy.
    #[inline]
    pub fn ravel(&self) -> Result<Array> {
        self.as_line().map_or_else(|| self.with_shape(&[self.size()]), Ok)
    }

    /// A view along one axis, if the array is C-contiguous.
    #[doc(hidden)]
    #[inline(always)]
    pub fn as_line(&self) -> Option<Array> {
        self.is_c_contiguous().then_some(())?;
        let shape = anyq_ir::Shape::from_buf_and_len([self.size(); 4], 1);
        let strides = anyq_ir::Strides::from_buf_and_len([self.dtype.size() as isize; 4], 1);
        Some(self.view(Layout { shape, strides, offset: self.layout.offset }))
    }

    #[inline]
    pub(crate) fn permuted(&self, order: impl Iterator<Item = usize>) -> Array {
        self.view(self.layout.permuted(order))
    }

    /// A view with the axes reversed.
    #[inline]
    pub fn transpose(&self) -> Array {
        self.permuted((0..self.ndim()).rev())
    }

    /// A view whose axis `i` is this array's `axes[i]`.
    pub fn permute_dims(&self, axes: &[isize]) -> Result<Array> {
        if axes.len() != self.ndim() {
            bail!(Value, "axes {} do not match an array of dimension {}", tuple(axes), self.ndim());
        }
        Ok(self.permuted(axes::distinct(axes, self.ndim())?.into_iter()))
    }

    /// A view with two axes exchanged.
    pub fn swapaxes(&self, first: isize, second: isize) -> Result<Array> {
        let mut order: AxisOrder = (0..self.ndim()).collect();
        order.swap(self.axis(first)?, self.axis(second)?);
        Ok(self.permuted(order.into_iter()))
    }

    /// A view with the last two axes exchanged.
    pub fn matrix_transpose(&self) -> Result<Array> {
        if self.ndim() < 2 {
            bail!(Value, "a matrix transpose needs at least 2 dimensions, not {}", self.ndim());
        }
        self.swapaxes(-1, -2)
    }

    /// A view with the axes `source` at the positions `destination`, and the others in their order.
    pub fn moveaxis(&self, source: &[isize], destination: &[isize]) -> Result<Array> {
        let source = axes::distinct(source, self.ndim())?;
        let destination = axes::distinct(destination, self.ndim())?;
        if source.len() != destination.len() {
            bail!(Value, "source and destination must have the same number of axes");
        }
        let mut order: AxisOrder = (0..self.ndim()).collect();
        let rest = axes::others(&source, self.ndim()).zip(axes::others(&destination, self.ndim()));
        for (from, to) in source.iter().copied().zip(destination.iter().copied()).chain(rest) {
            order[to] = from;
        }
        Ok(self.permuted(order.into_iter()))
    }

    /// A view with new axes of extent 1, at these positions of the result.
    pub fn expand_dims(&self, axes: &[isize]) -> Result<Array> {
        let mut added = axes::distinct(axes, self.ndim() + axes.len())?;
        added.sort_unstable();
        let mut layout = self.layout.clone();
        for axis in added {
            layout.shape.insert(axis, 1);
            layout.strides.insert(axis, 0);
        }
        checked_shape(&layout.shape, self.dtype)?;
        Ok(self.view(layout))
    }

    /// A view without these axes of extent 1, or with `..`, without any such.
    pub fn squeeze(&self, axes: impl Into<Axes>) -> Result<Array> {
        let axes = axes.into();
        let mut dropped = axes.resolve(self.ndim())?;
        if axes.is_all() {
            dropped.retain(|axis| self.shape()[*axis] == 1);
        }
        if let Some(&axis) = dropped.iter().find(|&&axis| self.shape()[axis] != 1) {
            bail!(Value, "cannot squeeze out axis {axis}, whose extent is {}", self.shape()[axis]);
        }
        Ok(self.permuted(axes::others(&dropped, self.ndim())))
    }

    /// A view that runs backwards along `axes`.
    pub fn flip(&self, axes: impl Into<Axes>) -> Result<Array> {
        let mut layout = self.layout.clone();
        for axis in axes.into().resolve(self.ndim())? {
            layout.advance(axis, layout.shape[axis].saturating_sub(1));
            layout.strides[axis] = layout.strides[axis].wrapping_neg();
        }
        Ok(self.view(layout))
    }

    /// The `len` entries from `start` along an axis, which has them.
    pub(crate) fn narrow(&self, axis: usize, start: usize, len: usize) -> Array {
        let mut layout = self.layout.clone();
        layout.shape[axis] = len;
        layout.advance(axis, start);
        self.view(layout)
    }

    /// One view for each entry along `axis`, without that axis.
    pub fn unstack(&self, axis: isize) -> Result<Vec<Array>> {
        let axis = self.axis(axis)?;
        let entry = |at| self.narrow(axis, at, 1).permuted(axes::others(&[axis], self.ndim()));
        Ok((0..self.shape()[axis]).map(entry).collect())
    }

    /// A view, along a new last axis, of the elements whose coordinate on the `second` axis is
    /// `offset` more than that on the `first`.
    pub fn diagonal(&self, offset: isize, first: isize, second: isize) -> Result<Array> {
        if self.ndim() < 2 {
            bail!(Value, "a diagonal needs at least 2 dimensions, not {}", self.ndim());
        }
        let pair = axes::distinct(&[first, second], self.ndim())?;
        let mut corner = self.layout.clone();
        let shifted = pair[usize::from(offset >= 0)];
        corner.shape[shifted] = corner.shape[shifted].saturating_sub(offset.unsigned_abs());
        corner.advance(shifted, offset.unsigned_abs());
        let mut layout = corner.permuted(axes::others(&pair, self.ndim()));
        layout.shape.push(corner.shape[pair[0]].min(corner.shape[pair[1]]));
        layout.strides.push(corner.strides[pair[0]].wrapping_add(corner.strides[pair[1]]));
        Ok(self.view(layout))
    }

    /// A view with any extents and strides, whose origin is `offset` bytes past this array's. It
    /// must be aligned and lie within the allocation, and is read-only if elements may coincide.
    pub fn as_strided(&self, shape: &[usize], strides: &[isize], offset: isize) -> Result<Array> {
        self.strided(self.dtype, shape, strides, offset)
    }

    pub(crate) fn strided(
        &self,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
        offset: isize,
    ) -> Result<Array> {
        self.scheduler().check_dtype(dtype)?;
        checked_shape(shape, dtype)?;
        if shape.len() != strides.len() {
            bail!(Value, "shape {} and strides {} differ in length", tuple(shape), tuple(strides));
        }
        let mut view =
            self.view(Layout { shape: shape.into(), strides: strides.into(), ..self.layout });
        view.dtype = dtype;
        if view.size() == 0 {
            return Ok(view);
        }
        let (start, bytes) = (self.layout.offset as i128 + offset as i128, self.storage.bytes);
        let covered = reach(shape, strides, dtype.size());
        if !covered
            .is_some_and(|r| start + r.start as i128 >= 0 && start + r.end as i128 <= bytes as i128)
        {
            let (shape, strides) = (tuple(shape), tuple(strides));
            bail!(
                Value,
                "shape {shape} with strides {strides} from byte {start} does not fit in {bytes} bytes"
            );
        }
        view.layout.offset = start as usize;
        let steps = strides.iter().zip(shape).filter(|(_, extent)| **extent > 1);
        let first = self.storage.address() + view.layout.offset;
        if !steps
            .fold(first, |bits, (&stride, _)| bits | stride as usize)
            .is_multiple_of(dtype.alignment())
        {
            bail!(Value, "the memory is not aligned for {dtype}; copy it first");
        }
        let repeats = Footprint { start: 0, shape, strides, size: dtype.size() }.may_repeat();
        Ok(if repeats { view.read_only() } else { view })
    }

    /// A view of the same bytes as another type: NumPy's `view`. If that has another size, the
    /// last axis must be contiguous, and its extent changes.
    pub fn reinterpret(&self, dtype: DType) -> Result<Array> {
        let Layout { mut shape, mut strides, .. } = self.layout.clone();
        let (old, new) = (self.dtype.size(), dtype.size());
        if old != new {
            let (Some(extent), Some(stride)) = (shape.last_mut(), strides.last_mut()) else {
                bail!(Value, "a 0-d array of {} cannot be viewed as {dtype}", self.dtype);
            };
            if *extent > 1 && self.size() > 0 && *stride != old as isize {
                bail!(
                    Value,
                    "to change to a dtype of another size, the last axis must be contiguous"
                );
            }
            if !(*extent * old).is_multiple_of(new) {
                bail!(
                    Value,
                    "the last axis has {} bytes, which {dtype} does not divide",
                    *extent * old
                );
            }
            (*extent, *stride) = (*extent * old / new, new as isize);
        }
        self.strided(dtype, &shape, &strides, 0)
    }

    /// A view of the real parts of a complex array; any other array itself.
    pub fn real_view(&self) -> Array {
        Array { dtype: self.dtype.real(), ..self.clone() }
    }

    /// A view of the imaginary parts of a complex array; for any other, read-only zeros.
    pub fn imag_view(&self) -> Result<Array> {
        if !self.dtype.is_complex() {
            return Ok(self.full_like(false)?.read_only());
        }
        let mut parts = self.real_view();
        parts.layout.offset += if self.size() == 0 { 0 } else { parts.dtype.size() };
        Ok(parts)
    }
}
