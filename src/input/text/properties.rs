//! Seeded property tests of the whole reader.

use std::io::{self, Read};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::error::{ErrorKind, Result};
use crate::grid::{Board, Kind};
use crate::input::{Contents, ReadOptions, Reading};

#[derive(Debug, PartialEq)]
enum Found {
    Board(Board),
    Points(Vec<[i64; 2]>),
}

/// Gives a few bytes at a time, as a pipe may.
struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1 as u64).read(buffer)
    }
}

fn read(text: &[u8], step: usize, options: &ReadOptions) -> Result<Found> {
    let reading = Reading::new("text".into(), options.clone());
    Ok(match super::read(super::decoded(Trickle(text, step)).unwrap(), &reading)?.contents {
        Contents::Raster(raster) => Found::Board(Board::from_raster(raster)?),
        Contents::Points(points) => Found::Points(points.into_sorted()),
    })
}

/// What goes before the rows, before each, between cells, after each, and after them all.
type Frame = [&'static str; 5];

fn framed<R: AsRef<[String]>>(rows: &[R], [top, left, between, right, bottom]: Frame) -> String {
    let rows: String =
        rows.iter().map(|row| format!("{left}{}{right}", row.as_ref().join(between))).collect();
    format!("{top}{rows}{bottom}")
}

const BOARD_FORMS: &[(Frame, [&str; 2])] = &[
    (["[", "[", ",", "],", "]"], ["0", "1"]),
    (["b = [\r\n", "[", ", ", "],\r\n", "];"], ["False", "True"]),
    (["{\"board\":[", "\"", "", "\",", "]}"], [" ", "*"]),
    (["array([", "[", " ", "]\n", "], dtype=float)"], ["0.", "1."]),
    (["[", "", " ", ";", "]"], ["0", "1"]),
    (["", "", ",", "\n", ""], ["0", "1"]),
    (["", "", " ", "\n", ""], ["0", "1"]),
    (["\u{feff}", "", "\t", "\r", ""], ["FALSE", "TRUE"]),
    (["# a mask\n", "", ", ", ",\n", ""], ["0.0", "1.0"]),
    (["The title\n\n", "", ";", "\n", "\n"], ["\"0\"", "\"\u{2212}7\""]),
    (["", "", "", "\n", ""], ["0", "1"]),
    (["", "", "", "\r\n", ""], [".", "#"]),
    (["", "", "", "\n", ""], [".", "1"]),
    (["", "", "", "\n", ""], ["-", "x"]),
    (["", "", "", "\n", ""], [" ", "*"]),
    (["", "", "", "\n", ""], [" ", "#"]),
    (["", "", " ", "\n", ""], ["0", "-2"]),
];

const POINT_FORMS: &[Frame] = &[
    ["", "", ",", "\n", ""],
    ["", "", " ", "\n", ""],
    ["x\ty\n", "", "\t", "\r\n", ""],
    ["id;x;y;note\n", "7;", " ; ", ";a b\n", ""],
    ["id x y\n", " p ", ".0  ", ".0\n", ""],
    ["\"x\",\"y\"\n", "\"", "\",\"", "e0\"\n", ""],
    ["[", "[", ",", "],", "]"],
    ["", "(", ", ", ") ", ""],
    ["", "{\"x\":", ",\"z\":[{}],\"y\":", "}\n", ""],
];

/// Pieces of syntax to plant in a text, parted by `~`.
const SCRAPS: &str = "\n~\r~ ~\t~,~;~|~:~=~\"~'~\\~[~]~(~)~{~}~#~%~//~/*~*/~```~*~x~y~.~-~0~1~2~e9~nan~\
    total~x,y\n~3 3\n~0 0\n~2x2\n~---\n~,0,1,2\n~array(~int[]~new ~\0~\x1a~é~\u{feff}~99999999999999999999";

fn board_text() -> impl Strategy<Value = (Vec<Vec<bool>>, String)> {
    let width = prop_oneof![3 => 1..6_usize, 1 => 60..140_usize];
    let rows = width.prop_flat_map(|width| vec(vec(any::<bool>(), width), 1..5));
    (rows, select(BOARD_FORMS)).prop_map(|(rows, (frame, words))| {
        let spell = |row: &Vec<bool>| {
            Vec::from_iter(row.iter().map(|&cell| words[usize::from(cell)].into()))
        };
        let text = framed(&Vec::from_iter(rows.iter().map(spell)), frame);
        (rows, text)
    })
}

fn point_text() -> impl Strategy<Value = (Vec<[i64; 2]>, String)> {
    let of_any_length = (any::<i64>(), 0..64).prop_map(|(value, shift)| value >> shift);
    let coordinate =
        prop_oneof![4 => of_any_length, 4 => -1..3_i64, 1 => select(&[i64::MIN, i64::MAX])];
    (vec([coordinate.clone(), coordinate], 1..6), select(POINT_FORMS)).prop_map(
        |(points, frame)| {
            let rows =
                Vec::from_iter(points.iter().map(|point| point.map(|value| value.to_string())));
            (points, framed(&rows, frame))
        },
    )
}

fn damaged_text() -> impl Strategy<Value = Vec<u8>> {
    let text =
        prop_oneof![board_text().prop_map(|pair| pair.1), point_text().prop_map(|pair| pair.1)];
    let scraps = Vec::from_iter(SCRAPS.split('~').map(Vec::from));
    let scrap = prop_oneof![4 => select(scraps), 1 => vec(any::<u8>(), 0..2)];
    let cut = prop_oneof![8 => 0..3_usize, 1 => 0..400_usize];
    (text, vec((any::<Index>(), cut, scrap), 1..8)).prop_map(|(text, edits)| {
        let mut bytes = text.into_bytes();
        for (index, cut, scrap) in edits {
            let start = index.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + cut), scrap);
        }
        bytes
    })
}

