//! The plain loops that the other engines are checked against, on one byte a cell. They share no
//! arithmetic with those engines.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use super::pieces::{self, Piece, PieceSize, spans};
use super::{
    Band, Bits, Engine, Evolution, Grids, Plan, Reductions, Source, Stage, Step, Totals, generated,
};
use crate::error::Result;
use crate::grid::{
    BitRows, BitView, Block, Condition, FRACTION_ONE, Footprint, Halo, Measure, RowsMut, Shape,
    ValueType, bits,
};
use crate::workers::{self, lock};

/// Up to this radius a window is counted cell by cell. Beyond, that would take hours.
pub(super) const NAIVE_RADIUS: usize = 2;

/// The naive engine.
#[derive(Debug, Clone, Copy)]
pub struct Reference {
    pub threads: usize,
}

impl Engine for Reference {
    fn run(&mut self, plan: &Plan, band: &Band<'_>, grids: Grids<'_>) -> Result<Vec<Reductions>> {
        let compute = |band: &Band<'_>, bits: Bits<'_>, grids: Grids<'_>, threads| {
            run_layers(plan, band, bits, grids, threads)
        };
        match band.source {
            Source::Bits(bits) => Ok(compute(band, bits, grids, self.threads)),
            Source::Generator(recipe) => {
                generated::in_chunks(plan, band, recipe, grids, self.threads, compute)
            }
        }
    }

    fn evolve(&mut self, evolution: &Evolution<'_>, result: RowsMut<'_>) -> Result<()> {
        let Evolution { cells, ref kept, progress, .. } = *evolution;
        let [mut board, mut next] = <[BitRows; 2]>::default();
        board.reshape(cells.width(), cells.height(), 0)?;
        next.reshape(cells.width(), cells.height(), 0)?;
        board.inner_mut().copy_from(cells);
        for (_, step) in evolution.steps.iter() {
            progress.check()?;
            let mut rows = next.inner_mut();
            let runs = rows.chunks(128).into_iter().zip(spans(0..cells.height(), 128));
            workers::map_on(self.threads, runs, |(mut target, rows)| {
                for columns in spans(0..cells.width(), 2048) {
                    take_step(evolution, step, board.view(), [&columns, &rows], &mut target);
                }
            });
            std::mem::swap(&mut board, &mut next);
            progress.row_steps.fetch_add(kept.len() as u64, Ordering::Relaxed);
        }
        result.copy_from(board.view().rows(kept.start as isize..kept.end as isize));
        Ok(())
    }
}

fn run_layers(
    plan: &Plan,
    band: &Band<'_>,
    bits: Bits<'_>,
    mut grids: Grids<'_>,
    threads: usize,
) -> Vec<Reductions> {
    let size =
        PieceSize { columns: 2048, rows: 128 }.shared([band.width, band.height], threads, 1 << 14);
    let (mut sums, mut values) = (Reductions::of_nothing(plan, band), grids.values.into_iter());
    for (layer, sum) in sums.iter_mut().enumerate() {
        let (board, stage) = (layer / plan.stages.len(), &plan.stages[layer % plan.stages.len()]);
        let zones = match stage {
            Stage::Slide(slide) => {
                slide.cut(band.top, 0..band.height).into_iter().map(|zone| zone.0).collect()
            }
            _ => Vec::from_iter(Some(0..band.height)),
        };
        let rows = zones.into_iter().flat_map(|rows| spans(rows, size.rows));
        let grids = (values.next(), grids.anchors.take());
        let (pieces, sum) =
            (pieces::cut(plan, band, grids, rows, (0..band.width, size.columns)), Mutex::new(sum));
        workers::map_on(threads, pieces, |piece| {
            let part = run_piece(plan, stage, &bits, board, piece);
            lock(&sum).merge(&part);
        });
    }
    sums
}

