//! Loops with their types erased, and the sets of them that the table holds.

use std::ptr::{slice_from_raw_parts, slice_from_raw_parts_mut};

/// A loop with its types erased. It takes an output and three inputs, as slices of its own types.
#[derive(Clone, Copy)]
pub struct ErasedLoop(pub(super) unsafe fn(*mut [u8], LoopInput, LoopInput, LoopInput));

pub(super) type LoopInput = *const [u8];

impl ErasedLoop {
    /// Runs on slices given by address and length. Inputs that the loop lacks can be any but null.
    ///
    /// # Safety
    /// The slices are valid for the loop's types, and the output overlaps no input.
    #[inline(always)]
    pub unsafe fn call(self, output: (usize, usize), [a, b, c]: [(usize, usize); 3]) {
        let input = |(address, len)| slice_from_raw_parts(address as *const u8, len);
        let output = slice_from_raw_parts_mut(output.0 as *mut u8, output.1);
        // SAFETY: the caller vouches for the slices, and the processor has the loop's level.
        unsafe { self.0(output, input(a), input(b), input(c)) }
    }

    /// As [`call`](Self::call) for a loop with one input.
    #[inline(always)]
    pub unsafe fn unary(self, output: (usize, usize), input: (usize, usize)) {
        // SAFETY: the one input is valid, and the loop ignores the other two.
        unsafe { self.call(output, [input; 3]) }
    }
}

/// The loops of one operation on one type.
#[derive(Clone, Copy)]
pub struct Loops {
    /// All operands are as long as the output.
    pub plain: ErasedLoop,
    /// The first operand, or else the second, is a single element.
    pub scalar: Option<[ErasedLoop; 2]>,
    /// For an operation that reductions combine with.
    pub folds: Option<Folds>,
    /// About how long an element takes.
    pub nanoseconds: f32,
}

/// The loops that combine many elements.
#[derive(Clone, Copy)]
pub struct Folds {
    /// The input has a row for each element of the output, which is the row combined, in an order
    /// that depends only on its length.
    pub rows: ErasedLoop,
    /// Combines each element of the output with that of each row of the input, in order.
    pub accumulate: ErasedLoop,
    /// Running results down the columns of a matrix: `(output, input, [rows, columns, pitch])`,
    /// in elements. The output may be the input.
    pub scan: unsafe fn(usize, usize, [usize; 3]),
}

/// The loops for each type, then for `int64` with `uint64` and the reverse.
pub(super) type OpLoops = [Option<Loops>; 16];

pub(super) const I64_U64: usize = 14;

pub(super) const U64_I64: usize = 15;
