//! Chooses a format's sink, or says why the format cannot hold the results.

use super::{Destination, Format, Sink};
use super::{game, mask_file, netpbm, npy, png, rle, side_file, text, tiff};
use crate::error::{Error, Result};
use crate::grid::{Extent, ValueType};
use crate::job::LayerInfo;
use crate::units::grouped;

/// Returns a sink that writes every cell of every layer. For 8-bit values, `palette` has a colour
/// for each value from 0 to the maximum, and then one for nodata.
pub fn grid_sink<'a>(
    format: Format,
    destination: Destination<'a>,
    layers: &[LayerInfo],
    palette: &[[u8; 3]],
) -> Result<Box<dyn Sink + 'a>> {
    if let [board] = layers
        && board.quantity.is_board
        && board.value_type == ValueType::U8
        && board.has_nodata
        && matches!(format, Format::Game | Format::Pbm | Format::Png | Format::Rle)
    {
        let layers = [LayerInfo { has_nodata: false, ..board.clone() }];
        let cells = |destination| grid_sink(format, destination, &layers, palette);
        return mask_file::sink(destination, format, &layers[0], cells);
    }
    if let Some(unsupported) = format.unsupported(layers) {
        let others = format.alternatives(layers.len()).iter();
        let others = others.filter(|other| other.unsupported(layers).is_none());
        let others = Vec::from_iter(others.map(|other| other.name())).join(" or ");
        return Err(Error::options(format_args!(
            "{}: the {format} format cannot hold {unsupported}; use {others}",
            destination.name()
        )));
    }
    let layer = layers.iter().find(|layer| layer.has_nodata).unwrap_or(&layers[0]);
    let destination = side_file::attach(destination, format, layers)?;
    Ok(match format {
        Format::Text | Format::Json | Format::Csv => text::sink(format, destination, layer),
        Format::Game => game::sink(destination, layer),
        Format::Npy => npy::sink(destination, layers),
        Format::Pgm => netpbm::pgm_sink(destination, layer),
        Format::Pbm => netpbm::pbm_sink(destination, layer),
        Format::Png => png::grid::sink(destination, layer, palette),
        Format::Tif => tiff::strips::sink(destination, layers)?,
        Format::Cog => tiff::cog::sink(destination, layers)?,
        Format::Rle => rle::sink(destination, layer),
    })
}

impl Format {
    /// Describes what this format cannot hold, or returns `None` if it can hold the layers.
    fn unsupported(self, layers: &[LayerInfo]) -> Option<String> {
        let layer @ &LayerInfo { quantity, value_type, extent, .. } = &layers[0];
        let Extent { width, height, .. } = extent;
        let max_layers = match self {
            Self::Npy => usize::MAX,
            Self::Tif | Self::Cog => tiff::MAX_BANDS,
            _ => 1,
        };
        let above = |max: u32| format!("{} above {}", quantity.words.values, grouped(max));
        let sides_within = |max: u32| {
            let fits = |side| (1..=max.into()).contains(&side);
            (!fits(width) || !fits(height))
                .then(|| format!("a grid of {} × {}", grouped(width), grouped(height)))
        };
        match (self, value_type) {
            _ if layers.len() > max_layers => Some(format!("{} layers", grouped(layers.len()))),
            (Self::Game | Self::Pgm | Self::Pbm | Self::Png | Self::Rle, ValueType::F32) => {
                Some(if quantity.value_type == value_type { "fractions" } else { "blocks" }.into())
            }
            (Self::Pgm | Self::Png, ValueType::U32) => Some(above(u16::MAX.into())),
            (Self::Pbm, _) if !quantity.is_board && !quantity.is_nonzero_notable => {
                Some(quantity.words.values.into())
            }
            (Self::Rle, _) if !quantity.is_board => Some(quantity.words.values.into()),
            (Self::Game, _) if quantity.has_squares => Some(quantity.words.values.into()),
            (Self::Game, _) if quantity.largest > 9 || value_type != ValueType::U8 => {
                Some(above(9))
            }
            (Self::Game | Self::Pbm | Self::Rle, _) if layer.has_nodata => {
                Some("cells without data".into())
            }
            (Self::Png, _) => sides_within(png::MAX_SIDE),
            (Self::Tif | Self::Cog, _) => sides_within(tiff::MAX_SIDE),
            _ => None,
        }
    }

    /// Returns formats to suggest instead, most similar first. Each list has one that always works.
    fn alternatives(self, layers: usize) -> &'static [Self] {
        match self {
            Self::Game if layers == 1 => &[Self::Text],
            Self::Pbm => &[Self::Pgm, Self::Tif, Self::Npy],
            _ => &[Self::Tif, Self::Npy],
        }
    }
}
