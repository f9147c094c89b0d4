//! The order in memory of a new array.

use crate::error::{Result, raise};
use anyq_array::{Array, Order};
use anyq_ir::memory_order;
use smallvec::SmallVec;

/// What the order of a new array can follow: how another lies in memory.
pub struct Model<'a> {
    pub strides: &'a [isize],
    /// Whether it is contiguous in C's order, and in Fortran's.
    pub contiguous: (bool, bool),
}

impl<'a> From<&'a Array> for Model<'a> {
    fn from(array: &'a Array) -> Self {
        let contiguous = (array.is_c_contiguous(), array.is_f_contiguous());
        Self { strides: array.strides(), contiguous }
    }
}

/// An array of `shape` that lies in memory as `order` asks. `make` gives one in C's order for the
/// extents from the slowest to the fastest, and is told which axes those are.
pub fn laid_out(
    shape: &[usize],
    order: Order,
    model: Option<Model<'_>>,
    make: impl FnOnce(&[usize], &[isize]) -> Result<Array>,
) -> Result<Array> {
    let unmoved: SmallVec<[isize; 4]> = (0..shape.len().cast_signed()).collect();
    let mut axes = unmoved.clone();
    match (order, model) {
        (Order::Any | Order::Keep, None) => raise!(Value, "a new array has order 'C' or 'F'"),
        (Order::Keep, Some(model)) if model.strides.len() != shape.len() => {}
        (Order::F, _)
        | (Order::Any | Order::Keep, Some(Model { contiguous: (false, true), .. })) => {
            axes.reverse();
        }
        (Order::Keep, Some(Model { strides, contiguous: (false, _) })) if !strides.contains(&0) => {
            axes = memory_order(strides).into_iter().map(usize::cast_signed).collect();
        }
        _ => {}
    }
    if axes == unmoved {
        return make(shape, &axes);
    }
    let extents: Vec<_> = axes.iter().map(|axis| shape[axis.cast_unsigned()]).collect();
    Ok(make(&extents, &axes)?.moveaxis(&unmoved, &axes)?)
}
