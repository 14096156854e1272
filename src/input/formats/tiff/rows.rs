//! Reads any rectangle of an image, decoding a batch of its chunks on all threads.

use std::collections::VecDeque;
use std::ops::Range;

use super::chunk::{Chunk, ChunkCells};
use super::layout::ChunkLayout;
use crate::error::Result;
use crate::grid::{Raster, RowSource, Targets, bits};
use crate::input::Reading;
use crate::input::cells::{Classifier, Observed};
use crate::input::io::memory;
use crate::workers;

/// The minimum bytes of pixels for one task, and the target for each thread in a batch.
const TASK_BYTES: u64 = 1 << 16;
const THREAD_BYTES: u64 = 1 << 22;

/// The size of a batch's cells. One row of small chunks may exceed it.
const BATCH_BYTES: u64 = 16 << 20;
const MAX_BATCH_CHUNKS: u64 = 1 << 13;

/// Decoded rows, with one entry for each selected column of chunks.
struct DecodedRows {
    rows: Range<u64>,
    chunks: Vec<ChunkCells>,
}

pub struct ChunkRows {
    layout: ChunkLayout,
    classifier: Classifier,
    next: u64,
    /// The columns of chunks that are selected.
    across: Range<usize>,
    bands: VecDeque<DecodedRows>,
    /// The chunks of the last batch that were too tall to be decoded at once.
    open: Vec<Chunk>,
    /// The rows returned since the last seek. This limits how far ahead is decoded, so that a small
    /// read stays cheap. `None` for a mosaic's source, since many of those are open at once.
    sequential_rows: Option<u64>,
    /// Whether some cells may have been skipped.
    has_gaps: bool,
}

/// Some rows to decode from a chunk, which may be open already.
struct ChunkRequest {
    index: usize,
    chunk: Option<Chunk>,
    rows: Range<u64>,
}

