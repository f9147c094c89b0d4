//! One small matrix on the CPU. It is rearranged and checked in local memory, because the array
//! operations that do so for a stack would take longer than the factorisation.

use std::ops::{Mul, Neg};

use super::stack::Stack;
use crate::engine::{factorise::on_host, host_threads};
use crate::{Array, DType, Element};
use anyq_ir::Complex64;
use anyq_runtime::Result;
use anyq_runtime::hal::{BlasType, Factorisation, Routine};
use smallvec::{SmallVec, smallvec};

/// The most elements in a small matrix, or in its right sides.
const ELEMENTS: usize = 1 << 14;

/// `f64` or `Complex64`.
trait MatrixElement: Element + bytemuck::Pod + From<f64> + Into<Complex64> {}

impl MatrixElement for f64 {}
impl MatrixElement for Complex64 {}

/// The elements of a matrix, by columns.
type Columns<T> = SmallVec<[T; 16]>;

/// A stack that is one small matrix in the host's memory.
#[derive(Clone, Copy)]
pub(super) struct Small<'a>(&'a Stack<'a>);

impl<'a> Small<'a> {
    /// `None` unless the square `stack` is small, and so are its right sides if it has any.
    pub fn new(stack: &'a Stack<'a>, sides: Option<&Array>) -> Option<Self> {
        let scheduler = stack.a.scheduler();
        let suits = |array: &Array| {
            let is_copied =
                scheduler.may_use_copies(array.size()) && array.storage.copy.is_current();
            scheduler.fp64
                && (scheduler.on_host || is_copied)
                && array.ndim() <= 2
                && (1..=ELEMENTS).contains(&array.size())
        };
        (suits(stack.a) && sides.is_none_or(suits)).then_some(Self(stack))
    }

    /// The solution for `sides`, or without them the inverse. `None` if the matrix is singular.
    pub fn solve(self, sides: Option<&Array>) -> Result<Option<Array>> {
        match self.0.dtype.is_complex() {
            false => self.solve_in::<f64>(sides),
            true => self.solve_in::<Complex64>(sides),
        }
    }

    /// The determinant, or `None` if it overflowed or came near 0 on the way.
    pub fn determinant(self) -> Result<Option<Complex64>> {
        match self.0.dtype.is_complex() {
            false => self.determinant_in::<f64>(),
            true => self.determinant_in::<Complex64>(),
        }
    }

    /// The lower Cholesky factor, or `None` if the matrix is not positive definite.
    pub fn cholesky(self) -> Result<Option<Array>> {
        match self.0.dtype.is_complex() {
            false => self.cholesky_in::<f64>(),
            true => self.cholesky_in::<Complex64>(),
        }
    }

    fn solve_in<T: MatrixElement>(self, sides: Option<&Array>) -> Result<Option<Array>> {
        let n = self.0.n;
        let Some((mut factors, mut pivots)) = self.lu::<T>()? else { return Ok(None) };
        let mut solution = match sides {
            Some(sides) => read(sides)?,
            None => {
                let mut identity: Columns<T> = smallvec![T::from(0.0); n * n];
                identity.iter_mut().step_by(n + 1).for_each(|one| *one = T::from(1.0));
                identity
            }
        };
        let routine = Routine::Solve { transposition: 0 };
        let operands = [address(&mut factors), address(&mut pivots), address(&mut solution)];
        // SAFETY: these are the factors and pivots of order `n`, and right sides of `n` rows.
        unsafe { self.run::<T>(routine, solution.len() / n, operands) }?;
        self.result(&solution, sides.unwrap_or(self.0.a)).map(Some)
    }

    fn determinant_in<T>(self) -> Result<Option<Complex64>>
    where
        T: MatrixElement + Mul<Output = T> + Neg<Output = T>,
    {
        let Some((factors, pivots)) = self.lu::<T>()? else { return Ok(None) };
        let mut diagonal = factors.iter().step_by(self.0.n + 1).zip(pivots).zip(1..);
        let product = diagonal.try_fold(T::from(1.0), |product, ((&factor, pivot), row)| {
            let product = product * if pivot == row { factor } else { -factor };
            Into::<Complex64>::into(product).l1_norm().is_normal().then_some(product)
        });
        Ok(product.map(T::into))
    }

