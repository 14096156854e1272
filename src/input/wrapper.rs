//! Builds a [`RowSource`] that wraps others.
//!
//! A wrapper supplies only `read`, as a closure. The other methods are forwarded here, so
//! none can be forgotten.

use std::ops::Range;

use super::Reading;
use super::io::memory;
use crate::error::Result;
use crate::grid::{BitRows, Raster, RowSource, Targets};

type BoxedSource<'a> = Box<dyn RowSource + 'a>;

/// The sources that a wrapper reads, and the requests that have been forwarded to them.
pub struct Wrapped<'a> {
    /// The source of the valid cells.
    pub first: BoxedSource<'a>,
    /// Sources of the same size.
    pub others: Vec<BoxedSource<'a>>,
    /// Whether the wrapper itself finds NaN cells.
    pub finds_nan: bool,
    /// Whether NaN cells are possible and have been requested as no data.
    pub leaves_out_nan: bool,
    /// The selected columns, if there is a selection.
    pub columns: Option<Range<usize>>,
}

impl<'a> Wrapped<'a> {
    pub fn new(first: BoxedSource<'a>, others: Vec<BoxedSource<'a>>) -> Self {
        Self { first, others, finds_nan: false, leaves_out_nan: false, columns: None }
    }

    /// Returns the wrapper. `read` must read the same rows from every source.
    pub fn read_with(
        self,
        read: impl FnMut(&mut Self, u64, Targets<'_>) -> Result<()> + Send + 'a,
    ) -> BoxedSource<'a> {
        Box::new(Wrapper { inner: self, read })
    }

    pub fn all(&mut self) -> impl Iterator<Item = &mut BoxedSource<'a>> {
        std::iter::once(&mut self.first).chain(&mut self.others)
    }
}

/// Combines sources of one board each, of which there is at least one.
pub fn stacked(mut sources: Vec<BoxedSource<'_>>) -> BoxedSource<'_> {
    Wrapped::new(sources.remove(0), sources).read_with(
        |inner, top, Targets { boards, mut valid }| {
            inner.all().zip(boards).try_for_each(|(source, board)| {
                source.read(top, Targets { boards: vec![board], valid: valid.take() })
            })
        },
    )
}

/// Returns a raster of two boards and no nodata: the set cells, and the cells that have data.
pub fn with_valid_as_board(raster: Raster<'_>) -> Raster<'_> {
    let Raster { width, height, has_nodata, rows, .. } = raster;
    let rows = Wrapped::new(rows, Vec::new()).read_with(move |inner, top, mut targets| {
        let mut valid = targets.boards.pop().expect("the raster has two boards");
        valid.reborrow().into_rows().for_each(|row| row.fill(!0));
        inner.first.read(top, Targets { valid: has_nodata.then_some(valid), ..targets })
    });
    let rules = vec![String::new(); 2];
    Raster { width, height, has_nodata: false, declares_zero: false, geo: None, rules, rows }
}

/// Allocates one empty plane of the size of `like`.
pub fn scratch_plane(like: &Targets<'_>, reading: &Reading) -> Result<BitRows> {
    reading.check_io(memory::check(BitRows::bytes(like.width(), like.height(), 0)))?;
    Ok(BitRows::new(like.width(), like.height(), 0))
}

struct Wrapper<'a, F> {
    inner: Wrapped<'a>,
    read: F,
}

#[deny(clippy::missing_trait_methods)]
impl<'a, F> RowSource for Wrapper<'a, F>
where
    F: FnMut(&mut Wrapped<'a>, u64, Targets<'_>) -> Result<()> + Send,
{
    fn read(&mut self, top: u64, targets: Targets<'_>) -> Result<()> {
        (self.read)(&mut self.inner, top, targets)
    }

    fn can_seek(&self) -> bool {
        self.inner.first.can_seek() && self.inner.others.iter().all(|source| source.can_seek())
    }

    fn select_columns(&mut self, columns: Range<usize>) {
        self.inner.all().for_each(|source| source.select_columns(columns.clone()));
        self.inner.columns = Some(columns);
    }

    fn leave_out_nan(&mut self) -> bool {
        self.inner.leaves_out_nan = self.inner.first.leave_out_nan() || self.inner.finds_nan;
        self.inner.leaves_out_nan
    }

    /// The inner source's list would lack the wrapper's changes.
    fn list(&self, _left: i64, _rows: Range<i64>) -> Option<Vec<[u32; 2]>> {
        None
    }

    fn finish(&mut self) -> Result<()> {
        self.inner.all().try_for_each(|source| source.finish())
    }
}
