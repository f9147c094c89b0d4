//! Integers, orders and samples.

use super::Generator;
use super::parameter::Domain;
use crate::{Array, DType, Index, Input, Op, Scalar, Side, Value, apply};
use anyq_runtime::{Result, bail, error};

/// A sample without replacement that is this many times smaller than the population is drawn
/// directly, rather than from a permutation of it all.
const SPARSE: usize = 16;

impl Generator {
    /// Integers of `dtype` from `low` up to `high`, which with `endpoint` is included. Each takes
    /// 128 bits, so that no value is more likely than another by a factor above 1 + 2^-64.
    pub fn integers<'a>(
        &mut self,
        low: impl Into<Input<'a>>,
        high: impl Into<Input<'a>>,
        endpoint: bool,
        dtype: DType,
        size: &[usize],
    ) -> Result<Array> {
        let range = if dtype == DType::Bool { Some((0, 1)) } else { dtype.integer_range() };
        let (least, most) =
            range.ok_or_else(|| error!(Type, "{dtype} is not a type of integers"))?;
        let (low, high, open) = (low.into(), high.into(), i128::from(!endpoint));
        if size.contains(&0) {
            return Array::empty(size, dtype, &self.place);
        }
        let (lows, highs) = (self.extremes("low", low, size)?, self.extremes("high", high, size)?);
        for (name, fits) in [("low", lows.0 >= least), ("high", highs.1 - open <= most)] {
            if !fits {
                bail!(Value, "{name} is out of bounds for {dtype}");
            }
        }
        let crossed = match (low, high) {
            (Input::Array(low), Input::Array(_)) => {
                let crossed = if endpoint { low.greater(high) } else { low.greater_equal(high) };
                crossed?.count_nonzero(..)?.item()?.get::<i64>() > 0
            }
            _ => lows.1 > highs.0 - open,
        };
        if crossed {
            bail!(Value, "low {} high", if endpoint { ">" } else { ">=" });
        }

        let (first, second) = (self.bits(size)?, self.bits(size)?);
        let wrapped = |bound: Input<'_>, value: i128| match bound {
            Input::Array(array) => array.astype(DType::U64),
            _ => Array::full(size, Value::new(value as u64), DType::U64, &self.place),
        };
        let (low, high) = (wrapped(low, lows.0)?, wrapped(high, highs.0)?);
        // The top 64 of the 192 bits of a product. The count wraps to 0 for the whole range.
        let count = high - &low + u64::from(endpoint);
        let top = |word: &Array| apply(Op::MultiplyHigh, &[word.into(), (&count).into()]);
        let middle = &first * &count;
        let offset = top(&first)? + (&middle + top(&second)?).less(&middle)?;
        (count.equal(0)?.select(&first, &offset)? + low).astype(dtype)
    }

    /// The least and the greatest value of a bound.
    fn extremes(&self, name: &str, bound: Input<'_>, size: &[usize]) -> Result<(i128, i128)> {
        let whole = |scalar| match scalar {
            Scalar::Bool(truth) => Ok(truth.into()),
            Scalar::Int(whole) => Ok(whole),
            Scalar::Float(real) if real.is_finite() => Ok(real as i128),
            _ => bail!(Value, "{name} must be a finite real number"),
        };
        let [least, most] = match bound {
            Input::Scalar(scalar) => [scalar; 2],
            Input::Value(value) => [value.to_scalar(); 2],
            Input::Array(array) => {
                self.check_operand(name, array, size)?;
                [array.min(..)?.item()?.to_scalar(), array.max(..)?.item()?.to_scalar()]
            }
        };
        Ok((whole(least)?, whole(most)?))
    }

    /// The integers below `count` in a random order.
    pub fn permutation(&mut self, count: usize) -> Result<Array> {
        self.bits(&[count])?.argsort(0, false)
    }

    /// `count` integers below `population`: independent ones with `replace`, and else distinct ones
    /// in the order drawn. `p` is the probability of each, if they are not all alike.
    pub fn choice(
        &mut self,
        population: usize,
        count: usize,
        replace: bool,
        p: Option<&Array>,
    ) -> Result<Array> {
        if population == 0 && count > 0 {
            bail!(Value, "cannot take a sample from an empty population");
        } else if !replace && count > population {
            bail!(Value, "cannot take {count} of {population} items without replacement");
        }
        let Some(p) = p else {
            return match replace {
                true => self.integers(0, population as u64, false, DType::I64, &[count]),
                false if count <= population / SPARSE => self.distinct(population, count),
                false => self.permutation(population)?.narrow(0, 0, count).copy(crate::Order::C),
            };
        };
        let p = self.probabilities(p, population)?;
        if replace {
            // A parallel sum may dip by rounding, or rise at an item that has no chance.
            let sums = p.greater(0.0)?.select(&p.cumulative_sum(0)?, 0.0)?;
            let sums = sums.scan(crate::Reducer::Max, 0, None, false)?;
            let points = self.open(&[count])? * sums.narrow(0, population - 1, 1);
            return sums.searchsorted(&points, Side::Left);
        }
        if p.count_nonzero(..)?.item()?.get::<i64>() < count as i64 {
            bail!(Value, "fewer than {count} items have a probability above 0");
        }
        // The first to arrive in a race of exponential times.
        let times = self.standard_exponential(&[population])? / p.abs()?;
        times.argsort(0, false)?.narrow(0, 0, count).copy(crate::Order::C)
    }

    fn probabilities(&self, p: &Array, population: usize) -> Result<Array> {
        if p.shape() != [population] {
            bail!(
                Value,
                "p must be a vector of {population} probabilities, not of shape {:?}",
                p.shape()
            );
        }
        self.parameter("p", p.into(), Domain::From(0.0), &[population])?;
        let single = matches!(p.dtype(), DType::F16 | DType::F32);
        let tolerance = if single { f32::EPSILON.into() } else { f64::EPSILON }.sqrt();
        let p = p.converted(self.float())?;
        let sum = p.sum(..)?.item()?.cast(DType::F64).get::<f64>();
        if !(1.0 - tolerance..=1.0 + tolerance).contains(&sum) {
            bail!(Value, "the probabilities sum to {sum}, not to 1");
        }
        Ok(p)
    }

    /// Draws with replacement, and draws again each value that an earlier position has too.
    fn distinct(&mut self, population: usize, count: usize) -> Result<Array> {
        let mut draw = |count| self.integers(0, population as u64, false, DType::I64, &[count]);
        let (values, pairs) = (draw(count)?, count.saturating_sub(1));
        loop {
            let order = values.argsort(0, false)?;
            let (sorted, later) = (values.take_valid(&order, 0)?, count - pairs);
            let repeats = sorted.narrow(0, later, pairs).equal(&sorted.narrow(0, 0, pairs))?;
            let repeats = order.narrow(0, later, pairs).get(&[Index::Array(&repeats)])?;
            if repeats.size() == 0 {
                return Ok(values);
            }
            values.set(&[Index::Array(&repeats)], &draw(repeats.size())?)?;
        }
    }
}
