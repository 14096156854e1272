//! What no input can cause: a wrong engine, a GPU that is lost, and GPUs of every pace.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::engines::{Engines, MakeEngine};
use super::report::Reporter;
use super::run::run_on;
use crate::engine::gpu::{Adapter, Device, Gpu, Kernel};
use crate::engine::{Band, Cpu, Engine, Evolution, Grids, Plan, Progress, Reductions};
use crate::grid::RowsMut;
use crate::message::FLAGS;
use crate::notes::Notes;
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
    let (name, driver) = ("a stand-in".to_owned(), String::new());
    Adapter {
        index: 0,
        name,
        kind: "other",
        software: false,
        api: "vulkan",
        driver,
        max_buffer_bytes: 0,
        max_binding_bytes: 0,
        max_texture_side: 0,
        max_workgroups: 0,
    }
}

/// An engine, and what is done before each of its bands and after it.
struct Rigged<E, F>(E, Arc<F>);

enum Moment<'a, 'b> {
    /// So many rows are about to take a step.
    Before(u64),
    After(&'a Band<'a>, &'a mut Grids<'b>, &'a mut Reductions),
    Evolved(&'a mut RowsMut<'b>),
}

impl<E: Engine, F: Fn(Moment<'_, '_>) -> Result<()> + Send + Sync> Engine for Rigged<E, F> {
    fn run(
        &mut self,
        plan: &Plan,
        band: &Band<'_>,
        mut grids: Grids<'_>,
    ) -> Result<Vec<Reductions>> {
        self.1(Moment::Before(band.height as u64))?;
        let mut sums = self.0.run(plan, band, grids.reborrow())?;
        self.1(Moment::After(band, &mut grids, &mut sums[0]))?;
        Ok(sums)
    }

    fn evolve(&mut self, evolution: &Evolution<'_>, mut result: RowsMut<'_>) -> Result<()> {
        self.1(Moment::Before(evolution.kept.len() as u64 * evolution.steps.len()))?;
        self.0.evolve(evolution, result.reborrow())?;
        self.1(Moment::Evolved(&mut result))
    }
}

fn rigged(hook: impl Fn(Moment<'_, '_>) -> Result<()> + Send + Sync + 'static) -> MakeEngine {
    let hook = Arc::new(hook);
    Box::new(move || Box::new(Rigged(Cpu::best(), Arc::clone(&hook))))
}

/// Takes so many microseconds for a row, on one device for all its lanes.
fn paced(microseconds: u64) -> MakeEngine {
    let device = Mutex::new(());
    rigged(move |moment| {
        if let Moment::Before(rows) = moment {
            let _busy = lock(&device);
            std::thread::sleep(Duration::from_micros(rows * microseconds));
        }
        Ok(())
    })
}

struct Ran {
    values: Vec<u8>,
    summary: Summary,
    notes: Vec<String>,
}

/// Under `auto`, any job is long enough for the GPU.
fn run(sweep: &Sweep, board: &Board, cpu: MakeEngine, gpu: MakeEngine) -> Result<Ran> {
    let (notes, gpu, mut values) = (Notes::default(), Mutex::new(Some(gpu)), Vec::new());
    let mut outputs = vec![Output::rows(|rows| {
        let Values::U8(bytes) = rows.values else { panic!("bytes were expected") };
        assert_eq!(rows.top as usize * rows.width, values.len());
        values.extend(bytes);
    })];
    outputs.extend(
        (sweep.job.quantity == crate::output::Quantity::Corners)
            .then(|| Output::list(Destination::writer(std::io::sink(), "list"))),
    );
    let open = Box::new(move || Ok(lock(&gpu).take().map(|make| (adapter(), make))));
    let engines = || Engines::with(&sweep.placement, &notes, (cpu, open), 0.0);
    let summary = run_on(
        sweep,
        (board.into(), outputs, None),
        &Reporter::new(&Notes::default(), None),
        engines,
    )?;
    Ok(Ran {
        values,
        summary,
        notes: notes.take().iter().map(|note| note.spelled(FLAGS)).collect(),
    })
}

fn counting() -> Sweep {
    Sweep::count(Window::default()).stats(true).memory(BUDGET)
}

fn life(steps: u64) -> Sweep {
    Sweep::filter(Window::default(), ["B3/S23".parse().unwrap()], steps).stats(true)
}

/// Runs with both sides, and checks the values and the totals against the CPU's alone.
fn share(sweep: &Sweep, height: u64, cpu: MakeEngine, gpu: MakeEngine) -> Ran {
    let board = board(height);
    let alone = run(&sweep.clone().backend(Backend::Cpu), &board, paced(0), paced(0)).unwrap();
    let shared = run(sweep, &board, cpu, gpu).unwrap();
    assert!(shared.values == alone.values);
    assert_eq!(shared.summary.count_stats, alone.summary.count_stats);
    shared
}

/// Plants a fault in the band that holds row 150, and gives what verification says of it.
fn verification_error(sweep: Sweep, plant: fn(&mut Grids<'_>, usize, &mut Reductions)) -> String {
    let faulty = rigged(move |moment| {
        if let Moment::After(band, grids, sums) = moment
            && let Some(row) =
                150_usize.checked_sub(band.top as usize).filter(|&row| row < band.height)
        {
            assert!(band.top > 0, "the fault should lie past the first band");
            plant(grids, row, sums);
        }
        Ok(())
    });
    let sweep = sweep
        .backend(Backend::Cpu)
        .verify(true)
        .stats(true)
        .memory(16 << 10)
        .region(Extent::new(0, 20, 300, 180));
    let error = run(&sweep, &board(200), faulty, paced(0)).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Mismatch);
    error.to_string()
}

#[test]
fn verification_names_the_first_wrong_cell() {
    let plant = |grids: &mut Grids<'_>, row: usize, _: &mut Reductions| {
        [77, 299].into_iter().for_each(|x| grids.values[0][WIDTH * row + x] = 9)
    };
    let right = crate::count(board(200)).unwrap().values()[WIDTH * 170 + 77];
    let expected =
        format!("verification failed at x 77, y 170: the CPU gave 9, and the reference {right}");
    assert_eq!(verification_error(Sweep::count(Window::default()), plant), expected);
}

