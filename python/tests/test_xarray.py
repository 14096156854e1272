"""Maps as rioxarray opens them give results that it writes back to the same place."""

from xml.etree import ElementTree

import dask
import numpy as np
import oracle
import pytest
import rasterio
import rioxarray
import xarray as xr
from oracle import assert_same, random_board
from rasterio import Affine

import bitsweep

CLASSES = random_board(41, 52, (11, 41, 42, 255))
FOREST = {"set": [41, 42]}
UTM = Affine(30, 0, 500_000, 0, -30, 4_000_000)
DEGREES = Affine(0.5, 0, 10, 0, -0.5, 70)


@pytest.fixture(params=[None, {"y": 16, "x": 20}], ids=["numpy", "dask"])
def open_map(request, tmp_path):
    def open_map(crs="EPSG:32612", transform=UTM, **options):
        size = {"height": 41, "width": 52, "count": 1, "dtype": "uint8", "nodata": 255}
        with rasterio.open(tmp_path / "in.tif", "w", crs=crs, transform=transform, **size) as file:
            file.write(CLASSES, 1)
        return rioxarray.open_rasterio(tmp_path / "in.tif", chunks=request.param, **options)

    with dask.config.set(scheduler="sync"):
        yield open_map


def written(result, folder):
    result.rio.to_raster(folder / "out.tif")
    with rasterio.open(folder / "out.tif") as file:
        return file.read(), file.crs.to_epsg(), file.transform, file.nodata


@pytest.mark.parametrize("masked", [False, True])
def test_a_result_keeps_the_map_and_its_nodata(open_map, tmp_path, masked):
    land = open_map(masked=masked).assign_attrs(units="class", scale_factor=2.0)
    with pytest.warns(UserWarning, match="has a scale of 2"):
        counts = bitsweep.count(land, radius=2, **FOREST)
    assert (counts.dims, counts.chunks, counts.name) == (land.dims, land.chunks, land.name)
    xr.testing.assert_identical(counts.coords.to_dataset(), land.coords.to_dataset())
    assert counts.attrs == {"_FillValue": 255}
    values, *rest = written(counts, tmp_path)
    assert_same(values, oracle.count(CLASSES, 2, nodata=255, **FOREST)[None])
    assert rest == [32612, UTM, 255]


def test_a_lazy_map_is_not_read_by_the_call(open_map):
    def refuse(*_, **__):
        raise AssertionError("was computed")

    land = open_map().chunk(x=20)
    with dask.config.set(scheduler=refuse):
        results = [
            bitsweep.count(land, radius=["60m", 3], block="90m"),
            bitsweep.filter(land, "open"),
            bitsweep.corners(land),
        ]
    assert all(result.chunks for result in results)


def test_layers_take_the_bands_place(open_map, tmp_path):
    density = bitsweep.count(open_map(), set="41-42", radius=[1, "90m"], percent=True)
    assert density.dims == ("layer", "y", "x")
    assert density.layer.values.tolist() == ["41-42, radius 1", "41-42, radius 90m"]
    expected = [oracle.count(CLASSES, r, nodata=255, percent=True, **FOREST) for r in [1, 3]]
    assert_same(written(density, tmp_path)[0], np.stack(expected))


def test_a_given_nodata_takes_the_declared_ones_place(open_map):
    for land, nodata, missing in [
        (open_map(), 11, [11]),
        (open_map(), [], []),
        (open_map(masked=True), 11, [11, 255]),
        (open_map(masked=True), [], []),
    ]:
        counts = bitsweep.count(land.squeeze(), nodata=nodata, **FOREST)
        assert_same(counts.values, oracle.count(CLASSES, nodata=missing, **FOREST))
        assert ("_FillValue" in counts.attrs) == bool(missing)


def test_a_comparison_that_lost_the_nodata_gets_a_warning(open_map):
    land = open_map()
    with pytest.warns(UserWarning, match="holds bool, which cannot be 255"):
        bitsweep.count((land == 41).assign_attrs(land.attrs))


def test_a_filters_result_reads_back(open_map, tmp_path):
    mask = bitsweep.filter(open_map(), "majority", steps=2, radius="60m", **FOREST)
    expected = bitsweep.filter(CLASSES, "majority", steps=2, radius=2, nodata=255, **FOREST)
    values, *rest = written(mask, tmp_path)
    assert_same(values[0], expected.astype(np.uint8).filled(255))
    assert rest == [32612, UTM, 255]
    assert_same(bitsweep.count(mask).values[0], bitsweep.count(expected))


