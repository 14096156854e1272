//! Cuts a board into bands and fills in their halos: the one place that knows about seams,
//! regions and edge rules.

use std::ops::Range;

use crate::engine::Task;
use crate::error::Result;
use crate::grid::{BitRows, Edge, Extent, Raster, bits};
use crate::input::Spool;

/// The rows read at a time when they cannot go straight into a band.
const SCRATCH_BYTES: usize = 1 << 20;

/// A band's cells, and its valid bits if the task needs them.
pub type Planes = [BitRows; 2];

pub struct Bands<'a> {
    raster: Raster<'a>,
    /// The row that the raster gives next.
    position: u64,
    is_finished: bool,
    /// The part of the raster that the bands cover.
    columns: Range<usize>,
    rows: Range<i64>,
    next_row: i64,
    edge: Edge,
    halo: usize,
    planes: usize,
    /// For each cell of the halo beyond the sides: its bit in a padded row, and the raster's
    /// column that stands in for it.
    stand_ins: Vec<(usize, usize)>,
    /// The last rows of one band, which are the first of the next.
    carried: [Vec<u64>; 2],
    scratch: Planes,
}

impl<'a> Bands<'a> {
    /// `area` is a part of the raster, with at least one cell.
    pub fn new(mut raster: Raster<'a>, area: Extent, task: &Task) -> Self {
        let edge = task.job.edge();
        let (halo, width) = (task.job.halo() as i64, raster.width as i64);
        let (left, right) = (area.x, area.x + area.width as i64);
        let first_bit = 64 * bits::words_for(halo as usize) as i64;
        let stand_ins = (left - halo..0).chain(width..right + halo);
        let stand_ins = stand_ins.filter_map(|x| {
            Some(((first_bit + x - left) as usize, edge.column(x, width)? as usize))
        });
        let stand_ins: Vec<_> = stand_ins.collect();
        let own = (left - halo).max(0) as usize..(right + halo).min(width) as usize;
        raster.rows.select_columns(
            stand_ins.iter().fold(own, |all, &(_, x)| all.start.min(x)..all.end.max(x + 1)),
        );
        Self {
            stand_ins,
            raster,
            position: 0,
            is_finished: false,
            columns: left as usize..right as usize,
            rows: area.y..area.y + area.height as i64,
            next_row: area.y,
            edge,
            halo: halo as usize,
            planes: 1 + usize::from(task.needs_valid()),
            carried: Default::default(),
            scratch: Default::default(),
        }
    }

    /// Makes `band` the next `rows` rows, with their halo.
    pub fn fill(&mut self, band: &mut Planes, rows: usize) -> Result<()> {
        let (halo, top, is_first) =
            (self.halo as isize, self.next_row, self.next_row == self.rows.start);
        let end = rows as isize + halo;
        for (plane, carried) in band[..self.planes].iter_mut().zip(&self.carried) {
            plane.reshape(self.columns.len(), rows, self.halo);
            if !is_first {
                plane.padded_mut(-halo..halo).copy_from_slice(carried);
            }
        }
        if is_first && self.edge == Edge::Wrap && !self.raster.rows.skip_to(0)? {
            self.spool()?;
        }

        // The raster's rows come first, since those beyond it are copies of them.
        let height = self.raster.height as i64;
        let fresh = if is_first { -halo..end } else { halo..end };
        let mut beyond = Vec::new();
        let mut y = fresh.start;
        while y < end {
            let wanted = top + y as i64;
            match self.edge.row(wanted, height) {
                Some(row) if row == wanted || self.edge == Edge::Wrap => {
                    let count = (height - row).min((end - y) as i64) as isize;
                    self.read(band, y..y + count, row as u64)?;
                    y += count;
                }
                stand_in => {
                    beyond.push((y, stand_in.map(|row| (row - top) as isize)));
                    y += 1;
                }
            }
        }
        for (plane, carried) in band[..self.planes].iter_mut().zip(&mut self.carried) {
            for &(y, stand_in) in &beyond {
                match stand_in {
                    Some(from) => plane.copy_row(from, y),
                    None => plane.padded_mut(y..y + 1).fill(0),
                }
            }
            carried.clear();
            carried.extend_from_slice(plane.padded_mut(end - 2 * halo..end));
        }
        self.next_row += rows as i64;
        Ok(())
    }

