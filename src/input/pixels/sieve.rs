//! The options' rules, compiled for one pixel format and applied to a run of pixels.

use std::cmp::Ordering;

use super::key_set::{KeySet, mark_range};
use super::keys::{self, Key};
use super::{Colour, Encoding, PaletteEntry, PixelFormat, Sample, Seen, brightness};
use crate::grid::bits;
use crate::input::ReadOptions;
use crate::input::rule::{NodataRule, Number, Rule};

/// The words of cells that are worked on at a time. Their keys stay in the first-level cache.
const STRIPE_WORDS: usize = 32;

type Stripe = [u64; STRIPE_WORDS];

#[derive(Debug)]
pub struct Sieve {
    pub format: PixelFormat,
    invert: bool,
    /// No rule was named, so a second nonzero value is worth a note.
    watch_values: bool,
    /// The values that pass the rule. In a colour picture, any channel's, or the brightness.
    passing: KeySet,
    by_brightness: bool,
    nan: KeySet,
    nodata: Option<KeySet>,
    transparent_entries: KeySet,
    faint_alpha: KeySet,
}

/// `rule` with each of its numbers changed.
fn converted(rule: &Rule, change: impl Fn(Number) -> Number) -> Rule {
    match *rule {
        Rule::OneOf(ref values) => Rule::OneOf(values.iter().copied().map(change).collect()),
        Rule::Compare { order, or_equal, bound } => {
            Rule::Compare { order, or_equal, bound: change(bound) }
        }
        _ => rule.clone(),
    }
}

fn passing_values(rule: &Rule, sample: Sample, full_scale: f64) -> KeySet {
    let rule = converted(rule, |number| sample.rounded(number));
    let turns = match &rule {
        Rule::Nonzero => &[Number::Whole(0)],
        Rule::Light | Rule::Dark => &[Number::Real(full_scale / 2.0)],
        Rule::OneOf(values) => values.as_slice(),
        Rule::Compare { bound, .. } => std::slice::from_ref(bound),
    };
    KeySet::of_values(sample, turns, |value| rule.matches(value, full_scale))
}

fn passing_entries(
    palette: &[PaletteEntry],
    sample: Sample,
    test: impl Fn(PaletteEntry) -> bool,
) -> KeySet {
    let entry = |key: u64| palette.get(key as usize).copied().unwrap_or(PaletteEntry::BLACK);
    KeySet::of_keys(sample, palette.len(), |key| test(entry(key)))
}

fn passing(rule: &Rule, format: &PixelFormat) -> KeySet {
    let (sample, full_scale) = (format.sample, format.full_scale as f64);
    match (&format.colour, rule) {
        (Colour::Palette(palette), Rule::Nonzero)
        | (Colour::Palette(palette) | Colour::Legend(palette), Rule::Light | Rule::Dark) => {
            passing_entries(palette, sample, |entry| {
                let parts = brightness::of_levels(entry.rgb.map(u32::from));
                rule.matches(Number::Whole(parts.into()), (brightness::PARTS * 65535).into())
            })
        }
        (Colour::WhiteIsZero, Rule::Light | Rule::Dark) => {
            let or_equal = *rule == Rule::Light;
            let order = if or_equal { Ordering::Less } else { Ordering::Greater };
            let bound = match sample.encoding {
                Encoding::Float => Number::Real(full_scale / 2.0),
                _ => Number::Whole((format.full_scale / 2).into()),
            };
            passing_values(&Rule::Compare { order, or_equal, bound }, sample, full_scale)
        }
        (Colour::Rgb, _) if *rule != Rule::Nonzero => {
            let parts = f64::from(brightness::PARTS);
            let rule =
                converted(rule, |number| Number::Real(sample.rounded(number).to_f64() * parts));
            passing_values(&rule, brightness::sample_for(sample), full_scale * parts)
        }
        _ => passing_values(rule, sample, full_scale),
    }
}

impl Sieve {
    pub fn new(format: PixelFormat, options: &ReadOptions) -> Self {
        let sample = format.sample;
        let rule = options.set.as_ref().map_or(&Rule::Nonzero, |set| &set.0);
        let nodata = match options.nodata.0 {
            NodataRule::Declared => format.nodata,
            NodataRule::None => None,
            NodataRule::Value(value) => Some(value),
        };
        Self {
            invert: options.invert,
            watch_values: options.set.is_none(),
            passing: passing(rule, &format),
            by_brightness: matches!(format.colour, Colour::Rgb) && *rule != Rule::Nonzero,
            nan: KeySet::of_values(sample, &[], Number::is_nan),
            nodata: nodata.map(|nodata| {
                let nodata = sample.rounded(nodata);
                let same = |value: Number| value == nodata || value.is_nan() && nodata.is_nan();
                KeySet::of_values(sample, &[nodata], same)
            }),
            transparent_entries: match &format.colour {
                Colour::Palette(palette) => passing_entries(palette, sample, |e| e.transparent),
                _ => KeySet::default(),
            },
            faint_alpha: passing_values(&Rule::Dark, sample, format.full_scale as f64),
            format,
        }
    }

    pub fn has_nodata(&self) -> bool {
        self.nodata.is_some()
    }

