import numpy as np
import oracle
import pytest
from oracle import assert_same, random_board
from scipy import ndimage

import bitsweep


@pytest.mark.parametrize("edge", oracle.EDGES)
@pytest.mark.parametrize("steps", [0, 1, 70])
def test_life_agrees_with_numpy(backend, edge, steps):
    board = random_board(40, 70, (0, 0, 1))
    result = bitsweep.filter(board, "B3/S23", steps=steps, edge=edge, backend=backend, verify=True)
    assert type(result) is np.ndarray
    assert_same(result, oracle.life(board, steps, edge))


@pytest.mark.parametrize("shape", oracle.SHAPES)
def test_named_rules_agree_with_scipy(backend, shape):
    board, window = random_board(60, 90, [0] * 40 + [5]), oracle.footprint(3, shape, True)
    options = {"radius": 3, "shape": shape, "backend": backend}
    grown = ndimage.binary_dilation(board, window)
    closed = ndimage.binary_erosion(grown, window, border_value=1)
    assert_same(bitsweep.filter(board, "dilate", **options), grown)
    assert_same(bitsweep.filter(board, "erode", set=0, **options), ~grown)
    for rule in ["close", ["dilate", "erode"]]:
        assert_same(bitsweep.filter(board, rule, **options), closed)


def test_cells_without_data_stay_so_and_read_back(backend):
    board = random_board(40, 70, (0, 0, 0, 1, 1, 9))
    first = bitsweep.filter(board, "B3/S23", nodata=9, backend=backend)
    second = bitsweep.filter(first, "B3/S23", backend=backend)
    assert_same(second.mask, board == 9)
    assert_same(second.data, oracle.life(board, 2, nodata=9))
    assert_same(bitsweep.count(second) == 255, board == 9)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"rule": "grow"}, ValueError, '"grow" is no rule; a rule is a count such as'),
        ({"rule": []}, ValueError, "needs a rule"),
        ({"rule": 3}, TypeError, "a rule must be text"),
        ({"steps": -1}, ValueError, "steps must be from 0"),
        ({"steps": 1.5}, TypeError, "integer"),
        ({"steps": 2**63}, ValueError, "too many steps"),
        ({"radius": [1, 2]}, TypeError, "the radius must be an integer"),
        ({"set": ["1", "2"]}, ValueError, "only count makes layers"),
        ({"set": ["1"]}, ValueError, "a filter makes one board"),
    ],
)
def test_bad_options_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        bitsweep.filter([[1]], **{"rule": "open"} | options)
