//! What a sweep reads.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;
use std::time::Instant;

use same_file::Handle;

use super::points::PointList;
use crate::error::{Error, Result};
use crate::files_read::FilesRead;
use crate::generate::Generator;
use crate::grid::{Board, Edge, Extent, GeoTags, Kind, LIFE, Points, Raster, RleHeader, Rule};
use crate::input::{Contents, Nodata, ReadOptions, Reading, ShareCheck, Stream, decode};
use crate::message::{flag, message};
use crate::notes::Notes;
use crate::output::{Quantity, Subject};

/// A board or a list of points, ready for one pass.
///
/// Open a file or a stream, whose format is told from its content, or convert a [`Board`],
/// [`Points`] or a [`Generator`] with `into`.
pub struct Input<'a> {
    pub(crate) name: String,
    pub(crate) cells: Cells<'a>,
    pub(crate) notes: Notes,
    pub(crate) files: FilesRead,
    pub(crate) opened: Instant,
    /// The grid of points that were put into cells of some size.
    pub(crate) points_geo: Option<GeoTags>,
    pub(crate) extent: Extent,
    pub(crate) is_json: bool,
    pub(crate) rle: Option<RleHeader>,
    /// Whether set and empty were swapped as it was read.
    pub(crate) is_inverted: bool,
}

