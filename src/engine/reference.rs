//! The plain loops that the other engines are checked against, on one byte a cell. They share no
//! arithmetic with those engines.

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
        let size = PieceSize { columns: 2048, rows: 128 }.shared(band, self.threads, 1 << 14);
        let pieces = pieces::cut(task, band, grids, size);
        Ok(pieces::compute(task, band, pieces, self.threads, |mut piece| {
            let mut reductions = piece.no_reductions(task, band);
            let cells = Bytes::around(band.cells, &piece, task.job.halo());
            let values = match task.job {
                Job::Squares => squares(task, &cells, &mut piece, &mut reductions.totals),
                Job::Count(window) if window.radius <= NAIVE_RADIUS => count(window, &cells),
                Job::Count(window) => count_by_rows(window, &cells),
            };
            record(task, band, &values, &mut piece, &mut reductions);
            reductions
        }))
    }
}

/// A piece and its halo. (0, 0) is the piece's first cell.
struct Bytes {
    cells: Vec<u8>,
    width: isize,
    height: isize,
    halo: isize,
}

impl Bytes {
    fn around(view: BitView<'_>, piece: &Piece<'_>, halo: usize) -> Self {
        let (left, top, halo) =
            (piece.columns.start as isize, piece.rows.start as isize, halo as isize);
        let (width, height) = (piece.columns.len() as isize, piece.rows.len() as isize);
        let mut cells = Vec::new();
        for y in top - halo..top + height + halo {
            cells.extend((left - halo..left + width + halo).map(|x| u8::from(view.get(x, y))));
        }
        Self { cells, width, height, halo }
    }

    /// The cells from (x, y) on.
    fn from(&self, x: isize, y: isize) -> &[u8] {
        &self.cells[((y + self.halo) * (self.width + 2 * self.halo) + x + self.halo) as usize..]
    }
}

fn in_window(window: Window, dx: isize, dy: isize) -> bool {
    let radius = window.radius as isize;
    match window.shape {
        Shape::Box => dx.abs().max(dy.abs()) <= radius,
        Shape::Disc => dx * dx + dy * dy <= radius * radius,
        Shape::Diamond => dx.abs() + dy.abs() <= radius,
    }
}

fn count(window: Window, cells: &Bytes) -> Vec<u32> {
    let span = -(window.radius as isize)..=window.radius as isize;
    let mut counts = vec![0; (cells.width * cells.height) as usize];
    for (row, y) in counts.chunks_mut(cells.width as usize).zip(0..) {
        for (dx, dy) in span.clone().flat_map(|dy| span.clone().map(move |dx| (dx, dy))) {
            if in_window(window, dx, dy) && ((dx, dy) != (0, 0) || window.include_center) {
                for (count, &neighbour) in row.iter_mut().zip(cells.from(dx, y + dy)) {
                    *count += u32::from(neighbour);
                }
            }
        }
    }
    counts
}

/// Adds up a window's rows, each as the difference of two running counts.
fn count_by_rows(window: Window, cells: &Bytes) -> Vec<u32> {
    let (radius, width) = (window.radius as isize, cells.width as usize);
    let reach_at = |dy| (1..=radius).take_while(|&dx| in_window(window, dx, dy)).count();
    let reaches: Vec<usize> = (0..=radius).map(reach_at).collect();
    let mut counts = vec![0; width * cells.height as usize];
    let mut set_before = vec![0_u32; width + 2 * window.radius + 1];
    for y in -radius..cells.height + radius {
        let mut running = 0;
        for (slot, &cell) in set_before[1..].iter_mut().zip(cells.from(-radius, y)) {
            running += u32::from(cell);
            *slot = running;
        }
        for (row, centre_y) in counts.chunks_mut(width).zip(0..) {
            let Some(reach) = reaches.get(y.abs_diff(centre_y)) else { continue };
            let ends = &set_before[window.radius + reach + 1..];
            let starts = &set_before[window.radius - reach..];
            for ((count, end), start) in row.iter_mut().zip(ends).zip(starts) {
                *count += end - start;
            }
        }
    }
    for (row, y) in counts.chunks_mut(width).zip(0..).filter(|_| !window.include_center) {
        row.iter_mut().zip(cells.from(0, y)).for_each(|(count, &own)| *count -= u32::from(own));
    }
    counts
}

