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


def count(
    board, radius=1, shape="box", edge="zero", include_center=False, nodata=None, fraction=False
):
    board = np.asarray(board)
    is_nan = board != board
    missing = is_nan if nodata != nodata else board == nodata
    window = footprint(radius, shape, include_center)
    sums = window_sums((board != 0) & ~is_nan & ~missing, window, edge)
    if fraction:
        with np.errstate(invalid="ignore"):
            fractions = sums.astype("f4") / window_sums(~missing, window, edge).astype("f4")
        return np.where(missing, np.float32("nan"), fractions)
    dtype = np.min_scalar_type(window.sum())
    return np.where(missing, np.iinfo(dtype).max, sums).astype(dtype)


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
