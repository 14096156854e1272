#!/usr/bin/env python3
"""Time bitsweep against the tools that its users would otherwise use.

    pip install -r benches/requirements.txt
    python benches/peers.py target/release/bitsweep

Every answer is compared with bitsweep's before it is timed. In memory, the peers take a byte a
cell and bitsweep takes a bit; from files and from Python, each does its own unpacking or packing.
A whole-process time for a peer leaves out Python's start and its imports, which favours the peer.
"""

import argparse
import importlib.util
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import scipy.ndimage
from cuda_kernels import cuda_peers
from peer_components import components
from peer_corners import corners
from peer_filters import life, morphology
from peer_ground import ground
from peer_harness import Harness, check, cpu_row, seconds, show, verdict
from peer_kernels import (
    Answer,
    Array,
    numba_count,
    numba_squares,
    numpy_count,
    numpy_squares,
    opencv_count,
    opencv_squares,
    scipy_count,
)
from peer_maps import maps
from peer_small import calls, folders, point_density
from peer_view import view
from peer_windows import seeking, windows
from PIL import Image

Image.MAX_IMAGE_PIXELS = None


def answers(harness: Harness) -> tuple[Array, int]:
    harness.run("count board.pbm -o counts.npy")
    return np.load(harness.path("counts.npy")), int(harness.run("squares board.pbm"))


def memory(harness: Harness) -> None:
    board = harness.board(harness.side)
    counts, squares = answers(harness)
    out = np.empty_like(board)
    jobs: dict[str, tuple[Answer, list[tuple[str, Callable[[], Answer], float | None]]]] = {
        "count": (
            counts,
            [
                ("Numba", lambda: numba_count(board, out), 1.3),
                ("OpenCV boxFilter", lambda: opencv_count(board, out), 6),
                ("NumPy", lambda: numpy_count(board), None),
                ("SciPy", lambda: scipy_count(board, out), None),
            ],
        ),
        "squares": (
            squares,
            [
                ("Numba", lambda: numba_squares(board), 15),
                ("OpenCV erode", lambda: opencv_squares(board, out), 50),
                ("NumPy", lambda: numpy_squares(board.view(bool)), None),
            ],
        ),
    }
    for job, (expected, peers) in jobs.items():
        rows = harness.bench_rows(f"--sizes {harness.side} --job {job}")
        cpu = cpu_row(rows)
        print(f"{job}, in memory, on {cpu['device']}, {cpu['threads']} threads")
        for name, work, target in peers:
            out.fill(99)
            check(name, work(), expected)
            show(name, seconds(work), cpu["median_seconds"], target)
        cuda(harness, job, board, expected, rows)


def cuda(
    harness: Harness, job: str, board: Array, expected: Answer, rows: list[dict[str, Any]]
) -> None:
    packed = [row for row in rows if row["kernel"] == "packed" and not row["software"]]
    if not packed:
        print("  no hardware GPU, so CuPy, PyTorch and the GPU's targets are not measured")
        return
    ours = packed[0]
    print(f"{job}, on {ours['device']}")
    share = ours["kernel_copy_share"]
    print(f"  kernel over device copy {share:.2f}  {verdict(share, 0.7)}")
    share = ours["bus_share"]
    print(f"  end to end over the bus {share:.2f}  {verdict(share, 0.7)}")
    kernel = statistics.median(ours["seconds"]["kernel"])
    for peer in cuda_peers(job, board):
        check(peer.name, peer.end_to_end(), expected)
        target = 5 if peer.name == "CuPy" else None
        show(f"{peer.name}, kernel", seconds(peer.on_device), kernel, target)
        show(f"{peer.name}, end to end", seconds(peer.end_to_end), ours["median_seconds"])


def files(harness: Harness) -> None:
    harness.board(harness.side)
    for form in ("pgm", "png"):

        def opencv(form: str = form) -> None:
            cells = harness.read_pbm()
            cv2.imwrite(harness.path(f"theirs.{form}"), opencv_count(cells, np.empty_like(cells)))

        args = f"count board.pbm -o ours.{form} --quiet"
        ours = harness.process(args, f"ours.{form}")
        theirs = harness.writing(opencv, f"theirs.{form}")
        # Pillow returns a palette image's indices, which are the counts.
        pictures = [Image.open(harness.path(f"{who}.{form}")) for who in ("theirs", "ours")]
        check(f"OpenCV's {form}", *map(np.asarray, pictures))
        print(f"PBM file to {form.upper()} file, whole process")
        show("OpenCV", theirs, ours, 5)
        peak = harness.peak_mib(args)
        print(f"  bitsweep's peak: {peak:.0f} MiB  {verdict(peak, maximum=64)}")
        sizes = [
            (harness.folder / f"{who}.{form}").stat().st_size / 1e6 for who in ("ours", "theirs")
        ]
        ratio = verdict(sizes[0] / sizes[1], maximum=1)
        print(f"  file: {sizes[0]:.1f} MB over OpenCV's {sizes[1]:.1f} MB  {ratio}")


