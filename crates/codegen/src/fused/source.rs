//! Writes the kernel for one [`Variant`] of a program.
//!
//! In the source, `b3` is the address of slot 3, `c1` the coordinate along dimension 1 and `r5`
//! register 5. An item works on `N` points at a time: it loads all of them into the arrays `x`,
//! then computes the arrays `y`, then stores those, so that its loads are in flight together.

use super::branches::{SelectArm, branches};
use super::cost::unroll;
use super::kernel::{ArgumentWord, FusedKernel};
use super::schedule::{Schedule, Variant, pack_length};
use super::slots::{InnerStride, SlotUse};
use crate::writer::{Writer, storage};
use crate::{Executor, Target};
use anyq_hal::Result;
use anyq_ir::{ArrayProgram, DType, Expr, Op, Reducer, Reduction, Register};
use std::ops::Range;

/// Adds a formatted line to the kernel's body.
macro_rules! emit {
    ($source:ident, $($text:tt)+) => {{
        let text = format!($($text)+);
        $source.emit(&text)
    }};
}

/// The expression for a field of [`Sizes`](super::Sizes).
macro_rules! size {
    ($source:ident, $field:ident) => {
        format!("(I){}", $source.word(stringify!($field), ArgumentWord::Size(|sizes| sizes.$field)))
    };
}

pub(super) fn build(
    device: &mut dyn Executor,
    target: &Target,
    program: &ArrayProgram,
    operands: &[SlotUse],
    variant: &Variant,
) -> Result<FusedKernel> {
    let mut writer = Writer::new(target);
    let source = KernelWriter::new(&mut writer, program, operands, variant, false);
    let (pointers, unroll, index) = (source.pointers(), source.unroll, source.index_type());
    let (body, (names, words)): (_, (Vec<_>, Vec<_>)) =
        (source.body, source.words.into_iter().unzip());
    let indirect = 8 * (pointers.len() + words.len()) > target.argument_bytes;
    let mut last = "Words p";
    if indirect {
        writer.define("p", "(*words)");
        last = "GLOBAL const Words *words, u64 unused";
    }
    let name = if program.reduction.is_some() { "fused_reduce" } else { "fused_map" };
    let kernel = if variant.schedule == Schedule::Items { "KERNEL_ANY" } else { "KERNEL(G)" };
    let (names, pointers) = (names.join(", "), declare(&pointers));
    let text = format!(
        "#define N {unroll}\ntypedef $S I;\ntypedef struct {{ u64 {names}; }} Words;\n\n\
         {kernel} void {name}({pointers}{last}) {{\n{body}}}"
    );
    writer.append(&text, index);
    let id = device.build(target, &writer.finish(), &[name])?;
    Ok(FusedKernel { id, unroll, words, indirect })
}

/// Defines the function `stage` with this `number`, which runs the program on its group's share
/// of a pipeline. Returns its pointers, the points that an item has in flight, and its words.
pub(super) fn stage(
    writer: &mut Writer<'_>,
    number: usize,
    program: &ArrayProgram,
    operands: &[SlotUse],
    variant: &Variant,
) -> (Vec<Pointer>, usize, Vec<ArgumentWord>) {
    let source = KernelWriter::new(writer, program, operands, variant, true);
    let (pointers, unroll, index) = (source.pointers(), source.unroll, source.index_type());
    let (body, (names, words)): (_, (Vec<_>, Vec<_>)) =
        (source.body, source.words.into_iter().unzip());
    let (names, parameters) = (names.join(", "), declare(&pointers));
    let text = format!(
        "#define N {unroll}\ntypedef struct {{ u64 {names}; }} Words{number};\n\n\
         FN void stage{number}({parameters}Words{number} p, LOCAL u64 *smem) {{\n    \
         typedef $S I;\n{body}}}\n#undef N\n#undef COMBINE\n#undef IDENTITY\n#undef BEATS"
    );
    writer.append(&text, index);
    (pointers, unroll, words)
}

/// The type and the name of a parameter.
type Pointer = (String, String);

fn declare(pointers: &[Pointer]) -> String {
    pointers.iter().map(|(kind, name)| format!("{kind}{name}, ")).collect()
}

