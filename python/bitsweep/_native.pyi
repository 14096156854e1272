from collections.abc import Sequence
from os import PathLike
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ._boards import Source
from ._devices import Adapter

__all__ = ["VERSION", "Outline", "Style", "Sweep", "devices", "note_pairs", "point_columns"]

_Source: TypeAlias = Source | NDArray[np.int64]
_Path: TypeAlias = str | PathLike[str] | None
# Rows, then columns.
_Size: TypeAlias = tuple[int, int]

VERSION: str

def devices() -> tuple[list[Adapter], str, int]: ...
def note_pairs(only_zero_and_one: bool) -> None: ...
def point_columns(names: Sequence[str]) -> tuple[int, int] | None: ...

@final
class Style:
    def __new__(
        cls,
        size: int | None,
        reduce: str,
        colormap: str,
        range: tuple[float, float] | None,
        scale: str,
        breaks: Sequence[float],
        title: str | None,
        label: str | None,
        bare: bool,
        svg: bool,
    ) -> Style: ...

@final
class Outline:
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def layers(self) -> list[str]: ...
    @property
    def reach(self) -> _Size: ...
    def block(self, side: int | str) -> _Size: ...
    def figure_block(self, style: Style) -> _Size | None: ...
    def draw(self, style: Style, sums: NDArray[np.uint64], path: _Path) -> bytes: ...
    def pass_on_notes(self) -> None: ...

@final
class Sweep:
    @staticmethod
    def of_counts(
        radii: Sequence[int | str],
        shape: str,
        edge: str,
        include_center: bool,
        fraction: bool,
        percent: bool,
        only_set: bool,
    ) -> Sweep: ...
    @staticmethod
    def of_filter(
        radii: Sequence[int | str],
        shape: str,
        edge: str,
        include_center: bool,
        rules: Sequence[str],
        steps: int,
    ) -> Sweep: ...
    @staticmethod
    def of_squares() -> Sweep: ...
    def on(self, backend: str, verify: bool) -> Sweep: ...
    def within(self, top: int, left: int, height: int, width: int) -> Sweep: ...
    def outline(self, source: _Source) -> Outline: ...
    def grid(self, source: _Source, dtype: np.dtype[Any]) -> NDArray[Any]: ...
    def blocks(self, source: _Source, block: _Size, reduce: str) -> NDArray[np.float32]: ...
    def sums(self, source: _Source, block: _Size) -> NDArray[np.uint64]: ...
    def squares(self, source: _Source) -> int: ...
    def heatmap(self, source: _Source, style: Style, path: _Path) -> bytes: ...
