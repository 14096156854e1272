"""A job resolved for one board, and what it makes of an array or of a chunk in memory."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native, _out
from ._boards import MISSING, Board, ChunkOf, Reading, Source
from ._jobs import Figure, Picture, has_nodata_results, is_on_the_ground
from ._native import Job, length
from ._points import GivenPoints, as_points

# What is known of a block's cells. Those of its parts combine exactly.
BLOCK_SUMS = np.dtype([("sum", np.uint64), ("cells", np.uint64), ("max", np.uint64)])


class Span(NamedTuple):
    """Along one axis: where a chunk starts on the board, and which of its cells get results."""

    origin: int
    start: int
    stop: int


class Blocks(NamedTuple):
    """A caller's request for a coarser grid."""

    side: int | str
    reduce: str


def missing_value(dtype: np.dtype[np.generic]) -> np.generic:
    """What a result of this type holds for a cell without data."""
    return dtype.type(np.nan if dtype.kind == "f" else 256**dtype.itemsize - 1)


def blocks(side: int | str | None, reduce: str) -> Blocks | None:
    if reduce not in ("mean", "max"):
        raise ValueError(f"unknown reduction {reduce!r}; choose from mean, max")
    return None if side is None else Blocks(length("block", side), reduce)


def layout(job: Job, reading: Reading, shape: tuple[int, ...]) -> _native.Layout:
    """Reads no cell, so a stand-in of the board's shape serves."""
    stand_in = np.broadcast_to(np.uint8(0), shape[-2:])
    return job.layout(Reading(reading.rules, position=reading.position).source(stand_in))


def check_attributes(board: Board) -> None:
    """Gives the errors and the notes on a board's attributes that its chunks will not."""
    reading = replace(board.reading, rules=board.reading.rules[:1], position=None)
    no_cells = np.empty((0, 0), board.array.dtype)
    Job.of("squares", {}).layout(reading.source(no_cells)).pass_on_notes()


