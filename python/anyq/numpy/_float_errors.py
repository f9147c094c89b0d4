"""How floating-point errors are treated. No kernel reports one, so the only mode is `"ignore"`."""

from typing import Any

import numpy

__all__ = ["errstate", "geterr", "seterr"]


class _Ignore(str):
    """`"ignore"` as `geterr` gives it. Setting it again also brings back NumPy's mode of then."""

    numpys: str


def _for_numpy(modes: dict[str, str | None]) -> dict[str, Any]:
    """Checks `modes`, and returns those for the calls that are left to NumPy."""
    for kind, mode in modes.items():
        if mode in ("warn", "raise", "call", "print", "log"):
            raise NotImplementedError(
                f"{kind}={mode!r} cannot be honoured: kernels do not report floating-point errors, "
                "so the only mode is 'ignore'. Test the results with isfinite()"
            )
    return {kind: getattr(mode, "numpys", mode) for kind, mode in modes.items()}


def geterr() -> dict[str, str]:
    """The mode of each kind of error, which is `"ignore"`."""
    modes: dict[str, str] = {}
    for kind, theirs in numpy.geterr().items():
        modes[kind] = mode = _Ignore("ignore")
        mode.numpys = str(theirs)
    return modes


def seterr(
    all: str | None = None,
    divide: str | None = None,
    over: str | None = None,
    under: str | None = None,
    invalid: str | None = None,
) -> dict[str, str]:
    """Sets the mode of each kind of error, in NumPy too, and returns the former ones.

    Any mode but `"ignore"` raises `NotImplementedError`.
    """
    former = geterr()
    modes = {"all": all, "divide": divide, "over": over, "under": under, "invalid": invalid}
    numpy.seterr(**_for_numpy(modes))
    return former


class errstate(numpy.errstate):
    """Calls :func:`seterr` for a `with` block or a decorated function. Only `"ignore"` is allowed.

    >>> with np.errstate(divide="ignore"):
    ...     1 / np.array([0.0, 2.0])
    array([inf, 0.5])
    """

    def __init__(self, **modes: Any) -> None:
        call = {"call": modes.pop("call")} if "call" in modes else {}
        super().__init__(**_for_numpy(modes), **call)
