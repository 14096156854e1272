//! `--stats`, as text and as JSON. The operation supplies its own totals.

use indicatif::BinaryBytes;
use serde::Serialize;
use serde_json::{Value, json};

use crate::job::{Backend, Operation, Summary};
use crate::units::grouped;

// `json!` cannot hold a side of 2^64 cells, which points may span.
#[derive(Serialize)]
struct StatsJson<'a> {
    input: &'a str,
    width: u128,
    height: u128,
    origin: [i64; 2],
    valid: Option<u128>,
    #[serde(skip_serializing_if = "Option::is_none")]
    points: Option<u64>,
    #[serde(flatten)]
    totals: Value,
    backend: Backend,
    device: &'a str,
    gpu_share: f64,
    bus_bytes: Value,
    seconds: f64,
    verified: bool,
}

pub fn json(operation: &Operation, input: &str, summary: &Summary) -> String {
    let json = StatsJson {
        input,
        width: summary.extent.width,
        height: summary.extent.height,
        origin: [summary.extent.x, summary.extent.y],
        valid: summary.valid,
        points: summary.points,
        totals: operation.stats_json(summary),
        backend: summary.backend,
        device: &summary.device,
        gpu_share: summary.gpu_share,
        bus_bytes: json!({ "up": summary.bus_bytes.up, "back": summary.bus_bytes.back }),
        seconds: summary.seconds,
        verified: summary.verified,
    };
    serde_json::to_string(&json).expect("numbers and strings always serialize")
}

pub fn text(operation: &Operation, summary: &Summary) -> String {
    let mut lines = vec![("size", summary.extent.to_string())];
    lines.extend(summary.valid_line());
    lines.extend(summary.points.map(|points| ("points", grouped(points))));
    lines.extend(operation.stats_lines(summary));
    lines.push(("backend", format!("{}: {}", summary.backend, summary.device)));
    if summary.bus_bytes.up > 0 {
        let [up, back] = [summary.bus_bytes.up, summary.bus_bytes.back].map(BinaryBytes);
        let percent = 100.0 * summary.gpu_share;
        lines.push(("gpu", format!("{percent:.1}% of the cells; {up} up, {back} back")));
    }
    let throughput = throughput(operation, summary).unwrap_or_default();
    lines.push(("time", format!("{:.3} s{throughput}", summary.seconds)));
    lines.push(("verified", if summary.verified { "yes, every cell" } else { "no" }.to_owned()));
    let line = |(label, value)| format!("{label:<10} {value}").trim_end().to_owned();
    Vec::from_iter(lines.into_iter().map(line)).join("\n")
}

/// Returns `None` for a board that is too small to time, and for sparse points, whose time depends
/// on their number and not on their bounding box.
fn throughput(operation: &Operation, summary: &Summary) -> Option<String> {
    let properties = operation.properties();
    let rate = summary.cells() / summary.seconds / 1e9;
    let max_plausible_rate = if summary.bus_bytes.up > 0 { 1e5 } else { 1e3 };
    let has_skipped_cells = properties.suits_points && rate >= max_plausible_rate;
    let unit = if properties.iterations > 1 { "Gcell-steps/s" } else { "Gcell/s" };
    (summary.cells() >= 1e6 && !has_skipped_cells)
        .then(|| format!(" ({:.2} {unit})", rate * properties.iterations as f64))
}
