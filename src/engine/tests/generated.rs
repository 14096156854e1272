//! Boards that an engine draws itself.

use super::*;
use crate::generate::count_rows;
use crate::grid::{Edge, Extent};
use crate::{Generator, Pattern};

#[derive(Debug, Clone)]
struct Case {
    plan: Plan,
    generator: Generator,
    area: Extent,
    rows: std::ops::Range<u64>,
}

/// Every spacing of knots from 1 on, one tile and several, and a board too tall for 32 bits.
fn generators() -> impl Strategy<Value = Generator> {
    let size = prop_oneof![
        4 => (around(&[2, 32, 128, 512, 1100]), around(&[2, 9, 70])).prop_map(|(width, height)| (width as u64, height as u64)),
        3 => select(vec![(5000, 3), (16_385, 5), (50_000, 4), (300_000, 2)]),
        1 => select(vec![(700, 1 << 20), (600, 1 << 36), (1500, 1 << 44)]),
    ];
    let density = select(vec![0.0, 1e-3, 0.2, 0.5, 0.7, 1.0]);
    (size, density, select(Pattern::ALL), any::<u64>()).prop_map(
        |((width, height), density, pattern, seed)| {
            let generator = Generator::new(width, height)
                .unwrap()
                .pattern(pattern)
                .seed(seed)
                .inverted(seed % 5 == 0);
            match seed % 3 == 0 && height < 100 {
                true => generator.mines(((width * height) as f64 * density) as u64).unwrap(),
                false => generator.density(density).unwrap(),
            }
        },
    )
}

fn cases(generators: impl Strategy<Value = Generator>) -> impl Strategy<Value = Case> {
    let windows = (footprints(select(vec![1, 1, 1, 2, 9, 70])), measures())
        .prop_map(|(footprint, measure)| counting(&[vec![footprint]], measure, 0));
    let plans = wanting(
        prop_oneof![1 => without_windows(), 2 => windows],
        vec![None, None, Some(Mask::Set)],
    );
    (plans, generators, select(Edge::ALL), any::<[bool; 2]>(), any::<[u64; 4]>()).prop_map(
        |(plan, generator, edge, [cells, is_whole], cuts)| {
            let (width, height) = (generator.size().0 as u64, generator.size().1);
            let (x, y) =
                if is_whole && height < 100 { (0, 0) } else { (cuts[0] % width, cuts[1] % height) };
            let width = if is_whole { width - x } else { 1 + cuts[2] % (width - x) };
            let height = (height - y).min(80);
            let edge = if plan.stages == [Stage::Corners] { Edge::Zero } else { edge };
            let plan = Plan { edge, wants: Wants { cells, ..plan.wants }, ..plan };
            Case {
                plan,
                generator,
                area: Extent::new(x as i64, y as i64, width, height),
                rows: cuts[3] % 2 * (height / 3)..height,
            }
        },
    )
}

fn run(case: &Case, engine: &mut dyn Engine) -> Result<Outcome> {
    let recipe = Generated { sampler: case.generator.sampler(count_rows)?, area: case.area };
    let (width, height) = (case.area.width as usize, (case.rows.end - case.rows.start) as usize);
    outcome(
        engine,
        &case.plan,
        &Band { top: case.rows.start, width, height, source: Source::Generator(&recipe) },
    )
}

#[test]
fn the_cpu_counts_what_it_draws() {
    agree(100, cases(generators()), cpus(), run);
}

#[test]
fn a_gpu_draws_the_very_same_board() {
    let Some(device) = Device::for_test() else { return };
    agree(200, cases(generators()), gpus(&device), run);
}

#[test]
fn every_generator_pipeline_draws_the_same_board() {
    let Some(device) = Device::for_test() else { return };
    let case = |number: u32| {
        let [is_squares, is_clustered, is_exact, is_shifted] =
            [1, 2, 4, 8].map(|bit| number & bit != 0);
        let pattern = if is_clustered { Pattern::Clustered } else { Pattern::Uniform };
        let generator = Generator::new(2000, 40).unwrap().pattern(pattern);
        let stage = if is_squares { Stage::Corners } else { Stage::Cells };
        let wants = Wants { values: true, ..Wants::default() };
        Case {
            plan: Plan { wants, ..Plan::of(stage, crate::ValueType::U8) },
            generator: if is_exact { generator.mines(40_000).unwrap() } else { generator },
            area: Extent::new(if is_shifted { 613 } else { 640 }, 0, 1360, 40),
            rows: 0..40,
        }
    };
    agree_on_all((0..16).map(case), gpus(&device), run);
    device.assert_has_run(&[Shader::UniformToBuffer, Shader::UniformToTexture]);
    device.assert_has_run(&[Shader::ClusteredToBuffer, Shader::ClusteredToTexture]);
}

/// A generated board, some of whose rows take steps and are then summed.
#[derive(Debug, Clone)]
struct SteppedCase {
    drawn: Case,
    steps: Steps,
    wants_board: bool,
}

