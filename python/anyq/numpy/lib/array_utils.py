"""Helpers for functions that take arrays and axes."""

from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .._kinds import byte_bounds

__all__ = ["byte_bounds", "normalize_axis_index", "normalize_axis_tuple"]
