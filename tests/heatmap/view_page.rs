//! The page as `bitsweep view` serves it.

use crate::grids::{Grid, pgm};
use crate::served::Served;
use crate::tab::{LEGEND, NOTICE, Page, READOUT};

const STATUS: &str = "document.querySelector('#status').textContent";

fn pick(page: &mut Page, name: &str, word: &str) {
    page.browser.evaluate(&format!(
        "{{ const list = document.querySelector('[name={name}]');
        list.value = '{word}';
        list.dispatchEvent(new Event('change', {{ bubbles: true }})); }}"
    ));
}

#[test]
fn choices_change_the_result_and_the_address_and_the_command_keep_them() {
    let Some(mut page) = Page::start() else { return };
    page.scratch.write("in.pgm", pgm(2200, 300, |x, y| u8::from(x < 1000 && y < 100)));
    let served = Served::start(&page.scratch, "in.pgm --invert --include-center");
    page.visit(&format!("{}#x=1000&y=99&zoom=40", served.url));
    page.browser.expect(READOUT, "column 1,000, row 99: 7 · mine");
    let status = r"/^(\d+ ms|\d+\.\d s) on CPU \(.+ threads?\)$/";
    page.browser.expect(&format!("{status}.test({STATUS})"), true);

    page.enter("[name=radius]", "2");
    pick(&mut page, "shape", "diamond");
    pick(&mut page, "colormap", "grey");
    page.enter("[name=low]", "0");
    page.enter("[name=high]", "26");
    let link = "#x=1000&y=99&zoom=40&colormap=grey&radius=2&range=0:26&shape=diamond";
    page.expect_link(link);
    for _ in ["as it was changed", "from its address"] {
        page.browser.expect(READOUT, "column 1,000, row 99: 10 · mine");
        page.expect_pixels(&[[-216.0, -216.0], [184.0, 184.0]], |colour| colour[0], vec![0, 128]);
        page.visit(&format!("{}{link}", served.url));
    }

    page.browser.expect(READOUT, "column 1,000, row 99: 10 · mine");
    page.click_on("#open-command");
    let command = page.browser.evaluate("document.querySelector('#command').textContent");
    let (job, region) = command.as_str().unwrap().split_once(" --region ").unwrap();
    let flags = "--radius 2 --shape diamond --include-center --colormap grey --range 0:26";
    assert_eq!(job, format!("bitsweep count in.pgm --invert {flags}"));
    let [.., width, height] =
        page.boxes("main")[0].map(|side| 2.0 * (side / 80.0 - 0.5).ceil() + 1.0);
    let corner = [1000.0 - (width - 1.0) / 2.0, 99.0 - (height - 1.0) / 2.0];
    assert_eq!(region, format!("{},{},{width},{height} --heatmap view.png", corner[0], corner[1]));
    let grid = Grid::of(&page.scratch, &command.as_str().unwrap()["bitsweep ".len()..]);
    assert_eq!(grid.at(grid.width / 2, grid.height() / 2), 10.0);

    page.click_on("dialog button:last-child");
    pick(&mut page, "job", "squares");
    page.browser.expect(READOUT, "column 1,000, row 99: 2 · point");
    page.browser.expect(LEGEND, "squares with a corner here|4|3|2|1|0|unit square");
}

#[test]
fn an_error_and_a_stopped_viewer_are_reported() {
    let Some(mut page) = Page::start() else { return };
    let served = Served::start(&page.scratch, "in.pgm");
    page.visit(&format!("{}#radius=5000", served.url));
    page.browser.expect(NOTICE, "the radius must be 0 to 1000, not 5000");
    page.enter("[name=radius]", "5");
    page.browser.expect(NOTICE, false);
    page.scratch.write("in.pgm", "other");
    page.browser.expect(
        NOTICE,
        "in.pgm: has changed since it was opened; start the viewer again to see it",
    );
    drop(served);
    page.browser
        .expect(NOTICE, "The viewer has stopped. Start it again, and open its new address.");
}
