//! Makes tiles, and writes the files of their exact cells, on any thread.

use std::ops::Range;
use std::path::PathBuf;
use std::{fs, io};

use super::folder::{TILES, VALUES};
use super::scratch::Scratch;
use crate::grid::{Values, bits};
use crate::heatmap::pyramid::{Exact, MarkRow, Picture, Pixels, Pyramid, SIDE, Tile, mark_row};
use crate::heatmap::scale::{Extremes, SAMPLE_SIZE};
use crate::heatmap::{Heatmap, Meaning, extend_with_floats};
use crate::output::{Quantity, Slab, Subject};

/// The tiles side by side that make one task, and share a file of exact cells.
pub const RUN_TILES: u64 = 8;
pub const RUN_WIDTH: usize = (RUN_TILES * SIDE) as usize;

#[derive(Debug)]
pub enum TileTask {
    /// A run of tiles of single cells, from the grid's rows.
    Run { run: u64, row: u64, rows: Scratch },
    /// A tile of a coarser level, from its halved children.
    Join { tile: Tile, quarters: Vec<(Tile, Scratch)> },
}

impl TileTask {
    /// At most.
    pub fn tiles(&self) -> usize {
        if matches!(self, Self::Run { .. }) { RUN_TILES as usize } else { 1 }
    }
}

/// What is left of a tile once it is compressed.
#[derive(Debug)]
pub struct CompressedTile {
    pub tile: Tile,
    pub picture: Picture,
    pub extremes: Extremes,
    pub sample: Vec<f32>,
    /// Its part of its parent, if it has one.
    pub quarter: Option<Scratch>,
}

#[derive(Debug)]
pub struct TileWriter {
    pub style: Heatmap,
    pub subject: Subject,
    pub pyramid: Pyramid,
    pub root: PathBuf,
    /// The folder for bytes that do not fit in memory.
    pub scratch_folder: Option<PathBuf>,
}

impl TileWriter {
    pub fn meaning(&self, depth: usize) -> Meaning {
        Meaning::at_depth(&self.style, self.subject.quantity, depth)
    }

    pub fn level_folder(&self, depth: usize) -> PathBuf {
        self.root.join(TILES).join((self.pyramid.levels() - 1 - depth).to_string())
    }

    pub fn path(&self, Tile { depth, column, row }: Tile) -> PathBuf {
        self.level_folder(depth).join(format!("{column}_{row}.png"))
    }

    pub fn scratch(&self, bytes: usize) -> Scratch {
        let in_memory = || Scratch::Memory(Vec::with_capacity(bytes));
        self.scratch_folder.as_deref().map_or_else(in_memory, Scratch::file_in)
    }

