"""What the stubs promise. mypy checks this file; nothing runs it."""

from typing import Any, assert_type

import dask.array as da
import numpy as np
from dask.delayed import Delayed
from numpy.typing import NDArray

import bitsweep


def calls(board: NDArray[np.bool_], lazy: da.Array) -> None:
    assert_type(bitsweep.count(board, radius=2, shape="disc"), NDArray[Any])
    assert_type(bitsweep.count(lazy, nodata=9), da.Array)
    assert_type(bitsweep.squares([[True, False]]), int)
    assert_type(bitsweep.squares(points={(0, 0)}), int)
    assert_type(bitsweep.squares(lazy), da.Array)
    assert_type(bitsweep.corners(board), NDArray[np.uint8])
    assert_type(bitsweep.heatmap(board, reduce="max"), bitsweep.Picture)
    assert_type(bitsweep.heatmap(board, "map.png"), None)
    assert_type(bitsweep.heatmap(lazy), Delayed)
    assert_type(bitsweep.devices()["cpu"]["threads"], int)
    bitsweep.count(board, edge="constant")  # type: ignore[call-overload]
