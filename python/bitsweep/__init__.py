"""Neighbour counts and unit squares on very large bitmaps, on the GPU and on SIMD CPU cores.

A board is a 2-D array of any real dtype, or nested lists; more axes make a stack of boards. A cell
is set unless it is 0 or NaN, or as `set=` says.
A Dask array gives a lazy result, and an xarray `DataArray` one on the same map.
"""

from ._devices import devices
from ._functions import components as components
from ._functions import corners, count, heatmap, squares
from ._functions import filter as filter
from ._functions import generate as generate
from ._functions import label as label
from ._functions import three_bv as three_bv
from ._jobs import Picture
from ._native import VERSION as _VERSION

# `from bitsweep import *` must not hide names such as the built-in `filter` or SciPy's `label`.
__all__ = ["Picture", "corners", "count", "devices", "heatmap", "squares"]
__version__ = _VERSION
