//! The contents of a legend, shared by the figure and the page.

use serde::Serialize;

use super::Heatmap;
use super::draw::{Rgb, ticks};
use super::scale::{ColourRange, Extremes, MAX_SWATCH_SPAN, Scale};
use super::style::{PixelMeaning, printable};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Legend {
    pub heading: String,
    pub bar: Option<Bar>,
    /// From the highest value down, then nodata.
    pub swatches: Vec<(Rgb, String)>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Bar {
    /// Each tick's position from 0 to 1, and its label.
    pub ticks: Vec<(f64, String)>,
    /// Labels for the minimum and the maximum, if they are outside the bar's range.
    pub below: Option<String>,
    pub above: Option<String>,
}

impl Legend {
    pub fn new(style: &Heatmap, meaning: PixelMeaning, scale: &Scale, extremes: Extremes) -> Self {
        let ColourRange { low, high, zero_apart, is_log } = scale.range;
        let max = f64::from(extremes.max);
        // A logarithmic scale cannot show 0, so 0 gets a separate swatch.
        let floor = if is_log { 1.0 } else { 0.0 };
        let min = if is_log { extremes.min_positive } else { extremes.min };
        let swatch = |value: f64, label: String| (scale.colour(value as f32), label);
        let mut bar = None;
        let mut swatches = Vec::new();
        if !scale.breaks.is_empty() {
            let starts = [f64::MIN].into_iter().chain(scale.breaks.iter().copied());
            let classes = starts.zip(class_names(style));
            swatches.extend(classes.map(|(start, name)| swatch(start, name)));
            swatches.reverse();
        } else if extremes.min == extremes.max {
            swatches.push(swatch(max, ticks::rounded(max, 7)));
        } else if extremes.has_data() {
            // Values outside the range share the first or last swatch.
            let first = low.floor().max(floor).min(max);
            let last = high.ceil().min(meaning.quantity.largest.into()).max(min.into());
            if meaning.is_whole() && last - first <= MAX_SWATCH_SPAN {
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
        let words = meaning.quantity.words;
        swatches.extend(extremes.has_nodata.then(|| swatch(f64::NAN, words.no_data.into())));
        let heading = match (&style.label, meaning.reduce) {
            (Some(label), _) => printable(label),
            (None, Some(reduce)) => format!("{} ({reduce})", words.block_legend),
            (None, None) => words.legend.to_owned(),
        };
        Self { heading, bar, swatches }
    }
}

/// Labels the classes from the lowest up. The style must have breaks.
fn class_names(style: &Heatmap) -> Vec<String> {
    if !style.class_names.is_empty() {
        return style.class_names.iter().map(|name| printable(name.trim())).collect();
    }
    let limits: Vec<_> = style.breaks.iter().map(|&limit| ticks::rounded(limit, 9)).collect();
    let between = limits.windows(2).map(|pair| format!("{} to < {}", pair[0], pair[1]));
    let lowest = limits.first().map(|limit| format!("< {limit}"));
    let highest = limits.last().map(|limit| format!("≥ {limit}"));
    lowest.into_iter().chain(between).chain(highest).collect()
}

impl Bar {
    fn new(range: ColourRange, [min, max]: [f32; 2], is_whole: bool) -> Self {
        let ColourRange { low, high, is_log, .. } = range;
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
    use crate::heatmap::{ColorScale, Reduce};
    use crate::job::Quantity;
    use crate::{Sweep, Window};

    /// The legend's labels, from top to bottom.
    fn labels(
        style: &Heatmap,
        quantity: Quantity,
        reduce: Option<Reduce>,
        values: &[f32],
    ) -> String {
        let meaning = PixelMeaning { quantity, reduce };
        let extremes = Extremes::of(values);
        let range = ColourRange::fit(style, meaning, extremes, values.to_vec());
        let legend = Legend::new(style, meaning, &Scale::with_shades(style, range, 9), extremes);
        let bar = legend.bar.into_iter().flat_map(|bar| {
            let ticks = bar.ticks.into_iter().rev().map(|tick| tick.1);
            bar.above.into_iter().chain(ticks).chain(bar.below)
        });
        Vec::from_iter(bar.chain(legend.swatches.into_iter().map(|swatch| swatch.1))).join("|")
    }

    #[test]
    fn a_bar_spans_the_bulk_and_names_the_true_extremes() {
        let counts = Quantity::of(Sweep::count(Window::default()));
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
        let counts = Quantity::of(Sweep::count(Window::new(2).unwrap()));
        let ranged = |low, high| Heatmap::new().range(low, high).unwrap();
        assert_eq!(labels(&Heatmap::new(), counts, None, &[2.0, 5.0]), "5|4|3|2");
        assert_eq!(labels(&Heatmap::new(), counts, None, &[0.0, 24.0]), "20|15|10|5|0");
        assert_eq!(labels(&ranged(2.0, 4.0), counts, None, &[0.0, 24.0]), "≥ 4|3|≤ 2");
        assert_eq!(labels(&ranged(-9.0, 3.0), counts, None, &[1.0, 2.0]), "3|2|1|0");
    }

    #[test]
    fn half_a_range_sets_one_end_and_the_other_is_fitted() {
        let counts = Quantity::of(Sweep::count(Window::new(2).unwrap()));
        for (low, high, expected) in [
            (Some(3.0), None, "5|4|≤ 3"),
            (None, Some(4.0), "≥ 4|3|2"),
            (None, Some(1.0), "≥ 2|1|0"),
            (Some(5.0), None, "10|9|8|7|6|≤ 5"),
        ] {
            let style = Heatmap::new().range_ends(low, high).unwrap();
            assert_eq!(labels(&style, counts, None, &[2.0, 5.0]), expected);
        }
    }

    #[test]
    fn zero_corners_get_a_separate_swatch() {
        let corners = Quantity::of(Sweep::squares());
        let found = labels(&Heatmap::new(), corners, Some(Reduce::Mean), &[0.0, 1e-30, 3.0]);
        assert_eq!(found, "3.0|2.5|2.0|1.5|1.0|0.5|0.0|none");
    }

    #[test]
    fn a_logarithmic_scale_starts_at_the_minimum_positive_value() {
        let log = Heatmap::new().scale(ColorScale::Log).unwrap();
        let counts = Quantity::of(Sweep::count(Window::new(9).unwrap()));
        let mean = Some(Reduce::Mean);
        assert_eq!(labels(&log, counts, mean, &[0.0, 0.001, 100.0]), "100|10|1|0.1|0.01|0.001|0");
        assert_eq!(labels(&log, counts, None, &[0.0, 1.0, 3.0]), "3|2|1|0");
        assert_eq!(labels(&log, counts, None, &[0.0, 0.0]), "0");
        let ranged = log.range(1.0, 10.0).unwrap();
        assert_eq!(labels(&ranged, counts, mean, &[0.0, 0.25, 5.0]), "10|5|2|1|min 0.25|0");
    }

    #[test]
    fn every_class_is_named_and_holds_its_lower_break() {
        let fractions = Quantity::of(Sweep::count(Window::default().fraction(true)));
        let style = Heatmap::new().breaks(&[0.1, 0.7]).unwrap();
        assert_eq!(
            labels(&style, fractions, None, &[0.5, f32::NAN]),
            "≥ 0.7|0.1 to < 0.7|< 0.1|no data"
        );
        let scale = Scale::with_shades(&style, ColourRange::nominal(&style, fractions), 9);
        let colours = [0.0, 0.099, 0.1, 0.699, 0.7, 1.0].map(|value| scale.colour(value));
        assert_eq!(colours, [0.0, 0.0, 0.5, 0.5, 1.0, 1.0].map(|at| style.colormap.at(at)));
    }
}
