//! Detects an input's format from its first bytes, and calls that format's reader.

use std::path::Path;
use std::sync::Arc;

use super::{
    PictureRaster, ascii_grid, mbf, netpbm, npy, pictures, png, rle, text, tiff, unsupported, vrt,
};
use crate::error::{Error, Result};
use crate::grid::{Kind, Raster};
use crate::input::cells::{Predicate, nodata_pixel, note_empty_rules};
use crate::input::io::{InputStream, decompressor};
use crate::input::side::SideFiles;
use crate::input::{Contents, Decoded, Reading, SetRule, stacked};
use crate::message::{flag, flag_with, message};
use crate::notes::Notes;

/// Enough for any signature, and for the header of a grid in text.
const START_BYTES: usize = 512;

/// A file can contain itself, compressed or as a mosaic's source.
const MAX_DEPTH: usize = 8;

type ReadPicture = for<'a> fn(InputStream<'a>, &Reading) -> Result<PictureRaster<'a>>;

/// Reads an input's header, or all of it if its format cannot stream.
pub fn decode<'a>(stream: InputStream<'a>, reading: &Reading) -> Result<Decoded<'a>> {
    let mut reading = reading.clone();
    let options = &mut reading.options;
    let is_for_pixels = |rule: &SetRule| {
        matches!(rule.0, Predicate::Light | Predicate::Dark | Predicate::Colours(_))
    };
    if options.value_column().is_some() && options.sets.iter().any(is_for_pixels) {
        return Err(Error::options(
            message!["a column has no colours"; "give ", flag("set"), " a value"],
        ));
    }
    if options.cell.is_some() || options.columns.is_some() {
        if options.kind == Some(Kind::Board) {
            let flag = options.points_flag();
            return Err(Error::options(
                message![flag, " is for points"; "leave out ", flag_with("as", "board")],
            ));
        }
        options.kind = Some(Kind::Points);
    }
    let mut decoded = open(stream, &reading)?;
    match decoded.contents {
        Contents::Raster(raster) => {
            decoded.contents = Contents::Raster(note_empty_rules(raster, &reading))
        }
        Contents::Points(ref points) => {
            check_rules_were_applied(&reading)?;
            if let Some(name) = reading.options.value_column().filter(|_| points.len() == 0) {
                reading.note(format_args!("no row is set in the column {name:?}"));
            }
        }
    }
    Ok(decoded)
}

/// Fails if `--set` or `--nodata` was given for points that have no value column.
fn check_rules_were_applied(reading: &Reading) -> Result<()> {
    let options = &reading.options;
    let unused = match options.sets.len() {
        2.. => message!["holds points, which make one layer"; "give one ", flag("set")],
        _ if options.value_column().is_some() => return Ok(()),
        0 if options.nodata.is_declared() || options.nodata.is_none() => return Ok(()),
        count => message![
            "holds points, which have no values for ", flag(if count == 0 { "nodata" } else { "set" });
            "name the column that has them with ", flag_with("columns", "X,Y,VALUE"),
            ", or for a board use ", flag_with("as", "board")
        ],
    };
    Err(reading.error(unused))
}

/// The part of [`decode`] that also applies to a nested input.
fn open<'a>(mut stream: InputStream<'a>, reading: &Reading) -> Result<Decoded<'a>> {
    if reading.depth > MAX_DEPTH {
        return Err(
            reading.error(format_args!("is nested more than {MAX_DEPTH} deep; it may hold itself"))
        );
    }
    let path = stream.path.take();
    let start = reading.check_io(stream.peek(START_BYTES))?;
    if let Some(decompress) = decompressor(start) {
        let mut stream = decompress(stream);
        stream.path = path;
        return open(stream, &Reading { depth: reading.depth + 1, ..reading.clone() });
    }
    unsupported::check_bytes(start, reading)?;
    let read_picture: ReadPicture = match start {
        _ if start.starts_with(npy::MAGIC) => {
            let read = |reading: &_| npy::read(stream, reading).map(Decoded::from);
            return with_own_side_files(read, path.as_deref(), reading);
        }
        [b'P', b'K', 3, 4, ..] => return npy::read_archive(stream, reading).map(Decoded::from),
        _ if tiff::is_tiff(start) => {
            return tiff::read(stream, &for_board(path.as_deref(), reading)?).map(Decoded::from);
        }
        [0x89, b'P', b'N', b'G', ..] => png::read,
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => pictures::read_gif,
        [0xff, 0xd8, 0xff, ..] => pictures::read_jpeg,
        _ if pictures::is_bmp(start) => pictures::read_bmp,
        _ if netpbm::is_netpbm(start) => netpbm::read,
        _ => return open_text(stream, path.as_deref(), reading),
    };
    read_with_side_files(read_picture, stream, path.as_deref(), reading)
}

