//! Options as data. A struct of options derives serde and clap with the same field names, and
//! everything else is derived from that: JSON, a command line and the fields of an address.

use std::fmt::Display;
use std::str::FromStr;

use serde::de::{self, DeserializeOwned};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::error::{Error, Result};

/// Option values by name.
pub type OptionMap = serde_json::Map<String, Value>;

pub fn to_map(options: &impl Serialize) -> OptionMap {
    match serde_json::to_value(options) {
        Ok(Value::Object(map)) => map,
        _ => unreachable!("a struct of options serializes as an object"),
    }
}

pub fn to_json(options: &impl Serialize) -> String {
    Value::from(to_map(options)).to_string()
}

pub fn parse_json(json: &str) -> Result<OptionMap> {
    serde_json::from_str(json)
        .map_err(|cause| Error::options(format_args!("expected a JSON object of options: {cause}")))
}

/// Returns `base` with some options replaced. An error names the unknown or invalid option.
pub fn with_changes<T: Serialize + DeserializeOwned>(base: &T, changes: &OptionMap) -> Result<T> {
    let base = to_map(base);
    if let Some(unknown) = changes.keys().find(|name| !base.contains_key(*name)) {
        let known = Vec::from_iter(base.keys().map(String::as_str)).join(", ");
        return Err(Error::options(format_args!(
            "unknown option {unknown:?}; choose from {known}"
        )));
    }
    let apply = |changes: OptionMap| {
        serde_json::from_value::<T>(base.clone().into_iter().chain(changes).collect())
    };
    apply(changes.clone()).map_err(|cause| {
        // serde does not name the field that failed, so try each one alone.
        let named = changes.iter().find_map(|(name, value)| {
            let cause = apply(OptionMap::from_iter([(name.clone(), value.clone())])).err()?;
            Some(format!("{name}: {cause}"))
        });
        Error::options(named.unwrap_or_else(|| cause.to_string()))
    })
}

/// Returns the command-line arguments for the options that differ from `defaults`.
pub fn arguments<T: Serialize>(options: &T, defaults: &T) -> Vec<String> {
    let defaults = to_map(defaults);
    let mut words = Vec::new();
    for (name, value) in to_map(options) {
        let flag = format!("--{}", name.replace('_', "-"));
        match value {
            _ if defaults.get(&name) == Some(&value) => {}
            Value::Bool(_) => words.push(flag),
            _ => {
                for text in value_texts(&value) {
                    // A separate word that starts with a dash would be taken for a flag.
                    match text.starts_with('-') {
                        true => words.push(format!("{flag}={text}")),
                        false => words.extend([flag.clone(), text]),
                    }
                }
            }
        }
    }
    words
}

/// Returns a value as a user types it: one text for each item of a list, and none for null.
pub fn value_texts(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(value_texts).collect(),
        // The contents of a file, with its name.
        Value::Object(fields) => fields.get("path").into_iter().flat_map(value_texts).collect(),
        other => vec![other.to_string()],
    }
}

/// Deserializes a list, or a single item as a list of one.
pub fn one_or_many<'de, D, T>(deserializer: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned,
{
    let list = match Value::deserialize(deserializer)? {
        list @ Value::Array(_) => list,
        item => Value::Array(vec![item]),
    };
    serde_json::from_value(list).map_err(de::Error::custom)
}

/// Deserializes a value from its text, which may be given as a number.
pub fn number_or_text<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    deserializer: D,
) -> Result<T, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(text) => text.parse(),
        number => number.to_string().parse(),
    }
    .map_err(de::Error::custom)
}

/// Implements serde for a type through its `Display` and `FromStr`.
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let text = <String as serde::Deserialize>::deserialize(deserializer)?;
                text.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use serde_as_text;

/// The command-line form of a value that has no `FromStr` and `Display` for it.
pub trait OptionText: Sized {
    fn from_text(text: &str) -> Result<Self, &'static str>;
    fn to_text(&self) -> impl Display;
}

/// Serializes an optional [`OptionText`]. Use it with `#[serde(with = "as_text")]`.
pub mod as_text {
    use super::*;

    pub fn serialize<T: OptionText, S: Serializer>(
        value: &Option<T>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        value.as_ref().map(|value| value.to_text().to_string()).serialize(serializer)
    }

    pub fn deserialize<'de, T: OptionText, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Option<T>, D::Error> {
        let text = Option::<String>::deserialize(deserializer)?;
        text.map(|text| T::from_text(&text).map_err(de::Error::custom)).transpose()
    }
}

/// A width and a height.
impl OptionText for (u64, u64) {
    fn from_text(text: &str) -> Result<Self, &'static str> {
        let size = text.split_once(['x', 'X', '×']).and_then(|(width, height)| {
            Some((width.trim().parse().ok()?, height.trim().parse().ok()?))
        });
        size.ok_or("expected a width and a height, such as 640x480")
    }

    fn to_text(&self) -> impl Display {
        format!("{}x{}", self.0, self.1)
    }
}

/// A rectangle, by its least and greatest x and y.
impl OptionText for [f64; 4] {
    fn from_text(text: &str) -> Result<Self, &'static str> {
        let numbers = text.split(',').map(|number| number.trim().parse().ok());
        let bounds = numbers.collect::<Option<Vec<f64>>>().and_then(|all| Self::try_from(all).ok());
        let is_ordered = |&[left, bottom, right, top]: &Self| left <= right && bottom <= top;
        bounds
            .filter(is_ordered)
            .ok_or("expected four numbers XMIN,YMIN,XMAX,YMAX, each least before its greatest")
    }

    fn to_text(&self) -> impl Display {
        self.map(|number| number.to_string()).join(",")
    }
}

/// A range of values, of which one end may be missing.
impl OptionText for [Option<f64>; 2] {
    fn from_text(text: &str) -> Result<Self, &'static str> {
        let end = |text: &str| match text.trim() {
            "" => Some(None),
            number => number.parse().ok().map(Some),
        };
        let range = text.split_once(':').and_then(|(low, high)| Some([end(low)?, end(high)?]));
        range
            .filter(|ends| ends.iter().any(Option::is_some))
            .ok_or("expected two numbers LO:HI, such as 0:8, or one of them, as in :8")
    }

    fn to_text(&self) -> impl Display {
        self.map(|end| end.map(|end| end.to_string()).unwrap_or_default()).join(":")
    }
}
