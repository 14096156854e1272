//! Tests with mock engines: wrong results, a lost GPU, and GPUs of different speeds.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::engine::gpu::{Adapter, Device, Gpu, Kernel};
use crate::engine::{Band, Cpu, Engine, GridBuffers, Plan, Progress, Reductions, StepTask};
use crate::grid::RowsMut;
use crate::message::FLAGS;
use crate::notes::Notes;
use crate::schedule::{Engines, MakeEngine};
use crate::workers::lock;
use crate::{
    Backend, Board, Destination, Error, ErrorKind, Extent, Generator, Output, Result, Summary,
    Sweep, Values, Window,
};

const WIDTH: usize = 300;
const BUDGET: u64 = 64 << 10;

fn board(height: u64) -> Board {
    Generator::new(WIDTH as u64, height).unwrap().density(0.6).unwrap().board().unwrap()
}

fn adapter() -> Adapter {
    Adapter {
        index: 0,
        name: "a mock".to_owned(),
        kind: "other",
        software: false,
        api: "vulkan",
        driver: String::new(),
        max_buffer_bytes: 0,
        max_binding_bytes: 0,
        max_texture_side: 0,
        max_workgroups: 0,
    }
}

/// An engine, and a hook that is called before and after each band.
struct HookedEngine<E, F>(E, Arc<F>);

