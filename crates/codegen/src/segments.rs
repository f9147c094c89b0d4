//! Reducing segments of an axis.

use crate::{Algorithm, Executor, KernelGenerator, launch};
use anyq_hal::{NdRange, Result};
use anyq_ir::Segments;

impl KernelGenerator {
    /// Gives each result to a work-item, or to a group if segments are long on average and the
    /// items would be few or would read far apart.
    pub fn segments(&mut self, device: &mut dyn Executor, job: &Segments) -> Result<()> {
        let Segments { reducer, dtype, shape, input, starts, count, output } = *job;
        let [rows, length, width] = shape;
        let names = ["segment_items", "segment_groups"];
        let [by_items, by_groups] =
            self.kernels(device, Algorithm::Segments(reducer, dtype), names, |writer| {
                writer.reducer(reducer, dtype);
                writer.append(include_str!("kernels/segments.h"), dtype);
            })?;
        let (results, group) = (rows * count * width, self.target.group());
        let (kernel, range) = match length / count >= 128 && (width < 8 || results < 4096) {
            true => (by_groups, NdRange::groups(results, group)),
            false => (by_items, self.target.plane(results, 1)),
        };
        launch(
            device,
            kernel,
            range,
            &[input, starts, output],
            &[length, width, count, rows * count],
        )
    }
}
