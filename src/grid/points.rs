//! A list of points, as it was read or with one entry for each occupied cell.

use super::Extent;
use crate::workers;

/// The number of points that one thread processes at a time.
const CHUNK_POINTS: usize = 1 << 18;

/// The `[x, y]` coordinates of set cells, in any order. A repeated point counts once. To count each
/// of several points in a cell, use [`Input::from_coordinates`](crate::Input::from_coordinates).
///
/// ```
/// let points = bitsweep::Points::from(vec![[0, 0], [1, 0], [0, 1], [1, 1], [1 << 40, -7]]);
/// assert_eq!(bitsweep::squares(points)?, 1);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Points {
    cells: Vec<[i64; 2]>,
    /// After [`Self::grouped`], the number of points in each of `cells`. Otherwise it is empty.
    counts: Vec<u64>,
}

impl Points {
    /// Returns the number of points, including repeats.
    pub(crate) fn len(&self) -> usize {
        self.cells.len().max(self.counts.iter().sum::<u64>() as usize)
    }

    pub(crate) fn cells(&self) -> &[[i64; 2]] {
        &self.cells
    }

    /// Returns the number of points in each of [`Self::cells`], or nothing if they are not grouped.
    pub(crate) fn counts(&self) -> &[u64] {
        &self.counts
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = [i64; 2]> {
        self.cells.iter().copied()
    }

    /// Returns the cells in slices short enough to share among threads.
    pub(crate) fn chunks(&self) -> impl Iterator<Item = &[[i64; 2]]> {
        self.cells.chunks(CHUNK_POINTS)
    }

    /// Returns the counts of those grouped cells that lie in `area`.
    pub(crate) fn counts_within(&self, area: Extent) -> impl Iterator<Item = u64> {
        let cells = self.iter().zip(&self.counts);
        cells.filter_map(move |(cell, &count)| area.locate(cell).map(|_| count))
    }

    /// Returns a copy of the points that lie in `area`.
    #[cfg(any(feature = "view", feature = "bench"))]
    pub(crate) fn within(&self, area: Extent) -> Self {
        let cells = self.iter().filter(|&cell| area.locate(cell).is_some()).collect();
        Self { cells, counts: self.counts_within(area).collect() }
    }

    /// Returns the bounding box, or an empty one at (0, 0) if there are no points.
    pub(crate) fn bounds(&self) -> Extent {
        // The minimum x and y, and then the maximum x and y.
        const NONE: [i64; 4] = [i64::MAX, i64::MAX, i64::MIN, i64::MIN];
        fn join(a: [i64; 4], b: [i64; 4]) -> [i64; 4] {
            [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])]
        }
        if self.cells.is_empty() {
            return Extent::default();
        }
        let bounds_of =
            |chunk: &[[i64; 2]]| chunk.iter().map(|&[x, y]| [x, y, x, y]).fold(NONE, join);
        let bounds = workers::map(self.chunks(), bounds_of);
        let [x, y, max_x, max_y] = bounds.into_iter().fold(NONE, join);
        let side = |min: i64, max: i64| u128::from(max.abs_diff(min)) + 1;
        Extent { x, y, width: side(x, max_x), height: side(y, max_y) }
    }

    /// Keeps the cells that lie in `area`, each once and in row order. Returns the number of
    /// repeats that it removed.
    pub(crate) fn sort_within(&mut self, area: Extent) -> usize {
        self.counts = self.counts_within(area).collect();
        self.cells.retain(|&cell| area.locate(cell).is_some());
        let before = self.cells.len();
        // Grouped cells are in order already.
        if self.counts.is_empty() {
            workers::sort_by_key(&mut self.cells, |&[x, y]| (y, x));
            self.cells.dedup();
        }
        before - self.cells.len()
    }

    /// Lists each occupied cell once, in row order, with its number of points.
    pub(crate) fn grouped(mut self) -> Self {
        let bounds = self.bounds();
        // A grid of counters is much faster than sorting, if it takes no more memory than the list.
        let max_cells = 4 * self.cells.len() as u128;
        if (1..=max_cells).contains(&bounds.cells()) && u32::try_from(self.cells.len()).is_ok() {
            return self.grouped_on_grid(bounds);
        }
        workers::sort_by_key(&mut self.cells, |&[x, y]| (y, x));
        self.counts = self.cells.chunk_by(PartialEq::eq).map(|run| run.len() as u64).collect();
        self.cells.dedup();
        self.cells.shrink_to_fit();
        self
    }

    fn grouped_on_grid(self, bounds: Extent) -> Self {
        let width = bounds.width as usize;
        let mut counters = vec![0_u32; bounds.cells() as usize];
        for [x, y] in self.iter() {
            counters[y.abs_diff(bounds.y) as usize * width + x.abs_diff(bounds.x) as usize] += 1;
        }
        // The new list is no longer than the old one, so it can take its memory.
        let Self { mut cells, mut counts } = self;
        cells.clear();
        for (y, row) in counters.chunks(width).enumerate() {
            for (x, &count) in row.iter().enumerate().filter(|(_, count)| **count > 0) {
                cells.push([bounds.x + x as i64, bounds.y + y as i64]);
                counts.push(count.into());
            }
        }
        cells.shrink_to_fit();
        Self { cells, counts }
    }
}

impl From<Vec<[i64; 2]>> for Points {
    fn from(cells: Vec<[i64; 2]>) -> Self {
        Self { cells, counts: Vec::new() }
    }
}

impl FromIterator<[i64; 2]> for Points {
    fn from_iter<I: IntoIterator<Item = [i64; 2]>>(points: I) -> Self {
        Vec::from_iter(points).into()
    }
}
