//! MT19937, the engine of NumPy's `RandomState`.

use super::by_precision;
use crate::{Array, DType, Place};
use anyq_ir::{Bits, Format, TWISTER_WORDS};
use anyq_runtime::{Lock, Result, bail};
use std::hash::{BuildHasher, RandomState};

/// All that decides a [`Twister`]'s next numbers: the fields of NumPy's `get_state`.
#[derive(Clone, Debug, PartialEq)]
pub struct TwisterState {
    /// The 624 words of the engine.
    pub key: Vec<u32>,
    /// How many of them have been used.
    pub position: usize,
    /// The second of a pair of normal numbers, if only the first has been used.
    pub spare_normal: Option<f64>,
}

/// The Mersenne Twister. Its stream goes on from one call to the next, whichever devices they name.
///
/// ```
/// # use anyq_array::{DType, random::Twister};
/// # let queue = anyq_array::doc_queue();
/// // What `numpy.random.RandomState(0).random_sample()` gives.
/// let first = Twister::new(0).random(&[], DType::F64, &queue)?;
/// assert_eq!(first.to_vec::<f64>()?, [0.5488135039273248]);
/// # Ok::<(), anyq_runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct Twister {
    state: TwisterState,
    /// The key while it is on a device, in which case the one in `state` is out of date.
    key: Option<Array>,
    /// Set by a caller that goes on from a copy of the state, so that it can tell whether the
    /// engine has since been replaced.
    #[doc(hidden)]
    pub is_lent: bool,
}

static SHARED: Lock<Option<Twister>> = Lock::new(None);

impl Twister {
    /// The engine that NumPy's `RandomState(seed)` has.
    pub fn new(seed: u32) -> Self {
        let next = |word: &mut u32, index: u32| {
            let following = (*word ^ *word >> 30).wrapping_mul(1_812_433_253).wrapping_add(index);
            Some(std::mem::replace(word, following))
        };
        let key = (1..=TWISTER_WORDS as u32).scan(seed, next).collect();
        let state = TwisterState { key, position: TWISTER_WORDS, spare_normal: None };
        Self { state, key: None, is_lent: false }
    }

    /// An engine that goes on from `state`.
    pub fn from_state(state: TwisterState) -> Result<Self> {
        if state.key.len() != TWISTER_WORDS || state.position > TWISTER_WORDS {
            bail!(
                Value,
                "the state of MT19937 has {TWISTER_WORDS} words, and a position up to that"
            );
        }
        Ok(Self { state, key: None, is_lent: false })
    }

    /// The state. This waits for the numbers drawn so far.
    pub fn state(&mut self) -> Result<&TwisterState> {
        if let Some(key) = &self.key {
            self.state.key = key.to_vec()?;
            self.key = None;
        }
        Ok(&self.state)
    }

    /// Uniform numbers in [0, 1), made on the device. Those in `float32` are those in `float64`,
    /// rounded down.
    pub fn random(
        &mut self,
        shape: &[usize],
        dtype: DType,
        place: impl Into<Place>,
    ) -> Result<Array> {
        let (place, position) = (place.into(), self.state.position);
        let format = by_precision(dtype, Format::Single, Format::Double)?;
        let output = place.site().pending(shape, dtype)?;
        if output.size() == 0 {
            return Ok(output);
        }
        let key = match self.key.clone() {
            Some(key) if *key.queue() == place.queue => key,
            _ => Array::from_slice(&self.state()?.key, &[TWISTER_WORDS], &place.queue)?,
        };
        output.randomize(format, [&key], |[key]| Bits::Twister { key, position })?;
        self.state.position = (position + 2 * output.size() - 1) % TWISTER_WORDS + 1;
        self.key = Some(key);
        Ok(output)
    }

    /// Lends the one engine of the process, which is behind the functions of Python's
    /// `anyq.numpy.random` and C's `dpnp_rng_srand_c`. `borrow` must not call this again.
    ///
    /// Until it is given a seed, it has 1 if [`initialize`](crate::startup::initialize) came before
    /// its first use, and otherwise one that differs from run to run.
    #[doc(hidden)]
    pub fn with_shared<R>(borrow: impl FnOnce(&mut Self) -> R) -> R {
        let fresh = || {
            let (mut engine, entropy) = (Self::new(0), RandomState::new());
            engine.state.key.iter_mut().for_each(|word| *word = entropy.hash_one(*word) as u32);
            engine
        };
        borrow(SHARED.lock().get_or_insert_with(fresh))
    }

    /// Gives the engine of the process dpnp's first seed, unless it has been used.
    pub(crate) fn start_shared() {
        SHARED.lock().get_or_insert_with(|| Self::new(1));
    }
}
