//! The command lines, flags, values and JSON keys in the docs and the `--help` of 0.2.0.

use serde_json::Value;

use crate::common::{Run, Scratch, available};
use crate::with_inputs;

/// The keys of `--stats=json` whose values do not depend on the machine.
const TOTALS: &str = "width height origin valid set histogram classes class_areas steps squares \
    corners perimeter euler4 euler8";

#[track_caller]
fn has_keys(object: &Value, keys: &str) {
    for key in keys.split_whitespace() {
        assert!(object.get(key).is_some(), "{key} is not in {object}");
    }
}

fn has_gpu() -> bool {
    let devices = Scratch::new().run("devices --json").json();
    available("a GPU adapter", devices["adapters"].get(0).is_some())
}

/// Runs with every adapter hidden, which saves the time to compile the shaders.
fn without_gpu(scratch: &Scratch, args: &str) -> Run {
    let mut command = scratch.command(args);
    command.env("WGPU_BACKEND", "gl");
    Run::of(command, "")
}

/// Runs `bitsweep`, `echo` or `cat`, and returns its standard output.
fn run_program(scratch: &Scratch, words: &[String], stdin: &[u8]) -> Vec<u8> {
    match words[0].as_str() {
        "echo" => format!("{}\n", words[1]).into_bytes(),
        "cat" => scratch.read(&words[1]),
        _ => {
            let mut command = scratch.command("");
            command.args(&words[1..]);
            Run::of(command, stdin).bytes()
        }
    }
}

/// Runs a command line, and returns the CRC-32 of its result: standard output, each uncompressed
/// file and the totals. Of figures, compressed files and the text summary, whose bytes may change,
/// it checks only that they exist and have the right format.
fn run_example(line: &str) -> u32 {
    let scratch = with_inputs();
    let words = shlex::split(line).unwrap();
    let mut programs = words.split(|word| word == "|");
    let last = programs.next_back().unwrap();
    let stdin = programs.fold(Vec::new(), |stdin, words| run_program(&scratch, words, &stdin));
    let stdout = run_program(&scratch, last, &stdin);

    let mut result = crc32fast::Hasher::new();
    if line.contains("--stats") {
        assert!(!stdout.is_empty(), "{line}");
    } else {
        result.update(&stdout);
    }
    for [flag, name] in last.array_windows() {
        match flag.as_str() {
            "--tiles" => assert!(scratch.path(name).join("index.html").is_file(), "{line}"),
            "-o" | "--list" | "--heatmap" if name != "-" => {
                let bytes = scratch.read(name);
                match name.rsplit('.').next().unwrap() {
                    "png" => assert!(bytes.starts_with(b"\x89PNG"), "{line}"),
                    "tif" => assert!(bytes.starts_with(b"II*\0"), "{line}"),
                    "svg" => assert!(bytes.trim_ascii_end().ends_with(b"</svg>"), "{line}"),
                    _ => result.update(&bytes),
                }
            }
            _ => {}
        }
    }
    if last[1] != "generate" {
        let summary = summary_of(&scratch, last, &stdin);
        let layers = summary["layers"].as_array().into_iter().flatten();
        for object in layers.chain([&summary]) {
            for total in TOTALS.split(' ').filter_map(|key| object.get(key)) {
                result.update(total.to_string().as_bytes());
            }
        }
    }
    result.finalize()
}

/// Runs a job again with `--stats=json` in place of its outputs.
fn summary_of(scratch: &Scratch, words: &[String], stdin: &[u8]) -> Value {
    let mut job = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        match word.as_str() {
            "-o" | "--to" | "--block" | "--list" | "--heatmap" | "--tiles" => _ = words.next(),
            "--stats" => {}
            _ => job.push(word.clone()),
        }
    }
    job.push("--stats=json".into());
    serde_json::from_slice(&run_program(scratch, &job, stdin)).unwrap()
}

#[test]
fn each_documented_command_has_its_released_result() {
    let has_gpu = has_gpu();
    let mut changed = String::new();
    for row in include_str!("commands.txt").lines() {
        if row.is_empty() || row.starts_with('#') || (row.contains("--backend gpu") && !has_gpu) {
            continue;
        }
        let (released, line) = row.split_once(' ').unwrap();
        let found = format!("{:08x}", run_example(line));
        if found != released {
            changed += &format!("{found} {line}\n");
        }
    }
    assert!(changed.is_empty(), "these results differ from the release's:\n{changed}");
}

