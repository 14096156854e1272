//! Boards that lie in the caller's memory, one value a cell.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::input::{Cells, Input};
use crate::error::{Error, Result};
use crate::grid::{Raster, RowSource, RowsMut, bits, check_size};
use crate::prefetch::{PREFETCH_BYTES, prefetch};
use crate::workers;

/// What one thread packs at a time. It is still in the cache for a second pass, for nodata.
const PIECE_BYTES: usize = 1 << 19;
/// The same for an array stored by columns, which is read in runs this long.
const PIECE_ROWS: usize = 1024;

/// A value that an [`Array`] can hold. Numbers are set unless they are 0 or NaN.
pub trait Element: Copy + PartialEq + Send + Sync {
    /// Whether some values differ from themselves. A share leaves those cells out.
    const HAS_NAN: bool = false;

    /// Whether a cell with this value is set. It is called for every cell, so mark it `#[inline]`.
    fn is_set(self) -> bool;
}

macro_rules! elements {
    ($($type:ty),+: has_nan = $has_nan:expr, |$value:ident| $is_set:expr) => {$(
        impl Element for $type {
            const HAS_NAN: bool = $has_nan;

            #[inline(always)]
            fn is_set(self) -> bool {
                let $value = self;
                $is_set
            }
        }
    )+};
}

elements!(bool: has_nan = false, |value| value);
elements!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize: has_nan = false, |value| value != 0);
elements!(f32, f64: has_nan = true, |value| value.abs() > 0.0);

/// A board borrowed from a slice. A sweep packs it into bits a band at a time, on all threads,
/// and never copies it whole.
///
/// ```
/// use bitsweep::Array;
///
/// let cover = [0.5, 0.0, -9999.0, 1.0, f32::NAN, 0.0];
/// let board = Array::new(3, 2, &cover)?.nodata(-9999.0);
/// assert_eq!(bitsweep::count(board)?.values(), [1, 2, u8::MAX, 1, 2, 0]);
///
/// let transposed = Array::strided(2, 3, &cover, [3, 1])?;
/// assert_eq!(bitsweep::count(transposed)?.values(), [1, 1, 3, 3, 0, 1]);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Array<'a, T> {
    values: &'a [T],
    width: usize,
    height: usize,
    /// The index of cell (0, 0).
    origin: usize,
    steps: [isize; 2],
    nodata: Option<T>,
}

impl<'a, T: Element> Array<'a, T> {
    /// A board whose rows lie end to end, top first.
    ///
    /// # Errors
    /// If there are not `width × height` values, or it is past the limits on size.
    pub fn new(width: usize, height: usize, values: &'a [T]) -> Result<Self> {
        if width.checked_mul(height) != Some(values.len()) {
            return Err(misfit(width, height, format_args!("got {} values", values.len())));
        }
        Self::strided(width, height, values, [1, width as isize])
    }

    /// A board in any order. `steps` are the distances in `values` from a cell to the one on its
    /// right, and to the one below it. They may be negative or 0. `values` starts at whichever
    /// corner of the board comes first in memory.
    ///
    /// # Errors
    /// If `values` ends before the last cell, or the board is past the limits on size.
    pub fn strided(
        width: usize,
        height: usize,
        values: &'a [T],
        steps: [isize; 2],
    ) -> Result<Self> {
        check_size(width as u128, height as u128).map_err(Error::options)?;
        let reaches = [(width, steps[0]), (height, steps[1])]
            .map(|(cells, step)| cells.saturating_sub(1) as i128 * step as i128);
        let needed = 1 + reaches[0].unsigned_abs() + reaches[1].unsigned_abs();
        if width.min(height) > 0 && needed > values.len() as u128 {
            let cause = format!("steps of {steps:?} need {needed} values, not {}", values.len());
            return Err(misfit(width, height, cause));
        }
        let origin = -(reaches[0].min(0) + reaches[1].min(0)) as usize;
        Ok(Self { values, width, height, origin, steps, nodata: None })
    }

    /// Says that cells with this value have no data. NaN stands for every NaN.
    #[must_use]
    pub fn nodata(self, value: T) -> Self {
        Self { nodata: Some(value), ..self }
    }

    /// Whether going down a column is the shorter way through memory.
    fn is_by_columns(&self) -> bool {
        let [across, down] = self.steps.map(isize::unsigned_abs);
        (1..across).contains(&down)
    }

    /// Fills in the rows from `top` on.
    fn pack(&self, top: usize, cells: RowsMut<'_>, valid: Option<RowsMut<'_>>, skips_nan: bool) {
        let Some(nodata) = self.nodata else {
            valid.into_iter().for_each(|valid| self.mark(top, valid, |value| !is_nan(value)));
            return self.mark(top, cells, T::is_set);
        };
        let any_nan = skips_nan || is_nan(nodata);
        let has_data = move |value: T| (value != nodata) & !(any_nan & is_nan(value));
        self.mark(top, cells, move |value| value.is_set() & has_data(value));
        if let Some(valid) = valid {
            self.mark(top, valid, has_data);
        }
    }

