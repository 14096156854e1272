//! Runs one command on several inputs. They share the process, its threads and its GPU.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use super::job::JobCommand;
use super::{console, files, input};
use crate::error::{Error, ErrorKind, Result};
use crate::output::{are_same_entry, follow_links};
use crate::units::grouped;
use crate::{Destination, Event, Sweep, workers};

/// Files of up to this size run side by side. A larger one keeps all threads busy by itself.
const MAX_SMALL_BYTES: u64 = 8 << 20;

/// What one input's run has to say. It is printed in the order of the inputs.
struct Outcome<'a> {
    path: &'a Path,
    notes: Vec<String>,
    summary: Vec<u8>,
    result: Result<()>,
}

pub fn run(command: &JobCommand) -> Result<()> {
    let args = &command.args;
    check_names(command)?;
    let is_small = |path: &PathBuf| match path.metadata() {
        Ok(file) => file.is_file() && file.len() <= MAX_SMALL_BYTES,
        Err(_) => input::recipe(path).is_none() && !files::is_dash(path),
    };
    // A memory budget is for the whole process.
    let side_by_side = args.options.memory.is_none() && args.inputs.iter().all(is_small);
    let threads = if side_by_side { workers::threads() } else { 1 };

    let bar = console::file_progress(args.inputs.len(), args.process.quiet);
    let mut stdout = Destination::stdout();
    let mut shown_notes = HashSet::new();
    let mut failures = Vec::new();
    let run = |path| run_one(command, PathBuf::as_path(path));
    workers::for_each_ordered(threads, args.inputs.iter(), run, |outcome| {
        let Outcome { path, mut notes, summary, result } = outcome;
        bar.inc(1);
        notes.retain(|note| shown_notes.insert(note.clone()));
        if notes.is_empty() && summary.is_empty() && result.is_ok() {
            return Ok(());
        }
        bar.suspend(|| {
            notes.iter().for_each(|note| args.process.note(note));
            let Err(error) = result else { return stdout.write(&summary) };
            let (name, text) = (path.display().to_string(), error.to_string());
            let text = if text.starts_with(&name) { text } else { format!("{name}: {text}") };
            console::print_labelled("error", &text);
            failures.push(error.kind());
            Ok(())
        })
    })?;
    if failures.is_empty() {
        return Ok(());
    }
    let is_mismatch = failures.iter().all(|&kind| kind == ErrorKind::Mismatch);
    let kind = if is_mismatch { ErrorKind::Mismatch } else { ErrorKind::Input };
    let [failed, all] = [failures.len(), args.inputs.len()].map(grouped);
    Err(Error::new(kind, format_args!("{failed} of {all} inputs failed")))
}

fn run_one<'a>(command: &JobCommand, path: &'a Path) -> Outcome<'a> {
    let (add_note, notes) = mpsc::channel();
    let observed = |sweep: Sweep| {
        sweep.observe(move |event| {
            if let Event::Note(note) = event {
                drop(add_note.send(note.to_owned()));
            }
            ControlFlow::Continue(())
        })
    };
    let mut summary = Vec::new();
    let result = command.run(path, Destination::writer(&mut summary, "the summary"), observed);
    Outcome { path, notes: notes.try_iter().collect(), summary, result }
}

/// Fails, before anything is written, if one input's output would replace another input or output.
fn check_names(command: &JobCommand) -> Result<()> {
    if let Some(name) = command.outputs().find(|name| !files::is_template(name)) {
        let output = if files::is_dash(name) { Path::new("standard output") } else { name };
        return Err(Error::options(format_args!(
            "{}: several inputs cannot share one output; put {{}} in its name for each input's, as in -o 'results/{{}}.png'",
            output.display()
        )));
    }
    // Each known file, with the input that it is written for. Some file systems ignore case.
    let mut known = HashMap::<String, Vec<(PathBuf, Option<&Path>)>>::new();
    let resolved = |path: &Path| {
        let path = follow_links(path).unwrap_or_else(|_| path.to_owned());
        (path.to_string_lossy().to_lowercase(), path)
    };
    let inputs = &command.args.inputs;
    for (key, path) in inputs.iter().chain(&command.at).map(|path| resolved(path)) {
        known.entry(key).or_default().push((path, None));
    }
    for (input, template) in
        inputs.iter().flat_map(|input| command.outputs().map(move |name| (input, name)))
    {
        let name = files::named_for(template, input);
        let (key, path) = resolved(&name);
        let alike = known.entry(key).or_default();
        if let Some((_, other)) = alike.iter().find(|(other, _)| are_same_entry(other, &path)) {
            let (name, input) = (name.display(), input.display());
            return Err(Error::options(match other {
                Some(other) => format!(
                    "{name}: {} and {input} would both be written to this file",
                    other.display()
                ),
                None => format!(
                    "{name}: this is the output for {input}, and also an input; give the outputs another name or folder"
                ),
            }));
        }
        alike.push((path, Some(input)));
    }
    Ok(())
}
