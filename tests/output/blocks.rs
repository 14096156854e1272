//! `--block`: a coarser grid.

use serde_json::json;

use crate::common::{self, Scratch};
use crate::tiff::{gdal, info};

const BOARD: &str = "1 1 0 0 1\n1 0 0 0 1\n9 9 1 9 0\n";

#[test]
fn a_block_is_the_mean_or_maximum_of_its_valid_cells() {
    let blocks = |options: &str| {
        let line = format!("count - --nodata 9 --radius 0 --include-center --to json {options}");
        Scratch::new().pipe(&line, BOARD).json()
    };
    assert_eq!(blocks("--block 2"), json!([[0.75, 0.0, 1.0], [null, 1.0, 0.0]]));
    assert_eq!(blocks("--block 2 --fraction --verify"), blocks("--block 2"));
    assert_eq!(blocks("--block 2 --reduce max"), json!([[1.0, 0.0, 1.0], [null, 1.0, 0.0]]));
    assert_eq!(blocks("--block 2 --region 1,0,4,2"), json!([[0.25, 0.5]]));
    assert_eq!(blocks("--block 4000000000"), json!([[0.5]]));
}

#[test]
fn sparse_squares_fall_in_their_blocks() {
    let points = "x,y\n-5,-5\n-4,-5\n-5,-4\n-4,-4\n2999,3994\n3000,3994\n2999,3993\n3000,3993\n";
    let blocks = Scratch::new().pipe("squares - --block 2000 --to json", points).json();
    let means = blocks.as_array().unwrap().iter().flat_map(|row| row.as_array().unwrap());
    let means = Vec::from_iter(means.map(|mean| mean.as_f64().unwrap() as f32));
    assert_eq!(means, [4.0 / 4e6, 0.0, 0.0, 4.0 / (1006.0 * 2000.0)]);
}

#[test]
fn invalid_uses_of_block_are_refused() {
    for (options, part) in [
        ("--block 2 -o out.png", "cannot hold blocks"),
        ("--block 2 --stats", "-o"),
        ("--block 0", "--block"),
    ] {
        let scratch = Scratch::new();
        scratch.pipe(&format!("count - {options}"), BOARD).fails_with(&[part]);
        assert!(scratch.names().is_empty());
    }
}

#[test]
fn blocks_lie_where_gdal_puts_the_same_coarse_grid() {
    if !common::has_program("gdal_translate") {
        return;
    }
    let scratch = Scratch::new();
    scratch.run("generate 40x30 -o board.png").bytes();
    for (placing, key) in [
        ("-a_ullr 500000 4000900 501200 4000000", "geoTransform"),
        ("-a_ullr 500 900 1700 0 -mo AREA_OR_POINT=Point", "geoTransform"),
        ("-gcp 0 0 10 90 -gcp 40 0 55 95 -gcp 0 30 12 40", "gcps"),
    ] {
        gdal(
            &scratch,
            "gdal_translate",
            &format!("-q -a_srs EPSG:32633 {placing} board.png in.tif"),
        );
        scratch.run("count in.tif --block 4 --region 7,5,20,12 -o out.tif").bytes();
        gdal(&scratch, "gdal_translate", "-q -srcwin 7 5 20 12 -outsize 5 3 in.tif part.tif");
        let (ours, theirs) = (info(&scratch, "out.tif"), info(&scratch, "part.tif"));
        assert_ne!(ours[key], json!(null), "{placing}");
        for key in [key, "size", "coordinateSystem"] {
            assert_eq!(ours[key], theirs[key], "{placing}");
        }
    }
}
