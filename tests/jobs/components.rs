//! Connected components and the rules on them, against a flood fill of the whole board.

use bitsweep::{
    Array, Board, Chunk, Component, ComponentValue, Connectivity, Edge, Extent, Generator, Heatmap,
    Input, Output, Reduce, Sweep, Window,
};
use proptest::prelude::*;
use proptest::sample::select;

use crate::common::Scratch;
use crate::{engines, for_all, placements};

const SET: u8 = 1;
const NODATA: u8 = 2;

/// Cells of 0, `SET` and `NODATA`, and how they touch.
#[derive(Debug, Clone)]
struct Model {
    width: usize,
    cells: Vec<u8>,
    connectivity: Connectivity,
    edge: Edge,
}

impl Model {
    fn drawn(width: usize, height: usize, is_set: impl Fn(usize, usize) -> bool) -> Self {
        let cells =
            (0..width * height).map(|cell| u8::from(is_set(cell % width, cell / width))).collect();
        Self { width, cells, connectivity: Connectivity::Eight, edge: Edge::Zero }
    }

    fn height(&self) -> usize {
        self.cells.len() / self.width
    }

    fn array(&self) -> Array<'_> {
        let array = Array::new(self.width, self.height(), &self.cells).unwrap();
        if self.cells.contains(&NODATA) { array.nodata(NODATA) } else { array }
    }

    fn sweep(&self, sweep: Sweep) -> Sweep {
        sweep.connectivity(self.connectivity).edge(self.edge)
    }

    /// Returns a cell and its neighbours, with `None` for those beyond the edge.
    fn around(&self, cell: usize, has_corners: bool) -> impl Iterator<Item = Option<usize>> {
        let along = |position: usize, offset: isize, length: usize, wraps: bool| {
            let moved = position as isize + offset;
            let wrapped = moved.rem_euclid(length as isize);
            (wraps || moved == wrapped).then_some(wrapped as usize)
        };
        let offsets = (0..9).map(|n| (n % 3 - 1, n / 3 - 1));
        offsets.filter(move |&(dx, dy)| has_corners || dx * dy == 0).map(move |(dx, dy)| {
            let x = along(cell % self.width, dx, self.width, self.edge != Edge::Zero)?;
            let y = along(cell / self.width, dy, self.height(), self.edge == Edge::Wrap)?;
            Some(y * self.width + x)
        })
    }

    /// Returns the cells of each component, in the order of their first cells.
    fn groups(&self, has_corners: bool, is_in: impl Fn(usize) -> bool) -> Vec<Vec<usize>> {
        let mut unseen = Vec::from_iter((0..self.cells.len()).map(is_in));
        let mut groups = Vec::new();
        for first in 0..unseen.len() {
            let mut group = Vec::new();
            let mut stack = vec![first];
            while let Some(cell) = stack.pop() {
                if std::mem::take(&mut unseen[cell]) {
                    group.push(cell);
                    stack.extend(self.around(cell, has_corners).flatten());
                }
            }
            groups.extend((!group.is_empty()).then_some(group));
        }
        groups
    }

    fn is_blank(&self, cell: usize) -> bool {
        self.cells[cell] == 0
            && self.around(cell, true).flatten().all(|near| self.cells[near] != SET)
    }

    fn components(&self, openings: bool) -> Vec<Vec<usize>> {
        let is_in = |cell| if openings { self.is_blank(cell) } else { self.cells[cell] == SET };
        self.groups(self.connectivity == Connectivity::Eight, is_in)
    }

    fn grid(&self, groups: &[Vec<usize>], value: ComponentValue) -> Vec<u32> {
        let mut grid = vec![0; self.cells.len()];
        for (group, label) in groups.iter().zip(1..) {
            let value = if value == ComponentValue::Label { label } else { group.len() as u32 };
            group.iter().for_each(|&cell| grid[cell] = value);
        }
        grid
    }

    fn filtered(&self, rule: &str) -> Self {
        let has_corners = self.connectivity == Connectivity::Eight;
        let below = rule.split_once(':').map_or(usize::MAX, |(_, cells)| cells.parse().unwrap());
        let mut cells = self.cells.clone();
        let is_near = |cell, has_corners, value| {
            self.around(cell, has_corners).any(|near| near.map(|near| self.cells[near]) == value)
        };
        if rule.starts_with("sieve") {
            let small = self.components(false).into_iter().filter(|group| group.len() < below);
            small.flatten().for_each(|cell| cells[cell] = 0);
        } else if rule.starts_with("fill") {
            let leaks = |&cell: &usize| {
                is_near(cell, !has_corners, None) || is_near(cell, !has_corners, Some(NODATA))
            };
            let empty = self.groups(!has_corners, |cell| self.cells[cell] == 0).into_iter();
            let holes = empty.filter(|group| group.len() < below && !group.iter().any(leaks));
            holes.flatten().for_each(|cell| cells[cell] = SET);
        } else {
            for (cell, value) in cells.iter_mut().enumerate().filter(|(_, value)| **value != NODATA)
            {
                *value = match rule {
                    "outline" => *value == SET && is_near(cell, true, Some(0)),
                    _ => is_near(cell, true, Some(SET)),
                }
                .into();
            }
        }
        Self { cells, ..self.clone() }
    }

    /// Checks the totals of one pass, and the labels, sizes, list and totals of two.
    fn check(&self, openings: bool, place: impl Fn(Sweep) -> Sweep) {
        let sweep = if openings { Sweep::openings() } else { Sweep::components() };
        let sweep = place(self.sweep(sweep)).stats(true);
        let groups = self.components(openings);
        let stats = sweep.run(self.array(), []).unwrap().component_stats.unwrap();
        let largest = groups.iter().map(Vec::len).max().unwrap_or(0);
        let mut sizes = vec![0; largest.checked_ilog2().map_or(0, |class| class as usize + 1)];
        groups.iter().for_each(|group| sizes[group.len().ilog2() as usize] += 1);
        let set = self.cells.iter().filter(|&&cell| cell == SET).count();
        let expected = [groups.len(), largest, set].map(|number| number as u64);
        assert_eq!([stats.components, stats.largest, stats.set], expected);
        assert_eq!(stats.sizes, sizes);
        let needs_click = |&cell: &usize| {
            self.cells[cell] == 0
                && !self.around(cell, true).flatten().any(|near| self.is_blank(near))
        };
        let is_game = openings && self.connectivity == Connectivity::Eight;
        let clicks = || groups.len() + (0..self.cells.len()).filter(needs_click).count();
        assert_eq!(stats.three_bv, is_game.then(|| clicks() as u64));

        for &value in ComponentValue::ALL {
            let grid = sweep.clone().value(value).grid::<u32>(self.array()).unwrap();
            assert!(grid.values() == self.grid(&groups, value), "the grid of {value}s differs");
        }
        let mut list = Vec::new();
        let output = Output::components(|some| list.extend_from_slice(some));
        assert_eq!(sweep.run(self.array(), [output]).unwrap().component_stats, Some(stats));
        self.check_list(&list, &groups);
    }

    fn check_list(&self, list: &[Component], groups: &[Vec<usize>]) {
        assert_eq!(list.len(), groups.len());
        for ((component, group), label) in list.iter().zip(groups).zip(1..) {
            let columns = || group.iter().map(|cell| (cell % self.width) as i64);
            let rows = || group.iter().map(|cell| (cell / self.width) as i64);
            assert_eq!((component.label, component.cells), (label, group.len() as u64));
            assert_eq!(component.min.map(Some), [columns().min(), rows().min()]);
            assert_eq!(component.max.map(Some), [columns().max(), rows().max()]);
        }
    }
}

