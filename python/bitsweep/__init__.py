"""Neighbour counts and unit squares on very large bitmaps, on the GPU and on SIMD CPU cores.

A board is a 2-D array of any real dtype, or nested lists. A cell is set unless it is 0 or NaN,
or as `set=` says. A Dask array gives a lazy result, and an xarray `DataArray` one on the same map.
"""

from ._devices import devices
from ._functions import components, corners, count, heatmap, label, squares, three_bv
from ._functions import filter as filter
from ._jobs import Picture
from ._native import VERSION as _VERSION

# Without `filter`, so that `from bitsweep import *` does not hide the built-in one.
__all__ = [
    "Picture",
    "components",
    "corners",
    "count",
    "devices",
    "heatmap",
    "label",
    "squares",
    "three_bv",
]
__version__ = _VERSION
