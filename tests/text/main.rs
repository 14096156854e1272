//! Boards and points as text, read by the real binary.

#[path = "../common/mod.rs"]
mod common;

mod ambiguity;
mod boards;
mod cell_tables;
mod drawings;
mod errors;
mod large;
mod points;
mod round_trips;

use common::{Run, Scratch};

/// Counting only the cell itself shows the board as it was read, with 255 for no data.
fn run_cells(text: impl AsRef<[u8]>, options: &str) -> Run {
    Scratch::new().pipe(&format!("count - --radius 0 --include-center --to text {options}"), text)
}

/// The cells that were read, as in `100/011`.
#[track_caller]
fn cells(text: impl AsRef<[u8]>, options: &str) -> String {
    let rows = run_cells(text, options).text().replace("255", "?").replace(' ', "");
    Vec::from_iter(rows.lines()).join("/")
}

fn run_squares(text: impl AsRef<[u8]>, options: &str) -> Run {
    Scratch::new().pipe(&format!("squares - --stats=json {options}"), text)
}

/// The points that were read, as in `3×2 at [-1,5]: 5 set, 1 squares`.
#[track_caller]
fn summary(text: impl AsRef<[u8]>, options: &str) -> String {
    let stats = run_squares(text, options).json();
    let [width, height, origin, set, squares] =
        ["width", "height", "origin", "set", "squares"].map(|key| &stats[key]);
    format!("{width}×{height} at {origin}: {set} set, {squares} squares")
}

/// Returns the text in each encoding and with each kind of line end.
fn encodings(text: &str) -> Vec<Vec<u8>> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        text.into(),
        text.trim_end_matches('\n').into(),
        format!("{text}\n\n").into(),
        text.replace('\n', "\r").into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into(),
    ]
}
