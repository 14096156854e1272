"""Neighbour counts and unit squares on very large bitmaps, on the GPU and on SIMD CPU cores.

A board is a 2-D array of any real dtype, or nested lists. A cell is set unless it is 0 or NaN.
Given a Dask array, each function returns a lazy result.
"""

from ._devices import devices
from ._functions import corners, count, heatmap, squares
from ._jobs import Picture
from ._native import VERSION as _VERSION

__all__ = ["Picture", "corners", "count", "devices", "heatmap", "squares"]
__version__ = _VERSION
