"""The distributions of single numbers. Each is NumPy's signature for one of `anyq-array`'s."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy

from ..._anyq import SyclQueue
from .._native import Sampler, ndarray
from .._support import check_out, into
from .._typing import ArrayLike, DTypeLike, Ints
from ._common import (
    NUMBERS,
    NumpysGenerator,
    delivered,
    is_few,
    is_single,
    on_host,
    operand,
    shape_of,
)

Size: TypeAlias = Ints | None


class Distributions(NumpysGenerator):
    """The part of `Generator` that draws one number for each element."""

    _bits: numpy.random.PCG64
    #: NumPy's generator on the same bits.
    _host: numpy.random.Generator
    _queue: SyclQueue
    _usm_type: str

    def _draw(self, method: Callable[..., ndarray], *args: Any) -> ndarray:
        """Calls a method of `Sampler`. The state moves on only if it succeeds."""
        with self._bits.lock:
            saved: Any = self._bits.state
            engine, spare = saved["state"], saved["uinteger"] if saved["has_uint32"] else None
            place = (self._queue, self._usm_type, None, None)
            sampler = Sampler(engine["state"], engine["inc"], spare, place)
            result = method(sampler, *args)
            engine["state"], spare = sampler.state()
            self._bits.state = saved | {"has_uint32": spare is not None, "uinteger": spare or 0}
        return result

    def _single(self, name: str, *args: Any, **kwargs: Any) -> ndarray:
        """NumPy's draw of one number, or of too few uniform ones for a device."""
        drawn = getattr(self._host, name)(*map(on_host, args), **kwargs)
        return delivered(drawn, self._queue, self._usm_type)  # type: ignore[no-any-return]

    def _operands(self, *parameters: ArrayLike) -> list[Any]:
        return [operand(x, self._queue, self._usm_type) for x in parameters]

    def _sample(self, name: str, size: Size, *parameters: ArrayLike) -> ndarray:
        if not NUMBERS.issuperset(map(type, parameters)):
            parameters = tuple(self._operands(*parameters))
            if is_single(size, *parameters):
                return self._single(name, *parameters)
        elif size is None:
            return getattr(self._host, name)(*parameters)  # type: ignore[no-any-return]
        elif name == "uniform" and is_few(size, self._queue):
            return self._single(name, *parameters, size)
        return self._draw(Sampler.sample, name, parameters, shape_of(size, *parameters))

    def _output(self, size: Size, dtype: DTypeLike, out: ndarray | None) -> tuple[Size, DTypeLike]:
        """The size and the type that `size`, `dtype` and `out` ask for together."""
        if dtype is None and out is None:
            return size, float
        dtype = float if dtype is None else dtype
        wanted: numpy.dtype[Any] = numpy.dtype(dtype)
        if wanted.name not in ("float32", "float64"):
            raise TypeError(f"dtype must be float32 or float64, not {wanted}")
        if out is None:
            return size, dtype
        if dtype is float and not self._queue.sycl_device.has_aspect_fp64:
            wanted = numpy.dtype("float32")
        if check_out(out).dtype != wanted:
            raise TypeError(f"out has the type {out.dtype}, but dtype is {wanted}")
        if size is not None and shape_of(size) != out.shape:
            raise ValueError(f"out has the shape {out.shape}, but size is {size}")
        return out.shape, dtype

    def _standard(
        self, name: str, size: Size, dtype: DTypeLike, out: ndarray | None, *parameters: ArrayLike
    ) -> ndarray:
        if dtype is None and out is None:
            return self._sample(name, size, *parameters)
        size, dtype = self._output(size, dtype, out)
        operands = self._operands(*parameters)
        if is_single(size, *operands):
            return self._single(name, *operands, dtype=dtype)
        return into(
            ... if out is None else out,
            self._sample(name, size, *operands).astype(dtype, copy=False),
        )

    def random(
        self, size: Size = None, dtype: DTypeLike = None, out: ndarray | None = None
    ) -> ndarray:
        """Uniform numbers in [0, 1): NumPy's, bit for bit.

        >>> np.random.default_rng(42).random(3)
        array([0.77395605, 0.43887844, 0.85859792])
        """
        if size is None and out is None:
            return self._host.random(dtype=float if dtype is None else dtype)  # type: ignore[return-value]
        if size is not None and dtype is None and out is None and is_few(size, self._queue):
            return self._single("random", size)
        size, dtype = self._output(size, dtype, out)
        if out is not None and out.flags.fnc:  # NumPy fills memory in order
            out.T[...] = self._draw(Sampler.random, out.T.shape, dtype)
            return out
        return into(... if out is None else out, self._draw(Sampler.random, shape_of(size), dtype))

    def standard_normal(
        self, size: Size = None, dtype: DTypeLike = None, out: ndarray | None = None
    ) -> ndarray:
        """Normal numbers with mean 0 and standard deviation 1.

        >>> np.random.default_rng(0).standard_normal((2, 3)).shape
        (2, 3)
        """
        return self._standard("standard_normal", size, dtype, out)

    def standard_exponential(
        self,
        size: Size = None,
        dtype: DTypeLike = None,
        method: str = "inv",
        out: ndarray | None = None,
    ) -> ndarray:
        """Exponential numbers with mean 1, by the one `method` that there is: inversion."""
        if method != "inv":
            raise ValueError(f"method must be 'inv', not {method!r}")
        return self._standard("standard_exponential", size, dtype, out)

    def standard_gamma(
        self,
        shape: ArrayLike,
        size: Size = None,
        dtype: DTypeLike = None,
        out: ndarray | None = None,
    ) -> ndarray:
        """Gamma numbers with scale 1."""
        return self._standard("standard_gamma", size, dtype, out, shape)

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike = None,
        size: Size = None,
        dtype: DTypeLike = numpy.int64,
        endpoint: bool = False,
    ) -> ndarray:
        """Integers from `low` up to `high`, or from 0 up to `low`. `endpoint` includes the last.

        >>> np.random.default_rng(42).integers(1, 7, size=5)
        array([5, 3, 6, 5, 1])
        """
        if size is None and type(low) is int and (high is None or type(high) is int):
            return self._single("integers", low, high, None, dtype, endpoint)
        bounds = self._operands(0, low) if high is None else self._operands(low, high)
        if is_single(size, *bounds):
            return self._single("integers", *bounds, dtype=dtype, endpoint=endpoint)
        return self._draw(Sampler.integers, bounds, endpoint, dtype, shape_of(size, *bounds))

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Uniform numbers from `low` up to `high`: NumPy's, bit for bit.

        >>> np.random.default_rng(42).uniform(-1, 1, size=3)
        array([ 0.5479121 , -0.12224312,  0.71719584])
        """
        return self._sample("uniform", size, low, high)

    def normal(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Normal numbers with mean `loc` and standard deviation `scale`.

        >>> np.random.default_rng(42).normal(10, 2, size=3).round(2)
        array([ 9.54, 12.13, 11.09])
        """
        return self._sample("normal", size, loc, scale)

    def lognormal(
        self, mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: Size = None
    ) -> ndarray:
        """Numbers whose logarithms are normal."""
        return self._sample("lognormal", size, mean, sigma)

    def exponential(self, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Exponential numbers with mean `scale`.

        >>> round(np.random.default_rng(0).exponential(scale=3, size=10_000).mean())
        3
        """
        return self._sample("exponential", size, scale)

    def gamma(self, shape: ArrayLike, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Gamma numbers with mean `shape * scale`."""
        return self._sample("gamma", size, shape, scale)

    def beta(self, a: ArrayLike, b: ArrayLike, size: Size = None) -> ndarray:
        """Beta numbers with mean `a / (a + b)`."""
        return self._sample("beta", size, a, b)

    def chisquare(self, df: ArrayLike, size: Size = None) -> ndarray:
        """Sums of the squares of `df` standard normal numbers."""
        return self._sample("chisquare", size, df)

    def noncentral_chisquare(self, df: ArrayLike, nonc: ArrayLike, size: Size = None) -> ndarray:
        """Like `chisquare`, where the squares of their means add up to `nonc`."""
        return self._sample("noncentral_chisquare", size, df, nonc)

    def f(self, dfnum: ArrayLike, dfden: ArrayLike, size: Size = None) -> ndarray:
        """Ratios of two chi-square numbers, each over its degrees of freedom."""
        return self._sample("f", size, dfnum, dfden)

    def noncentral_f(
        self, dfnum: ArrayLike, dfden: ArrayLike, nonc: ArrayLike, size: Size = None
    ) -> ndarray:
        """Like `f`, with a noncentral numerator."""
        return self._sample("noncentral_f", size, dfnum, dfden, nonc)

    def standard_t(self, df: ArrayLike, size: Size = None) -> ndarray:
        """Student's distribution with `df` degrees of freedom."""
        return self._sample("standard_t", size, df)

    def standard_cauchy(self, size: Size = None) -> ndarray:
        """Cauchy numbers with median 0 and quartiles at -1 and 1."""
        return self._sample("standard_cauchy", size)

    def gumbel(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """The distribution of maxima, with mode `loc`."""
        return self._sample("gumbel", size, loc, scale)

    def laplace(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Exponential numbers on both sides of `loc`."""
        return self._sample("laplace", size, loc, scale)

    def logistic(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Numbers whose distribution function is the logistic curve."""
        return self._sample("logistic", size, loc, scale)

    def pareto(self, a: ArrayLike, size: Size = None) -> ndarray:
        """Pareto numbers of the second kind, which start at 0."""
        return self._sample("pareto", size, a)

    def power(self, a: ArrayLike, size: Size = None) -> ndarray:
        """Numbers in (0, 1) with a density in proportion to `x**(a - 1)`."""
        return self._sample("power", size, a)

    def rayleigh(self, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Lengths of two-dimensional normal vectors with standard deviation `scale`."""
        return self._sample("rayleigh", size, scale)

    def weibull(self, a: ArrayLike, size: Size = None) -> ndarray:
        """Weibull numbers with scale 1."""
        return self._sample("weibull", size, a)

    def triangular(
        self, left: ArrayLike, mode: ArrayLike, right: ArrayLike, size: Size = None
    ) -> ndarray:
        """Numbers whose density rises from `left` to `mode` and falls to `right`."""
        return self._sample("triangular", size, left, mode, right)

    def wald(self, mean: ArrayLike, scale: ArrayLike, size: Size = None) -> ndarray:
        """Inverse Gaussian numbers."""
        return self._sample("wald", size, mean, scale)

    def vonmises(self, mu: ArrayLike, kappa: ArrayLike, size: Size = None) -> ndarray:
        """Angles in [-pi, pi] about `mu`, with concentration `kappa`."""
        return self._sample("vonmises", size, mu, kappa)

    def poisson(self, lam: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Counts of events that come `lam` times on average.

        >>> round(np.random.default_rng(0).poisson(lam=4, size=10_000).mean())
        4
        """
        return self._sample("poisson", size, lam)

    def binomial(self, n: ArrayLike, p: ArrayLike, size: Size = None) -> ndarray:
        """Counts of successes in `n` trials.

        >>> heads = np.random.default_rng(0).binomial(n=10, p=0.5, size=10_000)
        >>> round(heads.mean())
        5
        """
        return self._sample("binomial", size, n, p)

    def negative_binomial(self, n: ArrayLike, p: ArrayLike, size: Size = None) -> ndarray:
        """Counts of failures before `n` successes."""
        return self._sample("negative_binomial", size, n, p)

    def geometric(self, p: ArrayLike, size: Size = None) -> ndarray:
        """Counts of trials up to and including the first success."""
        return self._sample("geometric", size, p)

    def hypergeometric(
        self, ngood: ArrayLike, nbad: ArrayLike, nsample: ArrayLike, size: Size = None
    ) -> ndarray:
        """Counts of good items among `nsample` that are taken without replacement."""
        return self._sample("hypergeometric", size, ngood, nbad, nsample)

    def logseries(self, p: ArrayLike, size: Size = None) -> ndarray:
        """Counts from 1 with probabilities in proportion to `p**k / k`."""
        return self._sample("logseries", size, p)

    def zipf(self, a: ArrayLike, size: Size = None) -> ndarray:
        """Counts from 1 with probabilities in proportion to `k**-a`."""
        return self._sample("zipf", size, a)
