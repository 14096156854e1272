"""Helpers for peers.py: running bitsweep, timing, checking and printing."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from peer_kernels import Answer, Array

Work = Callable[[], object]


def seconds(work: Work) -> float:
    """Returns the median time of 3 to 15 runs, stopping after about two seconds."""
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
    times = f"{theirs * 1e3:9.4g} ms  bitsweep {ours * 1e3:8.4g} ms"
    print(f"  {name:<30} {times} {ratio:8.2f}x  {verdict(ratio, target)}", flush=True)


def verdict(figure: float, minimum: float | None = None, maximum: float | None = None) -> str:
    if minimum is not None:
        return f"target {minimum:g}: {'met' if figure >= minimum else 'MISSED'}"
    if maximum is not None:
        return f"at most {maximum:g}: {'met' if figure <= maximum else 'MISSED'}"
    return ""


@dataclass
class Harness:
    binary: Path
    folder: Path
    side: int

    def run(self, args: str) -> bytes:
        command = [str(self.binary), *args.split()]
        return subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.PIPE).stdout

    def process(self, args: str, output: str | None = None) -> float:
        return self.writing(lambda: self.run(args), output)

    def writing(self, work: Work, output: str | None) -> float:
        """Times work that writes a file, excluding the deletion of the previous run's file."""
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
        """Returns peak memory.

        It is measured from a small helper process, because a child's peak starts at its parent's
        size.
        """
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

    def board(self, side: int, options: str = "") -> Array:
        """Generates and loads board.pbm. With no options, it is the board that `bench` uses."""
        self.run(f"generate {side}x{side} {options} -o board.pbm")
        return self.read_pbm()

    def read_pbm(self, name: str = "board.pbm") -> Array:
        # OpenCV shows a set cell as black.
        picture = cv2.imread(self.path(name), cv2.IMREAD_UNCHANGED)
        assert picture is not None
        cells: Array = cv2.threshold(picture, 0, 1, cv2.THRESH_BINARY_INV, dst=picture)[1]
        return cells

    def bench_rows(self, args: str) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = json.loads(self.run(f"bench {args} --export-json -"))[
            "results"
        ]
        return rows


def cpu_row(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """Returns the CPU row with the most threads."""
    return max((row for row in rows if row["kernel"] == "simd"), key=lambda row: row["threads"])
