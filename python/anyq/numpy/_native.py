"""The array class and the functions that are written in Rust. `_native.pyi` lists them."""

import sys

from .._anyq import fill_array_module

fill_array_module(sys.modules[__name__])
