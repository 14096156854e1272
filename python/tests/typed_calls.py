"""What the stubs promise. mypy checks this file; nothing runs it."""

from typing import Any, assert_type

import dask.array as da
import numpy as np
import xarray as xr
from dask.delayed import Delayed
from numpy.typing import NDArray

import bitsweep


def calls(board: NDArray[np.bool_], lazy: da.Array, on_map: xr.DataArray) -> None:
    assert_type(bitsweep.count(board, radius=2, shape="disc"), NDArray[Any])
    assert_type(bitsweep.count(lazy, nodata=9), da.Array)
    assert_type(bitsweep.count(on_map, set=["41-43", [90]], radius=[3, "1km"]), xr.DataArray)
    assert_type(bitsweep.filter(board, ["open", ">=40%"], steps=2), NDArray[np.bool_])
    assert_type(bitsweep.filter(lazy, "majority", set=range(41, 44)), da.Array)
    assert_type(bitsweep.filter(on_map, "dilate"), xr.DataArray)
    assert_type(bitsweep.corners(on_map), xr.DataArray)
    assert_type(bitsweep.corners(board, block=4), NDArray[np.float32])
    assert_type(bitsweep.squares(on_map), int)
    assert_type(bitsweep.heatmap(on_map, breaks=[10, 40], percent=True), bitsweep.Picture)
    assert_type(bitsweep.squares([[True, False]]), int)
    assert_type(bitsweep.squares(points={(0, 0)}), int)
    assert_type(bitsweep.squares(lazy), da.Array)
    assert_type(bitsweep.corners(board), NDArray[np.uint8])
    assert_type(bitsweep.heatmap(board, reduce="max"), bitsweep.Picture)
    assert_type(bitsweep.heatmap(board, "map.png"), None)
    assert_type(bitsweep.heatmap(lazy), Delayed)
    assert_type(bitsweep.devices()["cpu"]["threads"], int)
    bitsweep.count(board, edge="constant")  # type: ignore[call-overload]
