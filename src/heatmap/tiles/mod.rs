//! A Deep Zoom pyramid, and a page that shows it.
//!
//! Rows gather into strips one tile high. Each tile is compressed and then halved into a quarter of
//! the tile above it, which is made in its turn when it has all its quarters. The colours depend on
//! the values of a whole level, so the compressed pixels wait, and the PNG files are written last.

mod folder;
mod index;
mod pending;
mod scratch;
mod writer;

use std::collections::HashMap;
use std::{fs, io};

pub(crate) use self::folder::TileFolder;
use self::pending::Pending;
use self::scratch::Scratch;
use self::writer::{RUN_WIDTH, TileTask, TileWriter};
use super::Heatmap;
use super::pyramid::{Pyramid, SIDE, Tile};
use super::scale::{Extremes, Range, Scale};
use crate::error::{Error, Result};
use crate::grid::Wants;
use crate::output::{Finished, Quantity, Sink, Slab, Subject};
use crate::workers;

/// When a strip and the waiting quarters would take more bytes than this, they wait on disk.
const MEMORY: u64 = 80 << 20;

pub(crate) fn tiles_sink(
    style: &Heatmap,
    folder: TileFolder,
    subject: &Subject,
) -> Result<Box<dyn Sink>> {
    if subject.extent.cells() == 0 {
        return Err(Error::input(&subject.name, "has no cells, so there are no tiles to make"));
    }
    Ok(Box::new(TileSink::new(style, folder, subject, MEMORY)?))
}

struct TileSink {
    folder: TileFolder,
    writer: TileWriter,
    /// The rows so far of the current strip, in runs of tiles.
    strip: Vec<Scratch>,
    tasks: Vec<TileTask>,
    /// The tiles that have only some of their quarters.
    waiting: HashMap<Tile, Vec<(Tile, Scratch)>>,
    pending: Pending,
    /// By depth.
    levels: Vec<LevelValues>,
}

/// What has been seen of a level's values.
#[derive(Clone)]
struct LevelValues {
    extremes: Extremes,
    sample: Vec<f32>,
}

impl Sink for TileSink {
    fn wants(&self) -> Wants {
        let anchors = self.writer.subject.quantity == Quantity::Corners;
        Wants { values: true, anchors, ..Wants::default() }
    }

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()> {
        self.add_rows(slab).map_err(|cause| self.folder.error(&cause))
    }

    fn finish(mut self: Box<Self>) -> Result<Finished> {
        self.complete().map_err(|cause| self.folder.error(&cause))?;
        self.folder.finish()
    }
}

impl TileSink {
    fn new(style: &Heatmap, folder: TileFolder, subject: &Subject, memory: u64) -> Result<Self> {
        let pyramid = Pyramid::new(subject);
        // The quarters of all levels add up to half a strip of floats.
        let bytes_a_cell = subject.quantity.value_type().size() as u64 + 2;
        let needed = pyramid.width * pyramid.height.min(SIDE) * bytes_a_cell;
        let scratch_folder = (needed > memory).then(|| folder.scratch().to_owned());
        let writer = TileWriter {
            style: style.clone(),
            subject: subject.clone(),
            pyramid,
            root: folder.fresh(),
            scratch_folder,
        };
        for depth in 0..pyramid.levels() {
            fs::create_dir(writer.level_folder(depth)).map_err(|cause| folder.error(&cause))?;
        }
        let levels =
            vec![LevelValues { extremes: Extremes::NONE, sample: Vec::new() }; pyramid.levels()];
        let (strip, tasks, waiting) = Default::default();
        let pending = Pending::new(folder.scratch(), memory / 8);
        Ok(Self { folder, writer, strip, tasks, waiting, pending, levels })
    }