fn models() -> impl Strategy<Value = Model> {
    let sizes = prop_oneof![5 => (1..140_usize, 1..40_usize), 1 => (4090..4200_usize, 1..7_usize)];
    let kinds = (select(Connectivity::ALL), select(vec![Edge::Zero, Edge::Wrap, Edge::WrapX]));
    let densities = (select(vec![0.05, 0.15, 0.4, 0.6, 0.85]), select(vec![0.0, 0.0, 0.04]));
    (sizes, kinds, densities, any::<u64>()).prop_map(
        |((width, height), (connectivity, edge), (density, nodata), seed)| {
            let board = |density, seed| {
                let generator = Generator::new(width as u64, height as u64).unwrap();
                generator.density(density).unwrap().seed(seed).board().unwrap()
            };
            let (set, missing) = (board(density, seed), board(nodata, !seed));
            let value = |(x, y)| if missing.get(x, y) { NODATA } else { set.get(x, y).into() };
            let cells =
                (0..width * height).map(|cell| value((cell % width, cell / width))).collect();
            Model { width, cells, connectivity, edge }
        },
    )
}

/// A small budget cuts the board into thin bands.
fn budgets() -> impl Strategy<Value = u64> {
    select(vec![1, 4000, 30_000, 1 << 30])
}

#[test]
fn every_result_equals_a_flood_fill() {
    let cases = (models(), any::<bool>(), budgets(), select(placements()));
    for_all(150, cases, |(model, openings, budget, place)| {
        // The halo of openings needs more than a byte.
        let budget = if openings { budget.max(30_000) } else { budget };
        model.check(openings, |sweep| place(sweep).memory(budget).verify(true));
    });
}

