//! Feeds several layers to sinks as the scheduler does, and reads the files back with GDAL.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::*;
use crate::Sweep;
use crate::grid::{BitRows, Block, BlockRows, BlockSize, Edge, Extent, FRACTION_ONE, GeoTags};
use crate::grid::{RleHeader, ValueType, Values, Window};
use crate::job::LayerInfo;

const NAMES: [&str; 3] = ["41-43, radius 3", ">=1,<9, radius 3", "&amp; \"a\""];
const TYPES: [ValueType; 4] = [ValueType::U8, ValueType::U16, ValueType::U32, ValueType::F32];

/// Returns a count, or a fraction in 256ths. One corner and a few isolated cells have no data.
fn cell(layer: usize, x: usize, y: usize) -> Option<u32> {
    let has_data = (x >= 70 || y >= 50) && !(x * 7 + y * 3).is_multiple_of(23);
    has_data.then_some(((x * x / 50 + y * (layer + 1) + x * y % 3) % 251) as u32)
}

/// Returns a cell's value for the type, or NaN for no data.
fn value_at(value_type: ValueType, layer: usize, x: usize, y: usize) -> f64 {
    let scale = [1.0, 257.0, 16_001.0, 1.0 / 256.0][value_type as usize];
    cell(layer, x, y).map_or(f64::NAN, |count| f64::from(count) * scale)
}

fn bytes(value_type: ValueType, values: impl Iterator<Item = f64>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for value in values {
        let count = if value.is_nan() { u32::MAX } else { value as u32 };
        match value_type {
            ValueType::U8 => bytes.push(count as u8),
            ValueType::U16 => bytes.extend((count as u16).to_ne_bytes()),
            ValueType::U32 => bytes.extend(count.to_ne_bytes()),
            ValueType::F32 => bytes.extend((value as f32).to_ne_bytes()),
        }
    }
    bytes
}

fn layers(value_type: ValueType, [width, height]: [usize; 2]) -> [LayerInfo; 3] {
    let extent = Extent::new(4, 2, width as u64, height as u64);
    NAMES.map(|name| LayerInfo {
        name: "map".into(),
        value_type,
        layer_name: name.into(),
        has_nodata: true,
        geo: Some(GeoTags::from_transform([1000.0, 30.0, 0.0, 9000.0, 0.0, -30.0])),
        ..LayerInfo::example(Sweep::count(Window::new(3).unwrap()), extent)
    })
}

/// Returns every value of every layer, in file order.
fn all_values(value_type: ValueType, [width, height]: [usize; 2]) -> Vec<f64> {
    let value =
        |at: usize| value_at(value_type, at / width / height, at % width, at / width % height);
    (0..NAMES.len() * width * height).map(value).collect()
}

fn feed(mut sink: Box<dyn Sink + '_>, layers: &[LayerInfo], band_height: usize) {
    let LayerInfo { value_type, extent, .. } = layers[0];
    let (width, height) = (extent.width as usize, extent.height as usize);
    let unit = if value_type == ValueType::F32 { FRACTION_ONE.into() } else { 1.0 };
    for top in (0..height).step_by(band_height) {
        let rows = top..height.min(top + band_height);
        let cells = BitRows::new(width, rows.len(), 0);
        for layer in 0..layers.len() {
            let positions = rows.clone().flat_map(|y| (0..width).map(move |x| (x, y)));
            let values = positions.map(|(x, y)| (x, y, value_at(value_type, layer, x, y)));
            let blocks = sink.requested().blocks.map(|side| {
                let mut blocks = BlockRows::covering(side, width, top as u64..rows.end as u64);
                for (x, y, value) in values.clone().filter(|cell| !cell.2.is_nan()) {
                    let max = (value * unit) as u32;
                    let block = Block::of_cell(max);
                    blocks.row_mut(y as u64 / side.height)[x / side.width].merge(block);
                }
                blocks
            });
            let bytes = bytes(value_type, values.map(|cell| cell.2));
            let aligned: Vec<u32> = bytemuck::pod_collect_to_vec(&bytes);
            let values =
                Values::from_bytes(value_type, &bytemuck::cast_slice(&aligned)[..bytes.len()]);
            let blocks = blocks.as_ref();
            let top = top as u64;
            let band =
                ResultBand { top, layer, cells: cells.view(), values, anchors: None, blocks };
            sink.accept(&band).unwrap();
        }
    }
    Finished::commit(vec![sink.finish().unwrap()]).unwrap();
}

