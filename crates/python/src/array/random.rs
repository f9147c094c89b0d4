//! The two engines of `anyq.numpy.random`.

use super::arguments::{Ints, Truth};
use super::dtype::DTypeArg;
use super::input::operand;
use super::ndarray::Ndarray;
use super::operands::ArrayArg;
use super::place::Request;
use crate::convert::Object;
use crate::error::Result;
use anyq_array::DType;
use anyq_array::random::{self, Pcg64, TwisterState};
use anyq_runtime::Lock;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

/// PCG64 for the length of one call, since NumPy's `PCG64` object keeps the state between calls.
#[pyclass(module = "anyq.numpy._native")]
struct Sampler(random::Generator);

#[pymethods]
impl Sampler {
    #[new]
    fn new(state: u128, increment: u128, spare: Option<u32>, request: Request) -> Result<Self> {
        let engine = Pcg64 { state, increment, spare };
        Ok(Self(random::Generator { engine, place: request.place(None)? }))
    }

    fn state(&self) -> (u128, Option<u32>) {
        (self.0.engine.state, self.0.engine.spare)
    }

    fn random(&mut self, size: Ints, dtype: DTypeArg) -> Result<Ndarray> {
        let (shape, held) = (size.sizes()?, dtype.on(&self.0.place.queue));
        let narrowed = held == DType::F32 && dtype.exact() == DType::F64;
        Ok(if narrowed { self.0.unit(&shape) } else { self.0.random(&shape, held) }?.into())
    }

    fn bits(&mut self, size: Ints) -> Result<Ndarray> {
        Ok(self.0.bits(&size.sizes()?)?.into())
    }

    fn sample(&mut self, name: &str, parameters: Vec<Object<'_>>, size: Ints) -> Result<Ndarray> {
        let parameters = parameters.iter().map(operand).collect::<Result<Vec<_>>>()?;
        Ok(self.0.sample(name, &parameters, &size.sizes()?)?.into())
    }

    fn integers(
        &mut self,
        bounds: [Object<'_>; 2],
        endpoint: Truth,
        dtype: DTypeArg,
        size: Ints,
    ) -> Result<Ndarray> {
        let (low, high, dtype) =
            (operand(&bounds[0])?, operand(&bounds[1])?, dtype.on(&self.0.place.queue));
        Ok(self.0.integers(low, high, endpoint.0, dtype, &size.sizes()?)?.into())
    }

    fn choice(
        &mut self,
        population: usize,
        count: usize,
        replace: Truth,
        p: Option<ArrayArg<'_>>,
    ) -> Result<Ndarray> {
        Ok(self.0.choice(population, count, replace.0, p.as_deref())?.into())
    }
}

/// An MT19937 engine of its own or, if `shared`, that of the process.
#[pyclass(module = "anyq.numpy._native", frozen)]
struct Twister(Option<Lock<random::Twister>>);

impl Twister {
    fn with<R>(&self, borrow: impl FnOnce(&mut random::Twister) -> R) -> R {
        match &self.0 {
            Some(own) => borrow(&mut own.lock()),
            None => random::Twister::with_shared(borrow),
        }
    }
}

#[pymethods]
impl Twister {
    #[new]
    fn new(shared: bool) -> Self {
        Self((!shared).then(|| Lock::new(random::Twister::new(0))))
    }

    fn state<'py>(&self, py: Python<'py>) -> Result<(Bound<'py, PyBytes>, usize, Option<f64>)> {
        let state = self.with(|engine| engine.state().cloned())?;
        let key: Vec<_> = state.key.iter().map(|word| word.to_ne_bytes()).collect();
        Ok((PyBytes::new(py, key.as_flattened()), state.position, state.spare_normal))
    }

    /// Notes that the caller goes on from a copy of the state, until `set_state` or a new seed.
    fn lend(&self) {
        self.with(|engine| engine.is_lent = true);
    }

    fn is_lent(&self) -> bool {
        self.with(|engine| engine.is_lent)
    }

    fn set_state(&self, key: &[u8], position: usize, spare_normal: Option<f64>) -> Result<()> {
        let key = key.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect();
        let new = random::Twister::from_state(TwisterState { key, position, spare_normal })?;
        self.with(|engine| *engine = new);
        Ok(())
    }

    fn random(&self, size: Ints, dtype: DTypeArg, request: Request) -> Result<Ndarray> {
        let (shape, place) = (size.sizes()?, request.place(None)?);
        Ok(self.with(|engine| engine.random(&shape, dtype.on(&place.queue), &place))?.into())
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Sampler>()?;
    module.add_class::<Twister>()
}
