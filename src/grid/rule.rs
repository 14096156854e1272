//! The rules of `filter`: whether a cell is set, given the count in its window.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use super::{Area, Footprint, Shape, Window};
use crate::error::{Error, Result};

const FORMS: &str = "a rule is a count such as '>=5', '<3', 2,3 or 4-8; a share such as '>=40%'; \
    births and survivals such as B3/S23 or B34-45/S33-57; Golly's B13/S012V or \
    R5,C0,M1,S34..58,B34..45,NM; dilate, erode, open, close, majority or outline; or \
    sieve:N, fill or fill:N, where N is cells or an area such as 50ha";

/// The default rule of an RLE file.
pub(crate) const LIFE: &str = "B3/S23";

/// The maximum decimals in a percentage. More would overflow the GPU's arithmetic.
const MAX_DECIMALS: usize = 7;

/// Which cells are set after one step of [`Sweep::filter`](crate::Sweep::filter).
///
/// | text | a cell is set afterwards when |
/// | --- | --- |
/// | `>=5`, `<3`, `2,3`, `4-8` | its count matches |
/// | `>=40%` | its exact fraction matches, over its window's valid cells |
/// | `B3/S23`, `B34-45/S33-57` | it was empty and its count is in B, or set and its count is in S |
/// | `B13/S012V`, `R5,C0,M1,S34..58,B34..45,NM` | the same, in the window that Golly gives that rule |
/// | `dilate`, `erode` | any, or every, valid cell of its window is set |
/// | `open`, `close` | `erode` then `dilate`; `dilate` then `erode` |
/// | `majority` | over half of its window's valid cells are set; on a tie it stays as it was |
/// | `outline` | it was set, and a valid cell of its window is empty |
/// | `sieve:20`, `sieve:50ha` | it was set, in a connected component of at least that size |
/// | `fill`, `fill:20` | it was set, or lies in a hole: any, or one below that size |
///
/// The named rules always count the cell itself, and the others do if the window includes it.
///
/// ```
/// let life: bitsweep::Rule = "B3/S23".parse()?;
/// assert_eq!(life.to_string(), "B3/S23");
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rule {
    text: String,
    /// Two for `open` and `close`, none for a rule on components, and otherwise one.
    pub(crate) transitions: Vec<Transition>,
    pub(crate) neighbourhood: Option<Neighbourhood>,
    pub(crate) on_components: Option<ComponentRule>,
}

crate::options::serde_as_text!(Rule);

/// A rule that removes whole connected components, or fills whole holes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct ComponentRule {
    pub fills_holes: bool,
    /// Only those that are smaller than this change.
    pub below: Area,
}

impl ComponentRule {
    fn parse(text: &str) -> Option<Self> {
        let (name, below) = match text.split_once(':') {
            Some((name @ ("sieve" | "fill"), size)) => (name, Area::parse(size)?),
            None if text == "fill" => (text, Area::Cells(u64::MAX)),
            _ => return None,
        };
        Some(Self { fills_holes: name == "fill", below })
    }
}

/// The window that is part of a rule in Golly's notation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Neighbourhood {
    pub shape: Shape,
    pub radius: u32,
}

impl Neighbourhood {
    pub fn footprint(self) -> Footprint {
        // Golly's circle is half a cell wider than a disc.
        let extra = if self.shape == Shape::Disc { 0.5 } else { 0.0 };
        Footprint::on_cells(self.shape, f64::from(self.radius) + extra, [1.0; 2], false)
    }
}

/// One pass of a rule over a board.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Transition {
    /// The conditions for an empty cell to become set, and for a set cell to stay set.
    pub conditions: [Condition; 2],
    pub needs_center: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Condition {
    Counts(Vec<RangeInclusive<u32>>),
    Share(Share),
}

/// Compares set ÷ valid with numerator ÷ denominator. It is false if no cell is valid.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Share {
    pub numerator: u32,
    pub denominator: u32,
    pub is_above: bool,
    pub or_equal: bool,
}

impl Share {
    /// Returns the range of counts that pass, given `valid` cells, as `[first, length]`.
    pub fn passing(self, valid: u32) -> [u32; 2] {
        let scaled = u64::from(self.numerator) * u64::from(valid);
        let denominator = u64::from(self.denominator);
        // The minimum count on the upper side of the threshold.
        let upper = match self.is_above == self.or_equal {
            true => scaled.div_ceil(denominator),
            false => scaled / denominator + 1,
        } as u32;
        match (valid, self.is_above) {
            (0, _) => [0, 0],
            (_, true) => [upper, valid + 1 - upper],
            (_, false) => [0, upper],
        }
    }
}

impl Transition {
    /// Whether the outcome depends on how many cells of the window are valid.
    pub fn needs_valid(&self) -> bool {
        self.conditions.iter().any(|condition| matches!(condition, Condition::Share(_)))
    }

    pub fn sets(&self, was_set: bool, count: u32, valid: u32) -> bool {
        match &self.conditions[usize::from(was_set)] {
            Condition::Counts(ranges) => ranges.iter().any(|range| range.contains(&count)),
            Condition::Share(share) => {
                let [first, length] = share.passing(valid);
                // first <= count < first + length
                count.wrapping_sub(first) < length
            }
        }
    }
}

