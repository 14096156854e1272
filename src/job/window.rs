//! The options that choose a window, which `count` and `filter` share.

use serde::{Deserialize, Serialize};

use super::operation::Planning;
use crate::error::{Error, Result};
use crate::grid::{Edge, Ground, Length, RowFootprints, Shape, Window, on_ground};
use crate::message::{flag, message};
use crate::options::one_or_many;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Window"))]
#[serde(default)]
pub struct WindowOptions {
    /// How far the window reaches: 0 to 1000 cells, or on a map a length such as 250m or 1.5km; count takes a list
    #[cfg_attr(feature = "cli", arg(long, value_name = "R", default_value = "1"))]
    #[cfg_attr(feature = "cli", arg(value_delimiter = ',', allow_negative_numbers = true))]
    #[serde(deserialize_with = "one_or_many")]
    pub radius: Vec<Length>,
    /// The window's shape
    #[cfg_attr(feature = "cli", arg(long, default_value_t))]
    pub shape: Shape,
    /// Count the cell itself too
    #[cfg_attr(feature = "cli", arg(long))]
    pub include_center: bool,
    /// What lies beyond the board, as in scipy.ndimage; wrap-x wraps only left and right [default: zero; a filter takes an RLE's own plane]
    #[cfg_attr(feature = "cli", arg(long, value_name = "RULE"))]
    pub edge: Option<Edge>,
}

/// A window of one radius, laid on an input.
pub struct PlacedWindow {
    pub footprints: RowFootprints,
    /// The cells in the largest footprint, which is the largest count.
    pub cells: u32,
    /// How many columns the widest footprint reaches to each side.
    pub reach: usize,
}

impl Default for WindowOptions {
    fn default() -> Self {
        Window::default().into()
    }
}

impl From<Window> for WindowOptions {
    fn from(window: Window) -> Self {
        Self {
            radius: vec![Length::cells(window.radius as u32)],
            shape: window.shape,
            include_center: window.include_center,
            edge: window.has_edge.then_some(window.edge),
        }
    }
}

impl WindowOptions {
    pub fn check(&self) -> Result<()> {
        if self.radius.is_empty() {
            return Err(Error::options("radius needs at least one value"));
        }
        self.radius.iter().try_for_each(|&radius| self.in_cells(radius).map(drop))
    }

    pub fn edge(&self) -> Edge {
        self.edge.unwrap_or_default()
    }

    /// Returns the window with this radius in cells. A ground distance counts as the maximum.
    pub fn in_cells(&self, radius: Length) -> Result<Window> {
        let window = Window::new(radius.in_cells().unwrap_or(Window::MAX_RADIUS))?;
        Ok(window.shape(self.shape).include_center(self.include_center).edge(self.edge()))
    }

    /// Returns an upper bound on the radii, in cells. It is at least 1.
    pub fn reach(&self) -> usize {
        let radii =
            self.radius.iter().map(|radius| radius.in_cells().unwrap_or(Window::MAX_RADIUS));
        radii.fold(1, u32::max) as usize
    }

    pub fn is_eight_neighbours(&self) -> bool {
        *self == Self { edge: self.edge, ..Self::default() }
    }

    /// Returns phrases such as "disc of radius 5,9" for whatever differs from the default.
    pub fn describe(&self) -> Vec<String> {
        let radii = Vec::from_iter(self.radius.iter().map(Length::to_string)).join(",");
        let centre = if self.include_center { " with its centre" } else { "" };
        let shape = format!("{} of radius {radii}{centre}", self.shape);
        let edge = (self.edge() != Edge::Zero).then(|| format!("edge {}", self.edge()));
        Some(shape).filter(|_| !self.is_eight_neighbours()).into_iter().chain(edge).collect()
    }

    pub fn place(&self, radius: Length, planning: &Planning<'_>) -> Result<PlacedWindow> {
        let Planning { input, area, .. } = *planning;
        let ground = input.geo.as_ref().and_then(|tags| Ground::new(tags, area));
        let window = self.in_cells(radius)?;
        let Some(cells) = radius.in_cells() else {
            let footprints = on_ground(window, radius, ground.as_ref(), area)
                .map_err(|cause| Error::options(format_args!("{}: {cause}", input.name)))?;
            return Ok(self.placed(footprints, planning));
        };
        if let Some(stretch) = ground.and_then(|ground| ground.stretch(area)).filter(|_| cells > 1)
        {
            input.notes.push(message![
                format!("{}: its cells are in degrees, so on the ground ", input.name),
                format!("a radius of {cells} cells is {stretch:.2} times as tall as it is wide");
                flag("radius"), " also takes a length, such as 1km"
            ]);
        }
        Ok(self.placed(RowFootprints::uniform(window.footprint()), planning))
    }

    pub fn placed(&self, mut footprints: RowFootprints, planning: &Planning<'_>) -> PlacedWindow {
        let cells = footprints.max_cells();
        let reach = footprints.radii().columns;
        // Rows further away than the board's height are always empty, and would only widen the halo.
        if self.edge().ends_rows() {
            footprints = footprints.limited_to_height(planning.board_height);
        }
        PlacedWindow { footprints, cells, reach }
    }
}