struct KernelWriter<'a, 't> {
    writer: &'a mut Writer<'t>,
    program: &'a ArrayProgram,
    operands: &'a [SlotUse],
    variant: &'a Variant,
    /// Whether this is a stage of a pipeline, where a group loops over its share.
    staged: bool,
    unroll: usize,
    words: Vec<(String, ArgumentWord)>,
    body: String,
    depth: usize,
}

impl<'a, 't> KernelWriter<'a, 't> {
    /// Writes the body.
    fn new(
        writer: &'a mut Writer<'t>,
        program: &'a ArrayProgram,
        operands: &'a [SlotUse],
        variant: &'a Variant,
        staged: bool,
    ) -> Self {
        let (unroll, (words, body)) =
            (unroll(program, operands, variant.schedule), Default::default());
        let mut source =
            Self { writer, program, operands, variant, staged, unroll, words, body, depth: 1 };
        source.scalars();
        match variant.schedule {
            Schedule::Packed => source.packed(),
            Schedule::Flat => source.flat(),
            Schedule::Items => source.items(),
            Schedule::Tree | Schedule::Lanes => source.tree(),
        }
        source
    }

    fn emit(&mut self, text: &str) {
        self.depth -= usize::from(text.starts_with('}'));
        self.body += &format!("{}{text}\n", "    ".repeat(self.depth));
        self.depth += usize::from(text.ends_with('{'));
    }

    /// The expression for a field of `Words`, which has only the fields that are asked for.
    fn word(&mut self, name: &str, word: ArgumentWord) -> String {
        if !self.words.iter().any(|(known, _)| known == name) {
            self.words.push((name.into(), word));
        }
        format!("p.{name}")
    }

    fn extent(&mut self, axis: usize) -> String {
        format!("(I){}", self.word(&format!("extent{axis}"), ArgumentWord::Extent(axis)))
    }

    fn stride(&mut self, slot: usize, axis: usize) -> String {
        self.word(&format!("stride{slot}_{axis}"), ArgumentWord::Stride(slot, axis))
    }

    fn index_type(&self) -> DType {
        if self.variant.wide { DType::I64 } else { DType::I32 }
    }

    /// Declares the coordinates along `axes` of the point that is `index`th in C order over them.
    fn coordinates(&mut self, index: &str, axes: Range<usize>) {
        let mut rest = index.to_string();
        for axis in axes.clone().skip(1).rev() {
            let quotient = self.writer.helper("quotient", self.index_type());
            let magic = self.word(&format!("magic{axis}"), ArgumentWord::Magic(axis));
            let shift = self.word(&format!("shift{axis}"), ArgumentWord::Shift(axis));
            emit!(self, "const I q{axis} = {quotient}({rest}, {magic}, {shift});");
            emit!(self, "const I c{axis} = {rest} - q{axis} * {};", self.extent(axis));
            rest = format!("q{axis}");
        }
        if !axes.is_empty() {
            emit!(self, "const I c{} = {rest};", axes.start);
        }
    }

    /// The address of a slot at the current coordinates, as if that along `except` were 0.
    fn address(&mut self, slot: usize, except: Option<usize>) -> String {
        let axes = (0..self.variant.rank).filter(|&axis| Some(axis) != except);
        let terms: Vec<_> =
            axes.map(|axis| format!("c{axis} * (I){}", self.stride(slot, axis))).collect();
        match terms.is_empty() {
            true => format!("b{slot}"),
            false => format!("b{slot} + ({})", terms.join(" + ")),
        }
    }

    /// A slot's element at the current coordinates.
    fn element(&mut self, slot: usize, dtype: DType) -> String {
        let fast = self.variant.schedule.fast_axis(self.variant.rank, self.variant.kept);
        let (address, index) = match (self.variant.steps[slot], fast) {
            (InnerStride::Unit, Some(axis)) => (self.address(slot, fast), format!("c{axis}")),
            (InnerStride::Zero, _) => (self.address(slot, fast), "0".into()),
            _ => (self.address(slot, None), "0".into()),
        };
        format!("AT({}, {address})[{index}]", storage(dtype))
    }

