//! The moves between the ways to hold a value of several work-items.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8X16, I32, I32X4, I64X2};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use smallvec::smallvec;

use super::emitter::{FunctionEmitter, MEMORY};
use super::values::{LaneValues, Parts, parts, vector_type};
use crate::context::LANES;
use crate::graph::ValueType;
use crate::lockstep::LanePattern;

impl FunctionEmitter<'_> {
    /// The [`parts`] of a value.
    pub(super) fn split(&mut self, held: &LaneValues, form: LanePattern) -> Parts {
        match (form, held.class()) {
            (LanePattern::Strided(_), _) => smallvec![self.lane(held, 0)],
            (_, ValueType::I64) => (0..LANES).map(|lane| self.lane(held, lane)).collect(),
            _ => self.vectors(held),
        }
    }

    pub(super) fn lane(&mut self, held: &LaneValues, lane: usize) -> Value {
        match held {
            LaneValues::Strided(_, first, stride) => match stride.wrapping_mul(lane as i64) {
                0 => *first,
                offset => self.b.ins().iadd_imm_s(*first, offset),
            },
            LaneValues::Scalars(_, lanes) => lanes[lane],
            LaneValues::Vectors(class, parts) => {
                let each = LANES / parts.len();
                let value = self.b.ins().extractlane(parts[lane / each], (lane % each) as u8);
                if *class == ValueType::Bool {
                    self.b.ins().icmp_imm_s(IntCC::NotEqual, value, 0)
                } else {
                    value
                }
            }
        }
    }

    /// The value in SIMD registers. A `Bool` is in one.
    pub(super) fn vectors(&mut self, held: &LaneValues) -> Parts {
        let (class, ty) = (held.class(), vector_type(held.class()));
        let each = ty.lane_count() as usize;
        let as_lane = |this: &mut Self, value| {
            if class == ValueType::Bool { this.b.ins().bmask(I32, value) } else { value }
        };
        match held {
            LaneValues::Vectors(ValueType::Bool, parts) if parts.len() == 2 => {
                smallvec![self.low_words(parts)]
            }
            LaneValues::Vectors(_, parts) => parts.clone(),
            LaneValues::Strided(_, first, stride) => {
                let first = as_lane(self, *first);
                let all = self.b.ins().splat(ty, first);
                let part = |start: usize| {
                    if *stride == 0 {
                        return all;
                    }
                    let offsets =
                        (start..start + each).map(|lane| stride.wrapping_mul(lane as i64));
                    let bytes = offsets.flat_map(|it| it.to_le_bytes().into_iter().take(16 / each));
                    let offsets = self.b.func.dfg.constants.insert(bytes.collect());
                    let offsets = self.b.ins().vconst(ty, offsets);
                    self.b.ins().iadd(all, offsets)
                };
                (0..LANES).step_by(each).map(part).collect()
            }
            LaneValues::Scalars(_, lanes) => {
                let part = |lanes: &[Value]| {
                    let first = as_lane(self, lanes[0]);
                    let first = self.b.ins().scalar_to_vector(ty, first);
                    (1..).zip(&lanes[1..]).fold(first, |vector, (index, lane)| {
                        let lane = as_lane(self, *lane);
                        self.b.ins().insertlane(vector, lane, index)
                    })
                };
                lanes.chunks(each).map(part).collect()
            }
        }
    }

    /// A `Bool` as a mask for narrow or for `wide` lanes.
    pub(super) fn masks(&mut self, held: &LaneValues, wide: bool) -> Parts {
        match held {
            LaneValues::Vectors(_, parts) if wide && parts.len() == 2 => parts.clone(),
            _ if wide => {
                let mask = self.vectors(held)[0];
                [[0, 0, 1, 1], [2, 2, 3, 3]]
                    .map(|words| self.shuffle(I64X2, [mask; 2], words))
                    .into_iter()
                    .collect()
            }
            _ => self.vectors(held),
        }
    }

    /// A vector of the type `ty`, of four of the eight 32-bit words in two others.
    pub(super) fn shuffle(&mut self, ty: Type, from: [Value; 2], words: [u8; 4]) -> Value {
        let [a, b] = from.map(|vector| self.cast(I8X16, vector));
        let bytes = words.into_iter().flat_map(|word| 4 * word..4 * word + 4).collect();
        let mask = self.b.func.dfg.immediates.push(bytes);
        let shuffled = self.b.ins().shuffle(a, b, mask);
        self.cast(ty, shuffled)
    }

    /// The low halves of wide lanes.
    pub(super) fn low_words(&mut self, parts: &[Value]) -> Value {
        self.shuffle(I32X4, [parts[0], parts[1]], [0, 2, 4, 6])
    }

    /// A number that is 0 if a `Bool` holds in no lane, and what it is if that holds in all.
    pub(super) fn count(&mut self, held: &LaneValues) -> (Value, i64) {
        if let LaneValues::Scalars(_, [first, rest @ ..]) = held {
            return (
                rest.iter().fold(*first, |sum, lane| self.b.ins().iadd(sum, *lane)),
                LANES as i64,
            );
        }
        let mask = self.vectors(held)[0];
        (self.b.ins().vhigh_bits(I32, mask), (1 << LANES) - 1)
    }

    /// Loads the lanes of a value that lie side by side.
    pub(super) fn load_row(&mut self, class: ValueType, address: Value) -> LaneValues {
        let (ty, count) = parts(class, LanePattern::Varying);
        let load = |part| self.b.ins().load(ty, MEMORY, address, part * ty.bytes() as i32);
        LaneValues::from_parts(
            class,
            LanePattern::Varying,
            &(0..count as i32).map(load).collect::<Parts>(),
        )
    }

    pub(super) fn store_row(&mut self, held: &LaneValues, address: Value) {
        let parts = match held {
            LaneValues::Scalars(class, lanes) if *class != ValueType::Bool => lanes[..].into(),
            _ => self.vectors(held),
        };
        for (index, part) in (0..).zip(parts) {
            let offset = index * self.type_of(part).bytes() as i32;
            self.b.ins().store(MEMORY, part, address, offset);
        }
    }
}
