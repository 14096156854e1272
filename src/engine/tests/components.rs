//! Connected components: tiles' labels, and the merge of their borders.

use super::*;
use crate::engine::components::{LabelledTile, Labelling, Merger};
use crate::generate::count_rows;
use crate::grid::{ComponentValue, Connectivity, Edge, Extent, Foreground};
use crate::{Generator, Pattern};

#[derive(Debug, Clone, Copy)]
enum Drawing {
    /// In 16ths.
    Noise(u64),
    /// One component that winds through every other row, which makes the longest chains.
    Serpentine,
    Checkerboard,
}

#[derive(Debug, Clone)]
struct ComponentCase {
    labelling: Labelling,
    edge: Edge,
    size: [usize; 2],
    drawing: Drawing,
    seed: u64,
}

fn plan(labelling: Labelling, edge: Edge) -> Plan {
    let stage = Stage::Components { labelling, value: ComponentValue::Label };
    Plan { edge, ..Plan::of(stage, ValueType::U32) }
}

fn labellings() -> impl Strategy<Value = Labelling> {
    let foregrounds = select(vec![Foreground::Set, Foreground::Unset, Foreground::Blank]);
    (foregrounds, select(Connectivity::ALL))
        .prop_map(|(foreground, connectivity)| Labelling { foreground, connectivity })
}

fn edges() -> impl Strategy<Value = Edge> {
    select(vec![Edge::Zero, Edge::Wrap, Edge::WrapX])
}

fn cases() -> impl Strategy<Value = ComponentCase> {
    let sizes = prop_oneof![
        6 => (around(&[2, 32, 64, 128, 256]), around(&[2, 8, 33])),
        2 => (around(&[2, 64]), around(&[128, 256])),
        1 => (around(&[2048, 4096, 16384]), around(&[2, 4])),
    ];
    let drawings = prop_oneof![
        6 => select(vec![0, 1, 2, 3, 6, 7, 9, 10, 15, 16]).prop_map(Drawing::Noise),
        1 => select(vec![Drawing::Serpentine, Drawing::Checkerboard]),
    ];
    (labellings(), edges(), sizes, drawings, any::<u64>()).prop_map(
        |(labelling, edge, size, drawing, seed)| ComponentCase {
            labelling,
            edge,
            size: size.into(),
            drawing,
            seed,
        },
    )
}

/// Returns the case's merged borders, and its labels in two tiles.
fn run(case: &ComponentCase, engine: &mut dyn Engine) -> (Merger, [LabelledTile; 2]) {
    let ComponentCase { labelling, edge, size: size @ [width, height], drawing, seed } = *case;
    let halo = labelling.halo();
    let mut cells =
        noise(size, halo, if let Drawing::Noise(density) = drawing { density } else { 0 }, seed);
    for (y, row) in cells.inner_mut().into_rows().enumerate() {
        match drawing {
            Drawing::Noise(_) => {}
            Drawing::Serpentine if y % 2 == 0 => bits::fill(row, 0..width),
            Drawing::Serpentine => bits::put(row, if y % 4 == 1 { width - 1 } else { 0 }, true),
            Drawing::Checkerboard => row.fill(0x5555_5555_5555_5555 << (y % 2)),
        }
    }
    let mut valid = noise(size, halo, if seed % 2 == 0 { 16 } else { 15 }, !seed);
    if labelling.needs_valid() {
        clear_invalid(&mut cells, &mut valid, halo);
    }
    let valid = labelling.needs_valid().then(|| valid.view());
    let bits = BandBits { boards: &[cells.view()], valid, points: None };

    let plan = Plan { has_nodata: true, ..plan(labelling, edge) };
    let merger = merged(engine, &plan, &Band::of_bits(seed % 3, bits));
    let mut tiles = <[LabelledTile; 2]>::default();
    tiles[0].reset(0..width.min(5000), 0..height);
    tiles[1].reset((width - 1) / 64 * 64..width, height / 2..height);
    engine.label(labelling, bits, &mut tiles).unwrap();
    (merger, tiles)
}

fn merged(engine: &mut dyn Engine, plan: &Plan, band: &Band<'_>) -> Merger {
    let mut merger = plan.merger(band.width).unwrap();
    merger.add_band(&engine.run(plan, band, GridBuffers::default()).unwrap()[0].borders);
    merger
}

