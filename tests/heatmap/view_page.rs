//! The page as `bitsweep view` serves it.

use std::collections::BTreeSet;

use crate::grids::{Grid, landscape, pgm};
use crate::picture::Picture;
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

/// Waits for the open dialog's command.
fn command(page: &mut Page) -> String {
    page.browser.expect("document.querySelector('#copy').disabled", false);
    page.browser.evaluate("document.querySelector('#command').textContent").as_str().unwrap().into()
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
    let command = command(&mut page);
    let (job, region) = command.split_once(" --region ").unwrap();
    let flags = "--radius 2 --shape diamond --include-center --colormap grey --range 0:26";
    assert_eq!(job, format!("bitsweep count in.pgm --invert {flags}"));
    let [.., width, height] =
        page.boxes("main")[0].map(|side| 2.0 * (side / 80.0 - 0.5).ceil() + 1.0);
    let corner = [1000.0 - (width - 1.0) / 2.0, 99.0 - (height - 1.0) / 2.0];
    assert_eq!(region, format!("{},{},{width},{height} --heatmap view.png", corner[0], corner[1]));
    let grid = Grid::of(&page.scratch, &command["bitsweep ".len()..]);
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

#[test]
fn the_command_has_the_value_just_typed_and_takes_any_file_name() {
    let Some(mut page) = Page::start() else { return };
    page.scratch.write("-a.pgm", landscape(40, 30));
    let served = Served::start(&page.scratch, "-- -a.pgm");
    page.visit(&served.url);
    page.type_in("[name=radius]", "3");
    // Like a tap, this leaves the focus in the field.
    page.browser.evaluate("document.querySelector('#open-command').click()");
    let command = command(&mut page);
    assert!(command.starts_with("bitsweep count ./-a.pgm --radius 3 "), "{command}");
    page.scratch.run(&command["bitsweep ".len()..]).bytes();
}

#[test]
fn the_commands_figure_has_the_screens_colours() {
    let Some(mut page) = Page::start() else { return };
    // Stripes whose counts are 0, 2, 3, 5 or 6 but never 8, and whose means are all equal within one.
    page.scratch.write("in.pgm", pgm(4096, 4096, |x, y| u8::from(x % 8 < y / 1024)));
    for (job, link) in [("count", "#x=2000&y=3000&zoom=4"), ("squares", "")] {
        let served = Served::start(&page.scratch, &format!("in.pgm --job {job}"));
        page.visit(&format!("{}{link}", served.url));
        page.press("Escape");
        page.browser.expect(&format!("{STATUS}.includes(' on ') && !{STATUS}.includes('%')"), true);
        page.browser.expect(NOTICE, false);
        page.browser.pass_frames();
        let screen = BTreeSet::from_iter(page.map().pixels);
        page.click_on("#open-command");
        let command = command(&mut page);
        page.scratch.run(&format!("{} --bare", &command["bitsweep ".len()..])).bytes();
        let figure = BTreeSet::from_iter(Picture::open(page.scratch.path("view.png")).pixels);
        assert!(figure.len() >= 3 && figure.is_subset(&screen), "{command}: {figure:?}");
    }
}

#[test]
fn old_values_vanish_when_the_viewer_cannot_answer_a_change() {
    let Some(mut page) = Page::start() else { return };
    page.scratch.write("in.pgm", pgm(90, 90, |_, _| 1));
    let served = Served::start(&page.scratch, "in.pgm");
    page.visit(&format!("{}#x=40&y=40&zoom=40", served.url));
    page.browser.expect(READOUT, "column 40, row 40: 8 · mine");

    served.signal("STOP");
    page.enter("[name=radius]", "2");
    page.browser.expect(NOTICE, "The viewer does not answer. Is it suspended?");
    page.browser.expect(READOUT, "column 40, row 40: …");
    assert_eq!(page.map().count(crate::picture::VIRIDIS_HIGH), 0);
    served.signal("CONT");
    page.browser.expect(READOUT, "column 40, row 40: 24 · mine");
    page.browser.expect(NOTICE, false);

    drop(served);
    page.enter("[name=radius]", "3");
    page.browser.expect(READOUT, "column 40, row 40: …");
}

#[test]
fn half_a_range_applies_and_a_bad_radius_does_not_block_squares() {
    let Some(mut page) = Page::start() else { return };
    let served = Served::start(&page.scratch, "in.pgm");
    page.visit(&format!("{}#x=2000&y=200&zoom=2", served.url));
    page.enter("[name=high]", "3");
    page.browser.expect(LEGEND, "set neighbours|≥ 3|2|1|0");
    page.expect_link("#x=2000&y=200&zoom=2&range=:3");

    for radius in ["5000", " "] {
        pick(&mut page, "job", "count");
        page.enter("[name=radius]", radius);
        page.browser.expect(&format!("/radius/.test({NOTICE})"), true);
        pick(&mut page, "job", "squares");
        page.browser.expect(&format!("{LEGEND}.startsWith('squares')"), true);
        page.browser.expect(NOTICE, false);
    }
}

#[test]
fn a_reload_keeps_the_overviews_progress() {
    let Some(mut page) = Page::start() else { return };
    // A row of tiles takes seconds, so the progress is in unfinished tiles.
    let served = Served::start(&page.scratch, "random:200000x200000 --radius 2 --backend cpu");
    let rows = "Object.values(report?.rows ?? {}).reduce((sum, rows) => sum + rows, 0)";
    page.visit(&served.url);
    // Count updates and not rows, whose rate depends on the machine.
    for _ in 0..8 {
        let seen = page.browser.evaluate(rows);
        page.browser.expect(&format!("{rows} > {seen}"), true);
    }
    page.visit(&served.url);
    page.browser.expect("report !== null", true);
    let [before, since] = [rows, "report.version"].map(|field| page.browser.evaluate(field));
    // A sweep that began again would publish its first rows, which add nothing.
    page.browser.expect(&format!("report.version > {since} + 1"), true);
    assert!(page.browser.evaluate(rows).as_u64() > before.as_u64());
}
