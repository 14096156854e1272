//! The measurements: which rows there is time for, and each row's check and timed runs.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use super::check::Check;
use super::contender::{Contender, Entrant};
use super::machine::{LoadMeter, Machine, free_memory};
use super::numbers::{duration, size_name};
use super::pace::Pace;
use super::report::{BenchReport, Checker, GpuTimes, Section};
use super::resident;
use super::source::{InputFacts, Source};
use super::suite::Entry;
use super::work::{Outcome, Work};
use crate::engine::gpu::{Device, Kernel, Phases, wake};
use crate::error::{Error, ErrorKind, Result};
use crate::units::grouped;
use crate::workers::{self, lock};

/// With no sizes named, no board is started once the suite has had its share of this.
const SUITE_SECONDS: f64 = 50.0;
/// The user's board is cut so that a run takes about this long on the CPU, and on the GPU.
const PART_SECONDS: [f64; 2] = [0.5, 1.5];
const MOST_RESULT_BYTES: u64 = 1 << 30;
const MOST_STEPS: u64 = 10_000;

/// The most seconds that are spent on one run of a row, and on the reference's result.
#[derive(Debug, Clone, Copy)]
struct Patience {
    run: f64,
    reference: f64,
}

const BRIEF: Patience = Patience { run: 0.5, reference: 2.0 };
const FOR_INPUT: Patience = Patience { run: 3.0, reference: 5.0 };
const FOR_NAMED_SIZES: Patience = Patience { run: 6.0, reference: 10.0 };

pub struct Runner<'a> {
    announce: Box<dyn Fn(&str) + 'a>,
    device: Option<Arc<Device>>,
    load: Option<LoadMeter>,
    report: BenchReport,
    /// For the work in hand.
    paces: HashMap<Contender, Pace>,
    /// Whether the CPU has matched the reference on the work in hand.
    is_cpu_checked: bool,
}

impl<'a> Runner<'a> {
    pub fn start(adapter: Option<&str>, announce: Box<dyn Fn(&str) + 'a>) -> Result<Self> {
        announce("the machine's ceilings");
        let (load, mut left_out) = (LoadMeter::start(), Vec::new());
        let device = match Device::shared(adapter) {
            Err(error) if adapter.is_none() => {
                left_out.push(format!("the GPU: {error}"));
                None
            }
            device => Some(device?),
        };
        let report =
            BenchReport { left_out, ..BenchReport::new(Machine::measure(device.as_deref())?) };
        Ok(Self { announce, device, load, report, paces: HashMap::new(), is_cpu_checked: false })
    }

    pub fn finish(self, command: Option<String>) -> BenchReport {
        BenchReport {
            command,
            other_load: self.load.map_or(0.0, LoadMeter::share_of_others),
            ..self.report
        }
    }

    pub fn run_suite(&mut self, entries: Vec<Entry>, named_sides: Option<&[u64]>) -> Result<()> {
        let (start, count) = (Instant::now(), entries.len() as f64);
        for (Entry { work, sides, has_all_rows }, number) in entries.into_iter().zip(1..) {
            let mut section = self.begin(work);
            for &side in named_sides.unwrap_or(sides) {
                let source = Source::random(side, section.work.is_generated)?;
                if named_sides.is_none() && !section.rows.is_empty() {
                    let is_late =
                        start.elapsed().as_secs_f64() > SUITE_SECONDS * f64::from(number) / count;
                    if is_late
                        || self.estimate(self.report.cpu(), &section.work, &source)? > BRIEF.run
                    {
                        let (name, size) = (section.work.name(), size_name(source.extent));
                        self.report
                            .left_out
                            .push(format!("{name}, from {size} on: no time; --sizes asks for it"));
                        break;
                    }
                }
                let patience = if named_sides.is_some() { FOR_NAMED_SIZES } else { BRIEF };
                self.measure_board(
                    &mut section,
                    &source.part(f64::INFINITY)?,
                    has_all_rows,
                    patience,
                )?;
            }
            self.report.sections.push(section);
        }
        Ok(())
    }

    pub fn run_input(
        &mut self,
        works: Vec<Work>,
        source: &Source,
        facts: InputFacts,
    ) -> Result<()> {
        for mut work in works {
            let all_steps = work.steps();
            if all_steps > MOST_STEPS {
                work.limit_steps(MOST_STEPS);
                let [timed, all] = [MOST_STEPS, all_steps].map(grouped);
                self.report.left_out.push(format!("all but the first {timed} of the {all} steps"));
            }
            let mut section = self.begin(Work { is_generated: source.is_generated(), ..work });
            let work = &section.work;
            let result_bytes = MOST_RESULT_BYTES.min(free_memory() / 4) as f64;
            let mut cells = source.cells().min(result_bytes / work.bytes_per_cell(source));
            let gpu = self.device.is_some().then_some(Contender::Gpu(Kernel::default()));
            for (contender, aim) in [self.report.cpu()].into_iter().chain(gpu).zip(PART_SECONDS) {
                let seconds = self.estimate(contender, work, source)?;
                // The whole board is worth some more time.
                if seconds > 2.0 * aim {
                    cells = cells.min(source.cells() * aim / seconds);
                }
            }
            let part = source.part(cells.max(1.0))?;
            section.scale = facts.cells / part.cells() * (all_steps / work.steps()) as f64;
            self.measure_board(&mut section, &part, true, FOR_INPUT)?;
            self.report.sections.push(section);
        }
        self.report.input = Some(facts);
        Ok(())
    }

