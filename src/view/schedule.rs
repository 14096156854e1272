//! What the pages show, and so what each worker should compute next.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::cache::{Cache, overview_depth};
use super::recipe::Recipe;
use crate::error::Error;
use crate::heatmap::pyramid::{Pyramid, Tile};
use crate::heatmap::scale;

/// Each may keep its screen and its overview in memory, whatever the cache's budget.
pub const MOST_PAGES: usize = 4;

/// A page that is silent for this long has been closed.
const LEASE: Duration = Duration::from_secs(5);

/// Each has a worker of its own. The overview waits while another is busy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Readout,
    Screen,
    Overview,
}

impl Lane {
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

    pub fn of(Tile { depth, column, row }: Tile) -> Self {
        Self { depth, columns: column..column + 1, rows: row..row + 1 }
    }

    pub fn tiles(&self) -> impl Iterator<Item = Tile> + use<> {
        let Self { depth, columns, rows } = self.clone();
        rows.flat_map(move |row| columns.clone().map(move |column| Tile { depth, column, row }))
    }

    pub fn contains(&self, Tile { depth, column, row }: Tile) -> bool {
        depth == self.depth && self.columns.contains(&column) && self.rows.contains(&row)
    }
}

/// What one page shows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Viewport {
    pub recipe: Recipe,
    pub screen: Area,
    /// The tile of single cells that the read-out needs.
    pub readout: Option<Tile>,
}

impl Viewport {
    /// What a lane must compute for it. No tile is in two lanes.
    fn area(&self, pyramid: Pyramid, lane: Lane) -> Option<Area> {
        let overview = overview_depth(pyramid);
        match lane {
            Lane::Readout => self
                .readout
                .filter(|&tile| overview > 0 && !self.screen.contains(tile))
                .map(Area::of),
            Lane::Screen => (self.screen.depth < overview).then(|| self.screen.clone()),
            Lane::Overview => Some(Area::level(pyramid, overview)),
        }
    }
}

#[derive(Debug)]
pub struct Page {
    id: u64,
    heard: Instant,
    viewport: Viewport,
    /// For each lane, why its work failed. It is tried again only when the page asks.
    pub faults: [Option<Error>; 3],
    /// The colour range that it has, and a text that says what that was fitted for.
    pub range: Option<(String, scale::Range)>,
}

/// The tiles of one sweep.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Batch {
    pub lane: Lane,
    pub recipe: Recipe,
    pub area: Area,
}

#[derive(Debug)]
pub struct Schedule {
    pyramid: Pyramid,
    pages: Vec<Page>,
    pub cache: Cache,
    /// The share of the input that is put aside, until it can be swept.
    pub reading: Option<Result<f64, Error>>,
}

impl Schedule {
    pub fn new(pyramid: Pyramid) -> Self {
        Self { pyramid, pages: Vec::new(), cache: Cache::new(pyramid), reading: Some(Ok(0.0)) }
    }

    /// Takes note of what a page shows, and says whether there is room for it.
    pub fn show(&mut self, id: u64, viewport: &Viewport, retries: bool) -> bool {
        let (pyramid, heard) = (self.pyramid, Instant::now());
        self.pages.retain(|page| page.heard.elapsed() < LEASE);
        if let Some(page) = self.page(id) {
            for (lane, fault) in Lane::ALL.into_iter().zip(&mut page.faults) {
                let work = |viewport: &Viewport| (viewport.recipe, viewport.area(pyramid, lane));
                fault.take_if(|_| retries || work(&page.viewport) != work(viewport));
            }
            (page.heard, page.viewport) = (heard, viewport.clone());
        } else if self.pages.len() < MOST_PAGES {
            let (viewport, faults) = (viewport.clone(), Default::default());
            self.pages.push(Page { id, heard, viewport, faults, range: None });
        }
        self.page(id).is_some()
    }

    pub fn page(&mut self, id: u64) -> Option<&mut Page> {
        self.pages.iter_mut().find(|page| page.id == id)
    }

    pub fn close(&mut self, id: u64) {
        self.pages.retain(|page| page.id != id);
    }

    /// What the open pages want of a lane.
    fn wants(&self, lane: Lane) -> impl Iterator<Item = (Recipe, Area)> {
        let pages = self.pages.iter().filter(move |page| {
            page.heard.elapsed() < LEASE && page.faults[lane as usize].is_none()
        });
        pages.filter_map(move |page| {
            Some((page.viewport.recipe, page.viewport.area(self.pyramid, lane)?))
        })
    }

