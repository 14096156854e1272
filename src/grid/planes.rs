//! The bit planes of an input: one for each `--set` rule, and one for the valid cells.

use std::ops::Range;

use super::{BitRows, BitView, Halo, Raster, RowsMut};
use crate::error;

#[derive(Debug, Clone, Default)]
pub struct PerPlane<T> {
    /// The set cells under each rule. Never empty.
    pub boards: Vec<T>,
    /// The cells that have data, if the input has nodata and the job needs it.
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
    /// One board, without a valid plane.
    pub fn single(board: T) -> Self {
        Self { boards: vec![board], valid: None }
    }

    pub fn len(&self) -> usize {
        self.boards.len() + usize::from(self.valid.is_some())
    }

    pub fn map<'a, U>(&'a self, mut f: impl FnMut(&'a T) -> U) -> PerPlane<U> {
        let boards = self.boards.iter().map(&mut f).collect();
        PerPlane { boards, valid: self.valid.as_ref().map(f) }
    }

    pub fn map_mut<'a, U>(&'a mut self, mut f: impl FnMut(&'a mut T) -> U) -> PerPlane<U> {
        let boards = self.boards.iter_mut().map(&mut f).collect();
        PerPlane { boards, valid: self.valid.as_mut().map(f) }
    }

    pub fn try_map<U, E>(self, mut f: impl FnMut(T) -> Result<U, E>) -> Result<PerPlane<U>, E> {
        let boards = self.boards.into_iter().map(&mut f).collect::<Result<_, _>>()?;
        Ok(PerPlane { boards, valid: self.valid.map(f).transpose()? })
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.boards.iter_mut().chain(&mut self.valid)
    }

    /// Pairs each plane with the same plane of `other`, where both have it.
    pub fn zip<'a, U>(
        &'a mut self,
        other: &'a PerPlane<U>,
    ) -> impl Iterator<Item = (&'a mut T, &'a U)> {
        let valid = self.valid.as_mut().zip(other.valid.as_ref());
        self.boards.iter_mut().zip(&other.boards).chain(valid)
    }

    pub fn zip_mut<'a, U>(
        &'a mut self,
        other: &'a mut PerPlane<U>,
    ) -> impl Iterator<Item = (&'a mut T, &'a mut U)> {
        let valid = self.valid.as_mut().zip(other.valid.as_mut());
        self.boards.iter_mut().zip(&mut other.boards).chain(valid)
    }
}

/// The same rows of each plane, for a reader to fill.
pub type Targets<'a> = PerPlane<RowsMut<'a>>;

impl Targets<'_> {
    pub fn reborrow(&mut self) -> Targets<'_> {
        self.map_mut(RowsMut::reborrow)
    }

    pub fn width(&self) -> usize {
        self.boards[0].width()
    }

    pub fn height(&self) -> usize {
        self.boards[0].height()
    }

    /// Splits into bands of at most `rows` rows, which threads can fill in parallel.
    pub fn chunks(&mut self, rows: usize) -> Vec<Targets<'_>> {
        let mut chunks = self.map_mut(|plane| plane.chunks(rows).into_iter());
        std::iter::from_fn(|| chunks.map_mut(Iterator::next).try_map(|next| next.ok_or(())).ok())
            .collect()
    }

    /// Copies the rows of `source` from `top` on.
    pub fn copy_from(mut self, source: &PerPlane<BitView<'_>>, top: u64) {
        for (rows, view) in self.zip(source) {
            (0..rows.height())
                .for_each(|y| rows.row(y).copy_from_slice(view.row(top as usize + y)));
        }
    }
}

/// An owned rectangle of each plane.
pub type PlaneRect = PerPlane<BitRows>;

impl PlaneRect {
    /// Resizes to the same planes as `like` has, reusing the allocations. See [`BitRows::reshape`].
    pub fn reshape<T>(
        &mut self,
        like: &PerPlane<T>,
        width: usize,
        height: usize,
        halo: Halo,
    ) -> error::Result<()> {
        self.boards.resize_with(like.boards.len(), BitRows::default);
        self.valid = like.valid.as_ref().map(|_| self.valid.take().unwrap_or_default());
        self.iter_mut().try_for_each(|plane| plane.reshape(width, height, halo))
    }

    pub fn rows_mut(&mut self, rows: Range<usize>) -> Targets<'_> {
        self.map_mut(|plane| plane.rows_mut(rows.start as isize..rows.end as isize))
    }

    pub fn views(&self) -> PerPlane<BitView<'_>> {
        self.map(BitRows::view)
    }
}