/// Writes a file, and checks that a stream gets the same bytes from bands of another height.
fn write(format: Format, path: &Path, layers: &[LayerInfo]) -> Vec<u8> {
    let mut piped = Vec::new();
    let pipe = Destination::writer(&mut piped, "pipe");
    feed(grid_sink(format, pipe, layers, &[]).unwrap(), layers, 37);
    feed(grid_sink(format, Destination::file(path).unwrap(), layers, &[]).unwrap(), layers, 600);
    assert!(std::fs::read(path).unwrap() == piped);
    piped
}

/// Whether a program can be run. CI sets `BITSWEEP_TEST_ALL`, which makes its absence a failure.
fn can_run(program: &str, args: &[&str]) -> bool {
    let is_there = Command::new(program).args(args).output().is_ok_and(|run| run.status.success());
    if !is_there {
        assert!(std::env::var_os("BITSWEEP_TEST_ALL").is_none(), "this needs {program} {args:?}");
        writeln!(std::io::stderr(), "NOT RUN: a test needs {program} {args:?}").unwrap();
    }
    is_there
}

/// Runs a program, which must succeed without warnings.
fn run(folder: &Path, line: &str) -> Vec<u8> {
    let mut words = line.split(' ');
    let run = Command::new(words.next().unwrap()).args(words).current_dir(folder).output().unwrap();
    assert!(run.status.success() && run.stderr.is_empty(), "{line}: {run:?}");
    run.stdout
}

fn values_by_gdal(folder: &Path, input: &str) -> Vec<u8> {
    run(folder, &format!("gdal_translate -q -of ENVI -co INTERLEAVE=BSQ {input} dump.raw"));
    std::fs::read(folder.join("dump.raw")).unwrap()
}

fn info(folder: &Path) -> Value {
    serde_json::from_slice(&run(folder, "gdalinfo -json out.tif")).unwrap()
}

#[test]
fn layers_are_the_first_axis_of_an_npy() {
    let folder = tempfile::tempdir().unwrap();
    let size = [901, 700];
    for value_type in [ValueType::U8, ValueType::F32] {
        let file = write(Format::Npy, &folder.path().join("out.npy"), &layers(value_type, size));
        assert_eq!(npyz::NpyFile::new(&file[..]).unwrap().shape(), [3, 700, 901]);
        assert!(file[128..] == bytes(value_type, all_values(value_type, size).into_iter()));
    }
}

#[test]
fn a_format_of_one_layer_refuses_several_and_writes_nothing() {
    let holds_layers = |format: &&Format| format.is_tiff() || **format == Format::Npy;
    for &format in Format::ALL.iter().filter(|format| !holds_layers(format)) {
        let mut piped = Vec::new();
        let layers = layers(ValueType::U8, [9, 9]);
        let pipe = Destination::writer(&mut piped, "pipe");
        let error = grid_sink(format, pipe, &layers, &[]).err().unwrap();
        assert!(error.to_string().ends_with("cannot hold 3 layers; use tif or npy"), "{error}");
        assert!(piped.is_empty());
    }
}

#[test]
fn layers_are_the_named_bands_of_a_tiff() {
    if !can_run("gdal_translate", &["--version"]) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let sizes = [[1030, 601], [512, 1], [3, 1025], [70_001, 3]];
    for format in [Format::Tif, Format::Cog] {
        for (value_type, size) in TYPES.into_iter().zip(sizes).chain([(TYPES[2], sizes[3])]) {
            write(format, &folder.join("out.tif"), &layers(value_type, size));
            let expected = bytes(value_type, all_values(value_type, size).into_iter());
            assert!(values_by_gdal(folder, "out.tif") == expected, "{format} {value_type:?}");
            let info = info(folder);
            assert_eq!(info["geoTransform"], json!([1120.0, 30.0, 0.0, 8940.0, 0.0, -30.0]));
            for (band, name) in info["bands"].as_array().unwrap().iter().zip(NAMES) {
                assert!(band["description"] == name && !band["noDataValue"].is_null(), "{band}");
            }
        }
    }
}

/// Returns the values with data in each block, layer after layer.
fn in_blocks(values: &[f64], [width, height]: [usize; 2], side: [usize; 2]) -> Vec<Vec<f64>> {
    let (columns, rows) = (width.div_ceil(side[0]), height.div_ceil(side[1]));
    let mut blocks = vec![Vec::new(); NAMES.len() * columns * rows];
    for (at, &value) in values.iter().enumerate().filter(|(_, value)| !value.is_nan()) {
        let row = at / width / height * rows + at / width % height / side[1];
        blocks[row * columns + at % width / side[0]].push(value);
    }
    blocks
}

fn mean(cells: &[f64]) -> f64 {
    if cells.is_empty() { f64::NAN } else { cells.iter().sum::<f64>() / cells.len() as f64 }
}

