//! Draws a generated board on the device. Twin of `engine/generated.rs`.
//!
//! A row can only be drawn from its start, so a thread takes a row, and a strip of many rows is
//! drawn a tile at a time from left to right.

use std::ops::Range;

use crate::engine::gpu::recording::{Recording, Upload};
use crate::engine::gpu::ring::Ring;
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{
    CELLS, DRAWN, FLIPS_SET, IS_FULL, IS_INVERTED, MASK, Parameters, RECIPE, ROW_WORDS, STATES,
    WANT_CELLS, WANT_STATE, flags,
};
use crate::engine::gpu::tile::Tile;
use crate::engine::pieces::spans;
use crate::engine::{Generated, Plan};
use crate::error::Result;

/// The rows of a band that give a large GPU enough threads, and still fit one texture.
pub(crate) const GENERATED_ROWS: u64 = 32_000;
/// The width of a tile.
pub const COLUMNS: usize = 1 << 14;

/// The cells that a thread draws together.
const BLOCK: usize = 512;
/// What one dispatch draws of each row at most, which keeps its loops short.
const MOST_BLOCKS: usize = 64;
/// `State` in generate.wgsl.
const STATE_BYTES: u64 = 272;
/// A region further right than this is left to the host, since so few rows are drawn faster there.
const MOST_SKIPPED_COLUMNS: i64 = 1 << 22;

/// Whether a tile must span the board; `None` if the device should not draw this area.
pub fn needs_whole_rows(plan: &Plan, Generated { sampler, area }: &Generated) -> Option<bool> {
    let halo = plan.halo().columns as u128;
    let is_inner =
        area.x as u128 >= halo && area.x as u128 + area.width + halo <= sampler.width as u128;
    let wraps = plan.edge.wraps_columns() && !is_inner;
    (area.x <= MOST_SKIPPED_COLUMNS && (!wraps || area.width == sampler.width as u128))
        .then_some(wraps)
}

pub struct Strip<'a> {
    plan: &'a Plan,
    recipe: &'a Generated,
    /// The block that the rows' states are ready to draw; `None` before the first tile.
    position: Option<usize>,
}

impl<'a> Strip<'a> {
    pub fn new(plan: &'a Plan, recipe: &'a Generated) -> Self {
        Self { plan, recipe, position: None }
    }

    pub fn draw(&mut self, ring: &mut Ring<'a>, tile: &Tile) -> Result<()> {
        if self.position.is_none() {
            ring.push(self.upload_rows(tile))?;
        }
        let (left, reach) =
            (self.recipe.area.x as usize + tile.corner[0] as usize, tile.halo.columns + 1);
        let block_of = |column: usize| column.saturating_sub(reach) / BLOCK;
        let end = self.recipe.sampler.width.min(left + tile.width + reach);
        let blocks = block_of(left)..end.div_ceil(BLOCK);
        // The next tile's halo reaches back into this one, so the states stop where that starts.
        let resumed = block_of(left + tile.width);
        for (run, flags) in [
            (self.position.replace(resumed).unwrap_or(0)..blocks.start, WANT_STATE),
            (blocks.start..resumed, WANT_STATE | WANT_CELLS),
            (resumed..blocks.end, WANT_CELLS),
        ] {
            spans(run, MOST_BLOCKS)
                .try_for_each(|run| ring.push(self.draw_blocks(tile, &blocks, run, flags)))?;
        }
        let mut recording = Recording::default();
        self.crop(&mut recording, tile, left - blocks.start * BLOCK, end - blocks.start * BLOCK);
        ring.push(recording)
    }

