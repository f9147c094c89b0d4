//! Lowers a program to the steps that are run on each tile.
//!
//! A tile is a box of the iteration space: a range along one axis, and all of each later axis. An
//! operand that is contiguous or constant over a box is used where it lies. Others, and
//! intermediate values, go through buffers that are used again as soon as they are free.

use anyq_ir::{DType, Expr, Launch, Op, Program, Slot};
use smallvec::SmallVec;

use crate::buffer::LINE;
use crate::chain::{self, Action, Chain, Combine, Link};
use crate::copy::Transfer;
use crate::loops::{Loop, Loops, TABLE, stopover, widens};

/// The least capacity of a tile, in elements, unless the whole launch is smaller.
pub const MIN_TILE: usize = 512;
/// The bytes of a buffer: small enough that several stay in the first cache.
const TILE_BYTES: usize = 8192;
/// A run of this many elements is better taken by itself than copied to make a fuller tile.
const LONG_RUN: usize = 128;

/// An entry in a worker's list of addresses: the position of each binding, then each scalar, then
/// each buffer.
pub type Place = u16;

/// One thing that is done to a tile.
#[derive(Clone, Copy)]
pub enum Step {
    /// Calls a loop. `single` says which of the output and the inputs are one element.
    Apply { body: Loop, to: Place, from: [Place; 3], single: [bool; 4] },
    /// Runs the plan's links from number `start` to before `end`.
    Chain { run: Chain, start: u16, end: u16 },
    /// Moves a binding's box to or from a tile.
    Transfer { transfer: Transfer, slot: Slot, tile: Place },
    /// Loads a box unless the buffer, which is kept for it, has it from the tile before.
    Reload { size: u8, slot: Slot, tile: Place },
    /// Fills a tile with one element.
    Splat { size: u8, to: Place, from: Place },
    /// Loads from offsets, which count from a binding's position or else from 0.
    Gather { size: u8, to: Place, base: Option<Slot>, offsets: Place },
}

/// How often a value changes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Varies {
    Never,
    ByTile,
    ByElement,
}

#[derive(Clone, Copy)]
struct Value {
    place: Place,
    dtype: DType,
    varies: Varies,
    /// Whether the place is a buffer to be used again after the value's last use.
    temporary: bool,
}

/// How to run one launch.
pub struct Plan<'a> {
    pub launch: &'a Launch,
    /// What a worker does once.
    pub setup: SmallVec<[Step; 4]>,
    /// What it does for each tile.
    pub steps: SmallVec<[Step; 16]>,
    /// The links of its chains.
    pub links: SmallVec<[Link; 24]>,
    /// The most elements in a tile.
    pub tile: usize,
    /// The first axis along which a tile may extend.
    pub axis: usize,
    /// The number of places.
    pub places: usize,
    /// The distance between buffers.
    pub buffer_bytes: usize,
    /// Where the steps leave the elements to be reduced.
    pub reduced: Place,
    /// The bindings that run on contiguously from tile to tile, and the sizes of their elements.
    pub streams: SmallVec<[(Slot, u8); 8]>,
    /// About how long a point takes.
    pub nanoseconds: f32,
    /// The stride of each binding through a whole tile, where that is even.
    pitches: SmallVec<[Option<isize>; 8]>,
    free: SmallVec<[Place; 8]>,
    /// The type of the latest chain.
    chained: DType,
}

impl<'a> Plan<'a> {
    pub fn new(program: &Program, launch: &'a Launch) -> Self {
        // A float16 is widened on its way through a loop.
        let sizes = program.instructions.iter().map(|step| match step.dtype {
            DType::F16 => 4,
            dtype => dtype.size(),
        });
        let widest = sizes.max().unwrap_or(1);
        let tile = (TILE_BYTES >> widest.ilog2()).max(MIN_TILE).min(launch.size());
        let mut plan = Self {
            launch,
            setup: SmallVec::new(),
            steps: SmallVec::new(),
            links: SmallVec::new(),
            tile,
            axis: first_axis(&launch.shape),
            places: launch.bindings.len() + launch.scalars.len(),
            // A line more keeps the same element of two buffers out of the same set of the cache.
            buffer_bytes: (tile * widest).next_multiple_of(LINE) + LINE,
            reduced: 0,
            streams: SmallVec::new(),
            nanoseconds: 0.0,
            pitches: SmallVec::new(),
            free: SmallVec::new(),
            chained: DType::Bool,
        };
        for binding in &launch.bindings {
            plan.pitches.push(pitch(&launch.shape[plan.axis..], &binding.strides[plan.axis..]));
        }
        plan.lower(program);
        plan
    }

