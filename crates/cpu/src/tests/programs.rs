use anyq_ir::DType::{self, *};
use anyq_ir::{
    ArrayProgram, Binding, Expr, Launch, Op, OperandType, Reducer, Reduction, Register, Scalar,
    Store, Value, Walk,
};
use fastrand::Rng;

use super::{Team, Vector};

/// A strided view, with the memory that it is of.
#[derive(Clone)]
struct View {
    memory: Vector,
    /// In elements, as the strides are.
    start: usize,
    strides: Vec<isize>,
}

impl View {
    /// Perhaps transposed, reversed or with gaps, and broadcast unless it is to be written.
    fn random(dtype: DType, shape: &[usize], written: bool, rng: &mut Rng) -> Self {
        let mut order: Vec<_> = (0..shape.len()).rev().collect();
        let plain = rng.bool();
        if !plain && rng.bool() {
            rng.shuffle(&mut order);
        }
        let (mut strides, mut start, mut len) = (vec![0; shape.len()], 0, 1);
        for axis in order {
            match if plain { 9 } else { rng.u8(0..7) } {
                0 | 1 if !written => continue,
                2 => (strides[axis], start) = (-(len as isize), start + len * (shape[axis] - 1)),
                3 => {
                    len += 1;
                    strides[axis] = len as isize;
                }
                _ => strides[axis] = len as isize,
            }
            len *= shape[axis];
        }
        Self { memory: Vector::random(dtype, len, rng), start, strides }
    }

    /// `memory` in C order over `shape`, repeated along `more` further dimensions.
    fn dense(memory: Vector, shape: &[usize], more: usize) -> Self {
        let strides =
            (1..=shape.len()).map(|axis| shape[axis..].iter().product::<usize>() as isize);
        Self { memory, start: 0, strides: strides.chain(vec![0; more]).collect() }
    }

    fn position(&self, shape: &[usize], mut point: usize) -> usize {
        shape.iter().zip(&self.strides).rev().fold(self.start, |position, (extent, stride)| {
            let coordinate = point % extent;
            point /= extent;
            position.wrapping_add_signed(coordinate as isize * stride)
        })
    }

    /// The elements in C order.
    fn gathered(&self, shape: &[usize]) -> Vector {
        let points = 0..shape.iter().product();
        Vector::new(
            self.memory.dtype,
            points.map(|point| self.memory.get(self.position(shape, point)).to_scalar()),
        )
    }
}

fn run(
    program: &ArrayProgram,
    shape: &[usize],
    reduced: usize,
    views: &mut [View],
    scalars: &[Value],
    threads: usize,
) {
    let bind = |view: &mut View| {
        let size = view.memory.dtype.size();
        let strides = view.strides.iter().map(|stride| stride * size as isize).collect();
        Binding { address: view.memory.slice_mut().0 + view.start * size, strides }
    };
    let bindings = views.iter_mut().map(bind).collect();
    let mut launch = Launch { shape: shape.into(), reduced, bindings, scalars: scalars.into() };
    launch.collapse();
    // SAFETY: each view lies within memory of its own.
    unsafe { crate::run(program, &launch, &Team(threads)) }.unwrap();
}

/// One instruction by itself, on whole contiguous vectors.
fn evaluate(expr: impl Fn([Register; 3]) -> Expr, dtype: DType, inputs: &[&Vector]) -> Vector {
    let (mut program, shape) = (ArrayProgram::default(), [inputs[0].len]);
    let mut views: Vec<_> =
        inputs.iter().map(|&input| View::dense(input.clone(), &shape, 0)).collect();
    for (slot, input) in (0..).zip(inputs) {
        program.push(Expr::Load(slot), input.dtype);
    }
    let value = program.push(expr([0, 1, 2]), dtype);
    program.stores.push(Store { slot: value as u8, value });
    views.push(View::dense(Vector::blank(dtype, shape[0]), &shape, 0));
    run(&program, &shape, 0, &mut views, &[], 1);
    views.pop().unwrap().memory
}

fn random_shape(rng: &mut Rng, most: usize) -> Vec<usize> {
    loop {
        let extents = [1, 2, 3, 4, 7, 17, 24, 40, 57, 127, 130, 300, 513, 1100, 2100];
        let shape: Vec<_> = (0..rng.usize(1..5)).map(|_| rng.choice(extents).unwrap()).collect();
        if shape.iter().product::<usize>() <= most {
            return shape;
        }
    }
}

