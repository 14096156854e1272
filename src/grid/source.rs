//! A board that is read row by row.

use std::ops::Range;

use super::{Edge, GeoTags, Halo, PlaneRect, Targets, bits};
use crate::error::Result;
use crate::workers;

/// The size of a buffer for rows that cannot be read directly into a band.
const SCRATCH_BYTES: usize = 1 << 20;
const LARGE_BAND_BYTES: usize = 12 << 20;

/// Supplies a board's rows. To wrap one in another, use `input::Wrapped`.
pub trait RowSource: Send {
    /// Fills the rows from `top` on, of one board for each of the [`Raster`]'s rules. It overwrites
    /// every word, and the bits past the width are arbitrary.
    ///
    /// The valid plane gets a 1 for each cell that has data. It is passed only if the [`Raster`]
    /// has nodata and the job needs it. A cell without data is never set.
    fn read(&mut self, top: u64, targets: Targets<'_>) -> Result<()>;

    /// Whether `top` may be any row. If not, each read must start where the previous one ended.
    fn can_seek(&self) -> bool {
        true
    }

    /// Declares that only these columns are needed from now on. Reads still take whole rows, but
    /// may leave the other words unchanged.
    fn select_columns(&mut self, _columns: Range<usize>) {}

    /// Treats NaN as no data from now on, not as an empty cell. Returns whether the source can hold
    /// NaN, in which case it fills `valid`.
    fn leave_out_nan(&mut self) -> bool {
        false
    }

    /// If the source is a list of points, returns those in `rows`, relative to column `left` of the
    /// first row. No point lies outside a band and its halo.
    fn list(&self, _left: i64, _rows: Range<i64>) -> Option<Vec<[u32; 2]>> {
        None
    }

    /// Checks what follows the last row, and adds the final notes. It is not called if the last row
    /// is not read.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// A source that needs only [`RowSource::read`] can be a closure.
impl<F: FnMut(u64, Targets<'_>) -> Result<()> + Send> RowSource for F {
    fn read(&mut self, top: u64, targets: Targets<'_>) -> Result<()> {
        self(top, targets)
    }
}

/// A board of known size, not yet read.
pub struct Raster<'a> {
    pub width: usize,
    pub height: u64,
    pub has_nodata: bool,
    /// Whether the file declares 0 as nodata, although the zeros may be a mask's empty cells.
    pub declares_zero: bool,
    pub geo: Option<GeoTags>,
    /// The text of each `--set` rule. There is one board for each, or one board if this is empty.
    pub rules: Vec<String>,
    pub rows: Box<dyn RowSource + 'a>,
}

/// The header of a Golly RLE file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RleHeader {
    /// Such as `B3/S23`, without the grid that may follow a colon.
    pub rule: Option<String>,
    /// If the grid is bounded: `Wrap` for a torus, and `Zero` for a plane.
    pub edge: Option<Edge>,
    /// On a plane without bounds, Golly's coordinates of the first cell.
    pub position: [i64; 2],
}

impl<'a> Raster<'a> {
    /// Treats NaN as no data even outside a map, as a share requires.
    pub fn leave_out_nan(&mut self) {
        self.has_nodata |= self.rows.leave_out_nan();
    }

    /// A raster with no nodata and no georeferencing.
    pub fn plain(width: usize, height: u64, rows: impl RowSource + 'a) -> Self {
        Self {
            width,
            height,
            has_nodata: false,
            declares_zero: false,
            geo: None,
            rules: Vec::new(),
            rows: Box::new(rows),
        }
    }
}

/// Reads any rows of a raster, or any later rows if it does not support seeking.
pub struct RasterReader<'a> {
    pub raster: Raster<'a>,
    /// The row after those that were read last.
    pub next: u64,
    is_finished: bool,
}

impl<'a> RasterReader<'a> {
    pub fn new(raster: Raster<'a>) -> Self {
        Self { raster, next: 0, is_finished: false }
    }

    /// Like [`RowSource::read`], but also fills the valid plane of a raster without nodata, and
    /// finishes the source after its last row.
    pub fn read(&mut self, top: u64, mut targets: Targets<'_>) -> Result<()> {
        let mut skipped = PlaneRect::default();
        while self.next < top && !self.raster.rows.can_seek() {
            let rows = self.scratch_rows(top - self.next);
            skipped.reshape(&targets, self.raster.width, rows, Halo::default())?;
            self.read(self.next, skipped.rows_mut(0..rows))?;
        }
        let height = targets.height();
        if let Some(mut all_valid) = targets.valid.take_if(|_| !self.raster.has_nodata) {
            // Only a GPU's band is large enough to benefit from more threads.
            let is_large = height * all_valid.width() / 8 > LARGE_BAND_BYTES;
            let threads = if is_large { workers::threads() } else { 1 };
            let chunks = all_valid.chunks(height.div_ceil(threads).max(1));
            workers::map_on(threads, chunks, |chunk| {
                chunk.into_rows().for_each(|row| row.fill(!0))
            });
        }
        self.raster.rows.read(top, targets)?;
        self.next = top + height as u64;
        if self.next == self.raster.height && !std::mem::replace(&mut self.is_finished, true) {
            self.raster.rows.finish()?;
        }
        Ok(())
    }

    /// Returns how many of `max_rows` whole rows to read into a scratch buffer at a time.
    pub fn scratch_rows(&self, max_rows: u64) -> usize {
        let rows = SCRATCH_BYTES.div_ceil(8 * bits::words_for(self.raster.width));
        // At least one row for each thread, however wide the rows are.
        max_rows.min(rows.max(workers::threads()) as u64) as usize
    }
}
