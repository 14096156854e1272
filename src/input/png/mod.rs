//! PNG, streamed row by row. An interlaced picture is first put aside as bits.

mod filter;
mod lines;

use png::{ColorType, Info};

use self::lines::Lines;
use super::bit_spill::{BitSpill, SpilledBits};
use super::patch::{PerPlane, PlaneRect, Targets};
use super::pixels::{Classifier, Colour, PaletteEntry, PixelFormat, Sample, Scanlines, scan};
use super::stream::{BLOCK_BYTES, Stream};
use super::{Reading, doubts};
use crate::error::Result;
use crate::grid::{Raster, RowSource, RowsMut, bits};

/// The most that deflate can expand.
pub const DEFLATE_RATIO: u64 = 1032;

pub fn read<'a>(stream: Stream<'a>, reading: &Reading) -> Result<Raster<'a>> {
    let (mut lines, info) = Lines::open(stream, reading)?;
    let size = (u64::from(info.width), u64::from(info.height));
    let width = reading.checked_width(size.0, size.1)?;
    let row_bytes = info.raw_row_length() - 1;
    let least_bytes = row_bytes as u128 * u128::from(size.1) / u128::from(DEFLATE_RATIO);
    lines.stream().check_room(reading, size, least_bytes)?;

    if info.frame_control.is_some_and(|frame| (frame.width, frame.height) != info.size()) {
        return Err(reading.fault("is damaged: its first frame is not the size of the picture"));
    }
    let still = u32::from(info.frame_control.is_none());
    if info.animation_control.is_some_and(|animation| animation.num_frames > 1 - still) {
        doubts::only_the_first(reading, "frames");
    }
    let format = pixel_format(&info, reading)
        .ok_or_else(|| reading.fault("is damaged: it has no palette"))?;
    let classifier = Classifier::new(format.for_reading(reading)?, reading)?;
    if info.interlaced {
        return deinterlace(lines, classifier, (width, size.1), reading);
    }
    lines.start(row_bytes);
    Ok(scan(lines, classifier, width, size.1))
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
            // The decoder has cut each level to one byte, unless the samples have two.
            let level = Sample::unsigned(sample.bits.max(8));
            let key = |channel| level.fetch(transparency, channel % format.colour_channels());
            PixelFormat { transparent: Some([0, 1, 2].map(key)), ..format }
        }
        _ => format,
    })
}

/// Adam7's passes, as the first column and row, and the steps between columns and rows.
const PASSES: [([usize; 2], [usize; 2]); 7] = [
    ([0, 0], [8, 8]),
    ([4, 0], [8, 8]),
    ([0, 4], [4, 8]),
    ([2, 0], [4, 4]),
    ([0, 2], [2, 4]),
    ([1, 0], [2, 2]),
    ([0, 1], [1, 2]),
];

struct Pass {
    first: [usize; 2],
    step: [usize; 2],
    width: usize,
    /// Where its cells start in the spills.
    offset: u64,
    spilled: PerPlane<SpilledBits>,
}

fn deinterlace(
    mut lines: Lines<'_>,
    mut classifier: Classifier,
    (width, height): (usize, u64),
    reading: &Reading,
) -> Result<Raster<'static>> {
    let planes = classifier.planes();
    let (mut writer, mut passes, mut offset) = (BitSpill::new(&planes), Vec::new(), 0);
    for (first, step) in PASSES {
        let sides = [width, height as usize];
        let [width, height] = [0, 1].map(|i| sides[i].saturating_sub(first[i]).div_ceil(step[i]));
        if width == 0 {
            continue;
        }
        let row_bytes = classifier.format().row_bytes(width);
        lines.start(row_bytes);
        let batch = BLOCK_BYTES.div_ceil(row_bytes);
        for top in (0..height).step_by(batch) {
            let rows = batch.min(height - top);
            lines.row = (first[1] + top * step[1]) as u64;
            let bytes = lines.next(rows)?;
            let mut patch =
                PlaneRect::empty(width, rows, &planes).map_err(|cause| reading.failed(&cause))?;
            classifier.fill(bytes, patch.rows_mut(0..rows))?;
            writer.push(&patch)?;
        }
        passes.push((first, step, width, offset));
        offset += width as u64 * height as u64;
    }
    lines.finish()?;
    classifier.finish();
    let spilled = writer.finish()?;
    let pass = |(first, step, width, offset)| Pass {
        first,
        step,
        width,
        offset,
        spilled: spilled.clone(),
    };
    let passes = passes.into_iter().map(pass).collect();
    Ok(classifier.raster(width, height, |_| Deinterlaced { passes, next: 0 }))
}

/// Merges the passes into whole rows.
struct Deinterlaced {
    passes: Vec<Pass>,
    next: usize,
}

impl RowSource for Deinterlaced {
    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        let mut targets = Targets::lent(boards, valid);
        let top = self.next;
        self.next += targets.height();
        for y in top..self.next {
            targets.iter_mut().for_each(|rows| rows.row(y - top).fill(0));
            for pass in self.passes.iter_mut().filter(|pass| y % pass.step[1] == pass.first[1]) {
                let start = pass.offset + (y / pass.step[1]) as u64 * pass.width as u64;
                for (rows, spilled) in targets.with_mut(&mut pass.spilled) {
                    let (words, first) = spilled.fetch(start, pass.width, 0)?;
                    let starts = (first..first + pass.width).step_by(64 / pass.step[0]);
                    for (word, x) in rows.row(y - top).iter_mut().zip(starts) {
                        *word |= spread(bits::word_at(words, x), pass.step[0]) << pass.first[0];
                    }
                }
            }
        }
        Ok(())
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.next = row as usize;
        Ok(true)
    }
}

/// Moves bit `i` to bit `i × step`, for a step that is a power of two.
fn spread(word: u64, step: usize) -> u64 {
    let double = |word: u64, _| {
        let halve =
            |word: u64, shift: u32| (word | word << shift) & (u64::MAX / ((1 << shift) + 1));
        [16, 8, 4, 2, 1].into_iter().fold(word & 0xffff_ffff, halve)
    };
    (0..step.ilog2()).fold(word, double)
}
