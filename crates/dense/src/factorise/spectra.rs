//! Hermitian eigenvalues and singular values, by faer. Each function says whether it converged.

use faer::diag::Diag;
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::matmul::matmul_with_conj;
use faer::linalg::svd::{self, ComputeSvdVectors, SvdParams};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::traits::math_utils::{abs1, conj, mul_real, real};
use faer::{Accum, Conj, Mat, MatMut, MatRef, Par, Spec, unzip, zip};

use super::support::{MatrixElement, with_stack};

fn each<T>(a: MatMut<'_, T>, change: impl Fn(&T) -> T) {
    a.col_iter_mut().for_each(|column| column.iter_mut().for_each(|x| *x = change(x)));
}

/// Divides by a power of two, which is returned, so that no square overflows or underflows.
pub fn normalise<T: MatrixElement>(a: MatMut<'_, T>) -> f64 {
    let largest = a.rb().col_iter().flat_map(|column| column.iter()).map(abs1).fold(0.0, f64::max);
    let exponent = if largest == 0.0 { 0.0 } else { largest.log2().floor().clamp(-1000.0, 1000.0) };
    let (scale, inverse) = (exponent.exp2(), (-exponent).exp2());
    each(a, |x| mul_real(x, &inverse));
    scale
}

/// Numbers between -1 and 1 that follow no pattern that a matrix is likely to have.
pub fn arbitrary(index: usize) -> f64 {
    ((index + 1) as f64).powi(2).sin()
}

pub fn wanted(vectors: bool) -> ComputeEigenvectors {
    if vectors { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No }
}

pub fn eigh<T: MatrixElement>(
    mut a: MatMut<'_, T>,
    values: &mut [f64],
    vectors: bool,
    par: Par,
) -> bool {
    let (n, scale) = (values.len(), normalise(a.rb_mut()));
    (0..n).for_each(|at| a[(at, at)] = real(&a[(at, at)]).into());
    let (input, mut found) = (a.to_owned(), Diag::<T>::zeros(n));
    let scratch = evd::self_adjoint_evd_scratch::<T>(n, wanted(vectors), par, Default::default());
    let outcome = with_stack(scratch, |stack| {
        let u = vectors.then_some(a);
        evd::self_adjoint_evd(input.as_ref(), found.as_mut(), u, par, stack, Default::default())
    });
    (0..n).for_each(|at| values[at] = real(&found[at]) * scale);
    outcome.is_ok()
}

/// Whether `u` and `v` have orthonormal columns and `a @ v` is `u @ diag(values)`, to within
/// rounding, as far as their products with two vectors show.
fn is_svd<T: MatrixElement>(
    a: MatRef<'_, T>,
    u: MatRef<'_, T>,
    values: &Diag<T>,
    v: MatRef<'_, T>,
) -> bool {
    let times = |left: MatRef<'_, T>, conj, right: &Mat<T>| {
        let mut product = Mat::zeros(left.nrows(), right.ncols());
        let (into, one) = (product.as_mut(), T::from(1.0));
        matmul_with_conj(into, Accum::Replace, left, conj, right.as_ref(), Conj::No, one, Par::Seq);
        product
    };
    let n = a.ncols();
    let tolerance = 32.0 * (n as f64).sqrt() * f64::EPSILON;
    let agree = |mut x: Mat<T>, y: &Mat<T>, size: f64| {
        zip!(&mut x, y).for_each(|unzip!(x, y)| *x -= *y);
        x.norm_l2() <= tolerance * size
    };
    let probes = Mat::from_fn(n, 2, |row, column| T::from(arbitrary(2 * row + column)));
    let is_orthonormal = |q: MatRef<'_, T>| {
        let back = times(q.transpose(), Conj::Yes, &times(q, Conj::No, &probes));
        agree(back, &probes, probes.norm_l2())
    };
    let scaled = Mat::from_fn(n, 2, |row, column| values[row] * probes[(row, column)]);
    let (image, u) = (times(a, Conj::No, &times(v, Conj::No, &probes)), u.subcols(0, n));
    agree(image, &times(u, Conj::No, &scaled), a.norm_l2())
        && is_orthonormal(u)
        && is_orthonormal(v)
}

/// faer's divide and conquer now and then loses most digits among close singular values. So its
/// result is checked, and QR iteration, which is slow only with vectors, does what it cannot.
pub fn svd<T: MatrixElement>(
    mut a: MatMut<'_, T>,
    values: &mut [f64],
    vectors: Option<(MatMut<'_, T>, MatMut<'_, T>)>,
    par: Par,
) -> bool {
    let ((m, n), scale) = (a.shape(), normalise(a.rb_mut()));
    let (mut u, vh) = vectors.unzip();
    let extent = match &u {
        None => ComputeSvdVectors::No,
        Some(u) if u.ncols() == n => ComputeSvdVectors::Thin,
        Some(_) => ComputeSvdVectors::Full,
    };
    let (mut found, mut v) = (Diag::<T>::zeros(n), u.is_some().then(|| Mat::zeros(n, n)));
    let mut attempt = |divide: bool| {
        let mut params = Spec::<SvdParams, T>::default();
        if !divide {
            params.recursion_threshold = usize::MAX;
        }
        // For a tall matrix, faer reads the columns of a square U that it has not written.
        u.iter_mut().for_each(|u| u.fill(T::from(0.0)));
        let outcome =
            with_stack(svd::svd_scratch::<T>(m, n, extent, extent, par, params), |stack| {
                let v = v.as_mut().map(Mat::as_mut);
                svd::svd(a.rb(), found.as_mut(), u.rb_mut(), v, par, stack, params)
            });
        let mut checked = u.iter().zip(&v).filter(|_| divide);
        outcome.is_ok() && checked.all(|(u, v)| is_svd(a.rb(), u.rb(), &found, v.as_ref()))
    };
    let divides = n >= Spec::<SvdParams, T>::default().recursion_threshold;
    let converged = divides && extent != ComputeSvdVectors::No && attempt(true) || attempt(false);
    (0..n).for_each(|at| values[at] = real(&found[at]) * scale);
    if let Some((mut vh, v)) = vh.zip(v) {
        vh.copy_from(v.transpose());
        each(vh, conj);
    }
    converged
}
