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
