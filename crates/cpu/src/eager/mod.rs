//! Runs one small operation at once on the calling thread, with no program and no plan.
//!
//! An operand that is not contiguous, or not of the loop's type, is first copied to scratch memory.
//! The loops are those of fused programs, so the bits are the same.

mod numbers;
mod picking;

use std::mem::MaybeUninit;

use anyq_ir::{
    AxisOrder, DType, Layout, Op, OpSignature, Reducer, Shape, Value, Walk, is_c_ordered,
    memory_order,
};
use smallvec::SmallVec;

use crate::buffer::{AlignedBytes, LINE, OutOfMemory};
use crate::copy::{self, Dimension, TileCopy};
use crate::loops::{TABLE, stopover, widens};
use crate::reduce::{run_in_memory, walk_for};

pub use numbers::{NativeArithmetic, apply_to_pair};
pub use picking::{OutOfRange, Picked, Positions};

/// The most elements of an operation that an [`EagerExecutor`] takes.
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

    /// Copies the elements, however many they are, in C order to `bytes`.
    ///
    /// # Safety
    /// The elements are valid, and `bytes` is exactly as long as they are, and not empty.
    pub unsafe fn pack(&self, bytes: &mut [u8]) {
        let (load, to) = (TileCopy::Load(self.dtype.size()), bytes.as_mut_ptr() as usize);
        // SAFETY: the elements are valid, and fill `bytes` exactly. A mutable borrow overlaps
        // nothing.
        unsafe { IterationSpace::new(self.shape).transfer(load, to, self) }
    }
}

/// The points of an operation, in the order in which they are visited.
#[derive(Clone, Copy)]
struct IterationSpace<'a> {
    shape: &'a [usize],
    /// The axes from the slowest to the fastest, unless that is C order.
    order: Option<&'a [usize]>,
    count: usize,
}

impl<'a> IterationSpace<'a> {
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
    unsafe fn transfer(&self, transfer: TileCopy, area: usize, operand: &Strided<'_>) {
        let mut dimensions = SmallVec::new();
        self.dimensions(operand, &mut dimensions);
        // SAFETY: the dimensions lead to the operand's own elements, one for each point.
        unsafe { transfer.run(area, operand.address, &dimensions) };
    }
}

