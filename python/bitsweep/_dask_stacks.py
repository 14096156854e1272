"""The jobs on a lazy stack that no halo is enough for: components and figures.

Boards that fit in a chunk are computed whole, many to a task. Larger ones are taken one by one.
"""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from . import _dask, _dask_components, _plans
from ._boards import Board
from ._jobs import Figure
from ._native import Job
from ._plans import Plan

_Table = dict[str, NDArray[Any]]


def global_grid(plan: Plan, stack: da.Array) -> da.Array:
    """Labels, or a filter with a rule on components."""
    is_filter = plan.job.operation == "filter"
    if _has_large_boards(stack):
        compute = _dask_components.filtered if is_filter else _dask_components.grid
        return _by_board(lambda board: compute(plan, board), stack)
    is_masked = np.ma.isMaskedArray(stack._meta) or (is_filter and plan.marks_nodata())
    empty = np.ma.empty if is_masked else np.empty
    like = empty((0,) * stack.ndim, np.bool_ if is_filter else plan.dtype)
    values = _whole_boards(stack).map_blocks(_grid, plan=plan, dtype=like.dtype, meta=like)
    rechunked: da.Array = values.rechunk(stack.chunks)
    return rechunked


def three_bv(plan: Plan, stack: da.Array) -> da.Array:
    if stack.ndim == 2:
        return _dask_components.three_bv(plan, stack)
    if stack.size == 0:
        zeros: da.Array = da.zeros(stack.shape[:-2], dtype=np.int64, chunks=-1)
        return zeros
    if _has_large_boards(stack):
        return _by_board(lambda board: _dask_components.three_bv(plan, board), stack)
    whole = _whole_boards(stack)
    like = np.empty((0,) * stack.ndim, np.int64)
    chunks = (*whole.chunks[:-2], 1, 1)
    clicks = whole.map_blocks(_three_bv, plan=plan, chunks=chunks, dtype=like.dtype, meta=like)
    numbers: da.Array = clicks[..., 0, 0]
    return numbers


def table(plan: Plan, stack: da.Array) -> Delayed:
    if stack.ndim == 2:
        return _dask_components.table(plan, stack)
    if stack.size == 0:
        return _dask.delayed(_table, da.zeros((0, *plan.shape), chunks=-1), plan=plan)
    if _has_large_boards(stack):
        tables = [_dask_components.table(plan, stack[i]) for i in np.ndindex(stack.shape[:-2])]
        firsts = list(range(len(tables)))
    else:
        boards = _whole_boards(stack).reshape(-1, *plan.shape)
        firsts = list(accumulate(boards.chunks[0][:-1], initial=0))
        parts = zip(firsts, boards.chunks[0], strict=True)
        tables = [_dask.delayed(_table, boards[i : i + count], plan=plan) for i, count in parts]
    joined: Delayed = delayed(_joined_tables)(tables, firsts)
    return joined


def heatmap(job: Job, figure: Figure, stack: da.Array, board: Board) -> Delayed:
    if stack.ndim == 2:
        return _dask.heatmap(job, figure, stack, board)
    pictures = [
        _dask.heatmap(
            job, figure.numbered(number), stack[index], board._replace(array=stack[index])
        )
        for number, index in enumerate(np.ndindex(stack.shape[:-2]))
    ]
    stacked: Delayed = delayed(_plans.stacked_pictures)(pictures, stack.shape[:-2], figure)
    return stacked


def _has_large_boards(stack: da.Array) -> bool:
    return bool(stack.shape[-2] * stack.shape[-1] > _dask_components.MAX_CHUNK_CELLS)


def _whole_boards(stack: da.Array) -> da.Array:
    """Rechunks so that no board is split, and no chunk grows by more than one board."""
    boards = max(int(np.prod(stack.chunksize)) // (stack.shape[-2] * stack.shape[-1]), 1)
    is_split = stack.numblocks[-2:] != (1, 1)
    whole: da.Array = (
        stack.rechunk((*[1] * (stack.ndim - 3), boards, -1, -1)) if is_split else stack
    )
    return whole


def _by_board(compute: Callable[[da.Array], da.Array], stack: da.Array) -> da.Array:
    if stack.ndim == 2:
        return compute(stack)
    results: da.Array = da.stack([_by_board(compute, stack[i]) for i in range(len(stack))])
    return results


def _grid(boards: NDArray[Any], plan: Plan) -> NDArray[Any]:
    return (plan.filtered if plan.job.operation == "filter" else plan.grid)(boards)


def _three_bv(boards: NDArray[Any], plan: Plan) -> NDArray[np.int64]:
    return np.asarray(plan.job.three_bv(plan.reading.source(boards)))[..., None, None]


def _table(boards: NDArray[Any], plan: Plan) -> _Table:
    return plan.job.components(plan.reading.source(boards))


def _joined_tables(tables: list[_Table], firsts: list[int]) -> _Table:
    """`firsts` has the number of each table's first board."""
    tables = [{"board": np.zeros_like(table["label"]), **table} for table in tables]
    columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
    columns["board"] += np.repeat(firsts, [len(table["label"]) for table in tables])
    return columns
