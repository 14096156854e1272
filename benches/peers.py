#!/usr/bin/env python3
"""Time bitsweep beside OpenCV, Numba, SciPy, NumPy and Polars, and CuPy and PyTorch on CUDA.

    pip install -r benches/requirements.txt
    python benches/peers.py target/release/bitsweep

Every answer is compared with bitsweep's before it is timed. In memory, the peers take a byte a
cell and bitsweep takes a bit; from files and from Python, each does its own unpacking or packing.
A whole-process time for a peer leaves out Python's start and its imports, which favours the peer.
"""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import scipy.ndimage
from peer_kernels import (
    Answer,
    Array,
    cuda_peers,
    numba_count,
    numba_squares,
    numpy_count,
    numpy_squares,
    opencv_count,
    opencv_squares,
    scipy_count,
)
from PIL import Image

Image.MAX_IMAGE_PIXELS = None

Work = Callable[[], object]


def seconds(work: Work) -> float:
    """The median of up to 15 runs in about two seconds, and of at least 3."""
    runs: list[float] = []
    while len(runs) < 3 or (len(runs) < 15 and sum(runs) < 2):
        start = time.perf_counter()
        work()
        runs.append(time.perf_counter() - start)
    return statistics.median(runs)


def check(name: str, got: Answer, expected: Answer) -> None:
    if not np.array_equal(got, expected):
        sys.exit(f"{name} and bitsweep disagree")


def show(name: str, theirs: float, ours: float, target: float | None = None) -> None:
    ratio = theirs / ours
    times = f"{theirs * 1e3:9.3f} ms  bitsweep {ours * 1e3:8.3f} ms"
    print(f"  {name:<22} {times} {ratio:8.2f}x  {verdict(ratio, target)}", flush=True)


def verdict(figure: float, least: float | None = None, most: float | None = None) -> str:
    if least is not None:
        return f"target {least:g}: {'met' if figure >= least else 'MISSED'}"
    if most is not None:
        return f"at most {most:g}: {'met' if figure <= most else 'MISSED'}"
    return ""


