//! Programs with a reduction.
//!
//! The elements of each result are cut into leaves of a fixed length. If there are several, their
//! partial results are reduced in the same way, so the tree depends on the counts alone.

use std::slice::from_raw_parts_mut;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyq_ir::{ArrayProgram, DType, Expr, Instruction, Launch, Reducer, Reduction, Walk};

use crate::buffer::{LINE, OutOfMemory, with_scratch};
use crate::loops::{Folds, TABLE};
use crate::plan::MIN_TILE;
use crate::plan::strides::pitch;
use crate::threads::{Alone, part};
use crate::tiling::Tiling;
use crate::worker::Worker;
use crate::{Threads, copy, extremes};

/// The elements in a leaf of a row.
const ROW_LEAF: usize = MIN_TILE;
/// The elements in a leaf of a column.
const COLUMN_LEAF: usize = 64;
/// The most columns that are accumulated together.
const STRIP: usize = 2048;
/// With fewer columns than this, indices are found a row at a time, and values several abreast.
const FEW_COLUMNS: usize = 32;
/// The columns that rows abreast make up together.
const ABREAST: usize = 128;

/// The elements that are read from memory at a time.
const RUN: usize = 8192;

/// Where the elements come from: result after result for [`Walk::Rows`], and otherwise the first
/// of every result, then the second.
#[derive(Clone, Copy)]
enum ElementSource<'a> {
    /// They are at this address already.
    Memory(usize),
    Program(&'a Tiling<'a>),
}

/// One task's way through a [`ElementSource`].
enum Reader<'a, 'b> {
    Memory(usize),
    Program(&'a mut Worker<'b>),
}

/// Where a pass puts, for each leaf, its combined elements and the index of that value.
#[derive(Clone, Copy)]
struct Partials {
    values: usize,
    indices: Option<usize>,
}

/// One pass of a reduction.
#[derive(Clone, Copy)]
struct Pass<'a> {
    source: ElementSource<'a>,
    reducer: Reducer,
    walk: Walk,
    dtype: DType,
    /// Whether the elements are `bool`, and are summed as `dtype`. Only along rows.
    counts: bool,
    folds: &'a Folds,
    results: usize,
    /// The number of elements in each result.
    len: usize,
    threads: &'a dyn Threads,
}

/// See [`run`](crate::run).
pub unsafe fn run(
    program: &ArrayProgram,
    reduction: Reduction,
    launch: &Launch,
    threads: &dyn Threads,
) -> Result<(), OutOfMemory> {
    let Reduction { reducer, value, slot, .. } = reduction;
    let dtype = program.dtype(value);
    if dtype == DType::F16 {
        // SAFETY: the program and the launch are passed on as they came.
        return unsafe { run_widened(program, reduction, launch, threads) };
    }
    let (results, len) = launch.reduction_size();
    let walk = walk_for(reducer, reduction.walk, results);
    let folds = &TABLE.folds(reducer.op(), dtype);
    let truths = if walk == Walk::Rows { counted(program, reduction) } else { None };
    let (program, counts) = (truths.as_ref().unwrap_or(program), truths.is_some());
    let reduce = |source: ElementSource<'_>| {
        let pass = Pass { source, reducer, walk, dtype, counts, folds, results, len, threads };
        let stops = matches!(reducer, Reducer::Any | Reducer::All) && program.stores.is_empty();
        let output = launch.bindings[usize::from(slot)].address;
        // SAFETY: the source gives the launch's points, and the binding holds its results.
        unsafe {
            if stops && results == 1 {
                pass.decide(output);
                return Ok(());
            }
            pass.reduce(output)
        }
    };
    match (in_memory(program, launch, walk), walk) {
        (Some(address), _) => reduce(ElementSource::Memory(address)),
        (None, Walk::Rows) => {
            Tiling::with(program, launch, |it| reduce(ElementSource::Program(it)))
        }
        (None, Walk::Columns) => {
            Tiling::with(program, &reduced_first(launch), |it| reduce(ElementSource::Program(it)))
        }
    }
}

