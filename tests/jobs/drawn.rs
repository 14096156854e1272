//! Rings, and windows that are drawn as a board.

use bitsweep::{Board, Edge, Shape, Sweep, Window};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::common::Scratch;
use crate::windows::boards;
use crate::{engines, for_all, placements};

fn board(rows: &[Vec<u8>]) -> Board {
    let cells = Vec::from_iter(rows.concat().iter().map(|cell| cell % 2));
    Board::from_bytes(rows[0].len(), rows.len(), &cells).unwrap()
}

fn counts(sweep: &Sweep, rows: &[Vec<u8>]) -> Vec<u32> {
    sweep.grid::<u32>(board(rows)).unwrap().into_values()
}

#[test]
fn a_ring_is_a_window_without_a_smaller_one() {
    let radii = select(vec![(1, 0), (2, 1), (5, 2), (12, 11), (26, 9)]);
    let options = (radii, select(Shape::ALL), select(Edge::ALL), select(placements()));
    for_all(60, (boards(), options), |(rows, ((outer, inner), shape, edge, place))| {
        let window = |radius| Window::new(radius).unwrap().shape(shape).edge(edge);
        let [whole, hole] =
            [outer, inner].map(|radius| counts(&Sweep::count(window(radius)), &rows));
        let ring = place(Sweep::count(window(outer)).inner_radius(inner));
        assert_eq!(
            counts(&ring, &rows),
            Vec::from_iter(whole.iter().zip(hole).map(|(a, b)| a - b))
        );
    });
}

#[test]
fn a_drawn_window_is_laid_by_its_middle_and_not_mirrored() {
    let windows = (select(vec![1, 3, 5, 71]), select(vec![1, 3, 9]))
        .prop_flat_map(|(width, height)| vec(vec(0..2_u8, width), height))
        .prop_filter("a window has a cell", |rows| rows.concat().contains(&1));
    let options = (any::<bool>(), select(placements()));
    for_all(80, (boards(), windows, options), |(rows, window, (wraps, place))| {
        let [width, height] = [rows[0].len(), rows.len()].map(|side| side as isize);
        let cell = |x: isize, y: isize| {
            let is_on_board = wraps || (0..width).contains(&x) && (0..height).contains(&y);
            let cell = rows[y.rem_euclid(height) as usize][x.rem_euclid(width) as usize];
            u32::from(cell % 2) * u32::from(is_on_board)
        };
        let [across, down] = [window[0].len(), window.len()].map(|side| side as isize);
        let expected = (0..width * height).map(|at| {
            let term = |(index, &weight): (usize, &u8)| {
                let [dx, dy] =
                    [index as isize % across - across / 2, index as isize / across - down / 2];
                u32::from(weight) * cell(at % width + dx, at / width + dy)
            };
            window.concat().iter().enumerate().map(term).sum::<u32>()
        });
        let edge = if wraps { Edge::Wrap } else { Edge::Zero };
        let sweep = Sweep::count(Window::default().edge(edge)).footprint(&board(&window)).unwrap();
        assert_eq!(counts(&place(sweep), &rows), Vec::from_iter(expected));
    });
}

#[test]
fn a_filter_takes_a_ring_or_a_drawn_window() {
    let scratch = Scratch::new();
    scratch.write("dot.txt", "00000\n00000\n00100\n00000\n00000\n").write("right.txt", "011\n");
    for engine in engines() {
        let run = |options: &str| {
            let command = format!("filter dot.txt --rule >=1 --verify --to csv {options} {engine}");
            scratch.run(&command).text().replace(',', "").replace('\n', " ")
        };
        assert_eq!(run("--footprint right.txt --steps 2"), "00000 00000 11100 00000 00000 ");
        let ring = run("--radius 2 --inner-radius 1 --shape diamond");
        assert_eq!(ring, "00100 01010 10001 01010 00100 ");
    }
}

#[test]
fn a_window_that_cannot_be_is_refused() {
    let scratch = Scratch::new();
    scratch.write("even.txt", "0110\n").write("none.txt", "000\n").write("good.txt", "011\n");
    for (options, parts) in [
        ("--footprint even.txt", ["even.txt", "odd"]),
        ("--footprint none.txt", ["none.txt", "no set cell"]),
        ("--footprint good.txt --radius 2", ["--footprint", "--radius"]),
        ("--footprint good.txt -o good.txt", ["good.txt", "input"]),
        ("--radius 3 --inner-radius 3", ["inner radius", "less"]),
    ] {
        scratch.run(&format!("count random:9x9 {options}")).fails_with(&parts);
    }
    assert_eq!(scratch.read("good.txt"), b"011\n");
}
