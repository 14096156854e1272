"""Converts a `DataArray` to a georeferenced board, and results back to a `DataArray`.

It reads the CF attributes that rioxarray writes, and needs no package but xarray.
"""

from __future__ import annotations

import math
import re
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from . import _cf
from ._boards import MISSING, Board, Position, as_board, nodata_values
from ._inputs import is_lazy
from ._jobs import has_nodata_results
from ._plans import Plan, missing_value

if TYPE_CHECKING:
    from dask.array import Array

_X_NAMES = ("x", "lon", "long", "longitude", "easting")
_EAST_UNITS = ("degrees_east", "degree_east")
_NORTH_UNITS = ("degrees_north", "degree_north")
_KILOMETRES = ("km", "kilometer", "kilometers", "kilometre", "kilometres")
# A projected system whose own unit is the kilometre, in WKT 1, WKT 2 or a PROJ string.
_IN_KILOMETRES = re.compile(r'UNIT\["[^"]*",\s*1000(\.0*)?\s*[,\]]|\+units=km')


def unwrapped(data: xr.DataArray, set: object, nodata: object) -> Board:
    """Converts `data` to a board.

    `nodata` overrides the declared values. NaN is nodata, except when `nodata` is `[]`.
    """
    # Between integers of one size, a cast keeps the bits.
    values = _squeezed(data).data.astype(_cf.true_type(data), copy=False)
    attributes = _cf.attributes(data, wants_nodata=nodata is None)
    if data.dtype.kind == "f" and (given := nodata_values(nodata)):
        nodata = [value for value in given if value == value] + [math.nan]
    return as_board(values, set, nodata, _position(data), attributes)


def wrapped(values: NDArray[Any] | Array, data: xr.DataArray, plan: Plan) -> xr.DataArray:
    """Wraps a result like `data`.

    Only the georeferencing attributes are kept, since the others describe the input's values.
    """
    like = data if plan.block is None else _coarsened(data, plan.block)
    if plan.has_layers and "layer" in _squeezed(like).dims:
        raise ValueError("board: has a dimension 'layer', which the result needs; rename it")
    dims = ("layer",) * plan.has_layers + _squeezed(like).dims
    if plan.job.operation == "filter":
        meta = np.empty((0,) * values.ndim, np.uint8)
        values = values.map_blocks(_bytes, meta=meta) if is_lazy(values) else _bytes(values)
    result = xr.DataArray(values, _squeezed(like).coords, dims)
    result.name = data.name
    if plan.has_layers:
        result = result.assign_coords(layer=list(plan.layers))
    elif leading := data.dims[: data.ndim - result.ndim]:
        result = result.drop_vars(leading, errors="ignore").expand_dims(leading)
        result = result.assign_coords(like.coords)
    for target, given in [(result.attrs, data.attrs), (result.encoding, data.encoding)]:
        target.update({key: given[key] for key in ("grid_mapping", "crs") if key in given})
    keeps_nodata = has_nodata_results(plan.job) and plan.marks_nodata()
    if keeps_nodata or plan.job.options.get("only_set") or plan.job.options.get("percent"):
        result.attrs["_FillValue"] = missing_value(result.dtype)
    return result


def wrapped_numbers(numbers: int | NDArray[Any] | Array, data: xr.DataArray) -> xr.DataArray:
    """Wraps a number for each board of a stack, with the stack's coordinates."""
    dims = data.dims[:-2]
    coords = {name: own for name, own in data.coords.items() if set(own.dims) <= set(dims)}
    result = xr.DataArray(numbers, coords, dims)
    result.name = data.name
    return result


