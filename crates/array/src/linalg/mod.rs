//! Linear algebra on matrices, or on stacks of them along leading axes.
//!
//! Integers and booleans count as the device's default floating-point type, and `float16` is
//! refused. A singular matrix, or a factorisation that does not converge, is an error of the kind
//! `LinAlg`; to find that out, a function waits for the device.
//!
//! ```
//! # use anyq_array::{Array, linalg};
//! # let queue = anyq_array::doc_queue();
//! # if cfg!(feature = "dense") {
//! let a = Array::from_slice(&[2.0, 0.0, 1.0, 4.0], &[2, 2], &queue)?;
//! let b = Array::from_slice(&[2.0, 9.0], &[2], &queue)?;
//! assert_eq!(linalg::solve(&a, &b)?.to_vec::<f64>()?, [1.0, 2.0]);
//! # }
//! # Ok::<_, anyq_runtime::Error>(())
//! ```

mod decompositions;
mod norms;
mod small;
mod stack;
mod systems;
mod through_host;

pub use decompositions::{
    Basis, LeastSquares, cholesky, eig, eigh, eigvals, eigvalsh, lstsq, matrix_rank, pinv, qr,
    qr_raw, svd, svdvals,
};
pub use norms::{MatrixNorm, cond, matrix_norm, vector_norm};
pub use systems::{
    Transposition, Triangle, det, inv, lu_factor, lu_solve, matrix_power, slogdet, solve,
    solve_triangular,
};
