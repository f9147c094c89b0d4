//! Small indexing by masks and arrays of integers.

use std::convert::identity;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use anyq_ir::DType;

use super::{EagerExecutor, ElementRun, IterationSpace, Pair, Strided};
use crate::copy::{self, TileCopy, with_size};
use crate::loops::with_avx2;

/// Positions along one axis of an indexed array.
#[derive(Clone, Copy, Debug)]
pub struct Positions<'a> {
    /// Integers, which count from the end if they are negative.
    pub values: Strided<'a>,
    /// The extent of the axis.
    pub extent: usize,
    /// The stride of the axis.
    pub stride: isize,
}

/// The elements that index arrays select. Their shape is that of `view`, with `shape` inserted
/// before its axis number `axis`.
#[derive(Clone, Copy, Debug)]
pub struct Picked<'a> {
    /// The axes that are not indexed, at position 0 of those that are.
    pub view: Strided<'a>,
    /// One entry for each indexed axis.
    pub positions: &'a [Positions<'a>],
    /// The shape to which the positions broadcast.
    pub shape: &'a [usize],
    /// Where that shape goes.
    pub axis: usize,
}

/// Entry number `.0` of [`Picked::positions`] holds the position `.1`, which its axis lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfRange(pub usize, pub i128);

impl EagerExecutor {
    /// The positions, in C order, of the elements of `mask` that are not zero.
    ///
    /// # Safety
    /// The mask is valid, and has 1 to [`SMALL`](super::SMALL) elements.
    pub unsafe fn nonzero(&mut self, mask: &Strided<'_>) -> &[i64] {
        let (scratch, space) = (self.scratch, IterationSpace::new(mask.shape));
        let positions = Pair::new(scratch, 1, space.count).0[0] as *mut i64;
        let mut found = 0;
        // SAFETY: the area holds a position for each element, and `found` of them are written.
        unsafe {
            let run = Pair::new(scratch, 0, space.count).load(&space, mask, DType::Bool);
            for (at, &truth) in from_raw_parts(run.0 as *const u8, run.1).iter().enumerate() {
                positions.add(found).write(at as i64);
                found += usize::from(truth != 0);
            }
            from_raw_parts(positions, found)
        }
    }

    /// Copies the elements that `picked` selects, in C order, to the memory at `output`.
    ///
    /// # Safety
    /// All operands are valid, the output overlaps none, and 1 to [`SMALL`](super::SMALL) elements are selected.
    pub unsafe fn gather(&mut self, picked: &Picked<'_>, output: usize) -> Result<(), OutOfRange> {
        // SAFETY: each pair of addresses is of selected elements and of their place in the output.
        unsafe { self.move_picked::<false>(picked, output) }
    }

    /// Sets each element of `output` to the one that lies `offsets` bytes from that of `table`.
    ///
    /// # Safety
    /// The output has the table's shape and 1 to [`SMALL`](super::SMALL) elements, and the offsets
    /// broadcast to it. Both are valid, and so is each element that the offsets lead to.
    pub unsafe fn gather_at(
        &mut self,
        table: &Strided<'_>,
        offsets: &Strided<'_>,
        output: &Strided<'_>,
    ) {
        let space = IterationSpace::new(output.shape);
        let [given, own, found] = [0, 1, 2].map(|it| Pair::new(self.scratch, it, space.count));
        // SAFETY: each area holds every point, and is written before it is read.
        unsafe {
            let offsets = given.spread(given.load(&space, offsets, DType::I64), space.count);
            space.transfer(TileCopy::Index, own.0[0], table);
            let [offsets, origins] =
                [offsets.0, own.0[0]].map(|it| from_raw_parts(it as *const usize, space.count));
            with_size!(table.dtype.size(), N => for at in 0..space.count {
                copy::bytes(found.0[0] + at * N, origins[at].wrapping_add(offsets[at]), N);
            });
            found.store(&space, ElementRun(found.0[0], space.count, table.dtype), output);
        }
    }

    /// Writes `values`, which broadcast to `shape`, the shape of what `picked` selects, to those
    /// elements in C order. If a position is out of range, nothing is written.
    ///
    /// # Safety
    /// All operands are valid, and 1 to [`SMALL`](super::SMALL) elements are selected. Operands may overlap.
    pub unsafe fn scatter(
        &mut self,
        picked: &Picked<'_>,
        shape: &[usize],
        values: &Strided<'_>,
    ) -> Result<(), OutOfRange> {
        let (space, dtype) = (IterationSpace::new(shape), picked.view.dtype);
        let pair = Pair::new(self.scratch, 3, space.count);
        // SAFETY: the values are copied to the last pair of areas, which `move_picked` leaves alone.
        unsafe {
            let mut run = pair.spread(pair.load(&space, values, dtype), space.count);
            if run.0 == values.address {
                copy::bytes(pair.0[0], run.0, run.1 * dtype.size());
                run.0 = pair.0[0];
            }
            self.move_picked::<true>(picked, run.0)
        }
    }

