//! The tiles that have been computed, within a budget of memory.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::setup::TileSpec;
use crate::heatmap::pyramid::{MarkRow, Pixels, Pyramid, TileId};
use crate::heatmap::scale::Extremes;
use crate::heatmap::sparse::NonzeroPixels;

/// The bytes for each of two pools: close views, and overviews. Above it, the least recently used
/// tiles that no page shows are evicted. With separate pools, exploring never evicts an overview.
const BUDGET: usize = 48 << 20;

/// The maximum side in pixels of the overview: the finest level that is computed in full.
const OVERVIEW_SIDE: u64 = 2048;

pub fn overview_depth(pyramid: Pyramid) -> usize {
    pyramid.width.max(pyramid.height).div_ceil(OVERVIEW_SIDE).next_power_of_two().ilog2() as usize
}

/// Where a sweep ran and how long it took. `device` is `None` if it did not finish.
#[derive(Debug)]
pub struct Timing {
    pub device: Option<String>,
    pub seconds: f64,
}

/// A tile, or as much of it as a sweep has reached.
#[derive(Debug)]
pub struct ComputedTile {
    pub pixels: Pixels,
    /// Empty unless the depth is 0.
    pub marks: Vec<MarkRow>,
    /// The number of finished rows, from the minimum y. The other rows are arbitrary.
    pub rows: usize,
    /// The extremes of the finished rows.
    pub extremes: Extremes,
    pub nonzero: NonzeroPixels,
    /// One for each sweep that contributed, set when that sweep ends.
    pub timings: Vec<Arc<OnceLock<Timing>>>,
}

impl ComputedTile {
    pub fn new(pyramid: Pyramid, id: TileId, pixels: Pixels, rows: usize) -> Self {
        let (top, values) = finished_rows(pyramid, &pixels, rows);
        let extremes = Extremes::of(values);
        let nonzero = NonzeroPixels::of(id, pixels.width, top, values);
        Self { pixels, marks: Vec::new(), rows, extremes, nonzero, timings: Vec::new() }
    }

    pub fn is_complete(&self) -> bool {
        self.rows == self.pixels.height()
    }

    /// The values of the finished rows.
    pub fn values(&self, pyramid: Pyramid) -> &[f32] {
        finished_rows(pyramid, &self.pixels, self.rows).1
    }

    fn bytes(&self) -> usize {
        // The constant keeps a great many tiny tiles within the budget too.
        self.pixels.bytes() + size_of_val(&self.marks[..]) + self.nonzero.bytes() + 1024
    }
}

/// Returns the topmost of a tile's `rows` finished rows, and their values.
fn finished_rows(pyramid: Pyramid, pixels: &Pixels, rows: usize) -> (usize, &[f32]) {
    let top = if pyramid.is_y_upward { pixels.height() - rows } else { 0 };
    (top, &pixels.values[top * pixels.width..][..rows * pixels.width])
}

#[derive(Debug)]
pub struct Cache {
    pyramid: Pyramid,
    /// Each tile, and the value of `ticks` when it was last used.
    tiles: HashMap<(TileSpec, TileId), (Arc<ComputedTile>, u64)>,
    /// The size of each pool.
    bytes: [usize; 2],
    ticks: u64,
}

impl Cache {
    pub fn new(pyramid: Pyramid) -> Self {
        Self { pyramid, tiles: HashMap::new(), bytes: [0; 2], ticks: 0 }
    }

    pub fn is_complete(&self, spec: &TileSpec, tile: TileId) -> bool {
        self.tiles.get(&(spec.clone(), tile)).is_some_and(|(tile, _)| tile.is_complete())
    }

    /// Looks up a tile. One that is coarser than the overview is built from its children.
    pub fn get(&mut self, spec: &TileSpec, tile: TileId) -> Option<Arc<ComputedTile>> {
        if tile.depth > overview_depth(self.pyramid) && !self.is_complete(spec, tile) {
            self.join(spec, tile);
        }
        self.ticks += 1;
        let (found, used) = self.tiles.get_mut(&(spec.clone(), tile))?;
        *used = self.ticks;
        Some(Arc::clone(found))
    }

    /// Stores a tile, unless the cached one has at least as many rows.
    pub fn put(&mut self, spec: &TileSpec, tile: TileId, computed: ComputedTile) {
        if computed.rows > self.rows(spec, tile) {
            let pool = self.pool(tile);
            self.bytes[pool] += computed.bytes();
            let old = self.tiles.insert((spec.clone(), tile), (Arc::new(computed), self.ticks));
            self.bytes[pool] -= old.map_or(0, |(old, _)| old.bytes());
        }
    }