enum HookPoint<'a, 'b> {
    /// The number of rows about to be computed, times their steps.
    Before(u64),
    After(&'a Band<'a>, &'a mut GridBuffers<'b>, &'a mut Reductions),
    AfterSteps(&'a mut RowsMut<'b>),
}

impl<E: Engine, F: Fn(HookPoint<'_, '_>) -> Result<()> + Send + Sync> Engine
    for HookedEngine<E, F>
{
    fn run(
        &mut self,
        plan: &Plan,
        band: &Band<'_>,
        mut grids: GridBuffers<'_>,
    ) -> Result<Vec<Reductions>> {
        self.1(HookPoint::Before(band.height as u64))?;
        let mut sums = self.0.run(plan, band, grids.reborrow())?;
        self.1(HookPoint::After(band, &mut grids, &mut sums[0]))?;
        Ok(sums)
    }

    fn evolve(&mut self, evolution: &StepTask<'_>, mut result: RowsMut<'_>) -> Result<()> {
        self.1(HookPoint::Before(evolution.kept.len() as u64 * evolution.steps.len()))?;
        self.0.evolve(evolution, result.reborrow())?;
        self.1(HookPoint::AfterSteps(&mut result))
    }
}

fn hooked(hook: impl Fn(HookPoint<'_, '_>) -> Result<()> + Send + Sync + 'static) -> MakeEngine {
    let hook = Arc::new(hook);
    Box::new(move || Box::new(HookedEngine(Cpu::best(), Arc::clone(&hook))))
}

/// Sleeps for this long for each row. Its threads sleep one at a time, as if sharing a device.
fn delayed(microseconds: u64) -> MakeEngine {
    let device = Mutex::new(());
    hooked(move |point| {
        if let HookPoint::Before(rows) = point {
            let _busy = lock(&device);
            std::thread::sleep(Duration::from_micros(rows * microseconds));
        }
        Ok(())
    })
}

#[derive(Debug)]
struct TestRun {
    values: Vec<u8>,
    summary: Summary,
    notes: Vec<String>,
}

/// With these engines, `auto` opens the GPU for a job of any length.
fn engines(sweep: &Sweep, notes: &Notes, cpu: MakeEngine, gpu: MakeEngine) -> Engines {
    // No thread can start while another test loads the drivers, so the mock could open too late.
    drop(Device::shared(None));
    let gpu = Mutex::new(Some(gpu));
    let mut engines = Engines::new(&sweep.job.options, notes);
    engines.make_cpu = cpu;
    engines.open_gpu = Box::new(move || Ok(lock(&gpu).take().map(|make| (adapter(), make))));
    engines.gpu_threshold = 0.0;
    engines
}

fn run(sweep: &Sweep, board: &Board, cpu: MakeEngine, gpu: MakeEngine) -> Result<TestRun> {
    let notes = Notes::default();
    let mut values = Vec::new();
    let mut outputs = vec![Output::rows(|rows| {
        let Values::U8(bytes) = rows.values else { panic!("bytes were expected") };
        assert_eq!(rows.top as usize * rows.width, values.len());
        values.extend(bytes);
    })];
    if sweep.job.operation.properties().list_help.is_some() {
        outputs.push(Output::list(Destination::writer(std::io::sink(), "list")));
    }
    let summary = sweep.run_on(engines(sweep, &notes, cpu, gpu), board.into(), outputs, None)?;
    let notes = notes.take().iter().map(|note| note.spelled(FLAGS)).collect();
    Ok(TestRun { values, summary, notes })
}

fn counting() -> Sweep {
    Sweep::count(Window::default()).stats(true).memory(BUDGET)
}

fn life(steps: u64) -> Sweep {
    Sweep::filter(Window::default(), ["B3/S23".parse().unwrap()], steps).stats(true)
}

/// Runs on both processors, and compares the values and totals with a run on the CPU alone.
fn run_on_both(sweep: &Sweep, height: u64, cpu: MakeEngine, gpu: MakeEngine) -> TestRun {
    let board = board(height);
    let alone = run(&sweep.clone().backend(Backend::Cpu), &board, delayed(0), delayed(0)).unwrap();
    let shared = run(sweep, &board, cpu, gpu).unwrap();
    assert!(shared.values == alone.values);
    assert_eq!(shared.summary.count_stats, alone.summary.count_stats);
    shared
}

/// Corrupts the band that holds row 150, and returns verification's error message.
fn verification_error(
    sweep: Sweep,
    corrupt: fn(&mut GridBuffers<'_>, usize, &mut Reductions),
) -> String {
    let faulty = hooked(move |point| {
        if let HookPoint::After(band, grids, sums) = point
            && let Some(row) =
                150_usize.checked_sub(band.top as usize).filter(|&row| row < band.height)
        {
            assert!(band.top > 0, "the wrong cell should lie past the first band");
            corrupt(grids, row, sums);
        }
        Ok(())
    });
    let sweep = sweep.backend(Backend::Cpu).verify(true).stats(true).memory(16 << 10);
    let sweep = sweep.region(Extent::new(0, 20, 300, 180));
    let error = run(&sweep, &board(200), faulty, delayed(0)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Mismatch);
    error.to_string()
}

#[test]
fn verification_names_the_first_wrong_cell() {
    let corrupt = |grids: &mut GridBuffers<'_>, row: usize, _: &mut Reductions| {
        [77, 299].into_iter().for_each(|x| grids.values[0][WIDTH * row + x] = 9)
    };
    let correct = crate::count(board(200)).unwrap().values()[WIDTH * 170 + 77];
    let expected =
        format!("verification failed at x 77, y 170: the CPU gave 9, and the reference {correct}");
    assert_eq!(verification_error(Sweep::count(Window::default()), corrupt), expected);
}

#[test]
fn verification_covers_listed_squares_totals_and_steps() {
    let message = verification_error(Sweep::squares(), |grids, row, _| {
        grids.anchors.as_mut().unwrap().row(row)[1] ^= 1 << 3
    });
    assert!(message.contains("x 67, y 170"), "{message}");
    let message = verification_error(Sweep::squares(), |_, _, sums| sums.totals.squares += 1);
    assert!(message.contains("the sums"), "{message}");
    for steps in [1, 100] {
        let faulty = hooked(|point| {
            if let HookPoint::AfterSteps(rows) = point {
                rows.row(7)[0] ^= 1 << 5;
            }
            Ok(())
        });
        let sweep = life(steps).backend(Backend::Cpu).verify(true);
        let error = run(&sweep, &board(200), faulty, delayed(0)).unwrap_err();
        assert!(error.to_string().starts_with("verification failed at x 5, y 7"), "{error}");
    }
}

#[test]
fn the_faster_processor_computes_most_bands() {
    let fast = run_on_both(&counting().memory(1 << 20), 200_000, delayed(200), delayed(1)).summary;
    assert!(fast.gpu_share > 0.5 && fast.gpu_share < 1.0, "{}", fast.gpu_share);
    assert_eq!((fast.backend, &fast.device[..]), (Backend::Gpu, "a mock"));
    let slow = run_on_both(&counting().memory(1 << 20), 200_000, delayed(2), delayed(200)).summary;
    assert!(slow.gpu_share < 0.5, "{}", slow.gpu_share);
    assert_eq!(slow.backend, Backend::Cpu);
}

/// Reports progress as if each step took this many microseconds, then runs the steps on the CPU.
struct DelayedSteps(u64);

impl Engine for DelayedSteps {
    fn run(
        &mut self,
        plan: &Plan,
        band: &Band<'_>,
        grids: GridBuffers<'_>,
    ) -> Result<Vec<Reductions>> {
        Cpu::best().run(plan, band, grids)
    }

