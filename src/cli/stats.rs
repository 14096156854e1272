//! `--stats`, as text and as JSON.

use bitsweep::{CountStats, LayerStats, Summary};
use indicatif::{BinaryBytes, HumanCount};
use serde::Serialize;
use serde_json::{Value, json};

/// A longer histogram is shown in ranges of counts.
const HISTOGRAM_LINES: usize = 20;

/// What the command knows of the totals, and the summary does not.
#[derive(Debug, Default)]
pub struct Legend {
    pub breaks: Vec<f64>,
    /// Whether the breaks only cut fractions into a histogram.
    pub is_tenths: bool,
    pub is_percent: bool,
    /// Of a filter.
    pub steps: Option<u64>,
}

#[derive(Serialize)]
struct Json<'a> {
    width: u128,
    height: u128,
    origin: [i64; 2],
    valid: Option<u128>,
    #[serde(flatten)]
    totals: Option<TotalsJson<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    layers: Vec<LayerJson<'a>>,
    backend: &'a str,
    device: &'a str,
    gpu_share: f64,
    bus_bytes: Value,
    seconds: f64,
    verified: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum TotalsJson<'a> {
    Count {
        set: u64,
        histogram: &'a [u64],
        #[serde(skip_serializing_if = "<[u64]>::is_empty")]
        classes: &'a [u64],
        #[serde(skip_serializing_if = "Option::is_none")]
        class_areas: Option<&'a [f64]>,
    },
    Squares {
        set: u64,
        squares: u64,
        corners: u64,
        perimeter: u64,
        euler4: i64,
        euler8: i64,
    },
    Filter {
        set: u64,
        steps: u64,
    },
}

#[derive(Serialize)]
struct LayerJson<'a> {
    set_rule: Option<&'a str>,
    /// A number of cells, or a text such as `250m`.
    radius: Value,
    #[serde(flatten)]
    totals: TotalsJson<'a>,
}

impl<'a> LayerJson<'a> {
    fn of(layer: &'a LayerStats) -> Self {
        let CountStats { set, ref histogram, ref classes, .. } = layer.counts;
        Self {
            set_rule: layer.set_rule.as_deref(),
            radius: layer.radius.in_cells().map_or(layer.radius.to_string().into(), Value::from),
            totals: TotalsJson::Count {
                set,
                histogram,
                classes,
                class_areas: layer.areas.as_deref(),
            },
        }
    }
}

