//! A list of points, as it was read.

use super::Extent;
use crate::workers;

/// The `[x, y]` coordinates of set cells, in any order. A repeated point counts once.
#[derive(Debug, Clone, Default)]
pub struct Points {
    /// Kept in the pieces that the parsing threads made, which saves a copy.
    chunks: Vec<Vec<[i64; 2]>>,
}

impl Points {
    pub(crate) fn from_chunks(chunks: Vec<Vec<[i64; 2]>>) -> Self {
        Self { chunks }
    }

    /// How many were given, repeats included.
    pub(crate) fn len(&self) -> usize {
        self.chunks.iter().map(Vec::len).sum()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = [i64; 2]> {
        self.chunks.iter().flatten().copied()
    }

    /// In runs short enough to share among threads.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = &[[i64; 2]]> {
        self.chunks.iter().flat_map(|chunk| chunk.chunks(1 << 18))
    }

    pub(crate) fn retain(&mut self, keep: impl Fn([i64; 2]) -> bool) {
        self.chunks.iter_mut().for_each(|chunk| chunk.retain(|&point| keep(point)));
    }

    /// The bounding box; empty at (0, 0) when there are no points.
    pub(crate) fn bounds(&self) -> Extent {
        type Bounds = [[i64; 2]; 2];
        const NONE: Bounds = [[i64::MAX; 2], [i64::MIN; 2]];
        fn join([low, high]: Bounds, [other_low, other_high]: Bounds) -> Bounds {
            [
                [low[0].min(other_low[0]), low[1].min(other_low[1])],
                [high[0].max(other_high[0]), high[1].max(other_high[1])],
            ]
        }
        if self.len() == 0 {
            return Extent::default();
        }
        let parts =
            workers::map(self.pieces(), |piece| piece.iter().map(|&p| [p, p]).fold(NONE, join));
        let [low, high] = parts.into_iter().fold(NONE, join);
        let side = |axis: usize| u128::from(high[axis].abs_diff(low[axis])) + 1;
        Extent { x: low[0], y: low[1], width: side(0), height: side(1) }
    }

    /// Row by row, without repeats.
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
