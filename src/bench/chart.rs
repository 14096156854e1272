//! The report as a picture: for each job, time against size on log-log axes, and beside it the
//! GPU's time split by phase.

use super::report::{BenchReport, Contender, Row, duration, job_title};
use crate::engine::gpu::Kernel;
use crate::heatmap::draw::{Align, Canvas, INK, MUTED, Pen, Rect, Rgb, WHITE, ink_on};
use crate::units::grouped;

const WIDTH: f32 = 1320.0;
const JOB_HEIGHT: f32 = 490.0;
const PLOT_HEIGHT: f32 = 340.0;
const GRID: Rgb = [228; 3];
const PHASE_COLOURS: [Rgb; 3] = [[158, 154, 200], [0, 130, 95], [240, 200, 90]];

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
fn colour(contender: Contender) -> Rgb {
    match contender {
        Contender::Reference => [130; 3],
        Contender::Cpu { threads: 1 } => [86, 180, 233],
        Contender::Cpu { .. } => [0, 114, 178],
        Contender::Gpu(Kernel::Cell) => [230, 159, 0],
        Contender::Gpu(Kernel::Packed) => [213, 94, 0],
    }
}

fn label_pen() -> Pen {
    Pen::new(14.0, INK)
}

pub fn draw(report: &BenchReport) -> Vec<u8> {
    let machine = report.machine.lines();
    let hardware = machine.iter().filter(|(label, _)| ["CPU", "GPU"].contains(label));
    let head = 96.0;
    let mut canvas = Canvas::new([WIDTH, head + JOB_HEIGHT * report.jobs().count() as f32], WHITE);
    let rival = if report.is_software() { "a software adapter (not a GPU)" } else { "the GPU" };
    let title = if report.machine.gpu.is_some() {
        format!("The CPU against {rival}, end to end")
    } else {
        "The CPU; no GPU was found".to_owned()
    };
    Pen::new(22.0, INK).write(&mut canvas, &title, [24.0, 28.0], Align::Start);
    for ((label, facts), y) in hardware.zip([56.0, 76.0]) {
        Pen::new(14.0, MUTED).write(
            &mut canvas,
            &format!("{label}: {facts}"),
            [24.0, y],
            Align::Start,
        );
    }
    for (index, rows) in report.jobs().enumerate() {
        let top = head + JOB_HEIGHT * index as f32;
        Pen::new(17.0, INK).write(
            &mut canvas,
            &job_title(rows[0].job),
            [24.0, top + 22.0],
            Align::Start,
        );
        draw_times(&mut canvas, report, rows, Rect::new([100.0, top + 88.0], [560.0, PLOT_HEIGHT]));
        draw_phases(
            &mut canvas,
            report,
            rows,
            Rect::new([830.0, top + 88.0], [380.0, PLOT_HEIGHT]),
        );
    }
    canvas.encode()
}

/// Swatches and their names, in up to two lines above a plot.
fn draw_legend(canvas: &mut Canvas, plot: Rect, entries: impl Iterator<Item = (Rgb, String)>) {
    let [mut x, mut y] = [plot.left, plot.top - 36.0];
    for (index, (colour, name)) in entries.enumerate() {
        if index == 3 {
            [x, y] = [plot.left, y + 20.0];
        }
        canvas.fill(Rect::around([x + 6.0, y], [12.0, 12.0]), colour);
        label_pen().write(canvas, &name, [x + 18.0, y], Align::Start);
        x += 40.0 + label_pen().width(&name);
    }
}

