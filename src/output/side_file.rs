//! The `.aux.xml` file in which GDAL looks for what a format has no place for.

use std::fmt::Write;

use super::{Destination, Format, Subject};
use crate::error::Result;
use crate::grid::{GeoTags, ValueType};
use crate::input::side_files_of;
use crate::message::{Message, flag, flag_with, message};

/// Gives an output the side file that it needs, and notes what it loses all the same.
pub fn attach<'a>(
    mut destination: Destination<'a>,
    format: Format,
    subject: &Subject,
) -> Result<Destination<'a>> {
    let name = destination.name().to_owned();
    let note = |remark: Message| subject.notes.push(remark.at(&name));
    let value_type = subject.value_type;
    // NaN and null speak for themselves.
    let has_marker = subject.has_nodata && value_type != ValueType::F32;
    let mut undeclared = (has_marker
        && !matches!(format, Format::Tif | Format::Cog | Format::Json))
    .then(|| value_type.nodata());

    if matches!(format, Format::Tif | Format::Cog | Format::Png | Format::Pgm | Format::Pbm) {
        let mut elements = String::new();
        if let Some(geo) = subject.own_geo() {
            elements = position(&geo, format, |remark| note(remark.into()));
        }
        if !elements.is_empty() && !destination.is_file() {
            let lost = if format.is_tiff() { "coordinate system" } else { "position" };
            note(message![
                format!("the input's {lost} needs a side file, so it is lost");
                "name a file with ", flag("o")
            ]);
        } else if !elements.is_empty() {
            if let Some(value) = undeclared.take() {
                let band = format!("<NoDataValue>{value}</NoDataValue>");
                let _ = writeln!(elements, r#"  <PAMRasterBand band="1">{band}</PAMRasterBand>"#);
            }
            destination
                .add_side_file("aux.xml", &format!("<PAMDataset>\n{elements}</PAMDataset>\n"))?;
        }
        let paths = destination.paths();
        destination.outdate_side_files(paths.iter().flat_map(|path| side_files_of(path)).collect());
    }
    if let Some(value) = undeclared {
        note(message![
            format!("a cell without data holds {value}, which {format} cannot declare");
            "read it back with ", flag_with("nodata", value)
        ]);
    }
    Ok(destination)
}

/// The elements for those parts of a position that the format itself cannot hold.
fn position(geo: &GeoTags, format: Format, note: impl Fn(&str)) -> String {
    if geo.has_rpcs {
        note(
            "the input's RPCs or geolocation arrays are not carried over; warp it first, as with gdalwarp",
        );
    }
    let wkt = geo.wkt.as_deref().map(escaped);
    if format.is_tiff() {
        let crs = wkt.filter(|_| !geo.has_crs_keys());
        return crs.map(|crs| format!("  <SRS>{crs}</SRS>\n")).unwrap_or_default();
    }
    let crs = wkt.or_else(|| geo.epsg().map(|code| format!("EPSG:{code}")));
    if crs.is_none() && geo.has_crs_keys() {
        note("the input's coordinate system has no EPSG code, so only tif can carry it");
    }
    let mut elements = String::new();
    if let Some([x, a, b, y, c, d]) = geo.transform() {
        elements.extend(crs.map(|crs| format!("  <SRS>{crs}</SRS>\n")));
        let _ = writeln!(
            elements,
            "  <GeoTransform>{x:?}, {a:?}, {b:?}, {y:?}, {c:?}, {d:?}</GeoTransform>"
        );
    } else if !geo.tie_points.is_empty() {
        let _ = writeln!(elements, r#"  <GCPList Projection="{}">"#, crs.unwrap_or_default());
        for [pixel, line, _, x, y, z] in geo.tie_points.as_chunks().0 {
            let (pixel, line) = (pixel + geo.half_cell(), line + geo.half_cell());
            let _ = writeln!(
                elements,
                r#"    <GCP Pixel="{pixel}" Line="{line}" X="{x}" Y="{y}" Z="{z}"/>"#
            );
        }
        elements.push_str("  </GCPList>\n");
    }
    elements
}

/// The text as it may stand in an XML element or attribute.
pub fn escaped(text: &str) -> String {
    quick_xml::escape::escape(text.replace(char::is_control, " ")).into_owned()
}
