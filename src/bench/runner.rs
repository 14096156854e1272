//! The measurements: for each job and size, each contender is verified and then timed.

use std::sync::{Arc, Mutex};

use super::Bench;
use super::machine::{GpuFacts, Machine};
use super::report::{BenchReport, Contender, GpuTimes, Row, job_name};
use super::samples::{Samples, repeat, seconds};
use crate::engine::gpu::{Ceilings, Device, Gpu, Kernel, Phases, wake};
use crate::engine::{Band, Bits, Cpu, Engine, Grids, Plan, Reference, SimdLevel, Stage};
use crate::error::{Error, ErrorKind, Result};
use crate::generate::{Generator, count_rows};
use crate::grid::{Bands, Extent, Planes, ValueType, Wants};
use crate::output::Quantity;
use crate::units::grouped;
use crate::workers::{self, lock};

const DEFAULT_SIZES: [usize; 4] = [256, 1024, 4096, 16384];
/// The board on which each contender first shows its pace.
const TRIAL_SIZE: usize = 256;
/// The longest that one run may be expected to take, with the default sizes and with the user's.
const PATIENCE_SECONDS: [f64; 2] = [0.8, 6.0];

/// A board in memory with its halo, and room for its results.
struct Workload {
    job: Quantity,
    plan: Plan,
    planes: Planes,
    values: Vec<u32>,
    value_bytes: usize,
}

impl Workload {
    /// Counts go to one value a cell in host memory; squares go to their number.
    fn new(job: Quantity, side: usize) -> Result<Self> {
        let wants = Wants { values: job != Quantity::Corners, ..Wants::default() };
        let board = Generator::new(side as u64, side as u64)?;
        let too_large = || {
            Error::options(format_args!("a board of side {} does not fit in memory", grouped(side)))
        };
        let grid_bytes =
            (side * side).checked_mul(job.value_type().size()).ok_or_else(too_large)?;
        let value_bytes = if wants.values { grid_bytes } else { 0 };
        let plan = match job {
            Quantity::Counts(window) => Plan::counting(window),
            _ => Plan::of(Stage::Corners, ValueType::U8),
        };
        let plan = Plan { wants: wants.kept_in(value_bytes), ..plan };
        // The board, the results and the reference's results must all fit.
        Vec::<u8>::new()
            .try_reserve_exact(value_bytes.saturating_mul(2).saturating_add(side * side / 4))
            .map_err(|_| too_large())?;
        let mut planes = Planes::default();
        let (raster, area) = (
            board.sampler(count_rows)?.raster(workers::threads()),
            Extent::new(0, 0, side as u64, side as u64),
        );
        Bands::new(raster, area, plan.halo(), plan.edge, plan.needs_valid())
            .fill(&mut planes, 0..side as u64)?;
        Ok(Self { job, plan, planes, values: vec![0; value_bytes.div_ceil(4)], value_bytes })
    }

    /// Gives the number of squares.
    fn run(&mut self, engine: &mut dyn Engine) -> Result<u64> {
        let boards = self.planes.boards();
        let band =
            Band::of_bits(0, Bits { boards: &boards, valid: self.planes.valid(), points: None });
        let values = &mut bytemuck::cast_slice_mut(&mut self.values)[..self.value_bytes];
        let values = Vec::from_iter(self.plan.wants.values.then_some(values));
        Ok(engine.run(&self.plan, &band, Grids { values, ..Grids::default() })?[0].totals.squares)
    }
}

/// A contender, ready to run.
struct Entrant {
    contender: Contender,
    label: String,
    engine: Box<dyn Engine>,
    /// On a GPU: the same again, but timed phase by phase into the log.
    phased: Option<(Gpu, Arc<Mutex<Phases>>)>,
    start_seconds: f64,
    seconds_per_cell: f64,
}

impl Entrant {
    fn new(
        contender: Contender,
        device: Option<&Arc<Device>>,
        trial: &mut Workload,
    ) -> Result<Option<Self>> {
        let (mut engine, phased): (Box<dyn Engine>, _) = match (contender, device) {
            (Contender::Reference, _) => (Box::new(Reference { threads: 1 }), None),
            (Contender::Cpu { threads }, _) => {
                (Box::new(Cpu::new(SimdLevel::best(), threads)), None)
            }
            (Contender::Gpu(kernel), Some(device)) => {
                let (gpu, log) = (|| Gpu::new(Arc::clone(device), kernel), Arc::default());
                (Box::new(gpu()), Some((gpu().in_phases(Arc::clone(&log)), log)))
            }
            (Contender::Gpu(_), None) => return Ok(None),
        };
        // A GPU compiles its shaders in the first run.
        let first = seconds(|| trial.run(&mut *engine))?;
        let pace = seconds(|| trial.run(&mut *engine))?;
        let start_seconds =
            device.map_or(0.0, |device| device.start_seconds) + (first - pace).max(0.0);
        Ok(Some(Self {
            contender,
            label: contender.label(device.is_some_and(|device| device.adapter.software)),
            engine,
            phased,
            start_seconds,
            seconds_per_cell: pace / TRIAL_SIZE.pow(2) as f64,
        }))
    }