fn run_piece(
    plan: &Plan,
    stage: &Stage,
    bits: &Bits<'_>,
    board: usize,
    mut piece: Piece<'_>,
) -> Reductions {
    let mut sums = piece.no_reductions(plan);
    let [columns, rows] = [piece.columns.clone(), piece.rows.clone()];
    let bytes =
        |plane: BitView<'_>| Bytes::around([&columns, &rows], plan.halo(), |x, y| plane.get(x, y));
    let cells = bytes(bits.boards[board]);
    let (footprint, measure) = match stage {
        Stage::Cells | Stage::Corners => (Footprint::new(Shape::Box, 0, true), Measure::Count),
        Stage::Stencil(stencil) => {
            let shape = if stencil.corners { Shape::Box } else { Shape::Diamond };
            (Footprint::new(shape, 1, stencil.center), Measure::Count)
        }
        Stage::Slide(slide) => (*slide.cut(piece.top, rows.clone())[0].1, slide.measure),
    };
    let counts = match stage {
        Stage::Corners => squares(plan, &cells, &mut piece, &mut sums.totals),
        _ => count(&footprint, &cells),
    };
    let valid = bits
        .valid
        .filter(|_| measure != Measure::Count)
        .map(|valid| count(&footprint, &bytes(valid)));

    let (mask, size) = (bits.mask(plan, board), plan.value_type.size());
    let (mut binned, mut classes) = (Vec::new(), Vec::new());
    for (index, &count) in counts.iter().enumerate() {
        let (column, row) = (index % columns.len(), index / columns.len());
        let (x, y) = (columns.start + column, rows.start + row);
        let has_data = mask.is_none_or(|mask| mask.get(x as isize, y as isize));
        let valid = valid.as_ref().map_or(1, |valid| valid[index]);
        // What is stored, and what a block adds up.
        let value = (has_data && valid > 0).then(|| match measure {
            Measure::Count => [count; 2],
            Measure::Percent => [(200 * count + valid) / (2 * valid); 2],
            Measure::Fraction => {
                let fraction = (f64::from(count) / f64::from(valid)) as f32;
                classes.push(plan.breaks.iter().filter(|&&limit| fraction >= limit).count() as u32);
                [fraction.to_bits(), (f64::from(fraction) * f64::from(FRACTION_ONE)) as u32]
            }
        });
        if let Some(target) = piece.values.get_mut(row) {
            let nodata =
                if plan.value_type == ValueType::F32 { f32::NAN.to_bits() } else { u32::MAX };
            let stored = value.map_or(nodata, |[stored, _]| stored).to_le_bytes();
            target[column * size..][..size].copy_from_slice(&stored[..size]);
        }
        if let (Some([_, value]), Some(size), Some(blocks)) =
            (value, plan.wants.blocks, &mut sums.blocks)
        {
            let column = x / size.width - blocks.first_column;
            let block = &mut blocks.row_mut((piece.top + y as u64) / size.height)[column];
            block.merge(Block { sum: value.into(), cells: 1, max: value });
        }
        if plan.stats && *stage != Stage::Corners {
            sums.totals.set += u64::from(cells.from(column as isize, row as isize)[0]);
            binned.extend(match measure {
                Measure::Percent => value.map(|[percent, _]| percent),
                _ => has_data.then_some(count),
            });
        }
    }
    if plan.stats && *stage != Stage::Cells {
        sums.totals.histogram.add_counts(&binned);
        sums.totals.classes.add_counts(if plan.breaks.is_empty() { &[] } else { &classes });
    }
    sums
}

fn take_step(
    evolution: &Evolution<'_>,
    step: &Step,
    board: BitView<'_>,
    part: [&Range<usize>; 2],
    target: &mut RowsMut<'_>,
) {
    let edge = evolution.steps.edge;
    let bytes = |plane: Option<BitView<'_>>| {
        Bytes::around(part, step.footprint.radii(), |x, y| {
            let x = edge.column(x as i64, board.width() as i64);
            let cell = x.zip(edge.row(y as i64, board.height() as i64));
            cell.is_some_and(|(x, y)| plane.is_none_or(|plane| plane.get(x as isize, y as isize)))
        })
    };
    let (cells, valid) = (bytes(Some(board)), bytes(evolution.valid));
    let counts = count(&step.footprint, &cells).into_iter().zip(count(&step.footprint, &valid));
    for (index, (set, all)) in counts.enumerate() {
        let (x, y) = (index % part[0].len(), index / part[0].len());
        let [own, has_data] = [&cells, &valid].map(|bytes| bytes.from(x as isize, y as isize)[0]);
        let passes = match &step.transition.conditions[usize::from(own)] {
            Condition::Counts(ranges) => ranges.iter().any(|range| range.contains(&set)),
            Condition::Share(share) => {
                let left = u64::from(set) * u64::from(share.denominator);
                let right = u64::from(all) * u64::from(share.numerator);
                all > 0
                    && if left == right { share.or_equal } else { (left > right) == share.is_above }
            }
        };
        bits::put(target.row(y), part[0].start + x, passes && has_data == 1);
    }
}

