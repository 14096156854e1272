"""`count` and `squares` as an expert would write them in each library, at a byte per cell."""

from typing import Any, TypeVar, cast

import cv2
import numba
import numpy as np
import scipy.ndimage
from numpy.typing import NDArray

Array = NDArray[Any]
Answer = Array | int
Function = TypeVar("Function")

RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)


def compiled(function: Function) -> Function:
    return cast(Function, numba.njit(parallel=True, fastmath=True)(function))


@compiled
def numba_count(board: Array, out: Array) -> Array:
    height, width = board.shape
    empty = np.zeros(width, np.uint8)
    for y in numba.prange(height):
        above = board[np.int64(y) - 1] if y > 0 else empty
        below = board[np.int64(y) + 1] if y < height - 1 else empty
        here, row = board[y], out[y]
        # Indices that start from 0 and never go negative let this loop vectorize.
        for x in range(width - 2):
            top = above[x] + above[x + 1] + above[x + 2]
            row[x + 1] = top + here[x] + here[x + 2] + below[x] + below[x + 1] + below[x + 2]
        for edge, inner in ((0, 1), (width - 1, width - 2)):
            row[edge] = above[edge] + below[edge] + above[inner] + here[inner] + below[inner]
    return out


@compiled
def numba_squares(board: Array) -> int:
    height, width = board.shape
    total = 0
    for y in numba.prange(height - 1):
        here, below = board[y], board[y + 1]
        found = np.uint32(0)
        for x in range(width - 1):
            found = np.uint32(found + (here[x] & here[x + 1] & below[x] & below[x + 1]))
        total += int(found)
    return total


def opencv_count(board: Array, out: Array) -> Array:
    cv2.boxFilter(board, -1, (3, 3), out, normalize=False, borderType=cv2.BORDER_CONSTANT)
    cv2.subtract(out, board, out)
    return out


def opencv_squares(board: Array, out: Array) -> int:
    two = np.ones((2, 2), np.uint8)
    cv2.erode(board, two, out, (0, 0), borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
    return int(cv2.countNonZero(out))


def numpy_count(board: Array) -> Array:
    columns = board.copy()
    columns[1:] += board[:-1]
    columns[:-1] += board[1:]
    counts: Array = columns - board
    counts[:, 1:] += columns[:, :-1]
    counts[:, :-1] += columns[:, 1:]
    return counts


def numpy_squares(board: Array) -> int:
    pairs = board[:-1] & board[1:]
    return int(np.count_nonzero(pairs[:, :-1] & pairs[:, 1:]))


def scipy_count(board: Array, out: Array) -> Array:
    scipy.ndimage.correlate(board, RING, out, mode="constant")
    return out
