//! Boards that an engine generates itself.

use super::*;
use crate::generate::count_rows;
use crate::grid::{Edge, Extent};
use crate::{Generator, Pattern};

#[derive(Debug, Clone)]
struct GeneratedCase {
    plan: Plan,
    generator: Generator,
    area: Extent,
    rows: std::ops::Range<u64>,
}

/// Covers every spacing of the noise's knots, one tile and several, and heights beyond 32 bits.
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

fn cases(generators: impl Strategy<Value = Generator>) -> impl Strategy<Value = GeneratedCase> {
    let plans = prop_oneof![1 => without_windows(), 2 => windows(select(vec![1, 1, 1, 2, 9, 70]))];
    let plans = with_random_outputs(plans, vec![None, None, Some(ResultMask::Set)]);
    (plans, generators, select(Edge::ALL), any::<[bool; 2]>(), any::<[u64; 4]>()).prop_map(
        |(plan, generator, edge, [cells, is_whole], cuts)| {
            let (width, height) = (generator.size().0 as u64, generator.size().1);
            let (x, y) =
                if is_whole && height < 100 { (0, 0) } else { (cuts[0] % width, cuts[1] % height) };
            let width = if is_whole { width - x } else { 1 + cuts[2] % (width - x) };
            let height = (height - y).min(80);
            let edge = if plan.stages == [Stage::Squares] { Edge::Zero } else { edge };
            let plan = Plan { edge, requested: Requested { cells, ..plan.requested }, ..plan };
            GeneratedCase {
                plan,
                generator,
                area: Extent::new(x as i64, y as i64, width, height),
                rows: cuts[3] % 2 * (height / 3)..height,
            }
        },
    )
}

/// Requests only the totals, of the whole board.
fn totals_case(plan: Plan, generator: Generator) -> GeneratedCase {
    let (width, height) = generator.size();
    let area = Extent::new(0, 0, width as u64, height);
    GeneratedCase { plan: Plan { stats: true, ..plan }, generator, area, rows: 0..height }
}

fn run(case: &GeneratedCase, engine: &mut dyn Engine) -> Result<EngineOutput> {
    let generated = GeneratedArea { sampler: case.generator.sampler(count_rows)?, area: case.area };
    let (width, height) = (case.area.width as usize, (case.rows.end - case.rows.start) as usize);
    let band =
        Band { top: case.rows.start, width, height, source: CellSource::Generator(&generated) };
    run_band(engine, &case.plan, &band)
}

#[test]
fn the_cpu_matches_the_reference_on_generated_boards() {
    agree(100, cases(generators()), cpus(), run);
}

#[test]
fn a_gpu_generates_the_same_board() {
    let Some(device) = Device::for_test() else { return };
    agree(200, cases(generators()), gpus(&device), run);
}

#[test]
fn every_generator_pipeline_matches_the_reference() {
    let Some(device) = Device::for_test() else { return };
    let case = |number: u32| {
        let [is_squares, is_clustered, is_exact, is_shifted] =
            [1, 2, 4, 8].map(|bit| number & bit != 0);
        let pattern = if is_clustered { Pattern::Clustered } else { Pattern::Uniform };
        let generator = Generator::new(2000, 40).unwrap().pattern(pattern);
        let stage = if is_squares { Stage::Squares } else { Stage::Cells };
        GeneratedCase {
            plan: Plan { requested: values_only(), ..byte_plan(stage) },
            generator: if is_exact { generator.mines(40_000).unwrap() } else { generator },
            area: Extent::new(if is_shifted { 613 } else { 640 }, 0, 1360, 40),
            rows: 0..40,
        }
    };
    agree_on_all((0..16).map(case), gpus(&device), run);
    device.compute.assert_all_pipelines_used(&[Shader::UniformToBuffer, Shader::UniformToTexture]);
    device
        .compute
        .assert_all_pipelines_used(&[Shader::ClusteredToBuffer, Shader::ClusteredToTexture]);
}

/// A generated board, some of whose rows are filtered and then summed.
#[derive(Debug, Clone)]
struct SteppedCase {
    board: GeneratedCase,
    steps: Steps,
    needs_board: bool,
}

