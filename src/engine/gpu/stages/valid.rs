//! Which of a band's cells have data. Most often they are a rectangle, which needs no upload.

use crate::engine::gpu::tile::Rectangle;
use crate::engine::pieces::spans;
use crate::engine::{Band, Plan, Source};
use crate::grid::{BitView, Halo, bits};
use crate::workers;

/// The rows that one thread checks at a time hold about this many cells.
const CHECKED_CELLS: usize = 1 << 24;

#[derive(Debug, Clone)]
pub enum Validity<'a> {
    Rectangle(Rectangle),
    Bits(BitView<'a>),
}

impl<'a> Validity<'a> {
    pub fn of(plan: &Plan, band: &Band<'a>) -> Self {
        let valid = match band.source {
            Source::Generator(recipe) => {
                let (x, y) = (i128::from(recipe.area.x), i128::from(recipe.area.y));
                let board = Rectangle {
                    columns: -x..recipe.sampler.width as i128 - x,
                    rows: -y..i128::from(recipe.sampler.height) - y,
                };
                return Self::Rectangle(board.extended(plan.edge));
            }
            Source::Bits(bits) => bits.valid,
        };
        let Some(valid) = valid else { return Self::Rectangle(Rectangle::of_size(0, 0)) };
        match valid_rectangle(valid, plan.halo(), plan.has_nodata) {
            Some(Rectangle { columns, rows }) => {
                let top = i128::from(band.top);
                Self::Rectangle(Rectangle { columns, rows: top + rows.start..top + rows.end })
            }
            None => Self::Bits(valid),
        }
    }

    /// An empty one stands in for bits, since a shader that has those does not look at it.
    pub fn rectangle(&self) -> Rectangle {
        match self {
            Self::Rectangle(rectangle) => rectangle.clone(),
            Self::Bits(_) => Rectangle::of_size(0, 0),
        }
    }

    pub fn bits(&self) -> Option<BitView<'a>> {
        match self {
            Self::Rectangle(_) => None,
            Self::Bits(bits) => Some(*bits),
        }
    }
}

/// The valid cells, if they are all the band's and a rectangle within its halo. Without nodata they
/// always are, since only the board's edge ends them.
fn valid_rectangle(valid: BitView<'_>, halo: Halo, has_nodata: bool) -> Option<Rectangle> {
    let (width, height) = (valid.width() as isize, valid.height() as isize);
    let reach = |most: usize, is_valid: &dyn Fn(isize) -> bool| {
        (1..=most as isize).take_while(|&distance| is_valid(distance)).count() as isize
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
        let runs = spans(0..valid.height() + 2 * halo.rows, CHECKED_CELLS.div_ceil(valid.width()));
        workers::map(runs, |mut rows| rows.all(is_as_expected)).into_iter().all(|is_so| is_so)
    };
    let rectangle =
        Rectangle { columns: left as i128..right as i128, rows: top as i128..bottom as i128 };
    (!has_nodata || is_rectangle()).then_some(rectangle)
}
