//! What a profiler calls each piece of array work.

use anyq_ir::{
    ArrayProgram, Compact, DType, Expr, Format, Histogram, HostPrimitive, Matmul, Packing, Random,
    Reducer, Scan, Scatter, Search, Segments, Select, Selected, Sort, SparseProduct,
};
use anyq_runtime::hal::{BlasType, Factorisation, Fourier, Routine};
use anyq_runtime::profile::probe::{self, LabelGuard, WorkLabel};

/// Attributes what this thread submits, while the result lives, to a kernel launched for `reason`.
#[inline]
pub(crate) fn kernel<'a>(
    programs: impl IntoIterator<Item = &'a ArrayProgram>,
    shape: &[usize],
    reason: &'static str,
) -> Option<LabelGuard> {
    probe::label(|| {
        let (operations, dtypes): (Vec<_>, Vec<_>) = programs.into_iter().map(fused).unzip();
        let dtype = dtypes.last().copied().flatten();
        WorkLabel { reason: Some(reason), ..label(&operations.concat(), dtype, shape) }
    })
}

/// The same for one operation that runs at once.
#[inline]
pub(crate) fn small(
    name: &'static str,
    dtype: DType,
    shape: &[usize],
    reason: &'static str,
) -> Option<LabelGuard> {
    probe::label(|| WorkLabel { reason: Some(reason), ..label(&[name], dtype, shape) })
}

/// The same for work that does not fuse.
#[inline]
pub(super) fn primitive(work: &impl Primitive) -> Option<LabelGuard> {
    probe::label(|| work.label())
}

/// The operations of a program, and the type of its result.
#[cold]
pub(crate) fn fused(program: &ArrayProgram) -> (Vec<&'static str>, Option<DType>) {
    let steps = program.instructions.iter().filter_map(|step| match step.expr {
        Expr::Apply(op, _) => Some(op.name()),
        Expr::Gather(..) => Some("gather"),
        Expr::Index(_) => Some("index"),
        Expr::Cast(_) => Some("cast"),
        _ => None,
    });
    let mut operations: Vec<_> = steps.collect();
    operations.extend(program.reduction.map(|reduction| names(reduction.reducer)[0]));
    if operations.is_empty() {
        let loads = program.instructions.iter().any(|step| matches!(step.expr, Expr::Load(_)));
        operations.push(if loads { "copy" } else { "fill" });
    }
    let stored = program.stores.last().map(|store| store.slot);
    let last = program.reduction.map(|reduction| reduction.slot).or(stored);
    (operations, last.and_then(|slot| program.slot_dtype(slot)))
}

/// The name has each operation once, with its count, as in "2 multiply, exp".
fn label(
    operations: &[&'static str],
    dtype: impl Into<Option<DType>>,
    shape: &[usize],
) -> WorkLabel {
    let firsts = operations.iter().enumerate().filter(|(at, op)| !operations[..*at].contains(op));
    let counted =
        firsts.map(|(_, op)| match operations.iter().filter(|&other| other == op).count() {
            1 => op.to_string(),
            count => format!("{count} {op}"),
        });
    WorkLabel {
        name: counted.collect::<Vec<_>>().join(", ").into(),
        operations: operations.into(),
        reason: None,
        dtype: dtype.into().map(DType::name),
        shape: shape.to_vec(),
    }
}

/// The names of a reduction and of a scan.
pub(crate) fn names(reducer: Reducer) -> [&'static str; 2] {
    match reducer {
        Reducer::Sum => ["sum", "cumulative_sum"],
        Reducer::Prod => ["prod", "cumulative_prod"],
        Reducer::Min => ["min", "minimum.accumulate"],
        Reducer::Max => ["max", "maximum.accumulate"],
        Reducer::Fmin => ["nanmin", "fmin.accumulate"],
        Reducer::Fmax => ["nanmax", "fmax.accumulate"],
        Reducer::Any => ["any", "logical_or.accumulate"],
        Reducer::All => ["all", "logical_and.accumulate"],
        Reducer::BitAnd => ["bitwise_and.reduce", "bitwise_and.accumulate"],
        Reducer::BitOr => ["bitwise_or.reduce", "bitwise_or.accumulate"],
        Reducer::BitXor => ["bitwise_xor.reduce", "bitwise_xor.accumulate"],
        Reducer::ArgMin => ["argmin"; 2],
        Reducer::ArgMax => ["argmax"; 2],
    }
}

/// The description of work that does not fuse.
pub(super) trait Primitive {
    fn label(&self) -> WorkLabel;
}

impl Primitive for Scan {
    fn label(&self) -> WorkLabel {
        label(&[names(self.reducer)[1]], self.dtype, &self.shape)
    }
}

impl Primitive for Sort {
    fn label(&self) -> WorkLabel {
        label(&[if self.indices { "argsort" } else { "sort" }], self.dtype, &self.shape)
    }
}

impl Primitive for Search {
    fn label(&self) -> WorkLabel {
        label(&["searchsorted"], self.dtype, &[self.count])
    }
}

impl Primitive for Compact {
    fn label(&self) -> WorkLabel {
        let (name, dtype) = match self.packing {
            Packing::Positions => ("nonzero", DType::Bool),
            Packing::Read { dtype, .. } => ("compress", dtype),
            Packing::Write { dtype, .. } => ("place", dtype),
        };
        label(&[name], dtype, &[self.len])
    }
}

impl Primitive for Select<'_> {
    fn label(&self) -> WorkLabel {
        let name = match self.result {
            Selected::Ranked => "order_statistics",
            Selected::Partition => "partition",
            Selected::PartitionIndices => "argpartition",
        };
        label(&[name], self.dtype, &self.shape)
    }
}

