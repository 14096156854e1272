//! The choices that shape a picture.

use super::Colormap;
use crate::error::{Error, Result};
use crate::grid::ValueType;
use crate::keyword::keyword_enum;
use crate::output::Quantity;
use crate::units::grouped;

keyword_enum! {
    /// How the cells under one pixel become one value. Cells without data are left out.
    #[derive(Default)]
    Reduce, "reduction" {
        /// Their mean.
        #[default]
        Mean = "mean",
        /// The largest, so that a lone cell shows at any scale.
        Max = "max",
    }
}

/// How a heatmap looks. Tiles take its reduction, colormap and range.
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
    pub(super) reduce: Reduce,
    pub(super) colormap: Colormap,
    pub(super) range: Option<[f64; 2]>,
    pub(super) bare: bool,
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
    /// Unless both are finite and `low` is below `high`.
    pub fn range(self, low: f64, high: f64) -> Result<Self> {
        if !(low < high && (high - low).is_finite()) {
            return Err(Error::options(format_args!(
                "a colour range needs two finite numbers, the lower first, not {low:?}:{high:?}"
            )));
        }
        Ok(Self { range: Some([low, high]), ..self })
    }

    /// Draws the plot alone: its colours, with no text, marks or margins.
    #[must_use]
    pub fn bare(self, bare: bool) -> Self {
        Self { bare, ..self }
    }
}

/// What one pixel of a picture stands for.
#[derive(Debug, Clone, Copy)]
pub(super) struct Meaning {
    pub quantity: Quantity,
    /// `None` if it shows one cell.
    pub reduce: Option<Reduce>,
}

impl Meaning {
    pub fn is_whole(self) -> bool {
        self.quantity.value_type() != ValueType::F32 && self.reduce != Some(Reduce::Mean)
    }
}
