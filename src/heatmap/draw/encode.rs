//! PNG files from pictures in memory.

use std::collections::HashMap;

use zlib_rs::DeflateConfig;

use super::Rgb;
use super::bitmap::Bitmap;
use crate::output::{deflate_runs, png_file};

const NO_FILTER: u8 = 0;
const UP_FILTER: u8 = 2;

/// How hard compression looks for repeats.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Runs only, which is fast and all that data has.
    Runs,
    /// Anywhere, as suits text and shapes.
    Repeats,
}

/// A zlib stream.
pub fn deflate(bytes: &[u8], effort: Effort) -> Vec<u8> {
    if effort == Effort::Runs {
        return deflate_runs(bytes);
    }
    let config = DeflateConfig { level: 6, ..DeflateConfig::default() };
    let mut stream = vec![0; zlib_rs::compress_bound(bytes.len())];
    let length = zlib_rs::compress_slice(&mut stream, bytes, config).0.len();
    stream.truncate(length);
    stream
}

/// The compressed pixels of a picture whose palette may yet be chosen.
#[derive(Debug)]
pub struct Indexed {
    pub size: [usize; 2],
    /// The bits in an index.
    pub depth: u8,
    /// The content of the IDAT chunk. Its rows have the filter None or Up.
    pub stream: Vec<u8>,
}

impl Indexed {
    /// From the size, the number of colours and the stream of an earlier one.
    pub fn from_stream(size: [usize; 2], colours: usize, stream: Vec<u8>) -> Self {
        Self { size, depth: depth_for(colours), stream }
    }

    pub fn new(indices: &[u8], width: usize, colours: usize, effort: Effort) -> Self {
        let height = indices.len() / width;
        let depth = depth_for(colours);
        let is_smooth = depth == 8 && is_smooth(indices, width);
        let mut rows = Vec::with_capacity(indices.len() + height);
        for (y, row) in indices.chunks(width).enumerate() {
            if is_smooth && y > 0 {
                rows.push(UP_FILTER);
                let above = &indices[(y - 1) * width..][..width];
                rows.extend(row.iter().zip(above).map(|(index, above)| index.wrapping_sub(*above)));
            } else if depth == 4 {
                rows.push(NO_FILTER);
                let (pairs, odd) = row.as_chunks();
                rows.extend(pairs.iter().map(|[left, right]| left << 4 | right));
                rows.extend(odd.iter().map(|left| left << 4));
            } else {
                rows.push(NO_FILTER);
                rows.extend_from_slice(row);
            }
        }
        Self { size: [width, height], depth, stream: deflate(&rows, effort) }
    }

    pub fn file(&self, palette: &[Rgb]) -> Vec<u8> {
        png_file(self.size, self.depth, palette, &self.stream)
    }
}

fn depth_for(colours: usize) -> u8 {
    if colours <= 16 { 4 } else { 8 }
}

/// Whether differences from the row above take fewer bits than the indices do.
fn is_smooth(indices: &[u8], width: usize) -> bool {
    let (mut plain, mut differences) = ([0_u32; 256], [0_u32; 256]);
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

impl Bitmap {
    /// A PNG file: indexed if there are few enough colours, and exact either way.
    pub fn encode(&self) -> Vec<u8> {
        if let Some((palette, indices)) = self.indexed() {
            return Indexed::new(&indices, self.width, palette.len(), Effort::Repeats)
                .file(&palette);
        }
        let mut rows = Vec::with_capacity(size_of_val(&self.pixels[..]) + self.height);
        for row in self.pixels.chunks(self.width) {
            rows.push(NO_FILTER);
            rows.extend_from_slice(row.as_flattened());
        }
        png_file([self.width, self.height], 8, &[], &deflate(&rows, Effort::Repeats))
    }

    fn indexed(&self) -> Option<(Vec<Rgb>, Vec<u8>)> {
        let mut known: HashMap<Rgb, u8> = HashMap::new();
        // Hashing each pixel properly would take most of a figure's time.
        let mut recent = vec![None::<(Rgb, u8)>; 1 << 12];
        let mut indices = Vec::with_capacity(self.pixels.len());
        for &colour @ [red, green, blue] in &self.pixels {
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
        // In order of brightness, greys apart, so that near values get near indices.
        let mut entries: Vec<_> = known.into_iter().collect();
        entries.sort_by_key(|&(colour, _)| {
            let [red, green, blue] = colour.map(u32::from);
            (red == green && green == blue, 2 * red + 7 * green + blue, colour)
        });
        let mut moved = [0; 256];
        for (place, &(_, index)) in entries.iter().enumerate() {
            moved[usize::from(index)] = place as u8;
        }
        indices.iter_mut().for_each(|index| *index = moved[usize::from(*index)]);
        Some((entries.into_iter().map(|entry| entry.0).collect(), indices))
    }
}
