//! Figures and pages enlarge the nonzero pixels of a nearly empty plot, and of no other.

use crate::common::Scratch;
use crate::grids::pgm;
use crate::picture::VIRIDIS_LOW;
use crate::served::Served;
use crate::tab::{LEGEND, NOTICE, Page};

const JOB: &str = "in.pgm --radius 0 --include-center --reduce max";
const REMARK: &str = "nonzero pixels are enlarged";

/// Four lone cells, and optionally a dense cloud far from them.
fn board(has_cloud: bool) -> Vec<u8> {
    let is_lone = |x: usize, y: usize| x % 1000 == 500 && y % 1000 == 300 && y < 2000;
    pgm(2000, 3000, |x, y| u8::from(is_lone(x, y) || has_cloud && y >= 2500 && (x + y) % 3 == 0))
}

fn figure_has_dots(scratch: &Scratch) -> bool {
    scratch.run(&format!("count {JOB} --heatmap out.svg")).bytes();
    String::from_utf8(scratch.read("out.svg")).unwrap().contains(REMARK)
}

#[test]
fn the_figure_and_both_pages_follow_one_rule() {
    let Some(mut page) = Page::start() else { return };
    for has_cloud in [false, true] {
        page.scratch.write("in.pgm", board(has_cloud));
        assert_eq!(figure_has_dots(&page.scratch), !has_cloud);
        page.make(&format!("count {JOB}"));
        let served = Served::start(&page.scratch, JOB);
        for is_served in [false, true] {
            if is_served {
                page.visit(&served.url)
            } else {
                page.open("")
            }
            page.browser.expect(&format!("{LEGEND}.includes('set cells')"), true);
            page.browser.expect(NOTICE, false);
            page.browser.expect(&format!("{LEGEND}.includes('{REMARK}')"), !has_cloud);
            // Three pixels to the side of the cell (500, 300), and well clear of it.
            let zoom = page.browser.evaluate("view.zoom").as_f64().unwrap();
            let points = [3.0, 9.0].map(|aside| [-499.5 * zoom + aside, -1199.5 * zoom]);
            page.expect_pixels(&points, |colour| colour == VIRIDIS_LOW, vec![has_cloud, true]);
        }
    }
}