    /// Checks every position, and then copies the selected elements to the contiguous memory at
    /// `dense`, or if it is to `WRITE`, from there.
    ///
    /// # Safety
    /// That of [`gather`](Self::gather).
    #[inline]
    unsafe fn move_picked<const WRITE: bool>(
        &mut self,
        picked: &Picked<'_>,
        mut dense: usize,
    ) -> Result<(), OutOfRange> {
        let (Picked { view, axis, .. }, space) = (*picked, IterationSpace::new(picked.shape));
        if let (&[Positions { values, extent, stride }], []) = (picked.positions, view.shape)
            && values.dtype == DType::I64
            && space.is_dense(&values)
            // SAFETY: the positions are valid, contiguous and of this type.
            && let positions = unsafe { from_raw_parts(values.address as *const i64, space.count) }
            && with_avx2(#[inline(always)] || positions.iter().fold(true, |all, &at| all & ((at as u64) < extent as u64)))
            && (!WRITE || values.address.abs_diff(view.address) > 8 * space.count + extent * stride.unsigned_abs() + 16)
        {
            // The commonest case needs no offsets. A write is too far away to change the positions.
            with_size!(view.dtype.size(), N => for (&at, dense) in positions.iter().zip((dense..).step_by(N)) {
                let address = view.address.wrapping_add_signed(at as isize * stride);
                let (to, from) = if WRITE { (address, dense) } else { (dense, address) };
                // SAFETY: every position was checked, so the element is of the indexed array.
                unsafe { copy::bytes(to, from, N) };
            });
            return Ok(());
        }
        let pair = |index| Pair::new(self.scratch, index, space.count * view.size());
        // SAFETY: the area holds an offset for each point, and is zeroed before it is borrowed.
        let offsets = unsafe {
            (pair(1).0[0] as *mut isize).write_bytes(0, space.count);
            from_raw_parts_mut(pair(1).0[0] as *mut isize, space.count)
        };
        for (number, &Positions { values, extent, stride }) in picked.positions.iter().enumerate() {
            // SAFETY: the positions are valid, and are loaded as one `i64` for each point.
            let positions = unsafe {
                let run = pair(0).spread(pair(0).load(&space, &values, DType::I64), space.count);
                from_raw_parts(run.0 as *const i64, space.count)
            };
            let signed = values.dtype != DType::U64;
            for (offset, &position) in offsets.iter_mut().zip(positions) {
                let at = if position < 0 && signed { position + extent as i64 } else { position };
                if at as u64 >= extent as u64 {
                    let whole = if signed { position.into() } else { (position as u64).into() };
                    return Err(OutOfRange(number, whole));
                }
                *offset += at as isize * stride;
            }
        }

        // The last axes are copied as one block if they are contiguous.
        let (mut block, mut end) = (view.dtype.size(), view.shape.len());
        while end > axis && (view.shape[end - 1] == 1 || view.strides[end - 1] == block as isize) {
            (block, end) = (block * view.shape[end - 1], end - 1);
        }
        let linear = |axes: std::ops::Range<usize>, area: usize| -> &[isize] {
            if axes.is_empty() {
                return &[0];
            }
            let (shape, strides) = (&view.shape[axes.clone()], &view.strides[axes]);
            let space = IterationSpace::new(shape);
            // SAFETY: the area holds an offset for each element of the view, and this writes them.
            unsafe {
                space.transfer(
                    TileCopy::Index,
                    area,
                    &Strided { address: 0, shape, strides, ..view },
                );
                from_raw_parts(area as *const isize, space.count)
            }
        };
        let (before, after) = (linear(0..axis, pair(2).0[0]), linear(axis..end, pair(2).0[1]));
        let mut copy_all = identity(
            #[inline(always)]
            |bytes: usize| {
                let mut copy = |address: usize| {
                    let (to, from) = if WRITE { (address, dense) } else { (dense, address) };
                    // SAFETY: every position was checked, so the block is of the indexed array.
                    unsafe { copy::bytes(to, from, bytes) };
                    dense += bytes;
                };
                for start in before.iter().map(|&outer| view.address.wrapping_add_signed(outer)) {
                    let rows = offsets.iter().map(|&offset| start.wrapping_add_signed(offset));
                    if let [_] = after {
                        rows.for_each(&mut copy);
                    } else {
                        for row in rows {
                            after.iter().for_each(|&inner| copy(row.wrapping_add_signed(inner)));
                        }
                    }
                }
            },
        );
        match block == view.dtype.size() {
            true => with_size!(block, N => copy_all(N)),
            false => copy_all(block),
        }
        Ok(())
    }
}
