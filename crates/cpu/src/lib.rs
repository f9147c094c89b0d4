//! Runs anyq's array programs on the SIMD units of the CPU.
//!
//! A program becomes a list of calls to contiguous loops, which is run on one cache-resident tile
//! after another. Every function here has finished its work when it returns, and gives the same
//! bits on any number of threads.

mod buffer;
mod chain;
mod compact;
mod copy;
mod eager;
mod elementwise;
mod extremes;
mod histogram;
mod host;
mod intervals;
mod loops;
mod machine;
mod math;
mod matmul;
mod pipeline;
mod plan;
mod random;
mod reduce;
mod scan;
mod scatter;
mod segments;
mod signals;
mod simd;
mod sort;
mod sparse;
#[cfg(test)]
mod tests;
mod threads;
mod tiling;
mod worker;

pub use buffer::OutOfMemory;
pub use compact::compact;
pub use eager::{
    EagerExecutor, NativeArithmetic, OutOfRange, Picked, Positions, SMALL, Strided, apply_to_pair,
    apply_to_values, index,
};
pub use histogram::histogram;
pub use host::host_primitive;
pub use loops::simd_level;
pub use machine::prefer_huge_pages;
pub use matmul::matmul;
pub use pipeline::{LONGEST_ROW, pipeline};
pub use random::random;
pub use scan::scan;
pub use scatter::scatter;
pub use segments::segments;
pub use sort::{search, select, sort};
pub use sparse::product as sparse_product;
pub use threads::{Alone, Threads};

use anyq_ir::{ArrayProgram, Launch};

/// Runs `program` at every point of `launch`, which is collapsed.
///
/// # Safety
/// Both are as their documentation requires, and every address that they lead to is valid.
pub unsafe fn run(
    program: &ArrayProgram,
    launch: &Launch,
    threads: &dyn Threads,
) -> Result<(), OutOfMemory> {
    // SAFETY: each address of the launch is valid, and the program goes to the code for its kind.
    unsafe {
        match program.reduction {
            Some(reduction) => return reduce::run(program, reduction, launch, threads),
            None => elementwise::run(program, launch, threads),
        }
    }
    Ok(())
}
