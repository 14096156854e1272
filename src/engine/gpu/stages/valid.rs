//! Which cells of a band have data. Usually they form a rectangle, which needs no upload.

use crate::engine::gpu::tile::Rectangle;
use crate::engine::tiles::split_range;
use crate::engine::{Band, BandBits, CellSource, Plan};
use crate::grid::{BitView, bits};
use crate::workers;

/// The approximate number of cells that one thread checks at a time.
const CHECKED_CELLS: usize = 1 << 24;

#[derive(Debug, Default)]
pub struct Validity<'a> {
    /// The shaders ignore it if there are `bits`.
    pub rectangle: Rectangle,
    /// The valid cells, if they form no rectangle.
    pub bits: Option<BitView<'a>>,
}

impl<'a> Validity<'a> {
    pub fn of(plan: &Plan, band: &Band<'a>) -> Self {
        match band.source {
            CellSource::Generator(recipe) => {
                let (x, y) = (i128::from(recipe.area.x), i128::from(recipe.area.y));
                let board = Rectangle {
                    columns: -x..recipe.sampler.width as i128 - x,
                    rows: -y..i128::from(recipe.sampler.height) - y,
                };
                Self { rectangle: board.extended(plan.edge), bits: None }
            }
            CellSource::BandBits(BandBits { valid, .. }) => {
                match valid.and_then(|valid| valid_rectangle(plan, valid, band.top.into())) {
                    Some(rectangle) => Self { rectangle, bits: None },
                    None => Self { rectangle: Rectangle::default(), bits: valid },
                }
            }
        }
    }
}

/// Returns the valid cells if they form a rectangle that covers the band. Without nodata they
/// always do, since only cells outside the board are invalid.
fn valid_rectangle(plan: &Plan, valid: BitView<'_>, band_top: i128) -> Option<Rectangle> {
    let halo = plan.halo();
    let (width, height) = (valid.width() as isize, valid.height() as isize);
    let reach = |max: usize, is_valid: &dyn Fn(isize) -> bool| {
        (1..=max as isize).take_while(|&distance| is_valid(distance)).count() as isize
    };
    let left = -reach(halo.columns, &|distance| valid.get(-distance, 0));
    let right = width + reach(halo.columns, &|distance| valid.get(width - 1 + distance, 0));
    let top = -reach(halo.rows, &|distance| valid.get(0, -distance));
    let bottom = height + reach(halo.rows, &|distance| valid.get(0, height - 1 + distance));

    let is_as_expected = |row: usize| {
        let y = row as isize - halo.rows as isize;
        let count = |start: isize, end: isize| {
            let bit = |x: isize| (64 * valid.margin()).wrapping_add_signed(x);
            bits::count(valid.onward(y), bit(start)..bit(end)) as isize
        };
        let inside = if (top..bottom).contains(&y) { right - left } else { 0 };
        let beside =
            count(-(halo.columns as isize), left) + count(right, width + halo.columns as isize);
        beside == 0 && count(left, right) == inside
    };
    let is_rectangle = || {
        let rows = 0..valid.height() + 2 * halo.rows;
        let ranges = split_range(rows, CHECKED_CELLS.div_ceil(valid.width()));
        !workers::map(ranges, |mut rows| rows.all(is_as_expected)).contains(&false)
    };
    let rows = band_top + top as i128..band_top + bottom as i128;
    let rectangle = Rectangle { columns: left as i128..right as i128, rows };
    (!plan.has_nodata || is_rectangle()).then_some(rectangle)
}
