//! An input that gives any rectangle, again and again, to several sweeps at once.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use crate::error::{Error, Result};
use crate::generate::Generator;
use crate::grid::{Board, Edge, Extent, Raster, RowSource, RowsMut};
use crate::input::put_aside;
use crate::output::Quantity;
use crate::pipeline::{Cells, Input, PointList};
use crate::workers::lock;

pub struct ViewedBoard {
    name: String,
    extent: Extent,
    kept: Kept,
    /// The file that it was read from, as that was then.
    file: Option<(PathBuf, Stamp)>,
}

enum Kept {
    Raster(Arc<Mutex<Reader>>),
    Generator(Generator),
    Points(PointList),
}

/// A file's length, and the time of its last change.
type Stamp = (u64, Option<SystemTime>);

fn stamp(path: &Path) -> std::io::Result<Stamp> {
    fs::metadata(path).map(|file| (file.len(), file.modified().ok()))
}

impl ViewedBoard {
    pub fn new(input: Input<'static>) -> Self {
        let Input { name, cells, files, extent, .. } = input;
        let shared =
            |raster| Kept::Raster(Arc::new(Mutex::new(Reader { raster, last_user: None })));
        let kept = match cells {
            Cells::Board(board) => shared(Board::raster(board)),
            Cells::Raster(raster) => shared(raster),
            Cells::Generator(generator) => Kept::Generator(generator),
            Cells::Points(list) => Kept::Points(list),
        };
        let path = PathBuf::from(&name);
        let is_file = files.has_open(&path);
        let file = stamp(&path).ok().filter(|_| is_file).map(|stamp| (path, stamp));
        Self { name, extent, kept, file }
    }

    /// Fails if the file is not the one that was opened, so that no view mixes two of them.
    pub fn check(&self) -> Result<()> {
        let Some((path, opened)) = &self.file else { return Ok(()) };
        let cause = match stamp(path) {
            Ok(now) if now == *opened => return Ok(()),
            Ok(_) => "has changed since it was opened; start the viewer again to see it".to_owned(),
            Err(cause) => format!("is no longer there: {cause}"),
        };
        Err(Error::input(&self.name, cause))
    }

    /// Puts aside, as bits, a board that cannot seek. `progress` is told the share that is done.
    pub fn prepare(&self, progress: impl Fn(f64)) -> Result<()> {
        let Kept::Raster(reader) = &self.kept else { return Ok(()) };
        let raster = &mut lock(reader).raster;
        if raster.rows.skip_to(0)? { Ok(()) } else { put_aside(raster, progress) }
    }

    /// An input for one sweep of this quantity over this region.
    pub fn input(&self, quantity: Quantity, region: Extent) -> Input<'static> {
        let cells = match &self.kept {
            Kept::Raster(reader) => Cells::Raster(Cursor::raster(reader)),
            Kept::Generator(generator) => Cells::Generator(generator.clone()),
            Kept::Points(list) => {
                let near = match quantity {
                    Quantity::Counts(window) if matches!(window.edge, Edge::Wrap | Edge::WrapX) => {
                        self.extent
                    }
                    Quantity::Counts(window) => region.grown(window.radius),
                    _ => region.grown(1),
                };
                let points =
                    list.points.iter().filter(|&point| near.locate(point).is_some()).collect();
                Cells::Points(PointList { points, ..*list })
            }
        };
        Input { extent: self.extent, ..Input::new(&self.name, cells) }
    }
}

struct Reader {
    raster: Raster<'static>,
    /// The cursor whose row and columns the raster is set to.
    last_user: Option<u64>,
}

/// One sweep's place in the shared reader.
struct Cursor {
    reader: Arc<Mutex<Reader>>,
    /// Changes whenever the place jumps.
    id: u64,
    row: u64,
    columns: Range<usize>,
}

fn fresh_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Cursor {
    fn raster(reader: &Arc<Mutex<Reader>>) -> Raster<'static> {
        let Raster { width, height, has_nodata, ref geo, ref rules, .. } = lock(reader).raster;
        let cursor = Self { reader: Arc::clone(reader), id: fresh_id(), row: 0, columns: 0..width };
        let (geo, rules) = (geo.clone(), rules.clone());
        Raster { has_nodata, geo, rules, ..Raster::plain(width, height, cursor) }
    }
}

impl RowSource for Cursor {
    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        let cells = boards[0].reborrow();
        let Reader { raster, last_user } = &mut *lock(&self.reader);
        if last_user.take() != Some(self.id) {
            raster.rows.select_columns(self.columns.clone());
            raster.rows.skip_to(self.row)?;
        }
        self.row += cells.height() as u64;
        raster.rows.read(cells, valid)?;
        *last_user = Some(self.id);
        Ok(())
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        (self.row, self.id) = (row, fresh_id());
        Ok(true)
    }

    fn select_columns(&mut self, columns: Range<usize>) {
        (self.columns, self.id) = (columns, fresh_id());
    }
}