#[test]
fn every_flag_is_still_accepted() {
    let scratch = with_inputs();
    scratch
        .run("generate 9x9 --mines 9 --seed 1 --pattern uniform --output b.pbm --to pbm -q")
        .bytes();
    scratch.run("generate 9x9 --density 0.5 --threads 1 --memory 1M --quiet -o b.pgm").bytes();
    let board = "b.pgm --set nonzero --invert --as board --nodata none --band 1";
    let points = "trees.csv --as points --size 300x500 --cell 2.5 --columns 2,3";
    let shared = "--output g --to npy --block 2 --stats=text --region 1,1,4,4 --heatmap h.png \
        --tiles t --heatmap-size 64 --reduce max --range 1:4 --scale log --title A --label B \
        --colormap magma --bare --backend cpu --adapter 0 --kernel cell --verify --threads 2 \
        --memory 1MiB";
    let window = "--radius 2 --shape disc --include-center --edge wrap";
    for (input, quiet) in [(board, "-q"), (points, "--quiet")] {
        for (job, options) in [
            ("count", format!("{window} --fraction --only-set")),
            ("squares", "--list l.csv".into()),
            ("filter", format!("{window} --rule dilate --steps 2")),
        ] {
            scratch.run(&format!("{job} {input} {shared} {options} {quiet}")).bytes();
        }
    }
    for flag in ["--version", "-V", "--help", "-h", "help", "help count", "devices"] {
        assert!(!scratch.run(flag).text().is_empty(), "{flag}");
    }
}

#[test]
fn every_value_is_still_accepted() {
    let scratch = with_inputs();
    let grid_formats = "text game json csv npy pgm png tif cog";
    let board_formats = "text game json csv npy pgm pbm png tif cog rle";
    for (command, values) in [
        ("count map.pgm --set", "nonzero light dark 2 41-43,90 -5--1 >=128 <0.5 >=1,<=100 1e-3"),
        ("count mask.png --set", "#00ff00 #00ff00,#008000"),
        ("count map.pgm --nodata", "0 -9999 nan 11,255 none"),
        ("count landcover.tif --radius", "0 1000 250m 1.5km"),
        ("count board.pbm --shape", "box disc diamond"),
        ("count board.pbm --edge", "zero nearest reflect mirror wrap wrap-x"),
        ("count board.pbm --to", grid_formats),
        ("count board.pbm --backend", "auto cpu"),
        ("count board.pbm --kernel", "cell packed"),
        ("count board.pbm --reduce", "mean max"),
        ("count board.pbm --scale", "linear log"),
        (
            "count board.pbm --colormap",
            "viridis magma inferno cividis turbo grey minesweeper greens blues reds",
        ),
        ("count board.pbm --memory", "256KiB 2GiB 2G 1000K 1000KB"),
        ("count board.pbm -o", "a.txt a.text a.tiff a.cog a.game no-extension"),
        (
            "filter board.pbm --rule",
            ">=5 <3 2,3 4-8 >=40% B3/S23 B3,/S2-3 dilate erode open close majority",
        ),
        ("filter board.pbm --radius 5 --rule", "B34-45/S33-57 B12,/S2"),
        ("filter board.pbm --rule dilate --to", board_formats),
        ("generate 9x9 --to", board_formats),
        ("completions", "bash zsh fish powershell elvish"),
    ] {
        for value in values.split(' ') {
            scratch.run(&format!("{command} {value}")).bytes();
        }
    }
}

#[test]
fn the_summary_keeps_its_keys() {
    let scratch = with_inputs();
    let shared =
        "width height origin valid set backend device gpu_share bus_bytes seconds verified";
    for (job, keys) in [
        ("count", "histogram"),
        ("squares", "squares corners perimeter euler4 euler8"),
        ("filter --rule dilate", "steps"),
    ] {
        let summary = scratch.run(&format!("{job} board.pbm --stats=json")).json();
        has_keys(&summary, &format!("{shared} {keys}"));
        has_keys(&summary["bus_bytes"], "up back");
        assert_eq!(summary["backend"], "cpu");
    }
    let layered = "count landcover.tif --set 41-43 --radius 1,2 --breaks 3 --stats=json";
    let summary = scratch.run(layered).json();
    has_keys(&summary, "classes class_areas");
    has_keys(&summary["layers"][1], "set_rule radius set histogram classes class_areas");
}

