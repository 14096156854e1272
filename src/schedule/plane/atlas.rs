//! Copies the rectangles of a plane in which cells can change onto one board, side by side.

use std::collections::BTreeSet;

use super::pattern::{SIDE, SparsePattern, TileBits};
use crate::error::Result;
use crate::grid::{BitView, Board};

/// A rectangle's inner side, in halos. Larger ones waste less on halos, but more on a lone glider.
const SIDE_IN_HALOS: usize = 4;

/// Equal rectangles of the plane, arranged in rows. All positions and sizes are in tiles.
pub struct Atlas {
    /// Where each rectangle starts on the plane, including its halo.
    origins: Vec<[i64; 2]>,
    size: [usize; 2],
    /// The border of each rectangle, in which its neighbours on the atlas corrupt the results.
    halo: usize,
}

impl Atlas {
    /// Covers a non-empty pattern with atlases of up to about `max_bytes` each. Also returns their
    /// margin in cells, which limits how far the steps may reach and is at least `radius`.
    pub fn cover(pattern: &SparsePattern, radius: usize, max_bytes: u64) -> (Vec<Self>, usize) {
        let max_tiles = max_bytes as usize / size_of::<TileBits>();
        let halo = radius.div_ceil(SIDE);
        let scattered = Self::around_tiles(pattern, halo);
        let (whole, margin) = Self::around_all(pattern, halo);
        if whole.tiles() <= scattered.tiles().min(max_tiles) {
            return (vec![whole], margin * SIDE);
        }
        let count = (max_tiles / (scattered.size[0] * scattered.size[1])).max(1);
        let split = |origins: &[[i64; 2]]| Self { origins: origins.to_vec(), ..scattered };
        (scattered.origins.chunks(count).map(split).collect(), halo * SIDE)
    }

    /// Returns one rectangle around the whole pattern, and its empty margin. A large pattern gets a
    /// wider margin, so that it is copied less often. Without neighbours, it needs no halo.
    fn around_all(pattern: &SparsePattern, min_margin: usize) -> (Self, usize) {
        let spans = [0, 1].map(|axis| {
            let positions = pattern.positions().map(move |position| position[axis]);
            let first = positions.clone().min().unwrap_or(0);
            (first, positions.max().unwrap_or(0).abs_diff(first) as usize + 1)
        });
        let margin = (spans[0].1.min(spans[1].1) / 32).max(min_margin);
        let origins = vec![spans.map(|(first, _)| first - margin as i64)];
        (Self { origins, size: spans.map(|(_, length)| length + 2 * margin), halo: 0 }, margin)
    }

    /// Divides the plane into squares, and keeps those within `halo` of a tile.
    fn around_tiles(pattern: &SparsePattern, halo: usize) -> Self {
        let side = (SIDE_IN_HALOS * halo) as i64;
        let reach = halo as i64;
        let origins: BTreeSet<[i64; 2]> = pattern
            .positions()
            .flat_map(|[column, row]| {
                let corners = [[-reach, -reach], [reach, -reach], [-reach, reach], [reach, reach]];
                corners.map(|[dx, dy]| [column + dx, row + dy])
            })
            .map(|position| position.map(|index| index.div_euclid(side) * side - reach))
            .collect();
        Self { origins: Vec::from_iter(origins), size: [(SIDE_IN_HALOS + 2) * halo; 2], halo }
    }

    fn tiles(&self) -> usize {
        self.size[0].saturating_mul(self.size[1]).saturating_mul(self.origins.len())
    }

    /// The number of rectangles in a row of the atlas.
    fn across(&self) -> usize {
        self.origins.len().isqrt()
    }

    /// Each rectangle's origin on the plane, and on the atlas.
    fn rectangles(&self) -> impl Iterator<Item = ([i64; 2], [usize; 2])> {
        let [width, height] = self.size;
        let across = self.across();
        let corners = (0..).map(move |index| [index % across * width, index / across * height]);
        self.origins.iter().copied().zip(corners)
    }

    pub fn pack(&self, pattern: &SparsePattern) -> Result<Board> {
        let [width, height] = self.size;
        let down = self.origins.len().div_ceil(self.across());
        let mut board = Board::new(self.across() * width * SIDE, down * height * SIDE)?;
        let mut rows = board.rows_mut();
        for ([left, top], corner) in self.rectangles() {
            let area = [left..left + width as i64, top..top + height as i64];
            for ([column, row], tile) in pattern.tiles_in(area) {
                let word = corner[0] + (column - left) as usize;
                let first = (corner[1] + (row - top) as usize) * SIDE;
                (first..).zip(tile).for_each(|(y, &cells)| rows.row(y)[word] = cells);
            }
        }
        Ok(board)
    }

    /// The reverse of [`Self::pack`]: adds each rectangle to the pattern, without its halo.
    pub fn unpack(&self, board: BitView<'_>, pattern: &mut SparsePattern) {
        let [columns, rows] = self.size.map(|side| self.halo..side - self.halo);
        for ([left, top], corner) in self.rectangles() {
            for (x, y) in rows.clone().flat_map(|y| columns.clone().map(move |x| (x, y))) {
                let from = [corner[0] + x, corner[1] + y];
                pattern.insert([left + x as i64, top + y as i64], board, from);
            }
        }
    }
}
