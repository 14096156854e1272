//! Applies a mask, which GDAL stores in a TIFF, in a side file or in a VRT.

use super::Predicate;
use crate::grid::{Raster, Targets};
use crate::input::{Nodata, ReadOptions, Reading, SetRule, Wrapped, scratch_plane};

/// Returns the [`Reading`] for a mask, whose cells are then set wherever its image has data.
pub fn mask_reading(name: String) -> Reading {
    Reading::new(name, ReadOptions::new().set(SetRule(Predicate::Nonzero)).nodata(Nodata::NONE))
}

/// Where the mask is empty the image has no data, or with `--nodata none` is empty.
pub fn masked<'a>(image: Raster<'a>, mask: Raster<'a>, reading: &Reading) -> Raster<'a> {
    if (mask.width, mask.height) != (image.width, image.height) {
        reading.note("its mask was ignored, since it is not the size of the image");
        return image;
    }
    let has_nodata = !reading.options.nodata.is_none();
    let reading = reading.clone();
    let inner = Wrapped::new(image.rows, vec![mask.rows]);
    let rows = inner.read_with(move |inner, top, mut targets| {
        let image_has_nodata = image.has_nodata || inner.leaves_out_nan;
        let mut image_targets = targets.reborrow();
        image_targets.valid.take_if(|_| !image_has_nodata);
        inner.first.read(top, image_targets)?;
        let mut mask = scratch_plane(&targets, &reading)?;
        let mut mask = mask.inner_mut();
        inner.others[0].read(top, Targets::single(mask.reborrow()))?;
        let intersect = |row: &mut [u64], mask: &[u64]| {
            row.iter_mut().zip(mask).for_each(|(word, mask)| *word &= mask);
        };
        for y in 0..mask.height() {
            targets.boards.iter_mut().for_each(|cells| intersect(cells.row(y), mask.row(y)));
            match &mut targets.valid {
                Some(valid) if image_has_nodata => intersect(valid.row(y), mask.row(y)),
                Some(valid) => valid.row(y).copy_from_slice(mask.row(y)),
                None => {}
            }
        }
        Ok(())
    });
    Raster { rows, has_nodata, ..image }
}
