//! What no real run can be made to show: a wrong engine, and timings of every kind.

use super::check::Check;
use super::contender::{Contender, Entrant};
use super::machine::Machine;
use super::report::{BenchReport, Checker, GpuTimes, Row, Section};
use super::samples::Samples;
use super::source::{InputFacts, Source};
use super::verdict::verdicts;
use super::work::{BenchResult, Outcome, Work};
use super::{BenchFormat, save};
use crate::engine::gpu::{Kernel, Phases};
use crate::engine::{Band, BusBytes, Cpu, Engine, Evolution, Grids, Plan, Reductions};
use crate::grid::RowsMut;
use crate::{Backend, Destination, ErrorKind, Extent, Result, Sweep, Window};

const CPU: Contender = Contender::Cpu { threads: 4 };
const GPU: Contender = Contender::Gpu(Kernel::Packed);

/// The CPU engine, with one fault in what it gives.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Faulty {
    Sound,
    SkipsValues,
    MiscountsSquares,
    MiscountsBlocks,
    FlipsACell,
}

impl Engine for Faulty {
    fn run(&mut self, plan: &Plan, band: &Band<'_>, grids: Grids<'_>) -> Result<Vec<Reductions>> {
        if *self == Self::SkipsValues {
            return Ok(Reductions::of_nothing(plan, band));
        }
        let mut sums = Cpu::best().run(plan, band, grids)?;
        sums[0].totals.squares += u64::from(*self == Self::MiscountsSquares);
        if let Some(rows) = sums[0].blocks.as_mut().filter(|_| *self == Self::MiscountsBlocks) {
            rows.blocks[0].sum += 20;
        }
        Ok(sums)
    }

    fn evolve(&mut self, evolution: &Evolution<'_>, mut result: RowsMut<'_>) -> Result<()> {
        Cpu::best().evolve(evolution, result.reborrow())?;
        result.row(3)[0] ^= u64::from(*self == Self::FlipsACell);
        Ok(())
    }
}

fn report(work: Work, rows: Vec<Row>) -> BenchReport {
    let machine = Machine { threads: 4, host_read: 1e12, host_write: 1e12, ..Machine::default() };
    BenchReport { sections: vec![Section { work, rows, scale: 1.0 }], ..BenchReport::new(machine) }
}

#[test]
fn a_wrong_engine_fails_its_row_and_the_run() {
    let count = Sweep::count(Window::default());
    let life = Sweep::filter(Window::default(), ["B3/S23".parse().unwrap()], 3);
    for (work, side, fault) in [
        (Work::new(&count, None), 70, Faulty::SkipsValues),
        (Work::new(&Sweep::squares(), None), 70, Faulty::MiscountsSquares),
        (Work::new(&count, Some(BenchResult::Heatmap)), 2500, Faulty::MiscountsBlocks),
        (Work::new(&life, None), 70, Faulty::FlipsACell),
    ] {
        let source = Source::random(side, false).unwrap().part(f64::INFINITY).unwrap();
        let [mut expected, mut outcome] = [(); 2].map(|()| Outcome::new(&work, &source).unwrap());
        Entrant::reference().run(&work, &source, &mut expected).unwrap();
        let (checker, outcome) = (Checker::Reference, &mut outcome);
        let mut check =
            Check { work: &work, source: &source, expected: &expected, checker, outcome };
        // The sound engine goes first, so that its result is still there for the other to pass on.
        let rows = [(CPU, Faulty::Sound), (GPU, fault)].map(|(contender, engine)| {
            check.time(contender, &Entrant::on_cpu(move || engine)).unwrap().0
        });

        let mut json = Vec::new();
        let exports = vec![(Destination::writer(&mut json, "the export"), BenchFormat::Json)];
        let error = save(report(work, rows.to_vec()), exports).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Mismatch, "{fault:?}");
        assert!(error.to_string().ends_with("by GPU, packed"), "{error}");
        let json: serde_json::Value = serde_json::from_slice(&json).unwrap();
        assert_eq!(
            [0, 1].map(|row| json["results"][row]["verified"].as_bool()),
            [Some(true), Some(false)]
        );
        assert!(json["winners"][0]["ratio"].is_null());
    }
}