    fn scalars(&mut self) {
        for (register, instruction) in self.program.instructions.iter().enumerate() {
            let Expr::Scalar(index) = instruction.expr else { continue };
            let (index, dtype) = (usize::from(index), instruction.dtype);
            let low = self.word(&format!("scalar{index}"), ArgumentWord::Scalar(index, 0));
            let high = match dtype {
                DType::C128 => {
                    self.word(&format!("scalar{index}_high"), ArgumentWord::Scalar(index, 1))
                }
                _ => "0".into(),
            };
            let from_bits = self.writer.helper("from_bits", dtype);
            emit!(self, "const {} r{register} = {from_bits}({low}, {high});", storage(dtype));
        }
    }

    fn declare_arrays(&mut self) {
        for (register, instruction) in self.program.instructions.iter().enumerate() {
            match instruction.expr {
                Expr::Load(_) | Expr::Index(_) => {
                    emit!(self, "{} x{register}[N];", storage(instruction.dtype));
                }
                Expr::Gather(..) => emit!(self, "GLOBAL char *x{register}[N];"),
                _ => {}
            }
        }
        for store in &self.program.stores {
            emit!(self, "{} y{}[N];", storage(self.program.dtype(store.value)), store.slot);
        }
    }

    /// Fills in `x[u]` at the current coordinates, except for the slots that go by packs.
    fn loads(&mut self, packs: bool) {
        for (register, instruction) in self.program.instructions.iter().enumerate() {
            let value = match instruction.expr {
                Expr::Load(slot)
                    if packs && self.variant.steps[usize::from(slot)] == InnerStride::Unit =>
                {
                    continue;
                }
                Expr::Load(slot) => self.element(slot.into(), instruction.dtype),
                Expr::Gather(slot, _) => self.address(slot.into(), None),
                Expr::Index(slot) => {
                    let slot = usize::from(slot);
                    let mut sum = self.word(&format!("origin{slot}"), ArgumentWord::Origin(slot));
                    for axis in 0..self.variant.rank {
                        sum += &format!(" + c{axis} * {}", self.stride(slot, axis));
                    }
                    sum
                }
                _ => continue,
            };
            emit!(self, "x{register}[u] = {value};");
        }
    }

    /// Computes `y[u]` and the reduction's element `at` from `x[u]`. Where `live` is false the
    /// point repeats another item's, which may have stored there, so its values are not trusted.
    fn compute(&mut self, live: &str, at: &str) {
        let program = self.program;
        emit!(self, "ISSUE_LOADS;");
        emit!(self, "EACH(u, N) {{");
        emit!(self, "const bool live = {live};");
        // A CPU driver runs items in SIMD lanes, and so takes both arms anyway.
        let is_simd = matches!(self.variant.schedule, Schedule::Items | Schedule::Lanes);
        let arms = if is_simd { vec![None; program.instructions.len()] } else { branches(program) };
        self.registers(&arms, None);
        for store in &program.stores {
            emit!(self, "y{}[u] = r{};", store.slot, store.value);
        }
        match program.reduction {
            Some(Reduction { reducer, value, .. }) if reducer.is_index() => {
                emit!(self, "if (live & BEATS(r{value}, total)) total = r{value}, best = {at};");
            }
            Some(Reduction { value, .. }) => {
                emit!(self, "total = live ? COMBINE(total, r{value}) : total;");
            }
            None => {}
        }
        emit!(self, "}}");
    }

