//! A sweep over a board that lies in chunks, each of which may be on another machine.

use std::io;

use super::bounds::Bounds;
use super::input::Cells;
use super::output::block_size;
use super::points::Demand;
use super::{Input, Output, Sweep};
use crate::error::{Error, Result};
use crate::grid::{
    BitView, Block, BlockRows, BlockSize, GeoTags, Length, Value, ValueType, Values, Wants,
};
use crate::heatmap::{Heatmap, Reduce, figure_sink};
use crate::input::{
    Attributes, Axes, ReadOptions, Reading, Strided, apply_wkt, find_axes, two_columns,
};
use crate::message::Spelling;
use crate::output::{Destination, Finished, Sink, Slab, Subject, block_sink};

/// A block's sum, its cells with data and its maximum. Those of its parts combine exactly.
pub type BlockSums = [u64; 3];

/// A board whose cells have no data where `mask` is true.
///
/// # Errors
/// If its type is no number, or it is past the limits on size.
pub fn strided_input<'a>(
    array: Strided<'a>,
    mask: Option<Strided<'a>>,
    attributes: Attributes,
    options: ReadOptions,
) -> Result<Input<'a>> {
    let reading = Reading::new("board".into(), options);
    let cells = Cells::Raster(array.raster(mask, attributes, &reading)?);
    Ok(Input { notes: reading.notes, ..Input::new(&reading.name, cells) })
}

/// The note, if any, for two columns that are read as points although nothing said so.
pub fn note_on_pairs(only_zero_and_one: bool, spelling: Spelling) -> Option<String> {
    let reading = Reading::new("board".into(), ReadOptions::new().prefer_points(true));
    two_columns(&reading, only_zero_and_one).ok()?;
    reading.notes.take().first().map(|note| note.spelled(spelling))
}

/// The indices of x and y among the names of a table's columns, if it has them.
///
/// # Errors
/// If it has only one of them, or either twice.
pub fn point_columns(names: &[String]) -> Result<Option<[usize; 2]>> {
    match find_axes(&Vec::from_iter(names.iter().map(String::as_bytes))) {
        Axes::Both(columns, _) => Ok(Some(columns.axes)),
        Axes::Faulty(cause) => Err(Error::input("points", cause)),
        Axes::Neither => Ok(None),
    }
}

/// Puts an array on a map, by GDAL's geotransform and a coordinate system as well-known text.
pub fn georeference(input: &mut Input<'_>, transform: [f64; 6], wkt: &str) {
    if let Cells::Raster(raster) = &mut input.cells {
        apply_wkt(wkt, raster.geo.insert(GeoTags::from_transform(transform)));
    }
}

/// Has [`Sweep::fill`] give this type, which must be at least as wide as the [`Outline`]'s.
pub fn with_grid_type<T: Value>(mut sweep: Sweep) -> Sweep {
    sweep.job.grid_type = Some(T::TYPE);
    sweep
}

/// What a sweep would make of an input. Finding that reads no cell. Sizes are rows, then columns.
#[derive(Debug)]
pub struct Outline {
    layers: Vec<Subject>,
    /// The smallest type that holds the results.
    pub value_type: ValueType,
    /// How many cells away a result depends on. For a filter, that is after one pass of its rules.
    pub reach: [usize; 2],
}

impl Outline {
    /// # Errors
    /// If the options do not suit the input.
    pub fn new(sweep: &Sweep, input: &Input<'_>) -> Result<Self> {
        let Bounds { area, frame } = Bounds::new(input, &sweep.job, sweep.region, Demand::Grid)?;
        let (plan, layers) = sweep.job.resolve(input, area, frame.height, false)?;
        let steps = plan.steps.as_ref().map(|steps| steps.reach(steps.sequence.len() as u64));
        let reach = steps.unwrap_or(plan.halo());
        Ok(Self { layers, value_type: plan.value_type, reach: [reach.rows, reach.columns] })
    }

    /// The layers, rows and columns of the results, in blocks of this size.
    pub fn shape(&self, [down, across]: [u64; 2]) -> [u64; 3] {
        let extent = self.layers[0].extent;
        let [rows, columns] = [extent.height, extent.width].map(|cells| cells as u64);
        [self.layers.len() as u64, rows.div_ceil(down), columns.div_ceil(across)]
    }

    /// What tells each layer from the others, such as "41-43, radius 3".
    pub fn layer_names(&self) -> Vec<String> {
        self.layers.iter().map(|layer| layer.layer_name.clone()).collect()
    }

