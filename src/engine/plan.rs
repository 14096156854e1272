//! A job, resolved once into the stages that every engine runs.
//!
//! ```text
//! source ──► steps ──► stages ──► grids and reductions
//! bits       rules     one for each footprint; a stage on one board makes a layer
//! ```

use std::ops::Range;

use super::Band;
use super::components::{Labelling, Merger};
use super::steps::Steps;
use super::tiles::{TileRow, TileSize, split_range};
use crate::grid::{
    CellAreas, ComponentValue, Edge, FRACTION_ONE, Footprint, FootprintMap, Halo, Measure,
    OutlineKind, Requested, Transition, ValueType,
};

/// What to compute for each band, and which outputs are requested.
#[derive(Debug, Clone)]
pub struct Plan {
    /// Rules to apply to the board before the stages run.
    pub steps: Option<Steps>,
    /// These replace `steps` if a rule works on components, or if the window varies.
    pub passes: Option<FilterPasses>,
    pub stages: Vec<Stage>,
    /// The number of boards in the source.
    pub boards: usize,
    /// Set if a cell can hold several points, all of which count.
    pub repeats: Option<Repeats>,
    pub edge: Edge,
    /// Whether the source marks cells without data.
    pub has_nodata: bool,
    /// Which cells get a result. `None` if all do.
    pub mask: Option<ResultMask>,
    /// The type of every layer's values.
    pub value_type: ValueType,
    pub requested: Requested,
    /// Whether to compute all the totals. If false, only the number of squares is computed.
    pub stats: bool,
    /// The boundaries between classes of fractions, in increasing order.
    pub breaks: Vec<f32>,
}

/// The points that follow the first in each cell. The source has one board, of the occupied cells,
/// and then a bit plane for each binary digit of their repeats. Every stage is a window of counts:
///
/// ```text
/// count = count(board) + count(plane 0) + 2 × count(plane 1) + 4 × count(plane 2) + …
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Repeats {
    pub planes: usize,
    /// An upper bound on the counts.
    pub max_count: u32,
}

impl Repeats {
    /// A GPU adds four counts at a time in 32 bits.
    pub const COUNT_LIMIT: u32 = 1 << 30;
}

/// A filter as a repeating sequence of passes over the whole board.
#[derive(Debug, Clone)]
pub struct FilterPasses {
    pub sequence: Vec<FilterPass>,
    pub times: u64,
}

#[derive(Debug, Clone)]
pub enum FilterPass {
    Steps(Steps),
    Components(ComponentFilter),
    /// One step whose window varies over the board.
    Zoned(Transition, FootprintMap),
}

/// Inverts the cells of small components. Unset cells that touch the edge, or that include a cell
/// without data, are no hole and stay.
#[derive(Debug, Clone)]
pub struct ComponentFilter {
    pub labelling: Labelling,
    /// Only wrapping joins components across the edge.
    pub edge: Edge,
    /// In the units of `areas` if there are any, and otherwise in cells.
    pub below: u64,
    pub areas: Option<CellAreas>,
}

impl FilterPasses {
    pub fn iter(&self) -> impl Iterator<Item = &FilterPass> {
        (0..self.times).flat_map(|_| &self.sequence)
    }
}

/// An operation, with the kernel that suits its footprint.
#[derive(Debug, Clone, PartialEq)]
pub enum Stage {
    /// The board itself.
    Cells,
    /// For each cell, the number of unit squares of which it is a corner.
    Squares,
    /// A count in a 3×3 box or cross, which fits four bit planes.
    /// The kernels read `stencil`, and the reference reads `footprint`.
    Stencil { stencil: Stencil, footprint: Footprint },
    /// A count in any other footprint, updated as the window slides.
    Window { footprints: FootprintMap, measure: Measure },
    /// Connected components. An engine reduces each tile to its border; `schedule/components/`
    /// makes the values.
    Components { labelling: Labelling, value: ComponentValue },
}

/// A 3×3 footprint: the four side neighbours, and optionally the corners and the center.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stencil {
    pub corners: bool,
    pub center: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ResultMask {
    /// The cells that have data.
    Valid,
    Set,
}

