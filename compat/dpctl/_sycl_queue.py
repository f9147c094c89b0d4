"""Where dpctl defines its queue, and where compilers built on it find `kernel_arg_type`."""

from anyq import *  # noqa: F403
from anyq.enum_types import kernel_arg_type as kernel_arg_type
