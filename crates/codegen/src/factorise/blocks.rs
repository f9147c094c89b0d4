//! Parts of matrices, and the launches that all the factorisations are made of.

use crate::{Algorithm, Executor, KernelGenerator, KernelId, launch};
use anyq_hal::{NdRange, Result};
use anyq_ir::DType;
use std::ops::{Bound, RangeBounds};

/// A template, and the names of its kernels.
type KernelTemplate<const N: usize> = (&'static str, [&'static str; N]);

pub const LU: KernelTemplate<2> = (include_str!("lu.h"), ["lu_panel", "lu_swap_and_solve"]);
pub const CHOLESKY: KernelTemplate<1> = (include_str!("cholesky.h"), ["cholesky_corner"]);
pub const QR: KernelTemplate<2> = (include_str!("qr.h"), ["qr_panel", "q_small"]);
pub const REFLECTORS: KernelTemplate<2> =
    (include_str!("reflectors.h"), ["q_start", "reflectors_total"]);
pub const SOLVE: KernelTemplate<3> =
    (include_str!("solve.h"), ["solve_triangle", "solve_small", "solve_exchange"]);
const PRODUCT: KernelTemplate<1> = (include_str!("product.h"), ["block_product"]);

/// The same part of each matrix of a stack. Strides are in elements.
#[derive(Clone, Copy)]
pub struct Submatrix {
    pub address: usize,
    dtype: DType,
    pub rows: usize,
    pub columns: usize,
    /// From one matrix to the next.
    pub step: usize,
    down: usize,
    pub across: usize,
    conjugate: bool,
    /// If 1 or -1, the diagonal counts as ones, and what is above or below it as zeros.
    unit: isize,
}

impl Submatrix {
    /// Matrices that lie by columns, with no gaps.
    pub fn packed(address: usize, dtype: DType, [rows, columns]: [usize; 2]) -> Self {
        let (step, down, across) = (rows * columns, 1, rows);
        Self { address, dtype, rows, columns, step, down, across, conjugate: false, unit: 0 }
    }

    /// A part of a unit triangle must start on its diagonal.
    pub fn part(self, rows: impl RangeBounds<usize>, columns: impl RangeBounds<usize>) -> Self {
        let or = |bound: Bound<&usize>, default| match bound {
            Bound::Included(&at) | Bound::Excluded(&at) => at,
            Bound::Unbounded => default,
        };
        let (top, edge) = (or(rows.start_bound(), 0), or(columns.start_bound(), 0));
        Self {
            address: self.address + (top * self.down + edge * self.across) * self.dtype.size(),
            rows: or(rows.end_bound(), self.rows) - top,
            columns: or(columns.end_bound(), self.columns) - edge,
            ..self
        }
    }

    /// The `lower` or the upper triangle, with ones on its diagonal.
    pub fn unit(self, lower: bool) -> Self {
        Self { unit: if lower { 1 } else { -1 }, ..self }
    }

    pub fn transposed(self) -> Self {
        let Self { rows, columns, down, across, unit, .. } = self;
        Self { rows: columns, columns: rows, down: across, across: down, unit: -unit, ..self }
    }

    pub fn adjoint(self) -> Self {
        Self { conjugate: !self.conjugate, ..self.transposed() }
    }

    /// As the kernels' `View`.
    pub fn words(self) -> [usize; 5] {
        [self.step, self.down, self.across, self.conjugate.into(), self.unit as usize]
    }
}

/// What becomes of a product.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ProductUpdate {
    Subtracted,
    /// The same, on and below the diagonal only.
    SubtractedBelow,
    /// It is stored in parts of so many terms, one stack after another, for the caller to add.
    Parts {
        terms: usize,
    },
}

/// Launches work on each matrix of a stack. Empty work is left out.
pub struct BlockLauncher<'a> {
    pub generator: &'a mut KernelGenerator,
    pub device: &'a mut dyn Executor,
    pub dtype: DType,
    pub batch: usize,
}

impl BlockLauncher<'_> {
    pub fn group(&self) -> usize {
        self.generator.target.group()
    }

    /// The team that comes nearest to having an item for each of `rows`.
    pub fn team(&self, rows: usize) -> usize {
        rows.next_power_of_two().min(self.group())
    }

    /// The items along a side of a product's group.
    fn side(&self) -> usize {
        1 << (self.group().ilog2() / 2)
    }

    /// The rows, and the columns, that such a group computes.
    pub fn block(&self) -> usize {
        4 * self.side()
    }

    pub fn kernels<const N: usize>(
        &mut self,
        (text, names): KernelTemplate<N>,
    ) -> Result<[KernelId; N]> {
        let (dtype, side) = (self.dtype, self.side());
        self.generator.kernels(
            self.device,
            Algorithm::Factorise(names[0], dtype),
            names,
            |writer| {
                writer.define("SIDE", side);
                writer.append(include_str!("teams.h"), dtype);
                writer.append(text, dtype);
            },
        )
    }

    pub fn scratch(&mut self, shape: [usize; 2]) -> Result<Submatrix> {
        let address = self.device.scratch(self.batch * shape[0] * shape[1] * self.dtype.size())?;
        Ok(Submatrix::packed(address, self.dtype, shape))
    }

    /// Launches so many `items` for each matrix.
    pub fn launch(
        &mut self,
        kernel: KernelId,
        items: usize,
        pointers: &[usize],
        words: &[usize],
    ) -> Result<()> {
        if items == 0 {
            return Ok(());
        }
        let range = NdRange::groups((self.batch * items).div_ceil(self.group()), self.group());
        launch(self.device, kernel, range, pointers, words)
    }

    /// Solves for `b`, in place, with a triangle that has no more rows than a group has items.
    pub fn solve_triangle(&mut self, a: Submatrix, lower: bool, b: Submatrix) -> Result<()> {
        if b.columns == 0 {
            return Ok(());
        }
        let ([kernel, ..], team) = (self.kernels(SOLVE)?, self.team(a.rows));
        let words = [[self.batch, team, a.rows, b.columns, lower.into()], a.words(), b.words()];
        self.launch(kernel, team * b.columns, &[a.address, b.address], words.as_flattened())
    }

    /// Multiplies `left` and `right`, neither of which overlaps `out`.
    pub fn product(
        &mut self,
        left: Submatrix,
        right: Submatrix,
        out: Submatrix,
        output: ProductUpdate,
    ) -> Result<()> {
        let (batch, m, n, k) = (self.batch, out.rows, out.columns, left.columns);
        if m == 0 || n == 0 {
            return Ok(());
        }
        let ([kernel], [down, across]) =
            (self.kernels(PRODUCT)?, [m, n].map(|extent| extent.div_ceil(self.block())));
        let (terms, subtracts) = match output {
            ProductUpdate::Parts { terms } => (terms, false),
            _ => (k, true),
        };
        let lower = output == ProductUpdate::SubtractedBelow;
        let mut words = vec![batch, m, n, k, terms, down, across, subtracts.into(), lower.into()];
        words.extend([left, right, out].into_iter().flat_map(Submatrix::words));
        let range = NdRange::groups(k.div_ceil(terms) * batch * across * down, self.side().pow(2));
        launch(self.device, kernel, range, &[left.address, right.address, out.address], &words)
    }
}
