//! Householder QR with LAPACK's reflectors and signs, which faer's own does not keep.

use faer::linalg::matmul::matmul_with_conj;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place_with_conj as solve_lower,
    solve_upper_triangular_in_place_with_conj as solve_upper,
};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::traits::math_utils::{abs, imag, mul_real, real, recip};
use faer::{Accum, Conj, Mat, MatMut, MatRef, Par};

use super::support::{MatrixElement, worth};

/// The most reflectors that are applied together.
const PANEL: usize = 64;

/// Turns the first column into a reflector below the value that it leaves, and returns its scale.
fn reflector<T: MatrixElement>(mut a: MatMut<'_, T>) -> T {
    let (head, tail) = (a[(0, 0)], a.rb().col(0).get(1..).norm_l2());
    if tail == 0.0 && imag(&head) == 0.0 {
        return T::from(0.0);
    }
    let norm = abs(&head).hypot(tail);
    // The reciprocal of a subnormal number would overflow.
    let lift = if norm < f64::MIN_POSITIVE { 1.0 / f64::EPSILON } else { 1.0 };
    let left = -norm.copysign(real(&head));
    let gap = mul_real(&(head - T::from(left)), &lift);
    let inverse = recip(&gap);
    a.rb_mut().col_mut(0).iter_mut().for_each(|below| *below = mul_real(below, &lift) * inverse);
    a[(0, 0)] = T::from(left);
    mul_real(&gap, &(-1.0 / (left * lift)))
}

/// Multiplies `target` by the product of a panel's reflectors, or by its conjugate transpose.
fn reflect<T: MatrixElement>(
    panel: MatRef<'_, T>,
    scales: &[T],
    adjoint: bool,
    target: MatMut<'_, T>,
    par: Par,
) {
    let (zero, one, count) = (T::from(0.0), T::from(1.0), scales.len());
    let par = worth(par, target.nrows() * target.ncols() * count);
    let v = Mat::from_fn(panel.nrows(), count, |row, column| match row.cmp(&column) {
        _ if scales[column] == zero => zero,
        std::cmp::Ordering::Less => zero,
        std::cmp::Ordering::Equal => one,
        std::cmp::Ordering::Greater => panel[(row, column)],
    });
    let project = |onto: MatRef<'_, T>| {
        let mut product = Mat::zeros(count, onto.ncols());
        matmul_with_conj(
            product.as_mut(),
            Accum::Replace,
            v.transpose(),
            Conj::Yes,
            onto,
            Conj::No,
            one,
            par,
        );
        product
    };
    // The product is I - V inverse(S) V*, where S is the upper triangle of this matrix.
    let (mut s, mut w) = (project(v.as_ref()), project(target.rb()));
    for (at, scale) in scales.iter().enumerate() {
        s[(at, at)] = if *scale == zero { one } else { recip(scale) };
    }
    match adjoint {
        true => solve_lower(s.transpose(), Conj::Yes, w.as_mut(), par),
        false => solve_upper(s.as_ref(), Conj::No, w.as_mut(), par),
    }
    matmul_with_conj(
        target,
        Accum::Add,
        v.as_ref(),
        Conj::No,
        w.as_ref(),
        Conj::No,
        T::from(-1.0),
        par,
    );
}

pub fn factorise<T: MatrixElement>(mut a: MatMut<'_, T>, scales: &mut [T], par: Par) {
    let width = scales.len().div_ceil(2).min(PANEL);
    for (start, scales) in (0..).step_by(width).zip(scales.chunks_mut(width)) {
        let (mut panel, rest) = a.rb_mut().get_mut(start.., start..).split_at_col_mut(scales.len());
        match scales {
            [scale] => *scale = reflector(panel.rb_mut()),
            _ => factorise(panel.rb_mut(), scales, par),
        }
        if rest.ncols() > 0 {
            reflect(panel.rb(), scales, true, rest, par);
        }
    }
}

/// Replaces the reflectors with as many columns of their product.
pub fn form<T: MatrixElement>(mut a: MatMut<'_, T>, scales: &[T], par: Par) {
    let mut q = Mat::<T>::identity(a.nrows(), a.ncols());
    for (index, scales) in scales.chunks(PANEL).enumerate().rev() {
        let start = index * PANEL;
        reflect(a.rb().get(start.., start..), scales, false, q.get_mut(start.., start..), par);
    }
    a.copy_from(&q);
}
