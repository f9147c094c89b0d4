//! cuSOLVER, loaded by a queue's first factorisation.
//!
//! The routines for triangles and for stacks of LU factors are cuBLAS's. They are found through
//! cuSOLVER, which links to it, so that both are of one release. Windows cannot look that way.

use super::Vendor;
use super::api::Handle;
use super::card::Card;
use super::vendor::symbols;
use crate::{BlasType, Error, ErrorKind, Factorisation, Result, Routine, Solver, bail, library};
use libloading::Library;

const LOWER: i32 = 0;
const LEFT: i32 = 0;
/// The most matrices in one call, which keeps grids and workspaces within the library's limits.
const GROUP: usize = 1 << 14;
/// Larger matrices fill the card one at a time.
const MEDIUM: i32 = 256;

/// Library handles that work on one stream.
pub(super) struct SolverSession {
    card: &'static Card,
    library: &'static Library,
    /// What has cuBLAS's functions.
    cublas: &'static Library,
    stream: Handle,
    handle: Handle,
    /// cuBLAS's, which is 0 until it is needed.
    blas: Handle,
    /// The default settings of the Jacobi methods for eigenvalues and for singular values.
    jacobi: [Handle; 2],
}

/// Calls the function `name`, whose parameters have the types of the arguments.
macro_rules! call {
    ($session:expr, $name:expr, $($argument:expr),+) => {{
        let name: &str = &$name;
        let library = if name.starts_with("cublas") { $session.cublas } else { $session.library };
        let function: unsafe extern "C" fn($(call!(@any $argument)),+) -> i32 =
            library::symbol(library, name).map_err(|why| Error::new(ErrorKind::Driver, why))?;
        check(name, function($($argument),+))
    }};
    (@any $argument:expr) => { _ };
}

fn check(name: &str, status: i32) -> Result<()> {
    let allocation_failed = if name.starts_with("cublas") { 3 } else { 2 };
    match status {
        0 => Ok(()),
        _ if status == allocation_failed => bail!(OutOfMemory, "{name} ran out of device memory"),
        _ => bail!(Driver, "{name} failed with status {status}"),
    }
}

/// Whether one call takes many matrices.
fn is_stacked(job: &Factorisation) -> bool {
    let ([m, n, k], many) = (job.sizes, job.batch > Factorisation::FEW);
    match job.routine {
        Routine::Lu | Routine::Solve { .. } | Routine::Cholesky => {
            many && m == n && n.max(k) <= MEDIUM
        }
        Routine::Eigh { .. } => many && n as usize <= Factorisation::SMALL,
        Routine::SmallSvd { .. } => true,
        _ => false,
    }
}

/// The operands that a stacked routine takes as a table of addresses, which is then all of its
/// workspace.
fn tabled(job: &Factorisation) -> &'static [usize] {
    match job.routine {
        Routine::Lu | Routine::Cholesky if is_stacked(job) => &[0],
        Routine::Solve { .. } if is_stacked(job) => &[0, 2],
        _ => &[],
    }
}

/// The symbol of the routine.
fn name(job: &Factorisation) -> Result<String> {
    let (stacked, element) = (is_stacked(job), job.element as usize);
    let real_and_complex = match job.routine {
        Routine::Lu => ["getrf"; 2],
        Routine::Solve { .. } => ["getrs"; 2],
        Routine::Triangular { .. } => ["trsm"; 2],
        Routine::Cholesky => ["potrf"; 2],
        Routine::Qr => ["geqrf"; 2],
        Routine::Q => ["orgqr", "ungqr"],
        Routine::Eigh { .. } if stacked => ["syevj", "heevj"],
        Routine::Eigh { .. } => ["syevd", "heevd"],
        Routine::Svd => ["gesvd"; 2],
        Routine::SmallSvd { .. } => ["gesvdj"; 2],
        Routine::Eig { .. } => bail!(Unsupported, "cuSOLVER is not used for general eigenvalues"),
    };
    let (letter, stem) = (['S', 'D', 'C', 'Z'][element], real_and_complex[element / 2]);
    Ok(match job.routine {
        Routine::Lu | Routine::Solve { .. } if stacked => format!("cublas{letter}{stem}Batched"),
        Routine::Triangular { .. } => format!("cublas{letter}{stem}_v2"),
        _ if stacked => format!("cusolverDn{letter}{stem}Batched"),
        _ => format!("cusolverDn{letter}{stem}"),
    })
}

