//! One seeded property suite: every engine, kernel and SIMD level against the reference.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::cpu::LEAST_PREFIX_RADIUS;
use super::gpu::{Device, Gpu, Kernel};
use super::reference::NAIVE_RADIUS;
use super::*;
use crate::grid::{BitRows, BlockSize, Shape, ValueBuffer, bits};

#[derive(Debug, Clone)]
struct Case {
    task: Task,
    width: usize,
    height: usize,
    top: u64,
    /// In 16ths.
    density: u64,
    /// Whether the lower half has every bit flipped.
    flipped: bool,
    seed: u64,
    as_points: bool,
}

/// Each boundary, and one to either side of it.
fn around(boundaries: &[usize]) -> impl Strategy<Value = usize> + use<> {
    let sizes = boundaries.iter().flat_map(|&size| [size - 1, size, size + 1]);
    select(sizes.filter(|&size| size > 0).collect::<Vec<_>>())
}

/// Words, vectors, workgroups and pieces across; runs, block parts and pieces down.
fn sizes() -> impl Strategy<Value = (usize, usize)> {
    prop_oneof![
        4 => (around(&[2, 8, 32, 64, 128, 256, 512, 1024]), around(&[2, 4, 8, 32])),
        2 => (around(&[2, 64, 128]), around(&[128, 256, 512])),
        1 => (around(&[4096, 16384, 32768]), around(&[2, 4])),
    ]
}

fn windows(radius: impl Strategy<Value = usize>) -> impl Strategy<Value = Job> {
    (radius, select(Shape::ALL), any::<bool>(), prop::bool::weighted(0.2)).prop_map(
        |(radius, shape, center, fraction)| {
            Job::Count(
                Window::new(radius as u32)
                    .unwrap()
                    .shape(shape)
                    .include_center(center)
                    .fraction(fraction),
            )
        },
    )
}

/// Radii at each switch of algorithm, of counter depth, of margin and from `u8` to `u16`.
fn jobs() -> impl Strategy<Value = Job> {
    prop_oneof![
        Just(Job::Count(Window::default())),
        Just(Job::Squares),
        windows(prop_oneof![Just(0), around(&[NAIVE_RADIUS, LEAST_PREFIX_RADIUS, 8, 10])]),
        windows(around(&[32, 64])),
    ]
}

fn cases(
    jobs: impl Strategy<Value = Job>,
    sizes: impl Strategy<Value = (usize, usize)>,
) -> impl Strategy<Value = Case> {
    let side = || select(vec![1, 2, 3, 31, 32, 100, 200, 1 << 31]);
    let blocks = prop::option::of(
        (side(), side()).prop_map(|(width, height)| BlockSize { width, height: height as u64 }),
    );
    let board = (
        sizes,
        select(vec![0, 5, (1 << 31) - 2, 1 << 40]),
        select(vec![0, 1, 3, 8, 13, 15, 16]),
        any::<u64>(),
    );
    (jobs, board, blocks, any::<[bool; 4]>(), prop::bool::weighted(0.25)).prop_map(
        |(job, board, blocks, flags, nodata)| {
            let (((width, height), top, density, seed), [values, anchors, stats, as_points]) =
                (board, flags);
            let squares = job == Job::Squares;
            let wants = Wants {
                values,
                uncached: values && seed % 2 == 0,
                anchors: anchors && squares,
                blocks,
            };
            let task = Task {
                job,
                wants,
                stats: stats || !values && !squares,
                has_nodata: nodata && !squares,
            };
            let (flipped, as_points) = (seed % 3 == 0, as_points && squares);
            Case { task, width, height, top, density, flipped, seed, as_points }
        },
    )
}

/// Random bits, in the halo and the margins too.
fn noise(case: &Case, density: u64, mut state: u64) -> BitRows {
    let halo = case.task.job.halo();
    let mut rows = BitRows::new(case.width, case.height, halo);
    for word in rows.padded_mut(-(halo as isize)..(case.height + halo) as isize) {
        *word = (0..4).fold(0, |word, bit| {
            state = state.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1);
            let random = (state ^ state >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(32);
            if density >> bit & 1 == 1 { word | random } else { word & random }
        });
        *word |= if density == 16 { !0 } else { 0 };
    }
    if case.flipped {
        let lower = rows.padded_mut(case.height as isize / 2..(case.height + halo) as isize);
        lower.iter_mut().for_each(|word| *word = !*word);
    }
    rows
}

