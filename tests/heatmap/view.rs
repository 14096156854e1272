//! What `bitsweep view` computes, and what it refuses.

use serde_json::Value;

use crate::common::Scratch;
use crate::grids::{Grid, JOBS, csv, landscape, noise, square};
use crate::picture::Picture;
use crate::served::Served;

fn is_done(report: &Value) -> bool {
    report["screen"] == 1.0
}

/// A whole level as one picture.
fn level(served: &Served, choices: &str, depth: usize, size: [usize; 2]) -> Picture {
    let [width, height] = size.map(|side| side.div_ceil(1 << depth));
    let [columns, rows] = [width, height].map(|side| side.div_ceil(256));
    let screen = format!("{choices}&first={depth},0,0&last={depth},{},{}", columns - 1, rows - 1);
    let colours = served.show(&screen, is_done)["colours"][1].take();
    let mut pixels = vec![[0; 3]; width * height];
    for (column, row) in (0..columns).flat_map(|x| (0..rows).map(move |y| (x, y))) {
        let path =
            format!("picture?{choices}&{}&tile={depth},{column},{row}", colours.as_str().unwrap());
        let tile = Picture::decode(&served.get(&path).1);
        for (y, line) in tile.pixels.chunks(tile.width).enumerate() {
            pixels[(256 * row + y) * width + 256 * column..][..tile.width].copy_from_slice(line);
        }
    }
    Picture { width, height, pixels }
}

/// Asserts that levels below, at and above the overview show the reduction of the grid's cells.
#[track_caller]
fn assert_levels(served: &Served, choices: &str, grid: &Grid, top: f64) {
    for (reduce, depth) in
        [("mean", 0), ("mean", 1), ("mean", 2), ("mean", 3), ("mean", 9), ("max", 1), ("max", 4)]
    {
        let choices = format!("{choices}&reduce={reduce}&colormap=grey&range=0:{top}");
        let picture = level(served, &choices, depth, [grid.width, grid.height()]);
        picture.assert_shows(&grid.reduced(1 << depth, reduce), top, 1.51);
    }
}

#[test]
fn each_level_is_reduced_from_the_values() {
    let scratch = Scratch::new();
    scratch.write("in.pgm", landscape(4203, 275));
    for job in
        JOBS.iter().filter(|job| !job.contains("region")).chain(&["count in.pgm --edge wrap"])
    {
        let grid = Grid::of(&scratch, job);
        assert_levels(&Served::start(&scratch, &format!("--job {job}")), "", &grid, grid.max());
    }
}

#[test]
fn a_radius_on_the_ground_follows_the_latitude_as_in_count() {
    let scratch = Scratch::new();
    scratch.write("in.pgm", landscape(300, 600));
    // From 75° N to 45° N. Toward the south, the counts of a 40 km disc fit in a byte.
    scratch.write("in.wld", "0.05\n0\n0\n-0.05\n10\n75\n");
    scratch.write("in.prj", "EPSG:4326");
    for flags in ["--radius 40km --shape disc", "--radius 20km --percent --only-set"] {
        let grid = Grid::of(&scratch, &format!("count in.pgm {flags}"));
        let served = Served::start(&scratch, &format!("in.pgm {flags}"));
        assert_levels(&served, "", &grid, grid.max());
        let report = served.show("first=0,0,0&last=0,0,0", is_done);
        let (job, _) = report["command"].as_str().unwrap().split_once(" --range ").unwrap();
        assert_eq!(job, format!("bitsweep count in.pgm {flags}"));
    }
    scratch.write("plain.pgm", landscape(9, 9));
    scratch.run("view plain.pgm --radius 1km --no-open").fails_with(&["plain.pgm", "no position"]);
}

#[test]
fn the_page_can_change_the_job_and_the_window_of_a_pipe() {
    let scratch = Scratch::new();
    scratch.write("in.pgm", landscape(130, 4301));
    let served =
        Served::with_input(&scratch, "- --nodata 9 --edge mirror", &scratch.read("in.pgm"));
    for (choices, job) in [
        ("job=squares", "squares in.pgm --nodata 9"),
        ("radius=5&shape=disc", "count in.pgm --nodata 9 --edge mirror --radius 5 --shape disc"),
    ] {
        let grid = Grid::of(&scratch, job);
        assert_levels(&served, choices, &grid, grid.max());
    }
}

#[test]
fn points_have_y_upward() {
    let scratch = Scratch::new();
    let anchors = (0..900)
        .map(|n| [noise(n, 0) * 600.0 - 7.0, noise(n, 1) * 4201.0 - 300.0].map(|at| at as i64));
    scratch
        .write("in.csv", csv(anchors.flat_map(square).chain(square([0, -301])).chain([[0, 3901]])));
    for job in ["squares in.csv", "count in.csv --as points --radius 3 --edge reflect"] {
        let grid = Grid::of(&scratch, job).upside_down();
        assert_levels(
            &Served::start(&scratch, &format!("--job {job}")),
            "",
            &grid,
            grid.max() / 2.0,
        );
    }
}

#[test]
fn exact_cells_are_those_of_a_folder_of_tiles() {
    let scratch = Scratch::new();
    scratch.write("in.pgm", landscape(2400, 300));
    for job in ["squares in.pgm", "count in.pgm --nodata 9 --radius 2 --fraction"] {
        scratch.run(&format!("{job} --tiles out")).bytes();
        let script = String::from_utf8(scratch.read("out/heatmap_values/1_1.js")).unwrap();
        let run: Value =
            serde_json::from_str(&script["bitsweepValues(1,1,".len()..script.len() - 3]).unwrap();
        let served = Served::start(&scratch, &format!("--job {job}"));
        served.show("first=4,0,0&last=4,0,0&readout=0,9,1", |report| report["exact"][0] == "9_1");
        assert_eq!(
            serde_json::from_slice::<Value>(&served.get("cells?tile=0,9,1").1).unwrap(),
            run[1]
        );
    }
}

