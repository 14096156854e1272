//! Writes the files of tiles, on any thread.

use std::path::PathBuf;
use std::{fs, io};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;

use super::folder::{TILES, VALUES};
use super::ladder::Ladder;
use super::layout::{Layout, RUN_TILES, SIDE, Tile};
use super::pixels::Pixels;
use super::stash::Stash;
use crate::grid::{Kind, Values};
use crate::heatmap::draw::{Effort, Indexed, deflate};
use crate::heatmap::scale::{Extremes, Range, SAMPLE_SIZE, Scale};
use crate::heatmap::style::Meaning;
use crate::heatmap::{Heatmap, extend_with_floats};
use crate::output::Subject;
use crate::workers;

#[derive(Debug)]
pub enum Job {
    /// A run of tiles of single cells, from the grid's rows.
    Run { run: u64, row: u64, rows: Stash },
    /// A tile of a coarser level, from its halved children.
    Join { tile: Tile, quarters: Vec<(Tile, Stash)> },
}

impl Job {
    /// At most.
    pub fn tiles(&self) -> usize {
        if matches!(self, Self::Run { .. }) { RUN_TILES as usize } else { 1 }
    }
}

/// What is left of a tile once its file is written.
#[derive(Debug)]
pub struct Written {
    pub tile: Tile,
    pub extremes: Extremes,
    pub sample: Vec<f32>,
    /// Its part of its parent, if it has one.
    pub quarter: Option<Stash>,
}

/// A tile's exact values, for the page. A page opened from disk can neither fetch a file nor read
/// a picture's pixels, but it can run a script.
#[derive(Serialize)]
#[serde(untagged)]
enum Exact {
    /// The picture's own compressed rows, whose indices count up from `low`.
    Indices { low: f32, rungs: u8, bits: u8, indices: String },
    /// Compressed differences between the bits of successive floats, a byte plane at a time.
    Floats { floats: String },
}

#[derive(Debug)]
pub struct Writer {
    pub style: Heatmap,
    pub subject: Subject,
    pub layout: Layout,
    pub root: PathBuf,
    /// The folder for stashes, if they do not fit in memory.
    pub spill: Option<PathBuf>,
}

impl Writer {
    pub fn is_y_upward(&self) -> bool {
        self.subject.kind == Kind::Points
    }

    pub fn meaning(&self, depth: usize) -> Meaning {
        Meaning {
            quantity: self.subject.quantity,
            reduce: (depth > 0).then_some(self.style.reduce),
        }
    }

    pub fn level_folder(&self, depth: usize) -> PathBuf {
        self.root.join(TILES).join((self.layout.levels() - 1 - depth).to_string())
    }

    fn path(&self, Tile { depth, column, row }: Tile) -> PathBuf {
        self.level_folder(depth).join(format!("{column}_{row}.png"))
    }

    pub fn stash(&self, bytes: usize) -> Stash {
        let in_memory = || Stash::Memory(Vec::with_capacity(bytes));
        self.spill.as_deref().map_or_else(in_memory, Stash::file_in)
    }

    pub fn run(&self, job: Job) -> io::Result<Vec<Written>> {
        match job {
            Job::Run { run, row, rows } => self.write_run(run, row, &rows.take()?),
            Job::Join { tile, quarters } => {
                let quarters =
                    quarters.into_iter().map(|(child, stash)| Ok((child, stash.take()?)));
                let quarters = quarters.collect::<io::Result<Vec<_>>>()?;
                let pixels = Pixels::join(tile, self.layout.size_of(tile), &quarters);
                Ok(vec![self.write(tile, &pixels)?.0])
            }
        }
    }

    fn write_run(&self, run: u64, row: u64, bytes: &[u8]) -> io::Result<Vec<Written>> {
        let value_type = self.subject.quantity.value_type();
        let columns = run * RUN_TILES..self.layout.tiles(0)[0].min((run + 1) * RUN_TILES);
        let (mut all, mut exact) = (Vec::new(), Vec::new());
        for (index, column) in columns.enumerate() {
            let tile = Tile { depth: 0, column, row };
            let [width, height] = self.layout.size_of(tile);
            let mut values = Vec::with_capacity(width * height);
            let mut aligned = [0_u32; SIDE as usize];
            let aligned = &mut bytemuck::cast_slice_mut(&mut aligned)[..width * value_type.size()];
            for y in (0..height).map(|y| if self.is_y_upward() { height - 1 - y } else { y }) {
                let start = y * (bytes.len() / height) + index * SIDE as usize * value_type.size();
                aligned.copy_from_slice(&bytes[start..][..width * value_type.size()]);
                extend_with_floats(&mut values, Values::from_bytes(value_type, aligned));
            }
            let pixels = Pixels::of_cells(width, values);
            let (written, ladder, picture) = self.write(tile, &pixels)?;
            exact.push(if self.meaning(0).is_whole() && ladder.holds_counts(written.extremes) {
                let (bits, indices) = (picture.depth as u8, BASE64_STANDARD.encode(picture.stream));
                Exact::Indices { low: ladder.low, rungs: ladder.rungs, bits, indices }
            } else {
                Exact::floats(&pixels.values)
            });
            all.push(written);
        }
        let script = format!("bitsweepValues({run},{row},{});\n", serde_json::to_string(&exact)?);
        fs::write(self.root.join(VALUES).join(format!("{run}_{row}.js")), script)?;
        Ok(all)
    }