/// Contiguous elements: their address, their number and their type.
#[derive(Clone, Copy)]
struct ElementRun(usize, usize, DType);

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
    fn other(self, run: ElementRun) -> usize {
        self.0[usize::from(run.0 == self.0[0])]
    }

    /// `run` as `dtype`. The last conversion writes to `target`, if there is one.
    ///
    /// # Safety
    /// The run is valid, and the target is valid for it and overlaps nothing.
    #[inline(always)]
    unsafe fn convert(self, run: ElementRun, dtype: DType, target: Option<usize>) -> ElementRun {
        // SAFETY: the run is valid, and any target has space for it as `dtype` and overlaps
        // nothing.
        if run.2 == dtype { run } else { unsafe { self.cast(run, dtype, target) } }
    }

    /// # Safety
    /// That of [`convert`](Self::convert).
    #[inline(never)]
    unsafe fn cast(self, mut run: ElementRun, dtype: DType, target: Option<usize>) -> ElementRun {
        while run.2 != dtype {
            let mut next = dtype;
            while let Some(between) = stopover(run.2, next) {
                next = between;
            }
            let to = target.filter(|_| next == dtype).unwrap_or(self.other(run));
            // SAFETY: the loop is for these two types, and its output is apart from its input.
            unsafe { TABLE.casts.get(run.2, next).unary((to, run.1), (run.0, run.1)) };
            run = ElementRun(to, run.1, next);
        }
        run
    }

    /// The elements of `operand` as `dtype`: one for each point, or just one if it has no more.
    ///
    /// # Safety
    /// The operand is valid.
    #[inline(always)]
    unsafe fn load(
        self,
        space: &IterationSpace<'_>,
        operand: &Strided<'_>,
        dtype: DType,
    ) -> ElementRun {
        let mut run = ElementRun(operand.address, space.count, operand.dtype);
        if operand.size() == 1 {
            run.1 = 1;
        } else if !space.is_dense(operand) {
            run.0 = self.0[0];
            // SAFETY: the area holds every point, and is no operand's memory.
            unsafe { space.transfer(TileCopy::Load(operand.dtype.size()), run.0, operand) };
        }
        // SAFETY: the run is the operand or its copy.
        unsafe { self.convert(run, dtype, None) }
    }

    /// `run`, repeated to `count` elements if it has only one.
    ///
    /// # Safety
    /// The run is valid.
    #[inline(always)]
    unsafe fn spread(self, run: ElementRun, count: usize) -> ElementRun {
        if run.1 == count {
            return run;
        }
        // SAFETY: the other area holds every point.
        unsafe { copy::splat(run.2.size(), self.other(run), run.0, count) };
        ElementRun(self.other(run), count, run.2)
    }

    /// Writes `run`, converted, to `output`.
    ///
    /// # Safety
    /// Both are valid, and they do not overlap unless they are the same elements.
    #[inline]
    unsafe fn store(self, space: &IterationSpace<'_>, run: ElementRun, output: &Strided<'_>) {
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
                    space.transfer(TileCopy::Store(size), self.spread(run, space.count).0, output);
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
pub struct EagerExecutor {
    _memory: AlignedBytes,
    /// The address of that memory.
    scratch: usize,
}

impl EagerExecutor {
    /// An executor, unless there is no memory for it.
    pub fn new() -> Result<Self, OutOfMemory> {
        let mut memory = AlignedBytes::new((AREAS + 1) * area_bytes(SMALL))?;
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
        operation: Option<(Op, &OpSignature)>,
        inputs: &[Strided<'_>],
        output: &Strided<'_>,
    ) {
        let order;
        let mut space = IterationSpace::new(output.shape);
        if output.shape.len() > 1 && !output.strides.is_sorted_by(|a, b| a >= b) {
            order = memory_order(output.strides);
            space.order = Some(&order[..]).filter(|_| space.count > 1);
        }
        // SAFETY: the operands are valid, and have at most the `SMALL` points that the scratch
        // memory is sized for.
        unsafe { apply(self.scratch, &space, operation, inputs, output) }
    }

    /// As [`apply`](Self::apply), but all inputs are read before the output is written.
    ///
    /// # Safety
    /// That of [`apply`](Self::apply), except that the operands may overlap in any way.
    pub unsafe fn apply_overlapping(
        &mut self,
        operation: Option<(Op, &OpSignature)>,
        inputs: &[Strided<'_>],
        output: &Strided<'_>,
    ) {
        let Layout { strides, .. } = Layout::c_order(output.shape, output.dtype.size());
        let address = self.scratch + AREAS * area_bytes(anyq_ir::size_of_shape(output.shape));
        let between = Strided { address, strides: &strides, ..*output };
        // SAFETY: the area after those that `apply` uses holds every point, and is no operand's.
        unsafe {
            self.apply(operation, inputs, &between);
            self.apply(None, &[between], output);
        }
    }

    /// Copies `input` to `output`, moved along each axis by less than its extent. What leaves one
    /// end comes in at the other.
    ///
    /// # Safety
    /// The two are valid, do not overlap, and have one shape, of 1 to [`SMALL`] elements.
    pub unsafe fn roll(&mut self, shifts: &[usize], input: &Strided<'_>, output: &Strided<'_>) {
        let moved = || shifts.iter().copied().enumerate().filter(|&(_, shift)| shift > 0);
        // Along each axis that moves, a piece is either the part that wraps around or the rest.
        for piece in 0..1usize << moved().count() {
            let mut shape = Shape::from_slice(input.shape);
            let (mut from, mut to) = (input.address, output.address);
            for (bit, (axis, shift)) in moved().enumerate() {
                shape[axis] -= shift;
                if piece >> bit & 1 == 0 {
                    to = copy::step(to, shift, output.strides[axis]);
                } else {
                    from = copy::step(from, shape[axis], input.strides[axis]);
                    shape[axis] = shift;
                }
            }
            let [from, to] = [(from, input), (to, output)].map(|(address, whole)| Strided {
                address,
                shape: &shape,
                ..*whole
            });
            // SAFETY: each piece is a part of its operand, and is not empty.
            unsafe { self.apply(None, &[from], &to) };
        }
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
        let (mut space, kept) = (IterationSpace::new(input.shape), input.shape.len() - reduced);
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
                spare.convert(ElementRun(found, results, work), dtype, Some(output));
            }
        }
        Ok(())
    }
}

/// See [`EagerExecutor::apply`].
///
/// # Safety
/// That of [`EagerExecutor::apply`], and the scratch memory has [`AREAS`] areas for the space.
#[inline(always)]
unsafe fn apply(
    scratch: usize,
    space: &IterationSpace<'_>,
    operation: Option<(Op, &OpSignature)>,
    inputs: &[Strided<'_>],
    output: &Strided<'_>,
) {
    let count = space.count;
    let pair = |index| Pair::new(scratch, index, count);
    let Some((op, signature)) = operation else {
        let input = &inputs[0];
        // SAFETY: the operands are valid, and the scratch areas hold `count` elements. An input
        // that overlaps the output has its very elements.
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
                space.transfer(TileCopy::Load(input.dtype.size()), output.address, input);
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
        let run = ElementRun(pair(3).0[0], count, wide(signature.output));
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
    unsafe {
        IterationSpace::new(output.shape).transfer(TileCopy::Index, output.address, &positions)
    }
}

/// `op` of single numbers, which are converted to the types of `signature`.
pub fn apply_to_values(op: Op, signature: &OpSignature, values: &[Value]) -> Value {
    assert_eq!(values.len(), op.arity());
    let mut scratch = MaybeUninit::<[u128; AREAS * area_bytes(1) / 16]>::uninit();
    let mut result = [0u64; 2];
    let address = result.as_mut_ptr() as usize;
    let output = Strided { address, dtype: signature.output, shape: &[], strides: &[] };
    let inputs = [0, values.len() / 2, values.len() - 1].map(|at| Strided::from(&values[at]));
    let (scratch, inputs) = (scratch.as_mut_ptr() as usize, &inputs[..values.len()]);
    // SAFETY: each operand is one element of a local variable, and the scratch is for one point.
    unsafe { apply(scratch, &IterationSpace::new(&[]), Some((op, signature)), inputs, &output) };
    Value::from_words(signature.output, result)
}
