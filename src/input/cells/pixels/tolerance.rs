//! Which values match a nodata value. For floats, GDAL allows a few units in the last place.
//!
//! GDAL tests |a − b| < 2ε |a + b| in the raster band's precision, with the ε of `f32`. Near the
//! end of the range the sum overflows, which is why `-3.40282e+38` matches −FLT_MAX.

use super::key_set::KeySet;
use super::{NumberKind, Sample};
use crate::input::cells::Number;

/// The values of `sample` that match any of `nodata` in a raster band of type `precision`.
pub fn matching(sample: Sample, precision: Sample, nodata: &[Number]) -> KeySet {
    let targets =
        nodata.iter().map(|&value| NodataValue { value: precision.rounded(value), precision });
    let targets: Vec<NodataValue> = targets.collect();
    let breakpoints: Vec<Number> =
        targets.iter().flat_map(|target| target.breakpoints(sample)).collect();
    KeySet::of_values(sample, &breakpoints, |value| {
        targets.iter().any(|target| target.matches(value))
    })
}

struct NodataValue {
    value: Number,
    precision: Sample,
}

impl NodataValue {
    /// Rounds to `precision`.
    fn narrow(&self, real: f64) -> f64 {
        if self.precision.bits <= 32 { (real as f32).into() } else { real }
    }

    fn sum(&self, value: Number) -> f64 {
        self.narrow(self.narrow(value.to_f64()) + self.value.to_f64())
    }

    fn matches(&self, value: Number) -> bool {
        if value.is_same(self.value) {
            return true;
        }
        let gap = self.narrow(self.narrow(value.to_f64()) - self.value.to_f64()).abs();
        let allowed = self.narrow(f64::from(f32::EPSILON) * self.sum(value).abs()) * 2.0;
        self.precision.kind == NumberKind::Float && gap < allowed
    }

    /// The values at which the result may change: around the target, and where floats overflow.
    fn breakpoints(&self, sample: Sample) -> Vec<Number> {
        let is_near = |value| self.matches(value) && self.sum(value).is_finite();
        let narrowed = |value: Number| self.narrow(value.to_f64());
        let starts = [
            sample.first_key(|value| value >= self.value || is_near(value)),
            sample.first_key(|value| value > self.value && !is_near(value)),
            sample.first_key(|value| self.sum(value) > f64::NEG_INFINITY),
            sample.first_key(|value| self.sum(value) == f64::INFINITY),
            sample.first_key(|value| narrowed(value) > f64::NEG_INFINITY),
            sample.first_key(|value| narrowed(value) == f64::INFINITY),
        ];
        starts.into_iter().flatten().map(|key| sample.value(key)).chain([self.value]).collect()
    }
}
