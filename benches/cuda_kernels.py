"""`count` and `squares` in CUDA: custom kernels on bits, and CuPy and PyTorch on bytes."""

import importlib.util
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Answer = Array | int

RING = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
BLOCK_THREADS = 128
ROWS_PER_THREAD = 16
STREAMS = 8


@dataclass
class CudaPeer:
    name: str
    on_device: Callable[[], object]
    """With the board and the result staying on the device."""
    end_to_end: Callable[[], Answer]
    """From host memory to host memory, both pinned."""


def peer_makers() -> Iterator[Callable[[str, Array], CudaPeer]]:
    """Yields a constructor for each peer whose library is installed and finds a device."""
    if importlib.util.find_spec("cupy"):
        import cupy

        if cupy.cuda.is_available():
            yield from (packed_peer, cupy_peer)
    if importlib.util.find_spec("torch"):
        import torch

        if torch.cuda.is_available():
            yield torch_peer


def cuda_peers(job: str, board: Array) -> Iterator[CudaPeer]:
    return (make_peer(job, board) for make_peer in peer_makers())


def packed_peer(job: str, board: Array) -> CudaPeer:
    """Runs the kernels of packed.cu. End to end, the bands' transfers overlap."""
    import cupy
    import cupyx

    height, width = board.shape
    padded = -(-width // 128) * 128
    pinned = cupyx.zeros_pinned((height, padded // 8), np.uint8)
    pinned[:, : -(-width // 8)] = np.packbits(board, axis=1, bitorder="little")
    bits = cupy.asarray(pinned)
    shape, dtype = ((height, padded), np.uint8) if job == "count" else ((1,), np.uint64)
    out = cupy.zeros(shape, dtype)
    result = cupyx.zeros_pinned(shape, dtype)
    source = Path(__file__).with_name("packed.cu").read_text()
    kernel = cupy.RawKernel(source, job, options=(f"-DROWS={ROWS_PER_THREAD}",))
    across = padded // (16 if job == "count" else 128)
    streams = [cupy.cuda.Stream() for _ in range(STREAMS)]

    def launch(top: int, bottom: int) -> None:
        grid = (-(-across // BLOCK_THREADS), -(-(bottom - top) // ROWS_PER_THREAD))
        kernel(grid, (BLOCK_THREADS,), (bits, *map(np.int32, (across, height, top, bottom)), out))

    def on_device() -> None:
        launch(0, height)
        cupy.cuda.Device().synchronize()

    def end_to_end() -> Answer:
        if job == "squares":
            out.fill(0)
            bits.set(pinned)
            launch(0, height)
            return int(out.get(out=result)[0])
        band_rows = -(-height // STREAMS)
        for top, stream in zip(range(0, height, band_rows), streams, strict=False):
            bottom = min(top + band_rows, height)
            with_halo = slice(max(top - 1, 0), bottom + 1)
            with stream:
                bits[with_halo].set(pinned[with_halo], stream=stream)
                launch(top, bottom)
                out[top:bottom].get(stream=stream, out=result[top:bottom], blocking=False)
        cupy.cuda.Device().synchronize()
        counts: Array = result[:, :width]
        return counts

    return CudaPeer("CUDA by hand", on_device, end_to_end)


def cupy_peer(job: str, board: Array) -> CudaPeer:
    import cupy
    import cupyx.scipy.ndimage

    pinned, result = cupyx.empty_like_pinned(board), cupyx.empty_like_pinned(board)
    pinned[...] = board
    cells = cupy.asarray(board)
    out = cupy.empty(board.shape, "u1")
    ring = cupy.asarray(RING)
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
