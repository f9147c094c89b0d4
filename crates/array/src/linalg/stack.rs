//! Stacks of matrices in the form that the factorisation routines take.

use super::through_host::through_host;
use crate::axes::tuple;
use crate::engine::factorise::{has_solver, on_device, on_host};
use crate::engine::is_like_gpu;
use crate::fusion::PrimitiveOptions;
use crate::{Array, DType, Kind, Order, Scalar, default_dtype, result_type};
use anyq_ir::Shape;
use anyq_runtime::hal::{BlasType, Factorisation, Routine};
use anyq_runtime::{Aspect, Result, bail, error};

/// Where a vendor's library has no routine for stacks, it makes several launches for each matrix.
/// More matrices than this, of no more rows and columns than this, are done sooner by our kernels.
const MANY_AND_SMALL: usize = 32;

/// What runs a routine.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Implementation {
    /// The host, whose arrays these are.
    Native,
    Vendor,
    /// The engine's own kernels.
    Kernels,
    /// The host, on copies.
    ThroughHost,
}

/// The shape and the types of a problem.
#[derive(Clone)]
pub(super) struct Stack<'a> {
    /// The matrices.
    pub a: &'a Array,
    /// The extents before theirs.
    pub leading: Shape,
    pub m: usize,
    pub n: usize,
    /// The type of the results.
    pub dtype: DType,
    /// The type that the routines work in.
    pub working: DType,
    /// Whether a vendor's library does the work.
    pub vendor: bool,
    /// Whether the engine's kernels do what they can of the rest. A CPU is quicker without them.
    pub kernels: bool,
}

/// The extents of the matrices in `a`.
pub(super) fn matrix_shape(a: &Array) -> Result<[usize; 2]> {
    let refusal = || error!(LinAlg, "a matrix has at least two dimensions, not {}", a.ndim());
    a.shape().last_chunk().copied().ok_or_else(refusal)
}

/// The extent of the square matrices in `a`.
pub(super) fn order(a: &Array) -> Result<usize> {
    match matrix_shape(a)? {
        [m, n] if m == n => Ok(n),
        _ => {
            bail!(LinAlg, "the last two dimensions must be square, and {} is not", tuple(a.shape()))
        }
    }
}

/// The type of `a` if it is a floating-point one, and otherwise the device's default.
pub(super) fn inexact(a: &Array) -> DType {
    if a.dtype.is_inexact() { a.dtype } else { default_dtype(Kind::Float, a.queue.device()) }
}

pub(super) fn adjoint(a: &Array) -> Result<Array> {
    if a.dtype.is_complex() { a.conj()?.matrix_transpose() } else { a.matrix_transpose() }
}

/// Whether any element is true. It waits for the device.
pub(super) fn any(flags: &Array) -> Result<bool> {
    Ok(flags.any(..)?.item()?.get())
}

impl<'a> Stack<'a> {
    /// The matrices in `a`, to be used together with `other`.
    pub fn new(a: &'a Array, other: Option<&Array>) -> Result<Self> {
        let ([m, n], other) = (matrix_shape(a)?, other.unwrap_or(a));
        a.check_same_queue(other)?;
        if [a.dtype, other.dtype].contains(&DType::F16) {
            bail!(Type, "linear algebra does not take float16; convert it to float32");
        }
        let typed = |array| Scalar::Int(0).cast(inexact(array)).into();
        let dtype = result_type(&[typed(a), typed(other)]);
        let leading = Shape::from(&a.shape()[..a.ndim() - 2]);
        let vendor = !a.scheduler().on_host && has_solver(&a.queue)?;
        let double = dtype.promote(DType::F64).on_device(a.queue.device().has(Aspect::Fp64));
        let kernels = !a.scheduler().on_host && is_like_gpu(&a.queue);
        let working = if vendor || kernels { dtype } else { double };
        Ok(Self { a, leading, m, n, dtype, working, vendor, kernels })
    }

    pub fn square(a: &'a Array, other: Option<&Array>) -> Result<Self> {
        order(a).and_then(|_| Self::new(a, other))
    }

    /// The number of matrices.
    pub fn count(&self) -> usize {
        self.leading.iter().product()
    }

    /// Whether the vendor's library, if there is one, is the place for `routine`.
    fn suits_vendor(&self, routine: Routine) -> bool {
        let fiddly = self.count() > MANY_AND_SMALL && self.m.max(self.n) <= MANY_AND_SMALL;
        match routine {
            Routine::Eig { .. } => false,
            Routine::Triangular { .. } => self.count() <= Factorisation::FEW,
            Routine::Qr | Routine::Q => !fiddly,
            Routine::Lu => !fiddly || self.m == self.n,
            _ => true,
        }
    }

