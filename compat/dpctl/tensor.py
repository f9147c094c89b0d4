"""The same module as `dpnp.tensor`. It is a file, so that `import dpctl` loads no arrays."""

import sys

import dpnp.tensor

sys.modules[__name__] = dpnp.tensor
