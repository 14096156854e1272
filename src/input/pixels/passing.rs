//! A `--set` rule as sets of keys, for one pixel format.

use std::cmp::Ordering;

use super::key_set::KeySet;
use super::{Colour, Encoding, PaletteEntry, PixelFormat, Sample, brightness};
use crate::input::number::Number;
use crate::input::rule::{Comparison, Predicate};

/// The pixels that pass a rule.
#[derive(Debug)]
pub enum Passing {
    /// Those with a sample in the set, in any channel.
    AnyChannel(KeySet),
    Brightness(KeySet),
    /// Those whose red, green and blue are each in their set, for any of these colours.
    Colours(Vec<[KeySet; 3]>),
}

impl Passing {
    pub fn new(rule: &Predicate, format: &PixelFormat) -> Self {
        let (sample, full_scale) = (format.sample, format.full_scale as f64);
        Self::AnyChannel(match (&format.colour, rule) {
            (Colour::Palette(palette) | Colour::Legend(palette), Predicate::Colours(colours)) => {
                let shown = |entry: PaletteEntry| entry.rgb.map(|level| (level >> 8) as u8);
                entries(palette, sample, |entry| colours.contains(&shown(entry)))
            }
            (Colour::Rgb, Predicate::Colours(colours)) => {
                let sets = |rgb: &[u8; 3]| rgb.map(|level| levels([level], format));
                return Self::Colours(colours.iter().map(sets).collect());
            }
            (colour, Predicate::Colours(colours)) => {
                let flip = if matches!(colour, Colour::WhiteIsZero) { 255 } else { 0 };
                let greys = colours.iter().filter(|rgb| **rgb == [rgb[0]; 3]);
                levels(greys.map(|rgb| rgb[0] ^ flip), format)
            }
            (Colour::Palette(palette), Predicate::Nonzero)
            | (
                Colour::Palette(palette) | Colour::Legend(palette),
                Predicate::Light | Predicate::Dark,
            ) => entries(palette, sample, |entry| {
                let parts = brightness::of_levels(entry.rgb.map(u32::from));
                rule.matches(Number::Whole(parts.into()), (brightness::PARTS * 65535).into())
            }),
            (Colour::WhiteIsZero, Predicate::Light | Predicate::Dark) => {
                let or_equal = *rule == Predicate::Light;
                let order = if or_equal { Ordering::Less } else { Ordering::Greater };
                let bound = match sample.encoding {
                    Encoding::Float => Number::Real(full_scale / 2.0),
                    _ => Number::Whole((format.full_scale / 2).into()),
                };
                values(
                    &Predicate::AllOf(vec![Comparison { order, or_equal, bound }]),
                    sample,
                    full_scale,
                )
            }
            (Colour::Rgb, _) if *rule != Predicate::Nonzero => {
                let parts = f64::from(brightness::PARTS);
                let rule = rule.map(|number| Number::Real(sample.rounded(number).to_f64() * parts));
                let set = values(&rule, brightness::sample_for(sample), full_scale * parts);
                return Self::Brightness(set);
            }
            _ => values(rule, sample, full_scale),
        })
    }
}

/// The grey values that pass.
pub fn values(rule: &Predicate, sample: Sample, full_scale: f64) -> KeySet {
    let rule = rule.map(|number| sample.rounded(number));
    KeySet::of_values(sample, &rule.turns(full_scale), |value| rule.matches(value, full_scale))
}

/// The indices of the palette's entries that pass.
pub fn entries(
    palette: &[PaletteEntry],
    sample: Sample,
    test: impl Fn(PaletteEntry) -> bool,
) -> KeySet {
    let entry = |key: u64| palette.get(key as usize).copied().unwrap_or(PaletteEntry::BLACK);
    KeySet::of_keys(sample, palette.len(), |key| test(entry(key)))
}

/// The samples that round to one of these levels on a scale of 0 to 255.
fn levels(levels: impl IntoIterator<Item = u8>, format: &PixelFormat) -> KeySet {
    let step = format.full_scale as f64 / 255.0;
    let span = |level: u8| [-0.5, 0.5].map(|half| Number::Real((f64::from(level) + half) * step));
    let spans: Vec<[Number; 2]> = levels.into_iter().map(span).collect();
    let is_inside = |value| spans.iter().any(|&[low, high]| (low..high).contains(&value));
    KeySet::of_values(format.sample, spans.as_flattened(), is_inside)
}