/// The values, the anchors and the reductions.
type Outcome = (Vec<u8>, Vec<Vec<usize>>, Reductions);

fn outcomes(case: &Case, engines: &mut [(String, Fractions)]) -> Vec<Outcome> {
    let (task, halo) = (&case.task, case.task.job.halo() as isize);
    let (mut cells, mut valid) =
        (noise(case, case.density, case.seed), noise(case, 13, !case.seed));
    if task.needs_valid() {
        let rows = -halo..case.height as isize + halo;
        cells
            .padded_mut(rows.clone())
            .iter_mut()
            .zip(valid.padded_mut(rows))
            .for_each(|(cell, valid)| *cell &= *valid);
    }
    let points: Option<Vec<[u32; 2]>> = case.as_points.then(|| {
        let all = (0..case.height as u32 + 2)
            .flat_map(|y| (0..case.width as u32 + 2).map(move |x| [x, y]));
        all.filter(|&[x, y]| cells.view().get(x as isize - 1, y as isize - 1)).collect()
    });
    let valid = task.needs_valid().then(|| valid.view());
    let band = Band { top: case.top, cells: cells.view(), valid, points: points.as_deref() };

    let run = |(name, engine): &mut (String, Fractions)| {
        let length = usize::from(task.wants.values)
            * case.width
            * case.height
            * task.job.value_type().size();
        let (mut buffer, mut anchors) =
            (ValueBuffer::default(), BitRows::new(case.width, case.height, 0));
        // Buffers are reused, so an engine must overwrite whatever they hold.
        buffer.bytes_mut(length).fill(0xAB);
        anchors.padded_mut(0..case.height as isize).fill(!0);
        let grids = Grids {
            values: buffer.bytes_mut(length),
            anchors: task.wants.anchors.then(|| anchors.inner_mut()),
        };
        let reductions =
            engine.run(task, &band, grids).unwrap_or_else(|error| panic!("{name}: {error}"));
        let anchors =
            (0..case.height).map(|y| bits::ones(anchors.view().row(y), case.width).collect());
        (buffer.bytes(length).to_vec(), anchors.collect(), reductions)
    };
    engines.iter_mut().map(run).collect()
}

