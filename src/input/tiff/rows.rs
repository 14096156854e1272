//! Gives any rectangle of an image, decoding a batch of its chunks on all threads.

use std::collections::VecDeque;
use std::ops::Range;

use super::chunk::{Chunk, ChunkCells};
use super::layout::Layout;
use crate::error::Result;
use crate::grid::{Raster, RowSource, RowsMut, bits};
use crate::input::patch::Targets;
use crate::input::pixels::{Classifier, Observed};
use crate::input::{Reading, memory};
use crate::workers;

/// The pixel bytes that one task decodes, at least, and that each thread gets in a batch.
const TASK_BYTES: u64 = 1 << 18;
const THREAD_BYTES: u64 = 1 << 22;

/// The cells that a batch holds, unless one row of small chunks is more.
const BATCH_BYTES: u64 = 16 << 20;
const MOST_BATCH_CHUNKS: u64 = 1 << 13;

/// Decoded rows, as one piece for each selected chunk across.
struct DecodedRows {
    rows: Range<u64>,
    pieces: Vec<ChunkCells>,
}

pub struct ChunkRows {
    layout: Layout,
    classifier: Classifier,
    /// The row to hand out next.
    next: u64,
    /// The columns of chunks that are selected.
    across: Range<usize>,
    slabs: VecDeque<DecodedRows>,
    /// The chunks of the last batch, if they were too tall to be decoded at once.
    open: Vec<Chunk>,
    /// The rows handed out since the last jump. No more than that is decoded ahead, so that a
    /// small read stays cheap. `None` for a mosaic's source, which is one of many that are open.
    in_order: Option<u64>,
    /// Whether some cells may have been passed over.
    has_gaps: bool,
}

/// Some rows to decode from a chunk, which may be open already.
struct DecodeTask {
    index: usize,
    chunk: Option<Chunk>,
    rows: Range<u64>,
}

