//! A board that can be run again and again, whole or in part, without being read again.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::machine::free_memory;
use crate::error::{Error, Result};
use crate::generate::Generator;
use crate::grid::{
    Bands, Board, Edge, Extent, GeoTags, Halo, Planes, Points, Raster, RowSource, RowsMut,
};
use crate::message::FLAGS;
use crate::pipeline::{Cells, Input, PointList};

/// The most of an input that is held, as bits.
const MOST_HELD_BYTES: u64 = 1 << 30;
/// Reading stops after this long, and the rows so far are the board.
const LONGEST_READ: Duration = Duration::from_secs(15);
/// As in a job, rows are read into one small buffer that stays in the cache.
const BAND_CELLS: u64 = 1 << 24;
/// Points with more cells than this for each are worked on one by one, and not as a grid.
const SPARSE_CELLS_PER_POINT: u128 = 4096;

#[derive(Debug, Clone)]
pub struct Source {
    name: String,
    pub extent: Extent,
    geo: Option<GeoTags>,
    contents: Contents,
}

#[derive(Debug, Clone)]
enum Contents {
    /// A board for each `--set` rule, and then the valid bits if some cells have no data.
    Bits {
        planes: Arc<[Board]>,
        has_nodata: bool,
        rules: Vec<String>,
    },
    /// A random board that [`Source::part`] draws into host memory.
    Undrawn(Generator),
    /// A random board that each engine draws for itself.
    Generated(Generator),
    Points {
        points: Arc<Points>,
        invert: bool,
        has_size: bool,
    },
}

/// What the report says of the user's input.
#[derive(Debug, Clone)]
pub struct InputFacts {
    pub name: String,
    pub extent: Extent,
    /// As [`Source::cells`] counts them.
    pub cells: f64,
    /// Opening and decoding all of it, scaled up if only a part was read. 0 for a generated board.
    pub read_seconds: f64,
    /// The part that was read, unless all was.
    pub read_part: Option<Extent>,
    pub notes: Vec<String>,
}

impl Source {
    pub fn random(side: u64, is_generated: bool) -> Result<Self> {
        let generator = Generator::new(side, side)?;
        let contents = if is_generated { Contents::Generated } else { Contents::Undrawn };
        let (name, extent) = ("a random board".to_owned(), Extent::new(0, 0, side, side));
        Ok(Self { name, extent, geo: None, contents: contents(generator) })
    }

    /// Reads an input, or as many of its first rows as memory and time allow.
    pub fn hold(input: Input<'_>) -> Result<(Self, InputFacts)> {
        let (mut read_seconds, geo) = (input.opened.elapsed().as_secs_f64(), input.geo().cloned());
        let Input { name, cells, extent: whole, notes, .. } = input;
        if whole.cells() == 0 {
            return Err(Error::input(&name, "has no cells, so there is nothing to time"));
        }
        let mut extent = whole;
        let mut read = |raster: Raster<'_>| -> Result<Contents> {
            let (has_nodata, rules) = (raster.has_nodata, raster.rules.clone());
            let (planes, seconds) = read_top(raster)?;
            extent = Extent::new(0, 0, planes[0].width() as u64, planes[0].height() as u64);
            read_seconds += seconds * whole.cells() as f64 / extent.cells() as f64;
            Ok(Contents::Bits { planes, has_nodata, rules })
        };
        let contents = match cells {
            Cells::Board(board) => read(Board::raster(board))?,
            Cells::Raster(raster) => read(raster)?,
            Cells::Generator(generator) => {
                read_seconds = 0.0;
                Contents::Generated(generator)
            }
            Cells::Points(PointList { points, invert, has_size }) => {
                Contents::Points { points: Arc::new(points), invert, has_size }
            }
        };
        let source = Self { name: name.clone(), extent, geo, contents };
        let read_part = (extent != whole).then_some(extent);
        let cells = if read_part.is_some() { whole.cells() as f64 } else { source.cells() };
        let notes = notes.take().iter().map(|note| note.spelled(FLAGS)).collect();
        Ok((source, InputFacts { name, extent: whole, cells, read_seconds, read_part, notes }))
    }

    pub fn is_generated(&self) -> bool {
        matches!(self.contents, Contents::Generated(_))
    }

    /// How many `--set` rules it has a board for.
    pub fn boards(&self) -> usize {
        match &self.contents {
            Contents::Bits { rules, .. } => rules.len().max(1),
            _ => 1,
        }
    }

    /// Its cells, if they are one board in memory that has data everywhere.
    pub fn plain_board(&self) -> Option<&Board> {
        match &self.contents {
            Contents::Bits { planes, .. } if planes.len() == 1 => Some(&planes[0]),
            _ => None,
        }
    }

    fn sparse_points(&self) -> Option<&Points> {
        let Contents::Points { points, invert: false, has_size: false } = &self.contents else {
            return None;
        };
        let most_cells = (SPARSE_CELLS_PER_POINT * points.len() as u128).max(1 << 32);
        (self.extent.cells() > most_cells).then_some(&**points)
    }

    /// What a run's time grows with: the cells, or just the set ones of thinly spread points.
    pub fn cells(&self) -> f64 {
        self.sparse_points().map_or(self.extent.cells() as f64, |points| points.len() as f64)
    }

    /// The bytes that a run must read from host memory.
    pub fn bytes(&self) -> f64 {
        match &self.contents {
            Contents::Bits { .. } | Contents::Undrawn(_) => {
                self.cells() / 8.0 * self.boards() as f64
            }
            Contents::Generated(_) => 0.0,
            Contents::Points { points, .. } => (size_of::<[i64; 2]>() * points.len()) as f64,
        }
    }

    /// Its first corner, as square as can be, with about so many [cells](Self::cells) at most.
    pub fn part(&self, cells: f64) -> Result<Self> {
        if cells >= self.cells() && !matches!(self.contents, Contents::Undrawn(_)) {
            return Ok(self.clone());
        }
        let [whole_width, whole_height] =
            [self.extent.width, self.extent.height].map(|side| side as f64);
        let width = cells.sqrt().max(cells / whole_height).clamp(1.0, whole_width) as u64;
        let height = (cells / width as f64).clamp(1.0, whole_height) as u64;
        let mut extent = Extent::new(self.extent.x, self.extent.y, width, height);
        let contents = match &self.contents {
            Contents::Bits { planes, has_nodata, rules } => {
                let planes =
                    planes.iter().map(|plane| crop(plane, width as usize, height as usize));
                let planes = planes.collect::<Result<_>>()?;
                Contents::Bits { planes, has_nodata: *has_nodata, rules: rules.clone() }
            }
            Contents::Undrawn(generator) => {
                let planes = Arc::from([generator.resized(width, height)?.board()?]);
                Contents::Bits { planes, has_nodata: false, rules: Vec::new() }
            }
            Contents::Generated(generator) => {
                Contents::Generated(generator.resized(width, height)?)
            }
            &Contents::Points { ref points, invert, has_size } => {
                let points: Points = if self.sparse_points().is_some() {
                    extent = self.extent;
                    points.iter().take(cells as usize).collect()
                } else {
                    points.iter().filter(|&point| extent.locate(point).is_some()).collect()
                };
                Contents::Points { points: Arc::new(points), invert, has_size }
            }
        };
        Ok(Self { name: self.name.clone(), extent, geo: self.geo.clone(), contents })
    }

    /// An input for one run.
    pub fn input(&self) -> Result<Input<'_>> {
        let (width, height) = (self.extent.width as u64, self.extent.height as u64);
        let cells = match &self.contents {
            Contents::Bits { planes, .. } if planes.len() == 1 && self.geo.is_none() => {
                Cells::Board(Cow::Borrowed(&planes[0]))
            }
            Contents::Bits { planes, has_nodata, rules } => Cells::Raster(Raster {
                has_nodata: *has_nodata,
                geo: self.geo.clone(),
                rules: rules.clone(),
                ..Raster::plain(width as usize, height, PlaneRows { planes, next: 0 })
            }),
            // A fresh recipe, so that each run pays for placing an exact number of mines.
            Contents::Undrawn(generator) | Contents::Generated(generator) => {
                Cells::Generator(generator.resized(width, height)?)
            }
            &Contents::Points { ref points, invert, has_size } => {
                Cells::Points(PointList { points: Points::clone(points), invert, has_size })
            }
        };
        let input = Input::new(&self.name, cells);
        Ok(Input { extent: self.extent, points_geo: self.geo.clone(), ..input })
    }
}

