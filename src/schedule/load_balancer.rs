//! Divides work between the CPU and a GPU, using only the time that each band took.
//!
//! ```text
//! CPU alone ──► GPU opens ──► its bands grow ──► time both ──► time GPU alone ──► keep the fastest
//!     └─ little work is left: stay                   └─ the GPU did less than half: skip ─┘
//! ```
//!
//! The steps of a board in memory cannot be divided, so one processor at a time runs a batch of
//! them, and a "row" below means a step. The GPU's batch is all the remaining steps. It reports its
//! progress, and is cancelled if the CPU was faster.

use super::processor::Processor::{Cpu, Gpu};
use super::processor::{PerProcessor, Processor};

/// Minimum time over which to measure the CPU's throughput.
const MIN_CPU_SECONDS: f64 = 0.02;
/// A GPU's bands grow until one takes this long, which still lets a run be cancelled promptly.
const GPU_BAND_SECONDS: f64 = 0.25;
/// A trial's minimum duration, and its minimum number of bands on each enabled processor.
const TRIAL_SECONDS: f64 = 0.1;
const TRIAL_BANDS: u32 = 6;
/// The CPU's batches grow until one takes this long. At most one is lost when a GPU takes over.
const CPU_BATCH_SECONDS: f64 = 0.1;

const CPU_ONLY: PerProcessor<bool> = PerProcessor { cpu: true, gpu: false };
const GPU_ONLY: PerProcessor<bool> = PerProcessor { cpu: false, gpu: true };
const BOTH: PerProcessor<bool> = PerProcessor { cpu: true, gpu: true };

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum GpuState {
    /// Timing the CPU, to decide whether to open a GPU.
    Undecided,
    Opening,
    WarmingUp,
    /// Timing the GPU, with or without the CPU. A trial starts when a GPU band ends.
    Trial,
    #[default]
    Settled,
}

/// The work finished since a phase began.
#[derive(Debug, Clone, Copy, Default)]
struct PhaseTotals {
    start: f64,
    rows: PerProcessor<u64>,
    bands: PerProcessor<u32>,
    compute_seconds: f64,
}

/// Every `now` is in seconds since the work began.
#[derive(Debug, Default)]
pub struct LoadBalancer {
    /// Which processors may start a band.
    pub enabled: PerProcessor<bool>,
    /// The height of each processor's next band.
    pub band_rows: PerProcessor<u64>,
    max_gpu_rows: u64,
    remaining_rows: u64,
    phase: GpuState,
    totals: PhaseTotals,
    /// Whether only one processor can work at a time.
    is_exclusive: bool,
    gpu_threshold: f64,
    /// The GPU's fraction of the rows when both work.
    gpu_share: f64,
    /// The highest throughput so far, in rows per second, and the processors that reached it.
    best_throughput: f64,
    best_enabled: PerProcessor<bool>,
}

impl LoadBalancer {
    /// One processor computes all the rows.
    pub fn fixed(processor: Processor, rows: u64, band_rows: u64) -> Self {
        let enabled = if processor == Cpu { CPU_ONLY } else { GPU_ONLY };
        Self {
            enabled,
            band_rows: PerProcessor { cpu: band_rows, gpu: band_rows },
            remaining_rows: rows,
            gpu_share: 0.5,
            best_enabled: enabled,
            ..Self::default()
        }
    }

    /// The CPU starts, and a GPU is opened if over `gpu_threshold` seconds of work are left.
    pub fn for_bands(rows: u64, band_rows: u64, gpu_threshold: f64) -> Self {
        Self { phase: GpuState::Undecided, gpu_threshold, ..Self::fixed(Cpu, rows, band_rows) }
    }

    /// The same for steps. `min_seconds` is a lower bound on the CPU's time for all of them.
    pub fn for_steps(steps: u64, first_batch: u64, gpu_threshold: f64, min_seconds: f64) -> Self {
        let is_long = min_seconds > gpu_threshold;
        let phase = if is_long { GpuState::Opening } else { GpuState::Undecided };
        Self { phase, is_exclusive: true, ..Self::for_bands(steps, first_batch, gpu_threshold) }
    }

    /// Returns the processor for the next batch, and its number of steps.
    pub fn next_batch(&mut self, steps_left: u64) -> (Processor, u64) {
        self.remaining_rows = steps_left;
        match self.phase {
            _ if !self.enabled.cpu => (Gpu, steps_left),
            GpuState::Settled => (Cpu, steps_left),
            _ => (Cpu, self.take_rows(Cpu, steps_left)),
        }
    }

    /// Whether the CPU's throughput is known. Its first batch is slowed by allocating memory.
    pub fn has_timed_cpu(&self) -> bool {
        self.totals.bands.cpu >= 2
    }

    pub fn should_open_gpu(&self) -> bool {
        self.phase == GpuState::Opening && self.remaining_rows > 0
    }

