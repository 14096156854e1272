//! The report as pictures: who wins each kind of work, and for each its times and the GPU's phases.

use super::contender::Contender;
use super::document;
use super::numbers::{duration, size_name, three_digits};
use super::report::{BenchReport, Row, Section};
use super::verdict::{Duel, verdicts};
use super::warnings::warnings;
use crate::engine::gpu::Kernel;
use crate::heatmap::draw::{Align, Canvas, INK, MUTED, Pen, Rect, Rgb, WHITE, ink_on};
use crate::pipeline::Backend;

const WIDTH: f32 = 1200.0;
const MARGIN: f32 = 24.0;
const LINE: f32 = 20.0;
const BAR_PITCH: f32 = 30.0;
const GRID: Rgb = [228; 3];
const GREY: Rgb = [150; 3];
const PHASE_COLOURS: [Rgb; 3] = [[158, 154, 200], [0, 130, 95], [240, 200, 90]];
const LABEL: Pen = Pen { size: 14.0, colour: INK };
const ASIDE: Pen = Pen { size: 14.0, colour: MUTED };

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
fn colour(contender: Contender) -> Rgb {
    match contender {
        Contender::Reference => GREY,
        Contender::Cpu { threads: 1 } => [86, 180, 233],
        Contender::Cpu { .. } => [0, 114, 178],
        Contender::Gpu(Kernel::Cell) => [230, 159, 0],
        Contender::Gpu(Kernel::Packed) => [213, 94, 0],
        Contender::Resident => [90, 40, 10],
        Contender::Auto => [204, 121, 167],
    }
}

/// Everything in one picture, under the facts that say where it came from.
pub fn png(report: &BenchReport) -> Vec<u8> {
    let facts = document::facts(report).into_iter();
    let facts = facts.filter(|(label, _)| !["Host memory", "Device memory", "Bus"].contains(label));
    let lines = facts
        .map(|(label, text)| format!("{label}: {text}"))
        .chain(document::conclusions(report))
        .chain(warnings(report).into_iter().map(|line| format!("Warning: {line}")));
    let lines: Vec<_> =
        lines.flat_map(|line| ASIDE.wrap_words(&line, WIDTH - 2.0 * MARGIN)).collect();
    let (duels, heading_height) = (duels(report), 44.0);
    let mut top = 56.0 + LINE * lines.len() as f32;
    let sections = report.sections.iter().map(|section| heading_height + section_height(section));
    let mut canvas =
        Canvas::new([WIDTH, top + overview_height(&duels) + sections.sum::<f32>()], WHITE);

    Pen::new(22.0, INK).write(&mut canvas, &document::title(report), [MARGIN, 28.0], Align::Start);
    for (index, line) in lines.iter().enumerate() {
        ASIDE.write(&mut canvas, line, [MARGIN, 58.0 + LINE * index as f32], Align::Start);
    }
    draw_overview(&mut canvas, report, &duels, top);
    top += overview_height(&duels);
    for section in &report.sections {
        Pen::new(17.0, INK).write(
            &mut canvas,
            &section.work.name(),
            [MARGIN, top + 28.0],
            Align::Start,
        );
        draw_section(&mut canvas, report, section, top + heading_height);
        top += heading_height + section_height(section);
    }
    canvas.encode()
}

/// `None` unless there are several kinds of work on which both sides ran.
pub fn overview_svg(report: &BenchReport) -> Option<String> {
    let duels = Some(duels(report)).filter(|duels| !duels.is_empty())?;
    Some(svg(overview_height(&duels), |canvas| draw_overview(canvas, report, &duels, 0.0)))
}

pub fn section_svg(report: &BenchReport, section: &Section) -> String {
    svg(section_height(section), |canvas| draw_section(canvas, report, section, 0.0))
}

fn svg(height: f32, draw: impl FnOnce(&mut Canvas)) -> String {
    let mut canvas = Canvas::svg([WIDTH, height], WHITE);
    draw(&mut canvas);
    String::from_utf8_lossy(&canvas.encode()).into_owned()
}

