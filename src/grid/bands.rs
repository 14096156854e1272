//! Cuts a board into bands and fills in their halos. Only this module handles the boundaries
//! between bands, regions and edge rules.

use std::ops::Range;

use super::{
    BitRows, BitView, Edge, Extent, Halo, PerPlane, PlaneRect, Raster, RasterReader, RowSource,
    Targets, bits,
};
use crate::error::Result;

/// A band's bit planes: its boards, and then, if requested, a plane of the cells that have data.
#[derive(Debug, Default)]
pub struct Planes {
    planes: PlaneRect,
    /// The set cells as a list too, if the source has one. `[0, 0]` is the halo's first cell.
    pub points: Option<Vec<[u32; 2]>>,
}

impl Planes {
    pub fn boards(&self) -> Vec<BitView<'_>> {
        self.planes.views().boards
    }

    pub fn valid(&self) -> Option<BitView<'_>> {
        self.planes.valid.as_ref().map(BitRows::view)
    }

    /// Returns the boards, and then the valid plane if there is one.
    pub fn into_planes(self) -> Vec<BitRows> {
        self.planes.boards.into_iter().chain(self.planes.valid).collect()
    }
}

/// Applies the edge rule to the halo cells beyond a board's left and right sides.
#[derive(Debug, Default)]
pub struct EdgeColumns {
    /// For each such cell: its bit in a padded row, and the board's column to copy it from.
    pairs: Vec<(usize, usize)>,
    margin_bits: usize,
    width: usize,
}

impl EdgeColumns {
    /// Covers a halo of `halo` cells around `columns`, on a board `width` cells wide.
    pub fn new(edge: Edge, width: usize, columns: &Range<usize>, halo: usize) -> Self {
        let margin_bits = 64 * bits::words_for(halo);
        let (left, right) = (columns.start as i64, columns.end as i64);
        let halo = halo as i64;
        let pairs = (left - halo..0).chain(width as i64..right + halo).filter_map(|x| {
            Some(((margin_bits as i64 + x - left) as usize, edge.column(x, width as i64)? as usize))
        });
        Self { pairs: pairs.collect(), margin_bits, width }
    }

    /// Fills in both margins of a padded row that is as wide as the board.
    #[inline]
    pub fn fill(&self, row: &mut [u64]) {
        // This is one or two words, for which a call to `fill` would cost more.
        for word in 0..self.margin_bits / 64 {
            (row[word], row[row.len() - 1 - word]) = (0, 0);
        }
        row[(self.margin_bits + self.width) / 64] &= bits::low_mask(self.width % 64);
        for &(bit, column) in &self.pairs {
            // row[bit] = board_row[column]
            row[bit / 64] |= u64::from(bits::get(row, self.margin_bits + column)) << (bit % 64);
        }
    }

    /// Sets the cell on each side of such a row.
    #[inline]
    pub fn set_adjacent(&self, row: &mut [u64]) {
        for bit in [self.margin_bits - 1, self.margin_bits + self.width] {
            row[bit / 64] |= 1 << (bit % 64);
        }
    }
}

/// Reads a raster as bands with halos.
pub struct Bands<'a> {
    reader: RasterReader<'a>,
    /// The region of the raster that the bands cover.
    columns: Range<usize>,
    rows: Range<i64>,
    edge: Edge,
    halo: Halo,
    /// Which planes each band has.
    requested: PerPlane<()>,
    edge_columns: EdgeColumns,
    /// The rows that the previous band shares with the band that starts at `carried_to`.
    carried: PlaneRect,
    carried_to: Option<i64>,
    scratch: PlaneRect,
}

impl<'a> Bands<'a> {
    /// `area` is a non-empty region of the raster. Under [`Edge::Wrap`] its top may lie outside,
    /// and the raster must support seeking. The halo is at least one column wide.
    pub fn new(raster: Raster<'a>, area: Extent, halo: Halo, edge: Edge, has_valid: bool) -> Self {
        let mut bands = Self {
            requested: PerPlane::new(raster.rules.len(), has_valid),
            reader: RasterReader::new(raster),
            columns: 0..0,
            rows: 0..0,
            edge,
            halo,
            edge_columns: EdgeColumns::default(),
            carried: PlaneRect::default(),
            carried_to: None,
            scratch: PlaneRect::default(),
        };
        bands.move_to(area);
        bands
    }

    /// Replaces the area. After any band has been read, the raster must support seeking.
    pub fn move_to(&mut self, area: Extent) {
        let raster = &mut self.reader.raster;
        self.columns = area.x as usize..area.x as usize + area.width as usize;
        self.rows = area.y..area.y + area.height as i64;
        self.carried_to = None;
        self.edge_columns =
            EdgeColumns::new(self.edge, raster.width, &self.columns, self.halo.columns);
        let needed = columns_with_halo(&self.columns, self.halo, raster.width);
        let pairs = self.edge_columns.pairs.iter();
        raster.rows.select_columns(
            pairs.fold(needed, |all, &(_, x)| all.start.min(x)..all.end.max(x + 1)),
        );
    }

