"""Takes each kind of input to the code that runs a job on it.

Dask and xarray are optional, so the modules that need them are imported on first use.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from . import _plans
from ._boards import Board, as_board
from ._inputs import is_labelled, is_lazy
from ._jobs import Figure, Job, Picture
from ._plans import Blocks, Plan

if TYPE_CHECKING:
    from dask.array import Array
    from dask.delayed import Delayed
    from xarray import DataArray


def grid(
    job: Job,
    data: object,
    set: object,
    nodata: object,
    blocks: Blocks | None = None,
    has_layers: bool = False,
) -> NDArray[Any] | Array | DataArray:
    """Counts, corners, or the board that a filter makes."""
    board = _board(data, set, nodata)
    plan = Plan.of(job, board, blocks, has_layers)
    is_filter = job.operation == "filter"
    if is_filter and plan.has_layers:
        raise ValueError(
            "a filter makes one board; give one set=, with all the values that are set"
        )
    if job.operation == "components":
        plan = replace(plan, has_layers=False)
    values: NDArray[Any] | Array
    if is_lazy(board.array) and plan.is_global and board.array.size > 0:
        from . import _dask_components

        values = (_dask_components.filtered if is_filter else _dask_components.grid)(
            plan, board.array
        )
    elif is_lazy(board.array):
        from . import _dask

        values = (_dask.filtered if is_filter else _dask.grid)(plan, board.array)
    else:
        values = (plan.filtered if is_filter else plan.grid)(board.array)
    if is_labelled(data):
        from . import _xarray

        return _xarray.wrapped(values, data, plan)
    return values


def squares(job: Job, data: object, set: object, nodata: object) -> int | Array:
    board = _board(data, set, nodata)
    plan = Plan.of(job, board)
    if is_lazy(board.array):
        from . import _dask

        total = _dask.squares(plan, board.array)
        return int(total.compute()) if is_labelled(data) else total
    return plan.squares(board.array)


def components(
    job: Job, data: object, set: object, nodata: object
) -> dict[str, NDArray[Any]] | Delayed:
    board = _board(data, set, nodata)
    if not is_lazy(board.array):
        return job.sweep().components(board.reading.source(board.array))
    from . import _dask_components

    table = _dask_components.table(replace(Plan.of(job, board), reading=board.reading), board.array)
    return table.compute() if is_labelled(data) else table


def three_bv(job: Job, data: object, set: object, nodata: object) -> int | Array:
    board = _board(data, set, nodata)
    if not is_lazy(board.array):
        return job.sweep().three_bv(board.reading.source(board.array)) or 0
    from . import _dask_components

    clicks = _dask_components.three_bv(Plan.of(job, board), board.array)
    return int(clicks.compute()) if is_labelled(data) else clicks


def heatmap(
    job: Job, figure: Figure, data: object, set: object, nodata: object
) -> Picture | Delayed | None:
    board = _board(data, set, nodata)
    if is_lazy(board.array):
        from . import _dask

        picture = _dask.heatmap(job, figure, board.array, board)
        return picture.compute() if is_labelled(data) else picture
    return _plans.heatmap(job, figure, board.array, board.reading)


def grid_of_points(job: Job, points: object, blocks: Blocks | None) -> NDArray[Any] | Array:
    if is_lazy(points):
        from . import _dask

        return _dask.grid_of_points(job, points, blocks)
    return _plans.points_grid(job, points, blocks)


def squares_of_points(job: Job, points: object) -> int | Array:
    if is_lazy(points):
        from . import _dask

        return _dask.squares_of_points(job, points)
    return _plans.points_squares(job, points)


def heatmap_of_points(job: Job, figure: Figure, points: object) -> Picture | Delayed | None:
    if is_lazy(points):
        from . import _dask

        return _dask.heatmap_of_points(job, figure, points)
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
