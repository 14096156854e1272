"""What a `DataArray`'s attributes say of its values, as xarray, rioxarray and netCDF4 read them."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import xarray as xr

from ._boards import Attributes, nodata_values

_NODATA_ATTRIBUTES = ("_FillValue", "missing_value", "fill_value", "nodata", "nodatavals")

# What a netCDF file holds where nothing was written. A byte has no value to spare for that.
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
    """netCDF 3 has only signed integers, and marks those that stand for unsigned ones."""
    return _signed_as(data.dtype, data.attrs.get("_Unsigned"))


def attributes(data: xr.DataArray, wants_nodata: bool) -> Attributes:
    own = data.attrs
    scaling = float(own.get("scale_factor", 1)), float(own.get("add_offset", 0))
    if not wants_nodata:
        return Attributes(scaling=scaling)
    values = [value for name in _NODATA_ATTRIBUTES for value in _numbers(data, name)]
    values = [value for value in dict.fromkeys(values + _default_fill(data)) if value == value]
    nan = [math.nan] if data.dtype.kind == "f" else []
    return Attributes(tuple(values + nan), _valid_range(data), scaling)


def _signed_as(dtype: np.dtype[Any], is_unsigned: object) -> np.dtype[Any]:
    kind = {"true": "u", "false": "i"}.get(str(is_unsigned).lower())
    return np.dtype(dtype.str.replace(dtype.kind, kind)) if kind and dtype.kind in "iu" else dtype


def _numbers(data: xr.DataArray, name: str) -> list[Any]:
    """Those of an attribute, with the sign that the values have."""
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
    meant = _signed_as(stored, (data.encoding if is_decoded else data.attrs).get("_Unsigned"))
    if meant == stored:
        return numbers
    limits = np.iinfo(stored)
    return [
        np.array(number, stored).view(meant).item()
        if limits.min <= number <= limits.max
        else number
        for number in numbers
    ]


def _decoding(data: xr.DataArray) -> tuple[float, float]:
    """The scale and the offset that xarray has applied."""
    return float(data.encoding.get("scale_factor", 1)), float(data.encoding.get("add_offset", 0))


def _default_fill(data: xr.DataArray) -> list[Any]:
    is_netcdf = str(data.encoding.get("source", "")).lower().endswith((".nc", ".nc4", ".cdf"))
    has_own = "_FillValue" in data.attrs or "_FillValue" in data.encoding
    fill = _DEFAULT_FILLS.get(np.dtype(data.encoding.get("dtype", data.dtype)).name)
    if not is_netcdf or has_own or fill is None or "_Unsigned" in data.attrs | data.encoding:
        return []
    scale, offset = _decoding(data)
    return [fill if (scale, offset) == (1, 0) else fill * scale + offset]


def _valid_range(data: xr.DataArray) -> tuple[float, float] | None:
    bounds = _numbers(data, "valid_range")
    if len(bounds) != 2:
        least, greatest = _numbers(data, "valid_min"), _numbers(data, "valid_max")
        if not least and not greatest:
            return None
        bounds = [*(least[:1] or [-math.inf]), *(greatest[:1] or [math.inf])]
    scale, offset = _decoding(data)
    is_stored = all(isinstance(bound, int | np.integer) or math.isinf(bound) for bound in bounds)
    if is_stored and (scale, offset) != (1, 0):
        # Half a step beyond each end allows for the rounding of the decoded values.
        bounds = sorted([(bounds[0] - 0.5) * scale + offset, (bounds[1] + 0.5) * scale + offset])
    return bounds[0], bounds[1]
