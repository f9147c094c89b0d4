//! How a launch is cut into tiles.
//!
//! A tile is a box of the iteration space: a range along one axis, and all of each later axis.

use anyq_ir::{ArrayProgram, Launch};
use smallvec::SmallVec;

use crate::chain::BLOCK_ROWS;
use crate::plan::strides::classify;
use crate::plan::{MIN_TILE, TilePlan, cache};

/// A plan with this many steps spends long enough on a tile to fetch the next one meanwhile.
const STEPS_TO_PREFETCH: usize = 3;
/// The operands of a launch with fewer points are probably in a cache already.
const POINTS_TO_PREFETCH: usize = 1 << 16;
/// The bytes of each binding in a tile that is prefetched. Asking for more at once stalls the core.
const PREFETCHED_BYTES: usize = 4096;

/// A launch, its plan and the size of its tiles.
#[derive(Clone, Copy)]
pub struct Tiling<'a> {
    pub launch: &'a Launch,
    pub plan: &'a TilePlan,
    /// The first axis along which a tile may extend.
    pub axis: usize,
    /// The most points in a tile: at least [`MIN_TILE`], or all that there are.
    pub tile: usize,
    /// The points in the launch.
    pub size: usize,
    /// Whether each tile fetches the contiguous operands of the next.
    pub prefetches: bool,
}

impl Tiling<'_> {
    /// Calls `work` with the tiling of `launch`.
    #[inline]
    pub fn with<R>(
        program: &ArrayProgram,
        launch: &Launch,
        work: impl FnOnce(&Tiling<'_>) -> R,
    ) -> R {
        let mut classes = SmallVec::new();
        let axis = classify(launch, &mut classes);
        let plan = cache::plan(program, &classes, launch.scalars.len());
        let (mut tile, size) = (plan.tile, launch.size());
        let mut prefetches =
            size >= POINTS_TO_PREFETCH && plan.code.steps.len() >= STEPS_TO_PREFETCH;
        match plan.code.streams.iter().filter(|_| prefetches).map(|&(_, size)| size).max() {
            Some(widest) => tile = tile.min(PREFETCHED_BYTES / usize::from(widest)).max(MIN_TILE),
            None => prefetches = false,
        }
        if let (&[_, columns], true) = (&launch.shape[axis..], tile < size) {
            tile = tile.next_multiple_of(BLOCK_ROWS * columns);
        }
        work(&Tiling { launch, plan: &plan, axis, tile: tile.min(size), size, prefetches })
    }
}