    fn mark(&self, top: usize, rows: RowsMut<'_>, test: impl Fn(T) -> bool + Copy) {
        if self.is_by_columns() {
            dispatch!(Level::new(), _ => self.mark_by_columns(top, rows, test));
        } else {
            dispatch!(Level::new(), simd => self.mark_by_rows(simd, top, rows, test));
        }
    }

    #[inline(always)]
    fn mark_by_rows<S: Simd>(
        &self,
        simd: S,
        top: usize,
        rows: RowsMut<'_>,
        test: impl Fn(T) -> bool,
    ) {
        let note = |byte: &mut u8, value| *byte = u8::from(test(value));
        let whole_words = if self.steps[0] == 1 { self.width / 64 } else { 0 };
        for (y, row) in (top..).zip(rows.into_rows()) {
            // A loop of its own, with a constant length, keeps the bytes in registers.
            let (runs, _) = self.values[self.index(0, y)..][..64 * whole_words].as_chunks::<64>();
            for (word, run) in row.iter_mut().zip(runs) {
                for line in 0..size_of::<T>() {
                    prefetch(simd, run, (PREFETCH_BYTES + 64 * line) / size_of::<T>());
                }
                *word = bits::word_where(simd, run, &test);
            }
            for left in (64 * whole_words..self.width).step_by(64) {
                let (mut passed, count) = ([0; 64], (self.width - left).min(64));
                self.visit(self.index(left, y), self.steps[0], &mut passed[..count], note);
                row[left / 64] = bits::nonzero_word(simd, &passed);
            }
        }
    }

    /// Each of 64 columns adds its bit to one word of every row.
    #[inline(always)]
    fn mark_by_columns(&self, top: usize, mut rows: RowsMut<'_>, test: impl Fn(T) -> bool) {
        let mut words = vec![0_u64; rows.height()];
        for left in (0..self.width).step_by(64) {
            for bit in 0..(self.width - left).min(64) {
                let add = |word: &mut u64, value| *word |= u64::from(test(value)) << bit;
                self.visit(self.index(left + bit, top), self.steps[1], &mut words, add);
            }
            for (y, word) in words.iter_mut().enumerate() {
                rows.row(y)[left / 64] = std::mem::take(word);
            }
        }
    }

    /// Pairs each slot with a value, from index `first` on and `step` apart.
    #[inline(always)]
    fn visit<U>(&self, first: usize, step: isize, slots: &mut [U], take: impl Fn(&mut U, T)) {
        if step == 1 {
            let values = &self.values[first..][..slots.len()];
            for (slot, &value) in slots.iter_mut().zip(values) {
                take(slot, value);
            }
        } else if step == -1 {
            let values = &self.values[first + 1 - slots.len()..=first];
            for (slot, &value) in slots.iter_mut().zip(values.iter().rev()) {
                take(slot, value);
            }
        } else {
            for (offset, slot) in slots.iter_mut().enumerate() {
                take(slot, self.values[first.wrapping_add_signed(offset as isize * step)]);
            }
        }
    }

    #[inline(always)]
    fn index(&self, x: usize, y: usize) -> usize {
        self.origin.wrapping_add_signed(x as isize * self.steps[0] + y as isize * self.steps[1])
    }
}

#[inline(always)]
fn is_nan<T: PartialEq>(value: T) -> bool {
    value.ne(&value)
}

fn misfit(width: usize, height: usize, cause: impl std::fmt::Display) -> Error {
    Error::input(format_args!("an array of {width} × {height}"), cause)
}

impl<T> std::fmt::Debug for Array<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Array({} × {}, steps: {:?})", self.width, self.height, self.steps)
    }
}

impl<'a, T: Element> From<Array<'a, T>> for Input<'a> {
    fn from(array: Array<'a, T>) -> Self {
        let raster = Raster {
            has_nodata: array.nodata.is_some(),
            ..Raster::plain(
                array.width,
                array.height as u64,
                ArrayRows { array, skips_nan: false, next: 0 },
            )
        };
        Self::new("board", Cells::Raster(raster))
    }
}

struct ArrayRows<'a, T> {
    array: Array<'a, T>,
    skips_nan: bool,
    next: usize,
}