impl Rule {
    pub(crate) fn needs_valid(&self) -> bool {
        self.transitions.iter().any(Transition::needs_valid)
    }

    /// Whether a cell with an empty window becomes set, as under `B0`.
    pub(crate) fn fills_empty_space(&self) -> bool {
        self.transitions.iter().any(|transition| transition.sets(false, 0, 1))
    }

    /// Parses the rule in an RLE file's header.
    pub(crate) fn from_golly(text: &str) -> Result<Self> {
        let upper = text.to_ascii_uppercase();
        let (counts, suffix) = upper.split_at(upper.trim_end_matches('V').len());
        let text = match (counts.split_once('/'), counts.split_once('S')) {
            _ if upper == "LIFE" => LIFE.to_owned(),
            // Older files list the survivals and then the births, with no letters.
            (Some((survivals, births)), _) if !counts.contains(char::is_alphabetic) => {
                format!("B{births}/S{survivals}{suffix}")
            }
            (None, Some((births, survivals))) if births.starts_with('B') => {
                format!("{births}/S{survivals}{suffix}")
            }
            _ => text.to_owned(),
        };
        let rule: Self = text.parse()?;
        if rule.fills_empty_space() {
            return Err(Error::options(format_args!(
                "{text:?} sets cells that have no neighbour, and Golly stores such a rule's \
                 patterns inverted at some steps"
            )));
        }
        Ok(rule)
    }

    /// Returns Golly's name for an equivalent rule, if there is one. A rule without a window of its
    /// own is assumed to count the 8 neighbours.
    pub(crate) fn golly_name(&self) -> Option<String> {
        let [transition] = &self.transitions[..] else { return None };
        let digits = |was_set, max| -> String {
            let counts = (0..=max).filter(|&count| transition.sets(was_set, count, max));
            counts.map(|count| count.to_string()).collect()
        };
        let name = |max, suffix| format!("B{}/S{}{suffix}", digits(false, max), digits(true, max));
        match self.neighbourhood {
            _ if self.fills_empty_space() => None,
            Some(_) if self.text.ends_with(['V', 'v']) => Some(name(4, "V")),
            Some(_) => Some(self.text.to_ascii_uppercase().replace(' ', "")),
            None if transition.needs_center || transition.needs_valid() => None,
            None => Some(name(8, "")),
        }
    }
}

impl FromStr for Rule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let compact = text.to_ascii_lowercase().replace(' ', "");
        let on_components = ComponentRule::parse(&compact);
        let (transitions, neighbourhood) = von_neumann(&compact)
            .or_else(|| larger_than_life(&compact))
            .map(|(transition, neighbourhood)| (vec![transition], Some(neighbourhood)))
            .or_else(|| Some((transitions(&compact)?, None)))
            .or(on_components.map(|_| (Vec::new(), None)))
            .ok_or_else(|| Error::options(format_args!("{text:?} is no rule; {FORMS}")))?;
        Ok(Self { text: text.to_owned(), transitions, neighbourhood, on_components })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

fn transitions(text: &str) -> Option<Vec<Transition>> {
    let share = |denominator, or_equal| {
        Condition::Share(Share { numerator: 1, denominator, is_above: true, or_equal })
    };
    let for_both = |condition: Condition| [condition.clone(), condition];
    let named = |conditions| Transition { conditions, needs_center: true };
    let dilate = named(for_both(Condition::Counts(vec![1..=u32::MAX])));
    let erode = named(for_both(share(1, true)));
    let conditions = match text {
        "dilate" => return Some(vec![dilate]),
        "erode" => return Some(vec![erode]),
        "open" => return Some(vec![erode, dilate]),
        "close" => return Some(vec![dilate, erode]),
        "majority" => return Some(vec![named([share(2, false), share(2, true)])]),
        "outline" => {
            return Some(vec![named([
                Condition::Counts(Vec::new()),
                Condition::Share(percentage("<100")?),
            ])]);
        }
        _ if text.contains('/') => births_and_survivals(text)?,
        _ => for_both(match text.strip_suffix('%') {
            Some(comparison) => Condition::Share(percentage(comparison)?),
            None => Condition::Counts(counts(text)?),
        }),
    };
    Some(vec![Transition { conditions, needs_center: false }])
}

/// Parses a rule such as `b13/s012v`.
fn von_neumann(text: &str) -> Option<(Transition, Neighbourhood)> {
    let conditions = births_and_survivals(text.strip_suffix('v')?)?;
    let neighbourhood = Neighbourhood { shape: Shape::Diamond, radius: 1 };
    Some((Transition { conditions, needs_center: false }, neighbourhood))
}

