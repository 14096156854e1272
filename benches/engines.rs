//! The CPU engine against the rate at which this machine can merely fill its output.
//!
//! Run it with `cargo bench`. Everything is timed in turns in one run, and compared as ratios.

use std::hint::black_box;
use std::time::Instant;

use bitsweep::{Backend, Generator, Result, Shape, Sweep, Window};
use rayon::prelude::*;

const SIDE: usize = 16384;
const ROUNDS: usize = 21;

type Work<'a> = Box<dyn Fn(&mut [u8]) -> Result<()> + 'a>;

fn main() -> Result<()> {
    let generator = Generator::new(SIDE as u64, SIDE as u64)?;
    let board = &generator.board()?;
    let count = |window| Sweep::count(window).backend(Backend::Cpu);
    let summary = |sweep: Sweep| -> Work<'_> { Box::new(move |_| sweep.run(board, []).map(drop)) };
    let to_bytes =
        |window| -> Work<'_> { Box::new(move |bytes| count(window).fill(board, bytes).map(drop)) };
    let generate = |density| -> Work<'_> {
        let generator = generator.clone();
        Box::new(move |_| Sweep::cells().run(&generator.clone().density(density)?, []).map(drop))
    };
    let fill: Work<'_> = Box::new(|bytes| {
        bytes.par_chunks_mut(1 << 22).for_each(|part| part.fill(black_box(7)));
        Ok(())
    });
    // Each with the share of the fill rate that it is meant to reach.
    let contenders = [
        ("fill the output", fill, None),
        ("counts, to bytes", to_bytes(Window::default()), Some(0.8)),
        ("histogram alone", summary(count(Window::default()).stats(true)), Some(1.5)),
        ("unit squares", summary(Sweep::squares().backend(Backend::Cpu)), Some(5.0)),
        (
            "squares with all totals",
            summary(Sweep::squares().backend(Backend::Cpu).stats(true)),
            None,
        ),
        ("box of radius 7, to bytes", to_bytes(Window::new(7)?), None),
        ("disc of radius 7, to bytes", to_bytes(Window::new(7)?.shape(Shape::Disc)), None),
        ("generate, density 0.2", generate(0.2), Some(0.25)),
        ("generate, density 0.001", generate(0.001), Some(0.25)),
    ];

    let mut bytes = vec![1; SIDE * SIDE];
    let mut runs = vec![Vec::new(); contenders.len()];
    for _ in 0..ROUNDS {
        for ((_, work, _), runs) in contenders.iter().zip(&mut runs) {
            let start = Instant::now();
            work(black_box(&mut bytes))?;
            runs.push(start.elapsed().as_secs_f64());
        }
    }
    runs.iter_mut().for_each(|runs| runs.sort_by(f64::total_cmp));

    let (simd, threads) = (bitsweep::simd_level(), bitsweep::threads());
    println!("{SIDE}² cells, 20% set; {simd}, {threads} threads; the median of {ROUNDS} runs");
    for ((name, _, target), seconds) in
        contenders.iter().zip(runs.iter().map(|runs| runs[ROUNDS / 2]))
    {
        let (rate, ratio) = ((SIDE * SIDE) as f64 / seconds / 1e9, runs[0][ROUNDS / 2] / seconds);
        let verdict = |target: f64| {
            format!("target {target}: {}", if ratio >= target { "met" } else { "MISSED" })
        };
        println!(
            "{name:<27} {rate:7.1} Gcell/s {ratio:6.2} × fill   {}",
            target.map(verdict).unwrap_or_default()
        );
    }
    Ok(())
}
