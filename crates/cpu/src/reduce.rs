//! Programs with a reduction.
//!
//! The elements of each result are cut into leaves of a fixed length. If there are several, their
//! partial results are reduced in the same way, so the tree depends on the counts alone.

use anyq_ir::{Binding, DType, Expr, Launch, Program, Reducer, Reduction, Walk};
use smallvec::smallvec;

use crate::buffer::{Buffer, OutOfMemory};
use crate::loops::{Folds, TABLE};
use crate::plan::{MIN_TILE, Plan};
use crate::threads::part;
use crate::worker::Worker;
use crate::{Threads, copy, extremes};

/// The elements in a leaf of a row.
const ROW_LEAF: usize = MIN_TILE;
/// The elements in a leaf of a column.
const COLUMN_LEAF: usize = 64;
/// The most columns that are accumulated together.
const STRIP: usize = 2048;
/// With fewer columns than this, indices are found a row at a time.
const FEW_COLUMNS: usize = 32;

/// Where the first pass puts, for each leaf, its combined elements and the index of that value.
#[derive(Clone, Copy)]
struct Partials {
    values: usize,
    indices: Option<usize>,
}

/// One pass of a reduction.
struct Pass<'a> {
    plan: Plan<'a>,
    reducer: Reducer,
    dtype: DType,
    folds: Folds,
    results: usize,
    /// The number of elements in each result.
    len: usize,
}

/// See [`run`](crate::run).
pub unsafe fn run(
    program: &Program,
    reduction: Reduction,
    launch: &Launch,
    threads: &dyn Threads,
) -> Result<(), OutOfMemory> {
    let Reduction { reducer, value, slot, .. } = reduction;
    let dtype = program.dtype(value);
    if dtype == DType::F16 {
        // SAFETY: the caller's contract.
        return unsafe { run_widened(program, reduction, launch, threads) };
    }
    let (results, len) = launch.reduction_size();
    let few = if reducer.is_index() { FEW_COLUMNS } else { 2 };
    let walk = if results < few { Walk::Rows } else { reduction.walk };
    let turned;
    let (space, leaves) = match walk {
        Walk::Rows => (launch, len.div_ceil(ROW_LEAF)),
        Walk::Columns => {
            turned = reduced_first(launch);
            (&turned, column_partials(len, rows_abreast(reducer, results, len)))
        }
    };
    let folds = TABLE.folds(reducer.op(), dtype);
    let pass = Pass { plan: Plan::new(program, space), reducer, dtype, folds, results, len };

    let output = launch.bindings[usize::from(slot)].address;
    let mut buffers = [Buffer::default(), Buffer::default()];
    let mut room = |index: usize, size: usize| {
        buffers[index] = Buffer::new(results * leaves * size)?;
        Ok(buffers[index].address())
    };
    let partials = match (reducer.is_index(), leaves) {
        (false, 1) => Partials { values: output, indices: None },
        (false, _) => Partials { values: room(0, dtype.size())?, indices: None },
        (true, 1) => Partials { values: room(0, dtype.size())?, indices: Some(output) },
        (true, _) => Partials { values: room(0, dtype.size())?, indices: Some(room(1, 8)?) },
    };
    // SAFETY: the caller's contract, and there is room for every partial result.
    unsafe {
        match walk {
            Walk::Rows => pass.rows(partials, threads),
            Walk::Columns => pass.columns(partials, threads),
        }
        if leaves > 1 { pass.finish(partials, leaves, walk, output, threads) } else { Ok(()) }
    }
}

