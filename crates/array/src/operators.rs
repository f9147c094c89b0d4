//! Rust's operators on arrays. They cannot return an error, so their result carries it instead.

use crate::{Array, Complex64, Input, Op, apply};
use std::ops;

fn operate(op: Op, inputs: &[Input<'_>], array: &Array) -> Array {
    apply(op, inputs).unwrap_or_else(|error| array.failed(error))
}

macro_rules! binary {
    ($($trait:ident $method:ident $op:ident),+) => {$(
        binary!(@both $trait $method $op, Array);
        binary!(@both $trait $method $op, &Array);
    )+};
    (@both $trait:ident $method:ident $op:ident, $array:ty) => {
        impl<'a, T: Into<Input<'a>>> ops::$trait<T> for $array {
            type Output = Array;

            fn $method(self, other: T) -> Array {
                operate(Op::$op, &[Input::Array(&self), other.into()], &self)
            }
        }

        impl ops::$trait<Array> for $array {
            type Output = Array;

            fn $method(self, other: Array) -> Array {
                ops::$trait::$method(self, &other)
            }
        }

        // One type of each kind, so that a literal on the left needs no suffix.
        binary!(@number $trait $method $op, $array, i64, f64, Complex64);
    };
    (@number $trait:ident $method:ident $op:ident, $array:ty, $($number:ty),+) => {$(
        impl ops::$trait<$array> for $number {
            type Output = Array;

            fn $method(self, other: $array) -> Array {
                operate(Op::$op, &[self.into(), Input::Array(&other)], &other)
            }
        }
    )+};
}

binary! {
    Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide, Rem rem Remainder,
    BitAnd bitand BitwiseAnd, BitOr bitor BitwiseOr, BitXor bitxor BitwiseXor,
    Shl shl BitwiseLeftShift, Shr shr BitwiseRightShift
}

macro_rules! unary {
    ($($trait:ident $method:ident $op:ident for $array:ty),+) => {$(
        impl ops::$trait for $array {
            type Output = Array;

            fn $method(self) -> Array {
                operate(Op::$op, &[Input::Array(&self)], &self)
            }
        }
    )+};
}

unary! {
    Neg neg Negative for Array, Neg neg Negative for &Array,
    Not not BitwiseInvert for Array, Not not BitwiseInvert for &Array
}
