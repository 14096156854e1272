//! The times of one workload: bars for one board, and lines for several.

use super::{BAR_HEIGHT, CAPTION, Chart, GRID, LABEL, WIDTH, colour, draw_grid};
use crate::bench::contender::Contender;
use crate::bench::numbers::{duration, size_name};
use crate::bench::report::{BenchReport, ReportRow, Section};
use crate::heatmap::draw::{Align, Canvas, INK, Rect};

const PLOT_LEFT: f32 = 62.0;
const PLOT_HEIGHT: f32 = 240.0;

/// Wrong results are not drawn. Returns `None` if there are no others.
pub fn times(report: &BenchReport, section: &Section) -> Option<Chart> {
    let rows = Vec::from_iter(section.rows.iter().filter(|row| row.verified).cloned());
    let is_one_board = rows.first()?.extent == rows.last()?.extent;
    Some(if is_one_board { bars(report, &rows) } else { lines(report, rows) })
}

/// The first bar is the time to read the input.
fn bars(report: &BenchReport, rows: &[ReportRow]) -> Chart {
    let input = report.input.as_ref().filter(|input| input.read_seconds > 0.0);
    let reading = input.map(|input| {
        ("reading the input".to_owned(), input.read_seconds * rows[0].cells / input.cells, INK)
    });
    let bar =
        |row: &ReportRow| (report.label(row.contender), row.total.median(), colour(row.contender));
    let bars = Vec::from_iter(reading.into_iter().chain(rows.iter().map(bar)));
    let (min, max) = log_range(bars.iter().map(|bar| bar.1));
    let (low, high) = ((min - 0.1).floor(), max.ceil());
    let length = |seconds: f64| (WIDTH - 1.0) * ((seconds.log10() - low) / (high - low)) as f32;
    let ticks = Vec::from_iter(decades(low, high).map(|(seconds, label)| (length(seconds), label)));
    let mut parts = Vec::new();
    for (name, seconds, colour) in bars {
        let (ticks, length) = (ticks.clone(), length(seconds));
        parts.push(Chart::text(LABEL, &format!("{name}: {}", duration(seconds)), WIDTH));
        parts.push(Chart::new(BAR_HEIGHT + 8.0, move |canvas, corner @ [left, top]| {
            draw_grid(canvas, corner, &ticks);
            canvas.fill(Rect::new([left, top + 3.0], [length, BAR_HEIGHT]), colour);
        }));
    }
    let caption = format!("median time on {}, on a logarithmic scale", size_name(rows[0].extent));
    parts.extend([Chart::axis(ticks), Chart::text(CAPTION, &caption, WIDTH)]);
    Chart::column(parts)
}

/// Time against size, on log-log axes.
fn lines(report: &BenchReport, rows: Vec<ReportRow>) -> Chart {
    let (min, max) = log_range(rows.iter().map(|row| row.cells));
    let x_of = move |row: &ReportRow| {
        let share = (row.cells.log10() - min + 0.25) / (max - min + 0.5);
        PLOT_LEFT + (WIDTH - PLOT_LEFT) * share as f32
    };
    let boards = rows.chunk_by(|a, b| a.extent == b.extent);
    let ticks = Vec::from_iter(boards.map(|rows| (x_of(&rows[0]), size_name(rows[0].extent))));
    let mut legend = Vec::new();
    for entry in rows.iter().map(|row| (colour(row.contender), report.label(row.contender))) {
        if !legend.contains(&entry) {
            legend.push(entry);
        }
    }
    let plot = Chart::new(PLOT_HEIGHT, move |canvas, [left, top]| {
        let area = Rect::new([left + PLOT_LEFT, top], [WIDTH - PLOT_LEFT, PLOT_HEIGHT]);
        draw_lines(canvas, area, &rows, |row| left + x_of(row));
    });
    let caption = "median time and range of runs, by board size; both scales are logarithmic";
    Chart::column([
        Chart::legend(legend),
        plot,
        Chart::axis(ticks),
        Chart::text(CAPTION, caption, WIDTH),
    ])
}

fn draw_lines(
    canvas: &mut Canvas,
    plot: Rect,
    rows: &[ReportRow],
    x_of: impl Fn(&ReportRow) -> f32,
) {
    let (fastest, slowest) = log_range(rows.iter().map(|row| row.total.median()));
    let (low, high) = (fastest.floor(), slowest.floor() + 1.0);
    let y_of = |seconds: f64| {
        plot.bottom() - plot.height * ((seconds.log10() - low) / (high - low)) as f32
    };
    for (seconds, label) in decades(low, high) {
        canvas.fill(Rect::new([plot.left, y_of(seconds)], [plot.width, 1.0]), GRID);
        LABEL.write(canvas, &label, [plot.left - 8.0, y_of(seconds)], Align::End);
    }
    for board in rows.chunk_by(|a, b| a.extent == b.extent) {
        canvas.fill(Rect::new([x_of(&board[0]), plot.top], [1.0, plot.height]), GRID);
    }
    canvas.outline(plot, 1.0, INK);
    for (index, row) in rows.iter().enumerate() {
        let at = [x_of(row), y_of(row.total.median())];
        let colour = colour(row.contender);
        // Auto's line usually overlaps another, so it is thinner.
        let (thickness, radius) =
            if row.contender == Contender::Auto { (1.0, 2.5) } else { (2.5, 4.5) };
        if let Some(earlier) = rows[..index].iter().rfind(|other| other.contender == row.contender)
        {
            canvas.line([x_of(earlier), y_of(earlier.total.median())], at, thickness, colour);
        }
        let runs = row.total.0.iter().map(|&run| y_of(run).clamp(plot.top, plot.bottom()));
        let [top, bottom] = [f32::min, f32::max].map(|end| runs.clone().fold(at[1], end));
        canvas.line([at[0], top], [at[0], bottom], 1.5, colour);
        canvas.disc(at, radius, colour);
    }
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
