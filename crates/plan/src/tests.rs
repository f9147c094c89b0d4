//! Each rule of the planner, on operations that are recorded and planned with no device.

use anyq_ir::{DType, Layout, Op, Reducer, Value, Walk};

use crate::{
    BufferStatus, BufferView, Cause, Goal, Limits, Operand, OperationKind, Planner, Tape, Task,
};

const N: usize = 100;
const HOST: Limits =
    Limits { work: 2048, argument_bytes: usize::MAX, launches_are_dear: false, points_to_cut: N };
const GPU: Limits =
    Limits { work: 640, argument_bytes: 4096, launches_are_dear: true, points_to_cut: 1 << 24 };

/// A view of `float64` elements.
#[derive(Clone)]
struct View(u32, Layout);

impl View {
    fn array(&self) -> BufferView<'_> {
        let Layout { shape, strides, offset } = &self.1;
        BufferView { buffer: Some(self.0), dtype: DType::F64, offset: *offset, shape, strides }
    }

    fn slice(&self, axis: usize, start: usize, len: usize) -> Self {
        let mut layout = self.1.clone();
        layout.shape[axis] = len;
        layout.advance(axis, start);
        Self(self.0, layout)
    }

    fn transpose(&self) -> Self {
        Self(self.0, self.1.permuted((0..self.1.shape.len()).rev()))
    }
}

struct Program {
    tape: Tape,
    statuses: Vec<BufferStatus>,
    planner: Planner,
}

impl Program {
    fn new(limits: Limits) -> Self {
        Self { tape: Tape::default(), statuses: Vec::new(), planner: Planner::new(limits) }
    }

    fn buffer(&mut self, shape: &[usize], exists: bool) -> View {
        self.statuses.push(BufferStatus { held: exists, allocated: exists });
        View(self.statuses.len() as u32 - 1, Layout::c_order(shape, 8))
    }

    fn input(&mut self, shape: &[usize]) -> View {
        self.buffer(shape, true)
    }

    fn hold(&mut self, view: &View, held: bool) {
        self.statuses[view.0 as usize].held = held;
    }

    /// A result that nobody holds, with the shape of the first operand. A missing operand is 2.
    fn apply(&mut self, op: Op, inputs: &[&View]) -> View {
        let output = self.buffer(&inputs[0].1.shape, false);
        let signature = op.resolve(&[DType::F64.into(); 3][..op.arity()], true).unwrap();
        let mut operands: Vec<_> = inputs.iter().map(|it| Operand::Array(it.array())).collect();
        operands.resize(op.arity(), Operand::Scalar(Value::new(2.0)));
        self.tape.push(
            OperationKind::Apply(op, signature),
            [&output.1.shape, &[]],
            &operands,
            &output.array(),
            0,
        );
        output
    }

    fn assign(&mut self, to: &View, from: &View) {
        self.tape.push(
            OperationKind::Copy,
            [&to.1.shape, &[]],
            &[Operand::Array(from.array())],
            &to.array(),
            0,
        );
    }

    fn roll(&mut self, from: &View, shifts: &[usize]) -> View {
        let to = self.buffer(&from.1.shape, false);
        self.tape.push(
            OperationKind::Roll,
            [&to.1.shape, shifts],
            &[Operand::Array(from.array())],
            &to.array(),
            0,
        );
        to
    }

    /// The sums of the rows of a matrix, as a column.
    fn sum(&mut self, from: &View) -> View {
        let to = self.buffer(&[from.1.shape[0], 1], false);
        let kind = OperationKind::Reduce {
            reducer: Reducer::Sum,
            dtype: DType::F64,
            walk: Walk::Rows,
            reduced: 1,
        };
        self.tape.push(
            kind,
            [&from.1.shape, &[0, 1]],
            &[Operand::Array(from.array())],
            &to.array(),
            0,
        );
        to
    }

