//! Seeded property suites: every engine, kernel and SIMD level against the reference.

mod components;
mod drawn;
mod generated;
mod stages;
mod steps;

use std::cell::RefCell;
use std::fmt::Debug;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::gpu::{Device, Gpu, Kernel, Shader};
use super::*;
use crate::grid::{
    BitRows, BlockSize, CellShape, Footprint, FootprintMap, Halo, Measure, Requested, ScaledShape,
    Shape, ValueBuffer, ValueType, WindowShape, bits,
};
use crate::job::Reference;

type NamedEngine = (String, Box<dyn Engine>);

fn cpus() -> Vec<NamedEngine> {
    let levels = SimdLevel::available().into_iter().zip([3, 1].into_iter().cycle());
    levels
        .map(|(level, threads)| (level.name().to_owned(), Box::new(Cpu::new(level, threads)) as _))
        .collect()
}

fn gpus(device: &Arc<Device>) -> Vec<NamedEngine> {
    Kernel::ALL
        .iter()
        .map(|&kernel| (kernel.to_string(), Box::new(Gpu::new(Arc::clone(device), kernel)) as _))
        .collect()
}

/// Selects one of the boundaries, or a size next to one.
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
fn clear_invalid(cells: &mut BitRows, valid: &mut BitRows, halo: Halo) {
    let rows = -(halo.rows as isize)..(cells.view().height() + halo.rows) as isize;
    cells
        .padded_mut(rows.clone())
        .iter_mut()
        .zip(valid.padded_mut(rows))
        .for_each(|(cell, valid)| *cell &= *valid);
}

/// Returns each row's set columns.
fn set_columns(rows: &BitRows) -> Vec<Vec<usize>> {
    let view = rows.view();
    (0..view.height()).map(|y| bits::ones(view.row(y), view.width()).collect()).collect()
}

#[derive(Default, PartialEq)]
struct EngineOutput {
    values: Vec<Vec<u8>>,
    /// The anchors, and the cells.
    bit_grids: [Vec<Vec<usize>>; 2],
    sums: Vec<Reductions>,
}

fn run_band(engine: &mut dyn Engine, plan: &Plan, band: &Band<'_>) -> Result<EngineOutput> {
    let length = band.width * band.height * plan.value_type.size();
    let mut buffers: Vec<_> = (0..plan.layers())
        .filter(|_| plan.requested.values)
        .map(|_| ValueBuffer::default())
        .collect();
    // Buffers are reused, so an engine must overwrite whatever they hold.
    let mut values: Vec<_> =
        buffers.iter_mut().map(|buffer| buffer.bytes_mut(length).unwrap()).collect();
    values.iter_mut().for_each(|layer| layer.fill(0xAB));
    let [mut anchors, mut cells] =
        [(); 2].map(|()| noise([band.width, band.height], 0.into(), 16, 0));
    let grids = GridBuffers {
        values,
        anchors: plan.requested.anchors.then(|| anchors.inner_mut()),
        cells: plan.requested.cells.then(|| cells.inner_mut()),
    };
    let sums = engine.run(plan, band, grids)?;
    let values = buffers.iter().map(|buffer| buffer.bytes(length).to_vec()).collect();
    Ok(EngineOutput { values, bit_grids: [set_columns(&anchors), set_columns(&cells)], sums })
}

/// Runs one case on an engine.
type Run<C> = fn(&C, &mut dyn Engine) -> Result<EngineOutput>;

/// Checks that each engine's output equals the reference's.
fn check<C: Debug>(case: &C, engines: &mut [NamedEngine], run: Run<C>) {
    let expected = run(case, &mut Reference { threads: 2 }).unwrap();
    for (name, engine) in engines {
        let got = run(case, engine.as_mut()).unwrap_or_else(|error| panic!("{name}: {error}"));
        assert!(got.bit_grids == expected.bit_grids, "{name}'s anchors or cells differ: {case:?}");
        assert!(got.values == expected.values, "{name}'s values differ: {case:?}");
        assert!(got.sums == expected.sums, "{name}'s totals or blocks differ: {case:?}");
    }
}

/// Checks `count` random cases.
fn agree<C: Debug>(
    count: u32,
    cases: impl Strategy<Value = C>,
    engines: Vec<NamedEngine>,
    run: Run<C>,
) {
    let engines = RefCell::new(engines);
    for_all(count, cases, |case| check(case, &mut engines.borrow_mut(), run));
}

