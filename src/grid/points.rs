//! A list of points, as it was read.

use super::Extent;
use crate::workers;

/// The `[x, y]` coordinates of set cells, in any order. A repeated point counts once.
///
/// ```
/// let points = bitsweep::Points::from(vec![[0, 0], [1, 0], [0, 1], [1, 1], [1 << 40, -7]]);
/// assert_eq!(bitsweep::squares(points)?, 1);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Points {
    /// One vector for each parsing task, which saves concatenating them.
    chunks: Vec<Vec<[i64; 2]>>,
}

impl Points {
    pub(crate) fn from_chunks(chunks: Vec<Vec<[i64; 2]>>) -> Self {
        Self { chunks }
    }

    /// Returns the number of points, including repeats.
    pub(crate) fn len(&self) -> usize {
        self.chunks.iter().map(Vec::len).sum()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = [i64; 2]> {
        self.chunks.iter().flatten().copied()
    }

    /// Returns the points in slices short enough to share among threads.
    pub(crate) fn chunks(&self) -> impl Iterator<Item = &[[i64; 2]]> {
        self.chunks.iter().flat_map(|chunk| chunk.chunks(1 << 18))
    }

    pub(crate) fn retain(&mut self, keep: impl Fn([i64; 2]) -> bool) {
        self.chunks.iter_mut().for_each(|chunk| chunk.retain(|&point| keep(point)));
    }

    /// Returns the bounding box, or an empty one at (0, 0) if there are no points.
    pub(crate) fn bounds(&self) -> Extent {
        // The minimum x and y, and then the maximum x and y.
        const NONE: [i64; 4] = [i64::MAX, i64::MAX, i64::MIN, i64::MIN];
        fn join(a: [i64; 4], b: [i64; 4]) -> [i64; 4] {
            [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])]
        }
        if self.len() == 0 {
            return Extent::default();
        }
        let bounds_of =
            |chunk: &[[i64; 2]]| chunk.iter().map(|&[x, y]| [x, y, x, y]).fold(NONE, join);
        let bounds = workers::map(self.chunks(), bounds_of);
        let [x, y, max_x, max_y] = bounds.into_iter().fold(NONE, join);
        let side = |min: i64, max: i64| u128::from(max.abs_diff(min)) + 1;
        Extent { x, y, width: side(x, max_x), height: side(y, max_y) }
    }

    /// Returns the points in row order, without repeats.
    pub(crate) fn into_sorted(mut self) -> Vec<[i64; 2]> {
        let count = self.len();
        let mut points = self.chunks.pop().unwrap_or_default();
        points.reserve_exact(count - points.len());
        for chunk in self.chunks {
            points.extend(chunk);
        }
        workers::sort_by_key(&mut points, |&[x, y]| (y, x));
        points.dedup();
        points
    }
}

impl From<Vec<[i64; 2]>> for Points {
    fn from(points: Vec<[i64; 2]>) -> Self {
        Self { chunks: vec![points] }
    }
}

impl FromIterator<[i64; 2]> for Points {
    fn from_iter<I: IntoIterator<Item = [i64; 2]>>(points: I) -> Self {
        Vec::from_iter(points).into()
    }
}