/// Reduces `float16` elements as `float32` ones, which is exact for the reducers that take them.
unsafe fn run_widened(
    program: &Program,
    reduction: Reduction,
    launch: &Launch,
    threads: &dyn Threads,
) -> Result<(), OutOfMemory> {
    let (mut program, mut launch) = (program.clone(), launch.clone());
    let value = program.push(Expr::Cast(reduction.value), DType::F32);
    program.reduction = Some(Reduction { value, ..reduction });
    let results = launch.reduction_size().0;
    let mut wide = Buffer::new(4 * results)?;
    let output = &mut launch.bindings[usize::from(reduction.slot)].address;
    let narrow = (!reduction.reducer.is_index()).then(|| std::mem::replace(output, wide.address()));
    // SAFETY: the caller's contract, and the buffer holds all results.
    unsafe {
        crate::run(&program, &launch, threads)?;
        if let Some(narrow) = narrow {
            TABLE
                .casts
                .get(DType::F32, DType::F16)
                .unary((narrow, results), (wide.address(), results));
        }
    }
    Ok(())
}

/// The launch with its reduced dimensions moved to the front.
fn reduced_first(launch: &Launch) -> Launch {
    let mut turned = launch.clone();
    turned.shape.rotate_right(launch.reduced);
    turned.bindings.iter_mut().for_each(|binding| binding.strides.rotate_right(launch.reduced));
    turned
}

/// How many rows of few columns are accumulated side by side, as one long row.
fn rows_abreast(reducer: Reducer, columns: usize, rows: usize) -> usize {
    if reducer.is_index() { 1 } else { (MIN_TILE / columns).min(rows / 8).max(1) }
}

/// The number of partial results of each column.
fn column_partials(rows: usize, abreast: usize) -> usize {
    let leaf = abreast * COLUMN_LEAF;
    rows / leaf * abreast + abreast.min(rows % leaf)
}

