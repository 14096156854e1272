//! Pictures of a grid: a figure at any scale, and a pyramid of tiles to zoom into.

mod caption;
mod colormap;
pub(crate) mod draw;
mod figure;
mod legend;
pub(crate) mod page;
pub(crate) mod pyramid;
pub(crate) mod scale;
mod style;
mod tiles;

pub use colormap::Colormap;
pub(crate) use figure::figure_sink;
pub(crate) use scale::palette;
pub(crate) use style::Meaning;
pub use style::{ColorScale, FigureFormat, Heatmap};
pub(crate) use tiles::{TileFolder, tiles_sink};

use crate::grid::Values;
pub use crate::output::Reduce;

/// Appends values as floats, with NaN for nodata. No count is too large to be exact in an `f32`.
pub(crate) fn extend_with_floats(floats: &mut Vec<f32>, values: Values<'_>) {
    fn convert<T: Copy + Into<u32>>(floats: &mut Vec<f32>, counts: &[T], nodata: T) {
        let float = |count: u32| if count == nodata.into() { f32::NAN } else { count as f32 };
        floats.extend(counts.iter().map(|&count| float(count.into())));
    }
    match values {
        Values::U8(counts) => convert(floats, counts, u8::MAX),
        Values::U16(counts) => convert(floats, counts, u16::MAX),
        Values::U32(counts) => convert(floats, counts, u32::MAX),
        Values::F32(fractions) => floats.extend_from_slice(fractions),
    }
}
