//! An input whose header has been read, and whose cells have not.

use std::borrow::Cow;
use std::time::Instant;

use super::{Contents, InputStream, ReadOptions, Reading, ShareCheck, decode};
use crate::error::{Error, Result};
use crate::files_read::FilesRead;
use crate::generate::Generator;
use crate::grid::{Board, Extent, GeoTags, Ground, Kind, PointDensity, Points, Raster, RleHeader};
use crate::message::{flag, message};
use crate::notes::Notes;
use crate::options::arguments;

pub const STDIN_NAME: &str = "standard input";

pub struct OpenedInput<'a> {
    pub info: InputInfo,
    pub cells: InputCells<'a>,
    pub files: FilesRead,
    pub opened_at: Instant,
}

/// What a job needs to know about an input to plan for it.
#[derive(Debug, Clone)]
pub struct InputInfo {
    /// What messages and titles call it.
    pub name: String,
    pub kind: Kind,
    /// A board's cells from (0, 0), or the points' bounding box.
    pub extent: Extent,
    pub geo: Option<GeoTags>,
    pub has_nodata: bool,
    /// The text of each `--set` rule. Each makes a board; without any, there is one board.
    pub set_rules: Vec<String>,
    pub is_inverted: bool,
    /// For points that were put into cells of some size, and so may share one.
    pub density: Option<PointDensity>,
    /// Whether it was written as JSON or as Python's lists.
    pub is_json: bool,
    pub rle: Option<RleHeader>,
    /// The options that it was read with.
    pub options: ReadOptions,
    pub notes: Notes,
}

#[expect(clippy::large_enum_variant, reason = "a run has one")]
pub enum InputCells<'a> {
    Board(Cow<'a, Board>),
    Raster(Raster<'a>),
    Generator(Generator),
    Points(PointInput),
}

#[derive(Debug, Clone)]
pub struct PointInput {
    pub points: Points,
    /// Whether the points are the empty cells.
    pub invert: bool,
    /// Whether the user gave their board a size.
    pub has_size: bool,
}

impl InputInfo {
    pub fn new(name: &str, kind: Kind, extent: Extent) -> Self {
        Self {
            name: name.to_owned(),
            kind,
            extent,
            geo: None,
            has_nodata: false,
            set_rules: Vec::new(),
            is_inverted: false,
            density: None,
            is_json: false,
            rle: None,
            options: ReadOptions::default(),
            notes: Notes::default(),
        }
    }

    /// Returns the words that name it on a command line, and say how it is read.
    pub fn arguments(&self) -> Vec<String> {
        let mut options = self.options.clone();
        // Each operation has its own default for a table of two columns.
        options.kind = options.kind.or(Some(self.kind).filter(|&kind| kind == Kind::Points));
        let folder = if self.name.starts_with('-') { "./" } else { "" };
        let path =
            if self.name == STDIN_NAME { "-".to_owned() } else { format!("{folder}{}", self.name) };
        [vec![path], arguments(&options, &ReadOptions::default())].concat()
    }

    /// Returns a rectangle of it on the ground, or the reason that it has no place there.
    pub fn ground(&self, area: Extent) -> Result<Ground, String> {
        let ground = self.geo.as_ref().and_then(|tags| Ground::new(tags, self.extent, area));
        ground.ok_or_else(|| "has no position on the Earth".to_owned())
    }

    pub fn boards(&self) -> usize {
        self.set_rules.len().max(1)
    }
}

impl<'a> OpenedInput<'a> {
    pub fn new(name: &str, cells: InputCells<'a>) -> Self {
        let board = |width: usize, height: u64| {
            InputInfo::new(name, Kind::Board, Extent::new(0, 0, width as u64, height))
        };
        let info = match &cells {
            InputCells::Board(cells) => board(cells.width(), cells.height() as u64),
            InputCells::Raster(raster) => InputInfo {
                geo: raster.geo.clone(),
                has_nodata: raster.has_nodata,
                set_rules: raster.rules.clone(),
                ..board(raster.width, raster.height)
            },
            InputCells::Generator(generator) => board(generator.size().0, generator.size().1),
            InputCells::Points(list) => InputInfo::new(name, Kind::Points, list.points.bounds()),
        };
        Self { info, cells, files: FilesRead::default(), opened_at: Instant::now() }
    }

    /// Detects the stream's format, and reads its header. `files` lists the file it comes from.
    pub fn decode(
        stream: InputStream<'a>,
        name: String,
        files: FilesRead,
        options: &ReadOptions,
    ) -> Result<Self> {
        let opened_at = Instant::now();
        let mut reading = Reading::new(name, options.clone());
        // Only points take a size.
        reading.options.prefer_points |= options.size.is_some();
        reading.files = files;
        let decoded = decode(stream, &reading)?;
        let mut input = Self::read(decoded.contents, reading)?;
        input.opened_at = opened_at;
        input.info.is_json = decoded.is_json;
        input.info.rle = decoded.rle;
        Ok(input)
    }

    /// Wraps what a reader returned.
    pub fn read(contents: Contents<'a>, reading: Reading) -> Result<Self> {
        let Reading { name, options, notes, files, .. } = reading;
        let groups_points = options.cell.is_some() && !options.keeps_order;
        let cells = match contents {
            Contents::Raster(raster) => InputCells::Raster(raster),
            Contents::Points(points) => InputCells::Points(PointInput {
                points: if groups_points { points.grouped() } else { points },
                invert: options.invert,
                has_size: options.size.is_some(),
            }),
        };
        let mut input = Self { files, ..Self::new(&name, cells) };
        if let (InputCells::Points(list), Some(cell)) = (&input.cells, options.cell) {
            input.info.geo = Some(cell.geo());
            input.info.density = (!list.invert).then(|| PointDensity::new(list.points.counts()));
        }
        if let Some((width, height)) = options.size {
            input.set_size(Extent::new(0, 0, width, height))?;
        }
        input.info = InputInfo { is_inverted: options.invert, options, notes, ..input.info };
        Ok(input)
    }

    fn set_size(&mut self, size: Extent) -> Result<()> {
        let cause = match &self.cells {
            InputCells::Points(list) => {
                let outside =
                    list.points.iter().find(|&point| size.reachable().locate(point).is_none());
                outside.map(|[x, y]| {
                    let fact = format!("the point ({x}, {y}) is outside the board of {size} that ");
                    message![fact, flag("size"), " asks for"]
                })
            }
            _ if self.info.extent == size => None,
            _ => Some(message![
                flag("size"), " is for points, and this is a board of ", self.info.extent;
                flag("region"), " takes a part of one"
            ]),
        };
        self.info.extent = size.reachable();
        cause.map_or(Ok(()), |cause| Err(Error::input(&self.info.name, cause)))
    }

    /// Treats NaN as no data, as a job that divides by the number of valid cells does.
    pub fn leave_out_nan(&mut self) {
        if let InputCells::Raster(raster) = &mut self.cells {
            raster.leave_out_nan();
            self.info.has_nodata = raster.has_nodata;
        }
    }

    /// Prepares for a job that divides by valid cells. The caller finishes the check after the run.
    pub fn for_shares(mut self) -> (Self, Option<ShareCheck>) {
        self.leave_out_nan();
        match self.cells {
            InputCells::Raster(raster) if raster.declares_zero => {
                let (check, raster) = ShareCheck::new(raster, self.info.is_inverted);
                (Self { cells: InputCells::Raster(raster), ..self }, Some(check))
            }
            _ => (self, None),
        }
    }
}
