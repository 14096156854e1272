//! Patterns in RLE, on a plane without bounds.

use std::collections::BTreeSet;
use std::process::Command;

use bitsweep::{Edge, Extent, Generator, Input, ReadOptions, Shape, Sweep, Window};
use proptest::prelude::*;
use proptest::sample::select;

use crate::common::{Run, Scratch, has_program};
use crate::{engines, for_all, placements};

const GLIDER: &str = "x = 3, y = 3\nbo$2bo$3o!\n";
const R_PENTOMINO: &str = "x = 3, y = 3, rule = B3/S23\nb2o$2o$bo!\n";

fn pattern(text: &str) -> Input<'_> {
    Input::from_reader(text.as_bytes(), "pattern", &ReadOptions::new()).unwrap()
}

fn filter(text: &str, options: &str) -> Run {
    Scratch::new().pipe(&format!("filter - --to rle {options}"), text)
}

/// The set cells of a result, in the input's coordinates.
fn set_cells(sweep: &Sweep, input: Input<'_>) -> BTreeSet<[i64; 2]> {
    let grid = sweep.grid::<u8>(input).unwrap();
    let Extent { x, y, width, .. } = grid.extent();
    let set = (0..).zip(grid.values()).filter(|(_, value)| **value == 1);
    set.map(|(index, _)| [x + index % width as i64, y + index / width as i64]).collect()
}

#[test]
fn an_unbounded_plane_equals_a_large_enough_board() {
    let rules = ["B3/S23", "B2/S", "dilate", "close", "majority", ">=10%", "B13/S012V"];
    let windows = select(vec![(1, 1_u64), (1, 70), (1, 150), (3, 30), (70, 1)]);
    // Distant clusters are laid out separately, and a small budget splits them across atlases.
    let gaps = select(vec![0, 60, 1500]);
    // On a software adapter, the `cell` kernel would take minutes.
    let engines_without_cell = Vec::from_iter(placements().into_iter().take(2));
    let budgets = select(vec![1 << 30, 1 << 20]);
    let cases = (
        select(rules.to_vec()),
        windows,
        gaps,
        budgets,
        select(engines_without_cell),
        any::<u64>(),
    );
    for_all(24, cases, |(rule, (radius, steps), gap, budget, place, seed)| {
        let radius = if rule.ends_with('V') { 1 } else { radius };
        let clump =
            Generator::new(12, 12).unwrap().density(0.5).unwrap().seed(seed).board().unwrap();
        let runs = |indent: usize| {
            let cell = |x, y| if clump.get(x, y) { 'o' } else { 'b' };
            let row = |y| format!("{indent}b{}$", String::from_iter((0..12).map(|x| cell(x, y))));
            String::from_iter((0..12).map(row))
        };
        let text = |margin: usize| {
            let side = 2 * margin + gap + 26;
            let (first, second) = (runs(margin + 1), runs(margin + gap + 2));
            format!("x = {side}, y = {side}\n{}${first}{}${second}!", margin + 1, gap + 1)
        };
        let window = Window::new(radius).unwrap().shape(Shape::Box);
        let sweep = |window| Sweep::filter(window, [rule.parse().unwrap()], steps);
        let margin = 2 * (steps as usize + 1) * radius as usize;
        let bounded = set_cells(&sweep(window.edge(Edge::Zero)), pattern(&text(margin)));
        let expected = bounded.iter().map(|cell| cell.map(|at| at - margin as i64));
        let found = set_cells(&place(sweep(window)).memory(budget), pattern(&text(0)));
        assert!(found == expected.collect());
    });
}

#[test]
fn the_result_is_the_bounding_box_and_keeps_its_position() {
    let blinker = "x = 3, y = 1, rule = B3/S23\n3o!\n";
    let upright = "#CXRLE Pos=1,-1\nx = 1, y = 3, rule = B3/S23\no$o$o!\n";
    assert_eq!(filter(blinker, "").text(), upright);
    assert_eq!(filter(upright, "").text(), blinker);
    assert_eq!(filter(blinker, "--steps 0").text(), blinker);
    assert_eq!(
        filter("x = 1, y = 1\no!", "--steps 999999999999").text(),
        "x = 0, y = 0, rule = B3/S23\n!\n"
    );
    let region = filter(blinker, "--region 0,-1,2,2").text();
    assert_eq!(region, "#CXRLE Pos=0,-1\nx = 2, y = 2, rule = B3/S23\nbo$bo!\n");
}