    /// Each row's seed, knots and flips, with the edge rule applied to the halo's.
    fn upload_rows(&self, tile: &Tile) -> Recording<'a> {
        let Generated { sampler, area } = self.recipe;
        let first = area.y + tile.corner[1] as i64 - tile.halo.rows as i64;
        let rows = (first..)
            .take(tile.texels().size[1])
            .map(|y| Some(self.plan.edge.row(y, sampler.height as i64)? as u64));
        let mut words = vec![0; ROW_WORDS as usize * tile.texels().size[1]];
        let (knots_at, mut first_knots) = (words.len(), 0);
        if let Some(field) = &sampler.field {
            let uppers = rows.clone().flatten().map(|y| field.locate_row(y).0);
            first_knots = uppers.clone().min().unwrap_or(0);
            words.extend(field.knots(first_knots..uppers.max().unwrap_or(0) + 2));
        }
        for (index, y) in rows.enumerate() {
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

    /// Draws a run of blocks. Those that are kept lie among the `held` ones.
    fn draw_blocks(
        &self,
        tile: &Tile,
        held: &Range<usize>,
        run: Range<usize>,
        wanted: u32,
    ) -> Recording<'a> {
        let (sampler, rows) = (&self.recipe.sampler, tile.texels().size[1] as u64);
        let (shader, spacing, knot_columns) = match &sampler.field {
            Some(field) => (Shader::GenerateClustered, field.spacing, field.columns as u32),
            None => (Shader::GenerateUniform, 0, 0),
        };
        let parameters = Parameters {
            flags: wanted
                | flags([
                    (IS_INVERTED, sampler.is_inverted),
                    (FLIPS_SET, sampler.mending.flips_set),
                ]),
            height: rows as u32,
            source_stride: 4 * held.len() as u32,
            source_left: 4 * run.start.saturating_sub(held.start) as u32,
            first_block: run.start as u32,
            end_block: run.end as u32,
            chance_low: sampler.chance as u32,
            chance_high: (sampler.chance >> 32) as u32,
            spacing,
            knot_columns,
            ..Parameters::default()
        };
        let mut recording = Recording::default();
        recording.reserve(STATES, STATE_BYTES * rows);
        recording.reserve(DRAWN, (held.len() * BLOCK / 8) as u64 * rows);
        recording.dispatch(
            shader,
            &[RECIPE, STATES, DRAWN],
            parameters,
            rows,
            8 * (BLOCK * run.len()) as u64,
        );
        recording
    }

    /// Cuts the tile from column `left` of the drawn rows, which are `width` cells wide.
    fn crop(&self, recording: &mut Recording<'_>, tile: &Tile, left: usize, width: usize) {
        let valid = self.plan.needs_valid().then_some((MASK.bound_as(CELLS), IS_FULL));
        for (buffer, flags) in [(CELLS, 0)].into_iter().chain(valid) {
            let parameters = Parameters {
                source_stride: 4 * width.div_ceil(BLOCK) as u32,
                source_left: left as u32,
                ..tile.edge_parameters(flags, self.plan.edge, width)
            };
            recording.reserve(buffer, tile.bytes());
            recording.dispatch(
                Shader::Crop,
                &[RECIPE, DRAWN, buffer],
                parameters,
                tile.bytes() / 4,
                30,
            );
        }
        if tile.is_texture {
            recording.copy_to_texture(CELLS, tile.texels());
        }
    }
}

/// A recording as large as any that draws a tile of this size.
pub fn largest<'a>(plan: &'a Plan, recipe: &'a Generated, tile: &Tile) -> Recording<'a> {
    let (strip, sampler) = (Strip::new(plan, recipe), &recipe.sampler);
    let blocks = 0..(tile.width + 2 * tile.halo.columns + 2).div_ceil(BLOCK) + 1;
    let mut recording = strip.draw_blocks(tile, &blocks, 0..1, 0);
    // A small board's rows may each be in the halo many times.
    let rows = tile.texels().size[1];
    let flips = sampler.mending.len() * (2 * rows).div_ceil(sampler.height as usize).max(2);
    let words =
        ROW_WORDS as usize * rows + flips + sampler.field.as_ref().map_or(0, |field| field.len());
    recording.upload(RECIPE, 0, Upload { rows: words, row_bytes: 4, fill: Box::new(|_, _| ()) });
    strip.crop(&mut recording, tile, 0, tile.width);
    recording
}

/// Brings back a part's own cells.
pub fn download<'a>(part: &Tile) -> Recording<'a> {
    let mut recording = Recording::default();
    recording.download(CELLS, part.own_bytes());
    recording
}

pub fn copy_rows<'a>(part: &Tile, bytes: &[u8], targets: impl IntoIterator<Item = &'a mut [u64]>) {
    for (target, row) in targets.into_iter().zip(part.own_rows(bytes)) {
        target.copy_from_slice(&row[..target.len()]);
    }
}
