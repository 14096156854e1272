//! A `--set` rule, compiled to sets of keys for one pixel format.

use super::key_set::KeySet;
use super::{Colour, NumberKind, PaletteEntry, PixelFormat, Sample, brightness};
use crate::input::cells::{Number, Predicate};

#[derive(Debug)]
pub enum CompiledRule {
    /// Matches if the sample of any channel is in the set.
    AnyChannel(KeySet),
    Brightness(KeySet),
    /// Matches if red, green and blue are each in their set, for any of these colours.
    Colours(Vec<[KeySet; 3]>),
}

impl CompiledRule {
    pub fn new(rule: &Predicate, format: &PixelFormat) -> Self {
        let sample = format.sample;
        let full_scale = format.full_scale as f64;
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
                let scaled = brightness::of_levels(entry.rgb.map(u32::from));
                rule.matches(Number::Whole(scaled.into()), (brightness::SCALE * 65535).into())
            }),
            (Colour::WhiteIsZero, Predicate::Light | Predicate::Dark) => {
                let bound = match sample.kind {
                    NumberKind::Float => sample.rounded(Number::Real(full_scale / 2.0)),
                    _ => Number::Whole((format.full_scale / 2).into()),
                };
                let is_light = *rule == Predicate::Light;
                let matches = |value| if is_light { value <= bound } else { value > bound };
                KeySet::of_values(sample, &[bound], matches)
            }
            (Colour::Rgb, _) if *rule != Predicate::Nonzero => {
                let scale = f64::from(brightness::SCALE);
                let rule = rule.map(|number| Number::Real(sample.rounded(number).to_f64() * scale));
                let set = values(&rule, brightness::sample_for(sample), full_scale * scale);
                return Self::Brightness(set);
            }
            _ => values(rule, sample, full_scale),
        })
    }
}

pub fn values(rule: &Predicate, sample: Sample, full_scale: f64) -> KeySet {
    let rule = rule.map(|number| sample.rounded(number));
    let breakpoints = rule.breakpoints(full_scale);
    let Predicate::OneOf(mut ranges) = rule else {
        return KeySet::of_values(sample, &breakpoints, |value| rule.matches(value, full_scale));
    };
    // A long list is searched, since trying each range at each breakpoint would be quadratic.
    ranges.sort_by(|a, b| a[0].partial_cmp(&b[0]).expect("a rule has no NaN"));
    ranges.dedup_by(|later, earlier| later[1] <= earlier[1]);
    KeySet::of_values(sample, &breakpoints, |value| {
        let started = &ranges[..ranges.partition_point(|&[low, _]| low <= value)];
        started.last().is_some_and(|&[_, high]| value <= high)
    })
}

/// The indices of the palette entries that pass `test`.
pub fn entries(
    palette: &[PaletteEntry],
    sample: Sample,
    test: impl Fn(PaletteEntry) -> bool,
) -> KeySet {
    let entry = |key: u64| palette.get(key as usize).copied().unwrap_or(PaletteEntry::BLACK);
    let starts = Vec::from_iter(0..=sample.last_key().min(palette.len() as u64));
    KeySet::of_intervals(sample, &starts, |key| test(entry(key)))
}

/// The samples that round to one of these levels on a scale of 0 to 255.
fn levels(levels: impl IntoIterator<Item = u8>, format: &PixelFormat) -> KeySet {
    let unit = format.full_scale as f64 / 255.0;
    let interval =
        |level: u8| [-0.5, 0.5].map(|half| Number::Real((f64::from(level) + half) * unit));
    let intervals: Vec<[Number; 2]> = levels.into_iter().map(interval).collect();
    let is_inside = |value| intervals.iter().any(|&[low, high]| (low..high).contains(&value));
    KeySet::of_values(format.sample, intervals.as_flattened(), is_inside)
}
