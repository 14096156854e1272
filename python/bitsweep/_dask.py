"""The jobs on Dask arrays. It is imported on first use, so Dask stays optional.

It uses only the Dask features that also work under array query planning.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, cast

import dask.array as da
import numpy as np
from dask.delayed import Delayed
from numpy.typing import NDArray

from . import _plans
from ._boards import MISSING, Board, Reading
from ._jobs import Figure, Picture
from ._native import Job
from ._plans import BLOCK_SUMS, Blocks, Plan, Span
from ._points import GivenPoints, as_points, check_points

# A filter runs as many steps per round as keep the halo within this fraction of a chunk's side.
_HALO_SHARE = 1 / 8


class Axis(NamedTuple):
    """The chunks along one axis, and the halo that each gets from its neighbours.

    A chunk has no halo where the board ends, or where it is alone on its axis. There the
    library's relative edge rule sees the board's true edge, so only wrapping is done here.
    """

    cuts: tuple[int, ...]
    depth: int
    wraps: bool

    def span(self, index: int) -> Span:
        start, stop = self.cuts[index : index + 2]
        before = self.depth if index > 0 or self.wraps else 0
        return Span(start - before, before, before + stop - start)

    def blocks(self, block: int) -> list[range]:
        """Returns the range of blocks that each chunk overlaps."""
        return [range(start // block, -(-stop // block)) for start, stop in pairwise(self.cuts)]

    def sizes(self, block: int = 1) -> tuple[int, ...]:
        return tuple(map(len, self.blocks(block)))


Axes = tuple[Axis, Axis]


def grid(plan: Plan, board: da.Array) -> da.Array:
    block = plan.block or (1, 1)
    layers = ((len(plan.layers),),) if plan.has_layers else ()
    if board.size == 0:
        shape = [-(-cells // side) for cells, side in zip(plan.shape, block, strict=True)]
        empty: da.Array = da.zeros(
            (*map(sum, layers), *board.shape[:-2], *shape), dtype=plan.dtype, chunks=-1
        )
        return empty if plan.block else empty.rechunk(layers + board.chunks)
    axes = chunk_axes(plan.job, board, plan.reach, block)
    sizes = (axis.sizes(side) for axis, side in zip(axes, block, strict=True))
    chunks = (*layers, *board.chunks[:-2], *sizes)
    like = (np.ma.empty if np.ma.isMaskedArray(board._meta) else np.empty)(0, plan.dtype)
    values = map_chunks(_chunk_grid, plan, board, axes, chunks, like)
    return values if plan.block else values.rechunk(layers + board.chunks)


def filtered(plan: Plan, board: da.Array) -> da.Array:
    """Runs the filter in rounds of several steps. Chunks exchange halos between rounds."""
    is_masked = plan.marks_nodata() or np.ma.isMaskedArray(board._meta)
    like = np.ma.empty(0, np.bool_) if is_masked else np.empty(0, np.bool_)
    chunks = board.chunks
    remaining = plan.job.options["steps"]
    if board.size == 0:
        empty: da.Array = da.zeros(board.shape, dtype=np.bool_, chunks=chunks)
        return empty
    split = [
        (sizes, reach) for sizes, reach in zip(chunks[-2:], plan.reach, strict=True) if sizes[1:]
    ]
    max_steps = min(
        (int(max(sizes) * _HALO_SHARE) // reach for sizes, reach in split), default=remaining
    )
    while True:
        steps = min(remaining, max(max_steps, 1))
        plan = replace(plan, job=plan.job.changed(steps=steps))
        axes = chunk_axes(plan.job, board, (plan.reach[0] * steps, plan.reach[1] * steps))
        sizes = (*chunks[:-2], *(axis.sizes() for axis in axes))
        if remaining > steps and not is_masked and board.dtype.kind in "fO":
            board = map_chunks(_chunk_keeping_nan, plan, board, axes, sizes, np.empty(0, "f2"))
        else:
            board = map_chunks(_chunk_filtered, plan, board, axes, sizes, like)
        if (remaining := remaining - steps) == 0:
            rechunked: da.Array = board.rechunk(chunks)
            return rechunked
        plan = replace(plan, reading=Reading(position=plan.reading.position))


def squares(plan: Plan, board: da.Array) -> da.Array:
    if board.size == 0:
        partials = da.zeros((*board.shape[:-2], 1, 1), dtype=np.int64, chunks=-1)
    else:
        axes = chunk_axes(plan.job, board, plan.reach)
        chunks = (*board.chunks[:-2], 1, 1)
        partials = map_chunks(_chunk_squares, plan, board, axes, chunks, np.empty(0, np.int64))
    total: da.Array = partials.sum(axis=(-2, -1))
    return total


def heatmap(job: Job, figure: Figure, array: da.Array, board: Board) -> Delayed:
    """Reduces each chunk to the figure's pixels in its own task, then draws them in one task."""
    block = _plans.layout(job, board.reading, array.shape).figure_block(figure.style())
    if block is None:
        # The figure has a pixel for each cell, so the board is small enough for one task.
        return delayed(_board_heatmap, array, job=job, figure=figure, reading=board.reading)
    plan = replace(Plan.of(job, board), block=block)
    axes = chunk_axes(job, array, plan.reach)
    sizes = (axis.sizes(side) for axis, side in zip(axes, block, strict=True))
    chunks = ((len(plan.layers),), *sizes)
    sums = map_chunks(_chunk_sums, plan, array, axes, chunks, np.empty(0, BLOCK_SUMS))
    return delayed(_draw, sums, figure=figure, plan=replace(plan, reading=board.reading), axes=axes)


