//! How the points of a launch are dealt to work-items.
//!
//! The shape of a reduction's tree is decided here, from the walk and the numbers of results and
//! elements alone. Fusion changes none of them, and so changes no bits.

use super::slots::{InnerStride, SlotUse};
use crate::Target;
use crate::target::floor_power;
use anyq_hal::NdRange;
use anyq_ir::{ArrayProgram, Binding, Launch, Walk};
use smallvec::SmallVec;

/// The form of a fused kernel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Schedule {
    /// A GPU's contiguous map. An item moves several packs of up to 16 bytes.
    Packed,
    /// A GPU's strided map. An item takes several points, a group's width apart.
    Flat,
    /// A GPU's reduction. A group holds several results, each with several lanes.
    Tree,
    /// On a CPU, an item for each point or result, side by side along the last kept dimension.
    Items,
    /// A CPU's reduction of long rows. A group holds one result, and its items are the lanes.
    Lanes,
}

/// Rows shorter than this leave too many of a CPU's lanes idle.
const SHORT_ROW: usize = 32;

/// All that a kernel depends on besides its program and target.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub(super) schedule: Schedule,
    pub(super) rank: usize,
    pub(super) kept: usize,
    /// Whether indices and offsets take 64 bits.
    pub(super) wide: bool,
    pub(super) steps: SmallVec<[InnerStride; 16]>,
}

impl Variant {
    pub(super) fn new(
        target: &Target,
        program: &ArrayProgram,
        operands: &[SlotUse],
        launch: &Launch,
        inherited: Option<Schedule>,
    ) -> Self {
        let (rank, kept) = (launch.shape.len(), launch.kept());
        let mut schedule = inherited.unwrap_or_else(|| match (program.reduction, target.cpu) {
            (None, true) => Schedule::Items,
            (None, false) if rank == 1 => Schedule::Packed,
            (None, false) => Schedule::Flat,
            (Some(_), false) => Schedule::Tree,
            (Some(reduction), true) => match launch.reduction_size() {
                (1, _) => Schedule::Lanes,
                (_, SHORT_ROW..) if reduction.walk == Walk::Rows => Schedule::Lanes,
                _ => Schedule::Items,
            },
        });
        let fast = schedule.fast_axis(rank, kept);
        let step = |(operand, binding): (&SlotUse, &Binding)| match (*operand, fast) {
            (SlotUse::Element(dtype), Some(axis)) => match binding.strides[axis] {
                stride if stride == dtype.size() as isize || launch.shape[axis] == 1 => {
                    InnerStride::Unit
                }
                0 => InnerStride::Zero,
                _ => InnerStride::Any,
            },
            _ => InnerStride::Any,
        };
        let mut steps: SmallVec<_> = operands.iter().zip(&launch.bindings).map(step).collect();
        let strided = |(operand, step): (&SlotUse, &InnerStride)| {
            matches!((operand, step), (SlotUse::Element(_), InnerStride::Any))
        };
        if schedule == Schedule::Packed && operands.iter().zip(&steps).any(strided) {
            schedule = Schedule::Flat;
            steps.fill(InnerStride::Any);
        }
        let may_be_narrow = matches!(schedule, Schedule::Flat | Schedule::Tree);
        let wide = !may_be_narrow || target.always_wide || !fits_32_bits(operands, launch);
        Self { schedule, rank, kept, wide, steps }
    }
}

impl Schedule {
    /// The dimension along which the kernel is told of each slot's [`InnerStride`].
    pub(super) fn fast_axis(self, rank: usize, kept: usize) -> Option<usize> {
        match self {
            Self::Packed | Self::Lanes => Some(rank - 1),
            Self::Items => Some(kept - 1),
            Self::Flat | Self::Tree => None,
        }
    }
}

/// Whether every offset in bytes fits an `i32`, and every index with room to step past the end.
fn fits_32_bits(operands: &[SlotUse], launch: &Launch) -> bool {
    let fits = |(operand, binding): (&SlotUse, &Binding)| {
        let spans = binding.strides.iter().zip(&launch.shape);
        let spans = spans.map(|(stride, extent)| stride.unsigned_abs() * (extent - 1));
        *operand == SlotUse::Index || spans.sum::<usize>() <= i32::MAX as usize
    };
    launch.size() <= 1 << 30 && operands.iter().zip(&launch.bindings).all(fits)
}

/// The elements in a pack of the [`Schedule::Packed`] kernel that takes `unroll` points at a time.
pub(super) fn pack_length(operands: &[SlotUse], unroll: usize) -> usize {
    unroll.min(16 / widest(operands))
}

/// The size of the largest element that is loaded or stored in place.
pub(super) fn widest(operands: &[SlotUse]) -> usize {
    let sizes = operands.iter().map(|operand| match operand {
        SlotUse::Element(dtype) => dtype.size(),
        _ => 1,
    });
    sizes.max().unwrap_or(1)
}

