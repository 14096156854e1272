//! What a directory's samples mean: their type, their colours, and which of them are read.

use super::directory::{Directory, Tag};
use crate::error::Result;
use crate::input::Reading;
use crate::input::pixels::{Colour, Encoding, PaletteEntry, PixelFormat, Sample};
use crate::input::rule::{NodataRule, Number};

pub struct Bands {
    pub format: PixelFormat,
    /// How many planes the file has, each with strips or tiles of its own.
    pub stored_planes: u64,
    /// Those that the format's channels come from, in order.
    pub planes: Vec<usize>,
}

impl Bands {
    pub fn read(directory: &Directory<'_>, reading: &Reading) -> Result<Self> {
        let sample = sample(directory)?;
        let mut format = PixelFormat::new(sample, colour(directory, sample)?);
        let count = directory.number(Tag::SAMPLES)?.unwrap_or(1);
        let colours = format.colour_channels();
        if !(colours as u64..=u16::MAX.into()).contains(&count) {
            return Err(reading.fault(format_args!("is damaged: it has {count} samples a pixel")));
        }
        let count = count as usize;
        let extras = directory.numbers(Tag::EXTRA_SAMPLES)?;
        let extras = (count.saturating_sub(extras.len())..count).zip(extras);
        let mut alphas = extras.filter(|&(band, role)| band >= colours && matches!(role, 1 | 2));
        let alpha = alphas.next().map(|(band, _)| band);
        if count > colours + usize::from(alpha.is_some()) {
            let read =
                if colours == 1 { "the first was" } else { "the first three, as a colour, were" };
            reading.note(format_args!(
                "of its {count} bands, only {read} read; take out another with gdal_translate -b"
            ));
        }
        format.nodata = nodata(directory, reading)?;

        if directory.number(Tag::PLANAR)? == Some(2) {
            let format = PixelFormat { interleaved: 1, alpha: alpha.map(|_| colours), ..format };
            let planes = (0..colours).chain(alpha).collect();
            return Ok(Self { format, stored_planes: count as u64, planes });
        }
        let format = PixelFormat { interleaved: count, alpha, ..format };
        Ok(Self { format, stored_planes: 1, planes: vec![0] })
    }
}

fn sample(directory: &Directory<'_>) -> Result<Sample> {
    let refuse = |what: String| {
        Err(directory
            .tiff
            .reading
            .fault(format_args!("holds {what}, which bitsweep does not read")))
    };
    let bits = directory.number(Tag::BITS)?.unwrap_or(1);
    let encoding = match (directory.number(Tag::SAMPLE_FORMAT)?.unwrap_or(1), bits) {
        (1 | 4, 1..=64) => Encoding::Unsigned,
        (2, 1..=64) => Encoding::Signed,
        (3, 16 | 24 | 32 | 64) => Encoding::Float,
        (5 | 6, _) => return refuse("complex numbers".into()),
        (format, _) => return refuse(format!("{bits}-bit samples of SampleFormat {format}")),
    };
    // GDAL writes and reads 24-bit integers in the opposite of the file's byte order.
    let big_endian = directory.tiff.big_endian != (bits == 24 && encoding != Encoding::Float);
    Ok(Sample { encoding, bits: bits as usize, big_endian })
}

fn colour(directory: &Directory<'_>, sample: Sample) -> Result<Colour> {
    let reading = &directory.tiff.reading;
    let space = match directory.number(Tag::PHOTOMETRIC)? {
        Some(0) => return Ok(Colour::WhiteIsZero),
        None if sample.bits == 1 => return Ok(Colour::WhiteIsZero),
        None | Some(1 | 4) => return Ok(Colour::BlackIsZero),
        Some(2) => return Ok(Colour::Rgb),
        Some(3) => return legend(directory, sample),
        Some(5) => "CMYK".to_owned(),
        Some(6) => "YCbCr".to_owned(),
        Some(8..=10) => "Lab".to_owned(),
        Some(other) => format!("number {other}"),
    };
    Err(reading
        .fault(format_args!("its colour space, {space}, is not supported; save it as RGB or grey")))
}

fn legend(directory: &Directory<'_>, sample: Sample) -> Result<Colour> {
    let levels = directory.numbers(Tag::COLOUR_MAP)?;
    let count = levels.len() / 3;
    if count == 0 || sample.encoding != Encoding::Unsigned {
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
    let text = directory.text(Tag::NODATA)?;
    let text = String::from_utf8_lossy(&text);
    let text = text.trim_matches(['\0', ' ']).to_ascii_lowercase();
    // Windows prints "1.#QNAN" and "-1.#IND", and some locales a decimal comma.
    let number = match text.as_str() {
        text if text.contains("nan") || text.contains("#ind") => Some(Number::Real(f64::NAN)),
        text => Number::parse(&text.replace("1.#inf", "inf").replace(',', ".")),
    };
    if number.is_none() && !text.is_empty() && reading.options.nodata.0 == NodataRule::Declared {
        let text: String = text.chars().take(40).collect();
        reading
            .note(format_args!("its nodata value, {text:?}, is no number; give one with --nodata"));
    }
    Ok(number)
}
