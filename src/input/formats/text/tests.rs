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
enum Parsed {
    Board(Board),
    Points(Vec<[i64; 2]>),
}

/// A reader that returns at most the given number of bytes at a time, as a pipe may.
struct ShortReads<'a>(&'a [u8], usize);

impl Read for ShortReads<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1 as u64).read(buffer)
    }
}

fn read(text: &[u8], read_size: usize, options: &ReadOptions) -> Result<Parsed> {
    let reading = Reading::new("text".into(), options.clone());
    Ok(match super::read(super::decoded(ShortReads(text, read_size)), &reading)?.contents {
        Contents::Raster(raster) => Parsed::Board(Board::from_raster(raster)?),
        Contents::Points(mut points) => {
            points.sort_within(points.bounds());
            Parsed::Points(points.cells().to_vec())
        }
    })
}

/// The text before all rows, before each row, between cells, after each row, and after all rows.
type RowTemplate = [&'static str; 5];

fn format_rows<R: AsRef<[String]>>(
    rows: &[R],
    [top, left, between, right, bottom]: RowTemplate,
) -> String {
    let rows: String =
        rows.iter().map(|row| format!("{left}{}{right}", row.as_ref().join(between))).collect();
    format!("{top}{rows}{bottom}")
}

const BOARD_FORMS: &[(RowTemplate, [&str; 2])] = &[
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

const POINT_FORMS: &[RowTemplate] = &[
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

/// Fragments of syntax to insert into a text, separated by `~`.
const FRAGMENTS: &str = "\n~\r~ ~\t~,~;~|~:~=~\"~'~\\~[~]~(~)~{~}~#~%~//~/*~*/~```~*~x~y~.~-~0~1~2~e9~nan~\
    total~x,y\n~3 3\n~0 0\n~2x2\n~---\n~,0,1,2\n~array(~int[]~new ~\0~\x1a~é~\u{feff}~99999999999999999999";

fn board_text() -> impl Strategy<Value = (Vec<Vec<bool>>, String)> {
    let width = prop_oneof![3 => 1..6_usize, 1 => 60..140_usize];
    let rows = width.prop_flat_map(|width| vec(vec(any::<bool>(), width), 1..5));
    (rows, select(BOARD_FORMS)).prop_map(|(rows, (template, words))| {
        let spell = |row: &Vec<bool>| {
            Vec::from_iter(row.iter().map(|&cell| words[usize::from(cell)].into()))
        };
        let text = format_rows(&Vec::from_iter(rows.iter().map(spell)), template);
        (rows, text)
    })
}

fn point_text() -> impl Strategy<Value = (Vec<[i64; 2]>, String)> {
    let of_any_length = (any::<i64>(), 0..64).prop_map(|(value, shift)| value >> shift);
    let coordinate =
        prop_oneof![4 => of_any_length, 4 => -1..3_i64, 1 => select(&[i64::MIN, i64::MAX])];
    (vec([coordinate.clone(), coordinate], 1..6), select(POINT_FORMS)).prop_map(
        |(points, template)| {
            let rows =
                Vec::from_iter(points.iter().map(|point| point.map(|value| value.to_string())));
            (points, format_rows(&rows, template))
        },
    )
}

fn damaged_text() -> impl Strategy<Value = Vec<u8>> {
    let text =
        prop_oneof![board_text().prop_map(|pair| pair.1), point_text().prop_map(|pair| pair.1)];
    let fragments = Vec::from_iter(FRAGMENTS.split('~').map(Vec::from));
    let fragment = prop_oneof![4 => select(fragments), 1 => vec(any::<u8>(), 0..2)];
    let cut = prop_oneof![8 => 0..3_usize, 1 => 0..400_usize];
    (text, vec((any::<Index>(), cut, fragment), 1..8)).prop_map(|(text, edits)| {
        let mut bytes = text.into_bytes();
        for (index, cut, fragment) in edits {
            let start = index.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + cut), fragment);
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

/// Set `PROPTEST_CASES` for a long fuzzing run.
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
    fn boards_read_back((rows, text) in board_text(), read_size in 1..9_usize) {
        let found = read(text.as_bytes(), read_size, &ReadOptions::new().kind(Kind::Board))?;
        prop_assert_eq!(found, Parsed::Board(Board::from_rows(&rows)?));
    }

    #[test]
    fn points_read_back((mut points, text) in point_text(), read_size in 1..9_usize) {
        points.sort_by_key(|&[x, y]| (y, x));
        points.dedup();
        let found = read(text.as_bytes(), read_size, &ReadOptions::new().prefer_points(true))?;
        prop_assert_eq!(found, Parsed::Points(points));
    }

    #[test]
    fn damaged_text_reads_the_same_in_reads_of_any_size(
        text in damaged_text(), options in any_options(),
    ) {
        match (read(&text, usize::MAX, &options), read(&text, 1, &options)) {
            (Err(whole), Err(bytewise)) => {
                prop_assert_eq!(whole.kind(), ErrorKind::Input);
                prop_assert!(!whole.to_string().contains(char::is_control), "{:?}", whole);
                prop_assert_eq!(whole.to_string(), bytewise.to_string());
            }
            (whole, bytewise) => prop_assert_eq!(whole.ok(), bytewise.ok()),
        }
    }

    #[test]
    fn a_list_that_is_cut_off_is_refused((_, text) in board_text(), cut: Index) {
        if text.starts_with(['[', '{']) {
            let start = &text.as_bytes()[..1 + cut.index(text.len() - 1)];
            prop_assert!(read(start, 64, &ReadOptions::new().kind(Kind::Board)).is_err());
        }
    }

    /// A row after a comment goes to the general reader, and the same row without one need not.
    #[test]
    fn the_fast_path_agrees_with_the_general_reader(
        (header, separator) in select(&[("x,y", ","), ("x y", " "), ("n;y;x", ";"), ("x\tn\ty", "\t"), ("n x y", " ")]),
        fields in vec(" ?-?[0-9]{1,20}|[0-9]{1,3}(\\.0)?|[-0-9. \ta#\"e/]{0,3}|total", 2..4),
    ) {
        let valid = vec!["5"; header.split(separator).count()].join(separator) + "\n";
        let row = fields.join(separator);
        let [fast, general] = ["", "# comment\n"].map(|comment| {
            let text = format!("{header}\n{valid}{comment}{row}\n{}", valid.repeat(3));
            read(text.as_bytes(), 64, &ReadOptions::new()).ok()
        });
        prop_assert_eq!(fast, general);
    }
}
