//! The text of errors and warnings. Options in it are data, so that each caller can write them in
//! its own syntax.

use std::fmt::Display;

/// Writes an option in a caller's syntax, given its command-line name (`backend`) and an optional
/// value (`cpu`). Returning `None` means that the caller has no such option, and omits any hint
/// that mentions it.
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

/// A statement, optionally followed by hints on what to do about it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Message(Vec<MessageItem>);

#[derive(Debug, Clone, PartialEq, Eq)]
enum MessageItem {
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
    Message(vec![MessageItem::Option { name, value: None }])
}

/// An option with a value.
pub(crate) fn flag_with(name: &'static str, value: impl Display) -> Message {
    Message(vec![MessageItem::Option { name, value: Some(value.to_string()) }])
}

impl Message {
    pub fn then(mut self, next: impl Into<Self>) -> Self {
        self.0.extend(next.into().0);
        self
    }

    pub fn start_hint(mut self) -> Self {
        self.0.push(MessageItem::StartOfHint);
        self
    }

    /// Adds the prefix `place: `.
    pub fn at(self, place: impl Display) -> Self {
        message![place, ": ", self]
    }

    pub fn spelled(&self, spelling: Spelling) -> String {
        let text = |item: &MessageItem| match item {
            MessageItem::Text(text) => Some(text.clone()),
            MessageItem::Option { name, value } => spelling(name, value.as_deref()),
            MessageItem::StartOfHint => Some("; ".to_owned()),
        };
        // The statement cannot be omitted, so an option that the caller lacks appears by name.
        let fact = |item: &MessageItem| match item {
            MessageItem::Option { name, .. } => text(item).or(Some((*name).to_owned())),
            _ => text(item),
        };
        let clauses = self.0.chunk_by(|_, next| *next != MessageItem::StartOfHint);
        let words = |clause: &[MessageItem]| match clause[0] {
            MessageItem::StartOfHint => clause.iter().map(text).collect::<Option<String>>(),
            _ => clause.iter().map(fact).collect(),
        };
        clauses.filter_map(words).collect()
    }
}

impl<T: Display> From<T> for Message {
    fn from(text: T) -> Self {
        Self(vec![MessageItem::Text(text.to_string())])
    }
}

/// Returns a path without its folders.
pub(crate) fn file_name(path: &str) -> &str {
    std::path::Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or(path)
}

/// Escapes control characters, such as line breaks and terminal codes in a file name.
pub(crate) fn escape_controls(text: &str) -> String {
    let escape =
        |c: char| if c.is_control() { c.escape_default().collect() } else { String::from(c) };
    text.chars().map(escape).collect()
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
