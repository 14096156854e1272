//! Figures of several layers, of classes and of maps, read back from their SVG.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;
use crate::grid::{BitRows, Extent, GeoTags, Shape, Values, Window};
use crate::heatmap::Colormap;
use crate::input::InputInfo;

const SIDE: usize = 300;

fn layer(rule: &str, radius: u32) -> LayerInfo {
    layer_of(rule, Window::new(radius).unwrap().shape(Shape::Disc).fraction(true))
}

fn layer_of(rule: &str, window: Window) -> LayerInfo {
    let extent = Extent::new(0, 0, SIDE as u64, SIDE as u64);
    let plain = LayerInfo::example(crate::Sweep::count(window), extent);
    LayerInfo { name: "maps/cover.tif".into(), rule: Some((rule.to_owned(), false)), ..plain }
}

/// A layer of a map with this affine transform and these GeoTIFF keys.
fn map_layer([x, a, b, y, c, d]: [f64; 6], keys: &[[u16; 2]]) -> LayerInfo {
    let entries = keys.iter().flat_map(|&[legend, value]| [legend, 0, 1, value]);
    let keys = [1, 1, 0, keys.len() as u16].into_iter().chain(entries).collect();
    let transformation = vec![a, b, 0.0, x, c, d, 0.0, y, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0];
    let extent = Extent::new(0, 0, SIDE as u64, SIDE as u64);
    let map = InputInfo {
        geo: Some(GeoTags { keys, transformation, ..GeoTags::default() }),
        set_rules: vec!["41".to_owned()],
        ..InputInfo::new("maps/cover.tif", Kind::Board, extent)
    };
    let sweep = crate::Sweep::count(Window::new(13).unwrap().shape(Shape::Disc).fraction(true));
    sweep.job.resolve(&map, extent, extent.height, None).unwrap().layers.remove(0)
}

struct SvgFigure(String);

impl SvgFigure {
    /// Draws each layer filled with its entry in `values`.
    fn new(layers: &[LayerInfo], values: &[f32]) -> Self {
        Self::styled(Heatmap::new(), layers, values)
    }

    fn styled(style: Heatmap, layers: &[LayerInfo], values: &[f32]) -> Self {
        let mut svg = Vec::new();
        let cells = BitRows::new(SIDE, SIDE / 2, 0);
        let style = style.format(FigureFormat::Svg).colormap(Colormap::Grey);
        let style = style.size(SIDE as u32).unwrap();
        let mut sink =
            figure_sink(&style, Destination::writer(&mut svg, "figure"), layers).unwrap();
        for top in [0, SIDE as u64 / 2] {
            for (layer, &value) in values.iter().enumerate() {
                let values = Values::F32(&vec![value; SIDE * SIDE / 2]);
                let cells = cells.view();
                let band = ResultBand { top, layer, cells, values, anchors: None, blocks: None };
                sink.accept(&band).unwrap();
            }
        }
        Finished::commit(vec![sink.finish().unwrap()]).unwrap();
        Self(String::from_utf8(svg).unwrap())
    }

    fn elements(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.lines().filter(move |line| line[1..].starts_with(name))
    }

    fn words(&self) -> String {
        let texts = self.elements("text").map(|line| line.split(['<', '>']).nth(2).unwrap());
        Vec::from_iter(texts).join("|").replace("&lt;", "<")
    }

    /// The left edge and the shade of each plot.
    fn plots(&self) -> Vec<(f32, u8)> {
        let plots = self.elements("image").filter(|line| number(line, "width") == SIDE as f32);
        let plot = |line: &str| {
            let png = BASE64_STANDARD.decode(line.split([',', '"']).nth_back(1).unwrap()).unwrap();
            (number(line, "x"), image::load_from_memory(&png).unwrap().into_rgb8()[(9, 9)][0])
        };
        plots.map(plot).collect()
    }

    /// How far from the first plot's left edge a text lies.
    fn offset_of(&self, text: &str) -> f32 {
        let line = self.elements("text").find(|line| line.contains(&format!(">{text}<")));
        number(line.expect(text), "x") - self.plots()[0].0
    }
}

fn number(element: &str, attribute: &str) -> f32 {
    let (_, rest) = element.split_once(&format!(" {attribute}=\"")).unwrap();
    rest.split('"').next().unwrap().parse().unwrap()
}

#[test]
fn layers_are_panels_on_one_scale() {
    let layers = [3, 6, 13, 40, 121].map(|radius| layer("41,42", radius));
    let figure = SvgFigure::new(&layers, &[0.25, 0.375, 0.5, 0.625, 0.75]);
    let (lefts, shades): (Vec<_>, Vec<_>) = figure.plots().into_iter().unzip();
    assert_eq!(shades, [0, 64, 128, 191, 255]);
    assert!(lefts[..3].is_sorted_by(|a, b| a + (SIDE as f32) < *b) && lefts[3..] == lefts[..2]);
    let words = figure.words();
    assert!(words.starts_with("Fraction of cells with value 41, 42|cover.tif"), "{words}");
    for once in ["|disc of radius 3|", "|disc of radius 121|", "|fraction set", "|row|"] {
        assert_eq!(words.matches(once).count(), 1, "{once} in {words}");
    }
}