    fn lower(&mut self, program: &Program) {
        let end = program.instructions.len();
        let last_use = &mut SmallVec::<[usize; 16]>::from_elem(0, end)[..];
        for (at, step) in program.instructions.iter().enumerate() {
            step.expr.inputs().iter().for_each(|&input| last_use[usize::from(input)] = at);
        }
        let outputs = program.stores.iter().map(|store| store.value);
        for output in outputs.chain(program.reduction.map(|reduction| reduction.value)) {
            last_use[usize::from(output)] = end;
        }
        // For each slot, the last instruction that reads its old elements where they lie.
        let read_until = &mut SmallVec::<[_; 8]>::from_elem(None, self.pitches.len())[..];
        for (step, &last) in program.instructions.iter().zip(&*last_use) {
            if let Expr::Load(slot) = step.expr {
                read_until[usize::from(slot)] = read_until[usize::from(slot)].max(Some(last));
            }
        }

        let mut values = SmallVec::<[Value; 16]>::new();
        for (at, step) in program.instructions.iter().enumerate() {
            let size = step.dtype.size();
            let target = program.stores.iter().filter(|store| usize::from(store.value) == at);
            let target = target.map(|store| store.slot).find(|&slot| {
                read_until[usize::from(slot)] < Some(at) && self.is_dense(slot, size)
            });
            let inputs = step.expr.inputs();
            let input = |index: usize| values[usize::from(inputs[index])];
            let value = match step.expr {
                Expr::Load(slot) => {
                    let stored = program.stores.iter().any(|store| store.slot == slot);
                    self.load(slot, step.dtype, stored && last_use[at] == end)
                }
                Expr::Gather(slot, _) => self.gather(slot, input(0), step.dtype, target),
                Expr::Index(slot) => self.index(slot, target),
                Expr::Scalar(index) => Value {
                    place: (self.launch.bindings.len() + usize::from(index)) as Place,
                    dtype: step.dtype,
                    varies: Varies::Never,
                    temporary: false,
                },
                Expr::Cast(_) => self.cast(input(0).lent(), step.dtype, target),
                Expr::Apply(op, _) => {
                    let mut operands = [input(0).lent(); 3];
                    (1..inputs.len()).for_each(|index| operands[index] = input(index).lent());
                    let ends = |index: usize| last_use[usize::from(inputs[index])] == at;
                    let spent = [0, inputs.len() - 1].map(|at| input(at).temporary && ends(at));
                    self.link(op, operands, spent, step.dtype, target)
                        .unwrap_or_else(|| self.apply(op, operands, step.dtype, target))
                }
            };
            values.push(value);
            for input in inputs.iter().map(|&input| usize::from(input)) {
                if last_use[input] == at {
                    self.release(values[input]);
                    values[input].temporary = false;
                }
            }
        }

        for store in &program.stores {
            let value = values[usize::from(store.value)].lent();
            let (slot, size) = (store.slot, value.dtype.size());
            self.stream(slot, size);
            if value.place != Place::from(slot) {
                let value = self.spread(value);
                self.steps.push(Step::Transfer {
                    transfer: Transfer::Store(size),
                    slot,
                    tile: value.place,
                });
                self.release(value);
            }
        }
        if let Some(reduction) = program.reduction {
            self.reduced = self.spread(values[usize::from(reduction.value)]).place;
        }
    }

    #[inline]
    fn is_dense(&self, slot: Slot, size: usize) -> bool {
        self.tile == 1 || self.pitches[usize::from(slot)] == Some(size as isize)
    }

    #[inline]
    fn is_uniform(&self, slot: Slot) -> bool {
        self.pitches[usize::from(slot)] == Some(0)
    }

    /// Notes that a binding's elements are read or written.
    fn stream(&mut self, slot: Slot, size: usize) {
        if !self.is_dense(slot, size) {
            self.nanoseconds += 0.6;
        } else if !self.streams.contains(&(slot, size as u8)) {
            self.nanoseconds += size as f32 / 25.0;
            self.streams.push((slot, size as u8));
        }
    }

