//! One file of a mosaic, which is open only while its rows are being read.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::grid::{PerPlane, PlaneRect, Raster, RasterReader, Targets, bits};
use crate::input::cells::Sample;
use crate::input::io::{InputStream, memory};
use crate::input::{Contents, Decoded, ReadOptions, Reading};
use crate::units::grouped;
use crate::workers::lock;

/// If a file's remaining rows take less than this in each plane, they are buffered and the file is
/// closed. That uses less memory, and a row of a mosaic may have thousands of files.
const MAX_TAIL_BYTES: u64 = 16 << 10;

/// Opens a file of any format, which may be another VRT.
pub type OpenFile = fn(InputStream<'static>, &Reading) -> Result<Decoded<'static>>;

pub struct SourceFile {
    open_file: OpenFile,
    path: PathBuf,
    pub reading: Reading,
    open: Option<Box<RasterReader<'static>>>,
    tail: Option<BufferedTail>,
}

struct BufferedTail {
    columns: Range<usize>,
    rows: Range<u64>,
    cells: PlaneRect,
}

/// Returns a file's width and height, opening each file only once.
pub fn size_of_file(open_file: OpenFile, path: &Path, mosaic: &Reading) -> Result<(usize, u64)> {
    let key = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    if let Some(&size) = lock(&mosaic.nesting.sizes).get(&key) {
        return Ok(size);
    }
    let file = SourceFile::new(open_file, path, ReadOptions::new(), None, mosaic);
    let Raster { width, height, .. } = file.open()?.raster;
    lock(&mosaic.nesting.sizes).insert(key, (width, height));
    Ok((width, height))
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
            ..Reading::new(name, options).nested_in(mosaic)
        };
        Self { open_file, path: path.to_owned(), reading, open: None, tail: None }
    }

    fn open(&self) -> Result<Box<RasterReader<'static>>> {
        match (self.open_file)(InputStream::on_demand(&self.path)?, &self.reading)?.contents {
            Contents::Raster(raster) => Ok(Box::new(RasterReader::new(raster))),
            Contents::Points(_) => {
                Err(self.reading.error("holds points, so no mosaic can take it"))
            }
        }
    }

    pub fn close(&mut self) {
        self.open = None;
        self.tail = None;
    }

    /// Reads whole rows, including the valid plane. Only `columns` are sure to be filled in.
    pub fn read(&mut self, columns: Range<usize>, rows: Range<u64>) -> Result<PlaneRect> {
        if let Some(tail) = &self.tail
            && tail.columns == columns
            && tail.rows.start <= rows.start
            && rows.end <= tail.rows.end
        {
            let width = tail.cells.boards[0].view().width();
            return self.filled(width, &rows, |targets| {
                targets.copy_from(&tail.cells.views(), rows.start - tail.rows.start);
                Ok(())
            });
        }
        let mut open = self.open.take().map_or_else(|| self.open(), Ok)?;
        let Raster { width, height, .. } = open.raster;
        if columns.end > width || rows.end > height {
            return Err(self.reading.error(format_args!(
                "is {} × {}, which is less than its mosaic takes from it",
                grouped(width),
                grouped(height)
            )));
        }
        if open.next > rows.start && !open.raster.rows.can_seek() {
            open = self.open()?;
        }
        open.raster.rows.select_columns(columns.clone());
        let rect = self.filled(width, &rows, |targets| open.read(rows.start, targets))?;
        let rest = rows.end..height;
        let rest_bytes = (height - rows.end).saturating_mul(8 * bits::words_for(width) as u64);
        if (1..=MAX_TAIL_BYTES).contains(&rest_bytes) {
            let cells = self.filled(width, &rest, |targets| open.read(rest.start, targets))?;
            self.tail = Some(BufferedTail { columns, rows: rest, cells });
        }
        self.open = (open.next < height).then_some(open);
        Ok(rect)
    }

    /// Allocates every plane for `rows`, and calls `fill` on them.
    fn filled(
        &self,
        width: usize,
        rows: &Range<u64>,
        fill: impl FnOnce(Targets<'_>) -> Result<()>,
    ) -> Result<PlaneRect> {
        let height = (rows.end - rows.start) as usize;
        let planes = PerPlane::new(self.reading.options.sets.len(), true);
        let mut rect = self.reading.check_io(memory::planes(width, height, &planes))?;
        fill(rect.rows_mut(0..height))?;
        Ok(rect)
    }
}
