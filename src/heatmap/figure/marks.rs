//! Plots whose cells are large enough for digits and marks.

use super::geometry::Geometry;
use super::legend_box::{LegendBox, Symbol};
use super::plane::Plane;
use super::plot::{self, block_rect};
use super::symbols::{draw_dot, draw_mine, draw_set_cell, draw_square};
use crate::heatmap::caption::is_minefield;
use crate::heatmap::draw::{Align, Canvas, INK, MUTED, Pen, Rect, Rgb, WHITE, ink_on, mix};
use crate::heatmap::scale::Scale;
use crate::heatmap::{Colormap, Heatmap};
use crate::output::{Quantity, Subject};
use crate::units::grouped;

/// The fewest pixels along a cell that leave room for a mark.
const LEAST_ZOOM: usize = 6;

/// The smallest text that can be read.
const LEAST_TEXT: f32 = 8.5;

const GAME_CELL: Rgb = [226; 3];
const LATTICE: Rgb = [232; 3];
const GAME_LINE: Rgb = [150; 3];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Marks {
    /// Each cell with its value, and a mine on each set cell.
    Mines,
    /// The same with a small dot for a mine, which leaves a map's colours to be seen.
    Dots,
    /// Points, the unit squares between them, and their corners.
    Squares,
}

impl Marks {
    pub fn choose(style: &Heatmap, layers: &[Subject], geometry: Geometry) -> Option<Self> {
        match layers[0].quantity {
            _ if style.bare || geometry.zoom() < LEAST_ZOOM => None,
            Quantity::Counts(_) if is_minefield(layers) => Some(Self::Mines),
            Quantity::Counts(_) => Some(Self::Dots),
            Quantity::Corners => Some(Self::Squares),
            Quantity::Cells => None,
        }
    }

    /// How many there are, in words. `noun` is what a set cell is called.
    pub fn tallies(self, plane: &Plane, noun: &str) -> Vec<String> {
        let tally = |marks: &[bool], noun: &str| {
            let count = marks.iter().filter(|&&mark| mark).count();
            format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
        };
        match self {
            Self::Mines | Self::Dots => vec![tally(&plane.set, noun)],
            Self::Squares => vec![tally(&plane.set, noun), tally(&plane.anchors, "unit square")],
        }
    }

    /// Adds the marks to the legend.
    pub fn explain(self, key: &mut LegendBox<'_>, noun: &str) {
        match self {
            Self::Mines => key.entries.push((Symbol::Mine, noun.into())),
            Self::Dots => key.entries.push((Symbol::SetCell, noun.into())),
            Self::Squares => {
                key.bar = None;
                let dot = |count: u8| Symbol::Dot(key.scale.point_colour(count.into()));
                key.entries = (0..=4).rev().map(|count| (dot(count), count.to_string())).collect();
                key.entries.push((Symbol::Square, "unit square".into()));
            }
        }
    }

    pub fn draw(
        self,
        canvas: &mut Canvas,
        area: Rect,
        plane: &Plane,
        scale: &Scale,
        map: Colormap,
    ) {
        match self {
            Self::Squares => draw_squares(canvas, area, plane, scale),
            _ => draw_cells(canvas, area, plane, scale, self, map == Colormap::Minesweeper),
        }
    }
}

