import numpy as np
import oracle
import pytest
from oracle import assert_same, random_board

import bitsweep


def square_at(x, y):
    return [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)]


def test_boards_and_points_agree_with_scipy(backend):
    board = random_board(130, 517, (0, 1, 1))
    points = np.argwhere(board)[:, ::-1] - [300, 2**40]
    for given in [{"board": board}, {"points": points}]:
        total = bitsweep.squares(**given, backend=backend, verify=True)
        assert (type(total), total) == (int, oracle.squares(board))
        assert_same(bitsweep.corners(**given, backend=backend), oracle.corners(board))


def test_set_and_nodata_choose_the_cells():
    board = random_board(30, 70, (0, 5, 5, 5, 9))
    for options in [{"set": 5}, {"nodata": 9}]:
        assert bitsweep.squares(board, **options) == oracle.squares(board == 5)
        assert_same(bitsweep.corners(board, **options), oracle.corners(board == 5))
        with pytest.raises(ValueError, match="only for a board"):
            bitsweep.squares(points=[], **options)
    with pytest.raises(ValueError, match="only count makes layers; give one set=, with"):
        bitsweep.squares(board, set=["5", "9"])


@pytest.mark.parametrize("far", [5, 4000])
def test_points_have_blocks_too(far):
    points = square_at(0, 0) + square_at(far, far)
    expected = oracle.blocks(bitsweep.corners(points=points), far, "max")
    assert_same(bitsweep.corners(points=points, block=far, reduce="max"), expected)


def test_points_come_in_any_collection():
    points = square_at(3, 100)
    arrays = [np.array(points, dtype) for dtype in ["i1", ">u8", "f2", np.longdouble, object]]
    for given in [points, set(points), iter(points), np.asfortranarray(points), *arrays]:
        assert bitsweep.squares(points=given) == 1
    assert bitsweep.squares(points=[]) == 0
    assert bitsweep.corners(points=[]).shape == (0, 0)


def test_coordinates_are_exact():
    ends = square_at(2**63 - 2, -(2**63)) + square_at(2**53 + 1, 0)
    assert bitsweep.squares(points=ends) == 2
    assert bitsweep.squares(points=[*ends, (5.0, 5)]) == 2


@pytest.mark.parametrize(
    "points",
    [
        [(0, 0), (0.5, 1)],
        [(0, 0), (1, np.nan)],
        [(0, 0), (np.inf, 1)],
        [(-1, 0), (2**63, 0)],
        [(0, 0), (0, -(2**63) - 1)],
        np.array([(0, 0), (2**63, 0)], "u8"),
        np.array([(0, 0), (2**63, 0)], "f4"),
    ],
)
def test_a_coordinate_must_be_a_whole_i64(points):
    with pytest.raises(ValueError, match="points, row 1: a coordinate must be a whole number"):
        bitsweep.squares(points=points)


def test_a_repeated_point_counts_once_and_warns_the_caller():
    with pytest.warns(
        UserWarning, match="1 point repeats an earlier one.* once; .* board=$"
    ) as caught:
        assert bitsweep.squares(points=[*square_at(0, 0), (1, 1)]) == 1
    assert [warning.filename for warning in caught] == [__file__]


def test_what_are_no_points_are_refused():
    with pytest.raises(ValueError, match=r"pairs of x and y, not an array of shape \(1, 3\)"):
        bitsweep.squares(points=[(1, 2, 3)])
    with pytest.raises(ValueError, match="masked"):
        bitsweep.squares(points=np.ma.masked_equal(square_at(0, 0), 1))
    with pytest.raises(TypeError, match="real numbers"):
        bitsweep.squares(points=[("1", "2")])
    with pytest.raises(ValueError, match=r"is too large for 2 points$"):
        bitsweep.corners(points=[(0, 0), (10**12, 10**12)])
    for given in [{}, {"board": [[1]], "points": []}]:
        with pytest.raises(TypeError, match="either a board or points="):
            bitsweep.squares(**given)
