//! The `--set` and `--nodata` options, compiled for one pixel format.

use super::compiled_rule::CompiledRule;
use super::key_set::{KeySet, mark_range};
use super::keys::SortKey;
use super::{
    Colour, NumberKind, Observed, PixelFormat, brightness, compiled_rule, keys, nonzero, tolerance,
};
use crate::grid::{PerPlane, bits};
use crate::input::cells::{NodataValues, Number, Predicate};
use crate::input::{Reading, SetRule};

/// The words of cells that are processed at a time, so that their keys stay in the L1 cache.
const BATCH_WORDS: usize = 32;

/// One bit for each pixel of a batch.
type BatchBits = [u64; BATCH_WORDS];

/// What is known of a batch's pixels before any rule is applied.
struct Exclusions {
    /// The pixels that a rule may set.
    eligible: BatchBits,
    missing: BatchBits,
    /// The NaN pixels that [`crate::input::cells::nan`] resolves later.
    flagged: BatchBits,
}

#[derive(Debug)]
pub struct Matcher {
    pub format: PixelFormat,
    invert: bool,
    /// There is no `--set` rule, so a second nonzero value causes a note.
    tracks_values: bool,
    /// A rule lists stored values, so a pixel that is not grey is an error.
    requires_grey: bool,
    /// Each pixel is one number, which is set unless it is 0.
    is_plain: bool,
    /// One for each board.
    rules: Vec<CompiledRule>,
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
        let sample = format.sample;
        let options = &reading.options;
        let is_float = sample.kind == NumberKind::Float;
        let nodata = NodataValues::new(reading, format.nodata, is_float, format.is_map);
        let matching =
            |values| tolerance::matching(sample, format.band_type.unwrap_or(sample), values);
        let values_per_set = if format.colour_channels() == 1 { usize::MAX } else { 1 };
        let transparent_entries = match &format.colour {
            Colour::Palette(palette) => compiled_rule::entries(palette, sample, |e| e.transparent),
            _ => KeySet::default(),
        };
        let has_transparency = format.alpha.is_some()
            || format.transparent.is_some()
            || !transparent_entries.is_empty();
        let transparent_is_nodata = has_transparency && format.is_map && !options.nodata.is_none();
        // To GDAL, a pixel with any opacity at all has data.
        let transparent_alpha = if transparent_is_nodata {
            KeySet::of_values(sample, &[Number::ZERO], |alpha| alpha <= Number::ZERO)
        } else {
            compiled_rule::values(&Predicate::Dark, sample, format.opaque() as f64)
        };
        let lists_values = |set: &SetRule| match &set.0 {
            Predicate::OneOf(_) => true,
            // A map's three channels may be three class maps. A picture uses brightness.
            Predicate::AllOf(comparisons) => format.is_map && !comparisons.is_empty(),
            _ => false,
        };
        let is_plain = nonzero::supports(sample)
            && format.interleaved == 1
            && matches!(format.colour, Colour::BlackIsZero)
            && options.sets.is_empty()
            && !(options.invert || has_transparency || !nodata.values.is_empty());
        Self {
            is_plain,
            requires_grey: format.colour_channels() == 3 && options.sets.iter().any(lists_values),
            invert: options.invert,
            tracks_values: options.sets.is_empty(),
            rules: match &options.sets[..] {
                [] => vec![CompiledRule::new(&Predicate::Nonzero, &format)],
                sets => sets.iter().map(|set| CompiledRule::new(&set.0, &format)).collect(),
            },
            nan: KeySet::of_values(sample, &[], Number::is_nan),
            nodata: nodata.values.chunks(values_per_set).map(matching).collect(),
            nodata_values: nodata,
            transparent_entries,
            transparent_alpha,
            transparent_is_nodata,
            format,
        }
    }

    pub fn planes(&self) -> PerPlane<()> {
        let has_valid = self.nodata_values.has_valid_plane() || self.transparent_is_nodata;
        PerPlane::new(self.rules.len(), has_valid)
    }

    /// Classifies the first `count` pixels. The bits past `count` are arbitrary.
    pub fn classify(
        &self,
        planes: &[&[u8]],
        count: usize,
        mut words: PerPlane<&mut [u64]>,
        observed: &mut Observed,
    ) {
        let sample = self.format.sample;
        let bytes = || &planes[0][..self.format.row_bytes(count)];
        if self.is_plain && nonzero::pack(&self.format, bytes(), observed, words.boards[0]) {
            return words.valid.into_iter().for_each(|valid| valid.fill(!0));
        }
        match sample.bits {
            ..=8 => self.classify_as::<u8>(planes, count, words, observed),
            9..=16 => self.classify_as::<u16>(planes, count, words, observed),
            17..=32 => self.classify_as::<u32>(planes, count, words, observed),
            _ => self.classify_as::<u64>(planes, count, words, observed),
        }
    }

    /// Classifies eight equal pixels, and returns their bit in each plane, including `valid`.
    pub fn uniform(&self, pixels: &[u8], observed: &mut Observed) -> PerPlane<bool> {
        let mut words = PerPlane::new(self.rules.len(), true).map(|()| [0]);
        self.classify(&[pixels; 4], 8, words.map_mut(|word| &mut word[..]), observed);
        words.map(|word| word[0] & 1 == 1)
    }

    fn classify_as<K: SortKey>(
        &self,
        planes: &[&[u8]],
        count: usize,
        mut words: PerPlane<&mut [u64]>,
        observed: &mut Observed,
    ) {
        let format = &self.format;
        let length = bits::words_for(count);
        let colours = format.colour_channels();
        let batch_words = length.min(BATCH_WORDS);
        let channels = (format.first..format.first + colours).chain(format.alpha);
        let mut buffer = vec![[K::default(); 64]; batch_words * channels.clone().count()];
        let flip = if self.invert { !0 } else { 0 };
        for start in (0..length).step_by(BATCH_WORDS) {
            let batch = start..length.min(start + BATCH_WORDS);
            let first = start * 64;
            let count = (count - start * 64).min(BATCH_WORDS * 64);
            let mut loaded: [&[[K; 64]]; 4] = Default::default();
            let slots = loaded.iter_mut().zip(buffer.chunks_mut(batch_words));
            for ((slot, keys), channel) in slots.zip(channels.clone()) {
                keys::load(format, planes, channel, first, &mut keys.as_flattened_mut()[..count]);
                *slot = &keys[..batch.len()];
            }
            let alpha = loaded[colours];
            let colours = &loaded[..colours];
            let Exclusions { eligible, missing, flagged } =
                self.exclude(colours, alpha, count, observed);
            if self.requires_grey {
                observed.any_colour |= any_colour(colours, &eligible);
            }
            for (board, rule) in words.boards.iter_mut().zip(&self.rules) {
                let matched = self.apply(rule, colours);
                let cells = &mut board[batch.clone()];
                for (word, cells) in cells.iter_mut().enumerate() {
                    *cells = (matched[word] ^ flip) & eligible[word];
                }
                observed.any_set |= any(cells);
                cells.iter_mut().zip(flagged).for_each(|(cells, flagged)| *cells |= flagged);
                if self.tracks_values && observed.second.is_none() {
                    let set = std::array::from_fn(|word| matched[word] & eligible[word]);
                    track_values(colours, set, observed);
                }
            }
            if let Some(valid) = &mut words.valid {
                valid[batch].iter_mut().zip(missing).for_each(|(word, missing)| *word = !missing);
            }
        }
    }

    fn apply<K: SortKey>(&self, rule: &CompiledRule, colours: &[&[[K; 64]]]) -> BatchBits {
        let mut matched = [0; BATCH_WORDS];
        match rule {
            CompiledRule::AnyChannel(set) => {
                colours.iter().for_each(|keys| set.mark(keys, &mut matched))
            }
            CompiledRule::Brightness(set) => {
                brightness::mark(set, self.format.sample, colours, &mut matched)
            }
            CompiledRule::Colours(listed) => {
                for sets in listed {
                    let is_in = |channel: usize, keys: &_, words: &mut BatchBits| {
                        sets[channel].mark(keys, words)
                    };
                    or_into(&mut matched, in_every(colours, is_in));
                }
            }
        }
        matched
    }

    fn exclude<K: SortKey>(
        &self,
        colours: &[&[[K; 64]]],
        alpha: &[[K; 64]],
        count: usize,
        observed: &mut Observed,
    ) -> Exclusions {
        let mut unset = match self.format.transparent {
            Some(pixel) => equal_to(pixel, colours),
            None => [0; BATCH_WORDS],
        };
        self.transparent_entries.mark(colours[0], &mut unset);
        self.transparent_alpha.mark(alpha, &mut unset);
        bits::clear_from(&mut unset, count);

        let mut missing = [0; BATCH_WORDS];
        if self.transparent_is_nodata {
            missing = unset;
        } else {
            observed.any_transparent |= any(&unset);
        }
        for set in &self.nodata {
            or_into(&mut missing, in_every(colours, |_, keys, words| set.mark(keys, words)));
        }
        let mut flagged = [0; BATCH_WORDS];
        if !self.nan.is_empty() {
            let mut nan = [0; BATCH_WORDS];
            colours.iter().for_each(|keys| self.nan.mark(keys, &mut nan));
            or_into(&mut unset, nan);
            if self.nodata_values.flags_nan {
                flagged = std::array::from_fn(|word| nan[word] & !missing[word]);
                or_into(&mut missing, nan);
            }
        }
        let mut eligible: BatchBits = std::array::from_fn(|word| !(unset[word] | missing[word]));
        bits::clear_from(&mut eligible, count);
        Exclusions { eligible, missing, flagged }
    }
}

