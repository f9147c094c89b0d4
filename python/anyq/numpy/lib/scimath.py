"""Another name for :mod:`anyq.numpy.emath`."""

from ..emath import *
from ..emath import __all__ as __all__
