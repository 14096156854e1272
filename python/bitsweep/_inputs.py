"""Turns what callers pass into what the compiled module reads."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable, Sized
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, TypeGuard

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

if TYPE_CHECKING:
    from dask.array import Array

# The byte for a cell without data, beside 0 for empty and 1 for set.
MISSING = 2

_NUMBERS = (Real, Decimal, np.bool_)


class Board(NamedTuple):
    """An array where it lies: `memory` spans its cells, and `steps` are in values."""

    memory: NDArray[np.uint8]
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    steps: tuple[int, ...]
    nodata: bytes | None


def is_lazy(data: object) -> TypeGuard[Array]:
    # Whoever has a Dask array has imported Dask already.
    dask_array = sys.modules.get("dask.array")
    return isinstance(data, getattr(dask_array, "Array", ()))


def one_of(board: object, points: object) -> object:
    if (board is None) == (points is None):
        raise TypeError("give either a board or points=")
    return points if board is None else board


def board(data: object, nodata: float | None = None) -> Board:
    array = _array("board", data)
    if array.shape == (0,):
        array = array.reshape(0, 0)
    check_board(array, nodata)
    if np.ma.is_masked(array) or not _is_readable_in_place(array):
        array, nodata = classified(array, nodata), MISSING
    array, value = np.asarray(array), _stored(nodata, array.dtype)
    steps = tuple(stride // array.itemsize for stride in array.strides)
    nodata_bytes = None if value is None else value.tobytes()
    return Board(_memory(array), array.dtype, array.shape, steps, nodata_bytes)


def check_board(array: NDArray[Any] | Array, nodata: object) -> None:
    _check_dtype("board", array.dtype)
    if array.ndim != 2:
        raise ValueError(
            f"board: is a {array.ndim}-D array of shape {array.shape}, but a board has 2 dimensions"
        )
    if nodata is not None and not isinstance(nodata, _NUMBERS):
        raise TypeError(f"nodata must be a number or None, not {nodata!r}")


def classified(array: NDArray[Any], nodata: float | None) -> NDArray[np.uint8]:
    """A byte a cell: 0, 1 or `MISSING`."""
    values = np.asarray(array)
    if values.dtype == object:
        _check_numbers("board", array)
    is_nan = values != values
    cells: NDArray[np.uint8] = ((values != 0) & ~is_nan).view(np.uint8)
    if (value := _stored(nodata, values.dtype)) is not None:
        cells[is_nan if value != value else values == value] = MISSING
    if np.ma.is_masked(array):
        cells[np.ma.getmask(array)] = MISSING
    return cells


def points(data: object) -> NDArray[np.int64]:
    if isinstance(data, Iterable) and not hasattr(data, "__array__"):
        data = list(data)
    array = _array("points", data)
    if array.shape == (0,):
        array = array.reshape(0, 2)
    check_points(array)
    if np.ma.is_masked(array):
        raise ValueError("points: some coordinates are masked; leave those points out")
    array = np.asarray(array)
    if array.dtype.kind == "f":
        largest = float(np.abs(array).max(initial=0))
        if largest >= 2**53 and not isinstance(data, np.ndarray):
            # NumPy rounds integers that stand beside a float, or that do not fit in one type.
            array = np.asarray(data, dtype=object)
    if not np.can_cast(array.dtype, np.int64):
        _check_coordinates(array)
    return np.require(array, np.int64, "A")


def check_points(array: NDArray[Any] | Array) -> None:
    _check_dtype("points", array.dtype)
    if array.ndim != 2 or array.shape[1] != 2:
        raise ValueError(f"points: must be N pairs of x and y, not an array of shape {array.shape}")


def _check_coordinates(array: NDArray[Any]) -> None:
    if array.dtype == object:
        _check_numbers("points", array)
        is_good = np.vectorize(_is_coordinate, [bool])(array)
    elif array.dtype.kind == "u":
        is_good = array < np.uint64(2**63)
    else:
        wide = array.astype(np.promote_types(array.dtype, np.float32), copy=False)
        is_good = (wide == np.trunc(wide)) & (wide >= -(2.0**63)) & (wide < 2.0**63)
    if not is_good.all():
        row, column = divmod(int(is_good.argmin()), 2)
        raise ValueError(
            f"points, row {row}: a coordinate must be a whole number within i64, "
            f"not {array[row, column]}"
        )


def _is_coordinate(number: float) -> bool:
    whole = _whole(number)
    return whole is not None and -(2**63) <= whole < 2**63


def _whole(number: float) -> int | None:
    try:
        whole = int(number)
    except (OverflowError, ValueError):
        return None
    return whole if whole == number else None


def _array(name: str, data: object) -> NDArray[Any]:
    try:
        array = np.asanyarray(data)
    except ValueError as error:
        raise ValueError(_ragged(name, data) or f"{name}: {error}") from None
    if array.ndim == 0 and array.dtype.kind in "OSU":
        raise TypeError(f"{name}: must be an array or nested lists, not {type(data).__name__}")
    return array


def _ragged(name: str, rows: object) -> str | None:
    if isinstance(rows, list | tuple) and all(isinstance(row, Sized) for row in rows):
        for y, row in enumerate(rows):
            if len(row) != len(rows[0]):
                return f"{name}, row {y}: has a length of {len(row)}, but row 0 has {len(rows[0])}"
    return None


def _check_dtype(name: str, dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "biufO":
        raise TypeError(f"{name}: must hold booleans or real numbers, not {dtype.name}")


def _check_numbers(name: str, array: NDArray[Any]) -> None:
    for (y, _), value in np.ndenumerate(np.ma.filled(array, 0)):
        if not isinstance(value, _NUMBERS):
            raise TypeError(f"{name}, row {y}: must hold booleans or real numbers, not {value!r}")


def _is_readable_in_place(array: NDArray[Any]) -> bool:
    """Not so are objects, long doubles, and the fields of packed records."""
    size = array.itemsize
    is_aligned = array.flags.aligned and all(stride % size == 0 for stride in array.strides)
    return array.dtype != object and size <= 8 and is_aligned


def _stored(nodata: float | None, dtype: np.dtype[Any]) -> NDArray[Any] | None:
    """`nodata` as an array of this type holds it, so that 0.1 matches a float32's 0.1.

    `None` if no value of the type equals it.
    """
    if nodata is None:
        return None
    if dtype.kind in "biu":
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        whole = _whole(nodata)
        return np.array(whole, dtype) if whole is not None and low <= whole <= high else None
    try:
        with np.errstate(over="ignore"):
            value = np.array(nodata, dtype)
    except OverflowError:
        return None
    return None if abs(value) == math.inf and nodata not in (math.inf, -math.inf) else value


def _memory(array: NDArray[Any]) -> NDArray[np.uint8]:
    """The bytes from the array's lowest address to its highest."""
    if array.size == 0:
        return np.empty(0, np.uint8)
    lowest = array[tuple(slice(-1, None) if stride < 0 else slice(1) for stride in array.strides)]
    reaches = ((n - 1) * abs(stride) for n, stride in zip(array.shape, array.strides, strict=True))
    length = sum(reaches) + array.itemsize
    return as_strided(lowest.view(np.uint8), (length,), (1,), writeable=False)