#[test]
fn verification_covers_listed_squares_totals_and_steps() {
    let message = verification_error(Sweep::squares(), |grids, row, _| {
        grids.anchors.as_mut().unwrap().row(row)[1] ^= 1 << 3
    });
    assert!(message.contains("x 67, y 170"), "{message}");
    assert!(
        verification_error(Sweep::squares(), |_, _, sums| sums.totals.squares += 1)
            .contains("the sums")
    );
    for steps in [1, 100] {
        let faulty = rigged(|moment| {
            if let Moment::Evolved(rows) = moment {
                rows.row(7)[0] ^= 1 << 5;
            }
            Ok(())
        });
        let error =
            run(&life(steps).backend(Backend::Cpu).verify(true), &board(200), faulty, paced(0))
                .err()
                .unwrap();
        assert!(error.to_string().starts_with("verification failed at x 5, y 7"), "{error}");
    }
}

#[test]
fn a_quick_gpu_does_the_most_and_a_slow_one_the_least() {
    let quick = share(&counting().memory(1 << 20), 200_000, paced(200), paced(1)).summary;
    assert!(quick.gpu_share > 0.5 && quick.gpu_share < 1.0, "{}", quick.gpu_share);
    assert_eq!((quick.backend, &quick.device[..]), (Backend::Gpu, "a stand-in"));
    let slow = share(&counting().memory(1 << 20), 200_000, paced(2), paced(200)).summary;
    assert!(slow.gpu_share < 0.5, "{}", slow.gpu_share);
    assert_eq!(slow.backend, Backend::Cpu);
}

/// Takes a rule's steps as the CPU does, after reporting each at a pace of so many microseconds.
struct PacedSteps(u64);

impl Engine for PacedSteps {
    fn run(&mut self, plan: &Plan, band: &Band<'_>, grids: Grids<'_>) -> Result<Vec<Reductions>> {
        Cpu::best().run(plan, band, grids)
    }

