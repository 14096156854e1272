//! Counts: windows, edge rules, nodata and regions, at any height of band.

use bitsweep::{
    Board, Edge, ErrorKind, Extent, Input, Output, ReadOptions, Shape, Sweep, Values, Window,
};
use proptest::prelude::*;
use proptest::sample::select;

use crate::common::Scratch;
use crate::{engines, for_all, model, placements};

pub fn boards() -> impl Strategy<Value = Vec<Vec<u8>>> {
    (select(vec![1, 2, 3, 7, 63, 64, 65, 130]), 1..24_usize).prop_flat_map(|(width, height)| {
        prop::collection::vec(
            prop::collection::vec(select(vec![0, 0, 0, 1, 1, 1, 2]), width),
            height,
        )
    })
}

pub fn floats(values: Values<'_>) -> Vec<Option<f32>> {
    match values {
        Values::U8(values) => values.iter().map(|&v| (v != u8::MAX).then_some(v.into())).collect(),
        Values::U16(values) => {
            values.iter().map(|&v| (v != u16::MAX).then_some(v.into())).collect()
        }
        Values::F32(values) => values.iter().map(|&v| (!v.is_nan()).then_some(v)).collect(),
        other => panic!("{other:?}"),
    }
}

/// Returns the minimum budget, taken from the error for too small a one. Bands then have few rows.
pub fn least_memory(sweep: &Sweep, input: Input<'_>) -> u64 {
    let Err(error) = sweep.clone().memory(1).run(input, [Output::rows(|_| ())]) else { return 1 };
    assert_eq!(error.kind(), ErrorKind::Options);
    error
        .to_string()
        .rsplit(' ')
        .next()
        .unwrap()
        .strip_suffix("KiB")
        .unwrap()
        .parse::<u64>()
        .unwrap()
        << 10
}

#[test]
fn every_window_matches_its_definition() {
    let placements = placements();
    let windows = (
        select(vec![0, 1, 1, 1, 2, 5, 9, 26]),
        select(Shape::ALL),
        select(Edge::ALL),
        any::<[bool; 2]>(),
    );
    let settings = (select(placements), 0..3_u64, prop::option::of(any::<[u16; 4]>()), 0..3);
    for_all(
        400,
        (boards(), windows, settings),
        |(mut rows, window, (place, tightness, region, source))| {
            let (radius, shape, edge, [center, fraction]) = window;
            let (width, height) = (rows[0].len(), rows.len());
            let has_nodata = source == 0;
            rows.iter_mut().flatten().filter(|_| !has_nodata).for_each(|cell| *cell %= 2);
            let pgm = [format!("P5 {width} {height} 255\n").into_bytes(), rows.concat()].concat();
            let options =
                ReadOptions::new().nodata(if has_nodata { "2" } else { "none" }.parse().unwrap());
            let input = || match source {
                1 => Board::from_bytes(width, height, &rows.concat()).unwrap().into(),
                _ => Input::from_reader(&pgm[..], "board", &options).unwrap(),
            };
            let [x, y, w, h] = region.map_or([0, 0, width, height], |random| {
                let [x, y, w, h] = random.map(usize::from);
                [x % width, y % height, 1 + w % (width - x % width), 1 + h % (height - y % height)]
            });

            let window = Window::new(radius)
                .unwrap()
                .shape(shape)
                .edge(edge)
                .include_center(center)
                .fraction(fraction);
            let mut sweep = place(Sweep::count(window))
                .stats(true)
                .region(Extent::new(x as i64, y as i64, w as u64, h as u64));
            if tightness > 0 {
                sweep = sweep.clone().memory(least_memory(&sweep, input()) * tightness.pow(2));
            }
            let mut got = Vec::new();
            let summary =
                sweep.run(input(), [Output::rows(|rows| got.extend(floats(rows.values)))]).unwrap();

            let (mut expected, mut histogram, mut set_cells) =
                (Vec::new(), vec![0; window.cells() as usize + 1], 0);
            for (x, y) in (y..y + h).flat_map(|y| (x..x + w).map(move |x| (x, y))) {
                let (set, valid) =
                    model::window(&rows, [x as i64, y as i64], radius.into(), shape, edge, center);
                let value = if fraction { set as f32 / valid as f32 } else { set as f32 };
                expected.push((rows[y][x] != 2 && !value.is_nan()).then_some(value));
                histogram[set as usize] += u64::from(rows[y][x] != 2);
                set_cells += u64::from(rows[y][x] == 1);
            }
            assert_eq!(got, expected);
            let stats = summary.count_stats.unwrap();
            assert_eq!((stats.set, stats.histogram), (set_cells, histogram));
        },
    );
}

