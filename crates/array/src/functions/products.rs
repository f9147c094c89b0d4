//! Products of vectors, matrices and tensors.

use crate::allocation::PlaceRef;
use crate::axes::{self, tuple};
use crate::{Array, DType, Reducer, Scalar, result_type, views::common_shape};
use anyq_ir::{Matmul, Matrices, Shape};
use anyq_runtime::{Result, bail};

/// The longest vectors whose dot product the host takes as a matrix product.
const SHORT: usize = 1 << 15;

impl Array {
    /// The matrix product. Leading axes broadcast, and a vector stands for a row on the left and a
    /// column on the right.
    ///
    /// ```
    /// # use anyq_array::Array;
    /// # let queue = anyq_array::doc_queue();
    /// let a = Array::from_slice(&[1.0f32, 2.0, 3.0, 4.0], &[2, 2], &queue)?;
    /// assert_eq!(a.matmul(&a.transpose())?.to_vec::<f32>()?, [5.0, 11.0, 11.0, 25.0]);
    /// # Ok::<_, anyq_runtime::Error>(())
    /// ```
    pub fn matmul(&self, other: &Array) -> Result<Array> {
        if self.ndim() == 0 || other.ndim() == 0 {
            bail!(Value, "matmul does not take 0-d operands; use * to multiply by a number");
        }
        let (k, other_k) =
            (self.shape()[self.ndim() - 1], other.shape()[other.ndim().saturating_sub(2)]);
        if k != other_k {
            let (left, right) = (tuple(self.shape()), tuple(other.shape()));
            bail!(Value, "matmul cannot multiply shapes {left} and {right}: {k} is not {other_k}");
        }
        match (self.ndim(), other.ndim()) {
            // A long one is better fused with what makes its operands.
            (1, 1) if k > SHORT || !self.reduces_on_host(other)? => self.sum_of_products(other),
            (..=2, ..=2) if let Some(product) = self.multiply_matrices(other) => product,
            (1, 1) => self.sum_of_products(other),
            (1, _) => self.expand_dims(&[0])?.multiply_stacks(other)?.squeeze(-2),
            (_, 1) => self.multiply_stacks(&other.expand_dims(&[1])?)?.squeeze(-1),
            _ => self.multiply_stacks(other),
        }
    }

    /// The product of two matrices or vectors, if the engine can take them as they are.
    #[inline]
    fn multiply_matrices(&self, other: &Array) -> Option<Result<Array>> {
        let dtype = self.dtype;
        if dtype != other.dtype || matches!(dtype, DType::Bool | DType::F16) || self.size() == 0 {
            return None;
        }
        let (m, k, left) = match (self.shape(), self.strides()) {
            (&[m, k], &[down, across]) => (m, k, [0, down, across]),
            (shape, strides) => (1, shape[0], [0, 0, strides[0]]),
        };
        let (n, right) = match (other.shape(), other.strides()) {
            (&[_, n], &[down, across]) => (n, [0, down, across]),
            (_, strides) => (1, [0, strides[0], 0]),
        };
        let shape = &[m, n][usize::from(self.ndim() == 1)..other.ndim()];
        Some(PlaceRef::common([self, other].into_iter()).and_then(|site| {
            let output = site.pending(shape, dtype)?;
            output.run_primitive([self, other], |engine, work, [a, b], output| {
                let (left, right) = (
                    Matrices { address: a, strides: left },
                    Matrices { address: b, strides: right },
                );
                // SAFETY: the three arrays have these extents and strides, and this type.
                unsafe {
                    engine.matmul(work, &Matmul { dtype, batch: 1, m, n, k, left, right, output })
                }
            })?;
            if output.size() == 0 { output.allocated() } else { Ok(output) }
        }))
    }

