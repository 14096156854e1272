//! One step of a rule within 3×3 cells, on bit planes. Twin of `shaders/rule/stencil.wgsl`.
//!
//! A cell's next state is a function of five bits: its own, and the four bits of its count.
//! Any such function is an XOR of ANDs of those bits (its algebraic normal form), so one formula
//! serves every rule:
//!
//! ```text
//! next = 0
//! for each subset of the five bits:
//!     next ^= coefficient[subset] AND each bit in the subset
//! ```

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::engine::cpu::common::planes::{RowPlane, StencilSums, count_vector, load, vectors};
use crate::engine::cpu::out_of_line;
use crate::engine::{Stencil, Step};
use crate::grid::{BitRows, BitView};

pub struct StencilRule {
    /// Excludes the center. The formulas account for it if the rule counts it.
    stencil: Stencil,
    is_life: bool,
    /// Indexed by the number of valid neighbours.
    formulas: Vec<Formula>,
    /// Whether the formulas differ.
    needs_valid: bool,
    /// Whether a missing neighbour acts as a set one, so that the halo can be set and not counted.
    pub takes_missing_as_set: bool,
}

/// Each coefficient as all ones or all zeros. `[own][count]` is that of the subset which has the
/// count bits set in `count`, and also the cell's own bit if `own` is 1.
struct Formula([[u64; 9]; 2]);

impl Formula {
    fn new(terms: u32) -> Self {
        let mask = |term: usize| u64::from(terms >> term & 1).wrapping_neg();
        Self([0, 16].map(|own| std::array::from_fn(|count| mask(own + count))))
    }

    /// XORs the four terms for `count` and `count + 1`. The caller ANDs in the bits of `count`.
    #[inline(always)]
    fn terms<S: Simd>(&self, count: usize, own: S::u64s, one: S::u64s) -> S::u64s {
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
        let low = self.terms::<S>(0, own, one) ^ (two & self.terms::<S>(2, own, one));
        // Only the largest count, 4 or 8, has the top bit, so that bit has just two terms.
        let (top, largest) = if corners { (eight, 8) } else { (four, 4) };
        let next_state = low ^ (top & ((own & self.0[1][largest]) ^ self.0[0][largest]));
        if corners {
            next_state
                ^ (four & (self.terms::<S>(4, own, one) ^ (two & self.terms::<S>(6, own, one))))
        } else {
            next_state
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
            takes_missing_as_set: step.takes_missing_as_set(stencil.cells()),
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
            ($corners:literal, |$own:ident, $counts:pat_param| $next_state:expr) => {
                out_of_line!(simd, {
                    let stencil = Stencil { corners: $corners, center: false };
                    let mut sums = StencilSums::EMPTY;
                    sums.start(simd, stencil, cells, rows.start);
                    for y in rows {
                        let row = &cells.onward(y as isize)[cells.margin()..];
                        let target = next.onward_mut(y);
                        sums.count_row(
                            simd,
                            stencil,
                            cells,
                            y,
                            #[inline(always)]
                            |word, $counts| {
                                let $own = load(simd, row, word);
                                $next_state.store_slice(&mut target[word..word + S::u64s::LEN]);
                            },
                        );
                    }
                })
            };
        }
        match (self.is_life, self.stencil.corners) {
            // Life: count == 3, or count == 2 and the cell is set.
            (true, _) => step_rows!(true, |own, [one, two, four, _]| (one | own) & two & !four),
            (_, true) => step_rows!(true, |own, counts| formula.apply::<S>(true, own, counts)),
            (_, false) => step_rows!(false, |own, counts| formula.apply::<S>(false, own, counts)),
        }
    }

    /// Returns the valid cells that have an invalid neighbour, in row order. Without nodata, these
    /// can only lie along the board's border.
    #[inline(never)]
    pub fn find_edge_cells<S: Simd>(
        &self,
        simd: S,
        valid: BitView<'_>,
        has_nodata: bool,
    ) -> Vec<EdgeCells> {
        let mut edge_cells = Vec::new();
        let inside = RowPlane::inside(valid.width());
        let last = vectors::<S>(valid.width()).last().unwrap_or(0);
        out_of_line!(simd, {
            for y in (0..valid.height()).filter(|_| self.needs_valid) {
                let is_inner = !has_nodata && y > 0 && y + 1 < valid.height();
                for word in (0..=last).step_by(if is_inner { last.max(1) } else { S::u64s::LEN }) {
                    let counts = count_vector(simd, self.stencil, valid, y, word);
                    let own = load(simd, &valid.onward(y as isize)[valid.margin()..], word);
                    let mut remaining = own & inside.load(simd, word);
                    for neighbours in (0..self.formulas.len()).rev() {
                        // matching = remaining & (count == neighbours)
                        let mut matching = remaining;
                        for (bit, &plane) in counts.iter().enumerate() {
                            matching &= if neighbours >> bit & 1 == 1 { plane } else { !plane };
                        }
                        if neighbours + 1 < self.formulas.len() && matching.simd_eq(0).any_false() {
                            let mut cells = [0; 8];
                            matching.store_slice(&mut cells[..S::u64s::LEN]);
                            edge_cells.push(EdgeCells { y, word, neighbours, cells });
                        }
                        remaining ^= matching;
                        if remaining.simd_eq(0).all_true() {
                            break;
                        }
                    }
                }
            }
        });
        edge_cells
    }

    /// Recomputes the given cells, each with the formula for its number of valid neighbours.
    #[inline(never)]
    pub fn correct<S: Simd>(
        &self,
        simd: S,
        cells: BitView<'_>,
        edge_cells: &[EdgeCells],
        next: &mut BitRows,
    ) {
        out_of_line!(simd, {
            for &EdgeCells { y, word, neighbours, cells: ref matching } in edge_cells {
                let counts = count_vector(simd, self.stencil, cells, y, word);
                let own = load(simd, &cells.onward(y as isize)[cells.margin()..], word);
                let target = &mut next.onward_mut(y)[word..word + S::u64s::LEN];
                let next_state =
                    self.formulas[neighbours].apply::<S>(self.stencil.corners, own, counts);
                let before = load(simd, target, 0);
                // target = if matching { next_state } else { before }
                (before ^ (load(simd, matching, 0) & (before ^ next_state))).store_slice(target);
            }
        });
    }
}

/// The cells of one vector that have exactly `neighbours` valid neighbours.
pub struct EdgeCells {
    pub y: usize,
    word: usize,
    neighbours: usize,
    cells: [u64; 8],
}
