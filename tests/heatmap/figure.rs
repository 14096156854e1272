//! The figure around the plot, and the marks on small grids.

use std::process::Command;

use crate::common::{Run, Scratch, has_program};
use crate::grids::{Grid, csv, landscape, pgm, square};
use crate::picture::{
    BLACK, NODATA, Picture, Rgb, VIRIDIS_HIGH, VIRIDIS_LOW, WHITE, viridis_position,
};

const INK: Rgb = [30; 3];

/// A figure, split into regions along the frame of its plot.
struct Figure {
    header: Picture,
    plot: Picture,
    legend: Picture,
    /// The positions of the ticks, from the plot's left and top edges.
    x_ticks: Vec<usize>,
    y_ticks: Vec<usize>,
}

impl Figure {
    fn of(scratch: &Scratch, command: &str) -> Self {
        scratch.run(&format!("{command} --heatmap out.png")).bytes();
        let whole = Picture::open(scratch.path("out.png"));
        let run = |[x, y]: [usize; 2], [dx, dy]: [usize; 2]| {
            (0..).take_while(|step| whole.at(x + step * dx, y + step * dy) == INK).count()
        };
        let is_corner = |&place: &[usize; 2]| run(place, [1, 0]).min(run(place, [0, 1])) > 40;
        let [x, y] = whole.places(|colour| colour == INK).into_iter().find(is_corner).unwrap();
        let (columns, rows) =
            (x + 1..x + run([x, y], [1, 0]) - 1, y + 1..y + run([x, y], [0, 1]) - 1);
        let ticks =
            |strip: Picture| (0..strip.pixels.len()).filter(|&n| strip.pixels[n] == INK).collect();
        Self {
            header: whole.part(0..whole.width, 0..y),
            legend: whole.part(columns.end + 1..whole.width, y..whole.height),
            x_ticks: ticks(whole.part(columns.clone(), rows.end + 2..rows.end + 3)),
            y_ticks: ticks(whole.part(x - 2..x - 1, rows.clone())),
            plot: whole.part(columns, rows),
        }
    }

    /// The colours down the legend's bar or swatches, without frames and gaps.
    fn legend_colours(&self) -> Vec<Rgb> {
        let x = self.legend.places(|[red, _, blue]| red != blue).iter().map(|at| at[0]).min();
        let mut colours =
            self.legend.part(x.unwrap() + 3..x.unwrap() + 4, 0..self.legend.height).pixels;
        colours.dedup();
        colours.retain(|&colour| colour == NODATA || colour != [colour[0]; 3]);
        colours
    }
}

#[test]
fn a_figure_holds_the_plot_under_a_title_and_beside_a_colour_bar() {
    let scratch = Scratch::new();
    scratch.write("in.pgm", landscape(1000, 600));
    let job = "count in.pgm --heatmap-size 500 --range 0:8";
    let figure = Figure::of(&scratch, job);
    let means = Grid::of(&scratch, "count in.pgm").reduced(2, "mean");
    assert_eq!(figure.plot.size(), [500, 300]);
    for (&colour, mean) in figure.plot.pixels.iter().zip(means.values).step_by(97) {
        assert!((viridis_position(colour).unwrap() - mean / 8.0).abs() < 0.01);
    }
    assert!(figure.header.count(INK) > 200);
    assert_eq!(figure.x_ticks, (0..10).map(|tick| tick * 50).collect::<Vec<_>>());
    let bar: Vec<_> = figure.legend_colours().into_iter().filter_map(viridis_position).collect();
    assert!(bar.len() > 150 && bar.is_sorted_by(|a, b| a >= b));
    assert!(bar[0] > 0.99 && bar[bar.len() - 1] < 0.01);
}

#[test]
fn ticks_are_in_the_inputs_coordinates() {
    let scratch = Scratch::new();
    scratch.write("in.pgm", landscape(400, 400));
    let region = Figure::of(&scratch, "count in.pgm --region 35,70,300,300 --heatmap-size 300");
    assert_eq!((region.x_ticks[0], region.y_ticks[0]), (50 - 35, 100 - 70));

    scratch.write("in.csv", csv([[-120, -30], [179, 269]]));
    let points = Figure::of(&scratch, "squares in.csv --heatmap-size 300");
    assert_eq!((points.x_ticks[0], points.y_ticks[0]), (120 - 100, 269 - 250));
}

