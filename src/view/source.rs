//! Shares one input among concurrent sweeps, each of which reads a rectangle of it.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::api::Input;
use crate::error::{Error, Result};
use crate::files_read::FileVersion;
use crate::generate::Generator;
use crate::grid::{Board, Extent, Raster, RowSource, Targets};
use crate::input::{InputCells, InputInfo, OpenedInput, PointInput, make_seekable};
use crate::job::Operation;
use crate::workers::lock;

pub struct ViewedBoard {
    pub info: InputInfo,
    cells: SharedCells,
    /// The input file, if any, and its version when it was opened.
    file: Option<(PathBuf, FileVersion)>,
}

enum SharedCells {
    Raster(Arc<Mutex<Raster<'static>>>),
    Generator(Generator),
    Points(PointInput),
}

impl ViewedBoard {
    pub fn new(input: OpenedInput<'static>) -> Self {
        let OpenedInput { info, cells, files, .. } = input;
        let shared = |raster| SharedCells::Raster(Arc::new(Mutex::new(raster)));
        let cells = match cells {
            InputCells::Board(board) => shared(Board::raster(board)),
            InputCells::Raster(raster) => shared(raster),
            InputCells::Generator(generator) => SharedCells::Generator(generator),
            InputCells::Points(list) => SharedCells::Points(list),
        };
        let path = PathBuf::from(&info.name);
        let version = FileVersion::of(fs::metadata(&path)).filter(|_| files.has_open(&path));
        Self { info, cells, file: version.map(|version| (path, version)) }
    }

    /// Fails if the file has changed, so that no view mixes two versions.
    pub fn check(&self) -> Result<()> {
        let Some((path, opened)) = &self.file else { return Ok(()) };
        let cause = match fs::metadata(path).map(|now| FileVersion::of(Ok(now))) {
            Ok(Some(now)) if now == *opened => return Ok(()),
            Ok(_) => "has changed since it was opened; start the viewer again to see it".to_owned(),
            Err(cause) => format!("is no longer there: {cause}"),
        };
        Err(Error::input(&self.info.name, cause))
    }

    /// Buffers a board that cannot seek in a temporary file. `progress` gets the fraction done.
    pub fn prepare(&self, progress: impl Fn(f64)) -> Result<()> {
        let SharedCells::Raster(reader) = &self.cells else { return Ok(()) };
        let raster = &mut *lock(reader);
        if raster.rows.can_seek() {
            return Ok(());
        }
        make_seekable(raster, |fraction| {
            progress(fraction);
            Ok(())
        })
    }

    /// An input for one sweep of this operation over this region.
    pub fn input(&self, operation: &Operation, region: Extent) -> Input<'static> {
        let cells = match &self.cells {
            SharedCells::Raster(reader) => InputCells::Raster(Cursor::raster(reader)),
            SharedCells::Generator(generator) => InputCells::Generator(generator.clone()),
            SharedCells::Points(list) => {
                let properties = operation.properties();
                let wraps = properties.edge.wraps_columns();
                let near = if wraps { self.info.extent } else { region.grown(properties.reach) };
                InputCells::Points(PointInput { points: list.points.within(near), ..*list })
            }
        };
        let mut input = OpenedInput::new(&self.info.name, cells);
        input.info.extent = self.info.extent;
        input.info.geo.clone_from(&self.info.geo);
        input.info.density.clone_from(&self.info.density);
        Input(input)
    }
}

/// One sweep's selection of columns in the shared raster.
struct Cursor {
    reader: Arc<Mutex<Raster<'static>>>,
    columns: Range<usize>,
}

impl Cursor {
    fn raster(reader: &Arc<Mutex<Raster<'static>>>) -> Raster<'static> {
        let Raster { width, height, has_nodata, ref geo, ref rules, .. } = *lock(reader);
        let cursor = Self { reader: Arc::clone(reader), columns: 0..width };
        let plain = Raster::plain(width, height, cursor);
        Raster { has_nodata, geo: geo.clone(), rules: rules.clone(), ..plain }
    }
}

impl RowSource for Cursor {
    fn read(&mut self, top: u64, targets: Targets<'_>) -> Result<()> {
        let rows = &mut lock(&self.reader).rows;
        rows.select_columns(self.columns.clone());
        rows.read(top, targets)
    }

    fn select_columns(&mut self, columns: Range<usize>) {
        self.columns = columns;
    }
}