/// Reduces contiguous elements on this thread, as [`run`] would a launch with so many `results` of
/// `len` elements. They are of `dtype`, which is not `float16`, or if this `counts` them, `bool`.
///
/// # Safety
/// The elements and the output are valid. The walk is that of [`walk_for`], along rows if it counts.
#[inline]
pub(crate) unsafe fn run_in_memory(
    (reducer, dtype, walk, counts): (Reducer, DType, Walk, bool),
    [results, len]: [usize; 2],
    elements: usize,
    output: usize,
) -> Result<(), OutOfMemory> {
    let (source, folds) = (ElementSource::Memory(elements), &TABLE.folds(reducer.op(), dtype));
    // SAFETY: the elements are one row, or else the pass gets all that the caller vouches for.
    unsafe {
        // Rows that are one leaf, or whose order does not matter, need no partial results.
        if walk == Walk::Rows && results == 1 && (len <= ROW_LEAF || counts) {
            let (fold, mut extreme) = (if counts { TABLE.count } else { folds.rows }, [0u64; 2]);
            let found = if reducer.is_index() { extreme.as_mut_ptr() as usize } else { output };
            fold.unary((found, 1), (elements, len));
            if reducer.is_index() {
                extremes::locate(
                    dtype,
                    from_raw_parts_mut(output as _, 1),
                    found,
                    elements,
                    len,
                    0,
                );
            }
            return Ok(());
        }
        Pass { source, reducer, walk, dtype, counts, folds, results, len, threads: &Alone }
            .reduce(output)
    }
}

/// The walk that is taken for so many `results`, when the layout suggests `walk`.
#[inline]
pub(crate) fn walk_for(reducer: Reducer, walk: Walk, results: usize) -> Walk {
    if results < if reducer.is_index() { FEW_COLUMNS } else { 2 } { Walk::Rows } else { walk }
}

/// The program without its last step, if that converts truth values only for their sum.
#[inline]
fn counted(program: &ArrayProgram, reduction: Reduction) -> Option<ArrayProgram> {
    let last = program.instructions.len() - 1;
    let Instruction { expr: Expr::Cast(value), dtype: DType::I64 } = program.instructions[last]
    else {
        return None;
    };
    let summed = reduction.reducer == Reducer::Sum && usize::from(reduction.value) == last;
    let stored = program.stores.iter().any(|store| store.value == reduction.value);
    (summed && !stored && program.dtype(value) == DType::Bool).then(|| ArrayProgram {
        instructions: program.instructions[..last].into(),
        stores: program.stores.clone(),
        reduction: Some(Reduction { value, ..reduction }),
    })
}

/// The address of the elements, if the program only loads them and they lie in the walk's order.
#[inline]
fn in_memory(program: &ArrayProgram, launch: &Launch, walk: Walk) -> Option<usize> {
    let ([instruction], []) = (&program.instructions[..], &program.stores[..]) else { return None };
    let Expr::Load(slot) = instruction.expr else { return None };
    let (binding, size) = (&launch.bindings[usize::from(slot)], instruction.dtype.size() as isize);
    let ordered = match (walk, &launch.shape[..], &binding.strides[..]) {
        (Walk::Rows, shape, strides) => pitch(shape, strides) == Some(size),
        (Walk::Columns, &[results, _], &[across, down]) => {
            across == size && down == size * results as isize
        }
        _ => false,
    };
    ordered.then_some(binding.address)
}

/// Reduces `float16` elements as `float32` ones, which is exact for the reducers that take them.
#[cold]
unsafe fn run_widened(
    program: &ArrayProgram,
    reduction: Reduction,
    launch: &Launch,
    threads: &dyn Threads,
) -> Result<(), OutOfMemory> {
    let (mut program, mut launch) = (program.clone(), launch.clone());
    let value = program.push(Expr::Cast(reduction.value), DType::F32);
    let reduction = Reduction { value, ..reduction };
    program.reduction = Some(reduction);
    let results = launch.reduction_size().0;
    with_scratch(4 * results, |wide| {
        let output = &mut launch.bindings[usize::from(reduction.slot)].address;
        let narrow = (!reduction.reducer.is_index()).then(|| std::mem::replace(output, wide));
        // SAFETY: only the results have moved, to scratch memory that holds them all.
        unsafe {
            run(&program, reduction, &launch, threads)?;
            if let Some(narrow) = narrow {
                TABLE.casts.get(DType::F32, DType::F16).unary((narrow, results), (wide, results));
            }
        }
        Ok(())
    })
}

