//! Builds tiles on any thread, and writes their exact cells and their page.

use std::ops::Range;
use std::path::PathBuf;
use std::{fs, io};

use super::buffer::TileBuffer;
use super::folder::{CHECKSUM, DESCRIPTOR, PAGE, SIGNATURE, TILES, VALUES};
use crate::grid::{Values, bits};
use crate::heatmap::page::{self, LevelColours, PageInfo};
use crate::heatmap::pyramid::{
    MarkRow, Picture, Pixels, Pyramid, SIDE, TileId, append_exact_cells, mark_row,
};
use crate::heatmap::scale::{Extremes, SAMPLE_SIZE};
use crate::heatmap::sparse::NonzeroPixels;
use crate::heatmap::{Heatmap, PixelMeaning, extend_with_floats};
use crate::job::LayerInfo;
use crate::output::ResultBand;

/// A group is this many adjacent tiles. It is one task, and has one file of exact cells.
pub const GROUP_TILES: u64 = 8;
pub const GROUP_WIDTH: usize = (GROUP_TILES * SIDE) as usize;

#[derive(Debug)]
pub enum TileTask {
    /// A group of tiles at depth 0, from the grid's rows.
    Group { group: u64, row: u64, rows: TileBuffer },
    /// A tile of a coarser level, from its halved children.
    Join { tile: TileId, quarters: Vec<(TileId, TileBuffer)> },
}

impl TileTask {
    pub fn tiles(&self) -> usize {
        if matches!(self, Self::Group { .. }) { GROUP_TILES as usize } else { 1 }
    }
}

#[derive(Debug)]
pub struct CompressedTile {
    pub tile: TileId,
    pub picture: Picture,
    pub extremes: Extremes,
    pub sample: Vec<f32>,
    pub nonzero: NonzeroPixels,
    /// `None` for the top of the pyramid.
    pub quarter: Option<TileBuffer>,
}

#[derive(Debug)]
pub struct TileWriter {
    pub style: Heatmap,
    pub layer: LayerInfo,
    pub pyramid: Pyramid,
    pub root: PathBuf,
    /// The folder for bytes that do not fit in memory.
    pub temp_folder: Option<PathBuf>,
}

impl TileWriter {
    pub fn meaning(&self, depth: usize) -> PixelMeaning {
        PixelMeaning::at_depth(&self.style, self.layer.quantity, depth)
    }

    pub fn level_folder(&self, depth: usize) -> PathBuf {
        self.root.join(TILES).join((self.pyramid.levels() - 1 - depth).to_string())
    }