pub(crate) enum Cells<'a> {
    Board(Cow<'a, Board>),
    Raster(Raster<'a>),
    Generator(Generator),
    Points(PointList),
}

impl<'a> Input<'a> {
    /// Opens a file. Its header is read now; so is all of a format that cannot stream.
    ///
    /// # Errors
    /// If it cannot be read, or is no board or list of points.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let files = FilesRead::default();
        // Only a regular file is opened a second time: a pipe would wait for its other end.
        if let Some(Ok(handle)) = path.is_file().then(|| Handle::from_path(path)) {
            files.add_open(path, handle);
        }
        Self::decode(Stream::file(path)?, path.display().to_string(), files, options)
    }

    /// Opens standard input.
    ///
    /// # Errors
    /// As for [`Self::open`].
    pub fn stdin(options: &ReadOptions) -> Result<Self> {
        let (name, files) = ("standard input", FilesRead::default());
        if let Ok(handle) = Handle::stdin() {
            files.add_open(Path::new(name), handle);
        }
        Self::decode(Stream::stdin(), name.to_owned(), files, options)
    }

    /// Opens any reader. `name` is what messages and titles call it.
    ///
    /// # Errors
    /// As for [`Self::open`].
    pub fn from_reader(
        reader: impl Read + Send + 'a,
        name: &str,
        options: &ReadOptions,
    ) -> Result<Self> {
        Self::decode(Stream::reader(reader), name.to_owned(), FilesRead::default(), options)
    }

    /// A generated board, for a caller that has [`ReadOptions`] in hand. Of those, it takes only
    /// [`invert`](ReadOptions::invert).
    ///
    /// # Errors
    /// If they ask for values, points or a band, which such a board does not have.
    pub fn generate(generator: &Generator, options: &ReadOptions) -> Result<Self> {
        let is_points = options.kind == Some(Kind::Points)
            || options.size.is_some()
            || options.cell.is_some()
            || options.columns.is_some();
        if is_points
            || !options.sets.is_empty()
            || options.nodata != Nodata::default()
            || options.band.is_some_and(|band| band > 0)
        {
            return Err(Error::options(message![
                "a generated board has only set and empty cells, so of the input's options it takes just ",
                flag("invert"),
            ]));
        }
        Ok(Self::from(&generator.clone().inverted(options.invert)))
    }

    /// The cells that it covers: a board's from (0, 0), or the points' bounding box.
    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// Whether it is a board or points.
    pub fn kind(&self) -> Kind {
        if matches!(self.cells, Cells::Points(_)) { Kind::Points } else { Kind::Board }
    }

    /// Whether it was written as JSON or as Python's lists.
    pub fn is_json(&self) -> bool {
        self.is_json
    }

    /// The rule under which a pattern in Golly's RLE evolves, which is Life unless its header
    /// names another. Other inputs have none.
    ///
    /// # Errors
    /// If the header names one that is no [`Rule`], or one with `B0`.
    pub fn rule(&self) -> Result<Option<Rule>> {
        let Some(header) = &self.rle else { return Ok(None) };
        Rule::from_golly(header.rule.as_deref().unwrap_or(LIFE))
            .map(Some)
            .map_err(|cause| Error::input(&self.name, format_args!("in its header, {cause}")))
    }

    /// What the input itself says lies beyond it: [`Edge::Wrap`] for a torus in Golly's RLE.
    pub fn edge(&self) -> Option<Edge> {
        self.rle.as_ref()?.edge.filter(|&edge| edge == Edge::Wrap)
    }

    /// Sets what messages and titles call it.
    #[must_use]
    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    pub(crate) fn new(name: &str, cells: Cells<'a>) -> Self {
        let extent = match &cells {
            Cells::Board(board) => Extent::new(0, 0, board.width() as u64, board.height() as u64),
            Cells::Raster(raster) => Extent::new(0, 0, raster.width as u64, raster.height),
            Cells::Generator(generator) => {
                Extent::new(0, 0, generator.size().0 as u64, generator.size().1)
            }
            Cells::Points(list) => list.points.bounds(),
        };
        let (name, notes, opened) = (name.to_owned(), Notes::default(), Instant::now());
        Self {
            name,
            cells,
            notes,
            files: FilesRead::default(),
            opened,
            points_geo: None,
            extent,
            is_json: false,
            rle: None,
            is_inverted: false,
        }
    }

    fn raster(&self) -> Option<&Raster<'a>> {
        if let Cells::Raster(raster) = &self.cells { Some(raster) } else { None }
    }

    pub(crate) fn has_nodata(&self) -> bool {
        self.raster().is_some_and(|raster| raster.has_nodata)
    }

    pub(crate) fn leave_out_nan(&mut self) {
        if let Cells::Raster(raster) = &mut self.cells {
            raster.leave_out_nan();
        }
    }

    /// Readies it for a job that takes shares, which must pass the check once it has run.
    pub(crate) fn for_shares(mut self) -> (Self, Option<ShareCheck>) {
        self.leave_out_nan();
        match self.cells {
            Cells::Raster(raster) if raster.declares_zero => {
                let (check, raster) = ShareCheck::new(raster, self.is_inverted);
                (Self { cells: Cells::Raster(raster), ..self }, Some(check))
            }
            _ => (self, None),
        }
    }

    pub(crate) fn geo(&self) -> Option<&GeoTags> {
        self.raster().and_then(|raster| raster.geo.as_ref()).or(self.points_geo.as_ref())
    }

    /// For each board, the rule that says which cells are set, if the user named one.
    pub(crate) fn rules(&self) -> Vec<Option<String>> {
        match self.raster().map(|raster| &raster.rules[..]) {
            None | Some([]) => vec![None],
            Some(rules) => rules.iter().cloned().map(Some).collect(),
        }
    }

    /// What the outputs are told of one layer.
    pub(crate) fn subject(
        &self,
        quantity: Quantity,
        extent: Extent,
        rule: Option<String>,
        has_nodata: bool,
    ) -> Subject {
        Subject {
            name: self.name.clone(),
            quantity,
            value_type: quantity.value_type(),
            layer_name: String::new(),
            filter: None,
            kind: self.kind(),
            extent,
            has_nodata,
            geo: self.geo().cloned(),
            rule: rule.map(|rule| (rule, self.is_inverted)),
            notes: self.notes.clone(),
        }
    }

    fn decode(
        stream: Stream<'a>,
        name: String,
        files: FilesRead,
        options: &ReadOptions,
    ) -> Result<Self> {
        let opened = Instant::now();
        // Only points take a size.
        let prefer_points = options.prefer_points || options.size.is_some();
        let mut reading = Reading::new(name, options.clone().prefer_points(prefer_points));
        reading.files = files;
        let decoded = decode(stream, &reading)?;
        let cells = match decoded.contents {
            Contents::Raster(raster) => Cells::Raster(raster),
            Contents::Points(points) => Cells::Points(PointList {
                points,
                invert: options.invert,
                has_size: options.size.is_some(),
            }),
        };
        let input = Self {
            notes: reading.notes,
            files: reading.files,
            opened,
            is_json: decoded.is_json,
            points_geo: decoded.points_geo,
            rle: decoded.rle,
            is_inverted: options.invert,
            ..Self::new(&reading.name, cells)
        };
        match options.size {
            Some((width, height)) => input.sized(Extent::new(0, 0, width, height)),
            None => Ok(input),
        }
    }

    fn sized(self, size: Extent) -> Result<Self> {
        let cause = match &self.cells {
            Cells::Points(list) => (list
                .points
                .iter()
                .find(|&point| size.reachable().locate(point).is_none()))
            .map(|[x, y]| {
                let fact = format!("the point ({x}, {y}) is outside the board of {size} that ");
                message![fact, flag("size"), " asks for"]
            }),
            _ if self.extent == size => None,
            _ => Some(message![
                flag("size"), " is for points, and this is a board of ", self.extent;
                flag("region"), " takes a part of one"
            ]),
        };
        match cause {
            Some(cause) => Err(Error::input(&self.name, cause)),
            None => Ok(Self { extent: size.reachable(), ..self }),
        }
    }
}

impl std::fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Input({:?}, {})", self.name, self.extent)
    }
}

impl<'a> From<&'a Board> for Input<'a> {
    fn from(board: &'a Board) -> Self {
        Self::new("board", Cells::Board(Cow::Borrowed(board)))
    }
}

impl From<Board> for Input<'_> {
    fn from(board: Board) -> Self {
        Self::new("board", Cells::Board(Cow::Owned(board)))
    }
}

impl From<Points> for Input<'_> {
    fn from(points: Points) -> Self {
        Self::new("points", Cells::Points(PointList { points, invert: false, has_size: false }))
    }
}

/// The board is made where it is counted, on a GPU too, and is never whole in memory.
impl From<&Generator> for Input<'_> {
    fn from(generator: &Generator) -> Self {
        Self::new("generated board", Cells::Generator(generator.clone()))
    }
}
