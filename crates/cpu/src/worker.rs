//! One thread's walk through the points of a launch, a tile at a time.

use smallvec::{SmallVec, smallvec};

use crate::buffer::{LINE, with_tiles};
use crate::copy::{self, Dimension, Transfer};
use crate::plan::{Plan, Step};

/// A plan with this many steps spends long enough on a tile to fetch the next one meanwhile.
const STEPS_TO_PREFETCH: usize = 3;

/// The part of the iteration space that is one tile.
#[derive(Clone, Copy, PartialEq)]
struct Tile {
    /// The axis along which it is a range. It spans all later ones.
    axis: usize,
    /// The length of that range.
    extent: usize,
    /// Its number of points.
    len: usize,
}

pub struct Worker<'a> {
    plan: &'a Plan<'a>,
    /// The address of each [`Place`](crate::plan::Place).
    places: SmallVec<[usize; 32]>,
    /// The next point, by its number in C order and by its coordinates.
    point: usize,
    coordinates: SmallVec<[usize; 8]>,
    /// For each [`Step::Reload`] that has run, the position and shape of what it loaded.
    loaded: SmallVec<[Option<(usize, Tile)>; 2]>,
    /// A buffer that the steps do not use.
    pub spare: usize,
}

impl<'a> Worker<'a> {
    /// Calls `work` with a worker that is at the first point.
    ///
    /// # Safety
    /// That of [`run`](crate::run), for the plan's program and launch. No point is run twice.
    pub unsafe fn with(plan: &'a Plan<'a>, work: impl FnOnce(&mut Self)) {
        let launch = plan.launch;
        let buffers = plan.places - launch.bindings.len() - launch.scalars.len();
        with_tiles((buffers + 1) * plan.buffer_bytes, |spare| {
            let mut places: SmallVec<_> = smallvec![0; launch.bindings.len()];
            places.extend(launch.scalars.iter().map(|scalar| scalar.as_bytes().as_ptr() as usize));
            places.extend((1..buffers + 1).map(|buffer| spare + buffer * plan.buffer_bytes));
            let coordinates = smallvec![0; launch.shape.len()];
            let mut worker =
                Self { plan, places, point: 0, coordinates, loaded: SmallVec::new(), spare };
            worker.run(&plan.setup, Tile { axis: 0, extent: 0, len: plan.tile }, 0);
            work(&mut worker);
        });
    }

    /// Goes to a point, by its number in C order.
    pub fn seek(&mut self, point: usize) {
        if point != self.point {
            self.point = point;
            let mut rest = point;
            for (coordinate, extent) in
                self.coordinates.iter_mut().zip(&self.plan.launch.shape).rev()
            {
                (*coordinate, rest) = (rest % extent, rest / extent);
            }
        }
    }

    /// Runs the next tile, of at most `limit` points. Returns the address of the elements to be
    /// reduced, and the number of points.
    pub fn advance(&mut self, limit: usize) -> (usize, usize) {
        let plan = self.plan;
        let (shape, coordinates) = (&plan.launch.shape[..], &mut self.coordinates[..]);
        let limit = limit.min(plan.tile);
        let (mut axis, mut inner) = (shape.len() - 1, 1);
        while axis > plan.axis && coordinates[axis] == 0 && inner * shape[axis] <= limit {
            inner *= shape[axis];
            axis -= 1;
        }
        let room = if inner == 1 { limit } else { (limit as u32 / inner as u32) as usize };
        let extent = room.min(shape[axis] - coordinates[axis]);
        let tile = Tile { axis, extent, len: extent * inner };

        for (place, binding) in self.places.iter_mut().zip(&plan.launch.bindings) {
            let moves = coordinates.iter().zip(&binding.strides);
            *place =
                moves.fold(binding.address, |at, (&count, &stride)| copy::step(at, count, stride));
        }
        self.point += tile.len;
        coordinates[axis] += extent;
        while axis > 0 && coordinates[axis] == shape[axis] {
            coordinates[axis] = 0;
            axis -= 1;
            coordinates[axis] += 1;
        }

        let ahead =
            plan.steps.len() >= STEPS_TO_PREFETCH && tile.len == plan.tile && tile.len > 256;
        self.run(&plan.steps, tile, if ahead { tile.len.div_ceil(plan.steps.len()) } else { 0 });
        (self.places[usize::from(plan.reduced)], tile.len)
    }