/// In the game's style the digits take the colours, and the cells are plain.
fn draw_cells(
    canvas: &mut Canvas,
    area: Rect,
    plane: &Plane,
    scale: &Scale,
    marks: Marks,
    is_game: bool,
) {
    let zoom = plane.geometry.zoom() as f32;
    let is_whole = plane.values.iter().all(|value| value.is_nan() || value.fract() == 0.0);
    let label = |value: f32| if is_whole { value.to_string() } else { fraction_label(value) };
    let labels = plane.values.iter().filter(|value| !value.is_nan()).map(|&value| label(value));
    let widest = Pen::new(1.0, INK).widest(labels);
    let size = (zoom * if is_game { 0.46 } else { 0.42 })
        .max(LEAST_TEXT + 1.0)
        .min(zoom * 0.62)
        .min(zoom * 0.55 / widest);
    let has_digits = size >= LEAST_TEXT;
    let is_game = is_game && has_digits;

    plot::paint(canvas, area, plane.geometry, &plane.values, scale);
    for (index, &value) in plane.values.iter().enumerate() {
        let cell = block_rect(area, plane, index);
        let mut colour = scale.colour(value);
        let mut ink = ink_on(colour);
        if is_game && !value.is_nan() {
            // The game leaves 0 blank, so its colour is too pale for a digit.
            (ink, colour) = (if value == 0.0 { MUTED } else { colour }, GAME_CELL);
            canvas.fill(cell, colour);
        }
        if has_digits {
            let line = if is_game { GAME_LINE } else { mix(colour, WHITE, 0.3) };
            canvas.fill(Rect { left: cell.right() - 1.0, width: 1.0, ..cell }, line);
            canvas.fill(Rect { top: cell.bottom() - 1.0, height: 1.0, ..cell }, line);
        }
        let centre = cell.centre().map(|at| if has_digits { at - 0.5 } else { at });
        if plane.set[index] && marks == Marks::Mines {
            draw_mine(canvas, centre, zoom * if has_digits { 1.0 } else { 0.62 });
            ink = WHITE;
        } else if plane.set[index] {
            let aside = if has_digits { 0.32 * zoom } else { 0.0 };
            let radius = zoom * if has_digits { 0.07 } else { 0.14 };
            draw_set_cell(canvas, centre.map(|at| at - aside), radius.max(1.0));
        }
        if has_digits && !value.is_nan() {
            Pen::new(size, ink).write(canvas, &label(value), centre, Align::Middle);
        }
    }
}

/// With two decimals, or as many more as tell it from 0 and from 1.
fn fraction_label(fraction: f32) -> String {
    let margin = fraction.min(1.0 - fraction);
    let decimals = if margin > 0.0 { (0.5 / margin).log10().floor() as usize + 1 } else { 0 };
    format!("{fraction:.*}", decimals.max(2))
}

fn draw_squares(canvas: &mut Canvas, area: Rect, plane: &Plane, scale: &Scale) {
    let zoom = plane.geometry.zoom() as f32;
    let stroke = (zoom / 32.0).round().max(1.0);
    let centre = |index: usize| {
        block_rect(area, plane, index).centre().map(|at| (at - stroke / 2.0).floor() + stroke / 2.0)
    };
    let marked =
        |marks: &[bool]| (0..marks.len()).filter(|&index| marks[index]).collect::<Vec<_>>();

    for x in (0..plane.width()).map(|index| centre(index)[0]) {
        canvas.fill(Rect::around([x, area.centre()[1]], [stroke, area.height]), LATTICE);
    }
    for y in (0..plane.values.len()).step_by(plane.width()).map(|index| centre(index)[1]) {
        canvas.fill(Rect::around([area.centre()[0], y], [area.width, stroke]), LATTICE);
    }
    for index in marked(&plane.anchors) {
        let (cell, [left, y]) = (block_rect(area, plane, index), centre(index));
        let top = if plane.geometry.is_y_upward { y - cell.height } else { y };
        // A square whose least corner is at a region's edge reaches out of the plot.
        let [right, bottom] = [left + cell.width, top + cell.height];
        let (top, right) = (top.max(area.top), right.min(area.right()));
        let size = [right - left, bottom.min(area.bottom()) - top];
        draw_square(canvas, Rect::new([left, top], size), stroke);
    }
    let pen = Pen::new(zoom * 0.3, INK);
    let has_digits = pen.size >= LEAST_TEXT;
    for index in marked(&plane.set) {
        let corners = plane.values[index];
        let colour = scale.point_colour(corners);
        let radius = zoom * if corners > 0.0 { 0.26 } else { 0.15 };
        draw_dot(canvas, centre(index), radius.max(1.5), colour);
        if has_digits && corners > 0.0 {
            let pen = Pen { colour: ink_on(colour), ..pen };
            pen.write(canvas, &corners.to_string(), centre(index), Align::Middle);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_zero_and_one_read_as_such() {
        let labels = [0.0, 0.00042, 0.004, 0.126, 0.9991, 1.0].map(fraction_label);
        assert_eq!(labels, ["0.00", "0.0004", "0.004", "0.13", "0.999", "1.00"]);
    }
}