#[test]
fn hard_shapes_cross_every_seam_on_every_engine() {
    let (width, height) = (4301_usize, 271_usize);
    let spiral = |x: usize, y: usize| {
        let ring = x.min(y).min(width - 1 - x).min(height - 1 - y);
        // Each ring is cut once, and linked there to the next one inside.
        let is_at_link = y == x + 1 && x == ring;
        ring.is_multiple_of(2) != is_at_link
    };
    let shapes = [
        ("spiral", Model::drawn(width, height, spiral), 1),
        ("comb", Model::drawn(width, height, |x, y| x % 2 == 0 || y == height - 1), 1),
        (
            "checkerboard",
            Model::drawn(width, height, |x, y| (x + y) % 2 == 0),
            (width * height).div_ceil(2),
        ),
        ("full", Model::drawn(width, height, |_, _| true), 1),
        (
            "serpentine",
            Model::drawn(width, height, |x, y| y % 2 == 0 || x == (y / 2 % 2) * (width - 1)),
            1,
        ),
    ];
    for (name, model, by_sides) in shapes {
        for (connectivity, count) in [(Connectivity::Four, by_sides), (Connectivity::Eight, 1)] {
            let model = Model { connectivity, ..model.clone() };
            assert_eq!(model.components(false).len(), count, "{name}");
            placements().into_iter().take(2).for_each(|place| model.check(false, place));
        }
    }
}

#[test]
fn rules_on_components_mix_with_the_others() {
    let rule = select(vec!["sieve:1", "sieve:2", "sieve:9", "fill", "fill:3", "outline", "dilate"]);
    let cases = (models(), prop::collection::vec(rule, 1..4), 0..3_u64, select(placements()));
    for_all(
        150,
        (cases, select(vec![200_000, 1 << 30])),
        |((model, rules, steps, place), budget)| {
            let expected = (0..steps)
                .flat_map(|_| &rules)
                .fold(model.clone(), |model, rule| model.filtered(rule));
            let parsed = rules.iter().map(|rule| rule.parse().unwrap());
            let sweep = place(model.sweep(Sweep::filter(Window::default(), parsed, steps)));
            let grid = sweep.memory(budget).verify(true).grid::<u8>(model.array()).unwrap();
            assert!(grid.values().iter().map(|&cell| cell.min(NODATA)).eq(expected.cells));
        },
    );
}

#[test]
fn a_region_is_a_board_for_components_and_a_view_for_a_filter() {
    for_all(40, (models(), any::<[usize; 4]>(), select(placements())), |(model, cuts, place)| {
        let (x, y) = (cuts[0] % model.width, cuts[1] % model.height());
        let (width, height) = (1 + cuts[2] % (model.width - x), 1 + cuts[3] % (model.height() - y));
        let region = Extent::new(x as i64, y as i64, width as u64, height as u64);
        let crop = |whole: &Model| {
            let rows = whole.cells.chunks(whole.width).skip(y).take(height);
            let cells = rows.flat_map(|row| &row[x..x + width]).copied().collect();
            Model { width, cells, ..whole.clone() }
        };
        let cropped = crop(&model);
        let groups = cropped.components(true);
        let sweep = place(model.sweep(Sweep::openings())).region(region);
        assert_eq!(sweep.run(model.array(), []).unwrap().components, Some(groups.len() as u64));
        let labels = sweep.grid::<u32>(model.array()).unwrap();
        assert_eq!(labels.values(), cropped.grid(&groups, ComponentValue::Label));

        let sieve = model.sweep(Sweep::filter(Window::default(), ["sieve:6".parse().unwrap()], 1));
        let grid = sieve.region(region).grid::<u8>(model.array()).unwrap();
        assert!(
            grid.values()
                .iter()
                .map(|&cell| cell.min(NODATA))
                .eq(crop(&model.filtered("sieve:6")).cells)
        );
    });
}

