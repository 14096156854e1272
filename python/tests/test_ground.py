"""Windows and areas on the ground, against PROJ's geodesics."""

import dask.array as da
import numpy as np
import pyproj
import pytest
import xarray as xr
from oracle import assert_same, random_board
from scipy import ndimage

import bitsweep

SIDE = 401
# A system, a longitude and latitude, and the side of a cell in the system's unit.
MAPS = [
    ("EPSG:3857", 10, 60, 400),
    ("EPSG:3395", -70, -50, 400),
    ("EPSG:6933", 100, 55, 300),
    ("EPSG:3413", -40, 40, 300),
    ("EPSG:3035", -60, 60, 300),
    ("EPSG:5070", -150, 65, 300),
    ("EPSG:32633", 45, 20, 300),
    ("EPSG:4326", 20, 65, 0.004),
    ("EPSG:4269", -100, -10, 0.002),
    ("+proj=sinu +R=6371007.181", 100, 50, 463),
    ("+proj=moll +ellps=WGS84", -120, 45, 400),
    ("+proj=eqc +ellps=WGS84 +units=us-ft", 10, 50, 1000),
    ("+proj=lcc +lat_1=25 +lat_2=25 +lat_0=25 +lon_0=-95 +R=6371229 +units=km", -80, 58, 0.3),
]


def on_map(cells, crs, longitude, latitude, cell):
    """Returns the cells centred on a place, and each one's longitude and latitude."""
    crs = pyproj.CRS(crs)
    project = pyproj.Transformer.from_crs(crs.geodetic_crs, crs, always_xy=True)
    x, y = project.transform(longitude, latitude)
    rows, columns = (cell * (np.arange(side) - side // 2) for side in cells.shape)
    coords = {"y": y - rows, "x": x + columns, "spatial_ref": ((), 0, {"crs_wkt": crs.to_wkt()})}
    places = project.transform(*np.meshgrid(x + columns, y - rows), direction="INVERSE")
    return xr.DataArray(cells, coords, ("y", "x")), places


@pytest.mark.parametrize(("crs", "longitude", "latitude", "cell"), MAPS)
def test_a_window_holds_the_cells_within_its_geodesic_radius(crs, longitude, latitude, cell):
    random = np.random.default_rng(1)
    for row, column in random.integers(0, SIDE, (3, 2)):
        radius = int(random.integers(4_000, 12_000))
        dot = np.zeros((SIDE, SIDE), bool)
        dot[row, column] = True
        data, (lons, lats) = on_map(dot, crs, longitude, latitude, cell)
        sees_it = bitsweep.count(data, radius=f"{radius}m", shape="disc", include_center=True) > 0
        at_dot = (np.full_like(lons, values[row, column]) for values in (lons, lats))
        metres = pyproj.CRS(crs).get_geod().inv(*at_dot, lons, lats)[2]
        assert metres[sees_it].max() <= 1.01 * radius
        assert metres[~sees_it].min() >= 0.99 * radius


@pytest.mark.parametrize(("crs", "longitude", "latitude", "cell"), MAPS)
def test_an_area_is_that_of_its_geodesic_outline(crs, longitude, latitude, cell):
    board = np.zeros((SIDE, SIDE), bool)
    board[5:14, 380:391] = True
    data, places = on_map(board, crs, longitude, latitude, 5 * cell)
    corners = (np.array([4.5, 4.5, 13.5, 13.5]), np.array([379.5, 390.5, 390.5, 379.5]))
    outline = (ndimage.map_coordinates(values, corners, order=1) for values in places)
    area, _ = pyproj.CRS(crs).get_geod().polygon_area_perimeter(*outline)
    assert bitsweep.components(data)["area"] == pytest.approx([abs(area)], rel=0.01)


@pytest.mark.parametrize("edge", ["zero", "wrap"])
def test_results_do_not_depend_on_chunks(edge):
    data, _ = on_map(random_board(90, 260) > 0, "+proj=sinu +R=6371007.181", 100, 50, 4000)
    window = {"radius": "30km", "inner_radius": "9km", "shape": "disc", "edge": edge}
    chunked = data.chunk({"y": 37, "x": 101})
    assert_same(bitsweep.count(chunked, **window).values, bitsweep.count(data, **window).values)
    for rule in ([">=45%"], [">=45%", "sieve:9"]):
        whole = bitsweep.filter(data, rule, steps=2, **window)
        assert_same(bitsweep.filter(chunked, rule, steps=2, **window).values, whole.values)


@pytest.mark.parametrize("chunks", [None, 100])
def test_the_rows_at_the_poles_are_marked_as_without_data(chunks):
    latitudes = ("lat", 89.875 - 0.25 * np.arange(720), {"units": "degrees_north"})
    data = xr.DataArray(np.ones((720, 4), bool), {"lat": latitudes, "lon": 0.25 * np.arange(4)})
    data = data.chunk(chunks) if chunks else data
    with pytest.warns(UserWarning, match="pole"):
        results = (
            bitsweep.count(data, radius="100km"),
            bitsweep.filter(data, "dilate", radius="100km"),
        )
    for result in results:
        assert list(np.flatnonzero(result[:, 0] == result.attrs["_FillValue"])) == [0, 719]


def test_coordinates_may_be_in_km_in_float32_or_transposed():
    def counts(data):
        return bitsweep.count(data, radius="1km", shape="disc").values

    board = random_board(40, 50) > 0
    data, _ = on_map(board, "EPSG:32633", 15, 60, 90)
    in_km = data.assign_coords(
        {dim: (dim, data[dim].values / 1e3, {"units": "km"}) for dim in "xy"}
    )
    assert_same(counts(in_km), counts(data))

    data, _ = on_map(board, "EPSG:4326", 170, 60, 0.001)
    rounded = data.assign_coords({dim: data[dim].astype(np.float32) for dim in "xy"})
    assert np.abs(counts(rounded).astype(int) - counts(data)).max() <= 2
    assert_same(counts(data.rename(x="lon", y="lat").T).T, counts(data))


def test_a_footprint_is_correlated_and_a_ring_has_a_hole():
    board = (random_board(40, 70) > 0).astype(np.uint8)
    window = (random_board(5, 9) > 0).astype(np.uint8)
    expected = ndimage.correlate(board, window, mode="reflect")
    for cells in (board, da.from_array(board, 16)):
        assert_same(np.asarray(bitsweep.count(cells, footprint=window, edge="reflect")), expected)
    ring = bitsweep.count(board, radius=4) - bitsweep.count(board, radius=2)
    assert_same(bitsweep.count(board, radius=4, inner_radius=2), ring)
    with pytest.raises(ValueError, match="odd"):
        bitsweep.count(board, footprint=np.ones((2, 3)))
    with pytest.raises(ValueError, match="footprint= is the whole window"):
        bitsweep.count(board, footprint=window, radius=2)
