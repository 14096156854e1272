"""Turns a caller's array, `set` and `nodata` into what the compiled module reads."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from . import _native
from ._inputs import NUMBERS, as_array, check_dtype, check_numbers, is_lazy, whole_number
from ._notes import warn

if TYPE_CHECKING:
    from dask.array import Array

# The byte for a cell without data, beside 0 for empty and 1 for set.
MISSING = 255


class Position(NamedTuple):
    """A map's location: GDAL's geotransform, and the coordinate system as text."""

    transform: tuple[float, ...]
    crs: str


class ChunkOf(NamedTuple):
    """The board that an array is a chunk of, and the row and column of the chunk's first cell."""

    shape: tuple[int, ...]
    corner: tuple[int, int]


class Source(NamedTuple):
    """A board for the compiled module. Rules and nodata are in the command line's syntax."""

    values: NDArray[Any]
    mask: NDArray[Any] | None
    rules: tuple[str, ...]
    nodata: str | None
    declared_nodata: str | None
    scaling: tuple[float, float] | None
    chunk_of: ChunkOf | None
    position: Position | None


@dataclass(frozen=True)
class Attributes:
    """Metadata that an array declares about its values, like a file's header."""

    nodata: tuple[Any, ...] = ()
    # The minimum and maximum valid values.
    valid_range: tuple[float, float] | None = None
    # The scale and offset that have not yet been applied to the values.
    scaling: tuple[float, float] | None = None


@dataclass(frozen=True)
class Reading:
    """How an array's values become cells. It can be hashed and sent to a worker."""

    rules: tuple[str, ...] = ()
    # Converted to the array's dtype. If not None, they override the declared values.
    nodata: tuple[Any, ...] | None = None
    position: Position | None = None
    attributes: Attributes = Attributes()

    def marks_nodata(self) -> bool:
        metadata = self.attributes
        return bool(metadata.nodata or metadata.valid_range if self.nodata is None else self.nodata)

    def source(self, array: NDArray[Any], chunk_of: ChunkOf | None = None) -> Source:
        mask = np.ma.getmask(array)
        values = np.asarray(array)
        given = self.nodata
        declared = self.attributes.nodata
        if given is None and self.attributes.valid_range is not None:
            minimum, maximum = self.attributes.valid_range
            mask = mask | (values < minimum) | (values > maximum)
        if not _is_readable_in_place(array.dtype):
            values = _to_cells(array, declared if given is None else given)
            given = (MISSING,) if self.marks_nodata() else given
            declared = ()
        return Source(
            values,
            mask if isinstance(mask, np.ndarray) else None,
            self.rules,
            None if given is None else _list_text(given) or "none",
            _list_text(declared) or None,
            self.attributes.scaling,
            chunk_of,
            self.position,
        )


class Board(NamedTuple):
    array: NDArray[Any] | Array
    reading: Reading
    # Whether `set` was a list of rules, which gives results an axis of layers.
    has_layers: bool


def as_board(
    data: object,
    set: object,
    nodata: object,
    position: Position | None = None,
    attributes: Attributes | None = None,
) -> Board:
    array = data if is_lazy(data) else as_array("board", data)
    if array.shape == (0,):
        array = np.empty((0, 0), array.dtype)
    check_dtype("board", array.dtype)
    if array.ndim < 2:
        raise ValueError(
            f"board: is a {array.ndim}-D array of shape {array.shape}, but a board has 2 dimensions"
        )
    if array.ndim == 3 and array.shape[2] in (1, 3, 4) and min(array.shape[:2]) > 8:
        warn(
            f"board: the shape {array.shape} is read as a stack of {array.shape[0]} narrow boards; "
            "if it is a picture, choose a channel, as with picture[..., 0]"
        )
    if math.isnan(array.size):
        raise ValueError("board: its chunks' sizes are unknown; call compute_chunk_sizes() first")
    rules, has_layers = _rules(set)
    if rules and not _is_readable_in_place(array.dtype):
        raise TypeError(f"board: set= takes integers or floats of up to 64 bits, not {array.dtype}")
    metadata = attributes or Attributes()
    nodata = None if nodata is None else nodata_values(nodata)
    # An empty list disables nodata. A list that matches nothing keeps the declared values.
    given = () if nodata == [] else _representable_nodata(nodata, array.dtype) or None
    metadata = replace(
        metadata,
        nodata=_representable_nodata(metadata.nodata, array.dtype) if given is None else (),
    )
    return Board(array, Reading(rules, given, position, metadata), has_layers)


