//! `--bounds`, `--at` and `--list`, in the input's own units.

use crate::common::Scratch;

fn with_map() -> Scratch {
    let scratch = Scratch::new();
    let header =
        "ncols 4\nnrows 3\nxllcorner 500000\nyllcorner 4100000\ncellsize 30\nNODATA_value 9\n";
    scratch
        .write("map.asc", format!("{header}1 1 2 2\n1 9 2 2\n1 1 1 2\n"))
        .write("map.prj", "EPSG:32610");
    scratch
}

#[test]
fn bounds_take_the_cells_whose_centres_lie_within() {
    let scratch = with_map();
    let run = |command: &str| scratch.run(&format!("{command} --to csv")).text();
    for (bounds, region) in [
        ("500040,4100000,500110,4100050", "1,1,3,2"),
        ("500015,4100075,500015,4100075", "0,0,1,1"),
        ("0,0,500050,9e9", "0,0,2,3"),
    ] {
        let [bounds, region] = [format!("--bounds {bounds}"), format!("--region {region}")]
            .map(|option| run(&format!("count map.asc --set 1 {option}")));
        assert_eq!(bounds, region);
    }
    assert_eq!(run("count random:9x9 --bounds 2,3,4,8"), run("count random:9x9 --region 2,3,3,6"));
    scratch.run("count map.asc --bounds 0,0,3,3").fails_with(&["map.asc", "bounds"]);
}

#[test]
fn each_point_gets_a_row_in_its_order() {
    let scratch = with_map();
    // In the last cell, off the map, without data, in the first cell, and there again.
    let points = "500100.5,4100001\n-99999999,2\n500045,4100045\n500001,4100089\n500001,4100089\n";
    scratch.write("sites.csv", format!("x,y\n{points}"));
    let table = scratch
        .run("count map.asc --set 1 --set 2 --radius 30m,60m --at sites.csv --verify")
        .text();
    let rows = Vec::from_iter(table.lines());
    assert!(rows[0].starts_with("x,y,") && rows[0].contains("60m"), "{table}");
    let first_cell = "500001,4100089,2,5,0,2";
    assert_eq!(
        rows[1..],
        [
            "500100.5,4100001,1,3,2,4",
            "-99999999,2,,,,",
            "500045,4100045,,,,",
            first_cell,
            first_cell
        ]
    );
    let in_degrees = scratch.pipe("count map.asc --at -", "-122.5,37.1\n");
    assert!(in_degrees.stderr().contains("no point lies on it"));
    scratch.run("count map.asc --at sites.csv -o sites.csv").fails_with(&["sites.csv"]);
}

#[test]
fn points_match_the_whole_grid_on_a_source_that_seeks_or_not() {
    let scratch = Scratch::new();
    scratch.run("generate 1100x600 -o in.pbm").bytes();
    let points = Vec::from_iter((0..60).map(|n| [n * 523 % 1100, n * 211 % 600]));
    scratch.write("sites.csv", String::from_iter(points.iter().map(|[x, y]| format!("{x},{y}\n"))));
    for options in [
        "",
        "--radius 9 --shape disc --fraction --edge wrap",
        "--radius 4 --inner-radius 2 --edge mirror",
    ] {
        let grid = scratch.run(&format!("count in.pbm {options} --to csv")).text();
        let grid = Vec::from_iter(grid.lines().map(|row| Vec::from_iter(row.split(','))));
        let expected =
            Vec::from_iter(points.iter().map(|&[x, y]| grid[y][x].parse::<f32>().unwrap()));
        let from_file = scratch.run(&format!("count in.pbm {options} --at sites.csv"));
        let piped =
            scratch.pipe(&format!("count - {options} --at sites.csv"), scratch.read("in.pbm"));
        for table in [from_file.text(), piped.text()] {
            let values = table
                .lines()
                .skip(1)
                .map(|row| row.rsplit(',').next().unwrap().parse::<f32>().unwrap());
            assert_eq!(Vec::from_iter(values), expected, "{options}");
        }
    }
}

#[test]
fn a_list_under_a_cell_size_is_in_the_points_units() {
    let scratch = Scratch::new();
    scratch.write("trees.csv", "x,y\n500200,10\n500202.5,10\n500200,12.5\n500202.5,12.5\n");
    let list = scratch.run("squares trees.csv --cell 2.5 --list -").text();
    assert!(list.lines().any(|line| line == "500200,10"), "{list}");
}
