//! Format version 2. Release 0.2.0 (2dab7d7) wrote the files in `written/v2/`.
//!
//! Each was made in `inputs/` by `bitsweep COMMAND -o FILE`, with the command that is given here.
//! `NAME.txt` was made in the same way, and holds the values that every `NAME.*` must have.
//! `layers.txt` is the text of its four layers, one below the other.

use std::collections::BTreeSet;

use crate::common::Scratch;
use crate::with_old_files;

/// One result, stored in several formats.
struct Stored {
    name: &'static str,
    command: &'static str,
    /// Each file's extension, followed by any options that 0.2.0 needed to read it back.
    formats: &'static [&'static str],
    layers: usize,
    position: Option<Position>,
}

struct Position {
    /// GDAL's geotransform.
    transform: [f64; 6],
    /// Text that the coordinate system contains, or `None` if there is no coordinate system.
    system: Option<&'static str>,
}

const fn utm(left: f64, top: f64, cell: f64) -> Option<Position> {
    Some(Position { transform: [left, cell, 0.0, top, 0.0, -cell], system: Some("EPSG:32612") })
}

const STORED: &[Stored] = &[
    Stored {
        name: "layers",
        command: "count landcover.tif --set 41-43 --set 11 --radius 1,200m",
        formats: &["tif", "cog", "npy --nodata 255"],
        layers: 4,
        position: utm(300_000.0, 4_100_000.0, 100.0),
    },
    Stored {
        name: "percent",
        command: "count landcover.tif --set 41-43 --percent --only-set --region 2,1,15,8",
        formats: &[
            "tif",
            "cog",
            "png",
            "pgm",
            "npy --nodata 255",
            "csv --nodata 255",
            "json --nodata nan",
        ],
        layers: 1,
        position: utm(300_200.0, 4_099_900.0, 100.0),
    },
    Stored {
        name: "blocks",
        command: "count landcover.tif --set 41-43 --fraction --block 2",
        formats: &["tif", "npy --nodata nan"],
        layers: 1,
        position: utm(300_000.0, 4_100_000.0, 200.0),
    },
    Stored {
        name: "forest",
        command: "filter landcover.tif --set 41-43 --rule majority",
        formats: &["tif", "cog"],
        layers: 1,
        position: utm(300_000.0, 4_100_000.0, 100.0),
    },
    // The input has a world file, and a `.prj` with no EPSG code.
    Stored {
        name: "site",
        command: "filter map.pgm --set dark --rule dilate",
        formats: &["tif", "pbm", "png"],
        layers: 1,
        position: Some(Position {
            transform: [10.0, 0.5, 0.0, 21.0, 0.0, -0.5],
            system: Some("Site grid"),
        }),
    },
    Stored {
        name: "trees",
        command: "count trees.csv --columns easting,northing --cell 2.5",
        formats: &["tif"],
        layers: 1,
        position: Some(Position { transform: [500.0, 2.5, 0.0, 1002.5, 0.0, 2.5], system: None }),
    },
    // Wider than one TIFF tile, so the file has an overview.
    Stored {
        name: "overviews",
        command: "count random:520x2",
        formats: &["cog"],
        layers: 1,
        position: None,
    },
    Stored {
        name: "torus",
        command: "filter random:23x11,density=0.4 --rule B3/S23 --edge wrap --steps 3",
        formats: &["rle"],
        layers: 1,
        position: None,
    },
    Stored {
        name: "life",
        command: "filter random:23x11,density=0.4 --rule B3/S23 --steps 3",
        formats: &["rle"],
        layers: 1,
        position: None,
    },
];

const SEEDS: [(&str, &str); 5] = [
    ("uniform.pbm", "generate 70x9 --seed 7"),
    ("dense.pbm", "generate 70x9 --density 0.8 --seed 18446744073709551615"),
    ("uniform-mines.pbm", "generate 70x9 --mines 99 --seed 7"),
    ("clustered.pbm", "generate 600x9 --pattern clustered --seed 7"),
    ("clustered-mines.pbm", "generate 600x9 --pattern clustered --mines 3000 --seed 7"),
];

