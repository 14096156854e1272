//! Filters: checked against their definitions and against Golly, and run from the command line.

use std::ops::ControlFlow;
use std::process::Command;

use bitsweep::{
    Board, Edge, ErrorKind, Event, Extent, Generator, Input, Output, ReadOptions, Shape, Sweep,
    Window,
};
use proptest::prelude::*;
use proptest::sample::select;

use crate::common::{Run, Scratch, has_program};
use crate::windows::{boards, floats};
use crate::{engines, for_all, model, placements};

/// Whether a cell is set afterwards, given whether it was, and its window's set and valid cells.
type Meaning = fn(bool, u32, u32) -> bool;

const DILATE: Meaning = |_, set, _| set > 0;
const ERODE: Meaning = |_, set, valid| set == valid;

/// Each rule's text, whether it always counts the cell itself, and its passes.
const RULES: &[(&str, bool, &[Meaning])] = &[
    ("B3/S23", false, &[|own, set, _| set == 3 || own && set == 2]),
    ("B0/S4-9", false, &[|own, set, _| if own { (4..=9).contains(&set) } else { set == 0 }]),
    (">=5", false, &[|_, set, _| set >= 5]),
    ("2,3", false, &[|_, set, _| set == 2 || set == 3]),
    (">=40%", false, &[|_, set, valid| valid > 0 && 5 * set >= 2 * valid]),
    ("dilate", true, &[DILATE]),
    ("open", true, &[ERODE, DILATE]),
    ("close", true, &[DILATE, ERODE]),
    ("majority", true, &[|own, set, valid| 2 * set > valid || own && 2 * set == valid]),
];

#[test]
fn every_rule_matches_its_definition() {
    let window =
        (select(vec![0, 1, 1, 1, 2, 4]), select(Shape::ALL), select(Edge::ALL), any::<bool>());
    let rules = (prop::collection::vec(select(RULES), 1..3), select(vec![0, 1, 1, 2, 5, 70]));
    let settings = (
        select(placements()),
        select(vec![None, None, Some(6 << 10)]),
        prop::option::of(any::<[u16; 4]>()),
        any::<bool>(),
    );
    for_all(
        200,
        (boards(), window, rules, settings),
        |(mut rows, window, (rules, steps), (place, memory, region, has_nodata))| {
            let ((radius, shape, edge, center), width, height) =
                (window, rows[0].len(), rows.len());
            rows.iter_mut().flatten().filter(|_| !has_nodata).for_each(|cell| *cell %= 2);
            let pgm = [format!("P5 {width} {height} 255\n").into_bytes(), rows.concat()].concat();
            let options =
                ReadOptions::new().nodata(if has_nodata { "2" } else { "none" }.parse().unwrap());
            let [x, y, w, h] = region.map_or([0, 0, width, height], |random| {
                let [x, y, w, h] = random.map(usize::from);
                [x % width, y % height, 1 + w % (width - x % width), 1 + h % (height - y % height)]
            });
            let steps = if radius > 1 { steps % 8 } else { steps };
            let window =
                Window::new(radius).unwrap().shape(shape).edge(edge).include_center(center);
            let sweep = place(Sweep::filter(
                window,
                rules.iter().map(|rule| rule.0.parse().unwrap()),
                steps,
            ));
            let sweep =
                sweep.stats(true).region(Extent::new(x as i64, y as i64, w as u64, h as u64));
            let sweep = memory
                .into_iter()
                .fold(sweep, |sweep, bytes| sweep.memory(bytes * u64::from(1 + radius)));
            let (input, mut got) =
                (Input::from_reader(&pgm[..], "board", &options).unwrap(), Vec::new());
            let summary =
                sweep.run(input, [Output::rows(|rows| got.extend(floats(rows.values)))]).unwrap();

            for &(_, is_named, passes) in rules.iter().cycle().take(steps as usize * rules.len()) {
                for sets in passes {
                    let next = |x: usize, y: usize| {
                        let (set, valid) = model::window(
                            &rows,
                            [x as i64, y as i64],
                            radius.into(),
                            shape,
                            edge,
                            center || is_named,
                        );
                        if rows[y][x] == 2 { 2 } else { sets(rows[y][x] == 1, set, valid).into() }
                    };
                    rows = (0..height).map(|y| (0..width).map(|x| next(x, y)).collect()).collect();
                }
            }
            let expected: Vec<u8> =
                rows[y..y + h].iter().flat_map(|row| row[x..x + w].to_vec()).collect();
            assert_eq!(
                got,
                Vec::from_iter(expected.iter().map(|&cell| (cell != 2).then_some(cell.into())))
            );
            let count = |kind| expected.iter().filter(|&&cell| cell == kind).count() as u64;
            assert_eq!(summary.count_stats.unwrap().histogram, [count(0), count(1)]);
        },
    );
}

#[test]
fn a_glider_crosses_seams_and_a_wrapped_corner() {
    let scratch = Scratch::new();
    scratch.write(
        "glider.rle",
        "#CXRLE Pos=-35,-35\nx = 3, y = 3, rule = B3/S23:T70,70\nbo$2bo$3o!\n",
    );
    let start = scratch.run("filter glider.rle --steps 0").bytes();
    for (engine, memory) in
        engines().iter().flat_map(|engine| [(engine, ""), (engine, "--memory 8K")])
    {
        let after = |steps| {
            scratch.run(&format!("filter glider.rle --steps {steps} {engine} {memory}")).bytes()
        };
        assert_eq!(after(280), start, "{engine} {memory}");
        assert_ne!(after(276), start);
    }
}

