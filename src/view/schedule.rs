//! What the pages show, and so what each worker should compute next.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::cache::{Cache, overview_depth};
use super::setup::TileSpec;
use crate::error::Error;
use crate::heatmap::pyramid::{Pyramid, TileId};
use crate::heatmap::scale::ColourRange;

/// Limits memory: a page's screen and overview stay cached even above the cache's budget.
pub const MAX_PAGES: usize = 4;

/// A page that sends no request for this long is considered closed.
const PAGE_TIMEOUT: Duration = Duration::from_secs(5);

/// What a worker thread computes. The overview pauses while another worker is busy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Readout,
    Screen,
    Overview,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Readout, Self::Screen, Self::Overview];
}

/// A rectangle of tiles in one level.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Area {
    pub depth: usize,
    pub columns: Range<u64>,
    pub rows: Range<u64>,
}

impl Area {
    pub fn level(pyramid: Pyramid, depth: usize) -> Self {
        let [columns, rows] = pyramid.tiles(depth);
        Self { depth, columns: 0..columns, rows: 0..rows }
    }

    pub fn of(TileId { depth, column, row }: TileId) -> Self {
        Self { depth, columns: column..column + 1, rows: row..row + 1 }
    }

    pub fn tiles(&self) -> impl Iterator<Item = TileId> + use<> {
        let Self { depth, columns, rows } = self.clone();
        rows.flat_map(move |row| columns.clone().map(move |column| TileId { depth, column, row }))
    }

    pub fn contains(&self, TileId { depth, column, row }: TileId) -> bool {
        depth == self.depth && self.columns.contains(&column) && self.rows.contains(&row)
    }
}

/// What one page shows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Viewport {
    pub spec: TileSpec,
    pub screen: Area,
    /// The tile of single cells that the read-out needs.
    pub readout: Option<TileId>,
}

impl Viewport {
    /// The tiles that a worker must compute for this viewport. No tile belongs to two workers.
    fn area(&self, pyramid: Pyramid, role: Role) -> Option<Area> {
        let overview = overview_depth(pyramid);
        let is_extra = |tile: &TileId| overview > 0 && !self.screen.contains(*tile);
        match role {
            Role::Readout => self.readout.filter(is_extra).map(Area::of),
            Role::Screen => (self.screen.depth < overview).then(|| self.screen.clone()),
            Role::Overview => Some(Area::level(pyramid, overview)),
        }
    }
}

#[derive(Debug)]
pub struct OpenPage {
    id: u64,
    last_poll: Instant,
    viewport: Viewport,
    /// Each worker's last error. Failed work is retried only when the page asks.
    pub errors: [Option<Error>; 3],
    /// The job, depth and style that the current colour range was fitted for, and that range.
    pub range: Option<(String, ColourRange)>,
}

/// The tiles of one sweep.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Batch {
    pub role: Role,
    pub spec: TileSpec,
    pub area: Area,
}

#[derive(Debug)]
pub struct Schedule {
    pyramid: Pyramid,
    pages: Vec<OpenPage>,
    /// The page that closed last. Its overview goes on until it times out, since a reload would
    /// otherwise repeat the unfinished tiles.
    closed: Option<OpenPage>,
    pub cache: Cache,
    /// The fraction of the input buffered so far, or the error. `None` once it is ready.
    pub reading: Option<Result<f64, Error>>,
}

impl Schedule {
    pub fn new(pyramid: Pyramid) -> Self {
        Self {
            pyramid,
            pages: Vec::new(),
            closed: None,
            cache: Cache::new(pyramid),
            reading: Some(Ok(0.0)),
        }
    }

    /// Records what a page shows. Returns false if too many pages are open.
    pub fn show(&mut self, id: u64, viewport: &Viewport, retries: bool) -> bool {
        let pyramid = self.pyramid;
        let viewport = viewport.clone();
        let last_poll = Instant::now();
        self.pages.retain(|page| page.last_poll.elapsed() < PAGE_TIMEOUT);
        if let Some(page) = self.page(id) {
            for (role, error) in Role::ALL.into_iter().zip(&mut page.errors) {
                let work =
                    |viewport: &Viewport| (viewport.spec.clone(), viewport.area(pyramid, role));
                error.take_if(|_| retries || work(&page.viewport) != work(&viewport));
            }
            page.last_poll = last_poll;
            page.viewport = viewport;
        } else if self.pages.len() < MAX_PAGES {
            let errors = Default::default();
            self.closed = None;
            self.pages.push(OpenPage { id, last_poll, viewport, errors, range: None });
        }
        self.page(id).is_some()
    }

    pub fn page(&mut self, id: u64) -> Option<&mut OpenPage> {
        self.pages.iter_mut().find(|page| page.id == id)
    }

    pub fn close(&mut self, id: u64) {
        self.closed = self.pages.extract_if(.., |page| page.id == id).next();
    }

    /// The areas that the open pages request from a worker.
    fn requests(&self, role: Role) -> impl Iterator<Item = (TileSpec, Area)> {
        let closed = self.closed.iter().filter(move |_| role == Role::Overview);
        let pages = self.pages.iter().chain(closed).filter(move |page| {
            page.last_poll.elapsed() < PAGE_TIMEOUT && page.errors[role as usize].is_none()
        });
        pages.filter_map(move |page| {
            Some((page.viewport.spec.clone(), page.viewport.area(self.pyramid, role)?))
        })
    }

