//! A stored value of any type.

use std::cmp::Ordering;

/// Integers stay exact, since an `f64` cannot tell large ones apart.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Number {
    Whole(i128),
    Real(f64),
}

impl Number {
    pub const ZERO: Self = Self::Whole(0);
    pub const NAN: Self = Self::Real(f64::NAN);

    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        text.parse().map(Self::Whole).ok().or_else(|| text.parse().map(Self::Real).ok())
    }

    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Whole(value) => value as f64,
            Self::Real(value) => value,
        }
    }

    /// Returns `None` unless it is a whole number within `i64`.
    #[inline]
    pub fn to_integer(self) -> Option<i64> {
        match self {
            Self::Whole(integer) => integer.try_into().ok(),
            Self::Real(real) => {
                (real as i64 as f64 == real && real < i64::MAX as f64).then_some(real as i64)
            }
        }
    }

    /// Equality under which NaN equals itself.
    pub fn is_same(self, other: Self) -> bool {
        self == other || self.is_nan() && other.is_nan()
    }

    pub fn is_nan(self) -> bool {
        matches!(self, Self::Real(value) if value.is_nan())
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (*self, *other) {
            (Self::Whole(a), Self::Whole(b)) => a.partial_cmp(&b),
            (Self::Real(a), Self::Real(b)) => a.partial_cmp(&b),
            // Rounding `a` can only create a tie, and then `b` is an integer.
            (Self::Whole(a), Self::Real(b)) => {
                Some((a as f64).partial_cmp(&b)?.then(a.cmp(&(b as i128))))
            }
            (Self::Real(_), Self::Whole(_)) => other.partial_cmp(self).map(Ordering::reverse),
        }
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Whole(value) => value.fmt(f),
            Self::Real(value) => write!(f, "{value:?}"),
        }
    }
}
