//! Reads sources in the ways that the pipeline does.

use std::io::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::io::{InputStream, memory};
use super::{Contents, ReadOptions, Reading, decode};
use crate::grid::{PerPlane, bits};

/// Wide enough for a few columns to be worth reading alone.
const WIDTH: usize = 5003;
const HEIGHT: usize = 70;

/// 0, 1, or 2 for no data. It is also defined beyond the board, for a tile's padding.
fn value(x: usize, y: usize) -> u8 {
    (((x * 7919 + y * 104_729 + x * y) >> 3) % 3) as u8
}

fn two_rules() -> ReadOptions {
    ReadOptions::new()
        .sets(["1", "<1"].map(|rule| rule.parse().unwrap()))
        .nodata("2".parse().unwrap())
}

/// A cell's bits under [`two_rules`]: its two boards, and whether it has data.
fn expected(x: usize, y: usize) -> [bool; 3] {
    [value(x, y) == 1, value(x, y) == 0, value(x, y) != 2]
}

fn pixels(left: usize, top: usize, width: usize, height: usize) -> Vec<u8> {
    (0..width * height).map(|at| value(left + at % width, top + at / width)).collect()
}

fn npy(cells: &[u8]) -> Vec<u8> {
    let text = format!("{{'descr':'|u1','fortran_order':False,'shape':({HEIGHT},{WIDTH})}}");
    [b"\x93NUMPY\x01\0", &[text.len() as u8, 0][..], text.as_bytes(), cells].concat()
}

/// Writes strips if a chunk is as wide as the board, and otherwise tiles.
fn tiff([across, down]: [usize; 2], is_deflated: bool) -> Vec<u8> {
    let mut file = b"II*\0....".to_vec();
    let mut offsets = Vec::new();
    let mut lengths = Vec::new();
    for top in (0..HEIGHT).step_by(down) {
        for left in (0..WIDTH).step_by(across) {
            let mut bytes = pixels(left, top, across, down);
            if is_deflated {
                let mut encoder =
                    flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
                encoder.write_all(&bytes).unwrap();
                bytes = encoder.finish().unwrap();
            }
            offsets.push(file.len());
            lengths.push(bytes.len());
            file.extend(bytes);
        }
    }
    let mut tags = vec![(256, vec![WIDTH]), (257, vec![HEIGHT]), (258, vec![8])];
    tags.extend([(259, vec![if is_deflated { 8 } else { 1 }]), (262, vec![1])]);
    if across == WIDTH {
        tags.extend([(273, offsets), (278, vec![down]), (279, lengths)]);
    } else {
        tags.extend([(322, vec![across]), (323, vec![down]), (324, offsets), (325, lengths)]);
    }
    let long = |number: usize| (number as u32).to_le_bytes();
    let mut directory = long(tags.len())[..2].to_vec();
    for (tag, values) in tags {
        let field = if values.len() == 1 { values[0] } else { file.len() };
        directory.extend([tag | 4 << 16, values.len(), field].map(long).as_flattened());
        file.extend(values.into_iter().flat_map(long));
    }
    let start = long(file.len());
    file[4..8].copy_from_slice(&start);
    [file, directory, vec![0; 4]].concat()
}

#[test]
fn any_rectangle_is_read_in_any_order() {
    let all = pixels(0, 0, WIDTH, HEIGHT);
    let source = |name: &str, left: usize, top: usize| {
        let rectangle = format!(
            r#"xOff="{left}" yOff="{top}" xSize="{}" ySize="{}""#,
            WIDTH - left,
            HEIGHT - top
        );
        let name = format!(r#"<SourceFilename relativeToVRT="1">{name}</SourceFilename>"#);
        format!("<SimpleSource>{name}<SrcRect {rectangle}/><DstRect {rectangle}/></SimpleSource>")
    };
    let sources =
        [source("tiles", 0, 0), source("plain", 1001, 9), source("pgm", 3000, 33)].concat();
    let vrt = format!(
        r#"<VRTDataset rasterXSize="{WIDTH}" rasterYSize="{HEIGHT}"><VRTRasterBand>{sources}</VRTRasterBand></VRTDataset>"#
    );
    let folder = tempfile::tempdir().unwrap();
    let digits = all.iter().flat_map(|value| [b' ', b'0' + value]);
    std::fs::write(
        folder.path().join("plain"),
        Vec::from_iter(format!("P2 {WIDTH} {HEIGHT} 2").bytes().chain(digits)),
    )
    .unwrap();
    for (name, file) in [
        ("pgm", [format!("P5 {WIDTH} {HEIGHT} 2\n").as_bytes(), &all].concat()),
        ("npy", npy(&all)),
        ("strips", tiff([WIDTH, 7], true)),
        ("one strip", tiff([WIDTH, HEIGHT], false)),
        ("tiles", tiff([48, 32], true)),
        ("vrt", vrt.into_bytes()),
    ] {
        let path = folder.path().join(name);
        std::fs::write(&path, file).unwrap();
        let reading = Reading::new(name.into(), two_rules());
        let config = Config {
            cases: 12,
            rng_seed: RngSeed::Fixed(2),
            failure_persistence: None,
            ..Config::default()
        };
        let read_all = |rectangles: Vec<([Index; 4], bool)>| {
            let Contents::Raster(mut raster) =
                decode(InputStream::file(&path)?, &reading)?.contents
            else {
                panic!("a board");
            };
            for ([x, y, width, height], is_narrow) in rectangles {
                let (x, y) = (x.index(WIDTH), y.index(HEIGHT));
                let width = 1 + width.index((WIDTH - x).min(if is_narrow { 99 } else { WIDTH }));
                let height = 1 + height.index(HEIGHT - y);
                raster.rows.select_columns(x..x + width);
                prop_assert!(raster.rows.can_seek());
                let mut rect = memory::planes(WIDTH, height, &PerPlane::of(&raster))?;
                for rows in [0..height / 2, height / 2..height] {
                    raster.rows.read((y + rows.start) as u64, rect.rows_mut(rows))?;
                }
                let planes = Vec::from_iter(rect.iter_mut().map(|plane| plane.view()));
                let is_right = |at: usize| {
                    let x = x + at % width;
                    let row = at / width;
                    let found = [0, 1, 2].map(|plane| bits::get(planes[plane].row(row), x));
                    found == expected(x, y + row)
                };
                prop_assert!((0..width * height).all(is_right), "{} at {}, {}", name, x, y);
            }
            Ok(())
        };
        TestRunner::new(config).run(&vec(any::<([Index; 4], bool)>(), 8), read_all).unwrap();
    }
}