impl Plan {
    /// A plan for one stage on one board, with no outputs requested.
    pub fn of(stage: Stage, value_type: ValueType) -> Self {
        Self {
            steps: None,
            passes: None,
            stages: vec![stage],
            boards: 1,
            repeats: None,
            edge: Edge::Zero,
            has_nodata: false,
            mask: None,
            value_type,
            requested: Requested::default(),
            stats: false,
            breaks: Vec::new(),
        }
    }

    /// A plan for one window on one board, with no outputs requested.
    #[cfg(test)]
    pub fn counting(window: crate::grid::Window) -> Self {
        let footprints = FootprintMap::uniform(window.footprint());
        let stage = Stage::window(footprints, window.measure(), window.value_type());
        Self {
            edge: window.edge,
            mask: window.only_set.then_some(ResultMask::Set),
            ..Self::of(stage, window.value_type())
        }
    }

    /// Returns the halo that the stages need. It is at least 1, so that every band has one.
    pub fn halo(&self) -> Halo {
        self.stages.iter().map(Stage::radii).fold(1.into(), Halo::max)
    }

    /// Whether the stages need a band's valid bits.
    pub fn needs_valid(&self) -> bool {
        self.mask == Some(ResultMask::Valid)
            || self.stages.iter().any(Stage::divides)
            || self.labelling().is_some_and(Labelling::needs_valid)
    }

    /// Returns `None` unless its stage finds components.
    pub fn labelling(&self) -> Option<Labelling> {
        match self.stages[0] {
            Stage::Components { labelling, .. } => Some(labelling),
            Stage::Cells | Stage::Squares | Stage::Stencil { .. } | Stage::Window { .. } => None,
        }
    }

    /// Returns how many rows and columns away a cell can affect a result. For a filter, that is in
    /// one application of its rules, other than those on components.
    pub fn reach(&self) -> Halo {
        let of_steps = |steps: &Steps| steps.reach(steps.sequence.len() as u64);
        let of_pass = |pass: &FilterPass| match pass {
            FilterPass::Steps(steps) => of_steps(steps),
            FilterPass::Components(_) => 1.into(),
            FilterPass::Zoned(_, footprints) => footprints.radii().max(1.into()),
        };
        let add = |a: Halo, b: Halo| Halo { columns: a.columns + b.columns, rows: a.rows + b.rows };
        let passes = self.passes.iter().flat_map(|passes| &passes.sequence);
        passes.map(of_pass).reduce(add).or(self.steps.as_ref().map(of_steps)).unwrap_or(self.halo())
    }

    /// Whether a result can depend on any cell of the board.
    pub fn is_global(&self) -> bool {
        let mut passes = self.passes.iter().flat_map(|passes| &passes.sequence);
        self.labelling().is_some() || passes.any(|pass| matches!(pass, FilterPass::Components(_)))
    }

    /// Returns a merger for its components, if it finds any.
    pub fn merger(&self, width: usize) -> Option<Merger> {
        Some(Merger::new(width, self.labelling()?.connectivity, self.edge))
    }

    pub fn repeat_planes(&self) -> usize {
        self.repeats.map_or(0, |repeats| repeats.planes)
    }

    /// Returns an upper bound on the values that blocks add up.
    pub fn max_summand(&self) -> u32 {
        self.repeats.map_or(0, |repeats| repeats.max_count).max(FRACTION_ONE)
    }

    /// Returns the number of bins in a stage's histogram: one for each count, or each percentage.
    pub fn bins(&self, stage: &Stage) -> usize {
        1 + match stage {
            Stage::Cells | Stage::Squares | Stage::Components { .. } => 1,
            Stage::Stencil { footprint, .. } => footprint.cells(),
            Stage::Window { measure: Measure::Percent, .. } => 100,
            Stage::Window { footprints, .. } => {
                self.repeats.map_or(footprints.max_cells(), |repeats| repeats.max_count)
            }
        } as usize
    }

    pub fn layers(&self) -> usize {
        self.boards * self.stages.len()
    }

    /// Returns a layer's index. Layers are ordered by board, then by stage.
    pub fn layer(&self, board: usize, stage: usize) -> usize {
        board * self.stages.len() + stage
    }

