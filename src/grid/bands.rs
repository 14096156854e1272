//! Cuts a board into bands and fills in their halos: the one place that knows about seams,
//! regions and edge rules.

use std::ops::Range;

use super::{BitRows, BitView, Edge, Extent, Halo, Raster, bits};
use crate::error::Result;
use crate::workers;

/// The rows read at a time when they cannot go straight into a band.
const SCRATCH_BYTES: usize = 1 << 20;
const LARGE_BAND_BYTES: usize = 12 << 20;

/// A band's bits: its boards, and then its valid bits if those are wanted.
#[derive(Debug, Default)]
pub struct Planes {
    planes: Vec<BitRows>,
    has_valid: bool,
    /// The set cells again, if the source lists them. `[0, 0]` is the halo's first cell.
    pub points: Option<Vec<[u32; 2]>>,
}

impl Planes {
    pub fn boards(&self) -> Vec<BitView<'_>> {
        let boards = self.planes.len() - usize::from(self.has_valid);
        self.planes[..boards].iter().map(BitRows::view).collect()
    }

    pub fn valid(&self) -> Option<BitView<'_>> {
        self.planes.last().filter(|_| self.has_valid).map(BitRows::view)
    }

    /// The boards, and then the valid bits if there are any.
    pub fn into_planes(self) -> Vec<BitRows> {
        self.planes
    }

    fn reshape(
        &mut self,
        (boards, has_valid): (usize, bool),
        width: usize,
        height: usize,
        halo: Halo,
    ) -> Result<()> {
        self.has_valid = has_valid;
        self.planes.resize_with(boards + usize::from(has_valid), BitRows::default);
        self.planes.iter_mut().try_for_each(|plane| plane.reshape(width, height, halo))
    }
}

/// For each cell of a halo that lies beyond a board's sides: its bit in a padded row, and the
/// board's column that stands in for it.
#[derive(Debug, Default)]
pub struct StandIns {
    pairs: Vec<(usize, usize)>,
    margin_bits: usize,
    width: usize,
}

impl StandIns {
    /// For the halo of some columns of a board `width` wide.
    pub fn new(edge: Edge, width: usize, columns: &Range<usize>, halo: usize) -> Self {
        let margin_bits = 64 * bits::words_for(halo);
        let (left, right, halo) = (columns.start as i64, columns.end as i64, halo as i64);
        let pairs = (left - halo..0).chain(width as i64..right + halo).filter_map(|x| {
            Some(((margin_bits as i64 + x - left) as usize, edge.column(x, width as i64)? as usize))
        });
        Self { pairs: pairs.collect(), margin_bits, width }
    }

    /// Fills in both margins of a padded row that is as wide as the board.
    #[inline]
    pub fn fill(&self, row: &mut [u64]) {
        // A loop of one or two words, for which a call to `fill` would cost more.
        for word in 0..self.margin_bits / 64 {
            (row[word], row[row.len() - 1 - word]) = (0, 0);
        }
        row[(self.margin_bits + self.width) / 64] &= bits::low_mask(self.width % 64);
        for &(bit, column) in &self.pairs {
            row[bit / 64] |= u64::from(bits::get(row, self.margin_bits + column)) << (bit % 64);
        }
    }
}

pub struct Bands<'a> {
    raster: Raster<'a>,
    /// The row that the raster gives next.
    position: u64,
    is_finished: bool,
    /// The part of the raster that the bands cover.
    columns: Range<usize>,
    rows: Range<i64>,
    edge: Edge,
    halo: Halo,
    has_valid: bool,
    stand_ins: StandIns,
    /// The last rows of one band, which are the first of the band that starts at `carried_to`.
    carried: Planes,
    carried_to: Option<i64>,
    scratch: Planes,
}

impl<'a> Bands<'a> {
    /// `area` is a part of the raster, with at least one cell. Its top may lie outside under
    /// [`Edge::Wrap`], for which the raster must be able to seek. The halo is at least one column.
    pub fn new(
        mut raster: Raster<'a>,
        area: Extent,
        halo: Halo,
        edge: Edge,
        has_valid: bool,
    ) -> Self {
        let columns = area.x as usize..area.x as usize + area.width as usize;
        let stand_ins = StandIns::new(edge, raster.width, &columns, halo.columns);
        let kept = kept_columns(&columns, halo, raster.width);
        raster.rows.select_columns(
            stand_ins.pairs.iter().fold(kept, |all, &(_, x)| all.start.min(x)..all.end.max(x + 1)),
        );
        Self {
            raster,
            position: 0,
            is_finished: false,
            columns,
            rows: area.y..area.y + area.height as i64,
            edge,
            halo,
            has_valid,
            stand_ins,
            carried: Planes::default(),
            carried_to: None,
            scratch: Planes::default(),
        }
    }

