//! GDAL's `NODATA_VALUES` lists a value for each raster band. A pixel has no data if all match.

use super::{Number, Predicate, mask_reading, masked, parse_declared};
use crate::error::Result;
use crate::grid::{Raster, Targets};
use crate::input::{Reading, SetRule, Wrapped, ambiguity, scratch_plane};

pub const NODATA_VALUES: &str = "NODATA_VALUES";

pub fn parse(text: &str) -> Option<Vec<Number>> {
    let exact = |value| match value {
        Number::Real(real) if real.fract() == 0.0 && real.abs() < 1e18 => {
            Number::Whole(real as i128)
        }
        value => value,
    };
    text.split_whitespace().map(|word| parse_declared(word).map(exact)).collect()
}

/// Marks the pixels that match `pixel` as no data, if it has a value for each of the image's
/// `bands`. A list of zeros is treated like a declared nodata value of 0.
///
/// `open` reads the raster band that its argument selects.
pub fn apply<'a>(
    image: Raster<'a>,
    pixel: &[Number],
    bands: usize,
    reading: &Reading,
    open: impl Fn(&Reading) -> Result<Raster<'a>>,
) -> Result<Raster<'a>> {
    let options = &reading.options;
    if pixel.len() != bands || !options.nodata.is_declared() || reading.mosaic_type.is_some() {
        return Ok(image);
    }
    let is_zero = pixel.iter().all(|&value| value == Number::ZERO);
    if is_zero && !reading.is_nested {
        ambiguity::zero_is_nodata(reading);
        if options.sets.is_empty() {
            return Ok(image);
        }
    }
    let other_values = |(band, &value): (usize, &Number)| {
        let mut band_reading = mask_reading(reading.name.clone()).nested_in(reading);
        band_reading.options =
            band_reading.options.set(SetRule(Predicate::OneOf(vec![[value; 2]]))).invert(true);
        band_reading.options.set_band_index(band);
        open(&band_reading)
    };
    let bands = pixel.iter().enumerate().map(other_values).collect::<Result<_>>()?;
    let mask = union(bands, reading.clone());
    let declares_zero = image.declares_zero || is_zero;
    Ok(masked(Raster { declares_zero, ..image }, mask, reading))
}

/// Sets each cell that is set in any of the rasters, of which there is at least one.
fn union(mut rasters: Vec<Raster<'_>>, reading: Reading) -> Raster<'_> {
    let first = rasters.remove(0);
    let others = rasters.into_iter().map(|raster| raster.rows).collect();
    let rows = Wrapped::new(first.rows, others).read_with(move |inner, top, mut targets| {
        inner.first.read(top, targets.reborrow())?;
        let mut other = scratch_plane(&targets, &reading)?;
        for source in &mut inner.others {
            source.read(top, Targets::single(other.inner_mut()))?;
            for (y, row) in targets.boards[0].reborrow().into_rows().enumerate() {
                row.iter_mut().zip(other.view().row(y)).for_each(|(word, other)| *word |= other);
            }
        }
        Ok(())
    });
    Raster { rows, ..first }
}
