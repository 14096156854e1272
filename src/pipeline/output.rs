//! What a sweep writes.

use std::path::Path;

use crate::error::{Error, Result};
use crate::grid::{BlockSize, RleHeader, Values, Wants};
use crate::heatmap::{Heatmap, TileFolder, figure_sink, palette, tiles_sink};
use crate::output::{
    Destination, Finished, Format, Place, Quantity, Sink, Slab, Subject, block_sink, grid_sink,
    list_sink,
};

/// One product of a [`Sweep`](crate::Sweep). Any number of them are made in the same pass.
pub struct Output<'a> {
    product: Product<'a>,
    style: Heatmap,
    block: Option<BlockSize>,
}

enum Product<'a> {
    Grid(Destination<'a>, Format),
    List(Destination<'a>),
    Heatmap(Destination<'a>),
    Tiles(TileFolder),
    Sink(Box<dyn Sink + 'a>),
}

/// Some whole rows of a grid, as [`Output::rows`] hands them over.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Rows<'a> {
    /// The number of the first, from the top of the grid.
    pub top: u64,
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

    /// Makes a grid coarser: one `f32` for each block of so many cells a side. It is their mean, or
    /// what the [style](Self::style) reduces them by, and NaN if none has data. Blocks start at the
    /// first cell, so the last may be smaller.
    ///
    /// # Errors
    /// If it is 0, or the output is no [`Self::grid`].
    pub fn block(self, cells: u32) -> Result<Self> {
        match self.product {
            _ if cells == 0 => Err(Error::options("a block is at least 1 cell a side")),
            Product::Grid(..) => Ok(Self {
                block: Some(BlockSize { width: cells as usize, height: cells.into() }),
                ..self
            }),
            _ => Err(Error::options("only a grid can be made of blocks")),
        }
    }

    fn new(product: Product<'a>) -> Self {
        Self { product, style: Heatmap::default(), block: None }
    }

    /// Whether it needs every cell's value, however thinly the input is spread.
    pub(super) fn is_dense(&self) -> bool {
        match &self.product {
            Product::Sink(sink) => sink.wants().values,
            other => !matches!(other, Product::List(_) | Product::Heatmap(_)),
        }
    }

    fn destination(&self) -> Option<&Destination<'a>> {
        match &self.product {
            Product::Grid(destination, _)
            | Product::List(destination)
            | Product::Heatmap(destination) => Some(destination),
            Product::Tiles(_) | Product::Sink(_) => None,
        }
    }

    pub(super) fn into_sink(self, subject: &Subject) -> Result<Box<dyn Sink + 'a>> {
        match self.product {
            Product::Grid(destination, format) => {
                let palette = palette(&self.style, subject);
                let layers = std::slice::from_ref(subject);
                let grid = |layers: &[Subject]| {
                    grid_sink(format, destination, layers, &palette, &RleHeader::default())
                };
                match self.block {
                    Some(side) => block_sink(side, self.style.reduce, layers, grid),
                    None => grid(layers),
                }
            }
            Product::List(destination) if subject.quantity == Quantity::Corners => {
                list_sink(destination, subject)
            }
            Product::List(_) => Err(Error::options("only squares can be listed")),
            Product::Heatmap(destination) => {
                figure_sink(&self.style, destination, std::slice::from_ref(subject))
            }
            Product::Tiles(folder) => tiles_sink(&self.style, folder, subject),
            Product::Sink(sink) => Ok(sink),
        }
    }
}

impl std::fmt::Debug for Output<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Output").field(&self.destination().map(Destination::name)).finish()
    }
}

/// Refuses outputs that would overwrite the input or each other.
pub(super) fn check_apart(outputs: &[Output<'_>], input: Option<&Place>) -> Result<()> {
    if outputs.iter().filter(|output| matches!(output.product, Product::Heatmap(_))).count() > 1 {
        return Err(Error::options("one pass draws one figure"));
    }
    let takes_blocks = |output: &&Output<'_>| {
        output.block.is_some() || matches!(output.product, Product::Heatmap(_))
    };
    if outputs.iter().filter(takes_blocks).count() > 1 {
        return Err(Error::options("one pass makes one grid of blocks, or one figure"));
    }
    check_files_apart(outputs.iter().filter_map(Output::destination), input)
}

pub(crate) fn check_files_apart<'a, 'b: 'a>(
    files: impl Iterator<Item = &'a Destination<'b>>,
    input: Option<&Place>,
) -> Result<()> {
    let files: Vec<_> = files.filter_map(|file| Some((file.name(), file.place()?))).collect();
    for (index, &(name, place)) in files.iter().enumerate() {
        if input == Some(place) {
            return Err(Error::options(format_args!(
                "{name}: this output is also the input; give it another name"
            )));
        }
        if files[..index].iter().any(|&(_, earlier)| earlier == place) {
            return Err(Error::options(format_args!(
                "{name}: two outputs name this file; give each its own"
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
        (self.0)(Rows { top: slab.top, width: slab.cells.width(), values: slab.values });
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        Ok(Finished::already())
    }
}