/// Parses a rule such as `r5,c0,m1,s34..58,b34..45,nm`: the radius, the number of states, whether
/// the middle cell counts, survivals, births and the shape.
fn larger_than_life(text: &str) -> Option<(Transition, Neighbourhood)> {
    let [radius, "c0" | "c1" | "c2", middle @ ("m0" | "m1"), survivals, births, shape] =
        text.split(',').collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let counts = |field: &str, letter| {
        let (min, max) = field.strip_prefix(letter)?.split_once("..")?;
        let range = parse_integer(min)?..=parse_integer(max)?;
        (!range.is_empty()).then(|| Condition::Counts(vec![range]))
    };
    let shape = match shape {
        "nm" => Shape::Box,
        "nn" => Shape::Diamond,
        "nc" => Shape::Disc,
        _ => return None,
    };
    let radius = parse_integer(radius.strip_prefix('r')?)
        .filter(|r| (1..=Window::MAX_RADIUS).contains(r))?;
    let conditions = [counts(births, 'b')?, counts(survivals, 's')?];
    Some((Transition { conditions, needs_center: middle == "m1" }, Neighbourhood { shape, radius }))
}

fn births_and_survivals(text: &str) -> Option<[Condition; 2]> {
    let (first, second) = text.split_once('/')?;
    let side = |letter| {
        let list = first.strip_prefix(letter).or(second.strip_prefix(letter))?;
        let digit = |digit: char| digit.to_digit(10).map(|count| count..=count);
        let is_list = list.contains([',', '-']);
        if is_list { ranges(list) } else { list.chars().map(digit).collect() }
    };
    Some([side('b')?, side('s')?].map(Condition::Counts))
}

/// Splits a comparison such as `>=5` into `(is_above, or_equal, bound)`.
fn comparison(text: &str) -> Option<(bool, bool, &str)> {
    let rest = text.strip_prefix(['<', '>'])?;
    let bound = rest.strip_prefix('=');
    Some((text.starts_with('>'), bound.is_some(), bound.unwrap_or(rest)))
}

fn counts(text: &str) -> Option<Vec<RangeInclusive<u32>>> {
    let Some((is_above, or_equal, bound)) = comparison(text) else { return ranges(text) };
    let bound = parse_integer(bound)?;
    let gap = u32::from(!or_equal);
    Some(match is_above {
        true => vec![bound.checked_add(gap)?..=u32::MAX],
        false => bound.checked_sub(gap).map(|max| 0..=max).into_iter().collect(),
    })
}

/// Parses a list such as `2,5-7`. A trailing comma is allowed, so `B12,` is the single count 12.
fn ranges(text: &str) -> Option<Vec<RangeInclusive<u32>>> {
    let range = |item: &str| {
        let (min, max) = item.split_once('-').unwrap_or((item, item));
        Some(parse_integer(min)?..=parse_integer(max)?).filter(|range| !range.is_empty())
    };
    text.strip_suffix(',').unwrap_or(text).split(',').map(range).collect()
}

fn percentage(text: &str) -> Option<Share> {
    let (is_above, or_equal, bound) = comparison(text)?;
    let (units, decimals) = bound.split_once('.').unwrap_or((bound, ""));
    let denominator =
        (decimals.len() <= MAX_DECIMALS).then(|| 100 * 10_u32.pow(decimals.len() as u32))?;
    let numerator =
        parse_integer(&format!("{units}{decimals}")).filter(|&top| top <= denominator)?;
    Some(Share { numerator, denominator, is_above, or_equal })
}

fn parse_integer(text: &str) -> Option<u32> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the counts up to `valid` that set an empty cell, and those that keep a cell set.
    fn passing(text: &str, valid: u32) -> [Vec<u32>; 2] {
        let rule: Rule = text.parse().unwrap();
        [false, true].map(|was_set| {
            (0..=valid).filter(|&count| rule.transitions[0].sets(was_set, count, valid)).collect()
        })
    }

    #[test]
    fn each_form_means_what_it_says() {
        assert_eq!(passing("b3/s23", 8), [vec![3], vec![2, 3]]);
        assert_eq!(passing("S23/B36", 8), [vec![3, 6], vec![2, 3]]);
        assert_eq!(passing("B34-36/S12,", 50), [vec![34, 35, 36], vec![12]]);
        assert_eq!(passing("B13/S012V", 4), [vec![1, 3], vec![0, 1, 2]]);
        assert_eq!(passing("R2,C0,M1,S3..5,B7..8,NM", 25), [vec![7, 8], vec![3, 4, 5]]);
        assert_eq!(passing("B2/S", 8), [vec![2], vec![]]);
        assert_eq!(passing("majority", 4), [vec![3, 4], vec![2, 3, 4]]);
        for (text, valid, counts) in [
            (">=7", 8, &[7, 8][..]),
            ("> 7", 8, &[8]),
            ("<3", 8, &[0, 1, 2]),
            ("<0", 8, &[]),
            ("2,4-6", 8, &[2, 4, 5, 6]),
            ("23", 50, &[23]),
            (">=40%", 5, &[2, 3, 4, 5]),
            (">40%", 5, &[3, 4, 5]),
            ("<40%", 5, &[0, 1]),
            ("<=40%", 5, &[0, 1, 2]),
            (">=33.4%", 3, &[2, 3]),
            (">100%", 3, &[]),
            ("<=100%", 0, &[]),
            ("erode", 6, &[6]),
        ] {
            assert_eq!(passing(text, valid), [counts, counts], "{text}");
        }
    }
}
