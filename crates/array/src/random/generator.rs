//! PCG64, and the uniform numbers that everything else is made from.

use super::by_precision;
use crate::{Array, DType, Place};
use anyq_ir::{Bits, Format, LcgJump, pcg64_word};
use anyq_runtime::Result;

/// The state of NumPy's `PCG64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pcg64 {
    /// The place in the stream.
    pub state: u128,
    /// Which stream it is: an odd number.
    pub increment: u128,
    /// The high half of a word, if only its low half has been used.
    pub spare: Option<u32>,
}

impl Pcg64 {
    /// The engine that NumPy's `default_rng(seed)` has.
    pub fn new(seed: u64) -> Self {
        // NumPy's `SeedSequence`: hash the seed into a pool of four words, and the pool into eight.
        let hasher = |mut constant: u32, multiplier: u32| {
            move |value: u32| {
                let value = value ^ constant;
                constant = constant.wrapping_mul(multiplier);
                let value = value.wrapping_mul(constant);
                value ^ value >> 16
            }
        };
        let mut hash = hasher(0x43b0_d7e5, 0x931e_8875);
        let mut pool = [seed as u32, (seed >> 32) as u32, 0, 0].map(&mut hash);
        for from in 0..4 {
            for to in (0..4).filter(|&to| to != from) {
                let hashed = hash(pool[from]).wrapping_mul(0x4973_f715);
                let mixed = pool[to].wrapping_mul(0xca01_f9dd).wrapping_sub(hashed);
                pool[to] = mixed ^ mixed >> 16;
            }
        }
        let mut hash = hasher(0x8b51_f9dd, 0x58f3_8ded);
        let halves = [0, 1, 2, 3, 0, 1, 2, 3].map(|at| u64::from(hash(pool[at])));
        Self::seeded([0, 2, 4, 6].map(|at| halves[at] | halves[at + 1] << 32))
    }

    fn seeded([a, b, c, d]: [u64; 4]) -> Self {
        let wide = |high: u64, low: u64| u128::from(high) << 64 | u128::from(low);
        let increment = wide(c, d) << 1 | 1;
        let state = LcgJump::pcg64(increment).apply(increment.wrapping_add(wide(a, b)));
        Self { state, increment, spare: None }
    }

    fn advance(&mut self, words: usize) {
        self.state = LcgJump::pcg64(self.increment).times(words as u128).apply(self.state);
    }
}

/// Draws arrays of random numbers on a device, in parallel.
///
/// [`random`](Self::random) and [`uniform`](Self::uniform) give NumPy's numbers bit for bit. The
/// other distributions have streams of their own, which do not depend on the device beyond rounding.
///
/// A parameter is a number, or an array on the generator's queue that broadcasts to the shape.
/// Counts come as `int64`, and other results as `float64` (`float32` on a device without that).
#[derive(Clone, Debug)]
pub struct Generator {
    /// The engine. A copy of it restores the generator.
    pub engine: Pcg64,
    /// Where the arrays go.
    pub place: Place,
}

impl Generator {
    /// A generator with the stream of NumPy's `default_rng(seed)`.
    pub fn new(seed: u64, place: impl Into<Place>) -> Self {
        Self { engine: Pcg64::new(seed), place: place.into() }
    }

    /// A generator with a stream of its own, seeded from this one's next four words.
    pub fn split(&mut self) -> Self {
        let seeds = [(); 4].map(|()| {
            self.engine.advance(1);
            pcg64_word(self.engine.state)
        });
        Self { engine: Pcg64::seeded(seeds), place: self.place.clone() }
    }

    /// Uniform numbers in [0, 1), as `float32` or `float64`.
    pub fn random(&mut self, shape: &[usize], dtype: DType) -> Result<Array> {
        let format = by_precision(dtype, Format::SinglePair, Format::Double)?;
        let output = self.place.site().pending(shape, dtype)?;
        if format == Format::Double || output.size() == 0 {
            return self.fill(output, format);
        }
        let (all, spare) = (output.ravel()?, self.engine.spare);
        let first = usize::from(spare.is_some());
        let rest = self.fill(all.narrow(0, first, all.size() - first), format)?;
        if let Some(half) = spare {
            all.narrow(0, 0, 1).assign((half >> 8) as f32 / (1 << 24) as f32)?;
        }
        let high = (pcg64_word(self.engine.state) >> 32) as u32;
        self.engine.spare = (rest.size() % 2 == 1).then_some(high);
        Ok(output)
    }

    /// The numbers of [`random`](Self::random) in `float64`, or on a device without that, the same
    /// rounded down to `float32`. NumPy's own `float32` is another stream.
    pub fn unit(&mut self, shape: &[usize]) -> Result<Array> {
        let format = by_precision(self.float(), Format::Single, Format::Double)?;
        self.fill(self.place.site().pending(shape, self.float())?, format)
    }

    /// The words of the stream, as `uint64`.
    pub fn bits(&mut self, shape: &[usize]) -> Result<Array> {
        self.fill(self.place.site().pending(shape, DType::U64)?, Format::Bits)
    }

    /// The widest floating-point type of the device.
    pub(super) fn float(&self) -> DType {
        DType::F64.on_device(self.place.site().scheduler.fp64)
    }

    /// Uniform numbers that are neither 0 nor 1, so that their logarithms are finite.
    pub(super) fn open(&mut self, shape: &[usize]) -> Result<Array> {
        let format = by_precision(self.float(), Format::OpenSingle, Format::OpenDouble)?;
        self.fill(self.place.site().pending(shape, self.float())?, format)
    }

    fn fill(&mut self, output: Array, format: Format) -> Result<Array> {
        let Pcg64 { state, increment, .. } = self.engine;
        output.randomize(format, [], |[]| Bits::Pcg64 { state, increment })?;
        self.engine.advance(format.words(output.size()));
        Ok(output)
    }
}
