//! Compares the CPU engine's throughput with that of a plain memory fill, and across its kernels.
//!
//! Run it with `cargo bench`, or with `cargo bench -- disc` for the rows whose name has that word.
//! The benchmarks are interleaved in one run, and reported as ratios.

use std::hint::black_box;
use std::time::Instant;

use bitsweep::{Array, Backend, Generator, Input, Result, Shape, Sweep, ValueType, Window};
use rayon::prelude::*;

const SIDE: usize = 16384;
const ROUNDS: usize = 11;
const STEPS: u64 = 64;

const FILL: &str = "fill of bytes";
const NEIGHBOURS: &str = "8 neighbours";

/// The code to time. Its argument is an output buffer of four bytes per cell.
type Work<'a> = Box<dyn Fn(&mut [u32]) -> Result<()> + 'a>;

struct Row<'a> {
    name: String,
    work: Work<'a>,
    /// The row to compare with, and the minimum ratio of throughputs that is the target.
    baseline: Option<(String, Option<f64>)>,
}

#[derive(Default)]
struct Rows<'a>(Vec<Row<'a>>);

impl<'a> Rows<'a> {
    fn add(&mut self, name: &str, work: Work<'a>) -> &mut Self {
        self.0.push(Row { name: name.to_owned(), work, baseline: None });
        self
    }

    fn against(&mut self, other: &str, target: impl Into<Option<f64>>) {
        if let Some(row) = self.0.last_mut() {
            row.baseline = Some((other.to_owned(), target.into()));
        }
    }
}

fn fill<'a>(bytes_per_cell: usize) -> Work<'a> {
    Box::new(move |buffer| {
        let bytes: &mut [u8] =
            &mut bytemuck::cast_slice_mut(buffer)[..SIDE * SIDE * bytes_per_cell];
        bytes.par_chunks_mut(1 << 22).for_each(|chunk| chunk.fill(black_box(7)));
        Ok(())
    })
}

fn grid<'a>(window: Window, input: impl Into<Input<'a>> + Copy + 'a) -> Work<'a> {
    let sweep = Sweep::count(window).backend(Backend::Cpu);
    let cells = ..SIDE * SIDE;
    Box::new(move |buffer| {
        match window.value_type() {
            ValueType::U8 => sweep.fill::<u8>(input, &mut bytemuck::cast_slice_mut(buffer)[cells]),
            ValueType::U16 => {
                sweep.fill::<u16>(input, &mut bytemuck::cast_slice_mut(buffer)[cells])
            }
            ValueType::U32 => sweep.fill(input, buffer),
            _ => sweep.fill::<f32>(input, bytemuck::cast_slice_mut(buffer)),
        }
        .map(drop)
    })
}

fn summary<'a>(sweep: Sweep, input: impl Into<Input<'a>> + Copy + 'a) -> Work<'a> {
    let sweep = sweep.backend(Backend::Cpu);
    Box::new(move |_| sweep.run(input, []).map(drop))
}

