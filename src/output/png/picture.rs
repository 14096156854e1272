//! PNG files from pictures in memory.

use std::collections::HashMap;

use zlib_rs::DeflateConfig;

use super::chunks::{self, Colours, END, NO_FILTER, UP_FILTER};
use crate::output::deflate::deflate_runs;
use crate::output::samples::push_nibbles;

type RgbBytes = [u8; 3];

/// Encodes a figure losslessly, with a palette if it has few enough colours.
pub fn encode_png(pixels: &[RgbBytes], width: usize) -> Vec<u8> {
    if let Some((palette, indices)) = to_palette(pixels) {
        return IndexedPng::with(deflate_drawing, &indices, width, palette.len()).file(&palette);
    }
    let height = pixels.len() / width;
    let mut rows = Vec::with_capacity(size_of_val(pixels) + height);
    for row in pixels.chunks(width) {
        rows.push(NO_FILTER);
        rows.extend_from_slice(row.as_flattened());
    }
    file([width, height], 8, Colours::Rgb, &deflate_drawing(&rows))
}

/// Uses zlib's full search, since text and shapes repeat far apart.
fn deflate_drawing(bytes: &[u8]) -> Vec<u8> {
    let config = DeflateConfig { level: 6, ..DeflateConfig::default() };
    let mut stream = vec![0; zlib_rs::compress_bound(bytes.len())];
    let length = zlib_rs::compress_slice(&mut stream, bytes, config).0.len();
    stream.truncate(length);
    stream
}

fn file(size: [usize; 2], depth: u8, colours: Colours<'_>, stream: &[u8]) -> Vec<u8> {
    let mut file = chunks::header(size.map(|side| side as u32), depth, colours);
    chunks::push(b"IDAT", stream, &mut file);
    file.extend(END);
    file
}

/// The compressed palette indices of a picture. The palette can be chosen later.
#[derive(Debug)]
pub struct IndexedPng {
    pub size: [usize; 2],
    /// Bits per index.
    pub depth: u8,
    /// The content of the IDAT chunk. Its rows have the filter None or Up.
    pub stream: Vec<u8>,
}

impl IndexedPng {
    /// Rebuilds a picture from its compressed stream.
    pub fn from_stream(size: [usize; 2], colours: usize, stream: Vec<u8>) -> Self {
        Self { size, depth: depth_for(colours), stream }
    }

    /// Compresses a tile's indices, searching only for runs.
    pub fn new(indices: &[u8], width: usize, colours: usize) -> Self {
        Self::with(deflate_runs, indices, width, colours)
    }

    fn with(deflate: fn(&[u8]) -> Vec<u8>, indices: &[u8], width: usize, colours: usize) -> Self {
        let height = indices.len() / width;
        let depth = depth_for(colours);
        let is_smooth = depth == 8 && is_smooth(indices, width);
        let mut rows = Vec::with_capacity(indices.len() + height);
        for (y, row) in indices.chunks(width).enumerate() {
            if is_smooth && y > 0 {
                rows.push(UP_FILTER);
                let above = &indices[(y - 1) * width..][..width];
                rows.extend(row.iter().zip(above).map(|(index, above)| index.wrapping_sub(*above)));
            } else {
                rows.push(NO_FILTER);
                if depth == 4 { push_nibbles(row, &mut rows) } else { rows.extend_from_slice(row) }
            }
        }
        Self { size: [width, height], depth, stream: deflate(&rows) }
    }

    pub fn file(&self, palette: &[RgbBytes]) -> Vec<u8> {
        file(self.size, self.depth, Colours::Indexed(palette), &self.stream)
    }
}

fn depth_for(colours: usize) -> u8 {
    if colours <= 16 { 4 } else { 8 }
}

/// Whether differences from the row above take fewer bits than the indices do.
fn is_smooth(indices: &[u8], width: usize) -> bool {
    let mut plain = [0_u32; 256];
    let mut differences = [0_u32; 256];
    let pairs = indices.chunks(width).zip(indices.chunks(width).skip(1)).step_by(16);
    for (above, index) in pairs.flat_map(|(above, row)| above.iter().zip(row)) {
        plain[usize::from(*index)] += 1;
        differences[usize::from(index.wrapping_sub(*above))] += 1;
    }
    // Entropy falls as this sum rises.
    let order = |counts: [u32; 256]| -> f64 {
        counts.iter().filter(|&&count| count > 1).map(|&n| f64::from(n) * f64::from(n).ln()).sum()
    };
    order(differences) > order(plain)
}

/// Returns the palette and each pixel's index in it, or `None` if there are over 256 colours.
fn to_palette(pixels: &[RgbBytes]) -> Option<(Vec<RgbBytes>, Vec<u8>)> {
    let mut known: HashMap<RgbBytes, u8> = HashMap::new();
    // A direct-mapped cache: a map lookup for each pixel would take most of a figure's time.
    let mut recent = vec![None::<(RgbBytes, u8)>; 1 << 12];
    let mut indices = Vec::with_capacity(pixels.len());
    for &colour @ [red, green, blue] in pixels {
        // A 12-bit multiplicative hash.
        let hash = u32::from_le_bytes([red, green, blue, 0]).wrapping_mul(0x9E37_79B1) >> 20;
        let slot = &mut recent[hash as usize];
        let index = match *slot {
            Some((found, index)) if found == colour => index,
            _ => {
                let next = u8::try_from(known.len()).ok();
                let index = known.get(&colour).copied().or(next)?;
                known.insert(colour, index);
                slot.insert((colour, index)).1
            }
        };
        indices.push(index);
    }
    // Sort by brightness, with greys last, so that similar values get similar indices.
    let mut entries: Vec<_> = known.into_iter().collect();
    entries.sort_by_key(|&(colour, _)| {
        let [red, green, blue] = colour.map(u32::from);
        (red == green && green == blue, 2 * red + 7 * green + blue, colour)
    });
    let mut new_indices = [0; 256];
    for (position, &(_, index)) in entries.iter().enumerate() {
        new_indices[usize::from(index)] = position as u8;
    }
    indices.iter_mut().for_each(|index| *index = new_indices[usize::from(*index)]);
    Some((entries.into_iter().map(|entry| entry.0).collect(), indices))
}
