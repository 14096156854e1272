//! The stages, on bands of bits.

use proptest::collection::vec;

use super::*;
use crate::engine::cpu::{MIN_DIAGONAL_RADIUS, MIN_GROUPED_PAIRS, narrow};
use crate::grid::{Window, Zones};
use crate::job::NAIVE_RADIUS;

#[derive(Debug, Clone)]
struct StageCase {
    plan: Plan,
    size: [usize; 2],
    top: u64,
    /// In 16ths.
    density: u64,
    /// Whether the lower half has every bit flipped.
    flipped: bool,
    seed: u64,
}

/// Widths around the sizes of words, vectors, workgroups and tiles, and similarly chosen heights.
fn sizes() -> impl Strategy<Value = (usize, usize)> {
    prop_oneof![
        4 => (around(&[2, 8, 32, 64, 128, 256, 512, 1024]), around(&[2, 4, 8, 32])),
        2 => (around(&[2, 64, 128]), around(&[128, 256, 512])),
        1 => (around(&[4096, 16384, 32768]), around(&[2, 4])),
    ]
}

/// Sizes around those from which the CPU transposes a band, and around the length of its tiles.
pub(super) fn narrow_sizes() -> impl Strategy<Value = (usize, usize)> {
    (
        around(&[2, 4, 8, 16, 30, 64, narrow::MAX_WIDTH]),
        around(&[narrow::MIN_HEIGHT, narrow::TILE_ROWS]),
    )
}

/// Several boards and radii, with footprints that change at rows 8 and 11, and some of them at
/// columns 37 and 130.
fn layers() -> impl Strategy<Value = Plan> {
    let shape = || shapes(select(vec![1, 1, 2, 5, 9])).prop_map(Some);
    let row = prop_oneof![3 => vec(shape(), 1), 1 => vec(shape(), 2..4)];
    let layer = vec(row, 1..4).prop_map(|rows| {
        let mut zones = Zones::default();
        for (end_row, shapes) in [8, 11, u64::MAX].into_iter().zip(rows) {
            zones.push(end_row, [37, 130, usize::MAX].into_iter().zip(shapes).collect());
        }
        FootprintMap::of_zones(&zones)
    });
    (vec(layer, 1..4), measures(), 1..3_usize)
        .prop_map(|(layers, measure, boards)| Plan { boards, ..counting_layers(layers, measure) })
}

/// Points that share cells. With 24 planes, the counts are too large for the usual sums of blocks.
fn repeated_points() -> impl Strategy<Value = Plan> {
    let sizes = select(vec![(1, 1), (1, 4), (2, 3), (9, 2), (9, 9), (70, 1), (2, 24)]);
    sizes.prop_flat_map(|(radius, planes)| {
        footprints(Just(radius)).prop_map(move |footprint| {
            let max_count = footprint.cells() << planes;
            let footprints = FootprintMap::uniform(footprint);
            let stage = Stage::Window { footprints, measure: Measure::Count };
            let repeats = Some(Repeats { planes, max_count });
            Plan { repeats, ..Plan::of(stage, ValueType::for_counts(max_count)) }
        })
    })
}

fn point_cases() -> impl Strategy<Value = StageCase> {
    cases(repeated_points(), sizes()).prop_map(|mut case| {
        // A histogram of such counts would take gigabytes.
        if case.plan.repeat_planes() > 20 {
            case.plan.stats = false;
            case.plan.requested.values = true;
        }
        case
    })
}

/// Covers the radii at which the algorithm, counter depth, margin or count type changes.
fn plans() -> impl Strategy<Value = Plan> {
    prop_oneof![
        without_windows(),
        windows(Just(1)),
        layers(),
        windows(prop_oneof![Just(0), around(&[NAIVE_RADIUS, 4, 8, 10])]),
        windows(around(&[MIN_DIAGONAL_RADIUS, MIN_GROUPED_PAIRS / 2, 64])),
    ]
}