def test_squares_and_figures_are_made_at_once(open_map, tmp_path):
    land, cells = open_map(), CLASSES != 255
    total = bitsweep.squares(land)
    assert (type(total), total) == (int, oracle.squares(cells))
    assert_same(bitsweep.corners(land).values[0], oracle.corners(cells))
    assert bitsweep.heatmap(land, tmp_path / "map.svg", size=10) is None
    assert "easting (m)" in [part.text for part in ElementTree.parse(tmp_path / "map.svg").iter()]
    options = {"size": 10, "radius": "100m", **FOREST}
    assert bitsweep.heatmap(land, **options) == bitsweep.heatmap(land.compute(), **options)


def test_blocks_are_placed_on_the_map(open_map, tmp_path):
    coarse = bitsweep.count(open_map(), block="150m", **FOREST)
    values, code, transform, nodata = written(coarse, tmp_path)
    assert_same(values[0], oracle.blocks(oracle.count(CLASSES, nodata=255, **FOREST), 5))
    assert (code, transform) == (32612, Affine(150, 0, UTM.c, 0, -150, UTM.f))
    assert np.isnan(nodata)
    assert coarse.x[0] == 500_075


def test_a_ground_radius_follows_the_cells(open_map):
    def counts(land, radius):
        return bitsweep.count(land, radius=radius, shape="disc").values

    in_metres = open_map().squeeze().load()
    expected = oracle.count(CLASSES, 3, "disc", nodata=255)
    assert_same(counts(in_metres, "90m"), expected)
    assert_same(counts(in_metres.T, "90m"), expected.T)
    assert_same(counts(in_metres[::-1], "90m"), expected[::-1])
    thinned = oracle.count(CLASSES[::2, ::2], 3, "disc", nodata=255)
    assert_same(counts(in_metres[::2, ::2], "180m"), thinned)
    assert_same(counts(in_metres[:1], "90m"), oracle.count(CLASSES[:1], 3, "disc", nodata=255))
    # 90 m is 9.8 cells of 30 US feet.
    in_feet = open_map("EPSG:2263").squeeze()
    assert_same(bitsweep.count(in_feet, radius="90m").values, oracle.count(CLASSES, 9, nodata=255))
    rotated = open_map(transform=Affine(24, 18, UTM.c, 18, -24, UTM.f)).squeeze()
    assert_same(counts(rotated, "90m"), expected)


def test_in_degrees_each_row_has_its_own_window(open_map):
    """On a full board, a box's count away from the edge is its size in cells."""
    full = xr.ones_like(open_map("EPSG:4326", DEGREES).squeeze())
    latitudes = np.radians(full.y.values[4:-4])
    half_degree = np.radians(0.5) * 6_378_137 / np.sqrt(1 - 0.00669438 * np.sin(latitudes) ** 2)
    widths = 2 * (250_000 // (half_degree * np.cos(latitudes))) + 1
    without_crs = full.drop_vars("spatial_ref")
    without_crs.y.attrs["units"] = "degrees_north"
    for land in [full, without_crs]:
        counts = bitsweep.count(land, radius="250km", include_center=True)
        assert_same(counts.values[4:-4, 26], (9 * widths).astype(np.uint8))
    with pytest.warns(UserWarning, match="times as tall as it is wide; radius= also") as caught:
        bitsweep.count(full, radius=3).compute()
    assert len(caught) == 1
    counts = bitsweep.count(full, radius="250km")
    assert_same(bitsweep.filter(full, ">=150", radius="250km").values == 1, counts.values >= 150)


def test_an_array_that_is_no_map():
    days = np.arange("2020-01-01", "2020-01-06", dtype="M8[D]").astype("M8[ns]")
    events = xr.DataArray(random_board(5, 6), {"day": days}, ("day", "place"), "rain")
    xr.testing.assert_identical(bitsweep.count(events), events.copy(data=oracle.count(events)))
    assert_same(bitsweep.count(events, block=2).day.values, days[::2])
    stacked = events.expand_dims(["run", "band"])
    assert bitsweep.count(stacked).dims == stacked.dims
    with pytest.raises(ValueError, match="has no position on the Earth"):
        bitsweep.count(events, radius="1km")
    assert_same(bitsweep.count(events.expand_dims(band=2)).values[1], oracle.count(events))
    with pytest.raises(TypeError, match="its missing_value attribute is '-99', which is no number"):
        bitsweep.count(events.assign_attrs(missing_value="-99"))
    with pytest.raises(ValueError, match="is a 1-D array"):
        bitsweep.count(events[0])


def test_uneven_coordinates_give_no_ground_radius(open_map):
    with pytest.raises(ValueError, match="has no position on the Earth"):
        bitsweep.count(open_map().isel(x=[0, 1, 5]), radius="90m")
