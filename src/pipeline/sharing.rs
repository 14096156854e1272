//! How the CPU and a GPU share one queue of bands. It knows no card and no clock: it is told how
//! long each band took, and goes by that alone.
//!
//! ```text
//! the CPU alone ──► GPU opens ──► its bands grow ──► both ──► GPU alone ──► the quickest of the three
//!        └─ little is left: stay               └─ the GPU does the lesser part: skip ─┘
//! ```
//!
//! The steps of a board that is held whole cannot be shared, so there the sides take turns, and a
//! "row" is a step. The GPU's turn is all the steps that are left. It reports as it goes, and its
//! turn is given up if the CPU was quicker.

use super::backend::Side;

/// The CPU's pace is believed after this long.
const WATCH_SECONDS: f64 = 0.02;
/// A GPU's band grows until it takes this long, which still lets a run be stopped promptly.
const GPU_BAND_SECONDS: f64 = 0.25;
/// A trial lasts at least this long, and this many bands of each side in it.
const TRIAL_SECONDS: f64 = 0.1;
const TRIAL_BANDS: u32 = 6;
/// A turn of the CPU's grows until it takes this long. At most so much is lost when a GPU takes over.
const CPU_TURN_SECONDS: f64 = 0.1;

#[derive(Debug, Clone, Copy, PartialEq)]
enum GpuState {
    Watching,
    Opening,
    Warming,
    /// With or without the CPU, whose trial began at the end of one of the GPU's bands.
    Trial,
    Settled,
}

/// What each side has finished since some time.
#[derive(Debug, Clone, Copy, Default)]
struct Meter {
    since: f64,
    rows: [u64; 2],
    bands: [u32; 2],
    /// The seconds that the CPU spent computing.
    busy: f64,
}

#[derive(Debug)]
pub struct Sharing {
    phase: GpuState,
    /// Whether only one side can work at a time.
    takes_turns: bool,
    /// Which sides may take a band.
    team: [bool; 2],
    /// The rows of each side's next band, and the most that the GPU's may have.
    band_rows: [u64; 2],
    most_gpu_rows: u64,
    /// The rows that no side has taken yet.
    remaining: u64,
    least_seconds: f64,
    meter: Meter,
    /// The GPU's share of the rows when both work.
    gpu_share: f64,
    /// The most rows a second so far, and who made them.
    best: (f64, [bool; 2]),
}

impl Sharing {
    /// One side takes all the rows, so many at a time.
    pub fn alone(side: Side, rows: u64, band_rows: u64) -> Self {
        let team = [side == Side::Cpu, side == Side::Gpu];
        Self {
            phase: GpuState::Settled,
            takes_turns: false,
            team,
            band_rows: [band_rows; 2],
            most_gpu_rows: band_rows,
            remaining: rows,
            least_seconds: f64::INFINITY,
            meter: Meter::default(),
            gpu_share: 0.5,
            best: (0.0, team),
        }
    }

    /// The CPU starts, and asks for a GPU if it has at least so many seconds of computing left.
    pub fn measured(rows: u64, band_rows: u64, least_seconds: f64) -> Self {
        Self { phase: GpuState::Watching, least_seconds, ..Self::alone(Side::Cpu, rows, band_rows) }
    }

    /// The same for steps, of which the CPU's first turn has so many. If the CPU is sure to need
    /// more than `least_seconds`, the GPU is asked for at once.
    pub fn in_turns(steps: u64, first_turn: u64, least_seconds: f64, sure_seconds: f64) -> Self {
        let phase =
            if sure_seconds > least_seconds { GpuState::Opening } else { GpuState::Watching };
        Self { phase, takes_turns: true, ..Self::measured(steps, first_turn, least_seconds) }
    }

    /// Whose turn it is, and for how many of the steps that are left.
    pub fn next_turn(&mut self, left: u64) -> (Side, u64) {
        self.remaining = left;
        match self.team {
            [false, _] => (Side::Gpu, left),
            _ if self.phase == GpuState::Settled => (Side::Cpu, left),
            _ => (Side::Cpu, self.take(Side::Cpu, left)),
        }
    }

    /// Whether the CPU's pace in turns is known. Its first turn also pays for fresh memory.
    pub fn has_timed_cpu(&self) -> bool {
        self.meter.bands[0] >= 2
    }

    pub fn wants_gpu(&self) -> bool {
        self.phase == GpuState::Opening && self.remaining > 0
    }

    pub fn shrink_cpu_bands(&mut self, rows: u64) {
        self.band_rows[0] = rows;
    }

