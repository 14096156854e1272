//! A task, resolved once into the stages that every engine runs.
//!
//! ```text
//! source ──► steps ──► stages ──► grids and reductions
//! bits       rules     one for each footprint, on each board: a layer
//! ```

use std::ops::Range;

use super::steps::Steps;
use crate::grid::{Edge, Footprint, Halo, Measure, ValueType, Wants};

/// What is computed for each band, and which of its products are made.
#[derive(Debug, Clone)]
pub struct Plan {
    /// Rules that change the board before the stages see it.
    pub steps: Option<Steps>,
    pub stages: Vec<Stage>,
    /// How many boards the source gives.
    pub boards: usize,
    pub edge: Edge,
    /// Whether the source marks cells without data.
    pub has_nodata: bool,
    /// Which cells get a result, unless all do.
    pub mask: Option<Mask>,
    /// Of every layer.
    pub value_type: ValueType,
    pub wants: Wants,
    /// Whether to make all the totals. Without it, only squares are counted.
    pub stats: bool,
    /// Where one class of fractions ends and the next begins.
    pub breaks: Vec<f32>,
}

/// An operation, with the kernel that suits its footprint.
#[derive(Debug, Clone, PartialEq)]
pub enum Stage {
    /// The board itself.
    Cells,
    /// The unit squares' corners.
    Corners,
    /// A count within 3×3 cells, which fits four bit planes.
    Stencil(Stencil),
    /// Any other window, whose count is kept up to date as it slides.
    Slide(Slide),
}

/// The four cells beside a cell, and which others of its 3×3 are counted too.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stencil {
    pub corners: bool,
    pub center: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Slide {
    /// Each footprint, with the first row of the grid that has it. There are several on a map
    /// whose cells shrink towards the poles.
    pub zones: Vec<(u64, Footprint)>,
    pub measure: Measure,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mask {
    /// The cells that have data.
    Valid,
    Set,
}

impl Plan {
    /// One stage on one board, of which nothing is wanted yet.
    pub fn of(stage: Stage, value_type: ValueType) -> Self {
        Self {
            steps: None,
            stages: vec![stage],
            boards: 1,
            edge: Edge::Zero,
            has_nodata: false,
            mask: None,
            value_type,
            wants: Wants::default(),
            stats: false,
            breaks: Vec::new(),
        }
    }

    /// One window on one board, of which nothing is wanted yet.
    #[cfg(test)]
    pub fn counting(window: crate::grid::Window) -> Self {
        let stage =
            Stage::window(vec![(0, window.footprint())], window.measure(), window.value_type());
        Self {
            edge: window.edge,
            mask: window.only_set.then_some(Mask::Set),
            ..Self::of(stage, window.value_type())
        }
    }

    /// How far a cell's result depends on other cells. Never 0, so that every band has a halo.
    pub fn halo(&self) -> Halo {
        self.stages.iter().map(Stage::radii).fold(1.into(), Halo::max)
    }

    /// Whether the stages need a band's valid bits.
    pub fn needs_valid(&self) -> bool {
        self.mask == Some(Mask::Valid) || self.stages.iter().any(Stage::divides)
    }

    pub fn layers(&self) -> usize {
        self.boards * self.stages.len()
    }

    /// Layers go by board, and then by stage.
    pub fn layer(&self, board: usize, stage: usize) -> usize {
        board * self.stages.len() + stage
    }

    /// Whether the stages have anything to make.
    pub fn has_work(&self) -> bool {
        let Wants { values, anchors, blocks, .. } = self.wants;
        values || anchors || blocks.is_some() || self.stats || self.stages == [Stage::Corners]
    }
}

impl Stage {
    /// The quickest stage for these footprints whose results have this type.
    pub fn window(zones: Vec<(u64, Footprint)>, measure: Measure, value_type: ValueType) -> Self {
        let stencil = match (&zones[..], measure, value_type) {
            ([(_, only)], Measure::Count, ValueType::U8) => Stencil::of(only),
            _ => None,
        };
        stencil.map_or(Self::Slide(Slide { zones, measure }), Self::Stencil)
    }

    fn radii(&self) -> Halo {
        match self {
            Self::Cells => Halo::default(),
            Self::Corners | Self::Stencil(_) => 1.into(),
            Self::Slide(slide) => {
                slide.footprints().map(Footprint::radii).fold(0.into(), Halo::max)
            }
        }
    }

    pub fn stencil(&self) -> Option<Stencil> {
        match *self {
            Self::Stencil(stencil) => Some(stencil),
            _ => None,
        }
    }

    /// Whether it counts the valid cells too.
    pub fn divides(&self) -> bool {
        matches!(self, Self::Slide(slide) if slide.measure != Measure::Count)
    }

    /// The bins of its histogram: one for each count, or each percentage.
    pub fn bins(&self) -> usize {
        1 + match self {
            Self::Cells | Self::Corners => 1,
            Self::Stencil(stencil) => stencil.cells(),
            Self::Slide(Slide { measure: Measure::Percent, .. }) => 100,
            Self::Slide(slide) => slide.cells(),
        } as usize
    }
}

impl Stencil {
    pub fn of(footprint: &Footprint) -> Option<Self> {
        let (corners, center) = (footprint.is_rectangle(), footprint.center);
        (footprint.radii() == 1.into()).then_some(Self { corners, center })
    }

    pub fn cells(self) -> u32 {
        4 + 4 * u32::from(self.corners) + u32::from(self.center)
    }
}

impl Slide {
    pub fn footprints(&self) -> impl Iterator<Item = &Footprint> {
        self.zones.iter().map(|(_, footprint)| footprint)
    }

    /// The largest count.
    pub fn cells(&self) -> u32 {
        self.footprints().map(Footprint::cells).max().unwrap_or(0)
    }

    /// Cuts some rows of the band that starts at the grid's row `top` where the footprint changes.
    pub fn cut(&self, top: u64, rows: Range<usize>) -> Vec<(Range<usize>, &Footprint)> {
        let (start, end) = (top + rows.start as u64, top + rows.end as u64);
        let zones = &self.zones[self.zones.partition_point(|&(row, _)| row <= start) - 1..];
        let ends = zones[1..].iter().map(|&(row, _)| row).chain([end]);
        let within = |row: u64| (row.clamp(start, end) - top) as usize;
        let cuts = zones.iter().zip(ends).take_while(|((row, _), _)| *row < end);
        cuts.map(|((row, footprint), next)| (within(*row)..within(next), footprint)).collect()
    }
}
