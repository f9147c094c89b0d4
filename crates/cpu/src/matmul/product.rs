//! One matrix product, and its parts.

use std::ops::Range;

use crate::copy::step;

/// A matrix in memory, with the bytes between its rows and between its columns.
#[derive(Clone, Copy, Debug)]
pub struct MatrixView {
    pub address: usize,
    pub down: isize,
    pub across: isize,
}

impl MatrixView {
    /// Rows of `columns` elements of `size` bytes, with no gaps.
    #[inline]
    pub fn contiguous(address: usize, columns: usize, size: usize) -> Self {
        Self { address, down: (columns * size) as isize, across: size as isize }
    }

    /// The address of an element.
    #[inline(always)]
    pub fn at(self, row: usize, column: usize) -> usize {
        step(step(self.address, row, self.down), column, self.across)
    }

    /// The matrix that starts at an element of this one.
    #[inline(always)]
    pub fn from(self, row: usize, column: usize) -> Self {
        Self { address: self.at(row, column), ..self }
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { down: self.across, across: self.down, ..self }
    }
}

/// What a product does to its output.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Update {
    /// Overwrites it without reading it.
    Replace,
    Add,
}

/// An `m` by `k` matrix times a `k` by `n` one.
///
/// It is *valid* if the three views lead to elements of the kernels' type, and nothing else uses
/// those of the output.
#[derive(Clone, Copy, Debug)]
pub struct Product {
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub left: MatrixView,
    pub right: MatrixView,
    pub output: MatrixView,
    pub update: Update,
    /// Only the elements with `column < row + diagonal` are needed. Others may be written too.
    pub diagonal: isize,
}

impl Product {
    #[inline]
    pub fn new(
        [m, n, k]: [usize; 3],
        left: MatrixView,
        right: MatrixView,
        output: MatrixView,
    ) -> Self {
        Self { m, n, k, left, right, output, update: Update::Replace, diagonal: isize::MAX / 2 }
    }

    /// The same product, of which nothing above the main diagonal is needed.
    #[inline]
    pub fn lower_triangle(self) -> Self {
        Self { diagonal: 1, ..self }
    }

    /// The same results from the transposed factors. All elements must be needed.
    #[inline]
    pub fn transposed(&self) -> Self {
        let [left, right, output] =
            [self.right, self.left, self.output].map(MatrixView::transposed);
        Self { m: self.n, n: self.m, left, right, output, ..*self }
    }

    /// The columns that are needed of the first `rows` rows.
    #[inline]
    pub fn needed_columns(&self, rows: usize) -> usize {
        (rows as isize - 1 + self.diagonal).clamp(0, self.n as isize) as usize
    }

    /// The part that gives a block of the output.
    #[inline]
    pub fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Self {
        Self {
            m: rows.len(),
            n: columns.len(),
            left: self.left.from(rows.start, 0),
            right: self.right.from(0, columns.start),
            output: self.output.from(rows.start, columns.start),
            diagonal: self.diagonal + rows.start as isize - columns.start as isize,
            ..*self
        }
    }

    /// The part that adds `terms` to those before them.
    #[inline]
    pub fn terms(&self, terms: Range<usize>) -> Self {
        let continues = terms.start > 0 && self.update == Update::Replace;
        Self {
            k: terms.len(),
            left: self.left.from(0, terms.start),
            right: self.right.from(terms.start, 0),
            update: if continues { Update::Add } else { self.update },
            ..*self
        }
    }
}

/// `0..total` in parts of `each`.
#[inline]
pub fn parts(total: usize, each: usize) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        end = total.min(start + each);
        (start < end).then_some(start..end)
    })
}