def squares_of_points(job: Job, points: da.Array, cell: float | None) -> da.Array:
    check_points(points)
    return on_whole_array(_points_squares, points, np.empty((), np.int64), job=job, cell=cell)


def grid_of_points(
    job: Job, points: da.Array, cell: float | None, blocks: Blocks | None
) -> da.Array:
    check_points(points)
    if hasattr(points, "expr"):
        raise ValueError(
            "points: their grid's shape is unknown until they are read, and Dask's array query "
            "planning cannot compute such an array; pass points.compute()"
        )
    dtype = _plans.layout(job, Reading(), (1, 1)).dtype if blocks is None else np.dtype(np.float32)
    is_count = job.operation == "count" and dtype.kind == "u" and not job.options["percent"]
    if is_count and cell is not None and not job.options["distinct"]:
        # How many points share a cell is not known yet.
        dtype = np.dtype(np.uint32)
    like = np.empty((0,) * (2 + job.has_layers), dtype)
    return on_whole_array(
        _points_grid, points, like, job=job, cell=cell, blocks=blocks, wanted=dtype
    )


def heatmap_of_points(job: Job, figure: Figure, points: da.Array, cell: float | None) -> Delayed:
    check_points(points)
    return delayed(_points_heatmap, points, job=job, figure=figure, cell=cell)


def chunk_axes(
    job: Job, board: da.Array, reach: tuple[int, int], block: tuple[int, int] = (1, 1)
) -> Axes:
    edge = job.options.get("edge")
    return (
        _axis(board.chunks[-2], reach[0], block[0], wraps=edge == "wrap"),
        _axis(board.chunks[-1], reach[1], block[1], wraps=edge in ("wrap", "wrap-x")),
    )


