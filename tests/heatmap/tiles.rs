//! The pyramid's geometry and pixels.

use std::fs;

use crate::common::Scratch;
use crate::grids::{Grid, JOBS, csv, landscape, noise, pgm};
use crate::picture::{Picture, VIRIDIS_HIGH, VIRIDIS_LOW, viridis_position};

/// Each level of a pyramid as one picture, finest first. It must have no other tiles.
fn levels(scratch: &Scratch, command: &str, size: [usize; 2]) -> Vec<Picture> {
    scratch.run(&format!("{command} --tiles out")).bytes();
    let descriptor = String::from_utf8(scratch.read("out/heatmap.dzi")).unwrap();
    assert!(descriptor.contains(r#"Format="png" Overlap="0" TileSize="256""#));
    assert!(descriptor.contains(&format!(r#"<Size Width="{}" Height="{}"/>"#, size[0], size[1])));
    let top = (size[0].max(size[1]) as f64).log2().ceil() as usize;
    assert_eq!(fs::read_dir(scratch.path("out/heatmap_files")).unwrap().count(), top + 1);
    let level = |depth: usize| {
        let folder = scratch.path(&format!("out/heatmap_files/{}", top - depth));
        let [width, height] = size.map(|side| side.div_ceil(1 << depth));
        let [columns, rows] = [width, height].map(|side| side.div_ceil(256));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), columns * rows);
        let mut pixels = vec![[0; 3]; width * height];
        for (column, row) in (0..columns).flat_map(|x| (0..rows).map(move |y| (x, y))) {
            let tile = Picture::open(folder.join(format!("{column}_{row}.png")));
            assert_eq!(tile.size(), [width - 256 * column, height - 256 * row].map(|n| n.min(256)));
            for (y, line) in tile.pixels.chunks(tile.width).enumerate() {
                pixels[(256 * row + y) * width + 256 * column..][..tile.width]
                    .copy_from_slice(line);
            }
        }
        Picture { width, height, pixels }
    };
    (0..=top).map(level).collect()
}

/// Asserts that each level shows the reduction of the grid's own cells.
#[track_caller]
fn assert_pyramid(scratch: &Scratch, job: &str, grid: &Grid, reduce: &str, top: f64) {
    let command = format!("{job} --reduce {reduce} --colormap grey --range 0:{top}");
    for (depth, level) in levels(scratch, &command, [grid.width, grid.height()]).iter().enumerate()
    {
        level.assert_shows(&grid.reduced(1 << depth, reduce), top, 1.51);
    }
}

#[test]
fn each_level_is_reduced_from_the_values() {
    let scratch = Scratch::new();
    scratch.write("in.pgm", landscape(549, 275));
    for job in JOBS {
        let grid = Grid::of(&scratch, job);
        assert_pyramid(&scratch, job, &grid, "mean", grid.max());
        // Includes values above the range, which all have the same colour.
        assert_pyramid(&scratch, job, &grid, "mean", grid.max() / 2.0);
        assert_pyramid(&scratch, job, &grid, "max", grid.max());
    }
}

#[test]
fn sizes_around_a_tile_and_a_group_of_tiles() {
    let scratch = Scratch::new();
    for (width, height) in [(1, 1), (2, 1), (256, 256), (257, 255), (1, 1025), (2049, 513)] {
        scratch.write("in.pgm", landscape(width, height));
        let grid = Grid::of(&scratch, "count in.pgm");
        assert_pyramid(&scratch, "count in.pgm --memory 256KiB", &grid, "mean", 8.0);
    }
}

#[test]
fn points_have_y_upward() {
    let scratch = Scratch::new();
    let cells = (0..40).flat_map(|x| (0..601).map(move |y| (x, y)));
    let points = cells.filter(|&(x, y)| noise(x, y) * 600.0 < y as f64 + 99.0);
    scratch.write("in.csv", csv(points.map(|(x, y)| [x as i64 - 7, y as i64 - 300])));
    let grid = Grid::of(&scratch, "squares in.csv").upside_down();
    assert_pyramid(&scratch, "squares in.csv", &grid, "mean", 4.0);
}

#[test]
fn coarse_levels_get_a_range_that_shows_their_structure() {
    let scratch = Scratch::new();
    let density = |x| if x < 1024 { 1.5 / 8.0 } else { 1.7 / 8.0 };
    scratch.write("in.pgm", pgm(2048, 1024, |x, y| u8::from(noise(x, y) < density(x))));
    let levels = levels(&scratch, "count in.pgm", [2048, 1024]);
    assert_eq!(levels[0].places(|colour| colour == VIRIDIS_LOW).len() / 100_000, 3);
    let position = |x| viridis_position(levels[8].at(x, 1)).unwrap();
    // A level's values take half of the colormap or more; on the cells' range these would take 3%.
    assert!(position(6) - position(1) > 0.4);
}

#[test]
fn one_mine_shows_at_every_level() {
    let scratch = Scratch::new();
    scratch.write("in.pgm", pgm(1100, 700, |x, y| u8::from([x, y] == [1099, 699])));
    for level in levels(&scratch, "count in.pgm --reduce max", [1100, 700]) {
        assert_eq!(level.at(level.width - 1, level.height - 1) == VIRIDIS_HIGH, level.width < 1100);
        assert!((1..=3).contains(&level.count(VIRIDIS_HIGH)));
    }
}

#[test]
fn equal_values_have_one_colour_at_every_level() {
    let scratch = Scratch::new();
    scratch.write("in.pgm", pgm(777, 333, |_, _| 1));
    for level in levels(&scratch, "count in.pgm --edge wrap", [777, 333]) {
        assert_eq!(level.count(VIRIDIS_HIGH), level.pixels.len());
    }
}

#[test]
fn bands_and_threads_change_nothing() {
    let scratch = Scratch::new();
    scratch.write("in.pgm", landscape(2100, 600));
    let results = ["--threads 3", "--threads 1 --memory 256KiB"].map(|how| {
        let levels = levels(&scratch, &format!("count in.pgm --nodata 9 {how}"), [2100, 600]);
        (levels, scratch.read("out/index.html"), scratch.read("out/heatmap_values/1_2.js"))
    });
    assert!(results[0] == results[1]);
}

#[test]
fn no_cells_are_refused() {
    let scratch = Scratch::new();
    scratch.pipe("count - --tiles out", "[]").fails_with(&["no cells"]);
    assert_eq!(scratch.names(), [""; 0]);
}
