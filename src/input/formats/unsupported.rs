//! Well-known formats that are not read, so that an error can name them.

use crate::error::Result;
use crate::input::Reading;

const UNPACK: &str = "unpack it first, or pipe it in unpacked";
const TO_PNG: &str = "convert it to PNG or TIFF";
const TO_TIFF: &str = "convert it to GeoTIFF, as with gdal_translate";
const TO_NPY: &str = "save the array with numpy.save";
const TO_CSV: &str = "save it as CSV";
const TO_RLE: &str = "convert it to RLE, as with bgolly -m 0 -o out.rle";

/// A format's signature, in which `?` is any byte; its name; and advice for the user.
type Signature = (&'static [u8], &'static str, &'static str);

const BINARY: &[Signature] = &[
    (b"BZh?1AY&SY", "compressed with bzip2", UNPACK),
    (b"\xfd7zXZ\0", "compressed with xz", UNPACK),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive", UNPACK),
    (b"\xd0\xcf\x11\xe0", "an Office document, as .xls is", TO_CSV),
    (b"PAR1\x15", "a Parquet file", TO_CSV),
    (b"ARROW1\0", "an Arrow file", TO_CSV),
    (b"%PDF-", "a PDF", TO_PNG),
    (b"RIFF????WEBP", "a WebP picture", TO_PNG),
    (b"\0\0??ftyp", "a HEIF or AVIF picture, or a video", TO_PNG),
    (b"8BPS\0", "a Photoshop file", TO_PNG),
    (b"Pf\n", "a PFM picture", TO_TIFF),
    (b"P7\nWIDTH", "a PAM picture", TO_PNG),
    (b"\0\0\0\x0cjP  ", "a JPEG 2000 picture", TO_TIFF),
    (b"\x89HDF", "an HDF5 or NetCDF file", TO_TIFF),
    (b"CDF\x01", "a NetCDF file", TO_TIFF),
    (b"CDF\x02", "a NetCDF file", TO_TIFF),
    (b"SIMPLE  =", "a FITS file", TO_TIFF),
    (b"EHFA_HEADER_TAG", "an ERDAS Imagine file", TO_TIFF),
    (b"SQLite format 3\0", "a GeoPackage or an SQLite database", TO_TIFF),
    (b"\0\0\x27\x0a", "a shapefile", "turn it into a GeoTIFF, as with gdal_rasterize"),
    (b"MATLAB ?.? MAT-file", "a MATLAB file", TO_CSV),
    (b"\x80?\x95", "a Python pickle", TO_NPY),
];

/// These would otherwise be read as a table or a drawing with a title.
const TEXT: &[Signature] = &[
    (b"#Life 1.05", "a Life 1.05 pattern", TO_RLE),
    (b"#MCell", "an MCell pattern", TO_RLE),
    (b"[M2]", "a Golly macrocell pattern", TO_RLE),
    (b"DSAA", "a Surfer grid", TO_TIFF),
    (b"%%MatrixMarket", "a Matrix Market file", TO_NPY),
    (b"# vtk DataFile", "a VTK file", TO_NPY),
    (b"/* XPM */", "an XPM picture", TO_PNG),
    (b"<?xml", "an XML document", TO_CSV),
];

/// Text formats that are recognized by keys near the start, in any order.
const KEYED: &[(&[&str], &str, &str)] = &[
    (&["north:", "south:", "east:", "west:", "rows:", "cols:"], "a GRASS ASCII grid", TO_TIFF),
    (
        &["image:", "resolution:", "occupied_thresh:"],
        "a robot map's YAML description",
        "give the picture that its image line names",
    ),
];

fn check(table: &[Signature], start: &[u8], reading: &Reading) -> Result<()> {
    let matches = |(signature, ..): &&Signature| {
        start.len() >= signature.len()
            && signature.iter().zip(start).all(|(byte, found)| *byte == b'?' || byte == found)
    };
    table.iter().find(matches).map_or(Ok(()), |(_, what, advice)| refuse(what, advice, reading))
}

fn refuse(what: &str, advice: &str, reading: &Reading) -> Result<()> {
    Err(reading.error(format_args!("is {what}, which bitsweep does not read; {advice}")))
}

pub fn check_bytes(start: &[u8], reading: &Reading) -> Result<()> {
    check(BINARY, start, reading)?;
    let is_tar = matches!(start.get(257..263), Some(b"ustar\0" | b"ustar "));
    if is_tar { refuse("a tar archive", UNPACK, reading) } else { Ok(()) }
}

pub fn check_text(start: &[u8], reading: &Reading) -> Result<()> {
    check(TEXT, start.trim_ascii_start(), reading)?;
    let lower = start.to_ascii_lowercase();
    let has = |key: &&str| memchr::memmem::find(&lower, key.as_bytes()).is_some();
    let keyed = KEYED.iter().find(|(keys, ..)| keys.iter().all(has));
    keyed.map_or(Ok(()), |(_, what, advice)| refuse(what, advice, reading))
}
