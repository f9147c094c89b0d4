"""`RandomState`: NumPy's legacy stream."""

import operator
import threading
from collections.abc import Callable
from typing import Any, Self

import numpy

from ..._anyq import SyclDevice, SyclQueue
from ..._errors import both
from ..._pickling import VERSION, address, place_named, versioned
from .. import _native
from .._native import ndarray
from .._typing import ArrayLike, DeviceLike, DTypeLike, Ints
from ._common import (
    NumpysRandomState,
    delivered,
    has_no_numbers,
    is_few,
    is_single,
    on_host,
    on_queue,
    operand,
    shape_of,
)


def _drawn_on_host(name: str, parameters: str, more: str = "") -> Callable[..., Any]:
    """A method that runs NumPy's of that name. Its result takes `usm_type` and `dtype`."""

    def method(self: "RandomState", *args: Any, usm_type: str = "device", **kwargs: Any) -> Any:
        dtype = kwargs.pop("dtype", None) if name != "randint" else None
        # An empty draw refuses a wrong `dtype` or `usm_type` before the stream has moved.
        if dtype is not None or usm_type != "device":
            self._upload(numpy.empty(0), usm_type, dtype and _floating(dtype))
        return self._upload(self._on_host(name, *args, **kwargs), usm_type, dtype)

    method.__name__, method.__qualname__ = name, f"RandomState.{name}"
    method.__doc__ = (
        f"NumPy's `{name}({parameters})`, drawn on the host and copied over.\n\n{more}".strip()
    )
    return method


def _floating(dtype: DTypeLike) -> DTypeLike:
    if numpy.dtype(dtype).name not in ("float32", "float64"):
        raise TypeError(f"dtype must be float32 or float64, not {numpy.dtype(dtype)}")
    return dtype


