"""Shared by boards and points: detects an argument's type, and converts it to an array."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Sequence, Sized
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from dask.array import Array
    from typing_extensions import TypeIs
    from xarray import DataArray

NUMBERS = (Real, Decimal, np.bool_)


def is_lazy(data: object) -> TypeIs[Array]:
    # Avoids importing Dask: a caller with a Dask array has already imported it.
    dask_array = sys.modules.get("dask.array")
    return isinstance(data, getattr(dask_array, "Array", ()))


def is_labelled(data: object) -> TypeIs[DataArray]:
    return isinstance(data, getattr(sys.modules.get("xarray"), "DataArray", ()))


def is_plain(data: object) -> TypeIs[NDArray[Any]]:
    """Whether it is one board of booleans or integers, with no mask and no attributes."""
    return type(data) is np.ndarray and data.ndim == 2 and data.dtype.kind in "bui"


class Frame(Protocol):
    """A table with named columns, as pandas and Polars have."""

    @property
    def columns(self) -> Sequence[Hashable]: ...
    def __getitem__(self, name: Hashable, /) -> ArrayLike: ...


def is_frame(data: object) -> TypeIs[Frame]:
    return hasattr(type(data), "columns") and hasattr(data, "__array__")


def as_array(name: str, data: object) -> NDArray[Any]:
    try:
        array = np.asanyarray(data)
    except ValueError as error:
        raise ValueError(_ragged_row_message(name, data) or f"{name}: {error}") from None
    if array.ndim == 0 and array.dtype.kind in "OSU":
        raise TypeError(f"{name}: must be an array or nested lists, not {type(data).__name__}")
    return array


def _ragged_row_message(name: str, rows: object) -> str | None:
    if isinstance(rows, list | tuple) and all(isinstance(row, Sized) for row in rows):
        for y, row in enumerate(rows):
            if len(row) != len(rows[0]):
                return f"{name}, row {y}: has a length of {len(row)}, but row 0 has {len(rows[0])}"
    return None


def check_dtype(name: str, dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "biufO":
        raise TypeError(f"{name}: must hold booleans or real numbers, not {dtype.name}")


def check_numbers(name: str, array: NDArray[Any]) -> None:
    for (*_, y, _), value in np.ndenumerate(np.ma.filled(array, 0)):
        if not isinstance(value, NUMBERS):
            raise TypeError(f"{name}, row {y}: must hold booleans or real numbers, not {value!r}")


def whole_number(number: float) -> int | None:
    try:
        whole = int(number)
    except (OverflowError, ValueError):
        return None
    return whole if whole == number else None
