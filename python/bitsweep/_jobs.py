"""A call's options, as the library's own description of a job or a figure.

A keyword whose name is one of the library's options is passed on, so a new option needs only its
place in a function's signature.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, TypeAlias

from . import _native
from ._native import Job

FilePath: TypeAlias = str | PathLike[str]
# A number of cells, or a distance on the ground such as "250m".
Length: TypeAlias = int | str
Radius: TypeAlias = Length | Sequence[Length]


def has_default_window(job: Job) -> bool:
    usual = Job.of("count", {"edge": "zero"}).options
    names = usual.keys() - Job.of("squares", {}).options.keys() - {"breaks"}
    return all(job.options[name] == usual[name] for name in names)


def is_on_the_ground(job: Job) -> bool:
    """Whether an option is a length or an area, so that the results depend on the map."""
    options = job.options
    sizes = (*options.get("radius", ()), options.get("inner_radius"), *options.get("rule", ()))
    units = ("m", "m2", "m²", "ha")
    return any(str(size).strip().lower().endswith(units) for size in sizes)


def has_nodata_results(job: Job) -> bool:
    """To squares and components, a cell without data is just an empty one."""
    return job.operation not in ("squares", "components")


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
    json: str

    @classmethod
    def of(cls, path: FilePath | None, arguments: Mapping[str, Any]) -> Figure:
        """Takes the style's options from a function's `locals()`. Raises if one is bad."""
        names = json.loads(_native.Style("{}").to_json())
        given = {name: arguments[name] for name in names if arguments.get(name) is not None}
        if "range" in given:
            low, high = ("" if end is None else float(end) for end in given["range"])
            given["range"] = None if low == high == "" else f"{low}:{high}"
        if path is not None and Path(path).suffix.lower() == ".svg":
            given["format"] = "svg"
        figure = cls(path, _native.options_json(given))
        figure.style()
        return figure

    def style(self) -> _native.Style:
        return _native.Style(self.json)

    def numbered(self, number: int) -> Figure:
        """Returns the figure of a stack's board, whose number replaces `{}` in the path."""
        if self.path is None:
            return self
        if "{}" not in fspath(self.path):
            raise ValueError("path: a stack has a figure for each board; put {} for its number")
        return replace(self, path=fspath(self.path).replace("{}", str(number)))

    def result(self, png: bytes) -> Picture | None:
        return Picture(png) if self.path is None else None
