//! The description of a job, and the plan that it resolves to for one input.
//!
//! Each operation has one file here. The command's flags, Python's keywords, the viewer's address
//! and the benchmark's report are all derived from [`Job`]; see [`crate::options`].

mod bounds;
mod byte_cells;
mod components;
mod convert;
mod count;
mod drawn;
mod filter;
mod layer;
mod operation;
mod places;
mod reference;
mod run_options;
mod squares;
mod summary;
mod table;
mod window;

use serde::{Deserialize, Serialize};

pub(crate) use self::bounds::{Bounds, Demand};
pub use self::components::ComponentStats;
pub(crate) use self::components::Components;
pub(crate) use self::convert::Convert;
pub(crate) use self::count::Count;
#[cfg(test)]
pub(crate) use self::count::NAIVE_RADIUS;
pub use self::count::{CountStats, LayerStats};
pub(crate) use self::count::{reference_at, reference_value};
pub(crate) use self::drawn::DrawnWindow;
pub(crate) use self::filter::{Filter, RuleOptions};
pub(crate) use self::layer::{LayerInfo, Quantity};
pub(crate) use self::operation::{Operation, OperationSpec};
use self::operation::{Planned, Planning};
pub(crate) use self::places::cell_at;
pub(crate) use self::reference::Reference;
pub use self::run_options::Backend;
pub(crate) use self::run_options::RunOptions;
pub use self::squares::SquareStats;
pub(crate) use self::squares::{Squares, squares_at};
pub(crate) use self::summary::LayerTotals;
pub use self::summary::Summary;
pub(crate) use self::window::WindowOptions;
use crate::engine::Plan;
use crate::error::{Error, Result};
use crate::grid::{Extent, Kind, RleHeader, ValueType};
use crate::input::InputInfo;
use crate::message::{flag, message};
use crate::options::{self, OptionMap};

/// What to compute, and how to run it. It says nothing of the input or the outputs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    #[serde(flatten)]
    pub operation: Operation,
    #[serde(flatten)]
    pub options: RunOptions,
}

/// A job applied to one input.
pub struct Resolved {
    /// The plan, with no outputs requested yet.
    pub plan: Plan,
    /// Ordered by `--set` rule, and then as the operation orders them.
    pub layers: Vec<LayerInfo>,
}

impl Job {
    pub fn new(operation: Operation) -> Self {
        Self { operation, options: RunOptions::default() }
    }

    /// Builds a job from its serialized options. `job` names the operation; the rest are optional.
    pub fn from_map(map: &OptionMap) -> Result<Self> {
        let name = map.get("job").and_then(|name| name.as_str());
        let name = name.ok_or(Error::options("\"job\" must name an operation, such as count"))?;
        let job: Self = options::with_changes(&Self::new(Operation::named(name)?), map)?;
        job.operation.check()?;
        Ok(job)
    }

    /// Returns the command-line flags that describe it, without the subcommand.
    pub fn arguments(&self) -> Vec<String> {
        let defaults = Operation::named(&self.operation.name()).expect("its own name is known");
        options::arguments(self, &Self::new(defaults))
    }

    /// Plans the job for `area` of a board that is `board_height` rows tall. `target_type` is the
    /// type of the caller's buffer, if the values go to one.
    pub fn resolve(
        &self,
        input: &InputInfo,
        area: Extent,
        board_height: u128,
        target_type: Option<ValueType>,
    ) -> Result<Resolved> {
        let properties = self.operation.properties();
        if input.boards() > 1 && !properties.takes_several_boards {
            return Err(Error::options(message![
                "only count makes layers";
                "give one ", flag("set"), ", with all the values that are set"
            ]));
        }
        let Planned { plan, layers, has_nodata, pictured } =
            self.operation.plan(&Planning { input, area, board_height, target_type })?;
        let plan = Plan {
            boards: input.boards(),
            edge: properties.edge,
            has_nodata: input.has_nodata || plan.has_nodata,
            ..plan
        };
        let rle = self.rle_header(input, area);
        let mut infos = Vec::new();
        for board in 0..input.boards() {
            let rule = input.set_rules.get(board).cloned();
            for (quantity, captions) in &layers {
                let negation = if input.is_inverted { "not " } else { "" };
                let rule_name = rule.iter().map(|rule| format!("{negation}{rule}"));
                let radius_name = captions.radius.map(|radius| format!("radius {radius}"));
                let layer = LayerInfo {
                    name: input.name.clone(),
                    layer_name: Vec::from_iter(rule_name.chain(radius_name)).join(", "),
                    quantity: *quantity,
                    captions: captions.clone(),
                    value_type: plan.value_type,
                    kind: input.kind,
                    extent: area,
                    board: input.extent,
                    has_nodata,
                    geo: input.geo.clone(),
                    rule: rule.clone().map(|rule| (rule, input.is_inverted)),
                    rle: rle.clone(),
                    notes: input.notes.clone(),
                    pictured: None,
                };
                let pictured = pictured.map(|quantity| {
                    Box::new(LayerInfo { quantity, has_nodata: input.has_nodata, ..layer.clone() })
                });
                infos.push(LayerInfo { pictured, ..layer });
            }
        }
        Ok(Resolved { plan, layers: infos })
    }

    /// Returns the header of an RLE output that holds `area` of the board.
    fn rle_header(&self, input: &InputInfo, area: Extent) -> RleHeader {
        let header = self.operation.rle_header(input);
        let is_on_plane =
            header.edge.is_none() && input.rle.is_some() || input.kind == Kind::Points;
        // The edge rule describes the whole board, so a region does not keep it.
        let edge = header.edge.filter(|_| area == input.extent);
        let [x, y] = header.position;
        let position = match is_on_plane && edge.is_none() {
            true => [x.saturating_add(area.x), y.saturating_add(area.y)],
            false => [0; 2],
        };
        RleHeader { rule: header.rule, edge, position }
    }
}