fn main() -> Result<()> {
    let generator = Generator::new(SIDE as u64, SIDE as u64)?;
    let board = &generator.board()?;
    let sparse = generator.clone().density(0.001)?;
    // A map whose left third, up to a ragged coast, has no data.
    let mut classes = Sweep::cells().grid::<u8>(board)?.into_values();
    for (y, row) in classes.chunks_mut(SIDE).enumerate() {
        row[..SIDE / 3 + y * y % 997].fill(255);
    }
    let map = Array::new(SIDE, SIDE, &classes)?.nodata(255);
    let totals = |window| summary(Sweep::count(window).stats(true), board);
    let shaped = |shape, radius| Window::new(radius).map(|window| window.shape(shape));

    let mut rows = Rows::default();
    rows.add(FILL, fill(1));
    rows.add("fill of u16", fill(2));
    rows.add(NEIGHBOURS, grid(Window::default(), board)).against(FILL, 0.8);
    rows.add("8 neighbours, totals", totals(Window::default())).against(FILL, 1.5);
    rows.add("unit squares", summary(Sweep::squares(), board)).against(FILL, 5.0);
    rows.add("squares, all totals", summary(Sweep::squares().stats(true), board))
        .against(FILL, None);
    for (name, window) in [
        ("3×3 with its centre", Window::default().include_center(true)),
        ("4 neighbours", Window::default().shape(Shape::Diamond)),
    ] {
        rows.add(name, grid(window, board)).against(NEIGHBOURS, 1.0 / 1.3);
        rows.add(&format!("{name}, totals"), totals(window))
            .against("8 neighbours, totals", 1.0 / 1.3);
    }
    for (shape, radius, baseline, target) in [
        (Shape::Box, 2, FILL, Some(0.45)),
        (Shape::Box, 7, FILL, Some(0.45)),
        (Shape::Disc, 7, FILL, Some(0.2)),
        (Shape::Box, 13, "fill of u16", None),
        (Shape::Box, 50, "fill of u16", Some(0.45)),
        (Shape::Disc, 50, "fill of u16", None),
        (Shape::Box, 500, FILL, None),
        (Shape::Diamond, 500, "box 500", Some(1.0 / 3.0)),
    ] {
        let name = format!("{shape} {radius}");
        let window = shaped(shape, radius)?;
        rows.add(&name, grid(window, board)).against(baseline, target);
        rows.add(&format!("{name}, totals"), totals(window)).against(&name, 1.0);
    }
    let window = Window::new(13)?;
    rows.add("box 13, fractions", grid(window.fraction(true), board)).against("box 13", 0.5);
    rows.add("box 13, percentages", grid(window.percent(true), board)).against("box 13", None);
    rows.add("box 13 on a map", grid(window, map)).against("box 13", None);
    rows.add("box 13 on a map, fractions", grid(window.fraction(true), map))
        .against("box 13 on a map", 0.5);
    for (rule, target) in [("B3/S23", None), ("B3678/S34678", Some(0.5)), ("majority", Some(0.5))] {
        let steps = summary(Sweep::filter(Window::default(), [rule.parse()?], STEPS), board);
        let life = format!("{STEPS} steps of B3/S23");
        rows.add(&format!("{STEPS} steps of {rule}"), steps).against(&life, target);
    }
    rows.add("generate, density 0.2", summary(Sweep::cells(), &generator)).against(FILL, 0.25);
    rows.add("generate, density 0.001", summary(Sweep::cells(), &sparse)).against(FILL, 0.25);
    report(chosen(rows.0))
}

/// Returns the rows that the arguments name, and their baselines.
fn chosen(mut rows: Vec<Row<'_>>) -> Vec<Row<'_>> {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let is_named =
        |row: &Row<'_>| words.is_empty() || words.iter().any(|word| row.name.contains(word));
    let named = rows.iter().filter(|row| is_named(row));
    let baselines: Vec<_> = named.filter_map(|row| Some(row.baseline.clone()?.0)).collect();
    rows.retain(|row| is_named(row) || baselines.contains(&row.name));
    rows
}

fn report(rows: Vec<Row<'_>>) -> Result<()> {
    let mut buffer = vec![1; SIDE * SIDE];
    let mut runs = vec![Vec::new(); rows.len()];
    for _ in 0..ROUNDS {
        for (row, runs) in rows.iter().zip(&mut runs) {
            let start = Instant::now();
            (row.work)(black_box(&mut buffer))?;
            runs.push(start.elapsed().as_secs_f64());
        }
    }
    runs.iter_mut().for_each(|runs| runs.sort_by(f64::total_cmp));
    let median = |name: &str| Some(runs[rows.iter().position(|row| row.name == name)?][ROUNDS / 2]);

    let simd = bitsweep::simd_level();
    let threads = bitsweep::threads();
    println!("{SIDE}² cells, 20% set; {simd}, {threads} threads; the median of {ROUNDS} runs");
    for (Row { name, baseline, .. }, runs) in rows.iter().zip(&runs) {
        let seconds = runs[ROUNDS / 2];
        print!("{name:<29} {:8.2} ms", 1e3 * seconds);
        if let Some((other, target)) = baseline
            && let Some(ratio) = median(other).map(|theirs| theirs / seconds)
        {
            print!(" {ratio:6.2} × the rate of {other:<22}");
            if let Some(target) = target {
                print!("target {target:.2}: {}", if ratio >= *target { "met" } else { "MISSED" });
            }
        }
        println!();
    }
    Ok(())
}
