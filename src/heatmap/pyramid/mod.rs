//! A grid as square tiles at every power-of-two scale. `--tiles` writes them all, and the viewer
//! computes those that are on screen.

mod exact;
mod layout;
mod picture;
mod pixels;
mod quantizer;

pub use exact::{MarkRow, append_exact_cells, mark_row};
pub use layout::{Pyramid, SIDE, TileId};
pub use picture::Picture;
pub use pixels::Pixels;