    fn flush(&mut self, goal: Goal<'_>) -> Vec<Task> {
        let mut tasks = Vec::new();
        let flush = self.planner.select(&mut self.tape, &self.statuses, goal);
        flush.plan(|task| tasks.push(task), |buffer, _| buffer);
        for task in &tasks {
            for &(slot, _) in &task.kernel.outputs {
                self.statuses[task.buffers[usize::from(slot)].unwrap() as usize].allocated = true;
            }
        }
        tasks
    }

    /// For each kernel, why it stores each of its outputs, when `results` are held.
    fn stores(&mut self, results: &[&View]) -> Vec<Vec<Cause>> {
        results.iter().for_each(|result| self.hold(result, true));
        causes(&self.flush(Goal::All))
    }
}

fn causes(tasks: &[Task]) -> Vec<Vec<Cause>> {
    tasks.iter().map(|task| task.kernel.outputs.iter().map(|it| it.1).collect()).collect()
}

use Cause::*;

#[test]
fn only_what_is_held_is_stored_and_what_is_dropped_is_not_computed() {
    let mut it = Program::new(HOST);
    let x = it.input(&[N]);
    let shared = it.apply(Op::Exp, &[&x]);
    let (a, b) = (it.apply(Op::Add, &[&shared]), it.apply(Op::Multiply, &[&shared]));
    it.apply(Op::Sin, &[&shared]);
    [&a, &b].into_iter().for_each(|result| it.hold(result, true));
    let tasks = it.flush(Goal::All);
    assert_eq!(causes(&tasks), [[Held, Held]]);
    let operations: Vec<_> = tasks[0].kernel.program.operations().collect();
    assert_eq!(operations, [Op::Exp, Op::Add, Op::Multiply]);
}

#[test]
fn work_on_other_shapes_may_come_between() {
    let mut it = Program::new(HOST);
    let (mut x, mut y) = (it.input(&[N]), it.input(&[N + 1]));
    for _ in 0..5 {
        (x, y) = (it.apply(Op::Add, &[&x]), it.apply(Op::Add, &[&y]));
    }
    assert_eq!(it.stores(&[&x, &y]), [[Held], [Held]]);
}

#[test]
fn a_cheap_value_is_computed_through_each_view_and_a_dear_one_is_stored() {
    for (op, expected) in
        [(Op::Square, vec![vec![Held]]), (Op::Exp, vec![vec![Reused], vec![Held]])]
    {
        let mut it = Program::new(HOST);
        let x = it.input(&[N, N]);
        let value = it.apply(op, &[&x]);
        let result =
            it.apply(Op::Subtract, &[&value.slice(1, 1, N - 1), &value.slice(1, 0, N - 1)]);
        assert_eq!(it.stores(&[&result]), expected);
    }
}

#[test]
fn views_of_a_result_become_views_of_its_operands() {
    let mut it = Program::new(HOST);
    let x = it.input(&[N, 2 * N]).slice(1, 3, N);
    let doubled = it.apply(Op::Multiply, &[&x]);
    let result = it.apply(Op::Negative, &[&doubled.transpose().slice(0, 2, 5)]);
    it.hold(&result, true);
    let [task] = &it.flush(Goal::All)[..] else { panic!("it takes one kernel") };
    let binding = &task.launch.bindings[0];
    assert_eq!((binding.address, &binding.strides[..]), (5 * 8, &[8, 16 * N as isize][..]));
}

#[test]
fn a_reshape_that_joins_axes_fuses_if_it_takes_whole_rows() {
    for (len, expected) in [(N * N, vec![vec![Held]]), (N * N - 1, vec![vec![Shape], vec![Held]])] {
        let mut it = Program::new(HOST);
        let x = it.input(&[N, N]);
        let doubled = it.apply(Op::Multiply, &[&x]);
        let negated = it.apply(Op::Negative, &[&View(doubled.0, Layout::c_order(&[len], 8))]);
        let result = it.apply(Op::Exp, &[&negated]);
        assert_eq!(it.stores(&[&result]), expected);
    }
}

