//! What a legend says. The figure draws it, and so does the page of the tiles.

use serde::Serialize;

use super::caption;
use super::draw::{Rgb, ticks};
use super::scale::{Extremes, FEW, Range, Scale};
use super::style::Meaning;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Legend {
    pub heading: String,
    pub bar: Option<Bar>,
    /// From the highest value down, then nodata.
    pub swatches: Vec<(Rgb, String)>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Bar {
    /// Each with its position from 0 to 1.
    pub ticks: Vec<(f64, String)>,
    /// The true extremes, where they lie past the bar's ends.
    pub below: Option<String>,
    pub above: Option<String>,
}

impl Legend {
    pub fn new(meaning: Meaning, scale: &Scale, extremes: Extremes) -> Self {
        let Range { low, high, zero_apart } = scale.range;
        let (min, max) = (f64::from(extremes.min), f64::from(extremes.max));
        let swatch = |value: f64, label: String| (scale.colour(value as f32), label);
        let (mut bar, mut swatches) = (None, Vec::new());
        if min == max {
            swatches.push(swatch(min, ticks::rounded(min, 7)));
        } else if extremes.has_data() {
            // A whole value that is past an end has the colour of the last one within.
            let first = low.floor().max(0.0).min(max);
            let last = high.ceil().min(meaning.quantity.largest().into()).max(min);
            if meaning.is_whole() && last - first <= FEW {
                swatches.extend((first as u32..=last as u32).rev().map(f64::from).map(|value| {
                    let sign = match value {
                        _ if value == last && max > last => "≥ ",
                        _ if value == first && min < first => "≤ ",
                        _ => "",
                    };
                    swatch(value, format!("{sign}{}", ticks::rounded(value, 7)))
                }));
            } else {
                bar = Some(Bar::new(scale.range, extremes, meaning.is_whole()));
                swatches.extend(zero_apart.then(|| swatch(0.0, "none".into())));
            }
        }
        swatches.extend(extremes.has_nodata.then(|| swatch(f64::NAN, "no data".into())));
        Self { heading: caption::heading(meaning), bar, swatches }
    }
}

impl Bar {
    fn new(Range { low, high, .. }: Range, extremes: Extremes, is_whole: bool) -> Self {
        let ticks = ticks::linear(low, high, 8, is_whole).into_iter();
        let extreme = |word: &str, value: f32| {
            let digits = ticks::digits_to_tell_apart(value.into(), (high - low) / 20.0);
            format!("{word} {}", ticks::rounded(value.into(), if is_whole { 7 } else { digits }))
        };
        Self {
            ticks: ticks.map(|(value, label)| ((value - low) / (high - low), label)).collect(),
            below: (extremes.min < low as f32).then(|| extreme("min", extremes.min)),
            above: (extremes.max > high as f32).then(|| extreme("max", extremes.max)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::Window;
    use crate::heatmap::{Heatmap, Reduce};
    use crate::output::Quantity;

    /// From top to bottom.
    fn labels(
        style: &Heatmap,
        quantity: Quantity,
        reduce: Option<Reduce>,
        values: &[f32],
    ) -> String {
        let (meaning, extremes) = (Meaning { quantity, reduce }, Extremes::of(values));
        let range = Range::fit(style, meaning, extremes, values.to_vec());
        let legend = Legend::new(meaning, &Scale::new(range, style.colormap, 9), extremes);
        let bar = legend.bar.into_iter().flat_map(|bar| {
            let ticks = bar.ticks.into_iter().rev().map(|tick| tick.1);
            bar.above.into_iter().chain(ticks).chain(bar.below)
        });
        Vec::from_iter(bar.chain(legend.swatches.into_iter().map(|swatch| swatch.1))).join("|")
    }

    #[test]
    fn a_bar_spans_the_bulk_and_names_the_true_extremes() {
        let counts = Quantity::Counts(Window::default());
        let mut means = Vec::from_iter((0..2100_u16).map(|n| 1.5 + f32::from(n % 21) / 100.0));
        let of = |means: &[f32]| labels(&Heatmap::new(), counts, Some(Reduce::Mean), means);
        assert_eq!(of(&means), "1.70|1.65|1.60|1.55|1.50");
        means.extend([0.25, 7.875, f32::NAN]);
        assert_eq!(of(&means), "max 7.88|1.70|1.65|1.60|1.55|1.50|min 0.25|no data");
        assert_eq!(of(&[1.625; 9]), "1.625");
        assert_eq!(of(&[f32::NAN]), "no data");
    }

    #[test]
    fn few_whole_values_get_swatches() {
        let counts = Quantity::Counts(Window::new(2).unwrap());
        let ranged = |low, high| Heatmap::new().range(low, high).unwrap();
        assert_eq!(labels(&Heatmap::new(), counts, None, &[2.0, 5.0]), "5|4|3|2");
        assert_eq!(labels(&Heatmap::new(), counts, None, &[0.0, 24.0]), "20|15|10|5|0");
        assert_eq!(labels(&ranged(2.0, 4.0), counts, None, &[0.0, 24.0]), "≥ 4|3|≤ 2");
        assert_eq!(labels(&ranged(-9.0, 3.0), counts, None, &[1.0, 2.0]), "3|2|1|0");
    }

    #[test]
    fn no_corners_are_told_from_few() {
        let found =
            labels(&Heatmap::new(), Quantity::Corners, Some(Reduce::Mean), &[0.0, 1e-30, 3.0]);
        assert_eq!(found, "3.0|2.5|2.0|1.5|1.0|0.5|0.0|none");
    }
}
