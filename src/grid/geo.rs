//! Where a raster lies on the Earth.

/// The GeoTIFF tags that are carried from an input to an output. An absent one is empty.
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
}
