//! Which to use, in plain words.

use super::report::{BenchReport, Row, duration, job_name, three_digits};
use crate::units::grouped;

/// A sentence or two for each job, and a warning if there was no real GPU.
pub fn verdicts(report: &BenchReport) -> Vec<String> {
    let mut lines: Vec<String> = report
        .jobs()
        .map(|rows| format!("{}: {}", job_name(rows[0].job), of_job(report, rows)))
        .collect();
    if report.is_software() {
        lines.push("The adapter is a software one that runs on this CPU. Its figures say nothing of a hardware GPU.".to_owned());
    }
    lines
}

fn of_job(report: &BenchReport, rows: &[Row]) -> String {
    // At each size: the better kernel, the CPU on all threads, and the one over the other.
    let duels: Vec<(&Row, &Row, (f64, f64))> = (rows.chunk_by(|a, b| a.side == b.side))
        .filter_map(|size| {
            let gpu = size
                .iter()
                .filter(|row| row.gpu.is_some())
                .min_by(|a, b| a.total.median().total_cmp(&b.total.median()))?;
            Some((gpu, report.baseline(gpu)?, report.speedup(gpu)?))
        })
        .collect();
    let Some(&(gpu, cpu, (speedup, spread))) = duels.last() else {
        return "use the CPU. No GPU was measured.".to_owned();
    };
    let (device, largest) =
        (if report.is_software() { "software adapter" } else { "GPU" }, grouped(gpu.side));

    // A win counts when it is larger than its spread, and holds at every larger size.
    let wins = duels.iter().rev().take_while(|(.., (speedup, spread))| speedup - spread > 1.0);
    let Some((first_win, ..)) = wins.last() else {
        let standing = if speedup + spread < 1.0 {
            format!("the CPU is {}× as fast", three_digits(1.0 / speedup))
        } else {
            "the two are level, within their spread".to_owned()
        };
        return format!(
            "use the CPU. The {device} never pulls ahead for good at these sizes; at {largest}², {standing}, end to end."
        );
    };
    let start = gpu.gpu.as_ref().map_or(0.0, |times| times.start);
    let repaid = start / (cpu.total.median() - gpu.total.median()) * gpu.cells();
    format!(
        "use the {device} from {}² on, once it is running: at {largest}² it is {}× as fast as the CPU, end to end. \
         A process repays its start-up of {} after about {} Gcell; for less, use the CPU.",
        grouped(first_win.side),
        three_digits(speedup),
        duration(start),
        three_digits(repaid / 1e9),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::machine::Machine;
    use crate::bench::report::{Contender, GpuTimes};
    use crate::bench::samples::Samples;
    use crate::engine::gpu::{Kernel, Phases};
    use crate::output::Quantity;

    /// The CPU takes 1 s at each of three sizes, and the GPU takes these runs.
    fn verdict(gpu_runs: [&[f64]; 3]) -> String {
        let rows = [1000, 2000, 10_000].into_iter().zip(gpu_runs).flat_map(|(side, runs)| {
            let row = |contender, runs: &[f64], gpu| Row {
                job: Quantity::Corners,
                side,
                contender,
                total: Samples(runs.to_vec()),
                gpu,
            };
            let times = GpuTimes::new(1.5, &[Phases::default()]);
            [
                row(Contender::Cpu { threads: 4 }, &[1.0], None),
                row(Contender::Gpu(Kernel::Packed), runs, Some(times)),
            ]
        });
        let machine = Machine {
            cpu: String::new(),
            simd: "",
            threads: 4,
            host_write: 1.0,
            host_read: 1.0,
            gpu: None,
        };
        verdicts(&BenchReport { machine, rows: rows.collect(), left_out: Vec::new() }).join("\n")
    }

    #[test]
    fn names_the_size_from_which_the_gpu_wins() {
        let text = verdict([&[2.0], &[0.5], &[0.25]]);
        assert!(
            text.contains("GPU from 2,000² on")
                && text.contains("4.00×")
                && text.contains("0.200 Gcell"),
            "{text}"
        );
    }

    #[test]
    fn a_win_must_last_and_exceed_its_spread() {
        assert!(verdict([&[0.5], &[0.5], &[2.0]]).contains("use the CPU. The GPU never"));
        assert!(verdict([&[2.0], &[2.0], &[0.7, 0.9, 1.1]]).contains("level"));
    }
}
