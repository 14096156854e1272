//! Results to standard output; progress, notes and errors to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use bitsweep::{Event, Sweep};
use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

use super::Failure;

/// A shorter run shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

/// Prints a line. Unlike `println!`, it survives a closed pipe.
pub fn print(text: impl Display) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    writeln!(stdout, "{text}")
        .and_then(|()| stdout.flush())
        .map_err(|cause| Failure::io("standard output", &cause))
}

/// One line on standard error, whatever a file's name or content put into it.
pub fn remark(label: &str, text: &str) {
    let escape =
        |c: char| if c.is_control() { c.escape_default().collect() } else { String::from(c) };
    // There is nowhere left to report a failure to.
    drop(writeln!(io::stderr(), "{label}: {}", text.chars().map(escape).collect::<String>()));
}

/// Shows the sweep's notes and, on a terminal, its progress.
pub fn narrated(sweep: Sweep) -> Sweep {
    let (start, has_terminal, bar) =
        (Instant::now(), io::stderr().is_terminal(), OnceLock::<ProgressBar>::new());
    sweep.observe(move |event| {
        match event {
            Event::Note(note) => match bar.get() {
                Some(bar) => bar.suspend(|| remark("note", note)),
                None => remark("note", note),
            },
            Event::Progress { done, total, .. } if has_terminal && start.elapsed() > PATIENCE => {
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

fn progress_bar(done: u64, total: u64) -> ProgressBar {
    let rate = |state: &ProgressState, out: &mut dyn std::fmt::Write| {
        write!(out, "{:.2} Gcell/s", state.per_sec() / 1e9).unwrap_or_default();
    };
    let style = ProgressStyle::with_template("{wide_bar} {percent:>3}%  {rate}  {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(total)
        .with_style(style.with_key("rate", rate))
        .with_finish(ProgressFinish::AndClear);
    // What was done before the bar appeared would count as done in no time.
    bar.set_position(done);
    bar.reset_eta();
    bar
}
