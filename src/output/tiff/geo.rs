//! Georeferencing, moved so that a region lies where it lay in its input.

use super::directory::Directory;
use crate::grid::{Extent, GeoTags};

const PIXEL_SCALE: u16 = 33550;
const TIE_POINTS: u16 = 33922;
const TRANSFORMATION: u16 = 34264;
const KEYS: u16 = 34735;
const DOUBLE_PARAMS: u16 = 34736;
const ASCII_PARAMS: u16 = 34737;

/// Adds the tags for the part of the input that `extent` covers.
pub fn put(input: &GeoTags, extent: Extent, directory: &mut Directory) {
    let mut tags = input.clone();
    if (extent.x, extent.y) != (0, 0) {
        shift(&mut tags, extent.x as f64, extent.y as f64);
    }
    directory.put(PIXEL_SCALE, &tags.pixel_scale);
    directory.put(TIE_POINTS, &tags.tie_points);
    directory.put(TRANSFORMATION, &tags.transformation);
    directory.put(KEYS, &tags.keys);
    directory.put(DOUBLE_PARAMS, &tags.double_params);
    directory.put(ASCII_PARAMS, &tags.ascii_params);
}

/// Makes the cell at `column` and `row` the first.
fn shift(tags: &mut GeoTags, column: f64, row: f64) {
    match (&tags.pixel_scale[..], &mut tags.tie_points[..]) {
        // Some readers take a lone tie point for the first cell, so it moves on the ground.
        (&[scale_x, scale_y, ..], [_, _, _, x, y, _]) if scale_y > 0.0 => {
            *x += column * scale_x;
            *y -= row * scale_y;
        }
        // Control points stay on the ground. So does the tie point of a negative scale, whose
        // meaning readers disagree on.
        (_, points) => {
            for [point_column, point_row, ..] in points.as_chunks_mut::<6>().0 {
                *point_column -= column;
                *point_row -= row;
            }
        }
    }
    for [by_column, by_row, _, offset] in tags.transformation.as_chunks_mut().0 {
        *offset += *by_column * column + *by_row * row;
    }
}