    fn add_rows(&mut self, slab: &Slab<'_>) -> io::Result<()> {
        let pyramid = self.writer.pyramid;
        let (width, mut y) = (slab.cells.width(), slab.top);
        let last = slab.top + slab.cells.height() as u64;
        while y < last {
            let row = pyramid.shown_row(0, y) / SIDE;
            let end = pyramid.rows_under(0, row..row + 1).end;
            let rows = (y - slab.top) as usize..(end.min(last) - slab.top) as usize;
            for (run, left) in (0..width).step_by(RUN_WIDTH).enumerate() {
                let columns = left..width.min(left + RUN_WIDTH);
                if self.strip.len() == run {
                    let row_bytes = self.writer.row_bytes(columns.len());
                    self.strip.push(self.writer.scratch(row_bytes * (end - y) as usize));
                }
                let parts = |y| self.writer.row_parts(slab, y, columns.clone());
                self.strip[run].add(rows.clone().flat_map(parts))?;
            }
            y = end.min(last);
            if y == end {
                for (run, rows) in std::mem::take(&mut self.strip).into_iter().enumerate() {
                    self.tasks.push(TileTask::Run { run: run as u64, row, rows });
                    if self.tasks.iter().map(TileTask::tiles).sum::<usize>()
                        >= 48 * workers::threads()
                    {
                        self.work()?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Does the tasks at hand, and queues the tiles that this completes.
    fn work(&mut self) -> io::Result<()> {
        let pyramid = self.writer.pyramid;
        // The long tasks go first, so that the threads end together.
        self.tasks.sort_by_key(|task| std::cmp::Reverse(task.tiles()));
        let mut pictures = Vec::new();
        for written in workers::map(self.tasks.drain(..), |task| self.writer.run(task)) {
            for written in written? {
                let level = &mut self.levels[written.tile.depth];
                level.extremes = level.extremes.join(written.extremes);
                level.sample.extend(written.sample);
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
            self.work()?;
        }
        let Self { writer, levels, pending, .. } = self;
        let mut scales: Vec<(Scale, Extremes)> = Vec::new();
        for (depth, LevelValues { extremes, sample }) in levels.drain(..).enumerate() {
            let own = Range::fit(&writer.style, writer.meaning(depth), extremes, sample);
            // Means draw together as they take in more cells, and one range for all levels would
            // leave the overview flat. Colours change with the zoom only when that calls for it.
            let finer = scales.last().map(|(scale, _)| scale.range);
            let range = finer.filter(|finer| extremes.min >= extremes.max || finer.serves_for(own));
            let scale = Scale::new(&writer.style, range.unwrap_or(own), Scale::ALL_SHADES);
            scales.push((scale, extremes));
        }
        pending.drain(|tile, picture| {
            fs::write(writer.path(tile), picture.png(&scales[tile.depth].0))
        })?;
        index::write(writer, &scales)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::{BitRows, Extent, Kind, Values, Window};
    use crate::notes::Notes;

    #[test]
    fn waiting_on_disk_gives_the_same_tiles() {
        let (width, height, band) = (RUN_WIDTH + 3, 301, 43);
        let subject = Subject {
            name: String::new(),
            quantity: Quantity::Counts(Window::default()),
            value_type: Window::default().value_type(),
            layer_name: String::new(),
            filter: None,
            kind: Kind::Board,
            extent: Extent::new(0, 0, width as u64, height as u64),
            has_nodata: false,
            geo: None,
            rule: None,
            notes: Notes::default(),
        };
        let values: Vec<u8> = (0..width * height).map(|n| (n * n / 1_000_003 % 9) as u8).collect();
        let cells = BitRows::new(width, band, 0);
        let [in_memory, on_disk] = [MEMORY, 0].map(|memory| {
            let dir = tempfile::tempdir().unwrap();
            let folder = TileFolder::create(dir.path()).unwrap();
            let mut sink = TileSink::new(&Heatmap::new(), folder, &subject, memory).unwrap();
            for (index, rows) in values.chunks(width * band).enumerate() {
                let (top, values) = ((index * band) as u64, Values::U8(rows));
                let slab = Slab {
                    top,
                    layer: 0,
                    cells: cells.view(),
                    values,
                    anchors: None,
                    blocks: None,
                };
                sink.accept(&slab).unwrap();
            }
            let spilled = fs::read_dir(sink.folder.scratch()).unwrap().count() - 1;
            assert_eq!(spilled > 0, memory == 0);
            Finished::commit(vec![Box::new(sink).finish().unwrap()]).unwrap();
            ["12/0_0", "12/8_1", "11/0_0", "11/4_0", "8/0_0"]
                .map(|tile| fs::read(dir.path().join(format!("heatmap_files/{tile}.png"))).unwrap())
        });
        assert!(in_memory == on_disk);
    }
}
