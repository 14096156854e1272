//! Writes valid and invalid TIFFs of any layout.

use std::collections::BTreeMap;

use fax::Color;

use crate::fixtures::{Band, pack, zlib};

pub const NONE: u64 = 1;
pub const GROUP4: u64 = 4;
pub const LZW: u64 = 5;
pub const DEFLATE: u64 = 8;
pub const PACKBITS: u64 = 32773;
pub const ZSTD: u64 = 50000;

#[derive(Clone)]
pub struct Page {
    pub bands: Vec<Band>,
    pub bits: usize,
    pub compression: u64,
    /// A tile's width and height, or 0 and a strip's height.
    pub chunk: [usize; 2],
    pub planar: bool,
    pub differenced: bool,
    pub lowest_bit_first: bool,
    /// A chunk that holds only this value is left out.
    pub sparse: Option<u64>,
    pub nodata: Option<&'static str>,
    /// These override the tags that are derived from the other fields.
    pub tags: Vec<(u64, Vec<u64>)>,
}

impl Page {
    pub fn new(band: &Band, bits: usize) -> Self {
        Self {
            bands: vec![band.clone()],
            bits,
            compression: NONE,
            chunk: [0, band.height],
            planar: false,
            differenced: false,
            lowest_bit_first: false,
            sparse: None,
            nodata: None,
            tags: Vec::new(),
        }
    }

    pub fn tag(mut self, tag: u64, values: &[u64]) -> Self {
        self.tags.push((tag, values.to_vec()));
        self
    }

    pub fn doubles(self, tag: u64, values: &[f64]) -> Self {
        self.tag(tag, &Vec::from_iter(values.iter().map(|value| value.to_bits())))
    }

    /// With cells of 30 from (500, 900).
    pub fn placed(self) -> Self {
        self.doubles(33550, &[30.0, 30.0, 0.0]).doubles(33922, &[0.0, 0.0, 0.0, 500.0, 900.0, 0.0])
    }

    /// With these items in GDAL's own tag.
    pub fn metadata(self, items: &str) -> Self {
        let text = format!("<GDALMetadata>{items}</GDALMetadata>\0");
        self.tag(42112, &Vec::from_iter(text.bytes().map(u64::from)))
    }

    pub fn file(&self) -> Vec<u8> {
        tiff(std::slice::from_ref(self), false, false)
    }

    fn chunks(&self, big_endian: bool) -> Vec<Vec<u8>> {
        let Band { width, height, .. } = self.bands[0];
        let is_tiled = self.chunk[0] > 0;
        let [across, down] = if is_tiled { self.chunk } else { [width, self.chunk[1]] };
        let mut chunks = Vec::new();
        for bands in self.bands.chunks(if self.planar { 1 } else { self.bands.len() }) {
            for top in (0..height).step_by(down) {
                let bottom = if is_tiled { top + down } else { height.min(top + down) };
                for left in (0..width).step_by(across) {
                    let pixel = |x: usize, y: usize| {
                        bands.iter().map(move |band| band.get(x.min(width - 1), y.min(height - 1)))
                    };
                    let row = |y| (left..left + across).flat_map(|x| pixel(x, y)).collect();
                    chunks.push(self.encode(
                        (top..bottom).map(row).collect(),
                        bands.len(),
                        big_endian,
                    ));
                }
            }
        }
        chunks
    }

    fn encode(&self, mut rows: Vec<Vec<u64>>, channels: usize, big_endian: bool) -> Vec<u8> {
        if rows.iter().flatten().all(|&sample| Some(sample) == self.sparse) {
            return Vec::new();
        }
        for row in rows.iter_mut().filter(|_| self.differenced) {
            for index in (channels..row.len()).rev() {
                row[index] = row[index].wrapping_sub(row[index - channels]);
            }
        }
        let raw: Vec<u8> = rows.iter().flat_map(|row| pack(row, self.bits, big_endian)).collect();
        let coded = match self.compression {
            GROUP4 => group4(&rows),
            LZW => {
                let order = weezl::BitOrder::Msb;
                weezl::encode::Encoder::with_tiff_size_switch(order, 8).encode(&raw).unwrap()
            }
            DEFLATE => zlib(&raw),
            PACKBITS => raw.chunks(3).flat_map(pack_bits).collect(),
            ZSTD => ruzstd::encoding::compress_to_vec(
                &raw[..],
                ruzstd::encoding::CompressionLevel::Fastest,
            ),
            _ => raw,
        };
        let reorder = |byte: u8| if self.lowest_bit_first { byte.reverse_bits() } else { byte };
        coded.into_iter().map(reorder).collect()
    }

