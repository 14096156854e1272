//! What a legend says. The figure draws it, and so does the page.

use serde::Serialize;

use super::draw::{Rgb, ticks};
use super::scale::{Extremes, FEW, Range, Scale};
use super::style::Meaning;
use super::{Heatmap, caption};
use crate::output::Quantity;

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
    pub fn new(style: &Heatmap, meaning: Meaning, scale: &Scale, extremes: Extremes) -> Self {
        let Range { low, high, zero_apart, is_log } = scale.range;
        let max = f64::from(extremes.max);
        // A logarithmic scale has no place for 0, which gets a swatch below the rest.
        let (floor, min) =
            if is_log { (1.0, extremes.least_positive) } else { (0.0, extremes.min) };
        let swatch = |value: f64, label: String| (scale.colour(value as f32), label);
        let (mut bar, mut swatches) = (None, Vec::new());
        if !scale.breaks.is_empty() {
            let starts = [f64::MIN].into_iter().chain(scale.breaks.iter().copied());
            swatches
                .extend(starts.zip(class_names(&scale.breaks)).map(|(at, name)| swatch(at, name)));
            swatches.reverse();
        } else if extremes.min == extremes.max {
            swatches.push(swatch(max, ticks::rounded(max, 7)));
        } else if extremes.has_data() {
            // A whole value that is past an end has the colour of the last one within.
            let first = low.floor().max(floor).min(max);
            let last = high.ceil().min(meaning.quantity.largest().into()).max(min.into());
            if meaning.is_whole() && last - first <= FEW {
                swatches.extend((first as u32..=last as u32).rev().map(f64::from).map(|value| {
                    let sign = match value {
                        _ if value == last && max > last => "≥ ",
                        _ if value == first && f64::from(min) < first => "≤ ",
                        _ => "",
                    };
                    swatch(value, format!("{sign}{}", ticks::rounded(value, 7)))
                }));
            } else {
                bar = Some(Bar::new(scale.range, [min, extremes.max], meaning.is_whole()));
                swatches.extend((zero_apart && !is_log).then(|| swatch(0.0, "none".into())));
            }
            swatches.extend((is_log && extremes.min == 0.0).then(|| swatch(0.0, "0".into())));
        }
        let blank = match meaning.quantity {
            Quantity::Counts(window) if window.only_set => "not set",
            _ => "no data",
        };
        swatches.extend(extremes.has_nodata.then(|| swatch(f64::NAN, blank.into())));
        let heading = style.label.clone().unwrap_or_else(|| caption::heading(meaning));
        Self { heading, bar, swatches }
    }
}

/// From the lowest class up. There must be at least one break.
pub fn class_names(breaks: &[f64]) -> Vec<String> {
    let limits: Vec<_> = breaks.iter().map(|&limit| ticks::rounded(limit, 9)).collect();
    let between = limits.windows(2).map(|pair| format!("{} to < {}", pair[0], pair[1]));
    let lowest = limits.first().map(|limit| format!("< {limit}"));
    let highest = limits.last().map(|limit| format!("≥ {limit}"));
    lowest.into_iter().chain(between).chain(highest).collect()
}

impl Bar {
    fn new(range: Range, [min, max]: [f32; 2], is_whole: bool) -> Self {
        let Range { low, high, is_log, .. } = range;
        let ticks = if is_log { ticks::logarithmic } else { ticks::linear };
        let ticks = ticks(low, high, 8, is_whole).into_iter();
        let extreme = |word: &str, value: f32| {
            let digits = ticks::digits_to_tell_apart(value.into(), (high - low) / 20.0);
            format!("{word} {}", ticks::rounded(value.into(), if is_whole { 7 } else { digits }))
        };
        Self {
            ticks: ticks.map(|(value, label)| (range.position(value), label)).collect(),
            below: (min < low as f32).then(|| extreme("min", min)),
            above: (max > high as f32).then(|| extreme("max", max)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::Window;
    use crate::heatmap::{ColorScale, Reduce};

    /// From top to bottom.
    fn labels(
        style: &Heatmap,
        quantity: Quantity,
        reduce: Option<Reduce>,
        values: &[f32],
    ) -> String {
        let (meaning, extremes) = (Meaning { quantity, reduce }, Extremes::of(values));
        let range = Range::fit(style, meaning, extremes, values.to_vec());
        let legend = Legend::new(style, meaning, &Scale::new(style, range, 9), extremes);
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

    #[test]
    fn a_logarithmic_scale_starts_at_the_least_value_above_zero() {
        let log = Heatmap::new().scale(ColorScale::Log).unwrap();
        let counts = Quantity::Counts(Window::new(9).unwrap());
        let mean = Some(Reduce::Mean);
        assert_eq!(labels(&log, counts, mean, &[0.0, 0.001, 100.0]), "100|10|1|0.1|0.01|0.001|0");
        assert_eq!(labels(&log, counts, None, &[0.0, 1.0, 3.0]), "3|2|1|0");
        assert_eq!(labels(&log, counts, None, &[0.0, 0.0]), "0");
        let ranged = log.range(1.0, 10.0).unwrap();
        assert_eq!(labels(&ranged, counts, mean, &[0.0, 0.25, 5.0]), "10|5|2|1|min 0.25|0");
    }

    #[test]
    fn every_class_is_named_and_holds_its_lower_break() {
        let fractions = Quantity::Counts(Window::default().fraction(true));
        let style = Heatmap::new().breaks(&[0.1, 0.7]).unwrap();
        assert_eq!(
            labels(&style, fractions, None, &[0.5, f32::NAN]),
            "≥ 0.7|0.1 to < 0.7|< 0.1|no data"
        );
        let scale = Scale::new(&style, Range::nominal(&style, fractions), 9);
        let colours = [0.0, 0.099, 0.1, 0.699, 0.7, 1.0].map(|value| scale.colour(value));
        assert_eq!(colours, [0.0, 0.0, 0.5, 0.5, 1.0, 1.0].map(|at| style.colormap.at(at)));
    }
}
