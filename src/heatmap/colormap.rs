//! The colormaps, and colours that a user names.

use std::fmt;
use std::str::FromStr;

use super::draw::Rgb;
use crate::error::{Error, Result};
use crate::keyword::keyword_enum;
use crate::options::serde_as_text;

keyword_enum! {
    /// The colours of a heatmap, from its low end to its high end.
    ///
    /// ```
    /// # use bitsweep::*;
    /// let board = Board::from_rows(&[[true, false]])?; // Its counts are 0 and 1.
    /// let style = Heatmap::new().colormap(Colormap::Grey).bare(true).size(2)?;
    /// let mut png = Vec::new();
    /// let figure = Output::heatmap(Destination::writer(&mut png, "figure")).style(&style);
    /// Sweep::count(Window::default()).run(&board, [figure])?;
    /// assert_eq!(*image::load_from_memory(&png)?.into_luma8(), [0, 255]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[derive(Default)]
    Colormap, "colormap" {
        /// Purple, teal, yellow.
        #[default]
        Viridis = "viridis",
        /// Black, purple, pink, cream.
        Magma = "magma",
        /// Black, purple, orange, yellow.
        Inferno = "inferno",
        /// Navy, grey, yellow; made for readers with a colour vision deficiency.
        Cividis = "cividis",
        /// A rainbow from blue to red.
        Turbo = "turbo",
        /// Black to white.
        Grey = "grey",
        /// The nine colours of the game: grey for 0, blue for 1, green for 2 and so on.
        Minesweeper = "minesweeper",
        /// White to dark green, as for forest.
        Greens = "greens",
        /// White to dark blue, as for water.
        Blues = "blues",
        /// White to dark red.
        Reds = "reds",
    }
}

pub(super) const MINESWEEPER: [Rgb; 9] = [
    [192, 192, 192],
    [0, 0, 255],
    [0, 128, 0],
    [255, 0, 0],
    [0, 0, 128],
    [128, 0, 0],
    [0, 128, 128],
    [0, 0, 0],
    [128, 128, 128],
];

impl Colormap {
    /// The colour at a position from 0 to 1.
    pub(super) fn at(self, position: f64) -> Rgb {
        let gradient = match self {
            Self::Viridis => colorous::VIRIDIS,
            Self::Magma => colorous::MAGMA,
            Self::Inferno => colorous::INFERNO,
            Self::Cividis => colorous::CIVIDIS,
            Self::Turbo => colorous::TURBO,
            Self::Greens => colorous::GREENS,
            Self::Blues => colorous::BLUES,
            Self::Reds => colorous::REDS,
            Self::Grey => return [(position * 255.0).round() as u8; 3],
            Self::Minesweeper => return MINESWEEPER[(position * 8.0).round() as usize],
        };
        gradient.eval_continuous(position).into_array()
    }

    /// The colour for nodata, which is unlike any in the colormap.
    pub(super) fn nodata(self) -> Rgb {
        match self {
            Self::Grey | Self::Minesweeper => [240, 160, 200],
            Self::Greens | Self::Blues | Self::Reds => [160; 3],
            _ => [214, 214, 214],
        }
    }
}

/// An opaque colour, written as in CSS.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct NamedColour(pub Rgb);

impl FromStr for NamedColour {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match csscolorparser::parse(text).map(|colour| colour.to_rgba8()) {
            Ok([red, green, blue, u8::MAX]) => Ok(Self([red, green, blue])),
            _ => Err(Error::options(format_args!(
                "{text:?} is not an opaque colour; give a CSS name such as teal, or #rrggbb"
            ))),
        }
    }
}

impl fmt::Display for NamedColour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

serde_as_text!(NamedColour);
