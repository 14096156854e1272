//! Puts a figure together from the planes of its layers.

use super::frame::{self, Frame};
use super::geometry::Geometry;
use super::legend_box::LegendBox;
use super::marks::Marks;
use super::plane::Plane;
use super::plot::{self, IsolatedBlocks};
use crate::heatmap::Heatmap;
use crate::heatmap::caption::{self, Captions};
use crate::heatmap::draw::{Canvas, Rect, WHITE};
use crate::heatmap::legend::Legend;
use crate::heatmap::scale::{Extremes, Range, Scale};
use crate::heatmap::style::Meaning;
use crate::output::Subject;

/// Few enough to share a palette of 256 with the text. 192 steps also split evenly into eighths.
const SHADES: usize = 193;

/// Longer names of inputs lose their middle.
const LONGEST_NAME: usize = 48;

pub struct Figure {
    pub style: Heatmap,
    pub layers: Vec<Subject>,
    pub marks: Option<Marks>,
}

impl Figure {
    /// `planes` has one for each layer, or none for a grid without cells.
    pub fn draw(&self, planes: &[Plane]) -> Canvas {
        let Self { style, layers, marks } = self;
        let Captions { title, name, facts, panels, mark } = Captions::new(style, layers);
        let mut facts = [vec![shortened(&name)], facts].concat();
        let Some(geometry) = planes.first().map(|plane| plane.geometry) else {
            return self.draw_empty(&title, facts);
        };

        let quantities = layers.iter().map(|layer| layer.quantity);
        let widest = quantities.max_by_key(|quantity| quantity.largest());
        let quantity = widest.unwrap_or(layers[0].quantity);
        let meaning = Meaning { quantity, reduce: geometry.is_reduced().then_some(style.reduce) };
        let extremes = planes.iter().map(|plane| Extremes::of(&plane.values));
        let extremes = extremes.fold(Extremes::NONE, Extremes::join);
        let range = match marks {
            Some(Marks::Squares) => Range::nominal(style, quantity),
            _ => Range::fit(
                style,
                meaning,
                extremes,
                planes.iter().flat_map(Plane::sample).collect(),
            ),
        };
        if style.bare {
            return self.draw_bare(planes, &Scale::new(style, range, Scale::ALL_SHADES));
        }

        let scale = Scale::new(style, range, SHADES);
        let mut key = LegendBox::new(Legend::new(style, meaning, &scale, extremes), &scale);
        match (marks, planes) {
            (Some(marks), [plane]) => facts.extend(marks.tallies(plane, mark)),
            (Some(_), _) => {}
            (None, _) => facts.push(resolution(geometry)),
        }
        if let Some(marks) = marks {
            marks.explain(&mut key, mark);
        }
        let lone: Vec<_> = planes.iter().map(IsolatedBlocks::find).collect();
        facts.extend(lone.iter().any(Option::is_some).then(|| "lone pixels are enlarged".into()));

        let ground = layers[0].ground();
        let frame = Frame {
            format: style.format,
            title: &title,
            facts: &facts,
            captions: &panels,
            geometry,
            ground: ground.as_ref(),
            key: &key,
        };
        let (mut canvas, areas) = frame.draw();
        for ((plane, lone), area) in planes.iter().zip(lone).zip(areas) {
            match (marks, lone) {
                (Some(marks), _) => marks.draw(&mut canvas, area, plane, &scale, style.colormap),
                (_, Some(lone)) => {
                    plot::paint(&mut canvas, area, geometry, &lone.enlarged(plane), &scale)
                }
                _ => plot::paint(&mut canvas, area, geometry, &plane.values, &scale),
            }
        }
        canvas
    }

    /// The plots alone, edge to edge.
    fn draw_bare(&self, planes: &[Plane], scale: &Scale) -> Canvas {
        let size @ [width, height] = planes[0].geometry.size();
        let [columns, rows] = frame::arrangement(planes.len(), size);
        let corner = |column: usize, row: usize| [column as f32 * width, row as f32 * height];
        let mut canvas = frame::blank(self.style.format, corner(columns, rows), WHITE);
        for (index, plane) in planes.iter().enumerate() {
            let area = Rect::new(corner(index % columns, index / columns), size);
            plot::paint(&mut canvas, area, plane.geometry, &plane.values, scale);
        }
        canvas
    }

    fn draw_empty(&self, title: &str, mut facts: Vec<String>) -> Canvas {
        self.layers[0].notes.push("the heatmap is blank, as there are no cells to draw");
        facts.push("nothing to draw".into());
        match self.style.bare {
            true => frame::blank(self.style.format, [1.0; 2], self.style.colormap.nodata()),
            false => frame::empty(self.style.format, title, &facts),
        }
    }
}

fn shortened(name: &str) -> String {
    let mut name: Vec<char> = name.chars().collect();
    if name.len() > LONGEST_NAME {
        name.splice(LONGEST_NAME / 2..=name.len() - LONGEST_NAME / 2, ['…']);
    }
    String::from_iter(name)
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
