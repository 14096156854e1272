//! Generates a random board on the device. Twin of `src/engine/generate.rs`.
//!
//! A row can only be generated from its start, so each thread takes one row, and the tiles are
//! generated from left to right.

use std::ops::Range;

use super::border;
use crate::engine::gpu::recording::{Recording, Upload};
use crate::engine::gpu::ring::Ring;
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{
    CELLS, HAS_FLIPS, IS_SHIFTED, Parameters, RECIPE, ROW_WORDS, STATES, TEXTURE, flags,
};
use crate::engine::gpu::tile::{DeviceTile, QUAD, Rectangle};
use crate::engine::{GeneratedArea, Plan};
use crate::error::Result;
use crate::grid::Edge;

/// A band height that gives a large GPU enough threads, and still fits one texture.
pub(crate) const GENERATED_BAND_ROWS: u64 = 32_000;
/// The width of a tile.
pub const COLUMNS: usize = 1 << 15;

/// The number of cells that a thread generates at once.
const SEGMENT_CELLS: usize = 512;
/// The approximate maximum per row in one dispatch, which keeps the shader's loops short.
const MAX_SEGMENTS: usize = 128;
/// The approximate number of instructions per cell.
const CELL_OPERATIONS: u64 = 8;
/// The size of `State` in `shaders/generate/rows.wgsl`.
const STATE_BYTES: u64 = 288;
/// The host generates a region that starts further right, since it is faster on few long rows.
const MAX_SKIPPED_COLUMNS: i64 = 1 << 22;

pub fn is_worth_generating(recipe: &GeneratedArea) -> bool {
    recipe.area.x <= MAX_SKIPPED_COLUMNS
}

/// Returns whether a tile must span the board, or `None` if the host should generate this area.
pub fn needs_whole_rows(plan: &Plan, recipe: &GeneratedArea) -> Option<bool> {
    let GeneratedArea { sampler, area } = recipe;
    let halo = plan.halo().columns as u128;
    let is_inner =
        area.x as u128 >= halo && area.x as u128 + area.width + halo <= sampler.width as u128;
    let wraps = plan.edge.wraps_columns() && !is_inner;
    (is_worth_generating(recipe) && (!wraps || area.width == sampler.width as u128))
        .then_some(wraps)
}

pub struct RowGenerator<'a> {
    recipe: &'a GeneratedArea,
    /// The board's row for each row of a tile with its halo; `None` for an empty one.
    rows: Vec<Option<u64>>,
    /// The edge rule for the left and right sides.
    edge: Edge,
    /// Whether a texture's cells are also needed in a buffer, to be downloaded.
    keeps_cells: bool,
    /// The segment at which the saved states resume; `None` before the first tile.
    position: Option<usize>,
}

impl<'a> RowGenerator<'a> {
    /// Creates a generator for the given rows, with empty cells beyond the board's sides.
    pub fn of_rows(recipe: &'a GeneratedArea, rows: Vec<Option<u64>>) -> Self {
        Self { recipe, rows, edge: Edge::Zero, keeps_cells: true, position: None }
    }

    /// Creates a generator for some rows of the band that starts at grid row `top`.
    pub fn of_band(plan: &Plan, recipe: &'a GeneratedArea, top: u64, rows: Range<usize>) -> Self {
        let halo = plan.halo().rows;
        let first = recipe.area.y + (top + rows.start as u64) as i64 - halo as i64;
        let board_row = |y| Some(plan.edge.row(y, recipe.sampler.height as i64)? as u64);
        let rows = (first..).take(rows.len() + 2 * halo).map(board_row).collect();
        Self { edge: plan.edge, keeps_cells: plan.requested.cells, ..Self::of_rows(recipe, rows) }
    }

    pub fn generate(&mut self, ring: &mut Ring<'a>, tile: &DeviceTile) -> Result<()> {
        if self.position.is_none() {
            ring.push(self.upload_rows())?;
        }
        let left = self.left(tile);
        let reach = tile.halo.columns;
        // A shifted quad is stored only after the next quad has been generated.
        let lag = if left.is_multiple_of(QUAD) { 0 } else { QUAD };
        let end = (self.recipe.sampler.width.min(left + tile.width + reach) + lag)
            .div_ceil(SEGMENT_CELLS);
        // The next tile's halo overlaps this tile, so resume at the start of that halo.
        let resumed = (left + tile.width).saturating_sub(reach) / SEGMENT_CELLS;
        let mut start = self.position.replace(resumed).unwrap_or(0);
        while resumed > start + MAX_SEGMENTS {
            let next = start + MAX_SEGMENTS;
            ring.push(self.generate_segments(tile, start..next, next))?;
            start = next;
        }
        let mut recording = self.generate_segments(tile, start..end, resumed);
        self.finish(&mut recording, tile);
        ring.push(recording)
    }

    /// Returns the tile's first column in the board.
    fn left(&self, tile: &DeviceTile) -> usize {
        self.recipe.area.x as usize + tile.corner[0] as usize
    }

