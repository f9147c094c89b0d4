//! The distributions of single numbers, with NumPy's names and parameters.

use super::Generator;
use super::parameter::Domain::{self, Above, Any, From, Within};
use super::parameter::Parameter;
use super::samplers::gaussian;
use crate::{Array, DType, Input};
use anyq_runtime::{Result, bail};
use std::f64::consts::{PI, TAU};

const SCALE: Domain = From(0.0);
const POSITIVE: Domain = Above(0.0);
const PROBABILITY: Domain = Within(0.0, 1.0);
const SUCCESS: Domain = Within(f64::MIN_POSITIVE, 1.0);
/// Up to a little under 2^63, so that results fit `int64`.
const COUNT: Domain = Within(0.0, 9.2e18);
const URN: Domain = Within(0.0, 1e15);

/// The `int64` of whole numbers, of which the largest stands for any larger.
fn counts(values: Array) -> Result<Array> {
    values.astype(DType::I64)
}

/// Each row gives a method. Its body has the generator, the shape and the checked parameters.
macro_rules! distributions {
    (|$rng:ident, $shape:ident| $($(#[$doc:meta])+ $name:ident($($parameter:ident: $domain:expr),*) $body:block)+) => {
        #[allow(clippy::extra_unused_lifetimes, reason = "some have no parameters")]
        impl Generator {
            $($(#[$doc])+
            pub fn $name<'a>(&mut self, $($parameter: impl Into<Input<'a>>,)* size: &[usize]) -> Result<Array> {
                $(let $parameter = self.parameter(stringify!($parameter), $parameter.into(), $domain, size)?;)*
                let ($rng, $shape) = (self, size);
                $body
            })+

            /// Calls the method `name`.
            #[doc(hidden)]
            pub fn sample(&mut self, name: &str, parameters: &[Input<'_>], size: &[usize]) -> Result<Array> {
                match (name, parameters) {
                    $((stringify!($name), &[$($parameter),*]) => self.$name($($parameter,)* size),)+
                    _ => bail!(Value, "no distribution {name} has {} parameters", parameters.len()),
                }
            }
        }
    };
}

distributions! { |rng, size|
    /// Uniform numbers from `low` up to `high`.
    uniform(low: Any, high: Any) {
        let width = high.minus(&low)?;
        if !width.is_in(Within(f64::MIN, f64::MAX))? {
            bail!(Overflow, "high - low is not finite");
        }
        width.check("high - low", SCALE)?;
        Ok(rng.unit(size)? * width.input() + low.input())
    }
    /// Normal numbers with mean 0 and standard deviation 1.
    standard_normal() { rng.transform(size, [], |[u, v], []| gaussian(&u, &v)) }
    /// Normal numbers with mean `loc` and standard deviation `scale`.
    normal(loc: Any, scale: SCALE) { Ok(rng.standard_normal(size)? * scale.input() + loc.input()) }
    /// Numbers whose logarithms are normal.
    lognormal(mean: Any, sigma: SCALE) {
        (rng.standard_normal(size)? * sigma.input() + mean.input()).exp()
    }
    /// Exponential numbers with mean 1.
    standard_exponential() { Ok(-rng.open(size)?.log()?) }
    /// Exponential numbers with mean `scale`.
    exponential(scale: SCALE) { Ok(rng.standard_exponential(size)? * scale.input()) }
    /// Gamma numbers with scale 1.
    standard_gamma(shape: SCALE) { rng.log_gamma(&shape, size)?.exp() }
    /// Gamma numbers with mean `shape * scale`.
    gamma(shape: SCALE, scale: SCALE) { Ok(rng.log_gamma(&shape, size)?.exp()? * scale.input()) }
    /// Beta numbers with mean `a / (a + b)`.
    beta(a: POSITIVE, b: POSITIVE) {
        let (first, second) = (rng.log_gamma(&a, size)?, rng.log_gamma(&b, size)?);
        ((second - first).exp()? + 1.0).reciprocal()
    }
    /// Sums of the squares of `df` standard normal numbers.
    chisquare(df: POSITIVE) { rng.log_chisquare(&df, None, size)?.exp() }
    /// The same, where the squares of their means add up to `nonc`.
    noncentral_chisquare(df: POSITIVE, nonc: COUNT) {
        rng.log_chisquare(&df, Some(&nonc), size)?.exp()
    }
    /// Ratios of two chi-square numbers, each over its degrees of freedom.
    f(dfnum: POSITIVE, dfden: POSITIVE) { rng.variance_ratio(&dfnum, &dfden, None, size) }
    /// The same with a noncentral numerator.
    noncentral_f(dfnum: POSITIVE, dfden: POSITIVE, nonc: COUNT) {
        rng.variance_ratio(&dfnum, &dfden, Some(&nonc), size)
    }
    /// Student's distribution with `df` degrees of freedom.
    standard_t(df: POSITIVE) {
        let log = rng.log_chisquare(&df, None, size)?;
        rng.transform(size, [&df], |[u, v], [df]| {
            Ok(gaussian(&u, &v)? * (0.5 * (df.log()? - log)).exp()?)
        })
    }
    /// Cauchy numbers with median 0 and quartiles at -1 and 1.
    standard_cauchy() { (PI * (rng.open(size)? - 0.5)).tan() }
    /// The distribution of maxima, with mode `loc`.
    gumbel(loc: Any, scale: SCALE) {
        Ok(-rng.standard_exponential(size)?.log()? * scale.input() + loc.input())
    }
    /// Exponential numbers on both sides of `loc`.
    laplace(loc: Any, scale: SCALE) {
        let side = rng.open(size)? - 0.5;
        Ok((-2.0 * side.abs()?).log1p()?.copysign(&side)? * scale.input() + loc.input())
    }
    /// Numbers whose distribution function is the logistic curve.
    logistic(loc: Any, scale: SCALE) {
        let u = rng.open(size)?;
        Ok((&u / (1.0 - &u)).log()? * scale.input() + loc.input())
    }
    /// Pareto numbers of the second kind, which start at 0.
    pareto(a: POSITIVE) { (rng.standard_exponential(size)? / a.input()).expm1() }
    /// Numbers in (0, 1) with a density in proportion to `x^(a - 1)`.
    power(a: POSITIVE) { (rng.open(size)?.log()? / a.input()).exp() }
    /// Lengths of two-dimensional normal vectors with standard deviation `scale`.
    rayleigh(scale: SCALE) { Ok((2.0 * rng.standard_exponential(size)?).sqrt()? * scale.input()) }
    /// Weibull numbers with scale 1; all 0 if `a` is.
    weibull(a: SCALE) {
        rng.transform(size, [&a], |[u], [a]| {
            a.equal(0.0)?.select(0.0, &((-u.log()?).log()? / &a).exp()?)
        })
    }
    /// Numbers whose density rises from `left` to `mode` and falls to `right`.
    triangular(left: Any, mode: Any, right: Any) {
        mode.minus(&left)?.check("mode - left", SCALE)?;
        right.minus(&mode)?.check("right - mode", SCALE)?;
        right.minus(&left)?.check("right - left", POSITIVE)?;
        rng.transform(size, [&left, &mode, &right], |[u], [left, mode, right]| {
            let (base, rise, fall) = (&right - &left, &mode - &left, &right - &mode);
            let falling = right - ((1.0 - &u) * &base * fall).sqrt()?;
            let part = u * base;
            part.less_equal(&rise)?.select(&(left + (&part * &rise).sqrt()?), &falling)
        })
    }
    /// Inverse Gaussian numbers.
    wald(mean: POSITIVE, scale: POSITIVE) {
        rng.transform(size, [&mean, &scale], |[u, v, side], [mean, scale]| {
            // The two roots of Michael, Schucany and Haas are the mean times and over `ratio`.
            let w = gaussian(&u, &v)?.square()? * &mean / (2.0 * scale);
            let ratio = (&w * (&w + 2.0)).sqrt()? + w + 1.0;
            (side * (&ratio + 1.0)).less_equal(&ratio)?.select(&(&mean / &ratio), &(&mean * &ratio))
        })
    }
    /// Angles in [-π, π] about `mu`, with concentration `kappa`.
    vonmises(mu: Any, kappa: SCALE) {
        Ok((rng.vonmises_angles(&kappa, size)? + mu.input() + PI) % TAU - PI)
    }
    /// Counts of events that come `lam` times on average.
    poisson(lam: COUNT) { counts(rng.poisson_counts(&lam, size)?) }
    /// Counts of successes in `n` trials.
    binomial(n: COUNT, p: PROBABILITY) { counts(rng.binomial_counts(&n, &p, size)?) }
    /// Counts of failures before the `n`th success.
    negative_binomial(n: Within(f64::MIN_POSITIVE, 9.2e18), p: SUCCESS) {
        let gamma = rng.log_gamma(&n, size)?.exp()?;
        let mean = Parameter::Array(gamma * Parameter::Number(1.0).minus(&p)?.input() / p.input());
        if !mean.is_in(COUNT)? {
            bail!(Value, "n is too large or p too small for the counts to fit int64");
        }
        counts(rng.poisson_counts(&mean, size)?)
    }
    /// Counts of trials up to and including the first success.
    geometric(p: SUCCESS) {
        rng.transform(size, [&p], |[u], [p]| counts((u.log()? / (-p).log1p()?).floor()? + 1.0))
    }
    /// Counts of good items among `nsample` that are taken without replacement.
    hypergeometric(ngood: URN, nbad: URN, nsample: URN) {
        ngood.minus(&nsample.minus(&nbad)?)?.check("ngood + nbad - nsample", SCALE)?;
        counts(rng.hypergeometric_counts([&ngood, &nbad, &nsample], size)?)
    }
    /// Counts from 1 with probabilities in proportion to `p^k / k`.
    logseries(p: Within(0.0, 1_f64.next_down())) {
        rng.transform(size, [&p], |[u, v], [p]| {
            // Kemp's mixture of geometric distributions.
            let failure = -(u * (-p).log1p()?).expm1()?;
            counts((v.log()? / failure.log()?).floor()? + 1.0)
        })
    }
    /// Counts from 1 with probabilities in proportion to `k^-a`.
    zipf(a: Within(1_f64.next_up(), f64::INFINITY)) { counts(rng.zipf_counts(&a, size)?) }
}

impl Generator {
    fn variance_ratio(
        &mut self,
        above: &Parameter,
        below: &Parameter,
        noncentrality: Option<&Parameter>,
        size: &[usize],
    ) -> Result<Array> {
        let numerator = self.log_chisquare(above, noncentrality, size)?;
        let denominator = self.log_chisquare(below, None, size)?;
        Ok((numerator - denominator).exp()? * below.input() / above.input())
    }
}
