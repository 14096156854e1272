//! The stages, on bands of bits.

use super::*;
use crate::engine::cpu::{LEAST_DIAGONAL_RADIUS, LEAST_GROUPED_PAIRS};
use crate::engine::reference::NAIVE_RADIUS;
use crate::grid::Window;

#[derive(Debug, Clone)]
struct Case {
    plan: Plan,
    size: [usize; 2],
    top: u64,
    /// In 16ths.
    density: u64,
    /// Whether the lower half has every bit flipped.
    flipped: bool,
    seed: u64,
}

/// Words, vectors, workgroups and pieces across; runs, block parts and pieces down.
fn sizes() -> impl Strategy<Value = (usize, usize)> {
    prop_oneof![
        4 => (around(&[2, 8, 32, 64, 128, 256, 512, 1024]), around(&[2, 4, 8, 32])),
        2 => (around(&[2, 64, 128]), around(&[128, 256, 512])),
        1 => (around(&[4096, 16384, 32768]), around(&[2, 4])),
    ]
}

fn windows(radius: impl Strategy<Value = usize>) -> impl Strategy<Value = Plan> {
    (footprints(radius), measures())
        .prop_map(|(footprint, measure)| counting(&[vec![footprint]], measure, 0))
}

/// Several boards, radii and zones.
fn layers() -> impl Strategy<Value = Plan> {
    let zones = prop::collection::vec(footprints(select(vec![1, 1, 2, 5, 9])), 1..4);
    (prop::collection::vec(zones, 1..4), measures(), 1..3_usize)
        .prop_map(|(layers, measure, boards)| Plan { boards, ..counting(&layers, measure, 5) })
}

/// Radii at each switch of algorithm, of counter depth, of margin and from `u8` to `u16`.
fn plans() -> impl Strategy<Value = Plan> {
    prop_oneof![
        without_windows(),
        windows(Just(1)),
        layers(),
        windows(prop_oneof![Just(0), around(&[NAIVE_RADIUS, 4, 8, 10])]),
        windows(around(&[LEAST_DIAGONAL_RADIUS, LEAST_GROUPED_PAIRS / 2, 64])),
    ]
}

fn cases(
    plans: impl Strategy<Value = Plan>,
    sizes: impl Strategy<Value = (usize, usize)>,
) -> impl Strategy<Value = Case> {
    let plans = wanting(plans, vec![None, None, None, Some(Mask::Valid), Some(Mask::Set)]);
    let (tops, densities) =
        (select(vec![0, 5, (1 << 31) - 2, 1 << 40]), select(vec![0, 1, 3, 8, 13, 15, 16]));
    (plans, sizes, tops, densities, any::<u64>()).prop_map(|(plan, size, top, density, seed)| {
        Case { plan, size: size.into(), top, density, flipped: seed % 3 == 0, seed }
    })
}