    fn tags(&self, offsets: Vec<u64>, lengths: Vec<u64>) -> BTreeMap<u64, Vec<u64>> {
        let Band { width, height, .. } = self.bands[0];
        let mut single = vec![(256, width), (257, height), (262, 1), (277, self.bands.len())];
        let flags = [(266, self.lowest_bit_first), (284, self.planar), (317, self.differenced)];
        single.extend(flags.map(|(tag, on)| (tag, 1 + usize::from(on))));
        let mut tags = BTreeMap::from([
            (258, vec![self.bits as u64; self.bands.len()]),
            (259, vec![self.compression]),
        ]);
        if self.chunk[0] > 0 {
            single.extend([(322, self.chunk[0]), (323, self.chunk[1])]);
            tags.extend([(324, offsets), (325, lengths)]);
        } else {
            single.push((278, self.chunk[1]));
            tags.extend([(273, offsets), (279, lengths)]);
        }
        tags.extend(single.into_iter().map(|(tag, value)| (tag, vec![value as u64])));
        tags.extend(
            self.nodata.map(|text| (42113, text.bytes().chain([0]).map(u64::from).collect())),
        );
        tags.extend(self.tags.clone());
        tags
    }
}

fn pack_bits(run: &[u8]) -> Vec<u8> {
    match *run {
        [a, b, c] if a == b && b == c => vec![254, a, 128],
        _ => [&[run.len() as u8 - 1], run].concat(),
    }
}

fn group4(rows: &[Vec<u64>]) -> Vec<u8> {
    let mut encoder = fax::encoder::Encoder::new(fax::VecWriter::new());
    for row in rows {
        let colours = row.iter().map(|&bit| if bit == 1 { Color::Black } else { Color::White });
        encoder.encode_line(colours, row.len() as u32).unwrap();
    }
    encoder.finish().unwrap().finish()
}

pub fn tiff(pages: &[Page], big_endian: bool, bigtiff: bool) -> Vec<u8> {
    let word = if bigtiff { 64 } else { 32 };
    let number = |value: u64, bits: usize| pack(&[value], bits, big_endian);
    let mut file = if big_endian { b"MM" } else { b"II" }.to_vec();
    file.extend(pack(if bigtiff { &[43, 8, 0] } else { &[42] }, 16, big_endian));
    let mut link = file.len();
    file.extend(number(0, word));
    for page in pages {
        let mut offsets = Vec::new();
        let mut lengths = Vec::new();
        for chunk in page.chunks(big_endian) {
            offsets.push(if chunk.is_empty() { 0 } else { file.len() as u64 });
            lengths.push(chunk.len() as u64);
            file.extend(chunk);
        }
        let tags = page.tags(offsets, lengths);
        let mut directory = number(tags.len() as u64, if bigtiff { 64 } else { 16 });
        for (tag, values) in tags {
            let (kind, bits) = match values.iter().max() {
                _ if matches!(tag, 42112 | 42113) => (2, 8),
                _ if matches!(tag, 33550 | 33922 | 50844) => (12, 64),
                Some(0x1_0000_0000..) => (16, 64),
                Some(0x1_0000..) => (4, 32),
                _ => (3, 16),
            };
            let mut field = pack(&values, bits, big_endian);
            if field.len() > word / 8 {
                let offset = number(file.len() as u64, word);
                file.extend(std::mem::replace(&mut field, offset));
            }
            field.resize(word / 8, 0);
            directory.extend(
                [number(tag, 16), number(kind, 16), number(values.len() as u64, word), field]
                    .concat(),
            );
        }
        let offset = number(file.len() as u64, word);
        file[link..][..word / 8].copy_from_slice(&offset);
        file.extend(directory);
        link = file.len();
        file.extend(number(0, word));
    }
    file
}
