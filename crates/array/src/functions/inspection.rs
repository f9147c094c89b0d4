//! What a device and a data type can hold.

use crate::{DType, Kind};
use anyq_runtime::{Aspect, Device};

/// The data types that arrays on `device` can have.
pub fn dtypes(device: &Device) -> Vec<DType> {
    let fp64 = device.has(Aspect::Fp64);
    DType::ALL.into_iter().filter(|dtype| fp64 || !dtype.needs_fp64()).collect()
}

/// The type that numbers of `kind` get on `device` when none is asked for. Indices are `int64`.
pub fn default_dtype(kind: Kind, device: &Device) -> DType {
    let widest = DType::ALL.into_iter().rfind(|dtype| dtype.kind() == kind);
    widest.unwrap_or(DType::Bool).on_device(device.has(Aspect::Fp64))
}

/// The limits of a floating-point type: the standard's `finfo`. For `iinfo`, see
/// [`DType::integer_range`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FloatInfo {
    /// The width of a real number.
    pub bits: usize,
    /// The distance from 1 to the next number above.
    pub eps: f64,
    /// The greatest finite number. The least is its negative.
    pub max: f64,
    /// The least positive number with full precision.
    pub smallest_normal: f64,
}

impl FloatInfo {
    /// The limits of `dtype`, or of its parts if it is complex. `None` for integers and `Bool`.
    pub fn of(dtype: DType) -> Option<Self> {
        use anyq_ir::f16;
        let [eps, max, smallest_normal] = match dtype.real() {
            DType::F16 => [f16::EPSILON, f16::MAX, f16::MIN_POSITIVE].map(f64::from),
            DType::F32 => [f32::EPSILON, f32::MAX, f32::MIN_POSITIVE].map(f64::from),
            DType::F64 => [f64::EPSILON, f64::MAX, f64::MIN_POSITIVE],
            _ => return None,
        };
        Some(Self { bits: 8 * dtype.real().size(), eps, max, smallest_normal })
    }
}
