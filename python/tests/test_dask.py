"""Lazy results, on a cluster of two worker processes, never depend on the chunks."""

import dask
import dask.array as da
import numpy as np
import oracle
import pytest
import zarr
from dask.callbacks import Callback
from distributed import Client, LocalCluster, get_task_stream
from oracle import assert_same, random_board

import bitsweep

BOARD = random_board(11, 14, (0, 1, 1, 1, 9))
CHUNKINGS = [
    (6, 7),
    (-1, 5),
    (1, -1),
    ((1, 0, 4, 5, 1), (0, 2, 1, 11, 0)),
    (-1, -1),
]


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"n_workers": 2, "threads_per_worker": 2, "processes": True, "host": "127.0.0.1"}
    pages = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(**options, **pages) as cluster, Client(cluster) as client:
        yield client


def assert_all_give(lazy, expected):
    for array, values in zip(lazy, dask.compute(*lazy), strict=True):
        assert (array.shape, array.dtype) == (expected.shape, expected.dtype)
        assert_same(values, expected)


@pytest.mark.parametrize("edge", oracle.EDGES)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"radius": 0, "include_center": True, "nodata": 9},
        {"radius": 3, "shape": "disc", "nodata": 9},
        {"radius": 5, "fraction": True, "nodata": 9},
        {"radius": 7, "shape": "diamond", "fraction": True},
        {"radius": 30, "shape": "disc"},
        {"radius": 2, "set": [0, 9], "percent": True, "only_set": True},
    ],
    ids=str,
)
def test_counts_do_not_depend_on_the_chunks(edge, options):
    boards = [da.from_array(BOARD, chunks) for chunks in CHUNKINGS]
    lazy = [bitsweep.count(board, edge=edge, **options) for board in boards]
    assert [array.chunks for array in lazy] == [board.chunks for board in boards]
    assert_all_give(lazy, oracle.count(BOARD, edge=edge, **options))


@pytest.mark.parametrize("edge", ["zero", "mirror", "wrap"])
@pytest.mark.parametrize("block", [None, 2, 5, 20])
def test_layers_and_blocks_do_not_depend_on_the_chunks(edge, block):
    options = {"set": ["1", "0"], "radius": [1, 2], "nodata": 9, "edge": edge, "block": block}
    lazy = [bitsweep.count(da.from_array(BOARD, chunks), **options) for chunks in CHUNKINGS]
    assert_all_give(lazy, bitsweep.count(BOARD, **options))


@pytest.mark.parametrize("edge", oracle.EDGES)
@pytest.mark.parametrize("nodata", [None, 9])
def test_filters_do_not_depend_on_the_chunks(edge, nodata):
    """The larger chunks take several steps a round, and the last round is shorter."""
    cells = random_board(50, 70, (0,) * 30 + (1,) * 15 + (9,))
    boards = [da.from_array(cells, chunks) for chunks in [(25, 33), (-1, 40), (13, -1), -1]]
    for rule, options in [("B3/S23", {"steps": 7}), (["open", ">=40%"], {"radius": 2, "steps": 2})]:
        options |= {"edge": edge, "nodata": nodata, "set": 1}
        expected = bitsweep.filter(cells, rule, **options)
        lazy = [bitsweep.filter(board, rule, **options) for board in boards]
        assert [array.chunks for array in lazy] == [board.chunks for board in boards]
        for values in dask.compute(*lazy):
            assert (values.dtype, values.tolist()) == (expected.dtype, expected.tolist())


def test_a_filter_of_no_steps_gives_the_board():
    assert_all_give([bitsweep.filter(da.from_array(BOARD, 6), "erode", steps=0)], BOARD != 0)


def test_squares_do_not_depend_on_the_chunks():
    boards = [da.from_array(BOARD, chunks) for chunks in [*CHUNKINGS, (3, 1)]]
    assert_all_give([bitsweep.squares(board) for board in boards], np.int64(oracle.squares(BOARD)))
    assert_all_give([bitsweep.corners(board) for board in boards], oracle.corners(BOARD))


def test_a_square_that_straddles_four_chunks_counts_once():
    cells = np.pad(np.ones((2, 2), np.uint8), 3)
    board = da.from_array(cells, 4)
    assert bitsweep.squares(board).compute() == 1
    assert_same(bitsweep.corners(board).compute(), cells)