@dataclass
class Peers:
    binary: Path
    folder: Path
    side: int

    def run(self, args: str) -> bytes:
        command = [str(self.binary), *args.split()]
        return subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.PIPE).stdout

    def process(self, args: str, output: str | None = None) -> float:
        return self.writing(lambda: self.run(args), output)

    def writing(self, work: Work, output: str | None) -> float:
        """Times work that makes a file. Deleting the last run's file is no part of it."""
        runs = []
        for _ in range(7):
            if output:
                (self.folder / output).unlink(missing_ok=True)
            start = time.perf_counter()
            work()
            runs.append(time.perf_counter() - start)
            if len(runs) >= 3 and sum(runs) > 5:
                break
        return statistics.median(runs)

    def peak_mib(self, args: str) -> float:
        """By way of a small process, since a child's peak starts from its parent's size."""
        probe = (
            "import resource, subprocess, sys;"
            "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        command = [sys.executable, "-S", "-c", probe, str(self.binary), *args.split()]
        peak = int(subprocess.check_output(command, cwd=self.folder))
        return peak / (2**20 if sys.platform == "darwin" else 2**10)

    def path(self, name: str) -> str:
        return str(self.folder / name)

    def board(self, side: int) -> Array:
        """The board that `bench` uses, saved as board.pbm."""
        self.run(f"generate {side}x{side} -o board.pbm")
        return self.read_pbm()

    def read_pbm(self) -> Array:
        # OpenCV shows a set cell as black.
        picture = cv2.imread(self.path("board.pbm"), cv2.IMREAD_UNCHANGED)
        assert picture is not None
        cells: Array = cv2.threshold(picture, 0, 1, cv2.THRESH_BINARY_INV, dst=picture)[1]
        return cells

    def answers(self) -> tuple[Array, int]:
        self.run("count board.pbm -o counts.npy")
        return np.load(self.path("counts.npy")), int(self.run("squares board.pbm"))

    def bench_rows(self, job: str) -> list[dict[str, Any]]:
        report = self.run(f"bench --sizes {self.side} --job {job} --export-json -")
        rows: list[dict[str, Any]] = json.loads(report)["results"]
        return rows

    def memory(self) -> None:
        board = self.board(self.side)
        counts, squares = self.answers()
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
            rows = self.bench_rows(job)
            cpu = max((row for row in rows if row["kernel"] == "simd"), key=lambda r: r["threads"])
            print(f"{job}, in memory, on {cpu['device']}, {cpu['threads']} threads")
            for name, work, target in peers:
                out.fill(99)
                check(name, work(), expected)
                show(name, seconds(work), cpu["median_seconds"], target)
            self.cuda(job, board, expected, rows)

    def cuda(self, job: str, board: Array, expected: Answer, rows: list[dict[str, Any]]) -> None:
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

    def files(self) -> None:
        self.board(self.side)
        for form in ("pgm", "png"):

            def opencv(form: str = form) -> None:
                cells = self.read_pbm()
                cv2.imwrite(self.path(f"theirs.{form}"), opencv_count(cells, np.empty_like(cells)))

            args = f"count board.pbm -o ours.{form} --quiet"
            ours, theirs = (
                self.process(args, f"ours.{form}"),
                self.writing(opencv, f"theirs.{form}"),
            )
            # Pillow gives a palette picture's indices, which are the counts.
            pictures = [Image.open(self.path(f"{who}.{form}")) for who in ("theirs", "ours")]
            check(f"OpenCV's {form}", *map(np.asarray, pictures))
            print(f"PBM file to {form.upper()} file, whole process")
            show("OpenCV", theirs, ours, 5)
            peak = self.peak_mib(args)
            print(f"  bitsweep's peak: {peak:.0f} MiB  {verdict(peak, most=64)}")
            sizes = [
                (self.folder / f"{who}.{form}").stat().st_size / 1e6 for who in ("ours", "theirs")
            ]
            ratio = verdict(sizes[0] / sizes[1], most=1)
            print(f"  file: {sizes[0]:.1f} MB over OpenCV's {sizes[1]:.1f} MB  {ratio}")

    def points(self) -> None:
        # Imported here, so that the other parts run on a GPU machine that lacks it.
        import polars as pl

        cells = np.random.default_rng(0).permutation(4096**2)[:10_000_000]
        pl.DataFrame({"x": cells % 4096, "y": cells // 4096}).write_csv(self.path("points.csv"))

        def polars() -> int:
            table = pl.read_csv(self.path("points.csv"), schema={"x": pl.Int64, "y": pl.Int64})
            x, y = table["x"].to_numpy(), table["y"].to_numpy()
            left, top = x.min(), y.min()
            board = np.zeros((y.max() - top + 1, x.max() - left + 1), bool)
            board[y - top, x - left] = True
            return numpy_squares(board)

        check("Polars", polars(), int(self.run("squares points.csv")))
        print("squares of 10 million shuffled CSV points, whole process")
        ours = self.process("squares points.csv")
        show(f"Polars {pl.__version__}, NumPy", seconds(polars), ours, 2)

    def windows(self) -> None:
        self.board(self.side // 2)
        y, x = np.ogrid[-50:51, -50:51]
        disc = (x * x + y * y <= 50 * 50).astype(np.float32)
        border = cv2.BORDER_CONSTANT
        filters: dict[str, Callable[[Array], Any]] = {
            "box": lambda b: cv2.boxFilter(
                b, cv2.CV_16U, (101, 101), None, (-1, -1), False, border
            ),
            "disc": lambda b: cv2.filter2D(b, cv2.CV_16U, disc, borderType=border),
        }
        print(f"radius 50 on {self.side // 2} squared, PBM file to .npy file, whole process")
        for shape, count in filters.items():

            def opencv(count: Callable[[Array], Any] = count) -> None:
                np.save(self.path("theirs.npy"), count(self.read_pbm()))

            args = f"count board.pbm --radius 50 --shape {shape} --include-center -o ours.npy"
            ours = self.process(f"{args} --backend cpu", "ours.npy")
            theirs = self.writing(opencv, "theirs.npy")
            check(
                f"OpenCV's {shape}", *(np.load(self.path(f"{f}.npy")) for f in ("theirs", "ours"))
            )
            show(f"OpenCV, {shape}", theirs, ours, 3)

    def python(self) -> None:
        if not importlib.util.find_spec("bitsweep"):
            print("the Python package is not installed, so it is not measured")
            return
        import bitsweep

        board = self.board(self.side)
        flags = board.view(bool)
        counts, squares = self.answers()
        check("the package", bitsweep.count(flags, backend="cpu"), counts)
        check("the package", bitsweep.squares(flags, backend="cpu"), squares)
        print("from a bool array in Python, packing and a new result array included")
        ours = seconds(lambda: bitsweep.count(flags, backend="cpu"))
        show("count, OpenCV", seconds(lambda: opencv_count(board, np.empty_like(board))), ours, 3)
        show("count, SciPy", seconds(lambda: scipy_count(board, np.empty_like(board))), ours, 50)
        ours = seconds(lambda: bitsweep.squares(flags, backend="cpu"))
        show("squares, NumPy", seconds(lambda: numpy_squares(flags)), ours, 5)

    def scaling(self) -> None:
        print("bitsweep against itself, whole process")
        self.run(f"generate {self.side}x{self.side * 4} -o short.pbm")
        self.run(f"generate {self.side}x{self.side * 40} -o tall.pbm")
        # Otherwise the disk is still being written while the larger one is timed.
        os.sync()
        both = [f"count {name}.pbm --backend cpu --stats" for name in ("short", "tall")]
        turns = [[self.process(args) for args in both] for _ in range(5)]
        short, long = np.median(turns, axis=0)
        small, large = map(self.peak_mib, both)
        args = both[1]
        print(
            f"  ten times the cells: {long / short:.1f}x the time  {verdict(long / short, most=11)}"
        )
        print(f"  in {large:.0f} MiB, against {small:.0f} MiB")

        stats = self.process(args)
        figure = self.process(f"{args} --heatmap figure.png", "figure.png") / stats
        print(f"  a figure over --stats: {figure:.2f}x  {verdict(figure, most=2)}")

        for density in (0.001, 0.2, 0.5, 0.999):
            took = self.process(
                f"generate {self.side}x{self.side} --density {density} -o {os.devnull}"
            )
            rate = self.side**2 / took / 1e9
            print(f"  generate at {density}: {rate:.1f} Gcell/s  {verdict(rate, 4)}")

        self.run("generate 9x9 -o small.pbm")
        pairs = [(self.process("count small.pbm"), self.process("--version")) for _ in range(15)]
        ratio = statistics.median(job / idle for job, idle in pairs)
        print(f"  a 9x9 board over --version: {ratio:.2f}x  {verdict(ratio, most=2)}")


def main() -> None:
    parts = ["memory", "files", "points", "windows", "python", "scaling"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("binary", type=Path, help="a release build of bitsweep")
    parser.add_argument("--side", type=int, default=16384, help="the board's side")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    versions = [f"{m.__name__} {m.__version__}" for m in (cv2, np, scipy, sys.modules["numba"])]
    print(", ".join(versions))
    with tempfile.TemporaryDirectory() as folder:
        peers = Peers(args.binary.resolve(), Path(folder), args.side)
        for part in args.only:
            getattr(peers, part)()


if __name__ == "__main__":
    main()
