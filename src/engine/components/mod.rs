//! Connected components: what an engine makes of one tile, and the merge that joins tiles.
//!
//! ```text
//! engine: tile ──► LabelledTile ──► TileBorder ──┐
//! engine: tile ─────(on a GPU)────► TileBorder ──┼──► Merger ──► totals
//! engine: tile ──► LabelledTile ──► TileBorder ──┘
//! ```
//!
//! A *run* is a longest stretch of foreground cells in a row or a column. A component of a tile is
//! *open* if it touches the tile's border, so that it may go on in the next tile, and else *closed*.

mod border;
mod merge;
mod tile;
pub mod union_find;

pub use border::{ComponentTotals, Run, TileBorder};
pub use merge::{Merged, Merger};
pub use tile::{LabelledTile, find_runs};

use super::tiles::TileSize;
use crate::grid::{Connectivity, Foreground, Halo};

/// Its runs fit one core's cache. It is tall enough that few runs lie on its border.
pub const TILE: TileSize = TileSize { columns: 4096, rows: 256 };

/// Which cells form components, and when they touch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Labelling {
    pub foreground: Foreground,
    pub connectivity: Connectivity,
}

impl Labelling {
    /// A cell is blank by its neighbours, and isolated by their neighbours.
    pub fn halo(self) -> Halo {
        if self.foreground == Foreground::Blank { 2 } else { 1 }.into()
    }

    /// A blank cell must lie on the board, and have data.
    pub fn needs_valid(self) -> bool {
        self.foreground == Foreground::Blank
    }
}
