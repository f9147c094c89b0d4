//! Sorting rows, selecting from them, and searching a sorted vector.
//!
//! Elements become integer keys, which one quicksort orders in place.

mod chunks;
mod indices;
mod keys;
mod quick;
mod search;
#[cfg(target_arch = "x86_64")]
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::ops::Range;
use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::{Mutex, OnceLock, PoisonError};

use anyq_ir::{DType, Select, Selected, Sort};

use crate::buffer::{AlignedBytes, OutOfMemory, with_tiles};
use crate::simd::Simd;
use crate::{Alone, Threads};
use chunks::for_chunks;
use keys::{Changes, Keys};
pub(crate) use keys::{Word, with_word};
use quick::{Quicksort, SERIAL, SHARED};
pub use search::search;

/// Short rows are converted together, about so many elements at a time.
const BATCH: usize = 2048;

/// A sort or a selection.
#[derive(Clone, Copy)]
pub struct SortJob<'a> {
    pub simd: Simd,
    pub dtype: DType,
    pub shape: [usize; 2],
    pub input: usize,
    /// `None` for a sort, which is a partition at every rank.
    pub ranks: Option<&'a [usize]>,
    pub result: Selected,
    pub output: usize,
}

/// Sorts rows.
///
/// # Safety
/// The input and the output are valid.
pub unsafe fn sort(sort: &Sort, threads: &dyn Threads) -> Result<(), OutOfMemory> {
    let Sort { dtype, shape, input, output, indices } = *sort;
    let result = if indices { Selected::PartitionIndices } else { Selected::Partition };
    let job = SortJob { simd: Simd::best(), dtype, shape, input, ranks: None, result, output };
    // SAFETY: the job has the sort's own arrays.
    unsafe { job.run(threads) }
}

/// Selects from rows.
///
/// # Safety
/// The input and the output are valid.
pub unsafe fn select(select: &Select<'_>, threads: &dyn Threads) -> Result<(), OutOfMemory> {
    let Select { dtype, shape, input, ranks, result, output } = *select;
    let job =
        SortJob { simd: Simd::best(), dtype, shape, input, ranks: Some(ranks), result, output };
    // SAFETY: the job has the selection's own arrays.
    unsafe { job.run(threads) }
}

impl SortJob<'_> {
    /// # Safety
    /// The input and the output are valid.
    pub unsafe fn run(&self, threads: &dyn Threads) -> Result<(), OutOfMemory> {
        let [rows, len] = self.shape;
        let run = |rows, threads: &dyn Threads| {
            // SAFETY: the word has the size of an element, and no two calls have a row in common.
            with_word!(self.dtype, W => unsafe { self.rows::<W>(rows, threads) })
        };
        if len >= SHARED || len >= SERIAL && rows < 2 * threads.count() {
            return run(0..rows, threads);
        }
        let failure = OnceLock::new();
        let each = if self.ranks.is_some() { 1.0 } else { 3.0 };
        threads.share(rows, 20.0 + len as f32 * each, &|rows| {
            if let Err(error) = run(rows, &Alone) {
                failure.get_or_init(|| error);
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// Does some rows, one after another.
    ///
    /// # Safety
    /// Those rows of the input and the output are valid, and no other thread has the latter.
    unsafe fn rows<W: Word>(
        &self,
        rows: Range<usize>,
        threads: &dyn Threads,
    ) -> Result<(), OutOfMemory> {
        let (Self { simd, ranks, .. }, len) = (*self, self.shape[1]);
        let (keys, first) = (Keys::<W>::new(self.dtype), rows.start * len);
        // SAFETY: these are the rows of the input.
        let input =
            unsafe { from_raw_parts((self.input as *const W).add(first), rows.len() * len) };
        if self.result == Selected::PartitionIndices {
            // SAFETY: the output has an `int64` for each element.
            let output =
                unsafe { from_raw_parts_mut((self.output as *mut i64).add(first), input.len()) };
            for (elements, items) in input.chunks(len).zip(output.chunks_mut(len)) {
                indices::SortRow { simd, keys, elements, ranks }.order(items, threads);
            }
            return Ok(());
        }

        let picks = ranks.filter(|_| self.result == Selected::Ranked);
        let (width, batch) = (picks.map_or(len, <[_]>::len), (BATCH / len).clamp(1, rows.len()));
        let in_place = picks.is_none() && size_of::<W>() == size_of::<W::Key>();
        let all = |scratch: usize| {
            for (at, input) in input.chunks(batch * len).enumerate() {
                let output =
                    (self.output as *mut W).wrapping_add((rows.start + at * batch) * width);
                let work = if in_place { output.cast() } else { scratch as *mut W::Key };
                // SAFETY: the scratch memory holds the keys of a batch, as does an output in place.
                let work = unsafe { from_raw_parts_mut(work, input.len()) };
                let changes = self.order(keys, input, work, threads);
                // SAFETY: these are the batch's rows of the output. If the keys are there, `work`
                // is not used again.
                let output = unsafe { from_raw_parts_mut(output, input.len() / len * width) };
                if let Some(picks) = picks {
                    let picked = work.chunks(len).flat_map(|row| picks.iter().map(|&at| row[at]));
                    for (cell, key) in output.iter_mut().zip(picked) {
                        *cell = keys.decode(W::truncate(key.into()));
                    }
                    continue;
                } else if !in_place {
                    let pairs = output.iter_mut().zip(&*work);
                    pairs.for_each(|(cell, &key)| *cell = W::truncate(key.into()));
                }
                if changes.any {
                    for_chunks(output, threads, |_, chunk| keys.decode_all(simd, chunk));
                    for (input, output) in input.chunks(len).zip(output.chunks_mut(len)) {
                        keys.restore(changes, input, output, ranks.is_none());
                    }
                }
            }
        };
        match batch * len * size_of::<W::Key>() {
            _ if in_place => all(0),
            bytes if len < SERIAL => with_tiles(bytes, all),
            bytes => all(AlignedBytes::new(bytes)?.address()),
        }
        Ok(())
    }

    /// Fills `work` with the keys of some rows, and orders each row.
    fn order<W: Word>(
        &self,
        keys: Keys<W>,
        input: &[W],
        work: &mut [W::Key],
        threads: &dyn Threads,
    ) -> Changes {
        let changes = Mutex::new(Changes::default());
        for_chunks(work, threads, |start, chunk| {
            let own = keys.encode_all(self.simd, &input[start..], chunk);
            let mut changes = changes.lock().unwrap_or_else(PoisonError::into_inner);
            *changes = changes.or(own);
        });
        let quick = Quicksort { simd: self.simd, ranks: self.ranks, ties: 0 };
        work.chunks_mut(self.shape[1]).for_each(|row| quick.run(row, threads));
        changes.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
