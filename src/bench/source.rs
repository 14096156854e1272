//! An input that is stored in memory, so that it can be run repeatedly, whole or cropped.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::machine::free_memory;
use super::work::Workload;
use crate::api::Input;
use crate::error::{Error, Result};
use crate::generate::Generator;
use crate::grid::{
    Bands, Board, Edge, Extent, GeoTags, Halo, PerPlane, Planes, PointDensity, Points, Raster,
    RowSource, Targets,
};
use crate::input::{InputCells, InputInfo, OpenedInput, PointInput};
use crate::message::{FLAGS, file_name};

/// The maximum size of the stored bit planes.
const MAX_STORED_BYTES: u64 = 1 << 30;
/// Reading stops after this long, and the rows read so far become the board.
const MAX_READ_TIME: Duration = Duration::from_secs(15);
/// As in a real job, rows are read into one small buffer that stays in the cache.
const BAND_CELLS: u64 = 1 << 24;
/// Above this many cells per point, points are processed individually and not as a grid.
const SPARSE_CELLS_PER_POINT: u128 = 4096;

#[derive(Debug, Clone)]
pub struct StoredInput {
    name: String,
    pub extent: Extent,
    geo: Option<GeoTags>,
    density: Option<PointDensity>,
    /// The text of each `--set` rule.
    rules: Vec<String>,
    contents: StoredCells,
}

#[derive(Debug, Clone)]
enum StoredCells {
    /// A bit plane for each board, followed by the valid cells if there is nodata.
    Bits(Arc<[Board]>),
    /// A random board that [`StoredInput::crop`] will generate in host memory.
    Pending(Generator),
    /// A random board that each engine generates itself.
    Generated(Generator),
    Points(Arc<PointInput>),
}

/// Describes the user's input in the report.
#[derive(Debug, Clone)]
pub struct InputFacts {
    pub name: String,
    pub extent: Extent,
    /// As [`StoredInput::cells`] counts them.
    pub cells: f64,
    /// The time to open and decode all of it, extrapolated if reading stopped early. 0 for a
    /// generated board.
    pub read_seconds: f64,
    /// The area that was read, or `None` if all of it was.
    pub read_area: Option<Extent>,
    pub notes: Vec<String>,
}

impl StoredInput {
    pub fn random(side: u64, is_generated: bool) -> Result<Self> {
        let generator = Generator::new(side, side)?;
        let contents = if is_generated { StoredCells::Generated } else { StoredCells::Pending };
        let extent = Extent::new(0, 0, side, side);
        Ok(Self {
            name: "a random board".to_owned(),
            extent,
            geo: None,
            density: None,
            rules: Vec::new(),
            contents: contents(generator),
        })
    }