impl SolverSession {
    /// `None` if the library is not installed.
    pub(super) fn open(card: &'static Card, stream: Handle) -> Result<Option<Self>> {
        if !matches!(card.api.vendor, Vendor::Nvidia) {
            return Ok(None);
        }
        let candidates = card.libraries("cusolver");
        let Some(library) = library::open_first(candidates, &mut Vec::new(), Ok) else {
            return Ok(None);
        };
        let cublas = match symbols(library)("cublasCreate_v2") {
            Ok(_) => None,
            Err(_) => library::open_first(card.libraries("cublas"), &mut Vec::new(), Ok),
        };
        let cublas = cublas.unwrap_or(library);
        let _current = card.enter()?;
        let mut session =
            Self { card, library, cublas, stream, handle: 0, blas: 0, jacobi: [0; 2] };
        // SAFETY: the types are those of the header, and each `Create` writes one handle.
        unsafe {
            call!(session, "cusolverDnCreate", &raw mut session.handle)?;
            call!(session, "cusolverDnSetStream", session.handle, stream)?;
            call!(session, "cusolverDnCreateSyevjInfo", &raw mut session.jacobi[0])?;
            call!(session, "cusolverDnCreateGesvdjInfo", &raw mut session.jacobi[1])?;
        }
        Ok(Some(session))
    }

    /// cuBLAS's handle. The card is current.
    fn blas(&mut self) -> Result<Handle> {
        // SAFETY: the types are those of the header, and the first call writes one handle.
        unsafe {
            if self.blas == 0 {
                call!(self, "cublasCreate_v2", &raw mut self.blas)?;
            }
            call!(self, "cublasSetStream_v2", self.blas, self.stream)?;
        }
        Ok(self.blas)
    }

    /// The elements of workspace that one call needs, if it takes no table.
    #[rustfmt::skip]
    fn elements(&self, job: &Factorisation) -> Result<i32> {
        let (name, handle) = (name(job)? + "_bufferSize", self.handle);
        let ([m, n, k], [a, b, c, d]) = (job.sizes, job.addresses(0));
        let (mut count, group) = (0i32, job.batch.min(GROUP) as i32);
        let out = &raw mut count;
        // SAFETY: the types are those of the header, and the calls touch only `count`.
        unsafe {
            match job.routine {
                _ if !tabled(job).is_empty() => Ok(()),
                Routine::Lu | Routine::Qr => call!(self, name, handle, m, n, a, m, out),
                Routine::Cholesky => call!(self, name, handle, LOWER, n, a, n, out),
                Routine::Q => call!(self, name, handle, m, n, k, a, m, b, out),
                Routine::Eigh { vectors } if is_stacked(job) => call!(
                    self, name, handle, i32::from(vectors), LOWER, n, a, n, b, out, self.jacobi[0], group
                ),
                Routine::Eigh { vectors } => {
                    call!(self, name, handle, i32::from(vectors), LOWER, n, a, n, b, out)
                }
                Routine::Svd => call!(self, name, handle, m, n, out),
                Routine::SmallSvd { vectors } => call!(
                    self, name, handle, i32::from(vectors), m, n, a, m, b, c, m, d, n, out, self.jacobi[1], group
                ),
                Routine::Solve { .. } | Routine::Triangular { .. } | Routine::Eig { .. } => Ok(()),
            }?;
        }
        Ok(count)
    }

    /// Makes a call for each matrix. The contract is that of [`Solver::run`].
    #[rustfmt::skip]
    unsafe fn run_singly(&mut self, job: &Factorisation, work: usize) -> Result<()> {
        let (name, work_len, [m, n, k]) = (name(job)?, self.elements(job)?, job.sizes);
        let handle = if name.starts_with("cublas") { self.blas()? } else { self.handle };
        // The number 1, real or complex, aligned as cuBLAS's complex types are.
        let is_single = matches!(job.element, BlasType::Single | BlasType::Complex);
        let one = u128::from(if is_single { 1f32.to_bits().into() } else { 1f64.to_bits() });
        let singular_vectors = (if k == 0 { b'N' } else if k == n { b'S' } else { b'A' }) as i8;
        (0..job.batch).try_for_each(|index| {
            let ([a, b, c, d], status) = (job.addresses(index), job.statuses + 4 * index);
            // SAFETY: the types are those of the header. `Solver::run` requires valid operands
            // that are apart, and a workspace of the size that the library asked for.
            unsafe {
                match job.routine {
                    Routine::Lu => call!(self, name, handle, m, n, a, m, work, b, status),
                    Routine::Solve { transposition } => {
                        call!(self, name, handle, i32::from(transposition), n, k, a, n, b, c, n, status)
                    }
                    Routine::Triangular { lower, unit, transposed } => call!(
                        self, name, handle, LEFT, i32::from(!lower), i32::from(transposed), i32::from(unit),
                        n, k, &raw const one, a, n, b, n
                    ),
                    Routine::Cholesky => call!(self, name, handle, LOWER, n, a, n, work, work_len, status),
                    Routine::Qr => call!(self, name, handle, m, n, a, m, b, work, work_len, status),
                    Routine::Q => call!(self, name, handle, m, n, k, a, m, b, work, work_len, status),
                    Routine::Eigh { vectors } => {
                        call!(self, name, handle, i32::from(vectors), LOWER, n, a, n, b, work, work_len, status)
                    }
                    // The null address declines the part that did not converge.
                    Routine::Svd => call!(
                        self, name, handle, singular_vectors, singular_vectors,
                        m, n, a, m, b, c, m, d, n, work, work_len, 0usize, status
                    ),
                    Routine::SmallSvd { .. } | Routine::Eig { .. } => unreachable!("it has no such name"),
                }
            }
        })
    }

