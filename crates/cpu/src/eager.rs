//! Runs one small operation at once on the calling thread, with no program and no plan.
//!
//! An operand that is not contiguous, or not of the loop's type, is first copied to scratch memory.
//! The loops are those of fused programs, so the bits are the same.

use std::convert::identity;
use std::mem::MaybeUninit;
use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::LazyLock;

use anyq_ir::{AxisOrder, DType, Op, Reducer, Signature, Value, Walk, is_c_ordered, memory_order};
use smallvec::SmallVec;

use crate::buffer::{Buffer, LINE, OutOfMemory};
use crate::copy::{self, Dimension, Transfer, with_size};
use crate::loops::{Loop, TABLE, stopover, widens};
use crate::reduce::{run_in_memory, walk_for};

/// The most elements of an operation that an [`Executor`] takes.
pub const SMALL: usize = 4096;
/// Three inputs and an output each alternate between two areas while they are converted.
const AREAS: usize = 8;

/// Elements in the host's memory. They broadcast to the shape of the operation.
#[derive(Clone, Copy, Debug)]
pub struct Strided<'a> {
    /// Where the element at the origin is.
    pub address: usize,
    /// The type of the elements.
    pub dtype: DType,
    /// The extents.
    pub shape: &'a [usize],
    /// The bytes between neighbours along each axis.
    pub strides: &'a [isize],
}

impl<'a> From<&'a Value> for Strided<'a> {
    #[inline]
    fn from(value: &'a Value) -> Self {
        let address = value.as_bytes().as_ptr() as usize;
        Self { address, dtype: value.dtype(), shape: &[], strides: &[] }
    }
}

impl Strided<'_> {
    #[inline(always)]
    fn size(&self) -> usize {
        anyq_ir::size_of_shape(self.shape)
    }

    #[inline]
    fn is_contiguous(&self) -> bool {
        is_c_ordered(self.shape, self.strides, self.dtype.size())
    }
}

/// Positions along one axis of an indexed array.
#[derive(Clone, Copy, Debug)]
pub struct Positions<'a> {
    /// Integers, which count from the end if they are negative.
    pub values: Strided<'a>,
    /// The extent of the axis.
    pub extent: usize,
    /// The stride of the axis.
    pub stride: isize,
}

/// The elements that index arrays select. Their shape is that of `view`, with `shape` inserted
/// before its axis number `axis`.
#[derive(Clone, Copy, Debug)]
pub struct Picked<'a> {
    /// The axes that are not indexed, at position 0 of those that are.
    pub view: Strided<'a>,
    /// One entry for each indexed axis.
    pub positions: &'a [Positions<'a>],
    /// The shape to which the positions broadcast.
    pub shape: &'a [usize],
    /// Where that shape goes.
    pub axis: usize,
}

/// Entry number `.0` of [`Picked::positions`] holds the position `.1`, which its axis lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfRange(pub usize, pub i128);

/// The points of an operation, in the order in which they are visited.
#[derive(Clone, Copy)]
struct Space<'a> {
    shape: &'a [usize],
    /// The axes from the slowest to the fastest, unless that is C order.
    order: Option<&'a [usize]>,
    count: usize,
}

impl<'a> Space<'a> {
    #[inline]
    fn new(shape: &'a [usize]) -> Self {
        Self { shape, order: None, count: anyq_ir::size_of_shape(shape) }
    }

    /// How `operand` steps through the points, with neighbouring axes merged where they can be.
    #[inline]
    fn dimensions(&self, operand: &Strided<'_>, dimensions: &mut SmallVec<[Dimension; 4]>) {
        let added = self.shape.len() - operand.shape.len();
        for at in 0..self.shape.len() {
            let axis = self.order.map_or(at, |order| order[at]);
            let stride = match axis.checked_sub(added) {
                Some(own) if operand.shape[own] > 1 => operand.strides[own],
                _ => 0,
            };
            match (self.shape[axis], dimensions.last_mut()) {
                (1, _) => {}
                (extent, Some(last)) if last.1 == stride.wrapping_mul(extent as isize) => {
                    *last = (last.0 * extent, stride);
                }
                (extent, _) => dimensions.push((extent, stride)),
            }
        }
    }

