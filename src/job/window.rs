//! The options that choose a window, which `count` and `filter` share.

use serde::{Deserialize, Serialize};

use super::DrawnWindow;
use super::operation::Planning;
use crate::error::{Error, Result};
use crate::grid::{
    CellShape, Edge, Extent, FootprintMap, Length, ScaledShape, Shape, Window, WindowShape,
};
use crate::input::InputInfo;
use crate::message::{flag, message};
use crate::options::one_or_many;
use crate::units::grouped;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Window"))]
#[serde(default)]
pub struct WindowOptions {
    /// How far the window reaches: 0 to 1000 cells, or on a map a length such as 250m or 1.5km; count takes a list
    #[cfg_attr(feature = "cli", arg(long, value_name = "R", default_value = "1"))]
    #[cfg_attr(feature = "cli", arg(value_delimiter = ',', allow_negative_numbers = true))]
    #[serde(deserialize_with = "one_or_many")]
    pub radius: Vec<Length>,
    /// Make it a ring: leave out the cells within this radius
    #[cfg_attr(feature = "cli", arg(long, value_name = "R", allow_negative_numbers = true))]
    pub inner_radius: Option<Length>,
    /// The window's shape
    #[cfg_attr(feature = "cli", arg(long, default_value_t))]
    pub shape: Shape,
    /// Count the cell itself too
    #[cfg_attr(feature = "cli", arg(long))]
    pub include_center: bool,
    /// Take this board's set cells for the window, laid on each cell by its middle; its sides are odd
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE", value_parser = DrawnWindow::read))]
    pub footprint: Option<DrawnWindow>,
    /// What lies beyond the board, as in scipy.ndimage; wrap-x wraps only left and right [default: zero; a filter takes an RLE's own plane]
    #[cfg_attr(feature = "cli", arg(long, value_name = "RULE"))]
    pub edge: Option<Edge>,
}

