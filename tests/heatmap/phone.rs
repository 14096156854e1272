//! The page's layout and touch input on a phone.

use crate::grids::{csv, pgm};
use crate::served::Served;
use crate::tab::{NOTICE, Page, READOUT};

fn phone() -> Option<Page> {
    let mut page = Page::start()?;
    page.browser.become_a_phone([390, 720]);
    page.scratch.write("in.pgm", pgm(2200, 3000, |_, _| 0));
    Some(page)
}

#[test]
fn a_tap_reads_the_cell_under_the_finger_and_moves_nothing() {
    let Some(mut page) = phone() else { return };
    page.make("count in.pgm");
    page.open("#x=500&y=150&zoom=10");
    page.press("Escape");
    page.browser.expect(READOUT, "");
    let layout = page.boxes("main, aside, footer");
    page.tap([31.0, 44.0]);
    page.browser.expect(READOUT, "column 503, row 154: 0");

    page.touch("touchStart", &[[-40.0, 0.0], [40.0, 0.0]]);
    page.touch("touchMove", &[[-80.0, 0.0], [80.0, 0.0]]);
    page.touch("touchEnd", &[]);
    page.tap([-42.0, -48.0]);
    page.browser.expect(READOUT, "column 498, row 148: 0");

    // A finger that slides at the bottom edge.
    let bottom = layout[0][3] / 2.0 - 2.0;
    page.touch("touchStart", &[[0.0, bottom]]);
    page.touch("touchMove", &[[8.0, bottom - 8.0]]);
    page.touch("touchEnd", &[]);
    let row = (150.5 + bottom / 20.0).floor();
    page.expect_link(&format!("#x=500&y=150&zoom=20&cell=500,{row}"));
    for _ in 0..5 {
        page.browser.pass_frames();
        assert_eq!(page.boxes("main, aside, footer"), layout);
    }
}

#[test]
fn buttons_suit_a_finger_and_the_map_takes_the_width() {
    let Some(mut page) = phone() else { return };
    let job = "in.pgm --radius 9 --fraction --title A-title-that-is-far-too-long-for-the-screen-of-any-phone";
    page.make(&format!("count {job}"));
    let served = Served::start(&page.scratch, job);
    for is_served in [false, true] {
        if is_served {
            page.visit(&served.url);
            page.click_on("#open-controls");
        } else {
            page.open("");
        }
        let controls = page.boxes("button, input, select");
        assert_eq!(controls.len(), if is_served { 15 } else { 5 });
        for [left, _, width, height] in controls {
            assert!(width.min(height) >= 44.0 && left + width <= 390.0, "{left} {width} {height}");
        }
        let [_, _, width, height] = page.boxes("main")[0];
        assert!(width >= 360.0 && height >= 480.0, "{width} {height}");
        page.browser.expect("document.documentElement.scrollWidth", 390);
    }
}

#[test]
fn no_label_of_a_ruler_or_the_legend_is_cut_or_overlaps() {
    let Some(mut page) = phone() else { return };
    let far = -4_000_000_000_000;
    page.scratch.write("in.csv", csv((0..1500).map(|n| [far + n, far + n * 7 % 1500])));
    page.make("count in.csv --as points --radius 40 --fraction");
    let links = (0..8).map(|n| {
        format!(
            "#x={}&y={}&zoom={}",
            far + 700 + 13 * n,
            far + 600 + 17 * n,
            0.3 * 2_f64.powi(n as i32)
        )
    });
    let mut seen = [0; 3];
    for link in links {
        page.open(&link);
        for (part, (holder, axis)) in
            [("#ruler-x", 0), ("#ruler-y", 1), ("#legend", 0)].into_iter().enumerate()
        {
            let span = |own: [f64; 4]| [own[axis], own[axis] + own[axis + 2]];
            let [start, end] = span(page.boxes(holder)[0]);
            let mut labels =
                Vec::from_iter(page.boxes(&format!("{holder} span")).into_iter().map(span));
            labels.sort_by(|a, b| a[0].total_cmp(&b[0]));
            seen[part] += labels.len();
            let edges = [&[start], labels.as_flattened(), &[end]].concat();
            assert!(edges.is_sorted(), "{holder} at {link}: {edges:?}");
        }
    }
    assert!(seen.iter().all(|&labels| labels >= 6), "{seen:?}");
}

#[test]
fn the_map_shows_keyboard_focus() {
    let Some(mut page) = Page::start() else { return };
    page.make("count in.pgm");
    page.open("");
    let edge = [[1.0 - page.boxes("main")[0][2] / 2.0, 0.0]];
    let is_ring = |colour| colour == [0x0B, 0x57, 0xD0];
    page.expect_pixels(&edge, is_ring, vec![false]);
    let tab = serde_json::json!({"type": "keyDown", "key": "Tab", "windowsVirtualKeyCode": 9});
    for _ in 0..6 {
        page.browser.call("Input.dispatchKeyEvent", tab.clone());
    }
    page.browser.expect("document.activeElement.id", "map");
    page.expect_pixels(&edge, is_ring, vec![true]);
}

#[test]
fn errors_and_the_go_to_box_show_whole_with_the_options_open() {
    let Some(mut page) = phone() else { return };
    page.scratch.write("in.wld", "0.001\n0\n0\n-0.001\n10\n45\n").write("in.prj", "EPSG:4326");
    let served = Served::start(&page.scratch, "in.pgm");
    for (screen, least_height) in [([390, 720], 480.0), ([720, 340], 230.0), ([568, 320], 210.0)] {
        page.browser.become_a_phone(screen);
        page.visit(&served.url);
        assert!(page.boxes("main")[0][3] >= least_height, "{screen:?}: {:?}", page.boxes("main"));
        page.browser.evaluate("byId('place').value = byId('place').placeholder");
        page.browser.expect("byId('place').scrollWidth <= byId('place').clientWidth", true);

        page.click_on("#open-controls");
        page.enter("[name=radius]", "5000");
        page.browser.expect(NOTICE, "the radius must be 0 to 1000, not 5000");
        let [notice, controls] = ["#notice", "#controls"].map(|part| page.boxes(part)[0]);
        assert!(notice[1] >= controls[1] + controls[3], "{screen:?}: {notice:?} {controls:?}");
    }
}

#[test]
fn every_class_of_a_legend_can_be_read() {
    let Some(mut page) = phone() else { return };
    page.make("count in.pgm --radius 9 --fraction --breaks 0.05,0.125,0.25,0.375,0.5,0.625,0.75");
    let mut maps = Vec::new();
    for link in ["", "#x=9&y=9&zoom=40"] {
        page.open(link);
        let [left, top, width, height] = page.boxes("#legend")[0];
        let classes = page.boxes(".steps .swatch");
        assert_eq!(classes.len(), 8);
        for [x, y, own_width, own_height] in classes {
            assert!(x >= left && x + own_width <= left + width && y + own_height <= top + height);
        }
        let fit = "[...document.querySelectorAll('.steps .swatch')]
            .every((one) => one.scrollWidth <= one.clientWidth && one.clientHeight < 20)";
        page.browser.expect(fit, true);
        maps.push(page.boxes("main"));
    }
    assert_eq!(maps[0], maps[1]);
}
