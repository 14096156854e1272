//! Fractions, as one count over another. The host divides, since a GPU may round otherwise.

use super::pieces::{self, Piece, PieceSize};
use super::{Band, Engine, Grids, Job, Reductions, Task, cpu};
use crate::error::Result;
use crate::grid::{FRACTION_ONE, ValueBuffer, ValueType, Wants};
use crate::workers;

/// Gives any engine the `fraction` windows, and passes other jobs through.
pub struct Fractions {
    engine: Box<dyn Engine>,
    set: ValueBuffer,
    valid: ValueBuffer,
}

impl Fractions {
    pub fn over(engine: impl Engine + 'static) -> Self {
        Self {
            engine: Box::new(engine),
            set: ValueBuffer::default(),
            valid: ValueBuffer::default(),
        }
    }
}

impl Engine for Fractions {
    fn run(&mut self, task: &Task, band: &Band<'_>, grids: Grids<'_>) -> Result<Reductions> {
        let (Job::Count(window), Some(valid), true) =
            (task.job, band.valid, task.job.is_fraction())
        else {
            return self.engine.run(task, band, grids);
        };
        let (count_type, width) = (window.count_type(), band.cells.width());
        let length = width * band.cells.height() * count_type.size();
        let (set, all) = (self.set.bytes_mut(length), self.valid.bytes_mut(length));

        let wants = Wants { values: true, ..Wants::default() };
        let count_set = Task { job: Job::Count(window.fraction(false)), wants, ..*task };
        let totals =
            self.engine.run(&count_set, band, Grids { values: set, anchors: None })?.totals;
        let count_valid = Task { stats: false, has_nodata: false, ..count_set };
        let valid = Band { cells: valid, valid: None, points: None, ..*band };
        self.engine.run(&count_valid, &valid, Grids { values: all, anchors: None })?;

        let threads = workers::threads();
        let pieces = pieces::cut(
            task,
            band,
            grids,
            PieceSize { columns: 4096, rows: 256 }.shared(band, threads, 1 << 17),
        );
        let (set, all) = (&*set, &*all);
        let reductions = pieces::compute(task, band, pieces, threads, |piece| match count_type {
            ValueType::U8 => divide::<u8>(task, band, set, all, piece),
            ValueType::U16 => divide::<u16>(task, band, set, all, piece),
            _ => divide::<u32>(task, band, set, all, piece),
        });
        Ok(Reductions { totals, ..reductions })
    }
}

fn divide<T: bytemuck::Pod + Into<u32>>(
    task: &Task,
    band: &Band<'_>,
    set: &[u8],
    all: &[u8],
    mut piece: Piece<'_>,
) -> Reductions {
    let (set, all): (&[T], &[T]) = (bytemuck::cast_slice(set), bytemuck::cast_slice(all));
    let nodata = u32::MAX >> (32 - 8 * size_of::<T>());
    let mut reductions = piece.no_reductions(task, band);
    let mut fractions = vec![0.0_f32; piece.columns.len()];
    let mut scaled = Vec::new();
    for (index, y) in piece.rows.clone().enumerate() {
        let start = y * band.cells.width() + piece.columns.start;
        for ((fraction, &set), &all) in fractions.iter_mut().zip(&set[start..]).zip(&all[start..]) {
            let (set, all): (u32, u32) = (set.into(), all.into());
            // 0 / 0 is a NaN too, but its sign depends on the processor.
            let defined = set != nodata && all != 0;
            *fraction = if defined { set as i32 as f32 / all as i32 as f32 } else { f32::NAN };
        }
        if let Some(row) = piece.values.get_mut(index) {
            row.copy_from_slice(bytemuck::cast_slice(&fractions));
        }
        if let (Some(size), Some(blocks)) = (task.wants.blocks, &mut reductions.blocks) {
            let scale = |&fraction: &f32| {
                if fraction.is_nan() { u32::MAX } else { (fraction * FRACTION_ONE as f32) as u32 }
            };
            scaled.clear();
            scaled.extend(fractions.iter().map(scale));
            let row = blocks.row_mut((band.top + y as u64) / size.height);
            cpu::add_to_blocks(&scaled, piece.columns.start, size.width, row);
        }
    }
    reductions
}
