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
