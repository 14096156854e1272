//! The page of the tiles, opened from disk in headless Chromium.

use serde_json::json;

use crate::common::browser::Browser;
use crate::common::{Run, Scratch};
use crate::grids::{Grid, JOBS, csv, pgm, square};
use crate::picture::{BLACK, Picture, WHITE};
use crate::tab::{LEGEND, NOTICE, Page, READOUT};

/// A grid with 1 for each cell that is set in one of the [`JOBS`].
fn set_cells(scratch: &Scratch, job: &str) -> Grid {
    let nodata = if job.contains("--nodata 9") { "--nodata 9" } else { "" };
    Grid::of(scratch, &format!("count in.pgm {nodata} --radius 0 --include-center"))
}

#[test]
fn drag_wheel_pinch_and_keys_move_the_view_and_the_link_keeps_it() {
    let Some(mut page) = Page::start() else { return };
    page.make("count in.pgm");
    page.open("#x=500&y=150&zoom=4");

    let left = || json!({"button": "left", "clickCount": 1});
    page.mouse("mousePressed", [0.0, 0.0], left());
    page.mouse("mouseMoved", [-80.0, 42.0], left());
    page.mouse("mouseReleased", [-80.0, 42.0], left());
    page.mouse("mouseMoved", [50.0, 50.0], json!({}));
    page.expect_link("#x=520&y=139.5&zoom=4&cell=500,150");

    // Zooming keeps the place under the pointer fixed. Wheel events have integer coordinates.
    let point = [80.0 - page.middle[0].fract(), -page.middle[1].fract()];
    page.mouse("mouseWheel", point, json!({"deltaX": 0, "deltaY": -240}));
    page.expect_link(&format!(
        "#x={}&y={}&zoom=8&cell=500,150",
        round(520.0 + point[0] / 8.0),
        round(139.5 + point[1] / 8.0)
    ));

    page.open("#x=500&y=150&zoom=4");
    page.touch("touchStart", &[[-40.0, 0.0], [40.0, 0.0]]);
    page.touch("touchMove", &[[-120.0, 24.0], [120.0, 24.0]]);
    page.touch("touchEnd", &[]);
    page.expect_link("#x=500&y=148&zoom=12&cell=500,150");

    for (keys, link) in [
        (&["Escape", "+"][..], "#x=500&y=148&zoom=24"),
        (&["ArrowRight", "ArrowRight", "ArrowDown"], "#x=502&y=149&zoom=24"),
        (&["-", "-", "ArrowLeft", "ArrowUp"], "#x=488.667&y=135.667&zoom=6"),
        (&["0"], "#cell=489,136"),
        (&["Escape"], ""),
    ] {
        keys.iter().for_each(|key| page.press(key));
        page.expect_link(link);
    }

    page.browser.evaluate("location.hash = '#x=7&y=9&zoom=30'");
    page.expect_readout([30.0, 0.0], "column 8, row 9: 0");
    page.open("#x=oops&zoom=-1");
    page.expect_link("");
}

fn round(number: f64) -> f64 {
    (number * 1000.0).round() / 1000.0
}

#[test]
fn the_readout_gives_exact_values_of_every_type() {
    let Some(mut page) = Page::start() else { return };
    for job in JOBS.iter().filter(|job| !job.contains("region")).chain(&["count in.pgm --radius 7"])
    {
        let grid = Grid::of(&page.scratch, job);
        let board = set_cells(&page.scratch, job);
        // A narrow range, so that the values cannot be recovered from the colours.
        page.make(&format!("{job} --range 0:0.5"));
        page.open("#x=1100&y=150&zoom=0.25");
        for (x, y) in [(40, 30), (4, 2), (1500, 254), (1000, 258), (2196, 298)] {
            let value = grid.at(x, y) as f32;
            let value = if value.is_nan() { "no data".into() } else { value.to_string() };
            let point = [(x as f64 - 1100.0) / 4.0, (y as f64 - 150.0) / 4.0];
            let mark = match job {
                _ if job.starts_with("squares") => " · point",
                _ if job.contains("--radius") || job.contains("--fraction") => " · set cell",
                _ => " · mine",
            };
            let mark = if board.at(x, y) == 1.0 { mark } else { "" };
            page.expect_readout(point, &format!("column {x}, row {y}: {value}{mark}"));
        }
    }
}

