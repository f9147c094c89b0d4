//! LU, Cholesky and QR by blocks, and what follows from them, with LAPACK's operands and results.
//!
//! A *team* of items in one group factorises a narrow *panel* of a matrix. Triangular solves and
//! tiled products, which fill the device, then update the rest. A small matrix is one panel, and a
//! group holds several teams, so a stack of those takes one launch. No group waits for another.

mod blocks;

use crate::{Executor, KernelGenerator};
use anyq_hal::{BlasType, Factorisation, Result, Routine, bail};
use anyq_ir::DType;
use blocks::{BlockLauncher, CHOLESKY, LU, ProductUpdate, QR, REFLECTORS, SOLVE, Submatrix};

/// The most rows of a triangle that one team takes, and the most rows and columns of a small matrix.
const TRIANGLE: usize = 64;
/// The most columns in a panel.
const PANEL: usize = 32;
/// One group reads a panel again for each column, so a very tall one is narrowed to this size.
const PANEL_ELEMENTS: usize = 1 << 19;
/// Long sums are cut into parts until there are about so many groups.
const GROUPS: usize = 512;
/// The fewest terms in such a part, and the most parts.
const PART: usize = 128;

impl KernelGenerator {
    /// Does `Lu`, `Solve`, `Triangular`, `Cholesky`, `Qr` or `Q`, on operands that have no gaps between
    /// their matrices. It writes only the statuses of those that fail.
    pub fn factorise(&mut self, device: &mut dyn Executor, job: &Factorisation) -> Result<()> {
        let dtype = match job.element {
            BlasType::Single => DType::F32,
            BlasType::Double => DType::F64,
            BlasType::Complex => DType::C64,
            BlasType::DoubleComplex => DType::C128,
        };
        let ([m, n, k], [a, b, c, _]) = (job.sizes.map(|size| size as usize), job.addresses(0));
        let mut blocks = BlockLauncher { generator: self, device, dtype, batch: job.batch };
        let a = Submatrix::packed(a, dtype, [m, n]);
        match job.routine {
            Routine::Lu => blocks.lu(a, b, job.statuses),
            Routine::Solve { transposition } => {
                blocks.solve(a, b, Submatrix::packed(c, dtype, [n, k]), transposition)
            }
            Routine::Triangular { lower, unit, transposed } => {
                let a = if transposed { a.transposed() } else { a };
                blocks.substitute(a, lower != transposed, unit, Submatrix::packed(b, dtype, [n, k]))
            }
            Routine::Cholesky => blocks.cholesky(a, job.statuses),
            Routine::Qr => blocks.qr(a, b),
            Routine::Q => blocks.q(a, b, k),
            routine => bail!(Unsupported, "there are no kernels for {routine:?}"),
        }
    }
}

/// The start and the end of each block of `width` along an extent.
fn cut(extent: usize, width: usize) -> impl DoubleEndedIterator<Item = (usize, usize)> {
    (0..extent).step_by(width).map(move |start| (start, extent.min(start + width)))
}

/// Room for the products that apply a block of reflectors.
#[derive(Clone, Copy)]
struct Projections {
    address: usize,
    parts: usize,
}

