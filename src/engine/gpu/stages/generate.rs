//! Draws a generated board on the device. Twin of `engine/generated.rs`.
//!
//! A row can only be drawn from its start, so a thread takes a row, and a strip of many rows is
//! drawn a tile at a time from left to right.

use std::ops::Range;

use super::border;
use crate::engine::gpu::recording::{Recording, Upload};
use crate::engine::gpu::ring::Ring;
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{
    CELLS, IS_MENDED, IS_SHIFTED, Parameters, RECIPE, ROW_WORDS, STATES, TEXTURE, flags,
};
use crate::engine::gpu::tile::{QUAD, Rectangle, Tile};
use crate::engine::{Generated, Plan};
use crate::error::Result;
use crate::grid::Edge;

/// The rows of a band that give a large GPU enough threads, and still fit one texture.
pub(crate) const GENERATED_ROWS: u64 = 32_000;
/// The width of a tile.
pub const COLUMNS: usize = 1 << 15;

/// The cells that a thread draws together.
const BLOCK: usize = 512;
/// What one dispatch draws of each row, or a little more. It keeps the shader's loops short.
const MOST_BLOCKS: usize = 128;
/// What the shader spends on a cell, roughly.
const CELL_OPERATIONS: u64 = 8;
/// `State` in generate/rows.wgsl.
const STATE_BYTES: u64 = 288;
/// A region further right than this is left to the host, since so few rows are drawn faster there.
const MOST_SKIPPED_COLUMNS: i64 = 1 << 22;

pub fn is_worth_drawing(recipe: &Generated) -> bool {
    recipe.area.x <= MOST_SKIPPED_COLUMNS
}

/// Whether a tile must span the board; `None` if the device should not draw this area.
pub fn needs_whole_rows(plan: &Plan, recipe: &Generated) -> Option<bool> {
    let Generated { sampler, area } = recipe;
    let halo = plan.halo().columns as u128;
    let is_inner =
        area.x as u128 >= halo && area.x as u128 + area.width + halo <= sampler.width as u128;
    let wraps = plan.edge.wraps_columns() && !is_inner;
    (is_worth_drawing(recipe) && (!wraps || area.width == sampler.width as u128)).then_some(wraps)
}

pub struct Strip<'a> {
    recipe: &'a Generated,
    /// The board's row for each row of a tile with its halo; `None` for an empty one.
    rows: Vec<Option<u64>>,
    /// What lies beyond the board's sides.
    edge: Edge,
    /// Whether a texture's cells must be in a buffer too, to be sent back.
    keeps_cells: bool,
    /// The block that the rows' states are ready to draw; `None` before the first tile.
    position: Option<usize>,
}

impl<'a> Strip<'a> {
    /// With empty cells beyond the board's sides.
    pub fn of_rows(recipe: &'a Generated, rows: Vec<Option<u64>>) -> Self {
        Self { recipe, rows, edge: Edge::Zero, keeps_cells: true, position: None }
    }

    /// Some rows of the band that starts at the grid's row `top`.
    pub fn of_band(plan: &Plan, recipe: &'a Generated, top: u64, rows: Range<usize>) -> Self {
        let halo = plan.halo().rows;
        let first = recipe.area.y + (top + rows.start as u64) as i64 - halo as i64;
        let board_row = |y| Some(plan.edge.row(y, recipe.sampler.height as i64)? as u64);
        let rows = (first..).take(rows.len() + 2 * halo).map(board_row).collect();
        Self { edge: plan.edge, keeps_cells: plan.wants.cells, ..Self::of_rows(recipe, rows) }
    }

