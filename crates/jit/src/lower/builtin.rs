//! The built-in functions whose rows have no body, and `printf`.

use std::ffi::CString;
use std::mem::offset_of;

use anyq_clc::ir::{Builtin, Expr, Operator, PrintfPiece, ScalarType, TypeLayout};
use smallvec::smallvec;

use super::expression::lane;
use super::{Lowerer, Result, Values};
use crate::context::GroupContext;
use crate::graph::{Atomic, Exit, ScalarOp, SsaValue, ValueType, is_signed};
use crate::host::{self, Part};

/// The operation that a function does to each lane.
fn lanewise(name: &str, t: ScalarType) -> ScalarOp {
    let signed = is_signed(t);
    match name {
        "min" => ScalarOp::Min { signed },
        "max" => ScalarOp::Max { signed },
        "mul_hi" => ScalarOp::MulHigh { signed },
        "clz" => ScalarOp::LeadingZeros,
        "popcount" => ScalarOp::Popcount,
        "fabs" => ScalarOp::Abs,
        "sqrt" => ScalarOp::Sqrt,
        "floor" => ScalarOp::Floor,
        "ceil" => ScalarOp::Ceil,
        "trunc" => ScalarOp::Trunc,
        "rint" => ScalarOp::Rint,
        "fma" => ScalarOp::Fma,
        "mad" => ScalarOp::Mad,
        _ => ScalarOp::Math(
            host::math(name, t == ScalarType::Double).expect("a row without a body is known"),
        ),
    }
}

