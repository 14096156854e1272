//! What the viewer was started with, and what of that a page may change.

use crate::grid::{Edge, Length, Shape, Window};
use crate::heatmap::{ColorScale, Colormap, Heatmap, Reduce};
use crate::output::Quantity;
use crate::pipeline::{Backend, Sweep};

#[derive(Debug, Clone, Default)]
pub struct Setup {
    pub window: Window,
    /// In place of the window's own.
    pub radius: Option<Length>,
    pub is_squares: bool,
    pub style: Heatmap,
    pub backend: Backend,
    pub input_arguments: Vec<String>,
}

/// The page's choices that change a tile's values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Recipe {
    /// `None` for squares.
    pub window: Option<Window>,
    pub reduce: Reduce,
}

impl Recipe {
    pub fn quantity(self) -> Quantity {
        self.window.map_or(Quantity::Corners, Quantity::Counts)
    }
}

impl Setup {
    pub fn radius(&self) -> Length {
        self.radius.unwrap_or(self.window.length())
    }

    pub fn sweep(&self, recipe: Recipe) -> Sweep {
        let count = |window: Window| Sweep::count(window).radii([window.length()]);
        recipe.window.map_or_else(Sweep::squares, count).backend(self.backend)
    }

    /// The command that draws this recipe in this style, less its region and its output.
    pub fn command(&self, recipe: Recipe, style: &Heatmap) -> String {
        let window = recipe.window;
        let job = if window.is_some() { "count" } else { "squares" };
        let mut words = vec!["bitsweep".to_owned(), job.to_owned()];
        words.extend(self.input_arguments.iter().cloned());
        let mut flag = |is_given: bool, name: &str, value: &dyn ToString| {
            words.extend([name.to_owned(), value.to_string()].into_iter().filter(|_| is_given));
        };
        let window @ Window { shape, edge, .. } = window.unwrap_or_default();
        flag(window.length() != Length::cells(1), "--radius", &window.length());
        flag(shape != Shape::default(), "--shape", &shape);
        flag(edge != Edge::default(), "--edge", &edge);
        flag(style.reduce != Reduce::default(), "--reduce", &style.reduce);
        flag(style.colormap != Colormap::default(), "--colormap", &style.colormap);
        flag(style.scale != ColorScale::default(), "--scale", &style.scale);
        let range = style.range.map(|[low, high]| format!("{low}:{high}"));
        for (name, value) in
            [("--range", &range), ("--title", &style.title), ("--label", &style.label)]
        {
            flag(value.is_some(), name, &value.as_deref().unwrap_or_default());
        }
        for (is_given, name) in [
            (window.include_center, "--include-center"),
            (window.fraction, "--fraction"),
            (window.percent, "--percent"),
            (window.only_set, "--only-set"),
        ] {
            words.extend(is_given.then(|| name.to_owned()));
        }
        let quoter = shlex::Quoter::new().allow_nul(true);
        quoter.join(words.iter().map(String::as_str)).unwrap_or_default()
    }
}
