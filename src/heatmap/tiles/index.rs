//! The folder's page, and the descriptor by which other viewers find the tiles.

use std::{fs, io};

use serde_json::json;

use super::folder::{DESCRIPTOR, PAGE, SIGNATURE, TILES, VALUES};
use super::writer::{RUN_TILES, TileWriter};
use crate::heatmap::page::{self, About, Level};
use crate::heatmap::pyramid::{Pyramid, SIDE};
use crate::heatmap::scale::{Extremes, Scale};

/// `scales` has one for each depth.
pub fn write(writer: &TileWriter, scales: &[(Scale, Extremes)]) -> io::Result<()> {
    let TileWriter { style, subject, pyramid: Pyramid { width, height, .. }, .. } = writer;
    let descriptor = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
{SIGNATURE}
<Image xmlns="http://schemas.microsoft.com/deepzoom/2008" Format="png" Overlap="0" TileSize="{SIDE}">
  <Size Width="{width}" Height="{height}"/>
</Image>
"#
    );
    fs::write(writer.root.join(DESCRIPTOR), descriptor)?;

    let levels = scales.iter().enumerate().map(|(depth, (scale, extremes))| {
        Level::new(style, writer.meaning(depth), scale, *extremes)
    });
    let folder = json!({
        "runTiles": RUN_TILES,
        "tileFolder": TILES,
        "valueFolder": VALUES,
        "levels": Vec::from_iter(levels),
    });
    let source = page::Source {
        settings: folder,
        head: SIGNATURE,
        controls: "",
        script: include_str!("source.js"),
    };
    fs::write(writer.root.join(PAGE), page::html(&About::new(style, subject), &source))
}
