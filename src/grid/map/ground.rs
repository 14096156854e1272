//! Where a map's cells lie, and what shape they have on the ground.

use std::ops::Range;

use super::crs::{Crs, Surface, Unit};
use super::{GeoTags, GeoTransform, WholeMap};
use crate::grid::{Extent, Zones};
use crate::workers;

/// A map's own lengths stand if they are this close to true all over it.
const OWN_LENGTH_TOLERANCE: f64 = 0.03;
/// Otherwise, no cell's true lengths or area differ from its zone's by more than this.
const ZONE_TOLERANCE: f64 = 0.009;
/// The limit on that difference along one row. The rest is left for the difference between rows.
const ROW_TOLERANCE: f64 = 0.006;
/// The number of places along each side at which a map's own lengths are checked.
const SAMPLES: u64 = 17;
/// The distance, in the map's metres, over which a cell's shape is measured.
const STEP_METRES: f64 = 50.0;
/// The longest side, in the map's metres, of a zone that lies partly off the Earth.
const MAX_RIM_METRES: f64 = 40_000.0;

/// A cell on the ground, as a parallelogram. The cell `dx` columns and `dy` rows away lies
/// `width × dx + shear × dy` along the row, and `height × dy` at right angles to it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CellShape {
    pub width: f64,
    pub height: f64,
    pub shear: f64,
}

impl CellShape {
    pub const UNIT: Self = Self { width: 1.0, height: 1.0, shear: 0.0 };

    /// Takes the vectors from one column to the next, and from one row to the next.
    fn spanned_by<const N: usize>(across: [f64; N], down: [f64; N]) -> Option<Self> {
        let dot = |a: [f64; N], b: [f64; N]| (0..N).map(|axis| a[axis] * b[axis]).sum::<f64>();
        let width = dot(across, across).sqrt();
        let shear = dot(across, down) / width;
        // Rounding errors would otherwise make a symmetric window lopsided.
        let shear = if shear.abs() < 1e-7 * width { 0.0 } else { shear };
        let height = (dot(down, down) - shear * shear).sqrt();
        (width.is_normal() && height.is_normal()).then_some(Self { width, height, shear })
    }

    pub fn area(self) -> f64 {
        self.width * self.height
    }

    /// Returns the greatest relative difference between a distance here and on `other`'s cells.
    fn length_error(self, other: Self) -> f64 {
        // The singular values of the upper triangular matrix that turns one into the other.
        let across = self.width / other.width;
        let down = self.height / other.height;
        let shear = (self.shear - other.shear * across) / other.height;
        let mean = (across + down).hypot(shear) / 2.0;
        (mean - 1.0).abs() + (across - down).hypot(shear) / 2.0
    }

    fn area_error(self, other: Self) -> f64 {
        (self.area() / other.area() - 1.0).abs()
    }
}

/// A rectangle of a map.
pub struct Ground {
    /// The outer corner of its first cell.
    pub corner: [f64; 2],
    /// The change in coordinates per column and per row, if those follow the map's axes.
    pub step: Option<[f64; 2]>,
    crs: Crs,
    transform: GeoTransform,
    /// The whole map. Zones are laid out on that, so that they do not depend on the rectangle.
    whole: Extent,
    area: Extent,
}

/// The error of using one cell's shape for another.
type Error = fn(CellShape, CellShape) -> f64;

impl Ground {
    /// `area` is a rectangle of the input, which covers `board`. Returns `None` if the map has no
    /// usable transform.
    pub fn new(tags: &GeoTags, board: Extent, area: Extent) -> Option<Self> {
        let WholeMap { extent: whole, corner: [left, top] } =
            tags.chunk_of.unwrap_or(WholeMap { extent: board, corner: [0, 0] });
        let area = Extent { x: area.x.checked_add(left)?, y: area.y.checked_add(top)?, ..area };
        let transform @ [_, a, b, _, c, d] = tags.transform()?;
        let corner = apply(transform, [area.x as f64, area.y as f64]);
        let is_usable = |start: f64, step: f64, cells: u128| {
            let end = start + step * cells as f64;
            end.is_finite() && end != start
        };
        let step = (b == 0.0 && c == 0.0).then_some([a, d]);
        (is_usable(corner[0], a.hypot(c), area.width)
            && is_usable(corner[1], b.hypot(d), area.height))
        .then(|| Self { corner, step, crs: Crs::of(tags), transform, whole, area })
    }

