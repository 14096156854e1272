//! A board under a mask, as GDAL keeps one in a TIFF, beside a file or in a VRT.

use std::ops::Range;

use super::patch::{PerPlane, PlaneRect};
use super::rule::Predicate;
use super::{Nodata, ReadOptions, Reading, SetRule};
use crate::error::Result;
use crate::grid::{Raster, RowSource, RowsMut};

/// The [`Reading`] for a mask, whose cells are then set wherever its image has data.
pub fn mask_reading(name: String) -> Reading {
    Reading::new(name, ReadOptions::new().set(SetRule(Predicate::Nonzero)).nodata(Nodata::NONE))
}

/// Where the mask is empty the image has no data, or with `--nodata none` is empty.
pub fn masked<'a>(image: Raster<'a>, mask: Raster<'a>, reading: &Reading) -> Raster<'a> {
    if (mask.width, mask.height) != (image.width, image.height) {
        reading.note("its mask was ignored, since it is not the size of the image");
        return image;
    }
    let rows = Masked {
        image: image.rows,
        image_has_nodata: image.has_nodata,
        mask: mask.rows,
        reading: reading.clone(),
    };
    let has_nodata = !reading.options.nodata.is_none();
    Raster { rows: Box::new(rows), has_nodata, ..image }
}

struct Masked<'a> {
    image: Box<dyn RowSource + 'a>,
    image_has_nodata: bool,
    /// A mask is stored, so it can skip to any row.
    mask: Box<dyn RowSource + 'a>,
    reading: Reading,
}

impl RowSource for Masked<'_> {
    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        mut valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        let (width, height) = (boards[0].width(), boards[0].height());
        let image_valid = valid.as_mut().filter(|_| self.image_has_nodata);
        self.image.read_boards(boards, image_valid.map(RowsMut::reborrow))?;
        let mut mask = PlaneRect::empty(width, height, &PerPlane::new(1, false))
            .map_err(|cause| self.reading.failed(&cause))?;
        let mut mask = mask.boards[0].inner_mut();
        self.mask.read(mask.reborrow(), None)?;
        let keep = |row: &mut [u64], mask: &[u64]| {
            row.iter_mut().zip(mask).for_each(|(word, mask)| *word &= mask);
        };
        for y in 0..height {
            boards.iter_mut().for_each(|cells| keep(cells.row(y), mask.row(y)));
            match &mut valid {
                Some(valid) if self.image_has_nodata => keep(valid.row(y), mask.row(y)),
                Some(valid) => valid.row(y).copy_from_slice(mask.row(y)),
                None => {}
            }
        }
        Ok(())
    }

    fn leave_out_nan(&mut self) -> bool {
        let has_nan = self.image.leave_out_nan();
        self.image_has_nodata |= has_nan;
        has_nan
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        Ok(self.image.skip_to(row)? && self.mask.skip_to(row)?)
    }

    fn select_columns(&mut self, columns: Range<usize>) {
        self.image.select_columns(columns.clone());
        self.mask.select_columns(columns);
    }

    fn finish(&mut self) -> Result<()> {
        self.image.finish()
    }
}
