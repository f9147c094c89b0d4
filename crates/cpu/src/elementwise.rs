//! Programs without a reduction.

use std::mem::MaybeUninit;

use anyq_ir::{Binding, DType, Expr, Instruction, Launch, Op, Program, Value};

use crate::buffer::LINE;
use crate::loops::{TABLE, widens};
use crate::plan::Plan;
use crate::threads::{Alone, part};
use crate::worker::Worker;
use crate::{Threads, copy};

/// The most points for which making a plan can take longer than the work.
const FEW: usize = 1024;
/// The columns that are taken together where an operand is transposed.
const STRIP: usize = 32;
/// The bytes on the stack for the copy of an operand.
const ROOM: usize = 1024;

/// See [`run`](crate::run).
pub unsafe fn run(program: &Program, launch: &Launch, threads: &dyn Threads) {
    // SAFETY: the caller's contract.
    if unsafe { copy_directly(program, launch).or_else(|| run_directly(program, launch)) }.is_some()
    {
        return;
    }
    if !is_crosswise(launch) {
        // SAFETY: the caller's contract.
        return unsafe { run_in_order(program, launch, threads) };
    }
    let last = launch.shape.len() - 1;
    let (columns, rows) = (launch.shape[last], launch.size() / launch.shape[last]);
    threads.share(columns.div_ceil(STRIP), (2 * STRIP * rows) as f32, &|strips| {
        for columns in strips.map(|strip| part(strip, STRIP, columns)) {
            let mut strip = launch.clone();
            strip.shape[last] = columns.len();
            for binding in &mut strip.bindings {
                binding.address = copy::step(binding.address, columns.start, binding.strides[last]);
            }
            // SAFETY: the caller's contract, and tasks have strips of their own.
            unsafe { run_in_order(program, &strip, &Alone) };
        }
    });
}

/// Whether an operand is transposed, so that a whole row would take a cache line for each of its
/// elements and lose it before the next row came for the rest.
fn is_crosswise(launch: &Launch) -> bool {
    let crosswise = |binding: &Binding| match binding.strides[..] {
        [.., down, across] => {
            (1..LINE).contains(&down.unsigned_abs()) && across.unsigned_abs() > LINE
        }
        _ => false,
    };
    launch.shape[launch.shape.len() - 1] >= 8 * STRIP && launch.bindings.iter().any(crosswise)
}

/// Runs the points in C order, a range of them in each task.
unsafe fn run_in_order(program: &Program, launch: &Launch, threads: &dyn Threads) {
    let plan = Plan::new(program, launch);
    // Tasks start on a row where rows are short, and otherwise on a multiple of the tile.
    let row: usize = launch.shape[plan.axis + 1..].iter().product();
    let (unit, size) = (plan.tile - plan.tile % row, launch.size());
    threads.share(size.div_ceil(unit), unit as f32 * plan.nanoseconds, &|units| {
        let (mut point, end) = (units.start * unit, size.min(units.end * unit));
        // SAFETY: the caller's contract, and tasks have ranges of their own.
        unsafe {
            Worker::with(&plan, |worker| {
                worker.seek(point);
                while point < end {
                    point += worker.advance(end - point).1;
                }
            });
        }
    });
}

/// Runs a program that copies or fills a short line, or else does nothing.
#[inline]
unsafe fn copy_directly(program: &Program, launch: &Launch) -> Option<()> {
    let (&[count], &[only], &[store]) =
        (&launch.shape[..], &program.instructions[..], &program.stores[..])
    else {
        return None;
    };
    let line = |slot: u8| {
        let binding = &launch.bindings[usize::from(slot)];
        (binding.address, binding.strides[0])
    };
    let from = match only.expr {
        _ if count > 4 * FEW => return None,
        Expr::Load(slot) => line(slot),
        Expr::Scalar(index) => (Dense::from(&launch.scalars[usize::from(index)]).address, 0),
        _ => return None,
    };
    // SAFETY: the caller's contract.
    unsafe { copy::line(only.dtype.size(), line(store.slot), from, count) };
    Some(())
}

/// Runs a program that is one operation on a few contiguous elements, or else does nothing.
#[inline]
unsafe fn run_directly(program: &Program, launch: &Launch) -> Option<()> {
    let (&[count @ ..=FEW], &[store]) = (&launch.shape[..], &program.stores[..]) else {
        return None;
    };
    let (last, earlier) = program.instructions.split_last()?;
    let Expr::Apply(op, registers) = last.expr else { return None };
    let bound = |slot: u8, dtype: DType| {
        let Binding { address, ref strides } = launch.bindings[usize::from(slot)];
        let repeated = strides[0] == 0;
        (repeated || strides[0] == dtype.size() as isize).then_some(Dense {
            dtype,
            address,
            repeated,
        })
    };
    let output =
        bound(store.slot, last.dtype).filter(|_| usize::from(store.value) == earlier.len())?;
    let mut inputs = [output; 3];
    for (input, &register) in inputs.iter_mut().zip(&registers[..op.arity()]) {
        let Instruction { expr, dtype } = earlier[usize::from(register)];
        *input = match expr {
            Expr::Load(slot) => bound(slot, dtype)?,
            Expr::Scalar(index) => Dense::from(&launch.scalars[usize::from(index)]),
            _ => return None,
        };
    }
    // SAFETY: the caller's contract.
    unsafe { apply(op, &inputs[..op.arity()], output, count) }.then_some(())
}

/// Elements that follow one another in memory, or one that stands for all.
#[derive(Clone, Copy, Debug)]
pub struct Dense {
    /// Their type.
    pub dtype: DType,
    /// Where the first is.
    pub address: usize,
    /// Whether it is the only one.
    pub repeated: bool,
}

impl From<&Value> for Dense {
    /// The value, repeated, for as long as it stays where it is.
    #[inline]
    fn from(value: &Value) -> Self {
        Self { dtype: value.dtype(), address: value.as_bytes().as_ptr() as usize, repeated: true }
    }
}

/// Applies one operation to `count` elements on this thread, with nothing to set up. Returns
/// false, having done nothing, for `float16` and where it would need more than a little room.
///
/// # Safety
/// The types are those of a signature of `op`, and the elements are valid. The output is not
/// repeated unless `count` is 1, and either is an input or overlaps none.
#[inline]
pub unsafe fn apply(op: Op, inputs: &[Dense], output: Dense, count: usize) -> bool {
    let loops = TABLE.get(op, inputs[0].dtype, inputs[1.min(inputs.len() - 1)].dtype);
    let mut rooms = MaybeUninit::<[[u128; ROOM / 16]; 3]>::uninit();
    let (mut body, mut slices) = (loops.plain, [(output.address, count); 3]);
    for (index, &Dense { dtype, address, repeated }) in inputs.iter().enumerate() {
        let room = rooms.as_mut_ptr() as usize + index * ROOM;
        let (single, shared) = (repeated && count > 1, address == output.address);
        slices[index] = match loops.scalar {
            _ if widens(op, dtype) => return false,
            _ if !single && !shared => (address, count),
            Some(variants) if single && slices[0].1 == count => {
                body = variants[index];
                (address, 1)
            }
            _ if count * dtype.size() > ROOM => return false,
            // SAFETY: the caller's contract, and the elements fit the room.
            _ => unsafe {
                match single {
                    true => copy::splat(dtype.size(), room, address, count),
                    false => copy::bytes(room, address, count * dtype.size()),
                }
                (room, count)
            },
        };
    }
    // SAFETY: the caller's contract; an input that is also the output has been copied.
    unsafe { body.call((output.address, count), slices) };
    true
}
