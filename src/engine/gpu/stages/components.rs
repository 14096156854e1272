//! Labels a tile's connected components on the device. See `shaders/components/nodes.wgsl`.

use std::collections::HashMap;
use std::sync::Mutex;

use super::load;
use super::valid::Validity;
use crate::engine::components::{ComponentTotals, LabelledTile, Labelling, Run, TileBorder};
use crate::engine::gpu::recording::Recording;
use crate::engine::gpu::ring::Ring;
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{
    BLOCKS, Buffer, CELLS, COUNTS_CORNERS, FINDS_BLANK, FINDS_UNSET, FOREGROUND, GRID,
    GROUP_TOTALS, HAS_NODATA, PARENTS, Parameters, SIZE_CLASSES, SIZES, TOTALS, VALID, flags,
};
use crate::engine::gpu::tile::DeviceTile;
use crate::engine::{BandBits, Reductions};
use crate::error::{Error, Result};
use crate::grid::{Connectivity, Foreground};
use crate::workers::lock;

/// The width of a tile. Its height is then limited by the memory for its nodes.
pub const COLUMNS: usize = 1 << 14;

/// The most runs in a word of 32 cells.
const NODES_PER_WORD: usize = 16;
/// The rows that one thread flattens.
const THREAD_ROWS: u32 = 8;
/// The approximate number of instructions for each word, in the costliest dispatch.
const WORD_OPERATIONS: u64 = 1000;
/// Not the stage's usual totals, since these are needed for each dispatch.
const CELL_TOTALS: Buffer = TOTALS.nth(1);

fn words(tile: &DeviceTile) -> u64 {
    tile.padded_cells() / 32
}

/// Records the dispatches that leave each node pointing at its root, and downloads the totals.
fn record_labels<'a>(
    labelling: Labelling,
    validity: &Validity<'_>,
    tile: &DeviceTile,
) -> Recording<'a> {
    let words = words(tile);
    let mut recording = Recording::default();
    recording.reserve(FOREGROUND, 4 * words);
    recording.reserve(PARENTS, 4 * NODES_PER_WORD as u64 * words);
    recording.reserve(SIZES, 4 * NODES_PER_WORD as u64 * words);
    recording.clear(CELL_TOTALS, 4 * u64::from(GROUP_TOTALS));

    let finds_blank = labelling.foreground == Foreground::Blank;
    let start = Shader::ComponentsStart.with(flags([
        (FINDS_UNSET, labelling.foreground == Foreground::Unset),
        (FINDS_BLANK, finds_blank),
        (HAS_NODATA, finds_blank && validity.bits.is_some()),
    ]));
    let buffers = [CELLS, VALID, CELL_TOTALS, FOREGROUND, PARENTS, SIZES];
    recording.dispatch(start, &buffers, tile.parameters_within(&validity.rectangle), words, 200);

    let parameters = Parameters { thread_rows: THREAD_ROWS, ..tile.parameters() };
    let corners = flags([(COUNTS_CORNERS, labelling.connectivity == Connectivity::Eight)]);
    let join = Shader::ComponentsJoin.with(corners);
    recording.dispatch(join, &[FOREGROUND, PARENTS], parameters, words, WORD_OPERATIONS);
    recording.dispatch(
        Shader::ComponentsFlatten.with(0),
        &[FOREGROUND, PARENTS, SIZES],
        parameters,
        4 * tile.quads() as u64 * tile.threads_down(THREAD_ROWS),
        u64::from(THREAD_ROWS) * WORD_OPERATIONS / 2,
    );
    recording.download(CELL_TOTALS, 0..4 * u64::from(GROUP_TOTALS));
    recording
}

/// Returns the set cells and the isolated ones. The indices are those in `common/totals.wgsl`.
fn cell_totals(bytes: &[u8]) -> [u64; 2] {
    [1, 6].map(|index| bytemuck::cast_slice::<u8, u32>(bytes)[index].into())
}