#[test]
fn each_overview_holds_the_means_of_the_level_below() {
    if !can_run("gdal_translate", &["--version"]) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for (value_type, mut size) in
        TYPES.into_iter().zip([[1027, 1031], [1100, 3], [5, 1500], [1025, 90]])
    {
        write(Format::Cog, &folder.join("out.tif"), &layers(value_type, size));
        let info = info(folder);
        assert_eq!(info["metadata"]["IMAGE_STRUCTURE"]["LAYOUT"], "COG");
        assert_eq!(info["bands"][2]["overviews"].as_array().unwrap().len(), 2);
        let mut values = all_values(value_type, size);
        for level in 0..2 {
            let round = |mean: f64| match value_type {
                ValueType::F32 => (mean as f32).into(),
                _ => mean.round_ties_even(),
            };
            values = in_blocks(&values, size, [2; 2]).iter().map(|it| round(mean(it))).collect();
            size = size.map(|side| side.div_ceil(2));
            let found = values_by_gdal(folder, &format!("-oo OVERVIEW_LEVEL={level} out.tif"));
            if value_type == ValueType::F32 {
                let found = found.as_chunks().0.iter().map(|&bytes| f32::from_ne_bytes(bytes));
                let is_near = |(found, mean): (f32, &f64)| {
                    (f64::from(found) - mean).abs() < 1e-6 || found.is_nan() && mean.is_nan()
                };
                assert!(found.len() == values.len() && found.zip(&values).all(is_near));
            } else {
                assert!(found == bytes(value_type, values.iter().copied()), "{value_type:?}");
            }
        }
    }
}

#[test]
fn a_cog_passes_gdals_validation() {
    const VALIDATOR: &str = "osgeo_utils.samples.validate_cloud_optimized_geotiff";
    // GDAL's bindings come with the system's own Python.
    if !can_run("/usr/bin/python3", &["-c", &format!("import {VALIDATOR}")]) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    for (count, size) in [(1, [1300, 700]), (3, [1300, 700]), (2, [9, 9])] {
        let layers = &layers(ValueType::U8, size)[..count];
        write(Format::Cog, &folder.path().join("out.tif"), layers);
        let line = format!("/usr/bin/python3 -m {VALIDATOR} --full-check=yes out.tif");
        let report = String::from_utf8(run(folder.path(), &line)).unwrap();
        assert!(report.contains("is a valid") && !report.contains("warning"), "{report}");
    }
}

#[test]
fn blocks_are_each_layers_means_or_maxima() {
    let size = [203, 131];
    for (value_type, side, band_height) in [
        (TYPES[0], [10, 10], 7),
        (TYPES[3], [7, 3], 64),
        (TYPES[1], [1, 1], 5),
        (TYPES[0], [999; 2], 50),
    ] {
        for reduce in [Reduce::Mean, Reduce::Max] {
            let mut file = Vec::new();
            let layers = layers(value_type, size);
            let to = Destination::writer(&mut file, "pipe");
            let block = BlockSize { width: side[0], height: side[1] as u64 };
            let sink = block_sink(block, reduce, &layers, |coarse| {
                let [width, height] = side.map(|cells| 30.0 * cells as f64);
                let transform = coarse[2].own_geo().unwrap().transform();
                assert_eq!(transform, Some([1120.0, width, 0.0, 8940.0, 0.0, -height]));
                grid_sink(Format::Npy, to, coarse, &[])
            });
            feed(sink.unwrap(), &layers, band_height);
            let value = |cells: &Vec<f64>| match reduce {
                Reduce::Mean => mean(cells),
                Reduce::Max => cells.iter().copied().fold(f64::NAN, f64::max),
            };
            let blocks = in_blocks(&all_values(value_type, size), size, side);
            assert!(file[128..] == bytes(ValueType::F32, blocks.iter().map(value)), "{side:?}");
        }
    }
}

#[test]
fn an_rle_header_has_the_rule_and_the_grid() {
    for (edge, grid) in [(None, ""), (Some(Edge::Wrap), ":T5,4"), (Some(Edge::Zero), ":P5,4")] {
        let rle = RleHeader { rule: Some("B36/S23".into()), edge, position: [0; 2] };
        let board =
            [LayerInfo { rle, ..LayerInfo::example(Sweep::cells(), Extent::new(4, 2, 5, 4)) }];
        let mut file = Vec::new();
        let to = Destination::writer(&mut file, "pipe");
        feed(grid_sink(Format::Rle, to, &board, &[]).unwrap(), &board, 4);
        assert_eq!(file, format!("x = 5, y = 4, rule = B36/S23{grid}\n!\n").as_bytes());
    }
}
