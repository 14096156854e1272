//! The options' rules, compiled for one pixel format and applied to a run of pixels.

use std::cmp::Ordering;

use super::key_set::{KeySet, mark_range};
use super::keys::{self, SortKey};
use super::passing::{self, Passing};
use super::{Colour, Encoding, Observed, PixelFormat, brightness, byte_mask, tolerance};
use crate::grid::bits;
use crate::input::nodata::NodataValues;
use crate::input::number::Number;
use crate::input::patch::PerPlane;
use crate::input::rule::{Comparison, Predicate};
use crate::input::{Reading, SetRule};

/// The words of cells that are worked on at a time. Their keys stay in the first-level cache.
const STRIPE_WORDS: usize = 32;

type Stripe = [u64; STRIPE_WORDS];

/// What is known of a stripe's pixels before any rule is applied.
struct Excluded {
    /// Those that a rule may set.
    open: Stripe,
    /// Those without data.
    missing: Stripe,
    /// The NaN among those that are left to [`crate::input::nan`].
    flagged: Stripe,
}

#[derive(Debug)]
pub struct Matcher {
    pub format: PixelFormat,
    invert: bool,
    /// No rule was named, so a second nonzero value is worth a note.
    watch_values: bool,
    /// A rule names stored values, which a pixel has only if it is grey.
    watch_colours: bool,
    /// Each pixel is one byte, which is set unless it is 0.
    is_byte_mask: bool,
    /// One for each board.
    passing: Vec<Passing>,
    nan: KeySet,
    /// A pixel has no data if one of these holds all of its channels.
    nodata: Vec<KeySet>,
    pub nodata_values: NodataValues,
    transparent_entries: KeySet,
    transparent_alpha: KeySet,
    transparent_is_nodata: bool,
}

impl Matcher {
    pub fn new(format: PixelFormat, reading: &Reading) -> Self {
        let (sample, options) = (format.sample, &reading.options);
        let is_float = sample.encoding == Encoding::Float;
        let nodata = NodataValues::new(reading, format.nodata, is_float, format.is_map);
        let matching =
            |values| tolerance::matching(sample, format.band_type.unwrap_or(sample), values);
        let values_a_set = if format.colour_channels() == 1 { usize::MAX } else { 1 };
        let transparent_entries = match &format.colour {
            Colour::Palette(palette) => passing::entries(palette, sample, |e| e.transparent),
            _ => KeySet::default(),
        };
        let has_transparency = format.alpha.is_some()
            || format.transparent.is_some()
            || !transparent_entries.is_empty();
        let transparent_is_nodata = has_transparency && format.is_map && !options.nodata.is_none();
        // To GDAL, a pixel with any opacity at all has data.
        let not_above_zero =
            Comparison { order: Ordering::Less, or_equal: true, bound: Number::Whole(0) };
        let faint = if transparent_is_nodata {
            Predicate::AllOf(vec![not_above_zero])
        } else {
            Predicate::Dark
        };
        let names_values = |set: &SetRule| match &set.0 {
            Predicate::OneOf(_) => true,
            // In a map, three bands may be three sets of classes. A picture is compared by brightness.
            Predicate::AllOf(comparisons) => format.is_map && !comparisons.is_empty(),
            _ => false,
        };
        let is_byte_mask = (sample.bits, format.interleaved) == (8, 1)
            && matches!(format.colour, Colour::BlackIsZero)
            && options.sets.is_empty()
            && !(options.invert || has_transparency || nodata.has_valid_plane());
        Self {
            is_byte_mask,
            watch_colours: format.colour_channels() == 3 && options.sets.iter().any(names_values),
            invert: options.invert,
            watch_values: options.sets.is_empty(),
            passing: match &options.sets[..] {
                [] => vec![Passing::new(&Predicate::Nonzero, &format)],
                sets => sets.iter().map(|set| Passing::new(&set.0, &format)).collect(),
            },
            nan: KeySet::of_values(sample, &[], Number::is_nan),
            nodata: nodata.values.chunks(values_a_set).map(matching).collect(),
            nodata_values: nodata.clone(),
            transparent_entries,
            transparent_alpha: passing::values(&faint, sample, format.opaque() as f64),
            transparent_is_nodata,
            format,
        }
    }

