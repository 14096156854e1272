"""The Python programs and signatures in the user docs of release 0.2.0, with smaller boards.

A program here may change only by an upgrade step that CHANGELOG.md gives.
"""

import inspect

import dask.array as da
import numpy as np
import oracle
import pytest
import rasterio
import rioxarray
from distributed import Client
from oracle import assert_same, random_board

import bitsweep

REQUIRED = inspect.Parameter.empty
SHARED = {"set": None, "nodata": None, "backend": "auto", "verify": False}
WINDOW = {"radius": 1, "shape": "box", "edge": "zero", "include_center": False}
COUNT = WINDOW | {"fraction": False, "percent": False, "only_set": False}
BLOCKS = {"block": None, "reduce": "mean"}
POINTS = {"points": None}
FIGURE = {
    "of": "count",
    "size": None,
    "reduce": "mean",
    "colormap": "viridis",
    "range": None,
    "scale": "linear",
    "breaks": (),
    "title": None,
    "label": None,
    "bare": False,
}


@pytest.mark.parametrize(
    ("name", "positional", "keywords"),
    [
        ("count", {"board": None}, SHARED | COUNT | BLOCKS),
        ("filter", {"board": REQUIRED, "rule": REQUIRED}, SHARED | WINDOW | {"steps": 1}),
        ("squares", {"board": None}, SHARED | POINTS),
        ("corners", {"board": None}, SHARED | POINTS | BLOCKS),
        ("heatmap", {"board": None, "path": None}, SHARED | POINTS | COUNT | FIGURE),
        ("devices", {}, {}),
        ("Picture", {"png": REQUIRED}, {}),
    ],
)
def test_released_arguments_keep_their_positions_and_defaults(name, positional, keywords):
    parameters = dict(inspect.signature(getattr(bitsweep, name)).parameters)
    assert list(parameters)[: len(positional)] == list(positional)
    for key in positional:
        assert parameters[key].kind is inspect.Parameter.POSITIONAL_OR_KEYWORD
    for key, default in (positional | keywords).items():
        assert parameters.pop(key).default == default
    assert all(added.default is not REQUIRED for added in parameters.values())


def test_a_star_import_brings_no_new_name():
    assert bitsweep.__all__ == ["Picture", "corners", "count", "devices", "heatmap", "squares"]


def test_the_first_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    board = np.random.default_rng(7).random((80, 120)) < 0.2
    counts = bitsweep.count(board)
    cover = bitsweep.count(board, radius=50, shape="disc", percent=True)
    later = bitsweep.filter(board, "B3/S23", steps=100)
    total = bitsweep.squares(board)
    bitsweep.heatmap(board, "counts.png")

    assert_same(counts, oracle.count(board))
    assert_same(cover, oracle.count(board, radius=50, shape="disc", percent=True))
    assert_same(later, oracle.life(board, 100))
    assert type(total) is int
    assert total == oracle.squares(board)
    assert (tmp_path / "counts.png").read_bytes().startswith(b"\x89PNG")


def test_the_example_of_classes():
    classes = np.array([[5, 5, 255, 255]], np.uint8)
    share = bitsweep.count(classes, set=5, nodata=255, include_center=True, percent=True)
    assert share.tolist() == [[100, 100, 255, 255]]


@pytest.mark.parametrize(
    ("rule", "values"),
    [
        ([41, 42, 43], [41, 42, 43]),
        ("41-43,90", [41, 42, 43, 90]),
        (">=1,<100", [5, 41, 42, 43, 90]),
    ],
)
def test_the_forms_of_set(rule, values):
    board = random_board(9, 12, [0, 5, 41, 42, 43, 90, 100])
    assert_same(bitsweep.count(board, set=rule), oracle.count(board, set=values))


def test_lists_make_layers_by_rule_and_then_by_radius():
    board = random_board(9, 12, [0, 41, 42, 90])
    layers = [oracle.count(board, radius, set=s) for s in ([41, 42], [90]) for radius in (1, 2)]
    for rules in (["41-43", "90"], [[41, 42], [90]]):
        assert_same(bitsweep.count(board, set=rules, radius=[1, 2]), np.stack(layers))


