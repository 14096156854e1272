//! One step of a rule within 3×3 cells, on bit planes. Twin of `shaders/rule/packed.wgsl`.
//!
//! A cell's outcome is a function of five bits: its own, and the four of its neighbours' count.
//! Any such function is an XOR of ANDs of those bits, so one formula serves every rule, with a
//! mask for each term that says whether the rule has it.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::out_of_line;
use super::planes::{Plane, StencilSums, count_vector, load, vectors};
use crate::engine::{Stencil, Step};
use crate::grid::{BitRows, BitView};

pub struct StencilRule {
    /// The neighbours alone. The tables know whether the cell itself counts.
    stencil: Stencil,
    is_life: bool,
    /// For each number of valid neighbours, up to all.
    formulas: Vec<Formula>,
    /// Whether the formulas differ.
    needs_valid: bool,
}

/// For each term, all ones or none: `[own][count]` is the AND of those bits of the two.
struct Formula([[u64; 9]; 2]);

impl Formula {
    fn new(terms: u32) -> Self {
        let mask = |term: usize| u64::from(terms >> term & 1).wrapping_neg();
        Self([0, 16].map(|own| std::array::from_fn(|count| mask(own + count))))
    }

    /// The terms that have these bits of the count, and any of the count's lowest and the cell's own.
    #[inline(always)]
    fn part<S: Simd>(&self, count: usize, own: S::u64s, one: S::u64s) -> S::u64s {
        let [empty, set] = &self.0;
        (own & set[count]) ^ empty[count] ^ (one & ((own & set[count + 1]) ^ empty[count + 1]))
    }

    #[inline(always)]
    fn apply<S: Simd>(
        &self,
        corners: bool,
        own: S::u64s,
        [one, two, four, eight]: [S::u64s; 4],
    ) -> S::u64s {
        let low = self.part::<S>(0, own, one) ^ (two & self.part::<S>(2, own, one));
        // The largest count, 4 or 8, has no other bit.
        let (top, largest) = if corners { (eight, 8) } else { (four, 4) };
        let outcome = low ^ (top & ((own & self.0[1][largest]) ^ self.0[0][largest]));
        if corners {
            outcome ^ (four & (self.part::<S>(4, own, one) ^ (two & self.part::<S>(6, own, one))))
        } else {
            outcome
        }
    }
}

impl StencilRule {
    pub fn new(step: &Step, stencil: Stencil) -> Self {
        let stencil = Stencil { center: false, ..stencil };
        Self {
            stencil,
            is_life: step.is_life(),
            formulas: (0..=stencil.cells()).map(|valid| Formula::new(step.terms(valid))).collect(),
            needs_valid: step.transition.needs_valid(),
        }
    }

    /// Writes these rows of the next board, as if every neighbour were valid.
    #[inline(never)]
    pub fn step<S: Simd>(
        &self,
        simd: S,
        cells: BitView<'_>,
        rows: Range<usize>,
        next: &mut BitRows,
    ) {
        let formula = &self.formulas[self.formulas.len() - 1];
        macro_rules! step_rows {
            ($corners:literal, |$own:ident, $counts:pat_param| $outcome:expr) => {
                out_of_line!(simd, {
                    let (stencil, mut sums) =
                        (Stencil { corners: $corners, center: false }, StencilSums::EMPTY);
                    sums.start(simd, stencil, cells, rows.start);
                    for y in rows {
                        let (row, target) =
                            (&cells.onward(y as isize)[cells.margin()..], next.onward_mut(y));
                        sums.count_row(
                            simd,
                            stencil,
                            cells,
                            y,
                            #[inline(always)]
                            |word, $counts| {
                                let $own = load(simd, row, word);
                                $outcome.store_slice(&mut target[word..word + S::u64s::LEN]);
                            },
                        );
                    }
                })
            };
        }
        match (self.is_life, self.stencil.corners) {
            (true, _) => step_rows!(true, |own, [one, two, four, _]| (one | own) & two & !four),
            (_, true) => step_rows!(true, |own, counts| formula.apply::<S>(true, own, counts)),
            (_, false) => step_rows!(false, |own, counts| formula.apply::<S>(false, own, counts)),
        }
    }

    /// The valid cells that have a neighbour that is not, row by row. Without nodata, those lie
    /// along the border.
    #[inline(never)]
    pub fn find_partial<S: Simd>(
        &self,
        simd: S,
        valid: BitView<'_>,
        has_nodata: bool,
    ) -> Vec<Partial> {
        let (mut partial, inside) = (Vec::new(), Plane::inside(valid.width()));
        let last = vectors::<S>(valid.width()).last().unwrap_or(0);
        out_of_line!(simd, {
            for y in (0..valid.height()).filter(|_| self.needs_valid) {
                let is_inner = !has_nodata && y > 0 && y + 1 < valid.height();
                for word in (0..=last).step_by(if is_inner { last.max(1) } else { S::u64s::LEN }) {
                    let counts = count_vector(simd, self.stencil, valid, y, word);
                    let own = load(simd, &valid.onward(y as isize)[valid.margin()..], word);
                    let mut left = own & inside.load(simd, word);
                    for neighbours in (0..self.formulas.len()).rev() {
                        let mut these = left;
                        for (bit, &plane) in counts.iter().enumerate() {
                            these &= if neighbours >> bit & 1 == 1 { plane } else { !plane };
                        }
                        if neighbours + 1 < self.formulas.len() && these.simd_eq(0).any_false() {
                            let mut cells = [0; 8];
                            these.store_slice(&mut cells[..S::u64s::LEN]);
                            partial.push(Partial { y, word, neighbours, cells });
                        }
                        left ^= these;
                        if left.simd_eq(0).all_true() {
                            break;
                        }
                    }
                }
            }
        });
        partial
    }

    /// Writes those cells again, each with the formula for its own number of valid neighbours.
    #[inline(never)]
    pub fn redo<S: Simd>(
        &self,
        simd: S,
        cells: BitView<'_>,
        partial: &[Partial],
        next: &mut BitRows,
    ) {
        out_of_line!(simd, {
            for &Partial { y, word, neighbours, cells: ref these } in partial {
                let counts = count_vector(simd, self.stencil, cells, y, word);
                let own = load(simd, &cells.onward(y as isize)[cells.margin()..], word);
                let target = &mut next.onward_mut(y)[word..word + S::u64s::LEN];
                let outcome =
                    self.formulas[neighbours].apply::<S>(self.stencil.corners, own, counts);
                let before = load(simd, target, 0);
                (before ^ (load(simd, these, 0) & (before ^ outcome))).store_slice(target);
            }
        });
    }
}

/// The cells of one vector that have so many valid neighbours.
pub struct Partial {
    pub y: usize,
    word: usize,
    neighbours: usize,
    cells: [u64; 8],
}