impl Lowerer<'_> {
    pub(super) fn builtin(&mut self, builtin: &Builtin, arguments: &[Expr]) -> Result<Values> {
        if let Some(function) = builtin.function {
            return self.call(function, arguments);
        }
        let args = arguments.iter().map(|it| self.value(it)).collect::<Result<Vec<_>>>()?;
        let (name, t) = (&*builtin.name, builtin.t);
        let value = match name {
            "__barrier" => {
                let next = self.graph.new_block();
                self.graph.end(Exit::Barrier(next), next);
                return Ok(Values::new());
            }
            "__fence" => {
                self.graph.add(ScalarOp::Fence, ValueType::Void, &[]);
                return Ok(Values::new());
            }
            "__scratch" => self.input(offset_of!(GroupContext, scratch), true),
            "__is_local" => {
                let start = self.input(offset_of!(GroupContext, own), false);
                let end = self.input(offset_of!(GroupContext, scratch), true);
                let [offset, size] =
                    [args[0][0], end].map(|it| self.graph.binary(ScalarOp::Sub, it, start));
                let is_within = self.graph.compare(Operator::Less, false, offset, size);
                self.graph.select(
                    is_within,
                    SsaValue::Const(ValueType::I32, 1),
                    SsaValue::Const(ValueType::I32, 0),
                )
            }
            "get_work_dim" => {
                let dimensions = self.input(offset_of!(GroupContext, dimensions), false);
                self.convert(dimensions, ScalarType::ULong, ScalarType::UInt)
            }
            _ if name.starts_with("get_") => self.position(name, args[0][0]),
            _ if name.starts_with("as_") => return self.reinterpret(builtin, &args[0]),
            _ if name.starts_with("__atomic_") => {
                self.atomic(name, t, &args.iter().map(|it| it[0]).collect::<Values>())
            }
            _ => {
                let (op, class) = (lanewise(name, t), ValueType::of(lane(&builtin.result)));
                let apply =
                    |i| self.graph.add(op, class, &args.iter().map(|it| it[i]).collect::<Values>());
                return Ok((0..args[0].len()).map(apply).collect());
            }
        };
        Ok(smallvec![value])
    }

    /// A work-item function of `axis`.
    fn position(&mut self, name: &str, axis: SsaValue) -> SsaValue {
        let (field, beyond) = match name {
            "get_global_id" | "get_local_id" => (None, 0),
            "get_group_id" => (Some(offset_of!(GroupContext, group)), 0),
            "get_num_groups" => (Some(offset_of!(GroupContext, groups)), 1),
            "get_global_size" => (Some(offset_of!(GroupContext, global_size)), 1),
            _ => (Some(offset_of!(GroupContext, extent)), 1),
        };
        (0..3).fold(SsaValue::size(beyond), |other, index| {
            let value = match field {
                Some(field) => self.input(field + 8 * index, false),
                None => self.graph.add(
                    ScalarOp::Id { axis: index, global: name == "get_global_id" },
                    ValueType::I64,
                    &[],
                ),
            };
            let is_it = self.graph.compare(
                Operator::Equal,
                false,
                axis,
                SsaValue::Const(ValueType::I32, index as u64),
            );
            self.graph.select(is_it, value, other)
        })
    }

    /// `as_` and a type. The lane that a vector of three hides is zero.
    fn reinterpret(&mut self, builtin: &Builtin, values: &[SsaValue]) -> Result<Values> {
        let (from, (to, lanes)) = (builtin.t, builtin.result.number().expect("it gives a number"));
        let count = self.layout(&builtin.result).size / from.size();
        let values = (0..count)
            .map(|i| values.get(i).copied().unwrap_or(SsaValue::Const(ValueType::of(from), 0)));
        if from.size() == to.size() {
            return Ok(values
                .take(lanes.into())
                .map(|it| self.graph.reinterpret(it, from, to))
                .collect());
        }
        let [small, large, narrow, wide] =
            [from.size().min(to.size()), from.size().max(to.size()), from.size(), to.size()]
                .map(|size| ScalarType::integer(size, false));
        let values: Values = values.map(|it| self.graph.reinterpret(it, from, narrow)).collect();
        let ratio = large.size() / small.size();
        let shift = |index: usize| {
            SsaValue::Const(ValueType::I32, (8 * small.size() * (index % ratio)) as u64)
        };
        let gather = |index: usize| {
            let bits = if narrow == large {
                let moved = self.graph.binary(
                    ScalarOp::Shr { signed: false },
                    values[index / ratio],
                    shift(index),
                );
                self.convert(moved, narrow, wide)
            } else {
                (0..ratio).fold(SsaValue::Const(ValueType::of(wide), 0), |bits, part| {
                    let extended = self.convert(values[index * ratio + part], narrow, wide);
                    let moved = self.graph.binary(ScalarOp::Shl, extended, shift(part));
                    self.graph.binary(ScalarOp::Or, bits, moved)
                })
            };
            self.graph.reinterpret(bits, wide, to)
        };
        Ok((0..lanes.into()).map(gather).collect())
    }

    /// Whether an address is known to be in local memory.
    fn is_local(&self, mut address: SsaValue) -> bool {
        while let Some(node) = self.graph.node(address) {
            match node.op {
                ScalarOp::Add => address = node.args[0],
                op => return matches!(op, ScalarOp::Input { points_to_local: true, .. }),
            }
        }
        false
    }

    fn atomic(&mut self, name: &str, t: ScalarType, args: &[SsaValue]) -> SsaValue {
        let (class, signed) = (ValueType::of(t), is_signed(t));
        let (atomic, plain) = match name {
            "__atomic_add" => (Atomic::Add, ScalarOp::Add),
            "__atomic_and" => (Atomic::And, ScalarOp::And),
            "__atomic_or" => (Atomic::Or, ScalarOp::Or),
            "__atomic_xor" => (Atomic::Xor, ScalarOp::Xor),
            "__atomic_min" => (Atomic::Min { signed }, ScalarOp::Min { signed }),
            "__atomic_max" => (Atomic::Max { signed }, ScalarOp::Max { signed }),
            "__atomic_exchange" => {
                return self.graph.add(ScalarOp::Atomic(Atomic::Exchange), class, args);
            }
            _ => return self.graph.add(ScalarOp::CompareExchange, class, args),
        };
        if !self.is_local(args[0]) {
            return self.graph.add(ScalarOp::Atomic(atomic), class, args);
        }
        // A group runs on one thread, so it is enough that its work-items take turns.
        let old = self.graph.add(ScalarOp::Load { ty: t, volatile: true }, class, &args[..1]);
        let new = self.graph.binary(plain, old, args[1]);
        self.graph.add(ScalarOp::Store(t), ValueType::Void, &[args[0], new]);
        old
    }

    pub(super) fn printf(&mut self, pieces: &[PrintfPiece], unused: &[Expr]) -> Result<SsaValue> {
        let (mut parts, mut values) = (Vec::new(), Vec::new());
        for piece in pieces {
            let (format, scalar, value) = match piece {
                PrintfPiece::Text(text) => {
                    parts.push(Part::Text(text.clone()));
                    continue;
                }
                PrintfPiece::Value { format, scalar, value } => (format, *scalar, value),
            };
            for (index, given) in self.value(value)?.into_iter().enumerate() {
                let ty = scalar.unwrap_or(ScalarType::ULong);
                let converted = self.convert(given, lane(&value.ty), ty);
                let whole = if ty.is_integer() { ScalarType::Long } else { ty };
                values.push((self.convert(converted, ty, whole), whole));
                parts.extend((index > 0).then(|| Part::Text(b",".into())));
                parts.push(Part::Value(CString::new(&**format).unwrap_or_default(), scalar));
            }
        }
        unused.iter().try_for_each(|value| self.value(value).map(drop))?;
        let list = self.slot_of(TypeLayout { size: 8 * values.len(), align: 8 })?;
        for (index, (value, ty)) in values.into_iter().enumerate() {
            let address = self.offset(list, 8 * index);
            self.graph.add(ScalarOp::Store(ty), ValueType::Void, &[address, value]);
        }
        let format = SsaValue::Const(ValueType::I64, self.shared.data.add_format(parts));
        Ok(self.graph.add(
            ScalarOp::Call(host::print as *const () as usize),
            ValueType::I32,
            &[format, list],
        ))
    }
}
