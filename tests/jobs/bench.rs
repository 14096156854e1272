//! The contents of `bench`'s reports. Speed is not tested.

use serde_json::Value;

use crate::command_line::without_gpu;
use crate::common::Scratch;
use crate::has_gpu;

const EXPORTS: &str = "--export-json r.json --export-csv r.csv --export-markdown r.md \
    --export-html r.html --chart r.png";

fn results(report: &Value) -> &[Value] {
    report["results"].as_array().unwrap()
}

fn texts<const N: usize>(scratch: &Scratch, names: [&str; N]) -> [String; N] {
    names.map(|name| String::from_utf8(scratch.read(name)).unwrap())
}

#[test]
fn every_export_holds_every_row_of_the_suite() {
    if !has_gpu() {
        return;
    }
    let scratch = Scratch::new();
    let table = scratch.run(&format!("bench --sizes 33,130 --threads 2 {EXPORTS}")).text();
    let json: Value = serde_json::from_slice(&scratch.read("r.json")).unwrap();
    let (results, is_software) = (results(&json), json["gpu"]["software"] == true);
    let all = ["reference", "simd", "simd", "cell", "packed", "resident", "auto"].repeat(2 * 2);
    let sums = ["simd", "packed", "auto"].repeat(2 * 2);
    let grids = ["simd", "packed", "resident", "auto"].repeat(2 * 2);
    let kernels: Vec<_> = results.iter().map(|result| result["kernel"].as_str().unwrap()).collect();
    assert_eq!(kernels, [all, sums, grids].concat());
    for result in results {
        let on_gpu = result["backend"] == "gpu";
        assert!(result["verified"] == true && result["width"] == result["height"]);
        assert_eq!(result["software"], on_gpu && is_software);
        let comes_back = on_gpu && result["kernel"] != "resident";
        assert_eq!(result["bus_bytes"]["back"] != 0, comes_back, "{result}");
        for phase in ["total", "upload", "kernel", "readback"] {
            let runs = result["seconds"][phase].as_array().map_or(0, Vec::len);
            assert_eq!(runs >= 3, on_gpu || phase == "total", "{phase} of {result}");
        }
    }
    let winners = json["winners"].as_array().unwrap();
    let works: Vec<_> = winners.iter().map(|winner| winner["work"].as_str().unwrap()).collect();
    let expected = [
        "count (full grid)",
        "squares (number only)",
        "count (totals and heatmap)",
        "count, board generated on the fly (totals only)",
        "count, disc of radius 50 (full grid)",
        "filter B3/S23, 200 steps (final board)",
    ];
    assert_eq!(works, expected);

    let [csv, markdown, page] = texts(&scratch, ["r.csv", "r.md", "r.html"]);
    assert_eq!(csv.lines().count(), 1 + results.len());
    let facts = [
        &json["gpu"]["driver"],
        &json["cpu"]["name"],
        &json["date"],
        &json["version"],
        &json["os"],
    ];
    for text in [&table, &csv, &markdown, &page] {
        for fact in facts.iter().map(|fact| fact.as_str().unwrap()).chain(works.clone()) {
            assert!(text.replace('\\', "").contains(fact), "{fact} is not in {text}");
        }
        assert!(text.contains("bitsweep bench --sizes ") && text.contains("--threads 2"));
        assert_eq!(text.contains("software adapter"), is_software);
    }
    assert_eq!(page.matches("<svg").count(), 1 + 2 * works.len());
    let headline = json["headline"].as_str().unwrap();
    assert!(table.starts_with(headline) && page.contains(&format!("<main>\n<h1>{headline}")));
    assert!(
        ["cell", "packed", "auto"].iter().all(|term| page.contains(&format!("<dt>{term}</dt>")))
    );
    assert!(["<script", "<link", "<img", "url("].iter().all(|outside| !page.contains(outside)));
    let chart = image::load_from_memory(&scratch.read("r.png")).unwrap().into_rgb8();
    let pixels_of = |colour: [u8; 3]| chart.pixels().filter(|pixel| pixel.0 == colour).count();
    // More pixels than a legend's swatch: the lines of `packed`, and the bars of the kernel phase.
    assert!(pixels_of([213, 94, 0]) > 2000 && pixels_of([0, 130, 95]) > 2000);
}

#[test]
fn without_an_adapter_the_cpu_rows_still_run() {
    let args = "bench --sizes 40 --job count --radius 3 --shape disc --fraction --threads 1 --export-json -";
    let report = without_gpu(&Scratch::new(), args).json();
    let backends: Vec<_> = results(&report).iter().map(|result| &result["backend"]).collect();
    assert_eq!(backends, ["cpu", "cpu", "auto"]);
    assert!(results(&report).iter().all(|result| result["window"]["radius"] == 3));
    assert!(report["left_out"][0].as_str().unwrap().contains("no GPU adapter"));
}

/// A map of 70 × 50 cells of 30 m, with three classes and some cells without data.
fn map() -> String {
    let cell = |index: usize| ["1 ", "2 ", "3 ", "2 ", "-9 "][index * index % 101 % 5];
    let header = "ncols 70\nnrows 50\nxllcorner 0\nyllcorner 0\ncellsize 30\nNODATA_value -9\n";
    header.to_owned() + &(0..70 * 50).map(cell).collect::<String>()
}

