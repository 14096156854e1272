//! Assembles a figure from the plots of its layers.

use super::Figure;
use super::frame::{self, FigureFrame};
use super::geometry::Geometry;
use super::legend_box::LegendBox;
use super::marks::{Marks, draw_cells, draw_squares};
use super::plot::Plot;
use crate::heatmap::caption::{self, Captions};
use crate::heatmap::draw::{Canvas, Rect, WHITE};
use crate::heatmap::legend::Legend;
use crate::heatmap::scale::{ColourRange, Extremes, Scale};
use crate::heatmap::style::PixelMeaning;
use crate::heatmap::{FigureFormat, sparse};

/// Few enough to share a palette of 256 with the text. 192 steps also split evenly into eighths.
const SHADES: usize = 193;

/// A longer input name is shortened with an ellipsis.
const MAX_NAME_CHARS: usize = 48;

impl Figure<'_> {
    pub(super) fn draw(&mut self) -> Canvas {
        let Self { style, layers, marks, plots, .. } = self;
        let Captions { title, subtitle, name, facts, panels, mark } = Captions::new(style, layers);
        let mut facts = [vec![shortened(&name)], facts].concat();
        let Some(geometry) = plots.first().map(|plot| plot.geometry) else {
            layers[0].notes.push("the heatmap is blank, as there are no cells to draw");
            facts.push("nothing to draw".into());
            return match style.bare {
                true => Canvas::new(style.format, [1.0; 2], style.colormap.nodata()),
                false => frame::empty(style.format, &title, &facts),
            };
        };

        let quantities = layers.iter().map(|layer| layer.quantity);
        let widest = quantities.max_by_key(|quantity| quantity.largest);
        let quantity = widest.unwrap_or(layers[0].quantity);
        let meaning =
            PixelMeaning { quantity, reduce: geometry.is_reduced().then_some(style.reduce) };
        let extremes = plots.iter().map(|plot| Extremes::of(&plot.values));
        let extremes = extremes.fold(Extremes::NONE, Extremes::join);
        let sample = || plots.iter().flat_map(Plot::sample).collect();
        let range = match marks {
            Some(Marks::Squares) => ColourRange::nominal(style, quantity),
            _ => ColourRange::fit(style, meaning, extremes, sample()),
        };
        if style.bare {
            return draw_bare(style.format, plots, &Scale::new(style, range));
        }

        let mut scale = Scale::with_shades(style, range, SHADES);
        if let Some(Marks::Openings(_)) = marks {
            scale = scale.paled();
        }
        let mut legend = LegendBox::new(Legend::new(style, meaning, &scale, extremes), &scale);
        match marks {
            Some(marks) => {
                if let [plot] = &plots[..] {
                    facts.extend(marks.tallies(plot, mark));
                }
                marks.add_to_legend(&mut legend, mark);
            }
            None => facts.push(resolution(geometry)),
        }
        // All panels get the same dots, so that they can be compared.
        if let Some(radius @ 1..) = plots.iter().map(Plot::dot_radius).min() {
            let enlarged =
                Vec::from_iter(plots.iter_mut().map(|plot| plot.enlarge_nonzero(radius)));
            facts.extend(enlarged.contains(&true).then(|| sparse::REMARK.into()));
        }
        let facts = subtitle.map_or(facts, |subtitle| vec![subtitle]);

        let ground = layers[0].ground();
        let frame = FigureFrame {
            format: style.format,
            title: &title,
            facts: &facts,
            captions: &panels,
            geometry,
            ground: ground.as_ref(),
            legend: &legend,
        };
        let (mut canvas, areas) = frame.draw();
        for (plot, area) in plots.iter().zip(areas) {
            match *marks {
                Some(Marks::Squares) => draw_squares(&mut canvas, area, plot, &scale),
                Some(marks) => draw_cells(&mut canvas, area, plot, &scale, marks),
                None => plot.paint(&mut canvas, area, &scale),
            }
        }
        canvas
    }
}

/// The plots alone, edge to edge.
fn draw_bare(format: FigureFormat, plots: &[Plot], scale: &Scale) -> Canvas {
    let size @ [width, height] = plots[0].geometry.size();
    let [columns, rows] = frame::arrangement(plots.len(), size);
    let corner = |column: usize, row: usize| [column as f32 * width, row as f32 * height];
    let mut canvas = Canvas::new(format, corner(columns, rows), WHITE);
    for (index, plot) in plots.iter().enumerate() {
        plot.paint(&mut canvas, Rect::new(corner(index % columns, index / columns), size), scale);
    }
    canvas
}

fn shortened(name: &str) -> String {
    let mut name: Vec<char> = name.chars().collect();
    if name.len() > MAX_NAME_CHARS {
        name.splice(MAX_NAME_CHARS / 2..=name.len() - MAX_NAME_CHARS / 2, ['…']);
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
