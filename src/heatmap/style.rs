//! The choices that shape a picture.

use super::Colormap;
use crate::error::{Error, Result};
use crate::grid::ValueType;
use crate::keyword::keyword_enum;
use crate::output::{Quantity, Reduce};
use crate::units::grouped;

keyword_enum! {
    /// How values are spread over the colormap.
    #[derive(Default)]
    ColorScale, "scale" {
        /// Equal differences get equal steps of colour.
        #[default]
        Linear = "linear",
        /// Equal ratios get equal steps of colour, and 0 gets a colour of its own.
        Log = "log",
    }
}

keyword_enum! {
    /// The kind of file that a figure is.
    #[derive(Default)]
    FigureFormat, "figure format" {
        /// Pixels.
        #[default]
        Png = "png",
        /// Text and shapes, around a plot of pixels.
        Svg = "svg",
    }
}

/// How a heatmap looks. Tiles take all of it but the size, the format and `bare`.
///
/// ```
/// use bitsweep::{Colormap, Heatmap, Reduce};
///
/// let style = Heatmap::new().size(600)?.reduce(Reduce::Max).colormap(Colormap::Magma);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Heatmap {
    pub(super) size: Option<usize>,
    pub(crate) reduce: Reduce,
    pub(crate) colormap: Colormap,
    pub(crate) range: Option<[f64; 2]>,
    pub(crate) scale: ColorScale,
    /// Ascending. If there are any, each class between them has one colour.
    pub(super) breaks: Vec<f64>,
    pub(super) bare: bool,
    pub(super) format: FigureFormat,
    pub(crate) title: Option<String>,
    pub(crate) label: Option<String>,
}

impl Heatmap {
    const MAX_SIZE: u32 = 16_384;

    /// A figure of means in viridis, with a plot of at most 1,024 pixels a side and a colour
    /// range that is fitted to the data.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the most pixels along the plot's longer side.
    ///
    /// # Errors
    /// If it is not 1 to 16,384.
    pub fn size(self, pixels: u32) -> Result<Self> {
        if !(1..=Self::MAX_SIZE).contains(&pixels) {
            let most = grouped(Self::MAX_SIZE);
            return Err(Error::options(format_args!(
                "a heatmap's size must be 1 to {most} pixels, not {pixels}"
            )));
        }
        Ok(Self { size: Some(pixels as usize), ..self })
    }

    /// Sets how the cells under one pixel become one value.
    #[must_use]
    pub fn reduce(self, reduce: Reduce) -> Self {
        Self { reduce, ..self }
    }

    /// Sets the colours.
    #[must_use]
    pub fn colormap(self, colormap: Colormap) -> Self {
        Self { colormap, ..self }
    }

    /// Sets the values at the two ends of the colormap. Values past an end take its colour.
    ///
    /// # Errors
    /// Unless both are finite and `low` is below `high`, and on a logarithmic scale above 0.
    pub fn range(self, low: f64, high: f64) -> Result<Self> {
        if !(low < high && (high - low).is_finite()) {
            return Err(Error::options(format_args!(
                "a colour range needs two finite numbers, the lower first, not {low:?}:{high:?}"
            )));
        }
        Self { range: Some([low, high]), ..self }.checked()
    }

    /// Sets how values are spread over the colormap.
    ///
    /// # Errors
    /// If it is logarithmic, and the range does not start above 0.
    pub fn scale(self, scale: ColorScale) -> Result<Self> {
        Self { scale, ..self }.checked()
    }

    /// Sets the title, in place of one that names what was counted. An empty one leaves it out.
    #[must_use]
    pub fn title(self, title: &str) -> Self {
        Self { title: Some(printable(title)), ..self }
    }

    /// Sets what the legend calls the values.
    #[must_use]
    pub fn label(self, label: &str) -> Self {
        Self { label: Some(printable(label)), ..self }
    }

    /// Sets the kind of file that a figure is.
    #[must_use]
    pub fn format(self, format: FigureFormat) -> Self {
        Self { format, ..self }
    }

    /// Colours by class: below the first break, from each to below the next, and from the last up.
    /// Gives one colour to each class of values: below the first break, from there to below the
    /// next, and so on. They take the place of the range and the scale.
    ///
    /// # Errors
    /// Unless they ascend, and are at most 31.
    pub fn breaks(self, breaks: &[f64]) -> Result<Self> {
        crate::grid::check_breaks(breaks)?;
        Ok(Self { breaks: breaks.to_vec(), ..self })
    }

    /// Draws the plot alone: its colours, with no text, marks or margins.
    #[must_use]
    pub fn bare(self, bare: bool) -> Self {
        Self { bare, ..self }
    }

    fn checked(self) -> Result<Self> {
        match self.range {
            Some([low, _]) if self.scale == ColorScale::Log && low <= 0.0 => {
                Err(Error::options(format_args!(
                    "a logarithmic scale needs a colour range that starts above 0, not at {low}"
                )))
            }
            _ => Ok(self),
        }
    }
}

/// What one pixel of a picture stands for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Meaning {
    pub quantity: Quantity,
    /// `None` if it shows one cell.
    pub reduce: Option<Reduce>,
}

impl Meaning {
    /// For a level of tiles whose grid was halved `depth` times.
    pub fn at_depth(style: &Heatmap, quantity: Quantity, depth: usize) -> Self {
        Self { quantity, reduce: (depth > 0).then_some(style.reduce) }
    }

    pub fn is_whole(self) -> bool {
        self.quantity.value_type() != ValueType::F32 && self.reduce != Some(Reduce::Mean)
    }
}

/// With a space for each character that no line of text can hold.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}'), " ")
}
