"""The names that are NumPy's own: text, dates, records, printing, and facts about NumPy itself."""

from typing import TYPE_CHECKING

import numpy

from ._host import hosted, hosted_class

__all__ = [
    "ScalarType", "array2string", "array_repr", "array_str", "asmatrix", "base_repr", "bmat",
    "busday_count", "busday_offset", "busdaycalendar", "bytes_", "character", "clongdouble",
    "complex256", "datetime64", "datetime_as_string", "datetime_data", "flexible", "float128",
    "format_float_positional", "format_float_scientific", "frompyfunc", "get_include",
    "get_printoptions", "getbufsize", "geterrcall", "index_exp", "info", "is_busday", "isnat",
    "little_endian", "long", "longdouble", "matrix", "memmap", "min_scalar_type", "mintypecode",
    "nditer", "nested_iters", "object_", "poly1d", "printoptions", "recarray", "record", "s_",
    "sctypeDict", "set_printoptions", "setbufsize", "seterrcall", "show_config", "show_runtime",
    "str_", "test", "timedelta64", "typecodes", "typename", "ulong", "vectorize", "void",
]  # fmt: skip

#: Those that read or return arrays of numbers. The others are NumPy's very objects.
_HOSTED = """
    array2string array_repr array_str asmatrix base_repr bmat busday_count busday_offset
    datetime_as_string format_float_positional format_float_scientific info is_busday isnat
    min_scalar_type mintypecode nditer nested_iters
"""

if TYPE_CHECKING:
    from numpy import *
else:
    __all__ = [name for name in __all__ if hasattr(numpy, name)]  # `float128` is not everywhere
    globals().update({name: getattr(numpy, name) for name in __all__})
    globals().update({it: hosted(getattr(numpy, it), __package__, it) for it in _HOSTED.split()})
    vectorize = hosted_class(numpy.vectorize, __package__)