    pub fn gpu_is_ready(&mut self, most_rows: u64, now: f64) {
        if self.takes_turns {
            return self.begin(GpuState::Warming, [false, true], now);
        }
        self.best.0 = self.meter.rows[0] as f64 / now;
        (self.most_gpu_rows, self.band_rows[1]) = (most_rows, self.band_rows[0].min(most_rows));
        self.begin(GpuState::Warming, [true; 2], now);
    }

    /// There is none, or it has failed.
    pub fn gpu_is_gone(&mut self) {
        (self.phase, self.team) = (GpuState::Settled, [true, false]);
    }

    pub fn may_take(&self, side: Side) -> bool {
        self.team[side as usize]
    }

    /// Whether this side will never take another band. The CPU stands by in case the GPU fails.
    pub fn is_done(&self, side: Side) -> bool {
        self.remaining == 0 || side == Side::Gpu && self.phase == GpuState::Settled && !self.team[1]
    }

    /// The rows of a side's next band, up to `most`.
    pub fn take(&mut self, side: Side, most: u64) -> u64 {
        let mut rows = self.band_rows[side as usize];
        if self.team == [true; 2] {
            // Near the end, neither side takes more than it can finish along with the other.
            let share = if side == Side::Gpu { self.gpu_share } else { 1.0 - self.gpu_share };
            rows = rows
                .min(((self.remaining as f64 * share) as u64).max(self.band_rows[0] / 8).max(1));
        }
        let rows = rows.min(most).min(self.remaining);
        self.remaining -= rows;
        rows
    }

    /// A band took so many `seconds` of computing, and ended `now`, counted from the pass's start.
    pub fn finished(&mut self, side: Side, rows: u64, seconds: f64, now: f64) {
        self.meter.rows[side as usize] += rows;
        self.meter.bands[side as usize] += 1;
        self.meter.busy += seconds;
        let Meter { since, rows: done, bands, busy } = self.meter;
        // Time spent waiting for the input or the outputs is none that a GPU could save.
        let left = busy.min(now) * self.remaining as f64 / done[0] as f64;
        if self.takes_turns && side == Side::Cpu {
            let pace = rows as f64 / seconds;
            self.best.0 = self.best.0.max(pace);
            self.band_rows[0] = self.band_rows[0].max((pace * CPU_TURN_SECONDS) as u64);
        }
        match (self.phase, side) {
            (GpuState::Watching, _) if now >= WATCH_SECONDS && left > self.least_seconds => {
                self.phase = GpuState::Opening;
            }
            // The first report also covers the upload, and compiling the shaders.
            (GpuState::Warming, Side::Gpu) if self.takes_turns => {
                self.begin(GpuState::Trial, self.team, now);
            }
            (GpuState::Warming, Side::Gpu) => {
                let suited = (rows as f64 * (GPU_BAND_SECONDS / seconds).clamp(0.5, 4.0)) as u64;
                let suited = suited.clamp(1, self.most_gpu_rows);
                // The first band also compiles the shaders.
                if bands[1] > 1 && rows == self.band_rows[1] && suited <= rows + rows / 2 {
                    self.begin(GpuState::Trial, self.team, now);
                }
                self.band_rows[1] = self.band_rows[1].max(suited);
            }
            (GpuState::Trial, Side::Gpu) => {
                let has_run = |side: usize| !self.team[side] || bands[side] >= TRIAL_BANDS;
                if now - since >= TRIAL_SECONDS && has_run(0) && has_run(1) {
                    self.judge(done, now);
                }
            }
            _ => {}
        }
    }

    fn judge(&mut self, [cpu_rows, gpu_rows]: [u64; 2], now: f64) {
        let pace = (cpu_rows + gpu_rows) as f64 / (now - self.meter.since);
        if pace > self.best.0 {
            self.best = (pace, self.team);
        }
        if self.team[0] {
            self.gpu_share = gpu_rows as f64 / (cpu_rows + gpu_rows) as f64;
        }
        if self.team[0] && self.gpu_share > 0.5 {
            self.begin(GpuState::Trial, [false, true], now);
        } else {
            self.begin(GpuState::Settled, self.best.1, now);
        }
    }

