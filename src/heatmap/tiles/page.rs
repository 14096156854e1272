//! The page that shows the tiles, and the descriptor by which other viewers find them.

use std::{fs, io};

use serde_json::json;

use super::folder::{DESCRIPTOR, PAGE, SIGNATURE, TILES, VALUES};
use super::layout::{Layout, RUN_TILES, SIDE};
use super::writer::Writer;
use crate::heatmap::caption::Captions;
use crate::heatmap::draw::{BLACK, ink_on};
use crate::heatmap::legend::Legend;
use crate::heatmap::scale::{Extremes, Scale};

const STYLE: &str = include_str!("viewer/style.css");
const BODY: &str = include_str!("viewer/body.html");
const SCRIPT: &str = concat!(
    include_str!("viewer/data.js"),
    include_str!("viewer/view.js"),
    include_str!("viewer/draw.js"),
    include_str!("viewer/input.js"),
);

/// `scales` has one for each depth.
pub fn write(writer: &Writer, scales: &[(Scale, Extremes)]) -> io::Result<()> {
    let Layout { width, height } = writer.layout;
    let descriptor = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
{SIGNATURE}
<Image xmlns="http://schemas.microsoft.com/deepzoom/2008" Format="png" Overlap="0" TileSize="{SIDE}">
  <Size Width="{width}" Height="{height}"/>
</Image>
"#
    );
    fs::write(writer.root.join(DESCRIPTOR), descriptor)?;

    // With no `<` in it, no name can end the script. The page shows names only as text.
    let settings = settings(writer, scales).to_string().replace('<', "\\u003c");
    let page = format!(
        r#"<!DOCTYPE html>
{SIGNATURE}
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Heatmap</title>
<style>
{STYLE}</style>
{BODY}<script>
"use strict";
const grid = {settings};
{SCRIPT}</script>
</html>
"#
    );
    fs::write(writer.root.join(PAGE), page)
}

fn settings(writer: &Writer, scales: &[(Scale, Extremes)]) -> serde_json::Value {
    let subject = &writer.subject;
    let positions = |steps: u16| (0..=steps).map(move |step| f64::from(step) / f64::from(steps));
    let levels = scales.iter().enumerate().map(|(depth, (scale, extremes))| {
        let legend = Legend::new(&writer.style, writer.meaning(depth), scale, *extremes);
        let shades = positions(64).map(|position| scale.along(position));
        json!({ "shades": legend.bar.as_ref().map(|_| Vec::from_iter(shades)), "legend": legend })
    });
    let cells = &scales[0].0;
    let is_light = positions(255).map(|position| u8::from(ink_on(cells.along(position)) == BLACK));
    let Captions { title, name, facts, .. } =
        Captions::new(&writer.style, std::slice::from_ref(subject));
    json!({
        "title": title,
        "name": name,
        "facts": facts,
        "size": [writer.layout.width, writer.layout.height],
        // As text, since a number in a script has only 53 bits.
        "origin": [subject.extent.x.to_string(), subject.extent.y.to_string()],
        "isYUpward": writer.is_y_upward(),
        "isWhole": writer.meaning(0).is_whole(),
        "largest": subject.quantity.largest(),
        "range": [cells.range.low, cells.range.high],
        "isLight": Vec::from_iter(is_light),
        "tileSide": SIDE,
        "runTiles": RUN_TILES,
        "tileFolder": TILES,
        "valueFolder": VALUES,
        "levels": Vec::from_iter(levels),
    })
}
