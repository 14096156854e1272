import numpy as np
import oracle
import pytest
from oracle import assert_same, random_board
from scipy import ndimage

import bitsweep


def test_the_default_is_the_eight_neighbours(backend):
    board = random_board(301, 1030)
    expected = ndimage.convolve(board, [[1, 1, 1], [1, 0, 1], [1, 1, 1]], mode="constant")
    assert_same(bitsweep.count(board, backend=backend, verify=True), expected)


@pytest.mark.parametrize("edge", oracle.EDGES)
@pytest.mark.parametrize("shape", oracle.SHAPES)
def test_windows_agree_with_scipy(backend, shape, edge):
    for size in [(40, 70), (1, 5), (3, 2)]:
        board = random_board(*size, values=(0, 0, 1, 5, 9))
        for options in [
            {"radius": 0, "include_center": True},
            {"radius": 1, "nodata": 9},
            {"radius": 2, "fraction": True},
            {"radius": 12},
            {"radius": 5, "nodata": 9, "fraction": True, "include_center": True},
            {"radius": 3, "set": [5], "nodata": 9, "percent": True},
            {"radius": 1, "only_set": True},
        ]:
            options |= {"shape": shape, "edge": edge}
            expected = oracle.count(board, **options)
            assert_same(bitsweep.count(board, backend=backend, **options), expected)


def test_lists_make_layers_by_rule_and_then_by_radius(backend):
    board, rules, radii = random_board(40, 70, (0, 1, 5, 9)), [[1], [0, 5]], [1, 9, 2]
    layers = bitsweep.count(board, set=["1", (0, 5)], radius=radii, nodata=9, backend=backend)
    expected = [oracle.count(board, r, set=rule, nodata=9) for rule in rules for r in radii]
    widest = [np.where(board == 9, 65535, layer.astype(np.uint16)) for layer in expected]
    assert_same(layers, np.stack(widest))


@pytest.mark.parametrize("options", [{"radius": [1]}, {"radius": np.ones(1, int)}, {"set": ["1"]}])
def test_a_list_of_one_still_has_an_axis_of_layers(options):
    board = random_board(4, 7)
    assert_same(bitsweep.count(board, **options), oracle.count(board)[None])


@pytest.mark.parametrize("reduce", ["mean", "max"])
@pytest.mark.parametrize("side", [1, 2, 7, 100])
def test_blocks_leave_out_cells_without_data(backend, side, reduce):
    board = random_board(40, 71, (0, 1, 9, 9))
    options = {"block": side, "reduce": reduce, "nodata": 9, "backend": backend}
    expected = [oracle.blocks(oracle.count(board, r, nodata=9), side, reduce) for r in [1, 8]]
    assert_same(bitsweep.count(board, radius=[1, 8], **options), np.stack(expected))
    corners = oracle.blocks(oracle.corners(board == 1), side, reduce)
    assert_same(bitsweep.corners(board, **options), corners)


def test_the_widest_window_counts_in_uint32():
    counts = bitsweep.count([[1, 1, 7]], radius=1000, edge="zero", nodata=7)
    assert_same(counts, np.array([[1, 1, 2**32 - 1]], np.uint32))
    assert bitsweep.count([[1]], radius=np.int16(1000), edge="wrap") == 2001**2 - 1


def test_a_board_of_many_bands():
    tile = random_board(97, 130)
    expected = np.tile(oracle.count(tile, edge="wrap"), (90, 70))
    board = np.tile(tile, (90, 70))
    assert np.array_equal(bitsweep.count(board, edge="wrap"), expected)
    assert np.array_equal(bitsweep.count(board.T, edge="wrap"), expected.T)


@pytest.mark.parametrize("size", [(0, 0), (0, 4), (4, 0)])
def test_a_board_may_have_no_cells(size):
    assert_same(bitsweep.count(np.ones(size), edge="wrap"), np.zeros(size, np.uint8))
    assert_same(bitsweep.corners(np.ones(size)), np.zeros(size, np.uint8))
    assert bitsweep.squares(np.ones(size)) == 0
    assert_same(bitsweep.filter(np.ones(size), "dilate"), np.zeros(size, bool))
    coarse = bitsweep.count(np.ones(size), radius=[1, 2], block=4)
    assert coarse.shape == (2, size[0] // 4, size[1] // 4)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"radius": 1001}, ValueError, "the radius must be 0 to 1000, not 1001"),
        ({"radius": -1}, ValueError, "a radius of -1 is negative"),
        ({"radius": 10**30}, ValueError, "too large"),
        ({"radius": 1.5}, TypeError, "the radius must be an integer, not 1.5"),
        ({"shape": "star"}, ValueError, 'unknown shape "star"; choose from box, disc, diamond'),
        ({"edge": "constant"}, ValueError, "unknown edge rule"),
        ({"edge": None}, TypeError, "edge"),
        ({"backend": "cuda"}, ValueError, "choose from auto, gpu, cpu"),
        ({"nodata": "9"}, TypeError, "nodata must be a number"),
        ({"nodata": range(17)}, ValueError, "up to 16 values"),
        ({"set": "forest"}, ValueError, 'unknown rule "forest"'),
        ({"set": []}, ValueError, "at least one value"),
        ({"set": [None]}, TypeError, "set must be a number"),
        ({"set": np.ones((1, 1), bool)}, TypeError, "not an array of cells"),
        ({"radius": []}, ValueError, "at least one value"),
        ({"radius": [1, 1001]}, ValueError, "the radius must be 0 to 1000, not 1001"),
        ({"radius": "wide"}, ValueError, '"wide" is no length'),
        ({"radius": "1km"}, ValueError, "has no position on the Earth"),
        ({"block": 0}, ValueError, "at least 1 cell"),
        ({"block": -2}, ValueError, "a block of -2 is negative"),
        ({"block": "1km"}, ValueError, "has no position on the Earth"),
        ({"block": 2, "reduce": "sum"}, ValueError, "choose from mean, max"),
        ({"fraction": True, "percent": True}, ValueError, "not both"),
        ({"fraction": "no"}, TypeError, "fraction"),
    ],
)
def test_bad_options_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        bitsweep.count([[1]], **options)