    /// The planes that it can fill.
    pub fn planes(&self) -> PerPlane<()> {
        let has_valid = self.nodata_values.has_valid_plane() || self.transparent_is_nodata;
        PerPlane::new(self.passing.len(), has_valid)
    }

    /// Classifies the first `count` pixels of the planes. The bits past `count` are left arbitrary.
    pub fn run(
        &self,
        planes: &[&[u8]],
        count: usize,
        mut words: PerPlane<&mut [u64]>,
        observed: &mut Observed,
    ) {
        if self.is_byte_mask && words.valid.is_none() {
            let sample = self.format.sample;
            let first = observed.first.map_or(0, |[key, ..]| sample.value(key).to_f64() as i16);
            let is_alike = byte_mask::pack(&planes[0][..count], first as u8, words.boards[0]);
            // Otherwise the general path runs as well, to find the value that is new.
            if is_alike || observed.second.is_some() {
                return;
            }
        }
        match self.format.sample.bits {
            ..=8 => self.run_as::<u8>(planes, count, words, observed),
            9..=16 => self.run_as::<u16>(planes, count, words, observed),
            17..=32 => self.run_as::<u32>(planes, count, words, observed),
            _ => self.run_as::<u64>(planes, count, words, observed),
        }
    }

    /// What eight equal pixels become in each plane, the valid cells' too.
    pub fn uniform(&self, pixels: &[u8], observed: &mut Observed) -> PerPlane<bool> {
        let mut words = PerPlane::new(self.passing.len(), true).map(|()| [0]);
        self.run(&[pixels; 4], 8, words.map_mut(|word| &mut word[..]), observed);
        words.map(|word| word[0] & 1 == 1)
    }

    fn run_as<K: SortKey>(
        &self,
        planes: &[&[u8]],
        count: usize,
        mut words: PerPlane<&mut [u64]>,
        observed: &mut Observed,
    ) {
        let format = &self.format;
        let length = bits::words_for(count);
        let (colours, room) = (format.colour_channels(), length.min(STRIPE_WORDS));
        let channels = (format.first..format.first + colours).chain(format.alpha);
        let mut buffer = vec![[K::default(); 64]; room * channels.clone().count()];
        let flip = if self.invert { !0 } else { 0 };
        for start in (0..length).step_by(STRIPE_WORDS) {
            let stripe = start..length.min(start + STRIPE_WORDS);
            let (first, count) = (start * 64, (count - start * 64).min(STRIPE_WORDS * 64));
            let mut loaded: [&[[K; 64]]; 4] = Default::default();
            let slots = loaded.iter_mut().zip(buffer.chunks_mut(room));
            for ((slot, keys), channel) in slots.zip(channels.clone()) {
                keys::load(format, planes, channel, first, &mut keys.as_flattened_mut()[..count]);
                *slot = &keys[..stripe.len()];
            }
            let (colours, alpha) = (&loaded[..colours], loaded[colours]);
            let Excluded { open, missing, flagged } = self.exclude(colours, alpha, count, observed);
            if self.watch_colours {
                observed.any_colour |= any_colour(colours, &open);
            }
            for (board, passing) in words.boards.iter_mut().zip(&self.passing) {
                let (passed, cells) = (self.pass(passing, colours), &mut board[stripe.clone()]);
                for (word, cells) in cells.iter_mut().enumerate() {
                    *cells = (passed[word] ^ flip) & open[word];
                }
                observed.any_set |= any(cells);
                cells.iter_mut().zip(flagged).for_each(|(cells, flagged)| *cells |= flagged);
                if self.watch_values && observed.second.is_none() {
                    watch(colours, std::array::from_fn(|word| passed[word] & open[word]), observed);
                }
            }
            if let Some(valid) = &mut words.valid {
                valid[stripe]
                    .iter_mut()
                    .zip(missing)
                    .for_each(|(valid, missing)| *valid = !missing);
            }
        }
    }

