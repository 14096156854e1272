//! Cuts a band into rectangles that threads take one at a time.

use std::ops::Range;

use super::{Band, Plan, Reductions, Totals};
use crate::grid::{BitView, BlockRows, RowsMut, bits};

/// A rectangle of a band, with its own part of one layer's grids.
#[derive(Debug, Default)]
pub struct Piece<'a> {
    /// The band's first row in the grid.
    pub top: u64,
    pub rows: Range<usize>,
    /// Starts at the start of a word.
    pub columns: Range<usize>,
    /// One slice a row, or none if values are not wanted.
    pub values: Vec<&'a mut [u8]>,
    /// Likewise.
    pub anchors: Vec<&'a mut [u64]>,
}

impl<'a> Piece<'a> {
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn height(&self) -> usize {
        self.rows.len()
    }

    /// Its rows, as the whole grid numbers them.
    pub fn grid_rows(&self) -> Range<u64> {
        self.top + self.rows.start as u64..self.top + self.rows.end as u64
    }

    /// Its own part of one of the band's planes.
    pub fn part<'v>(&self, plane: BitView<'v>) -> BitView<'v> {
        plane.part(&self.columns, &self.rows)
    }

    /// Cuts it further, for a stage that has values of so many bytes and no anchors.
    pub fn split(self, size: PieceSize, value_bytes: usize) -> Vec<Self> {
        let (mut values, mut pieces) = (self.values.into_iter(), Vec::new());
        for rows in spans(self.rows, size.rows) {
            let first = pieces.len();
            pieces.extend(spans(self.columns.clone(), size.columns).map(|columns| Self {
                top: self.top,
                rows: rows.clone(),
                columns,
                values: Vec::new(),
                anchors: Vec::new(),
            }));
            for row in values.by_ref().take(rows.len()) {
                let parts = row.chunks_mut(size.columns * value_bytes).zip(&mut pieces[first..]);
                parts.for_each(|(part, piece)| piece.values.push(part));
            }
        }
        pieces
    }

    /// Reductions of nothing yet, with room for the piece's blocks.
    pub fn no_reductions(&self, plan: &Plan) -> Reductions {
        let blocks = |size| BlockRows::covering_part(size, self.columns.clone(), self.grid_rows());
        Reductions { totals: Totals::default(), blocks: plan.wants.blocks.map(blocks) }
    }
}

/// The most columns, a multiple of 64, and the most rows of a piece.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PieceSize {
    pub columns: usize,
    pub rows: usize,
}

impl PieceSize {
    /// Made shorter where that keeps every thread busy on a rectangle of this size, but not below
    /// `least_cells`, which is what repays waking a thread.
    pub fn shared(self, [width, height]: [usize; 2], threads: usize, least_cells: usize) -> Self {
        let across = width.div_ceil(self.columns);
        let least_rows = least_cells.div_ceil(width.max(256).min(self.columns));
        let pieces = (across * height.div_ceil(self.rows)).next_multiple_of(threads);
        Self { rows: height.div_ceil(pieces.div_ceil(across)).max(least_rows), ..self }
    }
}

/// `whole` in parts of at most `step`.
pub fn spans(whole: Range<usize>, step: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    whole.clone().step_by(step).map(move |start| start..whole.end.min(start + step))
}

/// Cuts a part of one layer's grids, row by row and left to right. The spans of rows follow one
/// another, and `columns` are cut every `step`.
pub fn cut<'a>(
    plan: &Plan,
    band: &Band<'_>,
    (values, anchors): (Option<&'a mut [u8]>, Option<RowsMut<'a>>),
    rows: impl Iterator<Item = Range<usize>>,
    (columns, step): (Range<usize>, usize),
) -> Vec<Piece<'a>> {
    let (size, mut rows) = (plan.value_type.size(), rows.peekable());
    let first_row = rows.peek().map_or(0, |rows| rows.start);
    let mut values = values.map(|all| all.chunks_mut(band.width * size).skip(first_row));
    let mut anchors = anchors.map(|all| all.into_rows().skip(first_row));
    let mut pieces = Vec::new();
    for rows in rows {
        let first = pieces.len();
        pieces.extend(spans(columns.clone(), step).map(|columns| Piece {
            top: band.top,
            rows: rows.clone(),
            columns,
            values: Vec::with_capacity(values.as_ref().map_or(0, |_| rows.len())),
            anchors: Vec::new(),
        }));
        let across = &mut pieces[first..];
        for row in values.iter_mut().flatten().take(rows.len()) {
            let parts = row[columns.start * size..columns.end * size].chunks_mut(step * size);
            parts.zip(&mut *across).for_each(|(part, piece)| piece.values.push(part));
        }
        for row in anchors.iter_mut().flatten().take(rows.len()) {
            let parts = row[columns.start / 64..bits::words_for(columns.end)].chunks_mut(step / 64);
            parts.zip(&mut *across).for_each(|(part, piece)| piece.anchors.push(part));
        }
    }
    pieces
}
