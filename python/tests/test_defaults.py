"""With no option, a call means what the command means."""

import warnings

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import bitsweep

PAIRS = [[0, 0], [0, 1], [1, 1], [1, 0], [0, 2], [1, 2]]
CLASSES = np.array([[1, 1, 0, 255], [0, 1, 0, 255], [0, 0, 1, 1]], np.uint8)
ITSELF = {"radius": 0, "include_center": True, "set": "nonzero"}


def labelled(values, dtype, encoding=None, **attributes):
    data = xr.DataArray(np.array([values], dtype), dims=("y", "x"), attrs=attributes)
    data.encoding.update(encoding or {})
    return data


def test_two_columns_of_numbers_are_points():
    assert bitsweep.squares(PAIRS) == 2
    assert bitsweep.squares(set(map(tuple, PAIRS))) == 2
    assert bitsweep.squares(da.from_array(np.array(PAIRS), 2)).compute() == 2
    assert bitsweep.corners(np.array(PAIRS)).tolist() == [[1, 1], [2, 2], [1, 1]]
    drawn = bitsweep.heatmap(PAIRS, of="corners")
    assert drawn == bitsweep.heatmap(points=PAIRS, of="corners")


def test_two_columns_can_still_be_a_board():
    full = np.ones((3, 2), int)
    assert bitsweep.squares(board=full) == 2
    assert bitsweep.squares(full.astype(bool)) == 2
    assert bitsweep.squares(full, set=1) == 2
    with pytest.warns(UserWarning, match="only 0 and 1 were read as points; .* board="):
        assert bitsweep.squares(PAIRS[:4]) == 1


def test_a_frame_goes_by_its_column_names():
    frame = pd.DataFrame({"name": list("abcde"), "y": [0, 0, 1, 1, 0], "x": [0.0, 1, 0, 1, 4]})
    expected = [[1, 1, 0, 0, 0], [1, 1, 0, 0, 0]]
    assert bitsweep.corners(frame).tolist() == expected
    assert bitsweep.corners(points=frame).tolist() == expected
    assert bitsweep.squares(pd.DataFrame(np.ones((3, 3)))) == 4
    with pytest.raises(ValueError, match="names x but not y"):
        bitsweep.squares(frame.rename(columns={"y": "z"}))


@pytest.mark.parametrize("chunks", [None, 2])
def test_a_masked_board_gives_a_masked_result(chunks):
    masked = np.ma.masked_equal(CLASSES, 255)
    board = masked if chunks is None else da.from_array(masked, chunks, asarray=False)
    for result in [
        bitsweep.count(board),
        bitsweep.count(board, fraction=True),
        bitsweep.corners(board),
    ]:
        values = result if chunks is None else result.compute(scheduler="sync")
        assert np.array_equal(values.mask, masked.mask)
    assert bitsweep.count(masked).mean() == pytest.approx(2.2)
    assert np.array_equal(bitsweep.count(masked).filled(), bitsweep.count(CLASSES, nodata=255))


def test_float_nodata_has_the_tolerance_of_files():
    board = np.array([[np.finfo("f4").min, -1e30, 0]], "f4")
    assert bitsweep.count(board, nodata=-3.40282e38, **ITSELF).tolist() == [[255, 1, 0]]


@pytest.mark.parametrize("dtype", ["f4", "g", "O"])
def test_a_share_leaves_out_nan(dtype):
    board = np.array([[0, 1, np.nan, 1]], dtype)
    share = {"percent": True, "include_center": True}
    assert bitsweep.count(board).tolist() == [[1, 0, 2, 0]]
    assert bitsweep.count(board, **share).tolist() == [[50, 50, 255, 100]]
    assert bitsweep.count(board, nodata=[], **share).tolist() == [[50, 33, 67, 50]]
    assert bitsweep.filter(board, "erode").view(np.uint8).tolist() == [[0, 0, 0, 1]]


def test_nan_stays_out_of_every_round_of_a_lazy_filter():
    board = np.ones((8, 8))
    board[3, 4] = np.nan
    lazy = bitsweep.filter(da.from_array(board, 4), "erode", steps=3)
    assert np.array_equal(lazy.compute(scheduler="sync"), board == 1)


@pytest.mark.parametrize(
    "data",
    [
        labelled([1, -1, -2, 0], "i2", _FillValue=-1, missing_value=-2),
        labelled([1, -1, -2, 0], "i2", nodatavals=(-1,), valid_range=[-1, 1]),
        labelled([1, 9, -2, 0], "i2", valid_min=0, valid_max=8, nodatavals=(None,)),
        labelled([1, np.nan, 7, 0], "f4", fill_value=7),
        labelled([-56, -1, -2, 0], "i1", _Unsigned="true", _FillValue=-1, valid_max=-3),
        labelled([200, 255, 254, 0], "u1", {"_Unsigned": "true", "dtype": "i1"}, valid_max=-3),
        labelled([1.0, 1.01, -0.01, 0], "f4", {"scale_factor": 0.01}, valid_range=[0, 100]),
        labelled([1, -32767, 5, 0], "i2", {"source": "a.nc"}, missing_value=5),
    ],
)
def test_every_attribute_marks_no_data(data):
    for board in [data, data.chunk(2)]:
        counts = bitsweep.count(board, **ITSELF).compute(scheduler="sync")
        assert counts.values.tolist() == [[1, 255, 255, 0]]
        assert counts.attrs["_FillValue"] == 255
    assert (bitsweep.count(data, nodata=[], **ITSELF) != 255).all()


def test_a_declared_zero_is_as_in_a_file():
    mask = labelled([0, 1, 1, 0], "u1", _FillValue=0)
    share = {"percent": True, "include_center": True}
    for board in [mask, mask.chunk(2)]:
        with pytest.warns(UserWarning, match="those are its empty cells; .* nodata=0"):
            percent = bitsweep.count(board, **share)
        assert percent.compute(scheduler="sync").values.tolist() == [[50, 67, 67, 50]]
    with pytest.warns(match="get no count"), pytest.raises(ValueError, match=r"nodata=\[\]"):
        bitsweep.count(mask, set=1, **share)


def test_decimals_on_scaled_integers_are_refused():
    stored = labelled([1000, 6000], "i2", scale_factor=1e-4)
    for board in [stored, stored.chunk(1)]:
        with pytest.raises(ValueError, match="stored as 5000"):
            bitsweep.count(board, set=">=0.5")


def test_the_commands_notes_are_warnings():
    with pytest.warns(UserWarning, match="no cell is set under set="):
        bitsweep.count(CLASSES, set=7)
    with pytest.warns(UserWarning, match="more than one nonzero value"):
        bitsweep.count(CLASSES)
    with warnings.catch_warnings(action="error"):
        bitsweep.count(da.from_array(CLASSES, 1), set=1).compute(scheduler="sync")
