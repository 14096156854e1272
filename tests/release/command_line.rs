//! Every released flag, word and JSON key.

use serde_json::Value;

use crate::common::{Scratch, available};

#[track_caller]
fn has_keys(object: &Value, keys: &str) {
    for key in keys.split_whitespace() {
        assert!(object.get(key).is_some(), "{key} is not in {object}");
    }
}

#[test]
fn every_flag_and_word_is_still_taken() {
    let scratch = Scratch::new();
    scratch.write("points.csv", "0,0\n0,1\n1,0\n1,1\n");
    scratch
        .run("generate 9x9 --mines 9 --seed 1 --pattern uniform --output b.pbm --to pbm")
        .bytes();
    scratch.run("generate 9x9 --density 0.5 --threads 1 --memory 1M --quiet -o b.pgm").bytes();
    let shared = "--set nonzero --invert --as board --nodata none --output g --to npy --stats=text \
        --region 1,1,4,4 --heatmap h.png --tiles t --heatmap-size 64 --reduce max --range 0:4 \
        --colormap magma --bare --backend cpu --adapter 0 --kernel cell --verify --threads 2 \
        --memory 1MiB -q";
    let window = "--radius 2 --shape disc --include-center --edge wrap --fraction";
    scratch.run(&format!("count b.pgm {shared} {window}")).bytes();
    scratch.run(&format!("squares b.pgm {shared} --list l.csv")).bytes();
    assert_eq!(scratch.run("squares points.csv --as points --size 3x3").text(), "1\n");

    for (flag, words) in [
        ("--set", "nonzero light dark 1,2 >=1 <0.5 -5 1e-3"),
        ("--nodata", "0 -1 nan none"),
        ("--shape", "box disc diamond"),
        ("--edge", "zero nearest reflect mirror wrap wrap-x"),
        ("--to", "text game json csv npy pgm png tif"),
        ("--backend", "auto cpu"),
        ("--kernel", "cell packed"),
        ("--reduce", "mean max"),
        ("--colormap", "viridis magma inferno cividis turbo grey minesweeper"),
        ("--memory", "256KiB 2G 1000KB"),
    ] {
        for word in words.split(' ') {
            scratch.run(&format!("count b.pgm {flag} {word}")).bytes();
        }
    }
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(scratch.run(&format!("completions {shell}")).text().contains("bitsweep"));
    }
    assert!(scratch.run("demo --help").text().contains("[DIR]"));
}

#[test]
fn the_summary_keeps_its_keys() {
    let scratch = Scratch::new();
    let shared = "width height origin set backend device seconds verified";
    let count = scratch.pipe("count - --stats=json", "**.\n**.\n").json();
    has_keys(&count, shared);
    assert_eq!(count["histogram"], serde_json::json!([0, 0, 2, 4, 0, 0, 0, 0, 0]));
    let squares = scratch.pipe("squares - --stats=json", "**.\n**.\n").json();
    has_keys(&squares, shared);
    let totals = ["squares", "corners", "perimeter", "euler4", "euler8"].map(|key| &squares[key]);
    assert_eq!(totals, [1, 4, 8, 1, 1]);
}

#[test]
fn devices_and_bench_keep_their_keys() {
    let scratch = Scratch::new();
    let devices = scratch.run("devices --json").json();
    has_keys(&devices["cpu"], "simd threads");
    let has_gpu = available("a GPU adapter", devices["adapters"].get(0).is_some());
    let flags = "--sizes 8 --job count --radius 1 --shape box --edge zero --include-center \
        --fraction --threads 1 --quiet --chart c.png --export-csv r.csv --export-markdown r.md \
        --export-json -";
    let adapter = if has_gpu { "--adapter 0" } else { "" };
    let report = scratch.run(&format!("bench {flags} {adapter}")).json();
    has_keys(&report, "version cpu gpu bytes_per_second results left_out verdict");
    has_keys(&report["cpu"], "name simd threads");
    has_keys(&report["bytes_per_second"], "host_write host_read device_copy upload readback");
    assert!(report["verdict"][0].is_string());
    let figures = "width height backend kernel threads device driver software verified \
        median_seconds spread gcells_per_second speedup speedup_spread ceiling ceiling_share \
        startup_seconds kernel_clock kernel_copy_share bus_share";
    let window = "radius shape edge include_center fraction";
    for row in report["results"].as_array().unwrap() {
        has_keys(row, &format!("job window seconds {figures}"));
        has_keys(&row["window"], window);
        has_keys(&row["seconds"], "total");
    }
    let columns = format!("job {window} {figures} upload_seconds kernel_seconds readback_seconds");
    let header = columns.split_whitespace().collect::<Vec<_>>().join(",");
    assert!(scratch.read("r.csv").starts_with(header.as_bytes()));
    if has_gpu {
        has_keys(&devices["adapters"][0], "index name type software api driver limits");
        let limits = &devices["adapters"][0]["limits"];
        has_keys(limits, "buffer_bytes binding_bytes texture_side workgroups");
        has_keys(&report["gpu"], "name api driver software");
        let rows = report["results"].as_array().unwrap();
        let packed = rows.iter().find(|row| row["kernel"] == "packed").unwrap();
        has_keys(&packed["seconds"], "upload kernel readback");
    }
}