#[test]
fn devices_keeps_its_keys() {
    let devices = Scratch::new().run("devices --json").json();
    has_keys(&devices["cpu"], "simd threads");
    if has_gpu() {
        let adapter = &devices["adapters"][0];
        has_keys(adapter, "index name type software api driver limits");
        has_keys(&adapter["limits"], "buffer_bytes binding_bytes texture_side workgroups");
    }
}

/// `demo` cannot be scaled down, so only `tests/jobs` runs it.
#[test]
fn demo_keeps_its_optional_folder() {
    let help = Scratch::new().run("demo --help").text();
    assert!(help.contains("[DIR]") && help.contains("[default: bitsweep-demo]"), "{help}");
}

/// Sizes, radii and steps are scaled down.
#[test]
fn each_documented_bench_command_runs() {
    let scratch = with_inputs();
    for args in [
        "--sizes 4,8 --export-html report.html --export-json results.json",
        "landcover.tif --set 41-43 --radius 2,3 --shape disc --percent --result stats",
        "soup.rle --job filter --steps 3",
        "--job count --radius 5 --shape disc --sizes 8",
        // The flags and values that no example has.
        "trees.csv --job squares --result grid --as points --size 30x50 --cell 25 --columns 2,3",
        "landcover.tif --invert --nodata 11 --band 1 --only-set --breaks 3 --result heatmap -q",
        "--job filter --rule dilate --sizes 8",
    ] {
        assert!(!without_gpu(&scratch, &format!("bench {args}")).text().is_empty(), "{args}");
    }
    assert!(String::from_utf8(scratch.read("report.html")).unwrap().contains("<table"));
    let report: Value = serde_json::from_slice(&scratch.read("results.json")).unwrap();
    assert!(report["input"].is_null());
}

#[test]
fn bench_keeps_its_keys() {
    let scratch = with_inputs();
    let has_gpu = has_gpu();
    let flags = "board.pbm --job count --radius 1 --shape box --edge zero --include-center \
        --fraction --threads 1 --quiet --chart c.png --export-csv r.csv --export-markdown r.md \
        --export-json -";
    let adapter = if has_gpu { "--adapter 0" } else { "" };
    let report = scratch.run(&format!("bench {flags} {adapter}")).json();
    has_keys(&report, "date command version os cpu gpu bytes_per_second other_load");
    has_keys(&report, "input winners verdict warnings left_out results");
    has_keys(&report["cpu"], "name simd threads");
    has_keys(&report["bytes_per_second"], "host_write host_read device_copy upload readback");
    has_keys(&report["input"], "name width height read_seconds measured_share notes");
    assert!(report["verdict"][0].is_string());

    let figures = "width height backend kernel threads device driver software verified \
        median_seconds spread gcells_per_second speedup speedup_spread ceiling ceiling_share \
        startup_seconds kernel_clock kernel_copy_share bus_share";
    let work = "work result steps generated checked_against ceiling_note";
    let window = "radius shape edge include_center fraction";
    let rows = report["results"].as_array().unwrap();
    for row in rows {
        has_keys(row, &format!("job window rules seconds bus_bytes gpu_share {work} {figures}"));
        has_keys(&row["window"], &format!("{window} radii percent only_set"));
        has_keys(&row["seconds"], "total");
    }
    let columns = format!(
        "job {window} {figures} upload_seconds kernel_seconds readback_seconds {work} \
        bus_bytes_up bus_bytes_back gpu_share input_name read_seconds date command version os"
    );
    let header = columns.split_whitespace().collect::<Vec<_>>().join(",");
    assert!(scratch.read("r.csv").starts_with(header.as_bytes()));

    let row_of = |kernel| rows.iter().find(|row| row["kernel"] == kernel).expect(kernel);
    assert!(row_of("reference")["backend"] == "cpu" && row_of("simd")["backend"] == "cpu");
    if has_gpu {
        has_keys(&report["gpu"], "name api driver software");
        has_keys(&report["winners"][0], "work winner ratio ratio_spread from_cells flags");
        has_keys(row_of("auto"), "gpu_share");
        for kernel in ["cell", "packed"] {
            has_keys(&row_of(kernel)["seconds"], "upload kernel readback");
        }
    }
}