fn cases(
    plans: impl Strategy<Value = Plan>,
    sizes: impl Strategy<Value = (usize, usize)>,
) -> impl Strategy<Value = StageCase> {
    let plans = with_random_outputs(
        plans,
        vec![None, None, None, Some(ResultMask::Valid), Some(ResultMask::Set)],
    );
    let tops = select(vec![0, 5, (1 << 31) - 2, 1 << 40]);
    let densities = select(vec![0, 1, 3, 8, 13, 15, 16]);
    (plans, sizes, tops, densities, any::<u64>()).prop_map(|(plan, size, top, density, seed)| {
        StageCase { plan, size: size.into(), top, density, flipped: seed % 3 == 0, seed }
    })
}

/// Sets `valid` to a rectangle whose four edges lie at random depths in the halo, or at its limit.
fn put_edges_in_halo(valid: &mut BitRows, halo: Halo, seed: u64) {
    let (width, height) = (valid.view().width(), valid.view().height() as isize);
    let depth =
        |side: u32, max: usize| ((seed >> (8 + 12 * side)) as usize % 4096 % (2 * max)).min(max);
    let first = 64 * valid.view().margin();
    let columns = first - depth(0, halo.columns)..first + width + depth(1, halo.columns);
    let rows = -(depth(2, halo.rows) as isize)..height + depth(3, halo.rows) as isize;
    for y in -(halo.rows as isize)..height + halo.rows as isize {
        let row = valid.padded_mut(y..y + 1);
        row.fill(0);
        if rows.contains(&y) {
            bits::fill(row, columns.clone());
        }
    }
}

fn run(case: &StageCase, engine: &mut dyn Engine) -> Result<EngineOutput> {
    let StageCase { plan, size: [width, height], seed, .. } = case;
    let halo = plan.halo();
    let mut valid = noise(case.size, halo, [13, 13, 16, 1][*seed as usize % 4], !seed);
    if seed % 4 == 2 {
        put_edges_in_halo(&mut valid, halo, *seed);
    }
    // A source that declares nodata may have none in a band.
    let plan = &Plan { has_nodata: seed % 8 != 2, ..plan.clone() };
    // Without a mask, only cells in the halo may lack data.
    if plan.mask.is_none() {
        valid.inner_mut().into_rows().for_each(|row| bits::fill(row, 0..*width));
    }
    let boards: Vec<_> = (0..(plan.boards + plan.repeat_planes()) as u64)
        .map(|board| {
            let mut cells = noise(case.size, halo, case.density, seed.wrapping_add(board));
            if case.flipped {
                let lower = cells.padded_mut(*height as isize / 2..(height + halo.rows) as isize);
                lower.iter_mut().for_each(|word| *word = !*word);
            }
            if plan.needs_valid() {
                clear_invalid(&mut cells, &mut valid, halo);
            }
            cells
        })
        .collect();
    let boards: Vec<_> = boards.iter().map(BitRows::view).collect();
    let points: Option<Vec<[u32; 2]>> =
        (plan.stages == [Stage::Squares] && seed % 2 == 0).then(|| {
            let all =
                (0..*height as u32 + 2).flat_map(|y| (0..*width as u32 + 2).map(move |x| [x, y]));
            all.filter(|&[x, y]| boards[0].get(x as isize - 1, y as isize - 1)).collect()
        });
    let bits = BandBits {
        boards: &boards,
        valid: plan.needs_valid().then(|| valid.view()),
        points: points.as_deref(),
    };
    run_band(engine, plan, &Band::of_bits(case.top, bits))
}

/// Covers the radii at which each shape's counts outgrow `u16`, and the largest radius.
fn wide_cases() -> impl Strategy<Value = StageCase> {
    let radius = prop_oneof![around(&[128, 145, 181, 512]), Just(1000)];
    cases(windows(radius), (around(&[2, 128]), around(&[2, 8])))
}

/// Covers two-byte deltas across the seams between CPU tiles and between a GPU thread's ranges of
/// rows, and the row at which a diamond's sums are recomputed.
fn seam_cases() -> impl Strategy<Value = StageCase> {
    cases(windows(select(vec![66, 70, 130])), select(vec![(4200, 9), (130, 300), (70, 530)]))
}

/// A random board that is half full.
fn one_case(plan: Plan, size: [usize; 2]) -> StageCase {
    StageCase { plan, size, top: 0, density: 8, flipped: false, seed: 1 }
}