fn agree(
    count: u32,
    cases: impl Strategy<Value = Case>,
    engines: impl IntoIterator<Item = (String, Fractions)>,
) {
    let reference = ("the reference".to_owned(), Fractions::over(Reference { threads: 1 }));
    let engines =
        std::cell::RefCell::new(std::iter::once(reference).chain(engines).collect::<Vec<_>>());
    let config = Config {
        cases: count,
        failure_persistence: None,
        max_shrink_iters: 100,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let checked = runner.run(&cases, |case| {
        let mut engines = engines.borrow_mut();
        let outcomes = outcomes(&case, &mut engines);
        for ((name, _), outcome) in engines.iter().zip(&outcomes) {
            prop_assert!(outcome.0 == outcomes[0].0, "the values of {name} differ");
            prop_assert!(outcome.1 == outcomes[0].1, "the anchors of {name} differ");
            prop_assert_eq!(
                &outcome.2.totals,
                &outcomes[0].2.totals,
                "the totals of {} differ",
                name
            );
            prop_assert!(outcome.2.blocks == outcomes[0].2.blocks, "the blocks of {name} differ");
        }
        Ok(())
    });
    checked.unwrap_or_else(|failure| panic!("{failure}"));
}

fn cpus() -> impl Iterator<Item = (String, Fractions)> {
    let levels = SimdLevel::available().into_iter().zip([3, 1].into_iter().cycle());
    levels
        .map(|(level, threads)| (level.name().to_owned(), Fractions::over(Cpu { level, threads })))
}

fn gpus(device: &Arc<Device>) -> impl Iterator<Item = (String, Fractions)> {
    Kernel::ALL
        .iter()
        .map(|&kernel| (kernel.to_string(), Fractions::over(Gpu::new(Arc::clone(device), kernel))))
}

/// From `u16` to `u32` for each shape, and the largest radius.
fn wide_cases() -> impl Strategy<Value = Case> {
    let radius = prop_oneof![around(&[128, 145, 181, 512]), Just(1000)];
    cases(windows(radius), (around(&[2, 128]), around(&[2, 8])))
}

#[test]
fn every_simd_level_matches_the_reference() {
    agree(600, cases(jobs(), sizes()), cpus());
    agree(60, wide_cases(), cpus());
}

#[test]
fn both_kernels_match_the_reference() {
    let Some(device) = Device::for_test() else { return };
    agree(300, cases(jobs(), sizes()), gpus(&device));
    agree(40, wide_cases(), gpus(&device));
}

#[test]
fn tiny_gpu_limits_change_nothing() {
    let Some(device) = Device::for_test() else { return };
    let jobs = || {
        prop_oneof![
            Just(Job::Count(Window::default())),
            Just(Job::Squares),
            windows(around(&[2, 8]))
        ]
    };
    let sizes = || (around(&[2, 128, 256, 640]), around(&[2, 6, 20]));
    for (buffer_bytes, texture_side, workgroups) in
        [(6 << 10, 1024, 1024), (1 << 20, 4, 1024), (1 << 20, 1024, 2)]
    {
        agree(
            40,
            cases(jobs(), sizes()),
            gpus(&device.limited(buffer_bytes, texture_side, workgroups)),
        );
    }
}

/// Sums past 32 bits in one block, and counts far from a workgroup's own bins.
#[test]
fn the_largest_sums_are_exact_on_the_gpu() {
    let Some(device) = Device::for_test() else { return };
    let blocks = Some(BlockSize { width: 100, height: 100 });
    let task = Task {
        job: Job::Count(Window::new(1000).unwrap()),
        wants: Wants { blocks, ..Wants::default() },
        stats: true,
        has_nodata: false,
    };
    let case = |density| Case {
        task,
        width: 256,
        height: 70,
        top: 0,
        density,
        flipped: false,
        seed: 1,
        as_points: false,
    };
    agree(4, select(vec![case(16), case(8)]), gpus(&device));
}

/// From an empty half to a full one and back, where steps just fit their bytes.
#[test]
fn the_largest_steps_are_exact() {
    let Some(device) = Device::for_test() else { return };
    for (radius, shape) in
        [63, 64, 1000].into_iter().flat_map(|r| [(r, Shape::Box), (r, Shape::Disc)])
    {
        let task = Task {
            job: Job::Count(Window::new(radius).unwrap().shape(shape)),
            wants: Wants { values: true, ..Wants::default() },
            stats: true,
            has_nodata: false,
        };
        for density in [0, 16] {
            let case = Case {
                task,
                width: 40,
                height: 6,
                top: 0,
                density,
                flipped: true,
                seed: 1,
                as_points: false,
            };
            agree(1, Just(case), gpus(&device).chain(cpus()));
        }
    }
}

/// The reference's shortcut for wide windows, against the definition.
#[test]
fn the_reference_counts_wide_windows_cell_by_cell() {
    for (&shape, radius) in
        Shape::ALL.iter().flat_map(|shape| [3, 5, 13].map(|radius| (shape, radius)))
    {
        let job = Job::Count(Window::new(radius as u32).unwrap().shape(shape));
        let task = Task {
            job,
            wants: Wants { values: true, ..Wants::default() },
            stats: false,
            has_nodata: false,
        };
        let case = Case {
            task,
            width: 70,
            height: 67,
            top: 0,
            density: 8,
            flipped: false,
            seed: 7,
            as_points: false,
        };
        let reference = Fractions::over(Reference { threads: 1 });
        let (bytes, ..) = outcomes(&case, &mut [(String::new(), reference)]).remove(0);
        let cells = noise(&case, case.density, case.seed);
        for (value, index) in bytes.chunks(job.value_type().size()).zip(0..) {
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
