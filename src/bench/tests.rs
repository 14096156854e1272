//! Cases that a real run cannot show: a wrong engine, made-up timings and the stored input.

use super::check::RunChecker;
use super::contender::{Contender, Executor};
use super::headline::headline;
use super::machine::{GpuInfo, MachineInfo};
use super::report::{BenchReport, GpuTimes, ReportRow, Section};
use super::samples::Samples;
use super::source::{InputFacts, StoredInput};
use super::suite::{self, SuiteEntry};
use super::verdict::verdicts;
use super::work::{BenchResult, RunResult, Workload};
use super::{BenchFormat, save};
use crate::engine::gpu::{Adapter, Ceilings, Kernel, PhaseTimes};
use crate::engine::{Band, BusBytes, Cpu, Engine, GridBuffers, Plan, Reductions, StepTask};
use crate::grid::RowsMut;
use crate::{Backend, Destination, ErrorKind, Extent, Input, ReadOptions, Result, Sweep, Window};

pub const CPU: Contender = Contender::Cpu { threads: 4 };
pub const GPU: Contender = Contender::Gpu(Kernel::Packed);

/// The CPU engine, with one injected bug.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Faulty {
    Correct,
    SkipsValues,
    MiscountsSquares,
    MiscountsBlocks,
    FlipsACell,
}

impl Engine for Faulty {
    fn run(
        &mut self,
        plan: &Plan,
        band: &Band<'_>,
        grids: GridBuffers<'_>,
    ) -> Result<Vec<Reductions>> {
        if *self == Self::SkipsValues {
            return Ok(Reductions::empty_layers(plan, band));
        }
        let mut sums = Cpu::best().run(plan, band, grids)?;
        sums[0].totals.squares += u64::from(*self == Self::MiscountsSquares);
        if let Some(rows) = sums[0].blocks.as_mut().filter(|_| *self == Self::MiscountsBlocks) {
            rows.blocks[0].sum += 20;
        }
        Ok(sums)
    }

    fn evolve(&mut self, evolution: &StepTask<'_>, mut result: RowsMut<'_>) -> Result<()> {
        Cpu::best().evolve(evolution, result.reborrow())?;
        result.row(3)[0] ^= u64::from(*self == Self::FlipsACell);
        Ok(())
    }
}

fn report(work: Workload, rows: Vec<ReportRow>) -> BenchReport {
    let ceilings = Ceilings { device_copy: 1e12, upload: 2e10, readback: 2e10 };
    let gpu = Some(GpuInfo { adapter: Adapter::example("a made-up card", "discrete"), ceilings });
    let machine = MachineInfo {
        threads: 4,
        host_read: 1e12,
        host_write: 1e12,
        gpu,
        ..MachineInfo::default()
    };
    BenchReport { sections: vec![Section { work, rows, scale: 1.0 }], ..BenchReport::new(machine) }
}

#[test]
fn a_wrong_engine_fails_its_row_and_the_run() {
    let count = Sweep::count(Window::default());
    let life = Sweep::filter(Window::default(), ["B3/S23".parse().unwrap()], 3);
    for (sweep, result, side, bug) in [
        (&count, None, 70, Faulty::SkipsValues),
        (&Sweep::squares(), None, 70, Faulty::MiscountsSquares),
        (&count, Some(BenchResult::Heatmap), 2500, Faulty::MiscountsBlocks),
        (&life, None, 70, Faulty::FlipsACell),
    ] {
        let work = Workload::new(sweep.job.operation.clone(), result);
        let source = StoredInput::random(side, false).unwrap().crop(f64::INFINITY).unwrap();
        let mut check = RunChecker {
            work: &work,
            source: &source,
            expected: Executor::reference().result(&work, &source).unwrap(),
            is_checked_by_cpu: false,
            outcome: RunResult::new(&work, &source).unwrap(),
        };
        // The correct engine runs first, to check that its leftover result does not hide the bug.
        let rows = [(CPU, Faulty::Correct), (GPU, bug)].map(|(contender, engine)| {
            check.time(contender, &Executor::on_cpu(move || engine)).unwrap().0
        });

        let mut json = Vec::new();
        let exports = vec![(Destination::writer(&mut json, "the export"), BenchFormat::Json)];
        let error = save(report(work, rows.to_vec()), exports).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Mismatch, "{bug:?}");
        assert!(error.to_string().ends_with("by GPU, packed"), "{error}");
        let json: serde_json::Value = serde_json::from_slice(&json).unwrap();
        assert_eq!(
            [0, 1].map(|row| json["results"][row]["verified"].as_bool()),
            [Some(true), Some(false)]
        );
        assert!(json["winners"][0]["ratio"].is_null());
    }
}

#[test]
fn nan_is_left_out_of_shares_and_is_empty_in_counts() {
    let header =
        b"\x93NUMPY\x01\x00\x3a\x00{'descr': '<f4', 'fortran_order': False, 'shape': (1, 3)}\n";
    let npy = [header, bytemuck::cast_slice::<f32, u8>(&[1.0, 0.0, f32::NAN])].concat();
    for (percent, expected) in [(true, [0, 100, 255]), (false, [0, 1, 0])] {
        let work =
            Workload::new(Sweep::count(Window::default().percent(percent)).job.operation, None);
        let Input(input) = Input::from_reader(&npy[..], "floats", &ReadOptions::new()).unwrap();
        let (source, _) = StoredInput::load(input, std::slice::from_ref(&work)).unwrap();
        let outcome = Executor::reference().result(&work, &source).unwrap();
        assert!(outcome.equals_bytes(&expected), "{outcome:?}");
    }
}