    /// The bytes to buffer for one row of a group: the values, the set cells, and any anchors.
    pub fn row_slices<'a>(
        &self,
        band: &ResultBand<'a>,
        y: usize,
        columns: Range<usize>,
    ) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let size = self.value_size();
        let values = &band.values.bytes()[(y * band.cells.width() + columns.start) * size..];
        let words = columns.start / 64..bits::words_for(columns.end);
        let planes = [band.cells].into_iter().chain(band.anchors).take(self.planes());
        let marks = planes.map(move |plane| bytemuck::cast_slice(&plane.row(y)[words.clone()]));
        [&values[..columns.len() * size]].into_iter().chain(marks)
    }

    /// The length of [`Self::row_slices`] for a group of this width.
    pub fn row_bytes(&self, width: usize) -> usize {
        width * self.value_size() + self.planes() * bits::words_for(width) * size_of::<u64>()
    }

    fn value_size(&self) -> usize {
        self.layer.quantity.value_type.size()
    }

    fn planes(&self) -> usize {
        1 + usize::from(self.layer.quantity.has_squares)
    }

    pub fn run(&self, task: TileTask) -> io::Result<Vec<CompressedTile>> {
        match task {
            TileTask::Group { group, row, rows } => self.write_group(group, row, &rows.take()?),
            TileTask::Join { tile, quarters } => {
                let quarters =
                    quarters.into_iter().map(|(child, buffer)| Ok((child, buffer.take()?)));
                let quarters = quarters.collect::<io::Result<Vec<_>>>()?;
                let pixels = Pixels::join(tile, self.pyramid.size_of(tile), &quarters);
                Ok(vec![self.compress(tile, &pixels)?])
            }
        }
    }

    fn write_group(&self, group: u64, row: u64, bytes: &[u8]) -> io::Result<Vec<CompressedTile>> {
        let columns = group * GROUP_TILES..self.pyramid.tiles(0)[0].min((group + 1) * GROUP_TILES);
        let group_width =
            GROUP_WIDTH.min(self.pyramid.width as usize - group as usize * GROUP_WIDTH);
        let mut rows: Vec<_> = bytes.chunks(self.row_bytes(group_width)).collect();
        if self.pyramid.is_y_upward {
            rows.reverse();
        }
        let mut all = Vec::new();
        // A page opened from disk can neither fetch a file nor read a picture's pixels, but it can
        // run a script.
        let mut script = format!("bitsweepValues({group},{row},[");
        script.reserve(bytes.len());
        for (index, column) in columns.enumerate() {
            let tile = TileId { depth: 0, column, row };
            let left = index * SIDE as usize;
            let (pixels, marks) =
                self.extract_tile(&rows, group_width, left..left + self.pyramid.size_of(tile)[0]);
            let written = self.compress(tile, &pixels)?;
            script.extend((index > 0).then_some(','));
            append_exact_cells(&mut script, &pixels, &written.picture, &marks);
            all.push(written);
        }
        script.push_str("]);\n");
        fs::write(self.root.join(VALUES).join(format!("{group}_{row}.js")), script)?;
        Ok(all)
    }

    /// Extracts one tile's columns from a group's rows.
    fn extract_tile(
        &self,
        rows: &[&[u8]],
        group_width: usize,
        columns: Range<usize>,
    ) -> (Pixels, Vec<MarkRow>) {
        let value_type = self.layer.quantity.value_type;
        let width = columns.len();
        let mut values = Vec::with_capacity(width * rows.len());
        let mut marks = Vec::new();
        // Buffered bytes are not aligned, so they are copied into words.
        let mut words = [0_u64; SIDE as usize];
        for row in rows {
            let (values_row, planes) = row.split_at(group_width * value_type.size());
            let bytes =
                &values_row[columns.start * value_type.size()..columns.end * value_type.size()];
            let aligned = &mut bytemuck::cast_slice_mut(&mut words)[..bytes.len()];
            aligned.copy_from_slice(bytes);
            extend_with_floats(&mut values, Values::from_bytes(value_type, aligned));
            for plane in planes.chunks(planes.len() / self.planes()) {
                let bytes = &plane[columns.start / 8..columns.end.div_ceil(8)];
                bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
                marks.push(mark_row(&words, 0, width));
            }
        }
        (Pixels::of_cells(width, values), marks)
    }

    fn compress(&self, tile: TileId, pixels: &Pixels) -> io::Result<CompressedTile> {
        let extremes = Extremes::of(&pixels.values);
        let picture = Picture::new(&self.style, self.meaning(tile.depth), pixels, extremes);
        let mut quarter = None;
        if tile.depth + 1 < self.pyramid.levels() {
            let bytes = pixels.quarter(self.style.reduce, extremes.has_nodata);
            quarter = Some(TileBuffer::from_bytes(bytes, self.temp_folder.as_deref())?);
        }
        let sample = self.sample(tile, &pixels.values);
        let nonzero = NonzeroPixels::of(tile, pixels.width, 0, &pixels.values);
        Ok(CompressedTile { tile, picture, extremes, sample, nonzero, quarter })
    }

    /// Returns this tile's contribution to a uniform sample of its level.
    fn sample(&self, tile: TileId, values: &[f32]) -> Vec<f32> {
        let [width, height] = self.pyramid.pixels(tile.depth);
        // An odd stride visits every column and row of the tiles in turn.
        let stride = (width * height / SAMPLE_SIZE as u64) | 1;
        let number = tile.row * self.pyramid.tiles(tile.depth)[0] + tile.column;
        let before = (u128::from(number) * u128::from(SIDE * SIDE) % u128::from(stride)) as u64;
        let places = ((stride - before) % stride..).step_by(stride as usize);
        places.map_while(|place| values.get(usize::try_from(place).ok()?).copied()).collect()
    }

    /// Writes the page and the Deep Zoom descriptor. `levels` is indexed by depth, and `checksum`
    /// is that of all tiles.
    pub fn write_page(&self, levels: &[LevelColours], checksum: u32) -> io::Result<()> {
        let Self { style, layer, pyramid: Pyramid { width, height, .. }, .. } = self;
        let descriptor = format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
{SIGNATURE}
<Image xmlns="http://schemas.microsoft.com/deepzoom/2008" Format="png" Overlap="0" TileSize="{SIDE}">
  <Size Width="{width}" Height="{height}"/>
</Image>
"#
        );
        fs::write(self.root.join(DESCRIPTOR), descriptor)?;

        let about = PageInfo::new(style, layer);
        let checksum = checksum ^ crc32fast::hash(&serde_json::to_vec(&(&about, levels))?);
        fs::write(
            self.root.join(VALUES).join(CHECKSUM),
            format!("bitsweepChecksum({checksum});\n"),
        )?;
        let settings = serde_json::json!({
            "groupTiles": GROUP_TILES,
            "tileFolder": TILES,
            "valueFolder": VALUES,
            "checksumFile": CHECKSUM,
            "checksum": checksum,
            "levels": levels,
        });
        let html = page::html(&about, include_str!("source.js"), settings, SIGNATURE, "");
        fs::write(self.root.join(PAGE), html)
    }
}
