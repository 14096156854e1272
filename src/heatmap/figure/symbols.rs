//! The marks that a plot and its legend both draw.

use crate::heatmap::draw::{BLACK, Canvas, CanvasPoint, Rect, Rgb, WHITE, mix};

const SQUARE: Rgb = [198, 219, 239];
const SQUARE_EDGE: Rgb = [66, 122, 181];

/// A black mine with a light rim, which shows on any colour, for a cell `side` pixels wide.
pub fn draw_mine(canvas: &mut Canvas, [x, y]: CanvasPoint, side: f32) {
    let has_spikes = side >= 22.0;
    let radius = side * if has_spikes { 0.32 } else { 0.4 };
    for (colour, rim) in [(WHITE, (side / 45.0).max(0.7)), (BLACK, 0.0)] {
        canvas.disc([x, y], radius + rim, colour);
        for turn in (0..4_u8).filter(|_| has_spikes) {
            let (dy, dx) = (f32::from(turn) * std::f32::consts::FRAC_PI_4).sin_cos();
            let [dx, dy] = [dx, dy].map(|component| component * side * 0.385);
            canvas.line([x - dx, y - dy], [x + dx, y + dy], side * 0.08 + 2.0 * rim, colour);
        }
    }
}

pub fn draw_set_cell(canvas: &mut Canvas, centre: CanvasPoint, radius: f32) {
    canvas.disc(centre, radius + (radius / 4.0).max(0.6), WHITE);
    canvas.disc(centre, radius, BLACK);
}

pub fn draw_square(canvas: &mut Canvas, square: Rect, stroke: f32) {
    canvas.fill(square.grown(stroke / 2.0), SQUARE_EDGE);
    canvas.fill(square.grown(-stroke / 2.0), SQUARE);
}

/// Draws a dot with a dark rim, so that a light colour shows on white.
pub fn draw_dot(canvas: &mut Canvas, centre: CanvasPoint, radius: f32, colour: Rgb) {
    canvas.disc(centre, radius, mix(colour, BLACK, 0.45));
    canvas.disc(centre, radius - (radius / 12.0).max(0.8), colour);
}