fn any_options() -> impl Strategy<Value = ReadOptions> {
    let plain = ReadOptions::new;
    select(vec![
        plain(),
        plain().prefer_points(true),
        plain().kind(Kind::Points),
        plain().kind(Kind::Points).cell(0.25).unwrap(),
        plain().kind(Kind::Points).columns("2", "1"),
        plain().kind(Kind::Points).columns("y", "1").cell(3.0).unwrap(),
        plain().kind(Kind::Board).invert(true).nodata("0".parse().unwrap()),
    ])
}

/// `PROPTEST_CASES` makes it a long fuzzing run.
fn config() -> Config {
    let config = Config::default();
    Config {
        cases: config.cases.max(3000),
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..config
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn boards_read_back((rows, text) in board_text(), step in 1..9_usize) {
        let found = read(text.as_bytes(), step, &ReadOptions::new().kind(Kind::Board))?;
        prop_assert_eq!(found, Found::Board(Board::from_rows(&rows)?));
    }

    #[test]
    fn points_read_back((mut points, text) in point_text(), step in 1..9_usize) {
        points.sort_by_key(|&[x, y]| (y, x));
        points.dedup();
        let found = read(text.as_bytes(), step, &ReadOptions::new().prefer_points(true))?;
        prop_assert_eq!(found, Found::Points(points));
    }

    #[test]
    fn damage_gives_the_same_answer_or_one_line_however_it_arrives(
        text in damaged_text(), options in any_options(),
    ) {
        match (read(&text, usize::MAX, &options), read(&text, 1, &options)) {
            (Err(whole), Err(trickled)) => {
                prop_assert_eq!(whole.kind(), ErrorKind::Input);
                prop_assert!(!whole.to_string().contains(char::is_control), "{:?}", whole);
                prop_assert_eq!(whole.to_string(), trickled.to_string());
            }
            (whole, trickled) => prop_assert_eq!(whole.ok(), trickled.ok()),
        }
    }

    #[test]
    fn a_list_that_is_cut_off_is_refused((_, text) in board_text(), cut: Index) {
        if text.starts_with(['[', '{']) {
            let start = &text.as_bytes()[..1 + cut.index(text.len() - 1)];
            prop_assert!(read(start, 64, &ReadOptions::new().kind(Kind::Board)).is_err());
        }
    }

    /// The first row after a header is left to the fast path, and one after a comment is not.
    #[test]
    fn the_fast_path_agrees_with_the_lenient_one(
        (header, separator) in select(&[("x,y", ","), ("x y", " "), ("n;y;x", ";"), ("x\tn\ty", "\t"), ("n x y", " ")]),
        fields in vec(" ?-?[0-9]{1,20}|[0-9]{1,3}(\\.0)?|[-0-9. \ta#\"e/]{0,3}|total", 2..4),
    ) {
        let sound = vec!["5"; header.split(separator).count()].join(separator) + "\n";
        let row = fields.join(separator);
        let [fast, lenient] = ["", "# comment\n"].map(|comment| {
            let text = format!("{header}\n{sound}{comment}{row}\n{}", sound.repeat(3));
            read(text.as_bytes(), 64, &ReadOptions::new()).ok()
        });
        prop_assert_eq!(fast, lenient);
    }
}