#[test]
fn a_subtitle_can_go_and_classes_take_names_and_colours() {
    let classes = Heatmap::new().title("Forest").breaks(&[0.5]).unwrap();
    let style = classes.class_names(&["open", "closed"]).unwrap();
    let style = style.class_colors(&["wheat", "#1b7837"]).unwrap();
    for (subtitle, start) in [("", "Forest|0|"), ("in 2011", "Forest|in 2011|0|")] {
        let figure =
            SvgFigure::styled(style.clone().subtitle(subtitle), &[layer("41", 3)], &[0.75]);
        let words = figure.words();
        assert!(words.starts_with(start) && words.contains("|closed|open"), "{words}");
        assert_eq!(figure.plots()[0].1, 0x1b);
        assert!(figure.0.contains("#f5deb3"));
    }
    let errors = [
        Heatmap::new().class_names(&["a"]),
        style.clone().class_colors(&["red"]),
        style.class_colors(&["red", "#0000"]),
    ];
    for (error, cause) in
        errors.into_iter().zip(["needs", "make 2 classes", "not an opaque colour"])
    {
        assert!(error.unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn a_caption_says_only_what_sets_its_layer_apart() {
    let words = SvgFigure::new(&[layer("11", 3), layer("dark", 3)], &[0.0, 1.0]).words();
    assert!(words.starts_with("Fraction of set cells in a disc of radius 3|"), "{words}");
    assert!(words.contains("|cells with value 11|") && words.contains("|dark cells|"), "{words}");
}

#[test]
fn a_title_describes_each_kind_of_rule() {
    for (rule, is_inverted, words) in [
        ("-5--1,41-43,1e-3", false, "cells with value -5–-1, 41–43, 1e-3"),
        (">=1,<100", true, "cells without value ≥1, <100"),
        ("#00ff00", false, "cells with colour #00ff00"),
        ("light", true, "cells that are not light"),
    ] {
        let layer = LayerInfo { rule: Some((rule.into(), is_inverted)), ..layer(rule, 3) };
        let found = SvgFigure::new(&[layer], &[0.5]).words().replace('|', " ");
        let title = format!("Fraction of {words} in a disc of radius 3");
        assert!(found.starts_with(&title), "{found}");
    }
}

#[test]
fn percentages_at_set_cells_are_named_so() {
    let window = Window::default().percent(true).only_set(true);
    let layer = layer_of("41", window);
    let layers = [layer.clone(), layer];
    let words = SvgFigure::new(&layers, &[50.0, f32::NAN]).words().replace('|', " ");
    assert!(words.starts_with("Percentage of cells with value 41"), "{words}");
    for phrase in ["at set cells only", "percentage set", "not set"] {
        assert!(words.contains(phrase), "{words}");
    }
}

#[test]
fn classes_have_a_name_and_a_colour_each() {
    let layers = [1, 2, 3].map(|radius| layer("1", radius));
    let figure =
        SvgFigure::styled(Heatmap::new().breaks(&[0.1, 0.4]).unwrap(), &layers, &[0.09, 0.1, 0.9]);
    assert_eq!(Vec::from_iter(figure.plots().iter().map(|plot| plot.1)), [0, 128, 255]);
    assert!(figure.words().ends_with("|≥ 0.4|0.1 to < 0.4|< 0.1"), "{}", figure.words());
}

#[test]
fn a_projected_region_has_axes_and_a_scale_bar_in_metres() {
    let map =
        map_layer([500_000.0, 30.0, 0.0, 4_100_000.0, 0.0, -30.0], &[[1024, 1], [3072, 32610]]);
    let region = LayerInfo { extent: Extent { x: 100, y: 50, ..map.extent }, ..map };
    let figure = SvgFigure::new(&[region], &[0.5]);
    let words = figure.words();
    let title = "Fraction of cells with value 41 in a disc of radius 13 (390 m)";
    assert!(words.replace('|', " ").starts_with(title), "{words}");
    assert!(words.contains("|505,000|510,000|easting (m)|4,090,000|"), "{words}");
    assert!((figure.offset_of("505,000") - 2000.0 / 30.0).abs() < 0.01);
    let is_bar = |rect: &str| [number(rect, "width"), number(rect, "height")] == [67.0, 7.0];
    assert!(words.contains("|2 km|") && figure.elements("rect").any(is_bar));
}

#[test]
fn degrees_have_hemispheres_and_a_scale_bar_for_one_parallel() {
    let map = map_layer([-1.5, 0.01, 0.0, 61.5, 0.0, -0.01], &[[1024, 2]]);
    let figure = SvgFigure::new(&[map], &[0.5]);
    let words = figure.words();
    assert!(words.contains("|1° W|0°|1° E|longitude|58.5° N|59.0° N|"), "{words}");
    assert!(words.contains("|61.5° N|latitude|"), "{words}");
    assert_eq!(figure.offset_of("0°"), 150.0);
    // A degree of longitude is 55.8 km at 60°.
    let is_bar = |rect: &str| [number(rect, "width"), number(rect, "height")] == [36.0, 7.0];
    assert!(words.contains("|20 km at 60° N|") && figure.elements("rect").any(is_bar), "{words}");
}

#[test]
fn a_rotated_or_invalid_map_has_axes_in_cells() {
    for (transform, has_bar) in [
        ([0.0, 30.0, 40.0, 0.0, 40.0, -30.0], true),
        ([f64::NAN, 1.0, 0.0, 0.0, 0.0, -1.0], false),
        ([0.0, 1e308, 0.0, 1e300, 0.0, -1.0], false),
    ] {
        let words = SvgFigure::new(&[map_layer(transform, &[[3076, 9001]])], &[0.5]).words();
        assert!(words.contains("|column|") && words.contains("|2 km|") == has_bar, "{words}");
    }
}
