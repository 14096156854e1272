//! The shape of a sweep's results, and support for computing them in chunks.

use std::io;

use super::{ChunkedComponents, Output};
use crate::engine::Plan;
use crate::error::{Error, Result};
use crate::grid::{
    BitView, Block, BlockRows, BlockSize, Extent, Length, Requested, ValueType, Values,
};
use crate::heatmap::{Heatmap, Reduce, figure_sink};
use crate::input::OpenedInput;
use crate::job::{Bounds, Demand, Job, LayerInfo, Resolved, RunOptions};
use crate::message::Spelling;
use crate::output::{CallbackSink, Destination, Finished, ResultBand, block_sink, block_size};

/// A block's sum, its number of cells with data, and its maximum. Unlike means, these can be
/// combined exactly when a block spans several chunks.
///
/// ```
/// use bitsweep::{Board, Input, Sweep};
///
/// let board = Board::from_rows(&[[true, true], [true, false]])?;
/// let mut sums = [[0; 3]];
/// let output = Sweep::cells().layout(&Input::from(&board))?.summed([2, 2], &mut sums);
/// Sweep::cells().run(&board, [output])?;
/// assert_eq!(sums, [[3, 4, 1]]);
/// # Ok::<(), bitsweep::Error>(())
/// ```
pub type BlockSums = [u64; 3];

/// What a sweep would produce for an input. All sizes are rows first, then columns.
///
/// Use it to allocate a buffer for [`Sweep::fill`](crate::Sweep::fill), or to process a board in
/// chunks as Dask does: give each chunk a halo of `reach`, and name the chunk itself as the
/// [region](crate::Sweep::region).
///
/// ```
/// use bitsweep::{Generator, Input, Sweep, ValueType, Window};
///
/// let input = Input::from(&Generator::new(300, 200)?);
/// let sweep = Sweep::count(Window::default()).radii([1, 10]);
/// let layout = sweep.layout(&input)?;
/// assert_eq!(layout.shape([1, 1]), [2, 200, 300]);
/// assert_eq!((layout.value_type, layout.reach), (ValueType::U16, [10, 10]));
///
/// let mut values = vec![0_u16; 2 * 200 * 300];
/// sweep.fill(input, &mut values)?;
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug)]
pub struct GridLayout {
    /// The cells that get results, in the input's coordinates.
    pub extent: Extent,
    /// The smallest type that holds the results.
    pub value_type: ValueType,
    /// How far away a cell can affect a result. For a filter, in one application of its rules.
    pub reach: [usize; 2],
    /// Whether a result can depend on any cell, as with components and the rules on them. A halo is
    /// then not enough; see [`Self::in_chunks`].
    pub is_global: bool,
    pub(super) plan: Plan,
    options: RunOptions,
    layers: Vec<LayerInfo>,
    spelling: Spelling,
}

impl GridLayout {
    pub(super) fn new(mut job: Job, input: &OpenedInput<'_>, spelling: Spelling) -> Result<Self> {
        job.operation.check()?;
        job.operation.take_defaults_from(&input.info)?;
        let (extent, board_height) = if job.operation.is_unbounded(&input.info) {
            let message = "a pattern on a plane without bounds has no size until it has run";
            (job.options.region_in(&input.info)?.ok_or(Error::options(message))?, u128::MAX)
        } else {
            let Bounds { area, frame } = Bounds::new(input, &job, Demand::Grid)?;
            (area, frame.height)
        };
        let Resolved { plan, layers } = job.resolve(&input.info, extent, board_height, None)?;
        let reach = [plan.reach().rows, plan.reach().columns];
        let is_global = plan.is_global();
        let Job { options, .. } = job;
        Ok(Self {
            extent,
            value_type: plan.value_type,
            reach,
            is_global,
            plan,
            options,
            layers,
            spelling,
        })
    }

    /// Prepares to find its components chunk by chunk: for their list if `is_listed`, and else for
    /// each cell's value.
    ///
    /// # Errors
    /// Unless the sweep finds components, or applies one rule on components once.
    pub fn in_chunks(&self, is_listed: bool) -> Result<ChunkedComponents> {
        ChunkedComponents::new(self.plan.clone(), &self.layers[0], self.options.clone(), is_listed)
    }

    /// Returns the number of layers, rows and columns of the results, in blocks of this size.
    /// Panics if a side of the block is 0.
    pub fn shape(&self, [down, across]: [u64; 2]) -> [u64; 3] {
        let [rows, columns] = [self.extent.height, self.extent.width].map(|cells| cells as u64);
        [self.layers.len() as u64, rows.div_ceil(down), columns.div_ceil(across)]
    }

