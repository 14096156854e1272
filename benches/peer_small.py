"""Small boards by the thousand, and points by the million."""

import importlib.util
import shutil
import statistics
import time
from functools import partial

import cv2
import numpy as np
import scipy.ndimage
from peer_harness import Harness, Work, check, seconds, show
from peer_kernels import RING, Array

SQUARE = np.ones((3, 3), np.uint8)


def alternating(theirs: Work, ours: Work, calls: int) -> tuple[float, float]:
    """Returns the median time of one call of each. They take turns, so that drift affects both."""

    def batch(work: Work) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            work()
        return (time.perf_counter() - start) / calls

    turns = [(batch(theirs), batch(ours)) for _ in range(25)]
    return statistics.median(turn[0] for turn in turns), statistics.median(t[1] for t in turns)


def box_sums(board: Array) -> Array:
    sums: Array = cv2.boxFilter(board, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
    return sums


def calls(_: Harness) -> None:
    if not importlib.util.find_spec("bitsweep"):
        print("the Python package is not installed, so its calls are not measured")
        return
    import bitsweep

    print("one call from Python, to a new array")
    for side, target in [(64, 0.5), (256, 1), (512, 1.5)]:
        flags = bitsweep.generate((side, side))
        theirs = partial(box_sums, flags.view(np.uint8))
        count = partial(bitsweep.count, flags, include_center=True)
        check("boxFilter", theirs(), np.asarray(count()))
        show(f"count, {side} squared", *alternating(theirs, count, 2**23 // side**2), target)
    for side, target in [(512, 1.5), (1024, 2)]:
        flags = bitsweep.generate((side, side), density=0.8)
        opencv = partial(cv2.morphologyEx, flags.view(np.uint8), cv2.MORPH_OPEN, SQUARE)
        opened = partial(bitsweep.filter, flags, "open")
        check("morphologyEx", opencv(), np.asarray(opened()))
        show(f"open, {side} squared", *alternating(opencv, opened, 2**24 // side**2), target)

    print("fractions at radius 15 on 4,096 squared, into the caller's array")
    flags = bitsweep.generate((4096, 4096))
    out, their_out = np.empty((2, 4096, 4096), np.float32)

    def means() -> None:
        board = flags.view(np.uint8)
        cv2.boxFilter(board, cv2.CV_32F, (31, 31), their_out, borderType=cv2.BORDER_REFLECT)

    def fractions() -> None:
        bitsweep.count(
            flags, radius=15, include_center=True, edge="reflect", fraction=True, out=out
        )

    times = alternating(means, fractions, 1)
    check("boxFilter", np.rint(their_out * 31**2), np.rint(out * 31**2))
    show("boxFilter", *times, 3)

    print("counts of a stack of 100,000 expert boards")
    stack = bitsweep.generate((100_000, 16, 30), mines=99)
    correlate = partial(scipy.ndimage.correlate, stack.view(np.uint8), RING[None], mode="constant")
    check("SciPy", correlate(), bitsweep.count(stack))
    show("SciPy", seconds(correlate), seconds(lambda: bitsweep.count(stack)), 10)
    took = seconds(lambda: bitsweep.generate((1000, 16, 30), mines=99))
    print(f"  generating 1,000 of them takes {took * 1e3:.1f} ms")


def folders(harness: Harness) -> None:
    names = [f"mask{number:03}.png" for number in range(500)]
    rng = np.random.default_rng(0)
    for name in names:
        # Blobs with speckle, as a segmentation leaves them.
        blobs = cv2.resize(rng.random((12, 12)), (512, 512), interpolation=cv2.INTER_CUBIC) > 0.5
        mask = blobs ^ (rng.random((512, 512)) < 0.02)
        cv2.imwrite(harness.path(name), 255 * mask.astype(np.uint8))

    def opencv() -> None:
        for name in names:
            mask = cv2.imread(harness.path(name), cv2.IMREAD_GRAYSCALE)
            assert mask is not None
            opened = cv2.morphologyEx(mask, cv2.MORPH_OPEN, SQUARE)
            cv2.imwrite(harness.path(f"theirs/{name}"), opened)

    def into_empty(folder: str, work: Work) -> float:
        shutil.rmtree(harness.folder / folder, ignore_errors=True)
        (harness.folder / folder).mkdir()
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    ours = partial(harness.run, f"filter {' '.join(names)} --rule open -o ours/{{}}.png")
    turns = [(into_empty("theirs", opencv), into_empty("ours", ours)) for _ in range(5)]
    for name in names[::50]:
        masks = [cv2.imread(harness.path(f"{who}/{name}")) for who in ("theirs", "ours")]
        check("OpenCV", *(np.asarray(mask) != 0 for mask in masks))
    print("open on 500 PNGs of 512 squared, file to file")
    their_time, our_time = np.median(turns, axis=0)
    show("OpenCV", their_time, our_time, 2)


def clustered_points(count: int) -> Array:
    """Returns points in 40 clusters of very different sizes, within 5,000 by 5,000 units."""
    rng = np.random.default_rng(0)
    cluster = rng.integers(40, size=count)
    centres, spreads = rng.uniform(500, 4500, (40, 2)), np.geomspace(5, 150, 40)
    points: Array = centres[cluster] + spreads[cluster, None] * rng.standard_normal((count, 2))
    return points.clip(0, 4999.99).round(3)


def point_density(harness: Harness) -> None:
    if not importlib.util.find_spec("datashader"):
        print("datashader is not installed, so the density figure is not measured")
        return
    import datashader
    import pandas
    import polars

    points = clustered_points(10_000_000)
    polars.DataFrame({"x": points[:, 0], "y": points[:, 1]}).write_csv(harness.path("trees.csv"))
    canvas = datashader.Canvas(1000, 1000, x_range=(0, 5000), y_range=(0, 5000))

    def shade() -> Array:
        table = polars.read_csv(harness.path("trees.csv"))
        frame = pandas.DataFrame({name: table[name].to_numpy() for name in "xy"}, copy=False)
        counts = canvas.points(frame, "x", "y")
        datashader.transfer_functions.shade(counts, how="log").to_pil().save(harness.path("a.png"))
        return np.asarray(counts)

    args = "count trees.csv --cell 5 --size 1000x1000 --radius 0 --include-center"
    harness.run(f"{args} -o counts.npy")
    ours, theirs = np.load(harness.path("counts.npy")).astype(int), shade()
    # datashader divides in binary, so a point on a cell's boundary may fall on either side.
    check("datashader", int(theirs.sum()), int(ours.sum()))
    check("datashader", np.abs(ours - theirs).sum() < len(points) / 1000, True)
    print("a density figure of 10 million CSV points; datashader is warm")
    figure = harness.process(f"{args} --scale log --heatmap b.png", "b.png")
    show("datashader with Polars", seconds(shade), figure, 1.5)