    /// Sorts the first `count` pixels of the planes. The bits past `count` are left arbitrary.
    pub fn run(
        &self,
        planes: &[&[u8]],
        count: usize,
        cells: &mut [u64],
        valid: Option<&mut [u64]>,
        seen: &mut Seen,
    ) {
        match self.format.sample.bits {
            ..=8 => self.run_as::<u8>(planes, count, cells, valid, seen),
            9..=16 => self.run_as::<u16>(planes, count, cells, valid, seen),
            17..=32 => self.run_as::<u32>(planes, count, cells, valid, seen),
            _ => self.run_as::<u64>(planes, count, cells, valid, seen),
        }
    }

    fn run_as<K: Key>(
        &self,
        planes: &[&[u8]],
        count: usize,
        cells: &mut [u64],
        mut valid: Option<&mut [u64]>,
        seen: &mut Seen,
    ) {
        let format = &self.format;
        let cells = &mut cells[..bits::words_for(count)];
        let (colours, room) = (format.colour_channels(), cells.len().min(STRIPE_WORDS));
        let channels = (0..colours).chain(format.alpha);
        let mut buffer = vec![[K::default(); 64]; room * channels.clone().count()];
        for (index, cells) in cells.chunks_mut(STRIPE_WORDS).enumerate() {
            let first = index * STRIPE_WORDS * 64;
            let count = (count - first).min(STRIPE_WORDS * 64);
            let mut loaded: [&[[K; 64]]; 4] = Default::default();
            let slots = loaded.iter_mut().zip(buffer.chunks_mut(room));
            for ((slot, keys), channel) in slots.zip(channels.clone()) {
                keys::load(format, planes, channel, first, &mut keys.as_flattened_mut()[..count]);
                *slot = &keys[..cells.len()];
            }
            let missing = self.stripe(&loaded[..colours], loaded[colours], count, cells, seen);
            if let Some(valid) = &mut valid {
                let valid = &mut valid[index * STRIPE_WORDS..][..cells.len()];
                valid.iter_mut().zip(missing).for_each(|(valid, missing)| *valid = !missing);
            }
        }
    }

    /// Fills in `cells`, and gives those without data.
    fn stripe<K: Key>(
        &self,
        colours: &[&[[K; 64]]],
        alpha: &[[K; 64]],
        count: usize,
        cells: &mut [u64],
        seen: &mut Seen,
    ) -> Stripe {
        let mut passed = [0; STRIPE_WORDS];
        if self.by_brightness {
            brightness::mark(&self.passing, self.format.sample, colours, &mut passed);
        } else {
            colours.iter().for_each(|keys| self.passing.mark(keys, &mut passed));
        }

        let mut barred = match self.format.transparent {
            Some(pixel) => equal_to(pixel, colours),
            None => [0; STRIPE_WORDS],
        };
        self.transparent_entries.mark(colours[0], &mut barred);
        self.faint_alpha.mark(alpha, &mut barred);
        bits::clear_from(&mut barred, count);
        seen.any_transparent |= any(&barred);

        let missing = match &self.nodata {
            Some(nodata) => in_every(colours, |_, keys, words| nodata.mark(keys, words)),
            None => [0; STRIPE_WORDS],
        };
        if !self.nan.is_empty() {
            colours.iter().for_each(|keys| self.nan.mark(keys, &mut barred));
        }
        let mut open: Stripe = std::array::from_fn(|word| !(barred[word] | missing[word]));
        bits::clear_from(&mut open, count);

        let flip = if self.invert { !0 } else { 0 };
        for (word, cells) in cells.iter_mut().enumerate() {
            *cells = (passed[word] ^ flip) & open[word];
        }
        seen.any_set |= any(cells);
        if self.watch_values && seen.second.is_none() {
            watch(colours, std::array::from_fn(|word| passed[word] & open[word]), seen);
        }
        missing
    }
}

fn any(words: &[u64]) -> bool {
    words.iter().fold(0, |all, word| all | word) != 0
}

/// The pixels that `mark` marks in every channel.
fn in_every<K: Key>(
    colours: &[&[[K; 64]]],
    mark: impl Fn(usize, &[[K; 64]], &mut Stripe),
) -> Stripe {
    let mut common = [!0; STRIPE_WORDS];
    for (channel, keys) in colours.iter().enumerate() {
        let mut marked = [0; STRIPE_WORDS];
        mark(channel, keys, &mut marked);
        common.iter_mut().zip(marked).for_each(|(common, marked)| *common &= marked);
    }
    common
}

fn equal_to<K: Key>(pixel: [u64; 3], colours: &[&[[K; 64]]]) -> Stripe {
    in_every(colours, |channel, keys, words| {
        mark_range(&(pixel[channel]..=pixel[channel]), keys, words);
    })
}

/// Looks among the pixels in `nonzero` for a first value, and for one that differs from it.
fn watch<K: Key>(colours: &[&[[K; 64]]], nonzero: Stripe, seen: &mut Seen) {
    let first_of = |words: &Stripe| {
        let x = any(words).then(|| bits::ones(words, STRIPE_WORDS * 64).next())??;
        Some([0, 1, 2].map(|c| colours.get(c).map_or(0, |keys| keys[x / 64][x % 64].into())))
    };
    if let Some(first) = seen.first.or_else(|| first_of(&nonzero)) {
        let same = equal_to(first, colours);
        seen.first = Some(first);
        seen.second = first_of(&std::array::from_fn(|word| nonzero[word] & !same[word]));
    }
}