    /// Whether any output of the stages is requested.
    pub fn has_work(&self) -> bool {
        let Requested { values, anchors, blocks, .. } = self.requested;
        let has_totals = self.stats || self.stages.iter().any(Stage::always_has_totals);
        values || anchors || blocks.is_some() || has_totals
    }
}

// Every match on a stage lists all variants, so that a new stage does not compile until it is
// handled everywhere.
impl Stage {
    /// Chooses the fastest stage for these footprints and this result type.
    pub fn window(footprints: FootprintMap, measure: Measure, value_type: ValueType) -> Self {
        if (measure, value_type) == (Measure::Count, ValueType::U8)
            && let Some(footprint) = footprints.single()
            && let Some(stencil) = Stencil::of(&footprint)
        {
            return Self::Stencil { stencil, footprint };
        }
        Self::Window { footprints, measure }
    }

    fn radii(&self) -> Halo {
        match self {
            Self::Cells => Halo::default(),
            Self::Squares | Self::Stencil { .. } => 1.into(),
            Self::Window { footprints, .. } => footprints.radii(),
            Self::Components { labelling, .. } => labelling.halo(),
        }
    }

    /// Returns the footprints of a stage that slides a window.
    pub fn sliding_footprints(&self) -> Option<&FootprintMap> {
        match self {
            Self::Cells | Self::Squares | Self::Stencil { .. } | Self::Components { .. } => None,
            Self::Window { footprints, .. } => Some(footprints),
        }
    }

    /// Whether its widest window is not a rectangle, and so costs more for each cell.
    pub fn slides_outline(&self) -> bool {
        self.sliding_footprints()
            .is_some_and(|footprints| footprints.widest().outline().kind != OutlineKind::Rectangle)
    }

    pub fn measure(&self) -> Measure {
        match self {
            Self::Cells | Self::Squares | Self::Stencil { .. } | Self::Components { .. } => {
                Measure::Count
            }
            Self::Window { measure, .. } => *measure,
        }
    }

    /// Whether it divides each count by the number of valid cells in the window.
    pub fn divides(&self) -> bool {
        self.measure() != Measure::Count
    }

    /// Whether it computes a total even if the plan requests no statistics.
    fn always_has_totals(&self) -> bool {
        match self {
            Self::Squares | Self::Components { .. } => true,
            Self::Cells | Self::Stencil { .. } | Self::Window { .. } => false,
        }
    }

    /// Whether its statistics include a histogram.
    pub fn has_histogram(&self) -> bool {
        match self {
            Self::Cells | Self::Squares | Self::Components { .. } => false,
            Self::Stencil { .. } | Self::Window { .. } => true,
        }
    }

    /// Cuts some rows of a band into tiles that each have one footprint.
    pub fn cut(&self, band: &Band<'_>, rows: Range<usize>, size: TileSize) -> Vec<TileRow> {
        let in_grid = band.top + rows.start as u64..band.top + rows.end as u64;
        let zones = match self.sliding_footprints() {
            Some(footprints) => footprints.split(in_grid, band.width),
            None => vec![(in_grid, Vec::from_iter(Some(0..band.width)))],
        };
        let mut tiles = Vec::new();
        for (rows, columns) in zones {
            let columns = Vec::from_iter(
                columns.into_iter().flat_map(|zone| split_range(zone, size.columns)),
            );
            let in_band = (rows.start - band.top) as usize..(rows.end - band.top) as usize;
            tiles.extend(
                split_range(in_band, size.rows)
                    .map(|rows| TileRow { rows, columns: columns.clone() }),
            );
        }
        tiles
    }
}

impl Stencil {
    /// Returns `None` unless the footprint is a 3×3 box or cross, with or without its center.
    pub fn of(footprint: &Footprint) -> Option<Self> {
        if footprint.radii() != 1.into() {
            return None;
        }
        let corners = footprint.outline().kind == OutlineKind::Rectangle;
        let stencil = Self { corners, center: footprint.has_center() };
        // A rectangle with these radii may also be 2 cells wide or tall.
        let is_whole = stencil.cells() == footprint.cells();
        (footprint.outline().kind != OutlineKind::General && is_whole).then_some(stencil)
    }

    pub fn cells(self) -> u32 {
        4 + 4 * u32::from(self.corners) + u32::from(self.center)
    }
}