    /// The next batch: the first row with missing tiles, and following rows missing the same
    /// columns. Some inputs are decoded by whole rows, so one wide sweep is much cheaper than one
    /// per tile.
    pub fn next(&self, role: Role) -> Option<Batch> {
        self.requests(role).filter(|_| self.reading.is_none()).find_map(|(spec, requested)| {
            let depth = requested.depth;
            let missing = |row: u64| {
                let lacks =
                    |&column: &u64| !self.cache.is_complete(&spec, TileId { depth, column, row });
                let mut columns = requested.columns.clone().filter(lacks);
                columns.next().map(|first| first..columns.next_back().unwrap_or(first) + 1)
            };
            let (first, columns) =
                requested.rows.clone().find_map(|row| Some((row, missing(row)?)))?;
            // An engine holds 24 bytes for each block of a band, which adds up when blocks are small.
            let max_tiles = if (1..4).contains(&depth) { 16 } else { 64 };
            let max_rows = max_tiles / (columns.end - columns.start);
            let more = (first + 1..requested.rows.end.min(first + max_rows))
                .take_while(|&row| missing(row).as_ref() == Some(&columns));
            let rows = first..first + 1 + more.count() as u64;
            Some(Batch { role, spec, area: Area { depth, columns, rows } })
        })
    }

    /// Whether some page still shows at least half of a batch's unfinished tiles.
    pub fn is_requested(&self, batch: &Batch) -> bool {
        let is_unfinished = |tile: &TileId| !self.cache.is_complete(&batch.spec, *tile);
        let left: Vec<_> = batch.area.tiles().filter(is_unfinished).collect();
        self.requests(batch.role).any(|(spec, area)| {
            spec == batch.spec
                && 2 * left.iter().filter(|&&tile| area.contains(tile)).count() >= left.len()
        })
    }

    /// Whether a page is waiting for its screen or its read-out.
    pub fn is_urgent(&self) -> bool {
        self.next(Role::Readout).is_some() || self.next(Role::Screen).is_some()
    }

    pub fn fail(&mut self, batch: &Batch, error: &Error) {
        for OpenPage { viewport, errors, .. } in self.pages.iter_mut().chain(&mut self.closed) {
            let area =
                viewport.area(self.pyramid, batch.role).filter(|_| viewport.spec == batch.spec);
            if area.is_some_and(|area| batch.area.tiles().any(|tile| area.contains(tile))) {
                errors[batch.role as usize] = Some(error.clone());
            }
        }
    }

    pub fn trim(&mut self) {
        let requests: Vec<_> = Role::ALL.into_iter().flat_map(|role| self.requests(role)).collect();
        self.cache.trim(|own, tile| {
            requests.iter().any(|(spec, area)| own == spec && area.contains(tile))
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::heatmap::pyramid::Pixels;
    use crate::view::cache::ComputedTile;

    const PYRAMID: Pyramid = Pyramid { width: 100_000, height: 100_000, is_y_upward: false };

    fn viewport(left: u64) -> Viewport {
        let screen = Area { depth: 0, columns: left..left + 6, rows: 10..14 };
        Viewport { spec: TileSpec::example(1), screen, readout: None }
    }

    fn showing(viewport: &Viewport) -> Schedule {
        let mut schedule = Schedule { reading: None, ..Schedule::new(PYRAMID) };
        assert!(schedule.show(1, viewport, false));
        schedule
    }

    #[test]
    fn a_screen_is_one_sweep_and_a_move_computes_only_what_is_new() {
        let mut schedule = showing(&viewport(0));
        let batch = schedule.next(Role::Screen).unwrap();
        assert!(batch.area == viewport(0).screen && schedule.is_urgent());
        for tile in batch.area.tiles() {
            let computed = ComputedTile::new(PYRAMID, tile, Pixels::of_cells(1, vec![0.0]), 1);
            schedule.cache.put(&batch.spec, tile, computed);
        }
        assert!(!schedule.is_urgent());
        schedule.show(1, &viewport(2), false);
        assert_eq!(schedule.next(Role::Screen).unwrap().area, Area { columns: 6..8, ..batch.area });
    }

    #[test]
    fn work_that_no_page_shows_is_not_requested() {
        let mut schedule = showing(&viewport(0));
        let batches = [Role::Screen, Role::Overview].map(|role| schedule.next(role).unwrap());
        let spec = TileSpec::example(2);
        for (next, requested) in [
            (viewport(1), [true, true]),
            (viewport(50), [false, true]),
            (Viewport { spec, ..viewport(0) }, [false, false]),
            (viewport(0), [true, true]),
        ] {
            schedule.show(1, &next, false);
            assert_eq!(batches.each_ref().map(|batch| schedule.is_requested(batch)), requested);
        }
        schedule.close(1);
        assert_eq!(batches.each_ref().map(|batch| schedule.is_requested(batch)), [false, true]);
        schedule.closed.as_mut().unwrap().last_poll -= PAGE_TIMEOUT;
        assert!(!schedule.is_requested(&batches[1]));
    }

    #[test]
    fn failed_work_waits_for_a_retry() {
        let mut schedule = showing(&viewport(0));
        let batch = schedule.next(Role::Screen).unwrap();
        schedule.fail(&batch, &Error::options("broken"));
        schedule.show(1, &viewport(0), false);
        assert_eq!(schedule.next(Role::Screen), None);
        schedule.show(1, &viewport(0), true);
        assert_eq!(schedule.next(Role::Screen), Some(batch));
    }
}
