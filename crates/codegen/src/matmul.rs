//! Matrix products: by the vendor's library, by blocks, or as a reduction.

use crate::writer::Writer;
use crate::{Algorithm, Executor, KernelGenerator, launch, target};
use anyq_hal::{BlasType, Factor, Gemm, NdRange, Result};
use anyq_ir::{
    ArrayProgram, Binding, DType, Expr, Launch, Matmul, Matrices, Op, Reducer, Reduction, Store,
    Walk,
};
use smallvec::smallvec;

impl KernelGenerator {
    /// Multiplies matrices. Where most of a block would be empty, a reduction is faster.
    pub fn matmul(&mut self, device: &mut dyn Executor, matmul: &Matmul) -> Result<()> {
        let Matmul { dtype, batch, m, n, k, left, right, output } = *matmul;
        let (cpu, group) = (self.target.cpu, self.target.group());
        let is_thin = m.min(n) < if cpu { 3 } else { 12 };
        // A vendor's blocks are as empty as ours, unless the sums are long.
        if m.min(n) > 1 && !(is_thin && k <= 8) && self.vendor_products(device, matmul)? {
            return Ok(());
        }
        let few_and_long = batch * m * n <= 1 << 12 && k >= 1 << 12 && !cpu;
        if is_thin || few_and_long {
            return self.sum_products(device, matmul);
        }
        let side = 1 << (group.ilog2() / 2);
        let block = if cpu { [(64 / dtype.size()).min(8), group] } else { [4 * side; 2] };
        let (down, across) = (m.div_ceil(block[0]), n.div_ceil(block[1]));
        let strides = [left.strides, right.strides].concat().into_iter().map(|step| step as usize);
        let words: Vec<_> = [batch, m, n, k, down, across].into_iter().chain(strides).collect();
        let write = |writer: &mut Writer<'_>| {
            writer.define("SIDE", side);
            writer.define("ROWS", block[0]);
            writer.append(include_str!("kernels/matmul.h"), dtype);
        };
        let algorithm = Algorithm::Matmul(dtype);
        if !cpu {
            let [kernel] = self.kernels(device, algorithm, ["matmul"], write)?;
            let range = NdRange::groups(batch * down * across, side * side);
            return launch(device, kernel, range, &[left.address, right.address, output], &words);
        }
        let [pack, kernel] = self.kernels(device, algorithm, ["matmul_pack", "matmul"], write)?;
        let lines = if right.strides[0] == 0 { 1 } else { batch } * across * k;
        let panels = device.scratch(lines * group * dtype.size())?;
        launch(device, pack, self.target.plane(group, lines), &[right.address, panels], &words)?;
        let local = [group, (self.target.max_group / group).min(4)];
        let range = target::grid([across * group, batch * down], local);
        launch(device, kernel, range, &[left.address, panels, output], &words)
    }

    /// Uses the vendor's library, unless there is none for this type and size.
    fn vendor_products(&mut self, device: &mut dyn Executor, matmul: &Matmul) -> Result<bool> {
        let Matmul { dtype, batch, m, n, k, left, right, output } = *matmul;
        let element = match dtype {
            DType::F32 => BlasType::Single,
            DType::F64 => BlasType::Double,
            DType::C64 => BlasType::Complex,
            DType::C128 => BlasType::DoubleComplex,
            _ => return Ok(false),
        };
        let too_large = [batch, m, n, k].into_iter().any(|size| i32::try_from(size).is_err());
        if too_large || !output.is_multiple_of(dtype.size()) || !device.has_blas()? {
            return Ok(false);
        }
        let mut readable = |stack: Matrices, shape: [usize; 3]| match factor(dtype, shape, stack) {
            Some(factor) => Ok(factor),
            None => self
                .pack(device, dtype, shape, stack)
                .map(|packed| factor(dtype, shape, packed).expect("a BLAS reads packed matrices")),
        };
        let (left, right) = (readable(left, [batch, m, k])?, readable(right, [batch, k, n])?);
        let [batch, m, n, k] = [batch, m, n, k].map(|size| size as i32);
        device.gemm(&Gemm { element, batch, m, n, k, left, right, output }).map(|()| true)
    }

    fn sum_products(&mut self, device: &mut dyn Executor, matmul: &Matmul) -> Result<()> {
        let Matmul { dtype, batch, m, n, k, left, right, output } = *matmul;
        let ([lb, lm, lk], [rb, rk, rn]) = (left.strides, right.strides);
        // The larger factor decides the direction of reading.
        let (along, across) = if m > n { (lk, lm) } else { (rk, rn) };
        let by_rows = m * n == 1 || along.abs() <= across.abs();
        let walk = if by_rows { Walk::Rows } else { Walk::Columns };
        let mut program = ArrayProgram::default();
        let factors = [0, 1].map(|slot| program.push(Expr::Load(slot), dtype));
        let value = program.push(Expr::Apply(Op::Multiply, [factors[0], factors[1], 0]), dtype);
        program.reduction = Some(Reduction { reducer: Reducer::Sum, value, slot: 2, walk });
        let [matrix, row, element] = dense(dtype, m, n);
        let bindings = smallvec![
            Binding { address: left.address, strides: smallvec![lb, lm, 0, lk] },
            Binding { address: right.address, strides: smallvec![rb, 0, rn, rk] },
            Binding { address: output, strides: smallvec![matrix, row, element, 0] },
        ];
        let shape = smallvec![batch, m, n, k];
        let mut launch = Launch { shape, reduced: 1, bindings, ..Launch::default() };
        launch.collapse();
        self.run(device, &program, &launch)
    }

    /// Copies a stack of matrices of `shape` to scratch memory, in C order.
    fn pack(
        &mut self,
        device: &mut dyn Executor,
        dtype: DType,
        mut shape: [usize; 3],
        from: Matrices,
    ) -> Result<Matrices> {
        let mut strides = dense(dtype, shape[1], shape[2]);
        if from.strides[0] == 0 {
            (shape[0], strides[0]) = (1, 0);
        }
        let address = device.scratch(shape.iter().product::<usize>() * dtype.size())?;
        let to = Matrices { address, strides };
        let mut program = ArrayProgram::default();
        let value = program.push(Expr::Load(0), dtype);
        program.stores.push(Store { slot: 1, value });
        let bind =
            |side: Matrices| Binding { address: side.address, strides: side.strides[..].into() };
        let bindings = smallvec![bind(from), bind(to)];
        let mut launch = Launch { shape: shape[..].into(), bindings, ..Launch::default() };
        launch.collapse();
        self.run(device, &program, &launch)?;
        Ok(to)
    }
}

/// A stack as a BLAS takes it, if its strides allow.
fn factor(dtype: DType, [batch, rows, columns]: [usize; 3], stack: Matrices) -> Option<Factor> {
    let (size, address) = (dtype.size(), stack.address);
    let elements = |bytes: isize| {
        usize::try_from(bytes).ok().filter(|bytes| bytes % size == 0).map(|bytes| bytes / size)
    };
    let [between, down, across] = stack.strides.map(elements);
    let step = if batch == 1 { 0 } else { between? as i64 };
    let ways = [(false, rows, down, columns, across), (true, columns, across, rows, down)];
    ways.into_iter().find_map(|(by_columns, lines, pitch, length, along)| {
        let pitch = if lines == 1 { length } else { pitch? };
        let fits = (length == 1 || along == Some(1)) && pitch >= length && address % size == 0;
        fits.then_some(Factor { address, by_columns, pitch: pitch.try_into().ok()?, step })
    })
}

/// The strides of a C-ordered stack of matrices.
fn dense(dtype: DType, rows: usize, columns: usize) -> [isize; 3] {
    [rows * columns, columns, 1].map(|elements| (elements * dtype.size()) as isize)
}
