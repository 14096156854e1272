//! Sources, driven as the pipeline drives them.

use std::io::Write;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::patch::{PerPlane, PlaneRect};
use super::{Contents, ReadOptions, Reading, Stream, decode};
use crate::grid::{BitView, Edge, RleHeader, bits};
use crate::message::FLAGS;

/// Wide enough for a few columns to be worth reading alone.
const WIDTH: usize = 5003;
const HEIGHT: usize = 70;

/// 0, 1, or 2 for no data. Beyond the board it gives a tile's padding.
fn value(x: usize, y: usize) -> u8 {
    (((x * 7919 + y * 104_729 + x * y) >> 3) % 3) as u8
}

fn two_rules() -> ReadOptions {
    ReadOptions::new()
        .sets(["1", "<1"].map(|rule| rule.parse().unwrap()))
        .nodata("2".parse().unwrap())
}

/// What [`two_rules`] make of a cell: its two boards, and whether it has data.
fn expected(x: usize, y: usize) -> [bool; 3] {
    [value(x, y) == 1, value(x, y) == 0, value(x, y) != 2]
}

fn pixels(left: usize, top: usize, width: usize, height: usize) -> Vec<u8> {
    (0..width * height).map(|at| value(left + at % width, top + at / width)).collect()
}

/// In strips if `chunk` is as wide as the board.
fn tiff([across, down]: [usize; 2], is_deflated: bool) -> Vec<u8> {
    let (mut file, mut offsets, mut lengths) = (b"II*\0....".to_vec(), Vec::new(), Vec::new());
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
    let npy = format!("{{'descr':'|u1','fortran_order':False,'shape':({HEIGHT},{WIDTH})}}");
    let source = |name: &str, left: usize, top: usize| {
        let part = format!(
            r#"xOff="{left}" yOff="{top}" xSize="{}" ySize="{}""#,
            WIDTH - left,
            HEIGHT - top
        );
        let name = format!(r#"<SourceFilename relativeToVRT="1">{name}</SourceFilename>"#);
        format!("<SimpleSource>{name}<SrcRect {part}/><DstRect {part}/></SimpleSource>")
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
        ("npy", [b"\x93NUMPY\x01\0", &[npy.len() as u8, 0][..], npy.as_bytes(), &all].concat()),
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
            let Contents::Raster(mut raster) = decode(Stream::file(&path)?, &reading)?.contents
            else {
                panic!("a board");
            };
            for ([x, y, width, height], is_narrow) in rectangles {
                let (x, y) = (x.index(WIDTH), y.index(HEIGHT));
                let width = 1 + width.index((WIDTH - x).min(if is_narrow { 99 } else { WIDTH }));
                let height = 1 + height.index(HEIGHT - y);
                raster.rows.select_columns(x..x + width);
                prop_assert!(raster.rows.skip_to(y as u64)?);
                let mut patch = PlaneRect::empty(WIDTH, height, &PerPlane::of(&raster))?;
                for rows in [0..height / 2, height / 2..height] {
                    let PerPlane { mut boards, valid } = patch.rows_mut(rows);
                    raster.rows.read_boards(&mut boards, valid)?;
                }
                let planes = Vec::from_iter(patch.iter_mut().map(|plane| plane.view()));
                let is_right = |at: usize| {
                    let (x, row) = (x + at % width, at / width);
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

#[test]
fn an_rle_header_gives_its_rule_and_its_grid() {
    for (rest, rule, edge) in [
        ("", None, None),
        (", rule = B36/S23", Some("B36/S23"), None),
        (", rule = B3/S23:P9,9", Some("B3/S23"), Some(Edge::Zero)),
        (
            ", rule = R2,C0,M1,S5..9,B7..8,NM:T9,9",
            Some("R2,C0,M1,S5..9,B7..8,NM"),
            Some(Edge::Wrap),
        ),
    ] {
        let text = format!("x = 1, y = 1{rest}\no!");
        let reading = Reading::new("rle".into(), ReadOptions::new());
        let header = decode(Stream::reader(text.as_bytes()), &reading).unwrap().rle;
        assert_eq!(
            header,
            Some(RleHeader { rule: rule.map(str::to_owned), edge, position: [0; 2] })
        );
    }
}

/// Each plane's cells, row by row, and the notes.
fn read_whole(file: &[u8], options: ReadOptions) -> (Vec<Vec<bool>>, Vec<String>) {
    let reading = Reading::new("file".into(), options);
    let Contents::Raster(mut raster) = decode(Stream::reader(file), &reading).unwrap().contents
    else {
        panic!("a board");
    };
    assert_eq!(raster.rules, reading.options.rule_names());
    let (width, height) = (raster.width, raster.height as usize);
    let mut patch = PlaneRect::empty(width, height, &PerPlane::of(&raster)).unwrap();
    for rows in [0..1, 1..height] {
        let PerPlane { mut boards, valid } = patch.rows_mut(rows);
        raster.rows.read_boards(&mut boards, valid).unwrap();
    }
    raster.rows.finish().unwrap();
    let cells = |view: BitView<'_>| {
        (0..width * height).map(|at| bits::get(view.row(at / width), at % width)).collect()
    };
    (
        patch.iter_mut().map(|plane| cells(plane.view())).collect(),
        reading.notes.take().iter().map(|note| note.spelled(FLAGS)).collect(),
    )
}

#[test]
fn every_way_of_reading_gives_a_board_for_each_rule() {
    let (width, height) = (70, 9);
    let all = pixels(0, 0, width, height);
    let line = |row: &[u8]| Vec::from_iter(row.iter().map(u8::to_string)).join(" ") + "\n";
    let table: String = all.chunks(width).map(line).collect();
    let npy = format!("{{'descr':'|u1','fortran_order':True,'shape':({height},{width})}}");
    let columns = Vec::from_iter((0..width).flat_map(|x| pixels(x, 0, 1, height)));
    let planes = [0, 1, 2].map(|plane| {
        Vec::from_iter((0..width * height).map(|at| expected(at % width, at / width)[plane]))
    });
    for file in [
        [format!("P5 {width} {height} 2\n").as_bytes(), &all].concat(),
        [b"\x93NUMPY\x01\0", &[npy.len() as u8, 0][..], npy.as_bytes(), &columns].concat(),
        format!("ncols {width}\nnrows {height}\ncellsize 1\n{table}").into_bytes(),
        table.into_bytes(),
    ] {
        let start = file[..9].escape_ascii();
        assert!(read_whole(&file, two_rules()) == (planes.to_vec(), vec![]), "{start}");
    }
}

#[test]
fn each_rule_that_sets_nothing_is_noted() {
    let rules = ["7", "1", "0", "8-9"].map(|rule| rule.parse().unwrap());
    let (boards, notes) = read_whole(b"P4 1 2\n\x80\0", ReadOptions::new().sets(rules));
    assert_eq!(boards, [[false, false], [true, false], [false, true], [false, false]]);
    assert!(matches!(&notes[..], [a, b] if a.contains("'7'") && b.contains("'8-9'")), "{notes:?}");
}