#[test]
fn coordinates_keep_all_64_bits_with_y_upward() {
    let Some(mut page) = Page::start() else { return };
    let [x, y] = [i64::MAX - 1, i64::MIN + 3];
    page.scratch.write("in.csv", csv(square([x, y]).into_iter().chain([[x - 5, y - 3]])));
    page.make("squares in.csv");
    page.open(&format!("#x={x}&y={y}&zoom=40"));
    let minus = |number: i64| number.to_string().replace('-', "−");
    page.expect_readout([40.0, -40.0], &format!("x {}, y {}: 1 · point", x + 1, minus(y + 1)));
    page.expect_readout([0.0, 40.0], &format!("x {x}, y {}: 0", minus(y - 1)));
    page.press("ArrowDown");
    page.expect_link(&format!("#x={x}&y={}&zoom=40", y - 1));
}

#[test]
fn the_closest_zoom_shows_each_cells_colour_and_digit() {
    let Some(mut page) = Page::start() else { return };
    page.make("count in.pgm --colormap grey --range 0:8");
    let grid = Grid::of(&page.scratch, "count in.pgm");
    // Four tiles meet in this view.
    page.open("#x=1279.5&y=255.5&zoom=64");
    page.press("Escape");
    let [left, top] = page.middle.map(|at| at.ceil() as usize - 4 * 64);
    let cells = |browser: &mut Browser| {
        let view =
            Picture::decode(&browser.screenshot()).part(left..left + 8 * 64, top..top + 8 * 64);
        Vec::from_iter((0..64).map(|n| view.cell(64, n % 8, n / 8).part(4..60, 4..60)))
    };
    let of = |grid: &Grid| Vec::from_iter((0..64).map(|n| grid.at(1276 + n % 8, 252 + n / 8)));
    let counts = of(&grid);
    let mines = of(&set_cells(&page.scratch, "count in.pgm"));
    let digit = |cell: &Picture, n: usize| {
        let ink = if counts[n] < 4.0 || mines[n] == 1.0 { WHITE } else { BLACK };
        cell.part(16..40, 15..41).places(|colour| colour == ink)
    };
    // A mine has a black body inside a light rim.
    let is_mine = |cell: &Picture| cell.at(11, 23) == BLACK && cell.at(7, 21) != cell.at(11, 23);
    let looks =
        |(n, cell): (usize, &Picture)| (cell.at(0, 0), digit(cell, n).len() > 30, is_mine(cell));
    let expected =
        (0..64).map(|n| ([(counts[n] / 8.0 * 255.0).round() as u8; 3], true, mines[n] == 1.0));
    page.browser.wait_for(Vec::from_iter(expected), |browser| {
        cells(browser).iter().enumerate().map(looks).collect()
    });

    let cells = cells(&mut page.browser);
    let pairs = (0..64).flat_map(|a| (0..a).map(move |b| (a, b)));
    for (a, b) in pairs.filter(|&(a, b)| mines[a] == mines[b]) {
        assert_eq!(
            counts[a] == counts[b],
            digit(&cells[a], a) == digit(&cells[b], b),
            "cells {a} and {b}"
        );
    }
    page.browser.expect(LEGEND, "set neighbours|8|7|6|5|4|3|2|1|0|mine");
}

