//! The fast path for one bit a pixel, where a rule only maps 0 and 1 to set or empty.

use fearless_simd::{Level, dispatch};

use super::Observed;
use super::matcher::Matcher;
use crate::grid::{RowsMut, bits};
use crate::input::patch::{PerPlane, Targets};

#[derive(Debug)]
pub struct Bilevel {
    /// What a stored 0 and a stored 1 become, in every bit of a word.
    answers: PerPlane<[u64; 2]>,
    /// What a pixel of each level adds to [`Observed`]; `None` if neither can lead to a note.
    sightings: Option<[Observed; 2]>,
}

impl Bilevel {
    /// Asks the matcher about each level, if the format has only two.
    pub fn new(matcher: &Matcher) -> Option<Self> {
        let format = &matcher.format;
        if format.pixel_bits() != 1 || format.colour_channels() != 1 || format.alpha.is_some() {
            return None;
        }
        let mut answers = PerPlane::new(matcher.planes().boards.len(), true).map(|()| [0; 2]);
        let mut observed = [Observed::default(); 2];
        for (level, byte) in [0, 0xff].into_iter().enumerate() {
            for (answer, &is_one) in answers.with(&matcher.uniform(&[byte], &mut observed[level])) {
                answer[level] = u64::from(is_one).wrapping_neg();
            }
            observed[level].levels[level] = true;
        }
        let mut both = observed[0];
        both.merge(observed[1]);
        let sightings = (both.second.is_some() || both.any_transparent).then_some(observed);
        Some(Self { answers, sightings })
    }

    pub fn rows(
        &self,
        bytes: &[u8],
        row_bytes: usize,
        mut targets: Targets<'_>,
        observed: &mut Observed,
    ) {
        if let Some(sightings) = self.sightings.filter(|_| observed.levels != [true; 2]) {
            let cells = &mut targets.boards[0];
            translate(bytes, row_bytes, [0, !0], cells);
            let width = cells.width();
            for y in 0..cells.height() {
                let ones = bits::count(cells.row(y), 0..width);
                for (level, absent_at) in [width as u64, 0].into_iter().enumerate() {
                    if ones != absent_at {
                        observed.merge(sightings[level]);
                    }
                }
            }
        }
        for (rows, &answers) in targets.with(&self.answers) {
            translate(bytes, row_bytes, answers, rows);
        }
    }
}

/// Copies, reorders and maps the bits in one pass.
fn translate(bytes: &[u8], row_bytes: usize, answers: [u64; 2], rows: &mut RowsMut<'_>) {
    #[inline(always)]
    fn run(bytes: &[u8], row_bytes: usize, [zero, one]: [u64; 2], rows: &mut RowsMut<'_>) {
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
            // A row's last word may run on into the next row: the bits past the width may be anything.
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
    dispatch!(Level::new(), _ => run(bytes, row_bytes, answers, rows));
}