def test_both_workers_compute(client):
    cells = random_board(800, 800)
    with get_task_stream(client) as stream:
        assert_same(bitsweep.count(da.from_array(cells, 100)).compute(), oracle.count(cells))
    assert len({task["worker"] for task in stream.data if "chunk_grid" in str(task["key"])}) == 2


@pytest.mark.usefixtures("gpu")
def test_workers_use_the_gpu():
    lazy = bitsweep.count(da.from_array(BOARD, 6), radius=2, backend="gpu", verify=True)
    assert_all_give([lazy], oracle.count(BOARD, 2))


def test_nothing_runs_until_it_is_computed():
    def unreadable():
        raise OSError("was read")

    board = da.from_delayed(dask.delayed(unreadable)(), (4, 2), bool)
    jobs = [bitsweep.squares, bitsweep.corners, bitsweep.heatmap]
    results = [bitsweep.count(board), bitsweep.filter(board, "open")]
    results += [bitsweep.heatmap(board, size=2), *(job(board) for job in jobs)]
    for lazy in [*results, *(job(points=board) for job in jobs)]:
        with pytest.raises(OSError, match="was read"):
            lazy.compute()


def test_options_tell_results_apart():
    board = da.from_array(BOARD, 6)
    choices = [
        {},
        {"nodata": 9},
        {"nodata": 1},
        {"edge": "mirror"},
        {"set": [9]},
        {"percent": True},
    ]
    results = dask.compute(*(bitsweep.count(board, **options) for options in choices))
    for values, options in zip(results, choices, strict=True):
        assert_same(values, oracle.count(BOARD, **options))


def test_masked_and_nan_cells_have_no_data():
    board = da.from_array(BOARD, (4, 5))
    options = {"radius": 2, "edge": "wrap", "fraction": True}
    masked = bitsweep.count(da.ma.masked_equal(board, 9), **options)
    nan = bitsweep.count(da.where(board == 9, np.nan, board), nodata=np.nan, **options)
    assert_all_give([masked, nan], oracle.count(BOARD, nodata=9, **options))


@pytest.mark.parametrize("size", [(0, 0), (0, 5), (5, 0)])
def test_a_board_may_have_no_cells(size):
    board = da.ones(size, chunks=2)
    assert_all_give([bitsweep.count(board), bitsweep.corners(board)], np.zeros(size, np.uint8))
    assert bitsweep.squares(board).compute() == 0
    assert_all_give([bitsweep.filter(board, "open")], np.zeros(size, bool))
    for options in [{"radius": [1, 2]}, {"block": 2}]:
        assert_all_give(
            [bitsweep.count(board, **options)], bitsweep.count(np.ones(size), **options)
        )


def test_points():
    cells = np.argwhere(BOARD)[:, ::-1] + 2**60
    points = da.from_array(cells, (20, 1))
    assert bitsweep.squares(points=points).compute() == oracle.squares(BOARD)
    assert_same(bitsweep.corners(points=points).compute(), oracle.corners(BOARD))
    coarse = bitsweep.corners(points=points, block=3).compute()
    assert_same(coarse, oracle.blocks(oracle.corners(BOARD), 3))
    unknown_sizes = points.rechunk((20, 2))[points[:, 0] > 0]
    assert bitsweep.squares(points=unknown_sizes).compute() == oracle.squares(BOARD)
    assert bitsweep.heatmap(points=points).compute() == bitsweep.heatmap(points=cells)


@pytest.mark.parametrize("options", [{}, {"of": "corners"}, {"nodata": 9, "edge": "wrap"}], ids=str)
def test_heatmaps_do_not_depend_on_the_chunks(options, tmp_path):
    expected = bitsweep.heatmap(BOARD, **options)
    boards = [da.from_array(BOARD, chunks) for chunks in CHUNKINGS]
    pictures = dask.compute(*(bitsweep.heatmap(board, **options) for board in boards))
    assert set(pictures) == {expected}
    assert bitsweep.heatmap(boards[0], tmp_path / "map.png", **options).compute() is None
    assert (tmp_path / "map.png").read_bytes() == expected.png


