//! Eigenvalues and singular values, by faer. Each function says whether it converged.

use faer::diag::Diag;
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::svd::{self, ComputeSvdVectors};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::traits::math_utils::{abs1, conj, mul_real, real};
use faer::{Mat, MatMut, Par, c64};

use crate::factorise::Number;
use crate::with_stack;

fn each<T>(a: MatMut<'_, T>, change: impl Fn(&T) -> T) {
    a.col_iter_mut().for_each(|column| column.iter_mut().for_each(|x| *x = change(x)));
}

/// Divides by a power of two, which is returned, so that no square overflows or underflows.
fn normalise<T: Number>(a: MatMut<'_, T>) -> f64 {
    let largest = a.rb().col_iter().flat_map(|column| column.iter()).map(abs1).fold(0.0, f64::max);
    let exponent = if largest == 0.0 { 0.0 } else { largest.log2().floor().clamp(-1000.0, 1000.0) };
    let (scale, inverse) = (exponent.exp2(), (-exponent).exp2());
    each(a, |x| mul_real(x, &inverse));
    scale
}

fn wanted(vectors: bool) -> ComputeEigenvectors {
    if vectors { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No }
}

pub fn eigh<T: Number>(mut a: MatMut<'_, T>, values: &mut [f64], vectors: bool, par: Par) -> bool {
    let (n, scale) = (values.len(), normalise(a.rb_mut()));
    (0..n).for_each(|at| a[(at, at)] = real(&a[(at, at)]).into());
    let (input, mut found) = (a.to_owned(), Diag::<T>::zeros(n));
    let room = evd::self_adjoint_evd_scratch::<T>(n, wanted(vectors), par, Default::default());
    let outcome = with_stack(room, |stack| {
        let u = vectors.then_some(a);
        evd::self_adjoint_evd(input.as_ref(), found.as_mut(), u, par, stack, Default::default())
    });
    (0..n).for_each(|at| values[at] = real(&found[at]) * scale);
    outcome.is_ok()
}

pub fn svd<T: Number>(
    mut a: MatMut<'_, T>,
    values: &mut [f64],
    vectors: Option<(MatMut<'_, T>, MatMut<'_, T>)>,
    par: Par,
) -> bool {
    let ((m, n), scale) = (a.shape(), normalise(a.rb_mut()));
    let (mut u, vh) = vectors.unzip();
    // For a tall matrix, faer reads the columns of a square U that it has not written.
    u.iter_mut().for_each(|u| u.fill(T::from(0.0)));
    let extent = match &u {
        None => ComputeSvdVectors::No,
        Some(u) if u.ncols() == n => ComputeSvdVectors::Thin,
        Some(_) => ComputeSvdVectors::Full,
    };
    let (mut found, mut v) = (Diag::<T>::zeros(n), u.is_some().then(|| Mat::zeros(n, n)));
    let room = svd::svd_scratch::<T>(m, n, extent, extent, par, Default::default());
    let outcome = with_stack(room, |stack| {
        let v = v.as_mut().map(Mat::as_mut);
        svd::svd(a.rb(), found.as_mut(), u, v, par, stack, Default::default())
    });
    (0..n).for_each(|at| values[at] = real(&found[at]) * scale);
    if let Some((mut vh, v)) = vh.zip(v) {
        vh.copy_from(v.transpose());
        each(vh, conj);
    }
    outcome.is_ok()
}

pub fn eig_real(
    mut a: MatMut<'_, f64>,
    values: &mut [c64],
    vectors: Option<MatMut<'_, c64>>,
    par: Par,
) -> bool {
    let (n, scale) = (values.len(), normalise(a.rb_mut()));
    let (mut re, mut im) = (Diag::zeros(n), Diag::zeros(n));
    let mut parts = vectors.is_some().then(|| Mat::zeros(n, n));
    let room =
        evd::evd_scratch::<f64>(n, wanted(false), wanted(parts.is_some()), par, Default::default());
    let outcome = with_stack(room, |stack| {
        let right = parts.as_mut().map(Mat::as_mut);
        evd::evd_real(a.rb(), re.as_mut(), im.as_mut(), None, right, par, stack, Default::default())
    });
    (0..n).for_each(|at| values[at] = c64::new(re[at], im[at]) * scale);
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
        standardise(vectors);
    }
    outcome.is_ok()
}

pub fn eig_complex(
    mut a: MatMut<'_, c64>,
    values: &mut [c64],
    mut vectors: Option<MatMut<'_, c64>>,
    par: Par,
) -> bool {
    let (n, scale) = (values.len(), normalise(a.rb_mut()));
    let mut found = Diag::zeros(n);
    let room = evd::evd_scratch::<c64>(
        n,
        wanted(false),
        wanted(vectors.is_some()),
        par,
        Default::default(),
    );
    let outcome = with_stack(room, |stack| {
        evd::evd_cplx(
            a.rb(),
            found.as_mut(),
            None,
            vectors.rb_mut(),
            par,
            stack,
            Default::default(),
        )
    });
    (0..n).for_each(|at| values[at] = found[at] * scale);
    vectors.into_iter().for_each(standardise);
    outcome.is_ok()
}

/// Gives each column the length 1, and makes its largest element real and positive.
fn standardise(vectors: MatMut<'_, c64>) {
    for column in vectors.col_iter_mut() {
        let larger = |best: c64, &next: &c64| if next.norm() > best.norm() { next } else { best };
        let largest = column.rb().iter().fold(c64::ZERO, larger);
        let factor = largest.conj() / largest.norm() / column.norm_l2();
        column.iter_mut().for_each(|x| *x *= factor);
    }
}
