"""What version 0.1.0 promised: each function's arguments, with their places and defaults."""

import inspect

import pytest

import bitsweep

REQUIRED = inspect.Parameter.empty
RUN = {"backend": "auto", "verify": False}
WINDOW = {
    "radius": 1,
    "shape": "box",
    "edge": "zero",
    "include_center": False,
    "nodata": None,
    "fraction": False,
}
LOOK = {"of": "count", "size": None, "reduce": "mean", "colormap": "viridis", "range": None}


@pytest.mark.parametrize(
    ("name", "by_place", "by_name"),
    [
        ("count", {"board": REQUIRED}, WINDOW | RUN),
        ("squares", {"board": None}, {"points": None} | RUN),
        ("corners", {"board": None}, {"points": None} | RUN),
        ("heatmap", {"board": None, "path": None}, {"points": None} | WINDOW | LOOK | RUN),
        ("devices", {}, {}),
        ("Picture", {"png": REQUIRED}, {}),
    ],
)
def test_released_arguments_keep_their_places_and_defaults(name, by_place, by_name):
    parameters = dict(inspect.signature(getattr(bitsweep, name)).parameters)
    assert list(parameters)[: len(by_place)] == list(by_place)
    assert all(parameters[key].kind is inspect.Parameter.POSITIONAL_OR_KEYWORD for key in by_place)
    for key, default in (by_place | by_name).items():
        assert parameters.pop(key).default == default
    assert all(added.default is not REQUIRED for added in parameters.values())


def test_a_star_import_brings_no_new_name():
    assert bitsweep.__all__ == ["Picture", "corners", "count", "devices", "heatmap", "squares"]
