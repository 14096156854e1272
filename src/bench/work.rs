//! A workload (an operation and its requested result), and one timed run of it.

use std::time::Instant;

use super::numbers::size_name;
use super::source::StoredInput;
use crate::api::{Output, Sweep};
use crate::error::{Error, Result};
use crate::grid::{Board, Extent};
use crate::job::{ComponentStats, LayerStats, Operation, SquareStats, Summary};
use crate::keyword::keyword_enum;
use crate::output::{BoardSink, Destination};
use crate::schedule::MakeEngine;

keyword_enum! {
    /// What each run of a [`Bench`](crate::Bench) must produce, in host memory.
    ///
    /// ```no_run
    /// use bitsweep::{Bench, BenchResult};
    ///
    /// // With totals alone, no grid is copied back from the GPU.
    /// let report = Bench::new().result(BenchResult::Stats).run([])?;
    /// assert!(report.to_string().contains("count (totals only)"));
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
    BenchResult, "result" {
        /// A value for each cell, or a filter's board.
        Grid = "grid",
        /// The totals.
        Stats = "stats",
        /// The totals, and a figure as PNG.
        Heatmap = "heatmap",
    }
}

#[derive(Debug, Clone)]
pub struct Workload {
    pub operation: Operation,
    pub result: BenchResult,
    /// Whether each engine generates the board itself, so that it is never in host memory.
    pub is_generated: bool,
    /// Whether all totals are computed. `squares` can compute just the number of squares.
    pub has_totals: bool,
}

impl Workload {
    pub fn new(operation: Operation, result: Option<BenchResult>) -> Self {
        let has_totals = matches!(result, Some(BenchResult::Stats | BenchResult::Heatmap));
        let has_headline = operation.properties().headline_key.is_some();
        let default = if has_headline { BenchResult::Stats } else { BenchResult::Grid };
        Self { operation, result: result.unwrap_or(default), is_generated: false, has_totals }
    }

    /// Returns how many times each cell is visited.
    pub fn steps(&self) -> u64 {
        self.operation.properties().iterations
    }

    /// Returns the size of the result for each cell of `source`.
    pub fn bytes_per_cell(&self, source: &StoredInput) -> f64 {
        let properties = self.operation.properties();
        match self.result {
            BenchResult::Grid if self.makes_board() => 0.125,
            BenchResult::Grid => {
                (self.operation.value_type().size() * source.boards() * properties.layers_per_board)
                    as f64
            }
            BenchResult::Stats | BenchResult::Heatmap => 0.0,
        }
    }

    fn makes_board(&self) -> bool {
        self.operation.properties().makes_board
    }

    /// Returns a name such as "count, disc of radius 50 (full grid)".
    pub fn name(&self) -> String {
        let mut words = self.operation.describe();
        words.extend(self.is_generated.then(|| "board generated on the fly".to_owned()));
        let result = match self.result {
            BenchResult::Grid if self.makes_board() => "final board",
            BenchResult::Grid => "full grid",
            BenchResult::Stats if self.has_totals => "totals only",
            BenchResult::Stats => "number only",
            BenchResult::Heatmap => "totals and heatmap",
        };
        format!("{} ({result})", words.join(", "))
    }

    pub fn name_on(&self, extent: Extent) -> String {
        format!("{} on {}", self.name(), size_name(extent))
    }
}

/// Everything that a run produces. The buffers are reused, so that no timed run pays for page
/// faults.
#[derive(Debug, Default, PartialEq)]
pub struct RunResult {
    /// Stored as `u32`, to be aligned for every value type.
    values: Vec<u32>,
    value_bytes: usize,
    board: Option<Board>,
    figure: Vec<u8>,
    squares: Option<u64>,
    square_stats: Option<SquareStats>,
    components: Option<u64>,
    component_stats: Option<ComponentStats>,
    set: Option<u64>,
    layers: Vec<LayerStats>,
}

impl RunResult {
    pub fn new(work: &Workload, source: &StoredInput) -> Result<Self> {
        if work.result != BenchResult::Grid {
            return Ok(Self::default());
        }
        let extent = source.extent;
        if work.makes_board() {
            let board = Board::new(extent.width as usize, extent.height as usize)?;
            return Ok(Self { board: Some(board), ..Self::default() });
        }
        let value_bytes =
            (extent.cells() as usize).saturating_mul(work.bytes_per_cell(source) as usize);
        let values = bytemuck::try_zeroed_vec(value_bytes.div_ceil(4)).map_err(|()| {
            Error::options(format_args!("a grid of {extent} does not fit in memory"))
        })?;
        Ok(Self { values, value_bytes, ..Self::default() })
    }

    /// Compares `bytes` with the grid, the board's bits or the number of squares, whichever is
    /// stored.
    pub fn equals_bytes(&self, bytes: &[u8]) -> bool {
        match (&self.board, self.squares) {
            _ if self.value_bytes > 0 => {
                *bytes == bytemuck::cast_slice::<u32, u8>(&self.values)[..self.value_bytes]
            }
            (Some(board), _) => bytes == board.to_bits(board.width().div_ceil(8)),
            (None, squares) => {
                squares.is_some_and(|squares| bytes == (squares as u32).to_le_bytes())
            }
        }
    }

    /// Overwrites the grid, so that an earlier result cannot hide a cell that an engine skips.
    pub fn poison(&mut self) {
        bytemuck::cast_slice_mut::<u32, u8>(&mut self.values)[..self.value_bytes].fill(0xFE);
    }

    /// Runs `sweep` into these buffers, and returns the seconds taken and the summary.
    pub fn produce(
        &mut self,
        work: &Workload,
        source: &StoredInput,
        sweep: &Sweep,
        engine: Option<MakeEngine>,
    ) -> Result<(f64, Summary)> {
        self.figure.clear();
        let input = source.input()?;
        let mut outputs = Vec::new();
        outputs.extend(self.board.as_mut().map(|board| Output::sink(Box::new(BoardSink(board)))));
        if work.result == BenchResult::Heatmap {
            outputs.push(Output::heatmap(Destination::writer(&mut self.figure, "the figure")));
        }
        let target = &mut bytemuck::cast_slice_mut(&mut self.values)[..self.value_bytes];
        let target = Some(target).filter(|target| !target.is_empty());

        let start = Instant::now();
        let mut engines = sweep.engines(&input);
        if let Some(make) = engine {
            engines.start()?;
            engines.replace_first(make);
        }
        let summary = sweep.run_on(engines, input, outputs, target)?;
        let seconds = start.elapsed().as_secs_f64().max(1e-9);

        self.squares = summary.squares;
        self.square_stats = summary.square_stats;
        self.components = summary.components;
        self.component_stats.clone_from(&summary.component_stats);
        self.set = summary.count_stats.as_ref().map(|stats| stats.set);
        self.layers.clone_from(&summary.layers);
        Ok((seconds, summary))
    }
}
