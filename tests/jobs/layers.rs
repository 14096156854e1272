//! Several rules and radii in one pass, percentages, classes, and lengths on the ground.

use bitsweep::{Edge, Input, Output, ReadOptions, Shape, Sweep, Window};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::common::Scratch;
use crate::windows::{boards, floats, least_memory};
use crate::{engines, for_all, model, placements};

#[test]
fn every_layer_matches_its_definition() {
    let window = (
        prop::collection::vec(select(vec![0, 1, 2, 9]), 1..4),
        select(Shape::ALL),
        select(Edge::ALL),
        any::<[bool; 4]>(),
    );
    for_all(
        150,
        (boards(), window, select(placements())),
        |(rows, (radii, shape, edge, [center, percent, only_set, is_tight]), place)| {
            let (width, height) = (rows[0].len(), rows.len());
            let pgm = [format!("P5 {width} {height} 255\n").into_bytes(), rows.concat()].concat();
            let options = ReadOptions::new()
                .sets(["1", "0"].map(|rule| rule.parse().unwrap()))
                .nodata("2".parse().unwrap());
            let input = || Input::from_reader(&pgm[..], "board", &options).unwrap();
            let window = Window::default()
                .shape(shape)
                .edge(edge)
                .include_center(center)
                .percent(percent)
                .only_set(only_set);
            let mut sweep = place(Sweep::count(window))
                .radii(radii.clone())
                .breaks(&[2.0, 40.5])
                .unwrap()
                .stats(true);
            if is_tight {
                sweep = sweep.clone().memory(least_memory(&sweep, input()));
            }
            let mut got = vec![Vec::new(); 2 * radii.len()];
            let summary = sweep
                .run(input(), [Output::rows(|rows| got[rows.layer].extend(floats(rows.values)))])
                .unwrap();

            let swapped: Vec<Vec<u8>> = rows
                .iter()
                .map(|row| row.iter().map(|&cell| [1, 0, 2][usize::from(cell)]).collect())
                .collect();
            let layers = [("1", &rows), ("0", &swapped)]
                .into_iter()
                .flat_map(|board| radii.iter().map(move |&radius| (board, radius)));
            for ((((rule, rows), radius), got), stats) in layers.zip(got).zip(&summary.layers) {
                let value = |(x, y): (usize, usize)| {
                    let (set, valid) = model::window(
                        rows,
                        [x as i64, y as i64],
                        radius.into(),
                        shape,
                        edge,
                        center,
                    );
                    let value = if percent {
                        (200 * set + valid).checked_div(2 * valid)
                    } else {
                        Some(set)
                    };
                    value
                        .filter(|_| rows[y][x] == 1 || rows[y][x] == 0 && !only_set)
                        .map(|value| value as f32)
                };
                let expected: Vec<_> =
                    (0..height).flat_map(|y| (0..width).map(move |x| (x, y))).map(value).collect();
                assert_eq!(got, expected);
                let within = |range: std::ops::Range<f32>| {
                    expected.iter().flatten().filter(|value| range.contains(value)).count() as u64
                };
                assert_eq!(stats.counts.classes, [0.0..2.0, 2.0..40.5, 40.5..1e9].map(within));
                assert_eq!((stats.set_rule.as_deref(), stats.radius), (Some(rule), radius.into()));
            }
            assert_eq!(summary.layers.len(), 2 * radii.len());
            assert_eq!(
                summary.valid,
                Some(rows.concat().iter().filter(|&&cell| cell != 2).count() as u128)
            );
        },
    );
}

/// Writes an ESRI grid of set cells, with its lower left corner at `y`, in this coordinate system.
fn map(scratch: &Scratch, [width, height]: [usize; 2], (y, cell): (f64, f64), wkt: &str) {
    let head =
        format!("ncols {width}\nnrows {height}\nxllcorner 0\nyllcorner {y}\ncellsize {cell}\n");
    scratch
        .write("map.asc", head + &("1 ".repeat(width) + "\n").repeat(height))
        .write("map.prj", wkt);
}

const DEGREES: &str = r#"GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137.0,298.257223563]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]]"#;

