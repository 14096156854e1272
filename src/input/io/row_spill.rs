//! Buffers packed rows so that they can be read again from any row.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use crate::error::Result;
use crate::grid::{Halo, PerPlane, PlaneRect, Raster, Targets, bits};
use crate::input::stacked;
use crate::spill::{self, Spill};

const BAND_BYTES: usize = 1 << 20;
const BUFFER_BYTES: usize = 1 << 16;

/// Collects the rows of a board whose height is not yet known.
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

    /// Adds a row. `valid` must be `Some` exactly if the spill has nodata.
    pub fn push(&mut self, cells: &[u64], valid: Option<&[u64]>) -> Result<()> {
        debug_assert_eq!(valid.is_some(), self.has_nodata);
        for row in std::iter::once(cells).chain(valid) {
            let bytes = bytemuck::cast_slice(&row[..bits::words_for(self.width)]);
            self.spill.write(bytes)?;
        }
        self.height += 1;
        Ok(())
    }

    pub fn into_raster(self) -> Result<Raster<'static>> {
        let Self { spill, width, height, has_nodata } = self;
        let mut file = BufReader::with_capacity(BUFFER_BYTES, spill.finish()?);
        let row_bytes = bits::words_for(width) as u64 * 8;
        // A seek empties the buffer, so consecutive reads avoid it.
        let mut next_row = None;
        let mut read = move |top: u64, mut targets: Targets<'_>| -> io::Result<()> {
            if next_row.take() != Some(top) {
                file.seek(SeekFrom::Start(top * row_bytes * (1 + u64::from(has_nodata))))?;
            }
            for y in 0..targets.height() {
                file.read_exact(bytemuck::cast_slice_mut(targets.boards[0].row(y)))?;
                match &mut targets.valid {
                    Some(valid) => file.read_exact(bytemuck::cast_slice_mut(valid.row(y)))?,
                    None if has_nodata => file.seek_relative(row_bytes as i64)?,
                    None => {}
                }
            }
            next_row = Some(top + targets.height() as u64);
            Ok(())
        };
        let rows = move |top, targets: Targets<'_>| read(top, targets).map_err(spill::failed);
        Ok(Raster { has_nodata, ..Raster::plain(width, height, rows) })
    }
}

/// Reads a raster to its end, and replaces its source with spills, which support seeking.
/// `progress` receives the fraction that is done, and can stop it.
pub fn make_seekable(raster: &mut Raster<'_>, progress: impl Fn(f64) -> Result<()>) -> Result<()> {
    let Raster { width, height, has_nodata, .. } = *raster;
    // The first board keeps the valid bits.
    let mut spills: Vec<_> = (0..raster.rules.len().max(1))
        .map(|board| RowSpill::new(width, has_nodata && board == 0))
        .collect();
    let mut planes = PlaneRect::default();
    let band = BAND_BYTES.div_ceil(8 * bits::words_for(width).max(1));
    for top in (0..height).step_by(band) {
        progress(top as f64 / height as f64)?;
        let count = (height - top).min(band as u64) as usize;
        planes.reshape(&PerPlane::of(raster), width, count, Halo::default())?;
        raster.rows.read(top, planes.rows_mut(0..count))?;
        let PerPlane { boards, mut valid } = planes.views();
        for (spill, board) in spills.iter_mut().zip(boards) {
            let valid = valid.take();
            (0..count)
                .try_for_each(|y| spill.push(board.row(y), valid.map(|valid| valid.row(y))))?;
        }
    }
    raster.rows.finish()?;
    let sources = spills.into_iter().map(|spill| Ok(spill.into_raster()?.rows));
    raster.rows = stacked(sources.collect::<Result<_>>()?);
    Ok(())
}