/// A random program, and the value of each register at every point.
struct Sample {
    program: ArrayProgram,
    views: Vec<View>,
    scalars: Vec<Value>,
    registers: Vec<Vector>,
}

impl Sample {
    const DTYPES: [DType; 7] = [Bool, I8, I64, F16, F32, F64, C64];

    fn push(&mut self, expr: Expr, values: Vector) -> Register {
        self.registers.push(values);
        self.program.push(expr, self.registers.last().unwrap().dtype)
    }

    /// A register of this type: old, loaded, constant or converted.
    fn operand(&mut self, dtype: DType, shape: &[usize], rng: &mut Rng) -> Register {
        let old = (0..self.registers.len()).filter(|_| rng.u8(..) < 90).last();
        match (old, rng.u8(0..4)) {
            (Some(old), 0 | 1) if self.registers[old].dtype == dtype => old as Register,
            (Some(old), 0 | 1) => {
                let values = evaluate(|_| Expr::Cast(0), dtype, &[&self.registers[old]]);
                self.push(Expr::Cast(old as Register), values)
            }
            (_, 2) => {
                let scalar = Scalar::Int(rng.i128(-3..4));
                self.scalars.push(scalar.cast(dtype));
                let values = Vector::new(dtype, vec![scalar; shape.iter().product()]);
                self.push(Expr::Scalar(self.scalars.len() as u16 - 1), values)
            }
            _ => {
                self.views.push(View::random(dtype, shape, rng.bool(), rng));
                let values = self.views.last().unwrap().gathered(shape);
                self.push(Expr::Load(self.views.len() as u8 - 1), values)
            }
        }
    }

    /// Half are long, and of the arithmetic that makes chains.
    fn new(shape: &[usize], rng: &mut Rng) -> Self {
        use Op::*;
        let (most, ops, dtypes): (_, &[_], &[_]) = match rng.u8(0..4) {
            0 => (12, &[Add, Subtract, Multiply, Divide, Square, Negative, Abs, Sqrt], &[F64]),
            1 if rng.bool() => (30, &[Add, Subtract, Multiply, Multiply, Square], &[F32]),
            1 => (12, &[Add, Subtract, Divide, Square, Exp], &[F32, F32, F32, F64]),
            _ => (6, &[Add, Multiply, Divide, Less, Where, Abs, Exp], &Self::DTYPES),
        };
        let mut sample = Self {
            program: ArrayProgram::default(),
            views: vec![],
            scalars: vec![],
            registers: vec![],
        };
        for _ in 0..rng.usize(1..most) {
            let (op, dtype) = (*rng.choice(ops).unwrap(), *rng.choice(dtypes).unwrap());
            let signature =
                op.resolve(&[OperandType::Typed(dtype); 3][..op.arity()], true).unwrap();
            let mut inputs = [0; 3];
            for (input, &dtype) in inputs.iter_mut().zip(signature.inputs()) {
                *input = sample.operand(dtype, shape, rng);
            }
            let values: Vec<_> = inputs[..op.arity()]
                .iter()
                .map(|&input| &sample.registers[input as usize])
                .collect();
            let values = evaluate(|inputs| Expr::Apply(op, inputs), signature.output, &values);
            sample.push(Expr::Apply(op, inputs), values);
        }
        sample
    }
}