    pub fn is_in_degrees(&self) -> bool {
        self.crs.unit.is_degrees()
    }

    pub fn is_whole_map(&self) -> bool {
        self.area == self.whole
    }

    pub fn axis_names(&self) -> [&'static str; 2] {
        match self.crs.unit.symbol() {
            Some(_) => ["easting", "northing"],
            None if self.is_in_degrees() => ["longitude", "latitude"],
            None => ["x", "y"],
        }
    }

    /// Returns an axis's name with its unit.
    pub fn axis_name(&self, axis: usize) -> String {
        let unit = self.crs.unit.symbol().map(|symbol| format!(" ({symbol})"));
        self.axis_names()[axis].to_owned() + &unit.unwrap_or_default()
    }

    /// Returns the shape to use for lengths in each part of the rectangle, or the reason that it is
    /// unknown. A zone that is off the Earth has none.
    pub fn length_zones(&self) -> Result<Zones<Option<CellShape>>, String> {
        self.zones(CellShape::length_error, OWN_LENGTH_TOLERANCE)
    }

    /// The same for areas.
    pub fn area_zones(&self) -> Result<Zones<Option<CellShape>>, String> {
        self.zones(CellShape::area_error, ZONE_TOLERANCE)
    }

    /// Returns the shape to use for lengths at the rectangle's middle. If that differs from the
    /// map's own, also returns the latitude there in degrees.
    pub fn middle_cell(&self) -> Result<(CellShape, Option<f64>), String> {
        let surface = self.crs.surface.as_ref()?;
        if let Some(own) =
            self.own_cell_if_true(surface, CellShape::length_error, OWN_LENGTH_TOLERANCE)
        {
            return Ok((own, None));
        }
        let Extent { x, y, width, height } = self.area;
        let middle = [x as f64 + width as f64 / 2.0, y as f64 + height as f64 / 2.0];
        let point = apply(self.transform, middle);
        let latitude = match (surface, self.crs.unit) {
            (Surface::Projected(projection), _) => projection.inverse(point).map(|place| place[1]),
            (_, Unit::Radians(radians)) => Some(point[1] * radians),
            _ => None,
        };
        let cell = self.true_cell(surface, middle).ok_or("has its middle off the Earth")?;
        Ok((cell, latitude.map(f64::to_degrees)))
    }

    /// Returns a cell's side in metres, if cells are equal squares over the whole map.
    pub fn cell_side(&self) -> Option<f64> {
        let (CellShape { width, height, shear }, None) = self.middle_cell().ok()? else {
            return None;
        };
        ((width / height - 1.0).abs() < 1e-3 && shear == 0.0).then_some(width)
    }

    /// Returns a cell's shape in the map's own metres, if it is within `tolerance` of the truth
    /// everywhere.
    fn own_cell_if_true(
        &self,
        surface: &Surface,
        error: Error,
        tolerance: f64,
    ) -> Option<CellShape> {
        let Unit::Metres(metres) = self.crs.unit else { return None };
        let [_, a, b, _, c, d] = self.transform.map(|term| term * metres);
        let own = CellShape::spanned_by([a, c], [b, d])?;
        let along = |start: i64, cells: u128, index: u64| {
            start as f64
                + 0.5
                + cells.saturating_sub(1) as f64 * index as f64 / (SAMPLES - 1) as f64
        };
        let Extent { x, y, width, height } = self.whole;
        let places = (0..SAMPLES * SAMPLES)
            .map(|n| [along(x, width, n % SAMPLES), along(y, height, n / SAMPLES)]);
        let mut cells = places.filter_map(|place| self.true_cell(surface, place)).peekable();
        let is_on_earth = cells.peek().is_some();
        let is_true = is_on_earth && cells.all(|cell| error(cell, own) <= tolerance);
        (is_true || matches!(surface, Surface::Plane)).then_some(own)
    }

