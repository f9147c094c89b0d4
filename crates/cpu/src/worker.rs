//! One thread's walk through the points of a launch, a tile at a time.

use smallvec::SmallVec;

use crate::buffer::{LINE, with_tiles};
use crate::chain::{BLOCK_BYTES, BLOCK_PITCH, LinkOperand, RowPointer};
use crate::copy::{self, Dimension, TileCopy};
use crate::plan::{Capacity, MIN_TILE, TileStep};
use crate::tiling::Tiling;

/// The most instalments in which the next tile is prefetched.
const PREFETCHES: usize = 16;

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
    tiling: &'a Tiling<'a>,
    shape: &'a [usize],
    /// By the [`LinkOperand`]s of the plan.
    places: &'a mut [RowPointer],
    /// The next point, by its number in C order and by its coordinates.
    point: usize,
    coordinates: &'a mut [usize],
    /// For each [`TileStep::Reload`] that has run, the position and shape of what it loaded.
    loaded: SmallVec<[(usize, Tile); 4]>,
    /// Room for [`MIN_TILE`] elements of any type, which the steps do not use.
    spare: usize,
}

impl Worker<'_> {
    /// Calls `work` with a worker that is at the first point.
    ///
    /// # Safety
    /// That of [`run`](crate::run), for the tiling's program and launch. No point is run twice.
    #[inline]
    pub unsafe fn with(tiling: &Tiling<'_>, work: impl FnOnce(&mut Worker<'_>)) {
        let (launch, buffers) = (tiling.launch, &tiling.plan.buffers);
        let shape = &launch.shape[..];
        let bytes = |capacity: &Capacity| match *capacity {
            Capacity::Single => LINE,
            Capacity::Block => BLOCK_BYTES,
            // A line more keeps the same element of two buffers out of the same set of the cache.
            Capacity::Tile(size) => (tiling.tile * usize::from(size)).next_multiple_of(LINE) + LINE,
        };
        let count = launch.bindings.len() + launch.scalars.len() + buffers.len();
        let lists = (count * size_of::<RowPointer>() + size_of_val(shape)).next_multiple_of(LINE);
        let total = lists + buffers.iter().map(bytes).sum::<usize>() + 16 * MIN_TILE;
        with_tiles(total, |start| {
            let (first, mut next, mut at) = (start as *mut RowPointer, start + lists, 0);
            let mut push = |address, pitch| {
                // SAFETY: the memory starts with room for `count` places, and so many are pushed.
                unsafe { first.add(at).write(RowPointer { address, pitch }) };
                at += 1;
            };
            launch.bindings.iter().for_each(|binding| push(0, binding.strides[tiling.axis]));
            launch.scalars.iter().for_each(|scalar| push(scalar.as_bytes().as_ptr() as usize, 0));
            for capacity in buffers {
                let pitch = match *capacity {
                    Capacity::Single => 0,
                    Capacity::Block => BLOCK_PITCH,
                    Capacity::Tile(size) => shape[shape.len() - 1] * usize::from(size),
                };
                push(next, pitch as isize);
                next += bytes(capacity);
            }
            // SAFETY: the places were just written, and the coordinates that follow them are now.
            let (places, coordinates) = unsafe {
                let coordinates = first.add(count).cast::<usize>();
                coordinates.write_bytes(0, shape.len());
                let places = std::slice::from_raw_parts_mut(first, count);
                (places, std::slice::from_raw_parts_mut(coordinates, shape.len()))
            };
            let loaded = SmallVec::new();
            let mut worker =
                Worker { tiling, shape, places, point: 0, coordinates, loaded, spare: next };
            if !tiling.plan.code.setup.is_empty() {
                worker.run(&tiling.plan.code.setup, Tile { axis: 0, extent: 0, len: tiling.tile });
            }
            work(&mut worker);
        });
    }

    /// Goes to a point, by its number in C order.
    #[inline]
    pub fn seek(&mut self, point: usize) {
        if point != self.point {
            self.point = point;
            let mut rest = point;
            for (coordinate, extent) in self.coordinates.iter_mut().zip(self.shape).rev() {
                (*coordinate, rest) = (rest % extent, rest / extent);
            }
        }
    }

    /// Runs the next tile, of at most `limit` points. Returns the address of the elements to be
    /// reduced, and the number of points.
    pub fn advance(&mut self, limit: usize) -> (usize, usize) {
        let (tiling, shape, coordinates) = (self.tiling, self.shape, &mut *self.coordinates);
        let limit = limit.min(tiling.tile);
        let (mut axis, mut inner) = (shape.len() - 1, 1);
        while axis > tiling.axis && coordinates[axis] == 0 && inner * shape[axis] <= limit {
            inner *= shape[axis];
            axis -= 1;
        }
        let extent = match shape[axis] - coordinates[axis] {
            left if left * inner <= limit => left,
            _ if inner == 1 => limit,
            _ => (limit as u32 / inner as u32) as usize,
        };
        let tile = Tile { axis, extent, len: extent * inner };

        for (place, binding) in self.places.iter_mut().zip(&tiling.launch.bindings) {
            let moves = coordinates.iter().zip(&binding.strides);
            place.address =
                moves.fold(binding.address, |at, (&count, &stride)| copy::step(at, count, stride));
        }
        self.point += tile.len;
        coordinates[axis] += extent;
        while axis > 0 && coordinates[axis] == shape[axis] {
            coordinates[axis] = 0;
            axis -= 1;
            coordinates[axis] += 1;
        }

        let code = &tiling.plan.code;
        self.run(&code.steps, tile);
        (code.reduced.map_or(0, |place| self.places[place as usize].address), tile.len)
    }

    /// As [`advance`](Self::advance), but runs a whole number of rows of `len` elements of `size`
    /// bytes. A row is at most [`MIN_TILE`] long, and `limit` is a multiple of it that fits a tile.
    pub fn advance_rows(&mut self, len: usize, size: usize, limit: usize) -> (usize, usize) {
        let (mut values, mut count) = self.advance(limit);
        if count >= len {
            return (values, count);
        }
        let mut done = 0;
        loop {
            // SAFETY: the spare buffer holds a row, and the pieces add up to one.
            unsafe { copy::bytes(self.spare + done * size, values, count * size) };
            done += count;
            if done == len {
                return (self.spare, len);
            }
            (values, count) = self.advance(len - done);
        }
    }

    fn run(&mut self, steps: &[TileStep], tile: Tile) {
        let (tiling, shape, places) = (self.tiling, self.shape, &*self.places);
        let at = |operand: LinkOperand| places[operand as usize].address;
        let transfer = |transfer: TileCopy, slot: LinkOperand, buffer: LinkOperand| {
            let strides = &tiling.launch.bindings[slot as usize].strides[tile.axis..];
            let mut dimensions = SmallVec::<[Dimension; 8]>::new();
            dimensions.push((tile.extent, strides[0]));
            for (&extent, &stride) in shape[tile.axis + 1..].iter().zip(&strides[1..]) {
                match dimensions.last_mut() {
                    Some(last) if last.1 == stride.wrapping_mul(extent as isize) => {
                        *last = (last.0 * extent, stride);
                    }
                    _ => dimensions.push((extent, stride)),
                }
            }
            // SAFETY: the box is within the launch, and the plan gave its copy a place of its own.
            unsafe { transfer.run(at(buffer), at(slot), &dimensions) };
        };
        let prefetches = tiling.prefetches && tile.len == tiling.tile && tile.extent > 0;
        // Before every so many steps, ask for so many more elements of the next tile.
        let (every, share) = match prefetches {
            true => (steps.len().div_ceil(PREFETCHES), tile.len / steps.len().min(PREFETCHES)),
            false => (0, 0),
        };
        let (mut reloads, mut due, mut ahead) =
            (0, if prefetches { 0 } else { usize::MAX }, tile.len);
        for (index, step) in steps.iter().enumerate() {
            if index == due {
                for &(slot, size) in &tiling.plan.code.streams {
                    let start = at(slot.into()) + ahead * usize::from(size);
                    (start..start + share * usize::from(size))
                        .step_by(LINE)
                        .for_each(crate::machine::prefetch);
                }
                (due, ahead) = (due + every, ahead + share);
            }
            match *step {
                TileStep::Apply { body, to, from: [a, b, c], single } => {
                    let slice = |place, single| (at(place), if single { 1 } else { tile.len });
                    let inputs = [slice(a, single[1]), slice(b, single[2]), slice(c, single[3])];
                    // SAFETY: the plan matched the types, and gave the output a place of its own.
                    unsafe { body.call(slice(to, single[0]), inputs) };
                }
                TileStep::Chain { run, start, end, by_rows } => {
                    let links = &tiling.plan.code.links[start as usize..end as usize];
                    let (rows, columns) = match by_rows && tile.axis + 1 < shape.len() {
                        true => (tile.extent, shape[shape.len() - 1]),
                        false => (1, tile.len),
                    };
                    // SAFETY: each place holds what its link takes. Only a tile that is at most a
                    // matrix has a chain by rows, and then the pitches are those of its rows.
                    unsafe { run(links, places, rows, columns) };
                }
                TileStep::Load { size, to, from } => {
                    transfer(TileCopy::Load(size.into()), from, to)
                }
                TileStep::Store { size, to, from } => {
                    transfer(TileCopy::Store(size.into()), to, from)
                }
                TileStep::Index { to, slot } => transfer(TileCopy::Index, slot.into(), to),
                TileStep::Reload { size, to, from } => {
                    let wanted = (at(from), tile);
                    if self.loaded.get(reloads) != Some(&wanted) {
                        transfer(TileCopy::Load(size.into()), from, to);
                        match self.loaded.get_mut(reloads) {
                            Some(loaded) => *loaded = wanted,
                            None => self.loaded.push(wanted),
                        }
                    }
                    reloads += 1;
                }
                // SAFETY: one place holds an element, and the other a tile.
                TileStep::Splat { size, to, from } => unsafe {
                    copy::splat(size.into(), at(to), at(from), tile.len);
                },
                // SAFETY: both places hold a tile, and the program's author checked the offsets.
                TileStep::Gather { size, to, base, offsets } => unsafe {
                    let base = base.map_or(0, |slot| at(slot.into()));
                    copy::gather(size.into(), at(to), base, at(offsets), tile.len);
                },
            }
        }
    }
}
