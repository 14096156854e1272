//! What each command prints, and where it runs.

use serde_json::json;

use crate::common::{Run, Scratch};
use crate::{engines, has_gpu};

const BOARD: &str = "[[true,false,false],[false,true,false],[false,false,false]]";

/// Hides all adapters, by selecting a wgpu backend that this build lacks.
pub fn without_gpu(scratch: &Scratch, args: &str) -> Run {
    let mut command = scratch.command(args);
    command.env("WGPU_BACKEND", "gl");
    Run::of(command, BOARD)
}

#[test]
fn count_answers_in_the_form_of_its_input() {
    let scratch = Scratch::new();
    for engine in engines() {
        let count = |board| scratch.pipe(&format!("count - --verify {engine}"), board);
        assert_eq!(count(BOARD).json(), json!([[1, 2, 1], [2, 1, 1], [1, 1, 1]]));
        assert_eq!(count("[]").json(), json!([]));
        assert_eq!(count("*..\n.*.\n").text(), "1 2 1\n2 1 1\n");
    }
}

#[test]
fn standard_output_shows_one_thing() {
    let scratch = Scratch::new();
    let printed = |args: &str| scratch.pipe(args, "***\n***\n").text();
    assert_eq!(printed("count - -o grid.csv"), "");
    assert_eq!(printed("count - --heatmap figure.png"), "");
    assert_eq!(printed("squares - -o grid.csv"), "2\n");
    assert_eq!(printed("squares - -o -"), "1 2 1\n1 2 1\n");
    assert_eq!(printed("squares - --list -"), "x,y\n0,0\n1,0\n");
    assert!(printed("squares - --to csv --stats=json").starts_with('{'));
    scratch.pipe("squares - --list - -o -", "*").fails_with(&["standard output"]);
}

#[test]
fn stats_have_their_keys() {
    let scratch = Scratch::new();
    let stats = |job: &str| {
        let mut stats =
            scratch.pipe(&format!("{job} - --stats=json --verify"), "***.\n***.\n...*\n").json();
        let object = stats.as_object_mut().unwrap();
        assert_eq!(object.remove("input").unwrap(), "-");
        assert!(object.remove("seconds").unwrap().as_f64().unwrap() > 0.0);
        assert!(
            object.remove("device").unwrap().as_str().unwrap().contains(bitsweep::simd_level())
        );
        stats
    };
    assert_eq!(
        stats("count"),
        json!({
            "width": 4, "height": 3, "origin": [0, 0], "set": 7, "backend": "cpu", "verified": true,
            "valid": 12, "gpu_share": 0.0, "bus_bytes": {"up": 0, "back": 0},
            "histogram": [0, 1, 2, 6, 1, 2, 0, 0, 0],
        })
    );
    assert_eq!(
        stats("squares"),
        json!({
            "width": 4, "height": 3, "origin": [0, 0], "set": 7, "backend": "cpu", "verified": true,
            "valid": 12, "gpu_share": 0.0, "bus_bytes": {"up": 0, "back": 0},
            "squares": 2, "corners": 6, "perimeter": 14, "euler4": 2, "euler8": 1,
        })
    );
    assert!(scratch.pipe("squares - --stats", "**\n**\n").text().contains("perimeter  8\n"));
}

/// With `TMPDIR` on a disk that ignores case, Linux takes the same branch as Windows and macOS.
#[test]
fn names_that_differ_in_case_clash_where_the_file_system_says_so() {
    let scratch = Scratch::new();
    scratch.write("board.txt", "*.\n.*\n");
    let files = scratch.run("count board.txt -o out.png --heatmap OUT.png");
    let tiles = scratch.run("count board.txt --heatmap map --tiles MAP");
    if scratch.path("BOARD.txt").exists() {
        files.fails_with(&["OUT.png", "two outputs"]);
        tiles.fails_with(&["map", "the folder of tiles"]);
        assert_eq!(scratch.names(), ["board.txt"]);
    } else {
        assert_eq!([files.text(), tiles.text()], ["", ""]);
        assert_eq!(scratch.names(), ["MAP", "OUT.png", "board.txt", "map", "out.png"]);
    }
}

