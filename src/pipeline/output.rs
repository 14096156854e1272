//! What a sweep writes.

use std::path::Path;

use super::Summary;
use super::points::Demand;
use crate::error::{Error, Result};
use crate::files_read::FilesRead;
use crate::grid::{BlockSize, Length, RleHeader, Values, Wants};
use crate::heatmap::{Heatmap, TileFolder, figure_sink, palette, tiles_sink};
use crate::message::{flag, message};
use crate::output::{
    Destination, Finished, Format, Quantity, Sink, Slab, Subject, block_sink, grid_sink, list_sink,
};

/// One product of a [`Sweep`](crate::Sweep). Any number of them are made in the same pass.
pub struct Output<'a> {
    product: Product<'a>,
    style: Heatmap,
    block: Option<Length>,
}

enum Product<'a> {
    Grid(Destination<'a>, Format),
    List(Destination<'a>),
    Heatmap(Destination<'a>),
    Tiles(TileFolder),
    Sink(Box<dyn Sink + 'a>),
    Summary(Destination<'a>, Render<'a>),
}

pub(super) type Render<'a> = Box<dyn FnOnce(&Summary) -> String + Send + 'a>;

/// An output that is ready for the run.
pub(super) enum Ready<'a> {
    Sink(Box<dyn Sink + 'a>),
    Summary(Box<Destination<'a>>, Render<'a>),
}

/// Some whole rows of a grid, as [`Output::rows`] hands them over.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Rows<'a> {
    /// The number of the first, from the top of the grid.
    pub top: u64,
    /// Which layer they are of, from 0. The same rows come for each layer in turn.
    pub layer: usize,
    /// The values in each.
    pub width: usize,
    /// Their values.
    pub values: Values<'a>,
}

impl<'a> Output<'a> {
    /// Every cell's value, as a file of this format.
    pub fn grid(destination: Destination<'a>, format: Format) -> Self {
        Self::new(Product::Grid(destination, format))
    }

    /// Each unit square's least corner, as CSV under the header `x,y`.
    pub fn list(destination: Destination<'a>) -> Self {
        Self::new(Product::List(destination))
    }

    /// A figure, as PNG unless its style says otherwise. A sweep draws at most one.
    pub fn heatmap(destination: Destination<'a>) -> Self {
        Self::new(Product::Heatmap(destination))
    }

    /// A folder of Deep Zoom tiles, with a page that shows them.
    ///
    /// # Errors
    /// If the folder cannot be written, or holds other files.
    pub fn tiles(folder: impl AsRef<Path>) -> Result<Self> {
        Ok(Self::new(Product::Tiles(TileFolder::create(folder.as_ref())?)))
    }

    /// Every cell's value, handed to `receive` a band of rows at a time, top first.
    pub fn rows(receive: impl FnMut(Rows<'_>) + Send + 'a) -> Self {
        Self::sink(Box::new(RowsSink(Box::new(receive))))
    }

    /// The text that `render` makes of the run's summary. It is written before any file is put in
    /// place, so a failure to write it leaves earlier files as they were.
    pub fn summary(
        destination: Destination<'a>,
        render: impl FnOnce(&Summary) -> String + Send + 'a,
    ) -> Self {
        Self::new(Product::Summary(destination, Box::new(render)))
    }

    /// Whatever a sink of the crate's own makes of the results.
    pub(crate) fn sink(sink: Box<dyn Sink + 'a>) -> Self {
        Self::new(Product::Sink(sink))
    }

    /// Sets the look of a figure or of tiles, the palette of a PNG grid, or the reduction of
    /// [blocks](Self::block).
    #[must_use]
    pub fn style(self, style: &Heatmap) -> Self {
        Self { style: style.clone(), ..self }
    }

    /// Makes a grid coarser: one `f32` for each block with this side. It is their mean, or
    /// what the [style](Self::style) reduces them by, and NaN if none has data. Blocks start at the
    /// first cell, so the last may be smaller.
    ///
    /// # Errors
    /// If it is 0, or the output is no [`Self::grid`].
    pub fn block(self, side: impl Into<Length>) -> Result<Self> {
        let side = side.into();
        match self.product {
            _ if side.in_metres() == 0.0 => {
                Err(Error::options(message![flag("block"), " must be at least 1 cell"]))
            }
            Product::Grid(..) => Ok(Self { block: Some(side), ..self }),
            _ => Err(Error::options("only a grid has blocks")),
        }
    }

    fn new(product: Product<'a>) -> Self {
        Self { product, style: Heatmap::default(), block: None }
    }

    pub(super) fn demand(&self) -> Demand {
        match &self.product {
            Product::Tiles(_) => Demand::Tiles,
            Product::Grid(..) => Demand::Grid,
            Product::Sink(sink) if sink.wants().values => Demand::Grid,
            _ => Demand::Totals,
        }
    }

    fn destination(&self) -> Option<&Destination<'a>> {
        match &self.product {
            Product::Grid(destination, _)
            | Product::List(destination)
            | Product::Summary(destination, _)
            | Product::Heatmap(destination) => Some(destination),
            Product::Tiles(_) | Product::Sink(_) => None,
        }
    }

    pub(super) fn prepare(self, layers: &[Subject], header: &RleHeader) -> Result<Ready<'a>> {
        let (subject, style) = (&layers[0], self.style);
        let sink = match self.product {
            Product::Grid(destination, format) => {
                let palette = palette(&style, subject);
                let grid =
                    |layers: &[Subject]| grid_sink(format, destination, layers, &palette, header);
                match self.block {
                    Some(side) => {
                        block_sink(block_size(side, subject)?, style.reduce, layers, grid)
                    }
                    None => grid(layers),
                }
            }
            Product::List(destination) if subject.quantity == Quantity::Corners => {
                list_sink(destination, subject)
            }
            Product::List(_) => Err(Error::options("only squares can be listed")),
            Product::Heatmap(destination) => figure_sink(&style, destination, layers),
            Product::Tiles(folder) if layers.len() > 1 => Err(Error::options(format_args!(
                "{}: tiles show one layer, and this run has {}; a figure shows them all",
                folder.path().display(),
                layers.len()
            ))),
            Product::Tiles(folder) => tiles_sink(&style, folder, subject),
            Product::Sink(sink) => Ok(sink),
            Product::Summary(destination, render) => {
                return Ok(Ready::Summary(Box::new(destination), render));
            }
        };
        sink.map(Ready::Sink)
    }
}

impl std::fmt::Debug for Output<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Output").field(&self.destination().map(Destination::name)).finish()
    }
}

