"""The jobs on Dask arrays. Only a call with one imports this, and so Dask."""

import math
from collections.abc import Callable, Iterator
from os import PathLike
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.array.overlap import overlap
from dask.delayed import Delayed, delayed
from numpy.typing import NDArray

from . import _inputs
from ._jobs import Job, Look, Picture, Window

# How many cells of a gathered board are unpacked at a time.
_BAND_CELLS = 1 << 22


class _Axis(NamedTuple):
    """The chunks along one axis, and the halo that each gets from its neighbours.

    A chunk has no halo where the board ends, or where it is alone on its axis. There the
    library's own edge rule sees the board's true edge, so only wrapping is done here.
    """

    sizes: tuple[int, ...]
    depth: int
    wraps: bool

    def before(self, index: int) -> int:
        return self.depth if index > 0 or self.wraps else 0


def grid(job: Job, board: da.Array) -> da.Array:
    _check(job, board)
    dtype = job.sweep().dtype
    if board.size == 0:
        empty: da.Array = da.zeros(board.shape, dtype=dtype, chunks=board.chunks)
        return empty
    padded, axes = _with_halos(job, board)
    chunks = tuple(axis.sizes for axis in axes)
    meta = np.empty((0, 0), dtype)
    values = padded.map_blocks(_chunk_grid, job=job, axes=axes, chunks=chunks, meta=meta)
    rechunked: da.Array = values.rechunk(board.chunks)
    return rechunked


def squares(job: Job, board: da.Array) -> da.Array:
    _check(job, board)
    meta = np.empty((0, 0), np.int64)
    if board.size == 0:
        parts = da.from_array(meta)
    else:
        padded, axes = _with_halos(job, board)
        parts = padded.map_blocks(_chunk_squares, job=job, axes=axes, chunks=(1, 1), meta=meta)
    total: da.Array = parts.sum()
    return total


def squares_of_points(job: Job, points: da.Array) -> da.Array:
    total: da.Array = da.from_delayed(_gathered(_points_squares, job, points), (), np.int64)
    return total


def grid_of_points(job: Job, points: da.Array) -> da.Array:
    unknown = (math.nan, math.nan)
    values: da.Array = da.from_delayed(_gathered(_points_grid, job, points), unknown, np.uint8)
    return values


def heatmap_of_points(
    job: Job, points: da.Array, look: Look, path: str | PathLike[str] | None
) -> Delayed:
    return _gathered(_points_heatmap, job, points, look, path)


def heatmap(job: Job, board: da.Array, look: Look, path: str | PathLike[str] | None) -> Delayed:
    """One figure needs one pass over all rows, so the chunks are gathered, as bits."""
    _check(job, board)
    pack = delayed(_packed, pure=True)
    chunks = [[pack(chunk, job.nodata) for chunk in row] for row in board.to_delayed()]
    picture: Delayed = delayed(_board_heatmap)(job, chunks, board.chunks, look, path)
    return picture


def _check(job: Job, board: da.Array) -> None:
    _inputs.check_board(board, job.nodata)
    if math.isnan(board.size):
        raise ValueError("board: its chunks' sizes are unknown; call compute_chunk_sizes() first")


def _with_halos(job: Job, board: da.Array) -> tuple[da.Array, tuple[_Axis, _Axis]]:
    window = job.window or Window()
    edge, radius = window.edge.lower(), int(window.radius)
    axes = (
        _axis(board.chunks[0], radius, wraps=edge == "wrap"),
        _axis(board.chunks[1], radius, wraps=edge in ("wrap", "wrap-x")),
    )
    padded = overlap(
        board.rechunk(tuple(axis.sizes for axis in axes)),
        depth={number: axis.depth for number, axis in enumerate(axes)},
        boundary={number: "periodic" if axis.wraps else "none" for number, axis in enumerate(axes)},
        allow_rechunk=False,
    )
    return padded, axes


