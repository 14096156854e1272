//! The report as JSON and CSV.

use serde_json::{Value, json};

use super::ceilings;
use super::contender::Contender;
use super::document::conclusions;
use super::headline::headline;
use super::report::{BenchReport, ReportRow, Section, VERSION};
use super::verdict::{Verdict, verdicts};
use super::warnings::warnings;
use super::work::Workload;
use crate::grid::Extent;
use crate::job::{Backend, Count};
use crate::message::file_name;
use crate::options::{OptionMap, to_map};

/// Points may span 2^64 columns. That overflows `u64`, so it is written as a float.
fn sides(Extent { width, height, .. }: Extent) -> [Value; 2] {
    [width, height].map(|side| u64::try_from(side).map_or((side as f64).into(), Value::from))
}

/// Returns the window's options, or `None` if there is no window. Has all the keys of `count`.
fn window(work: &Workload, options: &OptionMap) -> Option<OptionMap> {
    let radii = options.get("radius")?;
    let mut window = to_map(&Count::default());
    for (name, value) in &mut window {
        *value = options.get(name).unwrap_or(value).clone();
    }
    if let Some(Value::String(path)) = window["footprint"].get_mut("path") {
        *path = file_name(path).to_owned();
    }
    window["edge"] = json!(work.operation.properties().edge);
    window["radius"] = radii[0].clone();
    window.insert("radii".to_owned(), radii.clone());
    Some(window)
}

fn result(report: &BenchReport, section: &Section, row: &ReportRow) -> Value {
    let machine = &report.machine;
    let work = &section.work;
    let adapter = machine.gpu.as_ref().map(|gpu| &gpu.adapter).filter(|_| row.gpu.is_some());
    let (backend, kernel, threads) = match row.contender {
        Contender::Reference => ("cpu", "reference", 1),
        Contender::Cpu { threads } => ("cpu", "simd", threads),
        Contender::Gpu(kernel) => ("gpu", kernel.name(), machine.threads),
        Contender::Resident => ("gpu", "resident", machine.threads),
        Contender::Auto => ("auto", "auto", machine.threads),
    };
    let mut seconds = json!({ "total": row.total });
    if let Some(times) = &row.gpu {
        seconds = json!({ "total": row.total, "upload": times.upload, "kernel": times.kernel, "readback": times.readback });
    }
    let ceiling = ceilings::bottleneck(machine, row);
    let [width, height] = sides(row.extent);
    let (speedup, speedup_spread) = report.speedup(section, row).unzip();
    let options = to_map(&work.operation);
    json!({
        "work": work.name(),
        "job": options["job"],
        "window": window(work, &options),
        "rules": options.get("rule").unwrap_or(&json!([])),
        "steps": work.steps(),
        "generated": work.is_generated,
        "result": work.result.name(),
        "width": width,
        "height": height,
        "backend": backend,
        "kernel": kernel,
        "threads": threads,
        "device": adapter.map_or_else(|| machine.cpu.clone(), ToString::to_string),
        "driver": adapter.map(|adapter| &adapter.driver),
        "software": adapter.is_some_and(|adapter| adapter.software),
        "verified": row.verified,
        "checked_against": if row.is_checked_by_cpu { "cpu" } else { "reference" },
        "seconds": seconds,
        "median_seconds": row.total.median(),
        "spread": row.total.spread(),
        "gcells_per_second": section.gigacells_per_second(row),
        "speedup": speedup,
        "speedup_spread": speedup_spread,
        "ceiling": ceiling.map_or("none", |share| share.ceiling),
        "ceiling_share": ceiling.map_or(0.0, |share| share.value),
        "ceiling_note": ceiling.and_then(|share| share.note()),
        "startup_seconds": row.gpu.as_ref().map(|times| times.start),
        "kernel_clock": row.gpu.as_ref().map(|times| times.clock),
        "kernel_copy_share": ceilings::kernel(machine, row).map(|share| share.value),
        "bus_share": ceilings::bus(machine, row).map(|share| share.value),
        "bus_bytes": { "up": row.bus_bytes.up, "back": row.bus_bytes.back },
        "gpu_share": row.gpu_share,
    })
}

