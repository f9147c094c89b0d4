"""Random numbers, with one stream for each seed on every device.

>>> from anyq.numpy import random
>>> random.default_rng(42, device="cpu").random()
0.7739560485559633
>>> random.seed(0)
>>> random.rand()
0.5488135039273248

`default_rng` gives a `Generator`, which draws every distribution in parallel on its device. The
functions of this module and `RandomState` give NumPy's legacy stream bit for bit, and so draw all
but uniform numbers on the host.
"""

from numpy.random import MT19937, PCG64, PCG64DXSM, SFC64, BitGenerator, Philox, SeedSequence

from . import _functions
from ._functions import *
from ._generator import Generator, default_rng
from ._legacy import RandomState

__all__ = ["MT19937", "PCG64", "PCG64DXSM", "SFC64", "BitGenerator", "Philox", "SeedSequence"]
__all__ += ["Generator", "RandomState", "default_rng"]
__all__ += _functions.__all__
