//! The product of a compressed sparse matrix with a dense one.

use std::ops::{AddAssign, Mul, Range};
use std::slice::{from_raw_parts, from_raw_parts_mut};

use anyq_ir::{Complex32, Complex64, DType, SparseProduct};

use crate::Threads;

trait SparseElement: Copy + Default + Sync + AddAssign + Mul<Output = Self> {}
impl<T: Copy + Default + Sync + AddAssign + Mul<Output = T>> SparseElement for T {}

/// Multiplies. Each result adds its terms in the order of the entries.
///
/// # Safety
/// The arrays are valid. The indices and the pointers may hold anything.
pub unsafe fn product(job: &SparseProduct, threads: &dyn Threads) {
    macro_rules! run {
        ($($dtype:ident $T:ty),+) => {
            match (job.dtype, job.wide) {
                $((DType::$dtype, false) => multiply::<$T, u32>,
                (DType::$dtype, true) => multiply::<$T, u64>,)+
                _ => unreachable!("a sparse product is of floating-point numbers"),
            }
        };
    }
    let multiply = run!(F32 f32, F64 f64, C64 Complex32, C128 Complex64);
    // SAFETY: the arrays are valid, and `multiply` is for the job's types of element and index.
    unsafe { multiply(job, threads) }
}

/// A matrix whose lines are its rows or its columns.
struct Lines<'a, T, I> {
    values: &'a [T],
    indices: &'a [I],
    pointers: &'a [I],
    /// The greatest index that is in range.
    last: usize,
}

impl<T: SparseElement, I: Copy + Into<u64>> Lines<'_, T, I> {
    fn start(&self, line: usize) -> usize {
        (self.pointers[line].into() as usize).min(self.values.len())
    }

    /// The index and the value of each entry of a line.
    #[inline(always)]
    fn entries(&self, line: usize) -> impl Iterator<Item = (usize, T)> {
        let (start, last) = (self.start(line), self.last);
        let range = start..self.start(line + 1).max(start);
        let indices = self.indices[range.clone()].iter();
        indices
            .map(move |&it| (it.into() as usize).min(last))
            .zip(self.values[range].iter().copied())
    }

    /// The first line before which there is so much work, counting entries and lines.
    fn line_at(&self, work: usize) -> usize {
        // With pointers that do not ascend, the result still never falls as `work` grows.
        let (mut low, mut high) = (0, self.pointers.len() - 1);
        while low < high {
            let middle = low.midpoint(high);
            if self.start(middle) + middle < work { low = middle + 1 } else { high = middle }
        }
        low
    }
}

#[inline(always)]
fn add_multiple<T: SparseElement>(totals: &mut [T], factor: T, row: &[T]) {
    totals.iter_mut().zip(row).for_each(|(total, &it)| *total += factor * it);
}

unsafe fn multiply<T: SparseElement, I: Copy + Sync + Into<u64>>(
    job: &SparseProduct,
    threads: &dyn Threads,
) {
    let SparseProduct { shape: [rows, terms, columns], entries, by_columns, .. } = *job;
    let [count, extent] = if by_columns { [terms, rows] } else { [rows, terms] };
    // SAFETY: the four inputs have these lengths.
    let (lines, dense) = unsafe {
        let values = from_raw_parts(job.values as *const T, entries);
        let indices = from_raw_parts(job.indices as *const I, entries);
        let pointers = from_raw_parts(job.pointers as *const I, count + 1);
        let lines = Lines { values, indices, pointers, last: extent - 1 };
        (lines, from_raw_parts(job.dense as *const T, terms * columns))
    };
    let cleared = |rows: Range<usize>| {
        let (first, len) =
            ((job.output as *mut T).wrapping_add(rows.start * columns), rows.len() * columns);
        // SAFETY: each task has its own rows of the output, and zero bytes are the number 0.
        unsafe {
            first.write_bytes(0, len);
            from_raw_parts_mut(first, len)
        }
    };
    if by_columns {
        let output = cleared(0..rows);
        for (line, row) in dense.chunks_exact(columns).enumerate() {
            match *row {
                [factor] => lines.entries(line).for_each(|(at, it)| output[at] += it * factor),
                _ => lines
                    .entries(line)
                    .for_each(|(at, it)| add_multiple(&mut output[at * columns..], it, row)),
            }
        }
        return;
    }
    threads.share(entries + rows, 1.0 + columns as f32 / 4.0, &|work| {
        let own = lines.line_at(work.start)..lines.line_at(work.end);
        let output = cleared(own.clone());
        if columns == 1 {
            for (line, total) in own.zip(output) {
                let mut sum = T::default();
                lines.entries(line).for_each(|(at, it)| sum += it * dense[at]);
                *total = sum;
            }
            return;
        }
        for (line, totals) in own.zip(output.chunks_exact_mut(columns)) {
            lines
                .entries(line)
                .for_each(|(at, it)| add_multiple(totals, it, &dense[at * columns..]));
        }
    });
}