    /// Whether `operand` has one element for each point, and they follow one another.
    #[inline(always)]
    fn is_dense(&self, operand: &Strided<'_>) -> bool {
        match (operand.shape, operand.strides, self.order) {
            (&[len], &[stride], None) => {
                len == self.count && (stride == operand.dtype.size() as isize || len == 1)
            }
            (.., None) => operand.is_contiguous() && operand.size() == self.count,
            _ => self.is_dense_in_order(operand),
        }
    }

    #[inline(never)]
    fn is_dense_in_order(&self, operand: &Strided<'_>) -> bool {
        let mut dimensions = SmallVec::new();
        self.dimensions(operand, &mut dimensions);
        dimensions[..] == [(self.count, operand.dtype.size() as isize)]
    }

    /// Moves the elements of `operand` to or from the area at `area`.
    ///
    /// # Safety
    /// Both are valid for every point, and do not overlap.
    #[inline(never)]
    unsafe fn transfer(&self, transfer: Transfer, area: usize, operand: &Strided<'_>) {
        let mut dimensions = SmallVec::new();
        self.dimensions(operand, &mut dimensions);
        // SAFETY: the dimensions lead to the operand's own elements, one for each point.
        unsafe { transfer.run(area, operand.address, &dimensions) };
    }
}

/// Contiguous elements: their address, their number and their type.
#[derive(Clone, Copy)]
struct Run(usize, usize, DType);

/// Two areas of scratch memory, each large enough for every point.
#[derive(Clone, Copy)]
struct Pair([usize; 2]);

impl Pair {
    /// Pair number `index` in the scratch memory at `scratch`, for `count` points.
    #[inline]
    fn new(scratch: usize, index: usize, count: usize) -> Self {
        let pitch = area_bytes(count);
        Self([scratch + 2 * index * pitch, scratch + (2 * index + 1) * pitch])
    }

    /// An area that `run` is not in.
    #[inline]
    fn other(self, run: Run) -> usize {
        self.0[usize::from(run.0 == self.0[0])]
    }

    /// `run` as `dtype`. The last conversion writes to `target`, if there is one.
    ///
    /// # Safety
    /// The run is valid, and the target is valid for it and overlaps nothing.
    #[inline(always)]
    unsafe fn convert(self, run: Run, dtype: DType, target: Option<usize>) -> Run {
        // SAFETY: the contracts are the same.
        if run.2 == dtype { run } else { unsafe { self.cast(run, dtype, target) } }
    }

    /// # Safety
    /// That of [`convert`](Self::convert).
    #[inline(never)]
    unsafe fn cast(self, mut run: Run, dtype: DType, target: Option<usize>) -> Run {
        while run.2 != dtype {
            let mut next = dtype;
            while let Some(between) = stopover(run.2, next) {
                next = between;
            }
            let to = target.filter(|_| next == dtype).unwrap_or(self.other(run));
            // SAFETY: the loop is for these two types, and its output is apart from its input.
            unsafe { TABLE.casts.get(run.2, next).unary((to, run.1), (run.0, run.1)) };
            run = Run(to, run.1, next);
        }
        run
    }

    /// The elements of `operand` as `dtype`: one for each point, or just one if it has no more.
    ///
    /// # Safety
    /// The operand is valid.
    #[inline(always)]
    unsafe fn load(self, space: &Space<'_>, operand: &Strided<'_>, dtype: DType) -> Run {
        let mut run = Run(operand.address, space.count, operand.dtype);
        if operand.size() == 1 {
            run.1 = 1;
        } else if !space.is_dense(operand) {
            run.0 = self.0[0];
            // SAFETY: the area holds every point, and is no operand's memory.
            unsafe { space.transfer(Transfer::Load(operand.dtype.size()), run.0, operand) };
        }
        // SAFETY: the run is the operand or its copy.
        unsafe { self.convert(run, dtype, None) }
    }