    /// Computes the registers that `arms` puts in `arm`.
    fn registers(&mut self, arms: &[Option<SelectArm>], arm: Option<SelectArm>) {
        let program = self.program;
        for (register, instruction) in program.instructions.iter().enumerate() {
            if arms[register] != arm {
                continue;
            }
            let own = [1, 2].map(|input| Some((register as Register, input)));
            let (dtype, stored) = (instruction.dtype, storage(instruction.dtype));
            let truth = if dtype == DType::Bool { " != 0" } else { "" };
            let value = match instruction.expr {
                Expr::Scalar(_) => continue,
                Expr::Load(_) | Expr::Index(_) => format!("x{register}[u]{truth}"),
                Expr::Gather(_, offset) => {
                    let zero = format!("{}(0, 0)", self.writer.helper("from_bits", dtype));
                    format!("live ? *AT({stored}, x{register}[u] + r{offset}){truth} : {zero}")
                }
                Expr::Cast(from) => {
                    self.writer.cast(&format!("r{from}"), program.dtype(from), dtype)
                }
                Expr::Apply(Op::Where, [test, yes, no])
                    if own.iter().any(|it| arms.contains(it)) =>
                {
                    emit!(self, "{stored} r{register};");
                    emit!(self, "if (r{test}) {{");
                    self.registers(arms, own[0]);
                    emit!(self, "r{register} = r{yes};");
                    emit!(self, "}} else {{");
                    self.registers(arms, own[1]);
                    emit!(self, "r{register} = r{no};");
                    emit!(self, "}}");
                    continue;
                }
                Expr::Apply(op, _) => {
                    let inputs = instruction.expr.inputs().iter();
                    let (types, names): (Vec<_>, Vec<_>) =
                        inputs.map(|&input| (program.dtype(input), format!("r{input}"))).unzip();
                    format!("{}({})", self.writer.operation(op, &types, dtype), names.join(", "))
                }
            };
            emit!(self, "const {stored} r{register} = {value};");
        }
    }

    /// Stores `y[u]` at the current coordinates.
    fn stores(&mut self) {
        for store in &self.program.stores {
            let element = self.element(store.slot.into(), self.program.dtype(store.value));
            emit!(self, "{element} = y{}[u];", store.slot);
        }
    }

    /// Runs the program at the `N` points `at`, an expression in `u`, of a walk over `axes`. If
    /// there is an `end`, points from there on load the last point again and have no effect: that
    /// keeps branches from between the loads.
    fn points(&mut self, at: &str, end: Option<&str>, axes: Range<usize>) {
        let (live, index) = match end {
            Some(end) => (format!("{at} < {end}"), format!("MIN({at}, {end} - 1)")),
            None => ("true".into(), at.into()),
        };
        self.declare_arrays();
        emit!(self, "EACH(u, N) {{");
        self.coordinates(&index, axes.clone());
        self.loads(false);
        emit!(self, "}}");
        self.compute(&live, at);
        if !self.program.stores.is_empty() {
            emit!(self, "EACH(u, N) if ({live}) {{");
            self.coordinates(&index, axes);
            self.stores();
            emit!(self, "}}");
        }
    }

    /// Declares the points or results `from..to` that are the group's in a pipeline.
    fn share(&mut self) {
        let (share, results) = (size!(self, share), size!(self, results));
        emit!(self, "const I from = (I)GROUP * {share}, to = MIN(from + {share}, {results});");
    }

    fn flat(&mut self) {
        if self.staged {
            self.share();
            emit!(self, "#pragma unroll 1");
            emit!(self, "for (I first = from + LID; first < to; first += G * N) {{");
            self.points("first + u * G", Some("to"), 0..self.variant.rank);
            return emit!(self, "}}");
        }
        emit!(self, "const I first = (I)GROUP * (G * N) + LID, end = {};", size!(self, results));
        self.points("first + u * G", Some("end"), 0..self.variant.rank);
    }

    /// A group moves packs if it is full and all is aligned, and single elements otherwise. The
    /// two ways deal points differently, but share the code that computes.
    fn packed(&mut self) {
        let program = self.program;
        self.writer.define("V", pack_length(self.operands, self.unroll));
        for (slot, operand) in self.operands.iter().enumerate() {
            if let (SlotUse::Element(dtype), InnerStride::Unit) =
                (operand, self.variant.steps[slot])
            {
                let pack = "typedef struct ALIGNED(V * sizeof($S)) { $S at[V]; }";
                self.writer.append(&format!("{pack} Pack{slot};"), *dtype);
            }
        }
        emit!(self, "const bool packed = GROUP < {};", size!(self, packed));
        emit!(self, "const I first = GROUP * (G * N) + LID, end = {};", size!(self, results));
        emit!(self, "const I pack = GROUP * (G * N / V) + LID;");
        self.declare_arrays();
        emit!(self, "if (packed) {{");
        for (register, instruction) in program.instructions.iter().enumerate() {
            if let Expr::Load(slot) = instruction.expr
                && self.variant.steps[usize::from(slot)] == InnerStride::Unit
            {
                emit!(self, "EACH(k, N / V) {{");
                emit!(self, "const Pack{slot} part = AT(Pack{slot}, b{slot})[pack + k * G];");
                emit!(self, "EACH(v, V) x{register}[k * V + v] = part.at[v];");
                emit!(self, "}}");
            }
        }
        emit!(self, "EACH(u, N) {{");
        self.coordinates("(pack + u / V * G) * V + u % V", 0..1);
        self.loads(true);
        emit!(self, "}}");
        emit!(self, "}} else EACH(u, N) {{");
        self.coordinates("MIN(first + u * G, end - 1)", 0..1);
        self.loads(false);
        emit!(self, "}}");
        self.compute("packed || first + u * G < end", "");
        emit!(self, "if (packed) {{");
        for slot in program.stores.iter().map(|store| store.slot) {
            emit!(self, "EACH(k, N / V) {{");
            emit!(self, "Pack{slot} part;");
            emit!(self, "EACH(v, V) part.at[v] = y{slot}[k * V + v];");
            emit!(self, "AT(Pack{slot}, b{slot})[pack + k * G] = part;");
            emit!(self, "}}");
        }
        emit!(self, "}} else EACH(u, N) if (first + u * G < end) {{");
        self.coordinates("first + u * G", 0..1);
        self.stores();
        emit!(self, "}}");
    }

