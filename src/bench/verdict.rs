//! Which side wins each kind of work, by how much, and from what size.

use super::contender::Contender;
use super::numbers::{duration, ratio, rough_square, size_name, three_digits};
use super::report::{BenchReport, Row, Section};
use crate::engine::gpu::Kernel;
use crate::pipeline::Backend;

pub const SOFTWARE_CAVEAT: &str = "The adapter is a software one that runs on this CPU. Its figures say nothing of a hardware GPU.";

/// The CPU on all its threads, and the better kernel, on one board.
#[derive(Debug, Clone, Copy)]
pub struct Duel<'a> {
    pub cpu: &'a Row,
    pub gpu: &'a Row,
}

impl<'a> Duel<'a> {
    fn of(report: &BenchReport, rows: &'a [Row]) -> Option<Self> {
        let right = || rows.iter().filter(|row| row.verified);
        let gpus = right().filter(|row| row.contender.is_gpu());
        Some(Self {
            cpu: right().find(|row| row.contender == report.cpu())?,
            gpu: gpus.min_by(|a, b| a.total.median().total_cmp(&b.total.median()))?,
        })
    }

    /// With the GPU already running. `None` if the spread could explain the difference.
    pub fn winner(self) -> Option<Backend> {
        let (cpu, gpu) = (&self.cpu.total, &self.gpu.total);
        gpu.beats(cpu).then_some(Backend::Gpu).or(cpu.beats(gpu).then_some(Backend::Cpu))
    }

    /// How many times as fast the faster is, with the spread of that.
    pub fn margin(self) -> (f64, f64) {
        let (cpu, gpu) = (&self.cpu.total, &self.gpu.total);
        if cpu.median() < gpu.median() { cpu.speedup_over(gpu) } else { gpu.speedup_over(cpu) }
    }

    fn start(self) -> f64 {
        self.gpu.gpu.as_ref().map_or(0.0, |times| times.start)
    }
}

#[derive(Debug, Clone)]
pub struct Verdict<'a> {
    pub section: &'a Section,
    /// On the largest board that both sides ran.
    pub duel: Option<Duel<'a>>,
    /// The cells from which the winner also wins a whole process, with the GPU's start-up.
    pub from_cells: Option<f64>,
}

pub fn verdicts(report: &BenchReport) -> Vec<Verdict<'_>> {
    report.sections.iter().map(|section| Verdict::of(report, section)).collect()
}

