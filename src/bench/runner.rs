//! Decides which measurements fit in the time available, and runs them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use super::Bench;
use super::check::RunChecker;
use super::contender::{Contender, Executor};
use super::estimate::TimeEstimator;
use super::machine::{LoadMeter, MachineInfo, free_memory};
use super::numbers::{duration, size_name};
use super::report::{BenchReport, GpuTimes, Section};
use super::resident;
use super::source::{InputFacts, StoredInput};
use super::suite::SuiteEntry;
use super::work::{RunResult, Workload};
use crate::engine::gpu::{Device, Kernel, PhaseTimes, wake};
use crate::error::{Error, ErrorKind, Result};
use crate::job::Operation;
use crate::units::grouped;
use crate::workers::{self, lock};

const MAX_RESULT_BYTES: u64 = 1 << 30;
const MAX_STEPS: u64 = 10_000;

/// In seconds.
#[derive(Debug, Clone, Copy)]
struct TimeLimits {
    /// For one timed run.
    run: f64,
    /// For one run of a workload's first GPU row, without which there is no verdict.
    first_gpu_run: f64,
    /// For computing the reference's result.
    reference: f64,
    /// For the suite. A workload starts no larger board once its share is spent.
    suite: f64,
}

const FOR_SUITE: TimeLimits =
    TimeLimits { run: 0.5, first_gpu_run: 3.0, reference: 2.0, suite: 50.0 };
const FOR_INPUT: TimeLimits = TimeLimits { run: 3.0, reference: 5.0, ..FOR_SUITE };
const FOR_NAMED_SIZES: TimeLimits = TimeLimits { run: 6.0, reference: 10.0, ..FOR_SUITE };
const WITHOUT_A_CARD: TimeLimits =
    TimeLimits { run: 0.1, first_gpu_run: 0.25, reference: 0.25, suite: 10.0 };

/// A software adapter is assumed to take at least this many times as long as the CPU.
const MIN_SOFTWARE_SLOWDOWN: f64 = 15.0;

/// The user's board is cropped so that a run takes about this long.
const CPU_TARGET_SECONDS: f64 = 0.5;
const GPU_TARGET_SECONDS: f64 = 1.5;

pub struct Runner<'a> {
    bench: &'a Bench,
    device: Option<Arc<Device>>,
    load: Option<LoadMeter>,
    report: BenchReport,
    /// For the current workload.
    estimators: HashMap<Contender, TimeEstimator>,
    /// Whether the CPU has matched the reference on the current workload.
    is_cpu_checked: bool,
}

impl<'a> Runner<'a> {
    pub fn start(bench: &'a Bench) -> Result<Self> {
        bench.announce("the machine's ceilings");
        let adapter = bench.adapter.as_deref();
        let load = LoadMeter::start();
        let mut left_out = Vec::new();
        let device = match Device::shared(adapter) {
            Err(error) if adapter.is_none() => {
                left_out.push(format!("the GPU: {error}"));
                None
            }
            device => Some(device?),
        };
        let machine = MachineInfo::measure(device.as_deref())?;
        let report = BenchReport { left_out, ..BenchReport::new(machine) };
        Ok(Self { bench, device, load, report, estimators: HashMap::new(), is_cpu_checked: false })
    }

    pub fn finish(self) -> BenchReport {
        let other_load = self.load.map_or(0.0, LoadMeter::share_of_others);
        BenchReport { command: self.bench.command.clone(), other_load, ..self.report }
    }

    /// Whether there is no GPU to compare with, and the user has asked for nothing specific.
    fn is_brief(&self) -> bool {
        !self.report.has_card() && self.bench.is_open_ended()
    }

    fn limits(&self, usual: TimeLimits) -> TimeLimits {
        if self.is_brief() { WITHOUT_A_CARD } else { usual }
    }

