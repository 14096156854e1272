//! Points that share a cell, against counting them one by one.

use bitsweep::{Edge, ErrorKind, Input, Shape, Sweep, ValueType, Window};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::common::{Scratch, for_all};
use crate::{engines, placements};

/// Three trees in the first cell, none in the second, and one in the third.
const TREES: &str = "x,y\n0.1,0.1\n1.2,2.4\n2.4,0\n5,1\n";

#[test]
fn every_point_counts_unless_cells_are_distinct() {
    let scratch = Scratch::new();
    scratch.write("trees.csv", TREES);
    for engine in engines() {
        let run = |options| {
            scratch.run(&format!("count trees.csv --cell 2.5 {options} {engine} --verify -q"))
        };
        assert_eq!(run("").text(), "0 4 0\n");
        assert_eq!(run("--include-center").text(), "3 4 1\n");
        assert_eq!(run("--include-center --region 0,0,1,1").text(), "3\n");
        assert_eq!(run("--include-center --distinct").text(), "1 2 1\n");
        assert_eq!(run("--include-center --percent").text(), "50 67 50\n");
        assert_eq!(run("--include-center --invert").text(), "1 1 1\n");
        let stats = run("--include-center --stats=json").json();
        assert_eq!([&stats["points"], &stats["set"]], [4, 2]);
        assert_eq!(stats["histogram"], json!([0, 1, 0, 1, 1, 0, 0, 0, 0, 0]));
        assert_eq!(run("--region 1,0,2,1 --stats=json").json()["points"], 1);
    }
    assert_eq!(scratch.run("count trees.csv --cell 2.5 --stats").stderr(), "");
    let at = scratch
        .pipe("count trees.csv --cell 2.5 --radius 0,1 --include-center --at -", "x,y\n1,1\n3,1\n");
    assert_eq!(at.text(), "x,y,radius 0,radius 1\n1,1,3,3\n3,1,0,4\n");
    // Without a size, points are cells.
    assert_eq!(scratch.pipe("count - --include-center", "x,y\n0,0\n0,0\n1,0\n").text(), "2 2\n");
}

#[test]
fn a_figure_calls_them_points() {
    let scratch = Scratch::new();
    for (options, words) in [("", "points"), ("--distinct", "occupied cells")] {
        scratch.pipe(&format!("count - --cell 2.5 {options} --heatmap a.svg"), TREES).bytes();
        let figure = String::from_utf8(scratch.read("a.svg")).unwrap();
        // The legend's heading has a line for each word.
        assert!(words.split(' ').all(|word| figure.contains(&format!(">{word}<"))), "{figure}");
        assert!(figure.contains(&format!("Number of {words} in a box")), "{figure}");
    }
}

#[test]
fn the_type_holds_the_fullest_window() {
    let sweep = Sweep::count(Window::default().include_center(true));
    for (count, value_type) in
        [(254, ValueType::U8), (255, ValueType::U16), (65_535, ValueType::U32)]
    {
        let points = vec![[0.5, 0.5]; count];
        let input = || Input::from_coordinates(&points, 1.0).unwrap();
        assert_eq!(sweep.layout(&input()).unwrap().value_type, value_type);
        assert_eq!(sweep.grid::<u32>(input()).unwrap().values(), [count as u32]);
    }
    let everywhere = Sweep::count(Window::new(1000).unwrap().edge(Edge::Nearest));
    let error =
        everywhere.run(Input::from_coordinates(&[[0, 0]; 500], 1.0).unwrap(), []).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Input);
    assert!(error.to_string().contains("a window could hold 2,002,000,000 points"), "{error}");
}

#[test]
fn counts_agree_with_a_loop_over_the_points() {
    let cluster = ([-20..20_i64, -9..9_i64], select(vec![1, 1, 1, 2, 3, 40, 300]));
    let clusters = prop::collection::vec(cluster, 1..60);
    let cases = (clusters, 0..12_i64, any::<bool>(), any::<bool>(), select(vec![1, 30]));
    for_all(60, cases, |(clusters, radius, center, wraps, spread)| {
        // Spread out, they are grouped by sorting.
        let cells = clusters.iter().map(|&([x, y], count)| vec![[spread * x, y]; count]);
        let cells = cells.flatten().collect::<Vec<_>>();
        let points =
            Vec::from_iter(cells.iter().map(|cell| cell.map(|own| own as f64 * 0.5 + 0.25)));
        let input = || Input::from_coordinates(&points, 0.5).unwrap();
        let extent = input().extent();
        let [width, height] = [extent.width as i64, extent.height as i64];
        let mut expected = vec![0; (width * height) as usize];
        for ([x, y], count) in clusters {
            let offsets =
                (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| (dx, dy)));
            for (dx, dy) in offsets.filter(|&(dx, dy)| dx * dx + dy * dy <= radius * radius) {
                let (x, y) = (spread * x - extent.x + dx, y - extent.y + dy);
                let is_inside = (0..width).contains(&x) && (0..height).contains(&y);
                if (wraps || is_inside) && (center || (dx, dy) != (0, 0)) {
                    expected[(y.rem_euclid(height) * width + x.rem_euclid(width)) as usize] +=
                        count as u32;
                }
            }
        }
        let window = Window::new(radius as u32).unwrap().shape(Shape::Disc).include_center(center);
        let window = window.edge(if wraps { Edge::Wrap } else { Edge::Zero });
        for place in placements() {
            let sweep = place(Sweep::count(window)).stats(true);
            assert_eq!(sweep.grid::<u32>(input()).unwrap().values(), expected);
            // In the smallest type too, which the bound on the counts chooses.
            let summary = sweep.verify(true).run(input(), []).unwrap();
            let bins = summary.count_stats.unwrap().histogram.into_iter().zip(0..);
            let total: u64 = expected.iter().copied().map(u64::from).sum();
            assert_eq!(bins.map(|(cells, count)| cells * count).sum::<u64>(), total);
            assert_eq!(summary.points, Some(points.len() as u64));
        }
    });
}

#[test]
fn a_long_list_of_sites_keeps_its_order() {
    // The quoted line leaves the fast path, in the first of several chunks of text.
    let sites =
        (0..100_000).map(|x| if x == 5 { "\"5\",0\n".to_owned() } else { format!("{x},0\n") });
    let table = Scratch::new()
        .pipe("count random:100000x1 --at -", format!("x,y\n{}", String::from_iter(sites)))
        .text();
    let columns =
        table.lines().skip(1).map(|line| line.split(',').next().unwrap().parse::<u32>().unwrap());
    assert!(columns.eq(0..100_000));
}
