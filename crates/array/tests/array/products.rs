//! Floating-point matrix products, which libraries compute, against exact integer ones.

use anyq_array::{Array, DType};
use anyq_runtime::{Aspect, Queue, Result};

use super::{counting, on_each_device};

/// A stack of matrices of small whole numbers, laid out in one of four ways.
fn factor(shape: [usize; 3], layout: usize, dtype: DType, queue: &Queue) -> Result<Array> {
    let small = |shape: &[usize]| counting(shape, queue)?.remainder(7)?.astype(dtype);
    let [batch, rows, columns] = shape;
    match layout {
        0 => small(&shape),
        1 => small(&[batch, columns, rows])?.matrix_transpose(),
        2 => small(&shape)?.flip(&[1, 2][..]),
        _ => small(&[batch, 1, columns])?.broadcast_to(&shape),
    }
}

#[test]
fn every_layout_and_shape_gives_the_exact_product() {
    on_each_device(|queue| {
        let shapes =
            [[1, 130, 110, 100], [40, 5, 6, 7], [1, 500, 1, 300], [2, 1, 40, 30], [1, 20, 30, 1]];
        let dtypes = [DType::F32, DType::F64, DType::C64, DType::C128];
        for (case, [batch, m, n, k]) in shapes.into_iter().enumerate() {
            for (index, dtype) in dtypes.into_iter().enumerate() {
                let product = |dtype| {
                    let left = factor([batch, m, k], (case + index) % 4, dtype, queue)?;
                    let right = factor([batch, k, n], index, dtype, queue)?;
                    left.matmul(&right)?.real_view().astype(DType::I64)?.to_vec::<i64>()
                };
                let dtype = dtype.on_device(queue.device().has(Aspect::Fp64));
                assert!(product(dtype)? == product(DType::I64)?, "{dtype} {:?}", [batch, m, n, k]);
            }
        }
        Ok(())
    });
}