def nodata_values(nodata: object) -> list[Any]:
    values = [] if nodata is None else _items(nodata)
    if not all(isinstance(value, NUMBERS) for value in values):
        raise TypeError(f"nodata must be a number, a list of numbers or None, not {nodata!r}")
    return values


def _items(given: object) -> list[Any]:
    """Returns the items of a collection, or a list of the single value."""
    if isinstance(given, np.ndarray):
        return list(np.atleast_1d(given))
    return (
        list(given)
        if isinstance(given, Iterable) and not isinstance(given, bytes | str)
        else [given]
    )


def _rules(set: object) -> tuple[tuple[str, ...], bool]:
    """Returns each rule as text, and whether `set` was a list of rules.

    A list of numbers is a single rule.
    """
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
    return _list_text(sorted(values))


def _number_text(number: float) -> str:
    return str(int(number)) if isinstance(number, Integral | np.bool_) else repr(float(number))


def _list_text(numbers: Iterable[float]) -> str:
    return ",".join(map(_number_text, numbers))


def _representable_nodata(nodata: object, dtype: np.dtype[Any]) -> tuple[Any, ...]:
    representable = []
    for value in nodata_values(nodata):
        if (stored := _cast(value, dtype)) is not None:
            representable.append(stored[()])
            continue
        hint = "; pass the classes themselves, and choose among them with set="
        warn(
            f"board: holds {dtype.name}, which cannot be {value}, so that nodata marks no cell"
            + (hint if dtype.kind == "b" else "")
        )
    return tuple(representable)


def _cast(nodata: float, dtype: np.dtype[Any]) -> NDArray[Any] | None:
    """Converts `nodata` to `dtype`, so that 0.1 matches a float32's 0.1.

    Returns `None` if `dtype` cannot represent it.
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
    """The compiled module cannot read objects or long doubles."""
    return dtype.kind != "O" and dtype.itemsize <= 8


def _to_cells(array: NDArray[Any], nodata: tuple[Any, ...]) -> NDArray[np.float16]:
    """Converts each value to 0, 1, NaN or `MISSING`."""
    if array.dtype == object:
        check_numbers("board", array)
    values = np.asarray(array)
    cells: NDArray[np.float16] = (values != 0).astype(np.float16)
    is_nan = values != values
    cells[is_nan] = math.nan
    for value in nodata:
        cells[is_nan if value != value else values == value] = MISSING
    return cells


def bytes_and_strides(array: NDArray[Any]) -> tuple[NDArray[np.uint8], tuple[int, int]]:
    """Lets the compiled module read an array that is not in C order.

    Returns its memory from the lowest address to the highest, and the strides across and down. A
    stack is copied unless its rows are evenly spaced. An empty one gets one board of zeros.
    """
    if array.size == 0:
        return np.zeros(array.itemsize, np.uint8), (0, 0)
    rows = array.reshape(-1, array.shape[-1])
    corner = tuple(slice(-1, None) if stride < 0 else slice(1) for stride in rows.strides)
    axes = zip(rows.shape, rows.strides, strict=True)
    length = sum((cells - 1) * abs(stride) for cells, stride in axes) + rows.itemsize
    data = as_strided(rows[corner].view(np.uint8), (length,), (1,), writeable=False)
    return data, (rows.strides[1], rows.strides[0])


def footprint_json(given: object) -> str:
    """Returns a drawn window as a job stores it."""
    cells = as_array("footprint", given)
    check_dtype("footprint", cells.dtype)
    if cells.ndim != 2:
        raise ValueError(f"footprint: has {cells.ndim} dimensions, but a window has 2")
    job = json.loads(_native.job_with_footprint(Reading().source(cells)))
    return json.dumps(job["footprint"])