#[test]
fn a_small_board_has_digits_mines_and_swatches() {
    let scratch = Scratch::new();
    scratch.write("in.txt", "*.*..\n*....\n**...\n");
    let counts = Grid::of(&scratch, "count in.txt");
    let figure = Figure::of(&scratch, "count in.txt");
    assert_eq!(figure.plot.size(), [5 * 64, 3 * 64]);
    let mut swatches = figure.legend_colours();
    swatches.reverse();
    assert_eq!((swatches.len(), swatches[0], swatches[5]), (6, VIRIDIS_LOW, VIRIDIS_HIGH));

    let mut digits = Vec::new();
    for (x, y) in (0..5).flat_map(|x| (0..3).map(move |y| (x, y))) {
        let cell = figure.plot.cell(64, x, y);
        let count = counts.at(x, y) as usize;
        assert_eq!(cell.at(1, 1), swatches[count]);
        let is_mine = x == 0 || [(2, 0), (1, 2)].contains(&(x, y));
        assert_eq!(cell.count(BLACK) > 800, is_mine, "({x}, {y})");
        let ink = if is_mine || count <= 2 { WHITE } else { BLACK };
        let digit = cell.part(20..44, 19..45).places(|colour| colour == ink);
        assert!(digit.len() > 40, "({x}, {y}) has no digit in {ink:?}");
        digits.push((count, digit));
    }
    for (first, second) in digits.iter().flat_map(|a| digits.iter().map(move |b| (a, b))) {
        assert_eq!(first.0 == second.0, first.1 == second.1);
    }
}

#[test]
fn the_game_colours_go_to_the_digits() {
    let scratch = Scratch::new();
    scratch.write("in.txt", "*.*.\n....\n");
    let plot = Figure::of(&scratch, "count in.txt --colormap minesweeper").plot;
    assert!((40..400).contains(&plot.cell(64, 3, 0).count([0, 0, 255])));
    assert!((40..400).contains(&plot.cell(64, 1, 0).count([0, 128, 0])));
}

#[test]
fn a_few_points_show_their_squares_and_corners() {
    let scratch = Scratch::new();
    scratch.write(
        "in.csv",
        csv([square([-1, -1]), square([0, -1])].concat().into_iter().chain([[2, 1]])),
    );
    let plot = Figure::of(&scratch, "squares in.csv").plot;
    assert_eq!(plot.size(), [4 * 64, 3 * 64]);
    // Points lie at the middles of cells, and squares between them.
    let filled = |x: usize, y: usize| plot.at(64 * x, 64 * y) != WHITE;
    let rows = [1, 2].map(|y| [1, 2, 3].map(|x| filled(x, y)));
    assert_eq!(rows, [[false; 3], [true, true, false]]);
    let dot = |x: usize, y: usize| plot.at(64 * x + 32 - 12, 64 * y + 32 - 5);
    for (x, y) in [(0, 1), (1, 1), (2, 1), (0, 2), (1, 2), (2, 2)] {
        let corners = if x == 1 { 2.0 } else { 1.0 };
        assert!((viridis_position(dot(x, y)).unwrap() - corners / 4.0).abs() < 0.01);
    }
    assert_eq!((plot.at(3 * 64 + 35, 35), plot.at(2 * 64 + 35, 35)), ([150; 3], WHITE));
}

#[test]
fn a_square_at_a_regions_edge_stays_in_the_plot() {
    let scratch = Scratch::new();
    scratch.write("in.txt", "***\n***\n***\n");
    let figure = Figure::of(&scratch, "squares in.txt --region 0,0,2,2");
    assert_eq!(figure.plot.size(), [128, 128]);
    assert_eq!(figure.plot.at(125, 125), figure.plot.at(64, 64));
    assert_eq!(figure.legend.part(0..10, 0..140).count(WHITE), 1400);
}

#[test]
fn nodata_has_its_own_colour_in_the_plot_and_the_legend() {
    let scratch = Scratch::new();
    scratch.write("in.pgm", landscape(400, 300));
    let with = Figure::of(&scratch, "count in.pgm --nodata 9 --heatmap-size 200");
    assert_eq!(with.plot.at(25, 20), NODATA);
    assert!(with.legend.count(NODATA) >= 400);
    let without = Figure::of(&scratch, "count in.pgm --heatmap-size 200");
    assert!(without.plot.count(NODATA) == 0 && without.legend.count(NODATA) < 100);

    scratch.write("void.pgm", pgm(400, 300, |_, _| 9));
    let void = Figure::of(&scratch, "count void.pgm --nodata 9 --heatmap-size 200");
    assert_eq!(void.plot.count(NODATA), 200 * 150);
}

