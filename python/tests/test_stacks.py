"""Stacks of boards, `generate` and `out=`."""

import dask.array as da
import numpy as np
import oracle
import pytest
import xarray as xr
from oracle import assert_same

import bitsweep

STACK = np.random.default_rng(1).choice(np.array([0, 0, 1, 1, 1, 9], np.uint8), (2, 3, 11, 14))

GRIDS = [
    lambda board: bitsweep.count(board, nodata=9),
    lambda board: bitsweep.count(board, radius=4, shape="disc", edge="wrap", percent=True),
    lambda board: bitsweep.count(board, set=1, radius=2, block=4),
    lambda board: bitsweep.corners(board),
    lambda board: bitsweep.filter(board, "B3/S23", steps=3, edge="wrap"),
    lambda board: bitsweep.filter(board, ["erode", "sieve:3"], set=1),
    lambda board: bitsweep.label(board, set=1, connectivity=4),
]


def by_board(function, stack):
    results = np.array([function(board) for board in stack.reshape(-1, *stack.shape[-2:])])
    return results.reshape(stack.shape[:-2] + results.shape[1:])


@pytest.mark.parametrize("function", [*GRIDS, bitsweep.squares, bitsweep.three_bv])
def test_a_stack_gives_what_its_boards_do(function):
    expected = by_board(function, STACK)
    for stack in [STACK, np.asfortranarray(STACK), STACK.tolist()]:
        assert_same(function(stack), expected)
    assert_same(function(STACK[::-1, 1:, ::2]), by_board(function, STACK[::-1, 1:, ::2]))
    assert_same(function(STACK[:, :0]), expected[:, :0])
    for chunks in [(1, 2, -1, -1), (2, 1, 4, 8)]:
        lazy = function(da.from_array(STACK, chunks))
        assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
        assert_same(lazy.compute(), expected)


def test_large_lazy_boards_are_labelled_in_chunks(monkeypatch):
    monkeypatch.setattr("bitsweep._dask_stacks._has_large_boards", lambda stack: True)
    lazy = da.from_array(STACK, (1, 2, 6, 8))
    assert_same(bitsweep.label(lazy).compute(), bitsweep.label(STACK))
    assert_same(bitsweep.three_bv(lazy).compute(), bitsweep.three_bv(STACK))
    np.testing.assert_equal(bitsweep.components(lazy).compute(), bitsweep.components(STACK))


def test_layers_come_before_the_stack(backend):
    counts = bitsweep.count(STACK, set=["1", "9"], radius=[1, 2], backend=backend)
    layers = [(value, radius) for value in (1, 9) for radius in (1, 2)]
    for layer, (value, radius) in zip(counts, layers, strict=True):
        assert_same(layer, by_board(lambda b: oracle.count(b, radius, set=[value]), STACK))  # noqa: B023
    lazy = bitsweep.count(da.from_array(STACK, 6), set=["1", "9"], radius=[1, 2])
    assert_same(lazy.compute(), counts)


def test_a_masked_stack_keeps_its_mask():
    counts = bitsweep.count(np.ma.masked_equal(STACK, 9))
    assert_same(counts.filled(), by_board(lambda board: oracle.count(board, nodata=9), STACK))
    assert_same(bitsweep.label(np.ma.masked_equal(STACK, 9)).mask, STACK == 9)


def test_a_stack_has_one_table_of_components():
    table = bitsweep.components(STACK, set=9)
    for number, board in enumerate(STACK.reshape(6, 11, 14)):
        own = {name: column[table["board"] == number] for name, column in table.items()}
        del own["board"]
        np.testing.assert_equal(own, bitsweep.components(board, set=9))
    lazy = bitsweep.components(da.from_array(STACK, (1, 2, 5, 14)), set=9).compute()
    np.testing.assert_equal(lazy, table)
    assert list(lazy) == list(table)


def test_a_stack_has_a_figure_for_each_board(tmp_path):
    pictures = bitsweep.heatmap(STACK)
    assert pictures.shape == (2, 3)
    assert pictures[1, 2] == bitsweep.heatmap(STACK[1, 2])
    assert (bitsweep.heatmap(da.from_array(STACK, 6)).compute() == pictures).all()
    assert bitsweep.heatmap(STACK, tmp_path / "{}.png") is None
    assert (tmp_path / "5.png").read_bytes() == pictures[1, 2].png
    with pytest.raises(ValueError, match=r"put \{\} for its number"):
        bitsweep.heatmap(STACK, tmp_path / "one.png")


def test_a_colour_picture_gets_a_warning():
    with pytest.warns(UserWarning, match="choose a channel"):
        bitsweep.count(np.zeros((20, 30, 3), np.uint8))