    pub fn gpu_ready(&mut self, max_rows: u64, now: f64) {
        if self.is_exclusive {
            return self.begin(GpuState::WarmingUp, GPU_ONLY, now);
        }
        self.best_throughput = self.totals.rows.cpu as f64 / now;
        self.max_gpu_rows = max_rows;
        self.band_rows.gpu = self.band_rows.cpu.min(max_rows);
        self.begin(GpuState::WarmingUp, BOTH, now);
    }

    /// Records that there is no GPU, or that it has failed.
    pub fn gpu_unavailable(&mut self) {
        self.phase = GpuState::Settled;
        self.enabled = CPU_ONLY;
    }

    /// Whether a processor will never start another band. The CPU stays in case the GPU fails.
    pub fn is_done(&self, processor: Processor) -> bool {
        let is_gpu_dropped = self.phase == GpuState::Settled && !self.enabled.gpu;
        self.remaining_rows == 0 || processor == Gpu && is_gpu_dropped
    }

    /// Assigns a band of up to `max_rows` to a processor, and returns its height.
    pub fn take_rows(&mut self, processor: Processor, max_rows: u64) -> u64 {
        let mut rows = self.band_rows[processor].min(max_rows).min(self.remaining_rows);
        if self.enabled == BOTH {
            // Bands shrink near the end, so that both processors finish together.
            let share = if processor == Gpu { self.gpu_share } else { 1.0 - self.gpu_share };
            let fair_rows = (self.remaining_rows as f64 * share) as u64;
            rows = rows.min(fair_rows.max(self.band_rows.cpu / 8).max(1));
        }
        self.remaining_rows -= rows;
        rows
    }

    /// Records a finished band that took `seconds` to compute.
    pub fn record(&mut self, processor: Processor, rows: u64, seconds: f64, now: f64) {
        self.totals.rows[processor] += rows;
        self.totals.bands[processor] += 1;
        self.totals.compute_seconds += seconds;
        let totals = self.totals;
        if self.is_exclusive && processor == Cpu {
            let throughput = rows as f64 / seconds;
            self.best_throughput = self.best_throughput.max(throughput);
            self.band_rows.cpu = self.band_rows.cpu.max((throughput * CPU_BATCH_SECONDS) as u64);
        }
        match (self.phase, processor) {
            (GpuState::Undecided, _) if now >= MIN_CPU_SECONDS => {
                // A GPU cannot save the time spent waiting for the input or the outputs.
                let busy = totals.compute_seconds.min(now);
                if busy * self.remaining_rows as f64 / totals.rows.cpu as f64 > self.gpu_threshold {
                    self.phase = GpuState::Opening;
                }
            }
            // The first report includes uploading the board and compiling the shaders.
            (GpuState::WarmingUp, Gpu) if self.is_exclusive => {
                self.begin(GpuState::Trial, self.enabled, now);
            }
            (GpuState::WarmingUp, Gpu) => {
                let ideal = (rows as f64 * (GPU_BAND_SECONDS / seconds).clamp(0.5, 4.0)) as u64;
                let ideal = ideal.clamp(1, self.max_gpu_rows);
                // The first band includes compiling the shaders.
                if totals.bands.gpu > 1 && rows == self.band_rows.gpu && ideal <= rows + rows / 2 {
                    self.begin(GpuState::Trial, self.enabled, now);
                }
                self.band_rows.gpu = self.band_rows.gpu.max(ideal);
            }
            (GpuState::Trial, Gpu) if now - totals.start >= TRIAL_SECONDS => {
                let has_enough = |which| !self.enabled[which] || totals.bands[which] >= TRIAL_BANDS;
                if has_enough(Cpu) && has_enough(Gpu) {
                    self.end_trial(now);
                }
            }
            _ => {}
        }
    }

    fn end_trial(&mut self, now: f64) {
        let PerProcessor { cpu, gpu } = self.totals.rows;
        let throughput = (cpu + gpu) as f64 / (now - self.totals.start);
        if throughput > self.best_throughput {
            self.best_throughput = throughput;
            self.best_enabled = self.enabled;
        }
        if self.enabled.cpu {
            self.gpu_share = gpu as f64 / (cpu + gpu) as f64;
        }
        if self.enabled.cpu && self.gpu_share > 0.5 {
            self.begin(GpuState::Trial, GPU_ONLY, now);
        } else {
            self.begin(GpuState::Settled, self.best_enabled, now);
        }
    }

