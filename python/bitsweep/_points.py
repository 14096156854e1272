"""Converts a caller's points to an array of pairs. A coordinate is never rounded."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Set
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._inputs import (
    as_array,
    check_dtype,
    check_numbers,
    is_frame,
    is_labelled,
    is_lazy,
    whole_number,
)
from ._notes import warn

if TYPE_CHECKING:
    from dask.array import Array


_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class NamedBoard(NamedTuple):
    """An argument passed as `board=`, which is never read as points."""

    cells: object


class GivenPoints(NamedTuple):
    """A caller's points, and the side of a cell if they may have decimals."""

    data: object
    cell: float | None


class PointList(NamedTuple):
    """Points for the compiled module: int64 or, with a cell's side, also float32 or float64."""

    coordinates: NDArray[Any]
    cell: float | None


def marks_named_board(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Wraps a `board=` keyword argument in `NamedBoard`, to tell it from a positional one."""

    @functools.wraps(function)
    def call(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Result:
        if options.get("board") is not None:
            options["board"] = NamedBoard(options["board"])
        return function(*arguments, **options)

    return call


def board_or_points(data: object) -> object:
    """Classifies the input of `squares` as the command does.

    Returns the board, or `GivenPoints`.
    """
    if is_labelled(data) or np.ma.isMaskedArray(data):
        return data
    if is_frame(data) and _native.point_columns(list(map(str, data.columns))) is not None:
        return GivenPoints(data, None)
    if isinstance(data, Set):
        return GivenPoints(data, None)
    array = data if is_lazy(data) else as_array("board", data)
    if array.ndim != 2 or array.shape[1] != 2 or array.dtype == np.bool_:
        return array
    if not is_lazy(array) and array.size > 0 and ((array == 0) | (array == 1)).all():
        warn("board: two columns of only 0 and 1 were read as points; for a board, use board=")
    return GivenPoints(data, None)


def as_points(points: GivenPoints) -> PointList:
    data, cell = points
    if is_frame(data) and (axes := _native.point_columns(list(map(str, data.columns)))):
        # Each column keeps its own type, so that floats in one do not round the other.
        columns = [np.asarray(data[data.columns[axis]]) for axis in axes]
        common = None if columns[0].dtype == columns[1].dtype else object
        if common and cell is not None:
            columns, common = list(map(_as_doubles, columns)), None
        data = np.stack(columns, axis=1, dtype=common)
    if isinstance(data, Iterable) and not hasattr(data, "__array__"):
        data = list(data)
    array = as_array("points", data)
    if array.shape == (0,):
        array = array.reshape(0, 2)
    check_points(array)
    if np.ma.is_masked(array):
        raise ValueError("points: some coordinates are masked; leave those points out")
    array = np.asarray(array)
    if cell is not None and not np.can_cast(array.dtype, np.int64):
        floats = array if array.dtype == np.float32 else _as_doubles(array)
        return PointList(np.require(floats, requirements=("C", "A")), cell)
    if array.dtype.kind == "f":
        largest = float(np.abs(array).max(initial=0))
        if largest >= 2**53 and not isinstance(data, np.ndarray):
            # NumPy converts to float, and so rounds, if no integer type holds every value.
            array = np.asarray(data, dtype=object)
    if not np.can_cast(array.dtype, np.int64):
        _check_coordinates(array)
    return PointList(np.require(array, np.int64, ("C", "A")), cell)


def _as_doubles(array: NDArray[Any]) -> NDArray[np.float64]:
    if array.dtype == object:
        check_numbers("points", array.reshape(len(array), -1))
    # Through text, so that a float32's 0.3 does not become 0.30000001.
    is_single = array.dtype.kind == "f" and array.itemsize == 4
    return (array.astype(str) if is_single else array).astype(np.float64, copy=False)


def check_points(array: NDArray[Any] | Array) -> None:
    check_dtype("points", array.dtype)
    if array.ndim != 2 or array.shape[1] != 2:
        raise ValueError(f"points: must be N pairs of x and y, not an array of shape {array.shape}")


def _check_coordinates(array: NDArray[Any]) -> None:
    if array.dtype == object:
        check_numbers("points", array)
        is_valid = np.vectorize(_is_coordinate, [bool])(array)
    elif array.dtype.kind == "u":
        is_valid = array < np.uint64(2**63)
    else:
        wide = array.astype(np.promote_types(array.dtype, np.float32), copy=False)
        is_valid = (wide == np.trunc(wide)) & (wide >= -(2.0**63)) & (wide < 2.0**63)
    if not is_valid.all():
        row, column = divmod(int(is_valid.argmin()), 2)
        raise ValueError(
            f"points, row {row}: a coordinate must be a whole number within i64, "
            f"not {array[row, column]}"
        )


def _is_coordinate(number: float) -> bool:
    whole = whole_number(number)
    return whole is not None and -(2**63) <= whole < 2**63
