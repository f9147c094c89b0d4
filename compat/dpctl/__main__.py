"""`python -m dpctl`: lists the platforms, or tells a build where the C library is."""

import sys

from anyq import _flags

sys.exit(_flags.main("python -m dpctl"))
