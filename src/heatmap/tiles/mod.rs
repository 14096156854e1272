//! A Deep Zoom pyramid, and a page that shows it.
//!
//! Rows gather into strips one tile high. Each tile is written and then halved into a quarter of
//! the tile above it, which is written in its turn when it has all its quarters. Tiles are indexed
//! pictures, so their colours can wait: the palettes are filled in last, when the values of every
//! level are known.

mod folder;
mod ladder;
mod layout;
mod page;
mod pixels;
mod stash;
mod writer;

use std::collections::HashMap;
use std::{fs, io};

pub(crate) use self::folder::TileFolder;
use self::layout::{Layout, RUN_WIDTH, SIDE, Tile};
use self::stash::Stash;
use self::writer::{Job, Writer};
use super::Heatmap;
use super::scale::{Extremes, Range, Scale};
use crate::error::{Error, Result};
use crate::grid::Wants;
use crate::output::{Finished, Sink, Slab, Subject};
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
    writer: Writer,
    /// The rows so far of the current strip, in runs of tiles.
    strip: Vec<Stash>,
    jobs: Vec<Job>,
    /// The tiles that have only some of their quarters.
    waiting: HashMap<Tile, Vec<(Tile, Stash)>>,
    /// By depth.
    levels: Vec<Level>,
}

/// What has been seen of a level's values.
#[derive(Clone)]
struct Level {
    extremes: Extremes,
    sample: Vec<f32>,
}

impl Sink for TileSink {
    fn wants(&self) -> Wants {
        Wants { values: true, ..Wants::default() }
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
        let layout = Layout::new(subject.extent);
        // The quarters of all levels add up to half a strip of floats.
        let bytes_a_cell = subject.quantity.value_type().size() as u64 + 2;
        let needed = layout.width * layout.height.min(SIDE) * bytes_a_cell;
        let spill = (needed > memory).then(|| folder.scratch().to_owned());
        let writer = Writer {
            style: style.clone(),
            subject: subject.clone(),
            layout,
            root: folder.fresh(),
            spill,
        };
        for depth in 0..layout.levels() {
            fs::create_dir(writer.level_folder(depth)).map_err(|cause| folder.error(&cause))?;
        }
        let levels = vec![Level { extremes: Extremes::NONE, sample: Vec::new() }; layout.levels()];
        let (strip, jobs, waiting) = Default::default();
        Ok(Self { folder, writer, strip, jobs, waiting, levels })
    }

    fn add_rows(&mut self, slab: &Slab<'_>) -> io::Result<()> {
        let layout = self.writer.layout;
        let value_size = self.writer.subject.quantity.value_type().size();
        let (row_bytes, run_bytes) = (slab.cells.width() * value_size, RUN_WIDTH * value_size);
        let (mut y, mut rest) = (slab.top, slab.values.bytes());
        while !rest.is_empty() {
            let (row, end) = layout.strip_of(y, self.writer.is_y_upward());
            let count = ((end - y) as usize).min(rest.len() / row_bytes);
            let rows = rest.split_off(..count * row_bytes).unwrap_or_default();
            for (run, start) in (0..row_bytes).step_by(run_bytes).enumerate() {
                let columns = start..row_bytes.min(start + run_bytes);
                if self.strip.len() == run {
                    self.strip.push(self.writer.stash(columns.len() * (end - y) as usize));
                }
                self.strip[run].add(rows.chunks(row_bytes).map(|row| &row[columns.clone()]))?;
            }
            y += count as u64;
            if y == end {
                for (run, rows) in std::mem::take(&mut self.strip).into_iter().enumerate() {
                    self.jobs.push(Job::Run { run: run as u64, row, rows });
                    if self.jobs.iter().map(Job::tiles).sum::<usize>() >= 48 * workers::threads() {
                        self.work()?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Does the jobs at hand, and queues the tiles that this completes.
    fn work(&mut self) -> io::Result<()> {
        let layout = self.writer.layout;
        // The long jobs go first, so that the threads end together.
        self.jobs.sort_by_key(|job| std::cmp::Reverse(job.tiles()));
        for written in workers::map(self.jobs.drain(..), |job| self.writer.run(job)) {
            for written in written? {
                let level = &mut self.levels[written.tile.depth];
                level.extremes = level.extremes.join(written.extremes);
                level.sample.extend(written.sample);
                let Some(quarter) = written.quarter else { continue };
                let tile = written.tile.parent();
                let mut quarters = self.waiting.remove(&tile).unwrap_or_default();
                quarters.push((written.tile, quarter));
                if quarters.len() == layout.children(tile) {
                    self.jobs.push(Job::Join { tile, quarters });
                } else {
                    self.waiting.insert(tile, quarters);
                }
            }
        }
        Ok(())
    }

    fn complete(&mut self) -> io::Result<()> {
        while !self.jobs.is_empty() {
            self.work()?;
        }
        let Self { writer, levels, .. } = self;
        let mut scales: Vec<(Scale, Extremes)> = Vec::new();
        for (depth, Level { extremes, sample }) in levels.drain(..).enumerate() {
            let own = Range::fit(&writer.style, writer.meaning(depth), extremes, sample);
            // Means draw together as they take in more cells, and one range for all levels would
            // leave the overview flat. Colours change with the zoom only when that calls for it.
            let finer = scales.last().map(|(scale, _)| scale.range);
            let range = finer.filter(|finer| extremes.min >= extremes.max || finer.serves_for(own));
            let scale = Scale::new(&writer.style, range.unwrap_or(own), Scale::ALL_SHADES);
            writer.colour_level(depth, &scale)?;
            scales.push((scale, extremes));
        }
        page::write(writer, &scales)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::{BitRows, Extent, Kind, Values, Window};
    use crate::notes::Notes;
    use crate::output::Quantity;

    #[test]
    fn waiting_on_disk_gives_the_same_tiles() {
        let (width, height, band) = (RUN_WIDTH + 3, 301, 43);
        let subject = Subject {
            name: String::new(),
            quantity: Quantity::Counts(Window::default()),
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
                let slab = Slab { top, cells: cells.view(), values, anchors: None, blocks: None };
                sink.accept(&slab).unwrap();
            }
            let stashed = fs::read_dir(sink.folder.scratch()).unwrap().count() - 1;
            assert_eq!(stashed > 0, memory == 0);
            Finished::commit(vec![Box::new(sink).finish().unwrap()]).unwrap();
            ["12/0_0", "12/8_1", "11/0_0", "11/4_0", "8/0_0"]
                .map(|tile| fs::read(dir.path().join(format!("heatmap_files/{tile}.png"))).unwrap())
        });
        assert!(in_memory == on_disk);
    }
}
