//! Cuts each layer's rows into strips or tiles, both called chunks, and deflates them.
//!
//! A file has every layer's first chunk, then every layer's second, and so on. Its bytes therefore
//! do not depend on how many rows arrive at a time.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;

use crate::error::{Error, Result};
use crate::grid::ValueType;
use crate::job::LayerInfo;
use crate::output::deflate::{self, DEFLATE_CHUNK_BYTES, DeflatedChunk, Search};
use crate::output::samples::{is_smooth, push_each_pair};
use crate::units::byte_size;
use crate::workers;

/// How samples become a chunk's bytes.
#[derive(Clone, Copy)]
pub struct Coding {
    pub sample_bits: usize,
    /// Whether each sample is stored minus its left neighbour: TIFF's predictor 2.
    pub takes_differences: bool,
    search: Search,
}

impl Coding {
    pub const BITS: Self = Self { sample_bits: 1, takes_differences: false, search: Search::Runs };

    pub fn of_values(layers: &[LayerInfo]) -> Self {
        let value_type = layers[0].value_type;
        Self {
            sample_bits: 8 * value_type.size(),
            takes_differences: layers.iter().any(is_smooth),
            // A window has few distinct fractions, so their four bytes recur.
            search: if value_type == ValueType::F32 { Search::Repeats } else { Search::Runs },
        }
    }

    pub fn row_bytes(self, width: u64) -> usize {
        (width * self.sample_bits as u64).div_ceil(8) as usize
    }

    /// Appends a range of bytes of a chunk's row, padded with zeros past the end of `row`.
    fn push(self, row: &[u8], bytes: Range<usize>, out: &mut Vec<u8>) {
        let end = out.len() + bytes.len();
        let (before, own) = row[..bytes.end.min(row.len())].split_at(bytes.start.min(row.len()));
        macro_rules! push_differences {
            ($type:ty) => {{
                let left = before.last_chunk().copied().unwrap_or_default();
                push_each_pair(left, own.as_chunks().0, out, |left, sample| {
                    let left = <$type>::from_ne_bytes(left);
                    <$type>::from_ne_bytes(sample).wrapping_sub(left).to_ne_bytes()
                })
            }};
        }
        match self.sample_bits {
            _ if !self.takes_differences || own.is_empty() => out.extend_from_slice(own),
            8 => push_differences!(u8),
            16 => push_differences!(u16),
            _ => push_differences!(u32),
        }
        out.resize(end, 0);
    }
}

/// How one image is divided into chunks.
#[derive(Clone, Copy)]
pub struct Chunking {
    pub coding: Coding,
    /// The image's width and height.
    pub size: [u64; 2],
    /// A chunk's width and height.
    pub chunk: [u64; 2],
    /// Tiles are padded below the image's last row, and strips are not.
    pub is_tiled: bool,
}

impl Chunking {
    pub fn row_bytes(&self) -> usize {
        self.coding.row_bytes(self.size[0])
    }

    /// Deflates whole rows of chunks on all threads.
    fn compress(&self, rows: &[u8]) -> Vec<Vec<u8>> {
        let row_bytes = self.row_bytes();
        let chunk_row_bytes = self.coding.row_bytes(self.chunk[0]);
        let chunk_rows = self.chunk[1] as usize;
        let missing_rows =
            (rows.len() / row_bytes).next_multiple_of(chunk_rows) - rows.len() / row_bytes;
        // The rows below the image are the same in every tile, so they are deflated once.
        let padding = (self.is_tiled && missing_rows > 0).then(|| {
            DeflatedChunk::new(self.coding.search, &vec![0; missing_rows * chunk_row_bytes], true)
        });
        let mut tasks = Vec::new();
        for rows in rows.chunks(row_bytes * chunk_rows) {
            let length = rows.len() / row_bytes * chunk_row_bytes;
            for left in (0..row_bytes).step_by(chunk_row_bytes) {
                let columns = left..row_bytes.min(left + chunk_row_bytes);
                for start in (0..length).step_by(DEFLATE_CHUNK_BYTES) {
                    let end = length.min(start + DEFLATE_CHUNK_BYTES);
                    tasks.push((rows, columns.clone(), start..end, end == length));
                }
            }
        }
        let deflated = workers::map(tasks, |(rows, columns, bytes, is_last)| {
            let mut input = Vec::with_capacity(bytes.len());
            for y in bytes.start / chunk_row_bytes..bytes.end.div_ceil(chunk_row_bytes) {
                let row = &rows[y * row_bytes..][columns.clone()];
                let first = y * chunk_row_bytes;
                let range =
                    bytes.start.saturating_sub(first)..chunk_row_bytes.min(bytes.end - first);
                self.coding.push(row, range, &mut input);
            }
            let padding =
                padding.as_ref().filter(|_| is_last && rows.len() < row_bytes * chunk_rows);
            let own = DeflatedChunk::new(self.coding.search, &input, is_last && padding.is_none());
            [Some(own), padding.cloned()]
        });
        let deflated = Vec::from_iter(deflated.into_iter().flatten().flatten());
        deflated.split_inclusive(|chunk| chunk.is_last).map(deflate::join).collect()
    }
}