#[test]
fn a_set_cell_that_is_no_mine_has_a_dot_and_keeps_its_colour() {
    let Some(mut page) = Page::start() else { return };
    page.scratch.write("in.pgm", pgm(9, 9, |x, _| u8::from(x < 5)));
    page.make("count in.pgm --fraction --colormap grey --range 0:1");
    page.open("#x=4&y=4&zoom=80");
    page.press("Escape");
    let dot = [-26.0, -26.0];
    let in_set = [0.0, 20.0];
    let in_empty = [54.0, -26.0];
    page.expect_pixels(&[dot, in_set, in_empty], |colour| colour[0], vec![0, 159, 96]);
    page.browser.expect(&format!("{LEGEND}.endsWith('|set cell')"), true);
}

#[test]
fn the_legend_follows_the_level_that_is_shown() {
    let Some(mut page) = Page::start() else { return };
    page.make("count in.pgm --nodata 9");
    page.open("#x=50&y=50&zoom=2");
    page.browser.expect(LEGEND, "set neighbours|8|7|6|5|4|3|2|1|0|no data");
    page.press("0");
    page.browser.expect(LEGEND, "set neighbours (mean)|of 4 × 4 cells|0|1|2|3|4|5|6|7|8|no data");
}

#[test]
fn a_hostile_name_stays_text() {
    let Some(mut page) = Page::start() else { return };
    let name = "<!--<script>\"'`${x}\\&amp;<img src=x onerror=document.title=1>\u{2028}é.txt";
    page.scratch.write(name, "*.\n..\n");
    let mut command = page.scratch.command("count --tiles out");
    command.arg(name);
    Run::of(command, "").bytes();
    page.open("");
    page.browser.expect("document.querySelector('#name').textContent", name);
    page.browser.expect("document.title", format!("Neighbour counts: {name}"));
    page.browser.expect("document.images.length + document.scripts.length", 1);
    page.expect_readout([10.0, 10.0], "column 1, row 1: 1");
}

#[test]
fn a_title_and_a_label_stay_text() {
    let Some(mut page) = Page::start() else { return };
    let words = "</script><b>森&amp;";
    page.make(&format!("count in.pgm --title {words} --label {words} --scale log"));
    page.open("#x=50&y=50&zoom=2");
    page.browser.expect("document.querySelector('h1').textContent", words);
    page.browser.expect(LEGEND, format!("{words}|8|7|6|5|4|3|2|1|0"));
}

#[test]
fn points_and_their_squares_are_drawn_close_up() {
    let Some(mut page) = Page::start() else { return };
    // The square lies across four tiles, whose rows count down from y = 600.
    let points = square([255, 344]).into_iter().chain([[258, 344], [0, 0], [600, 600]]);
    page.scratch.write("in.csv", csv(points));
    page.make("squares in.csv");
    page.open("#x=255&y=344&zoom=64");
    page.press("Escape");
    let inside = [198, 219, 239];
    let corner = [58, 82, 139];
    let loose = [150; 3];
    let places = [
        [20.0, -20.0],
        [44.0, -44.0],
        [20.0, 20.0],
        [-20.0, -20.0],
        [52.0, -66.0],
        [195.0, 3.0],
        [131.0, 3.0],
    ];
    page.expect_pixels(
        &places,
        |colour| colour,
        vec![inside, inside, WHITE, WHITE, corner, loose, WHITE],
    );
    page.browser.expect(LEGEND, "squares with a corner here|4|3|2|1|0|unit square");
    page.expect_readout([192.0, 0.0], "x 258, y 344: 0 · point");
}

