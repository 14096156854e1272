//! The figure: a plot of the whole grid for each layer, with a title, axes and one legend.

mod axes;
mod compose;
mod frame;
mod geometry;
mod header;
mod legend_box;
mod marks;
mod plane;
mod plot;
mod scale_bar;
mod symbols;
#[cfg(test)]
mod tests;

use self::compose::Figure;
use self::geometry::Geometry;
use self::marks::Marks;
use self::plane::PlaneBuilder;
use super::draw::Canvas;
use super::{FigureFormat, Heatmap};
use crate::error::Result;
use crate::grid::{Kind, Wants};
use crate::output::{Destination, Finished, Scattered, Sink, Slab, Subject};

/// The most characters that a note lists.
const MOST_LISTED: usize = 12;

/// There is at least one layer. They differ only in their rule and their window.
pub(crate) fn figure_sink<'a>(
    style: &Heatmap,
    destination: Destination<'a>,
    layers: &[Subject],
) -> Result<Box<dyn Sink + 'a>> {
    Ok(Box::new(FigureSink::new(style, destination, layers)))
}

struct FigureSink<'a> {
    figure: Figure,
    wants: Wants,
    /// One for each layer, or none for a grid without cells.
    gatherers: Vec<PlaneBuilder>,
    destination: Destination<'a>,
}

impl<'a> FigureSink<'a> {
    fn new(style: &Heatmap, destination: Destination<'a>, layers: &[Subject]) -> Self {
        let Subject { extent, kind, .. } = layers[0];
        let (mut wants, mut marks, mut gatherers) = (Wants::default(), None, Vec::new());
        if extent.cells() > 0 {
            let geometry = Geometry::new(extent, style.size, layers.len(), kind == Kind::Points);
            marks = Marks::choose(style, layers, geometry);
            wants = Wants {
                values: !geometry.is_reduced(),
                anchors: marks == Some(Marks::Squares),
                blocks: geometry.is_reduced().then(|| geometry.block_size()),
                ..Wants::default()
            };
            let gatherer = |layer| PlaneBuilder::new(geometry, style.reduce, layer);
            gatherers = layers.iter().map(gatherer).collect();
        }
        let figure = Figure { style: style.clone(), layers: layers.to_vec(), marks };
        Self { figure, wants, gatherers, destination }
    }

    fn note_undrawable(&self, canvas: &Canvas) {
        let characters = canvas.undrawable();
        if characters.is_empty() {
            return;
        }
        let listed = String::from_iter(characters.iter().take(MOST_LISTED));
        let more = if characters.len() > MOST_LISTED { " and more" } else { "" };
        let outcome = match self.figure.style.format {
            FigureFormat::Png => "an SVG figure keeps such text for its viewer's fonts",
            FigureFormat::Svg => "the SVG leaves that to its viewer's fonts",
        };
        self.figure.layers[0].notes.push(format!(
            "{}: the figure's font cannot draw {listed:?}{more}; {outcome}",
            self.destination.name()
        ));
    }
}

impl Sink for FigureSink<'_> {
    fn wants(&self) -> Wants {
        self.wants
    }

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()> {
        let Some(gatherer) = self.gatherers.get_mut(slab.layer) else { return Ok(()) };
        if self.wants.values {
            gatherer.add_values(slab);
        } else if let Some(blocks) = slab.blocks {
            gatherer.add_blocks(blocks)?;
        }
        if self.figure.marks.is_some() {
            gatherer.add_marks(slab);
        }
        Ok(())
    }

    fn accept_scattered(&mut self, cells: &[Scattered]) -> Result<()> {
        self.gatherers.first_mut().map_or(Ok(()), |gatherer| gatherer.add_scattered(cells))
    }

    fn finish(mut self: Box<Self>) -> Result<Finished> {
        let planes =
            self.gatherers.drain(..).map(PlaneBuilder::finish).collect::<Result<Vec<_>>>()?;
        let canvas = self.figure.draw(&planes);
        self.note_undrawable(&canvas);
        self.destination.write(&canvas.encode())?;
        self.destination.finish()
    }
}