    /// Reads an input, or as many of its first rows as memory and time allow.
    pub fn load(mut input: OpenedInput<'_>, workloads: &[Workload]) -> Result<(Self, InputFacts)> {
        // Bit planes cannot hold NaN, so its meaning must be settled before reading.
        if workloads.iter().any(|work| work.operation.properties().takes_shares) {
            input.leave_out_nan();
        }
        let mut read_seconds = input.opened_at.elapsed().as_secs_f64();
        let InputInfo { name, extent: whole, geo, density, set_rules: rules, notes, .. } =
            input.info;
        if whole.cells() == 0 {
            return Err(Error::input(&name, "has no cells, so there is nothing to time"));
        }
        let mut extent = whole;
        let mut read = |raster: Raster<'_>| -> Result<StoredCells> {
            let (planes, seconds) = read_top(raster)?;
            extent = Extent::new(0, 0, planes[0].width() as u64, planes[0].height() as u64);
            read_seconds += seconds * whole.cells() as f64 / extent.cells() as f64;
            Ok(StoredCells::Bits(planes))
        };
        let contents = match input.cells {
            InputCells::Board(board) => read(Board::raster(board))?,
            InputCells::Raster(raster) => read(raster)?,
            InputCells::Generator(generator) => {
                read_seconds = 0.0;
                StoredCells::Generated(generator)
            }
            InputCells::Points(list) => StoredCells::Points(Arc::new(list)),
        };
        let source = Self { name: name.clone(), extent, geo, density, rules, contents };
        let read_area = (extent != whole).then_some(extent);
        let cells = if read_area.is_some() { whole.cells() as f64 } else { source.cells() };
        // A report gets published, so it should not reveal the input's folders.
        let short = file_name(&name).to_owned();
        let notes =
            notes.take().iter().map(|note| note.spelled(FLAGS).replace(&name, &short)).collect();
        Ok((
            source,
            InputFacts { name: short, extent: whole, cells, read_seconds, read_area, notes },
        ))
    }

    pub fn is_generated(&self) -> bool {
        matches!(self.contents, StoredCells::Generated(_))
    }

    /// Returns the number of boards: one for each `--set` rule.
    pub fn boards(&self) -> usize {
        self.rules.len().max(1)
    }

    /// Returns the board, if there is exactly one in memory and it has no nodata.
    pub fn plain_board(&self) -> Option<&Board> {
        match &self.contents {
            StoredCells::Bits(planes) if planes.len() == 1 => Some(&planes[0]),
            _ => None,
        }
    }

    fn sparse_points(&self) -> Option<&Points> {
        let StoredCells::Points(list) = &self.contents else { return None };
        let max_cells = (SPARSE_CELLS_PER_POINT * list.points.len() as u128).max(1 << 32);
        (!list.invert && !list.has_size && self.extent.cells() > max_cells).then_some(&list.points)
    }

    /// Returns the amount of work: the number of cells, or of points if they are sparse.
    pub fn cells(&self) -> f64 {
        self.sparse_points().map_or(self.extent.cells() as f64, |points| points.len() as f64)
    }

    /// Returns the bytes that a run must read from host memory.
    pub fn bytes(&self) -> f64 {
        match &self.contents {
            StoredCells::Bits(_) | StoredCells::Pending(_) => {
                self.cells() / 8.0 * self.boards() as f64
            }
            StoredCells::Generated(_) => 0.0,
            StoredCells::Points(list) => (size_of::<[i64; 2]>() * list.points.len()) as f64,
        }
    }

    /// Returns the top left corner, as square as possible, with up to about this many
    /// [cells](Self::cells).
    pub fn crop(&self, cells: f64) -> Result<Self> {
        if cells >= self.cells() && !matches!(self.contents, StoredCells::Pending(_)) {
            return Ok(self.clone());
        }
        let [whole_width, whole_height] =
            [self.extent.width, self.extent.height].map(|side| side as f64);
        let width = cells.sqrt().max(cells / whole_height).clamp(1.0, whole_width) as u64;
        let height = (cells / width as f64).clamp(1.0, whole_height) as u64;
        let mut extent = Extent::new(self.extent.x, self.extent.y, width, height);
        let contents = match &self.contents {
            StoredCells::Bits(planes) => StoredCells::Bits(crop_planes(planes, width, height)?),
            StoredCells::Pending(generator) => {
                StoredCells::Bits(Arc::from([generator.resized(width, height)?.board()?]))
            }
            StoredCells::Generated(generator) => {
                StoredCells::Generated(generator.resized(width, height)?)
            }
            StoredCells::Points(list) => {
                let points: Points = if self.sparse_points().is_some() {
                    extent = self.extent;
                    list.points.iter().take(cells as usize).collect()
                } else {
                    list.points.within(extent)
                };
                StoredCells::Points(Arc::new(PointInput { points, ..**list }))
            }
        };
        Ok(Self { extent, contents, ..self.clone() })
    }

    /// Returns an input for one run.
    pub fn input(&self) -> Result<Input<'_>> {
        let (width, height) = (self.extent.width as u64, self.extent.height as u64);
        let cells = match &self.contents {
            StoredCells::Bits(planes) if planes.len() == 1 && self.geo.is_none() => {
                InputCells::Board(Cow::Borrowed(&planes[0]))
            }
            StoredCells::Bits(planes) => InputCells::Raster(Raster {
                has_nodata: planes.len() > self.boards(),
                geo: self.geo.clone(),
                rules: self.rules.clone(),
                ..Raster::plain(width as usize, height, plane_rows(planes))
            }),
            // A new generator, so that each run pays for placing an exact number of mines.
            StoredCells::Pending(generator) | StoredCells::Generated(generator) => {
                InputCells::Generator(generator.resized(width, height)?)
            }
            StoredCells::Points(list) => InputCells::Points(PointInput::clone(list)),
        };
        let mut input = OpenedInput::new(&self.name, cells);
        input.info.extent = self.extent;
        input.info.geo.clone_from(&self.geo);
        input.info.density.clone_from(&self.density);
        Ok(Input(input))
    }
}

/// Reads the raster's first rows. Also returns the seconds spent reading, excluding storing them.
fn read_top(raster: Raster<'_>) -> Result<(Arc<[Board]>, f64)> {
    let has_nodata = raster.has_nodata;
    let count = PerPlane::of(&raster).len();
    let cells = 8 * MAX_STORED_BYTES.min(free_memory() / 8) / count as u64;
    let width = (raster.width as u64).min(cells / 256).max(1);
    // A narrow row still takes three words.
    let row_bits = width.max(192);
    let height = raster.height.min(cells / row_bits).max(1);
    let mut planes: Vec<Board> =
        (0..count).map(|_| Board::new(width as usize, height as usize)).collect::<Result<_>>()?;

    let area = Extent::new(0, 0, width, height);
    let halo = Halo { columns: 1, rows: 0 };
    let mut bands = Bands::new(raster, area, halo, Edge::Zero, has_nodata);
    let mut band = Planes::default();
    let mut spent = Duration::ZERO;
    let mut top = 0;
    while top < height && spent < MAX_READ_TIME {
        let end = height.min(top + BAND_CELLS.div_ceil(row_bits));
        let start = Instant::now();
        bands.fill(&mut band, top..end)?;
        spent += start.elapsed();
        for (plane, rows) in planes.iter_mut().zip(band.boards().into_iter().chain(band.valid())) {
            plane.put_rows(top as usize, rows);
        }
        top = end;
    }
    let planes = if top < height { crop_planes(&planes, width, top)? } else { planes.into() };
    Ok((planes, spent.as_secs_f64()))
}

fn crop_planes(planes: &[Board], width: u64, height: u64) -> Result<Arc<[Board]>> {
    let crop = |plane: &Board| {
        Board::from_packed(width as usize, height as usize, |y, row| {
            row.copy_from_slice(&plane.view().row(y)[..row.len()])
        })
    };
    planes.iter().map(crop).collect()
}

fn plane_rows(planes: &[Board]) -> impl RowSource {
    let boards = planes.iter().map(Board::view).collect();
    let views = PerPlane { boards, valid: planes.last().map(Board::view) };
    move |top, targets: Targets<'_>| {
        targets.copy_from(&views, top);
        Ok(())
    }
}
