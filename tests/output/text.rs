//! Text, CSV, JSON, drawings and lists.

use crate::boards::{Case, SMALL};
use crate::common::Scratch;

#[test]
fn each_format_has_its_punctuation() {
    let scratch = Scratch::new();
    for (format, expected) in [
        ("text", "1 2 1\n2 1 1\n1 1 1\n"),
        ("csv", "1,2,1\n2,1,1\n1,1,1\n"),
        ("json", "[[1,2,1],[2,1,1],[1,1,1]]\n"),
        ("game", "*21\n2*1\n111\n"),
    ] {
        assert_eq!(scratch.pipe(&format!("count - --to {format}"), SMALL).text(), expected);
    }
}

#[test]
fn text_holds_every_value_and_the_stored_nodata() {
    let scratch = Scratch::new();
    for case in Case::all() {
        let text = scratch.run(&format!("{} --to text", case.command(&scratch))).text();
        assert!(text.lines().all(|line| line.split(' ').count() == case.width), "{case:?}");
        let store = |word: &str| match case.fraction {
            true => word.parse::<f32>().unwrap().to_bits(),
            false => word.parse().unwrap(),
        };
        assert!(text.split_whitespace().map(store).eq(case.stored()), "{case:?}");
    }
}

#[test]
fn json_holds_every_value_and_null_for_nodata() {
    let scratch = Scratch::new();
    for case in Case::all() {
        let json = scratch.run(&format!("{} --to json", case.command(&scratch))).bytes();
        let rows: Vec<Vec<Option<f32>>> = serde_json::from_slice(&json).unwrap();
        assert!(rows.len() == case.height && rows.concat() == case.values(), "{case:?}");
    }
}

#[test]
fn a_game_shows_mines_over_the_counts() {
    let scratch = Scratch::new();
    for case in Case::up_to_radius(1).into_iter().filter(|case| !case.has_nodata) {
        let game = scratch.run(&format!("{} --to game", case.command(&scratch))).bytes();
        let pgm = scratch.read("board.pgm");
        let cells = pgm[pgm.len() - case.width * case.height..].iter().zip(case.stored());
        let character =
            |(&cell, count)| if cell == 1 { b'*' } else { b" 12345678"[count as usize] };
        let characters: Vec<u8> = cells.map(character).collect();
        let lines = characters.chunks(case.width).flat_map(|row| [row, b"\n"].concat());
        assert!(lines.eq(game), "{case:?}");
    }
}

#[test]
fn empty_grids_keep_their_rows() {
    let scratch = Scratch::new();
    for (board, json, lines) in [("[]", "[]\n", ""), ("[[],[]]", "[[],[]]\n", "\n\n")] {
        assert_eq!(scratch.pipe("count - --to json", board).text(), json);
        for format in ["text", "csv", "game"] {
            assert_eq!(scratch.pipe(&format!("count - --to {format}"), board).text(), lines);
        }
    }
}

fn list(args: &str, input: impl AsRef<[u8]>) -> String {
    let scratch = Scratch::new();
    scratch.pipe(&format!("squares - --list list.csv {args}"), input).bytes();
    String::from_utf8(scratch.read("list.csv")).unwrap()
}

#[test]
fn a_list_is_in_row_order_and_the_inputs_coordinates() {
    let board = "P1 4 3 0111 1111 1100";
    assert_eq!(list("", board), "x,y\n1,0\n2,0\n0,1\n");
    assert_eq!(list("--region 2,0,2,3", board), "x,y\n2,0\n");
    assert_eq!(list("", "[[-1,-1],[-1,0],[0,-1],[0,0]]"), "x,y\n-1,-1\n");
    assert_eq!(list("", SMALL), "x,y\n");
}

#[test]
fn a_list_reaches_both_ends_of_i64() {
    let square = |n: i64| format!("{n},{n}\n{n},{m}\n{m},{n}\n{m},{m}\n", m = n + 1);
    let (low, high) = (i64::MIN, i64::MAX - 1);
    assert_eq!(list("", square(high) + &square(low)), format!("x,y\n{low},{low}\n{high},{high}\n"));
    assert_eq!(list("", square(high)), format!("x,y\n{high},{high}\n"));
}

#[test]
fn a_list_of_a_very_wide_board_is_complete() {
    let board = [&b"P4 300000 2\n"[..], &[0xFF; 75_000]].concat();
    let lines = (0..299_999).map(|x| format!("{x},0"));
    assert!(list("", board).lines().skip(1).eq(lines));
}