fn or_into(words: &mut BatchBits, more: BatchBits) {
    words.iter_mut().zip(more).for_each(|(word, more)| *word |= more);
}

fn any(words: &[u64]) -> bool {
    words.iter().fold(0, |all, word| all | word) != 0
}

/// The pixels that `mark` marks in every channel.
fn in_every<K: SortKey>(
    colours: &[&[[K; 64]]],
    mark: impl Fn(usize, &[[K; 64]], &mut BatchBits),
) -> BatchBits {
    let mut common = [!0; BATCH_WORDS];
    for (channel, keys) in colours.iter().enumerate() {
        let mut marked = [0; BATCH_WORDS];
        mark(channel, keys, &mut marked);
        common.iter_mut().zip(marked).for_each(|(common, marked)| *common &= marked);
    }
    common
}

/// Whether any pixel in `among` is not grey.
fn any_colour<K: SortKey>(colours: &[&[[K; 64]]], among: &BatchBits) -> bool {
    let key = |channel: usize, x: usize| -> u64 { colours[channel][x / 64][x % 64].into() };
    let is_colour = |x| key(0, x) != key(1, x) || key(0, x) != key(2, x);
    // Comparing whole batches first is much faster if all is grey, as is usual.
    (colours[0] != colours[1] || colours[0] != colours[2])
        && bits::ones(among, BATCH_WORDS * 64).any(is_colour)
}

fn equal_to<K: SortKey>(pixel: [u64; 3], colours: &[&[[K; 64]]]) -> BatchBits {
    in_every(colours, |channel, keys, words| {
        mark_range(&(pixel[channel]..=pixel[channel]), keys, words);
    })
}

/// Records the first two distinct values among the pixels in `nonzero`.
fn track_values<K: SortKey>(colours: &[&[[K; 64]]], nonzero: BatchBits, observed: &mut Observed) {
    let first_of = |words: &BatchBits| {
        let x = any(words).then(|| bits::ones(words, BATCH_WORDS * 64).next())??;
        Some([0, 1, 2].map(|c| colours.get(c).map_or(0, |keys| keys[x / 64][x % 64].into())))
    };
    if let Some(first) = observed.first.or_else(|| first_of(&nonzero)) {
        let same = equal_to(first, colours);
        observed.first = Some(first);
        observed.second = first_of(&std::array::from_fn(|word| nonzero[word] & !same[word]));
    }
}