    fn write(&self, tile: Tile, pixels: &Pixels) -> io::Result<(Written, Ladder, Indexed)> {
        let extremes = Extremes::of(&pixels.values);
        let ladder = self.ladder(tile.depth, extremes);
        let palette = ladder.as_palette(extremes.has_nodata);
        let indices = ladder
            .indices(&pixels.values, Range::may_set_zero_apart(&self.style, self.subject.quantity));
        let picture = Indexed::new(&indices, pixels.width, palette.len(), Effort::Runs);
        fs::write(self.path(tile), picture.file(&palette))?;

        let mut quarter = None;
        if tile.depth + 1 < self.layout.levels() {
            let parts = pixels.halved(self.style.reduce, extremes.has_nodata);
            let parts = parts.each_ref().map(|part| bytemuck::cast_slice(part));
            quarter.insert(self.stash(parts[0].len() + parts[1].len())).add(parts)?;
        }
        let sample = self.sample(tile, &pixels.values);
        Ok((Written { tile, extremes, sample, quarter }, ladder, picture))
    }

    fn ladder(&self, depth: usize, extremes: Extremes) -> Ladder {
        let grain = if self.meaning(depth).is_whole() { 1.0 } else { 0.0 };
        let ladder = Ladder::new(extremes, grain);
        match self.style.range {
            // Values past the range all look alike, so they need no rungs.
            Some([low, high])
                if extremes.has_data() && (grain < 1.0 || !ladder.holds_counts(extremes)) =>
            {
                let [min, max] =
                    [extremes.min, extremes.max].map(|end| end.clamp(low as f32, high as f32));
                Ladder::new(Extremes { min, max, ..extremes }, grain)
            }
            _ => ladder,
        }
    }

    /// This tile's share of an even sample of its level.
    fn sample(&self, tile: Tile, values: &[f32]) -> Vec<f32> {
        let [width, height] = self.layout.pixels(tile.depth);
        // Odd, so that it falls on every column and row of the tiles in turn.
        let stride = (width * height / SAMPLE_SIZE as u64) | 1;
        let number = tile.row * self.layout.tiles(tile.depth)[0] + tile.column;
        let before = (u128::from(number) * u128::from(SIDE * SIDE) % u128::from(stride)) as u64;
        let places = ((stride - before) % stride..).step_by(stride as usize);
        places.map_while(|place| values.get(usize::try_from(place).ok()?).copied()).collect()
    }

    /// Gives each tile of a level its palette.
    pub fn colour_level(&self, depth: usize, scale: &Scale) -> io::Result<()> {
        let [columns, rows] = self.layout.tiles(depth);
        let count = columns * rows;
        let share = count.div_ceil(4 * workers::threads() as u64).max(64);
        let colour = |first: u64| {
            (first..count.min(first + share)).try_for_each(|number| {
                let tile = Tile { depth, column: number % columns, row: number / columns };
                Ladder::colour(&self.path(tile), scale)
            })
        };
        workers::map((0..count).step_by(share as usize), colour).into_iter().collect()
    }
}

impl Exact {
    fn floats(values: &[f32]) -> Self {
        let mut planes = vec![0; size_of_val(values)];
        let mut previous = 0;
        for (index, bits) in values.iter().map(|value| value.to_bits()).enumerate() {
            let difference = bits.wrapping_sub(std::mem::replace(&mut previous, bits));
            for (plane, byte) in difference.to_le_bytes().into_iter().enumerate() {
                planes[plane * values.len() + index] = byte;
            }
        }
        Self::Floats { floats: BASE64_STANDARD.encode(deflate(&planes, Effort::Runs)) }
    }
}