    /// Makes `band` these rows of the area, with their halo. Unless the raster can seek, each band
    /// must start where the last one ended.
    pub fn fill(&mut self, band: &mut Planes, rows: Range<u64>) -> Result<()> {
        let (top, count) = (self.rows.start + rows.start as i64, (rows.end - rows.start) as usize);
        let (halo, width) = (self.halo.rows as isize, self.columns.len());
        let end = count as isize + halo;
        band.reshape(self.planes(), width, count, self.halo)?;
        let left = self.columns.start as i64 - self.halo.columns as i64;
        band.points = self.raster.rows.list(left, top - halo as i64..top + end as i64);
        let follows = self.carried_to == Some(top);
        for (plane, carried) in band.planes.iter_mut().zip(&mut self.carried.planes) {
            if follows {
                plane.padded_mut(-halo..halo).copy_from_slice(carried.padded_mut(-halo..halo));
            }
        }

        // The raster's rows come first, since those beyond it are copies of them.
        let height = self.raster.height as i64;
        let mut beyond = Vec::new();
        let mut y = if follows { halo } else { -halo };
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
        for plane in &mut band.planes {
            for &(y, stand_in) in &beyond {
                match stand_in {
                    // A halo as deep as many steps may reflect rows that the band does not hold.
                    // No step reads those.
                    Some(from) if (-halo..end).contains(&from) => plane.copy_row(from, y),
                    _ => plane.padded_mut(y..y + 1).fill(0),
                }
            }
        }

        self.carried_to = Some(top + count as i64).filter(|&next| next < self.rows.end);
        if self.carried_to.is_some() {
            self.carried.reshape(self.planes(), width, 0, self.halo)?;
            for (plane, carried) in band.planes.iter_mut().zip(&mut self.carried.planes) {
                let last = plane.padded_mut(end - 2 * halo..end);
                carried.padded_mut(-halo..halo).copy_from_slice(last);
            }
        }
        Ok(())
    }

    /// How many boards a band has, and whether it has valid bits.
    fn planes(&self) -> (usize, bool) {
        (self.raster.rules.len().max(1), self.has_valid)
    }

    /// Fills some rows of a band from the raster's rows from `first` on.
    fn read(&mut self, band: &mut Planes, rows: Range<isize>, first: u64) -> Result<()> {
        self.move_to(first)?;
        if self.columns.len() == self.raster.width {
            self.read_raster(band, rows.clone())?;
            for plane in &mut band.planes {
                let stride = plane.view().stride();
                let rows = plane.padded_mut(rows.clone()).chunks_exact_mut(stride);
                rows.for_each(|row| self.stand_ins.fill(row));
            }
            return Ok(());
        }

        let kept = kept_columns(&self.columns, self.halo, self.raster.width);
        let first_bit = self.stand_ins.margin_bits + kept.start - self.columns.start;
        let mut top = rows.start;
        while top < rows.end {
            let count = self.read_scratch((rows.end - top) as u64)?;
            for (plane, scratch) in band.planes.iter_mut().zip(&self.scratch.planes) {
                for y in top..top + count {
                    let whole = scratch.view().row((y - top) as usize);
                    let row = plane.padded_mut(y..y + 1);
                    row.fill(0);
                    bits::copy(whole, kept.start, row, first_bit, kept.len());
                    for &(bit, column) in &self.stand_ins.pairs {
                        bits::put(row, bit, bits::get(whole, column));
                    }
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
        // Enough for every thread to take a row, however wide.
        let rows = SCRATCH_BYTES.div_ceil(8 * bits::words_for(width)).max(workers::threads());
        let rows = (rows as u64).min(most) as usize;
        let mut scratch = std::mem::take(&mut self.scratch);
        scratch.reshape(self.planes(), width, rows, Halo::default())?;
        self.read_raster(&mut scratch, 0..rows as isize)?;
        self.scratch = scratch;
        Ok(rows as isize)
    }

    fn read_raster(&mut self, band: &mut Planes, rows: Range<isize>) -> Result<()> {
        let mut planes: Vec<_> =
            band.planes.iter_mut().map(|plane| plane.rows_mut(rows.clone())).collect();
        let mut valid = planes.pop_if(|_| self.has_valid);
        if let Some(mut all_valid) = valid.take_if(|_| !self.raster.has_nodata) {
            // Only a GPU's band is large enough to repay more threads.
            let threads = if rows.len() * all_valid.width() / 8 > LARGE_BAND_BYTES {
                workers::threads()
            } else {
                1
            };
            workers::map_on(
                threads,
                all_valid.chunks(rows.len().div_ceil(threads).max(1)),
                |run| {
                    run.into_rows().for_each(|row| row.fill(!0));
                },
            );
        }
        self.raster.rows.read_boards(&mut planes, valid)?;
        self.position += rows.len() as u64;
        if self.position == self.raster.height && !std::mem::replace(&mut self.is_finished, true) {
            self.raster.rows.finish()?;
        }
        Ok(())
    }
}

/// The columns and as much of their halo as lies on the board.
fn kept_columns(columns: &Range<usize>, halo: Halo, width: usize) -> Range<usize> {
    columns.start.saturating_sub(halo.columns)..width.min(columns.end + halo.columns)
}
