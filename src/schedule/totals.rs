//! Adds up the totals of a run's bands.

use crate::engine::components::Merger;
use crate::engine::{Plan, Reductions, Totals};
use crate::grid::{Ground, ValueType};
use crate::job::{LayerInfo, LayerTotals};

/// Rows share one cell area while their areas differ by less than this fraction of the largest.
const AREA_TOLERANCE: f64 = 0.002;

pub struct RunTotals<'a> {
    pub layers: Vec<Totals>,
    /// The number of cells with data, if they were counted.
    pub valid_cells: u64,
    infos: &'a [LayerInfo],
    breaks: &'a [f64],
    /// Empty unless the classes of a map are requested.
    row_groups: Vec<EqualAreaRows>,
    /// Joins the components of the bands.
    merger: Option<Merger>,
}

/// Consecutive rows of a map whose cells have about the same area on the ground.
struct EqualAreaRows {
    end_row: u64,
    square_metres: f64,
    /// For each layer, the number of cells in each class. They become areas only at the end, so
    /// that rounding does not depend on the band size.
    classes: Vec<Vec<u64>>,
}

impl<'a> RunTotals<'a> {
    pub fn new(plan: &Plan, infos: &'a [LayerInfo], breaks: &'a [f64]) -> Self {
        let ground = infos[0].ground().filter(|_| plan.stats && !breaks.is_empty());
        let areas = ground.and_then(|ground| cell_areas(&ground, infos[0].extent.height as u64));
        let row_group = |(end_row, square_metres)| EqualAreaRows {
            end_row,
            square_metres,
            classes: vec![vec![0; breaks.len() + 1]; infos.len()],
        };
        let row_groups = areas.into_iter().flatten().map(row_group).collect();
        let layers = vec![Totals::default(); infos.len()];
        let merger = plan.merger(infos[0].extent.width as usize);
        Self { layers, valid_cells: 0, infos, breaks, row_groups, merger }
    }

    /// Returns the rows at which a band must end.
    pub fn band_boundaries(&self) -> Vec<u64> {
        self.row_groups.iter().map(|rows| rows.end_row).collect()
    }

    /// Adds a band that starts at row `top`.
    pub fn add(&mut self, top: u64, sums: &[Reductions], valid_cells: u64) {
        self.valid_cells += valid_cells;
        if let Some(merger) = &mut self.merger {
            merger.add_band(&sums[0].borders);
        }
        let group = self.row_groups.partition_point(|rows| rows.end_row <= top);
        for (layer, Reductions { totals, .. }) in sums.iter().enumerate() {
            self.layers[layer].merge(totals);
            if group < self.row_groups.len() {
                for (class, cells) in self.classes(totals).into_iter().enumerate() {
                    self.row_groups[group].classes[layer][class] += cells;
                }
            }
        }
    }

    pub fn finish(&mut self) -> Vec<LayerTotals<'_>> {
        if let Some(mut merger) = self.merger.take() {
            merger.finish();
            self.layers[0].components.merge(&merger.totals);
        }
        let layer_totals = |layer: usize| {
            let class_area = |class: usize| {
                let area =
                    |rows: &EqualAreaRows| rows.classes[layer][class] as f64 * rows.square_metres;
                self.row_groups.iter().map(area).sum()
            };
            let has_areas = !self.row_groups.is_empty();
            LayerTotals {
                info: &self.infos[layer],
                totals: &self.layers[layer],
                classes: self.classes(&self.layers[layer]),
                class_areas: has_areas.then(|| (0..=self.breaks.len()).map(class_area).collect()),
            }
        };
        (0..self.layers.len()).map(layer_totals).collect()
    }

    /// The number of cells in each class. Engines classify fractions; integers use the histogram.
    fn classes(&self, totals: &Totals) -> Vec<u64> {
        match self.infos[0].value_type {
            _ if self.breaks.is_empty() => Vec::new(),
            ValueType::F32 => totals.classes.to_dense(self.breaks.len() + 1),
            _ => totals.histogram.classes(self.breaks),
        }
    }
}

/// Groups a map's rows by cell area. Returns each group's end row and its mean area.
fn cell_areas(ground: &Ground, height: u64) -> Option<Vec<(u64, f64)>> {
    let area =
        |row: u64| ground.cell_metres(row as f64 + 0.5).ok().map(|[width, height]| width * height);
    if !ground.varies_by_row() {
        return Some(vec![(height, area(0)?)]);
    }
    let areas: Vec<f64> = (0..height).map(area).collect::<Option<_>>()?;
    let tolerance = AREA_TOLERANCE * areas.iter().copied().fold(0.0, f64::max);
    let mut end_row = 0;
    let group = |rows: &[f64]| {
        end_row += rows.len() as u64;
        (end_row, rows.iter().sum::<f64>() / rows.len() as f64)
    };
    let is_same_group = |a: &f64, b: &f64| (a / tolerance).floor() == (b / tolerance).floor();
    Some(areas.chunk_by(is_same_group).map(group).collect())
}
