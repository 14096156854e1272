//! The text of errors and notes. The options in it are data, since each caller has its own way to
//! write them.

use std::fmt::Display;

/// How a caller's users write an option, given its name on the command line (`backend`) and
/// perhaps a value (`cpu`). It answers `None` for an option that they do not have, and any hint
/// that needs that option is left out.
///
/// ```
/// use bitsweep::{Points, Spelling};
///
/// let far_apart = Points::from(vec![[0, 0], [1 << 40, 1 << 40]]);
/// let error = bitsweep::corners(far_apart).unwrap_err();
/// assert!(error.to_string().ends_with("2 points; choose a part of it with --region X,Y,W,H"));
///
/// let keywords: Spelling = |name, value| Some(format!("{name}=({})", value.unwrap_or("…")));
/// assert!(error.spelled(keywords).ends_with("choose a part of it with region=(X,Y,W,H)"));
/// assert!(error.spelled(|_, _| None).ends_with("2 points"));
/// ```
pub type Spelling = fn(name: &str, value: Option<&str>) -> Option<String>;

/// The command line's spelling, such as `--backend cpu`.
pub(crate) const FLAGS: Spelling = |name, value| {
    let dashes = if name.len() == 1 { "-" } else { "--" };
    Some(match value {
        None => format!("{dashes}{name}"),
        Some(value) if value.contains(['<', '>', '#']) => format!("{dashes}{name} '{value}'"),
        Some(value) => format!("{dashes}{name} {value}"),
    })
};

/// A fact, and perhaps a hint on what to do about it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Message(Vec<Part>);

#[derive(Debug, Clone, PartialEq, Eq)]
enum Part {
    Text(String),
    Option { name: &'static str, value: Option<String> },
    StartOfHint,
}

/// Joins text, [`flag`]s and other messages. Whatever follows a semicolon is a hint.
macro_rules! message {
    ($($fact:expr),+ $(,)? $(; $($hint:expr),+ $(,)?)?) => {
        $crate::message::Message::default()$(.then($fact))+$(.start_hint()$(.then($hint))+)?
    };
}
pub(crate) use message;

/// An option, by its name on the command line.
pub(crate) fn flag(name: &'static str) -> Message {
    Message(vec![Part::Option { name, value: None }])
}

/// An option with a value.
pub(crate) fn flag_with(name: &'static str, value: impl Display) -> Message {
    Message(vec![Part::Option { name, value: Some(value.to_string()) }])
}

impl Message {
    pub fn then(mut self, next: impl Into<Self>) -> Self {
        self.0.extend(next.into().0);
        self
    }

    pub fn start_hint(mut self) -> Self {
        self.0.push(Part::StartOfHint);
        self
    }

    /// With the place that it is about in front.
    pub fn at(self, place: impl Display) -> Self {
        message![place, ": ", self]
    }

    pub fn spelled(&self, spelling: Spelling) -> String {
        let text = |part: &Part| match part {
            Part::Text(text) => Some(text.clone()),
            Part::Option { name, value } => spelling(name, value.as_deref()),
            Part::StartOfHint => Some("; ".to_owned()),
        };
        // A fact cannot be left out, so an option that the caller lacks goes by its bare name.
        let fact = |part: &Part| match part {
            Part::Option { name, .. } => text(part).or(Some((*name).to_owned())),
            _ => text(part),
        };
        let clauses = self.0.chunk_by(|_, next| *next != Part::StartOfHint);
        let words = |clause: &[Part]| match clause[0] {
            Part::StartOfHint => clause.iter().map(text).collect::<Option<String>>(),
            _ => clause.iter().map(fact).collect(),
        };
        clauses.filter_map(words).collect()
    }
}

impl<T: Display> From<T> for Message {
    fn from(text: T) -> Self {
        Self(vec![Part::Text(text.to_string())])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_text_is_never_taken_for_an_option() {
        let message = message!["has no ", flag_with("band", 3); "use ", flag_with("set", ">1")];
        let message = message.at("a; --set b.png");
        assert_eq!(message.spelled(FLAGS), "a; --set b.png: has no --band 3; use --set '>1'");
        assert_eq!(message.spelled(|_, _| None), "a; --set b.png: has no band");
    }
}
