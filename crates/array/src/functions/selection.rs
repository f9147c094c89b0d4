//! Elements by their rank in the order of a sort, found without sorting.

use super::sorting::sortable;
use crate::{Array, DType, axes};
use anyq_ir::{Select, Selected, Shape};
use anyq_runtime::{Result, bail};

impl Array {
    /// A copy in which each of `ranks` along `axis` holds what a sort would put there, with nothing
    /// greater before it and nothing less after it. Negative ranks count from the end.
    pub fn partition(&self, ranks: &[isize], axis: isize) -> Result<Array> {
        self.select_along(ranks, axis, Selected::Partition)
    }

    /// The positions along `axis` that [`partition`](Self::partition) the array.
    pub fn argpartition(&self, ranks: &[isize], axis: isize) -> Result<Array> {
        self.select_along(ranks, axis, Selected::PartitionIndices)
    }

    /// The entries that a sort along `axis` would put at `ranks`, which may repeat. A zero or a NaN
    /// may lose its sign.
    ///
    /// ```
    /// # let queue = anyq_array::doc_queue();
    /// let x = anyq_array::Array::from_slice(&[9, 2, 7, 4], &[4], &queue)?;
    /// assert_eq!(x.order_statistics(&[-1, 1], 0)?.to_vec::<i32>()?, [9, 4]);
    /// # Ok::<_, anyq_runtime::Error>(())
    /// ```
    pub fn order_statistics(&self, ranks: &[isize], axis: isize) -> Result<Array> {
        self.select_along(ranks, axis, Selected::Ranked)
    }

    fn select_along(&self, ranks: &[isize], axis: isize, result: Selected) -> Result<Array> {
        let (rows, last) = (self.swapaxes(axis, -1)?, self.ndim() - 1);
        let len = rows.shape()[last];
        let resolve = |&rank| match axes::wrap(rank, len) {
            Some(rank) => Ok(rank),
            None if self.size() == 0 && result != Selected::Ranked => Ok(0),
            None => bail!(Value, "kth {rank} is out of bounds for an axis of {len}"),
        };
        let asked = ranks.iter().map(resolve).collect::<Result<Vec<_>>>()?;
        let pick = |found: Array, places: Vec<i64>| {
            found.take_valid(&Array::from_slice(&places, &[places.len()], self.place())?, last)
        };
        let found = if self.dtype.is_complex() || asked.is_empty() {
            let sorted = rows.sort_rows(result == Selected::PartitionIndices)?;
            match result {
                Selected::Ranked => pick(sorted, asked.iter().map(|&rank| rank as i64).collect())?,
                _ => sorted,
            }
        } else {
            let mut distinct = asked.clone();
            distinct.sort_unstable();
            distinct.dedup();
            let found = rows.select_rows(&distinct, result)?;
            let place = |rank| distinct.partition_point(|other| other < rank) as i64;
            match result {
                Selected::Ranked if distinct != asked => {
                    pick(found, asked.iter().map(place).collect())?
                }
                _ => found,
            }
        };
        found.swapaxes(axis, -1)?.ordered_as(self)
    }

    /// Selects along the last axis, at strictly ascending ranks within it.
    fn select_rows(&self, ranks: &[usize], result: Selected) -> Result<Array> {
        let (dtype, last) = (sortable(self.dtype), self.ndim() - 1);
        let mut extents: Shape = self.shape().into();
        let shape = [extents[..last].iter().product(), extents[last]];
        if result == Selected::Ranked {
            extents[last] = ranks.len();
        }
        let indices = result == Selected::PartitionIndices;
        let output =
            self.site().pending(&extents, if indices { DType::I64 } else { self.dtype })?;
        output.run_primitive([&self.contiguous(dtype)?], |engine, work, [input], output| {
            // SAFETY: both arrays are C-ordered, with the shapes and types that `result` implies.
            unsafe { engine.select(work, &Select { dtype, shape, input, ranks, result, output }) }
        })?;
        Ok(output)
    }
}
