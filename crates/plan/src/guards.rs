//! The questions that planning asks about extents, offsets and strides. A plan keeps the answers,
//! and fits any operations with the same structure that give the same ones.

use anyq_ir::{Footprint, Strides, memory_order};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::graph::{GraphGeometry, ViewId};

/// How the points of a view lead to those of another view, the *whole*, that has all its elements.
/// A value that was to be written to the whole can then be computed for the view's points directly.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct IndexMap {
    /// The coordinates in the whole of the view's origin, and then of a step along each of its axes.
    coordinates: SmallVec<[isize; 12]>,
    /// Whether some element is at several points of the view.
    pub repeats: bool,
}

impl IndexMap {
    /// The map, if it is linear: as for slices, transposes, broadcasts and reshapes that split axes.
    pub fn new(view: &Footprint<'_>, whole: &Footprint<'_>) -> Option<Self> {
        let (rank, order) = (whole.shape.len(), memory_order(whole.strides));
        let distance = view.start as isize - whole.start as isize;
        let mut coordinates: SmallVec<[isize; 12]> = smallvec![0; rank * (view.shape.len() + 1)];
        for (row, mut bytes) in
            [distance].into_iter().chain(view.strides.iter().copied()).enumerate()
        {
            for &axis in order.iter().filter(|&&axis| whole.strides[axis] != 0) {
                coordinates[row * rank + axis] = bytes / whole.strides[axis];
                bytes %= whole.strides[axis];
            }
            if bytes != 0 {
                return None;
            }
        }
        for (axis, &extent) in whole.shape.iter().enumerate() {
            let (mut low, mut high) = (coordinates[axis], coordinates[axis]);
            for (row, &len) in view.shape.iter().enumerate() {
                let span = coordinates[(row + 1) * rank + axis] * (len as isize - 1);
                (low, high) = (low + span.min(0), high + span.max(0));
            }
            if low < 0 || high >= extent as isize {
                return None;
            }
        }
        Some(Self { coordinates, repeats: view.may_repeat() })
    }

    /// Takes an offset and strides over the whole's shape to those over the view's, of `rank` axes.
    pub fn apply(&self, offset: &mut usize, strides: &mut Strides, rank: usize) {
        let bytes = |row: usize| {
            let terms = self.coordinates[row * strides.len()..].iter().zip(strides.iter());
            terms.fold(0isize, |sum, (step, stride)| sum.wrapping_add(step.wrapping_mul(*stride)))
        };
        *offset = offset.wrapping_add_signed(bytes(0));
        *strides = (1..=rank).map(bytes).collect();
    }
}

/// The answers on which a plan rests.
#[derive(Clone, Debug, Default)]
pub(crate) struct Guards {
    /// Pairs of views of one buffer that have no byte in common.
    disjoint: Vec<[ViewId; 2]>,
    /// Pairs that may have. Assuming so is always safe, but a better plan may exist if they do not.
    overlapping: Vec<[ViewId; 2]>,
    /// A view and a whole. There is a map between them if it is known whether it repeats.
    maps: Vec<([ViewId; 2], Option<bool>)>,
}

impl Guards {
    /// Whether the answers hold. If so, `maps` gets each map, by its number.
    pub fn hold(&self, geometry: &GraphGeometry<'_>, maps: &mut Vec<IndexMap>) -> bool {
        maps.clear();
        self.disjoint.iter().all(|&pair| !overlap(geometry, pair))
            && self.overlapping.iter().all(|&pair| overlap(geometry, pair))
            && self.maps.iter().all(|&(pair, repeats)| {
                let map = map(geometry, pair);
                let holds = map.as_ref().map(|map| map.repeats) == repeats;
                maps.push(map.unwrap_or_default());
                holds
            })
    }
}

fn overlap(geometry: &GraphGeometry<'_>, [a, b]: [ViewId; 2]) -> bool {
    geometry.footprint(a).may_overlap(&geometry.footprint(b))
}

fn map(geometry: &GraphGeometry<'_>, [view, whole]: [ViewId; 2]) -> Option<IndexMap> {
    IndexMap::new(&geometry.footprint(view), &geometry.footprint(whole))
}

/// The number of an [`IndexMap`] among those that [`Guards::hold`] gives.
pub(crate) type MapId = u16;

/// Answers the planner's questions, and notes them. The planner sees the geometry in no other way.
pub(crate) struct Oracle<'a> {
    geometry: GraphGeometry<'a>,
    pub guards: Guards,
    overlaps: FxHashMap<[ViewId; 2], bool>,
    maps: FxHashMap<[ViewId; 2], MapId>,
}

impl<'a> Oracle<'a> {
    pub fn new(geometry: GraphGeometry<'a>) -> Self {
        let (guards, overlaps, maps) = Default::default();
        Self { geometry, guards, overlaps, maps }
    }

    /// Whether two views of one buffer may have a byte in common.
    pub fn overlap(&mut self, a: ViewId, b: ViewId) -> bool {
        let graph = &self.geometry.builder.graph;
        if a == b || graph.view(a).is_table || graph.view(b).is_table {
            return true;
        }
        *self.overlaps.entry([a.min(b), a.max(b)]).or_insert_with_key(|&pair| {
            let (overlap, guards) = (overlap(&self.geometry, pair), &mut self.guards);
            if overlap { &mut guards.overlapping } else { &mut guards.disjoint }.push(pair);
            overlap
        })
    }

    /// The map from `view` to `whole`, of one buffer, and whether it repeats elements.
    pub fn map(&mut self, view: ViewId, whole: ViewId) -> Option<(MapId, bool)> {
        let (graph, maps) = (&self.geometry.builder.graph, &mut self.guards.maps);
        if graph.view(view).dtype != graph.view(whole).dtype {
            return None;
        }
        let number = *self.maps.entry([view, whole]).or_insert_with_key(|&pair| {
            maps.push((pair, map(&self.geometry, pair).map(|map| map.repeats)));
            (maps.len() - 1) as MapId
        });
        maps[usize::from(number)].1.map(|repeats| (number, repeats))
    }
}