def _bytes(cells: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Converts to bytes, because xarray has no masks and GeoTIFF has no booleans."""
    return np.ma.filled(cells.astype(np.uint8), MISSING)


def _squeezed(data: xr.DataArray) -> xr.DataArray:
    """Drops the leading dimensions if they hold just one board, as a raster's `band` does."""
    is_one_board = all(length == 1 for length in data.shape[:-2])
    return data.isel(dict.fromkeys(data.dims[:-2], 0)) if is_one_board else data


def _grid_mapping(data: xr.DataArray) -> xr.DataArray | None:
    """Returns the coordinate whose attributes hold the coordinate system."""
    name = data.encoding.get("grid_mapping", data.attrs.get("grid_mapping", "spatial_ref"))
    return data.coords.get(name)


def _declared_transform(data: xr.DataArray) -> list[float] | None:
    mapping = _grid_mapping(data)
    text = None if mapping is None else mapping.attrs.get("GeoTransform")
    numbers = [] if text is None else str(text).split()
    return list(map(float, numbers)) if len(numbers) == 6 else None


def _x_and_y(data: xr.DataArray) -> tuple[Hashable, Hashable]:
    rows, columns = data.dims[-2:]
    attributes = data[rows].attrs
    is_transposed = (
        str(rows).lower() in _X_NAMES
        or attributes.get("axis") == "X"
        or attributes.get("units") in _EAST_UNITS
        or attributes.get("standard_name") in ("longitude", "projection_x_coordinate")
    )
    return (rows, columns) if is_transposed else (columns, rows)


def _spacings(data: xr.DataArray) -> dict[Hashable, float]:
    """Returns the cell spacing of each axis whose coordinates are evenly spaced."""
    transform = _declared_transform(data)
    spacings = {}
    declared_spacings = (None, None) if transform is None else (transform[1], transform[5])
    for dim, declared in zip(_x_and_y(data), declared_spacings, strict=True):
        if dim not in data.coords or data[dim].dtype.kind not in "iuf" or data.sizes[dim] == 0:
            continue
        centres = data[dim].to_numpy().astype(np.float64)
        measured = (centres[-1] - centres[0]) / max(len(centres) - 1, 1)
        # Coordinates in float32 are rounded, by as much as a cell on a fine grid.
        rounding = (
            np.spacing(np.abs(data[dim].to_numpy()).max()) if data[dim].dtype.kind == "f" else 0
        )
        # Prefer the declared spacing, which has no rounding error. Slicing can make it stale.
        for spacing in filter(None, [declared, float(measured)]):
            errors = centres - (centres[0] + spacing * np.arange(len(centres)))
            if np.abs(errors).max() <= 0.01 * abs(spacing) + 1.5 * rounding:
                spacings[dim] = spacing
                break
    return spacings


def _position(data: xr.DataArray) -> Position | None:
    if data.ndim < 2:
        return None
    x, y = _x_and_y(data)
    mapping = _grid_mapping(data)
    attributes = {} if mapping is None else mapping.attrs
    crs = attributes.get("crs_wkt", attributes.get("spatial_ref"))
    if crs is None and data[y].attrs.get("units") in _NORTH_UNITS:
        crs = "EPSG:4326"
    if crs is None:
        return None
    spacings = _spacings(data)
    if len(spacings) < 2:
        # A rotated grid has no coordinates along its axes.
        transform = _declared_transform(data)
        if transform is None or x in data.coords or y in data.coords or x != data.dims[-1]:
            return None
        return Position(tuple(transform), crs)
    left, top = (float(data[dim][0]) - spacings[dim] / 2 for dim in (x, y))
    if x == data.dims[-1]:
        transform = [left, spacings[x], 0, top, 0, spacings[y]]
    else:
        transform = [left, 0, spacings[x], top, spacings[y], 0]
    # Weather models give coordinates in km beside a system that is in metres.
    is_in_km = str(data[x].attrs.get("units")).lower() in _KILOMETRES
    scale = 1000 if is_in_km and not _IN_KILOMETRES.search(crs) else 1
    return Position(tuple(scale * term for term in transform), crs)


def _coarsened(data: xr.DataArray, block: tuple[int, int]) -> xr.DataArray:
    """Returns `data` with one cell per block.

    Evenly spaced coordinates move to the blocks' centres, and others keep the value of each block's
    first cell.
    """
    sides = dict(zip(data.dims[-2:], block, strict=True))
    coarse = data.isel({dim: slice(None, None, side) for dim, side in sides.items()})
    for dim, spacing in _spacings(data).items():
        centres = coarse[dim].to_numpy().astype(np.float64) + spacing * (sides[dim] - 1) / 2
        coarse = coarse.assign_coords({dim: (dim, centres, coarse[dim].attrs)})
    mapping = _grid_mapping(data)
    transform = _declared_transform(data)
    if mapping is not None and transform is not None:
        across, down = (sides[dim] for dim in _x_and_y(data))
        scaled = np.multiply(transform, [1, across, down] * 2).tolist()
        attributes = mapping.attrs | {"GeoTransform": " ".join(map(repr, scaled))}
        coarse = coarse.assign_coords({mapping.name: ((), mapping.data, attributes)})
    return coarse