    fn way(&self, routine: Routine) -> Implementation {
        use Routine::{Cholesky, Lu, Q, Qr, Solve, Triangular};
        let scheduler = self.a.scheduler();
        match routine {
            // The host's routines take only doubles.
            _ if scheduler.on_host && scheduler.fp64 => Implementation::Native,
            _ if self.vendor && self.suits_vendor(routine) => Implementation::Vendor,
            Lu | Solve { .. } | Triangular { .. } | Cholesky | Qr | Q if self.kernels => {
                Implementation::Kernels
            }
            _ => Implementation::ThroughHost,
        }
    }

    pub fn shape(&self, last: &[usize]) -> Shape {
        self.leading.iter().chain(last).copied().collect()
    }

    /// An uninitialised operand of each matrix, with these extents.
    pub fn allocate(&self, last: &[usize], dtype: DType) -> Result<Array> {
        self.a.site().pending(&self.shape(last), dtype)?.allocated()
    }

    /// An identity for each matrix.
    pub fn identities(&self, rows: usize, columns: usize) -> Result<Array> {
        Array::eye(rows, columns, 0, self.working, self.a.place())?
            .broadcast_to(&self.shape(&[rows, columns]))
    }

    /// A copy of `matrices` that lies by columns, so that its last two axes have changed places.
    pub fn columns(&self, matrices: &Array) -> Result<Array> {
        let stacked = matrices.broadcast_to(&self.shape(&matrix_shape(matrices)?))?;
        stacked.matrix_transpose()?.astype_in(self.working, Order::C)
    }

    /// The reverse of [`columns`](Self::columns), in the type of the results.
    pub fn result(&self, columns: &Array) -> Result<Array> {
        columns.matrix_transpose()?.astype_in(self.dtype, Order::C)
    }

    /// Runs `routine` on C-ordered operands, and returns its statuses. Those that it overwrites
    /// must be the caller's own. The first gives `m` and `n`.
    pub fn run(&self, routine: Routine, k: usize, operands: &[&Array]) -> Result<Array> {
        let [n, m] = matrix_shape(operands[0])?;
        let statuses = self.a.site().full(&self.leading, Scalar::Int(0).cast(DType::I32))?;
        if operands.iter().any(|operand| operand.size() == 0) {
            return Ok(statuses);
        }
        let [Ok(m), Ok(n), Ok(k)] = [m, n, k].map(i32::try_from) else {
            bail!(Value, "a matrix to be factorised has at most {} rows and columns", i32::MAX);
        };
        let element = match self.working {
            DType::F32 => BlasType::Single,
            DType::F64 => BlasType::Double,
            DType::C64 => BlasType::Complex,
            _ => BlasType::DoubleComplex,
        };
        let batch = statuses.size();
        let mut job = Factorisation {
            routine,
            element,
            batch,
            sizes: [m, n, k],
            operands: [(0, 0); 4],
            statuses: 0,
        };
        let way = self.way(routine);
        if way == Implementation::ThroughHost {
            return through_host(job, operands, &statuses).map(|()| statuses);
        }
        let all: [&Array; 4] = std::array::from_fn(|index| operands[index.min(operands.len() - 1)]);
        let options = PrimitiveOptions { updates: true, on_device: true };
        statuses.run_primitive_with(all, options, |engine, work, addresses, status| {
            for (index, operand) in operands.iter().enumerate() {
                job.operands[index] =
                    (addresses[index], operand.size() / batch * operand.dtype.size());
            }
            job.statuses = status;
            // SAFETY: the callers in this module give each routine the operands that it describes.
            unsafe {
                match way {
                    Implementation::Vendor => on_device(work, &job),
                    Implementation::Kernels => engine.factorise(work, &job),
                    _ => on_host(work.queue, &job, work.queue.stream().threads()?),
                }
            }
        })?;
        Ok(statuses)
    }

    /// As [`run`](Self::run), with `failure` for an error if any status says so.
    pub fn run_or(
        &self,
        failure: &str,
        routine: Routine,
        k: usize,
        operands: &[&Array],
    ) -> Result<()> {
        if any(&self.run(routine, k, operands)?)? {
            bail!(LinAlg, "{failure}");
        }
        Ok(())
    }
}