#[test]
fn any_input_is_timed_with_its_jobs_options() {
    if !has_gpu() {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("map.asc", map()).write("far.csv", "x,y\n0,0\n0,1\n1,0\n1,1\n4000000000000,-9\n");
    scratch.write("glider.rle", "x = 20, y = 9, rule = B36/S23:T20,9\nbo$2bo$3o!\n");
    for (args, work, size) in [
        (
            "map.asc --set 1 --set 2,3 --radius 2,5 --shape disc --percent",
            "count, disc of radius 2 and 5, as percentages (full grid)",
            [70, 50],
        ),
        (
            "map.asc --set 2 --job filter --rule open --result heatmap",
            "filter open (totals and heatmap)",
            [70, 50],
        ),
        ("glider.rle --steps 30", "filter B36/S23, 30 steps, edge wrap (final board)", [20, 9]),
        ("far.csv --job squares", "squares (number only)", [4_000_000_000_001_u64, 11]),
        (
            "random:90x40,mines=99 --result stats",
            "count, board generated on the fly (totals only)",
            [90, 40],
        ),
    ] {
        let text = scratch
            .run(&format!("bench {args} --adapter 0 --threads 2 --export-json r.json"))
            .text();
        let report: Value = serde_json::from_slice(&scratch.read("r.json")).unwrap();
        // Only the RLE pattern is a single board without nodata, so only it has a resident row.
        assert_eq!(results(&report).len(), 6 + usize::from(args.starts_with("glider")), "{text}");
        for row in results(&report) {
            assert_eq!((&row["work"], &row["verified"]), (&work.into(), &true.into()));
            assert_eq!([&row["width"], &row["height"]], size.map(Value::from).each_ref());
            assert_eq!(row["checked_against"], "reference");
        }
        assert_eq!(text.contains("Reading takes"), !args.starts_with("random"), "{text}");
        assert!(text.ends_with("\nUse: --backend cpu\n") && !text.contains("a part"), "{text}");
    }
}

#[test]
fn a_board_too_large_to_time_is_cropped() {
    let scratch = Scratch::new();
    let args = "bench random:1000000x1000000 --job squares --threads 1 --export-json r.json";
    let text = without_gpu(&scratch, args).text();
    let report: Value = serde_json::from_slice(&scratch.read("r.json")).unwrap();
    let [width, height] =
        ["width", "height"].map(|side| results(&report)[0][side].as_f64().unwrap());
    assert!(width < 1e6 && text.contains("Measured on    a part: its first"), "{text}");
    assert!(
        (report["input"]["measured_share"].as_f64().unwrap() * 1e12 / (width * height) - 1.0).abs()
            < 1e-9
    );
    assert!(results(&report).iter().all(|row| row["verified"] == true));
}

#[cfg(unix)]
#[test]
fn a_files_name_stays_text_in_every_export() {
    let (scratch, name) = (Scratch::new(), "=<b>|*a*,\"\n.txt");
    scratch.write(name, "*..\n...\n");
    let mut command = scratch.command(&format!("bench --threads 1 {EXPORTS}"));
    command.arg(name);
    assert!(crate::common::Run::of(command, "").text().contains("=<b>|*a*,\"\\n.txt, 3 × 2"));
    let [csv, markdown, page] = texts(&scratch, ["r.csv", "r.md", "r.html"]);
    assert!(csv.contains(",\"'=<b>|*a*,\"\"\n.txt\","), "{csv}");
    assert!(markdown.contains(r"=\<b\>\|\*a\*") && !markdown.contains("<b>"), "{markdown}");
    assert!(page.contains("=&lt;b&gt;|*a*") && !page.contains("<b>"));
}

#[test]
fn options_that_do_not_fit_are_refused() {
    let scratch = Scratch::new();
    scratch.write("board.txt", "*.\n..\n").write("empty.json", "[]");
    for (args, cause) in [
        ("board.txt --sizes 8", "cannot be used with"),
        ("--set 3", "INPUT"),
        ("--job filter", "filter needs a --rule"),
        ("--job count --steps 3", "are for --job filter"),
        ("--rule erode --percent", "are for --job count"),
        ("empty.json", "empty.json: has no cells"),
        ("board.txt --radius 1km", "board.txt: has no position on the Earth"),
        ("board.txt --export-html board.txt", "is also the input"),
    ] {
        scratch.run(&format!("bench {args}")).fails_with(&[cause]);
    }
    assert_eq!(scratch.read("board.txt"), b"*.\n..\n");
}

#[test]
fn a_report_names_no_folder() {
    let scratch = Scratch::new();
    std::fs::create_dir(scratch.path("private")).unwrap();
    scratch.write("private/map.asc", map()).write("private/window.txt", "***\n");
    let args = "bench private/map.asc --footprint=private/window.txt --export-json private/r.json";
    let text = without_gpu(&scratch, args).text();
    assert!(
        text.contains("bitsweep bench map.asc '--footprint=window.txt' --export-json r.json"),
        "{text}"
    );
    let [json] = texts(&scratch, ["private/r.json"]);
    assert!(!text.contains("private") && !json.contains("private"), "{text}");
}

#[test]
fn a_missing_card_is_reported_before_the_input_is_read() {
    let scratch = Scratch::new();
    let run = without_gpu(&scratch, "bench missing.pbm");
    assert!(run.stderr().starts_with("note: there is no GPU here"), "{}", run.stderr());
    let text = without_gpu(&scratch, "bench random:99x99").text();
    assert!(text.starts_with("There is no GPU here; the CPU computes this in about "), "{text}");
}