    fn cholesky_in<T: MatrixElement>(self) -> Result<Option<Array>> {
        let (n, mut factor) = (self.0.n, read::<T>(self.0.a)?);
        for element in factor.iter_mut().step_by(n + 1) {
            *element = T::from(Into::<Complex64>::into(*element).re);
        }
        // SAFETY: the only operand is a matrix of order `n`.
        let succeeded =
            unsafe { self.run::<T>(Routine::Cholesky, 0, [address(&mut factor), 0, 0]) }?;
        for (index, column) in factor.chunks_exact_mut(n).enumerate() {
            column[..index].fill(T::from(0.0));
            column[index] = T::from(Into::<Complex64>::into(column[index]).re);
        }
        // A NaN or an infinity reaches the diagonal.
        let is_finite = |&element: &T| Into::<Complex64>::into(element).is_finite();
        let succeeded = succeeded && factor.iter().step_by(n + 1).all(is_finite);
        succeeded.then(|| self.result(&factor, self.0.a)).transpose()
    }

    /// The factors and the pivots, or `None` if the matrix is singular.
    fn lu<T: MatrixElement>(self) -> Result<Option<(Columns<T>, Columns<i32>)>> {
        let (mut factors, mut pivots) = (read(self.0.a)?, smallvec![0; self.0.n]);
        let operands = [address(&mut factors), address(&mut pivots), 0];
        // SAFETY: these are a matrix of order `n`, and room for as many pivots.
        let regular = unsafe { self.run::<T>(Routine::Lu, 0, operands) }?;
        Ok(regular.then_some((factors, pivots)))
    }

    /// Says whether `routine` succeeded.
    ///
    /// # Safety
    /// The operands are those that it describes, for this stack's order and `k`.
    unsafe fn run<T: MatrixElement>(
        self,
        routine: Routine,
        k: usize,
        [a, b, c]: [usize; 3],
    ) -> Result<bool> {
        let (queue, mut status) = (&self.0.a.queue, [0]);
        let job = Factorisation {
            routine,
            element: if T::DTYPE == DType::F64 {
                BlasType::Double
            } else {
                BlasType::DoubleComplex
            },
            batch: 1,
            sizes: [self.0.n, self.0.n, k].map(|size| size as i32),
            operands: [a, b, c, 0].map(|address| (address, 0)),
            statuses: address::<i32>(&mut status),
        };
        // SAFETY: the operands are host memory of the sizes in `job`, and `status` has an entry for
        // the one matrix.
        unsafe { on_host(queue, &job, host_threads(queue)?) }?;
        Ok(status == [0])
    }

    /// An array of the results' type, with the shape and the place of `like`.
    fn result<T: MatrixElement>(self, columns: &[T], like: &Array) -> Result<Array> {
        let rows = transposed(columns, self.0.n);
        Array::from_bytes(bytemuck::cast_slice(&rows), like.shape(), T::DTYPE, like.place())?
            .converted(self.0.dtype)
    }
}

fn address<T>(elements: &mut [T]) -> usize {
    elements.as_mut_ptr() as usize
}

/// The elements of a matrix, or of a vector that stands for a column.
fn read<T: MatrixElement>(array: &Array) -> Result<Columns<T>> {
    let mut rows: Columns<T> = smallvec![T::from(0.0); array.size()];
    array.converted(T::DTYPE)?.read_bytes(bytemuck::cast_slice_mut(&mut rows))?;
    Ok(transposed(&rows, array.size() / array.shape()[0]))
}

/// Exchanges the axes of a matrix whose lines have `len` elements.
fn transposed<T: Copy>(lines: &[T], len: usize) -> Columns<T> {
    let mut others = Columns::from_slice(lines);
    for (index, other) in others.chunks_exact_mut(lines.len() / len).enumerate() {
        other.iter_mut().zip(lines.chunks_exact(len)).for_each(|(to, line)| *to = line[index]);
    }
    others
}