/// The CPU takes 1 s on boards of side 1,000, 2,000 and 10,000, and the GPU takes these runs after
/// a start of 3 s.
fn timed(gpu_runs: [&[f64]; 3]) -> BenchReport {
    let rows = [1000, 2000, 10_000].into_iter().zip(gpu_runs).flat_map(|(side, runs)| {
        let row = |contender, runs: &[f64], gpu| Row {
            extent: Extent::new(0, 0, side, side),
            cells: (side * side) as f64,
            contender,
            total: Samples(runs.to_vec()),
            verified: true,
            checker: Checker::Reference,
            host_bytes: [1e6, 0.0],
            bus_bytes: BusBytes::default(),
            gpu_share: 0.0,
            gpu,
        };
        [row(CPU, &[1.0], None), row(GPU, runs, Some(GpuTimes::new(3.0, &[Phases::default()])))]
    });
    report(Work::new(&Sweep::squares(), None), rows.collect())
}

fn verdict(gpu_runs: [&[f64]; 3]) -> [String; 4] {
    let report = timed(gpu_runs);
    verdicts(&report)[0].cells(&report)
}

#[test]
fn the_verdict_names_the_winner_its_margin_and_the_size_that_repays_start_up() {
    // 0.75 s are saved on 10,000², so four times the cells save 3 s.
    let expected =
        ["squares, to their number", "GPU", "4.00 ± 0.00 times, at 10,000²", "about 20,000²"];
    assert_eq!(verdict([&[2.0], &[0.5], &[0.25]]), expected);
    assert_eq!(
        verdict([&[0.5], &[0.5], &[2.0]])[1..],
        ["CPU", "2.00 ± 0.00 times, at 10,000²", "every size timed"]
    );
}

#[test]
fn a_wide_spread_gets_a_warning_and_no_verdict() {
    let noisy = timed([&[2.0], &[2.0], &[0.25, 0.5, 0.75]]);
    assert_eq!(verdicts(&noisy)[0].winner(), None);
    let text = noisy.to_string();
    assert!(text.contains("too close to call") && text.contains("! 74%"), "{text}");
    assert!(text.contains("The widest is ±74%") && text.contains("Run again"), "{text}");

    let steady = timed([&[2.0], &[2.0], &[0.49, 0.5, 0.51]]);
    assert_eq!(verdicts(&steady)[0].winner(), Some(Backend::Gpu));
    assert!(!steady.to_string().contains("Warnings"));
    assert!(
        BenchReport { other_load: 0.4, ..steady }.to_string().contains("other programs took 40%")
    );
}

#[test]
fn a_share_above_its_ceiling_is_explained_in_its_row() {
    let mut report = timed([&[2.0]; 3]);
    report.machine.host_read = 8e5;
    let text = report.to_string();
    assert!(
        text.contains("125.0% host reads (stays in a cache)\n")
            && text.contains("62.5% host reads\n"),
        "{text}"
    );
}

#[test]
fn the_flags_count_start_up_over_the_whole_input() {
    let advice = |scale: f64, read_seconds: f64, gpu_runs: &[f64]| {
        let mut report = timed([&[2.0], &[2.0], gpu_runs]);
        let (name, extent, cells) = ("a".to_owned(), Extent::default(), 1e8 * scale);
        report.input = Some(InputFacts {
            name,
            extent,
            cells,
            read_seconds,
            read_part: None,
            notes: Vec::new(),
        });
        report.sections[0].scale = scale;
        verdicts(&report)[0].advice(&report).join(" ")
    };
    assert!(
        advice(1.0, 9.0, &[0.25]).ends_with("so reading binds the command. Use: --backend cpu")
    );
    assert!(
        advice(100.0, 9.0, &[0.25]).ends_with("so computing binds the command. Use: --backend gpu")
    );
    assert!(advice(100.0, 9.0, &[0.25, 0.5, 0.75]).ends_with("Use: --backend auto"));
}
