//! Eigenvalues and eigenvectors of general matrices, by faer. Unlike LAPACK, it neither balances a
//! matrix nor keeps its vectors from overflowing, so both are done here.

use faer::diag::Diag;
use faer::linalg::evd;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::traits::math_utils::{imag, mul_real, real};
use faer::{ColMut, Mat, MatMut, MatRef, Par, c64};

use super::lu;
use super::spectra::{arbitrary, normalise, wanted};
use super::support::{MatrixElement, with_stack};

/// Finds the values, and perhaps the vectors, and says whether it converged.
type EigenSolver<T> = fn(MatRef<'_, T>, &mut [c64], Option<MatMut<'_, c64>>, Par) -> bool;

/// Does as `solver` does, for a matrix of any magnitude, with vectors of length 1.
pub fn eig<T: MatrixElement>(
    solver: EigenSolver<T>,
    mut a: MatMut<'_, T>,
    values: &mut [c64],
    mut vectors: Option<MatMut<'_, c64>>,
    par: Par,
) -> bool {
    let factors = balance(a.rb_mut());
    let scale = normalise(a.rb_mut());
    if !solver(a.rb(), values, vectors.rb_mut(), par) {
        return false;
    }
    if let Some(mut vectors) = vectors {
        repair(a.rb(), values, vectors.rb_mut(), par);
        for mut column in vectors.col_iter_mut() {
            standardise(column.rb_mut());
            column.rb_mut().iter_mut().zip(&factors).for_each(|(x, factor)| *x *= factor);
            standardise(column);
        }
    }
    values.iter_mut().for_each(|value| *value *= scale);
    true
}

/// Divides each row and multiplies its column by a power of two, which is returned, until the two
/// are about equally long. That keeps the eigenvalues, and lessens their rounding errors.
fn balance<T: MatrixElement>(mut a: MatMut<'_, T>) -> Vec<f64> {
    let (mut factors, mut changed) = (vec![1.0; a.nrows()], true);
    while std::mem::take(&mut changed) {
        for (at, total) in factors.iter_mut().enumerate() {
            let (column, row) = (a.rb().col(at).norm_l2(), a.rb().row(at).norm_l2());
            let factor = ((row.log2() - column.log2()) / 2.0).round().exp2();
            let is_safe = (1e-100..1e100).contains(&(*total * factor));
            if is_safe && column * factor + row / factor < 0.95 * (column + row) {
                let diagonal = a[(at, at)];
                a.rb_mut().col_mut(at).iter_mut().for_each(|x| *x = mul_real(x, &factor));
                a.rb_mut().row_mut(at).iter_mut().for_each(|x| *x = mul_real(x, &factor.recip()));
                (a[(at, at)], *total, changed) = (diagonal, *total * factor, true);
            }
        }
    }
    factors
}

/// Replaces the vectors that overflowed, as those of a much repeated value do, by a step of
/// inverse iteration.
fn repair<T: MatrixElement>(
    a: MatRef<'_, T>,
    values: &[c64],
    mut vectors: MatMut<'_, c64>,
    par: Par,
) {
    let (n, small) = (values.len(), f64::EPSILON * a.norm_l2());
    let overflowed = |&index: &usize| !vectors.rb().col(index).iter().all(|x| x.norm() < 1e300);
    let mut pending: Vec<_> = (0..n).filter(overflowed).collect();
    while let Some(&first) = pending.first() {
        let mut factors = Mat::from_fn(n, n, |row, column| {
            let shift = if row == column { values[first] } else { c64::ZERO };
            c64::new(real(&a[(row, column)]), imag(&a[(row, column)])) - shift
        });
        lu::factorise(factors.as_mut(), &mut vec![0; n], par);
        let alike =
            |&mut at: &mut usize| at == first || (values[at] - values[first]).norm() <= small;
        for index in pending.extract_if(.., alike) {
            let mut x: Vec<c64> = (0..n).map(|row| arbitrary(index * n + row).into()).collect();
            for row in (0..n).rev() {
                let column = factors.col_as_slice(row);
                let pivot = if column[row].norm() > small { column[row] } else { small.into() };
                x[row] /= pivot;
                if x[row].norm() > 1e100 {
                    x.iter_mut().for_each(|x| *x *= 1e-100);
                }
                let found = x[row];
                x[..row].iter_mut().zip(column).for_each(|(x, above)| *x -= above * found);
            }
            vectors.rb_mut().col_mut(index).iter_mut().zip(x).for_each(|(to, x)| *to = x);
        }
    }
}

/// Gives a vector the length 1, and makes its largest element real and positive.
fn standardise(mut vector: ColMut<'_, c64>) {
    let larger = |best: c64, &next: &c64| if next.norm() > best.norm() { next } else { best };
    let largest = vector.rb().iter().fold(c64::ZERO, larger);
    let factor = largest.conj() / largest.norm() / vector.norm_l2();
    vector.rb_mut().iter_mut().for_each(|x| *x *= factor);
}

pub fn of_real(
    a: MatRef<'_, f64>,
    values: &mut [c64],
    vectors: Option<MatMut<'_, c64>>,
    par: Par,
) -> bool {
    let n = values.len();
    let (mut re, mut im) = (Diag::zeros(n), Diag::zeros(n));
    let mut parts = vectors.is_some().then(|| Mat::zeros(n, n));
    let scratch =
        evd::evd_scratch::<f64>(n, wanted(false), wanted(parts.is_some()), par, Default::default());
    let outcome = with_stack(scratch, |stack| {
        let right = parts.as_mut().map(Mat::as_mut);
        evd::evd_real(a, re.as_mut(), im.as_mut(), None, right, par, stack, Default::default())
    });
    (0..n).for_each(|at| values[at] = c64::new(re[at], im[at]));
    if let (Ok(()), Some((mut vectors, parts))) = (&outcome, vectors.zip(parts)) {
        // The two columns of a conjugate pair hold the real and imaginary parts of its first vector.
        let mut column = 0;
        while column < n {
            let last = (column + usize::from(im[column] != 0.0)).min(n - 1);
            for row in 0..n {
                let imaginary = if last == column { 0.0 } else { parts[(row, last)] };
                vectors[(row, last)] = c64::new(parts[(row, column)], -imaginary);
                vectors[(row, column)] = c64::new(parts[(row, column)], imaginary);
            }
            column = last + 1;
        }
    }
    outcome.is_ok()
}

pub fn of_complex(
    a: MatRef<'_, c64>,
    values: &mut [c64],
    vectors: Option<MatMut<'_, c64>>,
    par: Par,
) -> bool {
    let (n, right) = (values.len(), wanted(vectors.is_some()));
    let mut found = Diag::zeros(n);
    let scratch = evd::evd_scratch::<c64>(n, wanted(false), right, par, Default::default());
    let outcome = with_stack(scratch, |stack| {
        evd::evd_cplx(a, found.as_mut(), None, vectors, par, stack, Default::default())
    });
    (0..n).for_each(|at| values[at] = found[at]);
    outcome.is_ok()
}
