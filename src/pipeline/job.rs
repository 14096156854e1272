//! What a sweep is asked for, and the plan that comes of that for one input.

use super::input::Input;
use crate::engine::{Mask, Plan, Stage, Steps};
use crate::error::{Error, Result};
use crate::grid::{
    Edge, Extent, Ground, Length, Measure, RleHeader, Rule, Shape, ValueType, Window, Zones,
    on_ground,
};
use crate::message::{flag, message};
use crate::output::{Quantity, Subject};
use crate::units::grouped;

#[derive(Debug, Clone)]
pub struct Job {
    /// A filter's is [`Quantity::Cells`].
    pub quantity: Quantity,
    /// In place of the window's own, unless there is none.
    pub radii: Vec<Length>,
    pub breaks: Vec<f64>,
    pub filter: Option<Filter>,
    /// The type of the caller's grid, if the caller knows the map and so what type is enough.
    pub grid_type: Option<ValueType>,
}

#[derive(Debug, Clone)]
pub struct Filter {
    pub window: Window,
    pub rules: Vec<Rule>,
    pub steps: u64,
}

impl Job {
    pub fn of(quantity: Quantity) -> Self {
        Self { quantity, radii: Vec::new(), breaks: Vec::new(), filter: None, grid_type: None }
    }

    pub fn window(&self) -> Option<Window> {
        match self.quantity {
            Quantity::Counts(window) => Some(window),
            _ => self.filter.as_ref().map(|filter| filter.window),
        }
    }

    pub fn edge(&self) -> Edge {
        self.window().map_or(Edge::Zero, |window| window.edge)
    }

    /// One for each stage of a job that has a window.
    pub fn radii(&self) -> Vec<Length> {
        match self.window() {
            Some(window) if self.radii.is_empty() => vec![Length::cells(window.radius as u32)],
            _ => self.radii.clone(),
        }
    }

    /// The most cells away that a result depends on.
    pub fn reach(&self) -> usize {
        let radii =
            self.radii().into_iter().map(|radius| radius.in_cells().unwrap_or(Window::MAX_RADIUS));
        let steps = self
            .filter
            .as_ref()
            .map_or(1, |filter| filter.steps.saturating_mul(2 * filter.rules.len().max(1) as u64));
        u64::from(radii.fold(1, u32::max)).saturating_mul(steps).min(1 << 60) as usize
    }

    /// Whether its results depend on where the board ends, as they do not on an endless plane.
    pub fn needs_board(&self) -> bool {
        let is_bounded =
            |window: Window| window.edge != Edge::Zero || window.measure() != Measure::Count;
        self.filter.is_some() || self.window().is_some_and(is_bounded)
    }

    /// The type that holds its values for any input.
    pub fn value_type(&self) -> ValueType {
        let Quantity::Counts(window) = self.quantity else { return ValueType::U8 };
        let cells = |radius: Length| {
            Window { radius: radius.in_cells().unwrap_or(Window::MAX_RADIUS) as usize, ..window }
                .cells()
        };
        let largest = || self.radii().into_iter().map(cells).max().unwrap_or(0);
        self.grid_type.unwrap_or_else(|| window.measure().value_type(largest()))
    }

    /// What an RLE output says of how its board evolves. Golly's rules count the 8 neighbours.
    /// `area` is what it holds of the board.
    pub fn rle_header(&self, input: &Input<'_>, area: Extent) -> RleHeader {
        let header = self.whole_rle_header(input);
        // A part of a torus or of a bounded plane is neither.
        RleHeader { edge: header.edge.filter(|_| area == input.extent), ..header }
    }

    fn whole_rle_header(&self, input: &Input<'_>) -> RleHeader {
        let Some(Filter { window, rules, .. }) = &self.filter else {
            return input.rle.clone().unwrap_or_default();
        };
        let is_life_like = |rule: &&Rule| {
            rules.len() == 1
                && self.radii() == [Length::cells(1)]
                && window.is_eight_neighbours()
                && rule.is_life_like()
        };
        // A pattern on Golly's endless plane stays on one, so that it can go on growing there.
        let was_bounded = input.rle.as_ref().is_some_and(|header| header.edge.is_some());
        RleHeader {
            rule: rules.first().filter(is_life_like).map(|rule| rule.to_string().to_uppercase()),
            edge: Some(window.edge)
                .filter(|&edge| edge == Edge::Wrap || edge == Edge::Zero && was_bounded),
        }
    }

