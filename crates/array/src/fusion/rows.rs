//! Which batches can run as a pipeline: those in which a row depends on no other row.
//!
//! A *row* is one step along the outermost axis of a batch's launch.

use super::batch::{Batch, View};
use crate::storage::Storage;
use anyq_ir::{AxisOrder, Walk, memory_order};
use smallvec::SmallVec;
use std::sync::Arc;

/// The batches at the start of a list that have the same independent rows.
pub(super) struct Run<'a> {
    pub batches: &'a [Batch],
    pub rows: usize,
    bands: SmallVec<[Band<'a>; 16]>,
}

/// The bytes of one storage that the first row touches, in all the batches so far.
#[derive(Clone)]
pub(super) struct Band<'a> {
    pub storage: &'a Arc<Storage>,
    /// How far the band moves from row to row. `None` if its views disagree, or one is a table.
    pitch: Option<isize>,
    start: isize,
    end: isize,
    written: bool,
    /// The first and the last batch that use it.
    users: [usize; 2],
}

impl Batch {
    /// The order of the axes in a pipeline's launch.
    pub fn order(&self) -> AxisOrder {
        match (&self.reduction, self.views.iter().rfind(|view| view.written)) {
            (Some((_, order, _)), _) => order.clone(),
            (None, last) => memory_order(last.map_or(&[], |view| &view.strides)),
        }
    }

    /// The axis of the rows, if there are several, and they have at most `longest` points.
    pub fn row_axis(&self, longest: usize) -> Option<usize> {
        let order = self.order();
        let kept = match self.reduction {
            Some((reduction, _, reduced)) if reduction.walk == Walk::Rows => order.len() - reduced,
            Some(_) => return None,
            None => order.len(),
        };
        let axis = order[..kept].iter().copied().find(|&axis| self.shape[axis] > 1)?;
        (self.size() / self.shape[axis] <= longest).then_some(axis)
    }
}

impl<'a> Run<'a> {
    /// The longest run whose rows have at most `longest` points. It may be empty.
    pub fn new(batches: &'a [Batch], longest: usize) -> Self {
        let mut run = Self { batches: &[], rows: 0, bands: SmallVec::new() };
        for (at, batch) in batches.iter().enumerate() {
            let same = |&axis: &usize| at == 0 || batch.shape[axis] == run.rows;
            let Some(axis) = batch.row_axis(longest).filter(same) else { break };
            let mut bands = run.bands.clone();
            for view in batch.views.iter().filter(|view| view.read || batch.is_held(view)) {
                let Some(band) = Band::of(view, &batch.shape, axis, at) else { continue };
                match bands.iter_mut().find(|known| Arc::ptr_eq(known.storage, band.storage)) {
                    Some(known) => known.merge(&band),
                    None => bands.push(band),
                }
            }
            if bands.iter().any(Band::crosses_rows) {
                break;
            }
            run = Self { batches: &batches[..=at], rows: batch.shape[axis], bands };
        }
        run
    }

    /// The storage that has no memory and that nobody else can ask for, with the bytes of a row.
    pub fn temporaries(&self) -> impl Iterator<Item = (&'a Arc<Storage>, usize)> {
        self.bands.iter().filter_map(|&Band { storage, pitch, start, end, .. }| {
            let views = self.batches.iter().flat_map(|batch| &batch.views);
            let pitch = pitch.filter(|&pitch| start >= 0 && end <= pitch)?;
            let private = !storage.is_allocated()
                && Arc::strong_count(storage) == views.filter(|view| view.is_on(storage)).count();
            private.then_some((storage, pitch.unsigned_abs()))
        })
    }
}

impl<'a> Band<'a> {
    fn of(view: &'a View, shape: &[usize], axis: usize, user: usize) -> Option<Self> {
        let is_table = view.read && view.value.is_none();
        let (mut start, mut end) =
            (view.offset as isize, (view.offset + view.dtype.size()) as isize);
        for other in (0..shape.len()).filter(|&other| other != axis) {
            let span = view.strides[other] * (shape[other] - 1) as isize;
            (start, end) = (start + span.min(0), end + span.max(0));
        }
        let (storage, pitch) = (view.storage.as_ref()?, (!is_table).then_some(view.strides[axis]));
        Some(Self { storage, pitch, start, end, written: view.written, users: [user; 2] })
    }

    fn merge(&mut self, other: &Self) {
        self.pitch = self.pitch.filter(|_| self.pitch == other.pitch);
        (self.start, self.end) = (self.start.min(other.start), self.end.max(other.end));
        self.written |= other.written;
        self.users[1] = other.users[1];
    }

    /// Whether one batch may write, in one row, what another touches in another row.
    fn crosses_rows(&self) -> bool {
        #[cfg(test)]
        if !super::Rule::Rows.is_kept() {
            return false;
        }
        let apart = self.pitch.is_some_and(|pitch| self.end - self.start <= pitch.abs());
        self.written && self.users[0] != self.users[1] && !apart
    }
}
