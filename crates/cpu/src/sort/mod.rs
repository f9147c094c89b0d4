//! Sorting rows, and searching a sorted vector.

mod keys;
mod radix;

use std::slice::from_raw_parts_mut;
use std::sync::{Mutex, OnceLock};

use anyq_ir::{Search, Sort};

use crate::Threads;
use crate::buffer::{Buffer, OutOfMemory};
use crate::threads::part;
use keys::Keys;
use radix::Item;

/// A row with more elements is first dealt into buckets, which threads then sort in cache.
const LONG_ROW: usize = 1 << 16;
/// About how many elements go in a bucket, unless that makes more than [`MAX_BUCKETS`].
const BUCKET: usize = 1 << 13;
const MAX_BUCKETS: usize = 512;
const NANOSECONDS: f32 = 15.0;

/// Sorts rows.
///
/// # Safety
/// The input and the output are valid.
pub unsafe fn sort(sort: &Sort, threads: &dyn Threads) -> Result<(), OutOfMemory> {
    // SAFETY: the caller's contract.
    unsafe {
        if sort.indices {
            sort_as::<(u64, usize)>(sort, threads)
        } else {
            sort_as::<u64>(sort, threads)
        }
    }
}

/// One row of a sort.
#[derive(Clone, Copy)]
struct Row {
    keys: Keys,
    len: usize,
    input: usize,
    output: usize,
}

unsafe fn sort_as<T: Item>(sort: &Sort, threads: &dyn Threads) -> Result<(), OutOfMemory> {
    let ([rows, len], size) = (sort.shape, sort.dtype.size());
    let row = |at: usize| Row {
        keys: Keys::new(sort.dtype),
        len,
        input: sort.input + at * len * size,
        output: sort.output + at * len * if sort.indices { 8 } else { size },
    };
    if len > LONG_ROW {
        let mut buffer = Buffer::new(len * size_of::<T>())?;
        // SAFETY: the caller's contract, and the buffer holds a row of items.
        return (0..rows)
            .try_for_each(|at| unsafe { row(at).sort_long::<T>(buffer.address(), threads) });
    }
    threads.share(rows, len as f32 * NANOSECONDS, &|rows| {
        let mut items = vec![T::new(0, 0); len];
        let (mut spare, mut counts) = (items.clone(), Vec::new());
        // SAFETY: the caller's contract, and tasks have rows of their own.
        rows.map(row).for_each(|row| unsafe {
            for (index, item) in items.iter_mut().enumerate() {
                *item = T::new(row.keys.at(row.input, index), index);
            }
            radix::sort(&mut items, &mut spare, &mut counts);
            row.write(0, &items);
        });
    });
    Ok(())
}

impl Row {
    /// Writes sorted items from position `start` on. All those with a key are among them.
    unsafe fn write<T: Item>(self, start: usize, items: &[T]) {
        // SAFETY: the caller vouches for the input, and for these positions of the output.
        unsafe {
            for (at, item) in (start..).zip(items) {
                match item.index() {
                    Some(index) => *(self.output as *mut i64).add(at) = index as i64,
                    None => self.keys.write(self.output, at, self.keys.decode(item.key())),
                }
            }
            // Zeros and NaNs have lost their signs and payloads, so they are copied, in order.
            for key in self.keys.shared().filter(|_| T::new(0, 0).index().is_none()) {
                let run = items.partition_point(|item| item.key() < key)
                    ..items.partition_point(|item| item.key() <= key);
                let all = (0..self.len).map(|index| self.keys.read(self.input, index));
                for (at, bits) in run.zip(all.filter(|&bits| self.keys.encode(bits) == key)) {
                    self.keys.write(self.output, start + at, bits);
                }
            }
        }
    }

