//! Chooses a format's sink, or says why the format cannot hold the results.

use super::{Destination, Format, Quantity, Sink, Subject};
use super::{game, mask_file, netpbm, npy, png, rle, side_file, text, tiff};
use crate::error::{Error, Result};
use crate::grid::{Extent, RleHeader, ValueType};
use crate::units::grouped;

/// A sink that writes every cell's value in each layer. For one-byte values, `palette` has a
/// colour for each from 0 to the largest, and then one for nodata. `header` is for RLE.
pub fn grid_sink<'a>(
    format: Format,
    destination: Destination<'a>,
    layers: &[Subject],
    palette: &[[u8; 3]],
    header: &RleHeader,
) -> Result<Box<dyn Sink + 'a>> {
    if let [board] = layers
        && (board.quantity, board.value_type, board.has_nodata)
            == (Quantity::Cells, ValueType::U8, true)
        && matches!(format, Format::Game | Format::Pbm | Format::Png | Format::Rle)
    {
        let layers = [Subject { has_nodata: false, ..board.clone() }];
        let cells = |destination| grid_sink(format, destination, &layers, palette, header);
        return mask_file::sink(destination, format, &layers[0], cells);
    }
    if let Some(obstacle) = format.obstacle(layers) {
        let others = format
            .alternatives(layers.len())
            .iter()
            .filter(|other| other.obstacle(layers).is_none());
        let others = others.map(|other| other.name()).collect::<Vec<_>>().join(" or ");
        return Err(Error::options(format_args!(
            "{}: the {format} format cannot hold {obstacle}; use {others}",
            destination.name()
        )));
    }
    let subject = layers.iter().find(|layer| layer.has_nodata).unwrap_or(&layers[0]);
    let destination = side_file::attach(destination, format, layers)?;
    Ok(match format {
        Format::Text => text::sink(&text::SPACES, destination, subject),
        Format::Json => text::sink(&text::JSON, destination, subject),
        Format::Csv => text::sink(&text::CSV, destination, subject),
        Format::Game => game::sink(destination, subject),
        Format::Npy => npy::sink(destination, layers),
        Format::Pgm => netpbm::pgm_sink(destination, subject),
        Format::Pbm => netpbm::pbm_sink(destination, subject),
        Format::Png => png::grid::sink(destination, subject, palette),
        Format::Tif => tiff::strips::sink(destination, layers)?,
        Format::Cog => tiff::cog::sink(destination, layers)?,
        Format::Rle => rle::sink(destination, subject, header),
    })
}

impl Format {
    /// The part of the layers that this format cannot hold, if there is one.
    fn obstacle(self, layers: &[Subject]) -> Option<String> {
        let subject @ &Subject { quantity, value_type, extent, .. } = &layers[0];
        let Extent { width, height, .. } = extent;
        let most_layers = match self {
            Self::Npy => usize::MAX,
            Self::Tif | Self::Cog => tiff::MOST_BANDS,
            _ => 1,
        };
        let counts_above = |most: u32| format!("counts above {}", grouped(most));
        let sides_within = |most: u32| {
            let fits = |side| (1..=most.into()).contains(&side);
            (!fits(width) || !fits(height))
                .then(|| format!("a grid of {} × {}", grouped(width), grouped(height)))
        };
        match (self, value_type) {
            _ if layers.len() > most_layers => Some(format!("{} layers", grouped(layers.len()))),
            (Self::Game | Self::Pgm | Self::Pbm | Self::Png | Self::Rle, ValueType::F32) => Some(
                if quantity.value_type() == value_type { "fractions" } else { "blocks" }.into(),
            ),
            (Self::Pgm | Self::Png, ValueType::U32) => Some(counts_above(u16::MAX.into())),
            (Self::Pbm, _) if matches!(quantity, Quantity::Counts(_)) => Some("counts".into()),
            (Self::Rle, _) if quantity != Quantity::Cells => Some("counts".into()),
            (Self::Game, _) if quantity == Quantity::Corners => Some("squares' corners".into()),
            (Self::Game, _) if quantity.largest() > 9 => Some(counts_above(9)),
            (Self::Game | Self::Pbm | Self::Rle, _) if subject.has_nodata => {
                Some("cells without data".into())
            }
            (Self::Png, _) => sides_within(png::LONGEST_SIDE),
            (Self::Tif | Self::Cog, _) => sides_within(tiff::LONGEST_SIDE),
            _ => None,
        }
    }

    /// Formats to try instead, the most alike first. Each list has one that holds anything.
    fn alternatives(self, layers: usize) -> &'static [Self] {
        match self {
            Self::Game if layers == 1 => &[Self::Text],
            Self::Pbm => &[Self::Pgm, Self::Tif, Self::Npy],
            _ => &[Self::Tif, Self::Npy],
        }
    }
}