    fn items(&mut self) {
        let Variant { rank, kept, .. } = *self.variant;
        let width = self.extent(kept - 1);
        emit!(self, "PLACE(c{}, line, {width}, {});", kept - 1, size!(self, height));
        let Some(reduction) = self.program.reduction else {
            return self.points("line", None, 0..kept - 1);
        };
        let outer = size!(self, outer);
        emit!(self, "const I split = line / {outer}, row = line - split * {outer};");
        emit!(self, "const I result = row * {width} + c{}, lane = 0;", kept - 1);
        self.coordinates("row", 0..kept - 1);
        self.begin_reduction(reduction);
        emit!(self, "for (I at = start; at < end; at++) {{");
        self.points("at", None, kept..rank);
        emit!(self, "}}");
        self.end_reduction(reduction, "split * SPLIT_STEP + result");
    }

    fn tree(&mut self) {
        let Variant { rank, kept, schedule, .. } = *self.variant;
        let reduction = self.program.reduction.expect("only reductions have trees");
        let stored = storage(self.program.dtype(reduction.value));
        let is_index = reduction.reducer.is_index();
        if self.staged {
            emit!(self, "LOCAL {stored} *totals = (LOCAL {stored} *)smem;");
            emit!(self, "LOCAL I *bests = (LOCAL I *)(smem + 2 * G);");
            self.share();
            emit!(self, "const I split = 0;");
            emit!(self, "for (I first = from; first < to; first += {}) {{", size!(self, across));
            emit!(self, "if (first != from) BARRIER;");
        } else {
            emit!(self, "SHARED {stored} totals[G];");
            if is_index {
                emit!(self, "SHARED I bests[G];");
            }
            let (blocks, across) = (size!(self, blocks), size!(self, across));
            emit!(self, "const I split = (I)GROUP < {blocks} ? 0 : (I)GROUP / {blocks};");
            emit!(self, "const I first = ((I)GROUP - split * {blocks}) * {across};");
            emit!(self, "const I to = {};", size!(self, results));
        }
        if schedule == Schedule::Lanes {
            emit!(self, "const int lanes = G, lane_shift = 0, lane = LID;");
            emit!(self, "const I result = first;");
        } else {
            let (lanes, lane_shift) = (size!(self, lanes), size!(self, lane_shift));
            emit!(self, "const int lanes = {lanes}, lane_shift = {lane_shift};");
            emit!(self, "const int lane = LID >> lane_shift & (lanes - 1);");
            let (across, shift) = (size!(self, across), size!(self, across_shift));
            emit!(self, "const I result = first + (LID >> {shift} & ({across} - 1));");
        }
        emit!(self, "const bool wanted = result < to;");
        self.coordinates("result", 0..kept);
        self.begin_reduction(reduction);
        if schedule == Schedule::Lanes {
            // All lanes take the same steps, so the compiler sees whole vectors.
            emit!(
                self,
                "for (I at = start; at < end; at += G) if (at + (I)get_local_id(0) < end) {{"
            );
            self.points("at + (I)get_local_id(0)", None, kept..rank);
        } else {
            emit!(self, "#pragma unroll 1");
            emit!(self, "for (I at = wanted ? start + lane : end; at < end; at += lanes * N) {{");
            self.points("at + u * lanes", Some("end"), kept..rank);
        }
        emit!(self, "}}");
        // Each lane writes once, to a place that was not read before, so one barrier a step will do.
        emit!(self, "for (int step = lanes / 2; step > 0; step /= 2) {{");
        let and_best = if is_index { ", bests[LID] = best" } else { "" };
        emit!(self, "if (lane >= step && lane < 2 * step) totals[LID] = total{and_best};");
        emit!(self, "BARRIER;");
        emit!(self, "if (lane < step) {{");
        emit!(self, "const int peer = LID + (step << lane_shift);");
        emit!(self, "const {stored} other = totals[peer];");
        if is_index {
            emit!(self, "const bool earlier = bests[peer] < best && !BEATS(total, other);");
            emit!(self, "if (earlier || BEATS(other, total)) total = other, best = bests[peer];");
        } else {
            emit!(self, "total = COMBINE(total, other);");
        }
        emit!(self, "}}");
        emit!(self, "}}");
        emit!(self, "if (wanted && lane == 0) {{");
        let place = format!("split * SPLIT_STEP + result * {}", size!(self, result_step));
        self.end_reduction(reduction, &place);
        emit!(self, "}}");
        if self.staged {
            emit!(self, "}}");
        }
    }