#[test]
fn a_ground_radius_follows_each_rows_cells() {
    let scratch = Scratch::new();
    // A tenth of a degree is 11.1 km down, and across it is 5.58 km at 60° and 11.1 km at the equator.
    map(&scratch, [21, 620], (-1.0, 0.1), DEGREES);
    for engine in engines() {
        let text = scratch.run(&format!("count map.asc --radius 25km --include-center --region 10,0,1,620 --verify --to text {engine}")).text();
        let counts: Vec<&str> = text.lines().collect();
        assert_eq!((counts[10], counts[610]), ("45", "25"), "{engine}");
    }
    assert!(scratch.run("count map.asc --radius 3 --stats").stderr().contains("1km"));
    scratch.run("count map.asc --radius 12000km --stats").fails_with(&[
        "map.asc",
        "12000km",
        "limit is 1000",
    ]);
    scratch.run("count random:9x9 --radius 1km").fails_with(&["no position"]);
}

#[test]
fn a_projection_in_feet_has_its_radii_blocks_and_areas() {
    let scratch = Scratch::new();
    map(&scratch, [20, 20], (0.0, 100.0), "+proj=tmerc +ellps=WGS84 +units=ft");
    let grid = |options: &str| {
        scratch.run(&format!("count map.asc --shape disc --to text -q {options}")).text()
    };
    assert_eq!(grid("--radius 152.4m"), grid("--radius 5"));
    assert_eq!(grid("--block 304.8m"), grid("--block 10"));
    let stats = scratch.run("count map.asc --radius 1,61m --breaks 8 --stats=json").json();
    assert_eq!(
        (&stats["classes"], &stats["layers"][1]["radius"]),
        (&json!([76, 324]), &json!("61m"))
    );
    assert!(
        (stats["class_areas"][1].as_f64().unwrap() / (324.0 * 30.48 * 30.48) - 1.0).abs() < 1e-12
    );
}

#[test]
fn the_areas_of_the_whole_earth_add_up_for_any_band_height() {
    let scratch = Scratch::new();
    map(&scratch, [360, 180], (-90.0, 1.0), DEGREES);
    let areas = |options: &str| {
        scratch.run(&format!("count map.asc --breaks 0 --stats=json {options}")).json()["class_areas"].clone()
    };
    assert!((areas("")[1].as_f64().unwrap() / 510.0656e12 - 1.0).abs() < 1e-4);
    assert_eq!(areas(""), areas("--memory 1K"));
}

#[test]
fn blocks_and_a_figure_share_a_pass() {
    let scratch = Scratch::new();
    for measure in ["", "--fraction", "--percent --only-set"] {
        let job = format!("count random:300x200 --radius 2,9 {measure} --heatmap-size 60");
        scratch.run(&format!("{job} --block 7 -o both.npy --heatmap both.png")).bytes();
        scratch.run(&format!("{job} --block 7 -o alone.npy")).bytes();
        scratch.run(&format!("{job} --heatmap alone.png")).bytes();
        assert!(
            scratch.read("both.npy") == scratch.read("alone.npy")
                && scratch.read("both.png") == scratch.read("alone.png")
        );
    }
}

#[test]
fn the_summary_is_over_the_cells_that_have_data() {
    let scratch = Scratch::new();
    scratch.write("map.txt", "1 1 0 9\n1 0 9 9\n");
    for job in ["count", "squares", "count --fraction"] {
        assert_eq!(
            scratch.run(&format!("{job} map.txt --nodata 9 --stats=json")).json()["valid"],
            5
        );
        let text = scratch.run(&format!("{job} map.txt --nodata 9 --stats")).text();
        assert!(text.contains("3 (60.00%)"), "{text}");
    }
    let text = scratch.run("count map.txt --nodata 9 --fraction --stats").text();
    assert!(text.contains("0.6 to <0.7: 2 ") && !text.contains("count"), "{text}");
}

#[test]
fn outputs_that_cannot_hold_layers_or_classes_are_refused_early() {
    let scratch = Scratch::new();
    scratch.run("count random:9x9 --radius 1,2 -o out.png").fails_with(&["2 layers", "tif"]);
    scratch.run("count random:9x9 --radius 1,2 --tiles out").fails_with(&["one layer"]);
    scratch.run("count random:9x9 --breaks 5,3 --stats").fails_with(&["ascending"]);
    scratch.run("count random:9x9 --fraction --breaks 10,40 --stats").fails_with(&["at most 1"]);
    assert_eq!(scratch.names(), [""; 0]);
}
