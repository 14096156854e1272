//! Prints an expert Minesweeper board with its digits, and how many clicks it takes.
//!
//! ```sh
//! cargo run --example minesweeper
//! ```

use bitsweep::{Generator, Result, Sweep};

fn main() -> Result<()> {
    let board = Generator::new(30, 16)?.mines(99)?.seed(3).board()?;
    let counts = bitsweep::count(&board)?;
    for (y, row) in counts.values().chunks(board.width()).enumerate() {
        let symbol = |(x, &count): (usize, &u8)| match count {
            _ if board.get(x, y) => '*',
            0 => '.',
            _ => char::from(b'0' + count),
        };
        println!("{}", String::from_iter(row.iter().enumerate().map(symbol)));
    }

    let summary = Sweep::openings().stats(true).run(&board, [])?;
    if let Some(clicks) = summary.component_stats.and_then(|stats| stats.three_bv) {
        println!("It takes at least {clicks} clicks.");
    }
    Ok(())
}
