//! Rules, for one step and for many.

use super::*;
use crate::grid::{Edge, Rule};

#[derive(Debug, Clone)]
struct Case {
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

fn cases(
    radius: impl Strategy<Value = usize>,
    counts: Vec<u64>,
    sizes: impl Strategy<Value = (usize, usize)>,
) -> impl Strategy<Value = Case> {
    let rules = prop::collection::vec(select(RULES), 1..3);
    (
        rules,
        footprints(radius),
        select(counts),
        select(Edge::ALL),
        sizes,
        select(vec![1, 5, 8, 15]),
        any::<u64>(),
    )
        .prop_map(|(rules, footprint, count, edge, (width, height), density, seed)| {
            let kept = if seed % 4 == 1 { height / 3..height - height / 4 } else { 0..height };
            Case {
                steps: steps(&rules, footprint, count, edge),
                size: [width, height],
                kept,
                density,
                has_nodata: seed % 3 == 0,
                seed,
            }
        })
}

fn small_cases() -> impl Strategy<Value = Case> {
    cases(
        select(vec![0, 1, 1, 1, 1, 2, 5, 9]),
        vec![1, 2, 3, 7],
        (around(&[2, 32, 64, 128, 512, 600]), around(&[2, 17, 33])),
    )
}

/// Windows with steps of two bytes, and boards taller than a GPU's run of rows.
fn wide_cases() -> impl Strategy<Value = Case> {
    cases(select(vec![17, 40, 70, 130]), vec![1, 2], select(vec![(3, 2), (200, 170), (40, 300)]))
}

fn run(case: &Case, engine: &mut dyn Engine) -> Result<Outcome> {
    let [mut cells, mut valid] = [(case.density, case.seed), (14, !case.seed)]
        .map(|(density, seed)| noise(case.size, 1.into(), density, seed));
    if case.has_nodata {
        restrict(&mut cells, &mut valid, 1.into());
    }
    let (progress, valid) = (&Progress::default(), case.has_nodata.then(|| valid.view()));
    let mut result = noise([case.size[0], case.kept.len()], 0.into(), 16, 0);
    engine.evolve(
        &Evolution {
            steps: &case.steps,
            cells: cells.view(),
            valid,
            kept: case.kept.clone(),
            progress,
        },
        result.inner_mut(),
    )?;
    assert_eq!(
        progress.row_steps.load(std::sync::atomic::Ordering::Relaxed),
        case.kept.len() as u64 * case.steps.len()
    );
    Ok(Outcome { marks: [Vec::new(), listed(&result)], ..Outcome::default() })
}

#[test]
fn every_simd_level_takes_the_references_steps() {
    agree(400, small_cases(), cpus(), run);
    agree(30, wide_cases(), cpus(), run);
}

/// Several patches across and down, and several rounds.
#[test]
fn the_cpus_patches_leave_no_seam() {
    agree(
        24,
        cases(select(vec![1, 1, 3]), vec![1, 19], select(vec![(8300, 40), (8200, 400)])),
        cpus(),
        run,
    );
}

#[test]
fn both_kernels_take_the_references_steps() {
    let Some(device) = Device::for_test() else { return };
    agree(250, small_cases(), gpus(&device), run);
    agree(20, wide_cases(), gpus(&device), run);
}

/// Up to and past the steps of one dispatch, on boards that are smaller than their halo and on
/// boards of several workgroups.
#[test]
fn many_steps_in_one_dispatch_leave_no_seam() {
    let Some(device) = Device::for_test() else { return };
    let sizes = prop_oneof![
        (around(&[2, 16, 96]), around(&[2, 16])),
        (around(&[96, 768]), around(&[8, 224])),
        Just((1600, 480)),
    ];
    agree(90, cases(Just(1), vec![15, 16, 17, 32, 35], sizes), gpus(&device).split_off(1), run);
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
            all.extend([false, true].map(|has_nodata| Case {
                steps: steps(&[rule], footprint, 3, Edge::Zero),
                size: [300, 43],
                kept: 0..43,
                density: 8,
                has_nodata,
                seed: 1,
            }));
        }
    }
    agree_on_all(all, gpus(&device), run);
    device.assert_has_run(&[
        Shader::RulePacked,
        Shader::RuleCell,
        Shader::RuleBox,
        Shader::RuleOutline,
    ]);
}

#[test]
fn a_board_larger_than_the_device_goes_in_patches() {
    let Some(device) = Device::for_test() else { return };
    let cases = cases(select(vec![1, 1, 3]), vec![1, 6, 25], select(vec![(3000, 60), (300, 500)]));
    agree(24, cases, gpus(&device.limited(12 << 10, 1024, 1024)), run);
}

#[test]
fn a_board_crosses_the_bus_once_each_way() {
    let Some(device) = Device::for_test() else { return };
    let steps = steps(&["B3/S23"], Footprint::new(Shape::Box, 1, false), 50, Edge::Wrap);
    let case =
        Case { steps, size: [8192, 512], kept: 0..512, density: 5, has_nodata: false, seed: 1 };
    let mut gpu = Gpu::new(device, Kernel::Packed);
    assert!(run(&case, &mut gpu).unwrap().marks == run(&case, &mut Cpu::best()).unwrap().marks);
    let (BusBytes { up, back }, board) = (gpu.take_bus_bytes(), 8192 * 512 / 8);
    assert!(
        [up, back].iter().all(|bytes| (board..board + board / 16).contains(bytes)),
        "{up}, {back}"
    );
}
