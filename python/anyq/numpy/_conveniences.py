"""The part of the namespace that `ndarray` does not need, which is loaded when it is first used."""

from ._averages import *
from ._bits import *
from ._borrowed import *
from ._calculus import *
from ._einsum import *
from ._float_errors import *
from ._functional import *
from ._grids import *
from ._histograms import *
from ._index_joining import *
from ._iteration import *
from ._joining import *
from ._kinds import *
from ._logic import *
from ._mathematics import *
from ._nan import *
from ._padding import *
from ._polynomials import *
from ._quantiles import *
from ._sets import *
from ._windows import *