fn draw_times(canvas: &mut Canvas, report: &BenchReport, rows: &[Row], plot: Rect) {
    let span = |value: fn(&Row) -> f64| {
        let logs = rows.iter().map(|row| value(row).log10());
        (logs.clone().fold(f64::MAX, f64::min), logs.fold(f64::MIN, f64::max))
    };
    let ((least, most), (fastest, slowest)) = (span(Row::cells), span(|row| row.total.median()));
    let (left, right, low, high) =
        (least - 0.25, most + 0.25, fastest.floor(), slowest.floor() + 1.0);
    let x_of =
        |row: &Row| plot.left + plot.width * ((row.cells().log10() - left) / (right - left)) as f32;
    let y_of = |seconds: f64| {
        plot.bottom() - plot.height * ((seconds.log10() - low) / (high - low)) as f32
    };

    for seconds in (low as i32..=high as i32).map(|power| 10_f64.powi(power)) {
        canvas.fill(Rect::new([plot.left, y_of(seconds)], [plot.width, 1.0]), GRID);
        let label = duration(seconds).replace(".00 ", " ").replace(".0 ", " ");
        label_pen().write(canvas, &label, [plot.left - 8.0, y_of(seconds)], Align::End);
    }
    let mut taken = f32::MIN;
    for row in rows.chunk_by(|a, b| a.side == b.side).map(|size| &size[0]) {
        canvas.fill(Rect::new([x_of(row), plot.top], [1.0, plot.height]), GRID);
        let label = format!("{}²", grouped(row.side));
        let half = label_pen().width(&label) / 2.0 + 4.0;
        if x_of(row) - half > taken {
            label_pen().write(canvas, &label, [x_of(row), plot.bottom() + 16.0], Align::Middle);
            taken = x_of(row) + half;
        }
    }
    canvas.outline(plot, 1.0, INK);
    label_pen().write(canvas, "cells", [plot.centre()[0], plot.bottom() + 40.0], Align::Middle);
    label_pen().write_upward(
        canvas,
        "median time, and range of runs",
        [plot.left - 74.0, plot.centre()[1]],
    );

    let mut contenders = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        let (at, colour) = ([x_of(row), y_of(row.total.median())], colour(row.contender));
        match rows[..index].iter().rfind(|earlier| earlier.contender == row.contender) {
            Some(earlier) => {
                canvas.line([x_of(earlier), y_of(earlier.total.median())], at, 2.0, colour)
            }
            None => contenders.push(row.contender),
        }
        let runs = row.total.0.iter().map(|&run| y_of(run).clamp(plot.top, plot.bottom()));
        canvas.line(
            [at[0], runs.clone().fold(at[1], f32::min)],
            [at[0], runs.fold(at[1], f32::max)],
            1.5,
            colour,
        );
        canvas.disc(at, 4.0, colour);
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
    let pitch = (plot.height / timed.len() as f32).min(48.0);
    for (index, (row, phases)) in timed.iter().enumerate() {
        let (y, sum) = (
            plot.top + pitch * (index as f32 + 0.5),
            phases.iter().map(|phase| phase.1).sum::<f64>(),
        );
        if let Contender::Gpu(kernel) = row.contender {
            label_pen().write(
                canvas,
                &format!("{kernel}, {}²", grouped(row.side)),
                [plot.left - 8.0, y],
                Align::End,
            );
        }
        let mut x = plot.left;
        for ((_, seconds), colour) in phases.iter().zip(PHASE_COLOURS) {
            let part = Rect::new(
                [x, y - 0.35 * pitch],
                [plot.width * (seconds / sum) as f32, 0.7 * pitch],
            );
            canvas.fill(part, colour);
            if part.width > 38.0 && part.height > 14.0 {
                Pen::new(12.0, ink_on(colour)).write(
                    canvas,
                    &format!("{:.0}%", 100.0 * seconds / sum),
                    part.centre(),
                    Align::Middle,
                );
            }
            x = part.right();
        }
        label_pen().write(canvas, &duration(sum), [plot.right() + 8.0, y], Align::Start);
    }
    let device = if report.is_software() { "software adapter" } else { "GPU" };
    let caption = format!("the {device}'s time by phase, with no overlap");
    label_pen().write(canvas, &caption, [plot.centre()[0], plot.bottom() + 40.0], Align::Middle);
}