    fn begin(&mut self, phase: GpuState, team: [bool; 2], now: f64) {
        (self.phase, self.team, self.meter) =
            (phase, team, Meter { since: now, ..Meter::default() });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Rows a second for each side: alone, and while the other works too.
    struct Machine {
        alone: [f64; 2],
        together: [f64; 2],
    }

    const OPENING_SECONDS: f64 = 0.3;

    /// Plays a run on a clock of its own. Gives its seconds, the GPU's share, and whether it opened.
    fn play(machine: &Machine, rows: u64) -> (f64, f64, bool) {
        let mut sharing = Sharing::measured(rows, 1000, 0.6);
        let (mut now, mut opened_at, mut gpu_rows) = (0.0, None, 0);
        // For each side: its band's rows, when it began, and the rows that are left of it.
        let mut bands: [Option<(u64, f64, f64)>; 2] = [None; 2];
        while !sharing.is_done(Side::Cpu) || bands.iter().any(Option::is_some) {
            if sharing.wants_gpu() && now >= *opened_at.get_or_insert(now + OPENING_SECONDS) {
                sharing.gpu_is_ready(64_000, now);
            }
            for side in [Side::Cpu, Side::Gpu] {
                if bands[side as usize].is_none()
                    && sharing.may_take(side)
                    && !sharing.is_done(side)
                {
                    let rows = sharing.take(side, u64::MAX);
                    bands[side as usize] = Some((rows, now, rows as f64));
                }
            }
            let paces =
                if bands.iter().all(Option::is_some) { machine.together } else { machine.alone };
            let lasts = |side: usize| bands[side].map_or(f64::MAX, |(.., left)| left / paces[side]);
            let (seconds, first) = (lasts(0).min(lasts(1)), usize::from(lasts(1) < lasts(0)));
            now += seconds;
            for (band, pace) in bands.iter_mut().zip(paces) {
                band.iter_mut().for_each(|(.., left)| *left -= pace * seconds);
            }
            let (rows, began, _) = bands[first].take().unwrap();
            gpu_rows += rows * first as u64;
            sharing.finished([Side::Cpu, Side::Gpu][first], rows, now - began, now);
        }
        (now, gpu_rows as f64 / rows as f64, opened_at.is_some())
    }

    #[test]
    fn a_short_job_asks_for_no_gpu() {
        let machine = Machine { alone: [1e6, 1e8], together: [1e6, 1e8] };
        assert!(!play(&machine, 500_000).2);
        assert!(play(&machine, 700_000).2);
    }

    #[test]
    fn a_run_that_waits_for_its_input_asks_for_no_gpu() {
        let mut sharing = Sharing::measured(1_000_000, 1000, 0.6);
        for band in 1..500 {
            let rows = sharing.take(Side::Cpu, u64::MAX);
            sharing.finished(Side::Cpu, rows, 1e-4, f64::from(band) * 0.01);
            assert!(!sharing.wants_gpu());
        }
    }

    #[test]
    fn a_gpu_keeps_its_turn_only_if_it_outpaces_the_cpu() {
        for (gpu_pace, winner) in [(50, Side::Cpu), (500, Side::Gpu)] {
            let mut sharing = Sharing::in_turns(1000, 10, 0.6, 0.0);
            assert_eq!(sharing.next_turn(1000), (Side::Cpu, 10));
            assert!(!sharing.wants_gpu());
            sharing.finished(Side::Cpu, 10, 0.1, 0.1);
            assert!(sharing.wants_gpu() && !sharing.has_timed_cpu());
            sharing.finished(Side::Cpu, 10, 0.1, 0.2);
            assert!(sharing.has_timed_cpu());
            sharing.gpu_is_ready(u64::MAX, 0.4);
            assert_eq!(sharing.next_turn(990), (Side::Gpu, 990));
            // Its start is slow, and is not held against it.
            sharing.finished(Side::Gpu, 1, 5.0, 5.4);
            for report in 1..=TRIAL_BANDS {
                assert!(sharing.may_take(Side::Gpu));
                sharing.finished(Side::Gpu, gpu_pace / 10, 0.1, 5.4 + 0.1 * f64::from(report));
            }
            assert_eq!(sharing.next_turn(990), (winner, 990));
        }
        assert!(Sharing::in_turns(1000, 10, 0.6, 0.7).wants_gpu());
    }

    #[test]
    fn each_side_takes_what_its_pace_earns() {
        for gpu_pace in [2e5, 1e6, 2e7] {
            let machine = Machine { alone: [1e6, gpu_pace], together: [1e6, gpu_pace] };
            let (seconds, share, _) = play(&machine, 400_000_000);
            assert!((share - gpu_pace / (gpu_pace + 1e6)).abs() < 0.01, "{share}");
            assert!(seconds < 1.03 * 4e8 / (gpu_pace + 1e6), "{seconds}");
        }
    }

    #[test]
    fn a_side_that_slows_the_run_is_dropped() {
        let (seconds, share, _) =
            play(&Machine { alone: [1e6, 3e5], together: [5e5, 2e5] }, 100_000_000);
        assert!(share < 0.01 && seconds < 102.0, "{share}, {seconds}");
        let (seconds, share, _) =
            play(&Machine { alone: [1e6, 1e7], together: [9e5, 5e6] }, 200_000_000);
        assert!(share > 0.99 && seconds < 21.0, "{share}, {seconds}");
    }
}
