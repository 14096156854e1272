//! The viewer's initial options, and those that a page can change.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde_json::Value;

use crate::error::{Error, Result};
use crate::heatmap::{Heatmap, Reduce};
use crate::input::InputInfo;
use crate::job::{Count, Job, LayerInfo, Operation, RunOptions};
use crate::options::{self, OptionMap};

/// The operations that a page can show.
pub const OPERATIONS: [&str; 2] = ["count", "squares"];
/// The options that a page can change. Each has a control, and a field in the page's address.
pub const COUNT_CONTROLS: [&str; 2] = ["radius", "shape"];
pub const STYLE_CONTROLS: [&str; 4] = ["reduce", "colormap", "scale", "range"];

#[derive(Debug, Clone)]
pub struct Setup {
    /// The operation that the page starts with: one of [`OPERATIONS`].
    pub operation: String,
    /// The page keeps these options while it shows another operation.
    pub count: Count,
    pub options: RunOptions,
    pub style: Heatmap,
}

/// The page's choices that change a tile's values.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TileSpec {
    pub viewed: Arc<ViewedJob>,
    pub reduce: Reduce,
}

/// A job, and the layer that it produces for the viewer's input.
#[derive(Debug)]
pub struct ViewedJob {
    pub job: Job,
    pub layer: LayerInfo,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            operation: OPERATIONS[0].to_owned(),
            count: Count::default(),
            options: RunOptions::default(),
            style: Heatmap::default(),
        }
    }
}

impl Setup {
    pub fn check(&self) -> Result<()> {
        // The page can always switch to counts.
        for name in ["count", &self.operation] {
            self.job(name, &OptionMap::new())?;
        }
        if !self.count.breaks.is_empty() {
            return Err(Error::options("the viewer shows no classes, so it takes no breaks"));
        }
        self.style.check()
    }

    /// Returns the job of this operation, after a page's changes to the options of `count`.
    pub fn job(&self, name: &str, changes: &OptionMap) -> Result<Job> {
        if !OPERATIONS.contains(&name) {
            let choices = OPERATIONS.join(" or ");
            return Err(Error::options(format_args!("job: is {choices}, not {name:?}")));
        }
        let mut operation = Operation::named(name)?;
        if let Operation::Count(count) = &mut operation {
            *count = options::with_changes(&self.count, changes)?;
        }
        operation.check()?;
        Ok(Job { operation, options: self.options.clone() })
    }

    /// Returns the value that each control starts with, as text.
    pub fn control_values(&self) -> OptionMap {
        let mut values = options::to_map(&self.count);
        let scale = Some(self.style.scale.unwrap_or_default());
        values.extend(options::to_map(&Heatmap { scale, ..self.style.clone() }));
        let text = |name: &str| Value::from(options::value_texts(&values[name]).concat());
        let controls = COUNT_CONTROLS.into_iter().chain(STYLE_CONTROLS);
        let job = ("job".to_owned(), self.operation.as_str().into());
        [job].into_iter().chain(controls.map(|name| (name.to_owned(), text(name)))).collect()
    }
}

impl ViewedJob {
    pub fn new(job: Job, input: &InputInfo) -> Result<Self> {
        let resolved = job.resolve(input, input.extent, input.extent.height, None)?;
        let Ok([layer]) = <[LayerInfo; 1]>::try_from(resolved.layers) else {
            return Err(Error::options("the viewer shows one layer, so it takes one radius"));
        };
        Ok(Self { job, layer })
    }

    /// Returns the command line that draws this job in `style`, without a region or an output.
    pub fn command(&self, input: &InputInfo, style: &Heatmap) -> String {
        let operation = &self.job.operation;
        let scale = style.scale.filter(|_| style.is_log());
        let style =
            Heatmap { scale, size: None, bare: false, format: Default::default(), ..style.clone() };
        let words = [
            vec!["bitsweep".to_owned(), operation.name()],
            input.arguments(),
            Job::new(operation.clone()).arguments(),
            options::arguments(&style, &Heatmap::default()),
        ];
        let quoter = shlex::Quoter::new().allow_nul(true);
        quoter.join(words.iter().flatten().map(String::as_str)).unwrap_or_default()
    }
}

impl PartialEq for ViewedJob {
    fn eq(&self, other: &Self) -> bool {
        self.job == other.job
    }
}

// A job's only floats are its breaks, which have been checked to be finite.
impl Eq for ViewedJob {}

impl Hash for ViewedJob {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.layer.captions.window.hash(state);
    }
}

#[cfg(test)]
impl TileSpec {
    pub fn example(radius: u32) -> Self {
        use crate::grid::{Extent, Kind, Window};
        let job = Job::new(Operation::Count(Window::new(radius).unwrap().into()));
        let input = InputInfo::new("board", Kind::Board, Extent::new(0, 0, 9, 9));
        Self { viewed: Arc::new(ViewedJob::new(job, &input).unwrap()), reduce: Reduce::Mean }
    }
}