    /// Fills some rows of a band from the raster's rows from `first` on.
    fn read(&mut self, band: &mut Planes, rows: Range<isize>, first: u64) -> Result<()> {
        self.move_to(first)?;
        let margin_bits = 64 * band[0].view().margin();
        if self.columns.len() == self.raster.width {
            self.read_raster(band, rows.clone())?;
            for (plane, y) in each_row(self.planes, rows) {
                let row = band[plane].padded_mut(y..y + 1);
                row[..margin_bits / 64].fill(0);
                bits::clear_from(row, margin_bits + self.raster.width);
                for &(bit, column) in &self.stand_ins {
                    bits::put(row, bit, bits::get(row, margin_bits + column));
                }
            }
            return Ok(());
        }

        let kept = self.columns.start.saturating_sub(self.halo)
            ..self.raster.width.min(self.columns.end + self.halo);
        let mut top = rows.start;
        while top < rows.end {
            let count = self.read_scratch((rows.end - top) as u64)?;
            for (plane, y) in each_row(self.planes, top..top + count) {
                let (whole, row) = (
                    self.scratch[plane].view().row((y - top) as usize),
                    band[plane].padded_mut(y..y + 1),
                );
                row.fill(0);
                bits::copy(
                    whole,
                    kept.start,
                    row,
                    margin_bits + kept.start - self.columns.start,
                    kept.len(),
                );
                for &(bit, column) in &self.stand_ins {
                    bits::put(row, bit, bits::get(whole, column));
                }
            }
            top += count;
        }
        Ok(())
    }

    fn move_to(&mut self, row: u64) -> Result<()> {
        if self.position != row && self.raster.rows.skip_to(row)? {
            self.position = row;
        }
        while self.position < row {
            self.read_scratch(row - self.position)?;
        }
        Ok(())
    }

    /// Reads up to `most` whole rows, and says how many.
    fn read_scratch(&mut self, most: u64) -> Result<isize> {
        let width = self.raster.width;
        let rows = (SCRATCH_BYTES.div_ceil(8 * bits::words_for(width)) as u64).min(most) as usize;
        let mut scratch = std::mem::take(&mut self.scratch);
        scratch[..self.planes].iter_mut().for_each(|plane| plane.reshape(width, rows, 0));
        self.read_raster(&mut scratch, 0..rows as isize)?;
        self.scratch = scratch;
        Ok(rows as isize)
    }

    fn read_raster(&mut self, [cells, valid]: &mut Planes, rows: Range<isize>) -> Result<()> {
        let mut valid = (self.planes == 2).then(|| valid.rows_mut(rows.clone()));
        if let Some(all_valid) = valid.take_if(|_| !self.raster.has_nodata) {
            all_valid.into_rows().for_each(|row| row.fill(!0));
        }
        self.raster.rows.read(cells.rows_mut(rows.clone()), valid)?;
        self.position += rows.len() as u64;
        if self.position == self.raster.height && !std::mem::replace(&mut self.is_finished, true) {
            self.raster.rows.finish()?;
        }
        Ok(())
    }

    /// Puts the whole raster aside, since wrapping needs its last rows first.
    fn spool(&mut self) -> Result<()> {
        let has_nodata = self.raster.has_nodata && self.planes == 2;
        let mut spool = Spool::new(self.raster.width, has_nodata);
        while self.position < self.raster.height {
            for y in 0..self.read_scratch(self.raster.height - self.position)? as usize {
                let [cells, valid] = &self.scratch;
                spool.push(cells.view().row(y), has_nodata.then(|| valid.view().row(y)))?;
            }
        }
        self.raster.rows = Box::new(spool.into_rows()?);
        self.position = 0;
        Ok(())
    }
}

fn each_row(planes: usize, rows: Range<isize>) -> impl Iterator<Item = (usize, isize)> {
    (0..planes).flat_map(move |plane| rows.clone().map(move |y| (plane, y)))
}
