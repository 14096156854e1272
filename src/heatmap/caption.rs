//! The words that say what a picture shows.

use std::path::Path;

use super::Reduce;
use super::style::Meaning;
use crate::grid::Edge;
use crate::output::{Quantity, Subject};
use crate::units::grouped;

pub fn title(quantity: Quantity) -> &'static str {
    match quantity {
        Quantity::Counts(window) if window.fraction => "Fraction of cells set",
        Quantity::Counts(_) => "Neighbour counts",
        Quantity::Corners => "Corners of unit squares",
        Quantity::Cells => "Set cells",
    }
}

/// The input's name without its folders, which a published picture should not give away.
pub fn input_name(subject: &Subject) -> String {
    let name = Path::new(&subject.name).file_name().and_then(|name| name.to_str());
    name.unwrap_or(&subject.name).replace(char::is_control, " ")
}

/// The grid's size, and the window unless it is the usual one.
pub fn facts(subject: &Subject) -> Vec<String> {
    let mut facts = vec![cells(subject.extent.width, subject.extent.height)];
    if let Quantity::Counts(window) = subject.quantity {
        if !window.is_eight_neighbours() {
            let centre = if window.include_center { " with its centre" } else { "" };
            facts.push(format!("{} of radius {}{centre}", window.shape, window.radius));
        }
        if window.edge != Edge::Zero {
            facts.push(format!("edges: {}", window.edge));
        }
    }
    facts
}

pub fn cells(width: u128, height: u128) -> String {
    format!("{} × {} cells", grouped(width), grouped(height))
}

/// What a legend's numbers are.
pub fn heading(meaning: Meaning) -> String {
    let noun = match meaning.quantity {
        Quantity::Counts(window) if window.fraction => "fraction set",
        Quantity::Counts(window) if window.include_center => "set cells in the window",
        Quantity::Counts(_) => "set neighbours",
        Quantity::Corners if meaning.reduce.is_none() => "squares with a corner here",
        Quantity::Corners => "corners per cell",
        Quantity::Cells => "set",
    };
    match meaning.reduce {
        Some(Reduce::Mean) => format!("{noun} (mean)"),
        Some(Reduce::Max) => format!("{noun} (max)"),
        None => noun.to_owned(),
    }
}