#[test]
fn bad_requests_get_one_line_and_change_nothing() {
    let scratch = Scratch::new();
    scratch.write("board.txt", "*.\n.*\n");
    let cases: [(&str, &[&str]); 8] = [
        ("count missing.pbm -o out.pgm", &["missing.pbm"]),
        ("count board.txt -o board.txt", &["board.txt", "also the input"]),
        ("count board.txt -o out.png --heatmap ./out.png", &["out.png", "two outputs"]),
        ("count board.txt -o out.xyz", &["out.xyz", "--to"]),
        ("count board.txt --heatmap out.jpg", &["out.jpg", "PNG"]),
        ("count board.txt -o nowhere/out.pgm", &["nowhere/out.pgm"]),
        (
            "count board.txt --region 1,1,2,2 -o out.pgm",
            &["board.txt", "region of 2 × 2 from (1, 1)", "board of 2 × 2"],
        ),
        ("count board.txt --size 3x3", &["board.txt", "--size"]),
    ];
    for (args, parts) in cases {
        let run = scratch.run(args);
        run.fails_with(parts);
        assert_eq!(run.stderr().lines().count(), 1, "{args}");
        assert_eq!(
            (scratch.names(), scratch.read("board.txt")),
            (vec!["board.txt".to_owned()], b"*.\n.*\n".to_vec())
        );
    }
}

#[test]
fn without_an_adapter_only_gpu_fails() {
    let scratch = Scratch::new();
    assert_eq!(without_gpu(&scratch, "count - --stats=json").json()["backend"], "cpu");
    without_gpu(&scratch, "count - --backend gpu").fails_with(&["no GPU adapter", "driver"]);
    assert_eq!(without_gpu(&scratch, "devices --json").json()["adapters"], json!([]));
    assert!(without_gpu(&scratch, "devices").text().contains("No GPU adapter"));
}

#[test]
fn an_adapter_is_chosen_and_labelled() {
    if !has_gpu() {
        return;
    }
    let scratch = Scratch::new();
    let mut command = scratch.command("devices --json");
    command.env_remove("XDG_RUNTIME_DIR");
    let listed = Run::of(command, "");
    assert_eq!(listed.stderr(), "");
    let adapter = &listed.json()["adapters"][0];

    let run = scratch.pipe("count - --backend gpu --adapter 0 --stats=json", BOARD);
    let device = run.json()["device"].as_str().unwrap().to_owned();
    assert!(device.starts_with(adapter["name"].as_str().unwrap()));
    assert_eq!(
        [device.contains("software"), run.stderr().contains("software")],
        [adapter["software"] == true; 2]
    );
    assert_eq!(scratch.pipe("count - --backend gpu --quiet", BOARD).stderr(), "");

    scratch.pipe("count - --backend gpu --adapter abacus", BOARD).fails_with(&["abacus", &device]);
    let mut command = scratch.command("count - --backend gpu");
    command.env("WGPU_ADAPTER_NAME", "abacus");
    Run::of(command, BOARD).fails_with(&["abacus"]);
}

#[test]
fn demo_verifies_times_and_draws() {
    let scratch = Scratch::new();
    let printed = without_gpu(&scratch, "demo out").text();
    assert_eq!(printed.matches("ms, verified").count(), 3, "{printed}");
    assert!(
        printed.contains("36 mines")
            && printed.contains("unit squares")
            && printed.contains("only the CPU ran")
    );
    for name in ["small-board", "clustered", "points"] {
        let picture = image::load_from_memory(&scratch.read(&format!("out/{name}.png"))).unwrap();
        assert!(picture.width() > 400 && picture.height() > 300, "{name}");
    }
}

#[test]
fn each_help_has_a_summary_and_examples_and_completions_know_the_flags() {
    let scratch = Scratch::new();
    for command in " count squares filter view generate bench devices demo completions".split(' ') {
        let help = scratch.run(&format!("{command} --help")).text();
        assert!(help.split("\n\n").nth(1).unwrap().starts_with("Usage:"), "{command}");
        assert!(help.rsplit("\n\n").next().unwrap().starts_with("Examples:"), "{command}");
    }
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(
            scratch.run(&format!("completions {shell}")).text().contains("heatmap-size"),
            "{shell}"
        );
    }
}
