//! Streams the counts of a billion cells through a closure, to find the most crowded cell.
//!
//! ```sh
//! cargo run --release --example large_board
//! ```

use bitsweep::{Generator, Output, Result, Rows, Sweep, Values, Window};

fn main() -> Result<()> {
    let board = Generator::new(40_000, 25_000)?;
    // The greatest count, and its cell.
    let mut best = (0, [0, 0]);
    let output = Output::rows(|Rows { top, width, values, .. }| {
        let Values::U8(counts) = values else { unreachable!("a 7×7 count fits in a byte") };
        for (y, row) in (top..).zip(counts.chunks(width)) {
            let greatest = row.iter().copied().max().unwrap_or(0);
            if greatest > best.0 {
                let x = row.iter().take_while(|&&count| count < greatest).count();
                best = (greatest, [x as u64, y]);
            }
        }
    });
    Sweep::count(Window::new(3)?).run(&board, [output])?;
    let (count, [x, y]) = best;
    println!("Column {x}, row {y} has {count} mines among its 48 neighbours.");
    Ok(())
}