/// A side on the ground is taken to the nearest whole cells, in the middle of the map.
pub(super) fn block_size(side: Length, subject: &Subject) -> Result<BlockSize> {
    if let Some(cells) = side.in_cells() {
        return Ok(BlockSize { width: cells as usize, height: cells.into() });
    }
    let ground = subject.ground().ok_or("has no position on the Earth");
    let cell = ground
        .and_then(|ground| ground.cell_metres(subject.extent.height as f64 / 2.0))
        .map_err(|cause| {
            Error::options(format_args!(
                "{}: {cause}, so a block of {side} cannot be laid on it; give it in cells",
                subject.name
            ))
        })?;
    let [columns, rows] =
        cell.map(|length| (side.in_metres() / length).round().clamp(1.0, u32::MAX.into()));
    let [width, height] = [columns * cell[0], rows * cell[1]];
    if [width, height].iter().any(|length| (length / side.in_metres() - 1.0).abs() > 1e-6) {
        subject.notes.push(format!(
            "{}: a block is whole cells, so {side} becomes {columns} × {rows} of them, which is {width:.0} m × {height:.0} m",
            subject.name
        ));
    }
    Ok(BlockSize { width: columns as usize, height: rows as u64 })
}

/// Refuses outputs that would overwrite each other, or the input as far as it is known yet.
pub(super) fn check_apart(outputs: &[Output<'_>], input: &FilesRead) -> Result<()> {
    if outputs.iter().filter(|output| matches!(output.product, Product::Heatmap(_))).count() > 1 {
        return Err(Error::options("one pass draws one figure"));
    }
    let files = || outputs.iter().filter_map(Output::destination);
    for output in outputs {
        let Product::Tiles(folder) = &output.product else { continue };
        if let Some(file) = files().find(|file| file.lies_in(folder.path())) {
            return Err(Error::options(format_args!(
                "{}: the folder of tiles, {}, can hold no other output; put this one elsewhere",
                file.name(),
                folder.path().display()
            )));
        }
    }
    check_files_apart(files(), input)
}

pub(crate) fn check_files_apart<'a, 'b: 'a>(
    files: impl Iterator<Item = &'a Destination<'b>>,
    input: &FilesRead,
) -> Result<()> {
    let files: Vec<_> = files.collect();
    for (index, file) in files.iter().enumerate() {
        file.check_not_among(input)?;
        if files[..index].iter().any(|earlier| earlier.clashes(file)) {
            return Err(Error::options(format_args!(
                "{}: two outputs name this file; give each its own",
                file.name()
            )));
        }
    }
    Ok(())
}

struct RowsSink<'a>(Box<dyn FnMut(Rows<'_>) + Send + 'a>);

impl Sink for RowsSink<'_> {
    fn wants(&self) -> Wants {
        Wants { values: true, ..Wants::default() }
    }

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()> {
        (self.0)(Rows {
            top: slab.top,
            layer: slab.layer,
            width: slab.cells.width(),
            values: slab.values,
        });
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        Ok(Finished::already())
    }
}