/// Puts a board's edge somewhere in each side of the halo, or beyond it.
fn end_within_halo(valid: &mut BitRows, halo: Halo, seed: u64) {
    let (width, height) = (valid.view().width(), valid.view().height() as isize);
    let depth =
        |side: u32, most: usize| ((seed >> (8 + 12 * side)) as usize % 4096 % (2 * most)).min(most);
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

fn run(case: &Case, engine: &mut dyn Engine) -> Result<Outcome> {
    let (Case { plan, size: [width, height], seed, .. }, halo) = (case, case.plan.halo());
    let mut valid = noise(case.size, halo, [13, 13, 16, 1][*seed as usize % 4], !seed);
    if seed % 4 == 2 {
        end_within_halo(&mut valid, halo, *seed);
    }
    // A source that declares nodata may have none in a band.
    let plan = &Plan { has_nodata: seed % 8 != 2, ..plan.clone() };
    // Only a mask says that one of the band's own cells has no data.
    if plan.mask.is_none() {
        valid.inner_mut().into_rows().for_each(|row| bits::fill(row, 0..*width));
    }
    let boards: Vec<_> = (0..plan.boards as u64)
        .map(|board| {
            let mut cells = noise(case.size, halo, case.density, seed.wrapping_add(board));
            if case.flipped {
                let lower = cells.padded_mut(*height as isize / 2..(height + halo.rows) as isize);
                lower.iter_mut().for_each(|word| *word = !*word);
            }
            if plan.needs_valid() {
                restrict(&mut cells, &mut valid, halo);
            }
            cells
        })
        .collect();
    let boards: Vec<_> = boards.iter().map(BitRows::view).collect();
    let points: Option<Vec<[u32; 2]>> =
        (plan.stages == [Stage::Corners] && seed % 2 == 0).then(|| {
            let all =
                (0..*height as u32 + 2).flat_map(|y| (0..*width as u32 + 2).map(move |x| [x, y]));
            all.filter(|&[x, y]| boards[0].get(x as isize - 1, y as isize - 1)).collect()
        });
    let bits = Bits {
        boards: &boards,
        valid: plan.needs_valid().then(|| valid.view()),
        points: points.as_deref(),
    };
    outcome(engine, plan, &Band::of_bits(case.top, bits))
}

/// From `u16` to `u32` for each shape, and the largest radius.
fn wide_cases() -> impl Strategy<Value = Case> {
    let radius = prop_oneof![around(&[128, 145, 181, 512]), Just(1000)];
    cases(windows(radius), (around(&[2, 128]), around(&[2, 8])))
}

/// Steps of two bytes, across the seam between two of the CPU's pieces, between two of a GPU's runs
/// of rows, and past the rows after which a diamond's sums start afresh.
fn seam_cases() -> impl Strategy<Value = Case> {
    cases(windows(select(vec![66, 70, 130])), select(vec![(4200, 9), (130, 300), (70, 530)]))
}

fn one_case(window: Window, wants: Wants, size: [usize; 2], density: u64, flipped: bool) -> Case {
    Case {
        plan: Plan { wants, stats: true, ..Plan::counting(window) },
        size,
        top: 0,
        density,
        flipped,
        seed: 1,
    }
}

/// From an empty half to a full one and back, where steps just fit their bytes.
fn largest_steps(engines: impl Fn() -> Vec<Named>) {
    for (radius, &shape) in [63, 64, 1000]
        .into_iter()
        .flat_map(|radius| Shape::ALL.iter().map(move |shape| (radius, shape)))
    {
        let (window, wants) =
            (Window::new(radius).unwrap().shape(shape), Wants { values: true, ..Wants::default() });
        for density in [0, 16] {
            agree(1, Just(one_case(window, wants, [40, 6], density, true)), engines(), run);
        }
    }
}

#[test]
fn every_simd_level_matches_the_reference() {
    agree(800, cases(plans(), sizes()), cpus(), run);
    agree(60, wide_cases(), cpus(), run);
    agree(40, seam_cases(), cpus(), run);
    largest_steps(cpus);
}

/// Pieces so large that they count pairs of bytes, and counts so spread that they outrun their bins.
#[test]
fn the_cpus_long_histograms_are_exact() {
    for (radius, percent) in [(3, false), (9, true), (100, false)] {
        let window = Window::new(radius).unwrap().percent(percent);
        agree(1, Just(one_case(window, Wants::default(), [3000, 260], 3, true)), cpus(), run);
    }
}

#[test]
fn both_kernels_match_the_reference() {
    let Some(device) = Device::for_test() else { return };
    agree(400, cases(plans(), sizes()), gpus(&device), run);
    agree(40, wide_cases(), gpus(&device), run);
    agree(20, seam_cases(), gpus(&device), run);
    largest_steps(|| gpus(&device));
}

/// Each plan with every mask, with gaps in its valid cells and without, for every set of products.
fn every_way(plans: Vec<Plan>) -> Vec<Case> {
    let mut cases = Vec::new();
    for (plan, products) in
        plans.iter().flat_map(|plan| (0..8).map(move |products| (plan, products)))
    {
        let is_squares = plan.stages == [Stage::Corners];
        let blocks = (products & 1 != 0).then_some(BlockSize { width: 45, height: 11 });
        let wants = Wants { values: products & 2 != 0, blocks, ..Wants::default() };
        let masks = match plan.stages[0] {
            Stage::Corners => &[(None, 2)][..],
            Stage::Cells => &[(None, 2), (Some(Mask::Valid), 0)],
            _ => &[(None, 2), (Some(Mask::Set), 2), (Some(Mask::Valid), 0)],
        };
        for &(mask, seed) in masks.iter().filter(|_| products > 0 || is_squares) {
            let breaks =
                if plan.value_type == crate::ValueType::F32 { vec![0.3, 0.5] } else { Vec::new() };
            let plan = Plan { wants, stats: products & 4 != 0, mask, breaks, ..plan.clone() };
            let seed = seed + 4 * 0x9E37_79B9_7F4A * cases.len() as u64;
            cases.push(Case { plan, size: [300, 43], top: 5, density: 8, flipped: false, seed });
        }
    }
    cases
}

#[test]
fn every_pipeline_for_3x3_cells_matches_the_reference() {
    let Some(device) = Device::for_test() else { return };
    let mut plans = vec![Stage::Corners, Stage::Cells];
    for corners in [false, true] {
        plans.extend([false, true].map(|center| Stage::Stencil(Stencil { corners, center })));
    }
    let plans = plans.into_iter().map(|stage| Plan::of(stage, crate::ValueType::U8));
    agree_on_all(every_way(plans.collect()), gpus(&device), run);
    device.assert_has_run(&[Shader::StencilCell, Shader::StencilPacked]);
    device.assert_has_run(&[Shader::SquaresCell, Shader::SquaresPacked]);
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
        plans.push(counting(&[vec![footprint]], Measure::Count, 0));
    }
    for footprint in [large_box, large_disc, wide] {
        let measures = [Measure::Count, Measure::Fraction, Measure::Percent];
        plans.extend(measures.map(|measure| counting(&[vec![footprint]], measure, 0)));
    }
    agree_on_all(every_way(plans), gpus(&device), run);
    device.assert_has_run(&[Shader::CountCell, Shader::CountBox, Shader::CountOutline]);
}

