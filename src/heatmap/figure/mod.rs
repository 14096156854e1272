//! The figure: a plot of the whole grid for each layer, with a title, axes and one legend.

mod axes;
mod compose;
mod frame;
mod geometry;
mod header;
mod legend_box;
mod marks;
mod plot;
mod scale_bar;
mod symbols;
#[cfg(test)]
mod tests;

use self::geometry::Geometry;
use self::marks::Marks;
use self::plot::Plot;
use super::draw::Canvas;
use super::{FigureFormat, Heatmap};
use crate::error::Result;
use crate::grid::{Kind, Requested};
use crate::job::LayerInfo;
use crate::output::{Destination, Finished, PointResult, ResultBand, Sink};

/// The maximum number of undrawable characters that a note lists.
const MAX_LISTED: usize = 12;

/// `layers` must not be empty, and may differ only in their rule and their window.
pub(crate) fn figure_sink<'a>(
    style: &Heatmap,
    destination: Destination<'a>,
    layers: &[LayerInfo],
) -> Result<Box<dyn Sink + 'a>> {
    let LayerInfo { extent, kind, .. } = layers[0];
    let mut marks = None;
    let mut requested = Requested::default();
    let mut plots = Vec::new();
    if extent.cells() > 0 {
        let geometry = Geometry::new(extent, style.size, layers.len(), kind == Kind::Points);
        marks = Marks::choose(style, layers, geometry);
        requested.values = !geometry.is_reduced();
        requested.anchors = marks == Some(Marks::Squares);
        requested.blocks = geometry.is_reduced().then(|| geometry.block_size());
        plots.extend(layers.iter().map(|layer| Plot::new(geometry, style.reduce, layer)));
    }
    let layers = layers.to_vec();
    Ok(Box::new(Figure { style: style.clone(), layers, marks, requested, plots, destination }))
}

struct Figure<'a> {
    style: Heatmap,
    layers: Vec<LayerInfo>,
    marks: Option<Marks>,
    requested: Requested,
    /// One for each layer, or none for a grid without cells.
    plots: Vec<Plot>,
    destination: Destination<'a>,
}

impl Figure<'_> {
    fn note_undrawable(&self, canvas: &Canvas) {
        let characters = &canvas.undrawable;
        if characters.is_empty() {
            return;
        }
        let listed = String::from_iter(characters.iter().take(MAX_LISTED));
        let more = if characters.len() > MAX_LISTED { " and more" } else { "" };
        let outcome = match self.style.format {
            FigureFormat::Png => "an SVG figure keeps such text for its viewer's fonts",
            FigureFormat::Svg => "the SVG leaves that to its viewer's fonts",
        };
        self.layers[0].notes.push(format!(
            "{}: the figure's font cannot draw {listed:?}{more}; {outcome}",
            self.destination.name()
        ));
    }
}

impl Sink for Figure<'_> {
    fn requested(&self) -> Requested {
        self.requested
    }

    fn is_picture(&self) -> bool {
        true
    }

    fn accept(&mut self, band: &ResultBand<'_>) -> Result<()> {
        let Some(plot) = self.plots.get_mut(band.layer) else { return Ok(()) };
        plot.add_band(band, self.marks.is_some())
    }

    fn accept_points(&mut self, cells: &[PointResult]) -> Result<()> {
        self.plots.first_mut().map_or(Ok(()), |plot| plot.add_points(cells))
    }

    fn finish(mut self: Box<Self>) -> Result<Finished> {
        self.plots.iter_mut().try_for_each(Plot::finish)?;
        let canvas = self.draw();
        self.note_undrawable(&canvas);
        self.destination.write(&canvas.encode())?;
        self.destination.finish()
    }
}
