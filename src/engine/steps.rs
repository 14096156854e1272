//! Applies a filter's steps in tiles, so that a tile can take many steps without its neighbours.
//!
//! A tile is copied with a halo as wide as its steps reach, and the copy is treated as a whole
//! board, under the same edge rule. That is wrong on the sides where the real board was cut,
//! but the errors move inwards by only one radius per step, so they stay in the halo.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::Stencil;
use super::tiles::split_range;
use crate::error::{Error, Result};
use crate::grid::{BitRows, BitView, Edge, Footprint, Halo, RowsMut, Rule, Transition, bits};

/// One application of a rule, with the footprint that it counts.
#[derive(Debug, Clone)]
pub struct Step {
    pub transition: Transition,
    pub footprint: Footprint,
}

/// Consecutive steps of a repeating sequence.
#[derive(Debug, Clone)]
pub struct Steps {
    pub sequence: Arc<[Step]>,
    /// Step `n` is `sequence[n % sequence.len()]`.
    pub numbers: Range<u64>,
    pub edge: Edge,
}

impl Step {
    /// Returns `None` if its footprint is not a 3×3 box or cross.
    pub fn stencil(&self) -> Option<Stencil> {
        Stencil::of(&self.footprint)
    }

    /// Returns a stencil's truth table, for a cell with `valid` valid neighbours.
    /// Bit `16 × own + count` is the next state of a cell `own` with `count` set neighbours.
    fn table(&self, valid: u32) -> u32 {
        let center = u32::from(self.footprint.has_center());
        let entry = |(own, count): (u32, u32)| {
            let sets = self.transition.sets(own == 1, count + own * center, valid + center);
            u32::from(sets) << (16 * own + count)
        };
        (0..2).flat_map(|own| (0..=valid).map(move |count| (own, count))).map(entry).sum()
    }

    /// Returns the truth table in algebraic normal form: an XOR of ANDs of the index's bits.
    /// Bit `term` of the result is set if the formula includes the AND of the bits set in `term`.
    ///
    /// ```text
    /// terms[term] = XOR of table[subset], for each subset of term's bits
    /// ```
    pub fn terms(&self, valid: u32) -> u32 {
        // Each pass XORs every entry that lacks one bit of the index into the entry that has it.
        let lacking = [0x5555_5555, 0x3333_3333, 0x0f0f_0f0f, 0x00ff_00ff, 0x0000_ffff];
        let add_bit =
            |terms: u32, (bit, lacking): (usize, u32)| terms ^ (terms & lacking) << (1 << bit);
        lacking.into_iter().enumerate().fold(self.table(valid), add_bit) & counts_up_to(8)
    }

    /// Whether a stencil of `neighbours` cells treats a missing one just as a set one, as `erode` does.
    pub fn takes_missing_as_set(&self, neighbours: u32) -> bool {
        let full = self.table(neighbours);
        (0..neighbours)
            .all(|valid| self.table(valid) == full >> (neighbours - valid) & counts_up_to(valid))
    }

    /// Whether it is Conway's Life, which has a shorter formula.
    pub fn is_life(&self) -> bool {
        const B3_S23: u32 = 1 << 3 | 0b1100 << 16;
        self.stencil().is_some_and(|stencil| stencil.corners) && self.table(8) == B3_S23
    }
}

/// Returns the bits of a truth table for the counts `0..=count`.
fn counts_up_to(count: u32) -> u32 {
    ((2 << count) - 1) * (1 << 16 | 1)
}