    pub fn run_suite(&mut self, entries: Vec<SuiteEntry>) -> Result<()> {
        let named_sides = self.bench.sizes.as_deref();
        let start = Instant::now();
        let limits = self.limits(if named_sides.is_some() { FOR_NAMED_SIZES } else { FOR_SUITE });
        let seconds_per_entry = limits.suite / entries.len() as f64;
        for (SuiteEntry { work, sides, has_all_rows }, number) in entries.into_iter().zip(1..) {
            let deadline = seconds_per_entry * f64::from(number);
            let mut section = self.begin(work);
            for &side in named_sides.unwrap_or(sides) {
                let work = &section.work;
                let source = StoredInput::random(side, work.is_generated)?;
                let is_optional = named_sides.is_none() && !section.rows.is_empty();
                if is_optional
                    && (start.elapsed().as_secs_f64() > deadline
                        || self.estimate(self.report.cpu(), work, &source)? > limits.run)
                {
                    let boards = format!("{}, from {} on", work.name(), size_name(source.extent));
                    self.report.left_out.push(format!("{boards}: no time; --sizes asks for it"));
                    break;
                }
                let source = source.crop(f64::INFINITY)?;
                self.measure_board(&mut section, &source, has_all_rows, limits)?;
            }
            self.report.sections.push(section);
        }
        Ok(())
    }

    pub fn run_input(
        &mut self,
        workloads: Vec<Workload>,
        source: &StoredInput,
        facts: InputFacts,
    ) -> Result<()> {
        for mut work in workloads {
            let all_steps = work.steps();
            if let Operation::Filter(filter) = &mut work.operation
                && all_steps > MAX_STEPS
            {
                filter.rules.steps = MAX_STEPS;
                let [timed, all] = [MAX_STEPS, all_steps].map(grouped);
                self.report.left_out.push(format!("all but the first {timed} of the {all} steps"));
            }
            let mut section = self.begin(Workload { is_generated: source.is_generated(), ..work });
            let work = &section.work;
            let result_bytes = MAX_RESULT_BYTES.min(free_memory() / 4) as f64;
            let mut cells = source.cells().min(result_bytes / work.bytes_per_cell(source));
            let gpu = (self.device.is_some() && !self.is_brief())
                .then_some((Contender::Gpu(Kernel::default()), GPU_TARGET_SECONDS));
            for (contender, target) in
                [(self.report.cpu(), CPU_TARGET_SECONDS)].into_iter().chain(gpu)
            {
                let seconds = self.estimate(contender, work, source)?;
                // Allow twice the target time if that avoids cropping.
                if seconds > 2.0 * target {
                    cells = cells.min(source.cells() * target / seconds);
                }
            }
            let crop = source.crop(cells.max(1.0))?;
            section.scale = facts.cells / crop.cells() * (all_steps / work.steps()) as f64;
            self.measure_board(&mut section, &crop, true, self.limits(FOR_INPUT))?;
            self.report.sections.push(section);
        }
        self.report.input = Some(facts);
        Ok(())
    }

    fn begin(&mut self, work: Workload) -> Section {
        self.estimators.clear();
        self.is_cpu_checked = false;
        Section { work, rows: Vec::new(), scale: 1.0 }
    }

    fn estimate(
        &mut self,
        contender: Contender,
        work: &Workload,
        source: &StoredInput,
    ) -> Result<f64> {
        let executor = Executor::new(contender, self.device.as_ref());
        self.estimators.entry(contender).or_default().estimate(&executor, work, source)
    }