    /// Uploads each row's seed, knots and flips, as `recipe` in `rows.wgsl` describes.
    fn upload_rows(&self) -> Recording<'a> {
        let sampler = &self.recipe.sampler;
        let mut words = vec![0; ROW_WORDS as usize * self.rows.len()];
        let knots_at = words.len();
        let mut first_knots = 0;
        if let Some(field) = &sampler.field {
            let uppers = self.rows.iter().flatten().map(|&y| field.locate_row(y).0);
            first_knots = uppers.clone().min().unwrap_or(0);
            words.extend(field.knots(first_knots..uppers.max().unwrap_or(0) + 2));
        }
        for (index, &y) in self.rows.iter().enumerate() {
            let Some(y) = y else { continue };
            let (knots, share) = sampler.field.as_ref().map_or((0, 0), |field| {
                let (upper, share) = field.locate_row(y);
                (knots_at + (upper - first_knots) * field.columns, share)
            });
            let flips_at = words.len();
            words.extend(sampler.flips.ranks(y));
            let seed = sampler.seeds(y).0;
            let entry = [
                seed as u32,
                (seed >> 32) as u32,
                knots as u32,
                share,
                flips_at as u32,
                words.len() as u32,
            ];
            words[index * entry.len()..][..entry.len()].copy_from_slice(&entry);
        }
        let mut recording = Recording::default();
        recording.upload(RECIPE, 0, Upload::words(words));
        recording
    }

    /// Generates some segments of each row, and saves the row's state before segment `saved`.
    fn generate_segments(
        &self,
        tile: &DeviceTile,
        segments: Range<usize>,
        saved: usize,
    ) -> Recording<'a> {
        let sampler = &self.recipe.sampler;
        let left = self.left(tile);
        let is_shifted = !left.is_multiple_of(QUAD);
        let all_ones_if = |condition: bool| if condition { u32::MAX } else { 0 };
        let parameters = Parameters {
            board_width: sampler.width as u32,
            first_segment: segments.start as u32,
            end_segment: segments.end as u32,
            saved_segment: saved as u32,
            quad_offset: (tile.margin() as u32).wrapping_sub(left.div_ceil(QUAD) as u32),
            shift: (left % QUAD) as u32,
            chance_low: sampler.chance as u32,
            chance_high: (sampler.chance >> 32) as u32,
            spacing: sampler.field.as_ref().map_or(0, |field| field.spacing),
            knot_columns: sampler.field.as_ref().map_or(0, |field| field.columns as u32),
            inversion_mask: all_ones_if(sampler.is_inverted),
            flipped_kind_mask: all_ones_if(!sampler.flips.flips_set),
            ..tile.parameters()
        };
        let (to_buffer, to_texture) = match sampler.field {
            Some(_) => (Shader::ClusteredToBuffer, Shader::ClusteredToTexture),
            None => (Shader::UniformToBuffer, Shader::UniformToTexture),
        };
        let mut recording = Recording::default();
        let (shader, target) = if tile.is_texture && !self.keeps_cells {
            recording.texture_size = tile.texels().size;
            (to_texture, TEXTURE)
        } else {
            recording.reserve(CELLS, tile.bytes());
            (to_buffer, CELLS)
        };
        let rows = tile.texels().size[1] as u64;
        recording.reserve(STATES, STATE_BYTES * rows);
        let enabled = flags([(HAS_FLIPS, sampler.flips.len() > 0), (IS_SHIFTED, is_shifted)]);
        let operations = CELL_OPERATIONS * (SEGMENT_CELLS * segments.len()) as u64;
        let buffers = [RECIPE, STATES, target];
        recording.dispatch(shader.with(enabled), &buffers, parameters, rows, operations);
        recording
    }

    /// Applies the edge rule, and copies the cells to the texture if they are not there yet.
    fn finish(&self, recording: &mut Recording<'_>, tile: &DeviceTile) {
        let left = self.left(tile);
        let width = self.recipe.sampler.width;
        let passes_side = left < tile.halo.columns || left + tile.width + tile.halo.columns > width;
        if passes_side && self.edge != Edge::Zero {
            let x = i128::from(self.recipe.area.x);
            let top = i128::from(tile.corner[1]) - tile.top as i128;
            let board = Rectangle {
                columns: -x..width as i128 - x,
                rows: top..top + tile.texels().size[1] as i128,
            };
            border::fill(recording, CELLS, tile, self.edge, &board);
        }
        if tile.is_texture && self.keeps_cells {
            recording.copy_to_texture(CELLS, tile.texels());
        }
    }

    /// Returns an upper bound on the recordings that generate a tile of this size.
    pub fn largest(&self, tile: &DeviceTile) -> Recording<'a> {
        let sampler = &self.recipe.sampler;
        let mut recording = self.generate_segments(tile, 0..1, 0);
        // A small board's rows may each be in the halo many times.
        let rows = tile.texels().size[1];
        let flips = sampler.flips.len() * (2 * rows).div_ceil(sampler.height as usize).max(2);
        let knots = sampler.field.as_ref().map_or(0, |field| field.len());
        let words = ROW_WORDS as usize * rows + flips + knots;
        let placeholder = Upload { rows: words, row_bytes: 4, fill: Box::new(|_, _| ()) };
        recording.upload(RECIPE, 0, placeholder);
        // Filling the whole halo costs at least as much as filling its sides.
        if self.edge != Edge::Zero {
            let whole = DeviceTile { corner: [0, 0], ..*tile };
            border::fill_halo(&mut recording, CELLS, &whole, self.edge);
        }
        if tile.is_texture {
            recording.texture_size = tile.texels().size;
        }
        recording
    }
}