    /// Deals the items into buckets at `room`, and sorts each.
    unsafe fn sort_long<T: Item>(
        self,
        room: usize,
        threads: &dyn Threads,
    ) -> Result<(), OutOfMemory> {
        // SAFETY: every index below is within the row.
        let key = |index: usize| unsafe { self.keys.at(self.input, index) };
        let buckets = Buckets::new(self.len, key);
        let each = self.len.div_ceil(threads.tasks(self.len as f32 * 2.0).min(4 * threads.count()));
        let parts = self.len.div_ceil(each);
        // Each element's bucket is kept, so that another thread's writes cannot overfill one.
        let mut labels = Buffer::new(2 * self.len)?;
        let labels = labels.address();
        // SAFETY: the buffer holds a label for each element, and a task takes only its own part.
        let labels_of = |at| unsafe {
            let part = part(at, each, self.len);
            part.clone().zip(from_raw_parts_mut((labels as *mut u16).add(part.start), part.len()))
        };
        let counts = vec![OnceLock::new(); parts];
        threads.for_each(parts, &|at| {
            let mut count = [0; MAX_BUCKETS];
            for (index, label) in labels_of(at) {
                *label = buckets.of(key(index));
                count[usize::from(*label)] += 1;
            }
            counts[at].get_or_init(|| count);
        });

        let mut next: Vec<[usize; MAX_BUCKETS]> =
            counts.into_iter().filter_map(OnceLock::into_inner).collect();
        let mut bounds = vec![0];
        for bucket in 0..MAX_BUCKETS {
            let starts = next.iter_mut().map(|counts| &mut counts[bucket]);
            bounds.push(
                starts.fold(bounds[bucket], |total, count| total + std::mem::replace(count, total)),
            );
        }
        threads.for_each(parts, &|at| {
            let mut next = next[at];
            for (index, label) in labels_of(at) {
                let position = &mut next[usize::from(*label)];
                // SAFETY: the counts gave this part of this bucket a range of its own.
                unsafe { *(room as *mut T).add(*position) = T::new(key(index), index) };
                *position += 1;
            }
        });

        let failure = Mutex::new(Ok(()));
        threads.for_each(MAX_BUCKETS, &|bucket| {
            let (start, len) = (bounds[bucket], bounds[bucket + 1] - bounds[bucket]);
            match Buffer::new(len * size_of::<T>()) {
                // SAFETY: the bucket is ours, in `room` and in the output.
                Ok(mut spare) => unsafe {
                    let items = from_raw_parts_mut((room as *mut T).add(start), len);
                    radix::sort(
                        items,
                        from_raw_parts_mut(spare.address() as *mut T, len),
                        &mut Vec::new(),
                    );
                    self.write(start, items);
                },
                Err(error) => drop(failure.lock().map(|mut failure| *failure = Err(error))),
            }
        });
        failure.into_inner().unwrap_or(Ok(()))
    }
}

/// Ranges of keys that each have about as many of a sample.
struct Buckets {
    least: u64,
    shift: u32,
    /// The bucket of each of some equal steps from the least key of the sample to its greatest.
    steps: Vec<u16>,
}

impl Buckets {
    fn new(len: usize, key: impl Fn(usize) -> u64) -> Self {
        let count = (len / BUCKET).min(MAX_BUCKETS - 1);
        const SAMPLES: usize = 16;
        // An odd stride does not fall in step with the data's own periods as a round one would.
        let mut sample: Vec<u64> =
            (0..len).step_by((len / (count * SAMPLES)) | 1).map(key).collect();
        sample.sort_unstable();
        let (least, range) = (sample[0], sample[sample.len() - 1] - sample[0]);
        let shift = (u64::BITS - range.leading_zeros()).saturating_sub((len.ilog2() - 4).min(18));
        let mut below = 0;
        let bucket = |step: u64| {
            below +=
                sample[below..].iter().take_while(|&&key| (key - least) >> shift < step).count();
            (below * count / sample.len()) as u16
        };
        Self { least, shift, steps: (0..=range >> shift).map(bucket).collect() }
    }

    #[inline(always)]
    fn of(&self, key: u64) -> u16 {
        let step = key.saturating_sub(self.least) >> self.shift;
        self.steps[step.min(self.steps.len() as u64 - 1) as usize]
    }
}

/// Finds where values would go in a sorted vector.
///
/// # Safety
/// The vector, the values and the output are valid.
pub unsafe fn search(search: &Search, threads: &dyn Threads) {
    /// So many searches go in step, so that their cache misses overlap.
    const ABREAST: usize = 8;
    let keys = Keys::new(search.dtype);
    let nanoseconds = (2 * ABREAST as u32 * (search.len + 2).ilog2()) as f32;
    threads.share(search.count.div_ceil(ABREAST), nanoseconds, &|groups| {
        // SAFETY: the caller's contract; every probe is within the vector, sorted or not.
        groups.map(|group| part(group, ABREAST, search.count)).for_each(|group| unsafe {
            let value =
                |lane: usize| keys.at(search.values, (group.start + lane).min(group.end - 1));
            let wanted: [u64; ABREAST] = std::array::from_fn(value);
            let (mut positions, mut len) = ([0; ABREAST], search.len);
            while len > 0 {
                let half = len.div_ceil(2);
                for (position, wanted) in positions.iter_mut().zip(wanted) {
                    let probe = keys.at(search.sorted, *position + half - 1);
                    let after = (probe < wanted) | (search.right & (probe == wanted));
                    *position += std::hint::select_unpredictable(after, half, 0);
                }
                len -= half;
            }
            for (at, position) in group.zip(positions) {
                *(search.output as *mut i64).add(at) = position as i64;
            }
        });
    });
}
