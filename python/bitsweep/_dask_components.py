"""Connected components across a Dask array's chunks.

One task for each chunk reduces it to its border, one task joins all the borders, and one more task
for each chunk labels it with the result. So only borders are ever gathered.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import Delayed
from numpy.typing import NDArray

from . import _dask, _native, _plans
from ._boards import MISSING, Reading
from ._dask import Axes, chunk_spans
from ._plans import Plan

# A chunk is labelled as one tile, and this many cells of one fit any GPU.
MAX_CHUNK_CELLS = 8192**2

_Table = dict[str, NDArray[Any]]


def grid(plan: Plan, board: da.Array) -> da.Array:
    like = (np.ma.empty if np.ma.isMaskedArray(board._meta) else np.empty)((0, 0), plan.dtype)
    values: da.Array = _second_pass(_chunk_grid, plan, board, like).rechunk(board.chunks)
    return values


def table(plan: Plan, board: da.Array) -> Delayed:
    if board.size == 0:
        return _dask.delayed(_empty_table, da.zeros(1), plan=plan)
    tables = _second_pass(_chunk_table, plan, board, np.empty((0, 0), object))
    return _dask.delayed(_joined_tables, tables)


def three_bv(plan: Plan, board: da.Array) -> da.Array:
    if board.size == 0:
        zero: da.Array = da.zeros(1, dtype=np.int64).sum()
        return zero
    board, axes = _cut(plan, board)
    borders = _borders(plan, board, axes, is_listed=False)
    return _dask.on_whole_array(_three_bv, borders, np.empty((), np.int64), plan=plan, axes=axes)


def filtered(plan: Plan, board: da.Array) -> da.Array:
    """Applies each rule on components, and each sequence of other rules, to the whole board."""
    is_masked = plan.marks_nodata() or np.ma.isMaskedArray(board._meta)
    like = np.ma.empty((0, 0), np.bool_)
    # The whole list of rules decides once whether NaN has data.
    reading_plan = replace(plan, job=plan.job.changed(steps=0))
    axes = _dask.chunk_axes(plan.job, board, (0, 0))
    sizes = tuple(axis.sizes() for axis in axes)
    cells = _dask.map_chunks(_chunk_cells, reading_plan, board, axes, sizes, np.ma.empty(0, bool))

    def plan_of(rules: list[str]) -> Plan:
        job = plan.job.changed(rule=rules, steps=1)
        reading = Reading(position=plan.reading.position)
        whole = _plans.layout(job, reading, board.shape)
        return replace(plan, job=job, reading=reading, reach=whole.reach, is_global=whole.is_global)

    passes = []
    for is_global, group in groupby(
        plan.job.options["rule"], lambda rule: plan_of([rule]).is_global
    ):
        rules = list(group)
        passes += [plan_of([rule]) for rule in rules] if is_global else [plan_of(rules)]
    for one in passes * plan.job.options["steps"]:
        if one.is_global:
            cells = _second_pass(_chunk_filtered, one, cells, like)
        else:
            cells = _dask.filtered(one, cells)
    if not is_masked:
        cells = cells.map_blocks(np.ma.filled, fill_value=False, meta=np.empty((0, 0), np.bool_))
    result: da.Array = cells.rechunk(board.chunks)
    return result


def _cut(plan: Plan, board: da.Array) -> tuple[da.Array, Axes]:
    rows, columns = board.chunksize
    if rows * columns > MAX_CHUNK_CELLS:
        columns = min(columns, MAX_CHUNK_CELLS // 64)
        board = board.rechunk((MAX_CHUNK_CELLS // columns, columns))
    return board, _dask.chunk_axes(plan.job, board, plan.reach)


def _borders(plan: Plan, board: da.Array, axes: Axes, is_listed: bool) -> da.Array:
    like = np.empty(0, object)
    return _dask.map_chunks(_chunk_border, plan, board, axes, (1, 1), like, is_listed=is_listed)


def _second_pass(
    task: Callable[..., NDArray[Any]], plan: Plan, board: da.Array, like: NDArray[Any]
) -> da.Array:
    """Runs `task` on each chunk and its labels. With objects for results, it lists components."""
    is_listed = like.dtype == object
    board, axes = _cut(plan, board)
    borders = _borders(plan, board, axes, is_listed).rechunk(-1)
    labels = borders.map_blocks(
        _labels, plan=plan, axes=axes, is_listed=is_listed, meta=np.empty((0, 0), object)
    )
    mapped: da.Array = da.map_blocks(
        task,
        _dask.with_halos(board, axes),
        labels.rechunk(1),
        plan=plan,
        axes=axes,
        chunks=(1, 1) if is_listed else tuple(axis.sizes() for axis in axes),
        dtype=like.dtype,
        meta=like,
    )
    return mapped


def _layout(plan: Plan, axes: Axes) -> _native.Layout:
    return _plans.layout(plan.job, plan.reading, (axes[0].cuts[-1], axes[1].cuts[-1]))


def _boxed(item: object) -> NDArray[Any]:
    box = np.empty((1, 1), object)
    box[0, 0] = item
    return box


def _chunk_border(
    chunk: NDArray[Any], plan: Plan, axes: Axes, is_listed: bool, block_id: tuple[int, ...]
) -> NDArray[Any]:
    whole = _layout(plan, axes).in_chunks(is_listed)
    spans = chunk_spans(axes, block_id)
    return _boxed(whole.border(plan.source(chunk, spans), spans))


def _labels(borders: NDArray[Any], plan: Plan, axes: Axes, is_listed: bool) -> NDArray[Any]:
    labels, _ = _layout(plan, axes).in_chunks(is_listed).join(list(borders.flat))
    return np.array(labels, object).reshape(borders.shape)


def _three_bv(borders: NDArray[Any], plan: Plan, axes: Axes) -> np.int64:
    _, clicks = _layout(plan, axes).in_chunks(False).join(list(borders.flat))
    return np.int64(clicks or 0)


def _values(
    chunk: NDArray[Any], labels: NDArray[Any], plan: Plan, axes: Axes, block_id: tuple[int, ...]
) -> NDArray[Any]:
    spans = chunk_spans(axes, block_id)
    values = np.empty([span.stop - span.start for span in spans], plan.dtype)
    _layout(plan, axes).in_chunks(False).fill(
        plan.source(chunk, spans), spans, labels[0, 0], values
    )
    return values


def _chunk_grid(
    chunk: NDArray[Any], labels: NDArray[Any], plan: Plan, axes: Axes, block_id: tuple[int, ...]
) -> NDArray[Any]:
    values = _values(chunk, labels, plan, axes, block_id)
    return plan.masked(values, chunk, chunk_spans(axes, block_id))


def _chunk_filtered(
    chunk: NDArray[Any], labels: NDArray[Any], plan: Plan, axes: Axes, block_id: tuple[int, ...]
) -> NDArray[Any]:
    return _masked_cells(_values(chunk, labels, plan, axes, block_id))


def _chunk_cells(
    chunk: NDArray[Any], plan: Plan, axes: Axes, block_id: tuple[int, ...]
) -> NDArray[Any]:
    source = plan.source(chunk, chunk_spans(axes, block_id))
    return _masked_cells(plan.job.grid(source, has_layers=False))


def _masked_cells(cells: NDArray[Any]) -> NDArray[Any]:
    return np.ma.MaskedArray(cells == 1, cells == MISSING, fill_value=False)


def _chunk_table(
    chunk: NDArray[Any], labels: NDArray[Any], plan: Plan, axes: Axes, block_id: tuple[int, ...]
) -> NDArray[Any]:
    whole = _layout(plan, axes)
    spans = chunk_spans(axes, block_id)
    return _boxed(
        whole.in_chunks(True).table(plan.source(chunk, spans), spans, labels[0, 0], whole.has_areas)
    )


def _joined_tables(tables: NDArray[Any]) -> _Table:
    columns = {name: np.concatenate([one[name] for one in tables.flat]) for name in tables[0, 0]}
    order = np.argsort(columns["label"], kind="stable")
    return {name: column[order] for name, column in columns.items()}


def _empty_table(_: NDArray[Any], plan: Plan) -> _Table:
    return plan.job.components(Reading().source(np.empty((0, 0), np.bool_)))