#[test]
fn a_fused_strided_program_equals_its_steps_on_contiguous_copies() {
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let shape = random_shape(rng, if seed % 25 == 0 { 30_000 } else { 2_500 });
        let Sample { mut program, mut views, scalars, registers } = Sample::new(&shape, rng);
        let last = registers.len() - 1;
        for value in
            (0..=last).filter(|&value| value == last || (value + seed as usize).is_multiple_of(3))
        {
            // Overwrite an operand where one will do, as `a += b` does.
            let dtype = registers[value].dtype;
            let free =
                |slot: usize| program.stores.iter().all(|store| usize::from(store.slot) != slot);
            let fits = |view: &View| view.memory.dtype == dtype && !view.strides.contains(&0);
            let slot =
                (0..views.len()).find(|&slot| free(slot) && fits(&views[slot]) && rng.bool());
            let slot = slot.unwrap_or_else(|| {
                views.push(View::random(dtype, &shape, true, rng));
                views.len() - 1
            });
            program.stores.push(Store { slot: slot as u8, value: value as Register });
        }
        let mut expected = views.clone();
        for store in &program.stores {
            let view = &mut expected[usize::from(store.slot)];
            for (point, value) in registers[usize::from(store.value)].values().enumerate() {
                view.memory.set(view.position(&shape, point), value);
            }
        }
        run(&program, &shape, 0, &mut views, &scalars, 3);
        for (view, expected) in views.iter().zip(&expected) {
            view.memory.assert_is(&expected.memory, (seed, &program));
        }
    }
}

#[test]
fn a_converted_single_element_serves_every_block_of_a_tile() {
    // y += c * x
    let mut program = ArrayProgram::default();
    let c = program.push(Expr::Load(0), I64);
    let c = program.push(Expr::Cast(c), F64);
    let [x, y] = [1, 2].map(|slot| program.push(Expr::Load(slot), F64));
    let product = program.push(Expr::Apply(Op::Multiply, [c, x, 0]), F64);
    let value = program.push(Expr::Apply(Op::Add, [y, product, 0]), F64);
    program.stores.push(Store { slot: 2, value });
    let filled = |value: f64| View::dense(Vector::new(F64, vec![value; 1000]), &[1000], 0);
    let mut views = [filled(0.0), filled(1.0), filled(0.0)];
    for c in 1..=4 {
        views[0] = View::dense(Vector::new(I64, [c]), &[], 1);
        run(&program, &[1000], 0, &mut views, &[], 1);
    }
    views[2].memory.assert_is(&filled(10.0).memory, "y");
}

#[test]
fn gathers_count_from_each_points_position() {
    for (rows, columns, repeated) in [(5, 3, false), (2, 700, false), (700, 2, true)] {
        let shape = [rows, columns];
        let table = Vector::new(I16, 0..(rows * 9) as i16);
        let offsets = Vector::new(I64, (0..rows * columns).map(|point| (point % 9 * 2) as i64));
        let mut views = [
            View::dense(offsets, &shape, 0),
            View { memory: table, start: 0, strides: vec![if repeated { 0 } else { 9 }, 0] },
            View::dense(Vector::blank(I16, rows * columns), &shape, 0),
        ];
        let mut program = ArrayProgram::default();
        let offsets = program.push(Expr::Load(0), I64);
        let value = program.push(Expr::Gather(1, offsets), I16);
        program.stores.push(Store { slot: 2, value });
        run(&program, &shape, 0, &mut views, &[], 1);
        let row = |point: usize| if repeated { 0 } else { point / columns };
        let expected: Vec<_> =
            (0..rows * columns).map(|point| 9 * row(point) + point % 9).collect();
        assert_eq!(views[2].memory.indices(), expected);
    }
}

fn reduce(
    reducer: Reducer,
    walk: Walk,
    view: View,
    shape: &[usize],
    reduced: usize,
    threads: usize,
) -> Vector {
    let (mut program, kept) = (ArrayProgram::default(), &shape[..shape.len() - reduced]);
    let value = program.push(Expr::Load(0), view.memory.dtype);
    program.reduction = Some(Reduction { reducer, value, slot: 1, walk });
    let results = Vector::blank(reducer.output(view.memory.dtype), kept.iter().product());
    let mut views = [view, View::dense(results, kept, reduced)];
    run(&program, shape, reduced, &mut views, &[], threads);
    let [_, results] = views;
    results.memory
}

