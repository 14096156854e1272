//! Many separate boards of one size, in one call.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use super::{GridLayout, Input, Output, Rows, Sweep};
use crate::error::{Error, Result};
use crate::generate::Generator;
use crate::grid::{Edge, Value};
use crate::input::{ArrayHeader, ArrayView, InputCells, OpenedInput, ReadOptions, Spacing};
use crate::schedule::Event;
use crate::workers::{self, lock};

/// From this many cells on, one board keeps all threads busy.
const LARGE_CELLS: u128 = 1 << 22;
/// A thread takes about this many cells at a time, and counts a board as at least `MIN_BOARD_CELLS`.
const BATCH_CELLS: u128 = 1 << 20;
const MIN_BOARD_CELLS: u128 = 1 << 14;
/// Boards of up to this many cells are joined, since starting a run would take longer than one.
const MAX_JOINED_CELLS: usize = 1 << 16;

/// Separate boards of one size, such as a time series or a set of mine boards.
///
/// ```
/// use bitsweep::{Array, ReadOptions, Sweep, Window};
///
/// // Two boards of 3 × 1.
/// let cells = [true, false, false, false, true, false];
/// let stack = Array::new(3, 2, &cells)?.stack(2, &ReadOptions::new())?;
/// let mut counts = [0_u8; 6];
/// Sweep::count(Window::default()).fill_stack(&stack, &mut counts)?;
/// assert_eq!(counts, [0, 1, 0, 1, 0, 1]);
///
/// let openings = Sweep::openings().map_stack(&stack, |sweep, board| sweep.run(board, []))?;
/// assert_eq!([openings[0].components, openings[1].components], [Some(1), Some(0)]);
/// # Ok::<(), bitsweep::Error>(())
/// ```
pub struct Stack<'a> {
    boards: usize,
    source: StackSource<'a>,
}

#[expect(clippy::large_enum_variant, reason = "a call has one")]
enum StackSource<'a> {
    /// The boards lie one below another.
    Array(ArrayView<'a>, ArrayHeader<'a>, ReadOptions),
    Generator(Generator),
}

impl<'a> Stack<'a> {
    /// Random boards. Board `i` has the generator's seed plus `i`.
    pub fn generated(generator: &Generator, boards: usize) -> Self {
        Self { boards, source: StackSource::Generator(generator.clone()) }
    }

    pub(super) fn of_array(
        values: ArrayView<'a>,
        header: ArrayHeader<'a>,
        options: ReadOptions,
        boards: usize,
    ) -> Self {
        Self { boards, source: StackSource::Array(values, header, options) }
    }

    /// Returns the first board, whose [layout](Sweep::layout) is that of every board.
    ///
    /// # Errors
    /// As for [`Array::read`](crate::Array::read).
    pub fn first(&self) -> Result<Input<'a>> {
        self.board(0)
    }

    fn board(&self, index: usize) -> Result<Input<'a>> {
        match &self.source {
            StackSource::Generator(generator) => Ok(Input::from(&generator.later(index as u64))),
            StackSource::Array(values, header, options) => {
                let height = values.height / self.boards;
                let own = |view: ArrayView<'a>| view.rows(index * height, height);
                let header = ArrayHeader { mask: header.mask.map(own), ..*header };
                own(*values).read(format!("board {index}"), header, options).map(Input)
            }
        }
    }
}

impl std::fmt::Debug for Stack<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Stack({} boards)", self.boards)
    }
}

impl Sweep {
    /// Like [`Self::fill`], for a stack. `values` takes one layer after another, and in each layer
    /// one board after another. Small boards are computed together, as one tall board.
    ///
    /// # Errors
    /// As for [`Self::fill`], on any board.
    pub fn fill_stack<T: Value>(&self, stack: &Stack<'_>, values: &mut [T]) -> Result<()> {
        let layout = self.layout(&stack.first()?)?;
        let [layers, rows, columns] = layout.shape([1, 1]).map(u128::from);
        let length = (rows * columns * layers).saturating_mul(stack.boards as u128);
        if values.len() as u128 != length {
            let given = values.len();
            return Err(Error::options(format_args!(
                "the grids have {length} values, not {given}"
            )));
        }
        if length == 0 {
            return Ok(());
        }
        let mut layers = Vec::from_iter(values.chunks_mut(values.len() / layers as usize));
        if T::TYPE == layout.value_type
            && let Some((joined, spacing)) = self.joined(stack, &layout)?
        {
            let output = Output::rows(|rows| {
                keep_own_rows(rows, spacing, T::bytes_mut(layers[rows.layer]), T::TYPE.size());
            });
            return self.run(joined, [output]).map(drop);
        }
        let cells = (rows * columns) as usize;
        let grids = (0..stack.boards).map(|_| {
            Vec::from_iter(layers.iter_mut().flat_map(|layer| layer.split_off_mut(..cells)))
        });
        self.for_each_board(stack, grids, |sweep, board, grid| sweep.fill_layers(board, grid))
            .map(drop)
    }

