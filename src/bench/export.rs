//! The report for programs: JSON and CSV.

use serde_json::{Value, json};

use super::report::{BenchReport, Contender, Row, job_name};
use super::verdict::verdicts;
use crate::output::Quantity;

fn result(report: &BenchReport, row: &Row) -> Value {
    let adapter = report.machine.gpu.as_ref().map(|gpu| &gpu.adapter).filter(|_| row.gpu.is_some());
    let (backend, kernel, threads) = match row.contender {
        Contender::Reference => ("cpu", "reference", 1),
        Contender::Cpu { threads } => ("cpu", "simd", threads),
        Contender::Gpu(kernel) => ("gpu", kernel.name(), report.machine.threads),
    };
    let mut seconds = json!({ "total": row.total });
    if let Some(times) = &row.gpu {
        seconds = json!({ "total": row.total, "upload": times.upload, "kernel": times.kernel, "readback": times.readback });
    }
    let window = match row.job {
        Quantity::Counts(window) => json!({
            "radius": window.radius,
            "shape": window.shape.name(),
            "edge": window.edge.name(),
            "include_center": window.include_center,
            "fraction": window.fraction,
        }),
        _ => Value::Null,
    };
    let ((ceiling, share), (speedup, speedup_spread)) =
        (report.binding_ceiling(row), report.speedup(row).unzip());
    json!({
        "job": job_name(row.job),
        "window": window,
        "width": row.side,
        "height": row.side,
        "backend": backend,
        "kernel": kernel,
        "threads": threads,
        "device": adapter.map_or_else(|| report.machine.cpu.clone(), ToString::to_string),
        "driver": adapter.map(|adapter| &adapter.driver),
        "software": adapter.is_some_and(|adapter| adapter.software),
        // A row that fails verification ends the benchmark.
        "verified": true,
        "seconds": seconds,
        "median_seconds": row.total.median(),
        "spread": row.total.spread(),
        "gcells_per_second": row.gigacells_per_second(),
        "speedup": speedup,
        "speedup_spread": speedup_spread,
        "ceiling": ceiling,
        "ceiling_share": share,
        "startup_seconds": row.gpu.as_ref().map(|times| times.start),
        "kernel_clock": row.gpu.as_ref().map(|times| times.clock),
        "kernel_copy_share": report.kernel_share(row),
        "bus_share": report.bus_share(row),
    })
}

pub fn json(report: &BenchReport) -> String {
    let machine = &report.machine;
    let (adapter, ceilings) = machine.gpu.as_ref().map(|gpu| (&gpu.adapter, gpu.ceilings)).unzip();
    let document = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "cpu": { "name": machine.cpu, "simd": machine.simd, "threads": machine.threads },
        "gpu": adapter.map(|adapter| json!({
            "name": adapter.name,
            "api": adapter.api,
            "driver": adapter.driver,
            "software": adapter.software,
        })),
        "bytes_per_second": {
            "host_write": machine.host_write,
            "host_read": machine.host_read,
            "device_copy": ceilings.map(|ceilings| ceilings.device_copy),
            "upload": ceilings.map(|ceilings| ceilings.upload),
            "readback": ceilings.map(|ceilings| ceilings.readback),
        },
        "results": report.rows.iter().map(|row| result(report, row)).collect::<Vec<_>>(),
        "left_out": report.left_out,
        "verdict": verdicts(report),
    });
    format!("{document:#}\n")
}

/// Keys of a JSON result, or of its `window`.
const COLUMNS: [&str; 26] = [
    "job",
    "radius",
    "shape",
    "edge",
    "include_center",
    "fraction",
    "width",
    "height",
    "backend",
    "kernel",
    "threads",
    "device",
    "driver",
    "software",
    "verified",
    "median_seconds",
    "spread",
    "gcells_per_second",
    "speedup",
    "speedup_spread",
    "ceiling",
    "ceiling_share",
    "startup_seconds",
    "kernel_clock",
    "kernel_copy_share",
    "bus_share",
];

pub fn csv(report: &BenchReport) -> String {
    let line = |row: &Row| {
        let result = result(report, row);
        let fields =
            COLUMNS.iter().map(|&key| field(result.get(key).unwrap_or(&result["window"][key])));
        let phases = (0..3)
            .map(|phase| field(&row.gpu.as_ref().map(|times| times.phases()[phase].1).into()));
        fields.chain(phases).collect::<Vec<_>>().join(",") + "\n"
    };
    let header = COLUMNS.join(",") + ",upload_seconds,kernel_seconds,readback_seconds\n";
    std::iter::once(header).chain(report.rows.iter().map(line)).collect()
}

fn field(value: &Value) -> String {
    let Value::String(text) = value else {
        return if value.is_null() { String::new() } else { value.to_string() };
    };
    // A spreadsheet would run a name that starts like a formula.
    let text = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}")
    } else {
        text.clone()
    };
    if text.contains([',', '"', '\n', '\r']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_text_in_csv() {
        assert_eq!(field(&"=1+1".into()), "'=1+1");
        assert_eq!(field(&"a, \"b\"".into()), "\"a, \"\"b\"\"\"");
        assert_eq!(field(&(-1.5).into()), "-1.5");
    }
}