impl<'a> Verdict<'a> {
    fn of(report: &BenchReport, section: &'a Section) -> Self {
        let duels: Vec<_> = section.boards().filter_map(|rows| Duel::of(report, rows)).collect();
        let from_cells = duels.last().and_then(|&last| {
            let winner = last.winner()?;
            let wins = |duel: &&Duel<'_>| match winner {
                Backend::Gpu => duel.winner() == Some(winner),
                _ => duel.cpu.total.median() < duel.gpu.total.median() + duel.start(),
            };
            let first = duels.iter().rev().take_while(wins).last()?.cpu.cells;
            // The time that the GPU saves grows with the cells, and must first pay for its start.
            let saved_per_cell =
                (last.cpu.total.median() - last.gpu.total.median()) / last.cpu.cells;
            Some(if winner == Backend::Gpu {
                first.max(last.start() / saved_per_cell)
            } else {
                first
            })
        });
        Self { section, duel: duels.last().copied(), from_cells }
    }

    pub fn winner(&self) -> Option<Backend> {
        self.duel?.winner()
    }

    /// The work, the winner, by how much, and from what size.
    pub fn cells(&self, report: &BenchReport) -> [String; 4] {
        let work = self.section.work.name();
        let Some(duel) = self.duel else {
            return [work, "no GPU was measured".to_owned(), String::new(), String::new()];
        };
        let margin = format!("{} times, at {}", ratio(duel.margin()), size_name(duel.cpu.extent));
        let smallest = self.section.rows[0].cells;
        let (winner, from) = match duel.winner().zip(self.from_cells) {
            Some((Backend::Gpu, cells)) => {
                (report.device(), format!("about {}", rough_square(cells)))
            }
            Some((_, cells)) if cells <= smallest => ("CPU", "every size timed".to_owned()),
            Some((_, cells)) => ("CPU", format!("about {}", rough_square(cells))),
            None => ("too close to call", String::new()),
        };
        [work, winner.to_owned(), margin, from]
    }

    /// The same, as a sentence.
    pub fn sentence(&self, report: &BenchReport) -> String {
        let [work, winner, margin, from] = self.cells(report);
        match (self.duel, self.winner()) {
            (None, _) => format!("{work}: use the CPU. No GPU was measured."),
            (_, None) => format!("{work}: {winner}; the ratio is {margin}."),
            _ => format!(
                "{work}: use the {winner}, from {from} on, start-up counted. It wins by {margin}."
            ),
        }
    }

    /// For the user's own input: the seconds that the whole of it takes to compute on the CPU, and
    /// on the GPU with its start-up.
    fn whole_seconds(&self, report: &BenchReport) -> (f64, Option<f64>) {
        let whole = |row: &Row| row.total.median() * self.section.scale;
        let cpu = self.section.rows.iter().find(|row| row.contender == report.cpu());
        (cpu.map_or(0.0, whole), self.duel.map(|duel| whole(duel.gpu) + duel.start()))
    }

    /// The flags that run the user's whole job the fastest, where the timings show that.
    pub fn flags(&self, report: &BenchReport) -> String {
        let (Some(duel), (cpu, Some(gpu))) = (self.duel, self.whole_seconds(report)) else {
            return "--backend cpu".to_owned();
        };
        let doubt = 2.0 * duel.cpu.total.spread().hypot(duel.gpu.total.spread());
        // A GPU's start-up is a loss that no spread of the runs can make up for.
        let is_short = cpu * doubt.exp() < duel.start();
        if is_short || duel.winner() == Some(Backend::Cpu) || gpu > cpu * doubt.max(0.05).exp() {
            return "--backend cpu".to_owned();
        }
        if duel.winner().is_none() || cpu < gpu * doubt.exp() {
            return "--backend auto".to_owned();
        }
        let mut flags = "--backend gpu".to_owned();
        if let Contender::Gpu(kernel) = duel.gpu.contender
            && kernel != Kernel::default()
        {
            flags += &format!(" --kernel {kernel}");
        }
        if let Some(gpu) = report.machine.gpu.as_ref().filter(|gpu| gpu.adapter.index > 0) {
            flags += &format!(" --adapter {}", gpu.adapter.index);
        }
        flags
    }

    /// What binds the user's whole command, and last the flags to use. Empty for random boards.
    pub fn advice(&self, report: &BenchReport) -> Vec<String> {
        let Some(input) = &report.input else { return Vec::new() };
        let (cpu, gpu) = self.whole_seconds(report);
        let about = if self.section.scale > 1.0 { "about " } else { "" };
        let mut text = format!("Computing all of it takes {about}{} on the CPU", duration(cpu));
        if let Some(gpu) = gpu {
            text += &format!(
                ", and {about}{} on the {} with its start-up",
                duration(gpu),
                report.device()
            );
        }
        text += ".";
        if !self.section.work.is_generated {
            let (reading, computing) = (input.read_seconds, cpu.min(gpu.unwrap_or(cpu)));
            let about = if input.read_part.is_some() { "about " } else { "" };
            let times = three_digits(reading / computing);
            text += &format!(" Reading takes {about}{}, ", duration(reading));
            text += &match reading / computing {
                1.5.. => {
                    format!("{times} times the faster of those, so reading binds the command.")
                }
                ..0.67 => "so computing binds the command.".to_owned(),
                _ => "so reading and computing bind the command about equally.".to_owned(),
            };
        }
        vec![text, format!("Use: {}", self.flags(report))]
    }
}