impl Steps {
    /// Applies `rules` in order, and repeats them all `times` times.
    pub fn new(rules: &[Rule], footprint: Footprint, times: u64, edge: Edge) -> Result<Self> {
        if rules.is_empty() {
            return Err(Error::options("a filter needs a rule"));
        }
        if let Some(rule) = rules.iter().find(|rule| rule.on_components.is_some()) {
            return Err(Error::options(format_args!(
                "{rule} works on whole components, so only a sweep can run it"
            )));
        }
        let with_center = footprint.with_center();
        let step = |transition: &Transition| {
            let footprint = if transition.needs_center { &with_center } else { &footprint };
            Step { transition: transition.clone(), footprint: footprint.clone() }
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

    /// Returns the index of the first step in the sequence.
    pub fn first_index(&self) -> usize {
        (self.numbers.start % self.sequence.len() as u64) as usize
    }

    /// Yields each step with its index in the sequence.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Step)> {
        let indices =
            self.numbers.clone().map(|number| (number % self.sequence.len() as u64) as usize);
        indices.map(|index| (index, &self.sequence[index]))
    }

    /// Returns how far one step reaches. It is at least 1, so that every board has a halo.
    pub fn radii(&self) -> Halo {
        self.sequence.iter().map(|step| step.footprint.radii()).fold(1.into(), Halo::max)
    }

    /// Returns how far the given number of steps reach.
    pub fn reach(&self, steps: u64) -> Halo {
        let Halo { columns, rows } = self.radii();
        let times = |radius: usize| (radius as u64).saturating_mul(steps).min(1 << 60) as usize;
        Halo { columns: times(columns), rows: times(rows) }
    }

    /// Returns the first `max_steps` steps, or all if there are fewer.
    pub fn first(&self, max_steps: u64) -> Self {
        Self {
            numbers: self.numbers.start..self.numbers.start + self.len().min(max_steps),
            ..self.clone()
        }
    }

    /// Like [`first`](Self::first), but also removes them.
    pub fn take(&mut self, max_steps: u64) -> Self {
        let first = self.first(max_steps);
        self.numbers.start = first.numbers.end;
        first
    }

    /// Splits the steps into rounds of about equal length, each of at most `max_steps`.
    pub fn rounds(&self, max_steps: u64) -> impl Iterator<Item = Self> + use<> {
        let length = self.len().div_ceil(self.len().div_ceil(max_steps.max(1)).max(1));
        let mut rest = self.clone();
        std::iter::from_fn(move || (rest.len() > 0).then(|| rest.take(length)))
    }
}

/// Lets another thread follow the progress of a band's steps, and cancel them.
#[derive(Debug, Default)]
pub struct Progress {
    /// The number of output rows times the number of steps done.
    pub row_steps: AtomicU64,
    pub is_stopped: AtomicBool,
}

impl Progress {
    pub fn check(&self) -> Result<()> {
        if self.is_stopped.load(Ordering::Relaxed) { Err(Error::cancelled()) } else { Ok(()) }
    }
}

/// A board, and the steps to apply to it.
#[derive(Debug, Clone)]
pub struct StepTask<'a> {
    pub steps: &'a Steps,
    /// Its halo is not read.
    pub cells: BitView<'a>,
    /// The cells that have data. `None` if all do.
    pub valid: Option<BitView<'a>>,
    /// The rows to output.
    pub kept: Range<usize>,
    pub progress: &'a Progress,
}

/// The maximum size of an engine's tiles, without their halo, and the maximum steps in a round.
#[derive(Debug, Clone, Copy)]
pub struct StepTiling {
    /// A multiple of 64.
    pub columns: usize,
    pub rows: usize,
    pub steps: u64,
}

/// A tile with its halo, which can take `steps` independently of the rest of the board.
pub struct StepTile<'a> {
    pub steps: &'a Steps,
    pub width: usize,
    pub height: usize,
    /// The `[x, y]` on the board of its first cell. If the board wraps, this may lie outside it.
    corner: [isize; 2],
    pub cells: BitView<'a>,
    pub valid: Option<BitView<'a>>,
    /// The columns and rows to output, without the halo. The first column is a multiple of 64.
    pub kept: [Range<usize>; 2],
    /// The output buffer, one slice per row.
    pub result: Vec<&'a mut [u64]>,
}