    /// Calls `run` with this sweep and each board, and returns the results in order. Small boards
    /// run side by side. The observer then gets the notes of the first board that has any, and the
    /// progress in boards.
    ///
    /// # Errors
    /// The first that `run` returns.
    pub fn map_stack<T: Send>(
        &self,
        stack: &Stack<'_>,
        run: impl Fn(&Self, Input<'_>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.for_each_board(stack, 0..stack.boards, |sweep, board, _| run(sweep, board))
    }

    fn for_each_board<I: Send, T: Send>(
        &self,
        stack: &Stack<'_>,
        items: impl Iterator<Item = I> + Send,
        run: impl Fn(&Self, Input<'_>, I) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut items = items.enumerate();
        let steps = self.job.operation.properties().iterations;
        let cells = stack.first()?.extent().cells().saturating_mul(steps.into());
        if cells >= LARGE_CELLS || stack.boards == 1 {
            return items.map(|(index, item)| run(self, stack.board(index)?, item)).collect();
        }
        let batch_boards = (BATCH_CELLS.div_ceil(cells.max(MIN_BOARD_CELLS)) as usize)
            .min(stack.boards.div_ceil(workers::threads()).max(1));
        let batches = (0..stack.boards.div_ceil(batch_boards))
            .map(|_| Vec::from_iter(items.by_ref().take(batch_boards)));
        let run_batch = |batch: Vec<(usize, I)>| {
            let notes = Arc::new(Mutex::new(Vec::new()));
            let sweep = self.collecting_notes(&notes);
            let mut first_notes = Vec::new();
            let results = batch.into_iter().map(|(index, item)| {
                let result = run(&sweep, stack.board(index)?, item);
                if first_notes.is_empty() {
                    first_notes = std::mem::take(&mut *lock(&notes));
                }
                result
            });
            (results.collect::<Result<Vec<T>>>(), first_notes)
        };
        let mut results = Vec::new();
        let mut has_notes = false;
        workers::for_each_ordered(workers::threads(), batches, run_batch, |(batch, notes)| {
            for note in notes.iter().filter(|_| !has_notes) {
                self.notify(Event::Note(note))?;
            }
            has_notes |= !notes.is_empty();
            results.extend(batch?);
            self.notify(Event::Progress { done: results.len() as u64, total: stack.boards as u64 })
        })?;
        Ok(results)
    }

    fn collecting_notes(&self, notes: &Arc<Mutex<Vec<String>>>) -> Self {
        let notes = Arc::clone(notes);
        self.clone().observe(move |event| {
            if let Event::Note(note) = event {
                lock(&notes).push(note.to_owned());
            }
            ControlFlow::Continue(())
        })
    }

    /// Returns the stack as one tall board, or `None` if that would be slower or give other results.
    fn joined<'a>(
        &self,
        stack: &Stack<'a>,
        layout: &GridLayout,
    ) -> Result<Option<(Input<'a>, Spacing)>> {
        let StackSource::Array(values, header, options) = &stack.source else { return Ok(None) };
        let height = values.height / stack.boards;
        let plan = &layout.plan;
        let has_region = self.job.options.region.is_some() || self.job.options.bounds.is_some();
        let is_small = values.width * height <= MAX_JOINED_CELLS && stack.boards > 1;
        if !is_small || has_region || layout.is_global || header.position.is_some() {
            return Ok(None);
        }
        // Every step treats rows without data as it does the space beyond an edge. Copied rows stay
        // true only where the board wraps, and even there errors move inwards at each step.
        let edge = plan.edge;
        let [above, below] = match &plan.steps {
            None if edge.ends_rows() => [0, plan.halo().rows],
            None => [plan.halo().rows; 2],
            Some(steps) if edge.ends_rows() => [0, steps.radii().rows],
            Some(steps) if edge == Edge::Wrap || steps.len() <= 1 => {
                [steps.reach(steps.len()).rows; 2]
            }
            Some(_) => return Ok(None),
        };
        let mut input = values.read("board".into(), *header, options)?;
        let takes_shares = self.job.operation.properties().takes_shares;
        if takes_shares {
            input.leave_out_nan();
        }
        let OpenedInput { cells: InputCells::Raster(raster), info, .. } = input else {
            return Ok(None);
        };
        if above + below > 8 * height || raster.declares_zero {
            return Ok(None);
        }
        let spacing = Spacing { above, height, below, edge };
        let marks_gaps = edge.ends_rows() && (takes_shares || plan.steps.is_some());
        let mut joined =
            OpenedInput::new(&info.name, InputCells::Raster(spacing.apply(raster, marks_gaps)));
        joined.info.notes = info.notes;
        Ok(Some((Input(joined), spacing)))
    }
}

/// Copies a band of the tall board to `grids`, without the rows between the boards.
fn keep_own_rows(band: Rows<'_>, spacing: Spacing, grids: &mut [u8], value_bytes: usize) {
    let row_bytes = band.width * value_bytes;
    let values = band.values.bytes();
    let rows = band.top as usize..band.top as usize + values.len() / row_bytes;
    for board in rows.start / spacing.period()..rows.end.div_ceil(spacing.period()) {
        let top = board * spacing.period() + spacing.above;
        let own = top.max(rows.start)..(top + spacing.height).min(rows.end);
        if !own.is_empty() {
            let source = &values[(own.start - rows.start) * row_bytes..][..own.len() * row_bytes];
            let start = (board * spacing.height + own.start - top) * row_bytes;
            grids[start..][..source.len()].copy_from_slice(source);
        }
    }
}
