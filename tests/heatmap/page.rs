//! The page of the tiles, opened from disk in headless Chromium.

use serde_json::json;

use crate::browser::Browser;
use crate::common::{Run, Scratch, has_program};
use crate::grids::{Grid, JOBS, csv, landscape, square};
use crate::picture::{BLACK, Picture, WHITE};

const READOUT: &str = "document.querySelector('#readout').textContent";

struct Page {
    browser: Browser,
    scratch: Scratch,
    /// The middle of the map, in the window.
    middle: [f64; 2],
}

impl Page {
    fn start() -> Option<Self> {
        has_program("chromium").then(|| {
            let scratch = Scratch::new();
            scratch.write("in.pgm", landscape(2200, 300));
            Self { browser: Browser::start(), scratch, middle: [0.0; 2] }
        })
    }

    fn make(&self, command: &str) {
        self.scratch.run(&format!("{command} --tiles out")).bytes();
    }

    fn open(&mut self, link: &str) {
        self.browser.open(&self.scratch.path("out/index.html"), link);
        let middle =
            "{ const map = document.querySelector('main'), box = map.firstElementChild.getBoundingClientRect();
            [box.x + map.clientWidth / 2, box.y + map.clientHeight / 2] }";
        self.middle = serde_json::from_value(self.browser.evaluate(middle)).unwrap();
    }

    /// Points are in pixels from the middle of the map.
    fn mouse(&mut self, kind: &str, [x, y]: [f64; 2], mut event: serde_json::Value) {
        event["type"] = kind.into();
        (event["x"], event["y"]) = ((self.middle[0] + x).into(), (self.middle[1] + y).into());
        self.browser.call("Input.dispatchMouseEvent", event);
    }

    fn touch(&mut self, kind: &str, points: &[[f64; 2]]) {
        let [x, y] = self.middle;
        let points: Vec<_> =
            points.iter().map(|at| json!({"x": x + at[0], "y": y + at[1]})).collect();
        self.browser.call("Input.dispatchTouchEvent", json!({"type": kind, "touchPoints": points}));
    }

    fn press(&mut self, key: &str) {
        self.browser.call("Input.dispatchKeyEvent", json!({"type": "keyDown", "key": key}));
    }

    #[track_caller]
    fn expect_link(&mut self, link: &str) {
        self.browser.expect("location.hash", link);
    }

    #[track_caller]
    fn expect_readout(&mut self, point: [f64; 2], text: &str) {
        let [x, y] = [0, 1].map(|axis| self.middle[axis] + point[axis]);
        self.browser.wait_for(text.into(), |browser| {
            browser.call("Input.dispatchMouseEvent", json!({"type": "mouseMoved", "x": x, "y": y}));
            // Without the commas between thousands.
            browser.evaluate(&format!(r"{READOUT}.replace(/,(?=\d)/g, '')"))
        });
    }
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
    page.expect_link("#x=520&y=139.5&zoom=4");

    // What is under the pointer stays there. A wheel's point has whole pixels.
    let point = [80.0 - page.middle[0].fract(), -page.middle[1].fract()];
    page.mouse("mouseWheel", point, json!({"deltaX": 0, "deltaY": -240}));
    page.expect_link(&format!(
        "#x={}&y={}&zoom=8",
        520.0 + point[0] / 8.0,
        round(139.5 + point[1] / 8.0)
    ));

    page.open("#x=500&y=150&zoom=4");
    page.touch("touchStart", &[[-40.0, 0.0], [40.0, 0.0]]);
    page.touch("touchMove", &[[-120.0, 24.0], [120.0, 24.0]]);
    page.touch("touchEnd", &[]);
    page.expect_link("#x=500&y=148&zoom=12");

    for (keys, link) in [
        (&["+"][..], "#x=500&y=148&zoom=24"),
        (&["ArrowRight", "ArrowRight", "ArrowDown"], "#x=502&y=149&zoom=24"),
        (&["-", "-", "ArrowLeft", "ArrowUp"], "#x=488.667&y=135.667&zoom=6"),
        (&["0"], ""),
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
        // A narrow range, so that the colours cannot tell the values.
        page.make(&format!("{job} --range 0:0.5"));
        page.open("#x=1100&y=150&zoom=0.25");
        for (x, y) in [(40, 30), (4, 2), (1500, 254), (1000, 258), (2196, 298)] {
            let value = grid.at(x, y) as f32;
            let value = if value.is_nan() { "no data".into() } else { value.to_string() };
            let point = [(x as f64 - 1100.0) / 4.0, (y as f64 - 150.0) / 4.0];
            page.expect_readout(point, &format!("column {x}, row {y}: {value}"));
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
    page.expect_readout([40.0, -40.0], &format!("x {}, y {}: 1", x + 1, minus(y + 1)));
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
    let [left, top] = page.middle.map(|at| at.ceil() as usize - 4 * 64);
    let cells = |browser: &mut Browser| {
        let view = browser.screenshot().part(left..left + 8 * 64, top..top + 8 * 64);
        Vec::from_iter((0..64).map(|n| view.cell(64, n % 8, n / 8).part(4..60, 4..60)))
    };
    let counts = Vec::from_iter((0..64).map(|n| grid.at(1276 + n % 8, 252 + n / 8)));
    let looks = |(cell, &count): (&Picture, &f64)| {
        (cell.at(0, 0), cell.count(if count < 4.0 { WHITE } else { BLACK }) > 30)
    };
    let expected = counts.iter().map(|count| ([(count / 8.0 * 255.0).round() as u8; 3], true));
    page.browser.wait_for(Vec::from_iter(expected), |browser| {
        cells(browser).iter().zip(&counts).map(looks).collect()
    });

    let cells = cells(&mut page.browser);
    let ink =
        |n: usize| cells[n].places(|colour| colour == if counts[n] < 4.0 { WHITE } else { BLACK });
    for (a, b) in (0..64).flat_map(|a| (0..a).map(move |b| (a, b))) {
        assert_eq!(counts[a] == counts[b], ink(a) == ink(b), "cells {a} and {b}");
    }
}

#[test]
fn the_legend_follows_the_level_that_is_shown() {
    let Some(mut page) = Page::start() else { return };
    let legend = "document.querySelector('#legend').innerText.split(/\\n+/).join('|')";
    page.make("count in.pgm --nodata 9");
    page.open("#x=50&y=50&zoom=2");
    page.browser.expect(legend, "set neighbours|8|7|6|5|4|3|2|1|0|no data");
    page.press("0");
    page.browser.expect(legend, "set neighbours (mean)|of 4 × 4 cells|0|1|2|3|4|5|6|7|8|no data");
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
