"""Compares `components` with OpenCV and cc3d, and `sieve` with GDAL."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
from peer_harness import Harness, check, cpu_row, seconds, show, verdict
from peer_kernels import Array
from peer_maps import land_cover, read_map, write_map

SIEVE_CELLS = 50


def components(harness: Harness) -> None:
    side = harness.side // 2
    cv2.setNumThreads(1)
    cover = land_cover(side)
    forest = np.isin(cover, (41, 42, 43)).astype(np.uint8)
    cv2.imwrite(harness.path("forest.pbm"), 1 - forest)
    boards = [
        ("a random board, 41% set", "board.pbm", harness.board(side, "--density 0.41"), 5),
        ("a forest map", "forest.pbm", forest, 20),
    ]
    for name, file, board, target in boards:
        print(f"components of {name}, {side} squared, in memory, on one thread")
        totals(harness, file, board, target)
        labels(harness, board)
    cv2.setNumThreads(-1)
    sieve(harness, forest)
    streaming(harness)


def cpu_seconds(harness: Harness, file: str, result: str) -> dict[int, float]:
    """Returns the CPU's time on one thread and on two."""
    job = f"{file} --job components --result {result}"
    return {
        threads: cpu_row(harness.bench_rows(f"{job} --threads {threads}"))["median_seconds"]
        for threads in (1, 2)
    }


def totals(harness: Harness, file: str, board: Array, target: float) -> None:
    stats = json.loads(harness.run(f"components {file} --stats=json"))
    count, _, boxes, _ = cv2.connectedComponentsWithStats(board)
    sizes = np.asarray(boxes)[1:, cv2.CC_STAT_AREA]
    check(
        "OpenCV",
        np.array([count - 1, sizes.max()]),
        np.array([stats["components"], stats["largest"]]),
    )
    theirs = seconds(lambda: cv2.connectedComponentsWithStats(board))
    times = {result: cpu_seconds(harness, file, result) for result in ("stats", "grid")}
    show("OpenCV's statistics", theirs, times["stats"][1], target)
    for result, by_threads in times.items():
        ratio = by_threads[1] / by_threads[2]
        print(f"  two threads over one, to {result}: {ratio:.2f}x  {verdict(ratio, 1.7)}")


def labels(harness: Harness, board: Array) -> None:
    """Each side allocates its result. A separate process lets bitsweep see only one core."""
    if not (importlib.util.find_spec("bitsweep") and hasattr(os, "sched_setaffinity")):
        print("  labels need the Python package, and Linux")
        return
    np.save(harness.path("board.npy"), board)
    script = (
        "import os, sys; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
        "import bitsweep, numpy, peer_harness; board = numpy.load(sys.argv[1]);"
        "print(peer_harness.seconds(lambda: bitsweep.label(board, backend='cpu')))"
    )
    command = [sys.executable, "-c", script, harness.path("board.npy")]
    ours = float(subprocess.check_output(command, cwd=Path(__file__).parent))
    peers = {"OpenCV's labels": seconds(lambda: cv2.connectedComponents(board))}
    if importlib.util.find_spec("cc3d"):
        cc3d = importlib.import_module("cc3d")
        mask = board.view(np.bool_)
        peers["cc3d's labels"] = seconds(lambda: cc3d.connected_components(mask, connectivity=8))
    for name, theirs in peers.items():
        show(name, theirs, ours, 1.3 if theirs == min(peers.values()) else None)


def sieve(harness: Harness, forest: Array) -> None:
    """GDAL also merges small gaps into the forest, so a second row adds `fill`."""
    program = shutil.which("gdal_sieve") or shutil.which("gdal_sieve.py")
    if not program:
        print("gdal_sieve is not installed, so sieve is not measured")
        return
    write_map(harness.path("forest.tif"), forest[None], 255)
    command = [program, *f"-q -st {SIEVE_CELLS} -8 forest.tif theirs.tif".split()]
    theirs = harness.writing(
        lambda: subprocess.run(command, cwd=harness.folder, check=True), "theirs.tif"
    )
    job = f"filter forest.tif --backend cpu -o ours.tif --rule sieve:{SIEVE_CELLS}"
    print(f"patches of under {SIEVE_CELLS} cells removed, GeoTIFF to GeoTIFF")
    show("gdal_sieve", theirs, harness.process(job, "ours.tif"), 5)
    _, patches, boxes, _ = cv2.connectedComponentsWithStats(forest)
    is_kept = np.asarray(boxes)[:, cv2.CC_STAT_AREA] >= SIEVE_CELLS
    check(
        "OpenCV's sieve",
        is_kept[np.asarray(patches, np.intp)] & forest,
        read_map(harness.path("ours.tif"))[0],
    )
    with_holes = harness.process(f"{job} --rule fill:{SIEVE_CELLS}", "ours.tif")
    show("the same, and small holes", theirs, with_holes)


def streaming(harness: Harness) -> None:
    def job(rows: int) -> str:
        return f"components random:100000x{rows} --openings --stats --backend cpu"

    few, many = (harness.process(job(rows)) for rows in (10_000, 100_000))
    peak = harness.peak_mib(job(100_000))
    print(f"openings of a generated 100,000 squared: {many:.1f} s")
    print(f"  {peak:.0f} MiB  {verdict(peak, maximum=64)}")
    print(f"  ten times the rows: {many / few:.1f}x  {verdict(many / few, maximum=11)}")
