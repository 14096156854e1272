//! The report's charts: an overview of the winners, then each workload's times and GPU phases.

use super::contender::Contender;
use super::document;
use super::numbers::{duration, size_name, three_digits};
use super::report::{BenchReport, ReportRow, Section};
use super::verdict::{RowPair, verdicts};
use super::warnings::warnings;
use crate::engine::gpu::Kernel;
use crate::heatmap::FigureFormat;
use crate::heatmap::draw::{Align, Canvas, INK, MUTED, Pen, Rect, Rgb, WHITE, ink_on};
use crate::job::Backend;

const WIDTH: f32 = 1200.0;
const MARGIN: f32 = 24.0;
const LINE_HEIGHT: f32 = 20.0;
const BAR_SPACING: f32 = 30.0;
const GRID: Rgb = [228; 3];
const GREY: Rgb = [150; 3];
const PHASE_COLOURS: [Rgb; 3] = [[158, 154, 200], [0, 130, 95], [240, 200, 90]];
const LABEL: Pen = Pen { size: 14.0, colour: INK };
const CAPTION: Pen = Pen { size: 14.0, colour: MUTED };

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

/// Draws all charts in one image, below the details of the run.
pub fn png(report: &BenchReport) -> Vec<u8> {
    let facts = document::facts(report).into_iter();
    let facts = facts.filter(|(label, _)| !["Host memory", "Device memory", "Bus"].contains(label));
    let lines = facts
        .map(|(label, text)| format!("{label}: {text}"))
        .chain(document::conclusions(report))
        .chain(warnings(report).into_iter().map(|line| format!("Warning: {line}")));
    let lines: Vec<_> =
        lines.flat_map(|line| CAPTION.wrap_words(&line, WIDTH - 2.0 * MARGIN)).collect();
    let pairs = pairs(report);
    let heading_height = 44.0;
    let mut top = 56.0 + LINE_HEIGHT * lines.len() as f32;
    let sections = report.sections.iter().map(|section| heading_height + section_height(section));
    let height = top + overview_height(&pairs) + sections.sum::<f32>();
    let mut canvas = Canvas::new(FigureFormat::Png, [WIDTH, height], WHITE);

    Pen::new(22.0, INK).write(&mut canvas, &document::title(report), [MARGIN, 28.0], Align::Start);
    for (index, line) in lines.iter().enumerate() {
        CAPTION.write(&mut canvas, line, [MARGIN, 58.0 + LINE_HEIGHT * index as f32], Align::Start);
    }
    draw_overview(&mut canvas, report, &pairs, top);
    top += overview_height(&pairs);
    for section in &report.sections {
        let name = section.work.name();
        Pen::new(17.0, INK).write(&mut canvas, &name, [MARGIN, top + 28.0], Align::Start);
        draw_section(&mut canvas, report, section, top + heading_height);
        top += heading_height + section_height(section);
    }
    canvas.encode()
}

/// Returns `None` if fewer than two workloads ran on both the CPU and the GPU.
pub fn overview_figure(report: &BenchReport) -> Option<String> {
    let pairs = Some(pairs(report)).filter(|pairs| !pairs.is_empty())?;
    Some(html_figure(overview_height(&pairs), |canvas| draw_overview(canvas, report, &pairs, 0.0)))
}

pub fn section_figure(report: &BenchReport, section: &Section) -> String {
    html_figure(section_height(section), |canvas| draw_section(canvas, report, section, 0.0))
}

/// Embeds a drawing as SVG, dropping the XML declaration that HTML does not allow.
fn html_figure(height: f32, draw: impl FnOnce(&mut Canvas)) -> String {
    let mut canvas = Canvas::new(FigureFormat::Svg, [WIDTH, height], WHITE);
    draw(&mut canvas);
    let svg = String::from_utf8_lossy(&canvas.encode()).into_owned();
    format!("<figure>{}</figure>", &svg[svg.find("<svg").unwrap_or(0)..])
}

/// Returns each workload's name and its pair of rows on the largest board, if there are several.
fn pairs(report: &BenchReport) -> Vec<(String, RowPair<'_>)> {
    let named = verdicts(report)
        .into_iter()
        .filter_map(|verdict| Some((verdict.section.work.name(), verdict.pair?)));
    Some(named.collect::<Vec<_>>()).filter(|pairs| pairs.len() > 1).unwrap_or_default()
}