impl<'a> StepTile<'a> {
    /// The tile that outputs these columns and rows of a board. Its `result` starts empty.
    pub fn new(
        steps: &'a Steps,
        cells: BitView<'a>,
        valid: Option<BitView<'a>>,
        columns: &Range<usize>,
        rows: &Range<usize>,
    ) -> Self {
        let reach = steps.reach(steps.len());
        let halo_columns = reach.columns.next_multiple_of(64);
        let (x, width, kept_columns) =
            add_halo(columns, halo_columns, cells.width(), steps.edge.wraps_columns());
        let (y, height, kept_rows) =
            add_halo(rows, reach.rows, cells.height(), steps.edge == Edge::Wrap);
        let kept = [kept_columns, kept_rows];
        Self { steps, width, height, corner: [x, y], cells, valid, kept, result: Vec::new() }
    }

    /// Converts a row of the tile to a row of the board.
    pub fn board_row(&self, y: usize) -> usize {
        (self.corner[1] + y as isize).rem_euclid(self.cells.height() as isize) as usize
    }

    /// Copies the tile's row `y` from `plane`, which is the board's `cells` or `valid`.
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

    /// Whether the steps need a bit plane of the valid cells.
    pub fn needs_valid(&self) -> bool {
        let counts_valid = self.steps.sequence.iter().any(|step| step.transition.needs_valid());
        self.valid.is_some() || counts_valid && self.steps.edge.ends_rows()
    }

    /// Returns the rows that can still affect the output in `steps_left` steps.
    pub fn live_rows(&self, steps_left: u64) -> Range<usize> {
        expand(&self.kept[1], self.steps.reach(steps_left).rows, self.height)
    }
}

fn expand(range: &Range<usize>, reach: usize, length: usize) -> Range<usize> {
    range.start.saturating_sub(reach)..length.min(range.end + reach)
}

/// Adds a halo to `kept` along one axis of the board.
/// Returns the tile's start on the board, its length, and the range of `kept` within it.
fn add_halo(
    kept: &Range<usize>,
    reach: usize,
    length: usize,
    wraps: bool,
) -> (isize, usize, Range<usize>) {
    let (start, end) = if wraps && kept.len() < length {
        (kept.start as isize - reach as isize, kept.end + reach)
    } else {
        let range = expand(kept, reach, length);
        (range.start as isize, range.end)
    };
    let before = kept.start.wrapping_add_signed(-start);
    (start, end.wrapping_add_signed(-start), before..before + kept.len())
}

/// Applies the steps in rounds. Each round cuts the board into tiles, and `run` steps those.
/// `boards` are the buffers for the board between rounds.
pub fn evolve(
    evolution: &StepTask<'_>,
    mut result: RowsMut<'_>,
    tiling: StepTiling,
    boards: &mut [BitRows; 2],
    mut run: impl FnMut(Vec<StepTile<'_>>) -> Result<()>,
) -> Result<()> {
    let StepTask { steps: all, cells, valid, ref kept, progress } = *evolution;
    let (width, height) = (cells.width(), cells.height());
    for steps in all.rounds(tiling.steps) {
        progress.check()?;
        let steps_left = all.numbers.end - steps.numbers.end;
        let rows = expand(kept, all.reach(steps_left).rows, height);
        boards.swap(0, 1);
        let [before, after] = &mut *boards;
        let cells = if steps.numbers.start == all.numbers.start { cells } else { before.view() };
        let mut target = match steps_left {
            0 => result.reborrow(),
            _ => {
                after.reshape(width, height, 0)?;
                after.rows_mut(rows.start as isize..rows.end as isize)
            }
        }
        .into_rows();

        let mut tiles = Vec::new();
        for rows in split_range(rows, tiling.rows) {
            let first = tiles.len();
            tiles.extend(split_range(0..width, tiling.columns).map(|columns| StepTile {
                result: Vec::with_capacity(rows.len()),
                ..StepTile::new(&steps, cells, valid, &columns, &rows)
            }));
            for row in target.by_ref().take(rows.len()) {
                let slices = row.chunks_mut(tiling.columns / 64).zip(&mut tiles[first..]);
                slices.for_each(|(slice, tile)| tile.result.push(slice));
            }
        }
        run(tiles)?;
    }
    Ok(())
}
