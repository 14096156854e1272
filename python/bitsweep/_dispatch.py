"""Takes each kind of input to the code that runs a job on it.

Dask and xarray are optional, so the modules that need them are imported on first use.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _out, _plans
from ._boards import Board, as_board
from ._inputs import is_labelled, is_lazy, is_plain
from ._jobs import Figure, Picture
from ._native import Job
from ._plans import Blocks, Plan
from ._points import GivenPoints, as_points

if TYPE_CHECKING:
    from dask.array import Array
    from dask.delayed import Delayed
    from xarray import DataArray


def grid(
    job: Job, data: object, set: object, nodata: object, out: object, blocks: Blocks | None = None
) -> NDArray[Any] | Array | DataArray:
    """Counts, corners, labels, or the board that a filter makes."""
    is_filter = job.operation == "filter"
    # The commonest call needs no plan, which would take longer than a small board does.
    if set is None and nodata is None and blocks is None and is_plain(data):
        if out is None:
            cells = job.grid(data, job.has_layers)
            return cells.view(np.bool_) if is_filter else cells
        target = _out.as_bytes if is_filter else np.asarray
        return _out.fill(out, data, lambda out: job.grid(data, job.has_layers, target(out)))

    board = _board(data, set, nodata)
    plan = Plan.of(job, board, blocks)
    if is_filter and plan.has_layers:
        raise ValueError(
            "a filter makes one board; give one set=, with all the values that are set"
        )
    if job.operation == "components":
        plan = replace(plan, has_layers=False)
    array = board.array
    compute = plan.filtered if is_filter else plan.grid
    if out is not None:
        if is_lazy(array) or is_labelled(data):
            raise TypeError("out: is only for a NumPy board, and not for Dask or xarray")
        return _out.fill(out, array, lambda out: compute(array, None, out))
    values = _lazy_grid(plan, array) if is_lazy(array) else compute(array)
    if is_labelled(data):
        from . import _xarray

        return _xarray.wrapped(values, data, plan)
    return values


def _lazy_grid(plan: Plan, board: Array) -> Array:
    from . import _dask, _dask_components, _dask_stacks

    is_filter = plan.job.operation == "filter"
    if not plan.is_global or board.size == 0:
        return (_dask.filtered if is_filter else _dask.grid)(plan, board)
    if board.ndim > 2:
        return _dask_stacks.global_grid(plan, board)
    return (_dask_components.filtered if is_filter else _dask_components.grid)(plan, board)


def number(
    job: Job, data: object, set: object, nodata: object
) -> int | NDArray[np.int64] | Array | DataArray:
    """Each board's number of squares, or its 3BV."""
    is_squares = job.operation == "squares"
    compute = job.squares if is_squares else job.three_bv
    if set is None and nodata is None and is_plain(data):
        return compute(data)
    board = _board(data, set, nodata)
    numbers: int | NDArray[np.int64] | Array
    if is_lazy(board.array):
        from . import _dask, _dask_stacks

        lazily = _dask.squares if is_squares else _dask_stacks.three_bv
        numbers = lazily(Plan.of(job, board), board.array)
    else:
        numbers = compute(board.reading.source(board.array))
    if not is_labelled(data):
        return numbers
    from . import _xarray

    return _xarray.wrapped_numbers(numbers, data) if board.array.ndim > 2 else int(numbers)


def components(
    job: Job, data: object, set: object, nodata: object
) -> dict[str, NDArray[Any]] | Delayed:
    board = _board(data, set, nodata)
    if not is_lazy(board.array):
        return job.components(board.reading.source(board.array))
    from . import _dask_stacks

    table = _dask_stacks.table(replace(Plan.of(job, board), reading=board.reading), board.array)
    return table.compute() if is_labelled(data) else table


def heatmap(
    job: Job, figure: Figure, data: object, set: object, nodata: object
) -> Picture | NDArray[np.object_] | Delayed | None:
    array, reading, _ = board = _board(data, set, nodata)
    if is_lazy(array):
        from . import _dask_stacks

        picture = _dask_stacks.heatmap(job, figure, array, board)
        return picture.compute() if is_labelled(data) else picture
    if array.ndim == 2:
        return _plans.heatmap(job, figure, array, reading)
    pictures = [
        _plans.heatmap(job, figure.numbered(number), array[index], reading)
        for number, index in enumerate(np.ndindex(array.shape[:-2]))
    ]
    return _plans.stacked_pictures(pictures, array.shape[:-2], figure)


def grid_of_points(
    job: Job, points: GivenPoints, out: object, blocks: Blocks | None
) -> NDArray[Any] | Array:
    if is_lazy(points.data):
        if out is not None:
            raise TypeError("out: is only for points in memory, and not for Dask")
        from . import _dask

        return _dask.grid_of_points(job, points.data, points.cell, blocks)
    if out is None:
        return _plans.points_grid(job, points, blocks)
    return _out.fill(out, points.data, lambda out: _plans.points_grid(job, points, blocks, out))


def squares_of_points(job: Job, points: GivenPoints) -> int | NDArray[np.int64] | Array:
    if is_lazy(points.data):
        from . import _dask

        return _dask.squares_of_points(job, points.data, points.cell)
    return job.squares(as_points(points))


def heatmap_of_points(job: Job, figure: Figure, points: GivenPoints) -> Picture | Delayed | None:
    if is_lazy(points.data):
        from . import _dask

        return _dask.heatmap_of_points(job, figure, points.data, points.cell)
    return _plans.points_heatmap(job, figure, points)


def _board(data: object, set: object, nodata: object) -> Board:
    if is_labelled(data):
        from . import _xarray

        board = _xarray.unwrapped(data, set, nodata)
    else:
        board = as_board(data, set, nodata)
    if is_lazy(board.array):
        _plans.check_attributes(board)
    return board
