//! Reducing segments of an axis.

use super::reductions::{default_dtype, lower};
use crate::allocation::PlaceRef;
use crate::{Array, DType, Reducer};
use anyq_ir::{Segments, Shape};
use anyq_runtime::{Result, bail};

impl Array {
    /// Combines the elements along `axis` from each of `starts` up to the next, or up to the end:
    /// NumPy's `ufunc.reduceat`. Where the next is not greater, the result is the one element.
    /// Types are as in [`reduce`](Self::reduce). It waits to check the starts.
    ///
    /// ```
    /// # use anyq_array::{Array, Reducer};
    /// # let queue = anyq_array::doc_queue();
    /// let x = Array::from_slice(&[1.0, 2.0, 3.0, 4.0], &[4], &queue)?;
    /// let starts = Array::from_slice(&[0, 3], &[2], &queue)?;
    /// assert_eq!(x.reduce_segments(Reducer::Sum, &starts, 0, None)?.to_vec::<f64>()?, [6.0, 4.0]);
    /// # Ok::<_, anyq_runtime::Error>(())
    /// ```
    pub fn reduce_segments(
        &self,
        reducer: Reducer,
        starts: &Array,
        axis: isize,
        dtype: Option<DType>,
    ) -> Result<Array> {
        let (site, axis) = (PlaceRef::common([self, starts].into_iter())?, self.axis(axis)?);
        let (len, count) = (self.shape()[axis], starts.size());
        if reducer.is_index() {
            bail!(Value, "there is no {reducer:?} of segments");
        } else if starts.ndim() != 1 {
            bail!(Value, "the starts must have one dimension, not {}", starts.ndim());
        } else if starts.dtype.is_inexact() {
            bail!(Type, "the starts must be integers, not {}", starts.dtype);
        } else if count > 0 && starts.greatest_unsigned()? >= len as u64 {
            bail!(Index, "a start is out of bounds for axis {axis} with size {len}");
        }
        let result = dtype.unwrap_or(default_dtype(reducer, self.dtype));
        let (reducer, dtype) = lower(reducer, result)?;
        let dtype = if dtype == DType::F16 { DType::F32 } else { dtype };
        let mut extents: Shape = self.shape().into();
        let shape = [extents[..axis].iter().product(), len, extents[axis + 1..].iter().product()];
        extents[axis] = count;
        let output = site.pending(&extents, dtype)?;
        let inputs = [&self.converted(result)?.contiguous(dtype)?, &starts.contiguous(DType::I64)?];
        output.run_primitive(inputs, |engine, work, [input, starts], output| {
            let job = Segments { reducer, dtype, shape, input, starts, count, output };
            // SAFETY: the three arrays are C-ordered, with these shapes and types.
            unsafe { engine.segments(work, &job) }
        })?;
        output.converted(result)
    }
}