    /// One row of a run as its task takes it: the values, the set cells, and any squares.
    pub fn row_parts<'a>(
        &self,
        slab: &Slab<'a>,
        y: usize,
        columns: Range<usize>,
    ) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let size = self.value_size();
        let values = &slab.values.bytes()[(y * slab.cells.width() + columns.start) * size..];
        let words = columns.start / 64..bits::words_for(columns.end);
        let planes = [slab.cells].into_iter().chain(slab.anchors).take(self.planes());
        let marks = planes.map(move |plane| bytemuck::cast_slice(&plane.row(y)[words.clone()]));
        [&values[..columns.len() * size]].into_iter().chain(marks)
    }

    /// The length of [`Self::row_parts`] for a run of this width.
    pub fn row_bytes(&self, width: usize) -> usize {
        width * self.value_size() + self.planes() * bits::words_for(width) * size_of::<u64>()
    }

    fn value_size(&self) -> usize {
        self.subject.quantity.value_type().size()
    }

    fn planes(&self) -> usize {
        1 + usize::from(self.subject.quantity == Quantity::Corners)
    }

    pub fn run(&self, task: TileTask) -> io::Result<Vec<CompressedTile>> {
        match task {
            TileTask::Run { run, row, rows } => self.write_run(run, row, &rows.take()?),
            TileTask::Join { tile, quarters } => {
                let quarters =
                    quarters.into_iter().map(|(child, scratch)| Ok((child, scratch.take()?)));
                let quarters = quarters.collect::<io::Result<Vec<_>>>()?;
                let pixels = Pixels::join(tile, self.pyramid.size_of(tile), &quarters);
                Ok(vec![self.compress(tile, &pixels)?])
            }
        }
    }

    fn write_run(&self, run: u64, row: u64, bytes: &[u8]) -> io::Result<Vec<CompressedTile>> {
        let columns = run * RUN_TILES..self.pyramid.tiles(0)[0].min((run + 1) * RUN_TILES);
        let run_width = RUN_WIDTH.min(self.pyramid.width as usize - run as usize * RUN_WIDTH);
        let mut rows: Vec<_> = bytes.chunks(self.row_bytes(run_width)).collect();
        if self.pyramid.is_y_upward {
            rows.reverse();
        }
        let (mut all, mut exact) = (Vec::new(), Vec::new());
        for (index, column) in columns.enumerate() {
            let tile = Tile { depth: 0, column, row };
            let left = index * SIDE as usize;
            let (pixels, marks) =
                self.cut(&rows, run_width, left..left + self.pyramid.size_of(tile)[0]);
            let written = self.compress(tile, &pixels)?;
            exact.push(Exact::new(&pixels, &written.picture, &marks));
            all.push(written);
        }
        // A page opened from disk can neither fetch a file nor read a picture's pixels, but it can
        // run a script.
        let script = format!("bitsweepValues({run},{row},{});\n", serde_json::to_string(&exact)?);
        fs::write(self.root.join(VALUES).join(format!("{run}_{row}.js")), script)?;
        Ok(all)
    }

    /// One tile's columns of a run's rows.
    fn cut(
        &self,
        rows: &[&[u8]],
        run_width: usize,
        columns: Range<usize>,
    ) -> (Pixels, Vec<MarkRow>) {
        let (value_type, width) = (self.subject.quantity.value_type(), columns.len());
        let (mut values, mut marks) = (Vec::with_capacity(width * rows.len()), Vec::new());
        // Bytes that have waited have no alignment.
        let mut words = [0_u64; SIDE as usize];
        let mut align = |bytes: &[u8], read: &mut dyn FnMut(&[u64])| {
            bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
            read(&words);
        };
        for row in rows {
            let (own, planes) = row.split_at(run_width * value_type.size());
            let own = &own[columns.start * value_type.size()..columns.end * value_type.size()];
            align(own, &mut |words| {
                let bytes = &bytemuck::cast_slice(words)[..own.len()];
                extend_with_floats(&mut values, Values::from_bytes(value_type, bytes));
            });
            for plane in planes.chunks(planes.len() / self.planes()) {
                let own = &plane[columns.start / 8..columns.end.div_ceil(8)];
                align(own, &mut |words| marks.push(mark_row(words, 0, width)));
            }
        }
        (Pixels::of_cells(width, values), marks)
    }

    fn compress(&self, tile: Tile, pixels: &Pixels) -> io::Result<CompressedTile> {
        let extremes = Extremes::of(&pixels.values);
        let picture = Picture::new(&self.style, self.meaning(tile.depth), pixels, extremes);
        let mut quarter = None;
        if tile.depth + 1 < self.pyramid.levels() {
            let bytes = pixels.quarter(self.style.reduce, extremes.has_nodata);
            quarter = Some(Scratch::holding(bytes, self.scratch_folder.as_deref())?);
        }
        Ok(CompressedTile {
            tile,
            picture,
            extremes,
            sample: self.sample(tile, &pixels.values),
            quarter,
        })
    }

    /// This tile's share of an even sample of its level.
    fn sample(&self, tile: Tile, values: &[f32]) -> Vec<f32> {
        let [width, height] = self.pyramid.pixels(tile.depth);
        // Odd, so that it falls on every column and row of the tiles in turn.
        let stride = (width * height / SAMPLE_SIZE as u64) | 1;
        let number = tile.row * self.pyramid.tiles(tile.depth)[0] + tile.column;
        let before = (u128::from(number) * u128::from(SIDE * SIDE) % u128::from(stride)) as u64;
        let places = ((stride - before) % stride..).step_by(stride as usize);
        places.map_while(|place| values.get(usize::try_from(place).ok()?).copied()).collect()
    }
}
