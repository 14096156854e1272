//! `bench`: what it reports, and never how fast.

use crate::command_line::without_gpu;
use crate::common::Scratch;
use crate::has_gpu;

#[test]
fn every_export_holds_every_row() {
    if !has_gpu() {
        return;
    }
    let scratch = Scratch::new();
    let exports = "--export-json r.json --export-csv r.csv --export-markdown r.md --chart r.png";
    let table = scratch.run(&format!("bench --sizes 33,130 --threads 2 {exports}")).text();
    let json: serde_json::Value = serde_json::from_slice(&scratch.read("r.json")).unwrap();
    let (results, is_software) =
        (json["results"].as_array().unwrap(), json["gpu"]["software"] == true);
    assert_eq!(results.len(), 2 * 2 * 5);
    for (result, kernel) in
        results.iter().zip(["reference", "simd", "simd", "cell", "packed"].iter().cycle())
    {
        let on_gpu = result["backend"] == "gpu";
        assert!(
            result["kernel"] == *kernel
                && result["verified"] == true
                && result["width"] == result["height"]
        );
        assert_eq!(result["software"], on_gpu && is_software);
        for phase in ["total", "upload", "kernel", "readback"] {
            let runs = result["seconds"][phase].as_array().map_or(0, Vec::len);
            assert_eq!(runs >= 3, on_gpu || phase == "total", "{phase} of {result}");
        }
    }

    let [csv, markdown] =
        ["r.csv", "r.md"].map(|name| String::from_utf8(scratch.read(name)).unwrap());
    assert_eq!(csv.lines().count(), 1 + results.len());
    for text in [&table, &csv, &markdown] {
        assert!(
            text.contains(json["gpu"]["driver"].as_str().unwrap())
                && text.contains(json["cpu"]["name"].as_str().unwrap())
        );
        assert_eq!(text.contains("software adapter"), is_software);
    }
    assert!(table.contains("Verdict\n  count: use the"), "{table}");
    let chart = image::load_from_memory(&scratch.read("r.png")).unwrap().into_rgb8();
    let pixels_of = |colour: [u8; 3]| chart.pixels().filter(|pixel| pixel.0 == colour).count();
    // More than a legend's swatches: the line of `packed`, and the bars of the kernel phase.
    assert!(pixels_of([213, 94, 0]) > 400 && pixels_of([0, 130, 95]) > 400);
}

#[test]
fn without_an_adapter_the_cpu_rows_still_run() {
    let args = "bench --sizes 40 --job count --radius 3 --shape disc --fraction --threads 1 --export-json -";
    let report = without_gpu(&Scratch::new(), args).json();
    let results = report["results"].as_array().unwrap();
    assert!(
        results.len() == 2
            && results
                .iter()
                .all(|result| result["backend"] == "cpu" && result["window"]["radius"] == 3)
    );
    assert!(report["left_out"][0].as_str().unwrap().contains("no GPU adapter"));
}