    /// A place for a new value: the binding `target` if the value fills a tile, or else a buffer.
    /// A single element keeps its buffer, because a chain reads it again for each block.
    fn allocate(&mut self, dtype: DType, varies: Varies, target: Option<Slot>) -> Value {
        let (place, temporary) = match (varies, target) {
            (Varies::ByElement, Some(slot)) => (slot.into(), false),
            (Varies::Never | Varies::ByTile, _) => (self.new_buffer(), false),
            _ => (self.free.pop().unwrap_or_else(|| self.new_buffer()), true),
        };
        Value { place, dtype, varies, temporary }
    }

    fn new_buffer(&mut self) -> Place {
        self.places += 1;
        (self.places - 1) as Place
    }

    fn release(&mut self, value: Value) {
        if value.temporary {
            self.free.push(value.place);
        }
    }

    fn push(&mut self, varies: Varies, step: Step) {
        if varies == Varies::Never { self.setup.push(step) } else { self.steps.push(step) }
    }

    /// `outlives` says that the value is needed after the binding is overwritten.
    fn load(&mut self, slot: Slot, dtype: DType, outlives: bool) -> Value {
        let size = dtype.size();
        let mut value =
            Value { place: slot.into(), dtype, varies: Varies::ByElement, temporary: false };
        let dense = self.is_dense(slot, size);
        if !dense && self.is_uniform(slot) {
            return Value { varies: Varies::ByTile, ..value };
        }
        self.stream(slot, size);
        if !dense && self.launch.bindings[usize::from(slot)].strides[self.axis] == 0 {
            value.place = self.new_buffer();
            self.steps.push(Step::Reload { size: size as u8, slot, tile: value.place });
        } else if !dense || outlives {
            value = self.allocate(dtype, Varies::ByElement, None);
            self.steps.push(Step::Transfer {
                transfer: Transfer::Load(size),
                slot,
                tile: value.place,
            });
        }
        value
    }

    fn index(&mut self, slot: Slot, target: Option<Slot>) -> Value {
        let value = self.allocate(DType::I64, Varies::ByElement, target);
        self.steps.push(Step::Transfer { transfer: Transfer::Index, slot, tile: value.place });
        self.nanoseconds += 0.3;
        value
    }

    fn gather(&mut self, slot: Slot, offsets: Value, dtype: DType, target: Option<Slot>) -> Value {
        let base = self.is_uniform(slot).then_some(slot);
        let offsets = match base {
            Some(_) => self.spread(offsets.lent()),
            None => {
                let positions = self.index(slot, None);
                self.apply(Op::Add, [positions, offsets.lent(), offsets.lent()], DType::I64, None)
            }
        };
        let value = self.allocate(dtype, Varies::ByElement, target);
        let size = dtype.size() as u8;
        self.steps.push(Step::Gather { size, to: value.place, base, offsets: offsets.place });
        self.nanoseconds += 2.0;
        self.release(offsets);
        value
    }

    /// The value as a whole tile. This and the functions below use up their operands.
    fn spread(&mut self, value: Value) -> Value {
        if value.varies == Varies::ByElement {
            return value;
        }
        let tile = self.allocate(value.dtype, value.varies, None);
        let size = value.dtype.size() as u8;
        self.push(value.varies, Step::Splat { size, to: tile.place, from: value.place });
        self.release(value);
        Value { varies: Varies::ByElement, ..tile }
    }

    fn cast(&mut self, value: Value, dtype: DType, target: Option<Slot>) -> Value {
        if let Some(between) = stopover(value.dtype, dtype) {
            let halfway = self.cast(value, between, None);
            return self.cast(halfway, dtype, target);
        }
        self.call(&Loops::of(TABLE.casts.get(value.dtype, dtype), 0.3), &mut [value], dtype, target)
    }

