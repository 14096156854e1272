//! ESRI's world files: six numbers that georeference a picture.

use std::path::Path;

use crate::grid::GeoTransform;

/// The possible extensions of a world file: `tfw`, `tifw` and `wld` for a `.tif`.
pub fn extensions(path: &Path) -> Vec<String> {
    let own = path.extension().unwrap_or_default().to_string_lossy();
    let mut letters = own.chars();
    match letters.next().zip(letters.last()) {
        Some((first, last)) => vec![format!("{first}{last}w"), format!("{own}w"), "wld".into()],
        None => vec!["wld".into()],
    }
}

pub fn parse(text: &str) -> Option<GeoTransform> {
    let number = |word: &str| word.replace(',', ".").parse().ok().filter(|n: &f64| n.is_finite());
    let numbers: Option<Vec<f64>> = text.split_whitespace().take(6).map(number).collect();
    let [a, c, b, d, x, y] = numbers?.try_into().ok()?;
    // The file has the first cell's centre, but a transform needs its corner.
    (a * d != b * c).then_some([x - (a + b) / 2.0, a, b, y - (c + d) / 2.0, c, d])
}
