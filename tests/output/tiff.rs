//! TIFF and GeoTIFF, as GDAL reads them.

use std::process::Command;

use serde_json::{Value, json};

use crate::boards::Case;
use crate::common::{self, Run, Scratch};

/// Runs a GDAL tool, and asserts that it prints no warning.
pub fn gdal(scratch: &Scratch, program: &str, args: &str) -> Run {
    let mut command = Command::new(program);
    command.current_dir(scratch.path("")).args(args.split(' ')).env("GDAL_PAM_ENABLED", "NO");
    let run = Run::of(command, "");
    assert_eq!(run.stderr(), "", "{program} {args}");
    run
}

pub fn info(scratch: &Scratch, name: &str) -> Value {
    gdal(scratch, "gdalinfo", &format!("-json {name}")).json()
}

#[test]
fn gdal_reads_every_value_and_the_nodata() {
    if !common::has_program("gdal_translate") {
        return;
    }
    let scratch = Scratch::new();
    for (case, format) in Case::all().into_iter().flat_map(|case| [(case, "tif"), (case, "cog")]) {
        scratch.run(&format!("{} -o out.tif --to {format}", case.command(&scratch))).bytes();
        gdal(&scratch, "gdal_translate", "-q -of ENVI out.tif out.raw");
        let mut expected = case.native_bytes();
        // GDAL makes no raw file shorter than two bytes.
        expected.resize(expected.len().max(2), 0);
        assert!(scratch.read("out.raw") == expected, "{case:?}");
        let header = String::from_utf8(scratch.read("out.hdr")).unwrap();
        let nodata = header.lines().find_map(|line| line.strip_prefix("data ignore value = "));
        let expected = match case.size() {
            _ if case.fraction => Some("nan"),
            _ if !case.has_nodata => None,
            1 => Some("255"),
            2 => Some("65535"),
            _ => Some("4294967295"),
        };
        assert_eq!(nodata, expected, "{case:?}");
    }
}

#[test]
fn a_result_lies_where_gdal_puts_the_same_window_of_its_input() {
    if !common::has_program("gdal_translate") {
        return;
    }
    let scratch = Scratch::new();
    Case::new(40, 30, 1).command(&scratch);
    scratch.write(
        "turned.vrt",
        r#"<VRTDataset rasterXSize="40" rasterYSize="30">
             <GeoTransform>1000, 8, 6, 2000, 4, -10</GeoTransform>
             <VRTRasterBand dataType="Byte" band="1"/>
           </VRTDataset>"#,
    );
    for (placing, key) in [
        ("-a_ullr 500000 4000900 501200 4000000 board.pgm", "geoTransform"),
        ("-a_ullr 500 900 1700 0 -mo AREA_OR_POINT=Point board.pgm", "geoTransform"),
        ("turned.vrt", "geoTransform"),
        ("-gcp 0 0 10 90 -gcp 40 0 55 95 -gcp 0 30 12 40 board.pgm", "gcps"),
    ] {
        gdal(&scratch, "gdal_translate", &format!("-q -a_srs EPSG:32633 {placing} in.tif"));
        for region in ["0,0,40,30", "7,5,20,11", "0,29,10,1"] {
            scratch.run(&format!("count in.tif -o out.tif --region={region}")).bytes();
            let window = region.replace(',', " ");
            gdal(&scratch, "gdal_translate", &format!("-q -srcwin {window} in.tif part.tif"));
            let (ours, theirs) = (info(&scratch, "out.tif"), info(&scratch, "part.tif"));
            assert_ne!(ours[key], json!(null), "{placing}");
            for key in [key, "size", "coordinateSystem"] {
                assert_eq!(ours[key], theirs[key], "{placing} at {region}");
            }
        }
    }
}

#[test]
fn points_in_cells_keep_their_own_units() {
    if !common::has_program("gdalinfo") {
        return;
    }
    let scratch = Scratch::new();
    scratch.pipe("count - --cell 0.5 -o out.tif", "x,y\n10.2,-3.1\n11.9,-1\n").bytes();
    let info = info(&scratch, "out.tif");
    assert_eq!(info["size"], json!([4, 6]));
    assert_eq!(info["geoTransform"], json!([10.0, 0.5, 0.0, -3.5, 0.0, 0.5]));
}
