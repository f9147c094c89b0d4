//! Counting samples by bin.

use crate::{Algorithm, Executor, KernelGenerator, launch};
use anyq_hal::{NdRange, Result, bail};
use anyq_ir::{Binning, DType, Histogram};

/// The most bins that a group counts in its own memory.
const SLOTS: usize = 4096;

impl KernelGenerator {
    /// Counts along one axis with atomics. Weights are refused: atomics would add them in an order
    /// that changes from run to run.
    pub fn histogram(&mut self, device: &mut dyn Executor, job: &Histogram<'_>) -> Result<()> {
        let (&[Binning { values, bins, edges }], None) = (job.axes, job.weights) else {
            bail!(Unsupported, "a device's histogram has one axis and no weights")
        };
        let wide = edges.map_or(DType::I64, |_| DType::F64.on_device(self.target.fp64));
        let algorithm = Algorithm::Histogram(values.dtype, wide);
        let [kernel] = self.kernels(device, algorithm, ["histogram"], |writer| {
            writer.define("SLOTS", SLOTS);
            writer.define("EDGES", u8::from(edges.is_some()));
            writer.define("EDGE", crate::writer::storage(wide));
            let converted = writer.cast("value", values.dtype, wide);
            writer.define("CONVERTED", converted);
            writer.append(include_str!("kernels/histogram.h"), values.dtype);
        })?;
        // Each group adds all of its counters to the output, so it takes several samples for each.
        let each = (job.len / 2048).max(4096).max(4 * bins.min(SLOTS));
        let range = NdRange::groups(job.len.div_ceil(each), self.target.group());
        let pointers = [values.address, edges.unwrap_or(0), job.output];
        launch(device, kernel, range, &pointers, &[job.len, values.stride as usize, bins, each])
    }
}
