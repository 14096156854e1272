//! `--stats`, as text and as JSON.

use bitsweep::Summary;
use indicatif::HumanCount;
use serde::Serialize;

/// A longer histogram is shown in ranges of counts.
const HISTOGRAM_LINES: usize = 20;

#[derive(Serialize)]
struct Json<'a> {
    width: u128,
    height: u128,
    origin: [i64; 2],
    #[serde(flatten)]
    totals: Option<Totals<'a>>,
    backend: &'a str,
    device: &'a str,
    seconds: f64,
    verified: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Totals<'a> {
    Count { set: u64, histogram: &'a [u64] },
    Squares { set: u64, squares: u64, corners: u64, perimeter: u64, euler4: i64, euler8: i64 },
}

pub fn json(summary: &Summary) -> String {
    let count = summary
        .count_stats
        .as_ref()
        .map(|stats| Totals::Count { set: stats.set, histogram: &stats.histogram });
    let squares =
        summary.square_stats.zip(summary.squares).map(|(stats, squares)| Totals::Squares {
            set: stats.set,
            squares,
            corners: stats.corners,
            perimeter: stats.perimeter,
            euler4: stats.euler4,
            euler8: stats.euler8,
        });
    let json = Json {
        width: summary.extent.width,
        height: summary.extent.height,
        origin: [summary.extent.x, summary.extent.y],
        totals: count.or(squares),
        backend: summary.backend.name(),
        device: &summary.device,
        seconds: summary.seconds,
        verified: summary.verified,
    };
    serde_json::to_string(&json).expect("numbers and strings always serialize")
}

pub fn text(summary: &Summary) -> String {
    let cells = summary.extent.width as f64 * summary.extent.height as f64;
    let share = |part: u64| 100.0 * part as f64 / cells.max(1.0);
    let set = |set: u64| ("set", format!("{} ({:.2}%)", HumanCount(set), share(set)));
    let mut lines = vec![("size", summary.extent.to_string())];
    if let Some(stats) = &summary.count_stats {
        lines.push(set(stats.set));
        lines.extend(
            histogram(&stats.histogram)
                .into_iter()
                .zip(["count"].into_iter().chain(std::iter::repeat("")))
                .map(|(line, label)| (label, line)),
        );
    }
    if let Some((stats, squares)) = summary.square_stats.zip(summary.squares) {
        lines.extend([
            set(stats.set),
            ("squares", HumanCount(squares).to_string()),
            ("corners", HumanCount(stats.corners).to_string()),
            ("perimeter", HumanCount(stats.perimeter).to_string()),
            ("euler4", stats.euler4.to_string()),
            ("euler8", stats.euler8.to_string()),
        ]);
    }
    lines.push(("backend", format!("{}: {}", summary.backend, summary.device)));
    // Points cost by their number, so their box gives no rate; nor does a board too small to time.
    let rate = cells / summary.seconds / 1e9;
    let rate =
        if cells >= 1e6 && rate < 1e3 { format!(" ({rate:.2} Gcell/s)") } else { String::new() };
    lines.push(("time", format!("{:.3} s{rate}", summary.seconds)));
    lines.push(("verified", if summary.verified { "yes, every cell" } else { "no" }.to_owned()));
    lines.iter().map(|(label, value)| format!("{label:<10} {value}")).collect::<Vec<_>>().join("\n")
}

/// A line for each count, or each range of counts: how many cells, their share, and a bar.
fn histogram(bins: &[u64]) -> Vec<String> {
    let (mut first, mut last) = (0, bins.len() - 1);
    if bins.len() > HISTOGRAM_LINES {
        first = bins.iter().position(|&cells| cells > 0).unwrap_or(0);
        last = bins.iter().rposition(|&cells| cells > 0).unwrap_or(0);
    }
    let step = (last + 1 - first).div_ceil(HISTOGRAM_LINES);
    let line = |(index, range): (usize, &[u64])| {
        let (low, high) = (first + index * step, first + index * step + range.len() - 1);
        (if low == high { low.to_string() } else { format!("{low}–{high}") }, range.iter().sum())
    };
    let lines: Vec<(String, u64)> = bins[first..=last].chunks(step).enumerate().map(line).collect();
    let total = bins.iter().sum::<u64>().max(1) as f64;
    let most = lines.iter().map(|line| line.1).max().unwrap_or(0).max(1);
    let label_width = lines.iter().map(|line| line.0.chars().count()).max().unwrap_or(0);
    let cells_width = HumanCount(most).to_string().len();
    let show = |(label, cells): &(String, u64)| {
        let bar = "█".repeat((30.0 * *cells as f64 / most as f64).round() as usize);
        let (share, cells) = (100.0 * *cells as f64 / total, HumanCount(*cells).to_string());
        format!("{label:>label_width$}: {cells:>cells_width$} {share:6.2}% {bar}")
            .trim_end()
            .to_owned()
    };
    lines.iter().map(show).collect()
}