fn open_text<'a>(
    mut stream: InputStream<'a>,
    path: Option<&Path>,
    reading: &Reading,
) -> Result<Decoded<'a>> {
    if reading.check_io(mbf::is_mbf(&mut stream))? {
        return mbf::read(stream, &for_board(None, reading)?).map(Decoded::from);
    }
    let mut stream = InputStream::reader(text::decoded(stream));
    let start = reading.check_io(stream.peek(START_BYTES))?;
    if vrt::is_vrt(start) {
        // Of its side files, GDAL reads only the mask.
        let mut reading = for_board(None, reading)?;
        reading.side = Arc::new(
            path.map(|path| SideFiles::mask_only(path, &reading.files)).unwrap_or_default(),
        );
        let raster = vrt::read(stream, path, open, &reading)?;
        return tiff::with_side_mask(raster, &reading).map(Decoded::from);
    }
    if ascii_grid::is_ascii_grid(start) {
        return read_with_side_files(ascii_grid::read, stream, path, reading);
    }
    unsupported::check_text(start, reading)?;
    reading.checked_band(1, "band")?;
    if reading.check_io(rle::is_rle(&mut stream))? {
        let read = |reading: &_| rle::read(stream, reading);
        return with_own_side_files(read, path, &for_board(None, reading)?);
    }
    with_own_side_files(|reading| read_text(stream, reading), path, reading)
}

/// The text reader applies one `--set` rule, so for several the text is parsed once for each.
fn read_text(stream: InputStream<'_>, reading: &Reading) -> Result<Decoded<'static>> {
    let Some((first, rest @ [_, ..])) = reading.options.sets.split_first() else {
        return text::read(stream, reading);
    };
    let store = stream.into_store(reading)?;
    let read = |rule: &SetRule, notes| {
        let options = reading.options.clone().set(rule.clone());
        text::read(
            InputStream::stored(store.clone()),
            &Reading { options, notes, ..reading.clone() },
        )
    };
    let decoded = read(first, reading.notes.clone())?;
    let Contents::Raster(raster) = decoded.contents else { return Ok(decoded) };
    let mut sources = vec![raster.rows];
    for rule in rest {
        // Its notes would only repeat the first's.
        if let Contents::Raster(raster) = read(rule, Notes::default())?.contents {
            sources.push(raster.rows);
        }
    }
    let rules = reading.options.rule_names();
    let raster = Raster { rules, rows: stacked(sources), ..raster };
    Ok(Decoded { contents: Contents::Raster(raster), ..decoded })
}

/// Returns the [`Reading`] for a format that is always a board, with the side files of `path`.
fn for_board(path: Option<&Path>, reading: &Reading) -> Result<Reading> {
    if reading.options.kind == Some(Kind::Points) {
        let flag = reading.options.points_flag();
        return Err(
            reading.error(message!["is in a format that is always a board"; "leave out ", flag])
        );
    }
    let find = |path| SideFiles::find(path, &reading.files, |note| reading.note(note));
    let side = path.map(find).transpose()?.unwrap_or_default();
    Ok(Reading { side: Arc::new(side), ..reading.clone() })
}

fn read_with_side_files<'a>(
    read_picture: ReadPicture,
    stream: InputStream<'a>,
    path: Option<&Path>,
    reading: &Reading,
) -> Result<Decoded<'a>> {
    let reading = for_board(path, reading)?;
    let raster = match &reading.side.pam.nodata_pixel {
        None => read_picture(stream, &reading)?.raster,
        Some(pixel) => {
            let store = stream.into_store(&reading)?;
            let read = |reading: &_| read_picture(InputStream::stored(store.clone()), reading);
            let PictureRaster { raster, bands } = read(&reading)?;
            nodata_pixel::apply(raster, pixel, bands, &reading, |band| {
                // The side files decide whether an orientation tag applies.
                Ok(read(&Reading { side: reading.side.clone(), ..band.clone() })?.raster)
            })?
        }
    };
    apply_side_files(raster, &reading).map(Decoded::from)
}

/// For formats that never have a world file. One with the same stem belongs to another raster.
fn with_own_side_files<'a>(
    read: impl FnOnce(&Reading) -> Result<Decoded<'a>>,
    path: Option<&Path>,
    reading: &Reading,
) -> Result<Decoded<'a>> {
    let side = path.map(|path| SideFiles::own(path, &reading.files)).transpose()?;
    let mut reading = Reading { side: Arc::new(side.unwrap_or_default()), ..reading.clone() };
    if reading.side.pam.is_board {
        reading.options.kind.get_or_insert(Kind::Board);
    }
    let decoded = read(&reading)?;
    let Contents::Raster(raster) = decoded.contents else { return Ok(decoded) };
    Ok(Decoded { contents: Contents::Raster(apply_side_files(raster, &reading)?), ..decoded })
}

fn apply_side_files<'a>(raster: Raster<'a>, reading: &Reading) -> Result<Raster<'a>> {
    tiff::with_side_mask(Raster { geo: reading.side.position(raster.geo), ..raster }, reading)
}