impl Primitive for Histogram<'_> {
    fn label(&self) -> WorkLabel {
        label(&["histogram"], self.axes[0].values.dtype, &[self.len])
    }
}

impl Primitive for Segments {
    fn label(&self) -> WorkLabel {
        label(&["reduceat"], self.dtype, &self.shape)
    }
}

impl Primitive for HostPrimitive {
    fn label(&self) -> WorkLabel {
        match *self {
            Self::Count { len, .. } => label(&["count_nonzero"], DType::Bool, &[len]),
            Self::Greatest { dtype, len, .. } => label(&["max"], dtype, &[len]),
            Self::GatherRows { shape, .. } => label(&["gather"], DType::U8, &shape),
            Self::Interpolate(job) => label(&["interp"], DType::F64, &[job.count]),
            Self::Correlate(job) => label(&["correlate"], job.dtype, &[job.count, job.width]),
        }
    }
}

impl Primitive for SparseProduct {
    fn label(&self) -> WorkLabel {
        label(&["sparse_product"], self.dtype, &self.shape)
    }
}

impl Primitive for Scatter {
    fn label(&self) -> WorkLabel {
        label(&["scatter"], self.dtype, &self.shape)
    }
}

impl Primitive for Matmul {
    fn label(&self) -> WorkLabel {
        label(&["matmul"], self.dtype, &[self.batch, self.m, self.n, self.k])
    }
}

impl Primitive for Random {
    fn label(&self) -> WorkLabel {
        let dtype = match self.format {
            Format::Bits => DType::U64,
            Format::Double | Format::OpenDouble => DType::F64,
            Format::Single | Format::SinglePair | Format::OpenSingle => DType::F32,
        };
        label(&["random"], dtype, &[self.count])
    }
}

impl Primitive for Fourier {
    fn label(&self) -> WorkLabel {
        let name = [["fft", "ifft"], ["rfft", "irfft"]][self.real as usize][self.inverse as usize];
        let lengths = self.lengths.into_iter().filter(|&length| length > 1);
        let shape: Vec<_> = [self.batch].into_iter().chain(lengths).collect();
        label(&[name], if self.double { DType::C128 } else { DType::C64 }, &shape)
    }
}

impl Primitive for Factorisation {
    fn label(&self) -> WorkLabel {
        let name = match self.routine {
            Routine::Lu => "lu_factor",
            Routine::Solve { .. } => "lu_solve",
            Routine::Triangular { .. } => "solve_triangular",
            Routine::Cholesky => "cholesky",
            Routine::Qr => "qr",
            Routine::Q => "qr_q",
            Routine::Eigh { .. } => "eigh",
            Routine::Svd | Routine::SmallSvd { .. } => "svd",
            Routine::Eig { .. } => "eig",
        };
        let dtype = match self.element {
            BlasType::Single => DType::F32,
            BlasType::Double => DType::F64,
            BlasType::Complex => DType::C64,
            BlasType::DoubleComplex => DType::C128,
        };
        label(&[name], dtype, &[self.batch, self.sizes[0] as usize, self.sizes[1] as usize])
    }
}
