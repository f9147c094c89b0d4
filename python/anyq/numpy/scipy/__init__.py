"""The most used parts of SciPy, for the arrays of `anyq.numpy` on any device.

>>> from anyq.numpy.scipy import ndimage
>>> ndimage.maximum_filter([1, 5, 2, 0, 0], 3).tolist()
[5, 5, 5, 2, 0]

SciPy itself is not needed.
"""

import importlib as _importlib
import typing as _hints

__all__ = ["linalg", "ndimage", "signal", "sparse", "spatial", "special"]

if _hints.TYPE_CHECKING:
    from . import linalg, ndimage, signal, sparse, spatial, special
else:  # each is imported when it is first used

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return _importlib.import_module(f".{name}", __name__)

    def __dir__():
        return {*globals(), *__all__}
