//! An image's sample type, its colours, and which of its channels are read.

use super::codec::Codec;
use super::directory::Directory;
use super::image::TiffImage;
use crate::error::Result;
use crate::grid::GeoTags;
use crate::input::cells::{
    Colour, Number, NumberKind, PaletteEntry, PixelFormat, Sample, parse_declared,
};
use crate::input::side::BandInfo;
use crate::input::{Reading, ambiguity};
use crate::message::{flag, message};
use crate::tiff_tag::Tag;

/// A value of PhotometricInterpretation.
pub const YCBCR: u64 = 6;

pub struct Channels {
    pub format: PixelFormat,
    /// How many planes the file has, each with its own chunks.
    pub stored_planes: u64,
    /// The stored planes that are read, in order.
    pub planes: Vec<usize>,
}

impl Channels {
    pub fn read(image: &TiffImage<'_>, geo: Option<&GeoTags>, reading: &Reading) -> Result<Self> {
        let TiffImage { directory, codec, .. } = image;
        let sample = sample(directory)?;
        let mut colour = colour(directory, *codec, sample)?;
        let count = directory.band_count()?;
        let is_rgb = matches!(colour, Colour::Rgb);
        if !(if is_rgb { 3 } else { 1 }..=u16::MAX.into()).contains(&count) {
            return Err(reading.damaged(format_args!("it has {count} samples a pixel")));
        }
        let band = reading.checked_band(count, "band")?;
        let count = count as usize;
        let band_infos = band_infos(image, count, is_rgb, reading)?;
        let shows_colour = band.is_none() && BandInfo::are_rgb(&band_infos);
        let first = band.unwrap_or(0);
        if is_rgb && !shows_colour || first > 0 {
            colour = Colour::BlackIsZero;
        }
        let mut format = PixelFormat::new(sample, colour);
        format.is_map = reading.is_map() || geo.is_some_and(GeoTags::is_placed);
        format.is_lossy = *codec == Codec::Jpeg;
        let colours = first..first + format.colour_channels();
        // In a map, only the last band can be its alpha.
        let min_alpha = colours.end.max(if format.is_map { count - 1 } else { 0 });
        let alpha = (min_alpha..count).find(|&band| band_infos[band].has_role("alpha"));
        if band.is_none() && count > colours.len() + usize::from(alpha.is_some()) {
            ambiguity::other_bands(reading, count, colours.len() > 1);
        }
        let [scale, offset] =
            geo.and_then(GeoTags::height_scale).map_or([None; 2], |pair| pair.map(Some));
        let info = band_infos[first].clone().or(BandInfo { scale, offset, ..BandInfo::default() });
        reading.check_scale(&info, sample)?;
        format.nodata = info.nodata.or(nodata(directory, reading)?);

        if directory.number(Tag::PLANAR_CONFIGURATION)? == Some(2) {
            let format =
                PixelFormat { interleaved: 1, alpha: alpha.map(|_| colours.len()), ..format };
            let planes = colours.chain(alpha).collect();
            return Ok(Self { format, stored_planes: count as u64, planes });
        }
        let format = PixelFormat { interleaved: count, first, alpha, ..format };
        Ok(Self { format, stored_planes: 1, planes: vec![0] })
    }
}

/// Each raster band's metadata: from the `.aux.xml`, else GDAL_METADATA, else the TIFF tags.
fn band_infos(
    image: &TiffImage<'_>,
    count: usize,
    is_rgb: bool,
    reading: &Reading,
) -> Result<Vec<BandInfo>> {
    let mut roles = vec![None; count];
    let extras = image.directory.numbers(Tag::EXTRA_SAMPLES)?;
    for (role, extra) in roles[count.saturating_sub(extras.len())..].iter_mut().zip(extras) {
        *role = matches!(extra, 1 | 2).then_some("alpha");
    }
    if is_rgb {
        roles[..3].copy_from_slice(&BandInfo::RGB.map(Some));
    }
    let mut items = BandInfo::from_items(&image.metadata);
    let info = |(band, role): (usize, Option<&str>)| {
        let by_tags = BandInfo { role: role.map(str::to_owned), ..BandInfo::default() };
        reading.side.pam.band(band).or(items.remove(&band).unwrap_or_default()).or(by_tags)
    };
    Ok(roles.into_iter().enumerate().map(info).collect())
}

fn sample(directory: &Directory<'_>) -> Result<Sample> {
    let reading = &directory.tiff.reading;
    let refuse = |what| Err(reading.error(format!("holds {what}, which bitsweep does not read")));
    let bits = directory.number(Tag::BITS_PER_SAMPLE)?.unwrap_or(1);
    let kind = match (directory.number(Tag::SAMPLE_FORMAT)?.unwrap_or(1), bits) {
        (1 | 4, 1..=64) => NumberKind::Unsigned,
        (2, 1..=64) => NumberKind::Signed,
        (3, 16 | 24 | 32 | 64) => NumberKind::Float,
        (5 | 6, _) => return refuse("complex numbers".to_owned()),
        (format, _) => return refuse(format!("{bits}-bit samples of SampleFormat {format}")),
    };
    // GDAL writes and reads 24-bit integers in the opposite of the file's byte order.
    let big_endian = directory.tiff.big_endian != (bits == 24 && kind != NumberKind::Float);
    Ok(Sample { kind, bits: bits as usize, big_endian })
}

fn colour(directory: &Directory<'_>, codec: Codec, sample: Sample) -> Result<Colour> {
    let reading = &directory.tiff.reading;
    let space = match directory.number(Tag::PHOTOMETRIC)? {
        Some(0) => return Ok(Colour::WhiteIsZero),
        None if sample.bits == 1 => return Ok(Colour::WhiteIsZero),
        None | Some(1 | 4) => return Ok(Colour::BlackIsZero),
        Some(2) => return Ok(Colour::Rgb),
        Some(3) => return legend(directory, sample),
        // The JPEG decoder converts it.
        Some(YCBCR) if codec == Codec::Jpeg => return Ok(Colour::Rgb),
        Some(5) => "CMYK".to_owned(),
        Some(YCBCR) => "YCbCr".to_owned(),
        Some(8..=10) => "Lab".to_owned(),
        Some(other) => format!("number {other}"),
    };
    Err(reading
        .error(format_args!("its colour space, {space}, is not supported; save it as RGB or grey")))
}

fn legend(directory: &Directory<'_>, sample: Sample) -> Result<Colour> {
    let levels = directory.numbers(Tag::COLOUR_MAP)?;
    let count = levels.len() / 3;
    if count == 0 || sample.kind != NumberKind::Unsigned {
        return Ok(Colour::BlackIsZero);
    }
    // Some writers store 8-bit levels where 16-bit ones belong.
    let scale = if levels.iter().all(|&level| level < 256) { 257 } else { 1 };
    let entry = |index: usize| PaletteEntry {
        rgb: [0, 1, 2].map(|channel| levels[channel * count + index] as u16 * scale),
        transparent: false,
    };
    Ok(Colour::Legend((0..count).map(entry).collect()))
}

fn nodata(directory: &Directory<'_>, reading: &Reading) -> Result<Option<Number>> {
    let text = directory.text(Tag::GDAL_NODATA)?;
    let text = String::from_utf8_lossy(&text);
    let text = text.trim_matches(['\0', ' ']);
    let number = parse_declared(text);
    if number.is_none() && !text.is_empty() && reading.options.nodata.is_declared() {
        let text: String = text.chars().take(40).collect();
        reading.note(message![
            format!("its nodata value, {text:?}, is no number");
            "give one with ", flag("nodata")
        ]);
    }
    Ok(number)
}
