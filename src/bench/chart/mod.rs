//! The report's charts: an overview of the winners, then each workload's times and GPU phases.
//!
//! Every chart is narrow enough for a phone. A wider page, and the PNG, put two side by side.

mod overview;
mod phases;
mod times;

pub use self::overview::overview;
use super::contender::Contender;
use super::document;
use super::headline::headline;
use super::report::{BenchReport, Section};
use super::warnings::warnings;
use crate::engine::gpu::Kernel;
use crate::heatmap::FigureFormat;
use crate::heatmap::draw::{Align, Canvas, CanvasPoint, INK, MUTED, Pen, Rect, Rgb, WHITE};

const WIDTH: f32 = 440.0;
const MARGIN: f32 = 24.0;
const LINE_HEIGHT: f32 = 20.0;
const BAR_HEIGHT: f32 = 18.0;
const GRID: Rgb = [220; 3];
const GREY: Rgb = [150; 3];
const LABEL: Pen = Pen { size: 14.0, colour: INK };
const CAPTION: Pen = Pen { size: 14.0, colour: MUTED };

type Draw = Box<dyn FnOnce(&mut Canvas, CanvasPoint)>;

/// A chart of [`WIDTH`], which can be drawn with its top left corner anywhere.
pub struct Chart {
    height: f32,
    draw: Draw,
}

impl Chart {
    fn new(height: f32, draw: impl FnOnce(&mut Canvas, CanvasPoint) + 'static) -> Self {
        Self { height, draw: Box::new(draw) }
    }

    /// Text that is wrapped to this width.
    fn text(pen: Pen, text: &str, width: f32) -> Self {
        let lines = pen.wrap_words(text, width);
        let pitch = (1.4 * pen.size).round();
        Self::new(pitch * lines.len() as f32, move |canvas, [left, top]| {
            for (index, line) in lines.iter().enumerate() {
                pen.write(canvas, line, [left, top + pitch * (index as f32 + 0.5)], Align::Start);
            }
        })
    }

    fn gap(height: f32) -> Self {
        Self::new(height, |_, _| ())
    }

    /// Puts charts one below another.
    fn column(charts: impl IntoIterator<Item = Self>) -> Self {
        let charts = Vec::from_iter(charts);
        Self::new(charts.iter().map(|chart| chart.height).sum(), |canvas, [left, mut top]| {
            for Self { height, draw } in charts {
                draw(canvas, [left, top]);
                top += height;
            }
        })
    }

    /// Puts charts side by side.
    fn row(charts: Vec<Self>) -> Self {
        let height = charts.iter().map(|chart| chart.height).fold(0.0, f32::max);
        Self::new(height, |canvas, [left, top]| {
            for (index, chart) in charts.into_iter().enumerate() {
                (chart.draw)(canvas, [left + (WIDTH + 2.0 * MARGIN) * index as f32, top]);
            }
        })
    }

    /// Swatches and their names, on as many lines as they need.
    fn legend(entries: Vec<(Rgb, String)>) -> Self {
        let mut placed = Vec::new();
        let [mut x, mut y] = [0.0, LINE_HEIGHT / 2.0];
        for (colour, name) in entries {
            let width = 18.0 + LABEL.width(&name);
            if x + width > WIDTH {
                [x, y] = [0.0, y + LINE_HEIGHT];
            }
            placed.push(([x, y], colour, name));
            x += width + 18.0;
        }
        Self::new(y + LINE_HEIGHT, |canvas, [left, top]| {
            for ([x, y], colour, name) in placed {
                canvas.fill(Rect::around([left + x + 6.0, top + y], [12.0, 12.0]), colour);
                LABEL.write(canvas, &name, [left + x + 18.0, top + y], Align::Start);
            }
        })
    }

    /// The labels of a horizontal axis. Each has its distance from the chart's left edge.
    fn axis(ticks: Vec<(f32, String)>) -> Self {
        Self::new(LINE_HEIGHT + 6.0, |canvas, [left, top]| {
            let mut taken = f32::MIN;
            for (x, label) in ticks {
                let half = CAPTION.width(&label) / 2.0;
                let x = x.clamp(half, WIDTH - half);
                if x - half > taken {
                    CAPTION.write(canvas, &label, [left + x, top + 14.0], Align::Middle);
                    taken = x + half + 8.0;
                }
            }
        })
    }
}

/// Draws the lines of a horizontal axis behind one bar.
fn draw_grid(canvas: &mut Canvas, [left, top]: CanvasPoint, ticks: &[(f32, String)]) {
    for (x, _) in ticks {
        canvas.fill(Rect::new([left + x, top], [1.0, BAR_HEIGHT + 6.0]), GRID);
    }
}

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

pub fn of_section(report: &BenchReport, section: &Section) -> Vec<Chart> {
    [times::times(report, section), phases::phases(report, section)].into_iter().flatten().collect()
}

/// Draws all charts in one image, below the headline and the details of the run.
pub fn png(report: &BenchReport) -> Vec<u8> {
    let width = 2.0 * (WIDTH + MARGIN);
    let facts = document::facts(report).into_iter();
    let facts = facts.filter(|(label, _)| !["Host memory", "Device memory", "Bus"].contains(label));
    let lines = document::conclusions(report)
        .into_iter()
        .chain(warnings(report).into_iter().map(|line| format!("Warning: {line}")))
        .chain(facts.map(|(label, text)| format!("{label}: {text}")));
    let mut parts = vec![Chart::text(Pen::new(22.0, INK), &headline(report), width)];
    parts.extend(lines.map(|line| Chart::text(CAPTION, &line, width)));
    parts.push(Chart::gap(MARGIN));
    parts.extend(overview(report));
    for section in &report.sections {
        parts.push(Chart::gap(MARGIN));
        parts.push(Chart::text(Pen::new(17.0, INK), &section.work.name(), width));
        parts.push(Chart::row(of_section(report, section)));
    }
    let all = Chart::column(parts);
    let size = [width, all.height].map(|side| side + 2.0 * MARGIN);
    let mut canvas = Canvas::new(FigureFormat::Png, size, WHITE);
    (all.draw)(&mut canvas, [MARGIN; 2]);
    canvas.encode()
}

/// Returns an `svg` element, without the XML declaration that HTML does not allow.
pub fn svg(chart: Chart) -> String {
    let mut canvas = Canvas::new(FigureFormat::Svg, [WIDTH + 4.0, chart.height + 16.0], WHITE);
    (chart.draw)(&mut canvas, [2.0; 2]);
    let svg = String::from_utf8_lossy(&canvas.encode()).into_owned();
    svg[svg.find("<svg").unwrap_or(0)..].to_owned()
}
