//! Cuts a band into rectangles that threads or GPU submissions take one at a time.

use std::ops::Range;

use super::{Band, Grids, Reductions, Task, Totals};
use crate::grid::{BlockRows, bits};
use crate::workers;

/// A rectangle of a band, with its own part of each of the band's grids.
#[derive(Debug)]
pub struct Piece<'a> {
    pub rows: Range<usize>,
    /// Starts at the start of a word.
    pub columns: Range<usize>,
    /// One slice a row, or none if values are not wanted.
    pub values: Vec<&'a mut [u8]>,
    /// Likewise.
    pub anchors: Vec<&'a mut [u64]>,
}

impl<'a> Piece<'a> {
    /// Reductions of nothing yet, with room for the piece's blocks.
    pub fn no_reductions(&self, task: &Task, band: &Band<'_>) -> Reductions {
        no_reductions(task, band, self.rows.clone())
    }

    /// Cuts it further, as [`cut`] does a band.
    pub fn cut(self, task: &Task, size: PieceSize) -> Vec<Self> {
        let Self { rows, columns, values, anchors } = self;
        cut_rows(task, [columns, rows], values.into_iter(), anchors.into_iter(), size)
    }
}

pub fn no_reductions(task: &Task, band: &Band<'_>, rows: Range<usize>) -> Reductions {
    let rows = band.top + rows.start as u64..band.top + rows.end as u64;
    let blocks = task.wants.blocks.map(|size| BlockRows::covering(size, band.cells.width(), rows));
    Reductions { totals: Totals::default(), blocks }
}

/// The most columns, a multiple of 64, and the most rows of a piece.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PieceSize {
    pub columns: usize,
    pub rows: usize,
}

impl PieceSize {
    /// Made shorter where that keeps every thread busy, but not below `least_cells`, which is
    /// what repays waking a thread.
    pub fn shared(self, band: &Band<'_>, threads: usize, least_cells: usize) -> Self {
        let (width, height) = (band.cells.width(), band.cells.height());
        let across = width.div_ceil(self.columns);
        let least_rows = least_cells.div_ceil(width.clamp(256, self.columns));
        let pieces = (across * height.div_ceil(self.rows)).next_multiple_of(threads);
        Self { rows: height.div_ceil(pieces.div_ceil(across)).max(least_rows), ..self }
    }
}

/// Row by row, left to right.
pub fn cut<'a>(task: &Task, band: &Band<'_>, grids: Grids<'a>, size: PieceSize) -> Vec<Piece<'a>> {
    let (width, height) = (band.cells.width(), band.cells.height());
    let values = grids.values.chunks_mut(width * task.job.value_type().size());
    let anchors = grids.anchors.into_iter().flat_map(|rows| rows.into_rows());
    cut_rows(task, [0..width, 0..height], values, anchors, size)
}

fn cut_rows<'a>(
    task: &Task,
    [columns, rows]: [Range<usize>; 2],
    mut values: impl Iterator<Item = &'a mut [u8]>,
    mut anchors: impl Iterator<Item = &'a mut [u64]>,
    size: PieceSize,
) -> Vec<Piece<'a>> {
    let spans = |whole: Range<usize>, step: usize| {
        whole.clone().step_by(step).map(move |start| start..whole.end.min(start + step))
    };
    let (mut pieces, part_bytes) = (Vec::new(), size.columns * task.job.value_type().size());
    for rows in spans(rows, size.rows) {
        let first = pieces.len();
        pieces.extend(spans(columns.clone(), size.columns).map(|columns| Piece {
            rows: rows.clone(),
            columns,
            values: Vec::with_capacity(if task.wants.values { rows.len() } else { 0 }),
            anchors: Vec::new(),
        }));
        let across = &mut pieces[first..];
        for row in values.by_ref().take(rows.len()) {
            let parts = row.chunks_mut(part_bytes);
            parts.zip(&mut *across).for_each(|(part, piece)| piece.values.push(part));
        }
        for row in anchors.by_ref().take(rows.len()) {
            let parts = row.chunks_mut(bits::words_for(size.columns));
            parts.zip(&mut *across).for_each(|(part, piece)| piece.anchors.push(part));
        }
    }
    pieces
}

/// Computes each piece, on all threads or on the caller's alone, and adds up their reductions.
pub fn compute(
    task: &Task,
    band: &Band<'_>,
    pieces: Vec<Piece<'_>>,
    threads: usize,
    work: impl Fn(Piece<'_>) -> Reductions + Sync + Send,
) -> Reductions {
    let sum = std::sync::Mutex::new(no_reductions(task, band, 0..band.cells.height()));
    let add = |piece| {
        let part = work(piece);
        workers::lock(&sum).merge(&part);
    };
    if threads == 1 {
        pieces.into_iter().for_each(add);
    } else {
        workers::map(pieces, add);
    }
    std::mem::take(&mut workers::lock(&sum))
}
