"""Every dtype, order and stride gives the same cells."""

import tracemalloc
from fractions import Fraction

import numpy as np
import oracle
import pytest
from oracle import assert_same, random_board

import bitsweep

INTEGERS = ["i1", "u1", "<i2", ">u2", "<u4", ">i4", "<i8", ">i8", "<u8"]
FLOATS = ["<f2", ">f2", "<f4", ">f4", "<f8", ">f8"]
VIEWS = {
    "rows": lambda a: a,
    "columns": lambda a: a.T,
    "window": lambda a: a[3:-2, 5:-1],
    "sparse": lambda a: a[::3, 1::2],
    "backward": lambda a: a[::-1, ::-1],
    "turned": np.rot90,
    "channel": lambda a: np.dstack([a[::-1], a, a]).astype(a.dtype)[..., 1],
    "repeated row": lambda a: np.broadcast_to(a[0], a.shape),
    "repeated column": lambda a: np.broadcast_to(a[:, :1], a.shape),
    "one column": lambda a: a[:, 4, None],
}


def cells(board, nodata=None, set=None):
    return bitsweep.count(board, radius=0, include_center=True, nodata=nodata, set=set).tolist()


@pytest.mark.parametrize("view", VIEWS)
def test_every_dtype_in_every_layout(view):
    for dtype in ["?", *INTEGERS, *FLOATS, np.longdouble, object]:
        board = VIEWS[view](random_board(70, 150, (0, 0, 1, 2, 9)).astype(dtype))
        choices = [{}, {"nodata": 1 if dtype == "?" else 9}, {"nodata": 0}]
        if dtype in INTEGERS + FLOATS:
            choices += [{"set": [0, 2]}, {"set": [2, 9], "nodata": [1, 9]}]
        for options in choices:
            assert_same(bitsweep.count(board, **options), oracle.count(board, **options))


@pytest.mark.parametrize("dtype", ["?", ">i4", "f2", ">f4", "f8"])
@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("rule", [None, 1])
def test_an_array_is_not_copied(dtype, view, rule):
    board = VIEWS[view](np.ones((1000, 1000), dtype))
    tracemalloc.start()
    total = bitsweep.squares(board, set=rule)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert total == (board.shape[0] - 1) * (board.shape[1] - 1)
    assert peak < 50_000


@pytest.mark.parametrize("dtype", [*FLOATS, np.longdouble])
def test_nan_and_negative_zero_are_never_set(dtype):
    tiny = np.finfo(dtype).smallest_subnormal
    board = np.array([[0.0, -0.0, np.nan, -np.nan, -np.inf, tiny] * 12], dtype)
    assert cells(board) == [[0, 0, 0, 0, 1, 1] * 12]
    assert cells(board, np.nan) == [[0, 0, 255, 255, 1, 1] * 12]
    assert cells(board, 0) == [[255, 255, 0, 0, 1, 1] * 12]
    assert cells(board, -np.inf) == [[0, 0, 0, 0, 255, 1] * 12]


@pytest.mark.parametrize(
    ("values", "dtype", "nodata", "expected"),
    [
        ([255, 1], "u1", 255.0, [255, 1]),
        ([2**53, 2**53 + 1], "i8", 2**53 + 1, [1, 255]),
        ([2**64 - 1, 2**64 - 2], "u8", np.uint64(2**64 - 1), [255, 1]),
        ([0.1, 0.2], "f4", 0.1, [255, 1]),
        ([1 + 2**-23, 1 + 2**-20], "f4", 1, [255, 1]),
        ([1 + 2**-52, 1 + 2**-20], "f8", 1, [255, 1]),
        ([11, 255, 3], "u1", np.array([11, 255]), [255, 255, 1]),
    ],
)
def test_nodata_is_compared_as_the_array_would_hold_it(values, dtype, nodata, expected):
    assert cells(np.array([values], dtype), nodata) == [expected]


@pytest.mark.parametrize(
    ("values", "dtype", "nodata", "expected"),
    [
        ([255, 1], "u1", -1, [1, 1]),
        ([255, 1], "u1", [-1, 255], [255, 1]),
        ([0, 1], "i4", 0.5, [0, 1]),
        ([0, 1], "i4", np.nan, [0, 1]),
        ([False, True], "?", 2, [0, 1]),
        ([-np.inf, 1], "f4", -1e300, [1, 1]),
        ([np.inf, 1], "f8", 10**400, [1, 1]),
    ],
)
def test_nodata_that_the_type_cannot_hold_warns_the_caller(values, dtype, nodata, expected):
    with pytest.warns(UserWarning, match="so that nodata marks no cell") as caught:
        assert cells(np.array([values], dtype), nodata, set="nonzero") == [expected]
    assert [warning.filename for warning in caught] == [__file__]


