//! The list of operations, and the questions that each one answers.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::layer::{LayerCaptions, Quantity};
use super::summary::{LayerTotals, Summary, SummaryLine};
use super::{Components, Convert, Count, Filter, Squares, WindowOptions};
use crate::engine::Plan;
use crate::error::{Error, Result};
use crate::grid::{Edge, Extent, RleHeader, ValueType};
use crate::input::InputInfo;
use crate::options::to_map;

// Each variant is a subcommand. Its help and flags are on its struct.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Subcommand))]
#[serde(tag = "job", rename_all = "lowercase")]
pub enum Operation {
    Count(Count),
    Squares(Squares),
    Filter(Filter),
    Components(Components),
    #[cfg_attr(feature = "cli", command(skip))]
    Convert(Convert),
}

/// Everything that the rest of the crate asks of an operation.
pub trait OperationSpec {
    /// Checks the options on their own, before any input is read.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn properties(&self) -> Properties<'_>;

    /// Returns a type that holds its values for any input.
    fn value_type(&self) -> ValueType {
        ValueType::U8
    }

    /// Chooses the stages, and describes the layers that they produce for one board.
    fn plan(&self, planning: &Planning<'_>) -> Result<Planned>;

    /// Fills in its own fields of the summary.
    fn summarize(&self, layers: &[LayerTotals<'_>], summary: &mut Summary);

    /// Returns its lines of `--stats`.
    fn stats_lines(&self, summary: &Summary) -> Vec<SummaryLine>;

    /// Returns its keys of `--stats=json`, as an object.
    fn stats_json(&self, summary: &Summary) -> Value;

    /// Returns its name and notable options, as phrases for a benchmark's report.
    fn describe(&self) -> Vec<String>;

    /// Fills in the options that the user did not give from the input's header.
    fn take_defaults_from(&mut self, _input: &InputInfo) -> Result<()> {
        Ok(())
    }

    /// Requests any extra totals that [`Self::stats_lines`] shows.
    fn prepare_stats_lines(&mut self) {}

    /// Whether the result may grow past the input's box, on a plane without bounds.
    fn is_unbounded(&self, _input: &InputInfo) -> bool {
        false
    }

    /// Returns the rule and the grid that an RLE output names.
    fn rle_header(&self, input: &InputInfo) -> RleHeader {
        input.rle.clone().unwrap_or_default()
    }
}

/// The facts about an operation that do not depend on its input.
#[derive(Debug, Clone, Copy)]
pub struct Properties<'a> {
    /// An upper bound on the distance, in cells, between a result and a cell that affects it.
    pub reach: usize,
    pub edge: Edge,
    /// How many times it visits each cell.
    pub iterations: u64,
    /// The limits between the classes that its totals count.
    pub breaks: &'a [f64],
    /// How many layers it makes of one board.
    pub layers_per_board: usize,
    /// Whether it accepts several `--set` rules, each for layers of its own.
    pub takes_several_boards: bool,
    /// Whether its result is a board: one bit for each cell.
    pub makes_board: bool,
    /// Whether its results depend on where the board ends.
    pub needs_board: bool,
    /// Whether it divides by the number of valid cells, so that NaN counts as no data.
    pub takes_shares: bool,
    /// Whether only set cells have results. It then prefers points as input, and takes points
    /// that are too far apart for a grid.
    pub suits_points: bool,
    /// The key of [`OperationSpec::stats_json`] that the command prints by default. Without one,
    /// it prints the grid.
    pub headline_key: Option<&'static str>,
    /// The help of `--list`, if it has that output.
    pub list_help: Option<&'static str>,
}

impl Properties<'_> {
    /// Those of an operation that visits each cell once, and looks no further than its neighbours.
    pub const PLAIN: Self = Self {
        reach: 1,
        edge: Edge::Zero,
        iterations: 1,
        breaks: &[],
        layers_per_board: 1,
        takes_several_boards: false,
        makes_board: false,
        needs_board: false,
        takes_shares: false,
        suits_points: false,
        headline_key: None,
        list_help: None,
    };
}

/// The input and the area that an operation is planned for.
pub struct Planning<'a> {
    pub input: &'a InputInfo,
    /// The cells that get results.
    pub area: Extent,
    pub board_height: u128,
    /// The type of the caller's buffer, if the values go to one.
    pub target_type: Option<ValueType>,
}

pub struct Planned {
    pub plan: Plan,
    /// One for each stage of the plan.
    pub layers: Vec<(Quantity, LayerCaptions)>,
    /// Whether a result can be nodata.
    pub has_nodata: bool,
    /// What figures, tiles and blocks show, if that is not the grid's own values.
    pub pictured: Option<Quantity>,
}

impl Operation {
    /// Returns the operation of this name, with its default options.
    pub fn named(name: &str) -> Result<Self> {
        serde_json::from_value(json!({ "job": name }))
            .map_err(|cause| Error::options(format_args!("job: {cause}")))
    }

    /// Returns the name of its subcommand.
    pub fn name(&self) -> String {
        to_map(self)["job"].as_str().unwrap_or_default().to_owned()
    }

    /// Returns the file that one of its options was read from.
    pub fn option_file(&self) -> Option<&str> {
        match self {
            Self::Count(Count { window, .. }) | Self::Filter(Filter { window, .. }) => {
                window.footprint.as_ref()?.path.as_deref()
            }
            Self::Squares(_) | Self::Components(_) | Self::Convert(_) => None,
        }
    }

    pub fn window_mut(&mut self) -> Option<&mut WindowOptions> {
        match self {
            Self::Count(Count { window, .. }) | Self::Filter(Filter { window, .. }) => Some(window),
            Self::Squares(_) | Self::Components(_) | Self::Convert(_) => None,
        }
    }
}

impl Deref for Operation {
    type Target = dyn OperationSpec;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Count(count) => count,
            Self::Squares(squares) => squares,
            Self::Filter(filter) => filter,
            Self::Components(components) => components,
            Self::Convert(convert) => convert,
        }
    }
}

impl DerefMut for Operation {
    fn deref_mut(&mut self) -> &mut Self::Target {
        match self {
            Self::Count(count) => count,
            Self::Squares(squares) => squares,
            Self::Filter(filter) => filter,
            Self::Components(components) => components,
            Self::Convert(convert) => convert,
        }
    }
}
