//! A grid as square tiles at every power of two. `--tiles` writes them all, and the viewer makes
//! those that are on screen.

mod exact;
mod layout;
mod picture;
mod pixels;
mod quantizer;

pub use exact::{Exact, MarkRow, mark_row};
pub use layout::{Pyramid, SIDE, Tile};
pub use picture::Picture;
pub use pixels::Pixels;
