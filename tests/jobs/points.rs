//! Unit squares of dense and sparse points.

use bitsweep::{Destination, Extent, Output, Points, Sweep};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::common::Scratch;
use crate::model::{self, Cells};
use crate::{engines, for_all, placements};

fn cells_of(points: &[[i64; 2]]) -> Cells {
    points.iter().map(|&[x, y]| (x.into(), y.into())).collect()
}

fn cluster() -> impl Strategy<Value = Vec<[i64; 2]>> {
    prop::collection::vec([0..7_i64, 0..7_i64], 0..70)
}

/// Clusters that are close together, far apart, or at the limits of `i64`.
fn clusters() -> impl Strategy<Value = Vec<[i64; 2]>> {
    let start = || select(vec![i64::MIN, -70, -3, 0, 4, 60, 1 << 53, i64::MAX - 6]);
    let moved = (cluster(), start(), start())
        .prop_map(|(points, x, y)| points.iter().map(|p| [x + p[0], y + p[1]]).collect());
    prop::collection::vec(moved, 1..4).prop_map(|clusters: Vec<Vec<_>>| clusters.concat())
}

#[test]
fn totals_and_lists_match_their_definition() {
    let regions = prop::option::of((
        any::<prop::sample::Index>(),
        [0..3_i64, 0..3],
        [select(vec![1, 4, 90, u64::MAX]), select(vec![1, 4, 90, u64::MAX])],
    ));
    for_all(
        400,
        (clusters(), regions, select(placements()), any::<bool>()),
        |(points, region, place, is_tight)| {
            let mut sweep = place(Sweep::squares()).stats(true).verify(true).memory(if is_tight {
                1
            } else {
                1 << 30
            });
            let cells = cells_of(&points);
            let mut counted = cells.clone();
            if let Some((near, before, sides)) = region.filter(|_| !points.is_empty()) {
                let [x, y] =
                    [0, 1].map(|axis| near.get(&points)[axis].saturating_sub(before[axis]));
                let side = |start: i64, wanted: u64| {
                    wanted.min(i64::MAX.abs_diff(start).saturating_add(1))
                };
                let (width, height) = (side(x, sides[0]), side(y, sides[1]));
                sweep = sweep.region(Extent::new(x, y, width, height));
                let within = |at: i128, start: i64, length: u64| {
                    (0..length.into()).contains(&(at - i128::from(start)))
                };
                counted.retain(|cell| within(cell.0, x, width) && within(cell.1, y, height));
            }
            let mut list = Vec::new();
            let summary = sweep
                .run(Points::from(points), [Output::list(Destination::writer(&mut list, "list"))])
                .unwrap();

            let mut squares: Vec<_> =
                counted.iter().filter(|&&cell| model::is_square(&cells, cell)).collect();
            squares.sort_by_key(|&&(x, y)| (y, x));
            let lines: String = squares.iter().map(|(x, y)| format!("{x},{y}\n")).collect();
            assert_eq!(String::from_utf8(list).unwrap(), format!("x,y\n{lines}"));
            let stats = summary.square_stats.unwrap();
            assert_eq!(
                (summary.squares, stats.set),
                (Some(squares.len() as u64), counted.len() as u64)
            );
            assert_eq!(
                stats.corners,
                counted.iter().filter(|&&cell| model::corners(&cells, cell) > 0).count() as u64
            );
            assert_eq!(
                stats.perimeter,
                counted.iter().map(|&cell| model::open_sides(&cells, cell)).sum::<u64>()
            );
        },
    );
}

#[test]
fn grids_and_euler_numbers_match_their_definition() {
    for_all(150, (cluster(), select(placements())), |(mut points, place)| {
        let cells = cells_of(&points);
        let sweep = place(Sweep::squares()).stats(true);
        let grid = sweep
            .clone()
            .region(Extent::new(-2, 1, 8, 9))
            .grid::<u8>(Points::from(points.clone()))
            .unwrap();
        assert!(
            grid.values().iter().copied().eq((1..10)
                .flat_map(|y| (-2..6).map(move |x| (x, y)))
                .map(|cell| model::corners(&cells, cell)))
        );

        // A distant point adds one object, and forces the code path for sparse points.
        for far in [0, 1] {
            let stats = sweep.run(Points::from(points.clone()), []).unwrap().square_stats.unwrap();
            assert_eq!(
                [stats.euler4, stats.euler8],
                [false, true].map(|corners| model::euler(&cells, corners) + far)
            );
            points.push([i64::MAX, i64::MIN]);
        }
    });
}

