//! Rules applied many times, and how a board is cut so that each part can take many steps alone.
//!
//! A part is copied out with as many cells around it as its steps can reach, and is then treated
//! as a board of its own, under the same edge rule. Where its edge is the real board's, that is
//! right. Where it is a cut, wrong cells creep inwards, and stop just short of the part.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::Stencil;
use super::pieces::spans;
use crate::error::{Error, Result};
use crate::grid::{BitRows, BitView, Edge, Footprint, Halo, RowsMut, Rule, Transition, bits};

/// One pass of a rule, with the window that it counts.
#[derive(Debug, Clone)]
pub struct Step {
    pub transition: Transition,
    pub footprint: Footprint,
}

/// A run of steps from a sequence that repeats.
#[derive(Debug, Clone)]
pub struct Steps {
    pub sequence: Arc<[Step]>,
    pub numbers: Range<u64>,
    pub edge: Edge,
}

impl Step {
    /// The neighbours that it counts, if they lie within 3×3 cells.
    pub fn stencil(&self) -> Option<Stencil> {
        Stencil::of(&self.footprint)
    }

    /// For a stencil with so many valid neighbours: bit n says whether n set neighbours set an
    /// empty cell, and bit 16 + n whether they keep a set one.
    fn table(&self, valid: u32) -> u32 {
        let center = u32::from(self.footprint.center);
        let entry = |(own, count): (u32, u32)| {
            let sets = self.transition.sets(own == 1, count + own * center, valid + center);
            u32::from(sets) << (16 * own + count)
        };
        (0..2).flat_map(|own| (0..=valid).map(move |count| (own, count))).map(entry).sum()
    }

    /// The table as an XOR of ANDs: a bit says whether the rule has the AND of its own number's
    /// bits. That is so if the table has an odd number of ones at the numbers within it.
    pub fn terms(&self, valid: u32) -> u32 {
        let table = self.table(valid);
        let has_term = |term: u32| {
            (0..=term).filter(|part| part & term == *part).fold(0, |odd, part| odd ^ table >> part)
                & 1
        };
        (0..=8).chain(16..=24).map(|term| has_term(term) << term).sum()
    }

    /// Whether it is Conway's Life, which has a shorter formula.
    pub fn is_life(&self) -> bool {
        const B3_S23: u32 = 1 << 3 | 0b1100 << 16;
        self.stencil().is_some_and(|stencil| stencil.corners) && self.table(8) == B3_S23
    }
}

impl Steps {
    /// These rules in turn, and all of that so many times.
    pub fn new(rules: &[Rule], footprint: Footprint, times: u64, edge: Edge) -> Result<Self> {
        if rules.is_empty() {
            return Err(Error::options("a filter needs a rule"));
        }
        let step = |transition: &Transition| {
            let center = footprint.center || transition.needs_center;
            Step { transition: transition.clone(), footprint: Footprint { center, ..footprint } }
        };
        let sequence: Arc<[Step]> =
            rules.iter().flat_map(|rule| &rule.transitions).map(step).collect();
        let count = times
            .checked_mul(sequence.len() as u64)
            .ok_or(Error::options("that is too many steps"))?;
        Ok(Self { sequence, numbers: 0..count, edge })
    }

    pub fn len(&self) -> u64 {
        self.numbers.end - self.numbers.start
    }

    /// Each step, with its place in the sequence.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Step)> {
        let places =
            self.numbers.clone().map(|number| (number % self.sequence.len() as u64) as usize);
        places.map(|place| (place, &self.sequence[place]))
    }

    /// How far one step reaches. Never 0, so that every board has a halo.
    pub fn radii(&self) -> Halo {
        self.sequence.iter().map(|step| step.footprint.radii()).fold(1.into(), Halo::max)
    }

    /// How far so many steps reach.
    pub fn reach(&self, steps: u64) -> Halo {
        let Halo { columns, rows } = self.radii();
        let times = |radius: usize| (radius as u64).saturating_mul(steps).min(1 << 60) as usize;
        Halo { columns: times(columns), rows: times(rows) }
    }

    /// Its first steps, so many at most.
    pub fn first(&self, most: u64) -> Self {
        Self {
            numbers: self.numbers.start..self.numbers.start + self.len().min(most),
            ..self.clone()
        }
    }

    /// Gives those up.
    pub fn take(&mut self, most: u64) -> Self {
        let first = self.first(most);
        self.numbers.start = first.numbers.end;
        first
    }

    /// In runs of about the same length, at most `most`.
    pub fn runs(&self, most: u64) -> impl Iterator<Item = Self> + use<'_> {
        let length = self.len().div_ceil(self.len().div_ceil(most.max(1)).max(1)).max(1);
        (0..self.len().div_ceil(length)).map(move |run| {
            let start = self.numbers.start + run * length;
            Self { numbers: start..self.numbers.end.min(start + length), ..self.clone() }
        })
    }
}

/// Lets a long band be watched and stopped.
#[derive(Debug, Default)]
pub struct Progress {
    /// Each row of results counts once for each step.
    pub row_steps: AtomicU64,
    pub is_stopped: AtomicBool,
}

impl Progress {
    pub fn check(&self) -> Result<()> {
        if self.is_stopped.load(Ordering::Relaxed) { Err(Error::cancelled()) } else { Ok(()) }
    }
}

