//! The TIFF tags that are read or written.

/// `name` is the specification's, for messages.
#[derive(Debug, Clone, Copy)]
pub struct Tag {
    pub number: u16,
    pub name: &'static str,
}

impl Tag {
    pub const NEW_SUBFILE_TYPE: Self = Self::new(254, "NewSubfileType");
    pub const IMAGE_WIDTH: Self = Self::new(256, "ImageWidth");
    pub const IMAGE_LENGTH: Self = Self::new(257, "ImageLength");
    pub const BITS_PER_SAMPLE: Self = Self::new(258, "BitsPerSample");
    pub const COMPRESSION: Self = Self::new(259, "Compression");
    pub const PHOTOMETRIC: Self = Self::new(262, "PhotometricInterpretation");
    pub const FILL_ORDER: Self = Self::new(266, "FillOrder");
    pub const STRIP_OFFSETS: Self = Self::new(273, "StripOffsets");
    pub const ORIENTATION: Self = Self::new(274, "Orientation");
    pub const SAMPLES_PER_PIXEL: Self = Self::new(277, "SamplesPerPixel");
    pub const ROWS_PER_STRIP: Self = Self::new(278, "RowsPerStrip");
    pub const STRIP_BYTE_COUNTS: Self = Self::new(279, "StripByteCounts");
    pub const PLANAR_CONFIGURATION: Self = Self::new(284, "PlanarConfiguration");
    pub const T4_OPTIONS: Self = Self::new(292, "T4Options");
    pub const PREDICTOR: Self = Self::new(317, "Predictor");
    pub const COLOUR_MAP: Self = Self::new(320, "ColorMap");
    pub const TILE_WIDTH: Self = Self::new(322, "TileWidth");
    pub const TILE_LENGTH: Self = Self::new(323, "TileLength");
    pub const TILE_OFFSETS: Self = Self::new(324, "TileOffsets");
    pub const TILE_BYTE_COUNTS: Self = Self::new(325, "TileByteCounts");
    pub const EXTRA_SAMPLES: Self = Self::new(338, "ExtraSamples");
    pub const SAMPLE_FORMAT: Self = Self::new(339, "SampleFormat");
    pub const JPEG_TABLES: Self = Self::new(347, "JPEGTables");
    pub const IMAGE_DEPTH: Self = Self::new(32997, "ImageDepth");
    pub const PIXEL_SCALE: Self = Self::new(33550, "ModelPixelScale");
    pub const TIE_POINTS: Self = Self::new(33922, "ModelTiepoint");
    pub const TRANSFORMATION: Self = Self::new(34264, "ModelTransformation");
    pub const GEO_KEYS: Self = Self::new(34735, "GeoKeyDirectory");
    pub const GEO_DOUBLES: Self = Self::new(34736, "GeoDoubleParams");
    pub const GEO_TEXT: Self = Self::new(34737, "GeoAsciiParams");
    pub const GDAL_METADATA: Self = Self::new(42112, "GDAL_METADATA");
    pub const GDAL_NODATA: Self = Self::new(42113, "GDAL_NODATA");
    pub const LERC_PARAMETERS: Self = Self::new(50674, "LercParameters");
    pub const RPC: Self = Self::new(50844, "RPCCoefficient");

    const fn new(number: u16, name: &'static str) -> Self {
        Self { number, name }
    }
}