    /// `run`, repeated to `count` elements if it has only one.
    ///
    /// # Safety
    /// The run is valid.
    #[inline(always)]
    unsafe fn spread(self, run: Run, count: usize) -> Run {
        if run.1 == count {
            return run;
        }
        // SAFETY: the other area holds every point.
        unsafe { copy::splat(run.2.size(), self.other(run), run.0, count) };
        Run(self.other(run), count, run.2)
    }

    /// Writes `run`, converted, to `output`.
    ///
    /// # Safety
    /// Both are valid, and they do not overlap unless they are the same elements.
    #[inline]
    unsafe fn store(self, space: &Space<'_>, run: Run, output: &Strided<'_>) {
        let (dense, size) = (space.is_dense(output), output.dtype.size());
        let target = (dense && run.1 == space.count).then_some(output.address);
        // SAFETY: a target is given only where it has the run's length; runs are valid throughout.
        unsafe {
            let run = self.convert(run, output.dtype, target);
            match (dense, run.1 == space.count) {
                _ if run.0 == output.address && run.1 == space.count => {}
                (true, true) => copy::bytes(output.address, run.0, run.1 * size),
                (true, false) => copy::splat(size, output.address, run.0, space.count),
                (false, _) => {
                    space.transfer(Transfer::Store(size), self.spread(run, space.count).0, output);
                }
            }
        }
    }
}

/// A line more keeps the same element of two areas out of the same set of the cache.
const fn area_bytes(count: usize) -> usize {
    (16 * count).next_multiple_of(LINE) + LINE
}

/// Runs small operations. It owns their scratch memory.
pub struct Executor {
    _memory: Buffer,
    /// The address of that memory.
    scratch: usize,
}

impl Executor {
    /// An executor, unless there is no memory for it.
    pub fn new() -> Result<Self, OutOfMemory> {
        let mut memory = Buffer::new(AREAS * area_bytes(SMALL))?;
        Ok(Self { scratch: memory.address(), _memory: memory })
    }

