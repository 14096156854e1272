//! Lays the parts of a plane where something can happen side by side on one board.

use std::collections::BTreeSet;

use super::pattern::{Pattern, SIDE, Tile, TileArea};
use crate::error::Result;
use crate::grid::{BitView, Board};

/// A part's side, in halos. A larger one wastes less on its halo, but more around a lone glider.
const PART_HALOS: usize = 4;

/// Equal rectangles of the plane, in rows. All places and sizes are in tiles.
pub struct Atlas {
    /// Where each part starts on the plane, with its halo.
    origins: Vec<[i64; 2]>,
    size: [usize; 2],
    /// The border of each part, where results are wrong because other parts lie next to it.
    halo: usize,
}

impl Atlas {
    /// Covers a non-empty pattern with atlases of up to about `most_bytes` each. Also returns their
    /// margin in cells, which limits how far the steps may reach and is at least `radius`.
    pub fn cover(pattern: &Pattern, radius: usize, most_bytes: u64) -> (Vec<Self>, usize) {
        let most_tiles = most_bytes as usize / size_of::<Tile>();
        let halo = radius.div_ceil(SIDE);
        let scattered = Self::around_tiles(pattern, halo);
        let (whole, margin) = Self::around_all(pattern, halo);
        if whole.tiles() <= scattered.tiles().min(most_tiles) {
            return (vec![whole], margin * SIDE);
        }
        let parts = (most_tiles / (scattered.size[0] * scattered.size[1])).max(1);
        let split = |origins: &[[i64; 2]]| Self { origins: origins.to_vec(), ..scattered };
        (scattered.origins.chunks(parts).map(split).collect(), halo * SIDE)
    }

    /// One part, and its empty margin, which is wider for a large pattern so that it is copied less
    /// often. Nothing lies beyond, so it needs no halo.
    fn around_all(pattern: &Pattern, least_margin: usize) -> (Self, usize) {
        let spans = [0, 1].map(|axis| {
            let places = pattern.places().map(move |place| place[axis]);
            let first = places.clone().min().unwrap_or(0);
            (first, places.max().unwrap_or(0).abs_diff(first) as usize + 1)
        });
        let margin = (spans[0].1.min(spans[1].1) / 32).max(least_margin);
        let origins = vec![spans.map(|(first, _)| first - margin as i64)];
        (Self { origins, size: spans.map(|(_, length)| length + 2 * margin), halo: 0 }, margin)
    }

    /// The squares of a coarse grid that come within `halo` of a tile.
    fn around_tiles(pattern: &Pattern, halo: usize) -> Self {
        let side = (PART_HALOS * halo) as i64;
        let reach = halo as i64;
        let origins: BTreeSet<[i64; 2]> = pattern
            .places()
            .flat_map(|[column, row]| {
                let corners = [[-reach, -reach], [reach, -reach], [-reach, reach], [reach, reach]];
                corners.map(|[dx, dy]| [column + dx, row + dy])
            })
            .map(|place| place.map(|index| index.div_euclid(side) * side - reach))
            .collect();
        Self { origins: Vec::from_iter(origins), size: [(PART_HALOS + 2) * halo; 2], halo }
    }

    fn tiles(&self) -> usize {
        self.size[0].saturating_mul(self.size[1]).saturating_mul(self.origins.len())
    }

    /// How many parts lie side by side.
    fn across(&self) -> usize {
        self.origins.len().isqrt()
    }

    /// Each part's origin on the plane, and on the atlas.
    fn parts(&self) -> impl Iterator<Item = ([i64; 2], [usize; 2])> {
        let [width, height] = self.size;
        let across = self.across();
        let corners = (0..).map(move |index| [index % across * width, index / across * height]);
        self.origins.iter().copied().zip(corners)
    }

    pub fn draw(&self, pattern: &Pattern) -> Result<Board> {
        let [width, height] = self.size;
        let down = self.origins.len().div_ceil(self.across());
        let mut board = Board::new(self.across() * width * SIDE, down * height * SIDE)?;
        let mut rows = board.rows_mut();
        for ([left, top], corner) in self.parts() {
            let area =
                TileArea { columns: left..left + width as i64, rows: top..top + height as i64 };
            for ([column, row], tile) in pattern.tiles_in(&area) {
                let word = corner[0] + (column - left) as usize;
                let first = (corner[1] + (row - top) as usize) * SIDE;
                (first..).zip(tile).for_each(|(y, &cells)| rows.row(y)[word] = cells);
            }
        }
        Ok(board)
    }

    /// Adds each part of a board that [`Self::draw`] laid out to the pattern, without its halo.
    pub fn collect(&self, board: BitView<'_>, pattern: &mut Pattern) {
        let [columns, rows] = self.size.map(|side| self.halo..side - self.halo);
        for ([left, top], corner) in self.parts() {
            for (x, y) in rows.clone().flat_map(|y| columns.clone().map(move |x| (x, y))) {
                let from = [corner[0] + x, corner[1] + y];
                pattern.insert([left + x as i64, top + y as i64], board, from);
            }
        }
    }
}
