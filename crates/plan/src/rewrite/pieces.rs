//! An operation that reads an array written in parts is cut where those parts meet. Each piece then
//! reads one part, which can be computed within it.

use anyq_ir::Footprint;
use smallvec::{SmallVec, smallvec};

use super::views::{BufferWrites, ViewPositions, push_box, vanishing, written};
use crate::dataflow::MOST_PIECES;
use crate::tape::{Operation, Tape};

/// An axis that spans fewer bytes is not cut, since a thin piece would touch as many lines of the
/// cache as the whole. The exception is a cut at every step, since pieces of one shape share a kernel.
const SHORT_AXIS: usize = 1024;

/// For each axis, where its pieces start and end.
type Cuts = SmallVec<[SmallVec<[usize; 4]>; 4]>;

/// The positions of the pieces of the operation at `at`, or that position itself. `None` if it
/// reads parts of an array of at least `least_points` but cannot be cut to match them.
pub(super) fn cut(
    tape: &mut Tape,
    at: u32,
    buffers: &[BufferWrites],
    least_points: usize,
) -> Option<ViewPositions> {
    let operation = tape.operations[at as usize];
    let mut cuts = Cuts::new();
    for (read, writes) in vanishing(tape, &operation, buffers).filter(|it| it.1.len() > 1) {
        let parts = writes.iter().map(|&write| written(tape, &tape.operations[write as usize]));
        let points = parts.clone().map(|part| anyq_ir::size_of_shape(part.shape));
        if points.fold(0, usize::saturating_add) > least_points {
            cuts.extend(read.shape[cuts.len()..].iter().map(|&extent| smallvec![0, extent]));
            add_cuts(&mut cuts, &read, &parts.collect::<SmallVec<[_; 9]>>())?;
        }
    }
    let count = cuts.iter().fold(1usize, |count, it| count.saturating_mul(it.len() - 1));
    if count == 1 {
        return Some(smallvec![at]);
    }
    (count <= MOST_PIECES).then_some(())?;
    let piece = |mut number: usize| {
        let (mut corner, mut axes) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 4]>::new());
        for (axis, cuts) in cuts.iter().enumerate() {
            let index = number % (cuts.len() - 1);
            number /= cuts.len() - 1;
            corner.push(cuts[index]);
            axes.push((cuts[index + 1] - cuts[index], axis, 1));
        }
        push_box(tape, Operation { pieces: count as u8, ..operation }, &corner, &axes)
    };
    Some((0..count).map(piece).collect())
}

/// Adds the places at which `read` enters or leaves one of `parts`, if all are boxes of one array.
fn add_cuts(cuts: &mut Cuts, read: &Footprint<'_>, parts: &[Footprint<'_>]) -> Option<()> {
    for (axis, cuts) in cuts.iter_mut().enumerate().filter(|it| read.strides[it.0] != 0) {
        let (extent, pitch) = (read.shape[axis], read.strides[axis].unsigned_abs());
        let pitches =
            parts.iter().chain([read]).flat_map(|it| it.strides).map(|it| it.unsigned_abs());
        let period = pitches.filter(|&other| other > pitch).min().unwrap_or(usize::MAX);
        (extent * pitch <= period).then_some(())?;
        let coordinate = |offset: usize| offset % period / pitch;
        let origin = coordinate(read.start);
        for edge in parts.iter().map(ends).flat_map(|[a, b]| [coordinate(a), coordinate(b) + 1]) {
            let cut = match read.strides[axis] > 0 {
                true => edge.saturating_sub(origin),
                false => (origin + 1).saturating_sub(edge),
            };
            if let Err(place) = cuts.binary_search(&cut.min(extent)) {
                cuts.insert(place, cut);
            }
        }
        (extent * pitch >= SHORT_AXIS || cuts.len() == 2 || cuts.len() > extent).then_some(())?;
    }
    Some(())
}

/// The offsets of the lowest element of a view and of its highest.
fn ends(view: &Footprint<'_>) -> [usize; 2] {
    view.shape.iter().zip(view.strides).fold([view.start; 2], |[low, high], (&extent, &stride)| {
        let span = stride * (extent - 1) as isize;
        [low.wrapping_add_signed(span.min(0)), high.wrapping_add_signed(span.max(0))]
    })
}
