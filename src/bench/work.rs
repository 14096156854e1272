//! One kind of work: a job, what it must produce, and a timed run of it through the whole pipeline.

use std::time::Instant;

use super::source::Source;
use crate::error::{Error, Result};
use crate::grid::{Board, Edge, Length, Window};
use crate::keyword::keyword_enum;
use crate::output::{BoardSink, Destination, Quantity};
use crate::pipeline::{LayerStats, MakeEngine, Output, SquareStats, Summary, Sweep};
use crate::units::grouped;

keyword_enum! {
    /// What each row of a [`Bench`](crate::Bench) must produce, in host memory.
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
pub struct Work {
    pub sweep: Sweep,
    pub result: BenchResult,
    /// Whether each engine draws the board itself, so that it is never in host memory.
    pub is_generated: bool,
    /// Whether it adds up all the totals. Squares can give their number alone.
    pub has_totals: bool,
}

impl Work {
    pub fn new(sweep: &Sweep, result: Option<BenchResult>) -> Self {
        let is_squares = sweep.job.quantity == Quantity::Corners;
        let has_totals = matches!(result, Some(BenchResult::Stats | BenchResult::Heatmap));
        let mut bare = Sweep::squares().stats(has_totals);
        bare.job = sweep.job.clone();
        let usual = if is_squares { BenchResult::Stats } else { BenchResult::Grid };
        Self { sweep: bare, result: result.unwrap_or(usual), is_generated: false, has_totals }
    }

    /// The subcommand that does this job.
    pub fn job(&self) -> &'static str {
        match self.sweep.job.quantity {
            Quantity::Counts(_) => "count",
            Quantity::Corners => "squares",
            Quantity::Cells => "filter",
        }
    }

    pub fn window(&self) -> Option<Window> {
        self.sweep.job.window()
    }

    pub fn radii(&self) -> Vec<Length> {
        self.sweep.job.radii()
    }

    pub fn rules(&self) -> Vec<String> {
        self.sweep
            .job
            .filter
            .iter()
            .flat_map(|filter| &filter.rules)
            .map(|rule| rule.to_string())
            .collect()
    }

    /// How many times it goes over each cell.
    pub fn steps(&self) -> u64 {
        self.sweep.job.filter.as_ref().map_or(1, |filter| filter.steps.max(1))
    }

    pub fn limit_steps(&mut self, most: u64) {
        self.sweep.job.filter.iter_mut().for_each(|filter| filter.steps = filter.steps.min(most));
    }

    /// The bytes of its result for each cell of this source.
    pub fn bytes_per_cell(&self, source: &Source) -> f64 {
        match self.result {
            BenchResult::Grid if self.makes_board() => 0.125,
            BenchResult::Grid => {
                (self.sweep.value_type().size() * source.boards() * self.radii().len().max(1))
                    as f64
            }
            BenchResult::Stats | BenchResult::Heatmap => 0.0,
        }
    }

    fn makes_board(&self) -> bool {
        self.sweep.job.quantity == Quantity::Cells
    }

    /// Such as "count, disc of radius 50, to a grid".
    pub fn name(&self) -> String {
        let mut words = vec![self.job().to_owned()];
        if self.sweep.job.filter.is_some() {
            words[0] += &format!(" {}", self.rules().join(" then "));
        }
        words.extend((self.steps() > 1).then(|| format!("{} steps", grouped(self.steps()))));
        if let Some(window) = self.window() {
            let radii: Vec<_> = self.radii().iter().map(Length::to_string).collect();
            if !window.is_eight_neighbours() || radii != ["1"] {
                let centre = if window.include_center { " with its centre" } else { "" };
                words.push(format!("{} of radius {}{centre}", window.shape, radii.join(",")));
            }
            words.extend((window.edge != Edge::Zero).then(|| format!("edge {}", window.edge)));
            let options = [
                (window.fraction, "as fractions"),
                (window.percent, "as percentages"),
                (window.only_set, "set cells only"),
            ];
            words.extend(
                options.iter().filter(|(is_on, _)| *is_on).map(|(_, text)| text.to_string()),
            );
        }
        words.extend(self.is_generated.then(|| "generated in place".to_owned()));
        let result = match self.result {
            BenchResult::Grid if self.makes_board() => "a board",
            BenchResult::Grid => "a grid",
            BenchResult::Stats if self.has_totals => "totals",
            BenchResult::Stats => "their number",
            BenchResult::Heatmap => "totals and a figure",
        };
        format!("{}, to {result}", words.join(", "))
    }
}

/// All that a run produces. Its memory is used again by each run, so no run pays for fresh pages.
#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    /// Words, so that they are aligned for every type of value.
    values: Vec<u32>,
    value_bytes: usize,
    board: Option<Board>,
    figure: Vec<u8>,
    squares: Option<u64>,
    square_stats: Option<SquareStats>,
    set: Option<u64>,
    layers: Vec<LayerStats>,
}

impl Outcome {
    pub fn new(work: &Work, source: &Source) -> Result<Self> {
        if work.result != BenchResult::Grid {
            return Ok(Self::default());
        }
        let extent = work.sweep.extent(&source.input()?)?;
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

    /// Whether these bytes are its grid, else its board's bits, else its number of squares.
    pub fn has_bytes(&self, bytes: &[u8]) -> bool {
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

    /// Overwrites the grid, so that an engine which skips a cell cannot pass on an earlier result.
    pub fn spoil(&mut self) {
        bytemuck::cast_slice_mut::<u32, u8>(&mut self.values)[..self.value_bytes].fill(0xFE);
    }

    /// Runs `sweep`, which is the work's own with a backend chosen, and gives its seconds.
    pub fn produce(
        &mut self,
        (work, source): (&Work, &Source),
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
        let summary = sweep.run_with(engine, input, outputs, target)?;
        let seconds = start.elapsed().as_secs_f64().max(1e-9);

        (self.squares, self.square_stats) = (summary.squares, summary.square_stats);
        self.set = summary.count_stats.as_ref().map(|stats| stats.set);
        self.layers.clone_from(&summary.layers);
        Ok((seconds, summary))
    }
}
