//! Seeded property suites: every engine, kernel and SIMD level against the reference.

mod generated;
mod stages;
mod steps;

use std::cell::{Cell, RefCell};
use std::fmt::Debug;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::gpu::{Device, Gpu, Kernel, Shader};
use super::*;
use crate::grid::{BitRows, BlockSize, Footprint, Halo, Measure, Shape, ValueBuffer, Wants, bits};

type Named = (String, Box<dyn Engine>);

fn cpus() -> Vec<Named> {
    let levels = SimdLevel::available().into_iter().zip([3, 1].into_iter().cycle());
    levels
        .map(|(level, threads)| (level.name().to_owned(), Box::new(Cpu::new(level, threads)) as _))
        .collect()
}

fn gpus(device: &Arc<Device>) -> Vec<Named> {
    Kernel::ALL
        .iter()
        .map(|&kernel| (kernel.to_string(), Box::new(Gpu::new(Arc::clone(device), kernel)) as _))
        .collect()
}

/// Each boundary, and one to either side of it.
fn around(boundaries: &[usize]) -> impl Strategy<Value = usize> + use<> {
    let sizes = boundaries.iter().flat_map(|&size| [size - 1, size, size + 1]);
    select(sizes.filter(|&size| size > 0).collect::<Vec<_>>())
}

/// Random bits, in the halo and the margins too. The density is in 16ths.
fn noise([width, height]: [usize; 2], halo: Halo, density: u64, mut state: u64) -> BitRows {
    let mut rows = BitRows::new(width, height, halo);
    for word in rows.padded_mut(-(halo.rows as isize)..(height + halo.rows) as isize) {
        *word = (0..4).fold(0, |word, bit| {
            state = state.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1);
            let random = (state ^ state >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(32);
            if density >> bit & 1 == 1 { word | random } else { word & random }
        });
        *word |= if density == 16 { !0 } else { 0 };
    }
    rows
}

/// Clears the cells that are not valid.
fn restrict(cells: &mut BitRows, valid: &mut BitRows, halo: Halo) {
    let rows = -(halo.rows as isize)..(cells.view().height() + halo.rows) as isize;
    cells
        .padded_mut(rows.clone())
        .iter_mut()
        .zip(valid.padded_mut(rows))
        .for_each(|(cell, valid)| *cell &= *valid);
}

/// Each row's set columns.
fn listed(rows: &BitRows) -> Vec<Vec<usize>> {
    let view = rows.view();
    (0..view.height()).map(|y| bits::ones(view.row(y), view.width()).collect()).collect()
}

#[derive(Default)]
struct Outcome {
    values: Vec<Vec<u8>>,
    /// The anchors, and the cells.
    marks: [Vec<Vec<usize>>; 2],
    sums: Vec<Reductions>,
}

fn outcome(engine: &mut dyn Engine, plan: &Plan, band: &Band<'_>) -> Result<Outcome> {
    let length = band.width * band.height * plan.value_type.size();
    let mut buffers: Vec<_> =
        (0..plan.layers()).filter(|_| plan.wants.values).map(|_| ValueBuffer::default()).collect();
    // Buffers are reused, so an engine must overwrite whatever they hold.
    let mut values: Vec<_> =
        buffers.iter_mut().map(|buffer| buffer.bytes_mut(length).unwrap()).collect();
    values.iter_mut().for_each(|layer| layer.fill(0xAB));
    let [mut anchors, mut cells] =
        [(); 2].map(|()| noise([band.width, band.height], 0.into(), 16, 0));
    let grids = Grids {
        values,
        anchors: plan.wants.anchors.then(|| anchors.inner_mut()),
        cells: plan.wants.cells.then(|| cells.inner_mut()),
    };
    let sums = engine.run(plan, band, grids)?;
    let values = buffers.iter().map(|buffer| buffer.bytes(length).to_vec()).collect();
    Ok(Outcome { values, marks: [listed(&anchors), listed(&cells)], sums })
}

