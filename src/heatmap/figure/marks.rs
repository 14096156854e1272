//! Plots whose cells are large enough for digits and marks.

use super::geometry::Geometry;
use super::legend_box::{LegendBox, Symbol};
use super::plot::Plot;
use super::symbols::{draw_dot, draw_mine, draw_set_cell, draw_square};
use crate::grid::Edge;
use crate::heatmap::caption::is_minefield;
use crate::heatmap::colormap::MINESWEEPER;
use crate::heatmap::draw::{Align, Canvas, INK, Pen, Rect, Rgb, WHITE, ink_on, mix};
use crate::heatmap::scale::Scale;
use crate::heatmap::{Colormap, Heatmap};
use crate::job::LayerInfo;
use crate::units::grouped;

/// The minimum pixels per cell that leave room for a mark.
const MIN_ZOOM: usize = 6;

/// The smallest text that can be read.
const MIN_TEXT: f32 = 8.5;

const GAME_CELL: Rgb = [226; 3];
const LATTICE: Rgb = [232; 3];
const GAME_LINE: Rgb = [150; 3];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Marks {
    /// Each cell with its value, and a mine on each set cell.
    Mines,
    /// Like `Mines`, but with small dots, which do not hide a map's colours.
    Dots,
    /// Points, the unit squares between them, and their corners.
    Squares,
    /// Each cell of a component with its size.
    Sizes,
    /// A game of Minesweeper with this edge rule, whose blank cells are tinted by their size.
    Openings(Edge),
}

impl Marks {
    pub fn choose(style: &Heatmap, layers: &[LayerInfo], geometry: Geometry) -> Option<Self> {
        let quantity = layers[0].quantity;
        if style.bare || geometry.zoom() < MIN_ZOOM || quantity.is_board {
            None
        } else if quantity.has_squares {
            Some(Self::Squares)
        } else if quantity.is_size {
            Some(quantity.minefield_edge.map_or(Self::Sizes, Self::Openings))
        } else {
            Some(if is_minefield(layers) { Self::Mines } else { Self::Dots })
        }
    }

    /// Captions such as `12 mines`. `noun` is what a set cell is called.
    pub fn tallies(self, plot: &Plot, noun: &str) -> Vec<String> {
        let tally = |marks: &[bool], noun: &str| {
            let count = marks.iter().filter(|&&mark| mark).count();
            format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
        };
        match self {
            Self::Mines | Self::Dots | Self::Sizes | Self::Openings(_) => {
                vec![tally(&plot.set, noun)]
            }
            Self::Squares => vec![tally(&plot.set, noun), tally(&plot.anchors, "unit square")],
        }
    }

    pub fn add_to_legend(self, legend: &mut LegendBox<'_>, noun: &str) {
        match self {
            Self::Mines => legend.entries.push((Symbol::Mine, noun.into())),
            Self::Openings(_) => {
                // The cells of size 0 show the game's digits, and not that colour.
                legend.entries.retain(|(_, label)| label != "0");
                legend.entries.push((Symbol::Mine, noun.into()));
            }
            Self::Sizes => {}
            Self::Dots => legend.entries.push((Symbol::SetCell, noun.into())),
            Self::Squares => {
                legend.bar = None;
                let dot = |count: u8| Symbol::Dot(legend.scale.point_colour(count.into()));
                legend.entries =
                    (0..=4).rev().map(|count| (dot(count), count.to_string())).collect();
                legend.entries.push((Symbol::Square, "unit square".into()));
            }
        }
    }
}