#[test]
fn a_lone_pixel_is_enlarged() {
    let scratch = Scratch::new();
    scratch.write("in.csv", csv(square([0, 0]).into_iter().chain([[-1 << 40; 2], [1 << 40; 2]])));
    let plot = Figure::of(&scratch, "squares in.csv").plot;
    let dot = plot.places(|colour| colour != VIRIDIS_LOW);
    assert!(dot.len() > 50 && dot.as_flattened().iter().all(|at| at.abs_diff(512) <= 6));
}

#[test]
fn equal_values_get_one_swatch() {
    let scratch = Scratch::new();
    for (cell, colour) in [(0, VIRIDIS_LOW), (1, VIRIDIS_HIGH)] {
        scratch.write("in.pgm", pgm(1500, 900, |_, _| cell));
        let figure = Figure::of(&scratch, "count in.pgm --edge wrap");
        assert_eq!(figure.plot.count(colour), 750 * 450);
        assert_eq!(figure.legend_colours(), [colour]);
    }
}

#[test]
fn no_cells_give_a_picture_and_a_note() {
    let scratch = Scratch::new();
    for job in ["count", "squares"] {
        let run = scratch.pipe(&format!("{job} - --heatmap out.png"), "[]");
        assert!(run.0.status.success() && run.stderr().contains("no cells to draw"));
        assert!(Picture::open(scratch.path("out.png")).count(INK) > 200);
    }
}

#[test]
fn nothing_touches_a_figures_border() {
    let scratch = Scratch::new();
    let long_name = format!("{}.csv", "W".repeat(200));
    scratch.write(&long_name, csv([[i64::MIN; 2], [i64::MAX; 2]]));
    scratch.write("end.csv", csv(square([i64::MAX - 1, i64::MIN])));
    scratch.write("wide.pgm", landscape(9000, 2)).write("tall.pgm", landscape(2, 9000));
    let words = format!("--heatmap-size 200 --scale log --title {0} --label {0}", "W".repeat(150));
    for job in
        [&format!("squares {long_name}"), "squares end.csv", "count wide.pgm", "count tall.pgm"]
    {
        for style in ["", "--heatmap-size 1", "--heatmap-size 90 --range 0.001:0.0011", &words] {
            scratch.run(&format!("{job} {style} --heatmap out.png")).bytes();
            let whole = Picture::open(scratch.path("out.png"));
            let is_inside = |&[x, y]: &[usize; 2]| {
                (8..whole.width - 8).contains(&x) && (8..whole.height - 8).contains(&y)
            };
            assert!(whole.places(|colour| colour != WHITE).iter().all(is_inside), "{job} {style}");
        }
    }
}

#[test]
fn bands_and_threads_change_nothing() {
    let scratch = Scratch::new();
    scratch.write("in.pgm", landscape(2100, 1100));
    for job in ["count in.pgm", "count in.pgm --radius 3 --fraction --nodata 9", "squares in.pgm"] {
        let files = ["--threads 3", "--threads 1 --memory 256KiB"].map(|how| {
            scratch.run(&format!("{job} {how} --heatmap out.png --heatmap-size 160")).bytes();
            scratch.read("out.png")
        });
        assert!(files[0] == files[1], "{job}");
    }
}

#[test]
fn files_pass_pngcheck() {
    if !has_program("pngcheck") {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("in.pgm", landscape(301, 9));
    scratch.run("count in.pgm --heatmap a.png --heatmap-size 99 --tiles tiles").bytes();
    scratch.run("count in.pgm --heatmap b.png --region 270,0,9,9").bytes();
    let mut check = Command::new("pngcheck");
    check.current_dir(scratch.path("")).args(["a.png", "b.png"]);
    check.args(["0/0_0", "8/0_0", "9/1_0"].map(|tile| format!("tiles/heatmap_files/{tile}.png")));
    let report = Run::of(check, "").text();
    assert!(
        report.contains("5 files tested") && report.lines().next().unwrap().contains("palette")
    );
}
