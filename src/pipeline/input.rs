//! What a sweep reads.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;
use std::time::Instant;

use crate::error::{Error, Result};
use crate::generate::Generator;
use crate::grid::{Board, Extent, GeoTags, Kind, Points, Raster};
use crate::input::{Contents, Nodata, ReadOptions, Reading, Stream, decode};
use crate::notes::Notes;
use crate::output::Place;

/// A board or a list of points, ready for one pass.
///
/// Open a file or a stream, whose format is told from its content, or convert a [`Board`],
/// [`Points`] or a [`Generator`] with `into`.
pub struct Input<'a> {
    pub(crate) name: String,
    pub(crate) cells: Cells<'a>,
    pub(crate) notes: Notes,
    pub(crate) place: Option<Place>,
    pub(crate) opened: Instant,
    /// The grid of points that were put into cells of some size.
    pub(crate) points_geo: Option<GeoTags>,
    pub(crate) extent: Extent,
    pub(crate) is_json: bool,
    pub(crate) is_inverted: bool,
}

pub(crate) enum Cells<'a> {
    Board(Cow<'a, Board>),
    Raster(Raster<'a>),
    Points { points: Points, invert: bool, has_size: bool },
}

impl<'a> Input<'a> {
    /// Opens a file. Its header is read now; so is all of a format that cannot stream.
    ///
    /// # Errors
    /// If it cannot be read, or is no board or list of points.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        let input = Self::decode(Stream::file(path)?, path.display().to_string(), options)?;
        Ok(Self { place: Place::of(path), ..input })
    }

    /// Opens standard input.
    ///
    /// # Errors
    /// As for [`Self::open`].
    pub fn stdin(options: &ReadOptions) -> Result<Self> {
        let input = Self::decode(Stream::stdin(), "standard input".to_owned(), options)?;
        Ok(Self { place: Place::stdin(), ..input })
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
        Self::decode(Stream::reader(reader), name.to_owned(), options)
    }

    /// The cells that it covers: a board's from (0, 0), or the points' bounding box.
    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// Whether it is a board or points.
    pub fn kind(&self) -> Kind {
        if matches!(self.cells, Cells::Points { .. }) { Kind::Points } else { Kind::Board }
    }

    /// Whether it was written as JSON or as Python's lists.
    pub fn is_json(&self) -> bool {
        self.is_json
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
            Cells::Points { points, .. } => points.bounds(),
        };
        let (name, notes, opened) = (name.to_owned(), Notes::default(), Instant::now());
        Self {
            name,
            cells,
            notes,
            place: None,
            opened,
            points_geo: None,
            extent,
            is_json: false,
            is_inverted: false,
        }
    }

    fn decode(stream: Stream<'a>, name: String, options: &ReadOptions) -> Result<Self> {
        let opened = Instant::now();
        // Only points take a size.
        let prefer_points = options.prefer_points || options.size.is_some();
        let reading = Reading::new(name, options.clone().prefer_points(prefer_points));
        let decoded = decode(stream, &reading)?;
        let has_value_rules = !options.sets.is_empty() || options.nodata != Nodata::default();
        if has_value_rules && matches!(decoded.contents, Contents::Points(_)) {
            reading.note("holds points, which have no values, so --set and --nodata change nothing; for a board, use --as board");
        }
        let cells = match decoded.contents {
            Contents::Raster(raster) => Cells::Raster(raster),
            Contents::Points(points) => {
                Cells::Points { points, invert: options.invert, has_size: options.size.is_some() }
            }
        };
        let input = Self {
            notes: reading.notes,
            opened,
            is_json: decoded.is_json,
            is_inverted: options.invert,
            points_geo: decoded.points_geo,
            ..Self::new(&reading.name, cells)
        };
        match options.size {
            Some((width, height)) => input.sized(Extent::new(0, 0, width, height)),
            None => Ok(input),
        }
    }

    fn sized(self, size: Extent) -> Result<Self> {
        let cause = match &self.cells {
            Cells::Points { points, .. } => (points
                .iter()
                .find(|&point| size.reachable().locate(point).is_none()))
            .map(|[x, y]| {
                format!("the point ({x}, {y}) is outside the board of {size} that --size asks for")
            }),
            _ if self.extent == size => None,
            _ => Some(format!(
                "--size is for points, and this is a board of {}; --region takes a part of one",
                self.extent
            )),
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
        Self::new("points", Cells::Points { points, invert: false, has_size: false })
    }
}

/// The board is made as it is read, and is never whole in memory.
impl From<&Generator> for Input<'_> {
    fn from(generator: &Generator) -> Self {
        Self::new("generated board", Cells::Raster(generator.raster()))
    }
}
