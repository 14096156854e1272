//! The HTML report in Chromium, from made-up timings.

#[path = "../../tests/common/browser.rs"]
#[expect(dead_code)]
mod browser;
#[path = "../../tests/common/programs.rs"]
mod programs;

use self::browser::Browser;
use super::html;
use super::report::BenchReport;
use super::tests::{GPU, report_of_suite};

/// Opens the report on a phone. The folder must outlive the browser's use of it.
fn open(report: &BenchReport) -> Option<(Browser, tempfile::TempDir)> {
    programs::has_program("chromium").then(|| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report.html");
        std::fs::write(&path, html::page(report)).unwrap();
        let mut browser = Browser::start();
        browser.become_a_phone([390, 720]);
        browser.open(&format!("file://{}", path.display()));
        (browser, folder)
    })
}

/// Returns an expression for `property` of each element, which it calls `one` and its bounds `box`.
fn each(selector: &str, property: &str) -> String {
    format!(
        "[...document.querySelectorAll({selector:?})]
        .map((one) => {{ const box = one.getBoundingClientRect(); return {property}; }})"
    )
}

#[test]
fn a_phone_shows_the_answer_the_winners_and_whole_charts() {
    let report = report_of_suite(&[&[0.02], &[0.25], &[3.0]]);
    let Some((mut browser, _folder)) = open(&report) else { return };
    let first = "The GPU won 2 of 3, by 4.0 to 50 times; the CPU won 1, by 3.0 times.";
    browser.expect(r"document.body.innerText.split('\n')[0]", first);
    let on_screen = "box.right <= 390 && box.bottom <= 720 && one.textContent";
    browser.expect(&each(".verdict td:nth-child(2)", on_screen), ["GPU", "GPU", "CPU"]);
    browser.expect("document.documentElement.scrollWidth", 390);

    let is_whole = "box.left >= 0 && box.right <= 390 && Math.min(box.width, box.height) > 0";
    let is_legible =
        format!("{is_whole} && one.getScreenCTM().a * one.getAttribute('font-size') >= 11");
    browser.expect(&format!("{}.every(Boolean)", each("svg text", &is_legible)), true);

    // The bars end where the axis says, on the winner's side.
    let overview = "figure:first-of-type";
    let labels = each(&format!("{overview} text"), "[one.textContent, box.x + box.width / 2]");
    let labels: Vec<(String, f64)> = serde_json::from_value(browser.evaluate(&labels)).unwrap();
    let ticks =
        |name: &str| Vec::from_iter(labels.iter().filter(|tick| tick.0 == name).map(|tick| tick.1));
    let (one, ten) = (ticks("1×")[0], ticks("10×")[1]);
    let bars = each(
        &format!("{overview} rect:is([fill='#d55e00'], [fill='#0072b2'])"),
        "[box.left, box.right]",
    );
    let bars: Vec<[f64; 2]> = serde_json::from_value(browser.evaluate(&bars)).unwrap();
    assert_eq!(bars.len(), 3);
    for (bar, ratio) in bars.iter().zip([50.0, 4.0, 1.0 / 3.0]) {
        let end = bar[usize::from(ratio > 1.0)];
        assert!((end - one - (ten - one) * f64::log10(ratio)).abs() < 3.0, "{bar:?} for {ratio}");
    }
    browser.expect(
        &format!(
            "{}.filter((term) => /^(packed|auto)$/.test(term))",
            each("dt", "one.textContent")
        ),
        ["packed"],
    );
}

#[test]
fn a_wrong_row_is_announced_marked_and_wins_nothing() {
    let mut report = report_of_suite(&[&[0.02], &[4.0]]);
    for row in report.sections[0].rows.iter_mut().filter(|row| row.contender == GPU) {
        row.verified = false;
    }
    let Some((mut browser, _folder)) = open(&report) else { return };
    let first = "3 results were wrong, and are left out; the CPU won by 4.0 times.";
    browser.expect("document.querySelector('h1').textContent", first);
    browser.expect(
        &each(".verdict td:nth-child(2)", "one.textContent"),
        ["a result was wrong", "CPU"],
    );
    let marked = each(".wrong td:nth-child(2)", "one.textContent");
    browser.expect(&format!("[...new Set({marked})]"), ["GPU, packed: WRONG RESULT"]);
    browser.expect(
        "document.querySelector('.warning').textContent.includes('count (full grid) on 1,000²')",
        true,
    );
}
