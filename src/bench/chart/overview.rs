//! A bar for each workload, which points toward the faster side.

use super::{BAR_HEIGHT, CAPTION, Chart, GREY, LABEL, WIDTH, colour, draw_grid};
use crate::bench::numbers::{rough_ratio, size_name};
use crate::bench::report::BenchReport;
use crate::bench::verdict::{RowPair, verdicts};
use crate::heatmap::draw::{Align, INK, Rect};
use crate::job::Backend;
use crate::units::grouped;

/// Returns `None` unless several workloads ran on both sides.
pub fn overview(report: &BenchReport) -> Option<Chart> {
    let verdicts = verdicts(report);
    let pairs = verdicts.iter().filter_map(|verdict| Some((verdict.section, verdict.pair?)));
    let pairs = Some(Vec::from_iter(pairs)).filter(|pairs| pairs.len() > 1)?;
    // In decades, and positive if the GPU is faster.
    let lead = |pair: &RowPair<'_>| (pair.cpu.total.median() / pair.gpu.total.median()).log10();
    let decades = pairs.iter().map(|(_, pair)| lead(pair).abs().ceil()).fold(1.0, f64::max);
    let x_of = |lead: f64| (WIDTH - 1.0) * (0.5 + lead / decades / 2.0) as f32;
    let tick = |power: i32| (x_of(power.into()), format!("{}×", grouped(10_f64.powi(power.abs()))));
    let ticks = Vec::from_iter((-decades as i32..=decades as i32).map(tick));

    let middle = x_of(0.0);
    let right = format!("{} faster →", report.device());
    let mut parts = vec![Chart::new(26.0, move |canvas, [left, top]| {
        CAPTION.write(canvas, "← CPU faster", [left + middle - 8.0, top + 10.0], Align::End);
        CAPTION.write(canvas, &right, [left + middle + 8.0, top + 10.0], Align::Start);
    })];
    for (section, pair) in pairs {
        let name = format!("{} on {}", section.work.name(), size_name(pair.cpu.extent));
        let ratio = format!("{}×", rough_ratio(pair.margin().0));
        let (fill, label) = match pair.winner() {
            Some(Backend::Gpu) => (colour(pair.gpu.contender), ratio),
            Some(_) => (colour(pair.cpu.contender), ratio),
            None => (GREY, format!("{ratio}, {}", pair.doubt())),
        };
        let end = x_of(lead(&pair));
        let ticks = ticks.clone();
        parts.push(Chart::text(LABEL, &name, WIDTH));
        parts.push(Chart::new(BAR_HEIGHT + 10.0, move |canvas, corner @ [left, top]| {
            // The other side of the axis is empty, so the label goes there, with no lines behind it.
            let is_own_side = |(x, _): &(f32, String)| (x - middle) * (end - middle) > 0.0;
            draw_grid(canvas, corner, &Vec::from_iter(ticks.into_iter().filter(is_own_side)));
            let bar =
                Rect::new([left + end.min(middle), top + 3.0], [(end - middle).abs(), BAR_HEIGHT]);
            canvas.fill(bar, fill);
            canvas.fill(Rect::new([left + middle, top], [1.0, BAR_HEIGHT + 6.0]), INK);
            let (offset, align) =
                if end < middle { (8.0, Align::Start) } else { (-8.0, Align::End) };
            LABEL.write(canvas, &label, [left + middle + offset, bar.centre()[1]], align);
        }));
    }
    parts.push(Chart::axis(ticks));
    parts.push(Chart::text(CAPTION, "speed-up excluding start-up, on a logarithmic scale", WIDTH));
    Some(Chart::column(parts))
}