    fn begin(&mut self, phase: GpuState, enabled: PerProcessor<bool>, now: f64) {
        self.phase = phase;
        self.enabled = enabled;
        self.totals = PhaseTotals { start: now, ..PhaseTotals::default() };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPENING_SECONDS: f64 = 0.3;

    fn rates(cpu: f64, gpu: f64) -> PerProcessor<f64> {
        PerProcessor { cpu, gpu }
    }

    /// Simulates a run, given the rows per second of each processor alone and while both work.
    /// Returns its seconds, and the GPU's share if that was opened.
    fn simulate(
        alone: PerProcessor<f64>,
        both: PerProcessor<f64>,
        rows: u64,
    ) -> (f64, Option<f64>) {
        let mut balancer = LoadBalancer::for_bands(rows, 1000, 0.6);
        let mut now = 0.0;
        let mut opened_at = None;
        let mut gpu_rows = 0;
        // Each processor's current band: its height, its start time, and its unfinished rows.
        let mut bands = PerProcessor::<Option<(u64, f64, f64)>>::default();
        while !balancer.is_done(Cpu) || bands.cpu.or(bands.gpu).is_some() {
            if balancer.should_open_gpu() && now >= *opened_at.get_or_insert(now + OPENING_SECONDS)
            {
                balancer.gpu_ready(64_000, now);
            }
            for which in [Cpu, Gpu] {
                if bands[which].is_none() && balancer.enabled[which] && !balancer.is_done(which) {
                    let rows = balancer.take_rows(which, u64::MAX);
                    bands[which] = Some((rows, now, rows as f64));
                }
            }
            let rates = if bands.cpu.and(bands.gpu).is_some() { both } else { alone };
            let time_left = |which| bands[which].map_or(f64::MAX, |(.., left)| left / rates[which]);
            let first = if time_left(Gpu) < time_left(Cpu) { Gpu } else { Cpu };
            let seconds = time_left(first);
            now += seconds;
            for which in [Cpu, Gpu] {
                bands[which].iter_mut().for_each(|(.., left)| *left -= rates[which] * seconds);
            }
            let (rows, began, _) = bands[first].take().unwrap();
            gpu_rows += if first == Gpu { rows } else { 0 };
            balancer.record(first, rows, now - began, now);
        }
        (now, opened_at.map(|_| gpu_rows as f64 / rows as f64))
    }

    #[test]
    fn a_short_job_opens_no_gpu() {
        let rates = rates(1e6, 1e8);
        assert!(simulate(rates, rates, 500_000).1.is_none());
        assert!(simulate(rates, rates, 700_000).1.is_some());
    }

    #[test]
    fn a_run_that_waits_for_its_input_opens_no_gpu() {
        let mut balancer = LoadBalancer::for_bands(1_000_000, 1000, 0.6);
        for band in 1..500 {
            let rows = balancer.take_rows(Cpu, u64::MAX);
            balancer.record(Cpu, rows, 1e-4, f64::from(band) * 0.01);
            assert!(!balancer.should_open_gpu());
        }
    }

    #[test]
    fn a_gpu_keeps_its_batch_only_if_it_is_faster() {
        for (gpu_rate, winner) in [(50, Cpu), (500, Gpu)] {
            let mut balancer = LoadBalancer::for_steps(1000, 10, 0.6, 0.0);
            assert_eq!(balancer.next_batch(1000), (Cpu, 10));
            assert!(!balancer.should_open_gpu());
            balancer.record(Cpu, 10, 0.1, 0.1);
            assert!(balancer.should_open_gpu() && !balancer.has_timed_cpu());
            balancer.record(Cpu, 10, 0.1, 0.2);
            assert!(balancer.has_timed_cpu());
            balancer.gpu_ready(u64::MAX, 0.4);
            assert_eq!(balancer.next_batch(990), (Gpu, 990));
            // A slow first report is ignored.
            balancer.record(Gpu, 1, 5.0, 5.4);
            for report in 1..=TRIAL_BANDS {
                assert!(balancer.enabled.gpu);
                balancer.record(Gpu, gpu_rate / 10, 0.1, 5.4 + 0.1 * f64::from(report));
            }
            assert_eq!(balancer.next_batch(990), (winner, 990));
        }
        assert!(LoadBalancer::for_steps(1000, 10, 0.6, 0.7).should_open_gpu());
    }

    #[test]
    fn rows_are_divided_in_proportion_to_throughput() {
        for gpu in [2e5, 1e6, 2e7] {
            let (seconds, share) = simulate(rates(1e6, gpu), rates(1e6, gpu), 400_000_000);
            assert!((share.unwrap() - gpu / (gpu + 1e6)).abs() < 0.01, "{share:?}");
            assert!(seconds < 1.03 * 4e8 / (gpu + 1e6), "{seconds}");
        }
    }

    #[test]
    fn a_processor_that_slows_the_run_is_dropped() {
        let (seconds, share) = simulate(rates(1e6, 3e5), rates(5e5, 2e5), 100_000_000);
        assert!(share.unwrap() < 0.01 && seconds < 102.0, "{share:?}, {seconds}");
        let (seconds, share) = simulate(rates(1e6, 1e7), rates(9e5, 5e6), 200_000_000);
        assert!(share.unwrap() > 0.99 && seconds < 21.0, "{share:?}, {seconds}");
    }
}
