//! The CPU engine against the rate at which this machine can merely fill its output, and against
//! itself.
//!
//! Run it with `cargo bench`, or with `cargo bench -- disc` for the rows that have that word.
//! Everything is timed in turns in one run, and compared as ratios.

use std::hint::black_box;
use std::time::Instant;

use bitsweep::{Array, Backend, Generator, Input, Result, Shape, Sweep, ValueType, Window};
use rayon::prelude::*;

const SIDE: usize = 16384;
const ROUNDS: usize = 11;
const STEPS: u64 = 64;

const FILL: &str = "fill of bytes";
const NEIGHBOURS: &str = "8 neighbours";

/// It gets room for four bytes a cell.
type Work<'a> = Box<dyn Fn(&mut [u32]) -> Result<()> + 'a>;

struct Row<'a> {
    name: String,
    work: Work<'a>,
    /// Another row, and the least share of its rate that this one is meant to reach.
    yardstick: Option<(String, Option<f64>)>,
}

#[derive(Default)]
struct Rows<'a>(Vec<Row<'a>>);

impl<'a> Rows<'a> {
    fn add(&mut self, name: &str, work: Work<'a>) -> &mut Self {
        self.0.push(Row { name: name.to_owned(), work, yardstick: None });
        self
    }

    fn against(&mut self, other: &str, target: impl Into<Option<f64>>) {
        if let Some(row) = self.0.last_mut() {
            row.yardstick = Some((other.to_owned(), target.into()));
        }
    }
}

fn fill<'a>(bytes_a_cell: usize) -> Work<'a> {
    Box::new(move |room| {
        let bytes: &mut [u8] = &mut bytemuck::cast_slice_mut(room)[..SIDE * SIDE * bytes_a_cell];
        bytes.par_chunks_mut(1 << 22).for_each(|part| part.fill(black_box(7)));
        Ok(())
    })
}

fn grid<'a>(window: Window, input: impl Into<Input<'a>> + Copy + 'a) -> Work<'a> {
    let (sweep, cells) = (Sweep::count(window).backend(Backend::Cpu), ..SIDE * SIDE);
    Box::new(move |room| {
        match sweep.value_type() {
            ValueType::U8 => sweep.fill::<u8>(input, &mut bytemuck::cast_slice_mut(room)[cells]),
            ValueType::U16 => sweep.fill::<u16>(input, &mut bytemuck::cast_slice_mut(room)[cells]),
            ValueType::U32 => sweep.fill(input, room),
            _ => sweep.fill::<f32>(input, bytemuck::cast_slice_mut(room)),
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
    let (board, sparse) = (&generator.board()?, generator.clone().density(0.001)?);
    // A map with a ragged coast, beyond which a third of it has no data.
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
    for (shape, radius, yardstick, target) in [
        (Shape::Box, 2, FILL, Some(0.45)),
        (Shape::Box, 7, FILL, Some(0.45)),
        (Shape::Disc, 7, FILL, Some(0.2)),
        (Shape::Box, 13, "fill of u16", None),
        (Shape::Box, 50, "fill of u16", Some(0.45)),
        (Shape::Disc, 50, "fill of u16", None),
        (Shape::Box, 500, FILL, None),
        (Shape::Diamond, 500, "box 500", Some(1.0 / 3.0)),
    ] {
        let (name, window) = (format!("{shape} {radius}"), shaped(shape, radius)?);
        rows.add(&name, grid(window, board)).against(yardstick, target);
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

/// The rows that the arguments name, and their yardsticks.
fn chosen(mut rows: Vec<Row<'_>>) -> Vec<Row<'_>> {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let is_named =
        |row: &Row<'_>| words.is_empty() || words.iter().any(|word| row.name.contains(word));
    let named = rows.iter().filter(|row| is_named(row));
    let yardsticks: Vec<_> = named.filter_map(|row| Some(row.yardstick.clone()?.0)).collect();
    rows.retain(|row| is_named(row) || yardsticks.contains(&row.name));
    rows
}

fn report(rows: Vec<Row<'_>>) -> Result<()> {
    let (mut room, mut runs) = (vec![1; SIDE * SIDE], vec![Vec::new(); rows.len()]);
    for _ in 0..ROUNDS {
        for (row, runs) in rows.iter().zip(&mut runs) {
            let start = Instant::now();
            (row.work)(black_box(&mut room))?;
            runs.push(start.elapsed().as_secs_f64());
        }
    }
    runs.iter_mut().for_each(|runs| runs.sort_by(f64::total_cmp));
    let median = |name: &str| Some(runs[rows.iter().position(|row| row.name == name)?][ROUNDS / 2]);

    let (simd, threads) = (bitsweep::simd_level(), bitsweep::threads());
    println!("{SIDE}² cells, 20% set; {simd}, {threads} threads; the median of {ROUNDS} runs");
    for (Row { name, yardstick, .. }, runs) in rows.iter().zip(&runs) {
        let seconds = runs[ROUNDS / 2];
        print!("{name:<29} {:8.2} ms", 1e3 * seconds);
        if let Some((other, target)) = yardstick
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
