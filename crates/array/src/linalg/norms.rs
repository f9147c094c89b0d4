//! Norms and condition numbers.

use super::stack::{inexact, matrix_shape};
use super::svdvals;
use super::systems::inverses;
use crate::{Array, Axes};
use anyq_runtime::{Result, bail};

/// A measure of a matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MatrixNorm {
    /// The root of the sum of the squared magnitudes.
    Frobenius,
    /// The sum of the singular values.
    Nuclear,
    /// The greatest sum of magnitudes in a column (1) or a row (infinity), or the greatest singular
    /// value (2). The negative of each gives the least instead.
    Order(f64),
}

/// The greatest of numbers that are not negative, which is 0 if there are none; or else the least.
fn extreme(x: &Array, axes: impl Into<Axes>, greatest: bool) -> Result<Array> {
    match greatest {
        true if x.size() == 0 => x.sum(axes),
        true => x.max(axes),
        false => x.min(axes),
    }
}

/// The root, of this order, of the sum over `axes` of the magnitudes to that power. Order 0 counts
/// the elements that are not zero, and an infinite one gives the greatest or least magnitude.
pub fn vector_norm(x: &Array, axes: impl Into<Axes>, order: f64) -> Result<Array> {
    let x = x.converted(inexact(x))?;
    // No temporary outlives its sum, so that none is stored.
    let sum = match order {
        0.0 => x.not_equal(0)?.astype(x.dtype.real())?.sum(axes),
        1.0 => x.abs()?.sum(axes),
        2.0 if x.dtype.is_complex() => x.real()?.square()?.add(&x.imag()?.square()?)?.sum(axes),
        2.0 => x.square()?.sum(axes),
        _ if order.is_infinite() => extreme(&x.abs()?, axes, order > 0.0),
        _ => x.abs()?.pow(order)?.sum(axes),
    }?;
    match order {
        2.0 => sum.sqrt(),
        _ if order == 0.0 || order == 1.0 || order.is_infinite() => Ok(sum),
        _ => sum.pow(order.recip()),
    }
}

/// The norm of each matrix.
pub fn matrix_norm(a: &Array, norm: MatrixNorm) -> Result<Array> {
    matrix_shape(a)?;
    let order = match norm {
        MatrixNorm::Frobenius => return vector_norm(a, [-2, -1], 2.0),
        MatrixNorm::Nuclear => return svdvals(a)?.sum(-1),
        MatrixNorm::Order(order) => order,
    };
    let candidates = match order.abs() {
        1.0 => vector_norm(a, -2, 1.0),
        2.0 => svdvals(a),
        f64::INFINITY => vector_norm(a, -1, 1.0),
        _ => bail!(Value, "a matrix has no norm of order {order}; the orders are ±1, ±2 and ±inf"),
    };
    extreme(&candidates?, -1, order > 0.0)
}

/// The norm of each matrix times that of its inverse; infinity if it has none. Only for the orders
/// 2 and -2 may it be other than square.
pub fn cond(a: &Array, norm: MatrixNorm) -> Result<Array> {
    if matrix_shape(a)?.contains(&0) {
        bail!(LinAlg, "cond is not defined on empty matrices");
    }
    let ratio = match norm {
        MatrixNorm::Order(order @ (2.0 | -2.0)) => {
            let values = svdvals(a)?;
            extreme(&values, -1, order > 0.0)?.divide(&extreme(&values, -1, order < 0.0)?)?
        }
        _ => {
            let (inverse, statuses) = inverses(a)?;
            let inverse = statuses.expand_dims(&[-2, -1])?.select(0, &inverse)?;
            let product = matrix_norm(a, norm)?.multiply(&matrix_norm(&inverse, norm)?)?;
            statuses.select(f64::NAN, &product)?
        }
    };
    let singular = ratio.isnan()?.logical_and(&a.isnan()?.any([-2, -1])?.logical_not()?)?;
    singular.select(f64::INFINITY, &ratio)
}