#[test]
fn a_birth_from_nothing_stays_within_a_zero_edge() {
    let scratch = Scratch::new();
    for engine in engines() {
        // If cells beyond the edge were set, the corners would have eight neighbours too.
        let args = format!("filter random:4x3,density=0 --rule B0/S8 --steps 2 --to game {engine}");
        assert_eq!(scratch.run(&args).text(), "....\n.**.\n....\n");
    }
}

#[test]
fn many_steps_in_one_run_equal_many_runs_of_one() {
    let scratch = Scratch::new();
    let options = "--rule B36/S23 --rule majority --edge reflect";
    let start = scratch.run("generate 700x300 --density 0.5").bytes();
    let singly = (0..6).fold(start.clone(), |board, _| {
        scratch.pipe(&format!("filter - {options}"), board).bytes()
    });
    assert_ne!(singly, start);
    for (engine, memory) in
        engines().iter().flat_map(|engine| [(engine, ""), (engine, "--memory 24K")])
    {
        let args = format!("filter - {options} --steps 6 --verify {engine} {memory}");
        assert!(scratch.pipe(&args, &start).bytes() == singly, "{args}");
    }
}

#[test]
fn golly_agrees_on_a_torus() {
    if !has_program("bgolly") {
        return;
    }
    let scratch = Scratch::new();
    for rule in ["B3/S23", "B36/S23", "B3678/S34678", "B2/S"] {
        scratch
            .run(&format!(
                "filter random:130x96,density=0.4 --rule {rule} --edge wrap --steps 0 -o soup.rle"
            ))
            .bytes();
        let mut golly = Command::new("bgolly");
        golly.current_dir(scratch.path("")).args("-q -q -m 100 -o golly.rle soup.rle".split(' '));
        Run::of(golly, "").bytes();
        let ours = scratch.run("filter soup.rle --steps 100 -o ours.rle --stats=json").json();
        // Golly writes only the pattern's bounding box, so it trims ours too.
        let mut trim = Command::new("bgolly");
        trim.current_dir(scratch.path("")).args("-q -q -m 0 -o trimmed.rle ours.rle".split(' '));
        Run::of(trim, "").bytes();
        assert!(scratch.read("trimmed.rle") == scratch.read("golly.rle"), "{rule}");
        assert!(ours["set"].as_u64() > Some(100) && ours["steps"] == 100, "{ours}");
    }
}

#[test]
fn a_result_is_read_back_unchanged_and_nodata_is_kept_or_noted() {
    let scratch = Scratch::new();
    let board = scratch.run("filter random:90x40 --rule dilate").bytes();
    for name in ["a.pbm", "a.png", "a.tif", "a.npy", "a.rle", "a.txt", "a.pgm"] {
        scratch.run(&format!("filter random:90x40 --rule dilate -o {name}")).bytes();
        assert!(
            scratch.run(&format!("filter {name} --rule dilate --steps 0")).bytes() == board,
            "{name}"
        );
    }
    scratch.write("gaps.txt", "1 0 9 0\n0 0 0 0\n");
    scratch.run("filter gaps.txt --nodata 9 --rule dilate -o kept.tif").bytes();
    assert_eq!(
        scratch.run("filter kept.tif --rule dilate --to text -q").text(),
        "1 1 255 0\n1 1 1 0\n"
    );
    let lost = scratch.run("filter gaps.txt --nodata 9 --rule dilate --to game");
    assert_eq!(lost.text(), "**..\n**..\n");
    assert!(lost.stderr().contains("side file for cells without data"), "{}", lost.stderr());
}

#[test]
fn a_figure_names_the_rule_and_the_steps() {
    let scratch = Scratch::new();
    scratch.run("filter random:90x40 --rule B3/S23 --steps 5 --heatmap life.svg").bytes();
    let figure = String::from_utf8(scratch.read("life.svg")).unwrap();
    assert!(figure.contains("Set cells after 5 steps of B3/S23"));
}

#[test]
fn bad_options_are_explained() {
    let scratch = Scratch::new();
    scratch.run("filter random:9x9 --rule life").fails_with(&["B3/S23", "majority", ">=40%"]);
    scratch.run("filter random:9x9").fails_with(&["needs a --rule"]);
    scratch.run("filter random:9x9 --rule open --radius 1,2").fails_with(&["one radius"]);
    scratch
        .write("odd.rle", "x = 1, y = 1, rule = WireWorld\no!")
        .run("filter odd.rle")
        .fails_with(&["odd.rle", "WireWorld"]);
}

#[test]
fn a_long_run_reports_its_steps_and_can_be_stopped() {
    let board: Board = Generator::new(1024, 1024).unwrap().board().unwrap();
    for (place, memory) in
        placements().into_iter().flat_map(|place| [(place, 1 << 30), (place, 200 << 10)])
    {
        let life = Sweep::filter(Window::default(), ["B3/S23".parse().unwrap()], 1 << 40);
        let stopped = place(life).memory(memory).observe(|event| match event {
            Event::Progress { done: 1.., total, .. } => {
                assert_eq!(total, 1 << 60);
                ControlFlow::Break(())
            }
            _ => ControlFlow::Continue(()),
        });
        assert_eq!(stopped.board(&board).unwrap_err().kind(), ErrorKind::Cancelled);
    }
}

#[test]
fn a_region_of_a_torus_is_no_torus() {
    let job = "filter random:8x8 --rule B3/S23 --edge wrap --to rle --region";
    for (region, header) in [("0,0,8,8", "rule = B3/S23:T8,8\n"), ("1,1,4,4", "rule = B3/S23\n")] {
        let text = Scratch::new().run(&format!("{job} {region}")).text();
        assert!(text.contains(header), "{text}");
    }
}
