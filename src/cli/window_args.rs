//! The flags that say which cells are counted, and what is made of their count.

use bitsweep::{Edge, Input, Length, Rule, Shape, Sweep, Window};

use super::Failure;
use super::parse::word;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Window")]
pub struct FootprintArgs {
    /// How far the window reaches: 0 to 1000 cells, or on a map a length such as 250m or 1.5km; count takes a list
    #[arg(
        long,
        value_name = "R",
        default_value = "1",
        value_delimiter = ',',
        allow_negative_numbers = true
    )]
    radius: Vec<Length>,
    /// The window's shape
    #[arg(long, default_value_t, value_parser = word(Shape::ALL, Shape::name))]
    shape: Shape,
    /// Count the cell itself too
    #[arg(long)]
    include_center: bool,
    /// What lies beyond the board, as in scipy.ndimage; wrap-x wraps only left and right [default: zero; a filter takes an RLE's own plane]
    #[arg(long, value_name = "RULE", value_parser = word(Edge::ALL, Edge::name))]
    edge: Option<Edge>,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Window")]
pub struct WindowArgs {
    #[command(flatten)]
    pub footprint: FootprintArgs,
    /// Give set cells over the window's valid cells, as f32
    #[arg(long)]
    fraction: bool,
    /// Give that fraction as a whole percentage, in one byte; no data is 255
    #[arg(long, conflicts_with = "fraction")]
    percent: bool,
    /// Give results for set cells alone; every other cell has no data in them
    #[arg(long)]
    only_set: bool,
}

#[derive(Debug, clap::Args)]
pub struct CountArgs {
    #[command(flatten)]
    pub window: WindowArgs,
    /// Sort the results into classes, for the summary's table and the pictures' colours
    #[arg(long, value_name = "LIMITS", value_delimiter = ',', help_heading = "Results")]
    pub breaks: Vec<f64>,
}

#[derive(Debug, clap::Args)]
pub struct FilterArgs {
    /// When a cell is set: '>=5', 2,3, '>=40%', B3/S23, dilate, erode, open, close or majority; may be given several times [default: an RLE input's own]
    #[arg(long, value_name = "RULE", help_heading = "Rules")]
    rule: Vec<Rule>,
    /// How many times the rules are applied, one after the other
    #[arg(long, value_name = "N", default_value_t = 1, help_heading = "Rules")]
    pub steps: u64,
    #[command(flatten)]
    footprint: FootprintArgs,
}

impl FootprintArgs {
    /// With the first radius, if that is in cells.
    fn window(&self, default_edge: Option<Edge>) -> bitsweep::Result<Window> {
        let windows = self.radius.iter().map(|radius| Window::new(radius.in_cells().unwrap_or(1)));
        let window = windows.collect::<Result<Vec<_>, _>>()?.first().copied().unwrap_or_default();
        let window = self.edge.or(default_edge).map_or(window, |edge| window.edge(edge));
        Ok(window.shape(self.shape).include_center(self.include_center))
    }

    /// With no rules, it takes the input's own.
    pub fn filter(
        &self,
        rules: &[Rule],
        steps: u64,
        input: Option<&Input<'_>>,
    ) -> Result<Sweep, Failure> {
        let rules = match input {
            Some(input) if rules.is_empty() => Vec::from_iter(input.rule()?),
            _ => rules.to_vec(),
        };
        if rules.is_empty() {
            return Err(Failure::usage(
                "filter needs a --rule, such as B3/S23, '>=40%' or majority".to_owned(),
            ));
        }
        Ok(Sweep::filter(self.window(input.and_then(Input::edge))?, rules, steps)
            .radii(self.radius.clone()))
    }
}

impl WindowArgs {
    fn first_window(&self) -> bitsweep::Result<Window> {
        Ok(self
            .footprint
            .window(None)?
            .fraction(self.fraction)
            .percent(self.percent)
            .only_set(self.only_set))
    }

    /// For a command that has one layer.
    pub fn single(&self) -> Result<(Window, Length), Failure> {
        match self.footprint.radius[..] {
            [radius] => Ok((self.first_window()?, radius)),
            _ => Err(Failure::usage("this command takes one --radius".to_owned())),
        }
    }

    /// For a command that has one layer, and knows nothing of the ground.
    pub fn window(&self) -> Result<Window, Failure> {
        match self.footprint.radius[..] {
            [radius] if radius.in_cells().is_some() => Ok(self.first_window()?),
            _ => Err(Failure::usage("this command takes one --radius, in cells".to_owned())),
        }
    }
}

impl CountArgs {
    pub fn sweep(&self) -> bitsweep::Result<Sweep> {
        Sweep::count(self.window.first_window()?)
            .radii(self.window.footprint.radius.clone())
            .breaks(&self.breaks)
    }

    /// Whether it has an option that only counts have.
    pub fn has_result_options(&self) -> bool {
        let WindowArgs { fraction, percent, only_set, .. } = self.window;
        fraction || percent || only_set || !self.breaks.is_empty()
    }

    pub fn is_fraction(&self) -> bool {
        self.window.fraction
    }

    pub fn is_percent(&self) -> bool {
        self.window.percent
    }
}

impl FilterArgs {
    pub fn sweep(&self, input: &Input<'_>) -> Result<Sweep, Failure> {
        self.footprint.filter(&self.rule, self.steps, Some(input))
    }
}
