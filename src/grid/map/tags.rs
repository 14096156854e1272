//! Georeferencing: where a raster lies on the Earth.

use super::Wkt;
use super::crs::epsg_definition;
use crate::grid::Extent;

/// Georeferencing as GeoTIFF tags, whatever the input's format. An absent tag is empty.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct GeoTags {
    /// Tag 33550.
    pub pixel_scale: Vec<f64>,
    /// Tag 33922: column, row, 0, x, y and z for each point.
    pub tie_points: Vec<f64>,
    /// Tag 34264: a 4×4 matrix by rows.
    pub transformation: Vec<f64>,
    /// Tag 34735.
    pub keys: Vec<u16>,
    /// Tag 34736.
    pub double_params: Vec<f64>,
    /// Tag 34737, with its closing NUL.
    pub ascii_params: Vec<u8>,
    /// The coordinate system as WKT or a PROJ string, if the input had that. `keys` then name the
    /// system only if it has an EPSG code.
    pub crs_text: Option<String>,
    /// If the input is one chunk of a map, whose position the other fields then give.
    pub chunk_of: Option<WholeMap>,
    /// Whether the input also has a sensor model, which no output can hold.
    pub has_rpcs: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WholeMap {
    pub extent: Extent,
    /// The map's column and row of the chunk's first cell.
    pub corner: [i64; 2],
}

/// GDAL's geotransform `t`. The outer corner of the cell at `column` and `row` lies at
/// x = t0 + column × t1 + row × t2, and y = t3 + column × t4 + row × t5.
pub type GeoTransform = [f64; 6];

pub(super) const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
pub(super) const GEOGRAPHIC_CRS: u16 = 2048;
const PROJECTED_CRS: u16 = 3072;
const VERTICAL_KEYS: std::ops::RangeInclusive<u16> = 4096..=4099;

const DOUBLE_PARAMS: u16 = 34736;
const ASCII_PARAMS: u16 = 34737;

const PROJECTED: u16 = 1;
pub(super) const GEOGRAPHIC: u16 = 2;
const PIXEL_IS_POINT: u16 = 2;
const USER_DEFINED: u16 = 32767;

/// A GeoKey entry: its ID, the tag that holds its value (0 if inline), a count, and the value or
/// its index.
type Key = [u16; 4];

impl GeoTags {
    /// Returns tags with a transform and no coordinate system.
    pub fn from_transform(transform: GeoTransform) -> Self {
        let mut tags = Self::default();
        tags.set_transform(transform);
        tags
    }

    /// Whether the tags locate the cells, and do not just name a coordinate system.
    pub fn is_placed(&self) -> bool {
        !self.tie_points.is_empty() || !self.transformation.is_empty() || self.has_rpcs
    }

    /// Returns the transform as GDAL reads it, or `None` if there are only control points.
    pub fn transform(&self) -> Option<GeoTransform> {
        let mut t = match (&self.pixel_scale[..], &self.tie_points[..], &self.transformation[..]) {
            // GDAL treats a negative y scale as a writer's mistake.
            (&[width, height, ..], &[column, row, _, x, y, ..], _) if width * height != 0.0 => {
                [x - column * width, width, 0.0, y + row * height.abs(), 0.0, -height.abs()]
            }
            (_, _, &[a, b, _, x, c, d, _, y, ..]) => [x, a, b, y, c, d],
            _ => return None,
        };
        t[0] -= (t[1] + t[2]) * self.half_cell();
        t[3] -= (t[4] + t[5]) * self.half_cell();
        Some(t)
    }

    /// Returns 0.5 if the tags locate the cells' centres, and 0 if they locate their corners.
    pub fn half_cell(&self) -> f64 {
        if self.key(RASTER_TYPE) == Some(PIXEL_IS_POINT) { 0.5 } else { 0.0 }
    }

