//! A window that is given as a board.

use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, de};

use crate::error::{Error, Result};
use crate::files_read::FilesRead;
use crate::grid::{Board, Footprint, Kind, RowSpan, Window};
use crate::input::{InputCells, InputStream, OpenedInput, ReadOptions};

const MAX_SIDE: u128 = 2 * Window::MAX_RADIUS as u128 + 1;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(into = "Stored")]
pub struct DrawnWindow {
    /// The file that it was read from.
    pub path: Option<String>,
    pub footprint: Footprint,
}

/// In JSON it is a file's name, or its spans as `[dy, start, end]`, so that no file is read twice.
#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a file's name, or an object with spans")]
enum Stored {
    Path(String),
    Spans { path: Option<String>, spans: Vec<[i16; 3]> },
}

impl DrawnWindow {
    pub fn read(path: &str) -> Result<Self> {
        let stream = InputStream::file(Path::new(path))?;
        let options = ReadOptions::new().kind(Kind::Board);
        let input = OpenedInput::decode(stream, path.to_owned(), FilesRead::default(), &options)?;
        check_sides(path, input.info.extent.width, input.info.extent.height)?;
        let InputCells::Raster(raster) = input.cells else {
            unreachable!("it was read as a board")
        };
        Ok(Self { path: Some(path.to_owned()), ..Self::new(path, &Board::from_raster(raster)?)? })
    }

    pub fn new(name: &str, board: &Board) -> Result<Self> {
        check_sides(name, board.width() as u128, board.height() as u128)?;
        match Footprint::drawn(board) {
            footprint if footprint.cells() == 0 => {
                Err(Error::input(name, "has no set cell, so it is no window"))
            }
            footprint => Ok(Self { path: None, footprint }),
        }
    }

    fn of_spans(path: Option<String>, spans: &[[i16; 3]]) -> Result<Self> {
        let max = Window::MAX_RADIUS as i16;
        let is_within = |&[dy, start, end]: &[i16; 3]| {
            (-max..=max).contains(&dy) && -max <= start && start < end && end <= max + 1
        };
        let is_in_order = spans.is_sorted_by(|a, b| (a[0], a[2]) <= (b[0], b[1]));
        if spans.is_empty() || !spans.iter().all(is_within) || !is_in_order {
            return Err(Error::options("a window's spans must be in order, within 1000 cells"));
        }
        let spans = spans.iter().map(|&[dy, start, end]| RowSpan { dy, start, end });
        Ok(Self { path, footprint: Footprint::from_ranges(spans) })
    }
}

fn check_sides(name: &str, width: u128, height: u128) -> Result<()> {
    if [width, height].iter().all(|&side| side % 2 == 1 && side <= MAX_SIDE) {
        return Ok(());
    }
    let cause =
        format!("is {width} × {height}, but a window's sides must be odd, and at most 2,001");
    Err(Error::input(name, cause))
}

impl From<DrawnWindow> for Stored {
    fn from(DrawnWindow { path, footprint }: DrawnWindow) -> Self {
        let spans = footprint.spans().iter().map(|span| [span.dy, span.start, span.end]);
        Self::Spans { path, spans: spans.collect() }
    }
}

impl<'de> Deserialize<'de> for DrawnWindow {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Stored::deserialize(deserializer)? {
            Stored::Path(path) => Self::read(&path),
            Stored::Spans { path, spans } => Self::of_spans(path, &spans),
        }
        .map_err(de::Error::custom)
    }
}