@pytest.mark.parametrize("size", [None, 5])
def test_a_heatmap_keeps_the_mask(size):
    board = da.ma.masked_equal(da.from_array(BOARD, 6), 9)
    expected = bitsweep.heatmap(BOARD, nodata=9, size=size)
    assert bitsweep.heatmap(board, size=size).compute() == expected


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"of": "corners", "reduce": "max"},
        {"nodata": 9, "edge": "wrap", "fraction": True, "radius": 3},
        {"set": ["1", "9"], "radius": [1, 4], "edge": "mirror", "percent": True, "only_set": True},
    ],
    ids=str,
)
@pytest.mark.parametrize("size", [5, 40])
def test_pixels_that_straddle_chunks_are_exact(options, size):
    cells = random_board(131, 203, (0, 1, 1, 9))
    boards = [da.from_array(cells, chunks) for chunks in [(30, 47), (-1, 29), (9, -1)]]
    pictures = dask.compute(*(bitsweep.heatmap(board, size=size, **options) for board in boards))
    assert set(pictures) == {bitsweep.heatmap(cells, size=size, **options)}


def test_a_heatmap_gathers_blocks_and_not_cells():
    """Of 10 pixels along each side, 2 lie in two chunks. A part of a pixel takes 24 bytes."""
    gathered = []

    def watch(key, graph, state):
        if "draw" in str(key):
            gathered.extend(state["cache"][other].nbytes for other in state["dependencies"][key])

    with Callback(pretask=watch):
        bitsweep.heatmap(da.ones((4000, 4000), chunks=1000), size=10).compute(scheduler="sync")
    assert sum(gathered) == 12 * 12 * 24


def test_a_heatmaps_graph_is_not_spelled_out_by_the_call():
    graph = bitsweep.heatmap(da.ones((10**5, 10**5), chunks=1000)).dask
    spelled_out = [layer for layer in graph.layers.values() if layer.is_materialized()]
    assert sum(map(len, spelled_out)) < 100


def test_calls_work_under_query_planning(run_python):
    script = """
import bitsweep, dask.array as da, numpy as np, pytest
assert da.array_expr_enabled()
cells = np.random.default_rng(1).choice([0, 1, 1, 9], (40, 50))
board, pairs = da.from_array(cells, (16, 21)), np.argwhere(cells)
for job, options in [
    (bitsweep.count, {}),
    (bitsweep.count, {"radius": [1, 18], "edge": "wrap", "nodata": 9}),
    (bitsweep.count, {"block": 5, "set": 1}),
    (bitsweep.filter, {"rule": "B3/S23", "steps": 5, "nodata": 9}),
    (bitsweep.corners, {}),
    (bitsweep.squares, {}),
    (bitsweep.heatmap, {}),
    (bitsweep.heatmap, {"size": 7}),
]:
    lazy, eager = job(board, **options).compute(), job(cells, **options)
    assert np.ma.array(lazy).tolist() == np.ma.array(eager).tolist(), (job, options)
points = da.from_array(pairs, 500)
for job in [bitsweep.squares, bitsweep.heatmap]:
    assert job(points=points).compute() == job(points=pairs), job
with pytest.raises(ValueError, match="query planning cannot compute such an array"):
    bitsweep.corners(points=points)
"""
    run_python(script, DASK_ARRAY__QUERY_PLANNING="True")


def test_zarr_in_and_zarr_out(tmp_path):
    cells = random_board(201, 130)
    zarr.create_array(tmp_path / "board.zarr", data=cells, chunks=(50, 64))
    counts = bitsweep.count(da.from_zarr(tmp_path / "board.zarr"), radius=10, shape="disc")
    counts.to_zarr(tmp_path / "counts.zarr")
    assert_same(zarr.open_array(tmp_path / "counts.zarr")[:], oracle.count(cells, 10, "disc"))


def test_faults_are_raised_at_the_call():
    board = da.from_array(BOARD, 6)
    with pytest.raises(ValueError, match="unknown edge rule"):
        bitsweep.count(board, edge="periodic")
    with pytest.raises(ValueError, match="unknown rule"):
        bitsweep.heatmap(board, set="forest")
    with pytest.raises(ValueError, match="is no rule"):
        bitsweep.filter(board, "grow")
    with pytest.raises(ValueError, match="is a 1-D array"):
        bitsweep.squares(board[0])
    with pytest.raises(TypeError, match="complex"):
        bitsweep.corners(board * 1j)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        bitsweep.count(board[board[:, 0] > 0])
    with pytest.raises(ValueError, match="pairs of x and y"):
        bitsweep.squares(points=board)
