//! Counting the true elements of a mask, and moving the elements that they mark.

use crate::allocation::PlaceRef;
use crate::{Array, DType, engine};
use anyq_ir::{Compact, HostPrimitive, Packing};
use anyq_runtime::{Result, bail};

/// Fewer elements are picked sooner at once, by their positions, than by two launches.
const FEW: usize = 512;

impl Array {
    /// The number of true elements of a C-contiguous `bool` array, as an array with no axes.
    pub(crate) fn count_true(&self) -> Result<Array> {
        let len = self.size();
        // A GPU counts in the kernel that makes the mask.
        if len < FEW || !engine::is_host(&self.queue) {
            return self.sum(..);
        }
        let count = self.site().pending(&[], DType::I64)?;
        count.run_primitive([self], |engine, work, [mask], output| {
            // SAFETY: the mask is contiguous with this length, and the output is one `int64`.
            unsafe { engine.host_primitive(work, &HostPrimitive::Count { mask, len, output }) }
        })?;
        Ok(count)
    }

    /// This array as a C-contiguous mask, and the number of its true elements, for which it waits.
    fn counted(&self) -> Result<(Array, usize)> {
        let mask = self.contiguous(DType::Bool)?;
        let count = || Ok(mask.count_true()?.item()?.get::<u64>() as usize);
        let count = match !mask.scheduler().on_host && mask.size() == mask.storage.bytes {
            true => mask.storage.copy.nonzero_bytes(count)?,
            false => count()?,
        };
        Ok((mask, count))
    }

    /// The positions, in C order, of the elements that are not zero. It waits for their number.
    pub fn flatnonzero(&self) -> Result<Array> {
        if let Some(positions) = self.flatnonzero_now() {
            return positions;
        }
        let ((mask, count), len) = (self.counted()?, self.size());
        let output = self.site().pending(&[count], DType::I64)?;
        output.run_primitive([&mask], |engine, work, [mask], packed| {
            let packing = Packing::Positions;
            // SAFETY: both arrays are contiguous, with these lengths.
            unsafe { engine.compact(work, &Compact { mask, len, packed, count, packing }) }
        })?;
        Ok(output)
    }

    /// For each axis, the coordinates of the elements that are not zero, in C order. It waits for
    /// their number.
    pub fn nonzero(&self) -> Result<Vec<Array>> {
        let Some((_, inner)) = self.shape().split_first() else {
            bail!(Value, "nonzero needs at least one dimension; reshape the array to (1,)");
        };
        let mut rest = self.flatnonzero()?;
        let mut coordinates = Vec::with_capacity(self.ndim());
        for &extent in inner.iter().rev() {
            let outer = rest.floor_divide(extent as i64)?;
            coordinates.push(rest.subtract(&outer.multiply(extent as i64)?)?);
            rest = outer;
        }
        coordinates.push(rest);
        coordinates.reverse();
        Ok(coordinates)
    }

    /// Whether `index` is a mask by which elements are best moved without listing their positions.
    pub(super) fn compacts_by(&self, index: &Array) -> bool {
        index.dtype == DType::Bool
            && (self.size() >= FEW || !self.scheduler().is_eager(self.size()))
            && index.shape() == self.shape()
            && self.is_c_contiguous()
    }

    /// The elements that `mask`, of the same shape, marks. It waits for their number.
    pub(crate) fn read_marked(&self, mask: &Array) -> Result<Array> {
        let site = PlaceRef::common([self, mask].into_iter())?;
        let (dtype, len, (mask, count)) = (self.dtype, self.size(), mask.counted()?);
        let output = site.pending(&[count], dtype)?;
        let inputs = [&mask, &self.contiguous(dtype)?];
        output.run_primitive(inputs, |engine, work, [mask, array], packed| {
            let packing = Packing::Read { dtype, array };
            // SAFETY: the three arrays are contiguous, with these lengths and types.
            unsafe { engine.compact(work, &Compact { mask, len, packed, count, packing }) }
        })?;
        Ok(output)
    }

    /// Writes the vector `values` to the marked elements, if it [`compacts_by`](Self::compacts_by)
    /// the mask. It waits to compare their numbers.
    pub(super) fn write_marked(&self, mask: &Array, values: &Array) -> Result<()> {
        self.check_same_queue(mask)?;
        self.check_same_queue(values)?;
        let (mask, count) = mask.apart_from(self, DType::Bool)?.counted()?;
        if count != values.size() {
            bail!(Value, "cannot assign {} values to {count} marked elements", values.size());
        } else if count == 0 {
            return Ok(());
        }
        let (dtype, len) = (self.dtype, self.size());
        let inputs = [&mask, &values.apart_from(self, dtype)?.contiguous(dtype)?];
        self.run_primitive(inputs, |engine, work, [mask, packed], array| {
            let packing = Packing::Write { dtype, array };
            // SAFETY: the arrays are contiguous, with these lengths and types, and the inputs are
            // not in the target's memory.
            unsafe { engine.compact(work, &Compact { mask, len, packed, count, packing }) }
        })
    }
}
