//! Pictures of a grid: a figure at any scale, and a pyramid of tiles to zoom into.

mod caption;
mod colormap;
pub(crate) mod draw;
mod figure;
mod floats;
mod legend;
pub(crate) mod page;
pub(crate) mod pyramid;
pub(crate) mod scale;
pub(crate) mod sparse;
mod style;
mod tiles;

pub use colormap::Colormap;
pub(crate) use colormap::NamedColour;
pub(crate) use figure::figure_sink;
pub(crate) use floats::extend_with_floats;
pub(crate) use scale::palette;
pub(crate) use style::PixelMeaning;
pub use style::{ColorScale, FigureFormat, Heatmap};
pub(crate) use tiles::{TileFolder, tiles_sink};

pub use crate::output::Reduce;

/// The most pixels along a plot's longer side, unless a size is requested.
pub(crate) const DEFAULT_FIGURE_SIZE: usize = 1024;
