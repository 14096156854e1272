//! Seeded pixels, and writers for the simple formats.

use std::io::Write;

use crate::cells::{digit, drawn};

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }
}

/// One raster band of stored samples.
#[derive(Clone)]
pub struct Band {
    pub width: usize,
    pub height: usize,
    pub samples: Vec<u64>,
}

impl Band {
    pub fn row(samples: &[u64]) -> Self {
        Self { width: samples.len(), height: 1, samples: samples.to_vec() }
    }

    /// Samples chosen at random from `choices`.
    pub fn random(width: usize, height: usize, choices: &[u64]) -> Self {
        let mut random = Random((width * 1000 + height) as u64);
        let samples = (0..width * height).map(|_| choices[random.below(choices.len())]).collect();
        Self { width, height, samples }
    }

    pub fn from_fn(width: usize, height: usize, sample: impl Fn(usize, usize) -> u64) -> Self {
        let samples = (0..width * height).map(|index| sample(index % width, index / width));
        Self { width, height, samples: samples.collect() }
    }

    pub fn get(&self, x: usize, y: usize) -> u64 {
        self.samples[y * self.width + x]
    }

    pub fn transposed(&self) -> Self {
        Self::from_fn(self.height, self.width, |x, y| self.get(y, x))
    }

    /// The expected cells.
    pub fn expect(&self, set: u64, nodata: Option<u64>) -> String {
        let cell = |&sample: &u64| if Some(sample) == nodata { '?' } else { digit(sample == set) };
        drawn(self.width, self.samples.iter().map(cell))
    }

    pub fn packed(&self, bits: usize, big_endian: bool) -> Vec<u8> {
        self.samples.chunks(self.width).flat_map(|row| pack(row, bits, big_endian)).collect()
    }
}

/// One row of samples. Its padding bits are set, since a reader must ignore them.
pub fn pack(samples: &[u64], bits: usize, big_endian: bool) -> Vec<u8> {
    if bits.is_multiple_of(8) && !big_endian {
        return samples.iter().flat_map(|s| s.to_le_bytes().into_iter().take(bits / 8)).collect();
    }
    let mut bytes = vec![0xff; (samples.len() * bits).div_ceil(8)];
    for index in 0..samples.len() * bits {
        if samples[index / bits] >> (bits - 1 - index % bits) & 1 == 0 {
            bytes[index / 8] &= !(0x80 >> (index % 8));
        }
    }
    bytes
}

pub fn zlib(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn npy(dtype: &str, by_columns: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if by_columns { "True" } else { "False" };
    let header = format!("{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

pub fn npy_of(band: &Band, dtype: &str, by_columns: bool) -> Vec<u8> {
    let bits = dtype[2..].parse::<usize>().unwrap() * 8;
    let stored = if by_columns { &band.transposed() } else { band };
    let shape = format!("({}, {})", band.height, band.width);
    npy(dtype, by_columns, &shape, &stored.packed(bits, dtype.starts_with('>')))
}

/// A PNG with `extra` chunks before its data.
pub fn png_file(
    [width, height]: [usize; 2],
    [bits, colour_type, interlace]: [u8; 3],
    extra: &[(&[u8; 4], &[u8])],
    filtered_rows: &[u8],
) -> Vec<u8> {
    let sides = [width, height].map(|side| (side as u32).to_be_bytes());
    let header = [sides.as_flattened(), &[bits, colour_type, 0, 0, interlace]].concat();
    let data = zlib(filtered_rows);
    let mut file = b"\x89PNG\r\n\x1a\n".to_vec();
    for (name, body) in
        [&[(b"IHDR", &header[..])], extra, &[(b"IDAT", &data), (b"IEND", &[])]].concat()
    {
        let named = [name, body].concat();
        file.extend((body.len() as u32).to_be_bytes());
        file.extend(&named);
        file.extend(crc32fast::hash(&named).to_be_bytes());
    }
    file
}

pub fn grey_png(band: &Band, bits: u8, interlaced: bool) -> Vec<u8> {
    const ADAM7: [&[u8; 8]; 8] = [
        b"16462646",
        b"77777777",
        b"56565656",
        b"77777777",
        b"36463646",
        b"77777777",
        b"56565656",
        b"77777777",
    ];
    let mut rows = Vec::new();
    for pass in b'1'..=b'7' {
        for y in 0..band.height {
            let is_in = |x: &usize| pass == if interlaced { ADAM7[y % 8][x % 8] } else { b'1' };
            let row: Vec<_> = (0..band.width).filter(is_in).map(|x| band.get(x, y)).collect();
            if !row.is_empty() {
                rows.push(0);
                rows.extend(pack(&row, bits.into(), true));
            }
        }
    }
    png_file([band.width, band.height], [bits, 0, interlaced.into()], &[], &rows)
}

/// An uncompressed BMP with a palette of RGB colours.
pub fn bmp(band: &Band, bits: usize, palette: &[[u8; 3]]) -> Vec<u8> {
    let start = 54 + 4 * palette.len();
    let fields =
        [0, 0, start, 40, band.width, band.height, 1 | bits << 16, 0, 0, 0, 0, palette.len(), 0];
    let mut file = b"BM".to_vec();
    file.extend(fields.iter().flat_map(|&field| (field as u32).to_le_bytes()));
    file.extend(palette.iter().flat_map(|&[red, green, blue]| [blue, green, red, 0]));
    for row in band.samples.chunks(band.width).rev() {
        let mut row = pack(row, bits, true);
        row.resize(row.len().next_multiple_of(4), 0);
        file.extend(row);
    }
    file
}

/// A GIF of four colours, with the band in each frame.
pub fn gif(band: &Band, palette: [[u8; 3]; 4], transparent: Option<u8>, frames: usize) -> Vec<u8> {
    let sides = [band.width, band.height].map(|side| (side as u16).to_le_bytes());
    let mut file =
        [b"GIF89a", sides.as_flattened(), &[0x81, 0, 0], palette.as_flattened()].concat();
    let codes =
        weezl::encode::Encoder::new(weezl::BitOrder::Lsb, 2).encode(&band.packed(8, true)).unwrap();
    for _ in 0..frames {
        file.extend(transparent.iter().flat_map(|&index| [b'!', 0xf9, 4, 1, 0, 0, index, 0]));
        file.extend([b",\0\0\0\0", sides.as_flattened(), &[0, 2]].concat());
        for block in codes.chunks(255).chain([&[][..]]) {
            file.push(block.len() as u8);
            file.extend(block);
        }
    }
    file.push(b';');
    file
}

pub fn jpeg(band: &Band) -> Vec<u8> {
    let mut file = Vec::new();
    let (width, height) = (band.width as u32, band.height as u32);
    image::codecs::jpeg::JpegEncoder::new_with_quality(&mut file, 95)
        .encode(&band.packed(8, true), width, height, image::ExtendedColorType::L8)
        .unwrap();
    file
}
