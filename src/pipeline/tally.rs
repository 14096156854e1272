//! Adds up a run's bands, and makes the summary's totals of them.

use super::job::Job;
use super::{CountStats, LayerStats, SquareStats};
use crate::engine::{Histogram, Plan, Reductions, Totals};
use crate::grid::Ground;
use crate::output::{Quantity, Subject};

/// Rows share one cell area while theirs differ by less than this share of the largest.
const AREA_TOLERANCE: f64 = 0.002;

pub struct Tally<'a> {
    job: &'a Job,
    layers: &'a [Subject],
    pub totals: Vec<Totals>,
    pub valid: u64,
    /// Runs of rows whose cells have about the same area on the ground: where each ends, and that
    /// area in square metres. Empty unless classes of a map are wanted.
    zones: Vec<(u64, f64)>,
    /// For each layer and zone, the cells in each class.
    classes: Vec<Vec<Histogram>>,
}

impl<'a> Tally<'a> {
    pub fn new(job: &'a Job, plan: &Plan, layers: &'a [Subject]) -> Self {
        let ground = layers[0].ground().filter(|_| plan.stats && !job.breaks.is_empty());
        let zones = ground
            .and_then(|ground| zones(&ground, layers[0].extent.height as u64))
            .unwrap_or_default();
        let classes = vec![vec![Histogram::default(); zones.len()]; layers.len()];
        Self {
            job,
            layers,
            totals: vec![Totals::default(); layers.len()],
            valid: 0,
            zones,
            classes,
        }
    }

    /// The rows at which a band must end.
    pub fn cuts(&self) -> Vec<u64> {
        self.zones.iter().map(|&(end, _)| end).collect()
    }

    pub fn add(&mut self, top: u64, sums: &[Reductions]) {
        let zone = self.zones.partition_point(|&(end, _)| end <= top);
        for (layer, Reductions { totals, .. }) in sums.iter().enumerate() {
            self.totals[layer].merge(totals);
            if zone < self.zones.len() {
                let classes = self.classes_of(totals);
                self.classes[layer][zone].add_bins(0, &classes);
            }
        }
    }

    fn classes_of(&self, totals: &Totals) -> Vec<u64> {
        match self.job.window() {
            _ if self.job.breaks.is_empty() => Vec::new(),
            Some(window) if window.fraction => totals.classes.to_dense(self.job.breaks.len() + 1),
            _ => totals.histogram.classes(&self.job.breaks),
        }
    }

    /// `valid` cells have data.
    pub fn count_stats(&self, layer: usize, valid: u128) -> Option<CountStats> {
        let totals = &self.totals[layer];
        let histogram = match self.layers[layer].quantity {
            Quantity::Corners => return None,
            Quantity::Cells => vec![valid as u64 - totals.set, totals.set],
            Quantity::Counts(window) if window.percent => totals.histogram.to_dense(101),
            Quantity::Counts(window) => totals.histogram.to_dense(window.cells() as usize + 1),
        };
        Some(CountStats { set: totals.set, histogram, classes: self.classes_of(totals) })
    }

    pub fn layer_stats(&self, valid: u128) -> Vec<LayerStats> {
        let radii = self.job.radii();
        let stats = |(layer, subject): (usize, &Subject)| {
            let counts =
                self.count_stats(layer, valid).filter(|_| subject.quantity != Quantity::Cells)?;
            let mut areas = vec![0.0; counts.classes.len()];
            for (classes, (_, cell_area)) in self.classes[layer].iter().zip(&self.zones) {
                let classes = classes.to_dense(areas.len());
                areas
                    .iter_mut()
                    .zip(classes)
                    .for_each(|(area, cells)| *area += cells as f64 * cell_area);
            }
            let set_rule = subject.rule.as_ref().map(|(rule, _)| rule.clone());
            Some(LayerStats {
                set_rule,
                radius: radii[layer % radii.len()],
                counts,
                areas: Some(areas).filter(|_| !self.zones.is_empty()),
            })
        };
        self.layers.iter().enumerate().filter_map(stats).collect()
    }

    pub fn square_stats(&self) -> SquareStats {
        let totals = &self.totals[0];
        SquareStats {
            set: totals.set,
            corners: totals.corners,
            perimeter: totals.perimeter(),
            euler4: totals.euler4(),
            euler8: totals.euler8(),
        }
    }
}

fn zones(ground: &Ground, height: u64) -> Option<Vec<(u64, f64)>> {
    let area =
        |row: u64| ground.cell_metres(row as f64 + 0.5).ok().map(|[width, height]| width * height);
    if !ground.varies_by_row() {
        return Some(vec![(height, area(0)?)]);
    }
    let areas: Vec<f64> = (0..height).map(area).collect::<Option<_>>()?;
    let (step, mut end) = (AREA_TOLERANCE * areas.iter().copied().fold(0.0, f64::max), 0);
    let zone = |rows: &[f64]| {
        end += rows.len() as u64;
        (end, rows.iter().sum::<f64>() / rows.len() as f64)
    };
    Some(areas.chunk_by(|a, b| (a / step).floor() == (b / step).floor()).map(zone).collect())
}
