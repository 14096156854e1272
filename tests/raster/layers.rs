//! Several `--set` rules, each of which makes a board.

use std::ops::ControlFlow;
use std::sync::mpsc;

use bitsweep::{Backend, Event, Input, Output, ReadOptions, Rows, Sweep, Values, Window};

use crate::fixtures::{Band, npy_of};

const NO_DATA: u8 = 255;

/// Returns each board's cells, row by row, and the notes about the input.
fn read_layers(file: &[u8], rules: &[&str], options: ReadOptions) -> (Vec<Vec<u8>>, Vec<String>) {
    let options = options.sets(rules.iter().map(|rule| rule.parse().unwrap()));
    let input = Input::from_reader(file, "file", &options).unwrap();
    let (sender, notes) = mpsc::channel();
    // With so little memory, each row is read on its own.
    let sweep = Sweep::count(Window::new(0).unwrap().include_center(true))
        .backend(Backend::Cpu)
        .memory(1)
        .observe(move |event| {
            if let Event::Note(note) = event {
                sender.send(note.to_owned()).unwrap();
            }
            ControlFlow::Continue(())
        });
    let names = Vec::from_iter(rules.iter().map(|rule| format!("{rule}, radius 0")));
    assert_eq!(sweep.layout(&input).unwrap().layer_names(), names);
    let mut layers = vec![Vec::new(); rules.len()];
    let mut last_top = 0;
    let collect = Output::rows(|Rows { top, layer, values, .. }| {
        let Values::U8(values) = values else { panic!("counts of one cell are bytes") };
        layers[layer].extend_from_slice(values);
        last_top = top;
    });
    sweep.run(input, [collect]).unwrap();
    assert!(last_top > 0, "the rows should be read in several bands");
    (layers, notes.try_iter().filter(|note| !note.contains("--memory")).collect())
}

#[test]
fn every_way_of_reading_gives_a_board_for_each_rule() {
    let (width, height) = (70, 9);
    let value = |x: usize, y: usize| ((x * 7919 + y * 104_729 + x * y) >> 3) as u64 % 3;
    let band = Band::from_fn(width, height, value);
    let line = |row: &[u64]| Vec::from_iter(row.iter().map(u64::to_string)).join(" ") + "\n";
    let table: String = band.samples.chunks(width).map(line).collect();
    let boards = [1, 0].map(|set| {
        let cell = |&value: &u64| if value == 2 { NO_DATA } else { u8::from(value == set) };
        Vec::from_iter(band.samples.iter().map(cell))
    });
    for file in [
        [format!("P5 {width} {height} 2\n").into_bytes(), band.packed(8, false)].concat(),
        npy_of(&band, "|u1", true),
        format!("ncols {width}\nnrows {height}\ncellsize 1\n{table}").into_bytes(),
        table.into_bytes(),
    ] {
        let options = ReadOptions::new().nodata("2".parse().unwrap());
        let found = read_layers(&file, &["1", "<1"], options);
        assert_eq!(found, (boards.to_vec(), vec![]), "{}", file[..9].escape_ascii());
    }
}

#[test]
fn each_rule_that_sets_nothing_is_noted() {
    let (boards, notes) =
        read_layers(b"P4 1 2\n\x80\0", &["7", "1", "0", "8-9"], ReadOptions::new());
    assert_eq!(boards, [[0, 0], [1, 0], [0, 1], [0, 0]]);
    assert!(matches!(&notes[..], [a, b] if a.contains("'7'") && b.contains("'8-9'")), "{notes:?}");
}