    /// As [`advance`](Self::advance), but runs a whole number of rows of `len` elements of `size`
    /// bytes. A row fits a tile, and `limit` is a multiple of it.
    pub fn advance_rows(&mut self, len: usize, size: usize, limit: usize) -> (usize, usize) {
        let (mut values, mut count) = self.advance(limit);
        if count >= len {
            return (values, count);
        }
        let mut done = 0;
        loop {
            // SAFETY: the spare buffer holds a tile, and the pieces add up to one row.
            unsafe { copy::bytes(self.spare + done * size, values, count * size) };
            done += count;
            if done == len {
                return (self.spare, len);
            }
            (values, count) = self.advance(len - done);
        }
    }

    /// Runs `steps`, and before each asks for `ahead` more elements of the next tile's streams.
    fn run(&mut self, steps: &[Step], tile: Tile, ahead: usize) {
        let (plan, places) = (self.plan, &self.places[..]);
        let at = |place: u16| places[usize::from(place)];
        let transfer = |transfer: Transfer, slot: u8, buffer: u16| {
            let strides = &plan.launch.bindings[usize::from(slot)].strides[tile.axis..];
            let extents = plan.launch.shape[tile.axis..].iter().copied();
            let mut dimensions: SmallVec<[Dimension; 4]> =
                extents.zip(strides.iter().copied()).collect();
            dimensions[0].0 = tile.extent;
            // SAFETY: the box is within the launch, and the plan gave it a buffer of its own.
            unsafe { transfer.run(at(buffer), at(slot.into()), &dimensions) };
        };
        let mut reloads = 0;
        for (index, step) in steps.iter().enumerate() {
            for &(slot, size) in if ahead > 0 { &plan.streams[..] } else { &[] } {
                let start = at(slot.into()) + (tile.len + index * ahead) * usize::from(size);
                (start..start + ahead * usize::from(size)).step_by(LINE).for_each(copy::prefetch);
            }
            match *step {
                Step::Apply { body, to, from: [a, b, c], single } => {
                    let slice = |place, single| (at(place), if single { 1 } else { tile.len });
                    let inputs = [slice(a, single[1]), slice(b, single[2]), slice(c, single[3])];
                    // SAFETY: the plan matched the types, and gave the output a place of its own.
                    unsafe { body.call(slice(to, single[0]), inputs) };
                }
                // SAFETY: each place holds a tile or, as its link says, one element.
                Step::Chain { run, start, end } => unsafe {
                    run(&plan.links[start.into()..end.into()], places, tile.len);
                },
                Step::Transfer { transfer: kind, slot, tile } => transfer(kind, slot, tile),
                Step::Reload { size, slot, tile: buffer } => {
                    if reloads == self.loaded.len() {
                        self.loaded.push(None);
                    }
                    let wanted = Some((at(slot.into()), tile));
                    if std::mem::replace(&mut self.loaded[reloads], wanted) != wanted {
                        transfer(Transfer::Load(size.into()), slot, buffer);
                    }
                    reloads += 1;
                }
                // SAFETY: a buffer holds a tile.
                Step::Splat { size, to, from } => unsafe {
                    copy::splat(size.into(), at(to), at(from), tile.len);
                },
                // SAFETY: a buffer holds a tile, and the program's author checked the offsets.
                Step::Gather { size, to, base, offsets } => unsafe {
                    let base = base.map_or(0, |slot| at(slot.into()));
                    copy::gather(size.into(), at(to), base, at(offsets), tile.len);
                },
            }
        }
    }
}