fn window_case(window: Window, requested: Requested, size: [usize; 2]) -> StageCase {
    one_case(Plan { requested, stats: true, ..Plan::counting(window) }, size)
}

/// Checks boards that are half empty and half full, whose deltas only just fit their type.
fn largest_deltas(engines: impl Fn() -> Vec<NamedEngine>) {
    for radius in [63, 64, 1000] {
        for &shape in Shape::ALL {
            let window = Window::new(radius).unwrap().shape(shape);
            let case = window_case(window, values_only(), [40, 6]);
            let case = |density| StageCase { density, flipped: true, ..case.clone() };
            agree_on_all([0, 16].map(case), engines(), run);
        }
    }
}

#[test]
fn every_simd_level_matches_the_reference() {
    agree(800, cases(plans(), sizes()), cpus(), run);
    agree(60, wide_cases(), cpus(), run);
    agree(40, seam_cases(), cpus(), run);
    agree(120, point_cases(), cpus(), run);
    agree(150, cases(plans(), narrow_sizes()), cpus(), run);
    largest_deltas(cpus);
}

/// Covers large tiles, and counts that spread beyond the range of the table of bins.
#[test]
fn the_cpus_long_histograms_are_exact() {
    for (radius, percent) in [(3, false), (9, true), (100, false)] {
        let window = Window::new(radius).unwrap().percent(percent);
        let case = window_case(window, Requested::default(), [3000, 260]);
        check(&StageCase { density: 3, flipped: true, ..case }, &mut cpus(), run);
    }
}

#[test]
fn both_kernels_match_the_reference() {
    let Some(device) = Device::for_test() else { return };
    agree(400, cases(plans(), sizes()), gpus(&device), run);
    agree(40, wide_cases(), gpus(&device), run);
    agree(20, seam_cases(), gpus(&device), run);
    agree(50, point_cases(), gpus(&device), run);
    largest_deltas(|| gpus(&device));
}

/// Returns each plan with every mask, with and without nodata, for every combination of outputs.
fn all_variants(plans: Vec<Plan>) -> Vec<StageCase> {
    let mut cases = Vec::new();
    for (plan, outputs) in plans.iter().flat_map(|plan| (0..8).map(move |outputs| (plan, outputs)))
    {
        let is_squares = plan.stages == [Stage::Squares];
        let blocks = (outputs & 1 != 0).then_some(BlockSize { width: 45, height: 11 });
        let requested = Requested { values: outputs & 2 != 0, blocks, ..Requested::default() };
        let masks = match plan.stages[0] {
            Stage::Squares | Stage::Components { .. } => &[(None, 2)][..],
            Stage::Cells => &[(None, 2), (Some(ResultMask::Valid), 0)],
            Stage::Stencil { .. } | Stage::Window { .. } => {
                &[(None, 2), (Some(ResultMask::Set), 2), (Some(ResultMask::Valid), 0)]
            }
        };
        for &(mask, seed) in masks.iter().filter(|_| outputs > 0 || is_squares) {
            let breaks =
                if plan.value_type == ValueType::F32 { vec![0.3, 0.5] } else { Vec::new() };
            let plan = Plan { requested, stats: outputs & 4 != 0, mask, breaks, ..plan.clone() };
            let seed = seed + 4 * 0x9E37_79B9_7F4A * cases.len() as u64;
            cases.push(StageCase { top: 5, seed, ..one_case(plan, [300, 43]) });
        }
    }
    cases
}

#[test]
fn every_pipeline_for_3x3_cells_matches_the_reference() {
    let Some(device) = Device::for_test() else { return };
    let mut plans = vec![byte_plan(Stage::Squares), byte_plan(Stage::Cells)];
    for shape in [Shape::Diamond, Shape::Box] {
        let stencil = |center| counting(Footprint::new(shape, 1, center), Measure::Count);
        plans.extend([false, true].map(stencil));
    }
    agree_on_all(all_variants(plans), gpus(&device), run);
    device.compute.assert_all_pipelines_used(&[Shader::StencilCell, Shader::StencilPacked]);
    device.compute.assert_all_pipelines_used(&[Shader::SquaresCell, Shader::SquaresPacked]);
}

