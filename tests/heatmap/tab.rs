//! The page in a browser tab, with helpers that act as a user.

use serde_json::json;

use crate::common::browser::Browser;
use crate::common::{Scratch, has_program};
use crate::grids::landscape;
use crate::picture::{Picture, Rgb};

pub const LEGEND: &str = r"document.querySelector('#legend').innerText.split(/\n+/).join('|')";
pub const NOTICE: &str = "document.querySelector('#notice').checkVisibility() && document.querySelector('#notice-text').textContent";
pub const READOUT: &str = "document.querySelector('#readout').textContent";

pub struct Page {
    pub browser: Browser,
    pub scratch: Scratch,
    /// The middle of the map, in the window.
    pub middle: [f64; 2],
}

impl Page {
    pub fn start() -> Option<Self> {
        has_program("chromium").then(|| {
            let scratch = Scratch::new();
            scratch.write("in.pgm", landscape(2200, 300));
            Self { browser: Browser::start(), scratch, middle: [0.0; 2] }
        })
    }

    pub fn make(&self, command: &str) {
        self.scratch.run(&format!("{command} --tiles out")).bytes();
    }

    pub fn open(&mut self, link: &str) {
        self.visit(&format!("file://{}{link}", self.scratch.path("out/index.html").display()));
    }

    pub fn visit(&mut self, url: &str) {
        self.browser.open(url);
        let middle =
            "{ const map = document.querySelector('main'), box = map.firstElementChild.getBoundingClientRect();
            [box.x + map.clientWidth / 2, box.y + map.clientHeight / 2] }";
        self.middle = serde_json::from_value(self.browser.evaluate(middle)).unwrap();
    }

    /// Points are in pixels from the middle of the map.
    pub fn mouse(&mut self, kind: &str, [x, y]: [f64; 2], mut event: serde_json::Value) {
        event["type"] = kind.into();
        event["x"] = (self.middle[0] + x).into();
        event["y"] = (self.middle[1] + y).into();
        self.browser.call("Input.dispatchMouseEvent", event);
    }

    pub fn touch(&mut self, kind: &str, points: &[[f64; 2]]) {
        let [x, y] = self.middle;
        let points: Vec<_> =
            points.iter().map(|at| json!({"x": x + at[0], "y": y + at[1]})).collect();
        self.browser.call("Input.dispatchTouchEvent", json!({"type": kind, "touchPoints": points}));
    }

    pub fn tap(&mut self, point: [f64; 2]) {
        self.touch("touchStart", &[point]);
        self.touch("touchEnd", &[]);
    }

    pub fn click(&mut self, point: [f64; 2]) {
        for kind in ["mousePressed", "mouseReleased"] {
            self.mouse(kind, point, json!({"button": "left", "clickCount": 1}));
        }
    }

    /// The left, top, width and height of each element that is shown.
    pub fn boxes(&mut self, selector: &str) -> Vec<[f64; 4]> {
        let boxes = format!(
            "[...document.querySelectorAll({selector:?})].map((one) => one.getBoundingClientRect())
            .filter((box) => box.width).map((box) => [box.x, box.y, box.width, box.height])"
        );
        serde_json::from_value(self.browser.evaluate(&boxes)).unwrap()
    }

    pub fn click_on(&mut self, selector: &str) {
        let [x, y, width, height] = self.boxes(selector)[0];
        self.click([x + width / 2.0 - self.middle[0], y + height / 2.0 - self.middle[1]]);
    }

    /// Replaces what a field holds, and leaves the focus there.
    pub fn type_in(&mut self, selector: &str, text: &str) {
        self.click_on(selector);
        self.browser.evaluate("document.activeElement.select()");
        self.browser.call("Input.insertText", json!({"text": text}));
    }

    /// Replaces what a field holds, and presses Enter.
    pub fn enter(&mut self, selector: &str, text: &str) {
        self.type_in(selector, text);
        let enter =
            json!({"type": "keyDown", "key": "Enter", "text": "\r", "windowsVirtualKeyCode": 13});
        self.browser.call("Input.dispatchKeyEvent", enter);
    }

    /// Waits until the map's pixels at some points are as expected.
    #[track_caller]
    pub fn expect_pixels<T: PartialEq + std::fmt::Debug>(
        &mut self,
        points: &[[f64; 2]],
        judge: impl Fn(Rgb) -> T,
        expected: Vec<T>,
    ) {
        let [x, y] = self.middle;
        self.browser.wait_for(expected, |browser| {
            let screen = Picture::decode(&browser.screenshot());
            points
                .iter()
                .map(|at| judge(screen.at((x + at[0]) as usize, (y + at[1]) as usize)))
                .collect()
        });
    }

    /// Returns what the map shows.
    pub fn map(&mut self) -> Picture {
        let [x, y, width, height] = self.boxes("main")[0].map(|length| length as usize);
        Picture::decode(&self.browser.screenshot()).part(x + 1..x + width, y + 1..y + height)
    }

    pub fn press(&mut self, key: &str) {
        self.browser.call("Input.dispatchKeyEvent", json!({"type": "keyDown", "key": key}));
    }

    #[track_caller]
    pub fn expect_link(&mut self, link: &str) {
        self.browser.expect("location.hash", link);
    }

    #[track_caller]
    pub fn expect_readout(&mut self, point: [f64; 2], text: &str) {
        let [x, y] = [0, 1].map(|axis| self.middle[axis] + point[axis]);
        self.browser.wait_for(text.into(), |browser| {
            browser.call("Input.dispatchMouseEvent", json!({"type": "mouseMoved", "x": x, "y": y}));
            // Without the commas between thousands.
            browser.evaluate(&format!(r"{READOUT}.replace(/,(?=\d)/g, '')"))
        });
    }
}