/// Checks that each engine makes of each case what the reference does.
fn agree<C: Debug>(
    count: u32,
    cases: impl Strategy<Value = C>,
    engines: Vec<Named>,
    run: impl Fn(&C, &mut dyn Engine) -> Result<Outcome>,
) {
    let engines = RefCell::new(engines);
    let config = Config {
        cases: count,
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let checked = runner.run(&cases, |case| {
        let expected = run(&case, &mut Reference { threads: 2 }).unwrap();
        for (name, engine) in engines.borrow_mut().iter_mut() {
            let got = run(&case, engine.as_mut()).unwrap_or_else(|error| panic!("{name}: {error}"));
            prop_assert!(got.marks == expected.marks, "the anchors or cells of {name} differ");
            prop_assert!(got.values == expected.values, "the values of {name} differ");
            prop_assert_eq!(got.sums.len(), expected.sums.len());
            for (got, expected) in got.sums.iter().zip(&expected.sums) {
                prop_assert!(got.totals == expected.totals, "the totals of {name} differ");
                prop_assert!(got.blocks == expected.blocks, "the blocks of {name} differ");
            }
        }
        Ok(())
    });
    checked.unwrap_or_else(|failure| panic!("{failure}"));
}

/// The same for each of these cases.
fn agree_on_all<C: Debug + Clone>(
    cases: impl IntoIterator<Item = C>,
    engines: Vec<Named>,
    run: impl Fn(&C, &mut dyn Engine) -> Result<Outcome>,
) {
    let cases: Vec<C> = cases.into_iter().collect();
    let next = Cell::new(0);
    let in_turn = Just(()).prop_map(|()| cases[next.replace(next.get() + 1) % cases.len()].clone());
    agree(cases.len() as u32, in_turn, engines, run);
}

/// Cells may be oblong, as on a map.
fn footprints(radius: impl Strategy<Value = usize>) -> impl Strategy<Value = Footprint> {
    let cell = select(vec![[1.0, 1.0], [1.0, 1.0], [1.0, 1.0], [1.0, 2.5], [1.7, 1.0]]);
    (radius, select(Shape::ALL), any::<bool>(), cell).prop_map(|(radius, shape, center, cell)| {
        Footprint::on_cells(shape, radius as f64, cell, center)
    })
}

/// One layer for each list of footprints. Those of one list follow one another every three rows
/// from `top` on.
fn counting(layers: &[Vec<Footprint>], measure: Measure, top: u64) -> Plan {
    let value_type =
        measure.value_type(layers.iter().flatten().map(Footprint::cells).max().unwrap());
    let zones = |footprints: &Vec<Footprint>| {
        [0, top + 3, top + 6].into_iter().zip(footprints.clone()).collect()
    };
    let stages =
        layers.iter().map(|layer| Stage::window(zones(layer), measure, value_type)).collect();
    Plan { stages, ..Plan::of(Stage::Cells, value_type) }
}

fn measures() -> impl Strategy<Value = Measure> {
    select(vec![
        Measure::Count,
        Measure::Count,
        Measure::Count,
        Measure::Fraction,
        Measure::Percent,
    ])
}

/// Gives a plan its mask, and says what is wanted of it.
fn wanting(
    plans: impl Strategy<Value = Plan>,
    masks: Vec<Option<Mask>>,
) -> impl Strategy<Value = Plan> {
    let side = || select(vec![1, 2, 3, 31, 32, 100, 200, 600, 1 << 31]);
    let blocks = prop::option::of(
        (side(), side()).prop_map(|(width, height)| BlockSize { width, height: height as u64 }),
    );
    (plans, blocks, select(masks), any::<[bool; 5]>()).prop_map(
        |(plan, blocks, mask, [values, uncached, anchors, stats, breaks])| {
            let (is_squares, is_cells) =
                (plan.stages == [Stage::Corners], plan.stages == [Stage::Cells]);
            let has_breaks = breaks && plan.value_type == crate::ValueType::F32;
            Plan {
                wants: Wants {
                    values,
                    uncached,
                    cells: false,
                    anchors: anchors && is_squares,
                    blocks,
                },
                stats: stats || !values && !is_squares,
                mask: mask.filter(|&mask| !(is_squares || is_cells && mask == Mask::Set)),
                breaks: if has_breaks { vec![0.0, 0.2, 0.5, 1.0] } else { Vec::new() },
                ..plan
            }
        },
    )
}

fn without_windows() -> impl Strategy<Value = Plan> {
    select(vec![Stage::Corners, Stage::Corners, Stage::Cells])
        .prop_map(|stage| Plan::of(stage, crate::ValueType::U8))
}