/// A rectangle and its halo. (0, 0) is the rectangle's first cell.
struct Bytes {
    cells: Vec<u8>,
    width: isize,
    height: isize,
    halo: [isize; 2],
}

impl Bytes {
    fn around(part: [&Range<usize>; 2], halo: Halo, is_set: impl Fn(isize, isize) -> bool) -> Self {
        let halo = [halo.columns as isize, halo.rows as isize];
        let [columns, rows] = [0, 1].map(|axis| {
            part[axis].start as isize - halo[axis]..part[axis].end as isize + halo[axis]
        });
        let mut cells = Vec::new();
        for y in rows {
            cells.extend(columns.clone().map(|x| u8::from(is_set(x, y))));
        }
        Self { cells, width: part[0].len() as isize, height: part[1].len() as isize, halo }
    }

    /// The cells from (x, y) on.
    fn from(&self, x: isize, y: isize) -> &[u8] {
        &self.cells
            [((y + self.halo[1]) * (self.width + 2 * self.halo[0]) + x + self.halo[0]) as usize..]
    }
}

fn in_window(footprint: &Footprint, dx: isize, dy: isize) -> bool {
    let (x, y) = (dx.abs() as f64 * footprint.cell[0], dy.abs() as f64 * footprint.cell[1]);
    let distance = match footprint.shape {
        Shape::Box => x.max(y),
        Shape::Disc => x.hypot(y),
        Shape::Diamond => x + y,
    };
    distance <= footprint.radius && dy.unsigned_abs() <= footprint.most_rows
}

fn count(footprint: &Footprint, cells: &Bytes) -> Vec<u32> {
    let [across, down] = cells.halo;
    if across.max(down) > NAIVE_RADIUS as isize {
        return count_by_rows(footprint, cells);
    }
    let mut counts = vec![0; (cells.width * cells.height) as usize];
    for (row, y) in counts.chunks_mut(cells.width as usize).zip(0..) {
        for (dx, dy) in (-down..=down).flat_map(|dy| (-across..=across).map(move |dx| (dx, dy))) {
            if in_window(footprint, dx, dy) && ((dx, dy) != (0, 0) || footprint.center) {
                for (count, &neighbour) in row.iter_mut().zip(cells.from(dx, y + dy)) {
                    *count += u32::from(neighbour);
                }
            }
        }
    }
    counts
}

/// Adds up a window's rows, each as the difference of two running counts.
fn count_by_rows(footprint: &Footprint, cells: &Bytes) -> Vec<u32> {
    let ([across, down], width) = (cells.halo, cells.width as usize);
    let offsets: Vec<isize> = (1..=across).collect();
    let reach_at = |dy| offsets.partition_point(|&dx| in_window(footprint, dx, dy));
    let reaches: Vec<usize> =
        (0..=down).take_while(|&dy| in_window(footprint, 0, dy)).map(reach_at).collect();
    let mut counts = vec![0; width * cells.height as usize];
    let mut set_before = vec![0_u32; width + 2 * across as usize + 1];
    for y in -down..cells.height + down {
        let mut running = 0;
        for (slot, &cell) in set_before[1..].iter_mut().zip(cells.from(-across, y)) {
            running += u32::from(cell);
            *slot = running;
        }
        for (row, centre_y) in counts.chunks_mut(width).zip(0..) {
            let Some(reach) = reaches.get(y.abs_diff(centre_y)) else { continue };
            let ends = &set_before[across as usize + reach + 1..];
            let starts = &set_before[across as usize - reach..];
            for ((count, end), start) in row.iter_mut().zip(ends).zip(starts) {
                *count += end - start;
            }
        }
    }
    for (row, y) in counts.chunks_mut(width).zip(0..).filter(|_| !footprint.center) {
        row.iter_mut().zip(cells.from(0, y)).for_each(|(count, &own)| *count -= u32::from(own));
    }
    counts
}

fn squares(plan: &Plan, cells: &Bytes, piece: &mut Piece<'_>, totals: &mut Totals) -> Vec<u32> {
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
    *totals = Totals::of_squares(sums, plan.stats);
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
