//! Joins several arrays into one.

use crate::allocation::PlaceRef;
use crate::axes::{self, tuple};
use crate::{Array, Input, result_type};
use anyq_ir::Shape;
use anyq_runtime::{Result, bail};
use std::borrow::Borrow;

/// Joins arrays along an axis that they have, or with `None`, joins their flattened elements.
pub fn concat(arrays: &[impl Borrow<Array>], axis: Option<isize>) -> Result<Array> {
    let arrays = arrays.iter().map(Borrow::borrow);
    let parts = arrays.map(|array| if axis.is_some() { Ok(array.clone()) } else { array.ravel() });
    join(&parts.collect::<Result<Vec<_>>>()?, axis.unwrap_or(0))
}

/// Joins arrays of one shape along a new axis.
pub fn stack(arrays: &[impl Borrow<Array>], axis: isize) -> Result<Array> {
    let arrays = || arrays.iter().map(Borrow::<Array>::borrow);
    if let Some((a, b)) = arrays().zip(arrays().skip(1)).find(|(a, b)| a.shape() != b.shape()) {
        bail!(
            Value,
            "all input arrays must have the same shape, not {} and {}",
            tuple(a.shape()),
            tuple(b.shape())
        );
    }
    join(&arrays().map(|array| array.expand_dims(&[axis])).collect::<Result<Vec<_>>>()?, axis)
}

fn join(parts: &[Array], axis: isize) -> Result<Array> {
    let Some(first) = parts.first() else { bail!(Value, "need at least one array to join") };
    if first.ndim() == 0 {
        bail!(Value, "zero-dimensional arrays cannot be concatenated");
    }
    let axis = first.axis(axis)?;
    let mut shape: Shape = first.shape().into();
    for (index, part) in parts.iter().enumerate().skip(1) {
        let agrees = |other| part.shape()[other] == shape[other];
        if part.ndim() != shape.len() || !axes::others(&[axis], shape.len()).all(agrees) {
            let (expected, found) = (tuple(first.shape()), tuple(part.shape()));
            bail!(
                Value,
                "array 0 has shape {expected} and array {index} has {found}; they may differ only along axis {axis}"
            );
        }
        shape[axis] = shape[axis].saturating_add(part.shape()[axis]);
    }
    let dtype = result_type(&parts.iter().map(Input::Array).collect::<Vec<_>>());
    let output = PlaceRef::common(parts.iter())?.pending(&shape, dtype)?;
    if output.size() == 0 {
        return output.allocated();
    }
    output.check_feasible()?;
    // A small part would be copied at once, and so give the output memory that it may never need.
    for is_small in [false, true] {
        let mut start = 0;
        for part in parts {
            if is_small == (part.size() <= anyq_cpu::SMALL) {
                output.narrow(axis, start, part.shape()[axis]).assign(part)?;
            }
            start += part.shape()[axis];
        }
    }
    Ok(output)
}
