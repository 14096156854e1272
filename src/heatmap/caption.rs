//! The title and captions of a picture.

use super::Heatmap;
use super::style::printable;
use crate::grid::ValueType;
use crate::job::{LayerInfo, Quantity};
use crate::message::file_name;
use crate::units::grouped;

#[derive(Debug, Clone, PartialEq)]
pub struct Captions {
    pub title: String,
    /// The user's text in place of the name and the facts.
    pub subtitle: Option<String>,
    /// The input's file name. A published picture should not reveal its folders.
    pub name: String,
    /// The grid's size, and the options that the title omits.
    pub facts: Vec<String>,
    /// For each layer, how it differs from the others.
    pub panels: Vec<String>,
    /// What a set cell is called.
    pub mark: &'static str,
}

impl Captions {
    /// `layers` must not be empty.
    pub fn new(style: &Heatmap, layers: &[LayerInfo]) -> Self {
        let first @ LayerInfo { name, quantity, captions, extent, .. } = &layers[0];
        let window_phrase = |layer: &LayerInfo| layer.captions.window.clone();
        let shared = |phrase: fn(&LayerInfo) -> Option<String>| {
            phrase(first)
                .filter(|own| layers.iter().all(|layer| phrase(layer).as_ref() == Some(own)))
        };
        let rule = shared(rule_phrase);
        let window = shared(window_phrase);
        let panel = |layer| {
            let own_rule = rule_phrase(layer).filter(|_| rule.is_none());
            let own_window = window_phrase(layer).filter(|_| window.is_none());
            Vec::from_iter(own_rule.into_iter().chain(own_window)).join(", ")
        };

        let is_plain = layers.iter().all(is_plain);
        let history = captions.history.as_deref().map(with_signs);
        let after = history.map(|history| format!(" after {history}")).unwrap_or_default();
        let title = match &style.title {
            Some(title) => printable(title),
            None if is_plain => quantity.words.title.to_owned() + &after,
            None => {
                let cells = rule.as_deref().unwrap_or(quantity.words.set_cells);
                let window = window.as_ref().map(|window| format!(" in a {window}"));
                let start = quantity.words.title_start;
                format!("{start} {cells}{}{after}", window.unwrap_or_default())
            }
        };
        let mut facts = vec![cells(extent.width, extent.height)];
        let is_in_title = style.title.is_none() && !is_plain;
        facts.extend(rule.clone().filter(|_| !is_in_title));
        facts.extend(window.clone().filter(|_| !is_in_title && !captions.is_default_window));
        facts.extend(captions.options.iter().cloned());
        let panels = layers.iter().map(panel).collect();
        let set_cell = if is_minefield(layers) { "mine" } else { "set cell" };
        let mark = if quantity.has_squares || quantity.words.set_cells == "points" {
            "point"
        } else {
            set_cell
        };
        let subtitle = style.subtitle.as_deref().map(printable);
        Self { title, subtitle, name: printable(file_name(name)), facts, panels, mark }
    }
}

/// Whether the input is a plain board, so the title need not explain which cells are set.
fn is_plain(layer: &LayerInfo) -> bool {
    layer.geo.is_none() && layer.rule.is_none()
}

/// Whether set cells are drawn as mines. A mine has room for only two digits.
pub fn is_minefield(layers: &[LayerInfo]) -> bool {
    let is_short_count = |quantity: Quantity| {
        !quantity.is_board && quantity.value_type == ValueType::U8 && quantity.largest < 100
    };
    layers[0].quantity.minefield_edge.is_some()
        || layers.iter().all(|layer| is_plain(layer) && is_short_count(layer.quantity))
}

/// Such as `dark cells`, or `cells with value 41–43`.
fn rule_phrase(layer: &LayerInfo) -> Option<String> {
    let (rule, is_inverted) = layer.rule.as_ref()?;
    // A hyphen after a digit is a range; any other is a minus sign.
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

pub fn cells(width: u128, height: u128) -> String {
    format!("{} × {} cells", grouped(width), grouped(height))
}
