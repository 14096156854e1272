//! A whole board in memory.

use super::{
    BitRows, BitView, Extent, PerPlane, Points, Raster, RowsMut, Targets, bits, check_size,
};
use crate::error::{Error, Result};
use crate::workers;

/// A board held in memory, at one bit per cell. Row 0 is the top.
///
/// ```
/// let mut board = bitsweep::Board::new(3, 1)?;
/// board.set(1, 0, true);
/// assert_eq!(bitsweep::count(&board)?.values(), [1, 0, 1]);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Board {
    /// Has an empty halo of one cell, so that 3×3 jobs can read it without a copy.
    cells: BitRows,
}

impl Board {
    /// Creates an empty board.
    ///
    /// # Errors
    /// If the board exceeds the size limits, or does not fit in memory.
    pub fn new(width: usize, height: usize) -> Result<Self> {
        check_size(width as u128, height as u128).map_err(Error::options)?;
        // `vec![0; n]` is free until touched, but aborts on failure, so try the allocation first.
        let bytes = usize::try_from(BitRows::bytes(width, height, 1)).unwrap_or(usize::MAX);
        Vec::<u8>::new().try_reserve_exact(bytes).map_err(|_| {
            Error::options(format_args!("a board of {width} × {height} does not fit in memory"))
        })?;
        Ok(Self { cells: BitRows::new(width, height, 1) })
    }

    /// Creates a board from its rows, top first.
    ///
    /// # Errors
    /// If the rows differ in length.
    pub fn from_rows<R: AsRef<[bool]> + Sync>(rows: &[R]) -> Result<Self> {
        let width = rows.first().map_or(0, |row| row.as_ref().len());
        if let Some(y) = rows.iter().position(|row| row.as_ref().len() != width) {
            let cause = format!("has {} cells, but row 0 has {width}", rows[y].as_ref().len());
            return Err(Error::input(format_args!("row {y}"), cause));
        }
        Self::from_packed(width, rows.len(), |y, row| {
            bits::pack_nonzero(bytemuck::cast_slice(rows[y].as_ref()), row);
        })
    }

    /// Creates a board from one byte per cell, row by row. A cell is set where its byte is not 0.
    ///
    /// # Errors
    /// If there are not `width × height` bytes.
    pub fn from_bytes(width: usize, height: usize, bytes: &[u8]) -> Result<Self> {
        if width.checked_mul(height) != Some(bytes.len()) {
            let place = format!("a board of {width} × {height}");
            return Err(Error::input(place, format_args!("got {} bytes", bytes.len())));
        }
        Self::from_packed(width, height, |y, row| {
            bits::pack_nonzero(&bytes[y * width..][..width], row);
        })
    }

    /// Creates a board from one bit per cell. Column `x` of row `y` is bit `x % 8` of byte `y *
    /// bytes_per_row + x / 8`, as in a [`GpuBoard`](crate::GpuBoard). Bits past the width are
    /// ignored.
    ///
    /// ```
    /// use bitsweep::Board;
    ///
    /// let board = Board::from_bits(3, 2, &[0b011, 0b100], 1)?;
    /// assert_eq!(board, Board::from_rows(&[[true, true, false], [false, false, true]])?);
    /// assert_eq!(board.to_bits(2), [0b011, 0, 0b100, 0]);
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a row's bytes cannot hold its cells, or there are not `bytes_per_row × height` bytes.
    pub fn from_bits(
        width: usize,
        height: usize,
        bits: &[u8],
        bytes_per_row: usize,
    ) -> Result<Self> {
        let place = format!("a board of {width} × {height}");
        let used = width.div_ceil(8);
        if bytes_per_row < used {
            let cause = format_args!("a row takes {used} bytes, not {bytes_per_row}");
            return Err(Error::input(place, cause));
        }
        if bytes_per_row.checked_mul(height) != Some(bits.len()) {
            let cause = format_args!("got {} bytes, for rows of {bytes_per_row}", bits.len());
            return Err(Error::input(place, cause));
        }
        Self::from_packed(width, height, |y, row| {
            bytemuck::cast_slice_mut(row)[..used]
                .copy_from_slice(&bits[y * bytes_per_row..][..used]);
        })
    }

    /// Returns the cells in the layout of [`Self::from_bits`], with each row padded with zeros.
    ///
    /// # Panics
    /// If a row's bytes cannot hold its cells.
    pub fn to_bits(&self, bytes_per_row: usize) -> Vec<u8> {
        let used = self.width().div_ceil(8);
        assert!(bytes_per_row >= used, "a row takes {used} bytes, not {bytes_per_row}");
        let mut bits = vec![0; bytes_per_row * self.height()];
        for (y, row) in bits.chunks_mut(bytes_per_row.max(1)).enumerate() {
            row[..used].copy_from_slice(&bytemuck::cast_slice(self.view().row(y))[..used]);
        }
        bits
    }

