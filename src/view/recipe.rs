//! What the viewer was started with, and what of that a page may change.

use crate::grid::{Edge, Shape, Window};
use crate::heatmap::{ColorScale, Colormap, Heatmap, Reduce};
use crate::output::Quantity;
use crate::pipeline::{Backend, Sweep};

#[derive(Debug, Clone, Default)]
pub struct Setup {
    pub window: Window,
    pub is_squares: bool,
    pub style: Heatmap,
    pub backend: Backend,
    pub input_arguments: Vec<String>,
}

/// The page's choices that change a tile's values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Recipe {
    /// The radius and the shape of the counts' window, or `None` for squares.
    pub window: Option<(usize, Shape)>,
    pub reduce: Reduce,
}

impl Setup {
    fn window_of(&self, recipe: Recipe) -> Option<Window> {
        recipe.window.map(|(radius, shape)| Window { radius, shape, ..self.window })
    }

    pub fn quantity(&self, recipe: Recipe) -> Quantity {
        self.window_of(recipe).map_or(Quantity::Corners, Quantity::Counts)
    }

    pub fn sweep(&self, recipe: Recipe) -> Sweep {
        self.window_of(recipe).map_or_else(Sweep::squares, Sweep::count).backend(self.backend)
    }

    /// The command that draws this recipe in this style, less its region and its output.
    pub fn command(&self, recipe: Recipe, style: &Heatmap) -> String {
        let window = self.window_of(recipe);
        let job = if window.is_some() { "count" } else { "squares" };
        let mut words = vec!["bitsweep".to_owned(), job.to_owned()];
        words.extend(self.input_arguments.iter().cloned());
        let mut flag = |is_given: bool, name: &str, value: &dyn ToString| {
            words.extend([name.to_owned(), value.to_string()].into_iter().filter(|_| is_given));
        };
        let Window { radius, shape, edge, include_center, fraction, .. } =
            window.unwrap_or_default();
        flag(radius != 1, "--radius", &radius);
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
        words.extend(include_center.then(|| "--include-center".to_owned()));
        words.extend(fraction.then(|| "--fraction".to_owned()));
        let quoter = shlex::Quoter::new().allow_nul(true);
        quoter.join(words.iter().map(String::as_str)).unwrap_or_default()
    }
}
