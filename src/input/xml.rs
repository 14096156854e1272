//! The little that GDAL's XML files need, on top of `roxmltree`.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytes;
use roxmltree::{Document, Node};

/// A whole text file of at most `most` bytes.
pub fn read_text(reader: impl Read, most: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    DecodeReaderBytes::new(reader).take(most + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > most {
        let cause = format!("is longer than {}", crate::units::byte_size(most));
        return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn parse(text: &str) -> Result<Document<'_>, String> {
    Document::parse(text.trim_end_matches('\0')).map_err(|cause| {
        format!("its XML is damaged: {}", cause.to_string().replace(char::is_control, " "))
    })
}

/// Like GDAL, it ignores letter case.
pub fn is_named(node: Node<'_, '_>, name: &str) -> bool {
    node.tag_name().name().eq_ignore_ascii_case(name)
}

pub fn children<'a, 'i>(node: Node<'a, 'i>, name: &str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |&child| is_named(child, name))
}

pub fn child<'a, 'i>(node: Node<'a, 'i>, name: &str) -> Option<Node<'a, 'i>> {
    children(node, name).next()
}

/// The text of an attribute or a child element, unless it is blank. GDAL takes either.
pub fn value<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    let attribute = node.attributes().find(|found| found.name().eq_ignore_ascii_case(name));
    let text = attribute.map(|found| found.value()).or_else(|| child(node, name)?.text());
    text.map(str::trim).filter(|text| !text.is_empty())
}

/// [`value`] as `parse` reads it, or what is wrong with it.
pub fn parsed<T>(
    node: Node<'_, '_>,
    name: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, String> {
    let read = |text: &str| {
        let start: String = text.chars().take(40).collect();
        parse(text).ok_or_else(|| format!("{}: {name} cannot be {start:?}", line(node)))
    };
    value(node, name).map(read).transpose()
}

pub fn number<T: std::str::FromStr>(node: Node<'_, '_>, name: &str) -> Result<Option<T>, String> {
    parsed(node, name, |text| text.parse().ok())
}

pub fn required<T: std::str::FromStr>(node: Node<'_, '_>, name: &str) -> Result<T, String> {
    let element = node.tag_name().name();
    number(node, name)?.ok_or_else(|| format!("{}: {element} has no {name}", line(node)))
}

/// Where an element starts, for messages. It counts from the top, so keep it off the usual path.
pub fn line(node: Node<'_, '_>) -> String {
    format!("line {}", node.document().text_pos_at(node.range().start).row)
}
