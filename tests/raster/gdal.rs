//! Files from GDAL and libtiff, as a second opinion on what the format means.

use std::process::Command;

use crate::cells::cells;
use crate::common::{Run, Scratch, has_program};
use crate::fixtures::{Band, grey_png};

#[test]
fn files_from_gdal_translate_are_read_right() {
    if !has_program("gdal_translate") {
        return;
    }
    let noise = Band::random(600, 530, &[0, 1, 1, 100]);
    let classes = Band::from_fn(600, 530, |x, y| if x < 256 { 100 } else { noise.get(x, y / 3) });
    let mask = Band::from_fn(600, 530, |x, y| u64::from(classes.get(x, y) == 1));
    let scratch = Scratch::new();
    scratch.write("classes.png", grey_png(&classes, 8, false));
    scratch.write("mask.png", grey_png(&mask, 8, false));
    let translate = |arguments: String| {
        let mut command = Command::new("gdal_translate");
        command.current_dir(scratch.path("")).args(arguments.split(' ')).arg("out.tif");
        Run::of(command, "").bytes();
        scratch.read("out.tif")
    };
    for options in [
        "-of COG",
        "-ot Float32 -co COMPRESS=ZSTD -co PREDICTOR=3 -co TILED=YES -co SPARSE_OK=YES",
        "-ot Float64 -co COMPRESS=LZW -co PREDICTOR=3 -b 1 -b 1",
        "-ot Float32 -co NBITS=16 -co COMPRESS=PACKBITS",
        "-ot Int16 -co COMPRESS=DEFLATE -co PREDICTOR=2 -co ENDIANNESS=BIG -co BIGTIFF=YES",
        "-ot UInt32 -co NBITS=24",
        "-ot UInt16 -co NBITS=11 -co INTERLEAVE=BAND -b 1 -b 1",
    ] {
        let file = translate(format!("-a_nodata 100 {options} classes.png"));
        assert!(cells(file, "") == classes.expect(1, Some(100)), "{options}");
    }
    for compression in ["CCITTRLE", "CCITTFAX3", "CCITTFAX4"] {
        let file = translate(format!("-co NBITS=1 -co COMPRESS={compression} mask.png"));
        assert!(cells(file, "") == mask.expect(1, None), "{compression}");
    }
}