impl BlockLauncher<'_> {
    fn triangle(&self) -> usize {
        TRIANGLE.min(self.group())
    }

    fn is_small(&self, a: Submatrix) -> bool {
        a.rows.max(a.columns) <= self.triangle()
    }

    fn panel_width(&self, a: Submatrix) -> usize {
        (PANEL_ELEMENTS / a.rows).clamp(4, PANEL).min(self.group())
    }

    /// The columns of each panel. That of a small matrix has them all, even if it is wide.
    fn panels(&self, a: Submatrix) -> impl Iterator<Item = (usize, usize)> + use<> {
        match self.is_small(a) {
            true => cut(a.columns, a.columns),
            false => cut(a.rows.min(a.columns), self.panel_width(a)),
        }
    }

    /// The words of a `Panel`.
    fn panel(&self, a: Submatrix, team: usize, top: usize, end: usize, least: usize) -> [usize; 8] {
        [self.batch, team, a.step, a.across, top, a.rows - top, end - top, least]
    }

    /// A reflector is applied to several columns at once, so its team may outnumber the rows.
    fn reflecting_team(&self, rows: usize, columns: usize) -> usize {
        self.team(rows.max(rows * columns / 16))
    }

    fn lu(&mut self, a: Submatrix, pivots: usize, statuses: usize) -> Result<()> {
        let [factorise, swap_and_solve] = self.kernels(LU)?;
        for (top, end) in self.panels(a) {
            let team = self.team(a.rows - top);
            let panel = self.panel(a, team, top, end, a.rows.min(a.columns));
            self.launch(factorise, team, &[a.address, pivots, statuses], &panel)?;
            let (team, columns) = (self.team(end - top), a.columns - (end - top));
            let words = [&panel[..], &[team, columns]].concat();
            self.launch(swap_and_solve, team * columns, &[a.address, pivots], &words)?;
            if end < a.rows.min(a.columns) {
                let (lower, upper) = (a.part(end.., top..end), a.part(top..end, end..));
                self.product(lower, upper, a.part(end.., end..), ProductUpdate::Subtracted)?;
            }
        }
        Ok(())
    }

    fn solve(
        &mut self,
        factors: Submatrix,
        pivots: usize,
        b: Submatrix,
        transposition: u8,
    ) -> Result<()> {
        let [_, small, exchange] = self.kernels(SOLVE)?;
        let (batch, n, transposed) = (self.batch, b.rows, transposition != 0);
        let oriented = |view: Submatrix| match transposition {
            0 => view,
            1 => view.transposed(),
            _ => view.adjoint(),
        };
        if self.is_small(factors) {
            let team = self.team(n);
            let sizes = [batch, team, n, b.columns, transposed.into()];
            let words = [sizes, oriented(factors).words()].concat();
            return self.launch(
                small,
                team * b.columns,
                &[factors.address, pivots, b.address],
                &words,
            );
        }
        // Rows cannot all change places at once where they are, so the work is done on a copy.
        let (x, bands) = (self.scratch([n, b.columns])?, b.columns.div_ceil(64));
        let words = |exchanges: bool| {
            [batch, n, b.columns, bands, if exchanges { n } else { 0 }, transposed.into()]
        };
        self.launch(exchange, n * bands, &[b.address, pivots, x.address], &words(!transposed))?;
        self.substitute(oriented(factors), true, !transposed, x)?;
        self.substitute(oriented(factors), false, transposed, x)?;
        self.launch(exchange, n * bands, &[x.address, pivots, b.address], &words(transposed))
    }

    /// Solves in place with a triangle of `a`, whose diagonal counts as ones if it is `unit`.
    fn substitute(&mut self, a: Submatrix, lower: bool, unit: bool, x: Submatrix) -> Result<()> {
        let mut blocks: Vec<_> = cut(a.rows, self.triangle()).collect();
        if !lower {
            blocks.reverse();
        }
        for (top, end) in blocks {
            let (corner, solved) = (a.part(top..end, top..end), x.part(top..end, ..));
            self.solve_triangle(if unit { corner.unit(lower) } else { corner }, lower, solved)?;
            let rest = if lower { end..a.rows } else { 0..top };
            let (adjacent, rest) = (a.part(rest.clone(), top..end), x.part(rest, ..));
            self.product(adjacent, solved, rest, ProductUpdate::Subtracted)?;
        }
        Ok(())
    }

    fn cholesky(&mut self, a: Submatrix, statuses: usize) -> Result<()> {
        let [corner] = self.kernels(CHOLESKY)?;
        for (top, end) in cut(a.rows, self.triangle()) {
            let team = self.team(end - top);
            self.launch(corner, team, &[a.address, statuses], &self.panel(a, team, top, end, 0))?;
            // X L* = B is solved as conj(L) X' = B'.
            let (factor, below) = (a.part(top..end, top..end), a.part(end.., top..end));
            self.solve_triangle(factor.adjoint().transposed(), true, below.transposed())?;
            self.product(
                below,
                below.adjoint(),
                a.part(end.., end..),
                ProductUpdate::SubtractedBelow,
            )?;
        }
        Ok(())
    }

    fn qr(&mut self, a: Submatrix, scales: usize) -> Result<()> {
        let [factorise, _] = self.kernels(QR)?;
        let (least, mut workspace) = (a.rows.min(a.columns), None);
        for (top, end) in self.panels(a) {
            let team = self.reflecting_team(a.rows - top, end - top);
            let panel = self.panel(a, team, top, end, least);
            self.launch(factorise, team, &[a.address, scales], &panel)?;
            if end < a.columns {
                let (v, rest) = (a.part(top.., top..end), a.part(top.., end..));
                let workspace =
                    *workspace.insert(workspace.map_or_else(|| self.projections(v, rest), Ok)?);
                self.reflect(v, [scales + top * self.dtype.size(), least], true, rest, workspace)?;
            }
        }
        Ok(())
    }

    fn q(&mut self, a: Submatrix, scales: usize, count: usize) -> Result<()> {
        let team = self.reflecting_team(a.rows, a.columns);
        let panel = self.panel(a, team, 0, a.columns, count);
        if self.is_small(a) {
            let [_, small] = self.kernels(QR)?;
            return self.launch(small, team, &[a.address, scales], &panel);
        }
        let ([start, _], v) = (self.kernels(REFLECTORS)?, self.scratch([a.rows, count])?);
        self.launch(start, a.rows * a.columns, &[a.address, v.address], &panel)?;
        let workspace = self.projections(v.part(.., ..count.min(self.triangle())), a)?;
        for (top, end) in cut(count, self.triangle()).rev() {
            let scales = [scales + top * self.dtype.size(), count];
            self.reflect(v.part(top.., top..end), scales, false, a.part(top.., top..), workspace)?;
        }
        Ok(())
    }

    /// Room to [`reflect`](Self::reflect) `target` by `v`, or anything smaller.
    fn projections(&mut self, v: Submatrix, target: Submatrix) -> Result<Projections> {
        let groups = self.batch * target.columns.div_ceil(self.block());
        let parts = (GROUPS / groups).min(v.rows / PART).clamp(1, PART);
        let address = self.scratch([v.columns, (v.columns + target.columns) * parts])?.address;
        Ok(Projections { address, parts })
    }

    /// Multiplies `target` by the product of the reflectors `v`, or by its `adjoint`. That product
    /// is I - V inverse(S) V*, where S is the upper triangle of V* V with the reciprocals of the
    /// scales on its diagonal. Each matrix has `count` scales.
    fn reflect(
        &mut self,
        v: Submatrix,
        [scales, count]: [usize; 2],
        adjoint: bool,
        target: Submatrix,
        workspace: Projections,
    ) -> Result<()> {
        let ([_, total], v, width) = (self.kernels(REFLECTORS)?, v.unit(true), v.columns);
        let both =
            Submatrix::packed(workspace.address, self.dtype, [width, width + target.columns]);
        let (s, w) = (both.part(.., ..width), both.part(.., width..));
        let terms = v.rows.div_ceil(workspace.parts).next_multiple_of(PART);
        self.product(v.adjoint(), v, s, ProductUpdate::Parts { terms })?;
        self.product(v.adjoint(), target, w, ProductUpdate::Parts { terms })?;
        let words = [self.batch, both.step, width, v.rows.div_ceil(terms), count];
        self.launch(total, both.step, &[both.address, scales], &words)?;
        self.solve_triangle(if adjoint { s.adjoint() } else { s }, adjoint, w)?;
        self.product(v, w, target, ProductUpdate::Subtracted)
    }
}