fn winner(report: &BenchReport, verdict: &Verdict<'_>) -> Value {
    let (ratio, spread) = verdict.pair.map(|pair| pair.margin()).unzip();
    json!({
        "work": verdict.section.work.name(),
        "winner": verdict.winner().map(Backend::name),
        "ratio": ratio,
        "ratio_spread": spread,
        "from_cells": verdict.from_cells,
        "flags": report.input.as_ref().map(|_| verdict.flags(report)),
    })
}

/// Returns the JSON document without its `results`.
fn metadata(report: &BenchReport) -> Value {
    let machine = &report.machine;
    let verdicts = verdicts(report);
    let (adapter, ceilings) = machine.gpu.as_ref().map(|gpu| (&gpu.adapter, gpu.ceilings)).unzip();
    let sentences = verdicts.iter().map(|verdict| verdict.sentence(report));
    json!({
        "date": report.date,
        "command": report.command,
        "version": VERSION,
        "os": machine.os,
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
        "other_load": report.other_load,
        "input": report.input.as_ref().map(|input| json!({
            "name": input.name,
            "width": sides(input.extent)[0],
            "height": sides(input.extent)[1],
            "read_seconds": input.read_seconds,
            "measured_share": report.rows().next().map(|(_, row)| row.cells / input.cells),
            "notes": input.notes,
        })),
        "headline": headline(report),
        "left_out": report.left_out,
        "warnings": warnings(report),
        "winners": verdicts.iter().map(|verdict| winner(report, verdict)).collect::<Vec<_>>(),
        "verdict": sentences.chain(conclusions(report)).collect::<Vec<_>>(),
    })
}

pub fn json(report: &BenchReport) -> String {
    let mut document = metadata(report);
    document["results"] =
        report.rows().map(|(section, row)| result(report, section, row)).collect();
    format!("{document:#}\n")
}

/// The CSV's columns: keys of a JSON result, of its window, or of the metadata. Add new ones last.
const COLUMNS: &str = "job radius shape edge include_center fraction width height backend kernel \
    threads device driver software verified median_seconds spread gcells_per_second speedup \
    speedup_spread ceiling ceiling_share startup_seconds kernel_clock kernel_copy_share bus_share \
    upload_seconds kernel_seconds readback_seconds work result steps generated checked_against \
    ceiling_note bus_bytes_up bus_bytes_back gpu_share input_name read_seconds date command version os";

pub fn csv(report: &BenchReport) -> Vec<u8> {
    let metadata = metadata(report);
    let mut writer = csv::Writer::from_writer(Vec::new());
    let record = |(section, row): (&Section, &ReportRow)| {
        let result = result(report, section, row);
        let phase = |index: usize| row.gpu.as_ref().map(|times| times.phases()[index].1);
        let flattened = json!({
            "upload_seconds": phase(0),
            "kernel_seconds": phase(1),
            "readback_seconds": phase(2),
            "bus_bytes_up": row.bus_bytes.up,
            "bus_bytes_back": row.bus_bytes.back,
            "input_name": metadata["input"]["name"],
            "read_seconds": metadata["input"]["read_seconds"],
        });
        let objects = [&result, &result["window"], &flattened, &metadata];
        let value = |key| objects.iter().find_map(|object| object.get(key));
        COLUMNS.split(' ').map(|key| value(key).map(field).unwrap_or_default()).collect()
    };
    let header: Vec<String> = COLUMNS.split(' ').map(String::from).collect();
    for record in std::iter::once(header).chain(report.rows().map(record)) {
        writer.write_record(record).expect("every record has a field for each column");
    }
    writer.into_inner().expect("writing to memory cannot fail")
}

fn field(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        // A spreadsheet would evaluate text that starts like a formula.
        Value::String(text) if text.starts_with(['=', '+', '-', '@', '\t', '\r']) => {
            format!("'{text}")
        }
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
