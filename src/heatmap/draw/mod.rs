//! General drawing to PNG or SVG: a canvas, text and ticks.

mod bitmap;
mod canvas;
mod colour;
mod rect;
mod svg;
mod text;
pub mod ticks;

pub use canvas::Canvas;
pub use colour::{BLACK, INK, MUTED, Rgb, WHITE, ink_on, mix};
pub use rect::{CanvasPoint, Rect};
pub use text::{Align, Pen};
