//! How a GPU's time divides into upload, kernel and read-back.

use super::{BAR_HEIGHT, CAPTION, Chart, LABEL, WIDTH};
use crate::bench::contender::Contender;
use crate::bench::numbers::{duration, size_name};
use crate::bench::report::{BenchReport, Section};
use crate::heatmap::draw::{Align, Pen, Rect, Rgb, ink_on};

const COLOURS: [Rgb; 3] = [[158, 154, 200], [0, 130, 95], [240, 200, 90]];
const BAR_LEFT: f32 = 150.0;
const BAR_WIDTH: f32 = WIDTH - BAR_LEFT - 72.0;

/// Returns `None` if no GPU got this workload right.
pub fn phases(report: &BenchReport, section: &Section) -> Option<Chart> {
    let rows = section.rows.iter().filter(|row| row.verified);
    let timed = Vec::from_iter(rows.filter_map(|row| Some((row, row.gpu.as_ref()?.phases()))));
    let names = timed.first()?.1.map(|(name, _)| name.to_owned());
    let mut parts = vec![Chart::legend(COLOURS.into_iter().zip(names).collect())];
    for (row, phases) in timed {
        let sum = phases.iter().map(|phase| phase.1).sum::<f64>().max(1e-9);
        let mut label = match row.contender {
            Contender::Gpu(kernel) => kernel.to_string(),
            _ => "resident".to_owned(),
        };
        if section.boards().count() > 1 {
            label += &format!(", {}", size_name(row.extent));
        }
        parts.push(Chart::new(BAR_HEIGHT + 6.0, move |canvas, [left, top]| {
            let mut bar = Rect::new([left + BAR_LEFT, top], [0.0, BAR_HEIGHT]);
            let y = bar.centre()[1];
            LABEL.write(canvas, &label, [bar.left - 8.0, y], Align::End);
            for ((_, seconds), colour) in phases.into_iter().zip(COLOURS) {
                bar = Rect { left: bar.right(), width: BAR_WIDTH * (seconds / sum) as f32, ..bar };
                canvas.fill(bar, colour);
                if bar.width > 42.0 {
                    let share = format!("{:.0}%", 100.0 * seconds / sum);
                    Pen::new(14.0, ink_on(colour)).write(
                        canvas,
                        &share,
                        bar.centre(),
                        Align::Middle,
                    );
                }
            }
            LABEL.write(canvas, &duration(sum), [left + WIDTH, y], Align::End);
        }));
    }
    let caption = format!("the {}'s time by phase, with no overlap", report.device());
    parts.push(Chart::text(CAPTION, &caption, WIDTH));
    Some(Chart::column(parts))
}
