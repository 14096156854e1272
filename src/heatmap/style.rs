//! The style options of a picture.

use serde::{Deserialize, Serialize};

use super::Colormap;
use crate::error::{Error, Result};
use crate::grid::{ValueType, check_breaks};
use crate::job::Quantity;
use crate::keyword::keyword_enum;
use crate::options;
use crate::output::Reduce;
use crate::units::grouped;

keyword_enum! {
    /// How values are spread over the colormap.
    ///
    /// ```
    /// # use bitsweep::{ColorScale, Heatmap};
    /// // Each of the three decades gets an equal share of the colours.
    /// let log = Heatmap::new().scale(ColorScale::Log)?;
    /// assert!(log.clone().range(1.0, 1000.0).is_ok());
    /// assert!(log.range(0.0, 1000.0).is_err());
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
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
    /// The file format of a figure.
    ///
    /// ```
    /// # use bitsweep::*;
    /// let style = Heatmap::new().format(FigureFormat::Svg).title("Mines");
    /// let mut svg = Vec::new();
    /// let figure = Output::heatmap(Destination::writer(&mut svg, "figure")).style(&style);
    /// Sweep::count(Window::default()).run(&Board::new(9, 9)?, [figure])?;
    /// assert!(String::from_utf8(svg)?.contains(">Mines</text>"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[derive(Default)]
    FigureFormat, "figure format" {
        /// Pixels.
        #[default]
        Png = "png",
        /// Text and shapes, around a plot of pixels.
        Svg = "svg",
    }
}

/// The style of a figure or of tiles. Tiles ignore the size, the format and `bare`.
///
/// ```
/// use bitsweep::{Colormap, Heatmap, Reduce};
///
/// let style = Heatmap::new().size(600)?.reduce(Reduce::Max).colormap(Colormap::Magma);
/// let saved = r#"{"size": 600, "reduce": "max", "colormap": "magma"}"#;
/// assert_eq!(Heatmap::from_json(saved)?, style);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(next_help_heading = "Heatmaps", about = None, long_about = None))]
#[serde(default)]
pub struct Heatmap {
    /// What a pixel shows of its cells
    #[cfg_attr(feature = "cli", arg(long, value_name = "HOW", default_value_t))]
    pub(crate) reduce: Reduce,
    /// The colours
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME", default_value_t))]
    pub(crate) colormap: Colormap,
    /// The values at the two ends of the colours [default: fitted to the data]
    #[cfg_attr(feature = "cli", arg(long, value_name = "LO:HI", allow_hyphen_values = true))]
    #[cfg_attr(feature = "cli", arg(value_parser = <[f64; 2] as options::OptionText>::from_text))]
    #[serde(with = "options::as_text")]
    pub(crate) range: Option<[f64; 2]>,
    /// How values are spread over the colours [default: linear; log for the sizes of components]
    #[cfg_attr(feature = "cli", arg(long))]
    pub(crate) scale: Option<ColorScale>,
    /// The title [default: what was counted]
    #[cfg_attr(feature = "cli", arg(long, value_name = "TEXT", allow_hyphen_values = true))]
    pub(crate) title: Option<String>,
    /// What the legend calls the values
    #[cfg_attr(feature = "cli", arg(long, value_name = "TEXT", allow_hyphen_values = true))]
    pub(crate) label: Option<String>,
    // `view` has no flags for the rest, so they are declared with the outputs.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub(crate) size: Option<usize>,
    #[cfg_attr(feature = "cli", arg(skip))]
    pub(crate) bare: bool,
    #[cfg_attr(feature = "cli", arg(skip))]
    pub(crate) format: FigureFormat,
    /// Ascending. If there are any, each class between them has one colour.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub(crate) breaks: Vec<f64>,
}

impl Heatmap {
    const MAX_SIZE: usize = 16_384;

    /// A figure of means in viridis, with a plot of at most 1,024 pixels a side and a colour
    /// range that is fitted to the data.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads a style from a JSON object whose keys are the names of the other methods.
    ///
    /// # Errors
    /// If a key is unknown, or a value is invalid.
    pub fn from_json(json: &str) -> Result<Self> {
        options::with_changes(&Self::new(), &options::parse_json(json)?)?.checked()
    }

