//! What bitsweep needs of well-known text (WKT), besides its projection. `proj4wkt` parses it.

use proj4wkt::Builder;
use proj4wkt::parser::{Attribute, Processor, parse};

/// Far more than any real system has. The parser takes stack for each level.
const MAX_ELEMENTS: usize = 300;

/// An element, such as `PROJCS[…]`.
#[derive(Debug, Default)]
pub struct Wkt {
    keyword: String,
    /// The element, written out again.
    pub text: String,
    /// Its strings, without their quotes, and its numbers.
    values: Vec<String>,
    children: Vec<Wkt>,
}

struct TreeBuilder;

impl<'a> Processor<'a> for TreeBuilder {
    type Err = <Builder as Processor<'a>>::Err;
    type Output = Wkt;

    fn process<I>(&self, keyword: &'a str, _depth: usize, attributes: I) -> Result<Wkt, Self::Err>
    where
        I: Iterator<Item = Attribute<'a, Wkt>>,
    {
        let mut element = Wkt { keyword: keyword.to_ascii_uppercase(), ..Wkt::default() };
        let mut parts = Vec::new();
        for attribute in attributes {
            match attribute {
                Attribute::Quoted(text) => {
                    parts.push(format!("\"{text}\""));
                    element.values.push(text.to_owned());
                }
                Attribute::Number(text) | Attribute::Label(text) => {
                    parts.push(text.to_owned());
                    element.values.push(text.to_owned());
                }
                Attribute::Keyword(_, child) => {
                    parts.push(child.text.clone());
                    element.children.push(child);
                }
            }
        }
        element.text = format!("{keyword}[{}]", parts.join(","));
        Ok(element)
    }
}

impl Wkt {
    /// Returns the horizontal coordinate system, or `None` if the text is not WKT.
    pub fn horizontal(text: &str) -> Option<Self> {
        if text.matches(['[', '(']).count() > MAX_ELEMENTS {
            return None;
        }
        // ArcGIS writes a vertical system after the horizontal one, with nothing around both.
        let list: Self =
            parse(&format!("LIST[{}]", text.trim_end_matches('\0')), &TreeBuilder).ok()?;
        let mut element = list.children.into_iter().next()?;
        while matches!(&element.keyword[..], "COMPD_CS" | "COMPOUNDCRS" | "BOUNDCRS" | "SOURCECRS")
        {
            element = element.children.into_iter().next()?;
        }
        Some(element)
    }

    pub fn name(&self) -> &str {
        self.values.first().map_or("", String::as_str)
    }

    pub fn is_geographic(&self) -> bool {
        self.keyword.starts_with("GEO")
    }

    /// Whether it is a flat grid with no place on the Earth, such as a building's.
    pub fn is_local(&self) -> bool {
        matches!(&self.keyword[..], "LOCAL_CS" | "ENGCRS")
    }

    pub fn epsg(&self) -> Option<u16> {
        self.children.iter().find_map(|child| match (&child.keyword[..], &child.values[..]) {
            ("AUTHORITY" | "ID", [authority, code, ..]) if authority == "EPSG" => code.parse().ok(),
            _ => None,
        })
    }

    /// Returns the unit of its axes, in metres or radians.
    pub fn unit(&self) -> Option<f64> {
        self.children.iter().find_map(|child| match &child.keyword[..] {
            "UNIT" | "LENGTHUNIT" | "ANGLEUNIT" => child.values.get(1)?.parse().ok(),
            "AXIS" => child.unit(),
            _ => None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_outermost_code_and_unit_of_the_horizontal_part_count() {
        let degrees = r#"GEOGCS["a ]",UNIT["degree",0.017],AUTHORITY["EPSG","4326"]]"#;
        let custom = format!(r#"PROJCS["b",{degrees},UNIT["metre",1,AUTHORITY["EPSG","9001"]]]"#);
        let utm = format!(
            r#"PROJCRS["c", {degrees}, AXIS["x",east,LENGTHUNIT["foot",0.3]], ID["EPSG", 32612]]"#
        );
        let compound = format!(r#"COMPD_CS["d",{utm},VERT_CS["e"],AUTHORITY["EPSG","1"]]"#);
        let esri = format!(r#"{custom},VERTCS["f",UNIT["foot",0.3]]"#);
        for (text, code, unit) in [
            (degrees, Some(4326), 0.017),
            (&custom, None, 1.0),
            (&compound, Some(32612), 0.3),
            (&esri, None, 1.0),
        ] {
            let wkt = Wkt::horizontal(text).unwrap();
            assert_eq!((wkt.epsg(), wkt.unit()), (code, Some(unit)), "{text}");
            assert!(!wkt.text.contains("VERT"));
        }
        assert!(Wkt::horizontal(&"A[".repeat(100_000)).is_none());
        assert!(Wkt::horizontal("Projection UTM\nZone 12").is_none());
    }
}
