//! Results to standard output; progress, notes and errors to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use crate::error::{Error, Result};
use crate::message::escape_controls;
use crate::{Event, Sweep};

/// The progress bar appears after this long.
const PROGRESS_DELAY: Duration = Duration::from_millis(400);

/// Prints a line. Unlike `println!`, it does not panic on a closed pipe.
pub fn print(text: impl Display) -> Result<()> {
    let mut stdout = io::stdout().lock();
    writeln!(stdout, "{text}")
        .and_then(|()| stdout.flush())
        .map_err(|cause| Error::io("standard output", &cause))
}

/// Prints one line to standard error, with control characters escaped.
pub fn print_labelled(label: &str, text: &str) {
    // There is nowhere left to report a failure to.
    drop(writeln!(io::stderr(), "{label}: {}", escape_controls(text)));
}

/// Makes the sweep print its notes and, on a terminal, a progress bar.
pub fn with_progress(sweep: Sweep) -> Sweep {
    let start = Instant::now();
    let has_terminal = io::stderr().is_terminal();
    let bar = OnceLock::<ProgressBar>::new();
    sweep.observe(move |event| {
        match event {
            Event::Note(note) => match bar.get() {
                Some(bar) => bar.suspend(|| print_labelled("note", note)),
                None => print_labelled("note", note),
            },
            Event::Progress { done, total, .. }
                if has_terminal && start.elapsed() > PROGRESS_DELAY =>
            {
                let bar = bar.get_or_init(|| progress_bar(done, total));
                bar.set_position(done);
                if done == total {
                    bar.finish_and_clear();
                }
            }
            _ => {}
        }
        ControlFlow::Continue(())
    })
}

/// Returns a bar that counts inputs. It shows only on a terminal.
pub fn file_progress(inputs: usize, is_quiet: bool) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} inputs  {eta} left")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = if is_quiet { ProgressBar::hidden() } else { ProgressBar::new(inputs as u64) };
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

fn progress_bar(done: u64, total: u64) -> ProgressBar {
    let rate = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        write!(out, "{:.2} Gcell/s", state.per_sec() / 1e9).unwrap_or_default();
    };
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {rate}  {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(total)
        .with_style(style.with_key("rate", rate))
        .with_finish(ProgressFinish::AndClear);
    // Keep the work done before the bar appeared out of the rate.
    bar.set_position(done);
    bar.reset_eta();
    bar
}
