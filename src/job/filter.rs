//! `filter`: rules that turn each cell's count into a new board.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::byte_cells::ByteCells;
use super::convert::{CELLS, Convert};
use super::count::reference_counts;
use super::layer::LayerCaptions;
use super::operation::{OperationSpec, Planned, Planning, Properties};
use super::summary::{LayerTotals, Summary, SummaryLine};
use super::window::WindowOptions;
use crate::engine::components::Labelling;
use crate::engine::{ComponentFilter, FilterPass, FilterPasses, Plan, ResultMask, Stage, Steps};
use crate::error::{Error, Result};
use crate::grid::{
    Area, CellAreas, ComponentRule, Condition, Connectivity, Edge, Footprint, FootprintMap,
    Foreground, LIFE, Length, Neighbourhood, RleHeader, Rule, Shape, Transition,
};
use crate::input::InputInfo;
use crate::message::{flag, flag_with, message};
use crate::options::{number_or_text, one_or_many};
use crate::units::grouped;

/// Turn each cell's count into a new board, once or many times
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(
    feature = "cli",
    derive(clap::Args),
    command(after_help = "\
Examples:
  bitsweep filter landcover.tif --set 41-43 --radius 13 --shape disc --rule '>=40%' -o forest.tif
  bitsweep filter random:80x40,density=0.45 --rule '>=5' --include-center --steps 4
  bitsweep filter mask.png --rule sieve:20 --rule fill -o clean.png
  bitsweep filter soup.rle --steps 1000 -o later.rle")
)]
pub struct Filter {
    #[cfg_attr(feature = "cli", command(flatten))]
    #[serde(flatten)]
    pub rules: RuleOptions,
    #[cfg_attr(feature = "cli", command(flatten))]
    #[serde(flatten)]
    pub window: WindowOptions,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Rules"))]
#[serde(default)]
pub struct RuleOptions {
    /// When a cell is set: '>=5', 2,3, '>=40%', B3/S23, dilate, erode, open, close, majority, outline, sieve:N, fill or fill:N; may be given several times [default: an RLE input's own]
    #[cfg_attr(feature = "cli", arg(long, value_name = "RULE"))]
    #[serde(deserialize_with = "one_or_many")]
    pub rule: Vec<Rule>,
    /// How many times the rules are applied, one after the other
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", default_value_t = 1))]
    pub steps: u64,
    /// For sieve, cells touch by sides and corners, or by sides alone; for fill, holes take the other
    #[cfg_attr(feature = "cli", arg(long, value_name = "8|4", default_value_t))]
    #[serde(deserialize_with = "number_or_text")]
    pub connectivity: Connectivity,
}

impl Default for RuleOptions {
    fn default() -> Self {
        Self { rule: Vec::new(), steps: 1, connectivity: Connectivity::default() }
    }
}

impl Filter {
    /// Returns the window that is part of a rule in Golly's notation. It replaces the caller's.
    fn neighbourhood(&self) -> Option<Neighbourhood> {
        self.rules.rule.iter().find_map(|rule| rule.neighbourhood)
    }

    fn rule_names(&self) -> String {
        Vec::from_iter(self.rules.rule.iter().map(Rule::to_string)).join(" then ")
    }

    /// Returns a phrase such as "5 steps of erode in a disc of radius 3", or `None` for no steps.
    fn history(&self, radius: Length) -> Option<String> {
        let is_default =
            WindowOptions { include_center: false, ..self.window.clone() }.is_eight_neighbours();
        let window = match is_default || self.neighbourhood().is_some() {
            true => String::new(),
            false => format!(" in a {}", self.window.phrase(&radius.to_string())),
        };
        match self.rules.steps {
            0 => None,
            1 => Some(self.rule_names() + &window),
            steps => Some(format!("{} steps of {}{window}", grouped(steps), self.rule_names())),
        }
    }

    pub fn has_component_rule(&self) -> bool {
        self.rules.rule.iter().any(|rule| rule.on_components.is_some())
    }