/// Uses more columns than fit in one band of sparse points.
#[test]
fn scattered_points_fill_several_bands() {
    let square = |i: i64| {
        [[0, 0], [1, 0], [0, 1], [1, 1]]
            .map(|[dx, dy]| [(i % 1000) << 40 | dx, (i / 1000) << 40 | dy])
    };
    for place in &placements()[..2.min(engines().len())] {
        let summary = place(Sweep::squares())
            .stats(true)
            .run((0..150_000).flat_map(square).collect::<Points>(), [])
            .unwrap();
        assert_eq!(
            (summary.squares, summary.square_stats.unwrap().perimeter),
            (Some(150_000), 8 * 150_000)
        );
    }
}

#[test]
fn the_worked_examples() {
    let scratch = Scratch::new();
    let six = "[0,0], [0,1], [1,1], [1,0], [0,2], [1,2]";
    let (least, most) = (i64::MIN, i64::MAX);
    let cases = [
        (six.to_owned(), "2\n"),
        (format!("{six}, [2,2], [2,1]"), "3\n"),
        (format!("{six}, [2,2], [2,1], [2,0]"), "4\n"),
        (format!("{six}, [2,2], [2,1], [2,0], [9,9]"), "4\n"),
        ("[]".to_owned(), "0\n"),
        ("[-1,0],[0,-1],[1,0],[0,1]".to_owned(), "0\n"),
        (
            format!(
                "[{most},0],[{least},0],[{most},1],[{least},1],[0,{most}],[0,{least}],[1,{most}],[1,{least}]"
            ),
            "0\n",
        ),
    ];
    for engine in engines() {
        for (points, expected) in &cases {
            assert_eq!(
                scratch.pipe(&format!("squares - --verify {engine}"), points).text(),
                *expected,
                "{engine}: {points}"
            );
        }
    }
}

#[test]
fn points_keep_their_coordinates() {
    let scratch = Scratch::new();
    scratch.write("p.csv", "x,y\n-1,-1\n-1,0\n0,-1\n0,0\n0,0\n");
    let run = scratch.run("squares p.csv --stats=json");
    assert!(run.stderr().contains("1 point repeats"), "{}", run.stderr());
    let stats = run.json();
    assert_eq!(
        json!([stats["squares"], stats["corners"], stats["origin"], stats["width"]]),
        json!([1, 4, [-1, -1], 2])
    );
    assert_eq!(scratch.run("squares p.csv --region -2,0,3,2 --to text").text(), "0 1 1\n0 0 0\n");
    assert_eq!(scratch.run("count p.csv --as points --region -2,0,3,2").text(), "2 3 3\n1 2 2\n");
    scratch.run("count p.csv --as points --size 4x4").fails_with(&["p.csv", "(-1, -1)", "--size"]);
    assert_eq!(scratch.pipe("count - --size 3x2", "2,0\n").text(), "0 1 0\n0 1 1\n");
    scratch.run("squares p.csv --set 7").fails_with(&["--set", "--columns X,Y,VALUE"]);
    assert_eq!(scratch.pipe("squares - --size 3x2 --invert", "2,0\n").text(), "1\n");
}

#[test]
fn a_dense_grid_of_distant_points_is_refused() {
    let scratch = Scratch::new();
    scratch.write("far.csv", format!("x,y\n{},{}\n{},5\n", i64::MIN, i64::MIN, i64::MAX));
    scratch.write("wide.csv", "x,y\n0,0\n900000,900000\n");
    for args in [
        "squares far.csv -o grid.pgm",
        "squares wide.csv -o grid.pgm",
        "squares far.csv --tiles t",
        "count far.csv --as points --stats",
    ] {
        scratch.run(args).fails_with(&[".csv", "--region"]);
    }
    assert_eq!(scratch.names(), ["far.csv", "wide.csv"]);
    assert!(
        scratch
            .run("squares far.csv --stats=json")
            .text()
            .starts_with(r#"{"input":"far.csv","width":18446744073709551616,"#)
    );
    let corner = format!("count far.csv --as points --region {},4,2,2", i64::MAX - 1);
    assert_eq!(scratch.run(&corner).text(), "1 1\n1 0\n");
}

#[test]
fn a_thin_box_is_refused_by_its_length() {
    let scratch = Scratch::new();
    scratch.write("tall.csv", "x,y\n0,0\n0,200000000\n");
    scratch.write("long.csv", "x,y\n0,0\n2000000,0\n");
    for args in
        ["count tall.csv --stats", "squares tall.csv -o grid.npy", "squares long.csv --tiles t"]
    {
        scratch.run(args).fails_with(&[".csv", "for 2 points", "--region"]);
    }
    assert_eq!(scratch.names(), ["long.csv", "tall.csv"]);
    let histogram = &scratch.run("count long.csv --stats=json").json()["histogram"];
    assert_eq!(*histogram, json!([1_999_999, 2, 0, 0, 0, 0, 0, 0, 0]));
}