fn check_case(case: &ComponentCase, engines: &mut [NamedEngine]) {
    let (expected_merger, expected_tiles) = run(case, &mut Reference { threads: 2 });
    for (name, engine) in engines {
        let (merger, tiles) = run(case, engine.as_mut());
        assert!(merger == expected_merger, "{name}'s borders differ: {case:?}");
        for (tile, expected) in tiles.iter().zip(&expected_tiles) {
            assert_eq!(tile.first_difference(expected), None, "{name}'s labels: {case:?}");
        }
    }
}

fn for_cases<C: Debug>(
    count: u32,
    cases: impl Strategy<Value = C>,
    engines: Vec<NamedEngine>,
    check: fn(&C, &mut [NamedEngine]),
) {
    let engines = RefCell::new(engines);
    for_all(count, cases, |case| check(case, &mut engines.borrow_mut()));
}

/// Both kernels share these shaders.
fn gpu(device: &Arc<Device>) -> Vec<NamedEngine> {
    gpus(device).into_iter().take(1).collect()
}

#[test]
fn the_cpu_labels_as_a_flood_fill_does() {
    for_cases(250, cases(), cpus(), check_case);
}

#[test]
fn the_gpu_labels_as_a_flood_fill_does() {
    let Some(device) = Device::for_test() else { return };
    for_cases(150, cases(), gpu(&device), check_case);
    device.compute.assert_all_pipelines_used(&[
        Shader::ComponentsStart,
        Shader::ComponentsJoin,
        Shader::ComponentsFlatten,
        Shader::ComponentsBorder,
        Shader::ComponentsCount,
    ]);
}

#[test]
fn one_long_component_stays_whole() {
    let Some(device) = Device::for_test() else { return };
    let labelling = Labelling { foreground: Foreground::Set, connectivity: Connectivity::Four };
    let drawing = Drawing::Serpentine;
    let case = ComponentCase { labelling, edge: Edge::Zero, size: [4500, 1200], drawing, seed: 0 };
    check_case(&case, &mut gpu(&device));
    assert_eq!(run(&case, &mut Cpu::best()).1[0].sizes.len(), 1);
}

#[test]
fn a_small_gpu_generates_and_labels_in_many_tiles() {
    let Some(device) = Device::for_test() else { return };
    let sizes = (around(&[2, 128, 700, 3000]), around(&[2, 40, 150]));
    let boards = (labellings(), edges(), sizes, select(vec![0.15, 0.55]), any::<u64>());
    let engines = gpu(&device.limited(64 << 10, 1024, 64));
    for_cases(
        40,
        boards,
        engines,
        |&(labelling, edge, (width, height), density, seed), engines| {
            let pattern = Pattern::ALL[seed as usize % 2];
            let generator = Generator::new(width as u64, height as u64).unwrap().pattern(pattern);
            let sampler =
                generator.density(density).unwrap().seed(seed).sampler(count_rows).unwrap();
            let generated =
                GeneratedArea { sampler, area: Extent::new(0, 0, width as u64, height as u64) };
            let band = Band { top: 0, width, height, source: CellSource::Generator(&generated) };
            let plan = plan(labelling, edge);
            let expected = merged(&mut Reference { threads: 2 }, &plan, &band);
            assert!(merged(engines[0].1.as_mut(), &plan, &band) == expected);
        },
    );
}

#[test]
fn only_borders_come_back_for_totals() {
    let Some(device) = Device::for_test() else { return };
    let sampler = Generator::new(4096, 2048).unwrap().sampler(count_rows).unwrap();
    let generated = GeneratedArea { sampler, area: Extent::new(0, 0, 4096, 2048) };
    let band =
        Band { top: 0, width: 4096, height: 2048, source: CellSource::Generator(&generated) };
    let labelling = Labelling { foreground: Foreground::Blank, connectivity: Connectivity::Eight };
    let plan = plan(labelling, Edge::Zero);
    let mut gpu = Gpu::new(device, Kernel::Packed);
    assert!(merged(&mut gpu, &plan, &band) == merged(&mut Cpu::best(), &plan, &band));
    // The board itself would take 1 MiB.
    let BusBytes { up, back } = gpu.take_bus_bytes();
    assert!(up < 64 << 10 && back < 100 << 10, "{up} up, {back} back");
}