    fn begin(&mut self, work: Work) -> Section {
        (self.paces, self.is_cpu_checked) = (HashMap::new(), false);
        Section { work, rows: Vec::new(), scale: 1.0 }
    }

    fn estimate(&mut self, contender: Contender, work: &Work, source: &Source) -> Result<f64> {
        let entrant = Entrant::new(contender, self.device.as_ref());
        self.paces.entry(contender).or_default().estimate(&entrant, work, source)
    }

    fn measure_board(
        &mut self,
        section: &mut Section,
        source: &Source,
        has_all_rows: bool,
        patience: Patience,
    ) -> Result<()> {
        let (work, cpu) = (&section.work, self.report.cpu());
        let name = format!("{}, on {}", work.name(), size_name(source.extent));
        (self.announce)(&format!("{name}: the expected result"));
        let mut outcome = Outcome::new(work, source)?;
        let (expected, checker) = self.expect(work, source, patience)?;

        let mut contenders = vec![Contender::Reference, Contender::Cpu { threads: 1 }, cpu];
        contenders.dedup();
        let kernels = Kernel::ALL.iter().filter(|_| self.device.is_some());
        contenders.extend(kernels.map(|&kernel| Contender::Gpu(kernel)).chain([Contender::Auto]));
        let essential = [cpu, Contender::Gpu(Kernel::default()), Contender::Auto];
        contenders.retain(|contender| has_all_rows || essential.contains(contender));

        let mut is_awake = false;
        for contender in contenders {
            let label = self.report.label(contender);
            (self.announce)(&format!("{name}: {label}"));
            // Every other row is measured against the CPU on all its threads.
            if contender != cpu && contender != Contender::Auto {
                let seconds = self.estimate(contender, work, source)?;
                // Without one row on the GPU, this work would have no verdict.
                let is_needed = contender == Contender::Gpu(Kernel::default())
                    && section.rows.iter().all(|row| !row.contender.is_gpu());
                if seconds > patience.run.max(if is_needed { FOR_INPUT.run } else { 0.0 }) {
                    self.report
                        .left_out
                        .push(format!("{name}, {label}: about {} a run", duration(seconds)));
                    continue;
                }
            }
            let gpu = self.device.as_ref().filter(|_| contender.is_gpu());
            if let Some(device) = gpu.filter(|_| !is_awake) {
                wake(device)?;
                is_awake = true;
            }
            let entrant = Entrant::new(contender, self.device.as_ref());
            let mut check =
                Check { work, source, expected: &expected, checker, outcome: &mut outcome };
            let (mut row, first) = check.time(contender, &entrant)?;
            let seconds = row.total.median();
            let pace = self.paces.entry(contender).or_default();
            pace.record(source.cells(), seconds);
            if let (Some(device), Contender::Gpu(kernel)) = (gpu, contender) {
                let log = Arc::default();
                let take_phases = |_| std::mem::take::<Phases>(&mut lock(&log));
                let (_, runs, verified) =
                    check.repeat(&Entrant::in_phases(device, kernel, &log), take_phases)?;
                // The first run of a size also allocates its buffers.
                let start = device.start_seconds + pace.compiling + (first - seconds).max(0.0);
                (row.gpu, row.verified) =
                    (Some(GpuTimes::new(start, &runs)), row.verified && verified);
            }
            section.rows.push(row);
            if let (Some(device), Contender::Gpu(Kernel::Packed)) = (gpu, contender) {
                section.rows.extend(resident::time(device, &check)?);
            }
        }
        Ok(())
    }

    /// The right result. Where the reference would take too long, the CPU makes it, once that has
    /// matched the reference on a smaller board.
    fn expect(
        &mut self,
        work: &Work,
        source: &Source,
        patience: Patience,
    ) -> Result<(Outcome, Checker)> {
        let result_of = |entrant: Entrant, source: &Source| -> Result<Outcome> {
            let mut outcome = Outcome::new(work, source)?;
            entrant.run(work, source, &mut outcome)?;
            Ok(outcome)
        };
        let seconds =
            self.estimate(Contender::Reference, work, source)? / workers::threads() as f64;
        if seconds <= patience.reference {
            self.is_cpu_checked = true;
            return Ok((result_of(Entrant::reference(), source)?, Checker::Reference));
        }
        if !std::mem::replace(&mut self.is_cpu_checked, true) {
            let part = source.part(source.cells() * patience.reference / 2.0 / seconds)?;
            if result_of(Entrant::reference(), &part)? != result_of(Entrant::narrow_cpu(), &part)? {
                let (name, size) = (work.name(), size_name(part.extent));
                let fact = format!(
                    "verification failed: the CPU and the reference differ for {name}, on {size}"
                );
                return Err(Error::new(ErrorKind::Mismatch, fact));
            }
        }
        Ok((result_of(Entrant::narrow_cpu(), source)?, Checker::Cpu))
    }
}
