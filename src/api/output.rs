//! What a sweep writes.

use std::path::Path;

use crate::error::{Error, Result};
use crate::files_read::FilesRead;
use crate::grid::{Component, Length, Requested, Values};
use crate::heatmap::{Heatmap, TileFolder, figure_sink, palette, tiles_sink};
use crate::job::{Demand, LayerInfo, Summary};
use crate::message::{flag, message};
use crate::output::{
    CallbackSink, ComponentCallback, Destination, Format, ResultBand, Sink, block_sink, block_size,
    check_distinct_files, component_list_sink, grid_sink, list_sink,
};
use crate::schedule::{Render, Sinks};

/// Something that a [`Sweep`](crate::Sweep) writes. One pass can write any number of outputs.
///
/// ```
/// use bitsweep::{Board, Destination, Format, Output, Sweep};
///
/// let mut grid = Vec::new();
/// let mut list = Vec::new();
/// let outputs = [
///     Output::grid(Destination::writer(&mut grid, "grid"), Format::Csv),
///     Output::list(Destination::writer(&mut list, "list")),
/// ];
/// Sweep::squares().run(&Board::from_rows(&[[false, true, true]; 2])?, outputs)?;
/// assert_eq!(grid, b"0,1,1\n0,1,1\n");
/// assert_eq!(list, b"x,y\n1,0\n");
/// # Ok::<(), bitsweep::Error>(())
/// ```
pub struct Output<'a> {
    kind: OutputKind<'a>,
    style: Heatmap,
    block: Option<Length>,
}