    pub fn draw(&mut self, ring: &mut Ring<'a>, tile: &Tile) -> Result<()> {
        if self.position.is_none() {
            ring.push(self.upload_rows())?;
        }
        let (left, reach) = (self.left(tile), tile.halo.columns);
        // A shifted quad is stored only when the one after it has been drawn.
        let lag = if left % QUAD == 0 { 0 } else { QUAD };
        let end = (self.recipe.sampler.width.min(left + tile.width + reach) + lag).div_ceil(BLOCK);
        // The next tile's halo reaches back into this one, so it resumes where that starts.
        let resumed = (left + tile.width).saturating_sub(reach) / BLOCK;
        let mut start = self.position.replace(resumed).unwrap_or(0);
        while resumed > start + MOST_BLOCKS {
            let next = start + MOST_BLOCKS;
            ring.push(self.draw_blocks(tile, start..next, next))?;
            start = next;
        }
        let mut recording = self.draw_blocks(tile, start..end, resumed);
        self.finish(&mut recording, tile);
        ring.push(recording)
    }

    /// The board's column in which a tile starts.
    fn left(&self, tile: &Tile) -> usize {
        self.recipe.area.x as usize + tile.corner[0] as usize
    }

    /// Each row's seed, knots and flips.
    fn upload_rows(&self) -> Recording<'a> {
        let sampler = &self.recipe.sampler;
        let mut words = vec![0; ROW_WORDS as usize * self.rows.len()];
        let (knots_at, mut first_knots) = (words.len(), 0);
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
            let (seed, flips_at) = (sampler.seeds(y).0, words.len());
            words.extend(sampler.mending.ranks(y));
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

    /// Draws some blocks of each row, and saves its state as it is before the block `saved`.
    fn draw_blocks(&self, tile: &Tile, blocks: Range<usize>, saved: usize) -> Recording<'a> {
        let (sampler, left) = (&self.recipe.sampler, self.left(tile));
        let is_shifted = left % QUAD != 0;
        let all_ones_if = |condition: bool| if condition { u32::MAX } else { 0 };
        let parameters = Parameters {
            board_width: sampler.width as u32,
            first_block: blocks.start as u32,
            end_block: blocks.end as u32,
            saved_block: saved as u32,
            quad_offset: (tile.margin() as u32).wrapping_sub(left.div_ceil(QUAD) as u32),
            shift: (left % QUAD) as u32,
            chance_low: sampler.chance as u32,
            chance_high: (sampler.chance >> 32) as u32,
            spacing: sampler.field.as_ref().map_or(0, |field| field.spacing),
            knot_columns: sampler.field.as_ref().map_or(0, |field| field.columns as u32),
            inversion_mask: all_ones_if(sampler.is_inverted),
            flipped_kind_mask: all_ones_if(!sampler.mending.flips_set),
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
        recording.dispatch(
            shader.with(flags([(IS_MENDED, sampler.mending.len() > 0), (IS_SHIFTED, is_shifted)])),
            &[RECIPE, STATES, target],
            parameters,
            rows,
            CELL_OPERATIONS * (BLOCK * blocks.len()) as u64,
        );
        recording
    }

    /// What is left to do once a tile's rows are drawn.
    fn finish(&self, recording: &mut Recording<'_>, tile: &Tile) {
        let (left, width) = (self.left(tile), self.recipe.sampler.width);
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

    /// A recording as large as any that draws a tile of this size.
    pub fn largest(&self, tile: &Tile) -> Recording<'a> {
        let sampler = &self.recipe.sampler;
        let mut recording = self.draw_blocks(tile, 0..1, 0);
        // A small board's rows may each be in the halo many times.
        let rows = tile.texels().size[1];
        let flips = sampler.mending.len() * (2 * rows).div_ceil(sampler.height as usize).max(2);
        let knots = sampler.field.as_ref().map_or(0, |field| field.len());
        let words = ROW_WORDS as usize * rows + flips + knots;
        recording.upload(
            RECIPE,
            0,
            Upload { rows: words, row_bytes: 4, fill: Box::new(|_, _| ()) },
        );
        // The halo of a tile that is the whole board is no smaller than that at its sides.
        if self.edge != Edge::Zero {
            border::fill_halo(&mut recording, CELLS, &Tile { corner: [0, 0], ..*tile }, self.edge);
        }
        if tile.is_texture {
            recording.texture_size = tile.texels().size;
        }
        recording
    }
}