    pub fn set_transform(&mut self, [x, a, b, y, c, d]: GeoTransform) {
        self.set_control_points(Vec::new());
        if b == 0.0 && c == 0.0 && d < 0.0 {
            self.pixel_scale = vec![a, -d, 0.0];
            self.tie_points = vec![0.0, 0.0, 0.0, x, y, 0.0];
        } else {
            let rows = [[a, b, 0.0, x], [c, d, 0.0, y], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
            self.transformation = rows.as_flattened().to_vec();
        }
    }

    /// Replaces the transform with tie points, measured from the first cell's corner.
    pub fn set_control_points(&mut self, tie_points: Vec<f64>) {
        self.pixel_scale.clear();
        self.transformation.clear();
        self.tie_points = tie_points;
        self.retain_keys(|key| key != RASTER_TYPE);
    }

    /// Returns the tags for the region whose first cell is at `column` and `row`.
    pub fn cropped(mut self, column: f64, row: f64) -> Self {
        match (&self.pixel_scale[..], &mut self.tie_points[..]) {
            // Some readers assume that a single tie point is the first cell, so move its x and y.
            (&[scale_x, scale_y, ..], [_, _, _, x, y, _]) if scale_y > 0.0 => {
                *x += column * scale_x;
                *y -= row * scale_y;
            }
            // Control points keep their x and y. So does the tie point of a negative scale, whose
            // meaning readers disagree on.
            (_, points) => {
                for [point_column, point_row, ..] in points.as_chunks_mut::<6>().0 {
                    *point_column -= column;
                    *point_row -= row;
                }
            }
        }
        for [by_column, by_row, _, offset] in self.transformation.as_chunks_mut().0 {
            *offset += *by_column * column + *by_row * row;
        }
        self
    }

    /// Returns the tags for a grid whose cells are blocks of `columns` × `rows`.
    pub fn coarsened(mut self, columns: f64, rows: f64) -> Self {
        if let Some([x, a, b, y, c, d]) = self.transform() {
            self.set_transform([x, a * columns, b * rows, y, c * columns, d * rows]);
        } else {
            let half = self.half_cell();
            let mut points = self.tie_points.clone();
            for [column, row, ..] in points.as_chunks_mut::<6>().0 {
                (*column, *row) = ((*column + half) / columns, (*row + half) / rows);
            }
            self.set_control_points(points);
        }
        self
    }

    /// Whether the keys describe a coordinate system.
    pub fn has_crs_keys(&self) -> bool {
        self.entries().iter().any(|&[key, ..]| key == MODEL_TYPE || key >= GEOGRAPHIC_CRS)
    }

    pub fn epsg(&self) -> Option<u16> {
        let key = match self.key(MODEL_TYPE)? {
            PROJECTED => PROJECTED_CRS,
            GEOGRAPHIC => GEOGRAPHIC_CRS,
            _ => return None,
        };
        self.key(key).filter(|code| (1..USER_DEFINED).contains(code))
    }

    /// Replaces the coordinate system. The text is WKT, a PROJ string or a code such as `EPSG:4326`.
    /// A vertical system is dropped.
    pub fn set_crs(&mut self, text: &str) {
        let text = text.trim();
        let wkt = Wkt::horizontal(text);
        let of_code = || {
            let code = text
                .get(..5)
                .filter(|prefix| prefix.eq_ignore_ascii_case("EPSG:"))
                .map(|_| &text[5..])?;
            let code = code.split('+').next()?.parse().ok()?;
            Some((code, !epsg_definition(code)?.starts_with("+proj=longlat")))
        };
        let epsg =
            wkt.as_ref().map_or_else(of_code, |wkt| Some((wkt.epsg()?, !wkt.is_geographic())));
        let mut keys = Vec::from_iter(self.key(RASTER_TYPE).map(|kind| [RASTER_TYPE, 0, 1, kind]));
        if let Some((code @ 1..USER_DEFINED, is_projected)) = epsg {
            keys.insert(0, [MODEL_TYPE, 0, 1, if is_projected { PROJECTED } else { GEOGRAPHIC }]);
            keys.push([if is_projected { PROJECTED_CRS } else { GEOGRAPHIC_CRS }, 0, 1, code]);
        }
        self.keys = vec![1, 1, 0, 0];
        self.put_keys(&keys);
        self.double_params.clear();
        self.ascii_params.clear();
        self.crs_text = wkt.map(|wkt| wkt.text).or(epsg.is_none().then(|| text.to_owned()));
    }

    /// Returns the scale and offset that convert an elevation model's stored values to heights.
    pub fn height_scale(&self) -> Option<[f64; 2]> {
        let has_heights = self.entries().iter().any(|[key, ..]| VERTICAL_KEYS.contains(key));
        match (&self.pixel_scale[..], &self.tie_points[..]) {
            (&[_, _, scale], &[_, _, stored, _, _, height]) if has_heights && scale != 0.0 => {
                Some([scale, height - stored * scale])
            }
            _ => None,
        }
    }

    /// Drops the heights' scale, offset and unit, which readers would apply to counts.
    pub fn drop_heights(&mut self) {
        if let ([_, _, scale], [_, _, stored, _, _, height]) =
            (&mut self.pixel_scale[..], &mut self.tie_points[..])
        {
            (*scale, *stored, *height) = (0.0, 0.0, 0.0);
        }
        self.transformation.get_mut(8..12).unwrap_or_default().fill(0.0);
        self.retain_keys(|key| !VERTICAL_KEYS.contains(&key));
    }

    /// Returns the value of a key that is stored inline.
    pub fn key(&self, number: u16) -> Option<u16> {
        self.entries().iter().find(|entry| entry[..2] == [number, 0]).map(|entry| entry[3])
    }

    /// Returns the value of a key that is stored among the doubles.
    pub fn double(&self, number: u16) -> Option<f64> {
        let entry = self.entries().iter().find(|entry| entry[..2] == [number, DOUBLE_PARAMS])?;
        self.double_params.get(usize::from(entry[3])).copied()
    }

    /// Returns the value of a key that is stored as text.
    pub fn text(&self, number: u16) -> Option<String> {
        let entry = self.entries().iter().find(|entry| entry[..2] == [number, ASCII_PARAMS])?;
        let bytes = self.ascii_params.get(usize::from(entry[3])..)?;
        let text = String::from_utf8_lossy(&bytes[..bytes.len().min(entry[2].into())]);
        Some(text.trim_end_matches(['|', '\0']).to_owned())
    }

    fn entries(&self) -> &[Key] {
        let Some((header, entries)) = self.keys.as_chunks().0.split_first() else { return &[] };
        &entries[..entries.len().min(header[3].into())]
    }

    fn retain_keys(&mut self, keep: impl Fn(u16) -> bool) {
        let kept: Vec<Key> = self.entries().iter().copied().filter(|key| keep(key[0])).collect();
        if kept.len() < self.entries().len() {
            self.put_keys(&kept);
        }
    }

    /// Replaces the key directory's entries, keeping its header.
    fn put_keys(&mut self, entries: &[Key]) {
        if entries.is_empty() {
            return self.keys.clear();
        }
        self.keys.truncate(3);
        self.keys.push(entries.len() as u16);
        self.keys.extend(entries.as_flattened());
    }
}