#[test]
fn fractions_of_cells_that_are_all_valid_upload_only_the_board() {
    let Some(device) = Device::for_test() else { return };
    let window = Window::new(5).unwrap().percent(true);
    // The second has a source that declares nodata.
    for seed in [2, 6] {
        let case = Case { seed, ..one_case(window, Wants::default(), [8192, 500], 8, false) };
        let mut gpu = Gpu::new(Arc::clone(&device), Kernel::Packed);
        assert_eq!(run(&case, &mut gpu).unwrap().sums, run(&case, &mut Cpu::best()).unwrap().sums);
        assert!(gpu.take_bus_bytes().up < 8192 * 500 / 8 * 11 / 10);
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
        agree(
            40,
            cases(plans(), sizes()),
            gpus(&device.limited(buffer_bytes, texture_side, workgroups)),
            run,
        );
    }
}

/// Sums past 32 bits in one block, and counts far from a workgroup's own bins.
#[test]
fn the_largest_sums_are_exact_on_the_gpu() {
    let Some(device) = Device::for_test() else { return };
    let wants = Wants { blocks: Some(BlockSize { width: 100, height: 100 }), ..Wants::default() };
    for density in [8, 16] {
        agree(
            1,
            Just(one_case(Window::new(1000).unwrap(), wants, [256, 70], density, false)),
            gpus(&device),
            run,
        );
    }
}

/// The reference's shortcut for wide windows, against the definition.
#[test]
fn the_reference_counts_wide_windows_cell_by_cell() {
    for (&shape, radius) in
        Shape::ALL.iter().flat_map(|shape| [3, 5, 13].map(|radius| (shape, radius)))
    {
        let window = Window::new(radius as u32).unwrap().shape(shape);
        let case = one_case(window, Wants { values: true, ..Wants::default() }, [70, 67], 8, false);
        let bytes = run(&case, &mut Reference { threads: 1 }).unwrap().values.remove(0);
        let cells = noise(case.size, case.plan.halo(), case.density, case.seed);
        for (value, index) in bytes.chunks(window.value_type().size()).zip(0..) {
            let offsets = (-radius..=radius)
                .flat_map(|dy: isize| (-radius..=radius).map(move |dx: isize| (dx, dy)));
            let counted = offsets.filter(|&(dx, dy)| match shape {
                _ if (dx, dy) == (0, 0) => false,
                Shape::Box => true,
                Shape::Disc => dx * dx + dy * dy <= radius * radius,
                Shape::Diamond => dx.abs() + dy.abs() <= radius,
            });
            let expected = counted
                .filter(|(dx, dy)| cells.view().get(index % 70 + dx, index / 70 + dy))
                .count();
            assert_eq!(
                value,
                &expected.to_le_bytes()[..value.len()],
                "{shape} {radius} at {index}"
            );
        }
    }
}
