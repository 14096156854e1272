#!/usr/bin/env python3
"""Check a new GPU, and time it against the CPU, in under eight minutes.

    python3 benches/card.py target/release/bitsweep --keep results > card.md

It prints Markdown tables, ready to paste, and its progress on standard error. It needs only
Python; with NumPy and CuPy or PyTorch, it times the CUDA peers too. It exits with 1 if any result
is wrong or any command fails. A missed target is only reported.
"""

import argparse
import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]

BACKENDS = ("cpu", "gpu", "auto")
REHEARSAL_DIVISOR = 256
DISC = "--shape disc --radius"
FIVE_DISCS = f"{DISC} 3,6,13,40,121 --include-center --percent --only-set --breaks 10,40,60,90"
TO_NPY = f"--to npy -o {os.devnull}"
FIGURE = "--heatmap figure.png"
# The keys of --stats=json that may differ between backends.
BACKEND_KEYS = {"backend", "device", "seconds", "gpu_share", "bus_bytes"}


class WrongResultError(Exception):
    pass


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints each row as soon as it is ready, so an interrupted run keeps its results."""
    print(f"\n| {' | '.join(header)} |\n| --- |{' ---: |' * (len(header) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def median_seconds(work: Callable[[], object], max_runs: int, budget: float) -> float:
    runs: list[float] = []
    while not runs or (len(runs) < max_runs and sum(runs) + runs[-1] < budget):
        start = time.perf_counter()
        work()
        runs.append(time.perf_counter() - start)
    return statistics.median(runs)


@dataclass
class Card:
    binary: Path
    folder: Path
    adapter: list[str]
    is_rehearsal: bool
    deadline: float
    keep: Path | None
    targets: list[list[str]] = field(default_factory=list)
    auto_ratios: dict[str, float] = field(default_factory=dict)
    packed_rows: dict[str, Json] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def side(self, side: int) -> int:
        return side // REHEARSAL_DIVISOR if self.is_rehearsal else side

    def random(self, side: int) -> str:
        return f"random:{self.side(side)}x{self.side(side)}"

    def board(self, side: int) -> str:
        name = f"{self.side(side)}.pbm"
        if not (self.folder / name).exists():
            self.run(f"generate {self.side(side)}x{self.side(side)} -o {name}")
        return name

    def map(self, side: int, crs: str, transform: str) -> str:
        """Makes a board that GDAL's side file places on the Earth."""
        name = f"map-{len(list(self.folder.glob('map-*.pbm')))}.pbm"
        shutil.copy(self.folder / self.board(side), self.folder / name)
        position = f"<SRS>{crs}</SRS><GeoTransform>{transform}</GeoTransform>"
        (self.folder / f"{name}.aux.xml").write_text(f"<PAMDataset>{position}</PAMDataset>")
        return name

    def run(self, args: str) -> bytes:
        """Runs bitsweep for at most 90 s, so one slow command cannot use up the time budget."""
        takes_adapter = (
            args.startswith("bench") or "--backend gpu" in args or "--backend auto" in args
        )
        command = [str(self.binary), *args.split(), *(self.adapter if takes_adapter else [])]
        left = max(min(self.deadline - time.monotonic(), 90), 0)
        timeout = None if self.is_rehearsal else left
        done = subprocess.run(command, cwd=self.folder, capture_output=True, timeout=timeout)
        if done.returncode != 0:
            raise WrongResultError(done.stderr.decode(errors="replace").strip())
        return done.stdout

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Records a failure or timeout in this step, and lets the later steps run."""
        print(f"[{self.deadline - time.monotonic():3.0f} s left] {name}", file=sys.stderr)
        try:
            yield
        except subprocess.TimeoutExpired:
            self.skipped.append(name)
        except Exception as error:
            self.failures.append(f"{name}: {error!r}")

    def target(self, name: str, figure: float, minimum: float, form: str = "{:.3g}×") -> None:
        outcome = "met" if figure >= minimum else "**missed**"
        self.targets.append([name, form.format(figure), form.format(minimum), outcome])

    def time_target(self, name: str, seconds: float, maximum: float) -> None:
        outcome = "met" if seconds <= maximum else "**missed**"
        self.targets.append([name, duration(seconds), duration(maximum), outcome])

    def checks(self) -> Iterator[list[str]]:
        board = self.board(20_001)
        random = self.random(20_001)
        self.run("generate 41x31 -o window.pbm")
        trees = (f"{i * i % 4001 / 2},{i**3 % 3001 // (1 + i % 50)}\n" for i in range(200_000))
        (self.folder / "trees.csv").write_text("x,y\n" + "".join(trees))
        in_degrees = self.map(4096, "EPSG:4326", "0, 0.01, 0, 70, 0, -0.01")
        sinusoidal = self.map(4096, "+proj=sinu +R=6371007", "4e6, 463, 0, 6e6, 0, -463")
        jobs = [
            f"count {board}",
            f"count {board} --edge wrap --include-center {FIGURE}",
            f"squares {board} {FIGURE}",
            f"count {board} --radius 50 --fraction --edge reflect",
            f"count {board} {DISC} 50",
            f"count {board} --shape diamond --radius 9,30 --percent --only-set",
            f"count {board} {DISC} 30 --inner-radius 20",
            f"count {board} --footprint window.pbm",
            f"count trees.csv --cell {100 if self.is_rehearsal else 1} {DISC} 10 {FIGURE}",
            f"count {in_degrees} {DISC} 20km --percent",
            f"count {sinusoidal} {DISC} 5km",
            f"filter {board} --rule B3/S23 --steps 70 --edge wrap",
            f"filter {board} --rule open --rule majority {DISC} 4",
            f"filter {random} --rule majority --steps 40 {FIGURE}",
            f"components {random} --openings --edge wrap-x",
            f"components {random},density=0.6 --connectivity 4",
            f"filter {board} --rule sieve:5 --rule fill",
            f"count {random},pattern=clustered {FIGURE}",
            f"squares {random},mines={self.side(20_001) ** 2 // 3}",
        ]
        for job in jobs:
            outcomes = {"packed": "**not passed**", "cell": "**not passed**"}
            for kernel in outcomes:
                with self.step(f"{job} --kernel {kernel} --verify"):
                    args = f"{job} --backend gpu --kernel {kernel} --verify --stats=json"
                    stats = json.loads(self.run(args))
                    if not stats["verified"] or stats["gpu_share"] != 1:
                        raise WrongResultError(f"not all of it was verified on the GPU: {stats}")
                    outcomes[kernel] = "right"
            yield [f"`{job}`", *outcomes.values()]

    def time_backends(self, job: str) -> dict[str, float]:
        """Times the whole process on each backend, and checks that their results agree."""
        seconds = {}
        answers = []
        for backend in BACKENDS:

            def work(args: str = f"{job} --backend {backend}") -> None:
                text = self.run(args)
                figure = self.folder / "figure.png"
                stats = json.loads(text) if "--stats=json" in job else {"text": text}
                totals = {key: stats[key] for key in stats.keys() - BACKEND_KEYS}
                answers.append((totals, figure.read_bytes() if FIGURE in job else b""))

            seconds[backend] = median_seconds(work, 1 if self.is_rehearsal else 5, budget=4)
        if any(answer != answers[0] for answer in answers):
            raise WrongResultError("the backends disagree")
        self.auto_ratios[f"`{job}`"] = seconds["auto"] / min(seconds["cpu"], seconds["gpu"])
        return seconds

    def processes(self) -> Iterator[list[str]]:
        board = self.board(65_536)
        small = self.board(8192)
        huge = self.random(1_000_000)
        wide = f"random:{self.side(1_000_000)}x{self.side(100_000)}"
        steps = 20 if self.is_rehearsal else 1000
        life = f"filter {self.random(65_536)} --rule B3/S23 --steps {steps} --stats=json"
        jobs: dict[str, float | None] = {
            f"count {huge} --stats=json {FIGURE}": 10,
            f"squares {huge} --stats=json {FIGURE}": 10,
            life: 8,
            f"components {wide} --openings --stats=json": 4,
            f"count {board} {FIVE_DISCS} --stats=json": 4,
            f"squares {board}": None,
            f"count {board} --stats=json": None,
            f"count {board} {FIGURE}": None,
            f"count {board} {TO_NPY}": None,
            f"count {board} --radius 50 {TO_NPY}": None,
            f"count {board} --radius 50 --stats=json": None,
            f"count {board} {DISC} 50 {TO_NPY}": None,
            f"count {board} {DISC} 50 {FIGURE}": None,
            f"count {board} {DISC} 250 --stats=json": None,
            f"count {small} --radius 1000 {TO_NPY}": None,
            f"count {small} {DISC} 500 {TO_NPY}": None,
            f"count {self.board(16_384)} --tiles tiles": None,
        }
        for job, minimum in jobs.items():
            with self.step(job):
                seconds = self.time_backends(job)
                ratio = seconds["cpu"] / seconds["gpu"]
                if minimum:
                    self.target(f"`{job}`, over the CPU", ratio, minimum)
                if huge in job:
                    self.time_target("the same, on an H100", seconds["gpu"], 1.5)
                yield [f"`{job}`", *map(duration, seconds.values()), f"{ratio:.3g}×"]

    def bench(self, side: int, options: str) -> Json:
        args = f"bench --sizes {self.side(side)} {options} --export-json -"
        report: Json = json.loads(self.run(args))
        return report

    def in_memory(self) -> Iterator[list[str]]:
        workloads = {
            "counts, to bytes": (16_384, "--job count"),
            "unit squares": (16_384, "--job squares"),
            "counts, to totals": (65_536, "--job count --result stats"),
            "disc of radius 50": (8192, f"--job count {DISC} 50"),
            "disc of radius 500": (8192, f"--job count {DISC} 500"),
        }
        for name, (side, options) in workloads.items():
            with self.step(f"bench {options}"):
                report = self.bench(side, options)
                rows = {(row["kernel"], row["threads"]): row for row in report["results"]}
                threads = report["cpu"]["threads"]
                keys = [
                    ("simd", 1),
                    *((key, threads) for key in ("simd", "cell", "packed", "auto")),
                ]
                seconds = [rows[key]["median_seconds"] if key in rows else None for key in keys]
                cpu, packed, auto = (rows[keys[index]] for index in (1, 3, 4))
                self.packed_rows[name] = packed
                best = min(cpu["median_seconds"], packed["median_seconds"])
                self.auto_ratios[f"{name}, in memory"] = auto["median_seconds"] / best
                seconds.append(statistics.median(packed["seconds"]["kernel"]))
                cells = [duration(figure) if figure else "too slow" for figure in seconds]
                noise = max(row["spread"] for row in (cpu, packed, auto))
                yield [f"{name}, {self.side(side):,}²", *cells, f"±{noise:.0%}"]
        if disc := self.packed_rows.get("disc of radius 50"):
            self.target("disc of radius 50, to a grid, over the CPU", disc["speedup"], 3)

    def resident(self) -> Iterator[list[str]]:
        """Times jobs in device memory, on boards far larger than a GPU's cache."""
        life = "--job filter --rule B3/S23 --steps 64"
        workloads: dict[str, tuple[int, str, float | None]] = {
            "counts, to bytes": (32_768, "--job count", 0.8),
            "unit squares, to their number": (65_536, "--job squares", 0.6),
            "corners, to bytes": (32_768, "--job squares --result grid", None),
            "disc of radius 50": (16_384, f"--job count {DISC} 50", None),
            "64 steps of Life": (32_768, life, None),
        }
        for name, (side, options, minimum) in workloads.items():
            with self.step(f"bench {options}, on the card"):
                rows = self.bench(side, options)["results"]
                row = next(row for row in rows if row["kernel"] == "resident")
                rate = row["gcells_per_second"] / 1e3
                share = row["kernel_copy_share"]
                if minimum:
                    self.target(f"on the card, {name}: of the copy rate", share, minimum, "{:.0%}")
                if options == life:
                    self.target("Life's kernel in Tcell-steps/s, on an H100", rate, 18, "{:.3g}")
                seconds = duration(row["median_seconds"])
                yield [f"{name}, {self.side(side):,}²", seconds, f"{rate:.3g}", f"{share:.0%}"]

    def cuda(self) -> Iterator[list[str]]:
        """Times the CUDA peers, relative to bitsweep's `packed` kernel and to its total time."""
        import numpy as np
        from cuda_kernels import peer_makers

        side = self.side(16_384)
        name = self.board(16_384)
        self.run(f"count {name} -o counts.npy")
        self.run(f"count {name} --radius 0 --include-center -o cells.npy")
        board, counts = (np.load(self.folder / f"{stem}.npy") for stem in ("cells", "counts"))
        jobs = {
            "counts, to bytes": ("count", counts),
            "unit squares": ("squares", int(self.run(f"squares {name}"))),
        }
        for work, (job, expected) in jobs.items():
            ours = self.packed_rows[work]
            for make_peer in peer_makers():
                with self.step(f"{make_peer.__name__}, {job} on {side}²"):
                    if time.monotonic() > self.deadline:
                        raise subprocess.TimeoutExpired(work, 0)
                    peer = make_peer(job, board)
                    if not np.array_equal(peer.end_to_end(), expected):
                        raise WrongResultError(f"{peer.name} and bitsweep disagree")
                    kernel, total = (
                        median_seconds(run, 15, budget=1)
                        for run in (peer.on_device, peer.end_to_end)
                    )
                    ratio = kernel / statistics.median(ours["seconds"]["kernel"])
                    end_to_end = [duration(total), f"{total / ours['median_seconds']:.3g}×"]
                    yield [work, peer.name, duration(kernel), f"{ratio:.3g}×", *end_to_end]

    def suite(self) -> None:
        """Runs a plain `bitsweep bench`, prints its header and verdict, and keeps its files."""
        exports = "--export-markdown - --export-html bench.html --export-json bench.json"
        sizes = "--sizes 64" if self.is_rehearsal else ""
        report = self.run(f"bench {sizes} {exports} --chart bench.png").decode()
        print("\n" + report.split("\n### count")[0].replace("### ", "#### ").rstrip())
        if self.keep:
            self.keep.mkdir(parents=True, exist_ok=True)
            for path in self.folder.glob("bench.*"):
                shutil.copy(path, self.keep)

    def measure(self) -> None:
        with self.step("the checks"):
            print("\n### Every cell, against the CPU")
            table(["`--backend gpu --verify`", "`packed`", "`cell`"], self.checks())
        with self.step("the work in memory"):
            print("\n### From host memory to host memory")
            engines = ["CPU, 1 thread", "CPU, all threads", "GPU `cell`", "GPU `packed`", "`auto`"]
            table(["work", *engines, "the `packed` kernel alone", "spread"], self.in_memory())
        with self.step("the work on the card"):
            print("\n### A board that is on the card, to results that stay there")
            table(["work", "time", "Tcell/s", "of the copy rate"], self.resident())
        with self.step("whole processes"):
            print("\n### Whole processes, start-up included")
            backends = [f"`--backend {backend}`" for backend in BACKENDS]
            table(["command", *backends, "GPU over CPU"], self.processes())
        with self.step("the CUDA peers"):
            print("\n### CUDA peers")
            rows = list(self.cuda()) if importlib.util.find_spec("numpy") else []
            if rows:
                table(["work", "peer", "kernel", "ratio", "end to end", "ratio"], rows)
            else:
                print("\nNot measured: they need CuPy or PyTorch, and a CUDA device.")
        with self.step("bench"):
            print("\n### `bitsweep bench`")
            self.suite()

        print("\n### Targets")
        slow = {name: ratio for name, ratio in self.auto_ratios.items() if ratio > 1.1}
        compared = len(self.auto_ratios)
        name = "rows where `auto` is within 10% of the better backend"
        self.target(name, compared - len(slow), max(compared, 1), "{:.0f}")
        table(["target", "measured", "wanted", ""], self.targets)
        for heading, items in {
            "`auto` took longer": [f"{name}: {ratio:.2f} times" for name, ratio in slow.items()],
            "Not run, for lack of time": self.skipped,
            "FAILED": self.failures,
        }.items():
            if items:
                print(f"\n{heading}:\n", *(f"- {item}" for item in items), sep="\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("binary", type=Path, help="a release build of bitsweep")
    parser.add_argument("--adapter", help="which adapter, of those that `bitsweep devices` lists")
    parser.add_argument("--keep", type=Path, help="a folder for bench's page, chart and JSON")
    parser.add_argument("--seconds", type=float, default=460, help="when to give up on the rest")
    parser.add_argument("--rehearse", action="store_true", help="tiny boards, on any adapter")
    args = parser.parse_args()
    adapter = ["--adapter", args.adapter] if args.adapter else []
    with tempfile.TemporaryDirectory() as folder:
        deadline = time.monotonic() + (1e4 if args.rehearse else args.seconds)
        card = Card(
            args.binary.resolve(), Path(folder), adapter, args.rehearse, deadline, args.keep
        )
        try:
            device = json.loads(card.run("count random:8x8 --backend gpu --stats=json"))["device"]
        except (WrongResultError, OSError) as error:
            sys.exit(str(error))
        if "software adapter" in device and not args.rehearse:
            sys.exit(f"{device} says nothing of a GPU's speed; --rehearse tries the script on it")
        print(f"## {device}")
        if args.rehearse:
            print("\nA rehearsal on tiny boards: no figure below says anything of a GPU.")
        card.measure()
    for failure in card.failures:
        print(f"failed: {failure}", file=sys.stderr)
    return 1 if card.failures else 0


if __name__ == "__main__":
    sys.exit(main())