enum OutputKind<'a> {
    Grid(Destination<'a>, Format),
    List(Destination<'a>),
    Heatmap(Destination<'a>),
    Tiles(TileFolder),
    Sink(Box<dyn Sink + 'a>),
    Summary(Destination<'a>, Render<'a>),
}

/// A band of a grid's rows. [`Output::rows`] streams these, so the grid need not fit in memory.
///
/// ```
/// use bitsweep::{Board, Output, Rows, Sweep, Values};
///
/// let mut row_maxima = Vec::new();
/// let output = Output::rows(|Rows { values, width, .. }| {
///     let Values::U8(corners) = values else { unreachable!() };
///     row_maxima.extend(corners.chunks(width).filter_map(|row| row.iter().copied().max()));
/// });
/// Sweep::squares().run(&Board::from_rows(&[[true; 3]; 3])?, [output])?;
/// assert_eq!(row_maxima, [2, 4, 2]);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Rows<'a> {
    /// The index of the first row in the grid.
    pub top: u64,
    /// The index of the layer. Each band is delivered once for each layer, in order.
    pub layer: usize,
    /// The number of values in a row.
    pub width: usize,
    /// The values, row by row.
    pub values: Values<'a>,
}

impl<'a> Output<'a> {
    /// Every cell's value, as a file of this format.
    pub fn grid(destination: Destination<'a>, format: Format) -> Self {
        Self::new(OutputKind::Grid(destination, format))
    }

    /// A CSV list: the minimum x and y of each unit square, or each [`Component`].
    pub fn list(destination: Destination<'a>) -> Self {
        Self::new(OutputKind::List(destination))
    }

    /// A figure, as PNG unless its style says otherwise. A sweep draws at most one.
    pub fn heatmap(destination: Destination<'a>) -> Self {
        Self::new(OutputKind::Heatmap(destination))
    }

    /// A folder of Deep Zoom tiles, with a page that shows them.
    ///
    /// # Errors
    /// If the folder cannot be written, or holds other files.
    pub fn tiles(folder: impl AsRef<Path>) -> Result<Self> {
        Ok(Self::new(OutputKind::Tiles(TileFolder::create(folder.as_ref())?)))
    }

    /// Every cell's value, passed to `receive` one band at a time, from the top.
    pub fn rows(mut receive: impl FnMut(Rows<'_>) + Send + 'a) -> Self {
        let requested = Requested { values: true, ..Requested::default() };
        let accept = move |&ResultBand { top, layer, cells, values, .. }: &ResultBand<'_>| {
            receive(Rows { top, layer, width: cells.width(), values });
        };
        Self::sink(Box::new(CallbackSink(requested, accept)))
    }

    /// The connected components, passed to `receive` some at a time, in the order of their labels.
    pub fn components(receive: impl FnMut(&[Component]) + Send + 'a) -> Self {
        Self::sink(Box::new(ComponentCallback(receive)))
    }

    /// The run's summary, formatted by `render`. It is written before any file is renamed into
    /// place, so a failure to write it leaves existing files unchanged.
    pub(crate) fn summary(
        destination: Destination<'a>,
        render: impl FnOnce(&Summary) -> String + Send + 'a,
    ) -> Self {
        Self::new(OutputKind::Summary(destination, Box::new(render)))
    }

    pub(crate) fn sink(sink: Box<dyn Sink + 'a>) -> Self {
        Self::new(OutputKind::Sink(sink))
    }

    /// Sets the look of a figure or of tiles, the palette of a PNG grid, or the reduction of
    /// [blocks](Self::block).
    #[must_use]
    pub fn style(self, style: &Heatmap) -> Self {
        Self { style: style.clone(), ..self }
    }

    /// Makes a grid coarser: one `f32` for each block with this side. That is the mean of its
    /// cells, or the [style](Self::style)'s reduction, or NaN if no cell has data. Blocks start at
    /// the first cell, so those at the far edges may be smaller.
    ///
    /// # Errors
    /// If `side` is 0, or the output is not a [`Self::grid`].
    pub fn block(self, side: impl Into<Length>) -> Result<Self> {
        let side = side.into();
        match self.kind {
            _ if side.in_metres() == 0.0 => {
                Err(Error::options(message![flag("block"), " must be at least 1 cell"]))
            }
            OutputKind::Grid(..) => Ok(Self { block: Some(side), ..self }),
            _ => Err(Error::options("only a grid has blocks")),
        }
    }

    fn new(kind: OutputKind<'a>) -> Self {
        Self { kind, style: Heatmap::default(), block: None }
    }

    pub(super) fn demand(&self) -> Demand {
        match &self.kind {
            OutputKind::Tiles(_) => Demand::Tiles,
            OutputKind::Grid(..) => Demand::Grid,
            OutputKind::Sink(sink) if sink.requested().values => Demand::Grid,
            _ => Demand::Totals,
        }
    }

    fn destination(&self) -> Option<&Destination<'a>> {
        match &self.kind {
            OutputKind::Grid(destination, _)
            | OutputKind::List(destination)
            | OutputKind::Summary(destination, _)
            | OutputKind::Heatmap(destination) => Some(destination),
            OutputKind::Tiles(_) | OutputKind::Sink(_) => None,
        }
    }

    /// Creates the output's sink for these layers, and adds it to `sinks`.
    pub(super) fn add_to(self, sinks: &mut Sinks<'a>, layers: &[LayerInfo]) -> Result<()> {
        let Self { kind, style, block } = self;
        style.check()?;
        let is_picture =
            block.is_some() || matches!(kind, OutputKind::Heatmap(_) | OutputKind::Tiles(_));
        let pictured =
            is_picture.then(|| Vec::from_iter(layers.iter().map(LayerInfo::for_pictures)));
        let layers = pictured.as_deref().unwrap_or(layers);
        let layer = &layers[0];
        let style = style.for_quantity(layer.quantity);
        let sink = match kind {
            OutputKind::Grid(destination, format) => {
                let palette = palette(&style, layer);
                let grid = |layers: &[LayerInfo]| grid_sink(format, destination, layers, &palette);
                match block {
                    Some(side) => block_sink(block_size(side, layer)?, style.reduce, layers, grid),
                    None => grid(layers),
                }
            }
            OutputKind::List(destination) if layer.quantity.has_squares => {
                list_sink(destination, layer)
            }
            OutputKind::List(destination) if layer.quantity.is_size => {
                component_list_sink(destination, layer)
            }
            OutputKind::List(_) => Err(Error::options("only squares and components can be listed")),
            OutputKind::Heatmap(destination) => figure_sink(&style, destination, layers),
            OutputKind::Tiles(folder) if layers.len() > 1 => Err(Error::options(format_args!(
                "{}: tiles show one layer, and this run has {}; a figure shows them all",
                folder.path().display(),
                layers.len()
            ))),
            OutputKind::Tiles(folder) => tiles_sink(&style, folder, layer),
            OutputKind::Sink(sink) if sink.requested().components && !layer.quantity.is_size => {
                Err(Error::options("only a sweep of components has components"))
            }
            OutputKind::Sink(sink) => Ok(sink),
            OutputKind::Summary(destination, render) => {
                sinks.add_summary(destination, render);
                return Ok(());
            }
        };
        sinks.add(sink?);
        Ok(())
    }
}

impl std::fmt::Debug for Output<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Output").field(&self.destination().map(Destination::name)).finish()
    }
}

/// Refuses outputs that would overwrite each other, or an input file that is already known.
pub(super) fn check_apart(outputs: &[Output<'_>], input: &FilesRead) -> Result<()> {
    if outputs.iter().filter(|output| matches!(output.kind, OutputKind::Heatmap(_))).count() > 1 {
        return Err(Error::options("one pass draws one figure"));
    }
    let files = || outputs.iter().filter_map(Output::destination);
    for output in outputs {
        let OutputKind::Tiles(folder) = &output.kind else { continue };
        if let Some(file) = files().find(|file| file.lies_in(folder.path())) {
            return Err(Error::options(format_args!(
                "{}: the folder of tiles, {}, can hold no other output; put this one elsewhere",
                file.name(),
                folder.path().display()
            )));
        }
    }
    check_distinct_files(files(), input)
}
