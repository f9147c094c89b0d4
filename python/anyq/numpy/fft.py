"""Discrete Fourier transforms of any length, as in `numpy.fft`.

>>> import anyq.numpy as np
>>> np.round(abs(np.fft.rfft([1.0, 0.0, -1.0, 0.0]))).tolist()
[0.0, 2.0, 0.0]

An axis is cut, or padded with zeros, to `n` points, or to its entry in `s`, where -1 means all.
`norm` says what is divided by the number of points: the inverse transform (`"backward"`, the
default), the forward one (`"forward"`), or each by its square root (`"ortho"`). Single precision
stays so. Where one side is real, the other has `n // 2 + 1` entries along the last of the axes.
"""

from typing import Any, Protocol, SupportsIndex

import numpy

from .._anyq import SyclQueue
from .._errors import both
from . import _native
from ._dispatch import guard
from ._native import ndarray
from ._support import into, on_host
from ._typing import ArrayLike, DeviceLike, DTypeLike, Ints

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]


class _Along(Protocol):
    def __call__(
        self,
        a: ArrayLike,
        n: SupportsIndex | None = None,
        axis: int = -1,
        norm: str | None = None,
        out: ndarray | None = None,
    ) -> ndarray: ...


class _Over(Protocol):
    def __call__(
        self,
        a: ArrayLike,
        s: Ints | None = None,
        axes: Ints | None = ...,
        norm: str | None = None,
        out: ndarray | None = None,
    ) -> ndarray: ...


_ARGUMENTS = """

The input is cut or padded with zeros to that size. `norm` is `"backward"`, the default, to divide
the inverse by the number of points; `"forward"` to divide the forward transform; or `"ortho"`.
"""
_EXAMPLES = {
    "fft": ">>> np.fft.fft([3, 1])\narray([4.+0.j, 2.+0.j])",
    "fft2": ">>> np.fft.fft2([[3, 1], [0, 0]]).real\narray([[4., 2.],\n       [4., 2.]])",
    "fftn": ">>> np.fft.fftn(np.ones((2, 3, 4)), s=(8, 8), axes=(1, 2)).shape\n(2, 8, 8)",
    "ifft": ">>> np.fft.ifft([4, 2])\narray([3.+0.j, 1.+0.j])",
    "ifft2": ">>> np.fft.ifft2(np.fft.fft2([[3, 1]])).real\narray([[3., 1.]])",
    "irfft": ">>> np.fft.irfft(np.fft.rfft([1, 2, 3]), n=3)\narray([1., 2., 3.])",
    "rfft": ">>> np.fft.rfft(np.ones(8)).shape\n(5,)",
    "rfft2": ">>> np.fft.rfft2(np.ones((8, 8))).shape\n(8, 5)",
}


def _describe(function: object, name: str, doc: str) -> None:
    doc = f"{doc}{_ARGUMENTS}\n{_EXAMPLES.get(name, '')}".rstrip()
    for attribute, value in [("__name__", name), ("__qualname__", name), ("__doc__", doc)]:
        setattr(function, attribute, value)


def _along(kind: str, what: str) -> _Along:
    def transform(
        a: ArrayLike,
        n: SupportsIndex | None = None,
        axis: int = -1,
        norm: str | None = None,
        out: ndarray | None = None,
    ) -> ndarray:
        return into(out, _native.fft_along(kind, a, n, axis, norm))

    _describe(transform, kind, f"{what}, of `n` points along `axis`.")
    return transform


def _over(name: str, what: str) -> _Over:
    plane = (-2, -1) if name.endswith("2") else None

    def transform(
        a: ArrayLike,
        s: Ints | None = None,
        axes: Ints | None = plane,
        norm: str | None = None,
        out: ndarray | None = None,
    ) -> ndarray:
        (x,) = _native.asarrays(a)
        if "r" not in name and s is None and (not x.ndim if axes is None else on_host(axes) == []):
            return x  # With no axis to transform, NumPy does not make it complex.
        return into(out, _native.fft_over(name[:-1], x, s, axes, norm))

    default = "two" if plane else "`len(s)`, or all"
    _describe(transform, name, f"{what}, of shape `s` over `axes`: by default the last {default}.")
    return transform


def _family(kind: str, what: str) -> tuple[_Along, _Over, _Over]:
    return _along(kind, what), _over(f"{kind}2", what), _over(f"{kind}n", what)


fft, fft2, fftn = _family("fft", "The discrete Fourier transform")
ifft, ifft2, ifftn = _family("ifft", "The inverse discrete Fourier transform")
rfft, rfft2, rfftn = _family("rfft", "The first half of the Fourier transform of real data")
irfft, irfft2, irfftn = _family(
    "irfft", "The real data whose Fourier transform has this first half"
)
hfft = _along("hfft", "The Fourier transform of a Hermitian signal, from its first half")
ihfft = _along("ihfft", "The inverse of `hfft`")


def _frequencies(
    is_real: bool, n: SupportsIndex, d: float, dtype: DTypeLike, place: Any
) -> ndarray:
    if not hasattr(n, "__index__") or numpy.ndim(d):
        raise both(ValueError, TypeError)(f"n is an integer and d a number, not {n!r} and {d!r}")
    return _native.frequencies(is_real, n, d, dtype, place)


def fftfreq(
    n: SupportsIndex,
    d: float = 1.0,
    device: DeviceLike = None,
    *,
    dtype: DTypeLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
) -> ndarray:
    """The frequency of each entry of the spectrum of `n` samples that are `d` apart.

    >>> np.fft.fftfreq(4)
    array([ 0.  ,  0.25, -0.5 , -0.25])
    """
    return _frequencies(False, n, d, dtype, (device, usm_type, sycl_queue, None))


def rfftfreq(
    n: SupportsIndex,
    d: float = 1.0,
    device: DeviceLike = None,
    *,
    dtype: DTypeLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
) -> ndarray:
    """The frequency of each element of `rfft` of `n` samples that are `d` apart.

    >>> np.fft.rfftfreq(4, d=0.25)
    array([0., 1., 2.])
    """
    return _frequencies(True, n, d, dtype, (device, usm_type, sycl_queue, None))


def fftshift(x: ArrayLike, axes: Ints | None = None) -> ndarray:
    """Moves frequency zero from the start to the middle of `axes`, by default all.

    >>> np.fft.fftshift([0, 1, -2, -1])
    array([-2, -1,  0,  1])
    """
    return _native.fftshift(x, axes)


def ifftshift(x: ArrayLike, axes: Ints | None = None) -> ndarray:
    """Moves the zero frequency from the centre back to the start, which undoes `fftshift`.

    >>> np.fft.ifftshift([-2, -1, 0, 1])
    array([ 0,  1, -2, -1])
    """
    return _native.ifftshift(x, axes)


globals().update(guard({name: globals()[name] for name in __all__}, __name__))
