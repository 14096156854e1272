//! Stores a tile's values, and reduces them to blocks and a histogram, one cell at a time.

use crate::engine::tiles::BandTile;
use crate::engine::{Plan, Reductions, Stage};
use crate::grid::{BitView, Block, FRACTION_ONE, Measure};
use crate::job::count::reference_value;

/// Stores the values and returns their reductions. Cells outside `mask` get nodata.
/// The counts are in row-major order. `valid_counts` is empty unless the stage divides by them.
pub fn store(
    plan: &Plan,
    stage: &Stage,
    counts: &[u32],
    valid_counts: &[u32],
    mask: Option<BitView<'_>>,
    mut tile: BandTile<'_>,
) -> Reductions {
    let mut sums = tile.empty_reductions(plan);
    let is_fraction = stage.measure() == Measure::Fraction;
    let has_histogram = plan.stats && stage.has_histogram();
    let nodata = if is_fraction { f32::NAN.to_bits() } else { u32::MAX };
    let size = plan.value_type.size();
    let mut binned = Vec::new();
    let mut classes = Vec::new();
    for (index, &count) in counts.iter().enumerate() {
        let (column, row) = (index % tile.width(), index / tile.width());
        let (x, y) = (tile.columns.start + column, tile.rows.start + row);
        let has_result = mask.is_none_or(|mask| mask.get(x as isize, y as isize));
        let valid = valid_counts.get(index).copied().unwrap_or(0);
        let value = reference_value(stage.measure(), count, valid).filter(|_| has_result);
        if let Some(target) = tile.values.get_mut(row) {
            let bytes = value.unwrap_or(nodata).to_le_bytes();
            target[column * size..][..size].copy_from_slice(&bytes[..size]);
        }
        if has_histogram {
            // Fractions are binned by their numerators.
            binned.extend(if is_fraction { has_result.then_some(count) } else { value });
        }
        let Some(mut value) = value else { continue };
        if is_fraction {
            let fraction = f32::from_bits(value);
            classes.push(plan.breaks.iter().filter(|&&limit| fraction >= limit).count() as u32);
            value = (f64::from(fraction) * f64::from(FRACTION_ONE)) as u32;
        }
        if let (Some(size), Some(blocks)) = (plan.requested.blocks, &mut sums.blocks) {
            let column = x / size.width - blocks.first_column;
            let block = &mut blocks.row_mut((tile.top + y as u64) / size.height)[column];
            block.merge(Block::of_cell(value));
        }
    }
    sums.totals.histogram.add_counts(&binned);
    if has_histogram && !plan.breaks.is_empty() {
        sums.totals.classes.add_counts(&classes);
    }
    sums
}