def _axis(sizes: tuple[int, ...], reach: int, block: int, wraps: bool) -> Axis:
    """Moves chunk boundaries onto block boundaries, and merges chunks thinner than the halo."""
    cuts = [0]
    end = int(sum(sizes))
    for cut in accumulate(sizes):
        nearest = (int(cut) + block // 2) // block * block
        if cut < end and min(nearest - cuts[-1], end - nearest) >= max(reach, 1):
            cuts.append(nearest)
    depth = reach if len(cuts) > 1 else 0
    return Axis((*cuts, end), depth, wraps and depth > 0)


def with_halos(board: da.Array, axes: Axes) -> da.Array:
    stack = board.chunks[:-2]
    depths = [0] * len(stack) + [axis.depth for axis in axes]
    boundaries = ["none"] * len(stack) + ["periodic" if axis.wraps else "none" for axis in axes]
    padded: da.Array = da.overlap.overlap(
        board.rechunk((*stack, *(axis.sizes() for axis in axes))),
        depth=dict(enumerate(depths)),
        boundary=dict(enumerate(boundaries)),
        allow_rechunk=False,
    )
    return padded


def map_chunks(
    task: Callable[..., object],
    plan: Plan,
    board: da.Array,
    axes: Axes,
    chunks: tuple[int | tuple[int, ...], ...],
    like: NDArray[Any],
    **options: object,
) -> da.Array:
    """Runs `task` on each chunk with its halo. If `chunks` has an axis more, it is the first."""
    mapped: da.Array = with_halos(board, axes).map_blocks(
        task,
        plan=plan,
        axes=axes,
        chunks=chunks,
        new_axis=[0] if len(chunks) > board.ndim else None,
        dtype=like.dtype,
        meta=like.reshape([0] * len(chunks)),
        **options,
    )
    return mapped


def chunk_spans(axes: Axes, block_id: tuple[int, ...]) -> tuple[Span, Span]:
    return axes[0].span(block_id[-2]), axes[1].span(block_id[-1])


def _chunk_grid(
    chunk: NDArray[Any], plan: Plan, axes: Axes, block_id: tuple[int, ...]
) -> NDArray[Any]:
    return plan.grid(chunk, chunk_spans(axes, block_id))


def _chunk_filtered(
    chunk: NDArray[Any], plan: Plan, axes: Axes, block_id: tuple[int, ...]
) -> NDArray[Any]:
    return plan.filtered(chunk, chunk_spans(axes, block_id))


def _chunk_keeping_nan(
    chunk: NDArray[Any], plan: Plan, axes: Axes, block_id: tuple[int, ...]
) -> NDArray[np.float16]:
    """Keeps NaN in the result, because a rule on shares treats it as nodata in the next round."""
    cells = plan.grid(chunk, chunk_spans(axes, block_id))
    return np.where(cells == MISSING, np.float16("nan"), cells)


def _chunk_squares(
    chunk: NDArray[Any], plan: Plan, axes: Axes, block_id: tuple[int, ...]
) -> NDArray[np.int64]:
    return np.asarray(plan.squares(chunk, chunk_spans(axes, block_id)), np.int64)[..., None, None]


def _chunk_sums(
    chunk: NDArray[Any], plan: Plan, axes: Axes, block_id: tuple[int, ...]
) -> NDArray[np.void]:
    """Returns the chunk's block sums.

    The library aligns blocks to the first cell of a run, so a chunk that starts inside a block
    needs two runs per axis: to the end of that block, and the remainder.
    """
    assert plan.block is not None
    spans = chunk_spans(axes, block_id)
    rows, columns = map(_runs, spans, plan.block, plan.reach)
    partials = [
        [plan.sums(chunk[ys, xs], (down, across), plan.block) for xs, across in columns]
        for ys, down in rows
    ]
    return np.block(partials)


def _runs(span: Span, block: int, reach: int) -> list[tuple[slice, Span]]:
    """Returns, for each run, the slice of the chunk that it reads and its span in that slice."""
    middle = min(span.start + -(span.origin + span.start) % block, span.stop)
    runs = []
    for start, stop in pairwise(sorted({span.start, middle, span.stop})):
        first = max(start - reach, 0)
        relative = Span(span.origin + first, start - first, stop - first)
        runs.append((slice(first, stop + reach), relative))
    return runs


def _draw(partials: NDArray[np.void], figure: Figure, plan: Plan, axes: Axes) -> Picture | None:
    """Draws the figure, after merging the adjacent partial sums of blocks that cross chunks."""
    assert plan.block is not None
    numbers = (np.concatenate(a.blocks(side)) for a, side in zip(axes, plan.block, strict=True))
    rows, columns = (np.flatnonzero(np.diff(blocks, prepend=-1)) for blocks in numbers)
    ufuncs = {"sum": np.add, "cells": np.add, "max": np.maximum}
    fields = [
        ufunc.reduceat(ufunc.reduceat(partials[f], rows, 1), columns, 2)
        for f, ufunc in ufuncs.items()
    ]
    whole = _plans.layout(plan.job, plan.reading, (axes[0].cuts[-1], axes[1].cuts[-1]))
    sums = np.ascontiguousarray(np.stack(fields, axis=-1))
    return figure.result(whole.draw(figure.style(), sums, figure.path))


def on_whole_array(
    task: Callable[..., object], array: da.Array, like: NDArray[Any], **options: object
) -> da.Array:
    """Runs one task on the whole array. The result has `like.ndim` axes of unknown size."""
    axes = "zyx"[: like.ndim]
    result: da.Array = da.blockwise(
        task,
        axes,
        array,
        "abc"[: array.ndim],
        concatenate=True,
        align_arrays=False,
        new_axes=dict.fromkeys(axes, math.nan),
        dtype=like.dtype,
        meta=like,
        **options,
    )
    return result


def delayed(task: Callable[..., object], array: da.Array, **options: object) -> Delayed:
    """Like `dask.delayed`, but avoids materializing the graph: seconds for 10,000 chunks."""
    result = on_whole_array(task, array, np.empty((), object), **options)
    [key] = cast(list[tuple[str]], result.__dask_keys__())
    return Delayed(key, result.__dask_graph__(), layer=key[0])


def _board_heatmap(
    board: NDArray[Any], job: Job, figure: Figure, reading: Reading
) -> Picture | None:
    return _plans.heatmap(job, figure, board, reading)


def _points_heatmap(
    points: NDArray[Any], job: Job, figure: Figure, cell: float | None
) -> Picture | None:
    return _plans.points_heatmap(job, figure, GivenPoints(points, cell))


def _points_squares(points: NDArray[Any], job: Job, cell: float | None) -> np.int64:
    return np.int64(job.squares(as_points(GivenPoints(points, cell))))


def _points_grid(
    points: NDArray[Any], job: Job, cell: float | None, blocks: Blocks | None, wanted: np.dtype[Any]
) -> NDArray[Any]:
    return _plans.points_grid(job, GivenPoints(points, cell), blocks, dtype=wanted)
