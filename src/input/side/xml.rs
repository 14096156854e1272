//! A small element tree for GDAL's XML files, on top of `quick-xml`.

use std::fmt::Display;
use std::io::{self, Read};
use std::str::FromStr;

use encoding_rs_io::DecodeReaderBytes;
use quick_xml::Reader;
use quick_xml::events::attributes::AttrError;
use quick_xml::events::{BytesStart, Event};

/// Far deeper than any real file. Walking or dropping a tree takes stack for each level.
const MAX_DEPTH: usize = 256;

pub fn read_text(reader: impl Read, max_bytes: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    DecodeReaderBytes::new(reader).take(max_bytes + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        let cause = format!("is longer than {}", crate::units::byte_size(max_bytes));
        return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// As in GDAL, lookups by name ignore letter case.
#[derive(Debug, Default)]
pub struct XmlElement {
    pub name: String,
    pub text: String,
    pub children: Vec<XmlElement>,
    attributes: Vec<(String, String)>,
    line: usize,
}

/// Returns the document's first element.
///
/// Like GDAL, it accepts what XML forbids: a bare `&`, a value without quotes, an undeclared
/// namespace prefix, and anything before or after that element.
pub fn parse(text: &str) -> Result<XmlElement, String> {
    let mut reader = Reader::from_str(text);
    let config = reader.config_mut();
    config.allow_dangling_amp = true;
    config.expand_empty_elements = true;
    config.check_end_names = false;
    let mut open: Vec<XmlElement> = Vec::new();
    let mut line = 1;
    loop {
        let start = reader.buffer_position() as usize;
        let damaged = |cause: &dyn Display| {
            let cause = cause.to_string().replace(char::is_control, " ");
            format!("its XML is damaged: line {line}: {cause}")
        };
        let mut add_text = |text: &str| open.last_mut().map(|element| element.text += text);
        match reader.read_event().map_err(|cause| damaged(&cause))? {
            Event::Text(text) => drop(add_text(&text)),
            Event::CData(text) => drop(add_text(&text)),
            Event::GeneralRef(name) => drop(add_text(&unescaped(&format!("&{};", &*name)))),
            Event::Start(_) if open.len() == MAX_DEPTH => {
                return Err(damaged(&"its elements are nested too deep"));
            }
            Event::Start(tag) => open.push(XmlElement::new(&tag, line).map_err(|it| damaged(&it))?),
            Event::End(tag) => {
                let Some(mut element) = open.pop_if(|open| open.is_named(tag.name().0)) else {
                    return Err(damaged(&"a tag closes an element that is not open"));
                };
                element.text = element.text.trim().to_owned();
                element.children.shrink_to_fit();
                match open.last_mut() {
                    Some(parent) => parent.children.push(element),
                    None => return Ok(element),
                }
            }
            Event::Eof => return Err(damaged(&"it ends before its first element does")),
            _ => {}
        }
        let consumed = &text.as_bytes()[start..reader.buffer_position() as usize];
        line += memchr::memchr_iter(b'\n', consumed).count();
    }
}

fn unescaped(text: &str) -> String {
    quick_xml::escape::unescape(text).unwrap_or(text.into()).into_owned()
}

impl XmlElement {
    fn new(tag: &BytesStart<'_>, line: usize) -> Result<Self, AttrError> {
        let mut attributes = Vec::new();
        for attribute in tag.html_attributes().with_checks(false) {
            let attribute = attribute?;
            attributes.push((attribute.key.0.to_owned(), unescaped(&attribute.value)));
        }
        Ok(Self { name: tag.name().0.to_owned(), attributes, line, ..Self::default() })
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub fn children_named(&self, name: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.is_named(name))
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.is_named(name))
    }

    pub fn descendant(&self, name: &str) -> Option<&Self> {
        self.child(name).or_else(|| self.children.iter().find_map(|child| child.descendant(name)))
    }

    /// The text of an attribute or a child element, since GDAL accepts either. `None` if blank.
    pub fn value(&self, name: &str) -> Option<&str> {
        let attribute = self.attributes.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        let text = attribute.map(|(_, value)| value).or_else(|| Some(&self.child(name)?.text));
        text.map(|text| text.trim()).filter(|text| !text.is_empty())
    }

    pub fn parsed<T>(
        &self,
        name: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, String> {
        let read = |text: &str| {
            let start: String = text.chars().take(40).collect();
            parse(text).ok_or_else(|| format!("{}: {name} cannot be {start:?}", self.place()))
        };
        self.value(name).map(read).transpose()
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>, String> {
        self.parsed(name, |text| text.parse().ok())
    }

    pub fn required<T: FromStr>(&self, name: &str) -> Result<T, String> {
        self.number(name)?.ok_or_else(|| format!("{}: {} has no {name}", self.place(), self.name))
    }

    /// Its line number, for messages.
    pub fn place(&self) -> String {
        format!("line {}", self.line)
    }
}