def points(harness: Harness) -> None:
    # Imported here, so that the other benchmarks run without Polars.
    import polars as pl

    cells = np.random.default_rng(0).permutation(4096**2)[:10_000_000]
    pl.DataFrame({"x": cells % 4096, "y": cells // 4096}).write_csv(harness.path("points.csv"))

    def polars() -> int:
        table = pl.read_csv(harness.path("points.csv"), schema={"x": pl.Int64, "y": pl.Int64})
        x, y = table["x"].to_numpy(), table["y"].to_numpy()
        left, top = x.min(), y.min()
        board = np.zeros((y.max() - top + 1, x.max() - left + 1), bool)
        board[y - top, x - left] = True
        return numpy_squares(board)

    check("Polars", polars(), int(harness.run("squares points.csv")))
    print("squares of 10 million shuffled CSV points, whole process")
    ours = harness.process("squares points.csv")
    show(f"Polars {pl.__version__}, NumPy", seconds(polars), ours, 2)


def python(harness: Harness) -> None:
    if not importlib.util.find_spec("bitsweep"):
        print("the Python package is not installed, so it is not measured")
        return
    import bitsweep

    board = harness.board(harness.side)
    flags = board.view(bool)
    counts, squares = answers(harness)
    check("the package", bitsweep.count(flags, backend="cpu"), counts)
    check("the package", bitsweep.squares(flags, backend="cpu"), squares)
    print("from a bool array in Python, packing and a new result array included")
    ours = seconds(lambda: bitsweep.count(flags, backend="cpu"))
    show("count, OpenCV", seconds(lambda: opencv_count(board, np.empty_like(board))), ours, 3)
    show("count, SciPy", seconds(lambda: scipy_count(board, np.empty_like(board))), ours, 50)
    ours = seconds(lambda: bitsweep.squares(flags, backend="cpu"))
    show("squares, NumPy", seconds(lambda: numpy_squares(flags)), ours, 5)


def scaling(harness: Harness) -> None:
    print("bitsweep against itself, whole process")
    harness.run(f"generate {harness.side}x{harness.side * 4} -o short.pbm")
    harness.run(f"generate {harness.side}x{harness.side * 40} -o tall.pbm")
    # Otherwise the disk is still being written while the larger one is timed.
    os.sync()
    both = [f"count {name}.pbm --backend cpu --stats" for name in ("short", "tall")]
    turns = [[harness.process(args) for args in both] for _ in range(5)]
    short, long = np.median(turns, axis=0)
    small, large = map(harness.peak_mib, both)
    args = both[1]
    print(
        f"  ten times the cells: {long / short:.1f}x the time  {verdict(long / short, maximum=11)}"
    )
    print(f"  in {large:.0f} MiB, against {small:.0f} MiB")

    stats = harness.process(args)
    figure = harness.process(f"{args} --heatmap figure.png", "figure.png") / stats
    print(f"  a figure over --stats: {figure:.2f}x  {verdict(figure, maximum=2)}")

    for density in (0.001, 0.2, 0.5, 0.999):
        took = harness.process(
            f"generate {harness.side}x{harness.side} --density {density} -o {os.devnull}"
        )
        rate = harness.side**2 / took / 1e9
        print(f"  generate at {density}: {rate:.1f} Gcell/s  {verdict(rate, 4)}")

    size = f"{harness.side * 1_000_000 // 16384}x{harness.side * 100_000 // 16384}"
    binary = shlex.quote(str(harness.binary))
    pipe = f"{binary} generate {size} | {binary} count - --backend cpu --stats"
    piped = harness.writing(
        lambda: subprocess.run(pipe, shell=True, check=True, stdout=subprocess.DEVNULL), None
    )
    ratio = piped / harness.process(f"count random:{size} --backend cpu --stats")
    print(f"  random:{size} over generate and a pipe: {ratio:.2f}x  {verdict(ratio, 1.8)}")

    harness.run("generate 9x9 -o small.pbm")
    pairs = [(harness.process("count small.pbm"), harness.process("--version")) for _ in range(15)]
    ratio = statistics.median(job / idle for job, idle in pairs)
    print(f"  a 9x9 board over --version: {ratio:.2f}x  {verdict(ratio, maximum=2)}")


def main() -> None:
    benchmarks: dict[str, Callable[[Harness], None]] = {
        benchmark.__name__: benchmark
        for benchmark in (
            memory,
            files,
            points,
            windows,
            life,
            morphology,
            components,
            maps,
            ground,
            python,
            calls,
            folders,
            point_density,
            corners,
            seeking,
            view,
            scaling,
        )
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("binary", type=Path, help="a release build of bitsweep")
    parser.add_argument("--side", type=int, default=16384, help="the board's side")
    parser.add_argument("--only", nargs="+", choices=benchmarks, default=list(benchmarks))
    args = parser.parse_args()
    versions = [f"{m.__name__} {m.__version__}" for m in (cv2, np, scipy, sys.modules["numba"])]
    print(", ".join(versions))
    with tempfile.TemporaryDirectory() as folder:
        harness = Harness(args.binary.resolve(), Path(folder), args.side)
        for benchmark in args.only:
            benchmarks[benchmark](harness)


if __name__ == "__main__":
    main()