/// Calls `check` with `count` cases, which are the same in every run.
fn for_all<C: Debug>(count: u32, cases: impl Strategy<Value = C>, check: impl Fn(&C)) {
    let config = Config {
        cases: count,
        failure_persistence: None,
        max_shrink_iters: 50,
        ..Config::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let checked = runner.run(&cases, |case| {
        check(&case);
        Ok(())
    });
    checked.unwrap_or_else(|failure| panic!("{failure}"));
}

fn agree_on_all<C: Debug>(
    cases: impl IntoIterator<Item = C>,
    mut engines: Vec<NamedEngine>,
    run: Run<C>,
) {
    cases.into_iter().for_each(|case| check(&case, &mut engines, run));
}

/// Checks a GPU's output against the CPU's, and returns the bytes that it transferred.
fn bus_bytes<C>(device: &Arc<Device>, case: &C, run: Run<C>) -> BusBytes {
    let mut gpu = Gpu::new(Arc::clone(device), Kernel::Packed);
    assert!(run(case, &mut gpu).unwrap() == run(case, &mut Cpu::best()).unwrap());
    gpu.take_bus_bytes()
}

/// Cells may be oblong or sheared, as on a map. Some windows are rings.
fn shapes(radius: impl Strategy<Value = usize>) -> impl Strategy<Value = WindowShape> {
    let cell = prop_oneof![
        3 => Just([1.0, 1.0, 0.0]),
        3 => select(vec![[1.0, 2.5, 0.0], [1.7, 1.0, 0.0], [2.0, 1.0, -0.9]]),
    ];
    let inner = prop::option::weighted(0.2, 0.0..0.8);
    (radius, select(Shape::ALL), any::<bool>(), cell, inner).prop_map(
        |(radius, shape, center, [width, height, shear], inner)| {
            let scaled = |share: f64| {
                ScaledShape::new(shape, share * radius as f64, CellShape { width, height, shear })
            };
            WindowShape { inner: inner.map(scaled), ..WindowShape::new(scaled(1.0), center) }
        },
    )
}

fn windows(radius: impl Strategy<Value = usize>) -> impl Strategy<Value = Plan> {
    (footprints(radius), measures()).prop_map(|(footprint, measure)| counting(footprint, measure))
}

fn byte_plan(stage: Stage) -> Plan {
    Plan::of(stage, ValueType::U8)
}

fn values_only() -> Requested {
    Requested { values: true, ..Requested::default() }
}

fn footprints(radius: impl Strategy<Value = usize>) -> impl Strategy<Value = Footprint> {
    shapes(radius).prop_map(|shape| shape.footprint())
}

fn counting(footprint: Footprint, measure: Measure) -> Plan {
    counting_layers(vec![FootprintMap::uniform(footprint)], measure)
}

fn counting_layers(layers: Vec<FootprintMap>, measure: Measure) -> Plan {
    let value_type = measure.value_type(layers.iter().map(FootprintMap::max_cells).max().unwrap());
    let stages =
        layers.into_iter().map(|layer| Stage::window(layer, measure, value_type)).collect();
    Plan { stages, ..Plan::of(Stage::Cells, value_type) }
}

fn measures() -> impl Strategy<Value = Measure> {
    use Measure::{Count, Fraction, Percent};
    select(vec![Count, Count, Count, Fraction, Percent])
}

/// Adds one of `masks` and a random set of requested outputs to each plan.
fn with_random_outputs(
    plans: impl Strategy<Value = Plan>,
    masks: Vec<Option<ResultMask>>,
) -> impl Strategy<Value = Plan> {
    let side = || select(vec![1, 2, 3, 31, 32, 100, 200, 600, 1 << 31]);
    let blocks = prop::option::of(
        (side(), side()).prop_map(|(width, height)| BlockSize { width, height: height as u64 }),
    );
    (plans, blocks, select(masks), any::<[bool; 5]>()).prop_map(
        |(plan, blocks, mask, [values, uncached, anchors, stats, breaks])| {
            let is_squares = plan.stages == [Stage::Squares];
            let is_cells = plan.stages == [Stage::Cells];
            let has_breaks = breaks && plan.value_type == ValueType::F32;
            let anchors = anchors && is_squares;
            Plan {
                requested: Requested {
                    values,
                    uncached,
                    cells: false,
                    anchors,
                    blocks,
                    components: false,
                },
                stats: stats || !values && !is_squares,
                mask: mask.filter(|&mask| !(is_squares || is_cells && mask == ResultMask::Set)),
                breaks: if has_breaks { vec![0.0, 0.2, 0.5, 1.0] } else { Vec::new() },
                ..plan
            }
        },
    )
}

fn without_windows() -> impl Strategy<Value = Plan> {
    select(vec![Stage::Squares, Stage::Squares, Stage::Cells]).prop_map(byte_plan)
}
