//! The functions of `anyq_array::linalg`. Every argument is required and positional.

use super::arguments::{Ints, Truth, axes};
use super::operands::ArrayArg;
use super::output::natives;
use crate::convert::Object;
use crate::error::{Result, raise};
use anyq_array::linalg::{self, Basis, MatrixNorm, Transposition, Triangle};
use anyq_array::{Array, DType};
use pyo3::prelude::*;

fn triangle(upper: Truth) -> Triangle {
    if upper.0 { Triangle::Upper } else { Triangle::Lower }
}

fn basis(complete: Truth) -> Basis {
    if complete.0 { Basis::Complete } else { Basis::Reduced }
}

fn norm(order: &Object<'_>) -> Result<MatrixNorm> {
    Ok(match order.extract::<String>().as_deref() {
        Ok("fro" | "f") => MatrixNorm::Frobenius,
        Ok("nuc") => MatrixNorm::Nuclear,
        Ok(name) => {
            raise!(Value, "a matrix has no norm named {name:?}; the names are 'fro' and 'nuc'")
        }
        Err(_) => MatrixNorm::Order(order.extract()?),
    })
}

fn both((first, second): (Array, Array)) -> Vec<Array> {
    vec![first, second]
}

natives! {
    fn solve(a: ArrayArg<'py>, b: ArrayArg<'py>) { linalg::solve(&a, &b) }

    fn inv(a: ArrayArg<'py>) { linalg::inv(&a) }

    fn det(a: ArrayArg<'py>) { linalg::det(&a) }

    fn slogdet(a: ArrayArg<'py>) { linalg::slogdet(&a).map(both) }

    fn matrix_power(a: ArrayArg<'py>, exponent: i64) { linalg::matrix_power(&a, exponent) }

    fn lu_factor(a: ArrayArg<'py>) { linalg::lu_factor(&a).map(both) }

    fn lu_solve(lu: ArrayArg<'py>, pivots: ArrayArg<'py>, b: ArrayArg<'py>, trans: i64) {
        let transposition = match trans {
            0 => Transposition::None,
            1 => Transposition::Transpose,
            2 => Transposition::Adjoint,
            _ => raise!(Value, "trans must be 0, 1 or 2, not {trans}"),
        };
        linalg::lu_solve(&lu, &pivots, &b, transposition)
    }

    fn solve_triangular(a: ArrayArg<'py>, upper: Truth, unit: Truth, b: ArrayArg<'py>) {
        linalg::solve_triangular(&a, triangle(upper), unit.0, &b)
    }

    fn cholesky(a: ArrayArg<'py>, upper: Truth) { linalg::cholesky(&a, triangle(upper)) }

    fn qr(a: ArrayArg<'py>, complete: Truth) { linalg::qr(&a, basis(complete)).map(both) }

    fn qr_raw(a: ArrayArg<'py>) { linalg::qr_raw(&a).map(both) }

    fn eigh(a: ArrayArg<'py>, upper: Truth) { linalg::eigh(&a, triangle(upper)).map(both) }

    fn eigvalsh(a: ArrayArg<'py>, upper: Truth) { linalg::eigvalsh(&a, triangle(upper)) }

    fn eig(a: ArrayArg<'py>) { linalg::eig(&a).map(both) }

    fn eigvals(a: ArrayArg<'py>) { linalg::eigvals(&a) }

    fn svd(a: ArrayArg<'py>, complete: Truth) {
        linalg::svd(&a, basis(complete)).map(|(u, values, vh)| vec![u, values, vh])
    }

    fn svdvals(a: ArrayArg<'py>) { linalg::svdvals(&a) }

    fn matrix_rank(a: ArrayArg<'py>, rtol: Option<ArrayArg<'py>>) {
        linalg::matrix_rank(&a, rtol.as_deref().map(Into::into))
    }

    fn pinv(a: ArrayArg<'py>, rtol: Option<ArrayArg<'py>>) {
        linalg::pinv(&a, rtol.as_deref().map(Into::into))
    }

    fn lstsq(a: ArrayArg<'py>, b: ArrayArg<'py>, rtol: Option<f64>) {
        let fit = linalg::lstsq(&a, &b, rtol)?;
        Array::full(&[], fit.rank as u64, DType::I32, a.place())
            .map(|rank| vec![fit.solution, fit.residuals, rank, fit.singular_values])
    }

    fn vector_norm(x: ArrayArg<'py>, axis: Option<Ints>, keepdims: Truth, order: f64) {
        linalg::vector_norm(&x, axes(axis, keepdims), order)
    }

    fn matrix_norm(a: ArrayArg<'py>, order: &Object<'py>) { linalg::matrix_norm(&a, norm(order)?) }

    fn cond(a: ArrayArg<'py>, order: &Object<'py>) { linalg::cond(&a, norm(order)?) }
}