    /// Calls `pack` for each row, in parallel. It may leave the bits past the width arbitrary.
    pub(crate) fn from_packed(
        width: usize,
        height: usize,
        pack: impl Fn(usize, &mut [u64]) + Sync + Send,
    ) -> Result<Self> {
        let mut board = Self::new(width, height)?;
        let task_rows = (1_usize << 22).div_ceil(width.max(64));
        let mut rows = board.cells.inner_mut();
        workers::map(rows.chunks(task_rows).into_iter().enumerate(), |(index, mut chunk)| {
            for y in 0..chunk.height() {
                pack(index * task_rows + y, chunk.row(y));
                bits::clear_from(chunk.row(y), width);
            }
        });
        Ok(board)
    }

    /// Reads a raster to its end. Cells without data are empty.
    pub(crate) fn from_raster(mut raster: Raster<'_>) -> Result<Self> {
        let height = usize::try_from(raster.height).unwrap_or(usize::MAX);
        let mut board = Self::new(raster.width, height)?;
        raster.rows.read(0, Targets::single(board.cells.inner_mut()))?;
        raster.rows.finish()?;
        let mut rows = board.cells.inner_mut();
        (0..height).for_each(|y| bits::clear_from(rows.row(y), raster.width));
        Ok(board)
    }

    /// Returns the number of columns.
    pub fn width(&self) -> usize {
        self.view().width()
    }

    /// Returns the number of rows.
    pub fn height(&self) -> usize {
        self.view().height()
    }

    /// Whether the cell in column `x` of row `y` is set. Cells outside the board are empty.
    pub fn get(&self, x: usize, y: usize) -> bool {
        x < self.width() && y < self.height() && bits::get(self.view().row(y), x)
    }

    /// Sets or clears the cell in column `x` of row `y`.
    ///
    /// # Panics
    /// If the cell is outside the board.
    pub fn set(&mut self, x: usize, y: usize, set: bool) {
        assert!(x < self.width() && y < self.height(), "({x}, {y}) is outside the board");
        bits::put(self.cells.inner_mut().row(y), x, set);
    }

    /// Copies `rows` into the board, starting at row `top`.
    pub(crate) fn put_rows(&mut self, top: usize, rows: BitView<'_>) {
        let mut targets = self.cells.rows_mut(top as isize..(top + rows.height()) as isize);
        for y in 0..rows.height() {
            targets.row(y).copy_from_slice(rows.row(y));
            bits::clear_from(targets.row(y), rows.width());
        }
    }

    /// Rasterizes the points within `frame`. Returns the board and the number of repeated points.
    pub(crate) fn from_points(points: &Points, frame: Extent) -> Result<(Self, usize)> {
        let (width, height) = (frame.width as usize, frame.height as usize);
        // Each thread fills its own board, as long as the boards take less memory than the points.
        let max_boards = 16 * points.len() as u64 / BitRows::bytes(width, height, 1);
        let threads = workers::threads().min(max_boards as usize).min(points.len() >> 16).max(1);
        let chunks: Vec<_> = points.chunks().collect();
        let per_thread = chunks.len().div_ceil(threads);
        let boards = workers::map(chunks.chunks(per_thread.max(1)), |chunks| {
            let mut board = Self::new(width, height)?;
            let mut inside = 0;
            let mut rows = board.cells.inner_mut();
            for chunk in chunks {
                for [x, y] in chunk.iter().filter_map(|&point| frame.locate(point)) {
                    rows.row(y as usize)[x as usize / 64] |= 1 << (x % 64);
                    inside += 1;
                }
            }
            Ok((board, inside))
        });
        let mut boards = boards.into_iter();
        let (mut board, mut inside) =
            boards.next().unwrap_or_else(|| Ok((Self::new(width, height)?, 0)))?;
        let words = board.cells.padded_mut(0..height as isize);
        for result in boards {
            let (other, more) = result?;
            words.iter_mut().zip(other.view().onward(0)).for_each(|(word, other)| *word |= other);
            inside += more;
        }
        let repeats = inside - bits::count(words, 0..64 * words.len()) as usize;
        Ok((board, repeats))
    }

    /// The bits past the width must stay clear.
    pub(crate) fn rows_mut(&mut self) -> RowsMut<'_> {
        self.cells.inner_mut()
    }

    pub(crate) fn view(&self) -> BitView<'_> {
        self.cells.view()
    }

    /// Streams an owned or a borrowed board.
    pub(crate) fn raster<'a>(board: impl std::borrow::Borrow<Self> + Send + 'a) -> Raster<'a> {
        let (width, height) = (board.borrow().width(), board.borrow().height());
        Raster::plain(width, height as u64, move |top, targets: Targets<'_>| {
            targets.copy_from(&PerPlane::single(board.borrow().view()), top);
            Ok(())
        })
    }
}
