"""Compares `filter` with Golly and OpenCV."""

import shutil
import subprocess
from collections.abc import Callable

import cv2
import numpy as np
from cv2.typing import MatLike
from peer_harness import Harness, check, cpu_row, seconds, show, verdict
from peer_kernels import Array
from peer_windows import BORDER, disc

Method = Callable[[], MatLike]


def life(harness: Harness) -> None:
    """Both sides are timed at two numbers of steps, so that reading and writing cancel out."""
    if not shutil.which("bgolly"):
        print("bgolly is not installed, so Life is not measured")
        return
    side = harness.side // 8
    few, many = 50, 550
    harness.board(side, "--density 0.35")
    harness.run("filter board.pbm --rule B3/S23 --edge wrap -o soup.rle")

    def golly(steps: int) -> float:
        command = f"bgolly -q -q -m {steps} -o theirs.rle soup.rle".split()
        return harness.writing(
            lambda: subprocess.run(command, cwd=harness.folder, check=True, capture_output=True),
            "theirs.rle",
        )

    def ours(rule: str, steps: int) -> float:
        args = f"filter soup.rle --rule {rule} --steps {steps} --threads 1 --backend cpu"
        return harness.process(f"{args} -o ours.pbm", "ours.pbm")

    def step(run: Callable[[int], float]) -> float:
        return (run(many) - run(few)) / (many - few)

    theirs, life_step = step(golly), step(lambda steps: ours("B3/S23", steps))
    golly(many)
    ours("B3/S23", many)
    harness.run("filter theirs.rle --steps 0 -o theirs.pbm")
    check("bgolly", harness.read_pbm("theirs.pbm"), harness.read_pbm("ours.pbm"))
    rate = side**2 / life_step / 1e9
    print(f"a step of Life on a torus of {side} squared, one thread: {rate:.0f} Gcell-steps/s")
    show("bgolly", theirs, life_step, 40)
    for rule in ("B3678/S34678", "B1357/S1357", "majority"):

        def other(steps: int, rule: str = rule) -> float:
            return ours(rule, steps)

        ratio = step(other) / life_step
        print(f"  {rule} over Life's time: {ratio:.2f}x  {verdict(ratio, maximum=2)}")


def opencv_methods(rule: str, shape: str, radius: int, board: Array) -> dict[str, Method]:
    """Returns each way to compute the rule in OpenCV. Cells outside the board are not valid."""
    side = 2 * radius + 1
    kernel = disc(radius) if shape == "disc" else np.ones((side, side), np.uint8)
    weights = kernel.astype(np.float32)
    out = np.empty_like(board)
    depth = cv2.CV_8U if radius < 8 else cv2.CV_16U

    def count(cells: Array) -> MatLike:
        if shape == "box":
            return cv2.boxFilter(cells, depth, (side, side), normalize=False, borderType=BORDER)
        return cv2.filter2D(cells, depth, weights, borderType=BORDER)

    def beyond_radius(cells: Array) -> MatLike:
        metric = cv2.DIST_L2 if shape == "disc" else cv2.DIST_C
        return cv2.distanceTransform(cells, metric, cv2.DIST_MASK_PRECISE) > radius

    # The valid cells depend on the board's size alone, so they are not timed.
    valid = count(np.ones_like(board))
    if rule == "dilate":
        return {
            "dilate": lambda: cv2.dilate(board, kernel, out),
            "counts": lambda: count(board) > 0,
            "distances": lambda: ~beyond_radius(1 - board),
        }
    if rule == "erode":
        return {
            "erode": lambda: cv2.erode(board, kernel, out),
            "counts": lambda: count(board) == valid,
            "distances": lambda: beyond_radius(board),
        }
    # A set cell wins a tie.
    return {"counts": lambda: cv2.scaleAdd(count(board), 2, board.astype(valid.dtype)) > valid}


def morphology(harness: Harness) -> None:
    side = harness.side // 2
    board = harness.board(side, "--density 0.5 --pattern clustered")
    print(f"named rules on {side} squared, in memory, beside the fastest of OpenCV's ways")
    for rule in ("dilate", "erode", "majority"):
        for shape, radius in (("box", 1), ("disc", 1), ("box", 25), ("disc", 25)):
            options = f"--rule {rule} --shape {shape} --radius {radius}"
            harness.run(f"filter board.pbm {options} -o ours.pbm")
            expected = harness.read_pbm("ours.pbm")
            times = {}
            for name, method in opencv_methods(rule, shape, radius, board).items():
                check(f"OpenCV's {name} for {options}", method(), expected)
                times[name] = seconds(method)
            rows = harness.bench_rows(f"board.pbm --job filter {options} --result grid")
            best = min(times, key=times.__getitem__)
            name = f"{rule}, {shape} {radius}: {best}"
            show(name, times[best], cpu_row(rows)["median_seconds"], 5)
