//! Windows that change over a map. `python/tests/test_ground.py` checks them against geodesics.

use bitsweep::{Array, Extent, Generator, Input, Length, ReadOptions, Shape, Sweep, Window};

use crate::common::Scratch;
use crate::windows::least_memory;
use crate::{engines, placements};

const SINUSOIDAL: &str = "+proj=sinu +R=6371007.181 +units=m";
const WIDTH: usize = 300;
const HEIGHT: usize = 90;

fn cells() -> Vec<u8> {
    let board = Generator::new(WIDTH as u64, HEIGHT as u64).unwrap();
    Sweep::cells().grid::<u8>(&board).unwrap().into_values()
}

/// Far from the central meridian, where its cells are sheared more with each column.
fn map(cells: &[u8]) -> Input<'_> {
    let transform = [4e6, 4e3, 0.0, 6e6, 0.0, -4e3];
    let array = Array::new(WIDTH, HEIGHT, cells).unwrap().position(transform, SINUSOIDAL);
    array.read(&ReadOptions::new()).unwrap()
}

fn within_30_km(sweep: Sweep) -> Sweep {
    sweep.radii([Length::metres(30e3).unwrap()])
}

fn disc() -> Window {
    Window::default().shape(Shape::Disc)
}

#[test]
fn results_depend_on_no_engine_band_region_or_point() {
    let cells = cells();
    let sweep = within_30_km(Sweep::count(disc())).verify(true);
    let whole = sweep.grid::<u16>(map(&cells)).unwrap().into_values();
    for place in placements() {
        let sweep = place(sweep.clone());
        let in_thin_bands = sweep.clone().memory(2 * least_memory(&sweep, map(&cells)));
        assert_eq!(in_thin_bands.grid::<u16>(map(&cells)).unwrap().values(), whole);
        let region = sweep.region(Extent::new(101, 33, 150, 40)).grid::<u16>(map(&cells)).unwrap();
        let rows = whole.chunks(WIDTH).skip(33).take(40);
        assert_eq!(
            region.into_values(),
            Vec::from_iter(rows.flat_map(|row| &row[101..251]).copied())
        );
    }

    let some = Vec::from_iter((0..WIDTH * HEIGHT).step_by(97));
    let middle =
        |at: &usize| [4.002e6 + 4e3 * (at % WIDTH) as f64, 5.998e6 - 4e3 * (at / WIDTH) as f64];
    let at_points = sweep.at(map(&cells), &Vec::from_iter(some.iter().map(middle))).unwrap();
    assert_eq!(at_points, Vec::from_iter(some.iter().map(|&at| Some(f64::from(whole[at])))));
}

#[test]
fn a_filter_applies_its_rule_to_those_counts() {
    let count = within_30_km(Sweep::count(disc()));
    let step = |cells: &[u8], least: u16| {
        let counts = count.grid::<u16>(map(cells)).unwrap();
        Vec::from_iter(counts.values().iter().map(|&count| u8::from(count >= least)))
    };
    let cells = cells();
    let mut counts = count.grid::<u16>(map(&cells)).unwrap().into_values();
    let median = *counts.select_nth_unstable(WIDTH * HEIGHT / 2).1;
    let expected = step(&step(&cells, median), median);
    assert!(expected.contains(&0) && expected.contains(&1));
    for place in placements() {
        let filter = Sweep::filter(disc(), [format!(">={median}").parse().unwrap()], 2);
        assert_eq!(place(within_30_km(filter)).grid::<u8>(map(&cells)).unwrap().values(), expected);
    }
}

fn write_map(scratch: &Scratch, [width, height]: [usize; 2], corner: &str, crs: &str) {
    let rows = ("1 ".repeat(width) + "\n").repeat(height);
    scratch
        .write("map.asc", format!("ncols {width}\nnrows {height}\n{corner}\n{rows}"))
        .write("map.prj", crs);
}

#[test]
fn only_the_rows_at_the_poles_have_no_data() {
    let scratch = Scratch::new();
    write_map(&scratch, [4, 720], "xllcorner 0\nyllcorner -90\ncellsize 0.25", "EPSG:4326");
    // A cell is 61 m wide in the first row, and 183 m in the second.
    for engine in engines() {
        let stats = |job: &str| {
            scratch
                .run(&format!("{job} map.asc --radius 100km --stats=json --verify {engine}"))
                .json()
        };
        assert_eq!(stats("count --breaks 0")["classes"][1], 4 * 718, "{engine}");
        assert_eq!(stats("filter --rule dilate")["valid"], 4 * 718, "{engine}");
    }
}

#[test]
fn an_output_keeps_a_system_that_has_no_code() {
    let scratch = Scratch::new();
    write_map(&scratch, [40, 30], "xllcorner 4e6\nyllcorner 5e6\ncellsize 500", SINUSOIDAL);
    let counts = |name: &str| scratch.run(&format!("count {name} --radius 3km --to csv")).text();
    for name in ["copy.tif", "copy.png"] {
        scratch.run(&format!("filter map.asc --rule dilate --steps 0 -o {name}")).bytes();
        assert_eq!(counts(name), counts("map.asc"), "{name}");
    }
    assert_ne!(counts("map.asc"), scratch.run("count map.asc --radius 6 --to csv").text());
}

#[test]
fn a_system_that_cannot_be_inverted_is_refused_by_name() {
    let scratch = Scratch::new();
    write_map(&scratch, [4, 4], "xllcorner 0\nyllcorner 0\ncellsize 30", "+proj=wag7 +units=m");
    scratch.run("count map.asc --radius 60m").fails_with(&["map.asc", "wag7", "cannot invert"]);
    scratch.run("count map.asc --radius 2 --stats").bytes();
}
