"""`Generator`: seeding, orders, samples, and the distributions of vectors."""

import copy
import math
import operator
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy
from numpy.lib.array_utils import normalize_axis_index

from ..._anyq import SyclQueue
from ..._pickling import VERSION, address, place_named, versioned
from .. import _native
from .._elementwise import where
from .._host import lent, returned
from .._indexing import take, take_along_axis
from .._manipulation import broadcast_to, concat, stack
from .._native import Device, Sampler, ndarray
from .._operations import exp, log, maximum
from .._sorting import argsort
from .._support import default_float, into, is_ours
from .._typing import ArrayLike, DeviceLike
from ._common import has_no_numbers, on_host, on_queue, shape_of
from ._distributions import Distributions, Size


class Generator(Distributions):
    """Draws arrays of random numbers on a device, in parallel. `default_rng` makes one.

    `random` and `uniform` give NumPy's numbers bit for bit. The other distributions have streams
    of their own, the same on every device but for rounding. Parameters may be arrays, on the host
    or on the generator's queue. Without a `size`, one number is NumPy's own, drawn on the host.

    With another bit generator than `PCG64`, NumPy draws everything on the host.
    """

    def __new__(cls, bit_generator: object = None, **place: Any) -> Self:
        is_device = cls is not Generator or isinstance(bit_generator, numpy.random.PCG64)
        kind: Any = cls if is_device else _HostGenerator
        return super().__new__(kind)  # type: ignore[no-any-return]

    def __init__(
        self,
        bit_generator: Any,
        *,
        device: DeviceLike = None,
        usm_type: str | None = None,
        sycl_queue: SyclQueue | None = None,
    ) -> None:
        if not hasattr(bit_generator, "capsule"):
            raise TypeError(f"{type(bit_generator).__name__} is not a bit generator, as PCG64 is")
        super().__init__(bit_generator)  # type: ignore[call-arg]
        self._bits, self._host = bit_generator, numpy.random.Generator(bit_generator)
        self._queue, self._usm_type = _native.resolve_place((device, usm_type, sycl_queue, None))

    @property
    def bit_generator(self) -> numpy.random.PCG64:
        """NumPy's object that holds the state, for saving, restoring or advancing it."""
        return self._bits

    @property
    def device(self) -> Device:
        """Where the arrays go."""
        return self._array(0).device

    def __repr__(self) -> str:
        return f"Generator({type(self._bits).__name__}) on {address(self._queue)}"

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_generator, (VERSION, address(self._queue), self._usm_type, self._bits)

    def __copy__(self) -> "Generator":
        return self._with(self._bits)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Generator":
        return self._with(copy.deepcopy(self._bits, memo))

    def _with(self, bits: numpy.random.PCG64) -> "Generator":
        return Generator(bits, usm_type=self._usm_type, sycl_queue=self._queue)

    def _array(self, x: ArrayLike, dtype: Any = None) -> ndarray:
        return on_queue(x, self._queue, self._usm_type, dtype)

    def spawn(self, n_children: int) -> list["Generator"]:
        """Generators on the same queue with independent streams: those that NumPy spawns."""
        return [self._with(bits) for bits in self._bits.spawn(n_children)]

    def bytes(self, length: int) -> bytes:
        """`length` random bytes, on the host: NumPy's."""
        return self._host.bytes(length)

    def _order(self, count: int) -> ndarray:
        return self._draw(Sampler.choice, count, count, False, None)

    def _take(self, x: Any, positions: ndarray, axis: int) -> Any:
        if has_no_numbers(x):
            return numpy.take(x, on_host(positions), axis)
        return take(self._array(x), positions, axis=axis)

    def choice(
        self,
        a: ArrayLike,
        size: Size = None,
        replace: bool = True,
        p: ArrayLike = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Any:
        """A sample of `a` along `axis`, or of the integers below `a`, with the probabilities `p`.

        Without `replace` the items come in the order drawn, or with `shuffle=False` in that of `a`.
        Items that no device holds, such as strings, come in a NumPy array.

        >>> np.random.default_rng(42).choice([10, 20, 30], size=4, p=[0.5, 0, 0.5])
        array([30, 10, 30, 30])
        """
        extents, shape = a.shape if isinstance(a, ndarray) else numpy.shape(a), shape_of(size)
        if extents:
            population = extents[normalize_axis_index(axis, len(extents))]
        elif not hasattr(a, "__index__") or (population := operator.index(a)) < 0:
            raise ValueError(f"a must be a sequence or a positive integer, not {a!r}")
        if size is None:
            position = self._single("choice", population, None, replace, p)
            return self._take(a, position, axis) if extents else position
        weights = None if p is None else self._array(p)
        positions = self._draw(Sampler.choice, population, math.prod(shape), replace, weights)
        if not (replace or shuffle):
            positions.sort()
        positions = positions.reshape(shape)
        if not extents:
            return positions
        found = self._take(a, positions, axis)
        return self._array(found) if is_ours(found) else found

    def permutation(self, x: ArrayLike, axis: int = 0) -> Any:
        """A copy of `x` that is shuffled along `axis`, or the integers below `x` in any order.

        >>> np.random.default_rng(42).permutation(5)
        array([4, 1, 3, 0, 2])
        """
        extents = x.shape if isinstance(x, ndarray) else numpy.shape(x)
        if not extents and hasattr(x, "__index__"):
            return self._order(max(operator.index(x), 0))
        return self._take(x, self._order(extents[normalize_axis_index(axis, len(extents))]), axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Shuffles an array along `axis`, or a list, in place.

        >>> x = np.arange(4)
        >>> np.random.default_rng(0).shuffle(x)
        >>> np.sort(x)  # the same elements
        array([0, 1, 2, 3])
        """
        if isinstance(x, ndarray | numpy.ndarray):
            order = self._order(x.shape[normalize_axis_index(axis, x.ndim)])
            x[...] = x.take(order if isinstance(x, ndarray) else on_host(order), axis=axis)
        elif axis != 0:
            raise NotImplementedError("only an array can be shuffled along another axis than 0")
        else:
            for position, item in enumerate([x[at] for at in self._order(len(x)).tolist()]):
                x[position] = item

    def permuted(
        self, x: ArrayLike, *, axis: int | None = None, out: ndarray | None = None
    ) -> ndarray:
        """`x` with each line along `axis` shuffled on its own; by default, all elements as one."""
        x = self._array(x)
        if axis is None:
            result = self.permutation(x.reshape(-1)).reshape(x.shape)
        else:
            axis = normalize_axis_index(axis, x.ndim)
            order = argsort(self._draw(Sampler.bits, x.shape), axis=axis)
            result = take_along_axis(x, order, axis=axis)
        return into(out, result, "safe")

    def dirichlet(self, alpha: ArrayLike, size: Size = None) -> ndarray:
        """Vectors of shares that sum to 1, whose means are in proportion to `alpha`."""
        alpha = self._array(alpha, float)
        if alpha.ndim != 1 or (alpha < 0).any():
            raise ValueError("alpha must be a vector with no negative number")
        shape = (*shape_of(size), len(alpha))
        # Gamma numbers by their logarithms, since those of a small `alpha` underflow.
        logs = log(self.standard_gamma(alpha + 1, shape)) - self.standard_exponential(shape) / alpha
        shares = exp(logs - logs.max(axis=-1, keepdims=True, initial=-math.inf))
        return shares / shares.sum(axis=-1, keepdims=True)

    def multinomial(self, n: ArrayLike, pvals: ArrayLike, size: Size = None) -> ndarray:
        """How often each outcome comes in `n` trials. The last one has what probability is left."""
        n, pvals = self._array(n), self._array(pvals, float)
        if pvals.ndim == 0 or pvals.shape[-1] == 0:
            raise ValueError("pvals must have a last dimension, with at least one outcome")
        if not ((pvals >= 0) & (pvals <= 1)).all():
            raise ValueError("pvals < 0, pvals > 1 or pvals contains NaN")
        last = 1 - pvals[..., :-1].sum(axis=-1, keepdims=True)
        if (last < -max(1e-12, 8 * float(numpy.finfo(pvals.dtype).eps))).any():
            raise ValueError("sum(pvals[:-1]) > 1.0")

        def first_part(trials: ndarray, first: ndarray, second: ndarray) -> ndarray:
            return self.binomial(trials, where(first > 0, first / (first + second), 0))

        trials = self.binomial(n, 1.0, shape_of(size, n, pvals[..., 0]))
        return _divide(trials, concat([pvals[..., :-1], maximum(last, 0)], axis=-1), first_part)

    def multivariate_hypergeometric(
        self, colors: ArrayLike, nsample: int, size: Size = None, method: str = "marginals"
    ) -> ndarray:
        """How many of each colour are among `nsample` items that are taken without replacement."""
        if method != "marginals":
            raise ValueError(f"method must be 'marginals', not {method!r}")
        colors = numpy.asarray(on_host(colors))
        if (
            colors.ndim != 1
            or colors.dtype.kind not in "iu"
            or not colors.size
            or (colors < 0).any()
        ):
            raise ValueError("colors must be a vector of integers, none of them negative")
        if not 0 <= operator.index(nsample) <= sum(colors.tolist()):
            raise ValueError(f"nsample must be from 0 to sum(colors), not {nsample}")
        taken = broadcast_to(self._array(nsample, "int64"), shape_of(size))
        weights = self._array(colors, "int64")
        return _divide(taken, weights, lambda n, good, bad: self.hypergeometric(good, bad, n))

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: Size = None,
        check_valid: str = "warn",
        tol: float = 1e-8,
        *,
        method: str = "svd",
    ) -> ndarray:
        """Normal vectors with the given mean and covariance, which is factorised on the host.

        `method` is `"svd"`, `"eigh"` or `"cholesky"`. `check_valid` says whether to `"warn"`,
        `"raise"` or `"ignore"` if the factors miss `cov` by more than `tol`.

        >>> np.random.default_rng(0).multivariate_normal([0, 0], np.eye(2), size=5).shape
        (5, 2)
        """
        mean, cov = self._array(mean), numpy.asarray(on_host(cov))
        if "c" in (mean.dtype.kind, cov.dtype.kind):
            raise TypeError("mean and cov must be real")
        if mean.ndim != 1 or cov.shape != mean.shape * 2:
            raise ValueError(
                f"mean must be a vector and cov square to match: {mean.shape}, {cov.shape}"
            )
        if check_valid not in ("warn", "raise", "ignore"):
            raise ValueError(
                f"check_valid must be 'warn', 'raise' or 'ignore', not {check_valid!r}"
            )
        factor = _factor(cov.astype(float), method)
        if check_valid != "ignore" and not numpy.allclose(factor @ factor.T, cov, tol, tol):
            message = "covariance is not symmetric positive-semidefinite."
            if check_valid == "raise":
                raise ValueError(message)
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        normal = self.standard_normal((*shape_of(size), len(cov)))
        points: ndarray = normal @ self._array(factor.T, float) + mean
        return points


class _HostGenerator(Generator):
    """For a bit generator that no device has. It gives NumPy's numbers, copied to the queue."""

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Shuffles an array along `axis`, or a list, in place."""
        if isinstance(x, ndarray):
            x[...] = self.permutation(x, axis)
        else:
            self._host.shuffle(x, axis)


def _drawn_by_numpy(name: str) -> Callable[..., Any]:
    def method(self: Generator, *args: Any, **kwargs: Any) -> Any:
        if isinstance(out := kwargs.get("out"), ndarray):
            host = out.asnumpy("K")
            if "dtype" not in kwargs and host.dtype == default_float(out):
                host = host.astype(float, copy=False)  # which NumPy draws by default
            out[...] = method(self, *args, **kwargs | {"out": host})
            return out
        originals: list[Any] = []
        drawn = getattr(self._host, name)(*lent(args, originals), **lent(kwargs, originals))
        return returned(drawn, originals, usm_type=self._usm_type, sycl_queue=self._queue)

    method.__name__, method.__doc__ = name, f"NumPy's `{name}`, drawn on the host."
    return method


for _name in set(dir(numpy.random.Generator)) - {"bit_generator", "shuffle", "spawn"}:
    if not _name.startswith("_"):
        setattr(_HostGenerator, _name, _drawn_by_numpy(_name))


def _divide(total: ndarray, weights: ndarray, first_part: Callable[..., ndarray]) -> ndarray:
    """Divides `total` among the classes along the last axis of `weights`, by halving them.

    `first_part(count, first, second)` draws how many of `count` go to the first of two weights.
    """
    classes = weights.shape[-1]
    if classes == 1:
        return total[..., None].copy()
    if classes % 2:
        weights = concat([weights, weights[..., :1] * 0], axis=-1)
    first, second = weights[..., ::2], weights[..., 1::2]
    pairs = _divide(total, first + second, first_part)
    part = first_part(pairs, first, second)
    return (
        stack([part, pairs - part], axis=-1)
        .reshape(*total.shape, weights.shape[-1])[..., :classes]
        .copy()
    )


def _factor(cov: Any, method: str) -> Any:
    """A matrix whose product with its transpose is `cov`, if that is a covariance."""
    if method == "cholesky":
        return numpy.linalg.cholesky(cov)
    if method == "svd":
        vectors, values, _ = numpy.linalg.svd(cov)
    elif method == "eigh":
        values, vectors = numpy.linalg.eigh(cov)
    else:
        raise ValueError(f"method must be 'svd', 'eigh' or 'cholesky', not {method!r}")
    return vectors * numpy.sqrt(abs(values))


def default_rng(
    seed: Any = None,
    *,
    device: DeviceLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
) -> Generator:
    """A `Generator` whose arrays go to the given place, or to the queue that is current now.

    `seed` is whatever NumPy's takes: integers, a `SeedSequence`, a bit generator or a generator to
    go on from, or `None` for a stream that differs from run to run.

    >>> rng = np.random.default_rng(42)
    >>> rng.random(3)
    array([0.77395605, 0.43887844, 0.85859792])
    >>> rng.normal(size=(2, 3)).shape
    (2, 3)
    """
    if isinstance(seed, Generator):
        if device is None and sycl_queue is None:
            if usm_type is None:
                return seed
            sycl_queue = seed._queue
        seed, usm_type = seed.bit_generator, usm_type or seed._usm_type
    seed = seed.tolist() if isinstance(seed, ndarray) else seed
    bits: Any = numpy.random.default_rng(seed).bit_generator
    return Generator(bits, device=device, usm_type=usm_type, sycl_queue=sycl_queue)


@versioned
def restore_generator(filter_string: str, usm_type: str, bits: Any) -> Generator:
    """Stored pickles name this function, so its module, name and arguments must stay."""
    queue, usm_type = place_named(filter_string, usm_type)
    return Generator(bits, usm_type=usm_type, sycl_queue=queue)