#[test]
fn a_failed_load_is_hatched_reported_and_retried() {
    let Some(mut page) = Page::start() else { return };
    page.make("count in.pgm --colormap magma");
    let files =
        ["heatmap_files/12/3_0.png", "heatmap_values/0_0.js"].map(|name| format!("out/{name}"));
    for (file, is_cut, uses_button) in [(0, false, true), (0, true, true), (1, false, false)] {
        let file = &files[file];
        let bytes = page.scratch.read(file);
        std::fs::remove_file(page.scratch.path(file)).unwrap();
        if is_cut {
            page.scratch.write(file, &bytes[..bytes.len() / 8]);
        }
        // Load the whole grid first, so that its coarse tiles are available as placeholders.
        page.open("");
        page.browser.evaluate("location.hash = '#x=900&y=100&zoom=64'");
        page.browser.expect(NOTICE, "Some tiles could not be loaded. Hatched parts are not exact.");
        // Along a cell's top, away from its marks.
        let line = Vec::from_iter((40..88).map(|x| [f64::from(x), 36.0]));
        let colours = |page: &mut Page| {
            let screen = Picture::decode(&page.browser.screenshot());
            let [x, y] = page.middle;
            let mut found = Vec::from_iter(
                line.iter().map(|at| screen.at((x + at[0]) as usize, (y + at[1]) as usize)),
            );
            found.dedup();
            found.len()
        };
        assert!(colours(&mut page) >= 8, "{file}");

        page.scratch.write(file, bytes);
        if uses_button {
            page.click_on("#retry");
        }
        page.browser.expect(NOTICE, false);
        assert_eq!(colours(&mut page), 1, "{file}");
    }
}

#[test]
fn small_fractions_get_distinct_labels() {
    let Some(mut page) = Page::start() else { return };
    page.scratch
        .write("in.pgm", pgm(300, 300, |x, y| u8::from(y == 150 && (100..102).contains(&x))));
    page.make("count in.pgm --radius 50 --fraction");
    page.open("");
    page.browser.evaluate(
        "var written = new Set(), fillText = CanvasRenderingContext2D.prototype.fillText;
        CanvasRenderingContext2D.prototype.fillText = function (text, ...rest) {
          written.add(text);
          fillText.call(this, text, ...rest);
        };
        location.hash = '#x=151&y=150&zoom=90'",
    );
    // 2, 1 and 0 of 10,200 cells.
    page.browser.expect("[...written].join(' ')", "2.0e-4 9.8e-5 0");
}

#[test]
fn the_go_to_box_selects_a_cell() {
    let Some(mut page) = Page::start() else { return };
    page.scratch.write("in.pgm", pgm(2200, 300, |x, y| u8::from([x, y] == [1200, 40])));
    page.make("count in.pgm");
    let is_marked = |colour| colour == [0xE6, 0x00, 0x6E];
    page.open("#x=707&y=9&zoom=40");
    page.browser.expect(READOUT, "column 707, row 9: 0");
    page.expect_pixels(&[[-20.0, 0.0], [60.0, 0.0]], is_marked, vec![true, false]);

    page.click([80.0, 0.0]);
    for key in ["-", "-", "-", "-", "+"] {
        page.press(key);
    }
    // It is still 80 pixels from the middle.
    page.expect_link("#x=693&y=9&zoom=5&cell=709,9");
    page.browser.expect(READOUT, "column 709, row 9: 0");

    let named = ["column 1,200, row 40: 0", "row 40, column 1200", "y: 40, x: 1200", "row=40 1200"];
    for text in ["1200, 40", "1200 40", "1200,40", "1,200 40", "1.2e3, 4e1"].iter().chain(&named) {
        page.open("");
        page.enter("#place", text);
        page.expect_link("#x=1200&y=40&zoom=32");
        page.browser.expect(READOUT, "column 1,200, row 40: 0 · mine");
    }
    let limits = "Give two whole numbers: column from 0 to 2,199, and row from 0 to 299.";
    let one_number = "2,239 reads as one number. Put a space between column and row.";
    let refused = ["2200, -0", "1e3", "1.5, 3", "row 3, row 4", "north 3, 4", "1 2 3", "3, 4 row"];
    for (text, message) in
        refused.map(|text| (text, limits)).into_iter().chain([("2,239", one_number)])
    {
        page.enter("#place", text);
        page.browser.expect("document.querySelector('#place').validationMessage", message);
        page.expect_link("#x=1200&y=40&zoom=32");
    }

    for zoom in [32, 2] {
        page.open(&format!("#x=2198&y=298&zoom={zoom}"));
        for key in ["ArrowRight", "ArrowDown"].repeat(3) {
            page.press(key);
        }
        page.browser.expect(READOUT, "column 2,199, row 299: 0");
    }
}

