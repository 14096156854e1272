//! Tells an input's format from its first bytes, and hands it to that format's reader.

use super::stream::Stream;
use super::{Contents, Decoded, Reading, netpbm, npy, pictures, png, text, tiff};
use crate::error::Result;
use crate::grid::Kind;

const UNPACK: &str = "unpack it first, or pipe it in unpacked";
const TO_PNG: &str = "convert it to PNG or TIFF";
const TO_TIFF: &str = "convert it to GeoTIFF, as with gdal_translate";
const TO_NPY: &str = "save the array with numpy.save";
const TO_CSV: &str = "save it as CSV";

/// Formats that are not read: their signature (`?` is any byte), their name, and what to do.
const UNSUPPORTED: &[(&[u8], &str, &str)] = &[
    (b"\x1f\x8b", "compressed with gzip", UNPACK),
    (b"BZh?1AY&SY", "compressed with bzip2", UNPACK),
    (b"\xfd7zXZ\0", "compressed with xz", UNPACK),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", UNPACK),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive", UNPACK),
    (b"PK\x03\x04", "a zip archive, as .npz and .xlsx are", "unzip it, or save the sheet as CSV"),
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

fn has_signature(start: &[u8], signature: &[u8]) -> bool {
    start.len() >= signature.len()
        && signature.iter().zip(start).all(|(wanted, found)| *wanted == b'?' || wanted == found)
}

/// Reads an input's header, and as much more as its format needs before rows can be given.
pub fn decode<'a>(mut stream: Stream<'a>, reading: &Reading) -> Result<Decoded<'a>> {
    let start = stream.peek(64).map_err(|cause| reading.failed(&cause))?;
    if let Some((_, what, advice)) = UNSUPPORTED.iter().find(|row| has_signature(start, row.0)) {
        return Err(
            reading.fault(format_args!("is {what}, which bitsweep does not read; {advice}"))
        );
    }
    let read_image = match start {
        _ if start.starts_with(npy::MAGIC) => {
            return Ok(Decoded { contents: npy::read(stream, reading)?, is_json: false });
        }
        [0x89, b'P', b'N', b'G', ..] => png::read,
        [b'I', b'I', b'*' | b'+', 0, ..] | [b'M', b'M', 0, b'*' | b'+', ..] => tiff::read,
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => pictures::read_gif,
        [0xff, 0xd8, 0xff, ..] => pictures::read_jpeg,
        _ if pictures::is_bmp(start) => pictures::read_bmp,
        _ if netpbm::is_netpbm(start) => netpbm::read,
        _ => return text::read(Box::new(stream), reading),
    };
    if reading.options.kind == Some(Kind::Points) {
        return Err(reading.fault("is an image, which is always a board; leave out --as points"));
    }
    Ok(Decoded { contents: Contents::Raster(read_image(stream, reading)?), is_json: false })
}