fn overview_height(pairs: &[(String, RowPair<'_>)]) -> f32 {
    if pairs.is_empty() { 0.0 } else { 60.0 + BAR_SPACING * pairs.len() as f32 }
}

/// Draws a bar for each workload on a logarithmic scale, pointing left if the CPU is faster.
fn draw_overview(
    canvas: &mut Canvas,
    report: &BenchReport,
    pairs: &[(String, RowPair<'_>)],
    top: f32,
) {
    if pairs.is_empty() {
        return;
    }
    let middle = 830.0;
    let max_length = 240.0;
    let longest = pairs.iter().map(|(_, pair)| pair.margin().0.ln()).fold(2_f64.ln(), f64::max);
    CAPTION.write(canvas, "← the CPU is faster", [middle - 10.0, top + 24.0], Align::End);
    let caption = format!("the {} is faster →", report.device());
    CAPTION.write(canvas, &caption, [middle + 10.0, top + 24.0], Align::Start);
    for (index, (name, pair)) in pairs.iter().enumerate() {
        let y = top + 56.0 + BAR_SPACING * index as f32;
        let times = pair.margin().0;
        let label = format!("{name}, at {}", size_name(pair.cpu.extent));
        LABEL.write(canvas, &label, [MARGIN, y], Align::Start);
        let (colour, suffix) = match pair.winner() {
            Some(Backend::Gpu) => (colour(pair.gpu.contender), ""),
            Some(_) => (colour(pair.cpu.contender), ""),
            None => (GREY, ", unsure"),
        };
        let is_cpu = pair.cpu.total.median() < pair.gpu.total.median();
        let (sign, align) = if is_cpu { (-1.0, Align::End) } else { (1.0, Align::Start) };
        let length = max_length * (times.ln() / longest) as f32;
        canvas.fill(Rect::around([middle + sign * length / 2.0, y], [length, 20.0]), colour);
        let label = format!("{}×{suffix}", three_digits(times));
        LABEL.write(canvas, &label, [middle + sign * (length + 8.0), y], align);
    }
    canvas
        .fill(Rect::new([middle, top + 40.0], [1.0, BAR_SPACING * pairs.len() as f32 + 2.0]), INK);
}

fn has_one_size(section: &Section) -> bool {
    section.boards().count() <= 1
}

fn section_height(section: &Section) -> f32 {
    let bars_height = BAR_SPACING * (section.rows.len() + 1) as f32;
    100.0 + if has_one_size(section) { bars_height } else { 260.0 }
}

fn draw_section(canvas: &mut Canvas, report: &BenchReport, section: &Section, top: f32) {
    let height = section_height(section) - 100.0;
    if has_one_size(section) {
        draw_bars(canvas, report, section, Rect::new([220.0, top + 48.0], [330.0, height]));
    } else {
        draw_lines(canvas, report, section, Rect::new([100.0, top + 48.0], [500.0, height]));
    }
    draw_phases(canvas, report, section, Rect::new([800.0, top + 48.0], [310.0, height]));
}

/// Draws swatches and their names, in up to two lines above a plot.
fn draw_legend(canvas: &mut Canvas, plot: Rect, entries: &[(Rgb, String)]) {
    for (line, entries) in entries.rchunks(3).enumerate() {
        let (mut x, y) = (plot.left, plot.top - 16.0 - LINE_HEIGHT * line as f32);
        for (colour, name) in entries {
            canvas.fill(Rect::around([x + 6.0, y], [12.0, 12.0]), *colour);
            LABEL.write(canvas, name, [x + 18.0, y], Align::Start);
            x += 36.0 + LABEL.width(name);
        }
    }
}

/// Draws the times on one board on a logarithmic scale. The first bar is the input's read time.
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
    let (min, max) = log_range(bars.iter().map(|bar| bar.1));
    let (low, high) = ((min - 0.1).floor(), max.ceil());
    let length = |seconds: f64| plot.width * ((seconds.log10() - low) / (high - low)) as f32;
    let bottom = plot.top + BAR_SPACING * bars.len() as f32;
    for (seconds, label) in decades(low, high) {
        let x = plot.left + length(seconds);
        canvas.fill(Rect::new([x, plot.top], [1.0, bottom - plot.top]), GRID);
        CAPTION.write(canvas, &label, [x, bottom + 14.0], Align::Middle);
    }
    for (index, (name, seconds, colour)) in bars.iter().enumerate() {
        let y = plot.top + BAR_SPACING * (index as f32 + 0.5);
        LABEL.write(canvas, name, [plot.left - 8.0, y], Align::End);
        let bar = Rect::new([plot.left, y - 10.0], [length(*seconds), 20.0]);
        canvas.fill(bar, *colour);
        LABEL.write(canvas, &duration(*seconds), [bar.right() + 8.0, y], Align::Start);
    }
    let caption = format!("median time on {}, on a logarithmic scale", size_name(first.extent));
    CAPTION.write(canvas, &caption, [plot.centre()[0], bottom + 38.0], Align::Middle);
}

fn log_range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values
        .map(f64::log10)
        .fold((f64::MAX, f64::MIN), |(min, max), log| (min.min(log), max.max(log)))
}

/// Returns each power of ten from `10^low` to `10^high` seconds, with its label.
fn decades(low: f64, high: f64) -> impl Iterator<Item = (f64, String)> {
    let label = |seconds| duration(seconds).replace(".00 ", " ").replace(".0 ", " ");
    (low as i32..=high as i32)
        .map(|power| 10_f64.powi(power))
        .map(move |seconds| (seconds, label(seconds)))
}

/// Draws time against size, on log-log axes.
fn draw_lines(canvas: &mut Canvas, report: &BenchReport, section: &Section, plot: Rect) {
    let rows = &section.rows;
    let (min, max) = log_range(rows.iter().map(|row| row.cells));
    let (fastest, slowest) = log_range(rows.iter().map(|row| row.total.median()));
    let (left, right) = (min - 0.25, max + 0.25);
    let (low, high) = (fastest.floor(), slowest.floor() + 1.0);
    let x_of = |row: &ReportRow| {
        plot.left + plot.width * ((row.cells.log10() - left) / (right - left)) as f32
    };
    let y_of = |seconds: f64| {
        plot.bottom() - plot.height * ((seconds.log10() - low) / (high - low)) as f32
    };

    for (seconds, label) in decades(low, high) {
        canvas.fill(Rect::new([plot.left, y_of(seconds)], [plot.width, 1.0]), GRID);
        LABEL.write(canvas, &label, [plot.left - 8.0, y_of(seconds)], Align::End);
    }
    let mut label_end = f32::MIN;
    for row in section.boards().map(|rows| &rows[0]) {
        canvas.fill(Rect::new([x_of(row), plot.top], [1.0, plot.height]), GRID);
        let label = size_name(row.extent);
        let half = LABEL.width(&label) / 2.0 + 4.0;
        if x_of(row) - half > label_end {
            LABEL.write(canvas, &label, [x_of(row), plot.bottom() + 16.0], Align::Middle);
            label_end = x_of(row) + half;
        }
    }
    canvas.outline(plot, 1.0, INK);
    CAPTION.write(canvas, "cells", [plot.centre()[0], plot.bottom() + 38.0], Align::Middle);
    let caption = "median time, and range of runs";
    CAPTION.write_upward(canvas, caption, [plot.left - 74.0, plot.centre()[1]]);

    let mut legend = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let at = [x_of(row), y_of(row.total.median())];
        let colour = colour(row.contender);
        // Auto's line usually overlaps another, so it is thinner.
        let (thickness, radius) =
            if row.contender == Contender::Auto { (1.0, 2.5) } else { (2.5, 4.5) };
        match rows[..index].iter().rfind(|earlier| earlier.contender == row.contender) {
            Some(earlier) => {
                canvas.line([x_of(earlier), y_of(earlier.total.median())], at, thickness, colour)
            }
            None => legend.push((colour, report.label(row.contender))),
        }
        let runs = row.total.0.iter().map(|&run| y_of(run).clamp(plot.top, plot.bottom()));
        let [top, bottom] = [f32::min, f32::max].map(|end| runs.clone().fold(at[1], end));
        canvas.line([at[0], top], [at[0], bottom], 1.5, colour);
        canvas.disc(at, radius, colour);
    }
    draw_legend(canvas, plot, &legend);
}

fn draw_phases(canvas: &mut Canvas, report: &BenchReport, section: &Section, plot: Rect) {
    let timed: Vec<_> =
        section.rows.iter().filter_map(|row| Some((row, row.gpu.as_ref()?.phases()))).collect();
    let Some((_, first)) = timed.first() else { return };
    let names = first.map(|(name, _)| name.to_owned());
    draw_legend(canvas, plot, &Vec::from_iter(PHASE_COLOURS.into_iter().zip(names)));
    let spacing = (plot.height / timed.len() as f32).min(BAR_SPACING);
    for (index, (row, phases)) in timed.iter().enumerate() {
        let y = plot.top + spacing * (index as f32 + 0.5);
        let sum = phases.iter().map(|phase| phase.1).sum::<f64>().max(1e-9);
        let mut label = match row.contender {
            Contender::Gpu(kernel) => kernel.to_string(),
            _ => "resident".to_owned(),
        };
        if !has_one_size(section) {
            label += &format!(", {}", size_name(row.extent));
        }
        LABEL.write(canvas, &label, [plot.left - 8.0, y], Align::End);
        let mut x = plot.left;
        for ((_, seconds), colour) in phases.iter().zip(PHASE_COLOURS) {
            let width = plot.width * (seconds / sum) as f32;
            let bar = Rect::new([x, y - 0.35 * spacing], [width, 0.7 * spacing]);
            canvas.fill(bar, colour);
            if bar.width > 38.0 && bar.height > 14.0 {
                let share = format!("{:.0}%", 100.0 * seconds / sum);
                Pen::new(12.0, ink_on(colour)).write(canvas, &share, bar.centre(), Align::Middle);
            }
            x = bar.right();
        }
        LABEL.write(canvas, &duration(sum), [plot.right() + 8.0, y], Align::Start);
    }
    let caption = format!("the {}'s time by phase, with no overlap", report.device());
    let y = plot.top + spacing * timed.len() as f32 + 18.0;
    CAPTION.write(canvas, &caption, [plot.centre()[0], y], Align::Middle);
}
