"""The right answers, from SciPy and NumPy alone."""

import numpy as np
from scipy import ndimage

SHAPES = ["box", "disc", "diamond"]
EDGES = ["zero", "nearest", "reflect", "mirror", "wrap", "wrap-x"]


def random_board(height, width, values=(0, 1), dtype=np.uint8):
    return np.random.default_rng([height, width]).choice(np.array(values, dtype), (height, width))


def footprint(radius, shape, include_center):
    dy, dx = abs(np.mgrid[-radius : radius + 1, -radius : radius + 1])
    inside = {
        "box": np.maximum(dx, dy) <= radius,
        "disc": dx**2 + dy**2 <= radius**2,
        "diamond": dx + dy <= radius,
    }[shape]
    inside[radius, radius] = include_center
    return inside


def window_sums(cells, window, edge):
    """Sums each row of the window in turn: `ndimage.correlate` reflects wrongly far outside."""
    across = {"zero": "constant", "wrap-x": "wrap"}.get(edge, edge)
    down = "constant" if edge == "wrap-x" else across
    sums = np.zeros(cells.shape, np.int64)
    for row, pick in zip(window, np.eye(len(window)), strict=True):
        moved = ndimage.correlate1d(cells.astype(np.int64), pick, axis=0, mode=down)
        sums += ndimage.correlate1d(moved, row.astype(float), axis=1, mode=across)
    return sums


def classify(board, set=None, nodata=None):
    """The set cells, and those without data. `set` is a list of values."""
    board = np.asarray(board)
    is_nan = board != board
    missing = np.zeros(board.shape, bool)
    for value in [] if nodata is None else np.atleast_1d(nodata):
        missing |= is_nan if value != value else board == value
    return (board != 0 if set is None else np.isin(board, set)) & ~is_nan & ~missing, missing


def count(
    board,
    radius=1,
    shape="box",
    edge="zero",
    include_center=False,
    nodata=None,
    fraction=False,
    percent=False,
    only_set=False,
    set=None,
):
    cells, missing = classify(board, set, nodata)
    window = footprint(radius, shape, include_center)
    sums, hidden = window_sums(cells, window, edge), ~cells if only_set else missing
    if fraction:
        with np.errstate(invalid="ignore"):
            fractions = sums.astype("f4") / window_sums(~missing, window, edge).astype("f4")
        return np.where(hidden, np.float32("nan"), fractions)
    if percent:
        valid = window_sums(~missing, window, edge)
        percentages = (200 * sums + valid) // np.maximum(2 * valid, 1)
        return np.where(hidden | (valid == 0), 255, percentages).astype(np.uint8)
    dtype = np.min_scalar_type(window.sum())
    return np.where(hidden, np.iinfo(dtype).max, sums).astype(dtype)


def blocks(counts, side, reduce="mean"):
    """Of whole numbers, whose type's largest value stands for no data."""
    values = np.ma.masked_equal(counts, np.iinfo(counts.dtype).max).astype(float)
    tops, lefts = (range(0, cells, side) for cells in counts.shape)
    parts = [[values[y : y + side, x : x + side].compressed() for x in lefts] for y in tops]
    reduced = [[getattr(np, reduce)(p) if p.size else np.nan for p in row] for row in parts]
    return np.array(reduced, np.float32)


def life(board, steps, edge="zero", nodata=None):
    cells, missing = classify(board, nodata=nodata)
    for _ in range(steps):
        neighbours = window_sums(cells, footprint(1, "box", False), edge)
        cells = ((neighbours == 3) | cells & (neighbours == 2)) & ~missing
    return cells


def anchors(board):
    """Marks each unit square's least corner."""
    return ndimage.binary_erosion(np.asarray(board) != 0, [[0, 0, 0], [0, 1, 1], [0, 1, 1]])


def squares(board):
    return int(anchors(board).sum())


def corners(board):
    behind = [[1, 1, 0], [1, 1, 0], [0, 0, 0]]
    return ndimage.correlate(anchors(board).astype(np.uint8), behind, mode="constant")


def assert_same(actual, expected):
    """In shape and dtype too."""
    np.testing.assert_array_equal(actual, expected, strict=True)
