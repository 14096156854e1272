//! Whether the CPU or the GPU wins each workload, by how much, and from what size.

use super::contender::Contender;
use super::numbers::{duration, ratio, rough_square, size_name, three_digits};
use super::report::{BenchReport, ReportRow, Section};
use super::warnings::is_noisy;
use crate::engine::gpu::Kernel;
use crate::job::Backend;

/// The CPU on all threads and the fastest GPU kernel, on the same board.
#[derive(Debug, Clone, Copy)]
pub struct RowPair<'a> {
    pub cpu: &'a ReportRow,
    pub gpu: &'a ReportRow,
}

impl<'a> RowPair<'a> {
    fn of(report: &BenchReport, rows: &'a [ReportRow]) -> Option<Self> {
        let verified = || rows.iter().filter(|row| row.verified);
        let gpus = verified().filter(|row| row.contender.is_gpu());
        Some(Self {
            cpu: verified().find(|row| row.contender == report.cpu())?,
            gpu: gpus.min_by(|a, b| a.total.median().total_cmp(&b.total.median()))?,
        })
    }

    /// Returns the winner excluding start-up, or `None` if the difference is within the noise.
    pub fn winner(self) -> Option<Backend> {
        let (cpu, gpu) = (&self.cpu.total, &self.gpu.total);
        gpu.beats(cpu).then_some(Backend::Gpu).or(cpu.beats(gpu).then_some(Backend::Cpu))
    }

    /// Returns the speed-up of the faster side, and its uncertainty.
    pub fn margin(self) -> (f64, f64) {
        let (cpu, gpu) = (&self.cpu.total, &self.gpu.total);
        if cpu.median() < gpu.median() { cpu.speedup_over(gpu) } else { gpu.speedup_over(cpu) }
    }

    /// Says why there is no winner.
    pub fn doubt(self) -> &'static str {
        match is_noisy(self.cpu) || is_noisy(self.gpu) {
            true => "too noisy to call",
            false => "too close to call",
        }
    }

    fn start(self) -> f64 {
        self.gpu.gpu.as_ref().map_or(0.0, |times| times.start)
    }
}

#[derive(Debug, Clone)]
pub struct Verdict<'a> {
    pub section: &'a Section,
    /// On the largest board that both sides ran.
    pub pair: Option<RowPair<'a>>,
    /// The number of cells from which the winner also wins with the GPU's start-up included.
    pub from_cells: Option<f64>,
}

pub fn verdicts(report: &BenchReport) -> Vec<Verdict<'_>> {
    report.sections.iter().map(|section| Verdict::of(report, section)).collect()
}

