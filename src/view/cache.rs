//! The tiles that have been computed, within a budget of memory.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::recipe::Recipe;
use crate::heatmap::pyramid::{MarkRow, Pixels, Pyramid, Tile};
use crate::heatmap::scale::Extremes;

/// Past this, the tiles that were longest unused are forgotten, unless a page shows them. Close
/// views and overviews have one each, so that no amount of exploring costs a second whole pass.
const BUDGET: usize = 48 << 20;

/// The most pixels along the overview, which is the finest level that is computed whole.
const OVERVIEW_SIDE: u64 = 2048;

pub fn overview_depth(pyramid: Pyramid) -> usize {
    pyramid.width.max(pyramid.height).div_ceil(OVERVIEW_SIDE).next_power_of_two().ilog2() as usize
}

/// Where a sweep ran and how long it took. One that was cancelled knows no device.
#[derive(Debug)]
pub struct Timing {
    pub device: Option<String>,
    pub seconds: f64,
}

/// A tile, or as much of it as a sweep has reached.
#[derive(Debug)]
pub struct Computed {
    pub pixels: Pixels,
    /// Only for single cells.
    pub marks: Vec<MarkRow>,
    /// How many rows are done, from the least y. The others hold anything.
    pub rows: usize,
    /// Of those rows.
    pub extremes: Extremes,
    /// Of each sweep that it comes from, once that has ended.
    pub timings: Vec<Arc<OnceLock<Timing>>>,
}

impl Computed {
    pub fn new(pyramid: Pyramid, pixels: Pixels, rows: usize) -> Self {
        let (marks, timings) = Default::default();
        let mut tile = Self { pixels, marks, rows, extremes: Extremes::NONE, timings };
        tile.extremes = Extremes::of(tile.values(pyramid));
        tile
    }

    pub fn is_complete(&self) -> bool {
        self.rows == self.pixels.height()
    }

    /// Those that are done.
    pub fn values(&self, pyramid: Pyramid) -> &[f32] {
        let (values, count) = (&self.pixels.values, self.rows * self.pixels.width);
        if pyramid.is_y_upward { &values[values.len() - count..] } else { &values[..count] }
    }

    fn bytes(&self) -> usize {
        // The constant keeps a great many tiny tiles within the budget too.
        self.pixels.bytes() + size_of_val(&self.marks[..]) + 1024
    }
}

#[derive(Debug)]
pub struct Cache {
    pyramid: Pyramid,
    /// Each with the tick of its last use.
    tiles: HashMap<(Recipe, Tile), (Arc<Computed>, u64)>,
    /// Of the tiles below the overview, and of the others.
    bytes: [usize; 2],
    ticks: u64,
}

impl Cache {
    pub fn new(pyramid: Pyramid) -> Self {
        Self { pyramid, tiles: HashMap::new(), bytes: [0; 2], ticks: 0 }
    }

    pub fn is_complete(&self, recipe: Recipe, tile: Tile) -> bool {
        self.tiles.get(&(recipe, tile)).is_some_and(|(tile, _)| tile.is_complete())
    }

    /// A tile above the overview is halved from its children, as in a folder of tiles.
    pub fn get(&mut self, recipe: Recipe, tile: Tile) -> Option<Arc<Computed>> {
        if tile.depth > overview_depth(self.pyramid) && !self.is_complete(recipe, tile) {
            self.join(recipe, tile);
        }
        self.ticks += 1;
        let (found, used) = self.tiles.get_mut(&(recipe, tile))?;
        *used = self.ticks;
        Some(Arc::clone(found))
    }

    /// Keeps whichever has more rows, of this tile and the one at hand.
    pub fn put(&mut self, recipe: Recipe, tile: Tile, computed: Computed) {
        if computed.rows > self.rows(recipe, tile) {
            let pool = self.pool(tile);
            self.bytes[pool] += computed.bytes();
            let old = self.tiles.insert((recipe, tile), (Arc::new(computed), self.ticks));
            self.bytes[pool] -= old.map_or(0, |(old, _)| old.bytes());
        }
    }

    pub fn trim(&mut self, is_wanted: impl Fn(Recipe, Tile) -> bool) {
        if self.bytes.iter().all(|&bytes| bytes <= BUDGET) {
            return;
        }
        let mut spare: Vec<_> = self.tiles.iter().map(|(&key, &(_, used))| (used, key)).collect();
        spare.retain(|&(_, (recipe, tile))| !is_wanted(recipe, tile));
        spare.sort_unstable_by_key(|&(used, _)| used);
        for (_, key) in spare {
            let pool = self.pool(key.1);
            if self.bytes[pool] > BUDGET {
                self.bytes[pool] -= self.tiles.remove(&key).map_or(0, |(tile, _)| tile.bytes());
            }
        }
    }

