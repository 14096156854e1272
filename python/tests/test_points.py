"""Counts of points, which may share a cell."""

import dask.array as da
import numpy as np
import oracle
import pandas as pd
import pytest
from oracle import assert_same

import bitsweep

# On a grid of eighths, so that binary and decimal division agree.
POINTS = np.round(8 * np.random.default_rng(2).normal(0, [6, 3], (20_000, 2))) / 8


def points_by_cell(size):
    cells = np.floor(POINTS / size).astype(int)
    x, y = (cells - cells.min(axis=0)).T
    counts = np.zeros((y.max() + 1, x.max() + 1), int)
    np.add.at(counts, (y, x), 1)
    return counts


@pytest.mark.parametrize("edge", ["zero", "reflect"])
def test_every_point_counts(backend, edge):
    window = {"radius": 3, "shape": "disc", "edge": edge, "backend": backend, "verify": True}
    expected = oracle.window_sums(points_by_cell(0.5), oracle.footprint(3, "disc", False), edge)
    for points in [POINTS, POINTS.astype("f4"), pd.DataFrame(POINTS[:, ::-1], columns=["y", "x"])]:
        assert_same(bitsweep.count(points=points, cell=0.5, **window), expected.astype(np.uint16))
    distinct = bitsweep.count(POINTS, cell=0.5, distinct=True, **window)
    assert_same(distinct, oracle.count(points_by_cell(0.5) > 0, 3, "disc", edge))


def test_other_jobs_see_occupied_cells():
    occupied = points_by_cell(2) > 0
    assert bitsweep.squares(points=POINTS, cell=2) == oracle.squares(occupied)
    assert_same(bitsweep.corners(POINTS, cell=2), oracle.corners(occupied))
    assert_same(bitsweep.count(POINTS, cell=2, percent=True), oracle.count(occupied, percent=True))


def test_a_decimal_on_a_boundary_is_in_the_upper_cell():
    mixed = pd.DataFrame({"x": np.float32([0, 0.7]), "y": [0.0, 0.0]})
    for points in [[(0, 0), (0.7, 0)], np.float32([(0, 0), (0.7, 0)]), mixed]:
        assert bitsweep.count(points=points, cell=0.1).shape == (1, 8)


def test_whole_points_without_a_cell_are_cells():
    with pytest.warns(UserWarning, match="counts once"):
        counts = bitsweep.count(points=[(0, 0), (0, 0), (2, 0)])
    assert counts.tolist() == [[0, 2, 0]]


def test_lazy_points_and_figures():
    lazy = da.from_array(POINTS, (5000, 2))
    counts = bitsweep.count(points=POINTS, cell=1, radius=[0, 2], include_center=True)
    assert_same(counts[0], points_by_cell(1).astype(counts.dtype))
    later = bitsweep.count(points=lazy, cell=1, radius=[0, 2], include_center=True)
    assert_same(later.compute(), counts.astype(later.dtype))
    picture = bitsweep.heatmap(points=POINTS, cell=1)
    assert bitsweep.heatmap(points=lazy, cell=1).compute() == picture
    assert bitsweep.heatmap(points=POINTS, cell=1, distinct=True) != picture


def test_bad_points_name_the_cause():
    with pytest.raises(ValueError, match="points, row 1: a coordinate is NaN"):
        bitsweep.count(points=[(0, 0), (1, np.nan)], cell=1)
    with pytest.raises(ValueError, match="must be a positive number, not 0"):
        bitsweep.count(points=POINTS, cell=0)
    with pytest.raises(ValueError, match="must be a whole number"):
        bitsweep.count(points=POINTS)
    with pytest.raises(TypeError, match="either a board or points="):
        bitsweep.count()
