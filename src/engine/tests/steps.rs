//! Rules, for one step and for many.

use super::*;
use crate::grid::{Edge, Rule};

#[derive(Debug, Clone)]
struct StepCase {
    steps: Steps,
    size: [usize; 2],
    kept: std::ops::Range<usize>,
    density: u64,
    has_nodata: bool,
    seed: u64,
}

const RULES: &[&str] = &[
    "B3/S23",
    "B3/S23",
    "B36/S23",
    "B0/S8",
    "B1357/S1357",
    "B2/S013",
    ">=5",
    "<3",
    "2,4-6,9",
    ">=40%",
    "<50%",
    "<=33.3333333%",
    "B34-45/S33-57",
    "dilate",
    "erode",
    "open",
    "close",
    "majority",
    "majority",
];

fn steps(rules: &[&str], footprint: Footprint, count: u64, edge: Edge) -> Steps {
    let rules: Vec<Rule> = rules.iter().map(|rule| rule.parse().unwrap()).collect();
    Steps { numbers: 1..1 + count, ..Steps::new(&rules, footprint, 1, edge).unwrap() }
}

/// A half-full board, all of whose rows are output.
fn one_case(steps: Steps, size: [usize; 2], has_nodata: bool, seed: u64) -> StepCase {
    StepCase { steps, size, kept: 0..size[1], density: 8, has_nodata, seed }
}

fn cases(
    footprints: impl Strategy<Value = Footprint>,
    counts: Vec<u64>,
    sizes: impl Strategy<Value = (usize, usize)>,
) -> impl Strategy<Value = StepCase> {
    let rules = prop::collection::vec(select(RULES), 1..3);
    let densities = select(vec![1, 5, 8, 15]);
    (rules, footprints, select(counts), select(Edge::ALL), sizes, densities, any::<u64>()).prop_map(
        |(rules, footprint, count, edge, (width, height), density, seed)| {
            let kept = if seed % 4 == 1 { height / 3..height - height / 4 } else { 0..height };
            let steps = steps(&rules, footprint, count, edge);
            StepCase { kept, density, ..one_case(steps, [width, height], seed % 3 == 0, seed) }
        },
    )
}

fn small_cases() -> impl Strategy<Value = StepCase> {
    let sizes = (around(&[2, 32, 64, 128, 512, 600]), around(&[2, 17, 33]));
    cases(footprints(select(vec![0, 1, 1, 1, 1, 2, 5, 9])), vec![1, 2, 3, 7], sizes)
}

/// Covers two-byte deltas, and boards taller than the rows that one GPU thread handles.
fn wide_cases() -> impl Strategy<Value = StepCase> {
    let sizes = select(vec![(3, 2), (200, 170), (40, 300)]);
    cases(footprints(select(vec![17, 40, 70, 130])), vec![1, 2], sizes)
}

fn run(case: &StepCase, engine: &mut dyn Engine) -> Result<EngineOutput> {
    let [mut cells, mut valid] = [(case.density, case.seed), (14, !case.seed)]
        .map(|(density, seed)| noise(case.size, 1.into(), density, seed));
    if case.has_nodata {
        clear_invalid(&mut cells, &mut valid, 1.into());
    }
    let progress = &Progress::default();
    let valid = case.has_nodata.then(|| valid.view());
    let kept = case.kept.clone();
    let mut result = noise([case.size[0], kept.len()], 0.into(), 16, 0);
    let task = StepTask { steps: &case.steps, cells: cells.view(), valid, kept, progress };
    engine.evolve(&task, result.inner_mut())?;
    let row_steps = progress.row_steps.load(std::sync::atomic::Ordering::Relaxed);
    assert_eq!(row_steps, case.kept.len() as u64 * case.steps.len());
    Ok(EngineOutput { bit_grids: [Vec::new(), set_columns(&result)], ..EngineOutput::default() })
}

#[test]
fn every_simd_level_steps_like_the_reference() {
    agree(400, small_cases(), cpus(), run);
    agree(30, wide_cases(), cpus(), run);
}

#[test]
fn every_simd_level_steps_narrow_boards() {
    let footprints = prop_oneof![footprints(select(vec![1, 1, 2, 9])), drawn::random()];
    agree(60, cases(footprints, vec![1, 3, 19], stages::narrow_sizes()), cpus(), run);
}

/// Boards nearly full, so that a wrong halo would show along a side.
#[test]
fn erosion_does_not_start_from_outside_the_board() {
    let mut all = Vec::new();
    for rules in [&["erode"][..], &["open"], &["outline"], &["erode", "majority"], &[">=100%"]] {
        for shape in [Shape::Box, Shape::Disc] {
            for &edge in Edge::ALL {
                let steps = steps(rules, Footprint::new(shape, 1, false), 2, edge);
                let case =
                    |size| StepCase { density: 15, ..one_case(steps.clone(), size, false, 1) };
                all.extend([[1, 1], [1, 9], [63, 1], [64, 9], [65, 9], [512, 9]].map(case));
            }
        }
    }
    agree_on_all(all, cpus(), run);
}