#[test]
fn chunks_join_into_the_same_labels() {
    for_all(60, (models(), 1..70_usize, 1..20_usize), |(model, across, down)| {
        let (width, height) = (model.width, model.height());
        let mut places = Vec::new();
        for y in (0..height).step_by(down) {
            places.extend((0..width).step_by(across * width.div_ceil(200)).map(|x| (x, y)));
        }
        let chunk = |&(x, y): &(usize, usize)| {
            let size = [(across * width.div_ceil(200)).min(width - x), down.min(height - y)];
            let own = Extent::new(x as i64, y as i64, size[0] as u64, size[1] as u64);
            Chunk { input: model.array().into(), corner: [0, 0], own }
        };
        let layout = model.sweep(Sweep::components()).layout(&model.array().into()).unwrap();
        let groups = model.components(false);
        let expected = model.grid(&groups, ComponentValue::Label);
        let mut list = Vec::new();
        for is_listed in [false, true] {
            let whole = layout.in_chunks(is_listed).unwrap();
            let borders =
                Vec::from_iter(places.iter().map(|place| whole.border(chunk(place)).unwrap()));
            let (labels, stats) = whole.join(&borders).unwrap();
            assert_eq!(stats.unwrap().components, groups.len() as u64);
            assert!(whole.join(&borders[1..]).is_err());
            for (place @ &(x, y), labels) in places.iter().zip(&labels) {
                if is_listed {
                    list.extend(whole.list(chunk(place), labels).unwrap());
                    continue;
                }
                let own = chunk(place).own;
                let mut values = vec![0_u32; (own.width * own.height) as usize];
                whole.fill(chunk(place), labels, &mut values).unwrap();
                for (row, y) in values.chunks(own.width as usize).zip(y..) {
                    assert_eq!(row, &expected[y * width + x..][..row.len()]);
                }
            }
        }
        list.sort_by_key(|component| component.label);
        model.check_list(&list, &groups);
    });
}

#[test]
fn blocks_show_sizes_while_the_grid_holds_labels() {
    for_all(30, (models(), 1..50_usize, budgets()), |(model, side, budget)| {
        let groups = model.components(false);
        let sizes = model.grid(&groups, ComponentValue::Size);
        let sweep = model.sweep(Sweep::components()).memory(budget);
        let layout = sweep.layout(&model.array().into()).unwrap();
        let across = model.width.div_ceil(side);
        let mut expected = vec![[0; 3]; across * model.height().div_ceil(side)];
        for (cell, &size) in
            sizes.iter().enumerate().filter(|&(cell, _)| model.cells[cell] != NODATA)
        {
            let [sum, cells, max] =
                &mut expected[cell / model.width / side * across + cell % model.width / side];
            (*sum, *cells, *max) = (*sum + u64::from(size), *cells + 1, u64::from(size).max(*max));
        }
        let mut sums = vec![[0; 3]; expected.len()];
        let mut cells = vec![0.0; sizes.len()];
        let mut labels = Vec::new();
        let outputs = [
            layout.summed([side as u64; 2], &mut sums),
            layout.reduced([1, 1], Reduce::Max, &mut cells).unwrap().style(&Heatmap::new()),
            Output::rows(|rows| match rows.values {
                bitsweep::Values::U32(values) => labels.extend_from_slice(values),
                other => panic!("{other:?}"),
            }),
        ];
        sweep.run(model.array(), outputs).unwrap();
        assert_eq!(sums, expected);
        assert_eq!(labels, model.grid(&groups, ComponentValue::Label));
        for ((shown, size), cell) in cells.into_iter().zip(sizes).zip(&model.cells) {
            assert!(if *cell == NODATA { shown.is_nan() } else { shown == size as f32 });
        }
    });
}

#[test]
fn expert_boards_have_the_known_mean_3bv() {
    let sweep = Sweep::openings().stats(true);
    let clicks = |seed| {
        let board = Generator::new(30, 16).unwrap().mines(99).unwrap().seed(seed).board().unwrap();
        sweep.run(Input::from(board), []).unwrap().component_stats.unwrap().three_bv.unwrap()
    };
    // One board's 3BV has a standard deviation of about 20, so this mean's is about 0.3.
    let mean = (0..4000).map(clicks).sum::<u64>() as f64 / 4000.0;
    assert!((mean - 173.6).abs() < 1.0, "{mean}");
}

#[test]
fn a_torus_at_the_percolation_threshold_has_the_known_density_of_components() {
    let board = Generator::new(6000, 6000).unwrap().density(0.592_746).unwrap();
    let sweep = Sweep::components().connectivity(Connectivity::Four).edge(Edge::Wrap);
    let per_cell = sweep.run(&board, []).unwrap().components.unwrap() as f64 / 36e6;
    assert!((per_cell - 0.027_598).abs() < 1e-4, "{per_cell}");
}

