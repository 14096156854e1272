"""The public functions. `_functions.pyi` says which input gives which result."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _dispatch, _native, _plans
from ._jobs import Figure, FilePath, Length, Picture, Radius, has_default_window
from ._native import Job
from ._points import GivenPoints, NamedBoard, board_or_points, marks_named_board

if TYPE_CHECKING:
    from dask.array import Array
    from dask.delayed import Delayed
    from xarray import DataArray


def count(
    board: object = None,
    *,
    points: object = None,
    cell: float | None = None,
    distinct: bool = False,
    set: object = None,
    nodata: object = None,
    radius: Radius = 1,
    inner_radius: Length | None = None,
    shape: str = "box",
    footprint: object = None,
    edge: str = "zero",
    include_center: bool = False,
    fraction: bool = False,
    percent: bool = False,
    only_set: bool = False,
    block: Length | None = None,
    reduce: str = "mean",
    backend: str = "auto",
    verify: bool = False,
    out: NDArray[Any] | None = None,
) -> NDArray[Any] | Array | DataArray:
    """For each cell, count the set cells in the window around it.

    Parameters
    ----------
    board
        A 2-D array, nested lists, a Dask array or an xarray `DataArray`. With more axes, it is a
        stack of separate boards along the last two.
    points
        In place of a board, (x, y) pairs or a data frame that names x and y. The result covers
        their bounding box: row 0 is the least y, and column 0 the least x.
    cell
        Put points with decimals into cells of this size. Every point in a cell then counts. Without
        it, points are whole numbers, and a repeated one counts once, with a warning.
    distinct
        With `cell`, count each occupied cell once.
    set
        Which values are set cells: a number, a list of numbers, or text such as "41-43,90" or
        ">=1,<100". By default, all but 0 and NaN. A list of texts or of lists makes a layer each.
    nodata
        The value, or up to 16 values, of cells that have no data; it may be NaN. Masked cells have
        none either. A `DataArray` has its own by default.
    radius
        How far the window reaches: 0 to 1000 cells or, for a `DataArray` on a map, a length such as
        "250m" or "1.5km". A list makes a layer each.
    inner_radius
        Make the window a ring: leave out the cells within this radius.
    shape
        "box", "disc" or "diamond".
    footprint
        A 2-D array with odd sides, whose set cells are the window. It is laid on each cell by its
        middle, and never mirrored. It replaces the radii, `shape` and `include_center`.
    edge
        What lies beyond the board: "zero", "nearest", "reflect", "mirror" or "wrap", as in
        `scipy.ndimage`; or "wrap-x", which wraps left and right only.
    include_center
        Count the cell itself too.
    fraction
        Give set cells over the window's valid cells. Cells without data are not valid, nor are
        the empty ones beyond the edge.
    percent
        Give that fraction as a whole percentage, with halves rounded up.
    only_set
        Give results for set cells alone; every other cell has no data in them.
    block, reduce
        Give a coarser grid: the "mean" or the "max" of each block with this side, in cells or on
        the ground. Cells without data are left out.
    backend
        "cpu", "gpu", or "auto" for the CPU, joined by a hardware GPU if that speeds a long job up.
    verify
        Check every cell against a second computation, and raise `RuntimeError` if one differs.
    out
        The array to fill, of the result's shape and type. Counts may also go into a wider unsigned
        type. It may be the board itself.

    Returns
    -------
    An array of the board's kind and shape, in the smallest of uint8, uint16 and uint32 that holds
    every result, or in float32 for fractions and blocks. A cell without data gets the type's
    largest value, or NaN, and is masked if the board is a masked array. Layers lie along a new
    first axis, by rule and then by radius.

    Examples
    --------
    >>> count([[1, 0, 0], [0, 1, 0]])
    array([[1, 2, 1],
           [2, 1, 1]], dtype=uint8)
    >>> count([[41, 42, 11, 255]], set="41-43", nodata=255, include_center=True, percent=True)
    array([[100,  67,  50, 255]], dtype=uint8)
    """
    job = Job.of("count", locals())
    blocks = _plans.blocks(block, reduce)
    if points is not None or cell is not None or board is None:
        given = _points(board, points, cell, set, nodata)
        return _dispatch.grid_of_points(job, given, out, blocks)
    return _dispatch.grid(job, board, set, nodata, out, blocks)


def filter(
    board: object,
    rule: str | Iterable[str],
    *,
    steps: int = 1,
    connectivity: int = 8,
    set: object = None,
    nodata: object = None,
    radius: Length = 1,
    inner_radius: Length | None = None,
    shape: str = "box",
    footprint: object = None,
    edge: str = "zero",
    include_center: bool = False,
    backend: str = "auto",
    verify: bool = False,
    out: NDArray[Any] | None = None,
) -> NDArray[Any] | Array | DataArray:
    """Turn each cell's count into a new board, once or many times.

    Parameters
    ----------
    rule
        When a cell is set afterwards: a count such as ">=5" or "2,3", a share such as ">=40%",
        births and survivals such as "B3/S23", or "dilate", "erode", "open", "close", "majority" or
        "outline". "sieve:N" removes the components of fewer than N cells, and "fill" or "fill:N"
        sets the holes. The rules of a list are applied in turn.
    steps
        How many times all of that is done.
    connectivity
        As for `label`. Holes take the other one.
    board, set, nodata, radius, inner_radius, shape, footprint, edge, include_center
        As for `count`, with no layers.
    backend, verify, out
        As for `count`.

    Returns
    -------
    Booleans of the board's kind and shape. With `nodata` or a mask they are masked, and a cell
    without data stays so. A `DataArray` gives 0 and 1 as uint8, and 255 for no data.

    Examples
    --------
    >>> filter([[0, 0, 0], [1, 1, 1], [0, 0, 0]], "B3/S23").astype(int)
    array([[0, 1, 0],
           [0, 1, 0],
           [0, 1, 0]])
    """
    if not isinstance(rule, str):
        rule = list(rule) if isinstance(rule, Iterable) else [rule]
        if not rule:
            raise ValueError("a filter needs a rule")
        if not all(isinstance(text, str) for text in rule):
            raise TypeError(f'a rule must be text, such as ">=5" or "B3/S23", not {rule!r}')
    if not 0 <= operator.index(steps) < 2**64:
        raise ValueError(f"steps must be from 0 to below 2**64, not {steps}")
    radius = _native.length("radius", radius)
    return _dispatch.grid(Job.of("filter", locals()), board, set, nodata, out)


def label(
    board: object,
    *,
    connectivity: int = 8,
    edge: str = "zero",
    openings: bool = False,
    value: str = "label",
    set: object = None,
    nodata: object = None,
    backend: str = "auto",
    verify: bool = False,
    out: NDArray[Any] | None = None,
) -> NDArray[Any] | Array | DataArray:
    """Label the connected components: the largest groups of set cells that touch.

    Parameters
    ----------
    connectivity
        Cells touch by sides and corners (8), or by sides alone (4).
    edge
        Whether components join across the board's edges: "zero", "wrap" or "wrap-x".
    openings
        Label Minesweeper's blank cells instead: those with no set cell in their 3×3.
    value
        What a component's cells hold: its "label" or its "size".
    board, set, nodata, backend, verify, out
        As for `count`, with no layers.

    Returns
    -------
    A uint32 array of the board's kind and shape. Labels run from 1, in the order of each
    component's first cell, as those of `scipy.ndimage.label` do. Other cells are 0.

    Examples
    --------
    >>> label([[1, 0, 1], [0, 1, 0]], connectivity=4)
    array([[1, 0, 2],
           [0, 3, 0]], dtype=uint32)
    """
    return _dispatch.grid(Job.of("components", locals()), board, set, nodata, out)


def components(
    board: object,
    *,
    connectivity: int = 8,
    edge: str = "zero",
    openings: bool = False,
    set: object = None,
    nodata: object = None,
    backend: str = "auto",
    verify: bool = False,
) -> dict[str, NDArray[Any]] | Delayed:
    """List the connected components, in the order of their labels.

    Parameters
    ----------
    board, connectivity, edge, openings, set, nodata, backend, verify
        As for `label`.

    Returns
    -------
    A dict of arrays, which `pandas.DataFrame` takes: "label", "cells", and the bounds "x_min",
    "y_min", "x_max" and "y_max", with both ends included. A map adds "area", in square metres.
    A stack adds "board", counted in C order. A Dask array gives a `Delayed` of the same, but a
    `DataArray` is listed now.

    Examples
    --------
    >>> components([[1, 1, 0, 1]])["cells"]
    array([2, 1])
    """
    return _dispatch.components(Job.of("components", locals()), board, set, nodata)


def three_bv(
    board: object,
    *,
    edge: str = "zero",
    set: object = None,
    nodata: object = None,
    backend: str = "auto",
    verify: bool = False,
) -> int | NDArray[np.int64] | Array | DataArray:
    """Count the fewest clicks that clear a Minesweeper board, whose set cells are the mines.

    Parameters
    ----------
    board, edge, set, nodata, backend, verify
        As for `label`.

    Returns
    -------
    The number, or for a stack an array of them. A Dask array gives a Dask array. A `DataArray` of
    one board is counted now.

    Examples
    --------
    >>> three_bv([[0, 1, 0, 0, 0]])
    2
    """
    job = Job.of("components", {**locals(), "openings": True})
    return _dispatch.number(job, board, set, nodata)


@marks_named_board
def squares(
    board: object = None,
    *,
    points: object = None,
    cell: float | None = None,
    set: object = None,
    nodata: object = None,
    backend: str = "auto",
    verify: bool = False,
) -> int | NDArray[np.int64] | Array | DataArray:
    """Count the unit squares: four set cells (x, y), (x+1, y), (x, y+1) and (x+1, y+1).

    Parameters
    ----------
    board, set, nodata, backend, verify
        As for `count`, with no layers. A cell without data is empty. Two columns of numbers, or a
        data frame that names x and y, are points unless passed as `board=`, or with `set` or
        `nodata`.
    points
        The set cells' (x, y) pairs: whole numbers within int64, however far
        apart. A repeated point counts once, with a warning.
    cell
        Put points with decimals into cells of this size. A cell with any point in it is set.

    Returns
    -------
    The number, or for a stack an array of them. A Dask array gives a Dask array. A `DataArray` of
    one board is counted now.

    Examples
    --------
    >>> squares([[1, 1, 1], [1, 1, 1]])
    2
    >>> squares([[0, 0], [0, 1], [1, 1], [1, 0], [0, 2], [1, 2]])
    2
    >>> squares(points=[(-1, -1), (-1, 0), (0, -1), (0, 0), (10**18, 5)])
    1
    """
    job = Job.of("squares", locals())
    data = _board_or_points(job, board, points, cell, set, nodata)
    if isinstance(data, GivenPoints):
        return _dispatch.squares_of_points(job, data)
    return _dispatch.number(job, data, set, nodata)


@marks_named_board
def corners(
    board: object = None,
    *,
    points: object = None,
    cell: float | None = None,
    set: object = None,
    nodata: object = None,
    block: Length | None = None,
    reduce: str = "mean",
    backend: str = "auto",
    verify: bool = False,
    out: NDArray[Any] | None = None,
) -> NDArray[Any] | Array | DataArray:
    """For each cell, count the unit squares that have a corner there: 0 to 4.

    Parameters
    ----------
    board, points, cell, set, nodata, backend, verify
        As for `squares`.
    block, reduce, out
        As for `count`.

    Returns
    -------
    A uint8 array of the board's kind and shape. For points it covers their bounding box: row 0 is
    the least y, and column 0 the least x.

    Examples
    --------
    >>> corners([[1, 1, 1], [1, 1, 1]])
    array([[1, 2, 1],
           [1, 2, 1]], dtype=uint8)
    """
    job = Job.of("squares", locals())
    data = _board_or_points(job, board, points, cell, set, nodata)
    if isinstance(data, GivenPoints):
        return _dispatch.grid_of_points(job, data, out, _plans.blocks(block, reduce))
    return _dispatch.grid(job, data, set, nodata, out, _plans.blocks(block, reduce))


@marks_named_board
def heatmap(
    board: object = None,
    path: FilePath | None = None,
    *,
    points: object = None,
    cell: float | None = None,
    distinct: bool = False,
    of: Literal["count", "corners"] = "count",
    set: object = None,
    nodata: object = None,
    radius: Radius = 1,
    inner_radius: Length | None = None,
    shape: str = "box",
    footprint: object = None,
    edge: str = "zero",
    include_center: bool = False,
    fraction: bool = False,
    percent: bool = False,
    only_set: bool = False,
    size: int | None = None,
    reduce: str = "mean",
    colormap: str = "viridis",
    range: tuple[float | None, float | None] | None = None,
    scale: str = "linear",
    breaks: Iterable[float] = (),
    class_names: Sequence[str] = (),
    class_colors: Sequence[str] = (),
    title: str | None = None,
    subtitle: str | None = None,
    label: str | None = None,
    bare: bool = False,
    backend: str = "auto",
    verify: bool = False,
) -> Picture | NDArray[np.object_] | Delayed | None:
    """Draw a board's counts or corners as a figure, without ever holding their grid.

    Parameters
    ----------
    board, points, cell, distinct
        As for `count`, or for `squares` if `of` is "corners". Pass the board, and not its counts.
    path
        The file to write: SVG if it ends in .svg, and else PNG. It appears whole or not at all.
        For a stack, `{}` in it stands for each board's number.
    of
        Whose grid to draw: "count" or "corners".
    radius, inner_radius, shape, footprint, edge, include_center, fraction, percent, only_set
        As for `count`. Corners take no window.
    set, nodata, backend, verify
        As for `count`. Each layer gets a panel.
    size
        The most pixels along the plot's longer side; 1024 by default.
    reduce
        How the cells under a pixel become one value: "mean" or "max".
    colormap
        "viridis", "magma", "inferno", "cividis", "turbo", "grey", "minesweeper", "greens", "blues"
        or "reds".
    range
        The values at the colormap's two ends. An end that is None is fitted to the data.
    scale
        How values are spread over the colormap: "linear" or "log".
    breaks
        Ascending limits. Each class of values between them gets one colour.
    class_names, class_colors
        A name, and a CSS name or "#rrggbb", for each class from the lowest up.
    title, subtitle, label
        The figure's title, the line under it, and what its legend calls the values. "" omits a
        title or a subtitle.
    bare
        Draw the plot alone, without title, axes or legend.

    Returns
    -------
    Without a path, a `Picture`, which a notebook shows inline; with one, None. A stack gives an
    array of them. A Dask array gives a `Delayed` of the same, but a `DataArray` is drawn now.

    Examples
    --------
    >>> heatmap([[1, 0, 0], [0, 1, 0]], colormap="minesweeper").png[1:4]
    b'PNG'
    """
    breaks = tuple(breaks)
    job = Job.of("count", locals())
    if of == "corners":
        if not has_default_window(job.changed(distinct=False)):
            raise ValueError('a window is only for of="count"')
        job = Job.of("squares", locals())
    elif of != "count":
        raise ValueError(f"unknown grid {of!r}; choose from count, corners")
    figure = Figure.of(path, locals())
    data = _board_or_points(job, board, points, cell, set, nodata)
    if isinstance(data, GivenPoints):
        return _dispatch.heatmap_of_points(job, figure, data)
    return _dispatch.heatmap(job, figure, data, set, nodata)


def generate(
    shape: Iterable[int],
    *,
    density: float | None = None,
    mines: int | None = None,
    seed: int = 0,
    pattern: str = "uniform",
) -> NDArray[np.bool_]:
    """Make random boards. A seed gives the same board on every machine, and as the command does.

    Parameters
    ----------
    shape
        The rows and columns. With more axes before those, it makes a stack.
    density
        The probability that a cell is set; 0.2 by default.
    mines
        In place of a density, the exact number of set cells on each board.
    seed
        The first board's seed. Board i, in C order, has `seed + i`.
    pattern
        "uniform", or "clustered" for a probability that varies smoothly.

    Examples
    --------
    >>> generate((1000, 16, 30), mines=99).sum(axis=(1, 2))[:3]
    array([99, 99, 99])
    """
    sides = list(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
    if len(sides) < 2 or not all(0 <= side < 2**63 for side in sides):
        raise ValueError(f"shape: must end in a board's rows and columns, not {tuple(sides)}")
    if density is not None and mines is not None:
        raise ValueError("give either density or mines, not both")
    for name, number in {"mines": mines or 0, "seed": seed}.items():
        if not 0 <= operator.index(number) < 2**64:
            raise ValueError(f"{name} must be from 0 to below 2**64, not {number}")
    return _native.generate(sides, density, mines, seed, pattern).view(np.bool_)


def _board_or_points(
    job: Job, board: object, points: object, cell: float | None, set: object, nodata: object
) -> object:
    """Returns the board, or `GivenPoints`."""
    if isinstance(board, NamedBoard) and points is None:
        if cell is not None:
            raise ValueError("cell is only for points")
        return board.cells
    if board is None or points is not None or cell is not None:
        return _points(board, points, cell, set, nodata)
    if set is not None or nodata is not None or job.operation != "squares":
        return board
    return board_or_points(board)


def _points(
    board: object, points: object, cell: float | None, set: object, nodata: object
) -> GivenPoints:
    """With `cell`, the first argument is points too."""
    if (board is None) == (points is None):
        raise TypeError("give either a board or points=")
    if set is not None or nodata is not None:
        raise ValueError("set and nodata are only for a board")
    if cell is not None and not isinstance(cell, Real):
        raise TypeError(f"cell must be a number, not {cell!r}")
    # Through text, so that a float32's 0.1 stays 0.1.
    size = None if cell is None else float(str(cell) if isinstance(cell, np.floating) else cell)
    if size is not None and not 0 < size < math.inf:
        raise ValueError(f"a cell's size must be a positive number, not {cell}")
    return GivenPoints(board if points is None else points, size)
