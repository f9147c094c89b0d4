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
use faer::utils::thread::join_raw;
use faer::{Accum, Conj, MatMut, MatRef, Par};

use super::support::{MatrixElement, worth};

/// A block of no more columns than this is factorised by plain loops.
const NARROW: usize = 4;

/// A column of a matrix that lies by columns.
fn column<T>(a: MatMut<'_, T>, index: usize) -> &mut [T] {
    a.col_mut(index).try_as_col_major_mut().expect("a column has no gaps").as_slice_mut()
}

/// Exchanges each row `i` of `order` with the row that its pivot names, counting from 1.
fn exchange<T: Send>(
    mut a: MatMut<'_, T>,
    pivots: &[i32],
    order: impl Iterator<Item = usize> + Clone + Sync,
    par: Par,
) {
    // An exchange takes as long as some tens of multiplications in a product.
    if a.ncols() > 1 && worth(par, 32 * a.ncols() * pivots.len()) != Par::Seq {
        let half = a.ncols() / 2;
        let (left, right) = a.split_at_col_mut(half);
        let part = |a, par| exchange(a, pivots, order.clone(), par);
        return join_raw(|par| part(left, par), |par| part(right, par), par);
    }
    for index in 0..a.ncols() {
        let column = column(a.rb_mut(), index);
        order.clone().for_each(|row| column.swap(row, pivots[row] as usize - 1));
    }
}

/// Eliminates one column after another.
fn eliminate<T: MatrixElement>(mut a: MatMut<'_, T>, pivots: &mut [i32]) -> bool {
    let mut regular = true;
    for step in 0..pivots.len() {
        let sizes = column(a.rb_mut(), step).iter().map(abs1).enumerate().skip(step);
        let (row, size) = sizes
            .reduce(|best, next| if next.1 > best.1 { next } else { best })
            .unwrap_or_default();
        pivots[step] = row as i32 + 1;
        if size == 0.0 {
            regular = false;
            continue;
        }
        exchange(a.rb_mut(), pivots, step..step + 1, Par::Seq);
        let (done, mut rest) = a.rb_mut().split_at_col_mut(step + 1);
        let (head, multipliers) = column(done, step).split_at_mut(step + 1);
        // The reciprocal of a subnormal number would overflow.
        let lift = if size < f64::MIN_POSITIVE { 1.0 / f64::EPSILON } else { 1.0 };
        let inverse = recip(&mul_real(&head[step], &lift));
        multipliers.iter_mut().for_each(|below| *below = mul_real(below, &lift) * inverse);
        for index in 0..rest.ncols() {
            let (head, tail) = column(rest.rb_mut(), index).split_at_mut(step + 1);
            let above = head[step];
            tail.iter_mut().zip(&*multipliers).for_each(|(x, &by)| *x -= by * above);
        }
    }
    regular
}

/// Returns whether no pivot is zero.
pub fn factorise<T: MatrixElement>(a: MatMut<'_, T>, pivots: &mut [i32], par: Par) -> bool {
    if pivots.len() <= NARROW || a.nrows().max(a.ncols()) <= 4 * NARROW {
        return eliminate(a, pivots);
    }
    let half = pivots.len() / 2;
    let par = worth(par, a.nrows() * a.ncols() * half);
    let ((mut left, mut right), (first, second)) =
        (a.split_at_col_mut(half), pivots.split_at_mut(half));
    let regular = factorise(left.rb_mut(), first, par);
    exchange(right.rb_mut(), first, 0..half, par);
    let ((corner, below), (mut adjacent, mut rest)) =
        (left.split_at_row_mut(half), right.split_at_row_mut(half));
    solve_unit_lower(corner.rb(), Conj::No, adjacent.rb_mut(), par);
    matmul(rest.rb_mut(), Accum::Add, below.rb(), adjacent.rb(), T::from(-1.0), par);
    let regular = regular & factorise(rest, second, par);
    exchange(below, second, 0..second.len(), par);
    second.iter_mut().for_each(|pivot| *pivot += half as i32);
    regular
}

pub fn solve<T: MatrixElement>(
    lu: MatRef<'_, T>,
    pivots: &[i32],
    transposition: u8,
    mut b: MatMut<'_, T>,
    par: Par,
) {
    let par = worth(par, lu.nrows() * lu.nrows() * b.ncols());
    if transposition == 0 {
        exchange(b.rb_mut(), pivots, 0..pivots.len(), par);
        solve_unit_lower(lu, Conj::No, b.rb_mut(), par);
        solve_upper(lu, Conj::No, b, par);
    } else {
        let conj = if transposition == 2 { Conj::Yes } else { Conj::No };
        solve_lower(lu.transpose(), conj, b.rb_mut(), par);
        solve_unit_upper(lu.transpose(), conj, b.rb_mut(), par);
        exchange(b, pivots, (0..pivots.len()).rev(), par);
    }
}
