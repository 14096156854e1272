//! A whole board in memory.

use super::{BitRows, BitView, Extent, Points, Raster, RowSource, RowsMut, bits, check_size};
use crate::error::{Error, Result};
use crate::workers;

/// A board held in memory, at one bit a cell. Row 0 is the top.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Board {
    /// With an empty halo one cell deep, so that the 3×3 jobs read it in place.
    cells: BitRows,
}

impl Board {
    /// An empty board.
    ///
    /// # Errors
    /// If it is past the limits on size, or memory cannot hold it.
    pub fn new(width: usize, height: usize) -> Result<Self> {
        check_size(width as u128, height as u128).map_err(Error::options)?;
        // Zeroed pages cost nothing until they are touched, but only a trial can fail gracefully.
        let bytes = usize::try_from(BitRows::bytes(width, height, 1)).unwrap_or(usize::MAX);
        Vec::<u8>::new().try_reserve_exact(bytes).map_err(|_| {
            Error::options(format_args!("a board of {width} × {height} does not fit in memory"))
        })?;
        Ok(Self { cells: BitRows::new(width, height, 1) })
    }

    /// A board from its rows, top first.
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

    /// A board from one byte a cell, row by row. A cell is set where its byte is not 0.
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

    /// A board from one bit a cell. Column `x` of row `y` is bit `x % 8` of byte
    /// `y * bytes_per_row + x / 8`, as in a [`GpuBoard`](crate::GpuBoard). Bits past the width are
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
        let (place, used) = (format!("a board of {width} × {height}"), width.div_ceil(8));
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

    /// Its cells as [`Self::from_bits`] takes them, with each row padded by zeros.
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

    /// Fills each row on all threads. `pack` may leave the bits past the width arbitrary.
    pub(crate) fn from_packed(
        width: usize,
        height: usize,
        pack: impl Fn(usize, &mut [u64]) + Sync + Send,
    ) -> Result<Self> {
        let mut board = Self::new(width, height)?;
        let step = (1_usize << 22).div_ceil(width.max(64));
        let mut rows = board.cells.inner_mut();
        workers::map(rows.chunks(step).into_iter().enumerate(), |(index, mut chunk)| {
            for y in 0..chunk.height() {
                pack(index * step + y, chunk.row(y));
                bits::clear_from(chunk.row(y), width);
            }
        });
        Ok(board)
    }

    /// Reads a raster to its end. Cells without data are empty.
    pub(crate) fn from_raster(mut raster: Raster<'_>) -> Result<Self> {
        let height = usize::try_from(raster.height).unwrap_or(usize::MAX);
        let mut board = Self::new(raster.width, height)?;
        raster.rows.read(board.cells.inner_mut(), None)?;
        raster.rows.finish()?;
        let mut rows = board.cells.inner_mut();
        for y in 0..height {
            bits::clear_from(rows.row(y), raster.width);
        }
        Ok(board)
    }

    /// How many columns.
    pub fn width(&self) -> usize {
        self.view().width()
    }

    /// How many rows.
    pub fn height(&self) -> usize {
        self.view().height()
    }

    /// Whether the cell in column `x` of row `y` is set. Beyond the edge is empty.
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

    /// Takes these rows, from row `top` on.
    pub(crate) fn put_rows(&mut self, top: usize, rows: BitView<'_>) {
        let mut targets = self.cells.rows_mut(top as isize..(top + rows.height()) as isize);
        for y in 0..rows.height() {
            targets.row(y).copy_from_slice(rows.row(y));
            bits::clear_from(targets.row(y), rows.width());
        }
    }

    /// The points within `frame`, which gives the board its size, and how many of them repeat.
    pub(crate) fn from_points(points: &Points, frame: Extent) -> Result<(Self, usize)> {
        let (width, height) = (frame.width as usize, frame.height as usize);
        // Each thread sets bits in a board of its own, while those take less room than the points.
        let affordable = 16 * points.len() as u64 / BitRows::bytes(width, height, 1);
        let pieces: Vec<_> = points.pieces().collect();
        let share = pieces
            .len()
            .div_ceil(workers::threads().min(affordable as usize).min(points.len() >> 16).max(1));
        let parts = workers::map(pieces.chunks(share.max(1)), |pieces| {
            let (mut board, mut inside) = (Self::new(width, height)?, 0);
            let mut rows = board.cells.inner_mut();
            for piece in pieces {
                for [x, y] in piece.iter().filter_map(|&point| frame.locate(point)) {
                    rows.row(y as usize)[x as usize / 64] |= 1 << (x % 64);
                    inside += 1;
                }
            }
            Ok((board, inside))
        });
        let mut parts = parts.into_iter();
        let (mut board, mut inside) =
            parts.next().unwrap_or_else(|| Ok((Self::new(width, height)?, 0)))?;
        let words = board.cells.padded_mut(0..height as isize);
        for part in parts {
            let (other, more) = part?;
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
        Raster::plain(width, height as u64, BoardRows { board, next: 0 })
    }
}

struct BoardRows<B> {
    board: B,
    next: usize,
}

impl<B: std::borrow::Borrow<Board> + Send> RowSource for BoardRows<B> {
    fn read_boards(&mut self, boards: &mut [RowsMut<'_>], _: Option<RowsMut<'_>>) -> Result<()> {
        let mut cells = boards[0].reborrow();
        let view = self.board.borrow().view();
        for y in 0..cells.height() {
            cells.row(y).copy_from_slice(view.row(self.next + y));
        }
        self.next += cells.height();
        Ok(())
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.next = row as usize;
        Ok(true)
    }
}
