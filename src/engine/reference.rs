//! The plain loops that the other engines are checked against. They share no arithmetic with them.

use super::pieces::{self, Piece, PieceSize};
use super::{Band, Engine, Grids, Histogram, Job, Reductions, Task, Totals};
use crate::error::Result;
use crate::grid::{BitView, Block, Shape, Window, bits};

/// Up to this radius a window is counted cell by cell. Beyond, that would take hours.
pub(super) const NAIVE_RADIUS: usize = 2;

/// The naive engine.
#[derive(Debug, Clone, Copy)]
pub struct Reference {
    pub threads: usize,
}

impl Engine for Reference {
    fn run(&mut self, task: &Task, band: &Band<'_>, grids: Grids<'_>) -> Result<Reductions> {
        let size = PieceSize::shared(band, 4096, 64, self.threads);
        let pieces = pieces::cut(task, band, grids, size);
        Ok(pieces::compute(task, band, pieces, self.threads, |mut piece| {
            let mut reductions = piece.no_reductions(task, band);
            let values = match task.job {
                Job::Squares => squares(task, band, &mut piece, &mut reductions.totals),
                Job::Count(window) if window.radius <= NAIVE_RADIUS => count(window, band, &piece),
                Job::Count(window) => count_by_rows(window, band, &piece),
            };
            record(task, band, &values, &mut piece, &mut reductions);
            reductions
        }))
    }
}

/// The piece's cells, row by row.
fn cells_of(piece: &Piece<'_>) -> impl Iterator<Item = (isize, isize)> + use<> {
    let columns = piece.columns.clone();
    piece.rows.clone().flat_map(move |y| columns.clone().map(move |x| (x as isize, y as isize)))
}

fn in_window(window: Window, dx: isize, dy: isize) -> bool {
    let radius = window.radius as isize;
    match window.shape {
        Shape::Box => dx.abs().max(dy.abs()) <= radius,
        Shape::Disc => dx * dx + dy * dy <= radius * radius,
        Shape::Diamond => dx.abs() + dy.abs() <= radius,
    }
}

fn count(window: Window, band: &Band<'_>, piece: &Piece<'_>) -> Vec<u32> {
    let span = -(window.radius as isize)..=window.radius as isize;
    let offsets: Vec<(isize, isize)> = (span.clone())
        .flat_map(|dy| span.clone().map(move |dx| (dx, dy)))
        .filter(|&(dx, dy)| in_window(window, dx, dy))
        .filter(|&offset| offset != (0, 0) || window.include_center)
        .collect();
    cells_of(piece)
        .map(|(x, y)| {
            offsets.iter().map(|(dx, dy)| u32::from(band.cells.get(x + dx, y + dy))).sum()
        })
        .collect()
}

/// Adds up a window's rows, each as the difference of two running counts.
fn count_by_rows(window: Window, band: &Band<'_>, piece: &Piece<'_>) -> Vec<u32> {
    let (radius, width) = (window.radius as isize, piece.columns.len());
    let reaches: Vec<usize> = (0..=radius)
        .map(|dy| (1..=radius).take_while(|&dx| in_window(window, dx, dy)).count())
        .collect();
    let (left, top) = (piece.columns.start as isize, piece.rows.start as isize);
    let mut counts = vec![0; width * piece.rows.len()];
    let mut set_before = vec![0_u32; width + 2 * window.radius + 1];
    for y in top - radius..piece.rows.end as isize + radius {
        for index in 1..set_before.len() {
            let cell = band.cells.get(left - radius + index as isize - 1, y);
            set_before[index] = set_before[index - 1] + u32::from(cell);
        }
        for (row, centre_y) in counts.chunks_mut(width).zip(top..) {
            let Some(reach) = reaches.get(y.abs_diff(centre_y)) else { continue };
            let ends = &set_before[window.radius + reach + 1..];
            let starts = &set_before[window.radius - reach..];
            for ((count, end), start) in row.iter_mut().zip(ends).zip(starts) {
                *count += end - start;
            }
        }
    }
    for (count, (x, y)) in counts.iter_mut().zip(cells_of(piece)) {
        *count -= u32::from(!window.include_center && band.cells.get(x, y));
    }
    counts
}

fn squares(task: &Task, band: &Band<'_>, piece: &mut Piece<'_>, totals: &mut Totals) -> Vec<u32> {
    let cells = cells_of(piece);
    let mark = |(x, y): (isize, isize)| {
        let (corners, of_cell) = squares_at(band.cells, x, y, task.stats);
        totals.merge(&of_cell);
        if let Some(row) = piece.anchors.get_mut(y as usize - piece.rows.start) {
            bits::put(row, x as usize - piece.columns.start, of_cell.squares == 1);
        }
        corners
    };
    cells.map(mark).collect()
}

/// How many squares have a corner on one cell, and what that cell adds to the totals.
#[inline]
pub fn squares_at(cells: BitView<'_>, x: isize, y: isize, stats: bool) -> (u32, Totals) {
    let set = |x, y| cells.get(x, y);
    let square = |x, y| set(x, y) && set(x + 1, y) && set(x, y + 1) && set(x + 1, y + 1);
    let around = [square(x, y), square(x - 1, y), square(x, y - 1), square(x - 1, y - 1)];
    let mut totals = Totals { squares: around[0].into(), ..Totals::default() };
    if stats && set(x, y) {
        let lone_diagonal = |dx| set(x + dx, y + 1) && !set(x + dx, y) && !set(x, y + 1);
        totals.set = 1;
        totals.corners = around.contains(&true).into();
        totals.pairs_ahead = u64::from(set(x + 1, y)) + u64::from(set(x, y + 1));
        totals.pairs_behind = u64::from(set(x - 1, y)) + u64::from(set(x, y - 1));
        totals.diagonals = u64::from(lone_diagonal(-1)) + u64::from(lone_diagonal(1));
    }
    (around.into_iter().map(u32::from).sum(), totals)
}

/// Writes the values out, and adds each to the histogram and to its block.
fn record(
    task: &Task,
    band: &Band<'_>,
    values: &[u32],
    piece: &mut Piece<'_>,
    sums: &mut Reductions,
) {
    let value_type = task.job.value_type();
    let mut bins = vec![0_u64; values.iter().max().map_or(0, |&most| most as usize + 1)];
    for (&value, (x, y)) in values.iter().zip(cells_of(piece)) {
        let has_data = !task.has_nodata || band.valid.is_some_and(|valid| valid.get(x, y));
        if let Some(row) = piece.values.get_mut(y as usize - piece.rows.start) {
            let bytes = if has_data { value } else { value_type.nodata() }.to_le_bytes();
            let slot = &mut row[(x as usize - piece.columns.start) * value_type.size()..];
            slot.iter_mut().zip(&bytes[..value_type.size()]).for_each(|(slot, &byte)| *slot = byte);
        }
        if task.stats && task.job != Job::Squares {
            sums.totals.set += u64::from(band.cells.get(x, y));
            bins[value as usize] += u64::from(has_data);
        }
        if let (Some(size), Some(blocks), true) = (task.wants.blocks, &mut sums.blocks, has_data) {
            let block =
                &mut blocks.row_mut((band.top + y as u64) / size.height)[x as usize / size.width];
            block.merge(Block { sum: value.into(), cells: 1, max: value });
        }
    }
    sums.totals.histogram = Histogram::new(0, &bins);
}
