//! The figure: a plot of the whole grid with a title, axes and a legend.

mod frame;
mod geometry;
mod key;
mod marks;
mod plane;
mod plot;

use self::geometry::Geometry;
use self::key::Key;
use self::marks::Marks;
use self::plane::{Gatherer, Plane};
use super::draw::{Canvas, Rect, WHITE};
use super::legend::Legend;
use super::scale::{Extremes, Range, Scale};
use super::style::Meaning;
use super::{Heatmap, caption};
use crate::error::Result;
use crate::grid::{Kind, Wants};
use crate::output::{Destination, Finished, Scattered, Sink, Slab, Subject};

/// Few enough to share a palette of 256 with the text. 192 steps also split evenly into eighths.
const SHADES: usize = 193;

pub(crate) fn figure_sink<'a>(
    style: &Heatmap,
    destination: Destination<'a>,
    subject: &Subject,
) -> Result<Box<dyn Sink + 'a>> {
    let (mut wants, mut marks, mut gatherer) = (Wants::default(), None, None);
    if subject.extent.cells() > 0 {
        let geometry = Geometry::new(subject.extent, style.size, subject.kind == Kind::Points);
        marks = Marks::choose(style, subject.quantity, geometry);
        wants = Wants {
            values: !geometry.is_reduced(),
            anchors: marks == Some(Marks::Squares),
            blocks: geometry.is_reduced().then(|| geometry.block_size()),
            ..Wants::default()
        };
        gatherer = Some(Gatherer::new(geometry, style.reduce, subject.quantity.value_type()));
    }
    let figure = Figure { style: style.clone(), subject: subject.clone(), marks };
    Ok(Box::new(FigureSink { figure, wants, gatherer, destination }))
}

struct FigureSink<'a> {
    figure: Figure,
    wants: Wants,
    /// `None` for a grid without cells.
    gatherer: Option<Gatherer>,
    destination: Destination<'a>,
}

impl Sink for FigureSink<'_> {
    fn wants(&self) -> Wants {
        self.wants
    }

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()> {
        let Some(gatherer) = &mut self.gatherer else { return Ok(()) };
        if self.wants.values {
            gatherer.add_values(slab);
        } else if let Some(blocks) = slab.blocks {
            gatherer.add_blocks(blocks);
        }
        if self.figure.marks.is_some() {
            gatherer.add_marks(slab);
        }
        Ok(())
    }

    fn accept_scattered(&mut self, cells: &[Scattered]) -> Result<()> {
        if let Some(gatherer) = &mut self.gatherer {
            gatherer.add_scattered(cells);
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Finished> {
        let canvas = match self.gatherer {
            Some(gatherer) => self.figure.draw(&gatherer.finish()),
            None => self.figure.draw_empty(),
        };
        self.destination.write(&canvas.encode())?;
        self.destination.finish()
    }
}

struct Figure {
    style: Heatmap,
    subject: Subject,
    marks: Option<Marks>,
}

impl Figure {
    fn draw(&self, plane: &Plane) -> Canvas {
        let Self { style, subject, marks } = self;
        let geometry = plane.geometry;
        let reduce = geometry.is_reduced().then_some(style.reduce);
        let meaning = Meaning { quantity: subject.quantity, reduce };
        let extremes = Extremes::of(&plane.values);
        let range = match marks {
            Some(Marks::Squares) => Range::nominal(style, subject.quantity),
            _ => Range::fit(style, meaning, extremes, plane.sample()),
        };
        if style.bare {
            let scale = Scale::new(range, style.colormap, Scale::ALL_SHADES);
            let mut canvas = Canvas::new(geometry.size(), WHITE);
            plot::paint(&mut canvas, Rect::new([0.0; 2], geometry.size()), plane, &scale);
            return canvas;
        }

        let scale = Scale::new(range, style.colormap, SHADES);
        let mut key = Key::new(Legend::new(meaning, &scale, extremes), &scale);
        let mut facts = caption::facts(subject);
        let lone = plot::Lone::find(plane);
        match marks {
            Some(marks) => marks.explain(plane, &mut key, &mut facts),
            None => facts.push(resolution(geometry)),
        }
        facts.extend(lone.is_some().then(|| "lone pixels are enlarged".to_owned()));

        let (mut canvas, area) = frame::draw(subject, geometry, &facts, &key);
        match marks {
            Some(marks) => marks.draw(&mut canvas, area, plane, &scale, style.colormap),
            None => plot::paint(&mut canvas, area, plane, &scale),
        }
        if let Some(lone) = lone {
            lone.enlarge(&mut canvas, area, plane, &scale);
        }
        canvas
    }

    fn draw_empty(&self) -> Canvas {
        self.subject.notes.push("the heatmap is blank, as there are no cells to draw");
        match self.style.bare {
            true => Canvas::new([1.0; 2], self.style.colormap.nodata()),
            false => frame::empty(&self.subject),
        }
    }
}

/// How cells relate to pixels, in words.
fn resolution(Geometry { x, y, .. }: Geometry) -> String {
    let cells = match (x.block, y.block) {
        (1, 1) => "1 cell".to_owned(),
        (width, height) => caption::cells(width, height),
    };
    match (x.zoom, y.zoom) {
        (1, 1) => format!("{cells} to a pixel"),
        (width, height) => format!("{cells} to {width} × {height} pixels"),
    }
}
