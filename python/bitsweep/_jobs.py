"""A call's options, in a form that can be hashed and sent to a worker."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np

from . import _native

FilePath: TypeAlias = str | PathLike[str]
# So many cells, or a distance on the ground such as "250m".
Length: TypeAlias = int | str
Radius: TypeAlias = Length | Sequence[Length]


@dataclass(frozen=True)
class Window:
    radii: tuple[Length, ...] = (1,)
    shape: str = "box"
    edge: str = "zero"
    include_center: bool = False
    fraction: bool = False
    percent: bool = False
    only_set: bool = False


def radii(radius: Radius) -> tuple[Length, ...]:
    listed = cast(Sequence[Length], radius if np.ndim(radius) > 0 else [radius])
    if len(listed) == 0:
        raise ValueError("radius needs at least one value")
    return tuple(listed)


@dataclass(frozen=True)
class Job:
    """Counts in a window; with rules, a filter; and without a window, unit squares."""

    window: Window | None
    backend: str
    verify: bool
    rules: tuple[str, ...] | None = None
    steps: int = 1

    def sweep(self) -> _native.Sweep:
        """Raises if an option is bad."""
        if (window := self.window) is None:
            return _native.Sweep.of_squares().on(self.backend, self.verify)
        footprint = window.radii, window.shape, window.edge, window.include_center
        if self.rules is None:
            measure = window.fraction, window.percent, window.only_set
            return _native.Sweep.of_counts(*footprint, *measure).on(self.backend, self.verify)
        sweep = _native.Sweep.of_filter(*footprint, self.rules, self.steps)
        return sweep.on(self.backend, self.verify)

    def is_on_the_ground(self) -> bool:
        """Whether a radius is a length such as "250m", so that the window depends on the map."""
        radii = () if self.window is None else self.window.radii
        return any(isinstance(radius, str) and radius.strip().endswith("m") for radius in radii)


@dataclass(frozen=True, repr=False)
class Picture:
    """A heatmap, which a notebook shows inline. `png` holds the file's bytes."""

    png: bytes

    def _repr_png_(self) -> bytes:
        return self.png

    def __repr__(self) -> str:
        return f"<bitsweep.Picture: a PNG of {len(self.png):,} bytes>"


@dataclass(frozen=True)
class Figure:
    """How a heatmap looks, and the file that it goes to."""

    path: FilePath | None
    size: int | None
    reduce: str
    colormap: str
    range: tuple[float, float] | None
    scale: str
    breaks: tuple[float, ...]
    title: str | None
    label: str | None
    bare: bool

    def style(self) -> _native.Style:
        """Raises if an option is bad."""
        colours = self.colormap, self.range, self.scale, self.breaks
        is_svg = self.path is not None and Path(self.path).suffix.lower() == ".svg"
        return _native.Style(
            self.size, self.reduce, *colours, self.title, self.label, self.bare, is_svg
        )

    def result(self, png: bytes) -> Picture | None:
        return Picture(png) if self.path is None else None