    /// The pixels that pass a rule.
    fn pass<K: SortKey>(&self, passing: &Passing, colours: &[&[[K; 64]]]) -> Stripe {
        let mut passed = [0; STRIPE_WORDS];
        match passing {
            Passing::AnyChannel(set) => colours.iter().for_each(|keys| set.mark(keys, &mut passed)),
            Passing::Brightness(set) => {
                brightness::mark(set, self.format.sample, colours, &mut passed)
            }
            Passing::Colours(wanted) => {
                for sets in wanted {
                    let is_in = |channel: usize, keys: &_, words: &mut Stripe| {
                        sets[channel].mark(keys, words)
                    };
                    add(&mut passed, in_every(colours, is_in));
                }
            }
        }
        passed
    }

    fn exclude<K: SortKey>(
        &self,
        colours: &[&[[K; 64]]],
        alpha: &[[K; 64]],
        count: usize,
        observed: &mut Observed,
    ) -> Excluded {
        let mut barred = match self.format.transparent {
            Some(pixel) => equal_to(pixel, colours),
            None => [0; STRIPE_WORDS],
        };
        self.transparent_entries.mark(colours[0], &mut barred);
        self.transparent_alpha.mark(alpha, &mut barred);
        bits::clear_from(&mut barred, count);

        let mut missing = [0; STRIPE_WORDS];
        if self.transparent_is_nodata {
            missing = barred;
        } else {
            observed.any_transparent |= any(&barred);
        }
        for set in &self.nodata {
            add(&mut missing, in_every(colours, |_, keys, words| set.mark(keys, words)));
        }
        let mut flagged = [0; STRIPE_WORDS];
        if !self.nan.is_empty() {
            let mut nan = [0; STRIPE_WORDS];
            colours.iter().for_each(|keys| self.nan.mark(keys, &mut nan));
            add(&mut barred, nan);
            if self.nodata_values.flags_nan {
                flagged = std::array::from_fn(|word| nan[word] & !missing[word]);
                add(&mut missing, nan);
            }
        }
        let mut open: Stripe = std::array::from_fn(|word| !(barred[word] | missing[word]));
        bits::clear_from(&mut open, count);
        Excluded { open, missing, flagged }
    }
}

fn add(words: &mut Stripe, more: Stripe) {
    words.iter_mut().zip(more).for_each(|(word, more)| *word |= more);
}

fn any(words: &[u64]) -> bool {
    words.iter().fold(0, |all, word| all | word) != 0
}

/// The pixels that `mark` marks in every channel.
fn in_every<K: SortKey>(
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

/// Whether one of the pixels in `among` is no shade of grey.
fn any_colour<K: SortKey>(colours: &[&[[K; 64]]], among: &Stripe) -> bool {
    let key = |channel: usize, x: usize| -> u64 { colours[channel][x / 64][x % 64].into() };
    let is_colour = |x| key(0, x) != key(1, x) || key(0, x) != key(2, x);
    // Whole stripes of grey, the usual case, are compared far quicker than single pixels.
    (colours[0] != colours[1] || colours[0] != colours[2])
        && bits::ones(among, STRIPE_WORDS * 64).any(is_colour)
}

fn equal_to<K: SortKey>(pixel: [u64; 3], colours: &[&[[K; 64]]]) -> Stripe {
    in_every(colours, |channel, keys, words| {
        mark_range(&(pixel[channel]..=pixel[channel]), keys, words);
    })
}

/// Looks among the pixels in `nonzero` for a first value, and for one that differs from it.
fn watch<K: SortKey>(colours: &[&[[K; 64]]], nonzero: Stripe, observed: &mut Observed) {
    let first_of = |words: &Stripe| {
        let x = any(words).then(|| bits::ones(words, STRIPE_WORDS * 64).next())??;
        Some([0, 1, 2].map(|c| colours.get(c).map_or(0, |keys| keys[x / 64][x % 64].into())))
    };
    if let Some(first) = observed.first.or_else(|| first_of(&nonzero)) {
        let same = equal_to(first, colours);
        observed.first = Some(first);
        observed.second = first_of(&std::array::from_fn(|word| nonzero[word] & !same[word]));
    }
}