#[test]
fn memory_scales_with_the_pattern() {
    let far = filter(GLIDER, "--steps 40000 --memory 1M").text();
    assert_eq!(far, "#CXRLE Pos=10000,10000\nx = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n");
    let settled =
        Scratch::new().pipe("filter - --steps 5000 --memory 1M --stats=json", R_PENTOMINO);
    assert_eq!(settled.json()["set"], 116);
    for engine in engines() {
        let moved = filter(GLIDER, &format!("--steps 68 --verify {engine}")).text();
        assert!(moved.starts_with("#CXRLE Pos=17,17\n"), "{moved}");
    }
    filter(GLIDER, "--rule dilate --steps 9999 --memory 1M").fails_with(&["steps", "--memory"]);
}

#[test]
fn a_bounded_result_says_so() {
    let once = filter(GLIDER, "--edge zero --steps 2").text();
    assert!(once.starts_with("x = 3, y = 3, rule = B3/S23:P3,3\n"), "{once}");
    assert_eq!(filter(&once, "--steps 3").text(), filter(GLIDER, "--edge zero --steps 5").text());
    let grown = filter(GLIDER, "--edge zero --rule dilate").text();
    assert_eq!(grown, "x = 3, y = 3, rule = B3/S23:P3,3\n3o$3o$3o!\n");
}

#[test]
fn the_library_takes_a_patterns_own_plane() {
    let life = Sweep::filter(Window::default(), ["B3/S23".parse().unwrap()], 20);
    let torus = "x = 3, y = 3, rule = B3/S23:T5,5\nbo$2bo$3o!";
    assert_eq!(life.board(pattern(torus)).unwrap(), Sweep::cells().board(pattern(torus)).unwrap());
    assert_eq!(
        life.board(pattern(GLIDER)).unwrap(),
        Sweep::cells().board(pattern(GLIDER)).unwrap()
    );
    assert!(life.layout(&pattern(GLIDER)).is_err());
}

#[test]
fn unsupported_jobs_are_refused() {
    filter(GLIDER, "--rule B0/S8").fails_with(&["without bounds", "--edge zero"]);
    filter("x = 1, y = 1, rule = B03/S23:T9,9\no!", "").fails_with(&["header", "inverted"]);
    assert!(!filter(GLIDER, "--rule B0/S8 --edge wrap").text().contains("B0"));
    filter(GLIDER, "--rule B13/S012V --radius 2").fails_with(&["window of its own", "--radius"]);
    filter(GLIDER, "--rule B1/SV --rule R2,C0,M0,S1..2,B3..3,NM")
        .fails_with(&["different windows"]);
}

#[test]
fn golly_agrees() {
    if !has_program("bgolly") {
        return;
    }
    let scratch = Scratch::new();
    let block = "9o$".repeat(5) + &"4o$".repeat(3) + "2o!";
    let larger = |rule: &str| format!("x = 9, y = 9, rule = {rule}\n{block}");
    for (text, steps) in [
        (R_PENTOMINO.to_owned(), 3000),
        ("x = 0, y = 0, rule = 23/3\nbo$2bo$3o!".to_owned(), 4),
        ("x = 0, y = 0, rule = B3/S23:T9,9\nbo$2bo$3o!".to_owned(), 9),
        ("#r /2\nx = 6, y = 5\n2$2b2o!".to_owned(), 7),
        ("x = 3, y = 3, rule = b36s23\nbo$2bo$3o!".to_owned(), 8),
        ("x = 3, y = 3, rule = B13/S012V\nbo$2bo$3o!".to_owned(), 90),
        (larger("R5,C0,M1,S34..58,B34..45,NM"), 40),
        (larger("R5,C2,M1,S34..58,B34..45,NM:T20,20"), 3),
        (larger("R3,C0,M0,S5..12,B6..9,NN"), 30),
        (larger("R4,C0,M1,S14..30,B15..22,NC"), 30),
    ] {
        scratch.write("p.rle", format!("{text}\n"));
        scratch.run(&format!("filter p.rle --steps {steps} -o ours.rle")).bytes();
        let algorithm = if text.contains("..") { "Larger than Life" } else { "QuickLife" };
        // Golly writes both results, so that equal patterns are equal files.
        let [ours, theirs] = [("ours.rle", 0), ("p.rle", steps)].map(|(name, steps)| {
            let mut golly = Command::new("bgolly");
            golly.current_dir(scratch.path("")).args(["-q", "-q", "-a", algorithm]);
            golly.args(["-m", &steps.to_string(), "-o", "theirs.rle", name]);
            Run::of(golly, "").bytes();
            String::from_utf8(scratch.read("theirs.rle")).unwrap()
        });
        assert!(ours.contains('o'), "{text}");
        assert_eq!(ours, theirs, "{text}");
    }
}
