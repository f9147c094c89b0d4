//! Reads the table of operations.

use std::convert::identity;

use anyq_ir::DType::*;
use anyq_ir::{Complex32, Complex64, Op};
use num_complex::Complex;

use super::types::{I64_U64, OpLoops, U64_I64};
use super::{Level, Loops};
use crate::math::{complex, guarded, int, plain, real, vector};

/// A row's expression as a closure of three operands, of type `T` unless the row says otherwise.
/// Only as an argument can a closure have an attribute.
macro_rules! with_body {
    (($a:ident) $rust:expr) => {
        identity(
            #[inline(always)]
            |$a: T, (), ()| $rust,
        )
    };
    (($a:ident, $b:ident) $rust:expr) => {
        identity(
            #[inline(always)]
            |$a: T, $b: T, ()| $rust,
        )
    };
    (($a:ident, $b:ident: $B:ty) $rust:expr) => {
        identity(
            #[inline(always)]
            |$a: T, $b: $B, ()| $rust,
        )
    };
    (($a:ident: $A:ty, $b:ident, $c:ident) $rust:expr) => {
        identity(
            #[inline(always)]
            |$a: $A, $b: T, $c: T| $rust,
        )
    };
}

/// The loops of a body: those that its class and tier ask for, and a reducer's too.
macro_rules! loops {
    ($level:ident $op:ident $class:ident [vector] $operands:tt $rust:expr) => {{
        let fast = with_body!($operands { use vector::*; $rust });
        let exact = with_body!($operands { use plain::*; $rust });
        Loops::vector($level, fast, exact)
    }};
    ($level:ident $op:ident $class:ident [guarded] $operands:tt $rust:expr) => {{
        let fast = with_body!($operands { use guarded::*; $rust });
        let exact = with_body!($operands { use int::*; $rust });
        Loops::guarded($level, fast, exact)
    }};
    ($level:ident $op:ident $class:ident [$($tier:ident)?] $operands:tt $rust:expr) => {{
        let body = with_body!($operands $rust);
        folding!($op $class, builder!($class $operands $($tier)?)($level, body), $level, body)
    }};
}

macro_rules! builder {
    ($class:ident $operands:tt rare) => {
        Loops::rare
    };
    (complex $operands:tt simd) => {
        Loops::simd
    };
    (complex $operands:tt) => {
        Loops::rare
    };
    (float ($a:ident, $b:ident)) => {
        Loops::binary
    };
    ($class:ident $operands:tt) => {
        Loops::simd
    };
}

macro_rules! fold {
    (float, $loops:expr, $op:tt, $level:ident, $body:ident) => {
        cfg_select! {
            target_arch = "x86_64" => $loops.folding_real::<$op, _, _>($level, $body),
            _ => $loops.folding::<$op, _, _>($level, $body),
        }
    };
    ($class:ident, $loops:expr, $op:tt, $level:ident, $body:ident) => {
        $loops.folding::<$op, _, _>($level, $body)
    };
}

/// Defines `folding!`, which adds folds to the loops of these operations.
macro_rules! reducers {
    ($d:tt $($op:ident)*) => {
        macro_rules! folding {
            $(($op $d class:ident, $d loops:expr, $d level:ident, $d body:ident) => {
                fold!($d class, $d loops, { Op::$op as u8 }, $d level, $d body)
            };)*
            ($d other:ident $d class:ident, $d loops:expr, $d level:ident, $d body:ident) => {
                $d loops
            };
        }
    };
}
reducers!($ Add Multiply Minimum Maximum Fmin Fmax LogicalAnd LogicalOr BitwiseAnd BitwiseOr BitwiseXor);

/// Enters the loops of each type under the data types that it serves, unless they have some.
macro_rules! enter {
    ($row:ident $arguments:tt $($rust:ty: $($dtype:ident)+),*) => {{$({
        type T = $rust;
        serve($row, &[$($dtype as usize),+], loops! $arguments);
    })*}};
}

macro_rules! class {
    (boolean $($rest:tt)*) => { enter!($($rest)* bool: Bool) };
    (signed $($rest:tt)*) => { enter!($($rest)* i8: I8, i16: I16, i32: I32, i64: I64) };
    (unsigned $($rest:tt)*) => { enter!($($rest)* u8: U8, u16: U16, u32: U32, u64: U64) };
    (int $($rest:tt)*) => {{ class!(signed $($rest)*); class!(unsigned $($rest)*) }};
    (bits $($rest:tt)*) => {
        enter!($($rest)* u8: U8 I8, u16: U16 I16, u32: U32 I32, u64: U64 I64)
    };
    (half $($rest:tt)*) => { enter!($($rest)* f32: F16) };
    (float $($rest:tt)*) => { enter!($($rest)* f32: F32 F16, f64: F64) };
    (complex $($rest:tt)*) => { enter!($($rest)* Complex32: C64, Complex64: C128) };
    (any $($rest:tt)*) => {
        enter!($($rest)* u8: Bool U8 I8, u16: U16 I16 F16, u32: U32 I32 F32, u64: U64 I64 F64,
            Complex32: C64, Complex64: C128)
    };
    (i64_u64 $($rest:tt)*) => { mixed!(I64_U64 i64, u64, $($rest)*) };
    (u64_i64 $($rest:tt)*) => { mixed!(U64_I64 u64, i64, $($rest)*) };
}

macro_rules! mixed {
    ($column:ident $A:ty, $B:ty, $row:ident
        ($level:ident $op:ident $class:ident [] ($a:ident, $b:ident) $rust:expr)) => {
        serve(
            $row,
            &[$column],
            Loops::rare($level, |a: $A, b: $B, ()| {
                let ($a, $b) = (i128::from(a), i128::from(b));
                $rust
            }),
        )
    };
}

#[inline(never)]
fn serve(row: &mut OpLoops, columns: &[usize], loops: Loops) {
    for &column in columns {
        row[column].get_or_insert(loops);
    }
}

macro_rules! define_rows {
    ($(
        #[doc = $doc:literal]
        $op:ident $name:literal $operands:tt $rule:ident -> $output:ident {
            $($class:ident $($tier:ident)?: $rust:expr => $c:literal,)*
        }
    )*) => {
        /// The loops of each operation.
        // One expression serves several types, and need not be the plainest for each.
        #[allow(unused_variables, clippy::unnecessary_cast, clippy::useless_conversion)]
        pub fn rows(level: Level) -> Vec<OpLoops> {
            let fillers: [fn(&mut OpLoops, Level); Op::ALL.len()] = [$(|row, level| {
                $(class!($class row (level $op $class [$($tier)?] $operands $rust));)*
            }),*];
            let mut rows = vec![[None; 16]; fillers.len()];
            rows.iter_mut().zip(fillers).for_each(|(row, fill)| fill(row, level));
            rows
        }
    };
}

anyq_ir::op_table!(define_rows);