/// The launch with its reduced dimensions moved to the front.
fn reduced_first(launch: &Launch) -> Launch {
    let mut turned = launch.clone();
    for _ in 0..launch.reduced {
        turn(&mut turned.shape);
        turned.bindings.iter_mut().for_each(|binding| turn(&mut binding.strides));
    }
    turned
}

/// Moves the last item to the front; for so few, quicker than `rotate_right`.
#[inline]
fn turn<T>(items: &mut [T]) {
    (1..items.len()).for_each(|at| items.swap(0, at));
}

impl Reader<'_, '_> {
    /// The address and the number of up to `limit` elements of `size` bytes from `point` on.
    #[inline]
    fn read(&mut self, point: usize, limit: usize, size: usize) -> (usize, usize) {
        match self {
            Self::Memory(address) => (*address + point * size, limit),
            Self::Program(worker) => {
                worker.seek(point);
                worker.advance(limit)
            }
        }
    }
}

impl Pass<'_> {
    /// Writes the results to `output`.
    ///
    /// # Safety
    /// The source is valid, and so is the output for all results.
    unsafe fn reduce(&self, output: usize) -> Result<(), OutOfMemory> {
        let (abreast, leaves) = match self.walk {
            Walk::Rows => (1, self.len.div_ceil(ROW_LEAF)),
            Walk::Columns if self.results >= FEW_COLUMNS => (1, self.len.div_ceil(COLUMN_LEAF)),
            Walk::Columns => {
                // So many rows are accumulated side by side, as one long row.
                let abreast = (ABREAST / self.results).min(self.len / 16).max(1);
                let leaf = abreast * COLUMN_LEAF;
                (abreast, self.len / leaf * abreast + abreast.min(self.len % leaf))
            }
        };
        // SAFETY: each caller below gives room for a partial result of every leaf.
        let first_pass = |partials| unsafe {
            match self.walk {
                Walk::Rows => self.rows(partials, leaves),
                Walk::Columns => self.columns(partials, abreast * self.results),
            }
        };
        let is_index = self.reducer.is_index();
        if leaves == 1 && !is_index {
            first_pass(Partials { values: output, indices: None });
            return Ok(());
        }
        let values_bytes = (self.results * leaves * self.dtype.size()).next_multiple_of(LINE);
        let indices_bytes = if is_index && leaves > 1 { self.results * leaves * 8 } else { 0 };
        with_scratch(values_bytes + indices_bytes, |values| {
            let indices = if leaves == 1 { output } else { values + values_bytes };
            first_pass(Partials { values, indices: is_index.then_some(indices) });
            if leaves == 1 {
                return Ok(());
            }
            // SAFETY: the first pass wrote every partial value, and the index of each that can win.
            unsafe {
                Pass { source: ElementSource::Memory(values), len: leaves, counts: false, ..*self }
                    .reduce(output)?;
                // An index so far is that of the winning leaf.
                let pitch = if self.walk == Walk::Rows { [leaves, 1] } else { [1, self.results] };
                for result in if is_index { 0..self.results } else { 0..0 } {
                    let winner = (output as *mut i64).add(result);
                    let at = result * pitch[0] + *winner as usize * pitch[1];
                    *winner = *(indices as *const i64).add(at);
                }
            }
            Ok(())
        })
    }

    /// Writes whether any or all of the elements are true, and stops reading once that is known.
    ///
    /// # Safety
    /// The source is valid and stores nothing, and the output is valid for one result.
    unsafe fn decide(&self, output: usize) {
        let (decisive, decided) = (self.reducer == Reducer::Any, AtomicBool::new(false));
        let task = |reader: &mut Reader<'_, '_>, start: usize, end: usize| {
            let (mut point, end) = (start * RUN, self.len.min(end * RUN));
            while point < end && !decided.load(Relaxed) {
                let (values, mut found) = (reader.read(point, RUN.min(end - point), 1), 0u8);
                // SAFETY: the reader gave these elements, and the result is one byte.
                unsafe { self.folds.rows.unary((&raw mut found as usize, 1), values) };
                if (found != 0) == decisive {
                    decided.store(true, Relaxed);
                }
                point += values.1;
            }
        };
        // SAFETY: the caller vouches for the output, and tasks have elements of their own.
        unsafe {
            // The answer is often near the start, and is then not worth waking a thread for.
            Pass { threads: &Alone, ..*self }.share(1, RUN, task);
            if self.len > RUN && !decided.load(Relaxed) {
                let rest = self.len.div_ceil(RUN) - 1;
                self.share(rest, RUN, |reader, start, end| task(reader, start + 1, end + 1));
            }
            *(output as *mut bool) = decided.load(Relaxed) == decisive;
        }
    }

    /// Calls `task` on ranges that make up `0..items`, each of which reads about `points` elements.
    ///
    /// # Safety
    /// The source is valid, and no element is read twice.
    #[inline]
    unsafe fn share(
        &self,
        items: usize,
        points: usize,
        task: impl Fn(&mut Reader<'_, '_>, usize, usize) + Sync,
    ) {
        let size = if self.counts { 1 } else { self.dtype.size() };
        let folding = size as f32 / if self.reducer.is_index() { 40.0 } else { 80.0 };
        let each = match self.source {
            ElementSource::Memory(_) => folding,
            ElementSource::Program(tiling) => folding + tiling.plan.code.nanoseconds,
        };
        self.threads.share(items, points as f32 * each + 2.0, &|range| match self.source {
            ElementSource::Memory(address) => {
                task(&mut Reader::Memory(address), range.start, range.end)
            }
            // SAFETY: the tiling is valid, and each point is read, and so run, once.
            ElementSource::Program(tiling) => unsafe {
                Worker::with(tiling, |it| task(&mut Reader::Program(it), range.start, range.end));
            },
        });
    }

    /// Gives the partial results as a matrix with a row of `leaves` for each result.
    unsafe fn rows(&self, partials: Partials, leaves: usize) {
        let size = self.dtype.size();
        let (fold, read) = if self.counts { (TABLE.count, 1) } else { (self.folds.rows, size) };
        let (is_line, capacity) = match self.source {
            ElementSource::Memory(_) => (true, RUN),
            ElementSource::Program(tiling) => (tiling.launch.reduced == 1, tiling.tile),
        };
        let task = |reader: &mut Reader<'_, '_>, mut at: usize, end: usize| {
            let (result, mut leaf) = if at == 0 { (0, 0) } else { (at / leaves, at % leaves) };
            let (mut point, mut best) = (result * self.len + leaf * ROW_LEAF, None);
            while at < end {
                let len = part(leaf, ROW_LEAF, self.len).len();
                // Whole leaves of one line can be taken together.
                let alike = match leaves {
                    1 => end - at,
                    _ if is_line => (self.len / ROW_LEAF).saturating_sub(leaf).max(1).min(end - at),
                    _ => 1,
                };
                let most = if alike * len <= capacity { alike } else { capacity / len };
                let (values, count) = match reader {
                    Reader::Memory(_) => reader.read(point, most * len, read),
                    Reader::Program(worker) => {
                        worker.seek(point);
                        worker.advance_rows(len, read, most * len)
                    }
                };
                let rows = if count == most * len { most } else { count / len };
                let found = partials.values + at * size;
                // SAFETY: the reader gave `count` elements, and these partial results are ours.
                unsafe {
                    fold.unary((found, rows), (values, count));
                    if let Some(indices) = partials.indices {
                        let indices = from_raw_parts_mut((indices as *mut i64).add(at), rows);
                        if leaves == 1 {
                            extremes::locate(self.dtype, indices, found, values, len, 0);
                        } else if let Some(row) = self.leader(&mut best, found, rows) {
                            let (found, values) = (found + row * size, values + row * len * size);
                            let (index, first) = (&mut indices[row..=row], (leaf + row) * ROW_LEAF);
                            extremes::locate(self.dtype, index, found, values, len, first);
                        }
                    }
                }
                (at, point) = (at + rows, point + count);
                (leaf, best) = if leaf + rows >= leaves { (0, None) } else { (leaf + rows, best) };
            }
        };
        // SAFETY: tasks have leaves of their own.
        unsafe { self.share(self.results * leaves, self.len.min(ROW_LEAF), task) };
    }

    /// Which of `count` leaves has the first of their best `extremes`, if that may beat the `best`
    /// of those before them, which is brought up to date. Nobody will ask where the others are.
    unsafe fn leader(
        &self,
        best: &mut Option<u64>,
        extremes: usize,
        count: usize,
    ) -> Option<usize> {
        let (mut extreme, mut leader, before) = (0u64, [0], *best);
        let address = std::ptr::from_mut(&mut extreme) as usize;
        // SAFETY: the caller vouches for the extremes, and a real number fits a `u64`.
        unsafe {
            self.folds.rows.unary((address, 1), (extremes, count));
            match best {
                Some(best) => {
                    let best = std::ptr::from_mut(best) as usize;
                    self.folds.accumulate.unary((best, 1), (address, 1));
                }
                None => *best = Some(*(address as *const u64)),
            }
            if *best == before {
                return None;
            }
            extremes::locate(self.dtype, &mut leader, address, extremes, count, 0);
        }
        Some(leader[0] as usize)
    }

    /// Gives the partial results as a matrix with a column for each result. The elements are taken
    /// as rows of `width`, a multiple of the number of results; the last row may be shorter.
    unsafe fn columns(&self, partials: Partials, width: usize) {
        let (total, size) = (self.results * self.len, self.dtype.size());
        let rows = if width == self.results { self.len } else { total.div_ceil(width) };
        let strips = width.div_ceil(STRIP);
        let task = |reader: &mut Reader<'_, '_>, leaf: usize, strip: usize| {
            let (rows, columns) = (part(leaf, COLUMN_LEAF, rows), part(strip, STRIP, width));
            let (mut row, mut column) = (rows.start, columns.start);
            let (mut values, mut count) = (0, 0);
            while row < rows.end && row * width + column < total {
                if count == 0 {
                    // Where there is one strip, the rows of a leaf follow one another.
                    let end =
                        if strips == 1 { rows.end * width } else { row * width + columns.end };
                    let point = row * width + column;
                    (values, count) = reader.read(point, end.min(total) - point, size);
                }
                let len = count.min(columns.end - column);
                let alone = len < width || row == rows.start || partials.indices.is_some();
                let taken = if alone { 1 } else { count / width };
                // SAFETY: the reader gave these elements, and this strip of this leaf is ours.
                unsafe {
                    self.accumulate(partials, leaf * width + column, values, [taken, len], row)
                };
                (values, count) = (values + taken * len * size, count - taken * len);
                column += len;
                if column == columns.end {
                    (row, column) = (row + taken, columns.start);
                }
            }
        };
        let tasks = |reader: &mut Reader<'_, '_>, start: usize, end: usize| {
            for at in start..end {
                let (leaf, strip) = if strips == 1 { (at, 0) } else { (at / strips, at % strips) };
                task(reader, leaf, strip);
            }
        };
        let points = width.min(STRIP) * rows.min(COLUMN_LEAF);
        // SAFETY: tasks have strips of leaves of their own.
        unsafe { self.share(rows.div_ceil(COLUMN_LEAF) * strips, points, tasks) };
    }

    /// Combines `rows` of `len` values, of which the first is number `row`, into the partial
    /// results from number `at` on. There are several only after a leaf's first, and for no index.
    #[inline]
    unsafe fn accumulate(
        &self,
        partials: Partials,
        at: usize,
        values: usize,
        [rows, len]: [usize; 2],
        row: usize,
    ) {
        let totals = partials.values + at * self.dtype.size();
        // SAFETY: the caller vouches for the values, and for `len` partial results.
        unsafe {
            let indices = partials.indices.map(|it| (it as *mut i64).add(at));
            match (row.is_multiple_of(COLUMN_LEAF), indices) {
                (true, _) => {
                    copy::bytes(totals, values, len * self.dtype.size());
                    indices.inspect(|it| (0..len).for_each(|at| it.add(at).write(row as i64)));
                }
                (false, None) => self.folds.accumulate.unary((totals, len), (values, rows * len)),
                (false, Some(indices)) => {
                    let (indices, most) = (from_raw_parts_mut(indices, len), Reducer::ArgMax);
                    extremes::update(
                        self.dtype,
                        self.reducer == most,
                        indices,
                        totals,
                        values,
                        row,
                    );
                }
            }
        }
    }
}
