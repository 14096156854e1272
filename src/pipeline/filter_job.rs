//! What a filter is asked for, and the steps that come of that.

use super::input::Input;
use crate::engine::Steps;
use crate::error::{Error, Result};
use crate::grid::{Footprint, Length, Neighbourhood, Rule, Shape, Window, Zones};
use crate::message::{flag, message};
use crate::units::grouped;

#[derive(Debug, Clone)]
pub struct Filter {
    pub window: Window,
    pub rules: Vec<Rule>,
    pub steps: u64,
    /// The steps have been taken already, on a plane without bounds, and the input is their result.
    pub is_unbounded: bool,
}

impl Filter {
    /// The window that a rule names for itself. It takes the place of the caller's.
    pub fn neighbourhood(&self) -> Option<Neighbourhood> {
        self.rules.iter().find_map(|rule| rule.neighbourhood)
    }

    /// The rule under which Golly would go on alike, if there is one.
    pub fn golly_name(&self, radii: &[Length]) -> Option<String> {
        let [rule] = &self.rules[..] else { return None };
        let is_eight_neighbours = radii == [Length::cells(1)]
            && Window { radius: 1, ..self.window }.is_eight_neighbours();
        rule.golly_name().filter(|_| is_eight_neighbours || rule.neighbourhood.is_some())
    }

    /// Such as "5 steps of erode in a disc of radius 3", unless it does nothing.
    pub fn phrase(&self, radius: Length) -> Option<String> {
        let rules = Vec::from_iter(self.rules.iter().map(Rule::to_string)).join(" then ");
        let window = match (self.window.shape, radius.in_cells()) {
            _ if self.neighbourhood().is_some() => String::new(),
            (Shape::Box, Some(1)) => String::new(),
            (shape, _) => format!(" in a {shape} of radius {radius}"),
        };
        match self.steps {
            0 => None,
            1 => Some(format!("{rules}{window}")),
            steps => Some(format!("{} steps of {rules}{window}", grouped(steps))),
        }
    }

    /// The steps that are still to be taken. `radius` and `zones` are of the caller's window.
    pub fn resolve(&self, input: &Input<'_>, radius: Length, zones: Zones) -> Result<Steps> {
        let [(_, mut footprint)] = zones[..] else {
            return Err(Error::options(format_args!(
                "{}: a filter needs one window for the whole map, and {radius} covers different cells at different latitudes; give the radius in cells, or project the map",
                input.name
            )));
        };
        if let Some(own) = self.neighbourhood() {
            self.check_window(own, radius)?;
            footprint = Footprint { most_rows: footprint.most_rows, ..own.footprint() };
        }
        let steps = if self.is_unbounded { 0 } else { self.steps };
        Steps::new(&self.rules, footprint, steps, self.window.edge)
    }

    /// Fails if the caller or another rule asks for another window than `own`.
    fn check_window(&self, own: Neighbourhood, radius: Length) -> Result<()> {
        let Window { shape, include_center, .. } = self.window;
        if self.rules.iter().any(|rule| rule.neighbourhood.is_some_and(|other| other != own)) {
            return Err(Error::options("two rules name different windows, but a filter has one"));
        }
        let is_default_or_own = [Shape::default(), own.shape].contains(&shape)
            && [1, own.radius].map(Length::cells).contains(&radius);
        if include_center || !is_default_or_own {
            return Err(Error::options(message![
                "the rule names a window of its own";
                "leave out ", flag("radius"), ", ", flag("shape"), " and ", flag("include-center")
            ]));
        }
        Ok(())
    }
}
