"""Compares forest density at five scales with OpenCV plus rasterio, and with GuidosToolbox."""

import contextlib
import importlib.util
import io
import json
import time
from pathlib import Path

import cv2
import numpy as np
from cv2.typing import MatLike
from peer_harness import Harness, check, show, verdict
from peer_kernels import Array
from peer_windows import BORDER

RADII = (3, 6, 13, 40, 121)
JOB = (
    f"--set 41-43 --radius {','.join(map(str, RADII))} --include-center --percent --backend cpu -q"
)
TABLE = "--only-set --breaks 10,40,60,90 --stats=json"


def land_cover(side: int) -> Array:
    """Returns a synthetic map of NLCD classes, in areas of every size. 30% is sea, coded 0."""
    random = np.random.default_rng(0)

    def terrain(finest: int, roughness: float) -> MatLike:
        heights = np.zeros((side, side), np.float32)
        for scale in (finest * 4**octave for octave in range(5)):
            coarse = random.standard_normal((side // scale + 2,) * 2, np.float32)
            heights += cv2.resize(coarse, (side, side)) * np.float32(scale**-roughness)
        return heights

    heights, classes = terrain(2, -0.15), np.array([21, 82, 81, 71, 52, 41, 43, 42, 90], np.uint8)
    limits = np.quantile(heights[::16, ::16], [0.05, 0.2, 0.33, 0.42, 0.5, 0.7, 0.78, 0.96])
    cover: Array = classes[np.digitize(heights, limits)]
    coast = terrain(16, -1.0)
    cover[coast < np.quantile(coast[::16, ::16], 0.3)] = 0
    return cover


def write_map(path: str, bands: Array, nodata: int, **options: object) -> None:
    import rasterio

    count, height, width = bands.shape
    position = {"crs": "EPSG:5070", "transform": rasterio.Affine(30, 0, 0, 0, -30, 2_000_000)}
    profile = {"compress": "deflate", "tiled": True, "interleave": "band", **position, **options}
    with rasterio.open(
        path, "w", "GTiff", width, height, count, dtype="uint8", nodata=nodata, **profile
    ) as file:
        file.write(bands)


def read_map(path: str) -> Array:
    import rasterio

    with rasterio.open(path) as file:
        bands: Array = file.read()
    return bands


def opencv_density(source: str, target: str) -> None:
    cover = read_map(source)[0]
    planes = [((cover >= 41) & (cover <= 43)).view(np.uint8), (cover != 0).view(np.uint8)]
    layers = np.empty((len(RADII), *cover.shape), np.uint8)
    for layer, radius in zip(layers, RADII, strict=True):
        size = (2 * radius + 1,) * 2
        forest, valid = (
            cv2.boxFilter(plane, cv2.CV_32F, size, normalize=False, borderType=BORDER)
            for plane in planes
        )
        # Storing a float as a byte truncates it.
        layer[:] = cv2.divide(cv2.scaleAdd(forest, 200, valid), cv2.max(valid + valid, 1.0))
        layer[cover == 0] = 255
    write_map(target, layers, 255, predictor=2, num_threads="all_cpus")


def maps(harness: Harness) -> None:
    side = harness.side * 10_000 // 16384
    cover = land_cover(side)
    write_map(harness.path("map.tif"), cover[None], 0)
    print(f"five radii of percentages on a map of {side} squared, to a GeoTIFF, whole process")
    args = f"count map.tif {JOB} -o ours.tif"
    ours = harness.process(args, "ours.tif")
    paths = [harness.path(f"{who}.tif") for who in ("theirs", "ours")]
    theirs = harness.writing(lambda: opencv_density(harness.path("map.tif"), paths[0]), paths[0])
    check("OpenCV's percentages", *map(read_map, paths))
    show("OpenCV, rasterio", theirs, ours, 5)
    their_size, size = (Path(path).stat().st_size / 1e6 for path in paths)
    ratio = size / their_size
    print(
        f"  file: {size:.1f} MB, {ratio:.2f}x their {their_size:.1f}  {verdict(ratio, maximum=1.4)}"
    )
    peak = harness.peak_mib(args)
    print(f"  bitsweep's peak: {peak:.0f} MiB  {verdict(peak, maximum=256)}")
    ratio = harness.process(f"{args} --to cog", "ours.tif") / ours
    print(f"  --to cog: {ratio:.2f}x the time  {verdict(ratio, maximum=1.6)}")

    write_map(harness.path("tall.tif"), np.tile(cover, (1, 10, 1)), 0, num_threads="all_cpus")
    ratio = harness.process(f"count tall.tif {JOB} -o ours.tif", "ours.tif") / ours
    print(f"  ten times the cells: {ratio:.1f}x the time  {verdict(ratio, maximum=11)}")
    guidos(harness, cover[side // 4 : side // 2, side // 4 : side // 2])


def guidos(harness: Harness, cover: Array) -> None:
    if not importlib.util.find_spec("pyguidos"):
        print("pyguidos is not installed, so it is not measured")
        return
    import pyguidos

    write_map(harness.path("part.tif"), cover[None], 0)
    # GuidosToolbox takes 0 for no data, 1 for the background and 2 for forest.
    coded = (cover != 0).astype(np.uint8) + ((cover >= 41) & (cover <= 43))
    write_map(harness.path("coded.tif"), coded[None], 0)

    def fad(radius: int) -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            options = {"outdir": str(harness.folder), "stat_files": False}
            pyguidos.frag(harness.path("coded.tif"), "FAD", 2 * radius + 1, **options)

    # Its first call compiles its kernel.
    fad(1)
    start = time.perf_counter()
    for radius in RADII:
        fad(radius)
    theirs = time.perf_counter() - start
    args = f"count part.tif {JOB} {TABLE}"
    for radius, layer in zip(RADII, json.loads(harness.run(args))["layers"], strict=True):
        density = read_map(harness.path(f"coded_frag_fad_{2 * radius + 1}.tif"))
        check("pyguidos", np.bincount(density.ravel(), minlength=101)[:101], layer["histogram"])
    print(f"the same on {len(cover)} squared, to the table alone")
    show(f"pyguidos {pyguidos.__version__}", theirs, harness.process(args), 100)