#[test]
fn reductions_equal_naive_ones() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let shape = random_shape(rng, if seed % 10 == 0 { 90_000 } else { 6_000 });
        let reduced = rng.usize(1..=shape.len());
        let reducer =
            rng.choice([Reducer::Sum, Reducer::Max, Reducer::ArgMin, Reducer::ArgMax]).unwrap();
        let dtype = rng
            .choice(if reducer == Reducer::Sum { [I32, F32, F64] } else { [I8, F16, F64] })
            .unwrap();
        let mut view = View::random(dtype, &shape, false, rng);
        for rare in [-20.0, 20.0, -20.0, 20.0, f64::NAN] {
            view.memory.set(rng.usize(..view.memory.len), Scalar::Float(rare).cast(dtype));
        }
        let elements: Vec<f64> = view.gathered(&shape).values().map(|value| value.get()).collect();
        let naive = |row: &[f64]| {
            let first = |sign: f64| {
                let beats = |at: usize, best: usize| {
                    !row[best].is_nan() && (row[at].is_nan() || sign * row[at] > sign * row[best])
                };
                (0..row.len()).fold(0, |best, at| if beats(at, best) { at } else { best })
            };
            match reducer {
                Reducer::Sum => row.iter().sum(),
                Reducer::Max => row[first(1.0)],
                Reducer::ArgMax => first(1.0) as f64,
                _ => first(-1.0) as f64,
            }
        };
        let len = shape[shape.len() - reduced..].iter().product();
        let expected = Vector::new(reducer.output(dtype), elements.chunks(len).map(naive));
        for walk in [Walk::Rows, Walk::Columns] {
            reduce(reducer, walk, view.clone(), &shape, reduced, 3)
                .assert_is(&expected, (seed, walk));
        }
    }
}

#[test]
fn truth_values_are_counted_and_decided_wherever_the_odd_one_is() {
    for (len, step) in
        [1, 130, 8192, 8193, 300_000].into_iter().flat_map(|len| [(len, 1), (len, 2)])
    {
        for (usual, odd) in
            [false, true].into_iter().flat_map(|it| [0, len / 2, len - 1, len].map(|odd| (it, odd)))
        {
            let mut memory = Vector::blank(Bool, len * step);
            // Any byte but 0 is true.
            memory.words.fill(if usual { u128::MAX } else { 0 });
            if odd < len {
                memory.set(odd * step, Value::new(!usual));
            }
            let view = View { memory, start: 0, strides: vec![step as isize] };
            let count = if usual { len - usize::from(odd < len) } else { usize::from(odd < len) };
            for (reducer, expected) in [(Reducer::Any, count > 0), (Reducer::All, count == len)] {
                let result = reduce(reducer, Walk::Rows, view.clone(), &[len], 1, 3);
                assert_eq!(result.get(0), Value::new(expected), "{reducer:?} of {len}, at {odd}");
            }
            let mut program = ArrayProgram::default();
            let truth = program.push(Expr::Load(0), Bool);
            let value = program.push(Expr::Cast(truth), I64);
            let (reducer, walk) = (Reducer::Sum, Walk::Rows);
            program.reduction = Some(Reduction { reducer, value, slot: 1, walk });
            let mut views = [view, View::dense(Vector::blank(I64, 1), &[], 1)];
            run(&program, &[len], 1, &mut views, &[], 3);
            assert_eq!(views[1].memory.indices(), [count]);
        }
    }
}

#[test]
fn the_bits_of_a_sum_depend_on_neither_strides_nor_threads() {
    for seed in 0..30 {
        let rng = &mut Rng::with_seed(seed);
        let shape = random_shape(rng, 100_000);
        let reduced = rng.usize(1..=shape.len());
        let mut view = View::random(F32, &shape, false, rng);
        view.memory = Vector::new(F32, (0..view.memory.len).map(|_| rng.f32() - 0.5));
        let dense = View::dense(view.gathered(&shape), &shape, 0);
        for walk in [Walk::Rows, Walk::Columns] {
            let expected = reduce(Reducer::Sum, walk, dense.clone(), &shape, reduced, 1);
            reduce(Reducer::Sum, walk, view.clone(), &shape, reduced, 3)
                .assert_is(&expected, (seed, walk));
        }
    }
}

#[test]
fn long_sums_lose_little() {
    let shape = [2, 1 << 20];
    let tenths = View { memory: Vector::new(F32, [0.1]), start: 0, strides: vec![0, 0] };
    for walk in [Walk::Rows, Walk::Columns] {
        let sum: f64 = reduce(Reducer::Sum, walk, tenths.clone(), &shape, 1, 2).get(0).get();
        // Adding in order is off by one part in a hundred.
        assert!((sum / 104_857.6 - 1.0).abs() < 2e-6, "{sum}");
    }
}