    fn evolve(&mut self, evolution: &Evolution<'_>, result: RowsMut<'_>) -> Result<()> {
        for steps in evolution.steps.runs(16) {
            evolution.progress.check()?;
            std::thread::sleep(Duration::from_micros(self.0 * steps.len()));
            let row_steps = evolution.kept.len() as u64 * steps.len();
            evolution.progress.row_steps.fetch_add(row_steps, Ordering::Relaxed);
        }
        let progress = &Progress::default();
        Cpu::best().evolve(&Evolution { progress, ..evolution.clone() }, result)
    }
}

#[test]
fn the_quicker_side_takes_the_rest_of_one_boards_steps() {
    let engine =
        |microseconds| -> MakeEngine { Box::new(move || Box::new(PacedSteps(microseconds))) };
    let quick = share(&life(2000), 4000, engine(2000), engine(100)).summary;
    assert!(quick.gpu_share > 0.5, "{}", quick.gpu_share);
    // At this pace the GPU would take half a minute. None of its steps are kept.
    let slow = share(&life(2000), 4000, engine(500), engine(20_000)).summary;
    assert_eq!(slow.gpu_share, 0.0);
}

#[test]
fn bands_in_flight_stay_within_the_budget() {
    let (board, rows_started) = (board(20_000), Arc::new(AtomicUsize::new(0)));
    let engine = |microseconds| {
        let started = Arc::clone(&rows_started);
        rigged(move |moment| {
            if let Moment::Before(rows) = moment {
                started.fetch_add(rows as usize, Ordering::SeqCst);
                std::thread::sleep(Duration::from_micros(rows * microseconds));
            }
            Ok(())
        })
    };
    let (sweep, notes, gpu, mut most_rows) =
        (counting(), Notes::default(), Mutex::new(Some(engine(30))), 0);
    let watch = Output::rows(|rows| {
        most_rows = most_rows.max(rows_started.load(Ordering::SeqCst) - rows.top as usize)
    });
    let open = Box::new(move || Ok(lock(&gpu).take().map(|make| (adapter(), make))));
    let engines = || Engines::with(&sweep.placement, &notes, (engine(20), open), 0.0);
    let summary =
        run_on(&sweep, ((&board).into(), vec![watch], None), &Reporter::new(&notes, None), engines)
            .unwrap();
    assert!(summary.gpu_share > 0.0);
    assert!(most_rows * WIDTH <= BUDGET as usize, "{most_rows}");
}

#[test]
fn the_cpu_finishes_for_a_gpu_that_fails_halfway() {
    let doomed = || {
        let bands = AtomicUsize::new(0);
        rigged(move |moment| match moment {
            Moment::After(_, grids, _) if bands.fetch_add(1, Ordering::Relaxed) >= 5 => {
                grids.values[0].fill(99);
                Err(Error::gpu("the card fell out"))
            }
            _ => Ok(()),
        })
    };
    let ran = share(&counting().verify(true), 10_000, paced(50), doomed());
    assert!(ran.summary.gpu_share > 0.0);
    assert_eq!(ran.notes, ["the card fell out; finishing on the CPU"]);
    let error =
        run(&counting().backend(Backend::Gpu), &board(10_000), paced(0), doomed()).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Gpu);
}

#[test]
fn a_lost_device_is_a_note_for_auto_and_an_error_for_gpu() {
    let Some(shared) = Device::for_test() else { return };
    let doomed = || -> MakeEngine {
        let (device, bands) = (shared.limited(1 << 20, 1024, 1024), AtomicUsize::new(0));
        let lost = Arc::clone(&device);
        let hook = Arc::new(move |moment: Moment<'_, '_>| {
            if matches!(moment, Moment::Before(_)) && bands.fetch_add(1, Ordering::Relaxed) == 3 {
                lost.destroy();
            }
            Ok(())
        });
        Box::new(move || {
            Box::new(Rigged(Gpu::new(Arc::clone(&device), Kernel::Packed), Arc::clone(&hook)))
        })
    };
    let notes = share(&counting(), 10_000, paced(100), doomed()).notes;
    assert!(matches!(&notes[..], [only] if only.ends_with("finishing on the CPU")), "{notes:?}");
    let error =
        run(&counting().backend(Backend::Gpu), &board(10_000), paced(0), doomed()).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Gpu);
}
