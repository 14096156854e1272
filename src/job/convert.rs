//! The operation that copies the board, to save a generated one or to change its format.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::CountStats;
use super::layer::{LayerCaptions, Quantity, Words};
use super::operation::{OperationSpec, Planned, Planning, Properties};
use super::summary::{LayerTotals, Summary, SummaryLine};
use crate::engine::{Plan, Stage};
use crate::error::Result;
use crate::grid::ValueType;

/// A board's own cells.
pub const CELLS: Quantity =
    Quantity { bins: 2, is_board: true, ..Quantity::new(ValueType::U8, 1, WORDS) };

const WORDS: Words = Words {
    values: "cells",
    title: "Set cells",
    title_start: "Map of",
    set_cells: "set cells",
    legend: "set",
    block_legend: "set",
    no_data: "no data",
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Convert {}

impl OperationSpec for Convert {
    fn properties(&self) -> Properties<'_> {
        Properties { makes_board: true, ..Properties::PLAIN }
    }

    fn plan(&self, _planning: &Planning<'_>) -> Result<Planned> {
        Ok(Planned {
            plan: Plan::of(Stage::Cells, CELLS.value_type),
            layers: vec![(CELLS, LayerCaptions::default())],
            has_nodata: false,
            pictured: None,
        })
    }

    fn summarize(&self, layers: &[LayerTotals<'_>], summary: &mut Summary) {
        let set = layers[0].totals.set;
        summary.count_stats = summary.valid.map(|valid| CountStats {
            set,
            histogram: vec![valid as u64 - set, set],
            classes: Vec::new(),
        });
    }

    fn stats_lines(&self, summary: &Summary) -> Vec<SummaryLine> {
        summary.count_stats.iter().map(|stats| summary.set_line(stats.set)).collect()
    }

    fn stats_json(&self, summary: &Summary) -> Value {
        json!({ "set": summary.count_stats.as_ref().map(|stats| stats.set) })
    }

    fn describe(&self) -> Vec<String> {
        vec!["convert".to_owned()]
    }
}
