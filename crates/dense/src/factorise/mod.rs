//! Factorisations in double precision, with the operands and results of LAPACK's routines.

mod buffer;
mod eig;
mod lu;
mod qr;
mod spectra;
mod support;

use std::slice::from_raw_parts_mut;

use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_solve as triangular;
use faer::{Conj, MatMut, Par, c64};

pub use buffer::reserve_buffers;
use support::{MatrixElement, parallelism, with_stack, worth};

/// What to do, with the addresses of the operands that follow the `m` by `n` matrix. Matrices lie
/// by columns, with no gaps.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "LAPACK describes the fields")]
pub enum FactoriseTask {
    /// `getrf`, which fails for a singular matrix but still factorises it.
    Lu { pivots: usize },
    /// `getrs`, for the matrix (0), its transpose (1) or its conjugate transpose (2).
    Solve { pivots: usize, transposition: u8, sides: usize, columns: usize },
    /// `trsm`, for one triangle of the matrix or for that triangle's transpose.
    Triangular { lower: bool, unit: bool, transposed: bool, sides: usize, columns: usize },
    /// `potrf` of the lower triangle.
    Cholesky,
    /// `geqrf`.
    Qr { scales: usize },
    /// `orgqr`.
    Q { scales: usize, reflectors: usize },
    /// `syevd` of the lower triangle, which is finite.
    Eigh { values: usize, vectors: bool },
    /// `gesvd` of a finite matrix that is not wide, with no vectors if U has no columns.
    Svd { values: usize, u: usize, columns: usize, vh: usize },
    /// `geev` of a finite matrix, with complex results.
    Eig { values: usize, vectors: Option<usize> },
}

/// Does `task` to the matrix at `address`, on `threads` threads of the current `rayon` pool, and
/// says whether it succeeded.
///
/// # Safety
/// The operands are valid and apart, and nothing else uses them meanwhile.
pub unsafe fn factorise(
    task: FactoriseTask,
    complex: bool,
    address: usize,
    shape: [usize; 2],
    threads: usize,
) -> bool {
    let run = if complex { run::<c64> } else { run::<f64> };
    // SAFETY: the operands are valid, apart and not in use, and `run` is for their type.
    unsafe { run(task, address, shape, parallelism(threads)) }
}

/// # Safety
/// `len` elements at `address` are valid for `'a`, and nothing else uses them.
unsafe fn vector<'a, T>(address: usize, len: usize) -> &'a mut [T] {
    // SAFETY: the elements are valid, and this is the only reference to them.
    unsafe { from_raw_parts_mut(address as *mut T, len) }
}

/// # Safety
/// That of [`vector`], for `rows * columns` elements.
unsafe fn matrix<'a, T>(address: usize, rows: usize, columns: usize) -> MatMut<'a, T> {
    // SAFETY: the columns have no gaps, so the matrix is exactly so many elements.
    MatMut::from_column_major_slice_mut(unsafe { vector(address, rows * columns) }, rows, columns)
}

unsafe fn run<T: MatrixElement>(
    task: FactoriseTask,
    address: usize,
    [m, n]: [usize; 2],
    par: Par,
) -> bool {
    // SAFETY: each operand is valid for the size that its task gives it. They are apart and not in
    // use, so each mutable slice is the only one.
    unsafe {
        let a = matrix::<T>(address, m, n);
        match task {
            FactoriseTask::Lu { pivots } => return lu::factorise(a, vector(pivots, m.min(n)), par),
            FactoriseTask::Solve { pivots, transposition, sides, columns } => {
                lu::solve(
                    a.as_ref(),
                    vector(pivots, n),
                    transposition,
                    matrix(sides, n, columns),
                    par,
                );
            }
            FactoriseTask::Triangular { lower, unit, transposed, sides, columns } => {
                let a = if transposed { a.as_ref().transpose() } else { a.as_ref() };
                let solve = match (lower != transposed, unit) {
                    (true, false) => triangular::solve_lower_triangular_in_place_with_conj,
                    (true, true) => triangular::solve_unit_lower_triangular_in_place_with_conj,
                    (false, false) => triangular::solve_upper_triangular_in_place_with_conj,
                    (false, true) => triangular::solve_unit_upper_triangular_in_place_with_conj,
                };
                solve(a, Conj::No, matrix(sides, n, columns), worth(par, n * n * columns));
            }
            FactoriseTask::Cholesky => {
                return with_stack(
                    cholesky_in_place_scratch::<T>(n, par, Default::default()),
                    |stack| {
                        cholesky_in_place(a, Default::default(), par, stack, Default::default())
                            .is_ok()
                    },
                );
            }
            FactoriseTask::Qr { scales } => qr::factorise(a, vector(scales, m.min(n)), par),
            FactoriseTask::Q { scales, reflectors } => qr::form(a, vector(scales, reflectors), par),
            FactoriseTask::Eigh { values, vectors } => {
                return spectra::eigh(a, vector(values, n), vectors, par);
            }
            FactoriseTask::Svd { values, u, columns, vh } => {
                let vectors = (columns > 0).then(|| (matrix(u, m, columns), matrix(vh, n, n)));
                return spectra::svd(a, vector(values, n), vectors, par);
            }
            FactoriseTask::Eig { values, vectors } => {
                let (values, vectors) = (vector(values, n), vectors.map(|at| matrix(at, n, n)));
                return match T::IS_REAL {
                    true => eig::eig(eig::of_real, matrix(address, n, n), values, vectors, par),
                    false => eig::eig(eig::of_complex, matrix(address, n, n), values, vectors, par),
                };
            }
        }
    }
    true
}
