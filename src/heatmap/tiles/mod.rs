//! A Deep Zoom pyramid, and a page that shows it.
//!
//! Rows are buffered until they fill a row of tiles. Each tile is compressed, then halved into a
//! quarter of its parent, which is built once it has all its quarters. Colours depend on a whole
//! level's values, so the PNG files are written last.

mod buffer;
mod folder;
mod pending;
mod writer;

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::{fs, io};

use self::buffer::TileBuffer;
pub(crate) use self::folder::TileFolder;
use self::pending::PendingPictures;
use self::writer::{GROUP_WIDTH, TileTask, TileWriter};
use super::Heatmap;
use super::page::LevelColours;
use super::pyramid::{Pyramid, SIDE, TileId};
use super::scale::{ColourRange, Extremes, Scale};
use super::sparse::NonzeroPixels;
use crate::error::{Error, Result};
use crate::grid::Requested;
use crate::job::LayerInfo;
use crate::output::{Finished, ResultBand, Sink};
use crate::workers;

/// If a row of tiles and the waiting quarters need more bytes, they go to temporary files.
const MAX_BUFFER_BYTES: u64 = 80 << 20;

pub(crate) fn tiles_sink(
    style: &Heatmap,
    folder: TileFolder,
    layer: &LayerInfo,
) -> Result<Box<dyn Sink>> {
    if layer.extent.cells() == 0 {
        return Err(Error::input(&layer.name, "has no cells, so there are no tiles to make"));
    }
    Ok(Box::new(TileSink::new(style, folder, layer, MAX_BUFFER_BYTES)?))
}

struct TileSink {
    folder: TileFolder,
    writer: TileWriter,
    /// The rows received for the current row of tiles, with a buffer for each group.
    groups: Vec<TileBuffer>,
    tasks: Vec<TileTask>,
    /// The tiles that have only some of their quarters.
    waiting: HashMap<TileId, Vec<(TileId, TileBuffer)>>,
    pending: PendingPictures,
    /// By depth.
    levels: Vec<LevelValues>,
}

#[derive(Clone)]
struct LevelValues {
    extremes: Extremes,
    sample: Vec<f32>,
    nonzero: NonzeroPixels,
}

impl Sink for TileSink {
    fn requested(&self) -> Requested {
        let anchors = self.writer.layer.quantity.has_squares;
        Requested { values: true, anchors, ..Requested::default() }
    }

    fn is_picture(&self) -> bool {
        true
    }

    fn accept(&mut self, band: &ResultBand<'_>) -> Result<()> {
        self.add_rows(band).map_err(|cause| self.folder.error(&cause))
    }

    fn finish(mut self: Box<Self>) -> Result<Finished> {
        self.complete().map_err(|cause| self.folder.error(&cause))?;
        self.folder.finish()
    }
}

impl TileSink {
    fn new(style: &Heatmap, folder: TileFolder, layer: &LayerInfo, memory: u64) -> Result<Self> {
        let pyramid = Pyramid::new(layer);
        // The quarters of all levels add up to half a row of tiles of `f32`: 2 bytes a cell.
        let bytes_per_cell = layer.quantity.value_type.size() as u64 + 2;
        let needed = pyramid.width * pyramid.height.min(SIDE) * bytes_per_cell;
        let temp_folder = (needed > memory).then(|| folder.temp_path().to_owned());
        let writer = TileWriter {
            style: style.clone(),
            layer: layer.clone(),
            pyramid,
            root: folder.staging(),
            temp_folder,
        };
        for depth in 0..pyramid.levels() {
            fs::create_dir(writer.level_folder(depth)).map_err(|cause| folder.error(&cause))?;
        }
        let empty = LevelValues {
            extremes: Extremes::NONE,
            sample: Vec::new(),
            nonzero: NonzeroPixels::NONE,
        };
        let levels = vec![empty; pyramid.levels()];
        let pending = PendingPictures::new(folder.temp_path(), memory / 8);
        Ok(Self {
            folder,
            writer,
            groups: Vec::new(),
            tasks: Vec::new(),
            waiting: HashMap::new(),
            pending,
            levels,
        })
    }