/// Openings and the Minesweeper colormap look like the game: the cells are grey, the digits are
/// coloured, and neither a 0 nor a mine has a digit.
pub fn draw_cells(canvas: &mut Canvas, area: Rect, plot: &Plot, scale: &Scale, marks: Marks) {
    let mines_around =
        if let Marks::Openings(edge) = marks { Some(mines_around(plot, edge)) } else { None };
    let is_openings = mines_around.is_some();
    let numbers = mines_around.as_ref().unwrap_or(&plot.values);
    let is_game = is_openings || scale.colormap == Colormap::Minesweeper;
    let zoom = plot.geometry.zoom() as f32;
    let is_whole = numbers.iter().all(|number| number.is_nan() || number.fract() == 0.0);
    let label = |number: f32| if is_whole { number.to_string() } else { fraction_label(number) };
    let labels = numbers.iter().filter(|number| !number.is_nan()).map(|&number| label(number));
    let widest = Pen::new(1.0, INK).widest(labels);
    let size = (zoom * if is_game { 0.46 } else { 0.42 })
        .max(MIN_TEXT + 1.0)
        .min(zoom * 0.62)
        .min(zoom * if marks == Marks::Sizes { 0.8 } else { 0.55 } / widest);
    let has_digits = size >= MIN_TEXT;
    let is_game = is_openings || is_game && has_digits;

    plot.paint(canvas, area, scale);
    for (index, (&value, &number)) in plot.values.iter().zip(numbers).enumerate() {
        let cell = plot.block_rect(area, index);
        let mut colour = scale.colour(value);
        let mut ink = ink_on(colour);
        let keeps_colour = value.is_nan() || is_openings && value > 0.0;
        if is_game && !keeps_colour {
            ink = if is_openings { MINESWEEPER[number as usize] } else { colour };
            colour = GAME_CELL;
            canvas.fill(cell, colour);
        }
        if has_digits {
            let line = if is_game { GAME_LINE } else { mix(colour, WHITE, 0.3) };
            canvas.fill(Rect { left: cell.right() - 1.0, width: 1.0, ..cell }, line);
            canvas.fill(Rect { top: cell.bottom() - 1.0, height: 1.0, ..cell }, line);
        }
        let centre = cell.centre().map(|at| if has_digits { at - 0.5 } else { at });
        let is_mine = plot.set[index] && (is_openings || marks == Marks::Mines);
        if is_mine {
            draw_mine(canvas, centre, zoom * if has_digits { 1.0 } else { 0.62 });
            ink = WHITE;
        } else if plot.set[index] && marks == Marks::Dots {
            let offset = if has_digits { 0.32 * zoom } else { 0.0 };
            let radius = zoom * if has_digits { 0.07 } else { 0.14 };
            draw_set_cell(canvas, centre.map(|at| at - offset), radius.max(1.0));
        }
        let is_blank = is_game && is_mine || number == 0.0 && (is_game || marks == Marks::Sizes);
        if has_digits && !value.is_nan() && !is_blank {
            Pen::new(size, ink).write(canvas, &label(number), centre, Align::Middle);
        }
    }
}

/// Returns the number of mines among each cell's 8 neighbours.
fn mines_around(plot: &Plot, edge: Edge) -> Vec<f32> {
    let width = plot.width() as i64;
    let height = plot.set.len() as i64 / width;
    let is_mine = |x, y| {
        let cell = edge.column(x, width).zip(edge.row(y, height));
        cell.is_some_and(|(x, y)| plot.set[(y * width + x) as usize])
    };
    let count = |cell: i64| {
        let neighbours = (0..9).filter(|&n| n != 4);
        neighbours.filter(|n| is_mine(cell % width + n % 3 - 1, cell / width + n / 3 - 1)).count()
    };
    (0..width * height).map(|cell| count(cell) as f32).collect()
}

/// Formats with two decimals, or more if it would otherwise round to 0 or 1.
fn fraction_label(fraction: f32) -> String {
    let margin = fraction.min(1.0 - fraction);
    let decimals = if margin > 0.0 { (0.5 / margin).log10().floor() as usize + 1 } else { 0 };
    format!("{fraction:.*}", decimals.max(2))
}

pub fn draw_squares(canvas: &mut Canvas, area: Rect, plot: &Plot, scale: &Scale) {
    let zoom = plot.geometry.zoom() as f32;
    let stroke = (zoom / 32.0).round().max(1.0);
    let centre = |index: usize| {
        plot.block_rect(area, index).centre().map(|at| (at - stroke / 2.0).floor() + stroke / 2.0)
    };
    let marked =
        |marks: &[bool]| (0..marks.len()).filter(|&index| marks[index]).collect::<Vec<_>>();

    for x in (0..plot.width()).map(|index| centre(index)[0]) {
        canvas.fill(Rect::around([x, area.centre()[1]], [stroke, area.height]), LATTICE);
    }
    for y in (0..plot.values.len()).step_by(plot.width()).map(|index| centre(index)[1]) {
        canvas.fill(Rect::around([area.centre()[0], y], [area.width, stroke]), LATTICE);
    }
    for index in marked(&plot.anchors) {
        let cell = plot.block_rect(area, index);
        let [left, y] = centre(index);
        let top = if plot.geometry.is_y_upward { y - cell.height } else { y };
        // Clip a square that is anchored on a region's edge.
        let [right, bottom] = [left + cell.width, top + cell.height];
        let top = top.max(area.top);
        let right = right.min(area.right());
        let size = [right - left, bottom.min(area.bottom()) - top];
        draw_square(canvas, Rect::new([left, top], size), stroke);
    }
    let pen = Pen::new(zoom * 0.3, INK);
    let has_digits = pen.size >= MIN_TEXT;
    for index in marked(&plot.set) {
        let corners = plot.values[index];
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
    fn no_fraction_rounds_to_zero_or_one() {
        let labels = [0.0, 0.00042, 0.004, 0.126, 0.9991, 1.0].map(fraction_label);
        assert_eq!(labels, ["0.00", "0.0004", "0.004", "0.13", "0.999", "1.00"]);
    }
}