    /// Writes `operation` of `inputs` to `output`, or with `None`, copies the only input. Types are
    /// converted on the way in and out.
    ///
    /// # Safety
    /// The operands are valid. The output has 1 to [`SMALL`] elements, the inputs broadcast to its
    /// shape, and each of them either has its very elements or does not overlap it.
    #[inline]
    pub unsafe fn apply(
        &mut self,
        operation: Option<(Op, &Signature)>,
        inputs: &[Strided<'_>],
        output: &Strided<'_>,
    ) {
        let order;
        let mut space = Space::new(output.shape);
        if output.shape.len() > 1 && !output.strides.is_sorted_by(|a, b| a >= b) {
            order = memory_order(output.strides);
            space.order = Some(&order[..]).filter(|_| space.count > 1);
        }
        // SAFETY: the scratch memory is sized for `SMALL` points; the rest is the caller's contract.
        unsafe { apply(self.scratch, &space, operation, inputs, output) }
    }

    /// Combines the elements of `input`, as `dtype`, along the last `reduced` axes of `order`, with
    /// the bits that a fused program gives. The results go to `output`, in that order.
    ///
    /// # Safety
    /// The input is valid and has 1 to [`SMALL`] elements, and the output is valid for the results.
    #[inline]
    pub unsafe fn reduce(
        &mut self,
        (reducer, dtype, walk): (Reducer, DType, Walk),
        input: &Strided<'_>,
        (order, reduced): (Option<&[usize]>, usize),
        output: usize,
    ) -> Result<(), OutOfMemory> {
        let (mut space, kept) = (Space::new(input.shape), input.shape.len() - reduced);
        let results = (0..kept).map(|at| input.shape[order.map_or(at, |it| it[at])]).product();
        let turned: AxisOrder;
        let walk = walk_for(reducer, walk, results);
        space.order = order.filter(|it| !it.is_sorted());
        if walk == Walk::Columns {
            let axes = (kept..input.shape.len()).chain(0..kept);
            turned = axes.map(|at| order.map_or(at, |it| it[at])).collect();
            space.order = Some(&turned[..]).filter(|it| !it.is_sorted());
        }
        let counts = (reducer, input.dtype, dtype, walk)
            == (Reducer::Sum, DType::Bool, DType::I64, Walk::Rows);
        let work = if dtype == DType::F16 { DType::F32 } else { dtype };
        let [pair, spare] = [0, 1].map(|index| Pair::new(self.scratch, index, space.count));
        let len = if results == 1 { space.count } else { space.count / results };
        let found = if work == dtype || reducer.is_index() { output } else { spare.0[0] };
        // SAFETY: the elements are staged in the order of the walk, and an area holds all results.
        unsafe {
            let run = match counts {
                true => pair.load(&space, input, DType::Bool),
                false => pair.convert(pair.load(&space, input, dtype), work, None),
            };
            run_in_memory((reducer, work, walk, counts), [results, len], run.0, found)?;
            if found != output {
                spare.convert(Run(found, results, work), dtype, Some(output));
            }
        }
        Ok(())
    }

    /// The positions, in C order, of the elements of `mask` that are not zero.
    ///
    /// # Safety
    /// The mask is valid, and has 1 to [`SMALL`] elements.
    pub unsafe fn nonzero(&mut self, mask: &Strided<'_>) -> &[i64] {
        let (scratch, space) = (self.scratch, Space::new(mask.shape));
        let positions = Pair::new(scratch, 1, space.count).0[0] as *mut i64;
        let mut found = 0;
        // SAFETY: the area holds a position for each element, and `found` of them are written.
        unsafe {
            let run = Pair::new(scratch, 0, space.count).load(&space, mask, DType::Bool);
            for (at, &truth) in from_raw_parts(run.0 as *const u8, run.1).iter().enumerate() {
                positions.add(found).write(at as i64);
                found += usize::from(truth != 0);
            }
            from_raw_parts(positions, found)
        }
    }

    /// Copies the elements that `picked` selects, in C order, to the memory at `output`.
    ///
    /// # Safety
    /// All operands are valid, the output overlaps none, and 1 to [`SMALL`] elements are selected.
    pub unsafe fn gather(&mut self, picked: &Picked<'_>, output: usize) -> Result<(), OutOfRange> {
        // SAFETY: each pair of addresses is of selected elements and of their place in the output.
        unsafe { self.move_picked::<false>(picked, output) }
    }

    /// Writes `values`, which broadcast to `shape`, the shape of what `picked` selects, to those
    /// elements in C order. If a position is out of range, nothing is written.
    ///
    /// # Safety
    /// All operands are valid, and 1 to [`SMALL`] elements are selected. Operands may overlap.
    pub unsafe fn scatter(
        &mut self,
        picked: &Picked<'_>,
        shape: &[usize],
        values: &Strided<'_>,
    ) -> Result<(), OutOfRange> {
        let (space, dtype) = (Space::new(shape), picked.view.dtype);
        let pair = Pair::new(self.scratch, 3, space.count);
        // SAFETY: the values are copied to the last pair of areas, which `move_picked` leaves alone.
        unsafe {
            let mut run = pair.spread(pair.load(&space, values, dtype), space.count);
            if run.0 == values.address {
                copy::bytes(pair.0[0], run.0, run.1 * dtype.size());
                run.0 = pair.0[0];
            }
            self.move_picked::<true>(picked, run.0)
        }
    }

    /// Checks every position, and then copies the selected elements to the contiguous memory at
    /// `dense`, or if it is to `WRITE`, from there.
    ///
    /// # Safety
    /// That of [`gather`](Self::gather).
    #[inline]
    unsafe fn move_picked<const WRITE: bool>(
        &mut self,
        picked: &Picked<'_>,
        mut dense: usize,
    ) -> Result<(), OutOfRange> {
        let (Picked { view, axis, .. }, space) = (*picked, Space::new(picked.shape));
        let pair = |index| Pair::new(self.scratch, index, space.count * view.size());
        // SAFETY: the area holds an offset for each point, and is zeroed before it is borrowed.
        let offsets = unsafe {
            (pair(1).0[0] as *mut isize).write_bytes(0, space.count);
            from_raw_parts_mut(pair(1).0[0] as *mut isize, space.count)
        };
        for (number, &Positions { values, extent, stride }) in picked.positions.iter().enumerate() {
            // SAFETY: the positions are valid, and are loaded as one `i64` for each point.
            let positions = unsafe {
                let run = pair(0).spread(pair(0).load(&space, &values, DType::I64), space.count);
                from_raw_parts(run.0 as *const i64, space.count)
            };
            let signed = values.dtype != DType::U64;
            for (offset, &position) in offsets.iter_mut().zip(positions) {
                let at = if position < 0 && signed { position + extent as i64 } else { position };
                if at as u64 >= extent as u64 {
                    let whole = if signed { position.into() } else { (position as u64).into() };
                    return Err(OutOfRange(number, whole));
                }
                *offset += at as isize * stride;
            }
        }

        // The last axes are copied as one block if they are contiguous.
        let (mut block, mut end) = (view.dtype.size(), view.shape.len());
        while end > axis && (view.shape[end - 1] == 1 || view.strides[end - 1] == block as isize) {
            (block, end) = (block * view.shape[end - 1], end - 1);
        }
        let linear = |axes: std::ops::Range<usize>, area: usize| -> &[isize] {
            if axes.is_empty() {
                return &[0];
            }
            let (shape, strides) = (&view.shape[axes.clone()], &view.strides[axes]);
            let space = Space::new(shape);
            // SAFETY: the area holds an offset for each element of the view, and this writes them.
            unsafe {
                space.transfer(
                    Transfer::Index,
                    area,
                    &Strided { address: 0, shape, strides, ..view },
                );
                from_raw_parts(area as *const isize, space.count)
            }
        };
        let (before, after) = (linear(0..axis, pair(2).0[0]), linear(axis..end, pair(2).0[1]));
        let mut copy_all = identity(
            #[inline(always)]
            |bytes: usize| {
                let mut copy = |address: usize| {
                    let (to, from) = if WRITE { (address, dense) } else { (dense, address) };
                    // SAFETY: every position was checked, so the block is of the indexed array.
                    unsafe { copy::bytes(to, from, bytes) };
                    dense += bytes;
                };
                for start in before.iter().map(|&outer| view.address.wrapping_add_signed(outer)) {
                    let rows = offsets.iter().map(|&offset| start.wrapping_add_signed(offset));
                    if let [_] = after {
                        rows.for_each(&mut copy);
                    } else {
                        for row in rows {
                            after.iter().for_each(|&inner| copy(row.wrapping_add_signed(inner)));
                        }
                    }
                }
            },
        );
        match block == view.dtype.size() {
            true => with_size!(block, N => copy_all(N)),
            false => copy_all(block),
        }
        Ok(())
    }
}

/// See [`Executor::apply`].
///
/// # Safety
/// That of [`Executor::apply`], and the scratch memory has [`AREAS`] areas for the space.
#[inline(always)]
unsafe fn apply(
    scratch: usize,
    space: &Space<'_>,
    operation: Option<(Op, &Signature)>,
    inputs: &[Strided<'_>],
    output: &Strided<'_>,
) {
    let count = space.count;
    let pair = |index| Pair::new(scratch, index, count);
    let Some((op, signature)) = operation else {
        let input = &inputs[0];
        // SAFETY: the caller's contract. An input that overlaps the output has its very elements.
        return unsafe {
            if let ([to], [from], true) =
                (output.strides, input.strides, input.dtype == output.dtype)
            {
                let from = (input.address, if input.shape[0] == 1 { 0 } else { *from });
                copy::line(input.dtype.size(), (output.address, *to), from, count);
            } else if input.dtype == output.dtype
                && input.address != output.address
                && space.is_dense(output)
                && input.size() > 1
            {
                space.transfer(Transfer::Load(input.dtype.size()), output.address, input);
            } else {
                pair(0).store(space, pair(0).load(space, input, input.dtype), output);
            }
        };
    };
    let types = signature.inputs();
    let wide = |dtype| if widens(op, dtype) { DType::F32 } else { dtype };
    let loops = TABLE.get(op, types[0], types[1.min(types.len() - 1)]);
    let (mut body, mut slices) = (loops.plain, [(output.address, count); 3]);
    let mut direct = wide(signature.output) == output.dtype && signature.output == output.dtype;
    // SAFETY: each operand has areas of its own, the loop gets its own types and lengths, and it
    // writes straight to the output only if that is none of its inputs.
    unsafe {
        for (index, (input, &dtype)) in inputs.iter().zip(types).enumerate() {
            let mut run =
                pair(index).convert(pair(index).load(space, input, dtype), wide(dtype), None);
            match loops.scalar {
                Some(variants) if run.1 < count && slices[0].1 == count => body = variants[index],
                _ => run = pair(index).spread(run, count),
            }
            direct &= run.0 != output.address;
            slices[index] = (run.0, run.1);
        }
        if direct && space.is_dense(output) {
            return body.call((output.address, count), slices);
        }
        let run = Run(pair(3).0[0], count, wide(signature.output));
        body.call((run.0, count), slices);
        pair(3).store(space, pair(3).convert(run, signature.output, None), output);
    }
}

/// Sets each element of `output` to `start` plus the sum of coordinate times step.
///
/// # Safety
/// The output is valid, C-ordered and of `int64`, and there is a step for each of its axes.
pub unsafe fn index(start: i64, steps: &[isize], output: &Strided<'_>) {
    let positions = Strided { address: start as usize, strides: steps, ..*output };
    // SAFETY: the output has room for every point, and an index reads no memory.
    unsafe { Space::new(output.shape).transfer(Transfer::Index, output.address, &positions) }
}

/// `op` of single numbers, which are converted to the types of `signature`.
pub fn apply_to_values(op: Op, signature: &Signature, values: &[Value]) -> Value {
    assert_eq!(values.len(), op.arity());
    let mut scratch = MaybeUninit::<[u128; AREAS * area_bytes(1) / 16]>::uninit();
    let mut result = [0u64; 2];
    let address = result.as_mut_ptr() as usize;
    let output = Strided { address, dtype: signature.output, shape: &[], strides: &[] };
    let inputs = [0, values.len() / 2, values.len() - 1].map(|at| Strided::from(&values[at]));
    let (scratch, inputs) = (scratch.as_mut_ptr() as usize, &inputs[..values.len()]);
    // SAFETY: each operand is one element of a local variable, and the scratch is for one point.
    unsafe { apply(scratch, &Space::new(&[]), Some((op, signature)), inputs, &output) };
    Value::from_words(signature.output, result)
}

/// For each operation and type, the loop that takes numbers of that type as they are, and the
/// type of its result.
static PAIRS: LazyLock<Vec<[Option<(Loop, DType)>; DType::ALL.len()]>> = LazyLock::new(|| {
    let entry = |op: Op, dtype: DType| {
        let is_plain = op.arity() <= 2 && !widens(op, dtype);
        let signature =
            is_plain.then(|| op.resolve(&[dtype.into(); 2][..op.arity()], true).ok())??;
        let fits = signature.inputs().iter().all(|&input| input == dtype);
        fits.then(|| (TABLE.get(op, dtype, dtype).plain, signature.output))
    };
    Op::ALL.iter().map(|&op| DType::ALL.map(|dtype| entry(op, dtype))).collect()
});

/// `op` of two numbers, or of one that is given twice, if it is computed in their common type.
#[inline(always)]
pub fn apply_to_pair(op: Op, a: &Value, b: &Value) -> Option<Value> {
    let (body, dtype) =
        PAIRS[op as usize][a.dtype() as usize].filter(|_| a.dtype() == b.dtype())?;
    let (mut result, operands) = ([0u64; 2], [a.words(), b.words()]);
    let [a, b] = [0, 1].map(|at| (operands[at].as_ptr() as usize, 1));
    // SAFETY: the loop is for these types, and each slice is one element in a variable of its own.
    unsafe { body.call((result.as_mut_ptr() as usize, 1), [a, b, b]) };
    Some(Value::from_words(dtype, result))
}
