//! The words that say what a picture shows.

use std::path::Path;

use super::draw::ticks::distance;
use super::style::{Meaning, printable};
use super::{Heatmap, Reduce};
use crate::grid::{Edge, ValueType, Window};
use crate::output::{Quantity, Subject};
use crate::units::grouped;

#[derive(Debug, Clone, PartialEq)]
pub struct Captions {
    pub title: String,
    /// The input's name without its folders, which a published picture should not give away.
    pub name: String,
    /// The grid's size, and what else the title leaves unsaid.
    pub facts: Vec<String>,
    /// For each layer, what sets it apart from the others.
    pub panels: Vec<String>,
    /// What a set cell is called.
    pub mark: &'static str,
}

impl Captions {
    /// There is at least one layer.
    pub fn new(style: &Heatmap, layers: &[Subject]) -> Self {
        let first @ Subject { name, quantity, extent, .. } = &layers[0];
        let shared = |phrase: fn(&Subject) -> Option<String>| {
            phrase(first)
                .filter(|own| layers.iter().all(|layer| phrase(layer).as_ref() == Some(own)))
        };
        let (rule, window) = (shared(rule_phrase), shared(window_phrase));
        let panel = |layer| {
            let own_rule = rule_phrase(layer).filter(|_| rule.is_none());
            let own_window = window_phrase(layer).filter(|_| window.is_none());
            Vec::from_iter(own_rule.into_iter().chain(own_window)).join(", ")
        };

        let is_plain = layers.iter().all(is_plain);
        let after = first.filter.as_ref().map(|filter| format!(" after {}", with_signs(filter)));
        let after = after.unwrap_or_default();
        let title = match &style.title {
            Some(title) => title.clone(),
            None if is_plain => plain_title(*quantity).to_owned() + &after,
            None => full_title(*quantity, rule.as_deref(), window.as_deref()) + &after,
        };
        let mut facts = vec![cells(extent.width, extent.height)];
        let is_said = style.title.is_none() && !is_plain;
        facts.extend(rule.clone().filter(|_| !is_said));
        if let Quantity::Counts(own) = quantity {
            facts.extend(window.clone().filter(|_| !is_said && !own.is_eight_neighbours()));
            facts.extend(own.include_center.then(|| "centre included".to_owned()));
            facts.extend(own.only_set.then(|| "at set cells only".to_owned()));
            facts.extend((own.edge != Edge::Zero).then(|| format!("edges: {}", own.edge)));
        }
        let file = Path::new(name).file_name().and_then(|name| name.to_str());
        let panels = layers.iter().map(panel).collect();
        let mark = match quantity {
            Quantity::Corners => "point",
            _ if is_minefield(layers) => "mine",
            _ => "set cell",
        };
        Self { title, name: printable(file.unwrap_or(name)), facts, panels, mark }
    }
}

/// Whether it is just a board. A map, or values under a rule, must say what its set cells are.
fn is_plain(layer: &Subject) -> bool {
    layer.geo.is_none() && layer.rule.is_none()
}

/// Whether set cells are drawn as mines, which have room for two digits and hide most of a cell.
pub fn is_minefield(layers: &[Subject]) -> bool {
    let is_short =
        |quantity: Quantity| quantity.value_type() == ValueType::U8 && quantity.largest() < 100;
    layers.iter().all(|layer| is_plain(layer) && is_short(layer.quantity))
}

fn plain_title(quantity: Quantity) -> &'static str {
    match quantity {
        Quantity::Counts(window) if window.fraction => "Fraction of cells set",
        Quantity::Counts(window) if window.percent => "Percentage of cells set",
        Quantity::Counts(_) => "Neighbour counts",
        Quantity::Corners => "Corners of unit squares",
        Quantity::Cells => "Set cells",
    }
}

fn full_title(quantity: Quantity, rule: Option<&str>, window: Option<&str>) -> String {
    let cells = rule.unwrap_or("set cells");
    let window = window.map(|window| format!(" in a {window}")).unwrap_or_default();
    match quantity {
        Quantity::Counts(Window { fraction: true, .. }) => format!("Fraction of {cells}{window}"),
        Quantity::Counts(own) if own.percent => format!("Percentage of {cells}{window}"),
        Quantity::Counts(_) => format!("Number of {cells}{window}"),
        Quantity::Corners => format!("Corners of unit squares of {cells}"),
        Quantity::Cells => format!("Map of {cells}"),
    }
}

/// Such as `dark cells`, or `cells with value 41–43`.
fn rule_phrase(subject: &Subject) -> Option<String> {
    let (rule, is_inverted) = subject.rule.as_ref()?;
    // A dash after a digit makes a range, and any other is a sign.
    let mut values = String::new();
    for character in rule.chars() {
        let is_range = character == '-' && values.ends_with(|last: char| last.is_ascii_digit());
        values.push(if is_range { '–' } else { character });
    }
    let values = with_signs(&values).replace(',', ", ");
    let noun = if rule.starts_with('#') { "colour" } else { "value" };
    Some(match (rule.chars().all(char::is_alphabetic), is_inverted) {
        (true, false) => format!("{rule} cells"),
        (true, true) => format!("cells that are not {rule}"),
        (false, false) => format!("cells with {noun} {values}"),
        (false, true) => format!("cells without {noun} {values}"),
    })
}

fn with_signs(text: &str) -> String {
    text.replace(">=", "≥").replace("<=", "≤")
}

/// Such as `disc of radius 13 (390 m)`.
fn window_phrase(subject: &Subject) -> Option<String> {
    let Quantity::Counts(Window { shape, radius, ground, .. }) = subject.quantity else {
        return None;
    };
    if let Some((radius, _)) = ground {
        return Some(format!("{shape} of radius {}", distance(radius.in_metres())));
    }
    Some(match subject.ground().and_then(|ground| ground.cell_side()) {
        Some(side) => format!("{shape} of radius {radius} ({})", distance(radius as f64 * side)),
        None => format!("{shape} of radius {radius}"),
    })
}

pub fn cells(width: u128, height: u128) -> String {
    format!("{} × {} cells", grouped(width), grouped(height))
}

/// What a legend's numbers are.
pub fn heading(meaning: Meaning) -> String {
    let noun = match meaning.quantity {
        Quantity::Counts(window) if window.fraction => "fraction set",
        Quantity::Counts(window) if window.percent => "percentage set",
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
