//! Faults that no input can cause: a wrong engine, and a GPU that is lost.

use super::computer::{Computer, Placement};
use super::dense;
use super::run::{Reporter, Run};
use crate::engine::gpu::{Device, Gpu, Kernel};
use crate::engine::{Band, Cpu, Engine, Grids, Job, Reductions, Task};
use crate::grid::{Wants, Window};
use crate::notes::Notes;
use crate::{Backend, Board, Error, ErrorKind, Extent, Generator, Result};

fn board() -> Board {
    Generator::new(300, 200).unwrap().density(0.6).unwrap().board().unwrap()
}

/// Runs in bands of a few rows, and gives the values and the backend that ended the run.
fn run(job: Job, computer: Computer) -> Result<(Vec<u8>, Backend)> {
    let wants = Wants { values: true, anchors: job == Job::Squares, ..Wants::default() };
    let mut values = vec![0; 300 * 200];
    let mut run = Run {
        task: Task { job, wants, stats: true, has_nodata: false },
        area: Extent::new(-1000, 5000, 300, 200),
        computer,
        sinks: Default::default(),
        target: Some(&mut values),
        memory: Some(16 << 10),
        reporter: Reporter { notes: Notes::default(), observer: None },
    };
    dense::in_place(&mut run, &board())?;
    let backend = run.computer.describe().0;
    drop(run);
    Ok((values, backend))
}

/// The CPU engine, with a fault planted in the band that holds row 150.
struct Faulty(fn(&mut Grids<'_>, usize, &mut Reductions));

impl Engine for Faulty {
    fn run(&mut self, task: &Task, band: &Band<'_>, mut grids: Grids<'_>) -> Result<Reductions> {
        let anchors = grids.anchors.as_mut().and_then(|rows| rows.chunks(usize::MAX).pop());
        let mut reductions =
            Cpu::best().run(task, band, Grids { values: grids.values, anchors })?;
        if let Some(row) =
            150_usize.checked_sub(band.top as usize).filter(|&row| row < band.cells.height())
        {
            assert!(band.top > 0, "the fault should lie past the first band");
            (self.0)(&mut grids, row, &mut reductions);
        }
        Ok(reductions)
    }
}

fn verification_error(job: Job, engine: Faulty) -> Error {
    let (placement, notes) = (Placement { verify: true, ..Placement::default() }, Notes::default());
    let error = run(job, Computer::new(engine, None, &placement, &notes)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Mismatch);
    error
}

#[test]
fn verification_names_the_first_wrong_cell() {
    let plant =
        Faulty(|grids, row, _| [77, 299].into_iter().for_each(|x| grids.values[300 * row + x] = 9));
    let right = crate::count(board()).unwrap().values()[300 * 150 + 77];
    assert_eq!(
        verification_error(Job::Count(Window::default()), plant).to_string(),
        format!("verification failed at x -923, y 5150: the CPU gave 9, and the reference {right}")
    );
}

#[test]
fn verification_covers_listed_squares_and_totals() {
    let plant = Faulty(|grids, row, _| grids.anchors.as_mut().unwrap().row(row)[1] ^= 1 << 3);
    assert!(verification_error(Job::Squares, plant).to_string().contains("x -933, y 5150"));
    let plant = Faulty(|_, _, reductions| reductions.totals.squares += 1);
    assert!(verification_error(Job::Squares, plant).to_string().contains("the sums"));
}

/// Loses its device before its third band.
struct Doomed(Gpu, std::sync::Arc<Device>, usize);

impl Engine for Doomed {
    fn run(&mut self, task: &Task, band: &Band<'_>, grids: Grids<'_>) -> Result<Reductions> {
        self.2 += 1;
        if self.2 == 3 {
            self.1.destroy();
        }
        self.0.run(task, band, grids)
    }
}

#[test]
fn a_lost_gpu_is_a_warning_for_auto_and_an_error_for_gpu() {
    let Some(shared) = Device::for_test() else { return };
    let notes = Notes::default();
    let run_on = |backend| {
        let device = shared.limited(1 << 20, 1024, 1024);
        let adapter = Some(device.adapter.clone());
        let engine = Doomed(Gpu::new(device.clone(), Kernel::Packed), device, 0);
        let placement = Placement { backend, verify: true, ..Placement::default() };
        run(Job::Squares, Computer::new(engine, adapter, &placement, &notes))
    };
    assert_eq!(
        run_on(Backend::Auto).unwrap(),
        (crate::corners(board()).unwrap().into_values(), Backend::Cpu)
    );
    let warnings = notes.take();
    assert!(
        matches!(&warnings[..], [only] if only.ends_with("finishing on the CPU")),
        "{warnings:?}"
    );
    assert_eq!(run_on(Backend::Gpu).unwrap_err().kind(), ErrorKind::Gpu);
}