    pub fn trim(&mut self, is_requested: impl Fn(&TileSpec, TileId) -> bool) {
        if self.bytes.iter().all(|&bytes| bytes <= BUDGET) {
            return;
        }
        let mut evictable: Vec<_> =
            self.tiles.iter().map(|(key, &(_, used))| (used, key.clone())).collect();
        evictable.retain(|(_, (spec, tile))| !is_requested(spec, *tile));
        evictable.sort_unstable_by_key(|&(used, _)| used);
        for (_, key) in evictable {
            let pool = self.pool(key.1);
            if self.bytes[pool] > BUDGET {
                self.bytes[pool] -= self.tiles.remove(&key).map_or(0, |(tile, _)| tile.bytes());
            }
        }
    }

    fn pool(&self, tile: TileId) -> usize {
        usize::from(tile.depth >= overview_depth(self.pyramid))
    }

    fn rows(&self, spec: &TileSpec, tile: TileId) -> usize {
        self.tiles.get(&(spec.clone(), tile)).map_or(0, |(tile, _)| tile.rows)
    }

    fn join(&mut self, spec: &TileSpec, tile: TileId) {
        let pyramid = self.pyramid;
        let children: Vec<_> =
            pyramid.children(tile).map(|child| (child, self.get(spec, child))).collect();
        let mut tile_rows: Vec<_> = children.chunk_by(|a, b| a.0.row == b.0.row).collect();
        if pyramid.is_y_upward {
            tile_rows.reverse();
        }
        // Count the children's rows that are finished across the full width, from the minimum y.
        let mut done = 0;
        let mut missing = 0;
        for tile_row in tile_rows {
            let rows = tile_row.iter().map(|(child, _)| self.rows(spec, *child)).min();
            let rows = rows.filter(|_| missing == 0).unwrap_or(0);
            done += rows;
            missing += pyramid.size_of(tile_row[0].0)[1] - rows;
        }
        // Rows are paired from the top of the picture, and a pixel needs both rows of its pair.
        let size = pyramid.size_of(tile);
        let rows = match pyramid.is_y_upward || missing == 0 {
            true => size[1] - missing.div_ceil(2),
            false => done / 2,
        };
        if rows <= self.rows(spec, tile) {
            return;
        }
        let mut quarters = Vec::new();
        let mut timings = Vec::new();
        for (child, found) in children {
            let Some(found) = found else { continue };
            quarters.push((child, found.pixels.quarter(spec.reduce, found.extremes.has_nodata)));
            timings.extend(found.timings.iter().cloned());
        }
        let joined = ComputedTile::new(pyramid, tile, Pixels::join(tile, size, &quarters), rows);
        self.put(spec, tile, ComputedTile { timings, ..joined });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ones(pyramid: Pyramid, tile: TileId, rows: usize) -> ComputedTile {
        let [width, height] = pyramid.size_of(tile);
        let is_done = |y| if pyramid.is_y_upward { height - y <= rows } else { y < rows };
        let values = (0..width * height).map(|n| if is_done(n / width) { 1.0 } else { 9.0 });
        ComputedTile::new(pyramid, tile, Pixels::of_cells(width, values.collect()), rows)
    }

    #[test]
    fn a_coarser_tile_counts_only_the_pixels_whose_cells_are_all_done() {
        let spec = TileSpec::example(1);
        // Two rows of tiles, 256 and 45 pixels high.
        for (is_y_upward, [upper, lower], expected) in [
            (false, [255, 45], 127),
            (false, [256, 3], 129),
            (false, [256, 45], 151),
            (true, [256, 1], 1),
            (true, [0, 2], 1),
            (true, [2, 45], 24),
            (true, [256, 45], 151),
        ] {
            let pyramid = Pyramid { width: 300, height: 301, is_y_upward };
            let mut cache = Cache::new(pyramid);
            let parent = TileId { depth: 1, column: 0, row: 0 };
            for child in pyramid.children(parent) {
                let rows = [upper, lower][child.row as usize];
                cache.put(&spec, child, ones(pyramid, child, rows));
            }
            let joined = cache.get(&spec, parent).unwrap();
            assert_eq!(joined.rows, expected, "{is_y_upward} {upper} {lower}");
            assert!(joined.values(pyramid).iter().all(|&value| value == 1.0));
        }
    }

    #[test]
    fn eviction_keeps_the_overview_and_requested_or_recent_tiles() {
        let spec = TileSpec::example(1);
        let pyramid = Pyramid { width: 1 << 20, height: 256, is_y_upward: false };
        let mut cache = Cache::new(pyramid);
        let tile = |column| TileId { depth: 0, column, row: 0 };
        let overview = TileId { depth: overview_depth(pyramid), column: 0, row: 0 };
        cache.put(&spec, overview, ones(pyramid, overview, 1));
        for column in 0..1000 {
            cache.put(&spec, tile(column), ones(pyramid, tile(column), 256));
            cache.get(&spec, tile(1));
            cache.trim(|_, tile| tile.column == 0);
            assert!(cache.bytes[0] <= BUDGET);
        }
        let cached = [0, 1, 2, 999].map(|column| cache.is_complete(&spec, tile(column)));
        assert_eq!(cached, [true, true, false, true]);
        assert!(cache.is_complete(&spec, overview));
    }
}
