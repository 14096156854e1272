//! One file of a mosaic. It is opened when its rows are reached, and closed when they are left.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::Nesting;
use crate::error::Result;
use crate::grid::{BitRows, Raster, bits};
use crate::input::patch::{PerPlane, PlaneRect};
use crate::input::pixels::Sample;
use crate::input::stream::{BLOCK_BYTES, Stream};
use crate::input::{Contents, Decoded, ReadOptions, Reading};
use crate::message::Message;
use crate::units::grouped;

/// An open file's buffers take more than a plane of this size, and a row of a mosaic may have many
/// thousands of files.
const MOST_REST_BYTES: u64 = 16 << 10;

/// Opens a file of any format, which may be another VRT.
pub type OpenFile = fn(Stream<'static>, &Reading) -> Result<Decoded<'static>>;

pub struct SourceFile {
    open_file: OpenFile,
    path: PathBuf,
    reading: Reading,
    open: Option<Box<Open>>,
    /// The last rows of a small file, which was read to its end and closed.
    rest: Option<Rest>,
}

struct Rest {
    columns: Range<usize>,
    rows: Range<u64>,
    cells: PlaneRect,
}

impl Rest {
    fn copy(&self, columns: &Range<usize>, rows: &Range<u64>) -> Option<PlaneRect> {
        let is_held =
            *columns == self.columns && self.rows.start <= rows.start && rows.end <= self.rows.end;
        is_held.then(|| {
            let [first, end] = [rows.start, rows.end].map(|row| (row - self.rows.start) as isize);
            self.cells.map(|plane| {
                let part = plane.view().rows(first..end);
                let mut copy = BitRows::new(part.width(), part.height(), 0);
                copy.inner_mut().copy_from(part);
                copy
            })
        })
    }
}

struct Open {
    raster: Raster<'static>,
    next: u64,
}

/// The width and the height of a file that a mosaic, read in `mosaic`, takes whole.
pub fn size_of_file(open_file: OpenFile, path: &Path, mosaic: &Reading) -> Result<(usize, u64)> {
    mosaic.nesting.size(path, || {
        let file = SourceFile::new(open_file, path, ReadOptions::new(), None, mosaic);
        file.open().map(|open| (open.raster.width, open.raster.height))
    })
}

impl SourceFile {
    pub fn new(
        open_file: OpenFile,
        path: &Path,
        options: ReadOptions,
        mosaic_type: Option<Sample>,
        mosaic: &Reading,
    ) -> Self {
        let name = path.display().to_string().replace(char::is_control, " ");
        let reading = Reading {
            mosaic_type,
            depth: mosaic.depth + 1,
            ..Reading::new(name, options).within(mosaic)
        };
        Self { open_file, path: path.to_owned(), reading, open: None, rest: None }
    }

    fn open(&self) -> Result<Box<Open>> {
        match (self.open_file)(Stream::on_demand(&self.path)?, &self.reading)?.contents {
            Contents::Raster(raster) => Ok(Box::new(Open { raster, next: 0 })),
            Contents::Points(_) => {
                Err(self.reading.fault("holds points, so no mosaic can take it"))
            }
        }
    }

    pub fn close(&mut self) {
        (self.open, self.rest) = (None, None);
    }

    pub fn set_nesting(&mut self, nesting: &Nesting) {
        self.reading.nesting = nesting.clone();
    }

    pub fn take_notes(&self) -> Vec<Message> {
        self.reading.notes.take()
    }

    /// These whole rows with the valid cells' plane too, of which only `columns` are sure to be filled in.
    pub fn read(&mut self, columns: Range<usize>, rows: Range<u64>) -> Result<PlaneRect> {
        if let Some(patch) = self.rest.as_ref().and_then(|rest| rest.copy(&columns, &rows)) {
            return Ok(patch);
        }
        let mut open = self.open.take().map_or_else(|| self.open(), Ok)?;
        let Raster { width, height, .. } = open.raster;
        if columns.end > width || rows.end > height {
            return Err(self.reading.fault(format_args!(
                "is {} × {}, which is less than its mosaic takes from it",
                grouped(width),
                grouped(height)
            )));
        }
        if open.next != rows.start && open.raster.rows.skip_to(rows.start)? {
            open.next = rows.start;
        } else if open.next > rows.start {
            open = self.open()?;
        }
        open.raster.rows.select_columns(columns.clone());
        let step = BLOCK_BYTES.div_ceil(8 * bits::words_for(width)) as u64;
        while open.next < rows.start {
            open.read(step.min(rows.start - open.next), &self.reading)?;
        }
        let patch = open.read(rows.end - rows.start, &self.reading)?;
        let left = height - open.next;
        if left > 0 && left.saturating_mul(8 * bits::words_for(width) as u64) <= MOST_REST_BYTES {
            let cells = open.read(left, &self.reading)?;
            self.rest = Some(Rest { columns, rows: rows.end..height, cells });
        }
        self.open = (open.next < height).then_some(open);
        Ok(patch)
    }
}

impl Open {
    fn read(&mut self, count: u64, reading: &Reading) -> Result<PlaneRect> {
        let planes = PerPlane::new(self.raster.rules.len(), true);
        let mut patch = PlaneRect::empty(self.raster.width, count as usize, &planes)
            .map_err(|cause| reading.failed(&cause))?;
        let PerPlane { mut boards, mut valid } = patch.rows_mut(0..count as usize);
        if let Some(all_valid) = valid.take_if(|_| !self.raster.has_nodata) {
            all_valid.into_rows().for_each(|row| row.fill(!0));
        }
        self.raster.rows.read_boards(&mut boards, valid)?;
        self.next += count;
        if self.next == self.raster.height {
            self.raster.rows.finish()?;
        }
        Ok(patch)
    }
}