    /// The first row of tiles that a page lacks, with the rows after it that lack the same columns.
    /// Some sources cost by the row, so one wide sweep is much cheaper than one for each tile.
    pub fn next(&self, lane: Lane) -> Option<Batch> {
        self.wants(lane).filter(|_| self.reading.is_none()).find_map(|(recipe, wanted)| {
            let depth = wanted.depth;
            let missing = |row: u64| {
                let lacks =
                    |&column: &u64| !self.cache.is_complete(recipe, Tile { depth, column, row });
                let mut columns = wanted.columns.clone().filter(lacks);
                columns.next().map(|first| first..columns.next_back().unwrap_or(first) + 1)
            };
            let (first, columns) =
                wanted.rows.clone().find_map(|row| Some((row, missing(row)?)))?;
            // An engine holds 24 bytes for each block of a band, which adds up when blocks are small.
            let most_tiles = if (1..4).contains(&depth) { 16 } else { 64 };
            let most_rows = most_tiles / (columns.end - columns.start);
            let more = (first + 1..wanted.rows.end.min(first + most_rows))
                .take_while(|&row| missing(row).as_ref() == Some(&columns));
            let rows = first..first + 1 + more.count() as u64;
            Some(Batch { lane, recipe, area: Area { depth, columns, rows } })
        })
    }

    /// Whether some page still wants at least half of what a batch has left to do.
    pub fn is_wanted(&self, batch: &Batch) -> bool {
        let left: Vec<_> = batch
            .area
            .tiles()
            .filter(|&tile| !self.cache.is_complete(batch.recipe, tile))
            .collect();
        self.wants(batch.lane).any(|(recipe, area)| {
            recipe == batch.recipe
                && 2 * left.iter().filter(|&&tile| area.contains(tile)).count() >= left.len()
        })
    }

    /// Whether a page is waiting for something close by.
    pub fn is_urgent(&self) -> bool {
        self.next(Lane::Readout).is_some() || self.next(Lane::Screen).is_some()
    }

    pub fn fail(&mut self, batch: &Batch, fault: &Error) {
        for Page { viewport, faults, .. } in &mut self.pages {
            let area =
                viewport.area(self.pyramid, batch.lane).filter(|_| viewport.recipe == batch.recipe);
            if area.is_some_and(|area| batch.area.tiles().any(|tile| area.contains(tile))) {
                faults[batch.lane as usize] = Some(fault.clone());
            }
        }
    }

    pub fn trim(&mut self) {
        let wants: Vec<_> = Lane::ALL.into_iter().flat_map(|lane| self.wants(lane)).collect();
        self.cache.trim(|own, tile| {
            wants.iter().any(|(recipe, area)| own == *recipe && area.contains(tile))
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::Window;
    use crate::heatmap::Reduce;
    use crate::heatmap::pyramid::Pixels;
    use crate::view::cache::Computed;

    const PYRAMID: Pyramid = Pyramid { width: 100_000, height: 100_000, is_y_upward: false };

    fn viewport(left: u64) -> Viewport {
        let screen = Area { depth: 0, columns: left..left + 6, rows: 10..14 };
        Viewport { recipe: Recipe { window: None, reduce: Reduce::Mean }, screen, readout: None }
    }

    fn showing(viewport: &Viewport) -> Schedule {
        let mut schedule = Schedule { reading: None, ..Schedule::new(PYRAMID) };
        assert!(schedule.show(1, viewport, false));
        schedule
    }

    #[test]
    fn a_screen_is_one_sweep_and_a_move_computes_only_what_is_new() {
        let mut schedule = showing(&viewport(0));
        let batch = schedule.next(Lane::Screen).unwrap();
        assert!(batch.area == viewport(0).screen && schedule.is_urgent());
        for tile in batch.area.tiles() {
            let computed = Computed::new(PYRAMID, Pixels::of_cells(1, vec![0.0]), 1);
            schedule.cache.put(batch.recipe, tile, computed);
        }
        assert!(!schedule.is_urgent());
        schedule.show(1, &viewport(2), false);
        assert_eq!(schedule.next(Lane::Screen).unwrap().area, Area { columns: 6..8, ..batch.area });
    }

    #[test]
    fn work_that_no_page_shows_any_more_is_not_wanted() {
        let mut schedule = showing(&viewport(0));
        let batches = [Lane::Screen, Lane::Overview].map(|lane| schedule.next(lane).unwrap());
        let recipe = Recipe { window: Some(Window::new(2).unwrap()), reduce: Reduce::Mean };
        for (next, wanted) in [
            (viewport(1), [true, true]),
            (viewport(50), [false, true]),
            (Viewport { recipe, ..viewport(0) }, [false, false]),
            (viewport(0), [true, true]),
        ] {
            schedule.show(1, &next, false);
            assert_eq!(batches.each_ref().map(|batch| schedule.is_wanted(batch)), wanted);
        }
        schedule.close(1);
        assert!(!batches.iter().any(|batch| schedule.is_wanted(batch)));
    }

    #[test]
    fn failed_work_waits_for_a_retry() {
        let mut schedule = showing(&viewport(0));
        let batch = schedule.next(Lane::Screen).unwrap();
        schedule.fail(&batch, &Error::options("broken"));
        schedule.show(1, &viewport(0), false);
        assert_eq!(schedule.next(Lane::Screen), None);
        schedule.show(1, &viewport(0), true);
        assert_eq!(schedule.next(Lane::Screen), Some(batch));
    }
}