    /// Adds the operation to a chain, if it is one that chains do. `spent` says whether the first
    /// and the last operand are in buffers that nothing later reads.
    fn link(
        &mut self,
        op: Op,
        [a, b, _]: [Value; 3],
        spent: [bool; 2],
        dtype: DType,
        target: Option<Slot>,
    ) -> Option<Value> {
        let is_tile = |value: Value| value.varies == Varies::ByElement;
        let run = chain::for_type(TABLE.level, dtype)?;
        let (unary, binary) = (Action::unary(op), Combine::binary(op));
        if a.dtype != dtype || !(is_tile(a) || is_tile(b)) || unary.is_none() && binary.is_none() {
            return None;
        }
        if self.chained != dtype || !matches!(self.steps.last(), Some(Step::Chain { .. })) {
            let start = self.links.len() as u16;
            self.steps.push(Step::Chain { run, start, end: start });
            self.chained = dtype;
        }
        let Some(&Step::Chain { start, .. }) = self.steps.last() else { return None };
        // A chain so far ends by storing its running value.
        let running = self.links[usize::from(start)..].last().map(|store| store.place);
        let first = running != Some(b.place) || a.place == b.place;
        let (own, other) = if first { (a, b) } else { (b, a) };
        let with = |value: Value, how| Link {
            action: if is_tile(value) { Action::Tile(how) } else { Action::Single(how) },
            place: value.place,
        };
        if running != Some(own.place) {
            self.links.push(with(own, Combine::Replace));
        } else if spent[usize::from(!first)] && (unary.is_some() || own.place != other.place) {
            self.links.pop();
        }
        self.links.extend(unary.map(|action| Link { action, place: own.place }));
        self.links.extend(binary.map(|how| with(other, how[usize::from(!first)])));
        let value = self.allocate(dtype, Varies::ByElement, target);
        self.links.push(Link { action: Action::Store, place: value.place });
        if let Some(Step::Chain { end, .. }) = self.steps.last_mut() {
            *end = self.links.len() as u16;
        }
        let slow = matches!(op, Op::Divide | Op::Sqrt);
        self.nanoseconds += dtype.size() as f32 / if slow { 10.0 } else { 100.0 };
        Some(value)
    }

    fn apply(
        &mut self,
        op: Op,
        mut inputs: [Value; 3],
        dtype: DType,
        target: Option<Slot>,
    ) -> Value {
        let loops = TABLE.get(op, inputs[0].dtype, inputs[1].dtype);
        let inputs = &mut inputs[..op.arity()];
        for input in inputs.iter_mut().filter(|input| widens(op, input.dtype)) {
            *input = self.cast(*input, DType::F32, None);
        }
        if !widens(op, dtype) {
            return self.call(loops, inputs, dtype, target);
        }
        let wide = self.call(loops, inputs, DType::F32, None);
        self.cast(wide, dtype, target)
    }

    fn call(
        &mut self,
        loops: &Loops,
        inputs: &mut [Value],
        dtype: DType,
        target: Option<Slot>,
    ) -> Value {
        let varies = inputs.iter().fold(Varies::Never, |most, input| most.max(input.varies));
        let (mut body, mut single) = (loops.plain, [varies != Varies::ByElement; 4]);
        if varies == Varies::ByElement {
            self.nanoseconds += loops.nanoseconds;
            for (index, input) in inputs.iter_mut().enumerate() {
                match loops.scalar {
                    Some(variants) if input.varies != Varies::ByElement => {
                        (body, single[index + 1]) = (variants[index], true);
                    }
                    _ => *input = self.spread(*input),
                }
            }
        }
        let value = self.allocate(dtype, varies, target);
        let from =
            [inputs[0].place, inputs[inputs.len() / 2].place, inputs[inputs.len() - 1].place];
        self.push(varies, Step::Apply { body, to: value.place, from, single });
        inputs.iter().for_each(|&input| self.release(input));
        value
    }
}

impl Value {
    /// The value for one use, after which its buffer is still taken.
    fn lent(self) -> Self {
        Self { temporary: false, ..self }
    }
}

/// The first axis of a tile: the last one if it is long, and else as many as fill a tile.
fn first_axis(shape: &[usize]) -> usize {
    let mut axis = shape.len() - 1;
    let mut run = shape[axis];
    let enough = if run < LONG_RUN { MIN_TILE } else { 0 };
    while axis > 0 && run < enough {
        axis -= 1;
        run *= shape[axis];
    }
    axis
}

/// The one stride that leads through all of these dimensions in C order, if there is one.
fn pitch(shape: &[usize], strides: &[isize]) -> Option<isize> {
    let mut dimensions = shape.iter().zip(strides).rev().filter(|(extent, _)| **extent > 1);
    let Some((&extent, &pitch)) = dimensions.next() else { return Some(0) };
    let next = |len: usize, (&extent, &stride): (&usize, &isize)| {
        (stride == pitch.wrapping_mul(len as isize)).then_some(len * extent)
    };
    dimensions.try_fold(extent, next).map(|_| pitch)
}
