//! Parses enough well-known text (WKT) to find a horizontal coordinate system and its code.

use crate::grid::GeoTags;

/// Whether it starts as in `PROJCS[`, unlike the `.prj` files of old ArcInfo.
pub fn is_wkt(text: &str) -> bool {
    split(text).is_some()
}

/// Makes `text`, without its vertical system, the coordinate system of `geo`.
pub fn apply(text: &str, geo: &mut GeoTags) {
    let horizontal = match split(text) {
        Some(("COMPD_CS" | "COMPOUNDCRS", parts)) => parts.get(1).copied().unwrap_or(text),
        _ => text,
    };
    geo.set_crs(horizontal.trim(), epsg(horizontal));
}

/// Returns the outermost element's EPSG code, and whether it is a projection.
fn epsg(text: &str) -> Option<(u16, bool)> {
    let (keyword, parts) = split(text)?;
    let is_projected = match keyword {
        "PROJCS" | "PROJCRS" => true,
        "GEOGCS" | "GEOGCRS" => false,
        _ => return None,
    };
    let code = parts.into_iter().filter_map(split).find_map(|(keyword, parts)| match parts[..] {
        ["\"EPSG\"", code, ..] if matches!(keyword, "AUTHORITY" | "ID") => Some(code),
        _ => None,
    });
    Some((code?.trim_matches('"').parse().ok()?, is_projected))
}

/// Splits the first `KEYWORD[part, part]` into its keyword and parts.
fn split(text: &str) -> Option<(&str, Vec<&str>)> {
    let (keyword, inside) = text.trim_start().split_once(['[', '('])?;
    if keyword.is_empty() || !keyword.chars().all(|c| c.is_ascii_alphabetic() || c == '_') {
        return None;
    }
    let mut parts = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    let mut is_quoted = false;
    for (at, byte) in inside.bytes().enumerate() {
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'[' | b'(' => depth += 1,
            b']' | b')' if depth > 0 => depth -= 1,
            b',' | b']' | b')' if depth == 0 => {
                parts.push(inside[start..at].trim());
                start = at + 1;
                if byte != b',' {
                    return Some((keyword, parts));
                }
            }
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_outermost_code_of_the_horizontal_part_counts() {
        let degrees = r#"GEOGCS["a ]",AUTHORITY["EPSG","4326"]]"#;
        let custom = format!(r#"PROJCS["b",{degrees},UNIT["metre",1,AUTHORITY["EPSG","9001"]]]"#);
        let utm = format!(r#"PROJCRS["c", {degrees}, ID["EPSG", 32612]]"#);
        let compound = format!(r#"COMPD_CS["d",{utm},VERT_CS["e"],AUTHORITY["EPSG","1"]]"#);
        for (text, code) in [(degrees, Some(4326)), (&custom, None), (&compound, Some(32612))] {
            let mut geo = GeoTags::default();
            apply(text, &mut geo);
            assert_eq!(geo.epsg(), code, "{text}");
            assert!(!geo.wkt.unwrap().contains("VERT_CS"));
        }
    }
}
