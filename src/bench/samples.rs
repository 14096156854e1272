//! Repeated timings and their statistics.

use std::time::Instant;

use crate::error::Result;

/// The seconds that each run took; never empty.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Samples(pub Vec<f64>);

/// Repeats `run` at least 3 times, and more while that is cheap.
pub fn repeat<T>(mut run: impl FnMut() -> Result<T>) -> Result<Vec<T>> {
    let start = Instant::now();
    let mut results = Vec::new();
    let is_enough = |runs: usize| match runs {
        0..3 => false,
        3..7 => start.elapsed().as_secs_f64() > 1.0,
        7..50 => start.elapsed().as_secs_f64() > 0.25,
        _ => true,
    };
    while !is_enough(results.len()) {
        results.push(run()?);
    }
    Ok(results)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

impl Samples {
    pub fn median(&self) -> f64 {
        median(self.0.clone())
    }

    /// Returns the median absolute deviation relative to the median, scaled to match a standard
    /// deviation. A single interrupted run does not affect it.
    pub fn spread(&self) -> f64 {
        let middle = self.median();
        1.4826 * median(self.0.iter().map(|run| (run - middle).abs()).collect()) / middle
    }

    /// Returns the speed-up over `baseline`, and its uncertainty.
    pub fn speedup_over(&self, baseline: &Self) -> (f64, f64) {
        let ratio = baseline.median() / self.median();
        (ratio, ratio * self.spread().hypot(baseline.spread()))
    }

    /// Whether the speed-up over `other` is at least 5%, and above 1 by twice its uncertainty.
    pub fn beats(&self, other: &Self) -> bool {
        let (ratio, uncertainty) = self.speedup_over(other);
        ratio >= 1.05 && ratio - 2.0 * uncertainty > 1.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_moves_neither_median_nor_spread() {
        let runs = Samples(vec![11.0, 9.0, 10.0, 500.0, 8.0]);
        assert_eq!((runs.median(), runs.spread()), (10.0, 1.4826 / 10.0));
        let (ratio, uncertainty) = runs.speedup_over(&Samples(vec![30.0, 30.0]));
        assert_eq!((ratio, uncertainty), (3.0, 3.0 * runs.spread()));
    }
}
