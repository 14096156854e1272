//! Packed rows put aside, for inputs that cannot stream: in memory while few, then on disk.

use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};

use tempfile::SpooledTempFile;

use super::stacked::Stacked;
use crate::error::{Error, Result};
use crate::grid::{BitRows, Raster, RowSource, RowsMut, bits};

pub(super) const HELD_BYTES: usize = 16 << 20;
/// The rows read at a time while a raster is put aside.
const BAND_BYTES: usize = 1 << 20;
const BUFFER_BYTES: usize = 1 << 16;

pub(super) fn temporary_file_failed(cause: &io::Error) -> Error {
    let folder = std::env::temp_dir();
    Error::io(format_args!("a temporary file in {}", folder.display()), cause)
}

/// Takes the rows of a board whose height is not yet known.
pub struct Spool {
    file: BufWriter<SpooledTempFile>,
    width: usize,
    height: u64,
    has_nodata: bool,
}

impl Spool {
    pub fn new(width: usize, has_nodata: bool) -> Self {
        let file = BufWriter::with_capacity(BUFFER_BYTES, SpooledTempFile::new(HELD_BYTES));
        Self { file, width, height: 0, has_nodata }
    }

    /// Adds a row. `valid` is given exactly when the spool has nodata.
    pub fn push(&mut self, cells: &[u64], valid: Option<&[u64]>) -> Result<()> {
        debug_assert_eq!(valid.is_some(), self.has_nodata);
        for row in std::iter::once(cells).chain(valid) {
            let bytes = bytemuck::cast_slice(&row[..bits::words_for(self.width)]);
            self.file.write_all(bytes).map_err(|cause| temporary_file_failed(&cause))?;
        }
        self.height += 1;
        Ok(())
    }

    /// The rows, ready to be read from the top.
    pub fn into_rows(self) -> Result<SpooledRows> {
        let file = self.file.into_inner().map_err(|cause| temporary_file_failed(cause.error()))?;
        let mut rows = SpooledRows {
            file: BufReader::with_capacity(BUFFER_BYTES, file),
            row_bytes: bits::words_for(self.width) as u64 * 8,
            has_nodata: self.has_nodata,
        };
        rows.skip_to(0)?;
        Ok(rows)
    }

    pub fn into_raster(self) -> Result<Raster<'static>> {
        let Self { width, height, has_nodata, .. } = self;
        Ok(Raster {
            width,
            height,
            has_nodata,
            geo: None,
            rules: Vec::new(),
            rows: Box::new(self.into_rows()?),
        })
    }
}

/// Reads a raster to its end, and has it give the same rows from spools, which can seek.
/// `progress` is told the share that is done.
pub fn put_aside(raster: &mut Raster<'_>, progress: impl Fn(f64)) -> Result<()> {
    let Raster { width, height, has_nodata, .. } = *raster;
    // The first board keeps the valid bits.
    let mut spools: Vec<_> = (0..raster.rules.len().max(1))
        .map(|board| Spool::new(width, has_nodata && board == 0))
        .collect();
    let mut planes = vec![BitRows::default(); spools.len() + usize::from(has_nodata)];
    let band = BAND_BYTES.div_ceil(8 * bits::words_for(width).max(1));
    for top in (0..height).step_by(band) {
        progress(top as f64 / height as f64);
        let count = (height - top).min(band as u64) as usize;
        planes.iter_mut().try_for_each(|plane| plane.reshape(width, count, 0))?;
        let mut boards: Vec<_> = planes.iter_mut().map(BitRows::inner_mut).collect();
        let valid = boards.pop_if(|_| has_nodata);
        raster.rows.read_boards(&mut boards, valid)?;
        for (spool, board) in spools.iter_mut().zip(&planes) {
            let valid = planes.last().filter(|_| spool.has_nodata).map(BitRows::view);
            (0..count).try_for_each(|y| {
                spool.push(board.view().row(y), valid.map(|valid| valid.row(y)))
            })?;
        }
    }
    raster.rows.finish()?;
    let sources = spools.into_iter().map(|spool| Ok(spool.into_raster()?.rows));
    raster.rows = Box::new(Stacked(sources.collect::<Result<_>>()?));
    Ok(())
}

/// The rows of a [`Spool`].
pub struct SpooledRows {
    file: BufReader<SpooledTempFile>,
    row_bytes: u64,
    has_nodata: bool,
}

impl RowSource for SpooledRows {
    fn skip_to(&mut self, row: u64) -> Result<bool> {
        let offset = row * self.row_bytes * (1 + u64::from(self.has_nodata));
        self.file
            .seek(SeekFrom::Start(offset))
            .map(|_| true)
            .map_err(|cause| temporary_file_failed(&cause))
    }

    fn read(&mut self, mut cells: RowsMut<'_>, mut valid: Option<RowsMut<'_>>) -> Result<()> {
        let height = cells.height();
        let read_row = |y: usize| {
            self.file.read_exact(bytemuck::cast_slice_mut(cells.row(y)))?;
            match &mut valid {
                Some(valid) => self.file.read_exact(bytemuck::cast_slice_mut(valid.row(y))),
                None if self.has_nodata => self.file.seek_relative(self.row_bytes as i64),
                None => Ok(()),
            }
        };
        (0..height).try_for_each(read_row).map_err(|cause| temporary_file_failed(&cause))
    }
}