#[test]
fn a_folder_of_each_release_opens_and_can_be_replaced() {
    for (version, readout) in [("v1", "column 1, row 1: 2"), ("v2", "column 1, row 1: 2 · mine")] {
        let Some(mut page) = Page::start() else { return };
        crate::folder::copy_released_tiles(version, &page.scratch.path("out"));
        page.open("");
        page.expect_readout([0.0, 10.0], readout);
        page.make("count in.pgm");
        page.open("#x=2100&y=9");
        page.browser.expect("document.querySelector('#name').textContent", "in.pgm");
    }
}

#[test]
fn a_map_is_read_and_addressed_in_its_own_coordinates() {
    let Some(mut page) = Page::start() else { return };
    page.scratch.write("map.pgm", page.scratch.read("in.pgm"));
    page.scratch
        .write("map.wld", "30\n0\n0\n-30\n500015\n4099985\n")
        .write("map.prj", "EPSG:32610");
    page.make("count map.pgm --radius 0");

    // An address in cells opens the same view.
    page.open("#x=7&y=9&zoom=30&cell=8,9");
    page.expect_link("#at=500225,4099715&zoom=30&mark=500255,4099715");
    page.expect_readout([-30.0, 30.0], "easting 500195, northing 4099685: 0");
    page.browser.expect("byId('ruler-x').textContent.includes('500,200')", true);

    page.open("#at=503000,4097000.5&zoom=4&mark=500001,4099999");
    page.expect_link("#at=503000,4097000.5&zoom=4&mark=500015,4099985");
    let read_out = "easting 500,195, northing 4,098,995: 0";
    for text in ["500200.5, 4099000", read_out, "north 4099000 east 500200", "row 33, column 6"] {
        page.open("");
        page.enter("#place", text);
        page.expect_link("#at=500195,4098995&zoom=32");
    }
    page.enter("#place", "7, 9");
    page.browser
        .expect("byId('place').validationMessage.includes('easting from 500,000 to')", true);
}

#[test]
fn a_page_never_shows_the_tiles_of_a_later_run() {
    let Some(mut page) = Page::start() else { return };
    page.scratch.write("in.pgm", pgm(2200, 300, |_, _| 1));
    page.make("count in.pgm");
    page.open("#x=100&y=100&zoom=40");
    page.browser.expect(READOUT, "column 100, row 100: 8 · mine");

    page.make("count in.pgm --radius 2");
    page.browser.evaluate("location.hash = '#x=2100&y=100&zoom=40'");
    page.browser.expect(NOTICE, "A later run has replaced these tiles. Retry shows the new ones.");
    page.browser.expect(READOUT, "column 2,100, row 100: not loaded");
    page.click_on("#retry");
    page.browser.expect(READOUT, "column 2,100, row 100: 24 · mine");
}

#[test]
fn the_readout_calls_cells_what_they_are() {
    let Some(mut page) = Page::start() else { return };
    page.scratch.write("in.txt", "....\n.**.\n.**.\n....\n");
    for (job, cell, expected) in [
        ("filter in.txt --rule B3/S23", 1, "1 · set cell"),
        ("count in.txt --only-set", 0, "not set"),
    ] {
        page.make(job);
        page.open(&format!("#x={cell}&y=1"));
        page.browser.expect(READOUT, format!("column {cell}, row 1: {expected}"));
        page.browser.expect(&format!("{LEGEND}.includes('mine')"), job.starts_with("count"));
    }
}