/// Bugs that have been reported against other tools. `/` separates rows.
#[test]
fn known_bugs_of_other_tools_are_absent() {
    let scratch = Scratch::new();
    let full = vec!["1".repeat(17); 17].join("/");
    let cases = [
        ("100/000/000", "--edge zero", "0 1 0/1 1 0/0 0 0"),
        ("100/000/000", "--edge nearest", "3 2 0/2 1 0/0 0 0"),
        ("100/000/000", "--edge wrap", "0 1 1/1 1 1/1 1 1"),
        ("1000/0000/0000/0000", "--edge wrap --memory 1", "0 1 0 1/1 1 0 1/0 0 0 0/1 1 0 1"),
        ("1/1/1/1/1", "--radius 2", "2/3/4/3/2"),
        (&full, "--radius 8 --region 8,8,1,1", "288"),
        (&full, "--radius 1000 --edge wrap --region 8,8,1,1", "4004000"),
        ("2 1 0 2", "--set 2 --nodata 0", "0 1 255 0"),
    ];
    for (engine, (board, options, expected)) in
        engines().iter().flat_map(|engine| cases.map(|case| (engine, case)))
    {
        let run =
            scratch.pipe(&format!("count - --verify {engine} {options}"), board.replace('/', "\n"));
        assert_eq!(run.text().trim_end().replace('\n', "/"), expected, "{engine} {options}");
    }
}

/// A row of these boards takes tens of bytes, so these budgets cover every band height.
#[test]
fn results_do_not_depend_on_band_height() {
    let wrap =
        (Window::default().edge(Edge::Wrap), 4, [[1, 0, 0, 0], [0; 4], [0; 4], [0; 4]].concat());
    let tall = (Window::new(2).unwrap(), 1, vec![1; 5]);
    let cases = [
        (wrap, vec![0, 1, 0, 1, 1, 1, 0, 1, 0, 0, 0, 0, 1, 1, 0, 1], 2),
        (tall, vec![2, 3, 4, 3, 2], 4),
    ];
    for place in placements() {
        for ((window, width, cells), expected, wanted_band) in &cases {
            let (board, mut bands) =
                (Board::from_bytes(*width, cells.len() / width, cells).unwrap(), Vec::new());
            for budget in (400..2600).step_by(12) {
                let mut got = Vec::new();
                let rows = Output::rows(|rows| got.push(floats(rows.values)));
                if place(Sweep::count(*window)).memory(budget).run(&board, [rows]).is_ok() {
                    bands.push(got[0].len() / width);
                    assert!(
                        got.concat()
                            .into_iter()
                            .eq(expected.iter().map(|&count| Some(count as f32)))
                    );
                }
            }
            assert!(bands.contains(&1) && bands.contains(wanted_band), "{bands:?}");
        }
    }
}

#[test]
fn too_little_memory_for_a_window_says_how_much_is_needed() {
    let scratch = Scratch::new();
    scratch.run("generate 5000x40 -o board.pbm").bytes();
    let refused = scratch.run("count board.pbm --radius 100 --memory 64KiB -o counts.npy");
    refused.fails_with(&["--memory", "radius of 100", "at least"]);
    assert_eq!(scratch.names(), ["board.pbm"]);
    let needed = refused.stderr().split_whitespace().last().unwrap().to_owned();
    let counts = |options: &str| {
        scratch.run(&format!("count board.pbm --radius 100 --to npy {options}")).bytes()
    };
    assert!(counts(&format!("--memory {needed}")) == counts(""));
    scratch.run("count board.pbm --radius 1001").fails_with(&["0 to 1000"]);
}
