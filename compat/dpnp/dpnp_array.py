"""The module in which dpnp defines its array class."""

from anyq.numpy import ndarray as dpnp_array

__all__ = ["dpnp_array"]
