//! Sorting and searching. NaNs sort last, and complex numbers by their real and then their
//! imaginary parts.

use crate::allocation::PlaceRef;
use crate::{Array, DType, concat, result_type};
use anyq_ir::{Search, Sort};
use anyq_runtime::{Result, bail};

/// Which end of a run of equal elements [`Array::searchsorted`] finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Before the first.
    Left,
    /// After the last.
    Right,
}

/// The type as which engines order elements of `dtype`.
pub(super) fn sortable(dtype: DType) -> DType {
    if dtype == DType::Bool { DType::U8 } else { dtype }
}

impl Array {
    /// A copy that is sorted along `axis`. Equal elements keep their order.
    pub fn sort(&self, axis: isize, descending: bool) -> Result<Array> {
        self.ordered(axis, descending, false)
    }

    /// The positions along `axis` that sort the array. Those of equal elements ascend.
    ///
    /// ```
    /// # let queue = anyq_array::doc_queue();
    /// let x = anyq_array::Array::from_slice(&[2, 7, 2, 5], &[4], &queue)?;
    /// assert_eq!(x.argsort(0, true)?.to_vec::<i64>()?, [1, 3, 0, 2]);
    /// # Ok::<_, anyq_runtime::Error>(())
    /// ```
    pub fn argsort(&self, axis: isize, descending: bool) -> Result<Array> {
        self.ordered(axis, descending, true)
    }

    fn ordered(&self, axis: isize, descending: bool, indices: bool) -> Result<Array> {
        let rows = self.swapaxes(axis, -1)?;
        if !descending {
            return rows.sort_rows(indices)?.swapaxes(axis, -1)?.ordered_as(self);
        }
        // Turning the rows round before and after leaves equal elements in their order.
        let sorted = rows.flip(-1)?.sort_rows(indices)?.flip(-1)?;
        let last = rows.shape()[rows.ndim() - 1] as i64 - 1;
        let sorted =
            if indices { sorted.negative()?.add(last)? } else { sorted.contiguous(self.dtype)? };
        sorted.swapaxes(axis, -1)?.ordered_as(self)
    }

    pub(super) fn sort_rows(&self, indices: bool) -> Result<Array> {
        if self.dtype.is_complex() {
            // One stable pass for each key, the least significant first.
            let (real, imag) = (self.real()?, self.imag()?);
            let nans = real.isnan()?.astype(DType::U8)?.multiply(2)?.add(&imag.isnan()?)?;
            let mut order = imag.sort_rows(true)?;
            for key in [real, nans] {
                order = order.along_rows(&key.along_rows(&order)?.sort_rows(true)?)?;
            }
            return if indices { Ok(order) } else { self.along_rows(&order) };
        }
        let dtype = sortable(self.dtype);
        let input = self.contiguous(dtype)?;
        let output =
            self.site().pending(self.shape(), if indices { DType::I64 } else { self.dtype })?;
        let (rows, len) = self.shape().split_at(self.ndim() - 1);
        let shape = [rows.iter().product(), len[0]];
        output.run_primitive([&input], |engine, work, [input], output| {
            // SAFETY: both arrays are C-ordered, with this shape and the types that the sort names.
            unsafe { engine.sort(work, &Sort { dtype, shape, input, output, indices }) }
        })?;
        Ok(output)
    }

    /// For each of `values`, the position in this sorted vector at which it would keep it sorted.
    pub fn searchsorted(&self, values: &Array, side: Side) -> Result<Array> {
        if self.ndim() != 1 {
            bail!(Value, "searchsorted needs a sorted vector, not {} dimensions", self.ndim());
        }
        let site = PlaceRef::common([self, values].into_iter())?;
        let dtype = sortable(result_type(&[self.into(), values.into()]));
        let (len, count, right) = (self.size(), values.size(), side == Side::Right);
        if len == 0 {
            return site.full(values.shape(), crate::Value::new(0i64));
        } else if dtype.is_complex() {
            return self.search_by_sorting(&values.ravel()?, right)?.with_shape(values.shape());
        }
        let output = site.pending(values.shape(), DType::I64)?;
        let inputs = [&self.contiguous(dtype)?, &values.contiguous(dtype)?];
        output.run_primitive(inputs, |engine, work, [sorted, values], output| {
            // SAFETY: the three arrays are contiguous, with these lengths and types.
            unsafe {
                engine.search(work, &Search { dtype, sorted, len, values, count, right, output })
            }
        })?;
        Ok(output)
    }

    /// Sorts both vectors together, and counts this one's elements before each of `values`.
    fn search_by_sorting(&self, values: &Array, right: bool) -> Result<Array> {
        let order = concat(&if right { [self, values] } else { [values, self] }, None)?
            .argsort(0, false)?;
        let own = match right {
            true => order.less(self.size() as i64)?,
            false => order.greater_equal(values.size() as i64)?,
        };
        let positions = own.cumulative_sum(0)?.unpermuted(&order)?;
        Ok(positions.narrow(0, if right { self.size() } else { 0 }, values.size()))
    }
}