fn stepped_cases(
    generators: impl Strategy<Value = Generator>,
) -> impl Strategy<Value = SteppedCase> {
    let rules = select(vec!["B3/S23", "B3/S23", "majority", "open"]);
    let radii = select(vec![1, 1, 1, 3]);
    let times = select(vec![1, 2, 20]);
    (cases(generators), rules, radii, times, any::<bool>()).prop_map(
        |(board, rule, radius, times, needs_board)| {
            let footprint = Footprint::new(Shape::Box, radius, false);
            let steps =
                Steps::new(&[rule.parse().unwrap()], footprint, times, board.plan.edge).unwrap();
            let requested =
                Requested { blocks: board.plan.requested.blocks, ..Requested::default() };
            let plan = Plan { requested, stats: true, ..byte_plan(Stage::Cells) };
            SteppedCase { board: GeneratedCase { plan, ..board }, steps, needs_board }
        },
    )
}

fn run_stepped(case: &SteppedCase, engine: &mut dyn Engine) -> Result<EngineOutput> {
    let SteppedCase { board: GeneratedCase { plan, generator, area, rows }, steps, needs_board } =
        case;
    let generated = GeneratedArea { sampler: generator.sampler(count_rows)?, area: *area };
    // If a whole board wraps, the band's halo comes from the opposite edge.
    let wraps = steps.edge == Edge::Wrap && area.height == generator.size().1.into();
    let halo_rows = if wraps { steps.reach(steps.len()).rows } else { 0 };
    let filtering = FilterTask {
        steps,
        start: InitialBoard::Generator(
            &generated,
            -(halo_rows as i64)..rows.end as i64 + halo_rows as i64,
        ),
        kept: halo_rows + rows.start as usize..halo_rows + rows.end as usize,
        progress: &Progress::default(),
        sums: Some(RequestedSums { plan, top: rows.start }),
        needs_board: *needs_board,
    };
    let mut board = BitRows::default();
    let sums = match engine.filter(&filtering, &mut board)? {
        Some(sums) => sums,
        None => {
            let bits = BandBits { boards: &[board.view()], valid: None, points: None };
            engine.run(plan, &Band::of_bits(rows.start, bits), GridBuffers::default())?
        }
    };
    let cells = if *needs_board { set_columns(&board) } else { Vec::new() };
    Ok(EngineOutput { bit_grids: [Vec::new(), cells], sums, ..EngineOutput::default() })
}

#[test]
fn a_gpu_generates_filters_and_sums_a_board() {
    let Some(device) = Device::for_test() else { return };
    let narrow = || generators().prop_filter("narrow", |generator| generator.size().0 < 6000);
    agree(80, stepped_cases(narrow()), gpus(&device), run_stepped);
    let short = narrow().prop_filter("short", |generator| generator.size().1 < 100);
    agree(30, stepped_cases(short), gpus(&device.limited(16 << 10, 1024, 1024)), run_stepped);
}

#[test]
fn a_generated_filtered_and_summed_board_never_crosses_the_bus() {
    let Some(device) = Device::for_test() else { return };
    let footprint = Footprint::new(Shape::Box, 1, false);
    let case = SteppedCase {
        board: totals_case(byte_plan(Stage::Cells), Generator::new(65_536, 200).unwrap()),
        steps: Steps::new(&["B3/S23".parse().unwrap()], footprint, 40, Edge::Zero).unwrap(),
        needs_board: false,
    };
    let BusBytes { up, back } = bus_bytes(&device, &case, run_stepped);
    assert!(up + back < 65_536 * 200 / 8 / 100, "{up}, {back}");
}

#[test]
fn small_gpu_tiles_generate_the_same_board() {
    let Some(device) = Device::for_test() else { return };
    let small = |generator: &Generator| generator.size().0 < 6000 && generator.size().1 < 100;
    let cases = cases(generators().prop_filter("small", small));
    agree(60, cases, gpus(&device.limited(256 << 10, 8, 5)), run);
}

#[test]
fn only_parameters_and_totals_cross_the_bus() {
    let Some(device) = Device::for_test() else { return };
    for (plan, pattern) in [
        (Plan::counting(crate::Window::default()), Pattern::Uniform),
        (byte_plan(Stage::Squares), Pattern::Clustered),
    ] {
        let case = totals_case(plan, Generator::new(65_536, 1024).unwrap().pattern(pattern));
        let BusBytes { up, back } = bus_bytes(&device, &case, run);
        assert!(up > 0 && back > 0 && up + back < 65_536 * 1024 / 8 / 100, "{up}, {back}");
    }
}