/// Records the reduction of a tile to its border.
pub fn record<'a>(
    labelling: Labelling,
    validity: &Validity<'_>,
    tile: &DeviceTile,
) -> Recording<'a> {
    let mut recording = record_labels(labelling, validity, tile);
    let border_cells = 2 * (tile.width + tile.height) as u64;
    let class_bytes = 4 * u64::from(SIZE_CLASSES + 1);
    recording.reserve(GRID, 8 * border_cells);
    recording.clear(BLOCKS, class_bytes);
    let border = Shader::ComponentsBorder.with(0);
    let parameters = tile.parameters();
    recording.dispatch(border, &[FOREGROUND, PARENTS, SIZES, GRID], parameters, border_cells, 50);
    let count = Shader::ComponentsCount.with(0);
    recording.dispatch(count, &[FOREGROUND, PARENTS, SIZES, BLOCKS], parameters, words(tile), 200);
    recording.download(BLOCKS, 0..class_bytes);
    recording.download(GRID, 0..8 * border_cells);
    recording
}

/// Unpacks the downloads of [`record`].
pub fn unpack(tile: &DeviceTile, sections: &[&[u8]], sum: &Mutex<Reductions>) {
    let [set, isolated] = cell_totals(sections[0]);
    let classes: &[u32] = bytemuck::cast_slice(sections[1]);
    let largest = classes[SIZE_CLASSES as usize];
    let used_classes = &classes[..largest.checked_ilog2().map_or(0, |class| class as usize + 1)];
    let sizes = used_classes.iter().map(|&count| count.into()).collect();

    let mut entries: &[[u32; 2]] = bytemuck::cast_slice(sections[2]);
    let mut open_sizes = Vec::new();
    let mut open_indices = HashMap::new();
    let sides = [tile.width, tile.width, tile.height, tile.height].map(|length| {
        let side = entries.split_off(..length).unwrap_or_default();
        let mut runs = Vec::new();
        let mut start = 0;
        for cells in side.chunk_by(|first, second| first == second) {
            let [root, size] = cells[0];
            let end = start + cells.len() as u32;
            if size > 0 {
                let component = *open_indices.entry(root).or_insert_with(|| {
                    open_sizes.push(size.into());
                    open_sizes.len() as u32 - 1
                });
                runs.push(Run { start, end, component });
            }
            start = end;
        }
        runs
    });
    let [x, y] = tile.corner;
    lock(sum).borders.push(TileBorder {
        columns: x as usize..x as usize + tile.width,
        rows: y..y + tile.height as u64,
        sides,
        open_sizes,
        closed: ComponentTotals { sizes, largest: largest.into(), set, isolated },
    });
}

/// Queues the labelling of a tile of a band in host memory. Its foreground and each run's root
/// come back.
pub fn push_labels<'a>(
    ring: &mut Ring<'a>,
    labelling: Labelling,
    band: BandBits<'a>,
    labelled: &'a mut LabelledTile,
) -> Result<()> {
    let LabelledTile { columns, rows, .. } = &*labelled;
    let corner = [columns.start as u64, rows.start as u64];
    let tile = DeviceTile::new(corner, [columns.len(), rows.len()], labelling.halo(), false);
    let valid = band.valid.filter(|_| labelling.needs_valid());
    let words = words(&tile);
    let mut recording =
        record_labels(labelling, &Validity { bits: valid, ..Validity::default() }, &tile);
    recording.download(FOREGROUND, 0..4 * words);
    recording.download(PARENTS, 0..4 * NODES_PER_WORD as u64 * words);
    if !recording.fits(&ring.device.compute) {
        return Err(Error::gpu("the adapter's buffers are too small for a tile of labels"));
    }
    load::push_bits(ring, &tile, BandBits { valid, points: None, ..band }, rows.clone())?;
    ring.push_then(recording, move |sections| unpack_labels(&tile, sections, labelled))
}

fn unpack_labels(tile: &DeviceTile, sections: &[&[u8]], labelled: &mut LabelledTile) {
    labelled.clear();
    [labelled.set, labelled.isolated] = cell_totals(sections[0]);
    let foreground: &[u32] = bytemuck::cast_slice(sections[1]);
    let parents: &[u32] = bytemuck::cast_slice(sections[2]);
    let words_across = 4 * tile.quads();
    let rows = labelled.foreground.inner_mut().into_rows();
    for (row, words) in rows.zip(foreground.chunks(words_across)) {
        let row: &mut [u32] = bytemuck::cast_slice_mut(row);
        row.copy_from_slice(&words[..row.len()]);
    }
    labelled.number_by_keys(parents.len(), |x, y| {
        let word = y * words_across + x / 32;
        let starts = foreground[word] & !(foreground[word] << 1);
        let earlier_runs = (starts & ((1 << (x % 32)) - 1)).count_ones() as usize;
        parents[earlier_runs * foreground.len() + word] as usize
    });
}
