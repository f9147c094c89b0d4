"""Special functions of real numbers. They fuse with the code around them, like any operation.

>>> from anyq.numpy.scipy import special
>>> special.gamma([1, 5, -1]).tolist()
[1.0, 24.0, nan]
"""

from ._bessel import i0, i0e, i1, i1e, j0, j1
from ._erf import erf, erfc, erfcinv, erfcx, erfinv, ndtr, ndtri
from ._gamma import beta, betaln, digamma, gamma, gammaln, psi
from ._logistic import expit, log_expit, log_softmax, logit, logsumexp, softmax, xlog1py, xlogy

__all__ = [
    "beta", "betaln", "digamma", "erf", "erfc", "erfcinv", "erfcx", "erfinv", "expit", "gamma",
    "gammaln", "i0", "i0e", "i1", "i1e", "j0", "j1", "log_expit", "log_softmax", "logit",
    "logsumexp", "ndtr", "ndtri", "psi", "softmax", "xlog1py", "xlogy",
]  # fmt: skip
