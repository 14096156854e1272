"""Turns a caller's array, `set` and `nodata` into what the compiled module reads."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from ._inputs import NUMBERS, as_array, check_dtype, check_numbers, is_lazy, whole_number
from ._notes import warn

if TYPE_CHECKING:
    from dask.array import Array

# The byte for a cell without data, beside 0 for empty and 1 for set.
MISSING = 255


class Position(NamedTuple):
    """Where a map lies: GDAL's geotransform, and its coordinate system as well-known text."""

    transform: tuple[float, ...]
    wkt: str

    def moved(self, rows: int, columns: int) -> Position:
        """The position of the part that starts so many cells on."""
        x, a, b, y, c, d = self.transform
        x, y = x + columns * a + rows * b, y + columns * c + rows * d
        return Position((x, a, b, y, c, d), self.wkt)


class Memory(NamedTuple):
    """An array where it lies. `data` spans it from its lowest address to its highest."""

    data: NDArray[np.uint8]
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class Source(NamedTuple):
    """A board for the compiled module. Rules and nodata are in the command line's syntax."""

    values: Memory
    mask: Memory | None
    rules: tuple[str, ...]
    nodata: str | None
    position: Position | None


@dataclass(frozen=True)
class Reading:
    """How an array's values become cells. It can be hashed and sent to a worker."""

    rules: tuple[str, ...] = ()
    # Each as the array's type holds it.
    nodata: tuple[Any, ...] = ()
    position: Position | None = None

    def moved(self, rows: int, columns: int) -> Reading:
        return replace(self, position=self.position and self.position.moved(rows, columns))

    def source(self, array: NDArray[Any]) -> Source:
        mask, nodata = np.ma.getmask(array), self.nodata
        if not _is_readable_in_place(array.dtype):
            array, nodata = _classified(array, nodata), (MISSING,) if nodata else ()
        return Source(
            _memory(np.asarray(array)),
            _memory(mask) if isinstance(mask, np.ndarray) else None,
            self.rules,
            ",".join(map(_number_text, nodata)) or None,
            self.position,
        )


class Board(NamedTuple):
    array: NDArray[Any] | Array
    reading: Reading
    # Whether `set` was a list of rules, which gives results an axis of layers.
    has_layers: bool


def as_board(data: object, set: object, nodata: object, position: Position | None = None) -> Board:
    array = data if is_lazy(data) else as_array("board", data)
    if array.shape == (0,):
        array = np.empty((0, 0), array.dtype)
    check_dtype("board", array.dtype)
    if array.ndim != 2:
        raise ValueError(
            f"board: is a {array.ndim}-D array of shape {array.shape}, but a board has 2 dimensions"
        )
    if math.isnan(array.size):
        raise ValueError("board: its chunks' sizes are unknown; call compute_chunk_sizes() first")
    rules, has_layers = _rules(set)
    if rules and not _is_readable_in_place(array.dtype):
        raise TypeError(f"board: set= takes integers or floats of up to 64 bits, not {array.dtype}")
    return Board(array, Reading(rules, _held_nodata(nodata, array.dtype), position), has_layers)


def nodata_values(nodata: object) -> list[Any]:
    values = [] if nodata is None else _items(nodata)
    if not all(isinstance(value, NUMBERS) for value in values):
        raise TypeError(f"nodata must be a number, a list of numbers or None, not {nodata!r}")
    return values


def _items(given: object) -> list[Any]:
    """Those of a collection, or else the one thing that it is."""
    if isinstance(given, np.ndarray):
        return list(np.atleast_1d(given))
    return (
        list(given)
        if isinstance(given, Iterable) and not isinstance(given, bytes | str)
        else [given]
    )


def _rules(set: object) -> tuple[tuple[str, ...], bool]:
    """Each rule as text, and whether they came as a list. A list of numbers is one rule."""
    if set is None:
        return (), False
    if getattr(set, "ndim", 0) > 1:
        raise TypeError('set takes values, such as 5 or "41-43", and not an array of cells')
    if isinstance(set, str) or not isinstance(set, Iterable):
        return (_rule(set),), False
    items = _items(set)
    if all(isinstance(item, NUMBERS) for item in items):
        return (_rule(items),), False
    return tuple(map(_rule, items)), True


def _rule(rule: object) -> str:
    if isinstance(rule, str):
        return rule
    values = _items(rule)
    if not all(isinstance(value, NUMBERS) for value in values):
        raise TypeError(f'set must be a number, numbers or text such as "41-43", not {rule!r}')
    if not values:
        raise ValueError("set needs at least one value")
    return ",".join(map(_number_text, sorted(values)))


def _number_text(number: float) -> str:
    return str(int(number)) if isinstance(number, Integral | np.bool_) else repr(float(number))


def _held_nodata(nodata: object, dtype: np.dtype[Any]) -> tuple[Any, ...]:
    held = []
    for value in nodata_values(nodata):
        if (stored := _stored(value, dtype)) is not None:
            held.append(stored[()])
            continue
        hint = "; pass the classes themselves, and choose among them with set="
        warn(
            f"board: holds {dtype.name}, which cannot be {value}, so that nodata marks no cell"
            + (hint if dtype.kind == "b" else "")
        )
    return tuple(held)


def _stored(nodata: float, dtype: np.dtype[Any]) -> NDArray[Any] | None:
    """`nodata` as an array of this type holds it, so that 0.1 matches a float32's 0.1.

    `None` if no value of the type equals it.
    """
    if dtype.kind in "biu":
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        whole = whole_number(nodata)
        return np.array(whole, dtype) if whole is not None and low <= whole <= high else None
    try:
        with np.errstate(over="ignore"):
            value = np.array(nodata, dtype)
    except OverflowError:
        return None
    return None if abs(value) == math.inf and nodata not in (math.inf, -math.inf) else value


def _is_readable_in_place(dtype: np.dtype[Any]) -> bool:
    """Not so are objects and long doubles."""
    return dtype.kind != "O" and dtype.itemsize <= 8


def _classified(array: NDArray[Any], nodata: tuple[Any, ...]) -> NDArray[np.uint8]:
    """A byte a cell: 0, 1 or `MISSING`."""
    if array.dtype == object:
        check_numbers("board", array)
    values = np.asarray(array)
    is_nan = values != values
    cells: NDArray[np.uint8] = ((values != 0) & ~is_nan).view(np.uint8)
    for value in nodata:
        cells[is_nan if value != value else values == value] = MISSING
    return cells


def _memory(array: NDArray[Any]) -> Memory:
    data = np.empty(0, np.uint8)
    if array.size > 0:
        corner = tuple(slice(-1, None) if stride < 0 else slice(1) for stride in array.strides)
        steps = zip(array.shape, array.strides, strict=True)
        length = sum((cells - 1) * abs(stride) for cells, stride in steps) + array.itemsize
        data = as_strided(array[corner].view(np.uint8), (length,), (1,), writeable=False)
    return Memory(data, array.dtype.str, array.shape, array.strides)
