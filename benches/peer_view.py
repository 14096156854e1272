"""Times the viewer with the same requests as its page, and compares it with `--heatmap`."""

import json
import math
import random
import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from peer_harness import Harness, verdict

TILE = 256
OVERVIEW = 2048
# The tiles that a window of 1920 by 1080 can touch, at a pixel a cell.
SCREEN = (9, 6)
SCREENS = 100


@dataclass
class Viewer:
    url: str
    pid: int

    def get(self, path: str) -> bytes:
        # A proxy from the environment could not reach this machine's loopback.
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(self.url + path) as answer:
            body: bytes = answer.read()
        return body

    def show(self, depth: int, columns: range, rows: range) -> float:
        """Returns the seconds to compute one screen and fetch all its tiles."""
        start = time.perf_counter()
        since = ""
        screen = f"first={depth},{columns[0]},{rows[0]}&last={depth},{columns[-1]},{rows[-1]}"
        while (report := json.loads(self.get(f"show?page=1&{screen}{since}")))["screen"] < 1:
            if report["error"]:
                sys.exit(report["error"])
            since = f"&since={report['version']}"
        for column, row in product(columns, rows):
            self.get(f"picture?{report['colours'][1]}&tile={depth},{column},{row}")
        return time.perf_counter() - start

    def peak_mib(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024


@contextmanager
def serve(harness: Harness, board: str) -> Iterator[Viewer]:
    command = [str(harness.binary), "view", board, "--no-open"]
    with subprocess.Popen(
        command, cwd=harness.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        assert process.stdout is not None
        try:
            yield Viewer(process.stdout.readline().strip(), process.pid)
        finally:
            process.terminate()


def explore(viewer: Viewer, side: int) -> list[float]:
    """Times screens at a pixel per cell, at random positions."""
    places = random.Random(0)
    tiles = math.ceil(side / TILE)

    def span(length: int) -> range:
        first = places.randint(0, max(tiles - length, 0))
        return range(first, min(first + length, tiles))

    return [viewer.show(0, *map(span, SCREEN)) for _ in range(SCREENS)]


def view(harness: Harness) -> None:
    side = harness.side * 100_000 // 16384
    harness.run(f"generate {side}x{side} --pattern clustered -o large.pbm")
    print(f"the viewer, on a PBM of {side} squared")
    figure = harness.process("count large.pbm --heatmap figure.png --quiet", "figure.png")
    depth = max(math.ceil(math.log2(side / OVERVIEW)), 0)
    overview = range(math.ceil(side / (TILE << depth)))
    with serve(harness, "large.pbm") as viewer:
        took = viewer.show(depth, overview, overview)
    ratio = took / figure
    print(f"  the overview: {took:.2f} s, {ratio:.2f}x --heatmap  {verdict(ratio, maximum=2)}")
    with serve(harness, "large.pbm") as viewer:
        times = explore(viewer, side)
        median, worst = statistics.median(times), max(times)
        print(f"  a screen: {median:.3f} s, at worst {worst:.3f} s  {verdict(worst, maximum=0.2)}")
        if sys.platform == "linux":
            peak = viewer.peak_mib()
            print(f"  peak after {SCREENS} screens: {peak:.0f} MiB  {verdict(peak, maximum=512)}")
    (harness.folder / "large.pbm").unlink()

    board = f"random:{10 * side}x{10 * side},pattern=clustered"
    start = time.perf_counter()
    with serve(harness, board) as viewer:
        viewer.get("")
        took = time.perf_counter() - start
        worst = max(explore(viewer, 10 * side))
    print(f"  {board}: the page in {took:.3f} s  {verdict(took, maximum=1)}")
    print(f"  a screen of it, at worst {worst:.3f} s")
