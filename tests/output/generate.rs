//! The `generate` command.

use bitsweep::{Generator, Pattern};

use crate::boards::unpack;
use crate::common::Scratch;

#[test]
fn the_command_streams_the_librarys_board_at_any_thread_count() {
    let scratch = Scratch::new();
    for &pattern in Pattern::ALL {
        for (width, height) in [(9, 9), (8201, 300), (2_200_001, 2)] {
            let recipe = Generator::new(width as u64, height as u64).unwrap().pattern(pattern);
            let board = recipe.mines(width as u64).unwrap().seed(5).board().unwrap();
            let command =
                format!("generate {width}x{height} --pattern {pattern} --mines {width} --seed 5");
            let pbm = scratch.run(&format!("{command} --threads 3")).bytes();
            assert!(pbm == scratch.run(&format!("{command} --threads 1")).bytes(), "{command}");
            let rows = pbm.strip_prefix(format!("P4\n{width} {height}\n").as_bytes()).unwrap();
            let cells = (0..width * height).map(|n| u32::from(board.get(n % width, n / width)));
            assert!(cells.eq(unpack(rows, width, 1)), "{command}");
        }
    }
}

#[test]
fn a_board_reads_back_the_same_from_every_format() {
    let scratch = Scratch::new();
    let game = |format: &str| {
        let board = scratch.run(&format!("generate 77x19 --seed 3 --to {format}")).bytes();
        scratch.pipe("count - --to game", board).text()
    };
    let expected = game("pbm");
    assert!(expected.contains('*'));
    for format in bitsweep::Format::ALL {
        assert_eq!(game(format.name()), expected, "{format}");
    }
}

#[test]
fn full_and_empty_boards_are_exact() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run("generate 3x2 --density 1 --to game").text(), "***\n***\n");
    assert_eq!(scratch.run("generate 3x2 --density 0 --to game").text(), "...\n...\n");
    assert_eq!(scratch.run("generate 9x1 --density 1").bytes(), b"P4\n9 1\n\xFF\x80");
}
