"""dpctl's names for anyq. Each class, function and public submodule is anyq's own."""

import _anyq_aliases
import anyq as _anyq
from anyq import *  # noqa: F403

from . import _sycl_queue as _sycl_queue
from . import _sycl_queue_manager as _sycl_queue_manager

__all__ = _anyq.__all__

#: The release of dpctl whose interface this is, since programs compare it with dpctl's history.
__version__ = "0.22.1"

# Build scripts look for the C library beside this file.
__file__ = _anyq.__file__

_anyq_aliases.install(__name__)
