//! Arrays made of copies of other arrays' elements.

use crate::fusion::{Action, StepSource};
use crate::{Array, DType, Input, Order, Scalar, Side};
use anyq_ir::Shape;
use anyq_runtime::{Result, bail};

impl Array {
    /// The elements moved by each of `shifts` along the corresponding one of `axes`, those that
    /// leave one end coming in at the other. Either list may have one entry for all. With no
    /// `axes`, the elements move in C order.
    pub fn roll(&self, shifts: &[isize], axes: Option<&[isize]>) -> Result<Array> {
        let Some(axes) = axes else {
            return self.ravel()?.roll(shifts, Some(&[0]))?.with_shape(self.shape());
        };
        let count =
            crate::views::common_shape([&[shifts.len()][..], &[axes.len()]].into_iter())?[0];
        let mut totals = Shape::from_elem(0, self.ndim());
        for (&shift, &axis) in shifts.iter().cycle().zip(axes.iter().cycle()).take(count) {
            let axis = self.axis(axis)?;
            let extent = self.shape()[axis].max(1);
            totals[axis] = (totals[axis] + shift.rem_euclid(extent as isize) as usize) % extent;
        }
        let output = self.pending_like(self.dtype, Order::Keep)?;
        output.compute(Action::Roll { shifts: &totals }, &[StepSource::Array(self)])?;
        Ok(output)
    }

    /// The whole array repeated so many times along each axis, counted from the last.
    pub fn tile(&self, repetitions: &[usize]) -> Result<Array> {
        let rank = self.ndim().max(repetitions.len());
        let padded = |list: &[usize], axis: usize| {
            (axis + list.len()).checked_sub(rank).map_or(1, |at| list[at])
        };
        let pairs = (0..rank).map(|axis| [padded(repetitions, axis), padded(self.shape(), axis)]);
        self.spread(&pairs.collect::<Vec<_>>(), 0)
    }

    /// Each entry along `axis` repeated `repeats` times: one count, or one for each entry. With no
    /// axis, the entries are the elements in C order.
    pub fn repeat<'a>(&self, repeats: impl Into<Input<'a>>, axis: Option<isize>) -> Result<Array> {
        let source = if axis.is_none() || self.ndim() == 0 { self.ravel()? } else { self.clone() };
        let axis = source.axis(axis.unwrap_or(0))?;
        let count = match repeats.into() {
            Input::Array(counts) => return source.repeat_each(counts, axis),
            Input::Scalar(count) => count,
            Input::Value(count) => count.to_scalar(),
        };
        let count = match count {
            Scalar::Bool(count) => count.into(),
            Scalar::Int(count @ 0..) => count.try_into().unwrap_or(usize::MAX),
            Scalar::Int(count) => bail!(Value, "an element cannot be repeated {count} times"),
            _ => bail!(Type, "repeats must be integers, not {count}"),
        };
        let mut pairs: Vec<_> = source.shape().iter().map(|&extent| [extent, 1]).collect();
        pairs[axis][1] = count;
        source.spread(&pairs, 1)
    }

    /// A copy in which each axis is the product of a pair: a count, at position `repeated`, and one
    /// of this array's extents.
    fn spread(&self, pairs: &[[usize; 2]], repeated: usize) -> Result<Array> {
        let shape: Shape = pairs.iter().map(|[a, b]| a.saturating_mul(*b)).collect();
        let output = self.site().pending(&shape, self.dtype)?;
        if output.size() == 0 {
            return output.allocated();
        }
        let (mut narrow, mut wide) = (Shape::new(), Shape::new());
        for (position, &extent) in pairs.as_flattened().iter().enumerate().filter(|(_, n)| **n != 1)
        {
            narrow.push(if position % 2 == repeated { 1 } else { extent });
            wide.push(extent);
        }
        output.check_feasible()?;
        output.with_shape(&wide)?.assign(&self.with_shape(&narrow)?)?;
        Ok(output)
    }

    fn repeat_each(&self, counts: &Array, axis: usize) -> Result<Array> {
        if counts.dtype.is_inexact() {
            bail!(Type, "repeats must be integers, not {}", counts.dtype);
        }
        self.check_same_queue(counts)?;
        let counts = counts.converted(DType::I64)?.broadcast_to(&self.shape()[axis..=axis])?;
        if counts.less(0)?.any(..)?.item()?.get() {
            bail!(Value, "repeats may not contain negative values");
        }
        let total: usize = counts.sum(..)?.item()?.get::<u64>() as usize;
        let positions = self.site().linear(&[total], 0, &[1])?;
        let entries = counts.cumulative_sum(0)?.searchsorted(&positions, Side::Right)?;
        self.take_valid(&entries, axis)
    }
}