fn squares(task: &Task, cells: &Bytes, piece: &mut Piece<'_>, totals: &mut Totals) -> Vec<u32> {
    let mut values = Vec::new();
    let mut sums = [0; 6];
    for y in 0..cells.height {
        let rows = [-1, 0, 1].map(|dy| cells.from(-1, y + dy));
        values.extend((0..cells.width as usize).map(|x| {
            let (corners, adds) =
                squares_at(|dx, dy| rows[(dy + 1) as usize][x + (dx + 1) as usize]);
            sums.iter_mut().zip(adds).for_each(|(sum, add)| *sum += u64::from(add));
            if let Some(row) = piece.anchors.get_mut(y as usize) {
                bits::put(row, x, adds[0] == 1);
            }
            u32::from(corners)
        }));
    }
    *totals = Totals::of_squares(sums, task.stats);
    values
}

/// How many squares have a corner on a cell, and what it adds to [`Totals::of_squares`].
/// `set` is 1 for a set cell at (dx, dy) from it.
#[inline(always)]
pub fn squares_at(set: impl Fn(isize, isize) -> u8) -> (u8, [u8; 6]) {
    let own = set(0, 0);
    let square = |dx, dy| own & set(dx, 0) & set(0, dy) & set(dx, dy);
    let lone_diagonal = |dx| own & set(dx, 1) & !set(dx, 0) & !set(0, 1);
    let corners = square(1, 1) + square(-1, 1) + square(1, -1) + square(-1, -1);
    let (ahead, behind) = (own * (set(1, 0) + set(0, 1)), own * (set(-1, 0) + set(0, -1)));
    (
        corners,
        [square(1, 1), own, corners.min(1), ahead, behind, lone_diagonal(-1) + lone_diagonal(1)],
    )
}

/// Writes the values out, and adds each to the histogram and to its block.
fn record(
    task: &Task,
    band: &Band<'_>,
    values: &[u32],
    piece: &mut Piece<'_>,
    sums: &mut Reductions,
) {
    let has_data = |x: usize, y: usize| {
        !task.has_nodata || band.valid.is_some_and(|valid| valid.get(x as isize, y as isize))
    };
    let rows = || values.chunks(piece.columns.len()).zip(piece.rows.clone());
    let value_type = task.job.value_type();
    for (target, (row, y)) in piece.values.iter_mut().zip(rows()) {
        let stored = row
            .iter()
            .zip(piece.columns.clone())
            .map(|(&value, x)| if has_data(x, y) { value } else { value_type.nodata() });
        match value_type.size() {
            1 => target.iter_mut().zip(stored).for_each(|(slot, value)| *slot = value as u8),
            2 => target
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(stored)
                .for_each(|(slot, value)| *slot = (value as u16).to_ne_bytes()),
            _ => target
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(stored)
                .for_each(|(slot, value)| *slot = value.to_ne_bytes()),
        }
    }

    let cells = || {
        rows().flat_map(|(row, y)| {
            row.iter().zip(piece.columns.clone()).map(move |(&value, x)| (value, x, y))
        })
    };
    if task.stats && task.job != Job::Squares {
        let mut bins = vec![0_u64; values.iter().max().map_or(0, |&most| most as usize + 1)];
        cells().for_each(|(value, x, y)| {
            sums.totals.set += u64::from(band.cells.get(x as isize, y as isize));
            bins[value as usize] += u64::from(has_data(x, y));
        });
        sums.totals.histogram = Histogram::new(0, &bins);
    }
    if let (Some(size), Some(blocks)) = (task.wants.blocks, &mut sums.blocks) {
        cells().filter(|&(_, x, y)| has_data(x, y)).for_each(|(value, x, y)| {
            let block = &mut blocks.row_mut((band.top + y as u64) / size.height)[x / size.width];
            block.merge(Block { sum: value.into(), cells: 1, max: value });
        });
    }
}