pub fn json(summary: &Summary, legend: &Legend) -> String {
    let count = summary.layers.first().map(|first| LayerJson::of(first).totals);
    let filter = summary
        .count_stats
        .as_ref()
        .zip(legend.steps)
        .map(|(stats, steps)| TotalsJson::Filter { set: stats.set, steps });
    let squares =
        summary.square_stats.zip(summary.squares).map(|(stats, squares)| TotalsJson::Squares {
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
        valid: summary.valid,
        totals: count.or(squares).or(filter),
        layers: summary
            .layers
            .iter()
            .filter(|_| summary.layers.len() > 1)
            .map(LayerJson::of)
            .collect(),
        backend: summary.backend.name(),
        device: &summary.device,
        gpu_share: summary.gpu_share,
        bus_bytes: json!({ "up": summary.bus_bytes.up, "back": summary.bus_bytes.back }),
        seconds: summary.seconds,
        verified: summary.verified,
    };
    serde_json::to_string(&json).expect("numbers and strings always serialize")
}

pub fn text(summary: &Summary, legend: &Legend) -> String {
    let cells = summary.extent.width as f64 * summary.extent.height as f64;
    let valid = summary.valid.map_or(cells, |valid| valid as f64);
    let counted = |part: u64, whole: f64| {
        format!("{} ({:.2}%)", HumanCount(part), 100.0 * part as f64 / whole.max(1.0))
    };
    let mut lines = vec![("size", summary.extent.to_string())];
    lines.extend(
        summary
            .valid
            .filter(|_| valid < cells)
            .map(|valid| ("valid", counted(valid as u64, cells))),
    );
    for layer in &summary.layers {
        if summary.layers.len() > 1 {
            let rule = layer.set_rule.as_ref().map(|rule| format!("{rule}, ")).unwrap_or_default();
            lines
                .extend([("", String::new()), ("layer", format!("{rule}radius {}", layer.radius))]);
        }
        lines.push(("set", counted(layer.counts.set, valid)));
        let (label, table) = match (legend.breaks.is_empty(), legend.is_percent) {
            (false, _) => (
                if legend.is_tenths { "fraction" } else { "class" },
                classes(layer, &legend.breaks),
            ),
            (_, is_percent) => {
                (if is_percent { "percent" } else { "count" }, histogram(&layer.counts.histogram))
            }
        };
        lines.extend([label].into_iter().chain(std::iter::repeat("")).zip(table));
    }
    lines.extend((summary.layers.len() > 1).then(|| ("", String::new())));
    if let Some((stats, steps)) = summary.count_stats.as_ref().zip(legend.steps) {
        lines
            .extend([("steps", HumanCount(steps).to_string()), ("set", counted(stats.set, valid))]);
    }
    if let Some((stats, squares)) = summary.square_stats.zip(summary.squares) {
        lines.extend([
            ("set", counted(stats.set, valid)),
            ("squares", HumanCount(squares).to_string()),
            ("corners", HumanCount(stats.corners).to_string()),
            ("perimeter", HumanCount(stats.perimeter).to_string()),
            ("euler4", stats.euler4.to_string()),
            ("euler8", stats.euler8.to_string()),
        ]);
    }
    lines.push(("backend", format!("{}: {}", summary.backend, summary.device)));
    if summary.bus_bytes.up > 0 {
        let [up, back] = [summary.bus_bytes.up, summary.bus_bytes.back].map(BinaryBytes);
        lines.push((
            "gpu",
            format!("{:.1}% of the cells; {up} up, {back} back", 100.0 * summary.gpu_share),
        ));
    }
    // Points cost by their number, so their box gives no rate; nor does a board too small to time.
    let steps = legend.steps.filter(|&steps| steps > 1);
    let (rate, unit) =
        (cells / summary.seconds / 1e9, if steps.is_some() { "Gcell-steps/s" } else { "Gcell/s" });
    let is_timed = cells >= 1e6
        && (rate < 1e3 || summary.square_stats.is_none() || summary.bus_bytes.up > 0 && rate < 1e5);
    let rate = if is_timed {
        format!(" ({:.2} {unit})", rate * steps.unwrap_or(1) as f64)
    } else {
        String::new()
    };
    lines.push(("time", format!("{:.3} s{rate}", summary.seconds)));
    lines.push(("verified", if summary.verified { "yes, every cell" } else { "no" }.to_owned()));
    let line =
        |(label, value): &(&str, String)| format!("{label:<10} {value}").trim_end().to_owned();
    lines.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A line for each class.
fn classes(layer: &LayerStats, breaks: &[f64]) -> Vec<String> {
    let label =
        |class: usize| match (class.checked_sub(1).map(|below| breaks[below]), breaks.get(class)) {
            (Some(from), Some(to)) => format!("{from} to <{to}"),
            (Some(from), None) => format!("≥{from}"),
            (None, to) => format!("<{}", to.unwrap_or(&f64::INFINITY)),
        };
    let lines =
        layer.counts.classes.iter().enumerate().map(|(class, &cells)| (label(class), cells));
    table(&lines.collect::<Vec<_>>(), layer.areas.as_deref().unwrap_or_default())
}

/// A line for each count, or each range of counts.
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
    table(&lines, &[])
}

/// For each label: how many cells, their share, their area if that is known, and a bar.
fn table(lines: &[(String, u64)], square_metres: &[f64]) -> Vec<String> {
    let total = lines.iter().map(|line| line.1).sum::<u64>().max(1) as f64;
    let largest = square_metres.iter().copied().fold(0.0, f64::max);
    let (unit, size) = if largest < 1e6 { ("m²", 1.0) } else { ("km²", 1e6) };
    let decimals = if largest < 1e6 { 0 } else { 2 };
    let area_width = format!("{:.decimals$}", largest / size).len();
    let most = lines.iter().map(|line| line.1).max().unwrap_or(0).max(1);
    let label_width = lines.iter().map(|line| line.0.chars().count()).max().unwrap_or(0);
    let cells_width = HumanCount(most).to_string().len();
    let show = |(index, (label, cells)): (usize, &(String, u64))| {
        let area = square_metres
            .get(index)
            .map(|area| format!("{:area_width$.decimals$} {unit} ", area / size));
        let area = area.unwrap_or_default();
        let bar = "█".repeat((30.0 * *cells as f64 / most as f64).round() as usize);
        let (share, cells) = (100.0 * *cells as f64 / total, HumanCount(*cells).to_string());
        format!("{label:>label_width$}: {cells:>cells_width$} {share:6.2}% {area}{bar}")
            .trim_end()
            .to_owned()
    };
    lines.iter().enumerate().map(show).collect()
}