def test_the_examples_in_the_docstrings():
    board = [[1, 0, 0], [0, 1, 0]]
    assert_same(bitsweep.count(board), np.uint8([[1, 2, 1], [2, 1, 1]]))
    share = bitsweep.count(
        [[41, 42, 11, 255]], set="41-43", nodata=255, include_center=True, percent=True
    )
    assert_same(share, np.uint8([[100, 67, 50, 255]]))
    blinker = bitsweep.filter([[0, 0, 0], [1, 1, 1], [0, 0, 0]], "B3/S23")
    assert blinker.astype(int).tolist() == [[0, 1, 0]] * 3
    assert bitsweep.squares([[1, 1, 1], [1, 1, 1]]) == 2
    assert bitsweep.squares(points=[(-1, -1), (-1, 0), (0, -1), (0, 0), (10**18, 5)]) == 1
    assert_same(bitsweep.corners([[1, 1, 1], [1, 1, 1]]), np.uint8([[1, 2, 1]] * 2))
    assert bitsweep.heatmap(board, colormap="minesweeper").png[1:4] == b"PNG"
    assert bitsweep.devices()["cpu"]["threads"] >= 1


def test_the_other_calls_in_the_table_of_functions(tmp_path):
    points = np.array([[5, -1], [5, 0], [6, -1], [6, 0], [7, 0]])
    assert_same(bitsweep.corners(points=points), np.uint8([[1, 1, 0], [1, 1, 0]]))
    assert isinstance(bitsweep.heatmap(points=points, of="corners"), bitsweep.Picture)
    assert bitsweep.heatmap([[1, 0, 0]], tmp_path / "counts.svg") is None
    assert b"<svg" in (tmp_path / "counts.svg").read_bytes()
    devices = bitsweep.devices()
    assert devices["cpu"].keys() >= {"simd", "threads"}
    for adapter in devices["adapters"]:
        assert adapter.keys() >= {"name", "type", "software", "api", "driver"}


def test_a_board_of_two_columns_with_the_changelogs_upgrade_step():
    assert bitsweep.squares(board=[[1, 1], [1, 1], [1, 1]]) == 2


def test_the_xarray_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    classes = random_board(30, 40, [11, 41, 42, 43, 90, 255])
    position = {"crs": "EPSG:32612", "transform": rasterio.Affine(50, 0, 3e5, 0, -50, 4.1e6)}
    layout = {"width": 40, "height": 30, "count": 1, "dtype": "uint8", "nodata": 255}
    with rasterio.open("landcover.tif", "w", **layout, **position) as file:
        file.write(classes, 1)

    land = rioxarray.open_rasterio("landcover.tif", chunks=4096)
    density = bitsweep.count(
        land, set="41-43", radius=["100m", "250m", "1km"], shape="disc", percent=True
    )
    density.rio.to_raster("density.tif")

    assert density.layer.values[1] == "41-43, radius 250m"
    options = {"set": [41, 42, 43], "nodata": 255, "shape": "disc", "percent": True}
    expected = [oracle.count(classes, radius, **options) for radius in (2, 5, 20)]
    with rasterio.open("density.tif") as file:
        assert_same(file.read(), np.stack(expected))
        assert file.nodata == 255
        assert {"crs": file.crs, "transform": file.transform} == position


def test_the_dask_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    board = random_board(40, 240, [0, 5, 5, 255])
    da.from_array(board, chunks=(40, 120)).to_zarr("classes.zarr")

    # The example has a plain `Client()`. This one is smaller, and takes no fixed port.
    scheduler = {"dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=1, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=scheduler):
        classes = da.from_zarr("classes.zarr")
        cover = bitsweep.count(classes, set=5, nodata=255, radius=100, shape="disc", fraction=True)
        cover.to_zarr("cover.zarr")
        total = bitsweep.squares(classes, set=5).compute()

    expected = oracle.count(board, set=5, nodata=255, radius=100, shape="disc", fraction=True)
    assert_same(da.from_zarr("cover.zarr").compute(), expected)
    assert total == oracle.squares(board == 5)
