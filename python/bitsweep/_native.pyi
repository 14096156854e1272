from collections.abc import Iterator
from os import PathLike
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ._devices import Adapter
from ._inputs import Board

__all__ = ["VERSION", "Style", "Sweep", "devices"]

_Source: TypeAlias = Board | NDArray[np.int64] | Iterator[bytes]
_Region: TypeAlias = tuple[int, int, int, int]

VERSION: str

def devices() -> tuple[list[Adapter], str, int]: ...

@final
class Style:
    def __new__(
        cls,
        size: int | None,
        reduce: str,
        colormap: str,
        range: tuple[float, float] | None,
        scale: str,
        title: str | None,
        label: str | None,
    ) -> Style: ...

@final
class Sweep:
    @staticmethod
    def of_counts(
        radius: int,
        shape: str,
        edge: str,
        include_center: bool,
        fraction: bool,
        backend: str,
        verify: bool,
    ) -> Sweep: ...
    @staticmethod
    def of_squares(backend: str, verify: bool) -> Sweep: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    def grid(self, source: _Source, region: _Region | None = None) -> NDArray[Any]: ...
    def squares(self, source: _Source, region: _Region | None = None) -> int: ...
    def heatmap(self, source: _Source, style: Style, path: str | PathLike[str] | None) -> bytes: ...
