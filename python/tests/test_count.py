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
        ]:
            options |= {"shape": shape, "edge": edge}
            expected = oracle.count(board, **options)
            assert_same(bitsweep.count(board, backend=backend, **options), expected)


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
        ({"fraction": "no"}, TypeError, "fraction"),
    ],
)
def test_bad_options_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        bitsweep.count([[1]], **options)