#[test]
fn the_readers_of_a_large_array_of_parts_are_cut_so_that_it_is_not_stored() {
    for (limits, is_cut) in [(HOST, true), (GPU, false)] {
        let mut it = Program::new(limits);
        let (x, y, joined) = (it.input(&[N, N]), it.input(&[N, N]), it.buffer(&[2 * N, N], false));
        it.assign(&joined.slice(0, 0, N), &x);
        it.assign(&joined.slice(0, N, N), &y);
        let other = it.input(&[2 * N - 1, N]);
        let dear = it.apply(Op::Exp, &[&other]);
        let [later, earlier] = [1, 0].map(|start| joined.slice(0, start, 2 * N - 1));
        let steps = it.apply(Op::Subtract, &[&later, &earlier]);
        let result = it.apply(Op::Add, &[&steps, &dear]);
        let stores = it.stores(&[&result]).concat();
        assert_eq!(stores, if is_cut { [Held; 3] } else { [Shape, Shape, Held] });
    }
}

#[test]
fn a_reduction_is_not_repeated_unless_its_operand_or_result_was_written() {
    for (changed, reductions) in [(0, 2), (1, 2), (2, 1)] {
        let mut it = Program::new(HOST);
        let (x, other, number) = (it.input(&[N, N]), it.input(&[N, N]), it.input(&[1, 1]));
        let first = it.sum(&x);
        it.assign(&[&x, &first, &other][changed].slice(0, 0, 1).slice(1, 0, 1), &number);
        let second = it.sum(&x);
        let stores = it.stores(&[&first, &second]).concat();
        assert_eq!(stores.iter().filter(|it| **it == Reduction).count(), reductions);
    }
}

#[test]
fn work_on_a_broadcast_operand_is_repeated_only_where_launches_are_dear() {
    for (limits, kernels) in [(HOST, 2), (GPU, 1)] {
        let mut it = Program::new(limits);
        let (x, row) = (it.input(&[N, N]), it.input(&[N]));
        let scaled = it.apply(Op::Divide, &[&row]);
        let result = it.apply(Op::Add, &[&x, &scaled]);
        assert_eq!(it.stores(&[&result]).len(), kernels);
    }
}

#[test]
fn an_expression_that_overwrites_its_operands_is_stored_once_and_whole() {
    let mut it = Program::new(HOST);
    let x = it.input(&[N]);
    let [left, right] = [0, 2].map(|start| it.apply(Op::Exp, &[&x.slice(0, start, N - 2)]));
    let sum = it.apply(Op::Add, &[&left, &right]);
    it.assign(&x.slice(0, 1, N - 2), &sum);
    assert_eq!(it.stores(&[]), [[Overlap], [Held]]);
}

#[test]
fn a_write_that_is_overwritten_is_not_stored() {
    let mut it = Program::new(HOST);
    let x = it.input(&[N]);
    for _ in 0..4 {
        let next = it.apply(Op::Add, &[&x]);
        it.assign(&x, &next);
    }
    assert_eq!(it.stores(&[]), [[Held]]);
}

#[test]
fn a_plan_is_found_again_for_other_extents_unless_a_guard_fails() {
    let mut it = Program::new(HOST);
    let x = it.input(&[N]);
    for (from, len, kernels, misses) in
        [(50, 10, 1, 1), (70, 20, 1, 1), (5, 10, 2, 2), (40, 30, 1, 2)]
    {
        let value = it.apply(Op::Add, &[&x.slice(0, from, len)]);
        it.assign(&x.slice(0, 0, len), &value);
        assert_eq!((it.stores(&[]).len(), it.planner.misses), (kernels, misses));
    }
}

#[test]
fn rolls_fuse_and_are_launched_in_pieces_that_cover_each_point_once() {
    let mut it = Program::new(HOST);
    let mut sum = it.input(&[N, N]);
    let x = sum.clone();
    for shifts in [[1, 0], [N - 1, 0], [0, 1], [0, N - 1]] {
        let rolled = it.roll(&x, &shifts);
        sum = it.apply(Op::Add, &[&sum, &rolled]);
    }
    it.hold(&sum, true);
    let [task] = &mut it.flush(Goal::All)[..] else { panic!("it takes one kernel") };
    let mut sizes = Vec::new();
    let mut note = |launch: &anyq_ir::Launch| Ok::<_, ()>(()).map(|()| sizes.push(launch.size()));
    task.for_each_piece(&mut note).unwrap();
    assert_eq!((sizes.len(), sizes.iter().sum()), (9, N * N));
}