    /// The notes that no run has passed on.
    pub fn take_notes(&self, spelling: Spelling) -> Vec<String> {
        self.layers[0].notes.take().iter().map(|note| note.spelled(spelling)).collect()
    }

    /// The cells in a block with this side.
    ///
    /// # Errors
    /// If it is on the ground, and the input is no map.
    pub fn block(&self, side: Length) -> Result<[u64; 2]> {
        block_size(side, &self.layers[0]).map(|size| [size.height, size.width as u64])
    }

    /// The cells under a pixel of the figure; `None` if it shows every cell.
    ///
    /// # Errors
    /// If the style does not suit the results.
    pub fn figure_block(&self, style: &Heatmap) -> Result<Option<[u64; 2]>> {
        let sink = figure_sink(style, Destination::writer(io::sink(), ""), &self.layers)?;
        Ok(sink.wants().blocks.map(|size| [size.height, size.width as u64]))
    }

    /// An output that writes one value for each block into `values`, of [`Self::shape`].
    ///
    /// # Errors
    /// If a row of blocks does not fit in memory.
    pub fn reduced<'a>(
        &self,
        block: [u64; 2],
        reduce: Reduce,
        values: &'a mut [f32],
    ) -> Result<Output<'a>> {
        let rows = self.shape(block)[1] as usize;
        let store = Callback(Wants::default(), move |slab: &Slab<'_>| {
            let Values::F32(blocks) = slab.values else { unreachable!("blocks are floats") };
            let start = (slab.layer * rows + slab.top as usize) * slab.cells.width();
            values[start..][..blocks.len()].copy_from_slice(blocks);
        });
        block_sink(size_of_block(block), reduce, &self.layers, |_| Ok(Box::new(store)))
            .map(Output::sink)
    }

    /// An output that adds each block to `sums`, of [`Self::shape`].
    pub fn summed<'a>(&self, block: [u64; 2], sums: &'a mut [BlockSums]) -> Output<'a> {
        let rows = self.shape(block)[1] as usize;
        let wants = Wants { blocks: Some(size_of_block(block)), ..Wants::default() };
        Output::sink(Box::new(Callback(wants, move |slab: &Slab<'_>| {
            // A grid with no columns has no blocks.
            let Some(part) = slab.blocks else { return };
            let start = (slab.layer * rows + part.first_row as usize) * part.columns;
            for ([sum, cells, max], block) in sums[start..].iter_mut().zip(&part.blocks) {
                *sum += block.sum;
                *cells += block.cells;
                *max = (*max).max(block.max.into());
            }
        })))
    }

    /// Draws the figure from the sums of all its [blocks](Self::figure_block).
    ///
    /// # Errors
    /// If it shows every cell, or cannot be written.
    pub fn draw(&self, style: &Heatmap, sums: &[BlockSums], to: Destination<'_>) -> Result<()> {
        let mut sink = figure_sink(style, to, &self.layers)?;
        let size = sink.wants().blocks.ok_or(Error::options("this figure shows every cell"))?;
        let [_, rows, columns] = self.shape([size.height, size.width as u64]);
        let [_, height, width] = self.shape([1, 1]);
        for row in 0..rows {
            let top = row * size.height;
            let cells = BitView::absent(width as usize, size.height.min(height - top) as usize);
            for layer in 0..self.layers.len() {
                let mut part = BlockRows::covering(size, width as usize, top..top + 1);
                let start = ((layer as u64 * rows + row) * columns) as usize;
                for (block, &[sum, cells, max]) in part.blocks.iter_mut().zip(&sums[start..]) {
                    *block = Block { sum, cells, max: max as u32 };
                }
                let (values, blocks) = (Values::from_bytes(self.value_type, &[]), Some(&part));
                sink.accept(&Slab { top, layer, cells, values, anchors: None, blocks })?;
            }
        }
        Finished::commit(vec![sink.finish()?])
    }
}

fn size_of_block([height, width]: [u64; 2]) -> BlockSize {
    BlockSize { width: width as usize, height }
}

/// Hands each slab to a function.
struct Callback<F>(Wants, F);

impl<F: FnMut(&Slab<'_>) + Send> Sink for Callback<F> {
    fn wants(&self) -> Wants {
        self.0
    }

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()> {
        (self.1)(slab);
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        Ok(Finished::already())
    }
}
