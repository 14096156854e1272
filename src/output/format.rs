//! The grid formats.

use std::path::Path;

use crate::keyword::keyword_enum;

keyword_enum! {
    /// A file format for a grid.
    ///
    /// ```
    /// # use bitsweep::Format;
    /// assert_eq!(Format::from_path("forest.TIFF".as_ref()), Some(Format::Tif));
    /// assert_eq!(Format::from_path("forest".as_ref()), None);
    /// ```
    Format, "format" {
        /// Numbers separated by spaces, one line per row.
        Text = "text",
        /// A Minesweeper board: `*` for a mine, a space for 0, and otherwise a digit.
        Game = "game",
        /// An array of rows.
        Json = "json",
        /// Numbers and commas, with no header.
        Csv = "csv",
        /// A NumPy array.
        Npy = "npy",
        /// Raw PGM, of 8 or 16 bits.
        Pgm = "pgm",
        /// Raw PBM: 1 on a corner of a unit square, or on a set cell of a generated board.
        Pbm = "pbm",
        /// One pixel per cell, whose palette index or grey level is the value.
        Png = "png",
        /// Compressed TIFF, with the input's georeferencing.
        Tif = "tif",
        /// Cloud-optimized GeoTIFF: as `Tif`, but in tiles and with overviews.
        Cog = "cog",
        /// Golly's run-length encoding, for a board.
        Rle = "rle",
    }
}

impl Format {
    /// Returns the format that a path's extension names, ignoring letter case.
    pub fn from_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "txt" => Some(Self::Text),
            "tiff" => Some(Self::Tif),
            extension => extension.parse().ok(),
        }
    }

    pub(super) fn is_tiff(self) -> bool {
        matches!(self, Self::Tif | Self::Cog)
    }

    /// Whether GIS programs open it as a raster, with a world file if there is one.
    pub(super) fn is_image(self) -> bool {
        matches!(self, Self::Tif | Self::Cog | Self::Png | Self::Pgm | Self::Pbm)
    }

    /// Whether the format can also store a list of points.
    pub(super) fn is_table(self) -> bool {
        matches!(self, Self::Text | Self::Csv | Self::Json | Self::Npy)
    }
}
