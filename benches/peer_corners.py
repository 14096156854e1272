"""Unusual shapes, types and options, each against its ordinary neighbour."""

import os

import numpy as np
from peer_harness import Harness, verdict
from peer_small import clustered_points

TO_NPY = f"--to npy -o {os.devnull}"


def compare(harness: Harness, name: str, corner: str, ordinary: str, maximum: float = 5) -> None:
    turns = [[harness.process(args, "out.tif") for args in (corner, ordinary)] for _ in range(3)]
    slow, usual = np.median(turns, axis=0)
    times = f"{slow * 1e3:8.1f} ms over {usual * 1e3:7.1f} ms"
    print(f"  {name:<44} {times} {slow / usual:6.2f}x  {verdict(slow / usual, maximum=maximum)}")


def corners(harness: Harness) -> None:
    print("unusual inputs over ordinary ones, whole process")
    side = harness.side // 2
    harness.run(f"generate {side}x{side} -o square.pbm")
    jobs = {
        "8 neighbours": f"count {{}} {TO_NPY}",
        "box of radius 5": f"count {{}} --radius 5 {TO_NPY}",
        "disc of radius 7, totals": "count {} --radius 7 --shape disc --stats",
        "box of radius 50, percentages": f"count {{}} --radius 50 --percent {TO_NPY}",
        "open": f"filter {{}} --rule open -o {os.devnull}",
        "50 steps of Life on a torus": "filter {} --rule B3/S23 --steps 50 --edge wrap --stats",
        "majority at radius 5": "filter {} --rule majority --radius 5 --stats",
    }
    for width in (16, 64):
        harness.run(f"generate {width}x{side * side // width} -o narrow.pbm")
        for name, job in jobs.items():
            narrow, square = (job.format(f"{board}.pbm") for board in ("narrow", "square"))
            compare(harness, f"{width} wide: {name}", narrow, square)

    harness.run(f"generate {side * side // 16}x4 -o flat.pbm")
    harness.run(f"generate {side // 2}x{side // 2} -o small.pbm")
    to_cog = "--to cog -o out.tif"
    compare(harness, "a COG 4 rows tall", f"count flat.pbm {to_cog}", f"count small.pbm {to_cog}")

    rng = np.random.default_rng(0)
    codes = rng.choice(2**31, 2000, replace=False).astype(np.int32)
    np.save(harness.path("codes.npy"), rng.choice(codes, (side, side)))
    listed, one = (f"squares codes.npy --set {','.join(map(str, codes[:n]))}" for n in (1000, 1))
    compare(harness, "--set with 1,000 values, on int32", listed, one)

    # Imported here, so that the other benchmarks run without Polars.
    import polars

    points = clustered_points(10_000_000)
    far = rng.integers(-(2**62), 2**62, (10_000_000, 2))
    for name, table in {"near": points, "far": far}.items():
        np.save(harness.path(f"{name}.npy"), table)
        polars.DataFrame(table, ["x", "y"]).write_csv(harness.path(f"{name}.csv"))
    npy, csv = (f"count near.{form} --cell 5 --stats" for form in ("npy", "csv"))
    compare(harness, "--cell on a float .npy, over CSV", npy, csv, maximum=1)
    text, binary = (harness.peak_mib(f"squares far.{form}") for form in ("csv", "npy"))
    outcome = verdict(text / binary, maximum=1.1)
    print(
        f"  peak for far-apart points: {text:.0f} MiB from CSV, {binary:.0f} from .npy  {outcome}"
    )
