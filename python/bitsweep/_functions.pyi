from collections.abc import Iterable
from os import PathLike
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, Unpack, overload

import numpy as np
from dask.array import Array
from dask.delayed import Delayed
from numpy.typing import ArrayLike, NDArray

from ._jobs import Picture

# Not `Array` itself: where Dask is not installed, that would match every argument.
class _Lazy(Protocol):
    @property
    def numblocks(self) -> object: ...
    def __dask_keys__(self) -> object: ...

_Points: TypeAlias = ArrayLike | Iterable[Iterable[float]]
_Path: TypeAlias = str | PathLike[str]

class _Run(TypedDict, total=False):
    backend: Literal["auto", "gpu", "cpu"]
    verify: bool

class _Count(_Run, total=False):
    radius: int
    shape: Literal["box", "disc", "diamond"]
    edge: Literal["zero", "nearest", "reflect", "mirror", "wrap", "wrap-x"]
    include_center: bool
    nodata: float | None
    fraction: bool

class _Heatmap(_Count, total=False):
    of: Literal["count", "corners"]
    size: int | None
    reduce: Literal["mean", "max"]
    colormap: Literal[
        "viridis",
        "magma",
        "inferno",
        "cividis",
        "turbo",
        "grey",
        "minesweeper",
        "greens",
        "blues",
        "reds",
    ]
    range: tuple[float, float] | None
    scale: Literal["linear", "log"]
    title: str | None
    label: str | None

# A Dask array is array-like too, so the lazy overloads come first.
# mypy: disable-error-code="overload-overlap"
@overload
def count(board: _Lazy, **options: Unpack[_Count]) -> Array: ...
@overload
def count(board: ArrayLike, **options: Unpack[_Count]) -> NDArray[Any]: ...
@overload
def squares(board: _Lazy, *, points: None = None, **options: Unpack[_Run]) -> Array: ...
@overload
def squares(board: ArrayLike, *, points: None = None, **options: Unpack[_Run]) -> int: ...
@overload
def squares(board: None = None, *, points: _Lazy, **options: Unpack[_Run]) -> Array: ...
@overload
def squares(board: None = None, *, points: _Points, **options: Unpack[_Run]) -> int: ...
@overload
def corners(board: _Lazy, *, points: None = None, **options: Unpack[_Run]) -> Array: ...
@overload
def corners(
    board: ArrayLike, *, points: None = None, **options: Unpack[_Run]
) -> NDArray[np.uint8]: ...
@overload
def corners(board: None = None, *, points: _Lazy, **options: Unpack[_Run]) -> Array: ...
@overload
def corners(
    board: None = None, *, points: _Points, **options: Unpack[_Run]
) -> NDArray[np.uint8]: ...
@overload
def heatmap(
    board: _Lazy, path: _Path | None = None, *, points: None = None, **options: Unpack[_Heatmap]
) -> Delayed: ...
@overload
def heatmap(
    board: ArrayLike, path: None = None, *, points: None = None, **options: Unpack[_Heatmap]
) -> Picture: ...
@overload
def heatmap(
    board: ArrayLike, path: _Path, *, points: None = None, **options: Unpack[_Heatmap]
) -> None: ...
@overload
def heatmap(
    board: None = None, *, points: _Lazy, path: _Path | None = None, **options: Unpack[_Heatmap]
) -> Delayed: ...
@overload
def heatmap(
    board: None = None, *, points: _Points, path: None = None, **options: Unpack[_Heatmap]
) -> Picture: ...
@overload
def heatmap(
    board: None = None, *, points: _Points, path: _Path, **options: Unpack[_Heatmap]
) -> None: ...