    fn multiply_stacks(&self, other: &Array) -> Result<Array> {
        let site = PlaceRef::common([self, other].into_iter())?;
        let result = result_type(&[self.into(), other.into()]);
        let dtype = if matches!(result, DType::Bool | DType::F16) { DType::F32 } else { result };
        let (left_stack, left_matrix) = self.shape().split_at(self.ndim() - 2);
        let (right_stack, right_matrix) = other.shape().split_at(other.ndim() - 2);
        let (mut m, k, n) = (left_matrix[0], left_matrix[1], right_matrix[1]);
        let stack = common_shape([left_stack, right_stack].into_iter())?;
        let shape = |rows, columns| stack.iter().copied().chain([rows, columns]).collect::<Shape>();
        let output = site.pending(&shape(m, n), dtype)?;
        if k == 0 || output.size() == 0 {
            return site.full(output.shape(), Scalar::Int(0).cast(result));
        }
        let mut batch = stack.iter().product();
        let mut left =
            self.converted(dtype)?.broadcast_to(&shape(m, k))?.with_shape(&[batch, m, k])?;
        let right =
            other.converted(dtype)?.broadcast_to(&shape(k, n))?.with_shape(&[batch, k, n])?;
        // A stack times one matrix is one tall product.
        if right.strides()[0] == 0
            && let Some(tall) = left.layout.reshaped(&[1, batch * m, k], dtype.size())
        {
            (left, m, batch) = (left.view(tall), batch * m, 1);
        }
        let matrices = |array: &Array, address| Matrices {
            address,
            strides: [0, 1, 2].map(|axis| array.strides()[axis]),
        };
        output.run_primitive([&left, &right], |engine, work, [a, b], output| {
            let (left, right) = (matrices(&left, a), matrices(&right, b));
            // SAFETY: the three arrays have these extents and strides, and this type.
            unsafe { engine.matmul(work, &Matmul { dtype, batch, m, n, k, left, right, output }) }
        })?;
        output.converted(result)
    }

    /// The sums of products along the last axis, in the operands' common type.
    fn sum_of_products(&self, other: &Array) -> Result<Array> {
        let dtype = result_type(&[self.into(), other.into()]);
        let left = if dtype == DType::F16 { self.astype(DType::F32)? } else { self.clone() };
        let products = left.multiply(other)?;
        products.reduce(Reducer::Sum, &(-1).into(), Some(products.dtype))?.converted(dtype)
    }

    /// The dot products of the vectors along `axis` of each array, those of this one conjugated.
    /// The other axes broadcast.
    pub fn vecdot(&self, other: &Array, axis: isize) -> Result<Array> {
        let (left, right) = (self.moveaxis(&[axis], &[-1])?, other.moveaxis(&[axis], &[-1])?);
        let (len, other_len) = (left.shape()[left.ndim() - 1], right.shape()[right.ndim() - 1]);
        if len != other_len {
            bail!(Value, "vecdot needs vectors of one length, not {len} and {other_len}");
        }
        if left.dtype.is_complex() { left.conj()? } else { left }.sum_of_products(&right)
    }

    /// The sums of products over `axes` of this array, paired with `other_axes` of `other`. The
    /// result has this array's remaining axes and then those of `other`.
    pub fn tensordot(&self, other: &Array, axes: &[isize], other_axes: &[isize]) -> Result<Array> {
        let summed = axes::distinct(axes, self.ndim())?;
        let other_summed = axes::distinct(other_axes, other.ndim())?;
        let left = self.permuted(axes::others(&summed, self.ndim()).chain(summed.iter().copied()));
        let right = other.permuted(
            other_summed.iter().copied().chain(axes::others(&other_summed, other.ndim())),
        );
        let (rows, inner) = left.shape().split_at(left.ndim() - summed.len());
        let (other_inner, columns) = right.shape().split_at(other_summed.len());
        if inner != other_inner {
            bail!(
                Value,
                "tensordot cannot sum over extents {} and {}",
                tuple(inner),
                tuple(other_inner)
            );
        }
        let [m, k, n] = [rows, inner, columns].map(|extents| extents.iter().product());
        left.with_shape(&[m, k])?
            .matmul(&right.with_shape(&[k, n])?)?
            .with_shape(&[rows, columns].concat())
    }
}
