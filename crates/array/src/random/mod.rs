//! Random numbers, with one stream for each seed on every device.
//!
//! [`Generator`] draws from many distributions, in parallel. [`Twister`] gives NumPy's legacy
//! stream of uniform numbers.
//!
//! ```
//! use anyq_array::{DType, random::Generator};
//!
//! # let queue = anyq_array::doc_queue();
//! let mut rng = Generator::new(42, &queue);
//! // What `numpy.random.default_rng(42).random()` gives.
//! assert_eq!(rng.random(&[1], DType::F64)?.to_vec::<f64>()?, [0.7739560485559633]);
//! let heights = rng.normal(170.0, 8.0, &[100_000])?;
//! assert!((heights.mean(..)?.to_vec::<f64>()?[0] - 170.0).abs() < 0.2);
//! # Ok::<(), anyq_runtime::Error>(())
//! ```

mod choosing;
mod distributions;
mod generator;
mod parameter;
mod samplers;
mod twister;

pub use generator::{Generator, Pcg64};
pub use twister::{Twister, TwisterState};

use crate::{Array, DType, fusion::PrimitiveOptions};
use anyq_ir::{Bits, Format, Random};
use anyq_runtime::{Result, bail};

impl Array {
    /// Fills this new, contiguous array. `bits` gets the addresses of `state`.
    fn randomize<const N: usize>(
        &self,
        format: Format,
        state: [&Array; N],
        bits: impl FnOnce([usize; N]) -> Bits,
    ) -> Result<()> {
        let count = self.size();
        self.run_primitive_with(state, PrimitiveOptions::UPDATES, |engine, work, state, output| {
            // SAFETY: the callers pair each format with its type, and pass a whole state.
            unsafe { engine.random(work, &Random { bits: bits(state), format, count, output }) }
        })
    }
}

/// `single` for `float32` and `double` for `float64`.
fn by_precision(dtype: DType, single: Format, double: Format) -> Result<Format> {
    match dtype {
        DType::F32 => Ok(single),
        DType::F64 => Ok(double),
        _ => bail!(Type, "random numbers of this kind are float32 or float64, not {dtype}"),
    }
}
