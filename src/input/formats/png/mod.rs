//! PNG, streamed row by row. An interlaced picture is first buffered as bits.

mod filter;
mod lines;

use png::{ColorType, Info};

use self::lines::PngRows;
use super::PictureRaster;
use crate::error::Result;
use crate::grid::{PerPlane, Raster, Targets, bits};
use crate::input::cells::{Classifier, Colour, PaletteEntry, PixelFormat, Sample, Scanlines, scan};
use crate::input::io::{BitSpill, InputStream, READ_BYTES, SpilledBits};
use crate::input::{Reading, ambiguity};

pub const DEFLATE_RATIO: u64 = 1032;

pub fn read<'a>(stream: InputStream<'a>, reading: &Reading) -> Result<PictureRaster<'a>> {
    let (mut lines, info) = PngRows::open(stream, reading)?;
    let size = (u64::from(info.width), u64::from(info.height));
    let width = reading.checked_width(size.0, size.1)?;
    let row_bytes = info.raw_row_length() - 1;
    let min_bytes = row_bytes as u128 * u128::from(size.1) / u128::from(DEFLATE_RATIO);
    lines.stream().check_length(reading, size, min_bytes)?;

    if info.frame_control.is_some_and(|frame| (frame.width, frame.height) != info.size()) {
        return Err(reading.damaged("its first frame is not the size of the picture"));
    }
    let still = u32::from(info.frame_control.is_none());
    if info.animation_control.is_some_and(|animation| animation.num_frames > 1 - still) {
        ambiguity::only_the_first(reading, "frames");
    }
    let format =
        pixel_format(&info, reading).ok_or_else(|| reading.damaged("it has no palette"))?;
    let bands = format.raster_bands();
    let classifier = Classifier::new(format.for_reading(reading)?, reading)?;
    let raster = if info.interlaced {
        deinterlace(lines, classifier, (width, size.1), reading)?
    } else {
        lines.start(row_bytes);
        scan(lines, classifier, width, size.1)
    };
    Ok(PictureRaster { raster, bands })
}

fn pixel_format(info: &Info<'_>, reading: &Reading) -> Option<PixelFormat> {
    let sample = Sample::unsigned(info.bit_depth as usize);
    let transparency = info.trns.as_deref().unwrap_or_default();
    let colour = match info.color_type {
        ColorType::Grayscale | ColorType::GrayscaleAlpha => Colour::BlackIsZero,
        ColorType::Rgb | ColorType::Rgba => Colour::Rgb,
        ColorType::Indexed => {
            let entry = |(index, &rgb): (usize, &[u8; 3])| PaletteEntry {
                transparent: transparency.get(index).is_some_and(|&alpha| alpha < 128),
                ..PaletteEntry::from_bytes(rgb)
            };
            let colours = info.palette.as_deref()?.as_chunks().0;
            Colour::of_palette(colours.iter().enumerate().map(entry).collect(), reading)
        }
    };
    let format = PixelFormat::new(sample, colour);
    Some(match info.color_type {
        ColorType::GrayscaleAlpha | ColorType::Rgba => format.with_alpha(),
        ColorType::Grayscale | ColorType::Rgb if !transparency.is_empty() => {
            // The decoder stores each level in one byte, or two for 16-bit samples.
            let level = Sample::unsigned(sample.bits.max(8));
            let key = |channel| level.fetch(transparency, channel % format.colour_channels());
            PixelFormat { transparent: Some([0, 1, 2].map(key)), ..format }
        }
        _ => format,
    })
}

/// One of the seven sub-images in which an interlaced picture is stored.
#[derive(Clone, Copy)]
struct Adam7Pass {
    /// The column and row of its first pixel.
    first: [usize; 2],
    /// The distance between its columns, and between its rows.
    stride: [usize; 2],
}

const PASSES: [Adam7Pass; 7] = [
    Adam7Pass { first: [0, 0], stride: [8, 8] },
    Adam7Pass { first: [4, 0], stride: [8, 8] },
    Adam7Pass { first: [0, 4], stride: [4, 8] },
    Adam7Pass { first: [2, 0], stride: [4, 4] },
    Adam7Pass { first: [0, 2], stride: [2, 4] },
    Adam7Pass { first: [1, 0], stride: [2, 2] },
    Adam7Pass { first: [0, 1], stride: [1, 2] },
];

struct SpilledPass {
    pass: Adam7Pass,
    width: usize,
    /// The index of its first cell in the spills.
    offset: u64,
}

fn deinterlace(
    mut lines: PngRows<'_>,
    mut classifier: Classifier,
    (width, height): (usize, u64),
    reading: &Reading,
) -> Result<Raster<'static>> {
    let mut spill = BitSpill::new(&classifier.planes());
    let mut passes = Vec::new();
    let mut offset = 0;
    for pass @ Adam7Pass { first, stride } in PASSES {
        let sides = [width, height as usize];
        let [width, height] = [0, 1].map(|i| sides[i].saturating_sub(first[i]).div_ceil(stride[i]));
        if width == 0 {
            continue;
        }
        let row_bytes = classifier.format().row_bytes(width);
        lines.start(row_bytes);
        let batch = READ_BYTES.div_ceil(row_bytes);
        for top in (0..height).step_by(batch) {
            let rows = batch.min(height - top);
            lines.row = (first[1] + top * stride[1]) as u64;
            let bytes = lines.next(rows)?;
            spill.push((width, rows), reading, |targets| classifier.fill(bytes, targets))?;
        }
        passes.push(SpilledPass { pass, width, offset });
        offset += width as u64 * height as u64;
    }
    lines.finish()?;
    classifier.finish();
    let spilled = spill.finish()?;
    // Each pass has its own read-ahead buffers.
    let mut passes: Vec<_> = passes.into_iter().map(|pass| (pass, spilled.clone())).collect();
    let rows = move |top, targets: Targets<'_>| merge(&mut passes, top as usize, targets);
    Ok(classifier.raster(width, height, |_| rows))
}

/// Merges the passes into whole rows, from row `top` on.
fn merge(
    passes: &mut [(SpilledPass, PerPlane<SpilledBits>)],
    top: usize,
    mut targets: Targets<'_>,
) -> Result<()> {
    for y in top..top + targets.height() {
        targets.iter_mut().for_each(|rows| rows.row(y - top).fill(0));
        for (SpilledPass { pass, width, offset }, spilled) in &mut *passes {
            let Adam7Pass { first, stride } = *pass;
            if y % stride[1] != first[1] {
                continue;
            }
            let start = *offset + (y / stride[1]) as u64 * *width as u64;
            for (rows, spilled) in targets.zip_mut(spilled) {
                let (words, bit) = spilled.fetch(start, *width, 0)?;
                let starts = (bit..bit + *width).step_by(64 / stride[0]);
                for (word, x) in rows.row(y - top).iter_mut().zip(starts) {
                    *word |= spread(bits::word_at(words, x), stride[0]) << first[0];
                }
            }
        }
    }
    Ok(())
}

/// Moves bit `i` to bit `i × stride`, for a stride that is a power of two.
fn spread(word: u64, stride: usize) -> u64 {
    // To double the spacing: move the upper half of each group of 32, 16, … 2 bits up by its size.
    let double = |word: u64, _| {
        let halve =
            |word: u64, shift: u32| (word | word << shift) & (u64::MAX / ((1 << shift) + 1));
        [16, 8, 4, 2, 1].into_iter().fold(word & 0xffff_ffff, halve)
    };
    (0..stride.ilog2()).fold(word, double)
}