impl Pass<'_> {
    /// Gives the partial results as a matrix with a row for each result.
    unsafe fn rows(&self, partials: Partials, threads: &dyn Threads) {
        let (leaves, size) = (self.len.div_ceil(ROW_LEAF), self.dtype.size());
        let nanoseconds = self.len.min(ROW_LEAF) as f32 * (self.plan.nanoseconds + 0.2) + 2.0;
        // Whole leaves of one line can be taken together.
        let is_line = self.plan.launch.reduced == 1 && partials.indices.is_none();
        let task = |worker: &mut Worker, mut at: usize, end: usize| {
            let (mut leaf, mut best) = (at % leaves, None);
            worker.seek(at / leaves * self.len + leaf * ROW_LEAF);
            while at < end {
                let len = part(leaf, ROW_LEAF, self.len).len();
                let alike = match leaves {
                    1 => end - at,
                    _ if is_line => (self.len / ROW_LEAF).saturating_sub(leaf).max(1),
                    _ => 1,
                };
                let most = alike.min(end - at).min(self.plan.tile / len);
                let (values, count) = worker.advance_rows(len, size, most * len);
                let rows = if count == len { 1 } else { count / len };
                let found = partials.values + at * size;
                // SAFETY: the worker gave `count` elements, and these partial results are ours.
                unsafe {
                    self.folds.rows.unary((found, rows), (values, count));
                    if let Some(indices) = partials.indices
                        && (leaves == 1 || self.leads(&mut best, found))
                    {
                        let indices =
                            std::slice::from_raw_parts_mut((indices as *mut i64).add(at), rows);
                        extremes::locate(self.dtype, indices, found, values, len, leaf * ROW_LEAF);
                    }
                }
                at += rows;
                (leaf, best) = if leaf + rows >= leaves { (0, None) } else { (leaf + rows, best) };
            }
        };
        threads.share(self.results * leaves, nanoseconds, &|range| {
            // SAFETY: the caller's contract, and tasks have leaves of their own.
            unsafe { Worker::with(&self.plan, |worker| task(worker, range.start, range.end)) }
        });
    }

    /// Whether a leaf's extreme may beat the `best` of those before it, which is brought up to
    /// date. If not, nobody will ask where it is.
    unsafe fn leads(&self, best: &mut Option<u64>, extreme: usize) -> bool {
        let before = *best;
        let address = std::ptr::from_mut(best.get_or_insert(0)) as usize;
        // SAFETY: the caller vouches for the extreme, which as a real number fits a `u64`.
        unsafe {
            match before {
                None => copy::bytes(address, extreme, self.dtype.size()),
                Some(_) => self.folds.accumulate.unary((address, 1), (extreme, 1)),
            }
        }
        *best != before
    }

    /// Gives the partial results as a matrix with a column for each result.
    unsafe fn columns(&self, partials: Partials, threads: &dyn Threads) {
        let width = self.results * rows_abreast(self.reducer, self.results, self.len);
        let total = self.results * self.len;
        let (rows, strips) = (total.div_ceil(width), width.div_ceil(STRIP));
        let points = width.min(STRIP) * rows.min(COLUMN_LEAF);
        let task = |worker: &mut Worker, leaf: usize, strip: usize| {
            let columns = part(strip, STRIP, width);
            for row in part(leaf, COLUMN_LEAF, rows) {
                let (mut column, end) = (columns.start, columns.end.min(total - row * width));
                worker.seek(row * width + column);
                while column < end {
                    let values = worker.advance(end - column);
                    // SAFETY: this strip of this leaf's partial results is ours.
                    unsafe {
                        self.accumulate(partials, leaf * width + column, values, row, worker.spare)
                    };
                    column += values.1;
                }
            }
        };
        let nanoseconds = points as f32 * (self.plan.nanoseconds + 0.2);
        threads.share(rows.div_ceil(COLUMN_LEAF) * strips, nanoseconds, &|range| {
            // SAFETY: the caller's contract, and tasks have strips of their own.
            unsafe {
                Worker::with(&self.plan, |worker| {
                    range.for_each(|at| task(worker, at / strips, at % strips))
                });
            }
        });
    }

    /// Combines a piece of `row` into the partial results from number `at` on.
    unsafe fn accumulate(
        &self,
        partials: Partials,
        at: usize,
        values: (usize, usize),
        row: usize,
        spare: usize,
    ) {
        let (size, count) = (self.dtype.size(), values.1);
        let (totals, first) = (partials.values + at * size, row.is_multiple_of(COLUMN_LEAF));
        // SAFETY: the caller vouches for `count` values and results, and for a tile at `spare`.
        unsafe {
            if first {
                copy::bytes(totals, values.0, count * size);
            } else {
                if partials.indices.is_some() {
                    copy::bytes(spare, totals, count * size);
                }
                self.folds.accumulate.unary((totals, count), values);
            }
            if let Some(indices) = partials.indices {
                let indices = std::slice::from_raw_parts_mut((indices as *mut i64).add(at), count);
                match first {
                    true => indices.fill(row as i64),
                    false => extremes::mark(self.dtype, indices, spare, totals, row),
                }
            }
        }
    }

    /// Reduces the partial results of which each result has `leaves`.
    unsafe fn finish(
        &self,
        partials: Partials,
        leaves: usize,
        walk: Walk,
        output: usize,
        threads: &dyn Threads,
    ) -> Result<(), OutOfMemory> {
        let pitch = if walk == Walk::Rows { [leaves, 1] } else { [1, self.results] };
        let strides = pitch.map(|elements| (elements * self.dtype.size()) as isize);
        let mut program = Program::default();
        let value = program.push(Expr::Load(0), self.dtype);
        program.reduction = Some(Reduction { reducer: self.reducer, value, slot: 1, walk });
        let launch = Launch {
            shape: smallvec![self.results, leaves],
            reduced: 1,
            bindings: smallvec![
                Binding { address: partials.values, strides: strides[..].into() },
                Binding { address: output, strides: smallvec![0; 2] },
            ],
            scalars: smallvec![],
        };
        // SAFETY: the first pass wrote every partial value and each winner's index.
        unsafe {
            crate::run(&program, &launch, threads)?;
            // An index so far is that of the winning leaf.
            if let Some(indices) = partials.indices {
                let winners = std::slice::from_raw_parts_mut(output as *mut i64, self.results);
                for (result, winner) in winners.iter_mut().enumerate() {
                    *winner = *(indices as *const i64)
                        .add(result * pitch[0] + *winner as usize * pitch[1]);
                }
            }
        }
        Ok(())
    }
}
