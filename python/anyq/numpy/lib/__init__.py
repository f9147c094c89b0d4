"""`numpy.lib`. Its `stride_tricks` and `scimath` run on the device, and the rest is NumPy's own."""

from .._mirrors import mirror
from . import array_utils as array_utils
from . import scimath as scimath
from . import stride_tricks as stride_tricks

mirror(__name__)