#[derive(Clone, Default)]
struct PendingRows {
    /// The number of rows received so far.
    rows: u64,
    /// Rows that do not yet fill a row of chunks.
    pending: Vec<u8>,
    compressed: VecDeque<Vec<u8>>,
}

pub struct Chunker {
    pub layout: Chunking,
    layers: Vec<PendingRows>,
    /// The length of each chunk written so far, in file order.
    lengths: Vec<u64>,
}

impl Chunker {
    /// `name` identifies the output in the error if a row of chunks does not fit in memory.
    pub fn new(layout: Chunking, layer_count: usize, name: &str) -> Result<Self> {
        let mut layers = vec![PendingRows::default(); layer_count];
        let rows = layout.chunk[1].min(layout.size[1]) as usize;
        let buffer = if rows > 1 { rows * layout.row_bytes() } else { 0 };
        if layers.iter_mut().any(|layer| layer.pending.try_reserve_exact(buffer).is_err()) {
            let needed = byte_size(buffer as u64 * layer_count as u64);
            let cause =
                format!("{rows} rows of it need {needed} of memory, which is not available");
            return Err(Error::io(name, &io::Error::new(io::ErrorKind::OutOfMemory, cause)));
        }
        Ok(Self { layout, layers, lengths: Vec::new() })
    }

    /// Adds a layer's next rows. Passes them on to `completed` once they fill whole rows of chunks.
    pub fn push(&mut self, layer: usize, mut rows: &[u8], mut completed: impl FnMut(&[u8])) {
        let layout = &self.layout;
        let layer = &mut self.layers[layer];
        let full_bytes = layout.row_bytes() * layout.chunk[1] as usize;
        layer.rows += (rows.len() / layout.row_bytes()) as u64;
        let is_end = layer.rows == layout.size[1];
        let mut complete = |rows: &[u8]| {
            layer.compressed.extend(layout.compress(rows));
            completed(rows);
        };
        if !layer.pending.is_empty() {
            let (first, rest) = rows.split_at(rows.len().min(full_bytes - layer.pending.len()));
            layer.pending.extend_from_slice(first);
            rows = rest;
            if layer.pending.len() == full_bytes || is_end {
                complete(&layer.pending);
                layer.pending.clear();
            }
        }
        let (whole, rest) =
            rows.split_at(rows.len() - if is_end { 0 } else { rows.len() % full_bytes });
        if !whole.is_empty() {
            complete(whole);
        }
        layer.pending.extend_from_slice(rest);
    }

    /// Writes the compressed chunks that are next in file order.
    pub fn drain(&mut self, mut write: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        while self.layers.iter().all(|layer| !layer.compressed.is_empty()) {
            for chunk in self.layers.iter_mut().filter_map(|layer| layer.compressed.pop_front()) {
                self.lengths.push(chunk.len() as u64);
                write(&chunk)?;
            }
        }
        Ok(())
    }

    /// Returns the written chunks' offsets and lengths layer by layer, as a directory lists them.
    /// Advances `position` past the chunks, each of which has `margin` extra bytes on both sides.
    pub fn locate(&self, position: &mut u64, margin: u64) -> (Vec<u64>, Vec<u64>) {
        let mut chunks = Vec::new();
        for &length in &self.lengths {
            chunks.push((*position + margin, length));
            *position += length + 2 * margin;
        }
        let count = self.layers.len();
        (0..count).flat_map(|layer| chunks.iter().copied().skip(layer).step_by(count)).unzip()
    }
}