    fn evolve(&mut self, evolution: &StepTask<'_>, result: RowsMut<'_>) -> Result<()> {
        for steps in evolution.steps.rounds(16) {
            evolution.progress.check()?;
            std::thread::sleep(Duration::from_micros(self.0 * steps.len()));
            let row_steps = evolution.kept.len() as u64 * steps.len();
            evolution.progress.row_steps.fetch_add(row_steps, Ordering::Relaxed);
        }
        let progress = &Progress::default();
        Cpu::best().evolve(&StepTask { progress, ..evolution.clone() }, result)
    }
}

#[test]
fn the_faster_processor_runs_the_remaining_steps() {
    let engine =
        |microseconds| -> MakeEngine { Box::new(move || Box::new(DelayedSteps(microseconds))) };
    let fast = run_on_both(&life(2000), 4000, engine(2000), engine(100)).summary;
    assert!(fast.gpu_share > 0.5, "{}", fast.gpu_share);
    // At this speed the GPU would take half a minute. None of its steps are kept.
    let slow = run_on_both(&life(2000), 4000, engine(500), engine(20_000)).summary;
    assert_eq!(slow.gpu_share, 0.0);
}

#[test]
fn bands_in_flight_stay_within_the_budget() {
    let rows_started = Arc::new(AtomicUsize::new(0));
    let has_gpu_begun = Arc::new(AtomicBool::new(false));
    let engine = |is_gpu: bool| {
        let (started, has_gpu_begun) = (Arc::clone(&rows_started), Arc::clone(&has_gpu_begun));
        hooked(move |point| {
            if let HookPoint::Before(rows) = point {
                started.fetch_add(rows as usize, Ordering::SeqCst);
                // The CPU is slow until the GPU joins, which may take long on a busy machine.
                let has_both = has_gpu_begun.fetch_or(is_gpu, Ordering::SeqCst) || is_gpu;
                let microseconds = if has_both { 20 + 10 * u64::from(is_gpu) } else { 1000 };
                std::thread::sleep(Duration::from_micros(rows * microseconds));
            }
            Ok(())
        })
    };
    let mut max_rows = 0;
    let output = Output::rows(|rows| {
        max_rows = max_rows.max(rows_started.load(Ordering::SeqCst) - rows.top as usize)
    });
    let engines = engines(&counting(), &Notes::default(), engine(false), engine(true));
    let summary = counting().run_on(engines, (&board(20_000)).into(), vec![output], None).unwrap();
    assert!(summary.gpu_share > 0.0);
    assert!(max_rows * WIDTH <= BUDGET as usize, "{max_rows}");
}

#[test]
fn the_cpu_finishes_for_a_gpu_that_fails_halfway() {
    let failing = || {
        let bands = AtomicUsize::new(0);
        hooked(move |point| match point {
            HookPoint::After(_, grids, _) if bands.fetch_add(1, Ordering::Relaxed) >= 5 => {
                grids.values[0].fill(99);
                Err(Error::gpu("the card fell out"))
            }
            _ => Ok(()),
        })
    };
    let result = run_on_both(&counting().verify(true), 10_000, delayed(50), failing());
    assert!(result.summary.gpu_share > 0.0);
    assert_eq!(result.notes, ["the card fell out; finishing on the CPU"]);
    let error =
        run(&counting().backend(Backend::Gpu), &board(10_000), delayed(0), failing()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Gpu);
}

#[test]
fn a_lost_device_is_a_note_for_auto_and_an_error_for_gpu() {
    let Some(shared) = Device::for_test() else { return };
    let failing = || -> MakeEngine {
        let device = shared.limited(1 << 20, 1024, 1024);
        let bands = AtomicUsize::new(0);
        let lost = Arc::clone(&device);
        let hook = Arc::new(move |point: HookPoint<'_, '_>| {
            if matches!(point, HookPoint::Before(_)) && bands.fetch_add(1, Ordering::Relaxed) == 3 {
                lost.destroy();
            }
            Ok(())
        });
        Box::new(move || {
            Box::new(HookedEngine(Gpu::new(Arc::clone(&device), Kernel::Packed), Arc::clone(&hook)))
        })
    };
    let notes = run_on_both(&counting(), 10_000, delayed(100), failing()).notes;
    assert!(matches!(&notes[..], [only] if only.ends_with("finishing on the CPU")), "{notes:?}");
    let error =
        run(&counting().backend(Backend::Gpu), &board(10_000), delayed(0), failing()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Gpu);
}
