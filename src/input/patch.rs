//! A board's bit planes, and cells that a reader holds for a while before it hands them on.

use std::io;
use std::ops::Range;

use super::memory;
use crate::grid::{BitRows, BitView, Raster, RowsMut};

/// One `T` for each bit plane of an input.
#[derive(Debug, Clone, Default)]
pub struct PerPlane<T> {
    /// For the cells that each `--set` rule sets. There is at least one.
    pub boards: Vec<T>,
    /// For the cells that have data, where some may have none and the job cares.
    pub valid: Option<T>,
}

impl PerPlane<()> {
    pub fn new(boards: usize, has_nodata: bool) -> Self {
        Self { boards: vec![(); boards.max(1)], valid: has_nodata.then_some(()) }
    }

    pub fn of(raster: &Raster<'_>) -> Self {
        Self::new(raster.rules.len(), raster.has_nodata)
    }
}

impl<T> PerPlane<T> {
    pub fn len(&self) -> usize {
        self.boards.len() + usize::from(self.valid.is_some())
    }

    pub fn map<'a, U>(&'a self, mut change: impl FnMut(&'a T) -> U) -> PerPlane<U> {
        let boards = self.boards.iter().map(&mut change).collect();
        PerPlane { boards, valid: self.valid.as_ref().map(change) }
    }

    pub fn map_mut<'a, U>(&'a mut self, mut change: impl FnMut(&'a mut T) -> U) -> PerPlane<U> {
        let boards = self.boards.iter_mut().map(&mut change).collect();
        PerPlane { boards, valid: self.valid.as_mut().map(change) }
    }

    pub fn try_map<U, E>(
        self,
        mut change: impl FnMut(T) -> Result<U, E>,
    ) -> Result<PerPlane<U>, E> {
        let boards = self.boards.into_iter().map(&mut change).collect::<Result<_, _>>()?;
        Ok(PerPlane { boards, valid: self.valid.map(change).transpose()? })
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.boards.iter_mut().chain(&mut self.valid)
    }

    /// Pairs each plane with the same plane of `other`, where both have it.
    pub fn with<'a, U>(
        &'a mut self,
        other: &'a PerPlane<U>,
    ) -> impl Iterator<Item = (&'a mut T, &'a U)> {
        let valid = self.valid.as_mut().zip(other.valid.as_ref());
        self.boards.iter_mut().zip(&other.boards).chain(valid)
    }

    /// As [`Self::with`], where both change.
    pub fn with_mut<'a, U>(
        &'a mut self,
        other: &'a mut PerPlane<U>,
    ) -> impl Iterator<Item = (&'a mut T, &'a mut U)> {
        let valid = self.valid.as_mut().zip(other.valid.as_mut());
        self.boards.iter_mut().zip(&mut other.boards).chain(valid)
    }
}

/// The same rows of each plane, for a reader to fill.
pub type Targets<'a> = PerPlane<RowsMut<'a>>;

impl<'a> Targets<'a> {
    /// From the arguments of `RowSource::read_boards`.
    pub fn lent(boards: &'a mut [RowsMut<'_>], valid: Option<RowsMut<'a>>) -> Self {
        Self { boards: boards.iter_mut().map(RowsMut::reborrow).collect(), valid }
    }

    pub fn width(&self) -> usize {
        self.boards[0].width()
    }

    pub fn height(&self) -> usize {
        self.boards[0].height()
    }

    /// Splits into runs of at most `rows` rows, which threads can fill side by side.
    pub fn chunks(&mut self, rows: usize) -> Vec<Targets<'_>> {
        let mut chunks = self.map_mut(|plane| plane.chunks(rows).into_iter());
        std::iter::from_fn(|| chunks.map_mut(Iterator::next).try_map(|next| next.ok_or(())).ok())
            .collect()
    }
}

/// A rectangle of each plane.
pub type PlaneRect = PerPlane<BitRows>;

impl PlaneRect {
    /// With the same planes as `like`.
    pub fn empty<T>(width: usize, height: usize, like: &PerPlane<T>) -> io::Result<Self> {
        memory::check(BitRows::bytes(width, height, 0).saturating_mul(like.len() as u64))?;
        Ok(like.map(|_| BitRows::new(width, height, 0)))
    }

    pub fn rows_mut(&mut self, rows: Range<usize>) -> Targets<'_> {
        self.map_mut(|plane| plane.rows_mut(rows.start as isize..rows.end as isize))
    }

    pub fn views(&self) -> PerPlane<BitView<'_>> {
        self.map(BitRows::view)
    }
}
