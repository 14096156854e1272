//! gzip, zstd and `.npz`.

use std::io::Write;

use flate2::Compression;
use flate2::write::{DeflateEncoder, GzEncoder};

use crate::cells::{cells, refused};
use crate::fixtures::{Band, grey_png, npy_of, pack};
use crate::tiff_writer::Page;

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

pub fn npz(entries: &[(&str, &[u8])], is_deflated: bool) -> Vec<u8> {
    let numbers = |bits, values: &[usize]| {
        pack(&Vec::from_iter(values.iter().map(|&n| n as u64)), bits, false)
    };
    let mut file = Vec::new();
    let mut directory = Vec::new();
    for &(name, bytes) in entries {
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(bytes).unwrap();
        let data = if is_deflated { encoder.finish().unwrap() } else { bytes.to_vec() };
        let fields = [
            numbers(16, &[20, 0, 8 * usize::from(is_deflated), 0, 33]),
            numbers(32, &[crc32fast::hash(bytes) as usize, data.len(), bytes.len()]),
            numbers(16, &[name.len(), 0]),
        ]
        .concat();
        let place = numbers(32, &[file.len()]);
        directory
            .extend([b"PK\x01\x02\x14\0", &fields[..], &[0; 10], &place, name.as_bytes()].concat());
        file.extend([b"PK\x03\x04", &fields[..], name.as_bytes(), &data].concat());
    }
    let counts = numbers(16, &[0, 0, entries.len(), entries.len()]);
    let place = numbers(32, &[directory.len(), file.len()]);
    [&file[..], &directory, b"PK\x05\x06", &counts, &place, &[0; 2]].concat()
}

#[test]
fn any_format_is_read_through_any_number_of_members() {
    let band = Band::random(700, 400, &[0, 1]);
    let expected = band.expect(1, None);
    let text = expected.replace('/', "\n").into_bytes();
    for file in
        [npy_of(&band, "<u2", false), grey_png(&band, 1, false), Page::new(&band, 8).file(), text]
    {
        let (head, tail) = file.split_at(file.len() / 3);
        let skipped = b"\x50\x2a\x4d\x18\x02\0\0\0ab".to_vec();
        assert!(cells([gzip(head), gzip(tail)].concat(), "") == expected);
        assert!(cells([skipped.clone(), zstd(head), skipped, zstd(tail)].concat(), "") == expected);
    }
}

#[test]
fn a_wrong_checksum_or_a_missing_end_is_refused() {
    let array = npy_of(&Band::random(40, 30, &[0, 1]), "|u1", false);
    for (name, mut file, from_end) in [("gzip", gzip(&array), 6), ("zstd", zstd(&array), 2)] {
        refused(&file[..file.len() - 1], "", &[name, "cut off"]);
        let at = file.len() - from_end;
        file[at] ^= 1;
        refused(file, "", &[name, "checksum"]);
    }
    let points = npy_of(&Band::random(2, 30, &[3, 4]), "|u1", false);
    for (array, is_deflated, options, words) in [
        (&array, true, "", &["zip", "checksum"][..]),
        (&array, false, "", &["checksum"]),
        (&points, false, "--as points", &["checksum"]),
    ] {
        let mut file = npz(&[("a.npy", array)], is_deflated);
        let directory = file.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
        file[directory + 16] ^= 1;
        refused(file, options, words);
    }
}

#[test]
fn endless_nesting_is_refused() {
    refused((0..20).fold(b"1 0 1".to_vec(), |bytes, _| gzip(&bytes)), "", &["nested"]);
}

#[test]
fn an_npz_must_hold_one_array() {
    let band = Band::random(9, 5, &[0, 1]);
    let array = npy_of(&band, "|u1", false);
    for is_deflated in [false, true] {
        assert_eq!(cells(npz(&[("mask.npy", &array)], is_deflated), ""), band.expect(1, None));
    }
    refused(npz(&[("a.npy", &array), ("b.npy", &array)], false), "", &["a.npy", "b.npy"]);
    refused(npz(&[("sheet.xml", b"<a/>")], false), "", &[".xlsx"]);
    refused(npz(&[("a.npy", b"no array at all")], false), "", &[".npy"]);
    refused(b"PK\x03\x04", "", &["zip", "cut off"]);
}