    /// Returns every option, in the form that [`Self::from_json`] reads.
    pub fn to_json(&self) -> String {
        options::to_json(self)
    }

    /// Sets the maximum length of the plot's longer side, in pixels.
    ///
    /// # Errors
    /// If it is not 1 to 16,384.
    pub fn size(self, pixels: u32) -> Result<Self> {
        Self { size: Some(pixels as usize), ..self }.checked()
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
    /// If an end is not finite, `low >= high`, or the scale is logarithmic and `low <= 0`.
    pub fn range(self, low: f64, high: f64) -> Result<Self> {
        Self { range: Some([low, high]), ..self }.checked()
    }

    /// Sets how values are spread over the colormap. The default is linear, and logarithmic for the
    /// sizes of components.
    ///
    /// # Errors
    /// If it is logarithmic, and the range does not start above 0.
    pub fn scale(self, scale: ColorScale) -> Result<Self> {
        Self { scale: Some(scale), ..self }.checked()
    }

    /// Replaces the default title, which names what was counted. An empty title is omitted.
    #[must_use]
    pub fn title(self, title: &str) -> Self {
        Self { title: Some(title.to_owned()), ..self }
    }

    /// Sets what the legend calls the values.
    #[must_use]
    pub fn label(self, label: &str) -> Self {
        Self { label: Some(label.to_owned()), ..self }
    }

    /// Sets the file format of a figure.
    #[must_use]
    pub fn format(self, format: FigureFormat) -> Self {
        Self { format, ..self }
    }

    /// Splits the values into classes at `breaks`, with one colour each. A break belongs to the
    /// class above it. Classes override the range and the scale.
    ///
    /// # Errors
    /// If the breaks do not ascend, or there are more than 31.
    pub fn breaks(self, breaks: &[f64]) -> Result<Self> {
        Self { breaks: breaks.to_vec(), ..self }.checked()
    }

    /// Draws the plot alone: its colours, with no text, marks or margins.
    #[must_use]
    pub fn bare(self, bare: bool) -> Self {
        Self { bare, ..self }
    }

    pub(crate) fn is_log(&self) -> bool {
        self.scale == Some(ColorScale::Log)
    }

    /// Fills in the default scale for these values.
    pub(crate) fn for_quantity(self, quantity: Quantity) -> Self {
        let suits_log = quantity.is_size && self.range.is_none_or(|[low, _]| low > 0.0);
        Self { scale: self.scale.or(suits_log.then_some(ColorScale::Log)), ..self }
    }

    fn checked(self) -> Result<Self> {
        self.check().map(|()| self)
    }

    pub(crate) fn check(&self) -> Result<()> {
        check_breaks(&self.breaks)?;
        if let Some(pixels) = self.size.filter(|pixels| !(1..=Self::MAX_SIZE).contains(pixels)) {
            let max = grouped(Self::MAX_SIZE);
            return Err(Error::options(format_args!(
                "a heatmap's size must be 1 to {max} pixels, not {pixels}"
            )));
        }
        match self.range {
            Some([low, high]) if !(low < high && (high - low).is_finite()) => {
                Err(Error::options(format_args!(
                    "a colour range needs two finite numbers, the lower first, not {low:?}:{high:?}"
                )))
            }
            Some([low, _]) if self.is_log() && low <= 0.0 => Err(Error::options(format_args!(
                "a logarithmic scale needs a colour range that starts above 0, not at {low}"
            ))),
            _ => Ok(()),
        }
    }
}

/// What one pixel of a picture stands for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PixelMeaning {
    pub quantity: Quantity,
    /// `None` if a pixel shows a single cell.
    pub reduce: Option<Reduce>,
}

impl PixelMeaning {
    /// The meaning of a pixel in the pyramid level at `depth`.
    pub fn at_depth(style: &Heatmap, quantity: Quantity, depth: usize) -> Self {
        Self { quantity, reduce: (depth > 0).then_some(style.reduce) }
    }

    pub fn is_whole(self) -> bool {
        self.quantity.value_type != ValueType::F32 && self.reduce != Some(Reduce::Mean)
    }
}

/// Replaces control characters, and others that XML forbids, with spaces.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}'), " ")
}
