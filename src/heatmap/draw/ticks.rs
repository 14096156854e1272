//! Chooses and formats the ticks of axes.

use std::ops::RangeInclusive;

use crate::units::grouped;

/// Returns labelled round numbers from `low` to `high`, with at most `max_intervals` between them.
pub fn linear(low: f64, high: f64, max_intervals: u32, is_whole: bool) -> Vec<(f64, String)> {
    let min_interval =
        ((high - low) / f64::from(max_intervals)).max(if is_whole { 1.0 } else { 1e-300 });
    let power = min_interval.log10().floor() as i32;
    let digit =
        [1.0, 2.0, 5.0].into_iter().find(|digit| digit * 10_f64.powi(power) >= min_interval);
    let (digit, power) = digit.map_or((1.0, power + 1), |digit| (digit, power));
    let interval = digit * 10_f64.powi(power);
    // The tolerance keeps a tick that misses an end only by rounding error.
    let (first, last) = ((low / interval - 1e-5).ceil(), (high / interval + 1e-5).floor());
    let values =
        (0..=max_intervals).map(|index| first + f64::from(index)).filter(|&index| index <= last);
    let label = |value: f64| match power {
        -5..=9 => fixed(value, (-power).max(0) as usize),
        _ => rounded(value, digits_to_tell_apart(value, interval)),
    };
    values.map(|index| (index * interval, label(index * interval))).collect()
}

/// Round numbers from `low` to `high`, both above 0, for a logarithmic axis.
pub fn logarithmic(low: f64, high: f64, max_intervals: u32, is_whole: bool) -> Vec<(f64, String)> {
    let decades = (high.log10() - low.log10()).ceil() as u32;
    let digits: &[f64] = if decades <= 3 { &[1.0, 2.0, 5.0] } else { &[1.0] };
    let stride = decades.div_ceil(max_intervals).max(1) as i32;
    let powers = (low.log10().floor() as i32..=high.log10().ceil() as i32)
        .filter(|power| power % stride == 0);
    let values =
        powers.flat_map(|power| digits.iter().map(move |digit| digit * 10_f64.powi(power)));
    let within = values.filter(|value| (low * (1.0 - 1e-5)..=high * (1.0 + 1e-5)).contains(value));
    let label = |value| rounded(value, 1).replace("1×", "");
    let ticks: Vec<_> = within.map(|value| (value, label(value))).collect();
    if ticks.len() >= 3 { ticks } else { linear(low, high, max_intervals, is_whole) }
}

/// Returns at least one labelled round integer in `span`, at the smallest interval for which
/// `fits(interval, ticks)` is true.
pub fn whole(
    span: RangeInclusive<i128>,
    fits: impl Fn(i128, &[(i128, String)]) -> bool,
) -> Vec<(i128, String)> {
    const MAX_TICKS: i128 = 100;
    let (first, last) = span.into_inner();
    let intervals = (0..20).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_i128.pow(power)));
    let ticks =
        intervals.filter(|interval| (last - first) / interval < MAX_TICKS).find_map(|interval| {
            let values = (first + interval - 1).div_euclid(interval)..=last.div_euclid(interval);
            let is_short = interval >= 1_000_000 && first.abs().max(last.abs()) / interval < 1000;
            let label =
                |value| if is_short { rounded(value as f64, 4) } else { signed(grouped(value)) };
            let ticks: Vec<_> =
                values.map(|index| (index * interval, label(index * interval))).collect();
            fits(interval, &ticks).then_some(ticks)
        });
    ticks.filter(|ticks| !ticks.is_empty()).unwrap_or_else(|| vec![(first, signed(grouped(first)))])
}

/// The significant digits needed to show a change of `difference` in `value`.
pub fn digits_to_tell_apart(value: f64, difference: f64) -> usize {
    let power = |number: f64| (number.abs().log10() + 1e-9).floor();
    (power(value) - power(difference) + 1.0).clamp(3.0, 15.0) as usize
}

