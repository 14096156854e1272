//! The jobs as the manual defines them, with no code in common with the library.

use std::collections::BTreeSet;

use bitsweep::{Edge, Shape};

/// Maps a coordinate onto the board by the edge rule, or returns `None` if it stays outside.
fn fold(mut at: i64, length: i64, edge: Edge) -> Option<usize> {
    while !(0..length).contains(&at) {
        at = match edge {
            Edge::Nearest => at.clamp(0, length - 1),
            Edge::Reflect if at < 0 => -1 - at,
            Edge::Reflect => 2 * length - 1 - at,
            Edge::Mirror if length == 1 => 0,
            Edge::Mirror if at < 0 => -at,
            Edge::Mirror => 2 * length - 2 - at,
            Edge::Wrap | Edge::WrapX => at - length * at.signum(),
            _ => return None,
        };
    }
    Some(at as usize)
}

/// The set cells and the valid cells around (x, y). A cell is 0, 1, or 2 for nodata.
pub fn window(
    rows: &[Vec<u8>],
    [x, y]: [i64; 2],
    radius: i64,
    shape: Shape,
    edge: Edge,
    center: bool,
) -> (u32, u32) {
    let (mut set, mut valid) = (0, 0);
    for (dx, dy) in (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| (dx, dy))) {
        let inside = match shape {
            Shape::Disc => dx * dx + dy * dy <= radius * radius,
            Shape::Diamond => dx.abs() + dy.abs() <= radius,
            _ => true,
        };
        let row =
            fold(y + dy, rows.len() as i64, if edge == Edge::WrapX { Edge::Zero } else { edge });
        let cell = row
            .zip(fold(x + dx, rows[0].len() as i64, edge))
            .map(|(row, column)| rows[row][column]);
        if inside && (center || (dx, dy) != (0, 0)) {
            set += u32::from(cell == Some(1));
            valid += u32::from(matches!(cell, Some(0 | 1)));
        }
    }
    (set, valid)
}

/// Coordinates are `i128`, so that no neighbour of an `i64` overflows.
pub type Cells = BTreeSet<(i128, i128)>;

pub fn is_square(cells: &Cells, (x, y): (i128, i128)) -> bool {
    [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)].iter().all(|cell| cells.contains(cell))
}

pub fn corners(cells: &Cells, (x, y): (i128, i128)) -> u8 {
    [(x, y), (x - 1, y), (x, y - 1), (x - 1, y - 1)]
        .iter()
        .filter(|&&least| is_square(cells, least))
        .count() as u8
}

pub fn open_sides(cells: &Cells, (x, y): (i128, i128)) -> u64 {
    [(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)]
        .iter()
        .filter(|cell| !cells.contains(cell))
        .count() as u64
}

/// Returns objects minus holes, by flood fill. If objects connect diagonally, holes do not.
pub fn euler(cells: &Cells, joins_corners: bool) -> i64 {
    let near = |(x, y): (i128, i128)| {
        (-1..=1).flat_map(move |dx| (-1..=1).map(move |dy| (x + dx, y + dy)))
    };
    let components = |mut left: Cells, diagonal: bool| {
        let mut count = 0;
        while let Some(first) = left.pop_first() {
            let mut stack = vec![first];
            while let Some(cell) = stack.pop() {
                let joined =
                    near(cell).filter(|other| diagonal || other.0 == cell.0 || other.1 == cell.1);
                stack.extend(joined.filter(|other| left.remove(other)));
            }
            count += 1;
        }
        count
    };
    let span = |axis: fn(&(i128, i128)) -> i128| {
        cells.iter().map(axis).min().unwrap_or(0) - 1
            ..=cells.iter().map(axis).max().unwrap_or(0) + 1
    };
    let around = span(|cell| cell.0).flat_map(|x| span(|cell| cell.1).map(move |y| (x, y)));
    let holes =
        components(around.filter(|cell| !cells.contains(cell)).collect(), !joins_corners) - 1;
    components(cells.clone(), joins_corners) - holes
}
