//! The fast path for one bit per pixel, where a rule only maps 0 and 1 to set or empty.

use fearless_simd::{Level, dispatch};

use super::Observed;
use super::matcher::Matcher;
use crate::grid::{PerPlane, RowsMut, Targets, bits};

#[derive(Debug)]
pub struct Bilevel {
    /// The results for a stored 0 and a stored 1, repeated in every bit of a word.
    results: PerPlane<[u64; 2]>,
    /// What a 0 and a 1 add to [`Observed`]. `None` if neither can cause a note.
    observations: Option<[Observed; 2]>,
}

impl Bilevel {
    /// `None` if the format has more than two levels.
    pub fn new(matcher: &Matcher) -> Option<Self> {
        let format = &matcher.format;
        if format.pixel_bits() != 1 || format.colour_channels() != 1 || format.alpha.is_some() {
            return None;
        }
        let mut results = PerPlane::new(matcher.planes().boards.len(), true).map(|()| [0; 2]);
        let mut observed = [Observed::default(); 2];
        for (level, byte) in [0, 0xff].into_iter().enumerate() {
            for (result, &is_one) in results.zip(&matcher.uniform(&[byte], &mut observed[level])) {
                result[level] = u64::from(is_one).wrapping_neg();
            }
            observed[level].levels[level] = true;
        }
        let mut both = observed[0];
        both.merge(observed[1]);
        let observations = (both.second.is_some() || both.any_transparent).then_some(observed);
        Some(Self { results, observations })
    }

    pub fn classify(
        &self,
        bytes: &[u8],
        row_bytes: usize,
        mut targets: Targets<'_>,
        observed: &mut Observed,
    ) {
        if let Some(observations) = self.observations.filter(|_| observed.levels != [true; 2]) {
            let cells = &mut targets.boards[0];
            translate(bytes, row_bytes, [0, !0], cells);
            let width = cells.width();
            for y in 0..cells.height() {
                let ones = bits::count(cells.row(y), 0..width);
                if ones < width as u64 {
                    observed.merge(observations[0]);
                }
                if ones > 0 {
                    observed.merge(observations[1]);
                }
            }
        }
        for (rows, &results) in targets.zip(&self.results) {
            translate(bytes, row_bytes, results, rows);
        }
    }
}

/// Copies the bits, reverses their order within each byte and maps them, in one pass.
fn translate(bytes: &[u8], row_bytes: usize, results: [u64; 2], rows: &mut RowsMut<'_>) {
    #[inline(always)]
    fn run(bytes: &[u8], row_bytes: usize, [zero, one]: [u64; 2], rows: &mut RowsMut<'_>) {
        // Each output bit is `if stored bit { one } else { zero }`.
        let word = |bytes: [u8; 8]| u64::from_be_bytes(bytes).reverse_bits() & (zero ^ one) ^ zero;
        let mut top = 0;
        if (1..=8).contains(&row_bytes) {
            // Setting up the vector loop below would cost more than such a row.
            top = rows.height().saturating_sub(8);
            for (y, source) in bytes.windows(8).step_by(row_bytes).take(top).enumerate() {
                rows.row(y)[0] = word(std::array::from_fn(|index| source[index]));
            }
        }
        for y in top..rows.height() {
            // A row's last word may include bytes of the next row, since padding bits are ignored.
            let (whole, rest) = bytes[y * row_bytes..].as_chunks();
            let row = rows.row(y);
            for (target, &source) in row.iter_mut().zip(whole) {
                *target = word(source);
            }
            if let Some(last) = row.get_mut(whole.len()) {
                *last = word(std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0)));
            }
        }
    }
    dispatch!(Level::new(), _ => run(bytes, row_bytes, results, rows));
}
