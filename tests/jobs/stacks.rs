//! A stack gives what each of its boards gives alone.

use std::ops::ControlFlow;
use std::sync::mpsc;

use bitsweep::{
    Array, Edge, ErrorKind, Event, Generator, ReadOptions, Shape, Stack, Sweep, Value, ValueType,
    Window,
};
use proptest::prelude::*;
use proptest::sample::select;

use crate::common::for_all;
use crate::placements;

fn sweeps() -> impl Strategy<Value = Sweep> {
    let window =
        (select(vec![0, 1, 1, 2, 9]), select(Shape::ALL), select(Edge::ALL), any::<bool>());
    let window = window.prop_map(|(radius, shape, edge, center)| {
        Window::new(radius).unwrap().shape(shape).edge(edge).include_center(center)
    });
    let rules = select(vec!["B3/S23", "open", "majority", "outline", "<2", "fill"]);
    (window, 0..9, rules, 0..5_u64).prop_map(|(window, kind, rule, steps)| match kind {
        0 => Sweep::count(window).radii([1, 3]),
        1 => Sweep::count(window.fraction(true)),
        2 => Sweep::count(window.percent(true).only_set(true)),
        3 => Sweep::count(window),
        4 => Sweep::squares(),
        5 => Sweep::components(),
        _ => Sweep::filter(window, [rule.parse().unwrap()], steps),
    })
}

fn check<T: Value + bytemuck::Pod>(
    sweep: &Sweep,
    cells: &[u8],
    [boards, height, width]: [usize; 3],
    options: &ReadOptions,
) {
    let stack = Array::new(width, boards * height, cells).unwrap().stack(boards, options).unwrap();
    let layers = sweep.layout(&stack.first().unwrap()).unwrap().shape([1, 1])[0] as usize;
    let mut together = vec![<T as bytemuck::Zeroable>::zeroed(); layers * cells.len()];
    sweep.fill_stack(&stack, &mut together).unwrap();
    let length = width * height;
    for (index, cells) in cells.chunks(length).enumerate() {
        let mut alone = vec![<T as bytemuck::Zeroable>::zeroed(); layers * length];
        let board = Array::new(width, height, cells).unwrap().read(options).unwrap();
        placements()[0](sweep.clone()).fill(board, &mut alone).unwrap();
        for (layer, alone) in alone.chunks(length).enumerate() {
            let own = &together[(layer * boards + index) * length..][..length];
            assert!(
                bytemuck::cast_slice::<T, u8>(own) == bytemuck::cast_slice::<T, u8>(alone),
                "board {index}"
            );
        }
    }
}

#[test]
fn boards_do_not_see_each_other() {
    let sizes =
        select(vec![[1, 4, 5], [3, 1, 1], [7, 9, 9], [45, 16, 30], [4, 3, 200], [2, 300, 300]]);
    let engine = select(Vec::from_iter(0..placements().len()));
    for_all(150, (sweeps(), sizes, any::<u64>(), engine), |(sweep, size, seed, engine)| {
        let has_nodata = seed % 3 == 0;
        let options =
            ReadOptions::new().nodata(if has_nodata { "9" } else { "none" }.parse().unwrap());
        let cell = |index: u64| {
            let random = (seed ^ index)
                .wrapping_mul(0x9E37_79B9_7F4A_7C15)
                .rotate_left(29)
                .wrapping_mul(0x5851_F42D_4C95_7F2D);
            [0, 0, 0, 1, 1, 1, 1, if has_nodata { 9 } else { 1 }][(random >> 61) as usize]
        };
        let cells = Vec::from_iter((0..size.iter().product::<usize>() as u64).map(cell));
        let sweep = placements()[engine](sweep);
        let first = Array::new(size[2], size[1], &cells[..size[1] * size[2]]).unwrap();
        match sweep.layout(&first.into()).unwrap().value_type {
            ValueType::U8 => check::<u8>(&sweep, &cells, size, &options),
            ValueType::U16 => check::<u16>(&sweep, &cells, size, &options),
            ValueType::U32 => check::<u32>(&sweep, &cells, size, &options),
            _ => check::<f32>(&sweep, &cells, size, &options),
        }
    });
}

#[test]
fn a_stack_of_many_bands_keeps_its_boards_apart() {
    let size = [3000, 7, 5];
    let cells = Sweep::cells()
        .grid::<u8>(&Generator::new(5, 21_000).unwrap().density(0.5).unwrap())
        .unwrap();
    let wrapping = Window::default().edge(Edge::Wrap);
    for sweep in [Sweep::count(wrapping), Sweep::filter(wrapping, ["B3/S23".parse().unwrap()], 3)] {
        check::<u8>(&sweep.memory(200 << 10), cells.values(), size, &ReadOptions::new());
    }
}

#[test]
fn generated_boards_have_consecutive_seeds() {
    let generator = Generator::new(30, 16).unwrap().mines(99).unwrap();
    let stack = Stack::generated(&generator.clone().seed(5), 200);
    let boards = Sweep::cells().map_stack(&stack, |sweep, board| sweep.board(board)).unwrap();
    let expected = (5..205).map(|seed| generator.clone().seed(seed).board().unwrap());
    assert!(boards.into_iter().eq(expected));
}

#[test]
fn the_observer_gets_one_boards_notes_and_can_stop_the_rest() {
    let mut cells = vec![0_u8; 4 * 1000];
    cells[4 * 300..].copy_from_slice(&[1, 2, 0, 0].repeat(700));
    let stack = Array::new(2, 2000, &cells).unwrap().stack(1000, &ReadOptions::new()).unwrap();
    let (sender, notes) = mpsc::channel();
    let sweep = Sweep::components().observe(move |event| match event {
        Event::Note(note) => {
            sender.send(note.to_owned()).unwrap();
            ControlFlow::Continue(())
        }
        Event::Progress { done: 900.., .. } => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    });
    let error = sweep.map_stack(&stack, |sweep, board| sweep.run(board, [])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    let notes = Vec::from_iter(notes.try_iter());
    assert!(notes.len() == 1 && notes[0].starts_with("board 300: "), "{notes:?}");
}

#[test]
fn lengths_must_fit() {
    let array = Array::new(2, 6, &[true; 12]).unwrap();
    assert!([0, 4].iter().all(|&boards| array.stack(boards, &ReadOptions::new()).is_err()));
    let stack = array.stack(3, &ReadOptions::new()).unwrap();
    let error = Sweep::squares().fill_stack(&stack, &mut [0_u8; 11]).unwrap_err();
    assert_eq!(error.to_string(), "the grids have 12 values, not 11");
    assert!(Sweep::squares().fill_stack(&stack, &mut [0_f32; 12]).is_err());
}
