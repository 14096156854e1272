//! Texts that outgrow every buffer, and are parsed on several threads.

use std::fmt::Write;

use crate::{cells, run_squares, summary};

/// Returns a filled rectangle of points, 500 wide, each formatted by `write`.
fn rectangle(
    header: &str,
    rows: i64,
    write: impl Fn(&mut String, i64, i64) -> std::fmt::Result,
) -> String {
    let mut text = header.to_owned();
    (0..500 * rows).try_for_each(|index| write(&mut text, index % 500 - 250, index / 500)).unwrap();
    text
}

#[test]
fn unusual_lines_among_plain_ones() {
    let text = rectangle("x,y\n", 1000, |text, x, y| match (x + 7 * y) % 9973 {
        0 => writeln!(text, "# remark\n\n\"{x}\", {y}e0,\r"),
        _ => writeln!(text, "{x},{y}"),
    });
    let line = format!("line {},", text.lines().count() + 1);
    for threads in ["--threads 1", "--threads 3"] {
        assert_eq!(summary(&text, threads), "500×1000 at [-250,0]: 500000 set, 498501 squares");
        run_squares(format!("{text}0.5,1\n1,1\nbad,1\n"), threads).fails_with(&[&line, "0.5"]);
    }
}

#[test]
fn lines_inside_quotes_are_never_points() {
    let decoys = "a,9999,9999\n".repeat(40);
    let text = rectangle("name,x,y\n", 16, |text, x, y| writeln!(text, "\"\n{decoys}\",{x},{y}"));
    assert_eq!(summary(&text, "--threads 3"), "500×16 at [-250,0]: 8000 set, 7485 squares");
    let line = format!("line {},", text.lines().count() + 1);
    run_squares(text + "a,b,1\n", "").fails_with(&[&line]);
}

#[test]
fn points_on_one_line_of_json() {
    let text = rectangle("[", 200, |text, x, y| write!(text, "{{\"x\":{x},\"y\":{y}}},")) + "]";
    assert_eq!(summary(text, ""), "500×200 at [-250,0]: 100000 set, 99301 squares");
}

#[test]
fn rows_longer_than_the_look_ahead() {
    let row = |y: u64| {
        String::from_iter((0..1_100_003_u64).map(|x| if (x * x + y) % 7 < 3 { '1' } else { '0' }))
    };
    let rows = [row(0), row(1)];
    let separated = |separator| {
        rows.each_ref()
            .map(|row| row.chars().flat_map(|c| [separator, c]).skip(1).collect::<String>())
    };
    let expected = rows.join("/");
    for text in [
        rows.join("\n"),
        separated(',').join("\n"),
        separated(' ').join("\n"),
        format!("[[{}]]", separated(',').join("],[")),
        format!("[\"{}\"]", rows.join("\",\"")),
    ] {
        assert!(cells(&text, "") == expected, "{}", &text[..20]);
    }
}
