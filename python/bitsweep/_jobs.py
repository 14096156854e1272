"""A call's options, in a form that can be hashed and sent to a worker."""

from dataclasses import dataclass

from . import _native


@dataclass(frozen=True)
class Window:
    radius: int = 1
    shape: str = "box"
    edge: str = "zero"
    include_center: bool = False
    fraction: bool = False


@dataclass(frozen=True)
class Job:
    """Counts in a window or, without one, unit squares."""

    window: Window | None
    backend: str
    verify: bool
    nodata: float | None = None

    def sweep(self) -> _native.Sweep:
        """Raises if an option is bad."""
        if (window := self.window) is None:
            return _native.Sweep.of_squares(self.backend, self.verify)
        return _native.Sweep.of_counts(
            window.radius,
            window.shape,
            window.edge,
            window.include_center,
            window.fraction,
            self.backend,
            self.verify,
        )


@dataclass(frozen=True)
class Look:
    size: int | None
    reduce: str
    colormap: str
    range: tuple[float, float] | None
    scale: str
    title: str | None
    label: str | None

    def style(self) -> _native.Style:
        """Raises if an option is bad."""
        return _native.Style(
            self.size, self.reduce, self.colormap, self.range, self.scale, self.title, self.label
        )


@dataclass(frozen=True, repr=False)
class Picture:
    """A heatmap, which a notebook shows inline. `png` holds the file's bytes."""

    png: bytes

    def _repr_png_(self) -> bytes:
        return self.png

    def __repr__(self) -> str:
        return f"<bitsweep.Picture: a PNG of {len(self.png):,} bytes>"