/// Formats a number to at most `digits` significant digits, with a power of ten if it is far from
/// 1.
pub fn rounded(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.*e}", digits - 1);
    let (mantissa, power) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let trimmed = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    match power.parse().unwrap_or(0) {
        power @ -4..=8 => trimmed(&fixed(value, (digits as i32 - 1 - power).max(0) as usize)),
        power => format!("{}×{}", signed(trimmed(mantissa)), power_of_ten(power)),
    }
}

/// Such as `10⁻³`.
pub fn power_of_ten(power: i32) -> String {
    const RAISED: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |digit: char| digit.to_digit(10).map_or('⁻', |digit| RAISED[digit as usize]);
    "10".chars().chain(power.to_string().chars().map(raise)).collect()
}

fn fixed(value: f64, decimals: usize) -> String {
    // Adding 0 turns a negative zero into a plain one.
    let text = format!("{:.decimals$}", value + 0.0);
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    signed(grouped(whole) + fraction)
}

/// Replaces a hyphen with a minus sign.
fn signed(number: String) -> String {
    number.replace('-', "−")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels<T>(ticks: Vec<(T, String)>) -> String {
        ticks.into_iter().map(|tick| tick.1).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn linear_ticks_are_round_and_distinct() {
        assert_eq!(labels(linear(1.5, 1.7, 8, false)), "1.50 1.55 1.60 1.65 1.70");
        assert_eq!(labels(linear(-0.3, 0.3, 4, false)), "−0.2 0.0 0.2");
        assert_eq!(labels(linear(950.0, 2600.0, 4, true)), "1,000 1,500 2,000 2,500");
        assert_eq!(labels(linear(0.0, 2.0, 8, true)), "0 1 2");
        assert_eq!(labels(linear(0.0, 1.1e-32, 4, false)), "0 5×10⁻³³ 1×10⁻³²");
    }

    #[test]
    fn logarithmic_ticks_thin_out_as_the_range_grows() {
        let of = |low, high| labels(logarithmic(low, high, 8, false));
        assert_eq!(of(2.0, 3.0), "2.0 2.2 2.4 2.6 2.8 3.0");
        assert_eq!(of(1.0, 24.0), "1 2 5 10 20");
        assert_eq!(of(3e-6, 1.0), "10⁻⁵ 0.0001 0.001 0.01 0.1 1");
        assert_eq!(of(1e-33, 1.0), "10⁻³⁰ 10⁻²⁵ 10⁻²⁰ 10⁻¹⁵ 10⁻¹⁰ 10⁻⁵ 1");
    }

    #[test]
    fn any_finite_range_has_few_ticks() {
        for [low, high] in [[0.0, 5e-324], [1e300, 1.0001e300], [1.0, 1.0 + f64::EPSILON]] {
            assert!(linear(low, high, 8, false).len() <= 9);
        }
    }

    #[test]
    fn whole_ticks_are_exact_at_the_ends_of_i64() {
        let (min, max) = (i128::from(i64::MIN), i128::from(i64::MAX));
        let at_most = |count: usize| move |_, ticks: &[(i128, String)]| ticks.len() <= count;
        assert_eq!(labels(whole(min..=max, at_most(3))), "−5×10¹⁸ 0 5×10¹⁸");
        assert_eq!(
            labels(whole(max - 8..=max, at_most(2))),
            "9,223,372,036,854,775,800 9,223,372,036,854,775,805"
        );
        assert_eq!(labels(whole(-7..=12, at_most(4))), "−5 0 5 10");
        assert_eq!(labels(whole(3..=3, at_most(0))), "3");
    }

    #[test]
    fn rounds_to_significant_digits() {
        assert_eq!(rounded(1.59375, 3), "1.59");
        assert_eq!(rounded(4_004_000.0, 7), "4,004,000");
        assert_eq!(rounded(f64::from(0.1_f32), 7), "0.1");
        assert_eq!(rounded(8.33e-7, 2), "8.3×10⁻⁷");
    }
}