    fn measure_board(
        &mut self,
        section: &mut Section,
        source: &StoredInput,
        has_all_rows: bool,
        limits: TimeLimits,
    ) -> Result<()> {
        let work = &section.work;
        let cpu = self.report.cpu();
        let name = work.name_on(source.extent);
        self.bench.announce(&format!("{name}: the expected result"));
        let outcome = RunResult::new(work, source)?;
        let (expected, is_checked_by_cpu) = self.expected_result(work, source, limits)?;
        let mut check = RunChecker { work, source, expected, is_checked_by_cpu, outcome };

        let mut contenders = vec![Contender::Reference, Contender::Cpu { threads: 1 }, cpu];
        contenders.dedup();
        let kernels = Kernel::ALL.iter().filter(|_| self.device.is_some());
        contenders.extend(kernels.map(|&kernel| Contender::Gpu(kernel)).chain([Contender::Auto]));
        let essential = [cpu, Contender::Gpu(Kernel::default()), Contender::Auto];
        contenders.retain(|contender| has_all_rows || essential.contains(contender));

        let mut is_awake = false;
        for contender in contenders {
            let label = self.report.label(contender);
            self.bench.announce(&format!("{name}: {label}"));
            // The CPU on all threads is the baseline, so it always runs.
            if contender != cpu && contender != Contender::Auto {
                // Even estimating a wide window takes a software adapter seconds.
                if contender.is_gpu() && self.is_brief() {
                    let least = self.estimate(cpu, work, source)? * MIN_SOFTWARE_SLOWDOWN;
                    if least > limits.first_gpu_run {
                        self.report
                            .left_out
                            .push(format!("{name}, {label}: no time; --adapter asks for it"));
                        continue;
                    }
                }
                let seconds = self.estimate(contender, work, source)?;
                let is_needed = contender == Contender::Gpu(Kernel::default())
                    && section.rows.iter().all(|row| !row.contender.is_gpu());
                if seconds > limits.run.max(if is_needed { limits.first_gpu_run } else { 0.0 }) {
                    let time = duration(seconds);
                    self.report.left_out.push(format!("{name}, {label}: about {time} a run"));
                    continue;
                }
            }
            let gpu = self.device.as_ref().filter(|_| contender.is_gpu());
            if let Some(device) = gpu.filter(|_| !is_awake) {
                wake(device)?;
                is_awake = true;
            }
            let executor = Executor::new(contender, self.device.as_ref());

            let (mut row, warm_up) = check.time(contender, &executor)?;
            let seconds = row.total.median();
            let estimator = self.estimators.entry(contender).or_default();
            estimator.record(source.cells(), seconds);
            if let (Some(device), Contender::Gpu(kernel)) = (gpu, contender) {
                let log = Arc::default();
                let take_phases = |_| std::mem::take::<PhaseTimes>(&mut lock(&log));
                let executor = Executor::with_phase_timing(device, kernel, &log);
                let (runs, verified) = check.repeat(&executor, take_phases)?;
                // The first run of a size also allocates its buffers.
                let start =
                    device.start_seconds + estimator.compiling + (warm_up - seconds).max(0.0);
                row.gpu = Some(GpuTimes::new(start, &runs[1..]));
                row.verified &= verified;
            }
            let resident = match (gpu, contender) {
                (Some(device), Contender::Gpu(Kernel::Packed)) => {
                    resident::time(device, &check, &row)?
                }
                _ => None,
            };
            section.rows.push(row);
            section.rows.extend(resident);
        }
        Ok(())
    }

    /// Returns the expected result, and whether the CPU engine computed it. It does so if the
    /// reference would take too long, after matching the reference on a smaller board.
    fn expected_result(
        &mut self,
        work: &Workload,
        source: &StoredInput,
        limits: TimeLimits,
    ) -> Result<(RunResult, bool)> {
        let reference = Executor::reference();
        let cpu = Executor::lowest_simd();
        let seconds =
            self.estimate(Contender::Reference, work, source)? / workers::threads() as f64;
        if seconds <= limits.reference {
            self.is_cpu_checked = true;
            return Ok((reference.result(work, source)?, false));
        }
        if !std::mem::replace(&mut self.is_cpu_checked, true) {
            let crop = source.crop(source.cells() * limits.reference / 2.0 / seconds)?;
            if reference.result(work, &crop)? != cpu.result(work, &crop)? {
                let name = work.name_on(crop.extent);
                let text =
                    format!("verification failed: the CPU and the reference differ for {name}");
                return Err(Error::new(ErrorKind::Mismatch, text));
            }
        }
        Ok((cpu.result(work, source)?, true))
    }
}
