//! The plot's own pixels.

use crate::common::Scratch;
use crate::grids::{Grid, JOBS, csv, landscape, noise, pgm, square};
use crate::picture::{BLACK, Picture, VIRIDIS_HIGH, VIRIDIS_LOW, WHITE, viridis_position};

fn bare(scratch: &Scratch, command: &str) -> Picture {
    scratch.run(&format!("{command} --heatmap out.png --bare")).bytes();
    Picture::open(scratch.path("out.png"))
}

#[test]
fn every_cell_counts_toward_its_pixel() {
    let scratch = Scratch::new();
    scratch.write("in.pgm", landscape(331, 275));
    for job in JOBS {
        let grid = Grid::of(&scratch, job);
        let top = grid.max();
        for (size, reduce) in [(50, "mean"), (50, "max"), (1, "mean"), (331, "mean")] {
            let style = format!("--heatmap-size {size} --reduce {reduce} --range 0:{top}");
            let expected = grid.reduced(grid.width.div_ceil(size), reduce);
            bare(&scratch, &format!("{job} {style} --colormap grey"))
                .assert_shows(&expected, top, 0.501);
        }
    }
}

#[test]
fn points_have_y_upward() {
    let scratch = Scratch::new();
    let cells = (0..90).flat_map(|x| (0..70).map(move |y| (x, y)));
    let points = cells.filter(|&(x, y)| noise(x, y) * 70.0 < y as f64 + 9.0);
    scratch.write("in.csv", csv(points.map(|(x, y)| [x as i64 - 40, y as i64 - 100])));
    for job in ["squares in.csv", "count in.csv --as points"] {
        let expected = Grid::of(&scratch, job).reduced(4, "mean").upside_down();
        bare(&scratch, &format!("{job} --heatmap-size 23 --colormap grey --range 0:8"))
            .assert_shows(&expected, 8.0, 0.501);
    }
}

#[test]
fn small_cells_are_crisp_and_unmarked() {
    let scratch = Scratch::new();
    scratch.write("in.txt", "*..\n...\n");
    let picture = bare(&scratch, "count in.txt --heatmap-size 100");
    assert_eq!(picture.size(), [99, 66]);
    for (index, is_one) in [false, true, false, true, true, false].into_iter().enumerate() {
        let colour = if is_one { VIRIDIS_HIGH } else { VIRIDIS_LOW };
        assert_eq!(picture.cell(33, index % 3, index / 3).count(colour), 33 * 33);
    }
}

#[test]
fn one_mine_shows_even_in_a_ragged_corner() {
    let scratch = Scratch::new();
    scratch.write("in.pgm", pgm(2003, 1502, |x, y| u8::from([x, y] == [2002, 1501])));
    for reduce in ["max", "mean"] {
        let picture = bare(&scratch, &format!("count in.pgm --heatmap-size 100 --reduce {reduce}"));
        assert_eq!(picture.size(), [96, 72]);
        assert_eq!(picture.places(|colour| colour != VIRIDIS_LOW), [[95, 71]]);
        assert_eq!(picture.at(95, 71), VIRIDIS_HIGH);
    }
}

#[test]
fn a_lone_square_shows_among_far_flung_points() {
    let scratch = Scratch::new();
    let crowd = (0..40).flat_map(|x| (0..40).map(move |y| [i64::MIN + x, i64::MIN + y]));
    let lone = square([i64::MAX - 1, i64::MAX - 1]).into_iter().chain(square([1 << 62, 5]));
    scratch.write("in.csv", csv(crowd.chain(lone).chain([[9, 9]])));
    let picture = bare(&scratch, "squares in.csv --heatmap-size 64");
    assert_eq!(picture.size(), [64, 64]);
    assert_eq!(picture.places(|colour| colour != VIRIDIS_LOW), [[63, 0], [48, 31], [0, 63]]);
    assert_eq!(picture.at(0, 63), VIRIDIS_HIGH);
    assert!(viridis_position(picture.at(48, 31)).unwrap() > 0.25);
    assert_eq!(bare(&scratch, "squares in.csv --heatmap-size 1").size(), [1, 1]);
}

#[test]
fn scattered_points_give_the_means_of_their_grid() {
    let scratch = Scratch::new();
    let anchors = (0..60).map(|n| [noise(n, 0), noise(n, 1)].map(|at| (at * 2900.0) as i64));
    scratch
        .write("in.csv", csv(anchors.flat_map(square).chain(square([2999, 2999])).chain([[0; 2]])));
    let expected = Grid::of(&scratch, "squares in.csv").reduced(301, "mean").upside_down();
    let top = expected.max();
    bare(&scratch, &format!("squares in.csv --heatmap-size 10 --colormap grey --range 0:{top}"))
        .assert_shows(&expected, top, 0.501);
}

