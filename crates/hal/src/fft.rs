//! A vendor's Fourier transforms, which some queues offer.

use crate::Result;

/// Unscaled transforms over the last axes of a C-ordered array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fourier {
    /// The number of transforms, not 0.
    pub batch: usize,
    /// The points along each axis, at least 2; leading entries are 1 for fewer axes than three.
    /// Beside a real array, the last axis of the complex one has `n / 2 + 1` entries.
    pub lengths: [usize; 3],
    /// Whether numbers are made of `f64`, rather than `f32`.
    pub double: bool,
    /// Whether the exponent is positive.
    pub inverse: bool,
    /// Whether the input of a forward transform, or the output of an inverse one, is real. In the
    /// second case the input is that of a real signal, and is overwritten.
    pub real: bool,
}

/// A vendor's library, bound to one [`Queue`](crate::Queue), whose rules its work follows.
pub trait Fft {
    /// Plans a transform unless that was done lately, and returns the bytes that it needs to work.
    fn prepare(&mut self, fourier: &Fourier) -> Result<usize>;

    /// Runs a transform.
    ///
    /// # Safety
    /// The three are valid USM that does not overlap, aligned for a whole complex number.
    unsafe fn run(
        &mut self,
        fourier: &Fourier,
        input: usize,
        output: usize,
        workspace: usize,
    ) -> Result<()>;
}