    /// Makes a pass of each rule on components, and one of each sequence of the other rules. If the
    /// window varies, each of their steps is a pass.
    fn passes(&self, footprints: &FootprintMap, input: &InputInfo) -> Result<FilterPasses> {
        let are_steps = |a: &Rule, b: &Rule| a.on_components.is_none() && b.on_components.is_none();
        let mut sequence = Vec::new();
        for rules in self.rules.rule.chunk_by(are_steps) {
            match (rules[0].on_components, footprints.single()) {
                (Some(rule), _) => {
                    sequence.push(FilterPass::Components(self.component_filter(rule, input)?))
                }
                (None, Some(footprint)) => {
                    sequence.push(FilterPass::Steps(Steps::new(
                        rules,
                        footprint,
                        1,
                        self.window.edge(),
                    )?));
                }
                (None, None) => {
                    for transition in rules.iter().flat_map(|rule| &rule.transitions) {
                        let footprints = if transition.needs_center {
                            footprints.with_center()
                        } else {
                            footprints.clone()
                        };
                        sequence.push(FilterPass::Zoned(transition.clone(), footprints));
                    }
                }
            }
        }
        Ok(FilterPasses { sequence, times: self.rules.steps })
    }

    fn component_filter(&self, rule: ComponentRule, input: &InputInfo) -> Result<ComponentFilter> {
        let connectivity = self.rules.connectivity;
        let labelling = match rule.fills_holes {
            true => Labelling { foreground: Foreground::Unset, connectivity: connectivity.other() },
            false => Labelling { foreground: Foreground::Set, connectivity },
        };
        let edge =
            Some(self.window.edge()).filter(|edge| edge.wraps_columns()).unwrap_or(Edge::Zero);
        let (below, areas) = match rule.below {
            Area::Cells(cells) => (cells, None),
            Area::SquareMillimetres(area) => {
                let areas = input
                    .ground(input.extent)
                    .and_then(|ground| CellAreas::new(&ground))
                    .map_err(|cause| {
                    let name = &input.name;
                    Error::options(format_args!(
                        "{name}: {cause}, so its cells have no area; give the rule's size in cells"
                    ))
                })?;
                (areas.units_covering(area as f64 / 1e6), Some(areas))
            }
        };
        Ok(ComponentFilter { labelling, edge, below, areas })
    }

    /// Fails if the caller or another rule asks for a window other than `own`.
    fn check_window(&self, own: Neighbourhood, radius: Length) -> Result<()> {
        if self.rules.rule.iter().any(|rule| rule.neighbourhood.is_some_and(|other| other != own)) {
            return Err(Error::options("two rules name different windows, but a filter has one"));
        }
        let is_default_or_own = [Shape::default(), own.shape].contains(&self.window.shape)
            && [1, own.radius].map(Length::cells).contains(&radius);
        if self.window.include_center || self.window.plain().is_none() || !is_default_or_own {
            return Err(Error::options(message![
                "the rule names a window of its own";
                "leave out ", flag("radius"), ", ", flag("shape"), " and ", flag("include-center")
            ]));
        }
        Ok(())
    }
}

impl OperationSpec for Filter {
    fn check(&self) -> Result<()> {
        self.window.check()
    }

    fn take_defaults_from(&mut self, input: &InputInfo) -> Result<()> {
        let rules = &mut self.rules.rule;
        if let Some(header) = &input.rle {
            self.window.edge = self.window.edge.or(header.edge);
            if rules.is_empty() {
                rules.push(Rule::from_golly(header.rule.as_deref().unwrap_or(LIFE)).map_err(
                    |cause| Error::input(&input.name, format_args!("in its header, {cause}")),
                )?);
            }
        }
        match rules.is_empty() {
            true => Err(Error::options(message![
                "filter needs a ",
                flag("rule"),
                ", such as B3/S23, '>=40%' or majority"
            ])),
            false => Ok(()),
        }
    }

    fn properties(&self) -> Properties<'_> {
        let RuleOptions { rule: rules, steps, .. } = &self.rules;
        let radius = self.neighbourhood().map_or(self.window.reach(), |own| own.radius as usize);
        // `open` and `close` take two steps each.
        let max_steps = steps.saturating_mul(2 * rules.len().max(1) as u64);
        let reach = if self.has_component_rule() {
            u64::MAX
        } else {
            max_steps.saturating_mul(radius as u64)
        };
        Properties {
            reach: reach.min(1 << 60) as usize,
            edge: self.window.edge(),
            iterations: (*steps).max(1),
            needs_board: true,
            takes_shares: rules.iter().any(Rule::needs_valid),
            ..Convert {}.properties()
        }
    }

    fn is_unbounded(&self, input: &InputInfo) -> bool {
        // A map ends at its edges. With `--invert` or `--set`, the space beyond might be set.
        let is_pattern = input.geo.is_none()
            && !input.has_nodata
            && !input.is_inverted
            && input.set_rules.is_empty();
        is_pattern && input.rle.is_some() && self.window.edge.is_none()
    }