@pytest.mark.parametrize("chunks", [None, (1, 6, 14)])
def test_a_time_series_keeps_its_coordinates(chunks):
    cells = STACK[0] if chunks is None else da.from_array(STACK[0], chunks)
    coords = {"time": [2001, 2002, 2003], "y": -30.0 * np.arange(11), "x": 30.0 * np.arange(14)}
    crs = xr.DataArray(0, attrs={"crs_wkt": "EPSG:3857"})
    series = xr.DataArray(cells, coords, ("time", "y", "x")).assign_coords(spatial_ref=crs)
    for function in [
        lambda map: bitsweep.count(map, radius=["60m", "90m"], shape="disc", nodata=9),
        lambda map: bitsweep.filter(map, "majority", nodata=9),
        lambda map: bitsweep.count(map, block="90m"),
    ]:
        result = function(series)
        assert isinstance(result.data, type(cells))
        xr.testing.assert_identical(result.sel(time=2002), function(series.sel(time=2002)))
    squares = bitsweep.squares(series)
    assert squares.dims == ("time",)
    assert isinstance(squares.data, type(cells))
    assert int(squares.sel(time=2003)) == oracle.squares(STACK[0, 2])


def test_generate_gives_each_board_the_next_seed():
    stack = bitsweep.generate((4, 50, 16, 30), mines=99, seed=7)
    assert stack.dtype == bool
    assert (stack.sum(axis=(2, 3)) == 99).all()
    assert_same(stack[1, 3], bitsweep.generate((16, 30), mines=99, seed=7 + 53))
    assert abs(bitsweep.generate((500, 500)).mean() - 0.2) < 0.01
    assert bitsweep.generate((0, 3, 3)).shape == (0, 3, 3)
    # As `bitsweep generate 8x2 --density 0.5 --seed 3 --to text` prints it.
    expected = [[1, 1, 1, 1, 0, 0, 1, 1], [1, 1, 1, 1, 1, 1, 0, 0]]
    assert bitsweep.generate((2, 8), density=0.5, seed=3).astype(int).tolist() == expected


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        (9, {}, "rows and columns"),
        ((9, -1), {}, "rows and columns"),
        ((9, 9), {"mines": 82}, "82 mines do not fit"),
        ((9, 9), {"mines": 1, "density": 0.1}, "not both"),
        ((9, 9), {"density": 2}, "0 to 1"),
        ((9, 9), {"seed": -1}, "seed must be"),
        ((9, 9), {"pattern": "plaid"}, "plaid"),
    ],
)
def test_generate_refuses(shape, options, message):
    with pytest.raises(ValueError, match=message):
        bitsweep.generate(shape, **options)


@pytest.mark.parametrize("board", [STACK[0, 0], STACK, STACK[0, 0].astype(float)])
@pytest.mark.parametrize(
    ("function", "options"),
    [
        (bitsweep.count, {"radius": [1, 9]}),
        (bitsweep.count, {"fraction": True}),
        (bitsweep.count, {"block": 3}),
        (bitsweep.corners, {}),
        (bitsweep.label, {}),
        (bitsweep.filter, {"rule": "close"}),
    ],
)
def test_out_is_filled_and_returned(board, function, options):
    expected = function(board, **options)
    for out in [np.empty_like(expected), np.empty(expected.shape[::-1], expected.dtype).T]:
        assert function(board, **options, out=out) is out
        assert_same(out, expected)


def test_out_may_be_the_board_or_wider():
    board = bitsweep.generate((700, 900), density=0.7)
    expected = bitsweep.filter(board, "open")
    assert_same(bitsweep.filter(board, "open", out=board), expected)
    wide = bitsweep.count(STACK, out=np.empty(STACK.shape, np.uint32))
    assert_same(wide, bitsweep.count(STACK).astype(np.uint32))
    out = np.empty(STACK.shape, bool)
    masked = bitsweep.filter(STACK, "dilate", nodata=9, out=out)
    assert_same(masked.mask, STACK == 9)
    assert_same(out.view(np.uint8), masked.filled().astype(np.uint8))


def test_a_wrong_out_is_refused_untouched():
    board = STACK[0, 0]
    for out, error, message in [
        (np.zeros((11, 14), np.int64), TypeError, "must hold uint8 or uint16 or uint32, not int64"),
        (
            np.zeros((14, 11), np.uint8),
            ValueError,
            r"shape \(14, 11\), but the result has \(11, 14\)",
        ),
        (np.broadcast_to(np.uint8(0), (11, 14)), ValueError, "read-only"),
        ([[0] * 14] * 11, TypeError, "must be a NumPy array"),
    ]:
        with pytest.raises(error, match=message):
            bitsweep.count(board, out=out)
        assert not np.any(out)
    with pytest.raises(TypeError, match="only for a NumPy board"):
        bitsweep.count(da.from_array(board), out=np.empty_like(board))