    /// Returns the name of each layer, such as "41-43, radius 3".
    pub fn layer_names(&self) -> Vec<String> {
        self.layers.iter().map(|layer| layer.layer_name.clone()).collect()
    }

    /// Whether the input is a map whose cells have known areas, so that its components have one.
    pub fn has_areas(&self) -> bool {
        self.layers[0].cell_areas().is_some()
    }

    /// Whether some results may have no data. A map's can even if all its cells have some: near a
    /// pole, where a radius on the ground passes the limit.
    pub fn has_nodata(&self) -> bool {
        self.layers[0].has_nodata
    }

    /// Removes and returns the notes that no run has reported yet.
    pub fn take_notes(&self) -> Vec<String> {
        self.layers[0].notes.take().iter().map(|note| note.spelled(self.spelling)).collect()
    }

    /// Returns the size in cells of a block with this side.
    ///
    /// # Errors
    /// If `side` is a distance on the ground, and the input is not a map.
    pub fn block(&self, side: Length) -> Result<[u64; 2]> {
        block_size(side, &self.layers[0]).map(|size| [size.height, size.width as u64])
    }

    /// Returns the block size of one pixel of the figure, or `None` if it shows every cell.
    ///
    /// # Errors
    /// If the style does not suit the results.
    pub fn figure_block(&self, style: &Heatmap) -> Result<Option<[u64; 2]>> {
        style.check()?;
        let sink = figure_sink(style, Destination::writer(io::sink(), ""), &self.layers)?;
        Ok(sink.requested().blocks.map(|size| [size.height, size.width as u64]))
    }

    /// An output that writes one value for each block into `values`, which has [`Self::shape`].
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
        let store = CallbackSink(Requested::default(), move |band: &ResultBand<'_>| {
            let Values::F32(blocks) = band.values else { unreachable!("blocks are floats") };
            let start = (band.layer * rows + band.top as usize) * band.cells.width();
            values[start..][..blocks.len()].copy_from_slice(blocks);
        });
        block_sink(size_of_block(block), reduce, &self.layers, |_| Ok(Box::new(store)))
            .map(Output::sink)
    }

    /// An output that adds each block to `sums`, which has [`Self::shape`].
    pub fn summed<'a>(&self, block: [u64; 2], sums: &'a mut [BlockSums]) -> Output<'a> {
        let rows = self.shape(block)[1] as usize;
        let requested = Requested { blocks: Some(size_of_block(block)), ..Requested::default() };
        Output::sink(Box::new(CallbackSink(requested, move |band: &ResultBand<'_>| {
            // A grid with no columns has no blocks.
            let Some(BlockRows { first_row, columns, blocks, .. }) = band.blocks else { return };
            let start = (band.layer * rows + *first_row as usize) * columns;
            for ([sum, cells, max], block) in sums[start..].iter_mut().zip(blocks) {
                *sum += block.sum;
                *cells += block.cells;
                *max = (*max).max(block.max);
            }
        })))
    }

    /// Draws the figure from the sums of all its [blocks](Self::figure_block).
    ///
    /// # Errors
    /// If the figure shows every cell, or cannot be written.
    pub fn draw(&self, style: &Heatmap, sums: &[BlockSums], to: Destination<'_>) -> Result<()> {
        style.check()?;
        let mut sink = figure_sink(style, to, &self.layers)?;
        let size = sink.requested().blocks.ok_or(Error::options("this figure shows every cell"))?;
        let [_, rows, columns] = self.shape([size.height, size.width as u64]);
        let [_, height, width] = self.shape([1, 1]);
        let values = Values::from_bytes(self.value_type, &[]);
        for row in 0..rows {
            let top = row * size.height;
            let cells = BitView::absent(width as usize, size.height.min(height - top) as usize);
            for layer in 0..self.layers.len() {
                let mut reduced = BlockRows::covering(size, width as usize, top..top + 1);
                let start = ((layer as u64 * rows + row) * columns) as usize;
                for (block, &[sum, cells, max]) in reduced.blocks.iter_mut().zip(&sums[start..]) {
                    *block = Block { sum, cells, max };
                }
                let blocks = Some(&reduced);
                sink.accept(&ResultBand { top, layer, cells, values, anchors: None, blocks })?;
            }
        }
        Finished::commit(vec![sink.finish()?])
    }
}

fn size_of_block([height, width]: [u64; 2]) -> BlockSize {
    BlockSize { width: width as usize, height }
}