fn stepped_cases(
    generators: impl Strategy<Value = Generator>,
) -> impl Strategy<Value = SteppedCase> {
    let rules = select(vec!["B3/S23", "B3/S23", "majority", "open"]);
    let (radii, times) = (select(vec![1, 1, 1, 3]), select(vec![1, 2, 20]));
    (cases(generators), rules, radii, times, any::<bool>()).prop_map(
        |(drawn, rule, radius, times, wants_board)| {
            let footprint = Footprint::new(Shape::Box, radius, false);
            let steps =
                Steps::new(&[rule.parse().unwrap()], footprint, times, drawn.plan.edge).unwrap();
            let wants = Wants { blocks: drawn.plan.wants.blocks, ..Wants::default() };
            let plan = Plan { wants, stats: true, ..Plan::of(Stage::Cells, crate::ValueType::U8) };
            SteppedCase { drawn: Case { plan, ..drawn }, steps, wants_board }
        },
    )
}

fn run_stepped(case: &SteppedCase, engine: &mut dyn Engine) -> Result<Outcome> {
    let SteppedCase { drawn: Case { plan, generator, area, rows }, steps, wants_board } = case;
    let recipe = Generated { sampler: generator.sampler(count_rows)?, area: *area };
    // A band of a whole board that wraps has rows from its other end.
    let wraps = steps.edge == Edge::Wrap && area.height == generator.size().1.into();
    let beyond = if wraps { steps.reach(steps.len()).rows } else { 0 };
    let filtering = Filtering {
        steps,
        start: Start::Generator(&recipe, -(beyond as i64)..rows.end as i64 + beyond as i64),
        kept: beyond + rows.start as usize..beyond + rows.end as usize,
        progress: &Progress::default(),
        sums: Some(WantedSums { plan, top: rows.start }),
        wants_board: *wants_board,
    };
    let mut board = BitRows::default();
    let sums = match engine.filter(&filtering, &mut board)? {
        Some(sums) => sums,
        None => {
            let bits = Bits { boards: &[board.view()], valid: None, points: None };
            engine.run(plan, &Band::of_bits(rows.start, bits), Grids::default())?
        }
    };
    let cells = if *wants_board { listed(&board) } else { Vec::new() };
    Ok(Outcome { marks: [Vec::new(), cells], sums, ..Outcome::default() })
}

#[test]
fn a_gpu_draws_steps_and_sums_a_board() {
    let Some(device) = Device::for_test() else { return };
    let narrow = || generators().prop_filter("narrow", |generator| generator.size().0 < 6000);
    agree(80, stepped_cases(narrow()), gpus(&device), run_stepped);
    let short = narrow().prop_filter("short", |generator| generator.size().1 < 100);
    agree(30, stepped_cases(short), gpus(&device.limited(16 << 10, 1024, 1024)), run_stepped);
}

#[test]
fn a_board_that_is_drawn_stepped_and_summed_never_crosses_the_bus() {
    let Some(device) = Device::for_test() else { return };
    let footprint = Footprint::new(Shape::Box, 1, false);
    let case = SteppedCase {
        drawn: Case {
            plan: Plan { stats: true, ..Plan::of(Stage::Cells, crate::ValueType::U8) },
            generator: Generator::new(65_536, 200).unwrap(),
            area: Extent::new(0, 0, 65_536, 200),
            rows: 0..200,
        },
        steps: Steps::new(&["B3/S23".parse().unwrap()], footprint, 40, Edge::Zero).unwrap(),
        wants_board: false,
    };
    let mut gpu = Gpu::new(device, Kernel::Packed);
    let expected = run_stepped(&case, &mut Cpu::best()).unwrap().sums;
    assert_eq!(run_stepped(&case, &mut gpu).unwrap().sums, expected);
    let BusBytes { up, back } = gpu.take_bus_bytes();
    assert!(up + back < 65_536 * 200 / 8 / 100, "{up}, {back}");
}

#[test]
fn small_tiles_carry_their_rows_on() {
    let Some(device) = Device::for_test() else { return };
    let small = |generator: &Generator| generator.size().0 < 6000 && generator.size().1 < 100;
    agree(
        60,
        cases(generators().prop_filter("small", small)),
        gpus(&device.limited(256 << 10, 8, 5)),
        run,
    );
}

#[test]
fn only_a_recipe_goes_up_and_only_totals_come_back() {
    let Some(device) = Device::for_test() else { return };
    for (stage, pattern) in [
        (Plan::counting(crate::Window::default()), Pattern::Uniform),
        (Plan::of(Stage::Corners, crate::ValueType::U8), Pattern::Clustered),
    ] {
        let generator = Generator::new(65_536, 1024).unwrap().pattern(pattern);
        let case = Case {
            plan: Plan { stats: true, ..stage },
            generator,
            area: Extent::new(0, 0, 65_536, 1024),
            rows: 0..1024,
        };
        let mut gpu = Gpu::new(Arc::clone(&device), Kernel::Packed);
        assert_eq!(run(&case, &mut gpu).unwrap().sums, run(&case, &mut Cpu::best()).unwrap().sums);
        let BusBytes { up, back } = gpu.take_bus_bytes();
        assert!(up > 0 && back > 0 && up + back < 65_536 * 1024 / 8 / 100, "{up}, {back}");
    }
}