impl<T: Element> RowSource for ArrayRows<'_, T> {
    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        mut valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        let mut cells = boards[0].reborrow();
        let (array, top) = (&self.array, self.next);
        self.next += cells.height();
        if array.width == 0 {
            return Ok(());
        }
        let mut step = PIECE_BYTES.div_ceil(array.width.saturating_mul(size_of::<T>()).max(64));
        if array.is_by_columns() {
            step = step.max(cells.height().div_ceil(workers::threads()).min(PIECE_ROWS));
        }
        let mut valid = valid.iter_mut().flat_map(|valid| valid.chunks(step));
        let pieces = (top..).step_by(step).zip(cells.chunks(step));
        let pieces = pieces.map(|(top, cells)| (top, cells, valid.next()));
        workers::map(pieces, |(top, cells, valid)| array.pack(top, cells, valid, self.skips_nan));
        Ok(())
    }

    fn leave_out_nan(&mut self) -> bool {
        self.skips_nan = true;
        T::HAS_NAN
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.next = row as usize;
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Board, Edge, Extent, Sweep, Window};

    /// Values from `choices`, with no period that a stride could hide behind.
    fn scattered<T: Copy>(choices: &[T], length: usize) -> Vec<T> {
        (0..length).map(|index| choices[(index * index % 8191) % choices.len()]).collect()
    }

    fn cells_of<T: Element>(array: Array<'_, T>) -> Vec<u8> {
        let itself = Window::new(0).unwrap().include_center(true);
        Sweep::count(itself).grid(array).unwrap().into_values()
    }

    #[test]
    fn every_order_gives_each_cell_its_own_value() {
        for (width, height) in [(1, 1), (63, 2), (64, 65), (129, 7), (3, 200), (300, 1100)] {
            let values = scattered(&[0_i32, 1, -7, 256, 0], 6 * width * height + 5 * height);
            let (w, h) = (width as isize, height as isize);
            let orders = [[1, w], [1, w + 5], [2, 3 * w], [h, 1], [3 * h, 2], [0, 1], [1, 0]];
            for [across, down] in orders {
                for signs in [[1, 1], [-1, 1], [1, -1], [-1, -1]] {
                    let steps = [across * signs[0], down * signs[1]];
                    let expected = |cell: isize| {
                        let x = if signs[0] > 0 { cell % w } else { w - 1 - cell % w };
                        let y = if signs[1] > 0 { cell / w } else { h - 1 - cell / w };
                        match values[(x * across + y * down) as usize] {
                            -7 => u8::MAX,
                            value => u8::from(value != 0),
                        }
                    };
                    let array = Array::strided(width, height, &values, steps).unwrap().nodata(-7);
                    let is_right = cells_of(array).into_iter().eq((0..w * h).map(expected));
                    assert!(is_right, "{array:?}");
                }
            }
        }
    }

    #[test]
    fn a_share_leaves_out_nan() {
        let array = Array::new(4, 1, &[0.0, 1.0, f32::NAN, -9.0]).unwrap();
        let percent = Sweep::count(Window::default().include_center(true).percent(true));
        assert_eq!(percent.grid::<u8>(array).unwrap().values(), [50, 50, 255, 100]);
        assert_eq!(percent.grid::<u8>(array.nodata(-9.0)).unwrap().values(), [50, 50, 255, 255]);
    }

    #[test]
    fn nan_is_never_set_and_may_be_nodata() {
        let values = [0.0, -0.0, f64::NAN, -f64::NAN, f64::NEG_INFINITY, 5e-324].repeat(12);
        let array = Array::new(72, 1, &values).unwrap();
        assert_eq!(cells_of(array), [0, 0, 0, 0, 1, 1].repeat(12));
        assert_eq!(cells_of(array.nodata(f64::NAN)), [0, 0, 255, 255, 1, 1].repeat(12));
        assert_eq!(cells_of(array.nodata(0.0)), [255, 255, 0, 0, 1, 1].repeat(12));
    }

    #[test]
    fn regions_and_wrapping_skip_to_their_rows() {
        let values = scattered(&[0_u8, 1, 200], 150 * 90);
        let array = Array::new(150, 90, &values).unwrap();
        let board = Board::from_bytes(150, 90, &values).unwrap();
        let sweep = Sweep::count(Window::new(3).unwrap().edge(Edge::Wrap)).memory(4096);
        for sweep in [sweep.clone(), sweep.region(Extent::new(70, 40, 80, 50))] {
            assert_eq!(sweep.grid::<u8>(array).unwrap(), sweep.grid(&board).unwrap());
        }
    }

    #[test]
    fn a_slice_that_does_not_fit_is_refused() {
        let message = |array: Result<Array<'_, bool>>| array.unwrap_err().to_string();
        assert_eq!(message(Array::new(2, 2, &[true; 5])), "an array of 2 × 2: got 5 values");
        assert_eq!(
            message(Array::strided(2, 2, &[true; 4], [-1, 3])),
            "an array of 2 × 2: steps of [-1, 3] need 5 values, not 4"
        );
        assert!(Array::strided(3, 3, &[true], [isize::MIN, isize::MAX]).is_err());
        assert!(message(Array::strided(usize::MAX, 1, &[true], [0, 0])).contains("limit"));
        for (width, height) in [(0, 0), (0, 3), (3, 0)] {
            let array = Array::<bool>::strided(width, height, &[], [-1, -9]).unwrap();
            assert!(cells_of(array).is_empty());
        }
    }
}
