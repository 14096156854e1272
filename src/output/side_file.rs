//! GDAL's `.aux.xml` side file, which holds the metadata that a format cannot.

use std::fmt::Write;
use std::iter::repeat;

use super::{Destination, Format};
use crate::error::Result;
use crate::grid::{Extent, GeoTags, ValueType, crs_definition};
use crate::input::{BOARD_ITEM, could_be_triples, own_side_files_of, side_files_of};
use crate::job::LayerInfo;
use crate::message::{Message, flag, flag_with, message};

/// Adds a side file if the output needs one. For a stream, warns of what is lost instead.
pub fn attach<'a>(
    mut destination: Destination<'a>,
    format: Format,
    layers: &[LayerInfo],
) -> Result<Destination<'a>> {
    let name = destination.name().to_owned();
    let layer = &layers[0];
    let note = |text: Message| layer.notes.push(text.at(&name));
    let mut elements = match layer.own_geo() {
        Some(geo) => position(&geo, format, |text| note(text.into())),
        None => String::new(),
    };
    // JSON's null reads as NaN.
    let is_nan = layer.value_type == ValueType::F32 || format == Format::Json;
    let nodata = (!format.is_tiff() && layers.iter().any(|layer| layer.has_nodata))
        .then(|| if is_nan { "nan".to_owned() } else { layer.value_type.nodata().to_string() });

    if !destination.is_file() {
        if !elements.is_empty() {
            let lost = if format.is_tiff() { "coordinate system" } else { "position" };
            note(message![
                format!("the input's {lost} needs a side file, so it is lost");
                "name a file with ", flag("o")
            ]);
        }
        if let Some(value) = nodata.filter(|_| !is_nan) {
            note(message![
                format!("a cell without data holds {value}, which {format} cannot declare");
                "read it back with ", flag_with("nodata", value)
            ]);
        }
        return Ok(destination);
    }

    for (value, band) in nodata.iter().flat_map(|value| repeat(value).zip(1..=layers.len())) {
        let value = format!("<NoDataValue>{value}</NoDataValue>");
        let _ = writeln!(elements, r#"  <PAMRasterBand band="{band}">{value}</PAMRasterBand>"#);
    }
    let Extent { width, height, .. } = layer.extent;
    // When read back, one column of digits could be mistaken for a drawing, and two or three
    // columns for points.
    let is_ambiguous = matches!(width, 1 | 2) || could_be_triples(width as u64, height as u64);
    if format.is_table() && is_ambiguous && layers.len() == 1 {
        let _ = writeln!(elements, r#"  <Metadata><MDI key="{BOARD_ITEM}">YES</MDI></Metadata>"#);
    }
    if !elements.is_empty() {
        destination
            .add_side_file("aux.xml", &format!("<PAMDataset>\n{elements}</PAMDataset>\n"))?;
    }
    let outdated = if format.is_image() { side_files_of } else { own_side_files_of };
    destination.outdate_side_files(outdated);
    Ok(destination)
}

/// Returns XML elements for the georeferencing that the format itself cannot hold.
fn position(geo: &GeoTags, format: Format, note: impl Fn(&str)) -> String {
    if geo.has_rpcs {
        note(
            "the input's RPCs or geolocation arrays are not carried over; warp it first, as with gdalwarp",
        );
    }
    let crs = crs_definition(geo).as_deref().map(escaped);
    if format.is_tiff() {
        let crs = crs.filter(|_| !geo.has_crs_keys());
        return crs.map(|crs| format!("  <SRS>{crs}</SRS>\n")).unwrap_or_default();
    }
    if crs.is_none() && geo.has_crs_keys() {
        note(
            "the input's GeoTIFF keys have no known translation, so only tif can carry its coordinate system",
        );
    }
    let mut elements = String::new();
    if let Some([x, a, b, y, c, d]) = geo.transform() {
        elements.extend(crs.map(|crs| format!("  <SRS>{crs}</SRS>\n")));
        let numbers = format!("{x:?}, {a:?}, {b:?}, {y:?}, {c:?}, {d:?}");
        let _ = writeln!(elements, "  <GeoTransform>{numbers}</GeoTransform>");
    } else if !geo.tie_points.is_empty() {
        let _ = writeln!(elements, r#"  <GCPList Projection="{}">"#, crs.unwrap_or_default());
        for [pixel, line, _, x, y, z] in geo.tie_points.as_chunks().0 {
            let (pixel, line) = (pixel + geo.half_cell(), line + geo.half_cell());
            let point = format!(r#"Pixel="{pixel}" Line="{line}" X="{x}" Y="{y}" Z="{z}""#);
            let _ = writeln!(elements, "    <GCP {point}/>");
        }
        elements.push_str("  </GCPList>\n");
    }
    elements
}

/// Escapes text for an XML element or attribute.
pub fn escaped(text: &str) -> String {
    quick_xml::escape::escape(text.replace(char::is_control, " ")).into_owned()
}
