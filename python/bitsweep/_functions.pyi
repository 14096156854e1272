from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, TypeVar, Unpack, overload

import numpy as np
from dask.array import Array
from dask.delayed import Delayed
from numpy.typing import ArrayLike, NDArray

from ._jobs import Picture

# Not `Array` or `DataArray` itself: where it is not installed, that would match every argument.
class _Lazy(Protocol):
    @property
    def numblocks(self) -> object: ...
    # A `DataArray` seems to have every attribute, but its name need not be text.
    @property
    def name(self) -> str: ...
    def __dask_keys__(self) -> object: ...

class _Labelled(Protocol):
    @property
    def dims(self) -> object: ...
    @property
    def coords(self) -> object: ...

_DataArray = TypeVar("_DataArray", bound=_Labelled)
_Points: TypeAlias = ArrayLike | Iterable[Iterable[float]]
_Path: TypeAlias = str | PathLike[str]
_Length: TypeAlias = int | str
_Rule: TypeAlias = float | str | Iterable[float]
_Rules: TypeAlias = str | Iterable[str]
_Reduce: TypeAlias = Literal["mean", "max"]

class _Run(TypedDict, total=False):
    nodata: float | Iterable[float] | None
    backend: Literal["auto", "gpu", "cpu"]
    verify: bool

class _Squares(_Run, total=False):
    set: _Rule | None

class _Blocks(TypedDict, total=False):
    block: _Length | None
    reduce: _Reduce

class _Out(TypedDict, total=False):
    out: NDArray[Any] | None

class _SquaresOfPoints(_Squares, total=False):
    cell: float | None

class _CornerCells(_SquaresOfPoints, _Out): ...
class _Corners(_CornerCells, _Blocks): ...

class _Footprint(TypedDict, total=False):
    shape: Literal["box", "disc", "diamond"]
    edge: Literal["zero", "nearest", "reflect", "mirror", "wrap", "wrap-x"]
    include_center: bool
    inner_radius: _Length | None
    footprint: ArrayLike | None

class _Filter(_Squares, _Footprint, _Out, total=False):
    radius: _Length
    steps: int
    connectivity: Literal[4, 8]

class _Game(_Squares, total=False):
    edge: Literal["zero", "wrap", "wrap-x"]

class _Components(_Game, total=False):
    connectivity: Literal[4, 8]
    openings: bool

class _Label(_Components, _Out, total=False):
    value: Literal["label", "size"]

class _Layers(_Run, _Footprint, total=False):
    set: _Rule | Iterable[_Rule] | None
    radius: _Length | Sequence[_Length]
    fraction: bool
    percent: bool
    only_set: bool
    cell: float | None
    distinct: bool

class _Count(_Layers, _Blocks, _Out): ...

class _Heatmap(_Layers, total=False):
    of: Literal["count", "corners"]
    size: int | None
    reduce: _Reduce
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
    range: tuple[float | None, float | None] | None
    scale: Literal["linear", "log"]
    breaks: Iterable[float]
    class_names: Sequence[str]
    class_colors: Sequence[str]
    title: str | None
    subtitle: str | None
    label: str | None
    bare: bool

def generate(
    shape: Iterable[int],
    *,
    density: float | None = None,
    mines: int | None = None,
    seed: int = 0,
    pattern: Literal["uniform", "clustered"] = "uniform",
) -> NDArray[np.bool_]: ...

# A type seldom says how many axes an array has, so a number or a picture is that of one board.
# A Dask array and a `DataArray` are array-like too, so their overloads come first.
# mypy: disable-error-code="overload-overlap"
@overload
def count(board: _Lazy, *, points: None = None, **options: Unpack[_Count]) -> Array: ...
@overload
def count(board: _DataArray, *, points: None = None, **options: Unpack[_Count]) -> _DataArray: ...
@overload
def count(board: ArrayLike, *, points: None = None, **options: Unpack[_Count]) -> NDArray[Any]: ...
@overload
def count(board: None = None, *, points: _Lazy, **options: Unpack[_Count]) -> Array: ...
@overload
def count(board: None = None, *, points: _Points, **options: Unpack[_Count]) -> NDArray[Any]: ...
@overload
def filter(board: _Lazy, rule: _Rules, **options: Unpack[_Filter]) -> Array: ...
@overload
def filter(board: _DataArray, rule: _Rules, **options: Unpack[_Filter]) -> _DataArray: ...
@overload
def filter(board: ArrayLike, rule: _Rules, **options: Unpack[_Filter]) -> NDArray[np.bool_]: ...
@overload
def label(board: _Lazy, **options: Unpack[_Label]) -> Array: ...
@overload
def label(board: _DataArray, **options: Unpack[_Label]) -> _DataArray: ...
@overload
def label(board: ArrayLike, **options: Unpack[_Label]) -> NDArray[np.uint32]: ...
@overload
def components(board: _Lazy, **options: Unpack[_Components]) -> Delayed: ...
@overload
def components(board: ArrayLike, **options: Unpack[_Components]) -> dict[str, NDArray[Any]]: ...
@overload
def three_bv(board: _Lazy, **options: Unpack[_Game]) -> Array: ...
@overload
def three_bv(board: ArrayLike, **options: Unpack[_Game]) -> int: ...
@overload
def squares(board: _Lazy, *, points: None = None, **options: Unpack[_SquaresOfPoints]) -> Array: ...
@overload
def squares(
    board: ArrayLike, *, points: None = None, **options: Unpack[_SquaresOfPoints]
) -> int: ...
@overload
def squares(board: None = None, *, points: _Lazy, **options: Unpack[_SquaresOfPoints]) -> Array: ...
@overload
def squares(board: None = None, *, points: _Points, **options: Unpack[_SquaresOfPoints]) -> int: ...
@overload
def corners(board: _Lazy, *, points: None = None, **options: Unpack[_Corners]) -> Array: ...
@overload
def corners(board: None = None, *, points: _Lazy, **options: Unpack[_Corners]) -> Array: ...
@overload
def corners(
    board: _DataArray, *, points: None = None, **options: Unpack[_Corners]
) -> _DataArray: ...
@overload
def corners(
    board: ArrayLike, *, block: _Length, reduce: _Reduce = "mean", **options: Unpack[_CornerCells]
) -> NDArray[np.float32]: ...
@overload
def corners(
    *, points: _Points, block: _Length, reduce: _Reduce = "mean", **options: Unpack[_CornerCells]
) -> NDArray[np.float32]: ...
@overload
def corners(
    board: ArrayLike, *, points: None = None, **options: Unpack[_Corners]
) -> NDArray[np.uint8]: ...
@overload
def corners(
    board: None = None, *, points: _Points, **options: Unpack[_Corners]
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
