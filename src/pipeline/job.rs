//! What a sweep is asked for, and the plan that comes of that for one input.

use super::filter_job::Filter;
use super::input::Input;
use crate::engine::{Mask, Plan, Stage};
use crate::error::{Error, Result};
use crate::grid::{
    Edge, Extent, Ground, Kind, Length, RleHeader, Rule, ValueType, Window, Zones, on_ground,
};
use crate::message::{flag, message};
use crate::output::{Quantity, Subject};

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
        if let Some(own) = self.filter.as_ref().and_then(Filter::neighbourhood) {
            return vec![Length::cells(own.radius)];
        }
        self.given_radii()
    }

    /// Those that the caller asked for, though a rule may have a window of its own.
    fn given_radii(&self) -> Vec<Length> {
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
        let is_bounded = |window: Window| window.edge != Edge::Zero || window.is_share();
        self.filter.is_some() || self.window().is_some_and(is_bounded)
    }

    /// Whether its results are over the valid cells of a window.
    pub fn takes_shares(&self) -> bool {
        match &self.filter {
            Some(filter) => filter.rules.iter().any(Rule::needs_valid),
            None => self.window().is_some_and(|window| window.is_share()),
        }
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

    /// What an RLE output says of how its board evolves. `area` is what it holds of the board.
    pub fn rle_header(&self, input: &Input<'_>, area: Extent) -> RleHeader {
        let own = input.rle.clone().unwrap_or_default();
        let (rule, edge) = match &self.filter {
            Some(filter) => {
                let edge = Some(filter.window.edge).filter(|_| !filter.is_unbounded);
                (filter.golly_name(&self.radii()), edge)
            }
            None => (own.rule, own.edge),
        };
        let is_on_plane = edge.is_none() && input.rle.is_some() || input.kind() == Kind::Points;
        let [x, y] = own.position;
        let position = [x.saturating_add(area.x), y.saturating_add(area.y)];
        // A part of a torus or of a bounded plane is neither.
        let edge = edge.filter(|_| area == input.extent);
        let position = if is_on_plane && edge.is_none() { position } else { [0; 2] };
        RleHeader { rule, edge, position }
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
                has_empty_windows = window.is_share()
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
                let [radius] = self.given_radii()[..] else {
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