    /// Returns the true shape of a cell at a column and row, or `None` if that is off the Earth.
    fn true_cell(&self, surface: &Surface, place: [f64; 2]) -> Option<CellShape> {
        let [_, a, b, _, c, d] = self.transform;
        let [x, y] = apply(self.transform, place);
        match (surface, self.crs.unit) {
            (Surface::Geographic(ellipsoid), Unit::Radians(radians)) => {
                let latitude =
                    Some(y * radians).filter(|y| y.abs() < 89.999_999_f64.to_radians())?;
                let [east, north] =
                    ellipsoid.metres_per_radian(latitude).map(|metres| metres * radians);
                CellShape::spanned_by([a * east, c * north], [b * east, d * north])
            }
            (Surface::Projected(projection), Unit::Metres(metres)) => {
                let derivative = |dx: f64, dy: f64| {
                    let cells = STEP_METRES / (dx.hypot(dy) * metres);
                    let before = projection.in_space([x - dx * cells, y - dy * cells])?;
                    let after = projection.in_space([x + dx * cells, y + dy * cells])?;
                    Some([0, 1, 2].map(|axis| (after[axis] - before[axis]) / (2.0 * cells)))
                };
                CellShape::spanned_by(derivative(a, c)?, derivative(b, d)?)
            }
            _ => None,
        }
    }

    fn zones(&self, error: Error, own_tolerance: f64) -> Result<Zones<Option<CellShape>>, String> {
        let surface = self.crs.surface.as_ref()?;
        let width = self.area.width as usize;
        let mut zones = Zones::default();
        if let Some(own) = self.own_cell_if_true(surface, error, own_tolerance) {
            zones.push(self.area.height as u64, vec![(width, Some(own))]);
            return Ok(zones);
        }
        let varies_only_by_row = self.step.is_some()
            && !matches!(surface, Surface::Projected(projection) if !projection.is_cylindrical());
        let divider = Divider { ground: self, surface, error };
        for (rows, shift) in self.on_whole_map(1) {
            let mut push = |end: i64, row| zones.push((end + shift - self.area.y) as u64, row);
            if varies_only_by_row {
                let middle = self.whole.x as f64 + self.whole.width as f64 / 2.0;
                let cell = |row: i64| self.true_cell(surface, [middle, row as f64 + 0.5]);
                rows.for_each(|row| push(row + 1, vec![(width, cell(row))]));
            } else {
                for (end, row) in divider.divide_rows(self.whole_range(1), &rows) {
                    push(end, row);
                }
            }
        }
        Ok(zones)
    }

    fn whole_range(&self, axis: usize) -> Range<i64> {
        let span = &self.whole.spans()[axis];
        span.start as i64..span.end as i64
    }

    /// Returns the rectangle's ranges on the whole map along an axis, each with the distance from
    /// there to the rectangle. There are several if a chunk's halo wraps around the map.
    fn on_whole_map(&self, axis: usize) -> Vec<(Range<i64>, i64)> {
        let whole = self.whole_range(axis);
        let span = &self.area.spans()[axis];
        let length = whole.end - whole.start;
        let part = |shift: i64| {
            let range = (span.start as i64 - shift).max(whole.start)
                ..(span.end as i64 - shift).min(whole.end);
            (!range.is_empty()).then_some((range, shift))
        };
        [-length, 0, length].into_iter().filter_map(part).collect()
    }
}

fn apply([x, a, b, y, c, d]: GeoTransform, [column, row]: [f64; 2]) -> [f64; 2] {
    [x + column * a + row * b, y + column * c + row * d]
}

/// Halves a map's rows, and then the columns of each range of rows, until the cell in the middle of
/// each zone is close enough to those at its sides and corners.
struct Divider<'a> {
    ground: &'a Ground,
    surface: &'a Surface,
    error: Error,
}

type RowOfZones = Vec<(usize, Option<CellShape>)>;

