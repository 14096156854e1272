//! Packed rows put aside, to be read again from any row. Each starts on a word, so it is
//! read straight into its place.

use std::io::{BufReader, Read, Seek, SeekFrom};

use tempfile::SpooledTempFile;

use super::stacked::Stacked;
use crate::error::Result;
use crate::grid::{BitRows, Raster, RowSource, RowsMut, bits};
use crate::spill::{self, Spill};

/// The rows read at a time while a raster is put aside.
const BAND_BYTES: usize = 1 << 20;
const BUFFER_BYTES: usize = 1 << 16;

/// Takes the rows of a board whose height is not yet known.
pub struct RowSpill {
    spill: Spill,
    width: usize,
    height: u64,
    has_nodata: bool,
}

impl RowSpill {
    pub fn new(width: usize, has_nodata: bool) -> Self {
        Self { spill: Spill::new(spill::INPUT_BYTES), width, height: 0, has_nodata }
    }

    /// Adds a row. `valid` is given exactly when the spill has nodata.
    pub fn push(&mut self, cells: &[u64], valid: Option<&[u64]>) -> Result<()> {
        debug_assert_eq!(valid.is_some(), self.has_nodata);
        for row in std::iter::once(cells).chain(valid) {
            let bytes = bytemuck::cast_slice(&row[..bits::words_for(self.width)]);
            self.spill.write(bytes)?;
        }
        self.height += 1;
        Ok(())
    }

    /// The rows, ready to be read from the top.
    pub fn into_rows(self) -> Result<SpilledRows> {
        Ok(SpilledRows {
            file: BufReader::with_capacity(BUFFER_BYTES, self.spill.finish()?),
            row_bytes: bits::words_for(self.width) as u64 * 8,
            has_nodata: self.has_nodata,
        })
    }

    pub fn into_raster(self) -> Result<Raster<'static>> {
        let Self { width, height, has_nodata, .. } = self;
        Ok(Raster { has_nodata, ..Raster::plain(width, height, self.into_rows()?) })
    }
}

/// Reads a raster to its end, and has it give the same rows from spills, which can seek.
/// `progress` is told the share that is done.
pub fn put_aside(raster: &mut Raster<'_>, progress: impl Fn(f64)) -> Result<()> {
    let Raster { width, height, has_nodata, .. } = *raster;
    // The first board keeps the valid bits.
    let mut spills: Vec<_> = (0..raster.rules.len().max(1))
        .map(|board| RowSpill::new(width, has_nodata && board == 0))
        .collect();
    let mut planes = vec![BitRows::default(); spills.len() + usize::from(has_nodata)];
    let band = BAND_BYTES.div_ceil(8 * bits::words_for(width).max(1));
    for top in (0..height).step_by(band) {
        progress(top as f64 / height as f64);
        let count = (height - top).min(band as u64) as usize;
        planes.iter_mut().try_for_each(|plane| plane.reshape(width, count, 0))?;
        let mut boards: Vec<_> = planes.iter_mut().map(BitRows::inner_mut).collect();
        let valid = boards.pop_if(|_| has_nodata);
        raster.rows.read_boards(&mut boards, valid)?;
        for (spill, board) in spills.iter_mut().zip(&planes) {
            let valid = planes.last().filter(|_| spill.has_nodata).map(BitRows::view);
            (0..count).try_for_each(|y| {
                spill.push(board.view().row(y), valid.map(|valid| valid.row(y)))
            })?;
        }
    }
    raster.rows.finish()?;
    let sources = spills.into_iter().map(|spill| Ok(spill.into_raster()?.rows));
    raster.rows = Box::new(Stacked(sources.collect::<Result<_>>()?));
    Ok(())
}

/// The rows of a [`RowSpill`].
pub struct SpilledRows {
    file: BufReader<SpooledTempFile>,
    row_bytes: u64,
    has_nodata: bool,
}

impl RowSource for SpilledRows {
    fn skip_to(&mut self, row: u64) -> Result<bool> {
        let offset = row * self.row_bytes * (1 + u64::from(self.has_nodata));
        self.file.seek(SeekFrom::Start(offset)).map(|_| true).map_err(spill::failed)
    }

    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        mut valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        let mut cells = boards[0].reborrow();
        let height = cells.height();
        let read_row = |y: usize| {
            self.file.read_exact(bytemuck::cast_slice_mut(cells.row(y)))?;
            match &mut valid {
                Some(valid) => self.file.read_exact(bytemuck::cast_slice_mut(valid.row(y))),
                None if self.has_nodata => self.file.seek_relative(self.row_bytes as i64),
                None => Ok(()),
            }
        };
        (0..height).try_for_each(read_row).map_err(spill::failed)
    }
}
