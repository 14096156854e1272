//! The notes and errors for input that is ambiguous.

use std::fmt::Display;

use super::cells::Number;
use super::{Reading, SetRule};
use crate::error::{Error, Result};
use crate::grid::Kind;
use crate::message::{Message, flag, flag_with, message};

/// Notes that the input looks like a class map, if there is no `--set` rule.
pub fn several_values(reading: &Reading, first: Number, second: Number) {
    if reading.options.sets.is_empty() {
        reading.note(message![
            format!("holds more than one nonzero value (such as {first} and {second}), "),
            "and all are taken alike";
            "choose with ", flag("set"), ", as in ", flag_with("set", first),
            ", or confirm with ", flag_with("set", "nonzero")
        ]);
    }
}

pub fn two_columns(reading: &Reading, only_zero_and_one: bool) -> Result<Kind> {
    match (reading.options.kind, reading.options.prefer_points, only_zero_and_one) {
        (Some(kind), ..) => Ok(kind),
        (None, true, false) => Ok(Kind::Points),
        (None, false, false) => Err(reading.error(message![
            "two columns that hold more than 0 and 1 could be points or a board";
            "say which with ", flag_with("as", "points"), " or ", flag_with("as", "board")
        ])),
        (None, true, true) => {
            reading.note(message![
                "two columns of only 0 and 1 were read as points";
                "for a board, use ", flag_with("as", "board")
            ]);
            Ok(Kind::Points)
        }
        (None, false, true) => {
            reading.note(message![
                "two columns of only 0 and 1 were read as a board";
                "for points, use ", flag_with("as", "points")
            ]);
            Ok(Kind::Board)
        }
    }
}

/// [`several_values`] for pictures. `other` suggests a third way to choose a colour.
pub fn several_colours(reading: &Reading, examples: impl Display, other: Message) {
    reading.note(message![
        format!("holds more than one colour besides black (such as {examples}), "),
        "and all are taken alike";
        "choose with ", flag_with("set", "light"), ", ", flag_with("set", "dark"), " or ", other,
        ", or confirm with ", flag_with("set", "nonzero")
    ]);
}

pub fn emptied_by_transparency(reading: &Reading) {
    reading.note(message![
        "no cell is set: transparent pixels never are, and no opaque one passes the rule";
        "for a dark shape on a transparent ground, use ", flag_with("set", "dark")
    ]);
}

pub fn compared_by_brightness(reading: &Reading) {
    reading.note(message![
        "is a colour picture, so ", flag("set"), " is compared with each pixel's brightness";
        flag("band"), " takes one channel, and ", flag_with("set", "#rrggbb"), " one colour"
    ]);
}

pub fn noise_would_be_set(reading: &Reading) -> Error {
    reading.error(message![
        "is compressed as JPEG, whose noise around every edge would count as set cells";
        "choose with ", flag_with("set", "light"), " or ", flag_with("set", "dark"),
        ", or confirm with ", flag_with("set", "nonzero")
    ])
}

pub fn values_of_colours(reading: &Reading) -> Error {
    reading.error(message![
        "has coloured pixels, which have no one value for ", flag("set"), " to look at";
        "take one channel with ", flag("band"), ", or use ", flag_with("set", "#rrggbb"), ", ",
        flag_with("set", "light"), " or ", flag_with("set", "dark")
    ])
}

pub fn nothing_set(reading: &Reading, rule: &SetRule) {
    let note = message!["no cell is set under ", flag("set"), format!(" '{rule}'")];
    reading.note(if reading.options.invert {
        message![note, " with ", flag("invert")]
    } else {
        note
    });
}

/// Whether a table of this size could also be a list of x, y and a value.
pub fn could_be_triples(width: u64, height: u64) -> bool {
    width == 3 && height >= 16
}

pub fn three_columns(reading: &Reading) -> Error {
    reading.error(message![
        "a long table of three columns could be points or a board";
        "say which with ", flag_with("columns", "1,2"), ", with ", flag_with("columns", "1,2,3"),
        " if the third says which are set, or with ", flag_with("as", "board")
    ])
}

/// Notes that only the first of `count` raster bands was read, or the first three as a colour.
pub fn other_bands(reading: &Reading, count: usize, is_colour: bool) {
    let read = if is_colour { "the first three, as a colour, were" } else { "the first was" };
    reading.note(message![
        format!("of its {count} bands, only {read} read");
        "choose one with ", flag("band")
    ]);
}

pub fn zero_is_nodata(reading: &Reading) {
    reading.note(if reading.options.sets.is_empty() {
        message![
            "declares 0 as nodata, but with no ", flag("set"), " those are its empty cells";
            "to leave them out, use ", flag_with("nodata", 0)
        ]
    } else {
        message![
            "declares 0 as nodata, so those cells get no count";
            "to take them as empty, use ", flag_with("nodata", "none")
        ]
    });
}

/// `items` is a plural, such as "frames".
pub fn only_the_first(reading: &Reading, items: impl Display) {
    reading.note(format_args!(
        "only the first of its {items} was read; to use another, save it as a file of its own"
    ));
}
