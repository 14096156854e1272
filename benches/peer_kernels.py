"""The two jobs as each peer's best user would write them, on one byte a cell."""

import importlib.util
from collections.abc import Callable, Iterator
from dataclasses import dataclass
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


@dataclass
class CudaPeer:
    name: str
    on_device: Callable[[], object]
    """With the board and the result staying on the device."""
    end_to_end: Callable[[], Answer]
    """From host memory to host memory, both pinned."""


def cuda_peers(job: str, board: Array) -> Iterator[CudaPeer]:
    if importlib.util.find_spec("cupy"):
        import cupy

        if cupy.cuda.is_available():
            yield cupy_peer(job, board)
    if importlib.util.find_spec("torch"):
        import torch

        if torch.cuda.is_available():
            yield torch_peer(job, board)


def cupy_peer(job: str, board: Array) -> CudaPeer:
    import cupy
    import cupyx.scipy.ndimage

    pinned, result = cupyx.empty_like_pinned(board), cupyx.empty_like_pinned(board)
    pinned[...] = board
    cells, out, ring = cupy.asarray(board), cupy.empty(board.shape, "u1"), cupy.asarray(RING)
    count_whole = cupy.ReductionKernel(
        "T p, T q, T r, T s", "uint32 n", "p & q & r & s", "a + b", "n = a", "0", "squares"
    )

    def on_device() -> int:
        if job == "squares":
            corners = cells[:-1, :-1], cells[:-1, 1:], cells[1:, :-1], cells[1:, 1:]
            # Row by row, since a reduction to one number would run in a single block of threads.
            return int(count_whole(*corners, axis=1).sum())
        cupyx.scipy.ndimage.correlate(cells, ring, out, mode="constant")
        cupy.cuda.Device().synchronize()
        return 0

    def end_to_end() -> Answer:
        cells.set(pinned)
        number = on_device()
        return number if job == "squares" else out.get(out=result)

    return CudaPeer("CuPy", on_device, end_to_end)


def torch_peer(job: str, board: Array) -> CudaPeer:
    import torch

    pinned, result = (torch.empty(board.shape, dtype=torch.uint8, pin_memory=True) for _ in "ab")
    cells = pinned.copy_(torch.from_numpy(board)).cuda()

    def compute() -> torch.Tensor:
        if job == "squares":
            pairs = cells[:-1] & cells[1:]
            return torch.count_nonzero(pairs[:, :-1] & pairs[:, 1:])
        # On bytes, shifted sums move far less memory than a float convolution.
        padded = torch.nn.functional.pad(cells, (1, 1, 1, 1))
        columns = padded[:-2] + padded[1:-1] + padded[2:]
        return columns[:, :-2] + columns[:, 1:-1] + columns[:, 2:] - cells

    def on_device() -> None:
        compute()
        torch.cuda.synchronize()

    def end_to_end() -> Answer:
        cells.copy_(pinned, non_blocking=True)
        answer = compute()
        return int(answer) if job == "squares" else result.copy_(answer).numpy()

    return CudaPeer("PyTorch", on_device, end_to_end)