/// Returns a report on boards of side 1,000, 2,000 and 10,000. The CPU takes 1 s on each, and the
/// GPU takes the given times after a start-up of 3 s.
fn report_with_gpu_runs(gpu_runs: [&[f64]; 3]) -> BenchReport {
    let rows = [1000, 2000, 10_000].into_iter().zip(gpu_runs).flat_map(|(side, runs)| {
        let row = |contender, runs: &[f64], gpu| ReportRow {
            extent: Extent::new(0, 0, side, side),
            cells: (side * side) as f64,
            contender,
            total: Samples(runs.to_vec()),
            verified: true,
            is_checked_by_cpu: false,
            host_bytes: [1e6, 0.0],
            bus_bytes: BusBytes::default(),
            gpu_share: 0.0,
            gpu,
        };
        let phases =
            PhaseTimes { upload: runs[0] / 2.0, kernel: runs[0] / 4.0, ..PhaseTimes::default() };
        [row(CPU, &[1.0], None), row(GPU, runs, Some(GpuTimes::new(3.0, &[phases])))]
    });
    report(Workload::new(Sweep::squares().job.operation.clone(), None), rows.collect())
}

fn verdict(gpu_runs: [&[f64]; 3]) -> [String; 4] {
    let report = report_with_gpu_runs(gpu_runs);
    verdicts(&report)[0].cells(&report)
}

#[test]
fn the_verdict_names_the_winner_its_margin_and_the_size_that_repays_start_up() {
    // 0.75 s are saved on 10,000², so four times the cells save 3 s.
    let expected =
        ["squares (number only)", "GPU", "4.00 ± 0.00 times on 10,000²", "from about 20,000²"];
    assert_eq!(verdict([&[2.0], &[0.5], &[0.25]]), expected);
    assert_eq!(
        verdict([&[0.5], &[0.5], &[2.0]])[1..],
        ["CPU", "2.00 ± 0.00 times on 10,000²", "at every size timed"]
    );
}

#[test]
fn a_wide_spread_gets_a_warning_and_no_verdict() {
    let noisy = report_with_gpu_runs([&[2.0], &[2.0], &[0.25, 0.5, 0.75]]);
    assert_eq!(verdicts(&noisy)[0].winner(), None);
    let text = noisy.to_string();
    assert!(text.contains("too noisy to call") && text.contains("! 74%"), "{text}");
    assert!(text.contains("The widest is ±74%") && text.contains("Run again"), "{text}");

    let steady = report_with_gpu_runs([&[2.0], &[2.0], &[0.49, 0.5, 0.51]]);
    assert_eq!(verdicts(&steady)[0].winner(), Some(Backend::Gpu));
    assert!(!steady.to_string().contains("Warnings"));
    assert!(
        BenchReport { other_load: 0.4, ..steady }.to_string().contains("other programs took 40%")
    );
}

/// Returns a report with a workload for each set of the GPU's runs, beside 1 s on the CPU.
pub fn report_of_suite(gpu_runs: &[&[f64]]) -> BenchReport {
    let section = |(runs, entry): (&&[f64], SuiteEntry)| Section {
        work: entry.work,
        ..report_with_gpu_runs([runs; 3]).sections.remove(0)
    };
    let sections = gpu_runs.iter().zip(suite::standard().unwrap()).map(section).collect();
    BenchReport { sections, ..report_with_gpu_runs([&[1.0]; 3]) }
}

#[test]
fn the_first_sentence_says_who_won_and_by_how_much() {
    let cases: [(&[&[f64]], &str); 5] = [
        (
            &[&[20.0], &[77.0], &[0.32], &[30.0]],
            "The CPU won 3 of 4, by 20 to 77 times; the GPU won 1, by 3.1 times.",
        ),
        (
            &[&[0.1], &[1.01], &[0.5]],
            "The GPU won 2 of 3, by 2.0 to 10 times; 1 was too close to call.",
        ),
        (&[&[0.25]], "The GPU won by 4.0 times."),
        (&[&[1.0], &[1.0]], "2 had no clear winner."),
        // A ratio of 37.7 ± 36.3.
        (&[&[13.2, 37.7, 62.2]], "The result is too noisy to call."),
    ];
    for (gpu_runs, expected) in cases {
        let report = report_of_suite(gpu_runs);
        assert_eq!(report.to_string().lines().next(), Some(expected));
    }
    let mut report = report_of_suite(&[&[20.0], &[77.0]]);
    report.machine.gpu.as_mut().unwrap().adapter.software = true;
    assert_eq!(
        headline(&report),
        "There is no GPU here; against a software adapter, the CPU won 2 of 2, by 20 to 77 times."
    );
}

#[test]
fn a_share_above_its_ceiling_is_explained_in_its_row() {
    let mut report = report_with_gpu_runs([&[2.0]; 3]);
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
        let mut report = report_with_gpu_runs([&[2.0], &[2.0], gpu_runs]);
        report.input = Some(InputFacts {
            name: "a".to_owned(),
            extent: Extent::default(),
            cells: 1e8 * scale,
            read_seconds,
            read_area: None,
            notes: Vec::new(),
        });
        report.sections[0].scale = scale;
        verdicts(&report)[0].advice(&report).join(" ")
    };
    assert!(
        advice(1.0, 9.0, &[0.25]).ends_with("so reading is the bottleneck. Use: --backend cpu")
    );
    assert!(
        advice(100.0, 9.0, &[0.25]).ends_with("so computing is the bottleneck. Use: --backend gpu")
    );
    assert!(advice(100.0, 9.0, &[0.25, 0.5, 0.75]).ends_with("Use: --backend auto"));
}