/// The raster's first rows, and the seconds that reading them took, apart from keeping them.
fn read_top(raster: Raster<'_>) -> Result<(Arc<[Board]>, f64)> {
    let (has_nodata, boards) = (raster.has_nodata, raster.rules.len().max(1));
    let count = boards + usize::from(has_nodata);
    let cells = 8 * MOST_HELD_BYTES.min(free_memory() / 8) / count as u64;
    let width = (raster.width as u64).min(cells / 256).max(1);
    // A narrow row still takes three words.
    let height = raster.height.min(cells / width.max(192)).max(1);
    let mut planes: Vec<Board> =
        (0..count).map(|_| Board::new(width as usize, height as usize)).collect::<Result<_>>()?;

    let (area, halo) = (Extent::new(0, 0, width, height), Halo { columns: 1, rows: 0 });
    let mut bands = Bands::new(raster, area, halo, Edge::Zero, has_nodata);
    let (mut band, mut spent, mut top) = (Planes::default(), Duration::ZERO, 0);
    while top < height && spent < LONGEST_READ {
        let (start, end) = (Instant::now(), height.min(top + BAND_CELLS.div_ceil(width.max(192))));
        bands.fill(&mut band, top..end)?;
        spent += start.elapsed();
        for (plane, rows) in planes.iter_mut().zip(band.boards().into_iter().chain(band.valid())) {
            plane.put_rows(top as usize, rows);
        }
        top = end;
    }
    if top < height {
        let cropped = planes.iter().map(|plane| crop(plane, width as usize, top as usize));
        planes = cropped.collect::<Result<_>>()?;
    }
    Ok((planes.into(), spent.as_secs_f64()))
}

fn crop(board: &Board, width: usize, height: usize) -> Result<Board> {
    Board::from_packed(width, height, |y, row| {
        row.copy_from_slice(&board.view().row(y)[..row.len()])
    })
}

struct PlaneRows<'a> {
    planes: &'a [Board],
    next: usize,
}

impl RowSource for PlaneRows<'_> {
    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        let rows = self.next as isize..(self.next + boards[0].height()) as isize;
        for (target, plane) in boards.iter_mut().zip(self.planes) {
            target.reborrow().copy_from(plane.view().rows(rows.clone()));
        }
        if let Some((target, plane)) = valid.zip(self.planes.last()) {
            target.copy_from(plane.view().rows(rows.clone()));
        }
        self.next = rows.end as usize;
        Ok(())
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.next = row as usize;
        Ok(true)
    }
}
