//! GDAL's `NODATA_VALUES`: a pixel has no data where every band holds its own value of that list.

use std::ops::Range;

use super::masked::{mask_reading, masked};
use super::nodata::parse_declared;
use super::number::Number;
use super::patch::{PerPlane, PlaneRect};
use super::rule::Predicate;
use super::{Reading, SetRule, doubts};
use crate::error::Result;
use crate::grid::{Raster, RowSource, RowsMut};

/// The name of the metadata item.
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

/// Whether the list applies to an image of so many bands. A list of zeros is treated like a
/// declared nodata value of 0.
pub fn applies(pixel: &[Number], bands: usize, reading: &Reading) -> bool {
    let options = &reading.options;
    if pixel.len() != bands || !options.nodata.is_declared() || reading.mosaic_type.is_some() {
        return false;
    }
    if is_zero(pixel) && !reading.is_part {
        doubts::zero_is_nodata(reading);
        return !options.sets.is_empty();
    }
    true
}

fn is_zero(pixel: &[Number]) -> bool {
    pixel.iter().all(|&value| value == Number::Whole(0))
}

/// The image without those pixels. `open` reads the band that its argument names.
pub fn apply<'a>(
    image: Raster<'a>,
    pixel: &[Number],
    bands: usize,
    reading: &Reading,
    open: impl Fn(&Reading) -> Result<Raster<'a>>,
) -> Result<Raster<'a>> {
    if !applies(pixel, bands, reading) {
        return Ok(image);
    }
    let other_values = |(band, &value): (usize, &Number)| {
        let mut own = mask_reading(reading.name.clone()).within(reading);
        own.options = own.options.set(SetRule(Predicate::OneOf(vec![[value; 2]]))).invert(true);
        own.options.band = Some(band);
        Ok(open(&own)?.rows)
    };
    let bands = pixel.iter().enumerate().map(other_values).collect::<Result<_>>()?;
    let mask = Raster::plain(image.width, image.height, Union { bands, reading: reading.clone() });
    let declares_zero = image.declares_zero || is_zero(pixel);
    Ok(masked(Raster { declares_zero, ..image }, mask, reading))
}

/// The cells that are set in any band.
struct Union<'a> {
    bands: Vec<Box<dyn RowSource + 'a>>,
    reading: Reading,
}

impl RowSource for Union<'_> {
    fn read_boards(&mut self, boards: &mut [RowsMut<'_>], _: Option<RowsMut<'_>>) -> Result<()> {
        let mut cells = boards[0].reborrow();
        let mut buffer = PlaneRect::empty(cells.width(), cells.height(), &PerPlane::new(1, false))
            .map_err(|cause| self.reading.failed(&cause))?;
        cells.reborrow().into_rows().for_each(|row| row.fill(0));
        for band in &mut self.bands {
            let mut own = buffer.boards[0].inner_mut();
            band.read(own.reborrow(), None)?;
            for (row, own) in cells.reborrow().into_rows().zip(own.into_rows()) {
                row.iter_mut().zip(own).for_each(|(word, own)| *word |= *own);
            }
        }
        Ok(())
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.bands.iter_mut().try_fold(true, |all, band| Ok(all && band.skip_to(row)?))
    }

    fn select_columns(&mut self, columns: Range<usize>) {
        self.bands.iter_mut().for_each(|band| band.select_columns(columns.clone()));
    }
}