#[test]
fn every_pipeline_for_windows_matches_the_reference() {
    let Some(device) = Device::for_test() else { return };
    let mut plans = Vec::new();
    // A thin ellipse has a wide outline, and counts that fit a byte.
    let thin = Footprint::on_cells(Shape::Disc, 70.0, [1.0, 69.0], false);
    let wide = Footprint::on_cells(Shape::Disc, 62.0, [1.0, 10.0], true);
    let [small_box, small_disc] =
        [Shape::Box, Shape::Disc].map(|shape| Footprint::new(shape, 3, false));
    let [large_box, large_disc] =
        [Shape::Box, Shape::Disc].map(|shape| Footprint::new(shape, 10, true));
    for footprint in [small_box, small_disc, thin] {
        plans.push(counting(footprint, Measure::Count));
    }
    for footprint in [large_box, large_disc, wide] {
        let measures = [Measure::Count, Measure::Fraction, Measure::Percent];
        plans.extend(measures.map(|measure| counting(footprint.clone(), measure)));
    }
    agree_on_all(all_variants(plans), gpus(&device), run);
    device.compute.assert_all_pipelines_used(&[
        Shader::WindowCell,
        Shader::WindowBox,
        Shader::WindowOutline,
    ]);
}

fn drawn_cases() -> impl Strategy<Value = StageCase> {
    let plans =
        (drawn::random(), measures()).prop_map(|(footprint, measure)| counting(footprint, measure));
    cases(plans, (around(&[2, 64, 256, 512]), around(&[2, 8, 32])))
}

/// Each hard footprint with each measure: on a board that turns from empty to full or back, where
/// deltas are largest, and on random boards, with nodata and with an edge in the halo.
fn hard_cases() -> Vec<StageCase> {
    let mut cases = Vec::new();
    for footprint in drawn::hard() {
        for (measure, mask, density, seed) in [
            (Measure::Count, None, 0, 3),
            (Measure::Count, None, 16, 3),
            (Measure::Count, Some(ResultMask::Set), 8, 1),
            (Measure::Fraction, Some(ResultMask::Valid), 13, 4),
            (Measure::Percent, None, 8, 0x0123_4567_89AB_CDE2),
        ] {
            let requested = values_only();
            let plan =
                Plan { requested, stats: true, mask, ..counting(footprint.clone(), measure) };
            let flipped = seed == 3;
            cases.push(StageCase { density, flipped, seed, ..one_case(plan, [270, 42]) });
        }
    }
    cases
}

#[test]
fn every_simd_level_counts_drawn_footprints() {
    agree(400, drawn_cases(), cpus(), run);
    agree_on_all(hard_cases(), cpus(), run);
}

#[test]
fn both_kernels_count_drawn_footprints() {
    let Some(device) = Device::for_test() else { return };
    agree(120, drawn_cases(), gpus(&device), run);
    agree_on_all(hard_cases(), gpus(&device), run);
    device.compute.assert_all_pipelines_used(&[Shader::WindowPass]);
}

/// More pairs than lavapipe allows loop iterations, and saved counts that need several dispatches.
#[test]
fn a_very_long_drawn_outline_fits_a_small_gpu() {
    let Some(device) = Device::for_test() else { return };
    let plan = counting(Footprint::from_fn(190, |dx, dy| (dx + dy) % 2 != 0), Measure::Percent);
    let plan = Plan { requested: values_only(), mask: Some(ResultMask::Valid), ..plan };
    let case = StageCase { seed: 4, ..one_case(plan, [300, 40]) };
    let mut engines = gpus(&device.limited(96 << 10, 1024, 1024));
    engines.extend(cpus());
    agree_on_all([case], engines, run);
}

#[test]
fn only_a_drawn_box_or_cross_is_a_stencil() {
    let stencils = (0..512).filter_map(|cells| {
        let footprint = Footprint::from_fn(1, |dx, dy| cells >> (3 * dy + dx + 4) & 1 == 1);
        Stencil::of(&footprint).map(|Stencil { corners, center }| (cells, corners, center))
    });
    let expected =
        [(0o252, false, false), (0o272, false, true), (0o757, true, false), (0o777, true, true)];
    assert_eq!(stencils.collect::<Vec<_>>(), expected);
}