@dataclass(frozen=True)
class Plan:
    """All that a worker needs besides its chunk."""

    job: Job
    reading: Reading
    # The whole board's rows and columns.
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    layers: tuple[str, ...]
    # Whether results have a first axis for their layers.
    has_layers: bool
    # How many rows and columns away a result depends on.
    reach: tuple[int, int]
    # Whether a result can depend on any cell, so that no halo is enough.
    is_global: bool
    # Whether a cell with data can get no result, as near a pole.
    has_gaps: bool
    # The rows and columns of a block, if results are of blocks.
    block: tuple[int, int] | None
    reduce: str

    @classmethod
    def of(cls, job: Job, board: Board, blocks: Blocks | None = None) -> Plan:
        """Raises if the options do not suit the board, and warns once for all its chunks."""
        whole = layout(job, board.reading, board.array.shape)
        block = blocks and whole.block(str(blocks.side))
        whole.pass_on_notes()
        # With a position, each chunk would repeat the note about a radius in cells.
        reading = board.reading if is_on_the_ground(job) else replace(board.reading, position=None)
        return cls(
            job,
            reading,
            board.array.shape[-2:],
            whole.dtype if blocks is None else np.dtype(np.float32),
            tuple(whole.layers),
            job.has_layers or board.has_layers,
            whole.reach,
            whole.is_global,
            whole.has_nodata and is_on_the_ground(job),
            block,
            "mean" if blocks is None else blocks.reduce,
        )

    def marks_nodata(self) -> bool:
        return self.reading.marks_nodata() or self.has_gaps

    def grid(
        self,
        chunk: NDArray[Any],
        spans: tuple[Span, Span] | None = None,
        out: NDArray[Any] | None = None,
    ) -> NDArray[Any]:
        """Masked if the chunk is."""
        return self.masked(self._values(chunk, spans, out), chunk, spans)

    def masked(
        self, values: NDArray[Any], chunk: NDArray[Any], spans: tuple[Span, Span] | None
    ) -> NDArray[Any]:
        if not np.ma.isMaskedArray(chunk):
            return values
        if not has_nodata_results(self.job) and self.block is None:
            own: tuple[Any, ...] = (..., *(slice(start, stop) for _, start, stop in spans or ()))
            return np.ma.MaskedArray(values, np.ma.getmaskarray(chunk)[own].copy())
        missing = missing_value(values.dtype)
        is_missing = np.isnan(values) if values.dtype.kind == "f" else values == missing
        return np.ma.MaskedArray(values, is_missing, fill_value=missing)

    def filtered(
        self,
        chunk: NDArray[Any],
        spans: tuple[Span, Span] | None = None,
        out: NDArray[Any] | None = None,
    ) -> NDArray[Any]:
        """Booleans, which are masked if the board is, or if it has a value for no data."""
        cells = self._values(chunk, spans, _out.as_bytes(out))
        is_masked = self.marks_nodata() or np.ma.isMaskedArray(chunk)
        is_missing = cells == MISSING if is_masked else False
        # NaN has no data under a rule of shares.
        if is_masked or chunk.dtype.kind in "fO":
            np.equal(cells, 1, out=cells.view(np.bool_))
        board = cells.view(np.bool_)
        return np.ma.MaskedArray(board, is_missing, fill_value=False) if is_masked else board

    def _values(
        self, chunk: NDArray[Any], spans: tuple[Span, Span] | None, out: NDArray[Any] | None
    ) -> NDArray[Any]:
        if self.block is not None:
            values = self._blocks(chunk, spans, self.block)
            return _out.copy(values if self.has_layers else values[0], out)
        job, source = self._part(chunk, spans)
        return job.grid(source, self.has_layers, out, self.dtype)

    def _blocks(
        self, chunk: NDArray[Any], spans: tuple[Span, Span] | None, block: tuple[int, int]
    ) -> NDArray[np.float32]:
        if chunk.ndim == 2:
            job, source = self._part(chunk, spans)
            return job.blocks(source, block, self.reduce)
        size = [stop - start for _, start, stop in spans] if spans else chunk.shape[-2:]
        sides = [-(-cells // side) for cells, side in zip(size, block, strict=True)]
        values = np.empty((len(self.layers), *chunk.shape[:-2], *sides), np.float32)
        for index in np.ndindex(chunk.shape[:-2]):
            values[:, *index] = self._blocks(chunk[index], spans, block)
        return values

    def squares(
        self, chunk: NDArray[Any], spans: tuple[Span, Span] | None = None
    ) -> int | NDArray[np.int64]:
        """A square belongs to the chunk that holds its least corner."""
        job, source = self._part(chunk, spans)
        return job.squares(source)

    def sums(
        self, chunk: NDArray[Any], spans: tuple[Span, Span], block: tuple[int, int]
    ) -> NDArray[np.void]:
        """`BLOCK_SUMS` for each layer, and for each block from the spans' first cell on."""
        job, source = self._part(chunk, spans)
        return job.sums(source, block).view(BLOCK_SUMS)[..., 0]

    def _part(self, chunk: NDArray[Any], spans: tuple[Span, Span] | None) -> tuple[Job, Source]:
        if spans is None:
            return self.job, self.reading.source(chunk)
        (_, top, bottom), (_, left, right) = spans
        job = self.job.changed(region=f"{left},{top},{right - left},{bottom - top}")
        return job, self.source(chunk, spans)

    def source(self, chunk: NDArray[Any], spans: tuple[Span, Span]) -> Source:
        return self.reading.source(chunk, ChunkOf(self.shape, (spans[0].origin, spans[1].origin)))


def points_grid(
    job: Job,
    points: GivenPoints,
    blocks: Blocks | None,
    out: NDArray[Any] | None = None,
    dtype: np.dtype[Any] | None = None,
) -> NDArray[Any]:
    source = as_points(points)
    if blocks is None:
        return job.grid(source, job.has_layers, out, dtype)
    layers = job.blocks(source, job.layout(source).block(str(blocks.side)), blocks.reduce)
    return _out.copy(layers if job.has_layers else layers[0], out)


def points_heatmap(job: Job, figure: Figure, points: GivenPoints) -> Picture | None:
    return figure.result(job.heatmap(as_points(points), figure.style(), figure.path))


def heatmap(job: Job, figure: Figure, array: NDArray[Any], reading: Reading) -> Picture | None:
    return figure.result(job.heatmap(reading.source(array), figure.style(), figure.path))


def stacked_pictures(
    pictures: list[Picture | None], shape: tuple[int, ...], figure: Figure
) -> NDArray[np.object_] | None:
    """Returns a stack's pictures as an array, or `None` if they went to files."""
    return np.array(pictures, object).reshape(shape) if figure.path is None else None