impl ChunkRows {
    pub fn raster(
        layout: ChunkLayout,
        classifier: Classifier,
        reading: &Reading,
    ) -> Result<Raster<'static>> {
        let (width, height) = (layout.width, layout.height);
        if width > 0 && height > 0 {
            // A wrong width in the header then fails before the run starts.
            Chunk::open(&layout, 0, 0)?.decode(&layout, &classifier, 0..1)?;
        }
        Ok(classifier.raster(width, height, |classifier| Self {
            across: 0..layout.across(),
            layout,
            classifier,
            next: 0,
            bands: VecDeque::new(),
            open: Vec::new(),
            sequential_rows: (reading.depth == 0).then_some(0),
            has_gaps: false,
        }))
    }

    /// Returns the row ranges of the next batch, if `requested` more rows are needed.
    fn plan(&self, requested: u64) -> Vec<Range<u64>> {
        let layout = &self.layout;
        let across = self.across.len() as u64;
        let height = layout.chunk_height.min(layout.height);
        let chunk_end = |row: u64| layout.height.min((row / height + 1) * height);
        let planes = self.classifier.planes().len() as u64;
        let chunk_row_bytes = bits::words_for(layout.chunk_width) as u64 * 8 * planes;
        let chunk_bytes = chunk_row_bytes.saturating_mul(height);
        let band_bytes = chunk_bytes.saturating_mul(across);
        let ahead = self.sequential_rows.unwrap_or(0);
        if band_bytes > BATCH_BYTES && chunk_bytes > layout.codec.state_bytes() {
            let rows =
                (BATCH_BYTES / 4 / (chunk_row_bytes * across)).clamp(1, requested.max(ahead));
            let band = self.next..chunk_end(self.next).min(self.next + rows);
            return vec![band];
        }
        let threads = workers::threads() as u64;
        let band_pixel_bytes = (layout.row_bytes as u64).saturating_mul(height * across);
        let for_all_threads =
            (threads * THREAD_BYTES).div_ceil(band_pixel_bytes).max((2 * threads).div_ceil(across));
        let end = layout.height.min(self.next + requested.max(ahead.min(for_all_threads * height)));
        let max_bands = (BATCH_BYTES / band_bytes).min(MAX_BATCH_CHUNKS / across).max(1);
        let band_from = |top: u64| (top < end).then(|| top..chunk_end(top));
        let bands = std::iter::successors(band_from(self.next), |decoded| band_from(decoded.end));
        bands.take(max_bands as usize).collect()
    }

    fn decode_batch(&mut self, requested: u64) -> Result<()> {
        self.bands.clear();
        let bands = self.plan(requested);
        let layout = &self.layout;
        let classifier = &self.classifier;
        let across = self.across.len();
        // Sparse tiles take no space, so the file's length does not limit this.
        let request_memory = size_of::<(ChunkRequest, ChunkCells, Observed, Chunk)>() as u64;
        layout.tiff.reading.check_io(memory::check(request_memory * across as u64))?;
        let mut open = std::mem::take(&mut self.open).into_iter();
        let request = |offset: usize| {
            let rows = bands[offset / across].clone();
            let first = (rows.start / layout.chunk_height) as usize * layout.across();
            let index = first + self.across.start + offset % across;
            ChunkRequest {
                index,
                chunk: open.next().filter(|chunk| chunk.can_decode(index, rows.start)),
                rows,
            }
        };
        let mut requests = (0..bands.len() * across).map(request);
        let request_bytes = (layout.row_bytes as u64).saturating_mul(layout.chunk_height);
        let per_task = TASK_BYTES.div_ceil(request_bytes) as usize;
        let tasks = std::iter::from_fn(|| {
            Some(requests.by_ref().take(per_task).collect::<Vec<_>>())
                .filter(|task| !task.is_empty())
        });
        let run = |ChunkRequest { index, chunk, rows }| -> Result<_> {
            let mut chunk = chunk.map_or_else(|| Chunk::open(layout, index, rows.start), Ok)?;
            let (cells, observed) = chunk.decode(layout, classifier, rows)?;
            Ok((cells, observed, (!chunk.has_ended()).then_some(chunk)))
        };
        let done = workers::map(tasks, |task| task.into_iter().map(run).collect::<Vec<_>>());

        let mut done = done.into_iter().flatten();
        for rows in bands {
            let mut chunks = Vec::with_capacity(across);
            for result in done.by_ref().take(across) {
                let (cells, observed, chunk) = result?;
                self.classifier.record(observed)?;
                self.open.extend(chunk);
                chunks.push(cells);
            }
            self.bands.push_back(DecodedRows { rows, chunks });
        }
        Ok(())
    }

    /// Copies decoded rows, starting at `self.next`, to `rows` of `targets`.
    fn copy(&self, decoded: &DecodedRows, targets: &mut Targets<'_>, rows: Range<usize>) {
        let chunk_width = self.layout.chunk_width;
        let first = (self.next - decoded.rows.start) as usize;
        let [left, right] = [self.across.start, self.across.end].map(|chunk| chunk * chunk_width);
        let words = left / 64..bits::words_for(right.min(self.layout.width));
        for target in targets.iter_mut() {
            rows.clone().for_each(|y| target.row(y)[words.clone()].fill(0));
        }
        for (cells, left) in decoded.chunks.iter().zip((left..).step_by(chunk_width)) {
            let width = chunk_width.min(self.layout.width - left);
            match cells {
                ChunkCells::Rows(rect) => {
                    for (target, source) in targets.zip(rect) {
                        for (from, y) in (first..).zip(rows.clone()) {
                            bits::copy(source.view().row(from), 0, target.row(y), left, width);
                        }
                    }
                }
                ChunkCells::Uniform(planes) => {
                    for (target, _) in targets.zip(planes).filter(|(_, is_set)| **is_set) {
                        rows.clone().for_each(|y| bits::fill(target.row(y), left..left + width));
                    }
                }
            }
        }
    }
}

impl RowSource for ChunkRows {
    fn read(&mut self, top: u64, mut targets: Targets<'_>) -> Result<()> {
        if top != self.next {
            self.next = top;
            self.has_gaps = true;
            self.sequential_rows = self.sequential_rows.map(|_| 0);
        }
        let height = targets.height();
        if self.across.is_empty() {
            self.next += height as u64;
            return Ok(());
        }
        let mut filled = 0;
        while filled < height {
            while self.bands.pop_front_if(|decoded| !decoded.rows.contains(&self.next)).is_some() {}
            let Some(decoded) = self.bands.front() else {
                self.decode_batch((height - filled) as u64)?;
                continue;
            };
            // Copy a few rows at a time, so that the target rows stay in the cache.
            let count = ((decoded.rows.end - self.next).min(16) as usize).min(height - filled);
            self.copy(decoded, &mut targets, filled..filled + count);
            filled += count;
            self.next += count as u64;
            self.sequential_rows = self.sequential_rows.map(|rows| rows + count as u64);
        }
        Ok(())
    }

    fn select_columns(&mut self, columns: Range<usize>) {
        let chunk_width = self.layout.chunk_width;
        // Whole words are filled in.
        let end = columns.end.next_multiple_of(64).min(self.layout.width);
        let across = columns.start / 64 * 64 / chunk_width..end.div_ceil(chunk_width);
        if across != self.across {
            self.across = across;
            self.has_gaps = true;
            self.bands.clear();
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