impl Divider<'_> {
    /// Returns the end of each row of zones within `wanted`, with its zones.
    fn divide_rows(&self, rows: Range<i64>, wanted: &Range<i64>) -> Vec<(i64, RowOfZones)> {
        if rows.start >= wanted.end || rows.end <= wanted.start {
            return Vec::new();
        }
        let mut zones = Vec::new();
        if !self.divide_columns(self.ground.whole_range(0), &rows, &mut zones) {
            return workers::map(halves(rows), |half| self.divide_rows(half, wanted)).concat();
        }
        let mut cropped = Vec::new();
        for (columns, shift) in self.ground.on_whole_map(0) {
            let overlapping = zones
                .iter()
                .filter(|(zone, _)| zone.start < columns.end && zone.end > columns.start);
            let left = self.ground.area.x - shift;
            cropped.extend(
                overlapping
                    .map(|(zone, cell)| ((zone.end.min(columns.end) - left) as usize, *cell)),
            );
        }
        vec![(rows.end.min(wanted.end), cropped)]
    }

    /// Returns false if there are too many rows for one row of zones.
    fn divide_columns(
        &self,
        columns: Range<i64>,
        rows: &Range<i64>,
        zones: &mut Vec<(Range<i64>, Option<CellShape>)>,
    ) -> bool {
        let places = |range: &Range<i64>| {
            [
                (range.start + range.end) as f64 / 2.0,
                range.start as f64 + 0.5,
                range.end as f64 - 0.5,
            ]
        };
        let cells = places(rows)
            .map(|y| places(&columns).map(|x| self.ground.true_cell(self.surface, [x, y])));
        let on_earth = || cells.as_flattened().iter().flatten().copied();
        let chosen = on_earth().next();
        let differs = |cells: &[Option<CellShape>], tolerance: f64| {
            let error = |cell: &CellShape| chosen.map_or(0.0, |chosen| (self.error)(*cell, chosen));
            cells.iter().flatten().any(|cell| error(cell) > tolerance)
        };
        // Between a sample on the Earth and one off it, the shape is unknown.
        let is_at_rim = (1..9).contains(&on_earth().count());
        let [_, a, b, _, c, d] = self.ground.transform;
        let metres = if let Unit::Metres(metres) = self.ground.crs.unit { metres } else { 1e5 };
        let is_long = |range: &Range<i64>, step: f64| {
            is_at_rim && (range.end - range.start) as f64 * step * metres > MAX_RIM_METRES
        };
        let is_too_wide = differs(&cells[0], ROW_TOLERANCE) || is_long(&columns, a.hypot(c));
        let is_too_tall =
            differs(cells.as_flattened(), ZONE_TOLERANCE) || is_long(rows, b.hypot(d));
        if is_too_wide && columns.end - columns.start > 1 {
            return halves(columns).into_iter().all(|half| self.divide_columns(half, rows, zones));
        }
        zones.push((columns, chosen));
        !is_too_tall || rows.end - rows.start == 1
    }
}

fn halves(range: Range<i64>) -> [Range<i64>; 2] {
    let middle = range.start.midpoint(range.end);
    [range.start..middle, middle..range.end]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ground(crs: &str, transform: GeoTransform, width: u64, height: u64) -> Ground {
        let mut tags = GeoTags::from_transform(transform);
        tags.set_crs(crs);
        let extent = Extent::new(0, 0, width, height);
        Ground::new(&tags, extent, extent).unwrap()
    }

    /// The expected lengths are the standard tabulated ones.
    #[test]
    fn a_degree_has_its_length_on_wgs_84() {
        let zones =
            ground("EPSG:4326", [0.0, 1.0, 0.0, 60.5, 0.0, -1.0], 3, 61).length_zones().unwrap();
        let degree = |row| zones.at(0, row).map(|cell| [cell.width.round(), cell.height.round()]);
        assert_eq!(
            [60, 0].map(degree),
            [Some([111_319.0, 110_574.0]), Some([55_800.0, 111_412.0])]
        );
    }

    #[test]
    fn the_unit_comes_from_the_code_or_the_text() {
        let name = |crs: &str| ground(crs, [0.0, 1.0, 0.0, 0.0, 0.0, -1.0], 1, 1).axis_name(0);
        assert_eq!(name("EPSG:32612"), "easting (m)");
        assert_eq!(name("epsg:2263"), "easting (US ft)");
        assert_eq!(name("+proj=longlat +R=3396190"), "longitude");
        assert_eq!(name(r#"LOCAL_CS["a",UNIT["Foot",0.3048]]"#), "easting (ft)");
        for unknown in
            [r#"GEOGCS["c",UNIT["grad",0.0157079632679]]"#, "PROJCS[]", "UNIT[", "EPSG:1"]
        {
            assert_eq!(name(unknown), "x", "{unknown}");
        }
    }
}
