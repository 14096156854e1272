"""The hand-written CUDA peer, compiled as C++ and run thread by thread on the CPU."""

import contextlib
import ctypes
import importlib
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.ndimage

# Lanes run from last to first, so a shuffle down finds what the higher lane left for it.
HARNESS = """
#include <cstddef>
#define __device__
#define __global__
struct uint4 { unsigned x, y, z, w; };
static uint4 threadIdx, blockIdx, blockDim;
static unsigned shuffled[17][32];
uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w) { return {x, y, z, w}; }
unsigned __popc(unsigned bits) { return __builtin_popcount(bits); }
unsigned __funnelshift_r(unsigned low, unsigned high, int n) { return low >> n | high << (32 - n); }
void atomicAdd(unsigned long long* total, unsigned long long more) { *total += more; }
unsigned __shfl_down_sync(unsigned, unsigned value, int step) {
    unsigned lane = threadIdx.x % 32;
    shuffled[step][lane] = value;
    return lane + step < 32 ? shuffled[step][lane + step] : value;
}
SOURCE
template <class In, class Out>
void call(void (*kernel)(In*, int, int, int, int, Out*), void* in, int* n, void* out) {
    kernel((In*)in, n[0], n[1], n[2], n[3], (Out*)out);
}
extern "C" void launch(int across, int down, int threads, void* in, int* n, void* out) {
    blockDim.x = threads;
    for (blockIdx.y = 0; blockIdx.y < down; blockIdx.y++)
        for (blockIdx.x = 0; blockIdx.x < across; blockIdx.x++)
            for (threadIdx.x = threads; threadIdx.x-- > 0;) call(KERNEL, in, n, out);
}
"""


class DeviceArray(np.ndarray):
    def set(self, source, stream=None):
        self[...] = source

    def get(self, out, stream=None, blocking=True):
        out[...] = self
        return out


@pytest.fixture
def packed_peer(monkeypatch, tmp_path):
    def raw_kernel(source, name, options):
        library = tmp_path / f"{name}.so"
        code = HARNESS.replace("KERNEL", name).replace("SOURCE", source)
        if not library.exists():
            command = [
                "c++",
                "-std=c++17",
                "-shared",
                "-fPIC",
                *options,
                "-xc++",
                "-",
                "-o",
                library,
            ]
            subprocess.run(command, input=code, text=True, check=True)

        def launch(grid, block, arguments):
            arrays = arguments[0], np.array(arguments[1:-1], np.int32), arguments[-1]
            ctypes.CDLL(str(library)).launch(*grid, *block, *(array.ctypes for array in arrays))

        return launch

    def zeros(shape, dtype):
        return np.zeros(shape, dtype).view(DeviceArray)

    device = SimpleNamespace(synchronize=lambda: None)
    cuda = SimpleNamespace(Stream=contextlib.nullcontext, Device=lambda: device)
    # The device starts with other cells, so that a row which is never uploaded shows.
    cupy = SimpleNamespace(
        RawKernel=raw_kernel, zeros=zeros, asarray=lambda bits: (~bits).view(DeviceArray), cuda=cuda
    )
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    monkeypatch.setitem(sys.modules, "cupyx", SimpleNamespace(zeros_pinned=np.zeros))
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benches")
    return importlib.import_module("cuda_kernels").packed_peer


@pytest.mark.skipif(
    sys.platform == "win32", reason="needs a C++ compiler that is called as on Unix"
)
def test_the_hand_written_kernels_are_exact(packed_peer):
    ring = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)
    for shape in [(1, 1), (2, 128), (17, 129), (150, 333), (33, 128 * 129)]:
        for density in (0.2, 0.9):
            board = (np.random.default_rng(0).random(shape) < density).astype(np.uint8)
            counts = scipy.ndimage.correlate(board, ring, mode="constant")
            np.testing.assert_array_equal(packed_peer("count", board).end_to_end(), counts)
            squares = np.sum(board[1:, 1:] & board[1:, :-1] & board[:-1, 1:] & board[:-1, :-1])
            assert packed_peer("squares", board).end_to_end() == squares
