//! The product of a compressed sparse matrix with a dense one.

use crate::allocation::PlaceRef;
use crate::{Array, DType, engine, result_type};
use anyq_ir::{Shape, SparseProduct};
use anyq_runtime::{Result, bail};

impl Array {
    /// The product of a matrix of so many `rows`, in CSR or `by_columns` in CSC form, with this
    /// vector or matrix. `None` if the device has no primitive for these arrays.
    #[doc(hidden)]
    pub fn sparse_product(
        &self,
        [values, indices, pointers]: [&Array; 3],
        rows: usize,
        by_columns: bool,
    ) -> Result<Option<Array>> {
        let site = PlaceRef::common([self, values, indices, pointers].into_iter())?;
        let (&[terms] | &[terms, _]) = self.shape() else {
            bail!(Value, "a sparse matrix multiplies a vector or a matrix");
        };
        let (entries, lines) = (values.size(), if by_columns { terms } else { rows });
        if indices.size() != entries || pointers.size().checked_sub(1) != Some(lines) {
            bail!(Value, "a sparse matrix needs an index for each value, and {lines} + 1 pointers");
        }
        let dtype = result_type(&[self.into(), values.into()]);
        // A device shares out the entries, so a matrix of mostly empty rows would leave it idle.
        let suits_devices = !by_columns && self.size() == terms && entries >= rows / 4;
        if !engine::is_host(site.queue) && !suits_devices
            || !dtype.is_inexact()
            || dtype == DType::F16
            || self.size() == 0
            || entries == 0
            || rows == 0
        {
            return Ok(None);
        }
        let wide = (indices.dtype, pointers.dtype) != (DType::I32, DType::I32);
        let index = if wide { DType::I64 } else { DType::I32 };
        let mut extents = Shape::from_slice(self.shape());
        extents[0] = rows;
        let (output, shape) = (site.pending(&extents, dtype)?, [rows, terms, self.size() / terms]);
        let inputs = [
            &values.contiguous(dtype)?,
            &indices.contiguous(index)?,
            &pointers.contiguous(index)?,
            &self.contiguous(dtype)?,
        ];
        output.run_primitive(
            inputs,
            |engine, work, [values, indices, pointers, dense], output| {
                let job = SparseProduct {
                    dtype,
                    wide,
                    shape,
                    by_columns,
                    entries,
                    values,
                    indices,
                    pointers,
                    dense,
                    output,
                };
                // SAFETY: the five arrays are C-ordered, with these types and extents.
                unsafe { engine.sparse_product(work, &job) }
            },
        )?;
        Ok(Some(output))
    }
}
