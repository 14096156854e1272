//! The style options of a picture.

use serde::{Deserialize, Serialize};

use super::Colormap;
use super::colormap::NamedColour;
use crate::error::{Error, Result};
use crate::grid::{ValueType, check_breaks};
use crate::job::Quantity;
use crate::keyword::keyword_enum;
use crate::message::{flag, message};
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
    /// The values at the two ends of the colours; an end that is left out is fitted to the data [default: both fitted]
    #[cfg_attr(feature = "cli", arg(long, value_name = "LO:HI", allow_hyphen_values = true))]
    #[cfg_attr(feature = "cli", arg(value_parser = <[Option<f64>; 2] as options::OptionText>::from_text))]
    #[serde(with = "options::as_text")]
    pub(crate) range: Option<[Option<f64>; 2]>,
    /// How values are spread over the colours [default: linear; log for the sizes of components]
    #[cfg_attr(feature = "cli", arg(long))]
    pub(crate) scale: Option<ColorScale>,
    /// The title [default: what was counted]
    #[cfg_attr(feature = "cli", arg(long, value_name = "TEXT", allow_hyphen_values = true))]
    pub(crate) title: Option<String>,
    /// The line under the title [default: the input's name and size, and the options]
    #[cfg_attr(feature = "cli", arg(long, value_name = "TEXT", allow_hyphen_values = true))]
    pub(crate) subtitle: Option<String>,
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
    /// Each of these is empty, or has an item for each class from the lowest up.
    #[cfg_attr(feature = "cli", arg(skip))]
    pub(crate) class_names: Vec<String>,
    #[cfg_attr(feature = "cli", arg(skip))]
    pub(crate) class_colors: Vec<NamedColour>,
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
    /// If an end is not finite, `low >= high`, or the scale is logarithmic and an end is not above 0.
    pub fn range(self, low: f64, high: f64) -> Result<Self> {
        self.range_ends(Some(low), Some(high))
    }

    /// Like [`Self::range`], but an end that is `None` is fitted to the data.
    ///
    /// # Errors
    /// As for [`Self::range`].
    pub fn range_ends(self, low: Option<f64>, high: Option<f64>) -> Result<Self> {
        Self { range: low.or(high).map(|_| [low, high]), ..self }.checked()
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

    /// Replaces the line under the title, which describes the input. An empty one is omitted.
    #[must_use]
    pub fn subtitle(self, subtitle: &str) -> Self {
        Self { subtitle: Some(subtitle.to_owned()), ..self }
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

    /// Names the classes of [`Self::breaks`] in the legend, from the lowest up.
    ///
    /// ```
    /// let classes = bitsweep::Heatmap::new().breaks(&[40.0])?;
    /// let style = classes.class_names(&["open", "forest"])?.class_colors(&["wheat", "#1b7837"])?;
    /// assert!(style.class_names(&["too few"]).is_err());
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless there is one more name than there are breaks.
    pub fn class_names(self, names: &[&str]) -> Result<Self> {
        Self { class_names: names.iter().map(|&name| name.to_owned()).collect(), ..self }.checked()
    }

    /// Colours the classes of [`Self::breaks`], from the lowest up, with CSS names or `#rrggbb`.
    ///
    /// # Errors
    /// If a colour is unknown, or unless there is one more colour than there are breaks.
    pub fn class_colors(self, colors: &[&str]) -> Result<Self> {
        let class_colors = colors.iter().map(|color| color.parse()).collect::<Result<_>>()?;
        Self { class_colors, ..self }.checked()
    }

    /// Draws the plot alone: its colours, with no text, marks or margins.
    #[must_use]
    pub fn bare(self, bare: bool) -> Self {
        Self { bare, ..self }
    }

    pub(crate) fn is_log(&self) -> bool {
        self.scale == Some(ColorScale::Log)
    }

    /// Returns the low and the high end of the range, where the user gave them.
    pub(crate) fn ends(&self) -> [Option<f64>; 2] {
        self.range.unwrap_or_default()
    }

    /// Fills in the default scale for these values.
    pub(crate) fn for_quantity(self, quantity: Quantity) -> Self {
        let suits_log = quantity.is_size && self.ends().iter().flatten().all(|&end| end > 0.0);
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
        self.check_classes("class-names", self.class_names.len())?;
        self.check_classes("class-colors", self.class_colors.len())?;
        self.check_range()
    }

    fn check_classes(&self, option: &'static str, items: usize) -> Result<()> {
        let classes = self.breaks.len() + 1;
        match items {
            0 => Ok(()),
            _ if classes == 1 => {
                Err(Error::options(message![flag(option), " needs ", flag("breaks")]))
            }
            _ if items == classes => Ok(()),
            _ => Err(Error::options(message![
                flag(option),
                format!(" has {items} items, but the breaks make {classes} classes")
            ])),
        }
    }

    fn check_range(&self) -> Result<()> {
        let ends = self.ends();
        let is_valid = match ends {
            [Some(low), Some(high)] => low < high && (high - low).is_finite(),
            // The other end is still to be placed, and values are 32-bit floats.
            _ => ends.iter().flatten().all(|&end| (end as f32).is_finite()),
        };
        if !is_valid {
            let [low, high] = ends.map(|end| end.map(|end| format!("{end:?}")).unwrap_or_default());
            return Err(Error::options(format_args!(
                "a colour range needs two finite numbers, the lower first, not {low}:{high}"
            )));
        }
        match ends.iter().flatten().find(|&&end| self.is_log() && end <= 0.0) {
            Some(end) => Err(Error::options(format_args!(
                "a logarithmic scale needs a colour range that starts above 0, not at {end}"
            ))),
            None => Ok(()),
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
