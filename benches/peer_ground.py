"""Times rings, drawn windows and windows on the ground, and compares `--at` with rasterio."""

import cv2
import numpy as np
from numpy.typing import NDArray
from peer_harness import Harness, check, seconds, show, verdict
from peer_kernels import Array
from peer_maps import land_cover, write_map
from peer_windows import disc

CELL = 30
SITE_RADII = (300, 1000, 3000)
UTM = "EPSG:32610"


def ground(harness: Harness) -> None:
    drawn(harness)
    sinusoidal(harness)
    sites(harness)


def compare(harness: Harness, name: str, ours: str, usual: str, maximum: float) -> None:
    pairs = [[harness.process(f"{args} --backend cpu -q") for args in (ours, usual)] for _ in "123"]
    slow, fast = np.median(pairs, axis=0)
    times = f"{slow * 1e3:.0f} ms over {fast * 1e3:.0f} ms"
    print(f"  {name}: {times}, {slow / fast:.2f}x  {verdict(slow / fast, maximum=maximum)}")


def drawn(harness: Harness) -> None:
    harness.board(harness.side // 2)
    print(f"windows on {harness.side // 2} squared, to totals, whole process")
    count = "count board.pbm --stats=json"
    plain = f"{count} --radius 50 --shape disc"
    compare(harness, "a ring of 25 and 50 over a disc", f"{plain} --inner-radius 25", plain, 2)
    for shape, cells in [("disc", disc(50)), ("box", np.ones((101, 101), np.uint8))]:
        cv2.imwrite(harness.path("window.pbm"), 1 - cells)
        named = f"{count} --radius 50 --shape {shape} --include-center"
        compare(
            harness, f"a drawn {shape} over --shape", f"{count} --footprint window.pbm", named, 1.1
        )


def sinusoidal(harness: Harness) -> None:
    from rasterio import Affine

    side = harness.side * 10_000 // 16384
    cover = land_cover(side)[np.newaxis]
    # The first has MODIS's cells, and lies over North America.
    places = {
        "sinusoidal": ("+proj=sinu +R=6371007.181", Affine(463.3, 0, -11e6, 0, -463.3, 6.6e6)),
        "utm": (UTM, Affine(CELL, 0, 350_000, 0, -CELL, 5e6)),
    }
    for name, (crs, transform) in places.items():
        write_map(harness.path(f"{name}.tif"), cover, 0, crs=crs, transform=transform)
    print(f"a disc on the ground on {side} squared, to totals, whole process")
    for cells in (10, 50):
        ours, usual = (
            f"count {name}.tif --set 41-43 --shape disc --stats=json --radius {cells * t.a:g}m"
            for name, (_, t) in places.items()
        )
        compare(harness, f"sinusoidal over UTM, {cells} cells", ours, usual, 2)


def rasterio_shares(path: str, points: NDArray[np.float64]) -> NDArray[np.float64]:
    import rasterio

    reach = max(SITE_RADII) // CELL
    y, x = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    discs = [(x * x + y * y) * CELL**2 <= radius**2 for radius in SITE_RADII]
    shares = np.full((len(points), len(discs)), np.nan)
    with rasterio.open(path) as file:
        for point, results in zip(points, shares, strict=True):
            row, column = file.index(*point)
            ranges = (row - reach, row + reach + 1), (column - reach, column + reach + 1)
            cover: Array = file.read(1, window=ranges)
            if cover[reach, reach] != 0:
                planes = (cover >= 41) & (cover <= 43), cover != 0
                for index, cells in enumerate(discs):
                    forest, valid = (np.count_nonzero(plane & cells) for plane in planes)
                    results[index] = forest / valid
    return shares


def sites(harness: Harness) -> None:
    from rasterio import Affine

    side = harness.side * 10_000 // 16384 * 4
    cover = np.tile(land_cover(side // 4), (1, 4, 4))
    transform = Affine(CELL, 0, -100_000, 0, -CELL, 5e6)
    write_map(harness.path("large.tif"), cover, 0, crs=UTM, transform=transform, num_threads=2)
    del cover
    cells = np.random.default_rng(0).uniform(101, side - 101, (1000, 2))
    points = np.column_stack(transform * cells.T).round(2)
    np.savetxt(harness.path("sites.csv"), points, "%.2f", ",", header="x,y", comments="")

    radii = ",".join(f"{radius}m" for radius in SITE_RADII)
    job = (
        f"count large.tif --set 41-43 --radius {radii} --shape disc --include-center --fraction -q"
    )
    table = harness.run(f"{job} --at sites.csv").decode().splitlines()
    ours = np.genfromtxt(table, np.float32, delimiter=",", skip_header=1)[:, 2:]
    theirs = rasterio_shares(harness.path("large.tif"), points).astype(np.float32)
    check("rasterio", np.nan_to_num(theirs, nan=-1), np.nan_to_num(ours, nan=-1))
    print(f"1,000 points and three radii on a tiled map of {side} squared, whole process")
    took = harness.process(f"{job} --at sites.csv")
    show("the whole map's --stats", harness.process(f"{job} --stats --backend cpu"), took, 3)
    show("rasterio", seconds(lambda: rasterio_shares(harness.path("large.tif"), points)), took, 5)
    (harness.folder / "large.tif").unlink()
