//! A tile's compressed palette indices. The palette's colours are chosen later.

use super::Pixels;
use super::quantizer::Quantizer;
use crate::heatmap::Heatmap;
use crate::heatmap::scale::{ColourRange, Extremes, Scale, class_of};
use crate::heatmap::style::PixelMeaning;
use crate::output::IndexedPng;

#[derive(Debug)]
pub struct Picture {
    pub image: IndexedPng,
    /// The value that each index stands for.
    pub values: Vec<f32>,
    /// `Some` if the indices are lossless: each is a count minus the minimum count.
    pub(super) counts: Option<Quantizer>,
}

impl Picture {
    /// `extremes` are those of the pixels that will be shown.
    pub fn new(
        style: &Heatmap,
        meaning: PixelMeaning,
        pixels: &Pixels,
        extremes: Extremes,
    ) -> Self {
        let grain = if meaning.is_whole() { 1.0 } else { 0.0 };
        let whole = Quantizer::new(extremes, grain);
        let counts = (meaning.is_whole() && whole.holds_counts(extremes)).then_some(whole);
        // Values past the user's range all look alike, so they need no indices of their own.
        let [low, high] = style.ends();
        let [low, high] = [low.unwrap_or(f64::MIN), high.unwrap_or(f64::MAX)];
        let clamp = |value: f32| value.clamp(low as f32, high as f32);
        let (indices, mut values) = if counts.is_some() || !extremes.has_data() {
            (whole.indices(&pixels.values, false), whole.values())
        } else if !style.breaks.is_empty() {
            by_class(&style.breaks, &pixels.values)
        } else if style.is_log() && extremes.max > 0.0 {
            by_ratio([extremes.min_positive, extremes.max].map(clamp), &pixels.values)
        } else {
            let [min, max] = [extremes.min, extremes.max].map(clamp);
            let ends =
                if extremes.max > 0.0 { Extremes { min, max, ..extremes } } else { extremes };
            let quantizer = Quantizer::new(ends, grain);
            let zero_apart = ColourRange::may_set_zero_apart(style, meaning.quantity);
            (quantizer.indices(&pixels.values, zero_apart), quantizer.values())
        };
        values.push(f32::NAN);
        let image = IndexedPng::new(&indices, pixels.width, values.len());
        Self { image, values, counts }
    }

    pub fn from_parts(size: [usize; 2], values: Vec<f32>, stream: Vec<u8>) -> Self {
        Self { image: IndexedPng::from_stream(size, values.len(), stream), values, counts: None }
    }

    pub fn png(&self, scale: &Scale) -> Vec<u8> {
        self.image.file(&Vec::from_iter(self.values.iter().map(|&value| scale.colour(value))))
    }
}

/// Returns indices and their values, with one index per class, so rounding cannot cross a break.
fn by_class(breaks: &[f64], values: &[f32]) -> (Vec<u8>, Vec<f32>) {
    let index =
        |&value: &f32| if value.is_nan() { breaks.len() + 1 } else { class_of(breaks, value) };
    let starts = [f32::MIN].into_iter().chain(breaks.iter().map(|&start| start as f32));
    (values.iter().map(|value| index(value) as u8).collect(), starts.collect())
}

/// Returns indices and their values: index 0 for 0, then equal ratios from `low` to `high`.
fn by_ratio([low, high]: [f32; 2], values: &[f32]) -> (Vec<u8>, Vec<f32>) {
    const STEPS: u8 = 253;
    let step = (high / low).log2().max(f32::MIN_POSITIVE) / f32::from(STEPS);
    let index = |&value: &f32| match value {
        _ if value.is_nan() => STEPS + 2,
        0.0 => 0,
        _ => 1 + (((value / low).log2() / step + 0.5) as u8).min(STEPS),
    };
    let ratios = (0..=STEPS).map(|steps| low * (f32::from(steps) * step).exp2());
    (values.iter().map(index).collect(), [0.0].into_iter().chain(ratios).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::heatmap::{ColorScale, Colormap};
    use crate::job::Quantity;
    use crate::{Sweep, Window};

    /// The shade that each value gets in a tile, and the one that it should get.
    fn shades(style: Heatmap, values: &[f32]) -> [Vec<u8>; 2] {
        let style = style.colormap(Colormap::Grey);
        let extremes = Extremes::of(values);
        let quantity = Quantity::of(Sweep::count(Window::default().fraction(true)));
        let meaning = PixelMeaning { quantity, reduce: None };
        let range = ColourRange::fit(&style, meaning, extremes, values.to_vec());
        let scale = Scale::new(&style, range);
        let pixels = Pixels::of_cells(values.len(), values.to_vec());
        let png = Picture::new(&style, meaning, &pixels, extremes).png(&scale);
        let shown = image::load_from_memory(&png).unwrap().into_rgb8();
        let expected = values.iter().map(|&value| scale.colour(value)[0]);
        [shown.pixels().map(|pixel| pixel[0]).collect(), expected.collect()]
    }

    #[test]
    fn small_values_keep_their_shades_on_a_logarithmic_scale() {
        let log = Heatmap::new().scale(ColorScale::Log).unwrap();
        let values = [0.0, 1e-9, 3e-9, 1e-6, 0.001, 0.5, 1.0, f32::NAN];
        for style in [log.clone(), log.range(1e-7, 0.01).unwrap()] {
            let [shown, expected] = shades(style, &values);
            assert!(shown.iter().zip(&expected).all(|(a, b)| a.abs_diff(*b) <= 1), "{shown:?}");
        }
    }

    #[test]
    fn no_value_is_rounded_into_another_class() {
        let [shown, expected] = shades(
            Heatmap::new().breaks(&[0.1, 0.7]).unwrap(),
            &[0.0, 0.0999, 0.1, 0.6999, 0.7, f32::NAN],
        );
        assert_eq!(shown, expected);
        assert_eq!(shown[..5], [0, 0, 128, 128, 255]);
    }
}
