//! Enlarges the pixels of a nearly empty plot, which a reader would miss at their true size.
//!
//! Figures and the page share one rule: every nonzero pixel becomes a dot of the same size, and the
//! dots together cover at most [`MAX_COVER`] of the plot. So no part of a plot looks denser than
//! another unless it is.

use serde::Serialize;

use super::draw::Rgb;
use super::pyramid::{SIDE, TileId};
use super::scale::Scale;

const MAX_COVER: f64 = 0.02;

/// The limits of a dot's diameter, in pixels on screen.
pub const DIAMETERS: [f64; 2] = [3.0, 9.0];

/// What a picture with dots says about them.
pub const REMARK: &str = "nonzero pixels are enlarged";

/// The page gets a list of the dots, so their number is limited.
const MAX_LISTED: usize = 10_000;

pub fn count_nonzero(values: &[f32]) -> usize {
    values.iter().filter(|&&value| value > 0.0).count()
}

/// Returns the side of the square that each nonzero pixel may fill, in the plot's pixels.
pub fn room(nonzero: usize, pixels: f64) -> f64 {
    (MAX_COVER * pixels / nonzero.max(1) as f64).sqrt()
}

/// The nonzero pixels of some tiles of one level.
#[derive(Debug, Clone)]
pub struct NonzeroPixels {
    all_pixels: u64,
    /// Each one's value and its position in the level. `None` if there are too many.
    listed: Option<Vec<(f32, [u64; 2])>>,
}

/// What the page needs to draw the dots.
#[derive(Debug, Serialize)]
pub struct Dots {
    room: f64,
    /// Positions by colour, from the lowest value up, which is the order of drawing.
    groups: Vec<(Rgb, Vec<[u64; 2]>)>,
}

impl NonzeroPixels {
    pub const NONE: Self = Self { all_pixels: 0, listed: Some(Vec::new()) };

    /// `values` are whole rows of a tile of this width, from its row `top`.
    pub fn of(tile: TileId, width: usize, top: usize, values: &[f32]) -> Self {
        let position = |index: usize| {
            let [x, y] = [index % width, top + index / width];
            [tile.column * SIDE + x as u64, tile.row * SIDE + y as u64]
        };
        // Counting in chunks stops early on a dense tile.
        let mut nonzero = 0;
        let is_sparse = values.chunks(4096).all(|chunk| {
            nonzero += count_nonzero(chunk);
            nonzero <= MAX_LISTED
        });
        let found = values.iter().enumerate().filter(|&(_, &value)| value > 0.0).take(nonzero);
        let listed =
            is_sparse.then(|| found.map(|(index, &value)| (value, position(index))).collect());
        Self { all_pixels: values.len() as u64, listed }
    }

    pub fn add(&mut self, other: &Self) {
        self.all_pixels += other.all_pixels;
        match (&mut self.listed, &other.listed) {
            (Some(own), Some(more)) if own.len() + more.len() <= MAX_LISTED => own.extend(more),
            _ => self.listed = None,
        }
    }

    #[cfg(feature = "view")]
    pub fn bytes(&self) -> usize {
        self.listed.as_deref().map_or(0, size_of_val)
    }

    /// Returns `None` unless the pixels are sparse enough to be enlarged.
    pub fn dots(self, scale: &Scale) -> Option<Dots> {
        let mut listed = self.listed.filter(|listed| !listed.is_empty())?;
        let room = Some(room(listed.len(), self.all_pixels as f64)).filter(|&room| room > 1.0)?;
        listed.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let groups = listed
            .chunk_by(|a, b| scale.colour(a.0) == scale.colour(b.0))
            .map(|group| (scale.colour(group[0].0), group.iter().map(|dot| dot.1).collect()));
        Some(Dots { room, groups: groups.collect() })
    }
}