#[test]
fn the_command_prints_labels_lists_and_totals() {
    let scratch = Scratch::new();
    let board = "**..*\n*..*.\n....*\n";
    for engine in engines() {
        let run = |args: &str| scratch.pipe(&format!("components - {engine} {args}"), board);
        assert_eq!(run("").text(), "2\n");
        assert_eq!(run("--connectivity 4").text(), "4\n");
        assert_eq!(run("--edge wrap-x").text(), "1\n");
        assert_eq!(run("--to csv").text(), "1,1,0,0,2\n1,0,0,2,0\n0,0,0,0,2\n");
        assert_eq!(run("--to csv --value size --region 1,0,4,2").text(), "1,0,0,2\n0,0,2,0\n");
        let header = "label,cells,x_min,y_min,x_max,y_max\n";
        assert_eq!(run("--list -").text(), format!("{header}1,3,0,0,1,1\n2,3,3,0,4,2\n"));
        assert_eq!(run("--list - --region 3,1,2,2").text(), format!("{header}1,2,3,1,4,2\n"));
        let stats = run("--connectivity 4 --stats=json").json();
        assert_eq!((&stats["largest"], &stats["sizes"]), (&3.into(), &[3, 1].into()));
        assert_eq!(run("--openings --stats=json").json()["3bv"], 9);
    }
    let points = scratch.pipe("components - --list -", "x,y\n-7,100\n-6,101\n3,100\n").text();
    assert!(points.ends_with("1,2,-7,100,-6,101\n2,1,3,100,3,100\n"), "{points}");
    assert_eq!(scratch.pipe("components -", "[]").text(), "0\n");
    scratch.pipe("components - --edge mirror", board).fails_with(&["zero, wrap or wrap-x"]);
    scratch.pipe("components - -o labels.png", board).fails_with(&["labels above 65,535"]);
    scratch.pipe("filter - --rule sieve", board).fails_with(&["sieve:N"]);
    scratch.pipe("filter - --rule sieve:5ha", board).fails_with(&["no position on the Earth"]);
}

#[test]
fn areas_are_on_the_ground() {
    let list = |map: Array<'_>| {
        let mut areas = Vec::new();
        let output =
            Output::components(|some| areas.extend(some.iter().map(|one| one.area.unwrap())));
        Sweep::components().run(map, [output]).unwrap();
        areas
    };
    let sieved = |map: Array<'_>, rule: &str| {
        let sweep = Sweep::filter(Window::default(), [rule.parse().unwrap()], 1);
        sweep.grid::<u8>(map).unwrap().into_values()
    };
    let column = Array::new(1, 7, &[1, 0, 1, 1, 0, 0, 1]).unwrap();
    let utm = r#"PROJCS["UTM zone 10N",UNIT["metre",1],AUTHORITY["EPSG","32610"]]"#;
    let projected = column.position([5e5, 30.000_000_000_1, 0.0, 4e6, 0.0, -29.999_999_999_8], utm);
    assert_eq!(Vec::from_iter(list(projected).into_iter().map(f64::round)), [900.0, 1800.0, 900.0]);
    assert_eq!(sieved(projected, "sieve:0.18ha"), [0, 0, 1, 1, 0, 0, 0]);
    assert_eq!(sieved(projected, "sieve:1801m2"), [0; 7]);

    // A cell of one degree covers 6,216 km² at 60°, and 7,295 km² at 54°.
    let degrees = r#"GEOGCS["WGS 84",UNIT["degree",0.0174532925199433],AUTHORITY["EPSG","4326"]]"#;
    let geographic = column.position([10.0, 1.0, 0.0, 60.5, 0.0, -1.0], degrees);
    let areas = list(geographic);
    assert!(
        (areas[0] / 6216e6 - 1.0).abs() < 0.005 && (areas[2] / 7295e6 - 1.0).abs() < 0.005,
        "{areas:?}"
    );
    assert_eq!(sieved(geographic, "sieve:7000km2"), [0, 0, 1, 1, 0, 0, 1]);
}

#[test]
fn a_pattern_without_bounds_takes_rules_on_components() {
    let scratch = Scratch::new();
    // The ring grows past its box, its hole is filled, and the lone cell's patch is too small.
    let rle = "x = 12, y = 5\n5o6bo$o3bo$o3bo$o3bo$5o!";
    let run = scratch.pipe("filter - --rule dilate --rule fill --rule sieve:10 --to pbm", rle);
    let board = Sweep::cells()
        .board(Input::from_reader(&run.bytes()[..], "", &Default::default()).unwrap());
    assert_eq!(board.unwrap(), Board::from_rows(&[[true; 7]; 7]).unwrap());
}
