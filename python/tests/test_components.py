import dask.array as da
import numpy as np
import pandas as pd
import pytest
import rioxarray  # noqa: F401
import scipy.ndimage
import xarray as xr
from dask.callbacks import Callback

import bitsweep

STRUCTURES = {8: np.ones((3, 3)), 4: scipy.ndimage.generate_binary_structure(2, 1)}


def noise(density, shape=(61, 83), seed=0):
    return np.random.default_rng(seed).random(shape) < density


def same(got, expected):
    np.testing.assert_array_equal(np.ma.getmaskarray(got), np.ma.getmaskarray(expected))
    np.testing.assert_array_equal(np.ma.filled(got, 0), np.ma.filled(expected, 0))
    assert got.dtype == expected.dtype
    assert np.ma.isMaskedArray(got) == np.ma.isMaskedArray(expected)


@pytest.mark.parametrize("connectivity", [8, 4])
@pytest.mark.parametrize("density", [0.1, 0.41, 0.6])
def test_labels_sizes_and_the_list_equal_scipys(connectivity, density):
    board = noise(density, (300, 4200))
    expected, count = scipy.ndimage.label(board, STRUCTURES[connectivity])
    same(bitsweep.label(board, connectivity=connectivity), expected.astype(np.uint32))
    sizes = np.bincount(expected.ravel())
    sizes[0] = 0
    got = bitsweep.label(board, connectivity=connectivity, value="size")
    np.testing.assert_array_equal(got, sizes[expected])

    table = pd.DataFrame(bitsweep.components(board, connectivity=connectivity))
    assert list(table.columns) == ["label", "cells", "x_min", "y_min", "x_max", "y_max"]
    assert table["label"].tolist() == list(range(1, count + 1))
    assert table["cells"].tolist() == sizes[1:].tolist()
    boxes = scipy.ndimage.find_objects(expected)
    bounds = [[x.start, y.start, x.stop - 1, y.stop - 1] for y, x in boxes]
    assert table.iloc[:, 2:].to_numpy().tolist() == bounds


def test_fill_equals_scipys():
    board = noise(0.55)
    same(bitsweep.filter(board, "fill"), scipy.ndimage.binary_fill_holes(board))
    expected = scipy.ndimage.binary_fill_holes(board, STRUCTURES[8])
    same(bitsweep.filter(board, "fill", connectivity=4), expected)


@pytest.mark.parametrize("chunks", [(7, 9), (1, 30), (61, 2), (100, 100)])
@pytest.mark.parametrize("edge", ["zero", "wrap", "wrap-x"])
def test_chunks_give_the_whole_boards_results(chunks, edge):
    for board, options in [
        (noise(0.42), {}),
        (noise(0.58), {"connectivity": 4}),
        (np.ma.MaskedArray(noise(0.1), noise(0.05, seed=1)), {"openings": True}),
    ]:
        lazy = da.from_array(board, chunks, asarray=False)
        labels = bitsweep.label(lazy, edge=edge, **options)
        assert labels.chunks == lazy.chunks
        same(labels.compute(), bitsweep.label(board, edge=edge, **options))
        table = bitsweep.components(lazy, edge=edge, **options).compute()
        np.testing.assert_equal(table, bitsweep.components(board, edge=edge, **options))
    assert bitsweep.three_bv(lazy, edge=edge).compute() == bitsweep.three_bv(board, edge=edge)


@pytest.mark.parametrize(
    "rule", [["sieve:5"], ["erode", "dilate", "fill:9", "sieve:30", "outline"]]
)
def test_chunks_take_rules_on_components(rule):
    floats = np.where(noise(0.03, seed=2), np.nan, noise(0.8))
    for board, options in [
        (noise(0.45), {"edge": "wrap"}),
        (floats, {}),
        (floats, {"nodata": np.nan}),
    ]:
        lazy = bitsweep.filter(da.from_array(board, (13, 20)), rule, steps=2, **options)
        same(lazy.compute(), bitsweep.filter(board, rule, steps=2, **options))


def test_a_dask_array_is_labelled_lazily_and_never_gathered():
    shapes = []

    def read(block):
        shapes.append(block.shape)
        return block

    board = da.from_array(noise(0.4, (60, 80)), 20).map_blocks(read, meta=np.empty((0, 0), bool))
    labels = bitsweep.label(board)
    assert shapes == []
    sizes = []
    with Callback(posttask=lambda _key, result, *_: sizes.append(np.size(result))):
        total = labels.sum().compute(scheduler="sync")
    assert total == bitsweep.label(noise(0.4, (60, 80))).sum()
    assert max(sizes) <= 22 * 22


def test_a_map_has_areas():
    coords = {"y": 4e6 - 30 * np.arange(2), "x": 5e5 + 30 * np.arange(4)}
    classes = xr.DataArray([[41, 42, 11, 43], [11, 11, 11, 11]], coords).rio.write_crs(32610)
    for board in (classes, classes.chunk(x=1)):
        assert bitsweep.components(board, set="41-43")["area"].tolist() == [1800, 900]
        labels = bitsweep.label(board, set="41-43")
        assert labels.rio.crs == classes.rio.crs
        assert labels.to_numpy()[0].tolist() == [1, 1, 0, 2]
        kept = bitsweep.filter(board, "sieve:0.1ha", set="41-43")
        assert kept.to_numpy()[0].tolist() == [1, 1, 0, 0]


def test_empty_boards_and_bad_options():
    for board in (np.empty((0, 5), bool), da.zeros((0, 5), dtype=bool)):
        assert np.asarray(bitsweep.label(board)).shape == (0, 5)
        assert int(bitsweep.three_bv(board)) == 0
    assert bitsweep.components(da.zeros((0, 5), dtype=bool)).compute()["label"].size == 0
    with pytest.raises(ValueError, match="choose from 8, 4"):
        bitsweep.label([[1]], connectivity=2)
    with pytest.raises(ValueError, match="zero, wrap or wrap-x"):
        bitsweep.label([[1]], edge="reflect")