    fn plan(&self, planning: &Planning<'_>) -> Result<Planned> {
        let RuleOptions { rule: rules, steps, .. } = &self.rules;
        let name = &planning.input.name;
        let [radius] = self.window.radius[..] else {
            return Err(Error::options("a filter takes one radius"));
        };
        let window = match self.neighbourhood() {
            Some(own) => {
                self.check_window(own, radius)?;
                self.window.placed(FootprintMap::uniform(own.footprint()), planning)
            }
            // The steps may reach any cell, and not only those that get results.
            None => {
                self.window.place(radius, &Planning { area: planning.input.extent, ..*planning })?
            }
        };
        let filling_rule = rules.iter().find(|rule| rule.fills_empty_space());
        if let Some(rule) = filling_rule.filter(|_| self.is_unbounded(planning.input)) {
            return Err(Error::input(
                name,
                message![
                    format!("lies on a plane without bounds, all of which {rule} would fill");
                    "keep it to its box with ", flag_with("edge", "zero"), " or ", flag_with("edge", "wrap")
                ],
            ));
        }
        let has_nodata = planning.input.has_nodata || window.footprints.has_gaps();
        let mask = has_nodata.then_some(ResultMask::Valid);
        let mut plan = Plan { mask, has_nodata, ..Plan::of(Stage::Cells, CELLS.value_type) };
        match window.footprints.single().filter(|_| !self.has_component_rule()) {
            Some(footprint) => {
                plan.steps = Some(Steps::new(rules, footprint, *steps, self.window.edge())?)
            }
            None => plan.passes = Some(self.passes(&window.footprints, planning.input)?),
        }
        let captions = LayerCaptions { history: self.history(radius), ..LayerCaptions::default() };
        Ok(Planned { plan, layers: vec![(CELLS, captions)], has_nodata, pictured: None })
    }

    fn rle_header(&self, input: &InputInfo) -> RleHeader {
        // The header names a rule only if Golly would continue the pattern in the same way.
        let rule = match &self.rules.rule[..] {
            [rule] if self.window.is_eight_neighbours() || rule.neighbourhood.is_some() => {
                rule.golly_name()
            }
            _ => None,
        };
        let edge = Some(self.window.edge()).filter(|_| !self.is_unbounded(input));
        RleHeader { rule, edge, ..input.rle.clone().unwrap_or_default() }
    }

    fn summarize(&self, layers: &[LayerTotals<'_>], summary: &mut Summary) {
        Convert {}.summarize(layers, summary);
    }

    fn stats_lines(&self, summary: &Summary) -> Vec<SummaryLine> {
        [vec![("steps", grouped(self.rules.steps))], Convert {}.stats_lines(summary)].concat()
    }

    fn stats_json(&self, summary: &Summary) -> Value {
        let mut object = Convert {}.stats_json(summary);
        object["steps"] = json!(self.rules.steps);
        object
    }

    fn describe(&self) -> Vec<String> {
        let mut phrases = vec![format!("filter {}", self.rule_names())];
        phrases
            .extend((self.rules.steps > 1).then(|| format!("{} steps", grouped(self.rules.steps))));
        phrases.extend(self.window.describe());
        phrases
    }
}

/// Returns whether each cell is set after the step, row by row.
pub fn reference_step(
    transition: &Transition,
    footprint: &Footprint,
    cells: &ByteCells,
    valid: &ByteCells,
) -> Vec<bool> {
    let counts =
        reference_counts(footprint, cells).into_iter().zip(reference_counts(footprint, valid));
    let outcomes = cells.inner().zip(valid.inner()).zip(counts);
    outcomes
        .map(|((was_set, has_data), (set, valid))| {
            has_data == 1 && passes(&transition.conditions[usize::from(was_set)], set, valid)
        })
        .collect()
}

fn passes(condition: &Condition, set: u32, valid: u32) -> bool {
    match condition {
        Condition::Counts(ranges) => ranges.iter().any(|range| range.contains(&set)),
        Condition::Share(share) => {
            let left = u64::from(set) * u64::from(share.denominator);
            let right = u64::from(valid) * u64::from(share.numerator);
            valid > 0
                && if left == right { share.or_equal } else { (left > right) == share.is_above }
        }
    }
}