def test_a_comparison_loses_the_sea_and_set_keeps_it():
    classes = np.array([[5, 255, 1]], np.uint8)
    assert cells(classes, 255, set=5) == [[1, 255, 0]]
    with pytest.warns(UserWarning, match="holds bool, which cannot be 255.* with set=$"):
        assert cells(classes == 5, 255) == [[1, 0, 0]]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (41, [0, 0, 1, 0, 0, 0]),
        (np.int8(-3), [1, 0, 0, 0, 0, 0]),
        (0, [0, 1, 0, 0, 0, 0]),
        ({43, 41}, [0, 0, 1, 0, 1, 0]),
        (range(41, 44), [0, 0, 1, 1, 1, 0]),
        (np.array([42.0, 90]), [0, 0, 0, 1, 0, 1]),
        ("42-43,90", [0, 0, 0, 1, 1, 1]),
        (">=0,<42", [0, 1, 1, 0, 0, 0]),
    ],
    ids=str,
)
def test_the_forms_of_set(rule, expected):
    for dtype in ["i1", ">i8", "f4"]:
        assert cells(np.array([[-3, 0, 41, 42, 43, 90]], dtype), set=rule) == [expected]


def test_set_is_compared_as_the_array_would_hold_it():
    assert cells(np.array([[0.1, 0.2, np.nan]], "f4"), set=0.1) == [[1, 0, 0]]
    assert cells(np.array([[2**53, 2**53 + 1]]), set=2**53 + 1) == [[0, 1]]
    assert cells([[True, False]], set=False) == [[0, 1]]
    with pytest.raises(TypeError, match="set= takes integers or floats of up to 64 bits"):
        cells([[10**30]], set=1)


def test_masked_cells_have_no_data():
    board = np.ma.array([[1, 1, 0, 0, 9]], mask=[[0, 1, 0, 1, 0]])
    assert cells(board) == [[1, None, 0, None, 1]]
    assert cells(board, 9) == [[1, None, 0, None, None]]
    assert cells(board.T[::-1], set=0) == [[0], [None], [1], [None], [0]]
    assert cells(np.ma.array([[1, None]], mask=[[0, 1]])) == [[1, None]]
    assert cells(np.ma.array([[1, 0]])) == [[1, 0]]
    assert bitsweep.squares(np.ma.array(np.ones((2, 3)), mask=[[1, 0, 0], [0, 0, 0]])) == 1


def test_unaligned_arrays_and_files(tmp_path):
    board = random_board(9, 70)
    records = np.zeros(board.shape, "u1,f4")
    records["f1"] = board
    shifted = np.frombuffer(b"\0" + board.astype("i4").tobytes(), "i4", offset=1)
    np.save(tmp_path / "board.npy", board)
    mapped = np.load(tmp_path / "board.npy", mmap_mode="r")
    for array in [records["f1"], shifted.reshape(board.shape), mapped, memoryview(board)]:
        assert cells(array) == board.tolist()


def test_nested_lists():
    assert cells([[True, False], (0.5, 0)]) == [[1, 0], [1, 0]]
    assert cells([[10**30, Fraction(0), float("nan")]]) == [[1, 0, 0]]
    assert cells([]) == []
    assert cells([[], []]) == [[], []]


@pytest.mark.parametrize(
    ("board", "error", "message"),
    [
        ([[1, 0], [1]], ValueError, "board, row 1: has a length of 1, but row 0 has 2"),
        ([[1, 0], 1], ValueError, "board: "),
        ([1, 0], ValueError, "is a 1-D array"),
        (np.ones((2, 2), complex), TypeError, "not complex128"),
        (np.ones((2, 2), "m8[s]"), TypeError, "not timedelta64"),
        ([["1", "0"]], TypeError, "real numbers"),
        ([[1], [None]], TypeError, "board, row 1: .* not None"),
        ("board.png", TypeError, "must be an array or nested lists, not str"),
        (None, TypeError, "either a board or points="),
        (np.broadcast_to(True, (1, 2**32)), ValueError, "past the limit"),
        (np.broadcast_to(True, (2**31, 2**31)), MemoryError, "allocate"),
    ],
)
def test_what_is_no_board_is_refused(board, error, message):
    with pytest.raises(error, match=message):
        bitsweep.count(board)