    fn measure(
        &mut self,
        work: &mut Workload,
        expected: &(u64, Vec<u32>),
        side: usize,
    ) -> Result<Row> {
        let job = work.job;
        // The run that is checked is also the warm-up.
        let verify = |work: &mut Workload, engine: &mut dyn Engine| {
            bytemuck::cast_slice_mut::<u32, u8>(&mut work.values)[..work.value_bytes].fill(0xFE);
            if work.run(engine)? == expected.0 && work.values == expected.1 {
                return Ok(());
            }
            let (name, job, side) = (&self.label, job_name(job), grouped(side));
            Err(Error::new(
                ErrorKind::Mismatch,
                format_args!(
                    "verification failed: {name} and the reference differ for {job} on {side}²"
                ),
            ))
        };
        verify(work, &mut *self.engine)?;
        let total = Samples(repeat(|| seconds(|| work.run(&mut *self.engine)))?);
        if side > TRIAL_SIZE {
            self.seconds_per_cell = total.median() / (side * side) as f64;
        }

        let mut gpu = None;
        if let Some((engine, log)) = &mut self.phased {
            verify(work, engine)?;
            let runs = repeat(|| {
                *lock(log) = Phases::default();
                work.run(engine).map(|_| *lock(log))
            })?;
            gpu = Some(GpuTimes::new(self.start_seconds, &runs));
        }
        Ok(Row { job, side, contender: self.contender, total, gpu })
    }
}

pub fn run(bench: &Bench) -> Result<BenchReport> {
    let announce = |text: &str| bench.announce.iter().for_each(|announce| announce(text));
    let mut left_out = Vec::new();
    announce("the machine's ceilings");
    let device = match Device::shared(bench.adapter.as_deref()) {
        Err(error) if bench.adapter.is_none() => {
            left_out.push(format!("the GPU: {error}"));
            None
        }
        device => Some(device?),
    };
    let facts = |device: &Arc<Device>| {
        Ok(GpuFacts { adapter: device.adapter.clone(), ceilings: Ceilings::measure(device)? })
    };
    let machine = Machine::measure(device.as_ref().map(facts).transpose()?)?;

    let threads = workers::threads();
    let mut contenders =
        vec![Contender::Reference, Contender::Cpu { threads: 1 }, Contender::Cpu { threads }];
    contenders.dedup();
    contenders.extend(Kernel::ALL.iter().map(|&kernel| Contender::Gpu(kernel)));
    let patience = PATIENCE_SECONDS[usize::from(bench.sizes.is_some())];

    let mut rows = Vec::new();
    for job in bench.jobs() {
        let mut trial = Workload::new(job, TRIAL_SIZE)?;
        let entrants = contenders
            .iter()
            .map(|&contender| Entrant::new(contender, device.as_ref(), &mut trial));
        let mut entrants: Vec<Entrant> =
            entrants.filter_map(Result::transpose).collect::<Result<_>>()?;
        for &side in bench.sizes.as_deref().unwrap_or(&DEFAULT_SIZES) {
            let (name, cells) =
                (format!("{} on {}²", job_name(job), grouped(side)), (side as f64).powi(2));
            let checking = entrants[0].seconds_per_cell * cells / threads as f64;
            if bench.sizes.is_none() && checking > 10.0 * patience {
                left_out.push(format!(
                    "{name}: verifying it would take about {checking:.0} s; --sizes asks for it"
                ));
                continue;
            }
            announce(&format!("{name}: the expected result"));
            let mut work = Workload::new(job, side)?;
            let expected = (work.run(&mut Reference { threads })?, work.values.clone());
            for entrant in &mut entrants {
                let expected_seconds = entrant.seconds_per_cell * cells;
                // The CPU on all its threads is what every other row is measured against.
                if expected_seconds > patience && entrant.contender != (Contender::Cpu { threads })
                {
                    left_out.push(format!(
                        "{name}, {}: about {expected_seconds:.1} s a run",
                        entrant.label
                    ));
                    continue;
                }
                announce(&format!("{name}: {}", entrant.label));
                if let (Some(device), Contender::Gpu(_)) = (&device, entrant.contender) {
                    wake(device)?;
                }
                rows.push(entrant.measure(&mut work, &expected, side)?);
            }
        }
    }
    Ok(BenchReport { machine, rows, left_out })
}