    /// Reads `rows` of the area, and their halo, into `band`. If the raster does not support
    /// seeking, each band must start where the previous one ended.
    pub fn fill(&mut self, band: &mut Planes, rows: Range<u64>) -> Result<()> {
        let top = self.rows.start + rows.start as i64;
        let count = (rows.end - rows.start) as usize;
        let halo = self.halo.rows as isize;
        let width = self.columns.len();
        let end = count as isize + halo;
        band.planes.reshape(&self.requested, width, count, self.halo)?;
        let left = self.columns.start as i64 - self.halo.columns as i64;
        band.points = self.reader.raster.rows.list(left, top - halo as i64..top + end as i64);
        let follows = self.carried_to == Some(top);
        for (plane, carried) in band.planes.zip_mut(&mut self.carried) {
            if follows {
                plane.padded_mut(-halo..halo).copy_from_slice(carried.padded_mut(-halo..halo));
            }
        }

        // Read the raster's rows first, since rows beyond its edges are copies of them.
        let height = self.reader.raster.height as i64;
        let mut beyond = Vec::new();
        let mut y = if follows { halo } else { -halo };
        while y < end {
            let requested = top + y as i64;
            match self.edge.row(requested, height) {
                Some(row) if row == requested || self.edge == Edge::Wrap => {
                    let count = (height - row).min((end - y) as i64) as isize;
                    self.read(&mut band.planes, y..y + count, row as u64)?;
                    y += count;
                }
                stand_in => {
                    beyond.push((y, stand_in.map(|row| (row - top) as isize)));
                    y += 1;
                }
            }
        }
        for plane in band.planes.iter_mut() {
            for &(y, stand_in) in &beyond {
                match stand_in {
                    // A halo for many steps may reflect rows that the band does not hold. No step
                    // reads those rows.
                    Some(from) if (-halo..end).contains(&from) => plane.copy_row(from, y),
                    _ => plane.padded_mut(y..y + 1).fill(0),
                }
            }
        }

        self.carried_to = Some(top + count as i64).filter(|&next| next < self.rows.end);
        if self.carried_to.is_some() {
            self.carried.reshape(&self.requested, width, 0, self.halo)?;
            for (plane, carried) in band.planes.zip_mut(&mut self.carried) {
                let last = plane.padded_mut(end - 2 * halo..end);
                carried.padded_mut(-halo..halo).copy_from_slice(last);
            }
        }
        Ok(())
    }

    /// Fills `rows` of a band from the raster, starting at its row `first`.
    fn read(&mut self, band: &mut PlaneRect, rows: Range<isize>, first: u64) -> Result<()> {
        let width = self.reader.raster.width;
        if self.columns.len() == width {
            self.reader.read(first, band.map_mut(|plane| plane.rows_mut(rows.clone())))?;
            for plane in band.iter_mut() {
                let stride = plane.view().stride();
                let rows = plane.padded_mut(rows.clone()).chunks_exact_mut(stride);
                rows.for_each(|row| self.edge_columns.fill(row));
            }
            return Ok(());
        }

        let needed = columns_with_halo(&self.columns, self.halo, width);
        let first_bit = self.edge_columns.margin_bits + needed.start - self.columns.start;
        let mut top = rows.start;
        while top < rows.end {
            let count = self.reader.scratch_rows((rows.end - top) as u64);
            self.scratch.reshape(&self.requested, width, count, Halo::default())?;
            self.reader.read(first + (top - rows.start) as u64, self.scratch.rows_mut(0..count))?;
            for (plane, scratch) in band.zip(&self.scratch) {
                for y in top..top + count as isize {
                    let whole = scratch.view().row((y - top) as usize);
                    let row = plane.padded_mut(y..y + 1);
                    row.fill(0);
                    bits::copy(whole, needed.start, row, first_bit, needed.len());
                    for &(bit, column) in &self.edge_columns.pairs {
                        bits::put(row, bit, bits::get(whole, column));
                    }
                }
            }
            top += count as isize;
        }
        Ok(())
    }
}

impl<'a> Raster<'a> {
    /// Returns a non-empty region as a board of its own.
    pub fn cropped(self, area: Extent) -> Self {
        let Self { has_nodata, ref rules, .. } = self;
        let rules = rules.clone();
        let can_seek = self.rows.can_seek();
        let bands = Bands::new(self, area, Halo { columns: 1, rows: 0 }, Edge::Zero, has_nodata);
        let rows = CroppedRows { bands, band: Planes::default(), can_seek };
        Self { has_nodata, rules, ..Self::plain(area.width as usize, area.height as u64, rows) }
    }
}

struct CroppedRows<'a> {
    bands: Bands<'a>,
    band: Planes,
    can_seek: bool,
}

impl RowSource for CroppedRows<'_> {
    fn read(&mut self, top: u64, targets: Targets<'_>) -> Result<()> {
        self.bands.fill(&mut self.band, top..top + targets.height() as u64)?;
        targets.copy_from(&self.band.planes.views(), 0);
        Ok(())
    }

    fn can_seek(&self) -> bool {
        self.can_seek
    }
}

/// Returns `columns` extended by the halo, and clipped to the board.
fn columns_with_halo(columns: &Range<usize>, halo: Halo, width: usize) -> Range<usize> {
    columns.start.saturating_sub(halo.columns)..width.min(columns.end + halo.columns)
}
