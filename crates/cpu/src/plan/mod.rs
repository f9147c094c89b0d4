//! The steps that run a program on one tile.
//!
//! [`lower`] turns the program into steps over values that are each written once, [`allocate`]
//! gives every value a place, and in builds with debug assertions [`verify`] proves that no step
//! finds its operand overwritten. A plan holds no extents or addresses, so [`cache`] keeps it.

pub mod allocate;
pub mod cache;
pub mod lower;
mod steps;
pub mod strides;
pub mod verify;

use anyq_ir::ArrayProgram;

use crate::chain::LinkOperand;
pub use steps::{Arrangement, Capacity, Location, PlanValue, TileProgram, TileStep};
pub use strides::MIN_TILE;
use strides::TileStride;

/// The bytes of the first cache that a tile may take up, over all of its buffers.
const CACHE_BYTES: usize = 32 << 10;

/// How to run a program on bindings of given classes.
pub struct TilePlan {
    /// Its operands are places.
    pub code: TileProgram,
    pub buffers: Vec<Capacity>,
    /// The points in a tile that stays in the first cache, or [`MIN_TILE`].
    pub tile: usize,
}

impl TilePlan {
    pub fn new(program: &ArrayProgram, classes: &[TileStride], scalars: usize) -> Self {
        let (mut code, values) = lower::lower(program, classes);
        let allocation = allocate::allocate(&code, &values, classes.len(), scalars);
        debug_assert_eq!(verify::verify(&code, &values, &allocation), Ok(()), "{program:?}");

        let place = |operand: &mut LinkOperand| *operand = allocation.places[*operand as usize];
        for (to, from) in
            code.setup.iter_mut().chain(&mut code.steps).filter_map(TileStep::operands)
        {
            from.iter_mut().chain([to]).for_each(place);
        }
        for link in &mut code.links {
            [&mut link.operand, &mut link.factor].into_iter().for_each(place);
            let spills = |place| allocation.capacity(place) == Some(Capacity::Block);
            link.spills = [link.operand, link.factor].map(spills);
        }
        code.reduced.iter_mut().for_each(place);

        let size =
            |capacity: &Capacity| if let Capacity::Tile(size) = capacity { *size } else { 0 };
        let buffered: usize = allocation.buffers.iter().map(|it| usize::from(size(it))).sum();
        // The bindings pass through the cache too.
        let widest = values.iter().map(|value| value.dtype.size()).max().unwrap_or(1);
        let tile = CACHE_BYTES / (buffered + 2 * widest);
        Self { code, buffers: allocation.buffers, tile: (tile - tile % 256).max(MIN_TILE) }
    }
}
