"""A `DataArray` as a board on a map, and results as a `DataArray` on the same map.

It reads the CF attributes that rioxarray writes, and needs no package but xarray.
"""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from . import _cf
from ._boards import MISSING, Board, Position, as_board, nodata_values
from ._inputs import is_lazy
from ._plans import Plan, missing_value

if TYPE_CHECKING:
    from dask.array import Array

_DEGREES = 'GEOGCS["WGS 84",UNIT["degree",0.0174532925199433]]'


def unwrapped(data: xr.DataArray, set: object, nodata: object) -> Board:
    """`nodata` takes the declared values' place. NaN marks no data unless `nodata` is `[]`."""
    plane = _plane(data)
    # Between integers of one size, a cast keeps the bits.
    values = plane.data.astype(_cf.true_type(data), copy=False)
    attributes = _cf.attributes(data, wants_nodata=nodata is None)
    if data.dtype.kind == "f" and (given := nodata_values(nodata)):
        nodata = [value for value in given if value == value] + [math.nan]
    return as_board(values, set, nodata, _position(plane), attributes)


def wrapped(values: NDArray[Any] | Array, data: xr.DataArray, plan: Plan) -> xr.DataArray:
    """Of the attributes only the map's are kept: the others describe the board's own values."""
    like = data if plan.block is None else _coarsened(data, plan.block)
    dims = ("layer",) * plan.has_layers + like.dims[-2:]
    if plan.job.rules is not None:
        meta = np.empty((0, 0), np.uint8)
        values = values.map_blocks(_bytes, meta=meta) if is_lazy(values) else _bytes(values)
    result = xr.DataArray(values, _plane(like).coords, dims)
    result.name = data.name
    if plan.has_layers:
        result = result.assign_coords(layer=list(plan.layers))
    elif leading := data.dims[:-2]:
        result = result.drop_vars(leading, errors="ignore").expand_dims(leading)
        result = result.assign_coords(like.coords)
    for own, given in [(result.attrs, data.attrs), (result.encoding, data.encoding)]:
        own.update({key: given[key] for key in ("grid_mapping", "crs") if key in given})
    window = plan.job.window
    if window is not None and (plan.reading.marks_nodata() or window.only_set or window.percent):
        result.attrs["_FillValue"] = missing_value(result.dtype)
    return result


def _bytes(cells: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """xarray has no masks, and GeoTIFF has no booleans."""
    return np.ma.filled(cells.astype(np.uint8), MISSING)


def _plane(data: xr.DataArray) -> xr.DataArray:
    for dim in data.dims[:-2]:
        if data.sizes[dim] != 1:
            raise ValueError(
                f"board: has {data.sizes[dim]} values along {dim!r}, but a board has 2 "
                f"dimensions; choose one, as with .isel({dim}=0)"
            )
    return data.isel(dict.fromkeys(data.dims[:-2], 0))


def _grid_mapping(data: xr.DataArray) -> xr.DataArray | None:
    """The coordinate whose attributes hold the coordinate system."""
    name = data.encoding.get("grid_mapping", data.attrs.get("grid_mapping", "spatial_ref"))
    return data.coords.get(name)


def _stated_transform(data: xr.DataArray) -> list[float] | None:
    mapping = _grid_mapping(data)
    text = None if mapping is None else mapping.attrs.get("GeoTransform")
    numbers = [] if text is None else str(text).split()
    return list(map(float, numbers)) if len(numbers) == 6 else None


def _x_and_y(data: xr.DataArray) -> tuple[Hashable, Hashable]:
    rows, columns = data.dims[-2:]
    is_turned = rows in ("x", "lon", "longitude") or data[rows].attrs.get("axis") == "X"
    return (rows, columns) if is_turned else (columns, rows)


def _steps(data: xr.DataArray) -> dict[Hashable, float]:
    """From one cell to the next, along each axis whose coordinates are evenly spaced."""
    transform, steps = _stated_transform(data), {}
    stated_steps = (None, None) if transform is None else (transform[1], transform[5])
    for dim, stated in zip(_x_and_y(data), stated_steps, strict=True):
        if dim not in data.coords or data[dim].dtype.kind not in "iuf" or data.sizes[dim] == 0:
            continue
        centres = data[dim].to_numpy().astype(np.float64)
        found = (centres[-1] - centres[0]) / max(len(centres) - 1, 1)
        # The stated step is free of the coordinates' rounding, but slicing does not update it.
        for step in filter(None, [stated, float(found)]):
            errors = centres - (centres[0] + step * np.arange(len(centres)))
            if np.abs(errors).max() <= 0.01 * abs(step):
                steps[dim] = step
                break
    return steps


def _position(data: xr.DataArray) -> Position | None:
    if data.ndim != 2:
        return None
    (x, y), mapping = _x_and_y(data), _grid_mapping(data)
    wkt = (
        None if mapping is None else mapping.attrs.get("crs_wkt", mapping.attrs.get("spatial_ref"))
    )
    if wkt is None and data[y].attrs.get("units") in ("degrees_north", "degree_north"):
        wkt = _DEGREES
    if wkt is None:
        return None
    steps = _steps(data)
    if len(steps) < 2:
        # A rotated grid has no coordinates along its axes.
        transform = _stated_transform(data)
        if transform is None or x in data.coords or y in data.coords or x != data.dims[1]:
            return None
        return Position(tuple(transform), wkt)
    left, top = (float(data[dim][0]) - steps[dim] / 2 for dim in (x, y))
    if x == data.dims[1]:
        return Position((left, steps[x], 0, top, 0, steps[y]), wkt)
    return Position((left, 0, steps[x], top, steps[y], 0), wkt)


def _coarsened(data: xr.DataArray, block: tuple[int, int]) -> xr.DataArray:
    """Evenly spaced coordinates move to the blocks' centres, and others are their first cells'."""
    sides = dict(zip(data.dims[-2:], block, strict=True))
    coarse = data.isel({dim: slice(None, None, side) for dim, side in sides.items()})
    for dim, step in _steps(data).items():
        centres = coarse[dim].to_numpy().astype(np.float64) + step * (sides[dim] - 1) / 2
        coarse = coarse.assign_coords({dim: (dim, centres, coarse[dim].attrs)})
    mapping, transform = _grid_mapping(data), _stated_transform(data)
    if mapping is not None and transform is not None:
        across, down = (sides[dim] for dim in _x_and_y(data))
        scaled = np.multiply(transform, [1, across, down] * 2).tolist()
        attributes = mapping.attrs | {"GeoTransform": " ".join(map(repr, scaled))}
        coarse = coarse.assign_coords({mapping.name: ((), mapping.data, attributes)})
    return coarse