fn drawn_cases() -> impl Strategy<Value = StepCase> {
    cases(drawn::random(), vec![1, 2, 3], (around(&[2, 64, 300]), around(&[2, 17, 50])))
}

/// Each hard footprint under a rule that counts the center, and under one that does not.
fn hard_cases() -> Vec<StepCase> {
    let footprints = drawn::hard().into_iter();
    let pairs =
        footprints.flat_map(|footprint| [(footprint.clone(), "majority"), (footprint, "<50%")]);
    let case = |((footprint, rule), seed): ((Footprint, &str), usize)| {
        let steps = steps(&[rule], footprint, 2, Edge::ALL[seed % 5]);
        one_case(steps, [150, 70], seed % 3 == 0, seed as u64)
    };
    pairs.zip(0..).map(case).collect()
}

#[test]
fn every_simd_level_steps_in_drawn_footprints() {
    agree(250, drawn_cases(), cpus(), run);
    agree_on_all(hard_cases(), cpus(), run);
}

#[test]
fn both_kernels_step_in_drawn_footprints() {
    let Some(device) = Device::for_test() else { return };
    agree(100, drawn_cases(), gpus(&device), run);
    agree_on_all(hard_cases(), gpus(&device), run);
}

/// Several tiles across and down, and several rounds.
#[test]
fn the_cpus_tiles_leave_no_seam() {
    let sizes = select(vec![(8300, 40), (8200, 400)]);
    agree(24, cases(footprints(select(vec![1, 1, 3])), vec![1, 19], sizes), cpus(), run);
}

#[test]
fn both_kernels_step_like_the_reference() {
    let Some(device) = Device::for_test() else { return };
    agree(250, small_cases(), gpus(&device), run);
    agree(20, wide_cases(), gpus(&device), run);
}

/// Covers step counts around the maximum of one dispatch, on boards smaller than their halo
/// and on boards of several workgroups.
#[test]
fn many_steps_in_one_dispatch_leave_no_seam() {
    let Some(device) = Device::for_test() else { return };
    let sizes = prop_oneof![
        (around(&[2, 16, 96]), around(&[2, 16])),
        (around(&[96, 768]), around(&[8, 224])),
        Just((1600, 480)),
    ];
    let cases = cases(footprints(Just(1)), vec![15, 16, 17, 32, 35], sizes);
    agree(90, cases, gpus(&device).split_off(1), run);
}

#[test]
fn every_rule_pipeline_matches_the_reference() {
    let Some(device) = Device::for_test() else { return };
    let mut all = Vec::new();
    let shapes = [Shape::Box, Shape::Disc].into_iter();
    let footprints =
        shapes.flat_map(|shape| [1, 3].map(|radius| Footprint::new(shape, radius, false)));
    for footprint in footprints.chain([Footprint::on_cells(Shape::Disc, 70.0, [1.0, 10.0], false)])
    {
        for rule in ["B3/S23", "B2/S013", "majority"] {
            let steps = steps(&[rule], footprint.clone(), 3, Edge::Zero);
            all.extend([false, true].map(|nodata| one_case(steps.clone(), [300, 43], nodata, 1)));
        }
    }
    agree_on_all(all, gpus(&device), run);
    device.compute.assert_all_pipelines_used(&[Shader::RulePacked, Shader::RuleCell]);
    device.compute.assert_all_pipelines_used(&[Shader::RuleBox, Shader::RuleOutline]);
}

#[test]
fn a_board_larger_than_the_device_goes_in_tiles() {
    let Some(device) = Device::for_test() else { return };
    let sizes = select(vec![(3000, 60), (300, 500)]);
    let cases = cases(footprints(select(vec![1, 1, 3])), vec![1, 6, 25], sizes);
    agree(24, cases, gpus(&device.limited(12 << 10, 1024, 1024)), run);
}

#[test]
fn a_board_crosses_the_bus_once_each_way() {
    let Some(device) = Device::for_test() else { return };
    let steps = steps(&["B3/S23"], Footprint::new(Shape::Box, 1, false), 50, Edge::Wrap);
    let case = StepCase { density: 5, ..one_case(steps, [8192, 512], false, 1) };
    let BusBytes { up, back } = bus_bytes(&device, &case, run);
    let board = 8192 * 512 / 8;
    let expected = board..board + board / 16;
    assert!(expected.contains(&up) && expected.contains(&back), "{up}, {back}");
}