    /// Makes a call for each [`GROUP`] of matrices. The contract is that of [`Solver::run`].
    #[rustfmt::skip]
    unsafe fn run_stacked(&mut self, job: &Factorisation, work: usize) -> Result<()> {
        let (name, work_len, [m, n, k], api) = (name(job)?, self.elements(job)?, job.sizes, self.card.api);
        let handle = if name.starts_with("cublas") { self.blas()? } else { self.handle };
        let table = |&operand: &usize| (0..job.batch).map(move |index| job.addresses(index)[operand]);
        let tables: Vec<_> = tabled(job).iter().flat_map(table).collect();
        if !tables.is_empty() {
            // SAFETY: the workspace has room for the tables, which outlive the copy.
            unsafe {
                api.copy(work as *mut u8, tables.as_ptr().cast(), size_of_val(&tables[..]), self.stream)?;
                api.check(api.finish_stream(self.stream))?;
            }
        }
        (0..job.batch).step_by(GROUP).try_for_each(|index| {
            let ([a, b, c, d], status) = (job.addresses(index), job.statuses + 4 * index);
            let [matrices, sides] = [index, job.batch + index].map(|at| work + at * size_of::<usize>());
            let count = GROUP.min(job.batch - index) as i32;
            // `getrsBatched` names a bad argument here, on the host, besides failing.
            let mut bad_argument = 0i32;
            // SAFETY: the types are those of the headers. `Solver::run` requires valid operands
            // that are apart, and a workspace of the size that the library asked for.
            unsafe {
                match job.routine {
                    Routine::Lu => call!(self, name, handle, n, matrices, n, b, status, count),
                    Routine::Solve { transposition } => call!(
                        self, name, handle, i32::from(transposition),
                        n, k, matrices, n, b, sides, n, &raw mut bad_argument, count
                    ),
                    Routine::Cholesky => call!(self, name, handle, LOWER, n, matrices, n, status, count),
                    Routine::Eigh { vectors } => call!(
                        self, name, handle, i32::from(vectors), LOWER,
                        n, a, n, b, work, work_len, status, self.jacobi[0], count
                    ),
                    Routine::SmallSvd { vectors } => call!(
                        self, name, handle, i32::from(vectors),
                        m, n, a, m, b, c, m, d, n, work, work_len, status, self.jacobi[1], count
                    ),
                    _ => unreachable!("it is never stacked"),
                }
            }
        })
    }
}

impl Solver for SolverSession {
    fn workspace(&mut self, job: &Factorisation) -> Result<usize> {
        let _current = self.card.enter()?;
        let size = match job.element {
            BlasType::Single => 4,
            BlasType::Double | BlasType::Complex => 8,
            BlasType::DoubleComplex => 16,
        };
        let tables = tabled(job).len() * job.batch * size_of::<usize>();
        Ok(tables.max(self.elements(job)?.max(1) as usize * size))
    }

    unsafe fn run(&mut self, job: &Factorisation, work: usize) -> Result<()> {
        let _current = self.card.enter()?;
        // SAFETY: the card is current, the job's operands are valid on it, and `work` has the size
        // that `workspace` gave.
        unsafe {
            if is_stacked(job) { self.run_stacked(job, work) } else { self.run_singly(job, work) }
        }
    }
}

impl Drop for SolverSession {
    fn drop(&mut self) {
        let destroy = |name: &str, handle: Handle| {
            let _current = self.card.enter()?;
            // SAFETY: the handle is live, and nothing uses it afterwards.
            unsafe { call!(self, name, handle) }
        };
        let handles = [
            ("cusolverDnDestroy", self.handle),
            ("cublasDestroy_v2", self.blas),
            ("cusolverDnDestroySyevjInfo", self.jacobi[0]),
            ("cusolverDnDestroyGesvdjInfo", self.jacobi[1]),
        ];
        for (name, handle) in handles.into_iter().filter(|&(_, handle)| handle != 0) {
            // A card that has failed keeps the handle until the process ends.
            let _ = destroy(name, handle);
        }
    }
}
