//! The product of a sparse matrix with a vector.

use crate::{Algorithm, Executor, KernelGenerator, launch};
use anyq_hal::{NdRange, Result, bail};
use anyq_ir::{Op, SparseProduct};

impl KernelGenerator {
    /// Multiplies a CSR matrix by a vector, in blocks of equally many entries.
    pub fn sparse_product(&mut self, device: &mut dyn Executor, job: &SparseProduct) -> Result<()> {
        let SparseProduct {
            dtype, wide, entries, values, indices, pointers, dense, output, ..
        } = *job;
        let ([rows, columns, 1], false) = (job.shape, job.by_columns) else {
            bail!(Unsupported, "a device's sparse product is of a CSR matrix and a vector");
        };
        let group = self.target.group();
        let block = 4 * group;
        let names = ["sparse_firsts", "sparse_blocks", "sparse_carries"];
        let [find, multiply, carry] =
            self.kernels(device, Algorithm::Sparse(dtype, wide), names, |writer| {
                writer.define("BLOCK", block);
                writer.define("INDEX", if wide { "u64" } else { "u32" });
                for (name, op) in [("ADD", Op::Add), ("MULTIPLY", Op::Multiply)] {
                    let function = writer.operation(op, &[dtype; 2], dtype);
                    writer.define(name, function);
                }
                writer.append(include_str!("kernels/sparse.h"), dtype);
            })?;
        let blocks = entries.div_ceil(block);
        let (firsts, carries) =
            (device.scratch(8 * (blocks + 1))?, device.scratch(blocks * dtype.size())?);
        let (each, words) =
            (self.target.plane(blocks + 1, 1), [rows, columns - 1, entries, blocks]);
        launch(device, find, each, &[pointers, firsts], &words)?;
        let operands = [values, indices, pointers, dense, output, firsts, carries];
        launch(device, multiply, NdRange::groups(blocks, group), &operands, &words)?;
        launch(device, carry, each, &[output, firsts, carries], &words)
    }
}