/// Each kind of work's name and its largest duel. One alone needs no overview.
fn duels(report: &BenchReport) -> Vec<(String, Duel<'_>)> {
    let named = verdicts(report)
        .into_iter()
        .filter_map(|verdict| Some((verdict.section.work.name(), verdict.duel?)));
    Some(named.collect::<Vec<_>>()).filter(|duels| duels.len() > 1).unwrap_or_default()
}

fn overview_height(duels: &[(String, Duel<'_>)]) -> f32 {
    if duels.is_empty() { 0.0 } else { 60.0 + BAR_PITCH * duels.len() as f32 }
}

/// A bar for each kind of work, to the left where the CPU is faster, on a logarithmic scale.
fn draw_overview(
    canvas: &mut Canvas,
    report: &BenchReport,
    duels: &[(String, Duel<'_>)],
    top: f32,
) {
    if duels.is_empty() {
        return;
    }
    let (middle, reach) = (830.0, 240.0);
    let longest = duels.iter().map(|(_, duel)| duel.margin().0.ln()).fold(2_f64.ln(), f64::max);
    ASIDE.write(canvas, "← the CPU is faster", [middle - 10.0, top + 24.0], Align::End);
    let caption = format!("the {} is faster →", report.device());
    ASIDE.write(canvas, &caption, [middle + 10.0, top + 24.0], Align::Start);
    for (index, (name, duel)) in duels.iter().enumerate() {
        let (y, times) = (top + 56.0 + BAR_PITCH * index as f32, duel.margin().0);
        LABEL.write(
            canvas,
            &format!("{name}, at {}", size_name(duel.cpu.extent)),
            [MARGIN, y],
            Align::Start,
        );
        let (colour, doubt) = match duel.winner() {
            Some(Backend::Gpu) => (colour(duel.gpu.contender), ""),
            Some(_) => (colour(duel.cpu.contender), ""),
            None => (GREY, ", unsure"),
        };
        let is_cpu = duel.cpu.total.median() < duel.gpu.total.median();
        let (sign, align) = if is_cpu { (-1.0, Align::End) } else { (1.0, Align::Start) };
        let length = reach * (times.ln() / longest) as f32;
        canvas.fill(Rect::around([middle + sign * length / 2.0, y], [length, 20.0]), colour);
        LABEL.write(
            canvas,
            &format!("{}×{doubt}", three_digits(times)),
            [middle + sign * (length + 8.0), y],
            align,
        );
    }
    canvas.fill(Rect::new([middle, top + 40.0], [1.0, BAR_PITCH * duels.len() as f32 + 2.0]), INK);
}

fn has_one_size(section: &Section) -> bool {
    section.boards().count() <= 1
}

fn section_height(section: &Section) -> f32 {
    100.0 + if has_one_size(section) { BAR_PITCH * (section.rows.len() + 1) as f32 } else { 260.0 }
}

fn draw_section(canvas: &mut Canvas, report: &BenchReport, section: &Section, top: f32) {
    let height = section_height(section) - 100.0;
    if has_one_size(section) {
        draw_bars(canvas, report, section, Rect::new([220.0, top + 48.0], [330.0, height]));
    } else {
        draw_lines(canvas, report, section, Rect::new([100.0, top + 48.0], [500.0, height]));
    }
    draw_phases(canvas, report, &section.rows, Rect::new([800.0, top + 48.0], [310.0, height]));
}

/// Swatches and their names, in up to two lines above a plot.
fn draw_legend(canvas: &mut Canvas, plot: Rect, entries: impl Iterator<Item = (Rgb, String)>) {
    let entries: Vec<_> = entries.collect();
    for (line, entries) in entries.rchunks(3).enumerate() {
        let (mut x, y) = (plot.left, plot.top - 16.0 - LINE * line as f32);
        for (colour, name) in entries {
            canvas.fill(Rect::around([x + 6.0, y], [12.0, 12.0]), *colour);
            LABEL.write(canvas, name, [x + 18.0, y], Align::Start);
            x += 36.0 + LABEL.width(name);
        }
    }
}

/// The times on one board, with reading the input above them, on a logarithmic scale.
fn draw_bars(canvas: &mut Canvas, report: &BenchReport, section: &Section, plot: Rect) {
    let Some(first) = section.rows.first() else { return };
    let input = report.input.as_ref().filter(|input| input.read_seconds > 0.0);
    let reading = input.map(|input| {
        ("reading the input".to_owned(), input.read_seconds * first.cells / input.cells, INK)
    });
    let rows = section
        .rows
        .iter()
        .map(|row| (report.label(row.contender), row.total.median(), colour(row.contender)));
    let bars: Vec<_> = reading.into_iter().chain(rows).collect();
    let (least, most) = log_span(bars.iter().map(|bar| bar.1));
    let (low, high) = ((least - 0.1).floor(), most.ceil());
    let length = |seconds: f64| plot.width * ((seconds.log10() - low) / (high - low)) as f32;
    let bottom = plot.top + BAR_PITCH * bars.len() as f32;
    for (seconds, label) in decades(low, high) {
        canvas.fill(
            Rect::new([plot.left + length(seconds), plot.top], [1.0, bottom - plot.top]),
            GRID,
        );
        ASIDE.write(canvas, &label, [plot.left + length(seconds), bottom + 14.0], Align::Middle);
    }
    for (index, (name, seconds, colour)) in bars.iter().enumerate() {
        let y = plot.top + BAR_PITCH * (index as f32 + 0.5);
        LABEL.write(canvas, name, [plot.left - 8.0, y], Align::End);
        canvas.fill(Rect::new([plot.left, y - 10.0], [length(*seconds), 20.0]), *colour);
        LABEL.write(
            canvas,
            &duration(*seconds),
            [plot.left + length(*seconds) + 8.0, y],
            Align::Start,
        );
    }
    let caption = format!("median time on {}, on a logarithmic scale", size_name(first.extent));
    ASIDE.write(canvas, &caption, [plot.centre()[0], bottom + 38.0], Align::Middle);
}

fn log_span(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values
        .map(f64::log10)
        .fold((f64::MAX, f64::MIN), |(least, most), log| (least.min(log), most.max(log)))
}

/// Each power of ten seconds between these two, with its label.
fn decades(low: f64, high: f64) -> impl Iterator<Item = (f64, String)> {
    let label = |seconds| duration(seconds).replace(".00 ", " ").replace(".0 ", " ");
    (low as i32..=high as i32)
        .map(|power| 10_f64.powi(power))
        .map(move |seconds| (seconds, label(seconds)))
}

/// Time against size, on log-log axes.
fn draw_lines(canvas: &mut Canvas, report: &BenchReport, section: &Section, plot: Rect) {
    let rows = &section.rows;
    let (least, most) = log_span(rows.iter().map(|row| row.cells));
    let (fastest, slowest) = log_span(rows.iter().map(|row| row.total.median()));
    let (left, right, low, high) =
        (least - 0.25, most + 0.25, fastest.floor(), slowest.floor() + 1.0);
    let x_of =
        |row: &Row| plot.left + plot.width * ((row.cells.log10() - left) / (right - left)) as f32;
    let y_of = |seconds: f64| {
        plot.bottom() - plot.height * ((seconds.log10() - low) / (high - low)) as f32
    };

    for (seconds, label) in decades(low, high) {
        canvas.fill(Rect::new([plot.left, y_of(seconds)], [plot.width, 1.0]), GRID);
        LABEL.write(canvas, &label, [plot.left - 8.0, y_of(seconds)], Align::End);
    }
    let mut taken = f32::MIN;
    for row in section.boards().map(|rows| &rows[0]) {
        canvas.fill(Rect::new([x_of(row), plot.top], [1.0, plot.height]), GRID);
        let label = size_name(row.extent);
        let half = LABEL.width(&label) / 2.0 + 4.0;
        if x_of(row) - half > taken {
            LABEL.write(canvas, &label, [x_of(row), plot.bottom() + 16.0], Align::Middle);
            taken = x_of(row) + half;
        }
    }
    canvas.outline(plot, 1.0, INK);
    ASIDE.write(canvas, "cells", [plot.centre()[0], plot.bottom() + 38.0], Align::Middle);
    ASIDE.write_upward(
        canvas,
        "median time, and range of runs",
        [plot.left - 74.0, plot.centre()[1]],
    );

    let mut contenders = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let (at, colour) = ([x_of(row), y_of(row.total.median())], colour(row.contender));
        // Auto mostly lies on another line, which must show beside it.
        let (thickness, radius) =
            if row.contender == Contender::Auto { (1.0, 2.5) } else { (2.5, 4.5) };
        match rows[..index].iter().rfind(|earlier| earlier.contender == row.contender) {
            Some(earlier) => {
                canvas.line([x_of(earlier), y_of(earlier.total.median())], at, thickness, colour)
            }
            None => contenders.push(row.contender),
        }
        let runs = row.total.0.iter().map(|&run| y_of(run).clamp(plot.top, plot.bottom()));
        let [top, bottom] = [f32::min, f32::max].map(|end| runs.clone().fold(at[1], end));
        canvas.line([at[0], top], [at[0], bottom], 1.5, colour);
        canvas.disc(at, radius, colour);
    }
    draw_legend(
        canvas,
        plot,
        contenders.into_iter().map(|contender| (colour(contender), report.label(contender))),
    );
}

fn draw_phases(canvas: &mut Canvas, report: &BenchReport, rows: &[Row], plot: Rect) {
    let timed: Vec<_> =
        rows.iter().filter_map(|row| Some((row, row.gpu.as_ref()?.phases()))).collect();
    let Some((_, first)) = timed.first() else { return };
    draw_legend(
        canvas,
        plot,
        PHASE_COLOURS.into_iter().zip(first.map(|(name, _)| name.to_owned())),
    );
    let pitch = (plot.height / timed.len() as f32).min(BAR_PITCH);
    for (index, (row, phases)) in timed.iter().enumerate() {
        let y = plot.top + pitch * (index as f32 + 0.5);
        let sum = phases.iter().map(|phase| phase.1).sum::<f64>().max(1e-9);
        let kernel = match row.contender {
            Contender::Gpu(kernel) => kernel.to_string(),
            _ => "resident".to_owned(),
        };
        let size = if row.extent == rows[0].extent && row.extent == rows[rows.len() - 1].extent {
            String::new()
        } else {
            format!(", {}", size_name(row.extent))
        };
        LABEL.write(canvas, &format!("{kernel}{size}"), [plot.left - 8.0, y], Align::End);
        let mut x = plot.left;
        for ((_, seconds), colour) in phases.iter().zip(PHASE_COLOURS) {
            let part = Rect::new(
                [x, y - 0.35 * pitch],
                [plot.width * (seconds / sum) as f32, 0.7 * pitch],
            );
            canvas.fill(part, colour);
            if part.width > 38.0 && part.height > 14.0 {
                let share = format!("{:.0}%", 100.0 * seconds / sum);
                Pen::new(12.0, ink_on(colour)).write(canvas, &share, part.centre(), Align::Middle);
            }
            x = part.right();
        }
        LABEL.write(canvas, &duration(sum), [plot.right() + 8.0, y], Align::Start);
    }
    let caption = format!("the {}'s time by phase, with no overlap", report.device());
    ASIDE.write(
        canvas,
        &caption,
        [plot.centre()[0], plot.top + pitch * timed.len() as f32 + 18.0],
        Align::Middle,
    );
}
