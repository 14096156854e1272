"""Reads a `DataArray`'s CF attributes in the same way as xarray, rioxarray and netCDF4."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import xarray as xr

from ._boards import Attributes, nodata_values

_NODATA_ATTRIBUTES = ("_FillValue", "missing_value", "fill_value", "nodata", "nodatavals")

# netCDF's default fill values for unwritten cells. Byte types have none.
_DEFAULT_FILLS = {
    "int16": -32767,
    "uint16": 65535,
    "int32": -2147483647,
    "uint32": 4294967295,
    "int64": -9223372036854775806,
    "uint64": 18446744073709551614,
    "float32": 9.969209968386869e36,
    "float64": 9.969209968386869e36,
}


def true_type(data: xr.DataArray) -> np.dtype[Any]:
    """Returns the dtype after applying `_Unsigned`, which netCDF 3 uses for unsigned integers."""
    return _with_signedness(data.dtype, data.attrs.get("_Unsigned"))


def attributes(data: xr.DataArray, wants_nodata: bool) -> Attributes:
    attrs = data.attrs
    scaling = float(attrs.get("scale_factor", 1)), float(attrs.get("add_offset", 0))
    if not wants_nodata:
        return Attributes(scaling=scaling)
    values = [value for name in _NODATA_ATTRIBUTES for value in _numbers(data, name)]
    values = [value for value in dict.fromkeys(values + _default_fill(data)) if value == value]
    nan = [math.nan] if data.dtype.kind == "f" else []
    return Attributes(tuple(values + nan), _valid_range(data), scaling)


def _with_signedness(dtype: np.dtype[Any], is_unsigned: object) -> np.dtype[Any]:
    kind = {"true": "u", "false": "i"}.get(str(is_unsigned).lower())
    return np.dtype(dtype.str.replace(dtype.kind, kind)) if kind and dtype.kind in "iu" else dtype


def _numbers(data: xr.DataArray, name: str) -> list[Any]:
    """Returns an attribute's numbers, with the same signedness as the array's values."""
    given = data.attrs.get(name)
    # rioxarray has None for a band without nodata.
    listed = (
        [item for item in given if item is not None] if isinstance(given, tuple | list) else given
    )
    try:
        numbers = nodata_values(listed)
    except TypeError:
        raise TypeError(
            f"board: its {name} attribute is {given!r}, which is no number; give nodata="
        ) from None
    # Decoding moves `_Unsigned` to the encoding, and leaves most attributes as they were.
    is_decoded = "_Unsigned" not in data.attrs
    stored = np.dtype(data.encoding.get("dtype", data.dtype)) if is_decoded else data.dtype
    intended = _with_signedness(
        stored, (data.encoding if is_decoded else data.attrs).get("_Unsigned")
    )
    if intended == stored:
        return numbers
    limits = np.iinfo(stored)
    return [
        np.array(number, stored).view(intended).item()
        if limits.min <= number <= limits.max
        else number
        for number in numbers
    ]


def _applied_scaling(data: xr.DataArray) -> tuple[float, float]:
    """Returns the scale and offset that xarray has already applied."""
    return float(data.encoding.get("scale_factor", 1)), float(data.encoding.get("add_offset", 0))


def _default_fill(data: xr.DataArray) -> list[Any]:
    is_netcdf = str(data.encoding.get("source", "")).lower().endswith((".nc", ".nc4", ".cdf"))
    has_fill = "_FillValue" in data.attrs or "_FillValue" in data.encoding
    fill = _DEFAULT_FILLS.get(np.dtype(data.encoding.get("dtype", data.dtype)).name)
    if not is_netcdf or has_fill or fill is None or "_Unsigned" in data.attrs | data.encoding:
        return []
    scale, offset = _applied_scaling(data)
    return [fill if (scale, offset) == (1, 0) else fill * scale + offset]


def _valid_range(data: xr.DataArray) -> tuple[float, float] | None:
    bounds = _numbers(data, "valid_range")
    if len(bounds) != 2:
        minimum, maximum = _numbers(data, "valid_min"), _numbers(data, "valid_max")
        if not minimum and not maximum:
            return None
        bounds = [*(minimum[:1] or [-math.inf]), *(maximum[:1] or [math.inf])]
    scale, offset = _applied_scaling(data)
    is_stored = all(isinstance(bound, int | np.integer) or math.isinf(bound) for bound in bounds)
    if is_stored and (scale, offset) != (1, 0):
        # Widen by half a stored unit to allow for rounding in the decoded values.
        bounds = sorted([(bounds[0] - 0.5) * scale + offset, (bounds[1] + 0.5) * scale + offset])
    return bounds[0], bounds[1]