#[test]
fn the_default_range_shows_faint_structure_beside_an_outlier() {
    let scratch = Scratch::new();
    // Means of 1.5 on the left and 1.7 on the right, and one block of 8.
    let density = |x, y| match (x, y) {
        (0..50, 0..50) => 1.0,
        (..1000, _) => 1.5 / 8.0,
        _ => 1.7 / 8.0,
    };
    scratch.write("in.pgm", pgm(2000, 1500, |x, y| u8::from(noise(x, y) < density(x, y))));
    let picture = bare(&scratch, "count in.pgm --heatmap-size 40 --colormap grey");
    let shade = |half: Picture| half.pixels.iter().map(|p| usize::from(p[0])).sum::<usize>() / 600;
    assert!(shade(picture.part(20..40, 0..30)) > shade(picture.part(0..20, 0..30)) + 70);
    assert_eq!(picture.at(0, 0), WHITE);
}

#[test]
fn thin_boards_are_stretched_to_be_seen() {
    let scratch = Scratch::new();
    scratch.write("wide.pgm", pgm(100_000, 1, |x, _| u8::from(x >= 50_000)));
    scratch.write("tall.pgm", pgm(1, 100_000, |_, y| u8::from(y >= 50_000)));
    let wide = bare(&scratch, "count wide.pgm --colormap grey");
    let tall = bare(&scratch, "count tall.pgm --colormap grey");
    assert_eq!([wide.size(), tall.size()], [[1021, 63], [63, 1021]]);
    assert_eq!([wide.at(509, 62), wide.at(511, 0)], [BLACK, WHITE]);
    assert_eq!([tall.at(62, 509), tall.at(0, 511)], [BLACK, WHITE]);
}

#[test]
fn each_colormap_runs_between_its_own_ends() {
    let scratch = Scratch::new();
    scratch.write("in.txt", "***..\n*.*..\n***..\n");
    for (name, ends) in [
        ("viridis", [VIRIDIS_LOW, VIRIDIS_HIGH]),
        ("magma", [[0, 0, 4], [252, 253, 191]]),
        ("inferno", [[0, 0, 4], [252, 255, 164]]),
        ("cividis", [[0, 32, 81], [253, 233, 69]]),
        ("turbo", [[34, 23, 27], [144, 12, 0]]),
        ("grey", [BLACK, WHITE]),
        ("minesweeper", [[192; 3], [128; 3]]),
        ("greens", [[247, 252, 245], [0, 68, 27]]),
        ("blues", [[247, 251, 255], [8, 48, 107]]),
        ("reds", [[255, 245, 240], [103, 0, 13]]),
    ] {
        let picture = bare(&scratch, &format!("count in.txt --heatmap-size 5 --colormap {name}"));
        assert_eq!([picture.at(4, 1), picture.at(1, 1)], ends, "{name}");
    }
}

#[test]
fn a_logarithmic_scale_gives_equal_ratios_equal_steps() {
    let scratch = Scratch::new();
    // Blocks of 40 × 40 with 0, 1, 10, 100 and 1,000 cells set.
    let set = [0, 1, 10, 100, 1000];
    scratch.write("in.pgm", pgm(200, 40, |x, y| u8::from(y * 40 + x % 40 < set[x / 40])));
    let job = "count in.pgm --radius 0 --include-center --colormap grey --scale log";
    let picture = bare(&scratch, &format!("{job} --heatmap-size 5"));
    assert_eq!(Vec::from_iter(picture.pixels.iter().map(|pixel| pixel[0])), [0, 31, 105, 180, 255]);
}

#[test]
fn bad_styles_are_refused() {
    let scratch = Scratch::new();
    scratch.write("in.txt", "*.\n");
    for (option, cause) in [
        ("--heatmap-size 0", "1 to 16,384"),
        ("--heatmap-size 16385", "1 to 16,384"),
        ("--range 2:2", "the lower first"),
        ("--range 0:inf", "finite"),
        ("--range nan:1", "finite"),
        ("--colormap jet", "viridis"),
        ("--scale log --range 0:8", "starts above 0"),
    ] {
        scratch.run(&format!("count in.txt --heatmap out.png {option}")).fails_with(&[cause]);
    }
    assert_eq!(scratch.names(), ["in.txt"]);
}