impl<'a> Verdict<'a> {
    fn of(report: &BenchReport, section: &'a Section) -> Self {
        let pairs: Vec<_> = section.boards().filter_map(|rows| RowPair::of(report, rows)).collect();
        let from_cells = pairs.last().and_then(|&last| {
            let winner = last.winner()?;
            let wins = |pair: &&RowPair<'_>| match winner {
                Backend::Gpu => pair.winner() == Some(winner),
                _ => pair.cpu.total.median() < pair.gpu.total.median() + pair.start(),
            };
            let first = pairs.iter().rev().take_while(wins).last()?.cpu.cells;
            // The GPU saves time on each cell, and the savings must cover its start-up.
            let saved_per_cell =
                (last.cpu.total.median() - last.gpu.total.median()) / last.cpu.cells;
            let break_even = last.start() / saved_per_cell;
            Some(if winner == Backend::Gpu { first.max(break_even) } else { first })
        });
        Self { section, pair: pairs.last().copied(), from_cells }
    }

    pub fn winner(&self) -> Option<Backend> {
        self.pair?.winner()
    }

    /// Returns the table's row: workload, winner, margin and minimum size.
    pub fn cells(&self, report: &BenchReport) -> [String; 4] {
        let work = self.section.work.name();
        let Some(pair) = self.pair else {
            let is_wrong = self.section.rows.iter().any(|row| !row.verified);
            let cause = if is_wrong { "a result was wrong" } else { "only the CPU was timed" };
            return [work, cause.to_owned(), String::new(), String::new()];
        };
        let margin = format!("{} times on {}", ratio(pair.margin()), size_name(pair.cpu.extent));
        let smallest = self.section.rows[0].cells;
        let (winner, from) = match pair.winner().zip(self.from_cells) {
            Some((Backend::Gpu, cells)) => {
                (report.device(), format!("from about {}", rough_square(cells)))
            }
            Some((_, cells)) if cells <= smallest => ("CPU", "at every size timed".to_owned()),
            Some((_, cells)) => ("CPU", format!("from about {}", rough_square(cells))),
            None => (pair.doubt(), String::new()),
        };
        [work, winner.to_owned(), margin, from]
    }

    /// Returns [`Self::cells`] as a sentence.
    pub fn sentence(&self, report: &BenchReport) -> String {
        let [work, winner, margin, from] = self.cells(report);
        match (self.pair, self.winner()) {
            (None, _) => format!("{work}: {winner}."),
            (_, None) => format!("{work}: {winner}; the ratio is {margin}."),
            _ => format!(
                "{work}: the {winner} wins by {margin}. Including start-up, it wins {from}."
            ),
        }
    }

    /// Returns the seconds for the user's whole input: on the CPU, and on the GPU with start-up.
    pub fn whole_seconds(&self, report: &BenchReport) -> (f64, Option<f64>) {
        let whole = |row: &ReportRow| row.total.median() * self.section.scale;
        let cpu = self.section.rows.iter().find(|row| row.contender == report.cpu());
        (cpu.map_or(0.0, whole), self.pair.map(|pair| whole(pair.gpu) + pair.start()))
    }

    /// Returns the fastest flags for the user's whole job, or `--backend auto` if it is a tie.
    pub fn flags(&self, report: &BenchReport) -> String {
        let (Some(pair), (cpu, Some(gpu))) = (self.pair, self.whole_seconds(report)) else {
            return "--backend cpu".to_owned();
        };
        let noise = 2.0 * pair.cpu.total.spread().hypot(pair.gpu.total.spread());
        // If the CPU finishes before the GPU has started, noise in the GPU's runs is irrelevant.
        let is_short = cpu * noise.exp() < pair.start();
        if is_short || pair.winner() == Some(Backend::Cpu) || gpu > cpu * noise.max(0.05).exp() {
            return "--backend cpu".to_owned();
        }
        if pair.winner().is_none() || cpu < gpu * noise.exp() {
            return "--backend auto".to_owned();
        }
        let mut flags = "--backend gpu".to_owned();
        if let Contender::Gpu(kernel) = pair.gpu.contender
            && kernel != Kernel::default()
        {
            flags += &format!(" --kernel {kernel}");
        }
        if let Some(gpu) = report.machine.gpu.as_ref().filter(|gpu| gpu.adapter.index > 0) {
            flags += &format!(" --adapter {}", gpu.adapter.index);
        }
        flags
    }

    /// Returns the user's bottleneck, then the flags to use. Empty for random boards.
    pub fn advice(&self, report: &BenchReport) -> Vec<String> {
        let Some(input) = &report.input else { return Vec::new() };
        let (cpu, gpu) = self.whole_seconds(report);
        let about = if self.section.scale > 1.0 { "about " } else { "" };
        let mut text = format!("Computing all of it takes {about}{} on the CPU", duration(cpu));
        if let Some(gpu) = gpu {
            let device = report.device();
            text += &format!(", and {about}{} on the {device} with its start-up", duration(gpu));
        }
        text += ".";
        if !self.section.work.is_generated {
            let reading = input.read_seconds;
            let computing = cpu.min(gpu.unwrap_or(cpu));
            let about = if input.read_area.is_some() { "about " } else { "" };
            let times = three_digits(reading / computing);
            text += &format!(" Reading takes {about}{}, ", duration(reading));
            text += &match reading / computing {
                1.5.. => {
                    format!("{times} times the faster of those, so reading is the bottleneck.")
                }
                ..0.67 => "so computing is the bottleneck.".to_owned(),
                _ => "which is about as long.".to_owned(),
            };
        }
        vec![text, format!("Use: {}", self.flags(report))]
    }
}
