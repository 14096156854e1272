"""The public functions. `_functions.pyi` says which input gives which result."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import NDArray

from . import _inputs
from ._jobs import Job, Look, Picture, Window

if TYPE_CHECKING:
    from dask.array import Array
    from dask.delayed import Delayed


def count(
    board: object,
    *,
    radius: int = 1,
    shape: str = "box",
    edge: str = "zero",
    include_center: bool = False,
    nodata: float | None = None,
    fraction: bool = False,
    backend: str = "auto",
    verify: bool = False,
) -> NDArray[Any] | Array:
    """For each cell, count the set cells in the window around it.

    Parameters
    ----------
    board
        A 2-D array or nested lists. A cell is set unless it is 0 or NaN.
    radius
        How far the window reaches: 0 to 1000.
    shape
        "box", "disc" or "diamond".
    edge
        What lies beyond the board: "zero", "nearest", "reflect", "mirror" or "wrap", as in
        `scipy.ndimage`; or "wrap-x", which wraps left and right only.
    include_center
        Count the cell itself too.
    nodata
        The value of cells that have no data; it may be NaN. Masked cells have none either.
    fraction
        Give set cells over the window's valid cells. Cells without data are not valid, nor are
        the empty ones beyond the edge.
    backend
        "cpu", "gpu", or "auto" for a hardware GPU when the job repays starting it.
    verify
        Check every cell against a second computation, and raise `RuntimeError` if one differs.

    Returns
    -------
    An array of the board's shape, in the smallest of uint8, uint16 and uint32 that holds every
    count, or in float32 for fractions. A cell without data gets the type's largest value, or NaN.
    A Dask array gives a Dask array with the same chunks.

    Examples
    --------
    >>> count([[1, 0, 0], [0, 1, 0]])
    array([[1, 2, 1],
           [2, 1, 1]], dtype=uint8)
    """
    job = Job(Window(radius, shape, edge, include_center, fraction), backend, verify, nodata)
    sweep = job.sweep()
    if _inputs.is_lazy(board):
        from . import _dask

        return _dask.grid(job, board)
    return sweep.grid(_inputs.board(board, nodata))


def squares(
    board: object = None, *, points: object = None, backend: str = "auto", verify: bool = False
) -> int | Array:
    """Count the unit squares: four set cells (x, y), (x+1, y), (x, y+1) and (x+1, y+1).

    Parameters
    ----------
    board, backend, verify
        As for `count`.
    points
        In place of a board, the set cells' (x, y) pairs: whole numbers within int64, however far
        apart. A repeated point counts once, with a warning.

    Returns
    -------
    The number. A Dask array gives a Dask array of no dimensions.

    Examples
    --------
    >>> squares([[1, 1, 1], [1, 1, 1]])
    2
    >>> squares(points=[(-1, -1), (-1, 0), (0, -1), (0, 0), (10**18, 5)])
    1
    """
    job = Job(None, backend, verify)
    sweep = job.sweep()
    if _inputs.is_lazy(data := _inputs.one_of(board, points)):
        from . import _dask

        return (_dask.squares if points is None else _dask.squares_of_points)(job, data)
    return sweep.squares(_inputs.board(board) if points is None else _inputs.points(points))


def corners(
    board: object = None, *, points: object = None, backend: str = "auto", verify: bool = False
) -> NDArray[Any] | Array:
    """For each cell, count the unit squares that have a corner there: 0 to 4.

    Parameters
    ----------
    board, points, backend, verify
        As for `squares`.

    Returns
    -------
    A uint8 array of the board's shape. For points it covers their bounding box: row 0 is the
    least y, and column 0 the least x. A Dask array gives a Dask array.

    Examples
    --------
    >>> corners([[1, 1, 1], [1, 1, 1]])
    array([[1, 2, 1],
           [1, 2, 1]], dtype=uint8)
    """
    job = Job(None, backend, verify)
    sweep = job.sweep()
    if _inputs.is_lazy(data := _inputs.one_of(board, points)):
        from . import _dask

        return (_dask.grid if points is None else _dask.grid_of_points)(job, data)
    return sweep.grid(_inputs.board(board) if points is None else _inputs.points(points))


def heatmap(
    board: object = None,
    path: str | PathLike[str] | None = None,
    *,
    points: object = None,
    of: Literal["count", "corners"] = "count",
    radius: int = 1,
    shape: str = "box",
    edge: str = "zero",
    include_center: bool = False,
    nodata: float | None = None,
    fraction: bool = False,
    size: int | None = None,
    reduce: str = "mean",
    colormap: str = "viridis",
    range: tuple[float, float] | None = None,
    scale: str = "linear",
    title: str | None = None,
    label: str | None = None,
    backend: str = "auto",
    verify: bool = False,
) -> Picture | Delayed | None:
    """Draw a board's counts or corners as a figure, without ever holding their grid.

    Parameters
    ----------
    board, points
        As for `squares`. Pass the board itself, not its counts.
    path
        The file to write: SVG if it ends in .svg, and else PNG. It appears whole or not at all.
    of
        Whose grid to draw: "count" or "corners".
    radius, shape, edge, include_center, nodata, fraction, backend, verify
        As for `count`. Corners take no window and no `nodata`.
    size
        The most pixels along the plot's longer side; 1024 by default.
    reduce
        How the cells under a pixel become one value: "mean" or "max".
    colormap
        "viridis", "magma", "inferno", "cividis", "turbo", "grey", "minesweeper", "greens", "blues"
        or "reds".
    range
        The values at the colormap's two ends; by default, fitted to the data.
    scale
        How values are spread over the colormap: "linear" or "log".
    title, label
        The figure's title, and what its legend calls the values.

    Returns
    -------
    Without a path, a `Picture`, which a notebook shows inline; with one, None. A Dask array gives
    a `Delayed` of the same.

    Examples
    --------
    >>> heatmap([[1, 0, 0], [0, 1, 0]], colormap="minesweeper").png[1:4]
    b'PNG'
    """
    window = Window(radius, shape, edge, include_center, fraction)
    if of not in ("count", "corners"):
        raise ValueError(f"unknown grid {of!r}; choose from count, corners")
    if of == "corners" and (window != Window() or nodata is not None):
        raise ValueError('a window and nodata are only for of="count"')
    if points is not None and nodata is not None:
        raise ValueError("nodata is only for a board")
    job = Job(window if of == "count" else None, backend, verify, nodata)
    look = Look(size, reduce, colormap, range, scale, title, label)
    sweep, style = job.sweep(), look.style()
    if _inputs.is_lazy(data := _inputs.one_of(board, points)):
        from . import _dask

        return (_dask.heatmap if points is None else _dask.heatmap_of_points)(job, data, look, path)
    source = _inputs.board(board, nodata) if points is None else _inputs.points(points)
    png = sweep.heatmap(source, style, path)
    return Picture(png) if path is None else None
