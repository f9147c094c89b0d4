"""Filters, morphology and interpolation for images of any number of dimensions.

>>> from anyq.numpy.scipy import ndimage
>>> ndimage.correlate1d([1, 2, 4], [1, 1, 1], mode="wrap").tolist()
[7, 7, 7]

`output` is an array to write, or the type of the result, which is otherwise that of `input`.
`origin` moves a window towards lower indices. `axes` names the axes to work along. `mode` says what
lies beyond the edges of `a b c`:

    "reflect", "grid-mirror"       b a | a b c | c b
    "mirror"                       c b | a b c | b a
    "nearest"                      a a | a b c | c c
    "wrap", "grid-wrap"            b c | a b c | a b
    "constant", "grid-constant"    `cval`
"""

from ._interpolation import map_coordinates, shift, zoom
from ._linear import (
    convolve,
    convolve1d,
    correlate,
    correlate1d,
    gaussian_filter,
    gaussian_filter1d,
    gaussian_gradient_magnitude,
    gaussian_laplace,
    laplace,
    prewitt,
    sobel,
    uniform_filter,
    uniform_filter1d,
)
from ._morphology import (
    binary_closing,
    binary_dilation,
    binary_erosion,
    binary_opening,
    generate_binary_structure,
)
from ._ranks import (
    maximum_filter,
    maximum_filter1d,
    median_filter,
    minimum_filter,
    minimum_filter1d,
    percentile_filter,
    rank_filter,
)

__all__ = [
    "binary_closing", "binary_dilation", "binary_erosion", "binary_opening", "convolve",
    "convolve1d", "correlate", "correlate1d", "gaussian_filter", "gaussian_filter1d",
    "gaussian_gradient_magnitude", "gaussian_laplace", "generate_binary_structure", "laplace",
    "map_coordinates", "maximum_filter", "maximum_filter1d", "median_filter", "minimum_filter",
    "minimum_filter1d", "percentile_filter", "prewitt", "rank_filter", "shift", "sobel",
    "uniform_filter", "uniform_filter1d", "zoom",
]  # fmt: skip
