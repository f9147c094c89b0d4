//! LU with partial pivoting. faer's own turns a singular matrix into NaNs, so this is a recursion
//! over its products and triangular solves.

use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place_with_conj as solve_lower,
    solve_unit_lower_triangular_in_place_with_conj as solve_unit_lower,
    solve_unit_upper_triangular_in_place_with_conj as solve_unit_upper,
    solve_upper_triangular_in_place_with_conj as solve_upper,
};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::traits::math_utils::{abs1, mul_real, recip};
use faer::{Accum, Conj, MatMut, MatRef, Par};

use crate::factorise::Number;
use crate::worth;

/// Exchanges each row `i` of `order` with the row that its pivot names, counting from 1.
fn exchange<T: Copy>(
    mut a: MatMut<'_, T>,
    pivots: &[i32],
    order: impl Iterator<Item = usize> + Clone,
) {
    for column in 0..a.ncols() {
        for row in order.clone() {
            let other = pivots[row] as usize - 1;
            (a[(row, column)], a[(other, column)]) = (a[(other, column)], a[(row, column)]);
        }
    }
}

/// Returns whether no pivot is zero.
pub fn factorise<T: Number>(mut a: MatMut<'_, T>, pivots: &mut [i32], par: Par) -> bool {
    if let [pivot] = pivots {
        let sizes = a.rb().col(0).iter().map(abs1).enumerate();
        let (row, size) = sizes
            .reduce(|best, next| if next.1 > best.1 { next } else { best })
            .unwrap_or_default();
        *pivot = row as i32 + 1;
        if size == 0.0 {
            return false;
        }
        exchange(a.rb_mut(), pivots, 0..1);
        // The reciprocal of a subnormal number would overflow.
        let lift = if size < f64::MIN_POSITIVE { 1.0 / f64::EPSILON } else { 1.0 };
        let inverse = recip(&mul_real(&a[(0, 0)], &lift));
        a.col_mut(0).iter_mut().skip(1).for_each(|below| *below = mul_real(below, &lift) * inverse);
        return true;
    }
    let half = pivots.len() / 2;
    let par = worth(par, a.nrows() * a.ncols() * half);
    let ((mut left, mut right), (first, second)) =
        (a.split_at_col_mut(half), pivots.split_at_mut(half));
    let regular = factorise(left.rb_mut(), first, par);
    exchange(right.rb_mut(), first, 0..half);
    let ((corner, below), (mut beside, mut rest)) =
        (left.split_at_row_mut(half), right.split_at_row_mut(half));
    solve_unit_lower(corner.rb(), Conj::No, beside.rb_mut(), par);
    matmul(rest.rb_mut(), Accum::Add, below.rb(), beside.rb(), T::from(-1.0), par);
    let regular = regular & factorise(rest, second, par);
    exchange(below, second, 0..second.len());
    second.iter_mut().for_each(|pivot| *pivot += half as i32);
    regular
}

pub fn solve<T: Number>(
    lu: MatRef<'_, T>,
    pivots: &[i32],
    transposition: u8,
    mut b: MatMut<'_, T>,
    par: Par,
) {
    let par = worth(par, lu.nrows() * lu.nrows() * b.ncols());
    if transposition == 0 {
        exchange(b.rb_mut(), pivots, 0..pivots.len());
        solve_unit_lower(lu, Conj::No, b.rb_mut(), par);
        solve_upper(lu, Conj::No, b, par);
    } else {
        let conj = if transposition == 2 { Conj::Yes } else { Conj::No };
        solve_lower(lu.transpose(), conj, b.rb_mut(), par);
        solve_unit_upper(lu.transpose(), conj, b.rb_mut(), par);
        exchange(b, pivots, (0..pivots.len()).rev());
    }
}