/// Asserts that `input`, a file with its options, has exactly these rows of values.
fn assert_values(scratch: &Scratch, input: &str, rows: &[&str]) {
    let is_nodata = |cell: &str| matches!(cell, "255" | "NaN");
    let cells: Vec<&str> = rows.iter().flat_map(|row| row.split(' ')).collect();
    let values: BTreeSet<&str> = cells.iter().copied().filter(|cell| !is_nodata(cell)).collect();

    // A layer for each value, which holds 1 at that value's cells and 255 at those without data.
    let rules: String = values.iter().map(|value| format!(" --set {value}")).collect();
    let npy = scratch.run(&format!("count {input}{rules} --radius 0 --include-center --to npy"));
    let npy = npy.bytes();
    let layers = npyz::NpyFile::new(&npy[..]).unwrap();
    let shape = [values.len(), rows.len(), cells.len() / rows.len()];
    assert_eq!(layers.shape(), shape.map(|side| side as u64), "{input}");
    for (layer, value) in layers.into_vec::<u8>().unwrap().chunks(cells.len()).zip(values) {
        let mark = |&cell| if is_nodata(cell) { u8::MAX } else { u8::from(cell == value) };
        assert_eq!(layer, cells.iter().map(mark).collect::<Vec<_>>(), "{value} in {input}");
    }
}

/// Asserts that a result computed from `input` inherits this position.
fn assert_position(scratch: &Scratch, input: &str, position: &Position) {
    scratch.run(&format!("count {input} --set 1 -o placed.pgm")).bytes();
    let xml = String::from_utf8(scratch.read("placed.pgm.aux.xml")).unwrap();
    let element = |name: &str| xml.split_once(&format!("<{name}>"))?.1.split('<').next();
    let numbers = element("GeoTransform").unwrap().split(',');
    let transform: Vec<f64> = numbers.map(|number| number.trim().parse().unwrap()).collect();
    assert_eq!(transform, position.transform, "{input}");
    match position.system {
        Some(system) => assert!(element("SRS").unwrap().contains(system), "{input}: {xml}"),
        None => assert_eq!(element("SRS"), None, "{input}"),
    }
}

/// Asserts the values, nodata and position of each layer of a file in `folder`.
fn assert_opens_whole(scratch: &Scratch, folder: &str, stored: &Stored, format: &str) {
    let text = String::from_utf8(scratch.read(&format!("old/{}.txt", stored.name))).unwrap();
    let rows: Vec<&str> = text.lines().collect();
    // Release 0.2.0 stored no position with these formats.
    let has_position = !["npy", "csv", "json"].iter().any(|name| format.starts_with(name));
    for (index, layer) in rows.chunks(rows.len() / stored.layers).enumerate() {
        let band = if stored.layers > 1 { format!("--band {}", index + 1) } else { String::new() };
        let input = format!("{folder}/{}.{format} {band}", stored.name);
        assert_values(scratch, &input, layer);
        if has_position && let Some(position) = &stored.position {
            assert_position(scratch, &input, position);
        }
    }
}

#[test]
fn old_grids_open_with_their_values_nodata_and_position() {
    let scratch = with_old_files("v2");
    for stored in STORED {
        for format in stored.formats {
            assert_opens_whole(&scratch, "old", stored, format);
        }
    }
}

#[test]
fn each_command_still_writes_the_same_grid() {
    let scratch = with_old_files("v2");
    for stored @ Stored { name, command, .. } in STORED {
        for format in stored.formats {
            let extension = format.split(' ').next().unwrap();
            scratch.run(&format!("{command} -o {name}.{extension}")).bytes();
            assert_opens_whole(&scratch, ".", stored, format);
        }
    }
}

#[test]
fn an_old_rle_keeps_its_rule_and_its_edge() {
    let scratch = with_old_files("v2");
    // The `--edge zero` is the changelog's upgrade step for a header without `:T` or `:P`.
    for (input, edge) in [("old/torus.rle", "wrap"), ("old/life.rle --edge zero", "zero")] {
        let resumed = scratch.run(&format!("filter {input} --steps 5 --to game"));
        let from_start = scratch.run(&format!(
            "filter random:23x11,density=0.4 --rule B3/S23 --edge {edge} --steps 8 --to game"
        ));
        assert_eq!(resumed.text(), from_start.text(), "{input}");
    }
}

#[test]
fn each_seed_still_generates_its_board() {
    let scratch = with_old_files("v2");
    for (name, command) in SEEDS {
        assert!(scratch.run(command).bytes() == scratch.read(&format!("old/{name}")), "{name}");
    }
}