/// The numbers that a fused kernel may ask for. Each schedule uses some of them.
#[derive(Default)]
pub(super) struct Sizes {
    /// The points of a map, or the results of a reduction.
    pub results: usize,
    /// The elements in each result.
    pub count: usize,
    /// How many of the `results` a group has, in a pipeline.
    pub share: usize,
    /// How many groups, from the first, may use packs.
    pub packed: usize,
    /// The product of the kept extents but the last.
    pub outer: usize,
    /// `outer` times `splits`.
    pub height: usize,
    /// Into how many partial results each result is split, and the elements in each.
    pub splits: usize,
    pub chunk: usize,
    /// The groups that cover all results once.
    pub blocks: usize,
    /// The lanes of a result, and the lowest bit of an item's id that numbers them.
    pub lanes: usize,
    pub lane_shift: usize,
    /// The results of a group, and the lowest bit of an item's id that numbers them.
    pub across: usize,
    pub across_shift: usize,
    /// The distances between outputs, in elements.
    pub result_step: usize,
    pub split_step: usize,
    /// The same for the indices that the previous pass left.
    pub earlier_result_step: usize,
    pub earlier_split_step: usize,
}

impl Sizes {
    pub fn new(
        target: &Target,
        program: &ArrayProgram,
        operands: &[SlotUse],
        launch: &Launch,
        schedule: Schedule,
        unroll: usize,
    ) -> (Self, NdRange) {
        let (results, count) = launch.reduction_size();
        let mut sizes = Self { results, count, splits: 1, result_step: 1, ..Self::default() };
        let group = target.group();
        let groups = match schedule {
            Schedule::Packed => {
                let length = pack_length(operands, unroll);
                let aligned = |(operand, binding): (&SlotUse, &Binding)| match operand {
                    SlotUse::Element(dtype) if binding.strides[0] != 0 => {
                        binding.address & (length * dtype.size() - 1) == 0
                    }
                    _ => true,
                };
                if operands.iter().zip(&launch.bindings).all(aligned) {
                    sizes.packed = results / (group * unroll);
                }
                results.div_ceil(group * unroll)
            }
            Schedule::Flat => results.div_ceil(group * unroll),
            Schedule::Tree => {
                let walk = program.reduction.map_or(Walk::Rows, |reduction| reduction.walk);
                sizes.plan_tree(group, walk);
                sizes.blocks * sizes.splits
            }
            Schedule::Lanes => {
                sizes.split(512 * group);
                (sizes.blocks, sizes.across) = (results, 1);
                results * sizes.splits
            }
            Schedule::Items => {
                // Each element of a chunk is a stream of its own, and a core prefetches few.
                sizes.split(if count <= 64 { 64 } else { 32 });
                let width = launch.shape[launch.kept() - 1];
                sizes.outer = results / width;
                sizes.height = sizes.outer * sizes.splits;
                // Narrow strips use all of each cache line of a transposed operand.
                let is_far =
                    |binding: &Binding| binding.strides[launch.kept() - 1].unsigned_abs() >= 256;
                let strip = if launch.bindings.iter().any(is_far) { 16 } else { width };
                let range = target.strips(width, sizes.height, strip);
                return (sizes, range);
            }
        };
        (sizes, NdRange::groups(groups, group))
    }

    fn split(&mut self, chunk: usize) {
        self.chunk = chunk;
        self.splits = self.count.div_ceil(chunk);
    }

    fn plan_tree(&mut self, group: usize, walk: Walk) {
        /// Enough items to fill the largest GPUs a few times over.
        const ITEMS: usize = 1 << 20;
        let (results, count) = (self.results, self.count);
        let lanes = match walk {
            // A few lanes make even short rows read whole sectors of memory.
            Walk::Rows => floor_power((count / 16).max((count / 4).min(8))),
            Walk::Columns if results >= ITEMS / 4 => 1,
            Walk::Columns => {
                floor_power(count / 4).min(group / results.next_power_of_two().min(64))
            }
        };
        self.lanes = lanes.clamp(1, group);
        self.across = group / self.lanes;
        match walk {
            Walk::Rows => self.across_shift = self.lanes.ilog2() as usize,
            Walk::Columns => self.lane_shift = self.across.ilog2() as usize,
        }
        self.blocks = results.div_ceil(self.across);
        // A lane adds at most 512 elements in a row, which bounds the rounding error.
        let wanted = ITEMS.div_ceil(results * self.lanes);
        // A little work that takes a second launch anyway is done soonest by many groups.
        let least = if count > 32 * self.lanes && results * count <= ITEMS / 4 { 8 } else { 32 };
        let per_lane = count.div_ceil(self.lanes * wanted).next_multiple_of(8).clamp(least, 512);
        self.split(per_lane * self.lanes);
    }
}