    /// Declares the elements `start..end` of the item's split, and its running `total`.
    fn begin_reduction(&mut self, Reduction { reducer, value, .. }: Reduction) {
        let dtype = self.program.dtype(value);
        self.writer.reducer(reducer, dtype);
        let count = size!(self, count);
        if self.staged {
            // A stage is never split. It must not take the lesser of two bare words either: for
            // that, NVIDIA's assembler 13 leaves half of the result's register unset on sm_90.
            emit!(self, "const I start = 0, end = {count};");
        } else {
            let chunk = size!(self, chunk);
            emit!(self, "const I start = split * {chunk}, end = MIN(start + {chunk}, {count});");
        }
        emit!(self, "{} total = IDENTITY;", storage(dtype));
        if reducer.is_index() {
            let order = if reducer == Reducer::ArgMin { Op::Less } else { Op::Greater };
            let order = self.writer.operation(order, &[dtype; 2], DType::Bool);
            let is_nan = self.writer.operation(Op::IsNan, &[dtype], DType::Bool);
            let beats = format!("({order}(a, b) | ({is_nan}(a) & !{is_nan}(b)))");
            self.writer.define("BEATS(a, b)", beats);
            emit!(self, "I best = start + lane;");
        }
    }

    /// Writes the item's result, whole or partial, at `place`.
    fn end_reduction(&mut self, reduction: Reduction, place: &str) {
        let split_step = size!(self, split_step);
        emit!(self, "const I place = {};", place.replace("SPLIT_STEP", &split_step));
        if !reduction.reducer.is_index() {
            return emit!(self, "values[place] = total;");
        }
        // Splits are in order, so the first best partial value holds the first best element.
        let steps = [size!(self, earlier_result_step), size!(self, earlier_split_step)];
        let earlier = format!("earlier[result * {} + best * {}]", steps[0], steps[1]);
        emit!(self, "if (values) values[place] = total;");
        emit!(self, "indices[place] = earlier ? {earlier} : best;");
    }

    /// The parameters before the words.
    fn pointers(&self) -> Vec<Pointer> {
        let slots = (0..self.operands.len()).filter(|&slot| self.operands[slot].is_pointer());
        let mut pointers: Vec<_> = slots.map(|slot| ("char", format!("b{slot}"))).collect();
        if let Some(Reduction { reducer, value, .. }) = self.program.reduction {
            pointers.push((storage(self.program.dtype(value)), "values".into()));
            if reducer.is_index() {
                pointers.extend([("i64", "indices".into()), ("i64", "earlier".into())]);
            }
        }
        pointers.into_iter().map(|(kind, name)| (format!("GLOBAL {kind} *"), name)).collect()
    }
}
