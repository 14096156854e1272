"""Compares wide windows with OpenCV, and times regions of formats that support seeking."""

import statistics
from collections.abc import Callable

import cv2
import numpy as np
from cv2.typing import MatLike
from peer_harness import Harness, check, show, verdict
from peer_kernels import Array

BORDER = cv2.BORDER_CONSTANT


def disc(radius: int) -> Array:
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    cells: Array = (x * x + y * y <= radius * radius).astype(np.uint8)
    return cells


def windows(harness: Harness) -> None:
    side = harness.side // 2
    harness.board(side)
    small, large = disc(50).astype(np.float32), disc(500).astype(np.float32)

    def box(board: Array) -> MatLike:
        return cv2.boxFilter(board, cv2.CV_16U, (101, 101), normalize=False, borderType=BORDER)

    def large_disc(board: Array) -> MatLike:
        # The counts exceed 65,535, and filter2D has no wider integer type.
        counts = cv2.filter2D(board, cv2.CV_32F, large, borderType=BORDER)
        return np.rint(counts, out=counts).astype(np.uint32)

    cases: list[tuple[str, int, Callable[[Array], MatLike], float]] = [
        ("box", 50, box, 3),
        ("disc", 50, lambda board: cv2.filter2D(board, cv2.CV_16U, small, borderType=BORDER), 3),
        ("disc", 500, large_disc, 5),
    ]
    print(f"wide windows on {side} squared, PBM file to .npy file, whole process")
    for shape, radius, count, target in cases:

        def opencv(count: Callable[[Array], MatLike] = count) -> None:
            np.save(harness.path("theirs.npy"), count(harness.read_pbm()))

        args = f"count board.pbm --radius {radius} --shape {shape} --include-center -o ours.npy"
        ours = harness.process(f"{args} --backend cpu", "ours.npy")
        theirs = harness.writing(opencv, "theirs.npy")
        name = f"OpenCV, {shape} {radius}"
        check(name, *(np.load(harness.path(f"{who}.npy")) for who in ("theirs", "ours")))
        show(name, theirs, ours, target)


def seeking(harness: Harness) -> None:
    side = harness.side * 100_000 // 16384
    board = f"random:{side}x{side},pattern=clustered"
    for output in ("large.pbm", "large.tif --to cog"):
        harness.run(f"generate {side}x{side} --pattern clustered -o {output}")
    print(f"a 9x9 region of {side} squared: the far corner's time over the near one's")
    for name in ("large.pbm", "large.tif", board):
        near, far = (f"count {name} --region {at},{at},9,9" for at in (0, side - 9))
        ratio = statistics.median(harness.process(far) / harness.process(near) for _ in range(9))
        print(f"  {name}: {ratio:.2f}x  {verdict(ratio, maximum=2)}")
    for name in ("large.pbm", "large.tif"):
        (harness.folder / name).unlink()