def _axis(sizes: tuple[int, ...], radius: int, wraps: bool) -> _Axis:
    """Joins thin chunks, so that a halo lies within the next one."""
    least, joined = max(radius, 1), [0]
    for size in sizes:
        if joined[-1] >= least:
            joined.append(0)
        joined[-1] += size
    if joined[-1] < least:
        joined[-2:] = [sum(joined[-2:])]
    depth = radius if len(joined) > 1 else 0
    return _Axis(tuple(joined), depth, wraps and depth > 0)


def _interior(axes: tuple[_Axis, _Axis], block_id: tuple[int, int]) -> tuple[int, int, int, int]:
    (rows, columns), (y, x) = axes, block_id
    return rows.before(y), columns.before(x), rows.sizes[y], columns.sizes[x]


def _chunk_grid(
    chunk: NDArray[Any], job: Job, axes: tuple[_Axis, _Axis], block_id: tuple[int, int]
) -> NDArray[Any]:
    return job.sweep().grid(_inputs.board(chunk, job.nodata), _interior(axes, block_id))


def _chunk_squares(
    chunk: NDArray[Any], job: Job, axes: tuple[_Axis, _Axis], block_id: tuple[int, int]
) -> NDArray[np.int64]:
    """A square belongs to the chunk that holds its least corner."""
    total = job.sweep().squares(_inputs.board(chunk), _interior(axes, block_id))
    return np.full((1, 1), total, np.int64)


def _gathered(task: Callable[..., object], job: Job, points: da.Array, *rest: object) -> Delayed:
    """Points are in no order, so one task takes them all."""
    _inputs.check_points(points)
    result: Delayed = delayed(task)(job, points, *rest)
    return result


def _points_squares(job: Job, points: NDArray[Any]) -> np.int64:
    return np.int64(job.sweep().squares(_inputs.points(points)))


def _points_grid(job: Job, points: NDArray[Any]) -> NDArray[Any]:
    return job.sweep().grid(_inputs.points(points))


def _points_heatmap(
    job: Job, points: NDArray[Any], look: Look, path: str | PathLike[str] | None
) -> Picture | None:
    png = job.sweep().heatmap(_inputs.points(points), look.style(), path)
    return Picture(png) if path is None else None


def _packed(chunk: NDArray[Any], nodata: float | None) -> list[NDArray[np.uint8]]:
    """The bits of the set cells and, if there are any, of those without data."""
    cells = _inputs.classified(chunk, nodata)
    values = (1, _inputs.MISSING) if cells.max(initial=0) == _inputs.MISSING else (1,)
    return [np.packbits(cells == value, axis=1) for value in values]


def _board_heatmap(
    job: Job,
    chunks: list[list[list[NDArray[np.uint8]]]],
    sizes: tuple[tuple[int, ...], tuple[int, ...]],
    look: Look,
    path: str | PathLike[str] | None,
) -> Picture | None:
    png = job.sweep().heatmap(_pgm(chunks, *sizes), look.style(), path)
    return Picture(png) if path is None else None


def _pgm(
    chunks: list[list[list[NDArray[np.uint8]]]], heights: tuple[int, ...], widths: tuple[int, ...]
) -> Iterator[bytes]:
    """The gathered board as a file, which the library reads a band at a time."""
    yield f"P5 {sum(widths)} {sum(heights)} 255\n".encode()
    step = math.ceil(_BAND_CELLS / max(sum(widths), 1))
    for row, height in zip(chunks, heights, strict=True):
        for top in range(0, height, step):
            parts = zip(row, widths, strict=True)
            rows = slice(top, top + step)
            yield np.hstack([_unpacked(planes, rows, width) for planes, width in parts]).tobytes()


def _unpacked(planes: list[NDArray[np.uint8]], rows: slice, width: int) -> NDArray[np.uint8]:
    cells, *missing = (np.unpackbits(plane[rows], axis=1, count=width) for plane in planes)
    if missing:
        cells[missing[0] == 1] = _inputs.MISSING
    return cells