    /// The plan, of which nothing is wanted yet, and what each of its layers is. `area` is what the
    /// results cover, on a board so many rows tall. Values that go to the caller's memory have
    /// [`Self::value_type`], and the rest the smallest type that serves.
    pub fn resolve(
        &self,
        input: &Input<'_>,
        area: Extent,
        board_rows: u128,
        has_target: bool,
    ) -> Result<(Plan, Vec<Subject>)> {
        let (rules, has_nodata) = (input.rules(), input.has_nodata());
        let base = Plan {
            boards: rules.len(),
            edge: self.edge(),
            has_nodata,
            ..Plan::of(Stage::Cells, ValueType::U8)
        };
        if rules.len() > 1 && !matches!(self.quantity, Quantity::Counts(_)) {
            return Err(Error::options(message![
                "only count makes layers";
                "give one ", flag("set"), ", with all the values that are set"
            ]));
        }
        let footprints =
            |window: Window, radius| footprints(window, radius, input, area, board_rows);
        let mut has_empty_windows = false;
        let (plan, quantities) = match (self.quantity, &self.filter) {
            (Quantity::Counts(window), _) => {
                let zones = self
                    .radii()
                    .into_iter()
                    .map(|radius| footprints(window, radius))
                    .collect::<Result<Vec<_>>>()?;
                let largest = zones.iter().map(|(window, _)| window.cells()).max().unwrap_or(0);
                let mut footprints = zones.iter().flat_map(|(_, zones)| zones);
                has_empty_windows = window.percent
                    && footprints
                        .any(|(_, footprint)| footprint.is_empty_on(area.width, board_rows));
                let measure = window.measure();
                let value_type =
                    if has_target { self.value_type() } else { measure.value_type(largest) };
                let quantities =
                    zones.iter().map(|&(window, _)| Quantity::Counts(window)).collect();
                let stages = zones
                    .into_iter()
                    .map(|(_, zones)| Stage::window(zones, measure, value_type))
                    .collect();
                let mask = if window.only_set {
                    Some(Mask::Set)
                } else {
                    has_nodata.then_some(Mask::Valid)
                };
                let breaks = self
                    .breaks
                    .iter()
                    .filter(|_| window.fraction)
                    .map(|&limit| limit as f32)
                    .collect();
                (Plan { stages, value_type, mask, breaks, ..base }, quantities)
            }
            (_, Some(filter)) => {
                let [radius] = self.radii()[..] else {
                    return Err(Error::options("a filter takes one radius"));
                };
                let steps = filter.resolve(input, radius, footprints(filter.window, radius)?.1)?;
                (
                    Plan { steps: Some(steps), mask: has_nodata.then_some(Mask::Valid), ..base },
                    vec![Quantity::Cells],
                )
            }
            (Quantity::Corners, _) => {
                (Plan { stages: vec![Stage::Corners], ..base }, vec![Quantity::Corners])
            }
            (Quantity::Cells, _) => (base, vec![Quantity::Cells]),
        };
        // To a job without a mask, a cell without data is just an empty one.
        let layer = |rule: &Option<String>, quantity: Quantity| {
            let has_nodata = plan.mask.is_some() || has_empty_windows;
            let subject = input.subject(quantity, area, rule.clone(), has_nodata);
            let mut words =
                Vec::from_iter(rule.iter().map(|rule| {
                    if input.is_inverted { format!("not {rule}") } else { rule.clone() }
                }));
            if let Quantity::Counts(window) = quantity {
                words.push(format!("radius {}", window.length()));
            }
            let filter = self.filter.as_ref().and_then(|filter| filter.phrase(self.radii()[0]));
            Subject { value_type: plan.value_type, layer_name: words.join(", "), filter, ..subject }
        };
        let layers = rules
            .iter()
            .flat_map(|rule| quantities.iter().map(move |&quantity| layer(rule, quantity)))
            .collect();
        Ok((plan, layers))
    }
}

impl Filter {
    /// Such as "5 steps of erode in a disc of radius 3", unless it does nothing.
    fn phrase(&self, radius: Length) -> Option<String> {
        let rules = Vec::from_iter(self.rules.iter().map(Rule::to_string)).join(" then ");
        let window = match (self.window.shape, radius.in_cells()) {
            (Shape::Box, Some(1)) => String::new(),
            (shape, _) => format!(" in a {shape} of radius {radius}"),
        };
        match self.steps {
            0 => None,
            1 => Some(format!("{rules}{window}")),
            steps => Some(format!("{} steps of {rules}{window}", grouped(steps))),
        }
    }

    fn resolve(&self, input: &Input<'_>, radius: Length, zones: Zones) -> Result<Steps> {
        let [(_, footprint)] = zones[..] else {
            return Err(Error::options(format_args!(
                "{}: a filter needs one window for the whole map, and {radius} covers different cells at different latitudes; give the radius in cells, or project the map",
                input.name
            )));
        };
        Steps::new(&self.rules, footprint, self.steps, self.window.edge)
    }
}

/// The window with this radius, and its footprints down the area.
fn footprints(
    window: Window,
    radius: Length,
    input: &Input<'_>,
    area: Extent,
    board_rows: u128,
) -> Result<(Window, Zones)> {
    let ground = input.geo().and_then(|tags| Ground::new(tags, area));
    let (window, mut zones) = match radius.in_cells() {
        Some(cells) => {
            let window = Window { radius: Window::new(cells)?.radius, ..window };
            if let Some(stretch) =
                ground.and_then(|ground| ground.stretch(area)).filter(|_| cells > 1)
            {
                input.notes.push(message![
                    format!("{}: its cells are in degrees, so on the ground ", input.name),
                    format!("a radius of {cells} cells is {stretch:.2} times as tall as it is wide");
                    flag("radius"), " also takes a length, such as 1km"
                ]);
            }
            (window, vec![(0, window.footprint())])
        }
        None => on_ground(window, radius, ground.as_ref(), area)
            .map_err(|cause| Error::options(format_args!("{}: {cause}", input.name)))?,
    };
    // Rows that lie beyond the board from every cell need no halo.
    for (_, footprint) in zones.iter_mut().filter(|_| window.edge.ends_rows()) {
        footprint.most_rows = board_rows.clamp(2, 1 << 20) as usize;
    }
    Ok((window, zones))
}
