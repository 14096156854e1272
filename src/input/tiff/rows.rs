//! Gives an image's rows in order, decoding a batch of chunks ahead on all threads.

use std::collections::VecDeque;

use super::chunk::{Chunk, Piece};
use super::layout::Layout;
use crate::error::Result;
use crate::grid::{Raster, RowSource, RowsMut, bits};
use crate::input::patch::both;
use crate::input::pixels::{Classifier, Seen};
use crate::workers;

/// The pixel bytes that one task decodes, at least, and that each thread gets in a batch.
const TASK_BYTES: u64 = 1 << 18;
const THREAD_BYTES: u64 = 1 << 22;

/// The cells that a batch holds, unless one row of small chunks is more.
const BATCH_BYTES: u64 = 16 << 20;
const MOST_BATCH_CHUNKS: u64 = 1 << 13;

/// Decoded rows, as one piece for each chunk across.
struct Slab {
    pieces: Vec<Piece>,
    rows: usize,
    handed_out: usize,
}

pub struct ChunkRows {
    layout: Layout,
    classifier: Classifier,
    slabs: VecDeque<Slab>,
    /// The first row that is not yet decoded.
    next: u64,
    /// The chunks that hold it, if they were too tall to be decoded at once.
    open: Vec<Chunk>,
}

/// Some rows to decode from a chunk, which may be open already.
struct Job {
    index: usize,
    chunk: Option<Chunk>,
    rows: usize,
}

impl ChunkRows {
    /// Decodes the first batch at once, so that a header which lies fails before the run starts.
    pub fn raster(layout: Layout, classifier: Classifier) -> Result<Raster<'static>> {
        let (width, height, has_nodata) = (layout.width, layout.height, classifier.has_nodata());
        let mut rows =
            Self { layout, classifier, slabs: VecDeque::new(), next: 0, open: Vec::new() };
        if width > 0 && height > 0 {
            rows.decode_batch()?;
        }
        Ok(Raster { width, height, has_nodata, geo: None, rows: Box::new(rows) })
    }

    /// The heights of the next batch's slabs.
    fn plan(&self) -> Vec<usize> {
        let layout = &self.layout;
        let (across, left) = (layout.across() as u64, layout.height - self.next);
        let cell_planes = 1 + u64::from(self.classifier.has_nodata());
        let chunk_row_cells = bits::words_for(layout.chunk_width) as u64 * 8 * cell_planes;
        let height = layout.chunk_height.min(layout.height);
        let chunk_cells = chunk_row_cells.saturating_mul(height);
        let slab_cells = chunk_cells.saturating_mul(across);
        if slab_cells > BATCH_BYTES && chunk_cells > layout.codec.state_bytes() {
            let rows = (BATCH_BYTES / 4 / (chunk_row_cells * across)).max(1);
            return vec![rows.min(height - self.next % height).min(left) as usize];
        }
        let threads = workers::threads() as u64;
        let slab_pixels = (layout.row_bytes as u64).saturating_mul(height * across);
        let wanted =
            (threads * THREAD_BYTES).div_ceil(slab_pixels).max((2 * threads).div_ceil(across));
        let slabs = wanted.min(BATCH_BYTES / slab_cells).min(MOST_BATCH_CHUNKS / across).max(1);
        let tops = (0..left).step_by(height as usize).take(slabs as usize);
        tops.map(|top| height.min(left - top) as usize).collect()
    }

    fn decode_batch(&mut self) -> Result<()> {
        let heights = self.plan();
        let (layout, classifier) = (&self.layout, &self.classifier);
        let across = layout.across();
        let first = (self.next / layout.chunk_height) as usize * across;
        let mut open = std::mem::take(&mut self.open).into_iter();
        let job = |offset: usize| Job {
            index: first + offset,
            chunk: open.next(),
            rows: heights[offset / across],
        };
        let mut jobs = (0..heights.len() * across).map(job);
        let job_bytes = (layout.row_bytes as u64).saturating_mul(heights[0] as u64);
        let jobs_a_task = TASK_BYTES.div_ceil(job_bytes) as usize;
        let tasks = std::iter::from_fn(|| {
            Some(jobs.by_ref().take(jobs_a_task).collect::<Vec<_>>())
                .filter(|task| !task.is_empty())
        });
        let run = |job: Job| -> Result<(Piece, Seen, Option<Chunk>)> {
            let mut chunk = job.chunk.map_or_else(|| Chunk::open(layout, job.index), Ok)?;
            let (piece, seen) = chunk.decode(layout, classifier, job.rows)?;
            Ok((piece, seen, (!chunk.has_ended()).then_some(chunk)))
        };
        let done = workers::map(tasks, |task| task.into_iter().map(run).collect::<Vec<_>>());

        let mut done = done.into_iter().flatten();
        for rows in heights {
            let mut pieces = Vec::with_capacity(across);
            for result in done.by_ref().take(across) {
                let (piece, seen, chunk) = result?;
                self.classifier.record(seen);
                self.open.extend(chunk);
                pieces.push(piece);
            }
            self.slabs.push_back(Slab { pieces, rows, handed_out: 0 });
            self.next += rows as u64;
        }
        Ok(())
    }
}

impl Slab {
    /// Copies the next `count` rows of one plane to `target`, from its row `top` on.
    fn copy(&self, plane: usize, step: usize, target: &mut RowsMut<'_>, top: usize, count: usize) {
        for (piece, left) in self.pieces.iter().zip((0..).step_by(step)) {
            let (Piece::Rows(patch) | Piece::Uniform(patch)) = piece;
            let Some(source) = patch.planes().nth(plane) else { continue };
            let width = step.min(target.width() - left);
            for y in 0..count {
                let row = target.row(top + y);
                match piece {
                    Piece::Rows(_) => {
                        bits::copy(source.row(self.handed_out + y), 0, row, left, width)
                    }
                    Piece::Uniform(_) if source.get(0, 0) => bits::fill(row, left..left + width),
                    Piece::Uniform(_) => {}
                }
            }
        }
    }
}

impl RowSource for ChunkRows {
    fn read(&mut self, cells: RowsMut<'_>, valid: Option<RowsMut<'_>>) -> Result<()> {
        let height = if cells.width() == 0 { 0 } else { cells.height() };
        let mut targets: Vec<_> = both(cells, valid).collect();
        let mut top = 0;
        while top < height {
            let Some(slab) = self.slabs.front_mut() else {
                self.decode_batch()?;
                continue;
            };
            // A few rows at a time, so that the pieces of a row meet it in the cache.
            let count = (slab.rows - slab.handed_out).min(height - top).min(16);
            for (plane, target) in targets.iter_mut().enumerate() {
                (top..top + count).for_each(|y| target.row(y).fill(0));
                slab.copy(plane, self.layout.chunk_width, target, top, count);
            }
            (top, slab.handed_out) = (top + count, slab.handed_out + count);
            if slab.handed_out == slab.rows {
                self.slabs.pop_front();
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.classifier.finish();
        Ok(())
    }
}