class RandomState(NumpysRandomState):
    """An MT19937 engine on a queue, which gives what NumPy's `RandomState(seed)` gives.

    Uniform numbers are made on the device. The other distributions take a varying number of words
    from the engine, so NumPy draws them on the host; `default_rng` is much faster for those. Up
    to 4,096 numbers are always drawn on the host.

    >>> np.random.RandomState(0).randint(10, size=3)
    array([5, 0, 3])
    """

    def __init__(
        self, seed: Any = None, device: DeviceLike = None, sycl_queue: SyclQueue | None = None
    ) -> None:
        self._start(_native.Twister(shared=False))
        self._queue, _ = _native.resolve_place((device, None, sycl_queue, None))
        if isinstance(seed, numpy.random.MT19937):  # its state is copied
            self.set_state(seed.state)
        else:
            self.seed(seed)

    def _start(self, engine: _native.Twister) -> None:
        self._engine, self._lock = engine, threading.RLock()
        # It has the state while the engine says that it has lent it.
        self._host = numpy.random.RandomState(bits := numpy.random.MT19937(0))
        super().__init__(bits)  # type: ignore[call-arg]

    @classmethod
    def _of_the_process(cls) -> Self:
        """The engine that the C library seeds too. It has no queue until `_on` gives it one."""
        self = cls.__new__(cls)
        self._start(_native.Twister(shared=True))
        return self

    def _on(self, queue: SyclQueue) -> Self:
        """The same engine, drawing onto `queue`."""
        other = type(self).__new__(type(self))
        other.__dict__.update(self.__dict__, _queue=queue)
        return other

    def _on_host(self, name: str, *args: Any, **kwargs: Any) -> Any:
        """Runs a method of NumPy's `RandomState` on this engine.

        Handing over the state takes far longer than a draw, so NumPy keeps it until a device draws.
        """
        kwargs = kwargs and {key: on_host(x) for key, x in kwargs.items()}
        with self._lock:
            if not self._engine.is_lent():
                key, position, spare = self._engine.state()
                # NumPy reads the words one by one, which is quickest from a list.
                words = memoryview(key).cast("I").tolist()
                self._host.set_state(("MT19937", words, position, spare is not None, spare or 0.0))  # type: ignore[arg-type]
                self._engine.lend()
            try:
                return getattr(self._host, name)(*map(on_host, args), **kwargs)
            except ValueError as error:
                if "is out of bounds for" not in str(error):
                    raise
                raise both(ValueError, OverflowError)(*error.args) from None

    def _upload(self, x: Any, usm_type: str, dtype: DTypeLike = None) -> Any:
        return delivered(x, self._queue, usm_type, dtype)

    def __repr__(self) -> str:
        return f"RandomState(MT19937) on {address(self._queue)}"

    def __reduce__(self) -> tuple[Any, ...]:
        return restore_random_state, (VERSION, address(self._queue), self.get_state())

    def __deepcopy__(self, memo: object = None) -> "RandomState":
        return _resumed(self.get_state(), self._queue)

    __copy__ = __deepcopy__

    def get_sycl_queue(self) -> SyclQueue:
        """The queue that the arrays go to."""
        return self._queue

    def get_sycl_device(self) -> SyclDevice:
        """The device that the arrays go to."""
        return self._queue.sycl_device

    def seed(self, seed: Any = None) -> None:
        """Starts again from integers below 2**32, or with `None`, at random."""
        self._on_host("seed", seed)

    def get_state(self, legacy: bool = True) -> Any:
        """The state, in the form that NumPy's `set_state` takes as well."""
        return self._on_host("get_state", legacy)

    def set_state(self, state: Any) -> None:
        """Goes on from what `get_state` gave, here or in NumPy."""
        self._on_host("set_state", state)

    def random_sample(self, size: Ints | None = None, usm_type: str = "device") -> ndarray:
        """Uniform numbers in [0, 1), made on the device.

        >>> np.random.RandomState(0).random(2).round(3)
        array([0.549, 0.715])
        """
        if size is None:
            return self._on_host("random_sample")  # type: ignore[no-any-return]
        if is_few(size, self._queue):
            return self._upload(self._on_host("random_sample", size), usm_type)  # type: ignore[no-any-return]
        with self._lock:
            if self._engine.is_lent():
                state: Any = self._host.get_state()
                self._engine.set_state(state[1].tobytes(), state[2], state[4] if state[3] else None)
            return self._engine.random(shape_of(size), float, (self._queue, usm_type, None, None))

    random = random_sample

    def rand(self, *shape: int, usm_type: str = "device") -> ndarray:
        """Uniform numbers in [0, 1). The shape is given as separate arguments: `rand(2, 3)`.

        >>> np.random.RandomState(0).rand(2).round(3)
        array([0.549, 0.715])
        """
        return self.random_sample(shape or None, usm_type)

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: Ints | None = None,
        dtype: DTypeLike = None,
        usm_type: str = "device",
    ) -> ndarray:
        """Uniform numbers from `low` up to `high`, made on the device.

        With a `dtype` of `int32` they are whole, and so are the bounds, as in dpnp.

        >>> np.random.RandomState(0).uniform(10, 20, size=2).round(2)
        array([15.49, 17.15])
        """
        moved = (x.to_device(self._queue) if isinstance(x, ndarray) else x for x in (low, high))
        bounds = [operand(x, self._queue, usm_type) for x in moved]
        if dtype is not None and numpy.dtype(dtype) == "int32":
            low, high = map(numpy.trunc, bounds)
            whole: ndarray = numpy.floor(self.uniform(low, high, size, float, usm_type))  # type: ignore[assignment]
            return whole.astype(dtype)
        if is_single(size, *bounds):
            dtype = dtype and _floating(dtype)
            return self._upload(self._on_host("uniform", *bounds), usm_type, dtype)  # type: ignore[no-any-return]
        dtype = _floating(dtype or float)
        low, high = (x.astype(float) if isinstance(x, ndarray) else float(x) for x in bounds)
        width = high - low
        shape = shape_of(size, width)
        if numpy.broadcast_shapes(shape, shape_of(None, width)) != shape:
            raise ValueError(f"bounds of shape {width.shape} do not broadcast to the size {shape}")
        if not numpy.isfinite(width).all():
            raise OverflowError("high - low is not finite")
        result = self.random_sample(shape, usm_type) * width + low
        return _native.asarrays(result)[0].astype(dtype, copy=False)

    def bytes(self, length: int) -> bytes:
        """`length` random bytes, on the host."""
        return bytes(self._on_host("bytes", length))

    def choice(
        self,
        a: ArrayLike,
        size: Ints | None = None,
        replace: bool = True,
        p: ArrayLike = None,
        *,
        usm_type: str = "device",
    ) -> Any:
        """A sample of the vector `a`, or of the integers below it. Positions are drawn on the host.

        Items that no device holds, such as strings, come as NumPy gives them.

        >>> np.random.RandomState(0).choice([10, 20, 30], size=4)
        array([10, 20, 10, 20])
        """
        if isinstance(a, ndarray) and a.ndim == 1:
            positions = self._on_host("choice", len(a), size, replace, p)
            return (
                a[positions]
                if size is None
                else a[on_queue(positions, a.sycl_queue, usm_type), ...]
            )
        if isinstance(a, list | tuple) and a and isinstance(a[0], str):
            a = numpy.asarray(a)  # once, where the draw and the test below would each do it
        result = self._on_host("choice", a, size, replace, p)
        return result if has_no_numbers(a) else self._upload(result, usm_type)

    def permutation(self, x: ArrayLike, *, usm_type: str = "device") -> Any:
        """A shuffled copy of `x`, or the integers below it in a random order.

        >>> np.random.RandomState(0).permutation(4)
        array([2, 3, 1, 0])
        """
        if isinstance(x, ndarray) and x.ndim > 0:
            return x[on_queue(self._on_host("permutation", len(x)), x.sycl_queue, usm_type)]
        if isinstance(x, ndarray):
            x = operator.index(x)
        result = self._on_host("permutation", x)
        return result if has_no_numbers(x) else self._upload(result, usm_type)

    def shuffle(self, x: Any) -> None:
        """Shuffles an array along its first axis, or a list, in place.

        >>> x = np.arange(4)
        >>> np.random.RandomState(0).shuffle(x)
        >>> x
        array([2, 3, 1, 0])
        """
        if not isinstance(x, ndarray):
            self._on_host("shuffle", x)
        elif x.ndim == 1 and is_few(len(x), x.sycl_queue):
            self._on_host("shuffle", items := on_host(x))
            x[...] = items
        elif len(x) > 0:
            x[...] = self.permutation(x, usm_type=x.usm_type)

    beta = _drawn_on_host("beta", "a, b, size")
    binomial = _drawn_on_host("binomial", "n, p, size")
    chisquare = _drawn_on_host("chisquare", "df, size")
    dirichlet = _drawn_on_host("dirichlet", "alpha, size")
    exponential = _drawn_on_host("exponential", "scale, size")
    f = _drawn_on_host("f", "dfnum, dfden, size")
    gamma = _drawn_on_host("gamma", "shape, scale, size")
    geometric = _drawn_on_host("geometric", "p, size")
    gumbel = _drawn_on_host("gumbel", "loc, scale, size")
    hypergeometric = _drawn_on_host("hypergeometric", "ngood, nbad, nsample, size")
    laplace = _drawn_on_host("laplace", "loc, scale, size")
    logistic = _drawn_on_host("logistic", "loc, scale, size")
    lognormal = _drawn_on_host("lognormal", "mean, sigma, size")
    logseries = _drawn_on_host("logseries", "p, size")
    multinomial = _drawn_on_host("multinomial", "n, pvals, size")
    multivariate_normal = _drawn_on_host("multivariate_normal", "mean, cov, size, ...")
    negative_binomial = _drawn_on_host("negative_binomial", "n, p, size")
    noncentral_chisquare = _drawn_on_host("noncentral_chisquare", "df, nonc, size")
    noncentral_f = _drawn_on_host("noncentral_f", "dfnum, dfden, nonc, size")
    normal = _drawn_on_host(
        "normal",
        "loc, scale, size",
        "The numbers have mean `loc` and standard deviation `scale`.\n\n"
        ">>> np.random.RandomState(0).normal(10, 2, size=2).round(2)\narray([13.53, 10.8 ])",
    )
    pareto = _drawn_on_host("pareto", "a, size")
    poisson = _drawn_on_host("poisson", "lam, size")
    power = _drawn_on_host("power", "a, size")
    randint = _drawn_on_host(
        "randint",
        "low, high, size, dtype",
        "The integers are from `low` and below `high`. Without `high`, from 0 and below `low`.\n\n"
        ">>> np.random.RandomState(0).randint(1, 7, size=3)\narray([5, 6, 1])",
    )
    randn = _drawn_on_host(
        "randn",
        "*shape",
        "The numbers are normal, with mean 0 and variance 1.\n\n"
        ">>> np.random.RandomState(0).randn(2).round(2)\narray([1.76, 0.4 ])",
    )
    random_integers = _drawn_on_host("random_integers", "low, high, size")
    rayleigh = _drawn_on_host("rayleigh", "scale, size")
    standard_cauchy = _drawn_on_host("standard_cauchy", "size")
    standard_exponential = _drawn_on_host("standard_exponential", "size")
    standard_gamma = _drawn_on_host("standard_gamma", "shape, size")
    standard_normal = _drawn_on_host("standard_normal", "size")
    standard_t = _drawn_on_host("standard_t", "df, size")
    tomaxint = _drawn_on_host("tomaxint", "size")
    triangular = _drawn_on_host("triangular", "left, mode, right, size")
    vonmises = _drawn_on_host("vonmises", "mu, kappa, size")
    wald = _drawn_on_host("wald", "mean, scale, size")
    weibull = _drawn_on_host("weibull", "a, size")
    zipf = _drawn_on_host("zipf", "a, size")


@versioned
def restore_random_state(filter_string: str, state: Any) -> RandomState:
    """Stored pickles name this function, so its module, name and arguments must stay."""
    return _resumed(state, place_named(filter_string)[0])


def _resumed(state: Any, queue: SyclQueue) -> RandomState:
    resumed = RandomState(0, sycl_queue=queue)
    resumed.set_state(state)
    return resumed