/// A board, and the steps that it is to take.
#[derive(Debug, Clone)]
pub struct Evolution<'a> {
    pub steps: &'a Steps,
    /// Its halo is not read.
    pub cells: BitView<'a>,
    /// The cells that have data, unless all do.
    pub valid: Option<BitView<'a>>,
    /// The rows whose outcome is wanted.
    pub kept: Range<usize>,
    pub progress: &'a Progress,
}

/// How an engine likes its patches: the most cells that each keeps, and the most steps it takes.
#[derive(Debug, Clone, Copy)]
pub struct Tiling {
    /// A multiple of 64.
    pub columns: usize,
    pub rows: usize,
    pub steps: u64,
}

/// A part of a board with the cells around it, which takes some steps alone.
pub struct Patch<'a> {
    pub steps: &'a Steps,
    pub width: usize,
    pub height: usize,
    /// Where its first cell lies in the board. It may be outside one that wraps.
    corner: [isize; 2],
    pub cells: BitView<'a>,
    pub valid: Option<BitView<'a>>,
    /// The columns and the rows that it keeps. The first column starts a word.
    pub kept: [Range<usize>; 2],
    /// Where those go, a slice a row.
    pub result: Vec<&'a mut [u64]>,
}

impl<'a> Patch<'a> {
    /// The one that keeps these columns and rows of a board. Its result has no place yet.
    pub fn new(
        steps: &'a Steps,
        (cells, valid): (BitView<'a>, Option<BitView<'a>>),
        [columns, rows]: [&Range<usize>; 2],
    ) -> Self {
        let reach = steps.reach(steps.len());
        let across = reach.columns.next_multiple_of(64);
        let (x, width, kept_columns) =
            extend(columns, across, cells.width(), steps.edge.wraps_columns());
        let (y, height, kept_rows) =
            extend(rows, reach.rows, cells.height(), steps.edge == Edge::Wrap);
        let kept = [kept_columns, kept_rows];
        Self { steps, width, height, corner: [x, y], cells, valid, kept, result: Vec::new() }
    }

    /// The board's row for one of its own.
    pub fn board_row(&self, y: usize) -> usize {
        (self.corner[1] + y as isize).rem_euclid(self.cells.height() as isize) as usize
    }

    /// Copies one of its rows out of the board's `cells` or `valid` bits.
    pub fn copy_row(&self, plane: BitView<'_>, y: usize, row: &mut [u64]) {
        let source = plane.row(self.board_row(y));
        let mut x = 0;
        while x < self.width {
            let from = (self.corner[0] + x as isize).rem_euclid(plane.width() as isize) as usize;
            let count = (plane.width() - from).min(self.width - x);
            bits::copy(source, from, row, x, count);
            x += count;
        }
    }

    /// Whether a step needs bits that say which cells are valid.
    pub fn needs_valid(&self) -> bool {
        let counts_valid = self.steps.sequence.iter().any(|step| step.transition.needs_valid());
        self.valid.is_some() || counts_valid && self.steps.edge.ends_rows()
    }

    /// The rows that still matter when so many steps are left.
    pub fn live_rows(&self, steps_left: u64) -> Range<usize> {
        grown(&self.kept[1], self.steps.reach(steps_left).rows, self.height)
    }
}

fn grown(span: &Range<usize>, reach: usize, length: usize) -> Range<usize> {
    span.start.saturating_sub(reach)..length.min(span.end + reach)
}

/// Where a patch starts along one side of the board, its length, and what it keeps of that.
fn extend(
    kept: &Range<usize>,
    reach: usize,
    length: usize,
    wraps: bool,
) -> (isize, usize, Range<usize>) {
    let (start, end) = if wraps && kept.len() < length {
        (kept.start as isize - reach as isize, kept.end + reach)
    } else {
        let span = grown(kept, reach, length);
        (span.start as isize, span.end)
    };
    let before = kept.start.wrapping_add_signed(-start);
    (start, end.wrapping_add_signed(-start), before..before + kept.len())
}

/// Takes a board through its steps in rounds. `run` takes each round's patches through theirs.
/// `boards` hold the board between rounds.
pub fn evolve(
    evolution: &Evolution<'_>,
    mut result: RowsMut<'_>,
    tiling: Tiling,
    boards: &mut [BitRows; 2],
    mut run: impl FnMut(Vec<Patch<'_>>) -> Result<()>,
) -> Result<()> {
    let Evolution { steps: all, cells, valid, ref kept, progress } = *evolution;
    let (width, height) = (cells.width(), cells.height());
    for steps in all.runs(tiling.steps) {
        progress.check()?;
        let left = all.numbers.end - steps.numbers.end;
        let rows = grown(kept, all.reach(left).rows, height);
        boards.swap(0, 1);
        let [before, after] = &mut *boards;
        let cells = if steps.numbers.start == all.numbers.start { cells } else { before.view() };
        let mut target = match left {
            0 => result.reborrow(),
            _ => {
                after.reshape(width, height, 0)?;
                after.rows_mut(rows.start as isize..rows.end as isize)
            }
        }
        .into_rows();

        let mut patches = Vec::new();
        for rows in spans(rows, tiling.rows) {
            let first = patches.len();
            patches.extend(spans(0..width, tiling.columns).map(|columns| Patch {
                result: Vec::with_capacity(rows.len()),
                ..Patch::new(&steps, (cells, valid), [&columns, &rows])
            }));
            for row in target.by_ref().take(rows.len()) {
                let parts = row.chunks_mut(tiling.columns / 64).zip(&mut patches[first..]);
                parts.for_each(|(part, patch)| patch.result.push(part));
            }
        }
        run(patches)?;
    }
    Ok(())
}