impl ChunkRows {
    pub fn raster(
        layout: Layout,
        classifier: Classifier,
        reading: &Reading,
    ) -> Result<Raster<'static>> {
        let (width, height) = (layout.width, layout.height);
        if width > 0 && height > 0 {
            // A header that lies about the width then fails before the run starts.
            Chunk::open(&layout, 0, 0)?.decode(&layout, &classifier, 0..1)?;
        }
        Ok(classifier.raster(width, height, |classifier| Self {
            across: 0..layout.across(),
            layout,
            classifier,
            next: 0,
            slabs: VecDeque::new(),
            open: Vec::new(),
            in_order: (reading.depth == 0).then_some(0),
            has_gaps: false,
        }))
    }

    /// The ranges of rows that the next batch decodes, when `asked` more rows are to be handed out.
    fn plan(&self, asked: u64) -> Vec<Range<u64>> {
        let layout = &self.layout;
        let (across, height) = (self.across.len() as u64, layout.chunk_height.min(layout.height));
        let chunk_end = |row: u64| layout.height.min((row / height + 1) * height);
        let cell_planes = self.classifier.planes().len() as u64;
        let chunk_row_cells = bits::words_for(layout.chunk_width) as u64 * 8 * cell_planes;
        let chunk_cells = chunk_row_cells.saturating_mul(height);
        let slab_cells = chunk_cells.saturating_mul(across);
        let ahead = self.in_order.unwrap_or(0);
        if slab_cells > BATCH_BYTES && chunk_cells > layout.codec.state_bytes() {
            let rows = (BATCH_BYTES / 4 / (chunk_row_cells * across)).clamp(1, asked.max(ahead));
            let slice = self.next..chunk_end(self.next).min(self.next + rows);
            return vec![slice];
        }
        let threads = workers::threads() as u64;
        let slab_pixels = (layout.row_bytes as u64).saturating_mul(height * across);
        let for_all_threads =
            (threads * THREAD_BYTES).div_ceil(slab_pixels).max((2 * threads).div_ceil(across));
        let end = layout.height.min(self.next + asked.max(ahead.min(for_all_threads * height)));
        let most = (BATCH_BYTES / slab_cells).min(MOST_BATCH_CHUNKS / across).max(1);
        let slab_from = |top: u64| (top < end).then(|| top..chunk_end(top));
        let slabs = std::iter::successors(slab_from(self.next), |decoded| slab_from(decoded.end));
        slabs.take(most as usize).collect()
    }

    fn decode_batch(&mut self, asked: u64) -> Result<()> {
        self.slabs.clear();
        let slabs = self.plan(asked);
        let (layout, classifier, across) = (&self.layout, &self.classifier, self.across.len());
        // Sparse tiles take no room in the file, so its length is no bound on this.
        let job_memory = size_of::<(DecodeTask, ChunkCells, Observed, Chunk)>() as u64;
        memory::check(job_memory * across as u64)
            .map_err(|cause| layout.tiff.reading.failed(&cause))?;
        let mut open = std::mem::take(&mut self.open).into_iter();
        let job = |offset: usize| {
            let rows = slabs[offset / across].clone();
            let first = (rows.start / layout.chunk_height) as usize * layout.across();
            let index = first + self.across.start + offset % across;
            DecodeTask {
                index,
                chunk: open.next().filter(|chunk| chunk.leads_to(index, rows.start)),
                rows,
            }
        };
        let mut jobs = (0..slabs.len() * across).map(job);
        let job_bytes = (layout.row_bytes as u64).saturating_mul(layout.chunk_height);
        let jobs_a_task = TASK_BYTES.div_ceil(job_bytes) as usize;
        let tasks = std::iter::from_fn(|| {
            Some(jobs.by_ref().take(jobs_a_task).collect::<Vec<_>>())
                .filter(|task| !task.is_empty())
        });
        let run = |DecodeTask { index, chunk, rows }: DecodeTask| -> Result<(ChunkCells, Observed, Option<Chunk>)> {
            let mut chunk = chunk.map_or_else(|| Chunk::open(layout, index, rows.start), Ok)?;
            let (piece, observed) = chunk.decode(layout, classifier, rows)?;
            Ok((piece, observed, (!chunk.has_ended()).then_some(chunk)))
        };
        let done = workers::map(tasks, |task| task.into_iter().map(run).collect::<Vec<_>>());

        let mut done = done.into_iter().flatten();
        for rows in slabs {
            let mut pieces = Vec::with_capacity(across);
            for result in done.by_ref().take(across) {
                let (piece, observed, chunk) = result?;
                self.classifier.record(observed)?;
                self.open.extend(chunk);
                pieces.push(piece);
            }
            self.slabs.push_back(DecodedRows { rows, pieces });
        }
        Ok(())
    }

    /// Copies decoded rows, from the next on, to some rows of `targets`.
    fn copy(&self, decoded: &DecodedRows, targets: &mut Targets<'_>, rows: Range<usize>) {
        let (step, first) = (self.layout.chunk_width, (self.next - decoded.rows.start) as usize);
        let [left, right] = [self.across.start, self.across.end].map(|chunk| chunk * step);
        let words = left / 64..bits::words_for(right.min(self.layout.width));
        for target in targets.iter_mut() {
            rows.clone().for_each(|y| target.row(y)[words.clone()].fill(0));
        }
        for (piece, left) in decoded.pieces.iter().zip((left..).step_by(step)) {
            let width = step.min(self.layout.width - left);
            match piece {
                ChunkCells::Rows(patch) => {
                    for (target, source) in targets.with(patch) {
                        for (from, y) in (first..).zip(rows.clone()) {
                            bits::copy(source.view().row(from), 0, target.row(y), left, width);
                        }
                    }
                }
                ChunkCells::Uniform(planes) => {
                    for (target, _) in targets.with(planes).filter(|(_, is_set)| **is_set) {
                        rows.clone().for_each(|y| bits::fill(target.row(y), left..left + width));
                    }
                }
            }
        }
    }
}

impl RowSource for ChunkRows {
    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        let mut targets = Targets::lent(boards, valid);
        let height = targets.height();
        if self.across.is_empty() {
            self.next += height as u64;
            return Ok(());
        }
        let mut top = 0;
        while top < height {
            while self.slabs.pop_front_if(|decoded| !decoded.rows.contains(&self.next)).is_some() {}
            let Some(decoded) = self.slabs.front() else {
                self.decode_batch((height - top) as u64)?;
                continue;
            };
            // A few rows at a time, so that the pieces of a row meet it in the cache.
            let count = ((decoded.rows.end - self.next).min(16) as usize).min(height - top);
            self.copy(decoded, &mut targets, top..top + count);
            (top, self.next) = (top + count, self.next + count as u64);
            self.in_order = self.in_order.map(|rows| rows + count as u64);
        }
        Ok(())
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        if row != self.next {
            (self.next, self.has_gaps) = (row, true);
            self.in_order = self.in_order.map(|_| 0);
        }
        Ok(true)
    }

    fn select_columns(&mut self, columns: Range<usize>) {
        let step = self.layout.chunk_width;
        // Whole words are filled in.
        let end = columns.end.next_multiple_of(64).min(self.layout.width);
        let across = columns.start / 64 * 64 / step..end.div_ceil(step);
        if across != self.across {
            (self.across, self.has_gaps) = (across, true);
            self.slabs.clear();
            self.open.clear();
        }
    }

    fn finish(&mut self) -> Result<()> {
        if !self.has_gaps {
            self.classifier.finish();
        }
        Ok(())
    }
}