/// Checks the reference's values, on a board 70 cells wide, against the set cells at `offsets`.
fn check_reference(case: &StageCase, offsets: &[(i16, i16)]) {
    let bytes = run(case, &mut Reference { threads: 1 }).unwrap().values.remove(0);
    let cells = noise(case.size, case.plan.halo(), case.density, case.seed);
    for (value, index) in bytes.chunks(case.plan.value_type.size()).zip(0..) {
        let is_set = |&&(dx, dy): &&(i16, i16)| {
            cells.view().get(index % 70 + isize::from(dx), index / 70 + isize::from(dy))
        };
        let expected = offsets.iter().filter(is_set).count().to_le_bytes();
        assert_eq!(value, &expected[..value.len()], "at {index} of {case:?}");
    }
}

/// Checks the reference against the offsets, so that all the engines cannot be mirrored alike.
#[test]
fn the_reference_lays_a_footprint_as_drawn() {
    for radius in [1, NAIVE_RADIUS as i16, 9] {
        let offsets = [(radius, -1), (0, -radius), (1, 0), (0, 0)];
        let footprint = Footprint::from_fn(9, |dx, dy| offsets.contains(&(dx, dy)));
        let plan = Plan { requested: values_only(), ..counting(footprint, Measure::Count) };
        check_reference(&one_case(plan, [70, 20]), &offsets);
    }
}

#[test]
fn fractions_of_cells_that_are_all_valid_upload_only_the_board() {
    let Some(device) = Device::for_test() else { return };
    let window = Window::new(5).unwrap().percent(true);
    // With seed 6, the source declares nodata.
    for seed in [2, 6] {
        let case = StageCase { seed, ..window_case(window, Requested::default(), [8192, 500]) };
        assert!(bus_bytes(&device, &case, run).up < 8192 * 500 / 8 * 11 / 10);
    }
}

#[test]
fn tiny_gpu_limits_change_nothing() {
    let Some(device) = Device::for_test() else { return };
    let plans = || prop_oneof![without_windows(), windows(around(&[2, 8])), layers()];
    let sizes = || (around(&[2, 128, 256, 640]), around(&[2, 6, 20]));
    for (buffer_bytes, texture_side, workgroups) in
        [(6 << 10, 1024, 1024), (1 << 20, 4, 1024), (1 << 20, 1024, 2)]
    {
        let engines = gpus(&device.limited(buffer_bytes, texture_side, workgroups));
        agree(40, cases(plans(), sizes()), engines, run);
    }
}

/// Covers block sums beyond 32 bits, and counts outside the range of a workgroup's local bins.
#[test]
fn the_largest_sums_are_exact_on_the_gpu() {
    let Some(device) = Device::for_test() else { return };
    let requested =
        Requested { blocks: Some(BlockSize { width: 100, height: 100 }), ..Requested::default() };
    let window = Window::new(1000).unwrap();
    let case = |density| StageCase { density, ..window_case(window, requested, [256, 70]) };
    agree_on_all([8, 16].map(case), gpus(&device), run);
}

/// Checks the reference's faster method for wide windows against the definition.
#[test]
fn the_reference_counts_wide_windows_cell_by_cell() {
    for (&shape, radius) in
        Shape::ALL.iter().flat_map(|shape| [3, 5, 13].map(|radius| (shape, radius)))
    {
        let window = Window::new(radius as u32).unwrap().shape(shape);
        let offsets =
            (-radius..=radius).flat_map(|dy: i16| (-radius..=radius).map(move |dx| (dx, dy)));
        let counted = offsets.filter(|&(dx, dy): &(i16, i16)| match shape {
            _ if (dx, dy) == (0, 0) => false,
            Shape::Box => true,
            Shape::Disc => dx * dx + dy * dy <= radius * radius,
            Shape::Diamond => dx.abs() + dy.abs() <= radius,
        });
        check_reference(
            &window_case(window, values_only(), [70, 67]),
            &counted.collect::<Vec<_>>(),
        );
    }
}