#[test]
fn only_its_own_address_and_bounded_requests_are_served() {
    let scratch = Scratch::new();
    scratch.write("in.pgm", landscape(60_000, 2));
    let [served, other] = [(); 2].map(|()| Served::start(&scratch, "in.pgm"));
    let (host, root) = served.address();
    assert!(host.starts_with("127.0.0.1:") && root.len() == 34 && root != other.address().1);
    let long = "x".repeat(200_000);
    for (status, head) in [
        (200, format!("GET {root} HTTP/1.1\r\nHost: localhost:9")),
        (403, format!("GET {root} HTTP/1.1\r\nHost: elsewhere.invalid")),
        (403, format!("GET {root} HTTP/1.1\r\nHost: localhost.elsewhere.invalid")),
        (403, format!("GET {root} HTTP/1.0")),
        (404, format!("GET / HTTP/1.1\r\nHost: {host}")),
        (404, format!("GET {} HTTP/1.1\r\nHost: {host}", other.address().1)),
        (404, format!("GET {root}in.pgm HTTP/1.1\r\nHost: {host}")),
        (404, format!("GET {root}../in.pgm HTTP/1.1\r\nHost: {host}")),
        (405, format!("POST {root} HTTP/1.1\r\nHost: {host}")),
        (405, format!("GET {root} HTTP/1.1\r\nHost: {host}\r\nContent-Length: 9")),
        (431, format!("GET {root} HTTP/1.1\r\nHost: {host}\r\nCookie: {long}")),
    ] {
        assert_eq!(served.send(&head).0, status, "{head:.90}");
    }
    let screen = "show?page=1&first=0,0,0&last=0,0,0";
    for (fields, cause) in [
        ("last=0,192,0", "1 to 192 tiles"),
        ("last=1,0,0", "of one level"),
        ("last=0,0,1", "not a tile"),
        ("first=99,0,0", "not a tile"),
        ("first=0,18446744073709551615,0", "not a tile"),
        ("readout=1,0,0", "single cells"),
        ("radius=1001", "0 to 1000"),
        ("shape=star", "box, disc"),
        ("job=life", "count or squares"),
        ("range=1:nan", "finite"),
        ("range=0:1&scale=log", "above 0"),
    ] {
        let (status, body) = served.get(&format!("{screen}&{fields}"));
        assert!(status == 400 && String::from_utf8(body).unwrap().contains(cause), "{fields}");
    }
    assert_eq!(served.get("picture?tile=0,5,0&ends=0,1&apart=false").0, 404);

    let show = |page: u32| served.get(&format!("{screen}&page={page}")).0;
    // On a slow machine, early pages may time out and free their slots.
    let refused = (1..1000).find(|&page| show(page) == 429).unwrap();
    assert!(refused > 4);
    served.get(&format!("close?page={}", refused - 1));
    assert_eq!(show(refused), 200);
}

#[test]
fn startup_errors_are_reported_before_any_address() {
    let scratch = Scratch::new();
    scratch.write("in.txt", "*.\n").write("far.csv", csv([[0, 0], [1 << 40, 0]]));
    scratch.write("in.pgm", landscape(9, 9));
    let served = Served::start(&scratch, "in.txt");
    let port = served.address().0.split_once(':').unwrap().1;
    for (args, cause) in [
        (&format!("in.txt --port {port}")[..], &format!("port {port} is in use")[..]),
        ("in.pgm --set 1 --set 9", "one layer; give one --set"),
        ("gone.pbm", "gone.pbm"),
        ("-", "nothing to view"),
        ("far.csv --job squares", "past the limit"),
    ] {
        let run = scratch.pipe(&format!("view --no-open {args}"), "[]");
        run.fails_with(&[cause]);
        assert_eq!(run.0.stdout, b"");
    }
}

#[test]
fn an_input_that_changes_vanishes_or_ends_early_is_reported() {
    let scratch = Scratch::new();
    scratch.write("in.pgm", landscape(300, 300));
    let served = Served::start(&scratch, "in.pgm");
    let screen = "first=0,0,0&last=0,1,1";
    served.show(screen, is_done);
    let error = |served: &Served, choices: &str| {
        let report =
            served.show(&format!("{screen}&{choices}"), |report| report["error"].is_string());
        assert_eq!(report["screen"], 0.0);
        report["error"].as_str().unwrap().to_owned()
    };
    scratch.write("in.pgm", landscape(300, 301));
    assert!(error(&served, "radius=2").starts_with("in.pgm: has changed"));
    std::fs::remove_file(scratch.path("in.pgm")).unwrap();
    assert!(error(&served, "radius=3").starts_with("in.pgm: is no longer there"));

    // Long enough that the truncation is found only after the server has started.
    let cut_short = Served::with_input(&scratch, "-", &landscape(3000, 3000)[..8_000_000]);
    assert!(error(&cut_short, "").starts_with("standard input"));
}

#[cfg(unix)]
#[test]
fn the_browser_is_given_the_address() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::new();
    // A fake browser, which stops the viewer that started it.
    scratch
        .write("in.txt", "*.\n")
        .write("browser", "#!/bin/sh\necho \"$1\" > opened\nkill $PPID\n");
    std::fs::set_permissions(scratch.path("browser"), PermissionsExt::from_mode(0o755)).unwrap();
    let output =
        scratch.command("view in.txt").env("BROWSER", scratch.path("browser")).output().unwrap();
    assert!(
        output.stdout.starts_with(b"http://127.0.0.1:") && output.stdout == scratch.read("opened")
    );
}