/// A window of one radius, laid on an input.
pub struct PlacedWindow {
    pub footprints: FootprintMap,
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
            inner_radius: None,
            footprint: None,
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
        if self.footprint.is_some()
            && !(Self { footprint: None, ..self.clone() }).is_eight_neighbours()
        {
            return Err(Error::options(message![
                flag("footprint"), " is the whole window";
                "leave out ", flag("radius"), ", ", flag("inner-radius"), ", ", flag("shape"), " and ", flag("include-center")
            ]));
        }
        for &radius in self.radius.iter().chain(&self.inner_radius) {
            Window::new(radius.in_cells().unwrap_or(0))?;
        }
        let is_too_large = |inner: Length, radius: Length| {
            inner.in_cells().is_some() == radius.in_cells().is_some()
                && inner.in_metres() >= radius.in_metres()
        };
        match self.inner_radius {
            Some(inner) if self.radius.iter().any(|&radius| is_too_large(inner, radius)) => {
                Err(Error::options(format_args!(
                    "an inner radius of {inner} must be less than the radius"
                )))
            }
            _ => Ok(()),
        }
    }

    pub fn edge(&self) -> Edge {
        self.edge.unwrap_or_default()
    }

    /// Returns the radius of each layer. A drawn window's is how far it reaches.
    pub fn radii(&self) -> Vec<Length> {
        let Some(drawn) = &self.footprint else { return self.radius.clone() };
        let radii = drawn.footprint.radii();
        vec![Length::cells(radii.columns.max(radii.rows) as u32)]
    }

    /// Returns the window if it is a single plain shape, with a radius in cells.
    pub fn plain(&self) -> Option<Window> {
        let ([radius], None, None) = (&self.radius[..], &self.inner_radius, &self.footprint) else {
            return None;
        };
        let window = Window::new(radius.in_cells()?).ok()?;
        Some(window.shape(self.shape).include_center(self.include_center).edge(self.edge()))
    }

    /// Returns an upper bound on the radii, in cells. It is at least 1.
    pub fn reach(&self) -> usize {
        let radii =
            self.radii().into_iter().map(|radius| radius.in_cells().unwrap_or(Window::MAX_RADIUS));
        radii.fold(1, u32::max) as usize
    }

    /// Returns an upper bound on the cells in a window. It is exact for radii in cells.
    pub fn max_cells(&self) -> u32 {
        let cells = |radius: &Length| match (&self.footprint, self.is_in_cells(*radius)) {
            (Some(drawn), _) => drawn.footprint.cells(),
            (None, true) => self.shape_on(*radius, CellShape::UNIT).footprint().cells(),
            (None, false) => (2 * Window::MAX_RADIUS + 1).pow(2),
        };
        self.radius.iter().map(cells).max().unwrap_or(0)
    }

    pub fn is_eight_neighbours(&self) -> bool {
        *self == Self { edge: self.edge, ..Self::default() }
    }

    /// Returns a phrase such as "disc of radius 9 without radius 4". `radius` is the outer one's text.
    pub fn phrase(&self, radius: &str) -> String {
        match (&self.footprint, self.inner_radius) {
            (Some(drawn), _) => {
                format!("drawn window of {} cells", grouped(drawn.footprint.cells()))
            }
            (None, Some(inner)) => {
                format!("{} of radius {radius} without radius {inner}", self.shape)
            }
            (None, None) => format!("{} of radius {radius}", self.shape),
        }
    }

    /// Returns phrases such as "disc of radius 5 and 9" for whatever differs from the default.
    pub fn describe(&self) -> Vec<String> {
        let mut radii = Vec::from_iter(self.radius.iter().map(Length::to_string)).join(", ");
        if let Some(last) = radii.rfind(',') {
            radii.replace_range(last..=last, " and");
        }
        let shape = self.phrase(&radii) + if self.include_center { " with its centre" } else { "" };
        let edge = (self.edge() != Edge::Zero).then(|| format!("edge {}", self.edge()));
        Some(shape).filter(|_| !self.is_eight_neighbours()).into_iter().chain(edge).collect()
    }

    fn is_in_cells(&self, radius: Length) -> bool {
        [radius].iter().chain(&self.inner_radius).all(|radius| radius.in_cells().is_some())
    }

    /// Returns the window of this radius where a cell has this shape on the ground.
    fn shape_on(&self, radius: Length, cell: CellShape) -> WindowShape {
        let scaled = |radius: Length| {
            let cell = if radius.in_cells().is_some() { CellShape::UNIT } else { cell };
            ScaledShape::new(self.shape, radius.in_metres(), cell)
        };
        WindowShape {
            inner: self.inner_radius.map(scaled),
            ..WindowShape::new(scaled(radius), self.include_center)
        }
    }

    /// Lays the window of one radius on the area that is planned for.
    pub fn place(&self, radius: Length, planning: &Planning<'_>) -> Result<PlacedWindow> {
        let Planning { input, area, .. } = *planning;
        let footprints = match &self.footprint {
            Some(drawn) => FootprintMap::uniform(drawn.footprint.clone()),
            None if self.is_in_cells(radius) => {
                note_stretch(radius, input, area);
                FootprintMap::uniform(self.shape_on(radius, CellShape::UNIT).footprint())
            }
            None => self
                .on_ground(radius, input, area)
                .map_err(|cause| Error::options(format_args!("{}: {cause}", input.name)))?,
        };
        Ok(self.placed(footprints, planning))
    }

    fn on_ground(
        &self,
        radius: Length,
        input: &InputInfo,
        area: Extent,
    ) -> Result<FootprintMap, String> {
        let max = Window::MAX_RADIUS as usize;
        let length = self.inner_radius.filter(|_| radius.in_cells().is_some()).unwrap_or(radius);
        let ground = input.ground(area).map_err(|cause| {
            format!("{cause}, so a radius of {length} means nothing; give it in cells")
        })?;
        let cells = ground.length_zones().map_err(|cause| {
            format!("{cause}, so a radius of {length} cannot be laid on it; give it in cells")
        })?;
        let reach = |cell: CellShape| {
            let reach = self.shape_on(radius, cell).outer.reach();
            reach.columns.max(reach.rows)
        };
        let least_reach = cells.values().flatten().copied().map(reach).min();
        // A region's cells get what they would get in the whole map, which may be no data.
        if ground.is_whole_map() || cells.values().count() == 1 && ground.cell_side().is_some() {
            match least_reach {
                None => {
                    return Err(format!(
                        "lies off the Earth, so a radius of {length} means nothing"
                    ));
                }
                Some(cells) if cells > max => {
                    return Err(format!(
                        "a radius of {radius} is {} cells, and the limit is {max}",
                        grouped(cells)
                    ));
                }
                Some(_) => {}
            }
        }
        if ground.is_whole_map() && cells.values().flatten().any(|&cell| reach(cell) > max) {
            input.notes.push(format!(
                "{}: where a radius of {radius} is over {max} cells, as near a pole, the results have no data",
                input.name
            ));
        }
        let window = |cell: &Option<CellShape>| {
            cell.filter(|&cell| reach(cell) <= max).map(|cell| self.shape_on(radius, cell))
        };
        Ok(FootprintMap::of_zones(&cells.map(window, |_, _| false)))
    }

    pub fn placed(&self, mut footprints: FootprintMap, planning: &Planning<'_>) -> PlacedWindow {
        let cells = footprints.max_cells();
        let reach = footprints.radii().columns;
        // Rows further away than the board's height are always empty, and would only widen the halo.
        if self.edge().ends_rows() {
            footprints = footprints.limited_to_height(planning.board_height);
        }
        PlacedWindow { footprints, cells, reach }
    }
}

/// Warns that a radius in cells is not round on a map in degrees.
fn note_stretch(radius: Length, input: &InputInfo, area: Extent) {
    if radius.in_cells().is_some_and(|cells| cells > 1)
        && let Ok(ground) = input.ground(area)
        && ground.is_in_degrees()
        && let Ok((cell, _)) = ground.middle_cell()
    {
        let stretch = cell.height / cell.width;
        input.notes.push(message![
            format!("{}: its cells are in degrees, so on the ground ", input.name),
            format!("a radius of {radius} cells is {stretch:.2} times as tall as it is wide");
            flag("radius"), " also takes a length, such as 1km"
        ]);
    }
}
