//! Adds up the totals of a run's bands.

use super::class_areas::ClassAreas;
use crate::engine::components::Merger;
use crate::engine::{Plan, Reductions, Totals};
use crate::grid::{CellAreas, ValueType};
use crate::job::{LayerInfo, LayerTotals};

pub struct RunTotals<'a> {
    pub layers: Vec<Totals>,
    /// The number of cells with data, if they were counted.
    pub valid_cells: u64,
    infos: &'a [LayerInfo],
    breaks: &'a [f64],
    /// Only if the classes of a map are requested.
    areas: Option<CellAreas>,
    /// If cells differ in area: for each layer, the units of area in each class.
    class_units: Vec<Vec<u64>>,
    /// Joins the components of the bands.
    merger: Option<Merger>,
}

impl<'a> RunTotals<'a> {
    pub fn new(plan: &Plan, infos: &'a [LayerInfo], breaks: &'a [f64]) -> Self {
        Self {
            layers: vec![Totals::default(); infos.len()],
            valid_cells: 0,
            infos,
            breaks,
            areas: (plan.stats && !breaks.is_empty()).then(|| infos[0].cell_areas()).flatten(),
            class_units: vec![vec![0; breaks.len() + 1]; infos.len()],
            merger: plan.merger(infos[0].extent.width as usize),
        }
    }

    /// Returns `None` unless the classes' areas must be added up from each cell's value.
    pub fn class_areas(&self) -> Option<ClassAreas> {
        let areas = self.areas.clone().filter(|areas| !areas.are_equal())?;
        Some(ClassAreas { areas, breaks: self.breaks.to_vec() })
    }

    pub fn add(&mut self, sums: &[Reductions], valid_cells: u64, class_units: &[Vec<u64>]) {
        self.valid_cells += valid_cells;
        if let Some(merger) = &mut self.merger {
            merger.add_band(&sums[0].borders);
        }
        self.layers.iter_mut().zip(sums).for_each(|(layer, sums)| layer.merge(&sums.totals));
        let sums = self.class_units.iter_mut().flatten();
        sums.zip(class_units.iter().flatten()).for_each(|(sum, units)| *sum += units);
    }

    pub fn finish(&mut self) -> Vec<LayerTotals<'_>> {
        if let Some(mut merger) = self.merger.take() {
            merger.finish();
            self.layers[0].components.merge(&merger.totals);
        }
        let layer_totals = |layer: usize| {
            let classes = self.classes(&self.layers[layer]);
            let class_areas = self.areas.as_ref().map(|areas| {
                let units = if areas.are_equal() { &classes } else { &self.class_units[layer] };
                units.iter().map(|&units| areas.square_metres(units)).collect()
            });
            LayerTotals {
                info: &self.infos[layer],
                totals: &self.layers[layer],
                classes,
                class_areas,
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