#[test]
fn a_flush_runs_only_what_its_goal_needs() {
    let mut it = Program::new(HOST);
    let (x, y) = (it.input(&[N]), it.input(&[N]));
    let (a, b) = (it.apply(Op::Add, &[&x]), it.apply(Op::Add, &[&y]));
    [&a, &b].into_iter().for_each(|result| it.hold(result, true));
    assert_eq!(
        (causes(&it.flush(Goal::Buffers(&[(a.0, false)]))), it.tape.len()),
        (vec![vec![Held]], 1)
    );
    assert_eq!((it.flush(Goal::Buffers(&[(y.0, false)])).len(), it.tape.len()), (0, 1));
    assert_eq!((it.flush(Goal::Buffers(&[(y.0, true)])).len(), it.tape.len()), (1, 0));
}

#[test]
fn a_held_operand_of_a_reduction_is_stored_at_its_second_use_and_after_that_at_its_first() {
    let mut it = Program::new(HOST);
    let x = it.input(&[N, N]);
    let reduce = |it: &mut Program, value: &View| {
        let sum = it.sum(value);
        causes(&it.flush(Goal::Buffers(&[(sum.0, false)])))
    };
    let product = it.apply(Op::Square, &[&x]);
    it.hold(&product, true);
    assert_eq!(reduce(&mut it, &product), [[Reduction]]);
    assert_eq!(reduce(&mut it, &product), [[Held, Reduction]]);
    let next = it.apply(Op::Square, &[&x]);
    it.hold(&next, true);
    assert_eq!(reduce(&mut it, &next), [[Held, Reduction]]);
}

#[test]
fn a_long_formula_is_one_kernel_however_many_values_are_alive_in_program_order() {
    for limits in [HOST, GPU] {
        let mut it = Program::new(limits);
        let x = it.input(&[N]);
        let terms: Vec<_> = (0..300).map(|_| it.apply(Op::Multiply, &[&x])).collect();
        let total = terms.iter().fold(x, |sum, term| it.apply(Op::Add, &[&sum, term]));
        assert_eq!(it.stores(&[&total]), [[Held]]);
    }
}

#[test]
fn kernels_stay_within_their_limits() {
    let limits = Limits { argument_bytes: 1024, ..GPU };
    let mut it = Program::new(limits);
    let inputs: Vec<_> = (0..200).map(|_| it.input(&[N, N])).collect();
    let terms: Vec<_> = inputs.iter().map(|x| it.apply(Op::Pow, &[x])).collect();
    let total = terms.iter().fold(terms[0].clone(), |sum, term| it.apply(Op::Add, &[&sum, term]));
    it.hold(&total, true);
    let tasks = it.flush(Goal::All);
    assert!(tasks.len() > 5);
    for Task { launch, .. } in tasks {
        assert!(limits.allow(2, launch.bindings.len(), launch.scalars.len()));
    }
}

#[test]
fn a_long_loop_is_cut_so_that_one_plan_serves_it() {
    let mut it = Program::new(HOST);
    let (mut x, mut flushes) = (it.input(&[N]), 0);
    for op in
        [Op::Add, Op::Sqrt, Op::Multiply, Op::Abs, Op::Divide, Op::Minimum, Op::Add].repeat(3000)
    {
        if it.tape.len() >= Tape::CAPACITY {
            it.flush(Goal::ShortenTape);
            flushes += 1;
        }
        it.hold(&x, false);
        x = it.apply(op, &[&x]);
        it.hold(&x, true);
    }
    assert!(flushes > 10 && it.planner.misses <= 2, "{flushes} flushes, {}", it.planner.misses);
}
