"""A call's options, as the library's own description of a job or a figure.

A keyword whose name is one of the library's options is passed on, so a new option needs only its
place in a function's signature.
"""

from __future__ import annotations

import functools
import json
import math
import operator
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from . import _native
from ._boards import Reading
from ._inputs import as_array, check_dtype

FilePath: TypeAlias = str | PathLike[str]
# A number of cells, or a distance on the ground such as "250m".
Length: TypeAlias = int | str
Radius: TypeAlias = Length | Sequence[Length]


def length(name: str, given: SupportsIndex | str) -> Length:
    if isinstance(given, str):
        return given
    try:
        cells = operator.index(given)
    except TypeError:
        raise TypeError(f"the {name} must be an integer, not {given!r}") from None
    if not 0 <= cells < 2**32:
        raise ValueError(f"a {name} of {cells} is {'negative' if cells < 0 else 'too large'}")
    return cells


def _json_value(name: str, value: object) -> object:
    if type(value) in (str, int, bool, dict):
        return value
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}")
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, Iterable):
        return [_json_value(name, item) for item in value]
    raise TypeError(f"{name} cannot be {value!r}")


def _footprint(given: object) -> object:
    """Returns a drawn window as a job stores it."""
    cells = as_array("footprint", given)
    check_dtype("footprint", cells.dtype)
    if cells.ndim != 2:
        raise ValueError(f"footprint: has {cells.ndim} dimensions, but a window has 2")
    return json.loads(_native.job_with_footprint(Reading().source(cells)))["footprint"]


# Parsing a job takes longer than running it on a small board.
_sweep = functools.lru_cache(64)(_native.Sweep)


def _read_defaults(operation: str) -> dict[str, Any]:
    """Every option of an operation, with its default."""
    options: dict[str, Any] = json.loads(_native.Sweep(json.dumps({"job": operation})).to_json())
    return options


_defaults = functools.cache(_read_defaults)


@dataclass(frozen=True)
class Job:
    """An operation and its options, which can be sent to a worker."""

    options: Mapping[str, Any]

    @classmethod
    def of(cls, operation: str, arguments: Mapping[str, Any]) -> Job:
        """Takes the operation's options from a function's `locals()`."""
        given = {name: arguments[name] for name in _defaults(operation) if name in arguments}
        if "radius" in given:
            radii = given["radius"] if np.ndim(given["radius"]) > 0 else [given["radius"]]
            given["radius"] = [length("radius", radius) for radius in radii]
        if (inner_radius := given.pop("inner_radius", None)) is not None:
            given["inner_radius"] = length("inner radius", inner_radius)
        if (footprint := given.pop("footprint", None)) is not None:
            given["footprint"] = _footprint(footprint)
        given["job"] = operation
        return cls({name: _json_value(name, value) for name, value in given.items()})

    @property
    def operation(self) -> str:
        return str(self.options["job"])

    def changed(self, **options: object) -> Job:
        return Job({**self.options, **options})

    def sweep(self) -> _native.Sweep:
        """Raises if an option is bad."""
        return _sweep(json.dumps(self.options))

    def has_default_window(self) -> bool:
        usual = _defaults("count") | {"edge": "zero"}
        names = self.options.keys() - _defaults("squares").keys() - {"breaks"}
        return all(self.options[name] == usual[name] for name in names)

    def is_on_the_ground(self) -> bool:
        """Whether an option is a length or an area, so that the results depend on the map."""
        options = self.options
        sizes = (*options.get("radius", ()), options.get("inner_radius"), *options.get("rule", ()))
        units = ("m", "m2", "m²", "ha")
        return any(str(size).strip().lower().endswith(units) for size in sizes)

    def has_nodata_results(self) -> bool:
        """To squares and components, a cell without data is just an empty one."""
        return self.operation not in ("squares", "components")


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
    options: Mapping[str, object]

    @classmethod
    def of(cls, path: FilePath | None, arguments: Mapping[str, Any]) -> Figure:
        """Takes the style's options from a function's `locals()`. Raises if one is bad."""
        names = json.loads(_native.Style("{}").to_json())
        given = {name: arguments[name] for name in names if arguments.get(name) is not None}
        if "range" in given:
            low, high = map(float, given["range"])
            given["range"] = f"{low}:{high}"
        if path is not None and Path(path).suffix.lower() == ".svg":
            given["format"] = "svg"
        figure = cls(path, {name: _json_value(name, value) for name, value in given.items()})
        figure.style()
        return figure

    def style(self) -> _native.Style:
        return _native.Style(json.dumps(self.options))

    def result(self, png: bytes) -> Picture | None:
        return Picture(png) if self.path is None else None