    fn add_rows(&mut self, band: &ResultBand<'_>) -> io::Result<()> {
        let pyramid = self.writer.pyramid;
        let width = band.cells.width();
        let mut y = band.top;
        let last = band.top + band.cells.height() as u64;
        while y < last {
            let row = pyramid.shown_row(y) / SIDE;
            let end = pyramid.rows_under(0, row..row + 1).end;
            let rows = (y - band.top) as usize..(end.min(last) - band.top) as usize;
            for (group, left) in (0..width).step_by(GROUP_WIDTH).enumerate() {
                let columns = left..width.min(left + GROUP_WIDTH);
                if self.groups.len() == group {
                    let bytes = self.writer.row_bytes(columns.len()) * (end - y) as usize;
                    self.groups.push(TileBuffer::new(self.writer.temp_folder.as_deref(), bytes));
                }
                let slices = |y| self.writer.row_slices(band, y, columns.clone());
                self.groups[group].add(rows.clone().flat_map(slices))?;
            }
            y = end.min(last);
            if y == end {
                for (group, rows) in std::mem::take(&mut self.groups).into_iter().enumerate() {
                    self.tasks.push(TileTask::Group { group: group as u64, row, rows });
                    let queued: usize = self.tasks.iter().map(TileTask::tiles).sum();
                    if queued >= 48 * workers::threads() {
                        self.run_tasks()?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Runs the queued tasks, and queues each parent that then has all its quarters.
    fn run_tasks(&mut self) -> io::Result<()> {
        let pyramid = self.writer.pyramid;
        // The long tasks go first, so that the threads end together.
        self.tasks.sort_by_key(|task| std::cmp::Reverse(task.tiles()));
        let mut pictures = Vec::new();
        for written in workers::map(self.tasks.drain(..), |task| self.writer.run(task)) {
            for written in written? {
                let level = &mut self.levels[written.tile.depth];
                level.extremes = level.extremes.join(written.extremes);
                level.sample.extend(written.sample);
                level.nonzero.add(&written.nonzero);
                pictures.push((written.tile, written.picture));
                let Some(quarter) = written.quarter else { continue };
                let tile = written.tile.parent();
                let mut quarters = self.waiting.remove(&tile).unwrap_or_default();
                quarters.push((written.tile, quarter));
                if quarters.len() == pyramid.children(tile).count() {
                    self.tasks.push(TileTask::Join { tile, quarters });
                } else {
                    self.waiting.insert(tile, quarters);
                }
            }
        }
        self.pending.add(&pictures)
    }

    fn complete(&mut self) -> io::Result<()> {
        while !self.tasks.is_empty() {
            self.run_tasks()?;
        }
        let Self { writer, levels, pending, .. } = self;
        let mut scales: Vec<Scale> = Vec::new();
        let mut colours = Vec::new();
        for (depth, LevelValues { extremes, sample, nonzero }) in levels.drain(..).enumerate() {
            let meaning = writer.meaning(depth);
            let own = ColourRange::fit(&writer.style, meaning, extremes, sample);
            // Means converge as they cover more cells, so one range for all levels would leave the
            // overview flat. Keep the finer level's range for as long as it fits.
            let finer = scales.last().map(|scale| scale.range);
            let range =
                finer.filter(|finer| extremes.min >= extremes.max || finer.is_close_to(own));
            let scale = Scale::new(&writer.style, range.unwrap_or(own));
            colours.push(LevelColours::new(&writer.style, meaning, &scale, extremes, nonzero));
            scales.push(scale);
        }
        let checksum = AtomicU32::new(0);
        pending.drain(|TileId { depth, column, row }, picture| {
            let path = writer.level_folder(depth).join(format!("{column}_{row}.png"));
            let png = picture.png(&scales[depth]);
            // A sum, so that the order of the threads does not matter.
            let mut hasher = crc32fast::Hasher::new();
            hasher.update(bytemuck::bytes_of(&[depth as u64, column, row]));
            hasher.update(&picture.image.stream);
            checksum.fetch_add(hasher.finalize(), Ordering::Relaxed);
            fs::write(path, png)
        })?;
        writer.write_page(&colours, checksum.into_inner())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::{BitRows, Extent, Values, Window};

    #[test]
    fn buffering_on_disk_gives_the_same_tiles() {
        let width = GROUP_WIDTH + 3;
        let height = 301;
        let band_rows = 43;
        let extent = Extent::new(0, 0, width as u64, height as u64);
        let layer = LayerInfo::example(crate::Sweep::count(Window::default()), extent);
        let values: Vec<u8> = (0..width * height).map(|n| (n * n / 1_000_003 % 9) as u8).collect();
        let cells = BitRows::new(width, band_rows, 0);
        let [in_memory, on_disk] = [MAX_BUFFER_BYTES, 0].map(|memory| {
            let dir = tempfile::tempdir().unwrap();
            let folder = TileFolder::create(dir.path()).unwrap();
            let mut sink = TileSink::new(&Heatmap::new(), folder, &layer, memory).unwrap();
            for (index, rows) in values.chunks(width * band_rows).enumerate() {
                let top = (index * band_rows) as u64;
                let values = Values::U8(rows);
                let cells = cells.view();
                let band = ResultBand { top, layer: 0, cells, values, anchors: None, blocks: None };
                sink.accept(&band).unwrap();
            }
            let spilled = fs::read_dir(sink.folder.temp_path()).unwrap().count() - 1;
            assert_eq!(spilled > 0, memory == 0);
            Finished::commit(vec![Box::new(sink).finish().unwrap()]).unwrap();
            ["12/0_0", "12/8_1", "11/0_0", "11/4_0", "8/0_0"]
                .map(|tile| fs::read(dir.path().join(format!("heatmap_files/{tile}.png"))).unwrap())
        });
        assert!(in_memory == on_disk);
    }
}