    fn pool(&self, tile: Tile) -> usize {
        usize::from(tile.depth >= overview_depth(self.pyramid))
    }

    fn rows(&self, recipe: Recipe, tile: Tile) -> usize {
        self.tiles.get(&(recipe, tile)).map_or(0, |(tile, _)| tile.rows)
    }

    fn join(&mut self, recipe: Recipe, tile: Tile) {
        let pyramid = self.pyramid;
        let children: Vec<_> =
            pyramid.children(tile).map(|child| (child, self.get(recipe, child))).collect();
        let mut strips: Vec<_> = children.chunk_by(|a, b| a.0.row == b.0.row).collect();
        if pyramid.is_y_upward {
            strips.reverse();
        }
        // The children's rows that are done all the way across, from the least y, and the rest.
        let (mut done, mut missing) = (0, 0);
        for strip in strips {
            let rows = strip.iter().map(|(child, _)| self.rows(recipe, *child)).min();
            let rows = rows.filter(|_| missing == 0).unwrap_or(0);
            (done, missing) = (done + rows, missing + pyramid.size_of(strip[0].0)[1] - rows);
        }
        // Rows pair up from the top of the picture, and a pixel needs both of its own.
        let size = pyramid.size_of(tile);
        let rows = match pyramid.is_y_upward || missing == 0 {
            true => size[1] - missing.div_ceil(2),
            false => done / 2,
        };
        if rows <= self.rows(recipe, tile) {
            return;
        }
        let (mut quarters, mut timings) = (Vec::new(), Vec::new());
        for (child, found) in children {
            let Some(found) = found else { continue };
            quarters.push((child, found.pixels.quarter(recipe.reduce, found.extremes.has_nodata)));
            timings.extend(found.timings.iter().cloned());
        }
        let joined = Computed::new(pyramid, Pixels::join(tile, size, &quarters), rows);
        self.put(recipe, tile, Computed { timings, ..joined });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::heatmap::Reduce;

    const RECIPE: Recipe = Recipe { window: None, reduce: Reduce::Mean };

    fn ones(pyramid: Pyramid, tile: Tile, rows: usize) -> Computed {
        let [width, height] = pyramid.size_of(tile);
        let is_done = |y| if pyramid.is_y_upward { height - y <= rows } else { y < rows };
        let values = (0..width * height).map(|n| if is_done(n / width) { 1.0 } else { 9.0 });
        Computed::new(pyramid, Pixels::of_cells(width, values.collect()), rows)
    }

    #[test]
    fn a_coarser_tile_counts_only_the_pixels_whose_cells_are_all_done() {
        // Two strips of tiles, of 256 and of 45 rows.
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
            let (mut cache, parent) = (Cache::new(pyramid), Tile { depth: 1, column: 0, row: 0 });
            for child in pyramid.children(parent) {
                cache.put(RECIPE, child, ones(pyramid, child, [upper, lower][child.row as usize]));
            }
            let joined = cache.get(RECIPE, parent).unwrap();
            assert_eq!(joined.rows, expected, "{is_y_upward} {upper} {lower}");
            assert!(joined.values(pyramid).iter().all(|&value| value == 1.0));
        }
    }

    #[test]
    fn the_budget_holds_and_spares_the_overview_and_what_is_wanted_or_was_lately_used() {
        let pyramid = Pyramid { width: 1 << 20, height: 256, is_y_upward: false };
        let (mut cache, tile) = (Cache::new(pyramid), |column| Tile { depth: 0, column, row: 0 });
        let overview = Tile { depth: overview_depth(pyramid), column: 0, row: 0 };
        cache.put(RECIPE, overview, ones(pyramid, overview, 1));
        for column in 0..1000 {
            cache.put(RECIPE, tile(column), ones(pyramid, tile(column), 256));
            cache.get(RECIPE, tile(1));
            cache.trim(|_, tile| tile.column == 0);
            assert!(cache.bytes[0] <= BUDGET);
        }
        let kept = [0, 1, 2, 999].map(|column| cache.is_complete(RECIPE, tile(column)));
        assert_eq!(kept, [true, true, false, true]);
        assert!(cache.is_complete(RECIPE, overview));
    }
}
