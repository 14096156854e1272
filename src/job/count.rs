//! `count`: the set cells in the window around each cell.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::byte_cells::ByteCells;
use super::layer::{LayerCaptions, Quantity, Words};
use super::operation::{OperationSpec, Planned, Planning, Properties};
use super::summary::{LayerTotals, Summary, SummaryLine};
use super::table;
use super::window::{PlacedWindow, WindowOptions};
use crate::engine::{Plan, Repeats, ResultMask, Stage};
use crate::error::{Error, Result};
use crate::grid::{
    BitView, Edge, Footprint, Length, Measure, PointDensity, ValueType, Window, check_breaks,
};
use crate::input::InputInfo;
use crate::message::{flag, message};
use crate::units::{distance, grouped};

/// The classes of the text summary of fractions, unless the user names others.
const TENTHS: [f64; 9] = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];

/// For each cell, count how many of its neighbours are set
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(
    feature = "cli",
    derive(clap::Args),
    command(after_help = "\
Examples:
  echo '[[true,false,false],[false,true,false],[false,false,false]]' | bitsweep count -
  bitsweep count board.pbm -o counts.png --heatmap figure.png --stats
  bitsweep count random:100000x100000,pattern=clustered --stats --heatmap clouds.png
  bitsweep count landcover.tif --set 41-43 --radius 250m,1km --shape disc --percent -o forest.tif")
)]
#[serde(default)]
pub struct Count {
    #[cfg_attr(feature = "cli", command(flatten))]
    #[serde(flatten)]
    pub window: WindowOptions,
    /// Give set cells over the window's valid cells, as f32
    #[cfg_attr(feature = "cli", arg(long))]
    pub fraction: bool,
    /// Give that fraction as a whole percentage, in one byte; no data is 255
    #[cfg_attr(feature = "cli", arg(long, conflicts_with = "fraction"))]
    pub percent: bool,
    /// Give results for set cells alone; every other cell has no data in them
    #[cfg_attr(feature = "cli", arg(long))]
    pub only_set: bool,
    /// With --cell, count each occupied cell once, however many points it holds
    #[cfg_attr(feature = "cli", arg(long))]
    pub distinct: bool,
    /// Sort the results into classes, for the summary's table and the pictures' colours
    #[cfg_attr(feature = "cli", arg(long, value_name = "LIMITS", value_delimiter = ','))]
    #[cfg_attr(feature = "cli", arg(help_heading = "Results"))]
    pub breaks: Vec<f64>,
}

/// The totals of one layer of counts.
///
/// ```
/// use bitsweep::{Board, Sweep, Window};
///
/// let board = Board::from_rows(&[[true, false, false]])?;
/// let summary = Sweep::count(Window::default()).stats(true).run(&board, [])?;
/// let stats = summary.count_stats.unwrap();
/// assert_eq!((stats.set, &stats.histogram[..2]), (1, &[2, 1][..]));
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CountStats {
    /// How many cells are set.
    pub set: u64,
    /// How many cells have each count, from 0 to the window's size, or to the largest count of
    /// points if that is more. Cells without data are left out. Fractions have the histogram of their numerators, and percentages have 101 bins.
    pub histogram: Vec<u64>,
    /// With [`breaks`](crate::Sweep::breaks): how many cells are in each class.
    pub classes: Vec<u64>,
}

/// The totals for one rule and one radius.
///
/// ```
/// use bitsweep::{Board, Length, Sweep, Window};
///
/// let board = Board::from_rows(&[[true, false, false]])?;
/// let summary = Sweep::count(Window::default()).radii([1, 2]).stats(true).run(&board, [])?;
/// assert_eq!(summary.layers[1].radius, Length::cells(2));
/// assert_eq!(summary.layers[1].counts.histogram[..2], [1, 2]);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LayerStats {
    /// The rule that says which cells are set, if one was named.
    pub set_rule: Option<String>,
    /// How far its window reaches.
    pub radius: Length,
    /// Its totals.
    pub counts: CountStats,
    /// On a map: the square metres in each class.
    pub areas: Option<Vec<f64>>,
}

impl From<Window> for Count {
    fn from(window: Window) -> Self {
        let Window { fraction, percent, only_set, .. } = window;
        Self { window: window.into(), fraction, percent, only_set, ..Self::default() }
    }
}

impl Count {
    fn measure(&self) -> Measure {
        Window::default().percent(self.percent).fraction(self.fraction).measure()
    }

    /// Returns `None` unless it counts points that may share a cell.
    fn counted_points<'a>(&self, input: &'a InputInfo) -> Option<&'a PointDensity> {
        input.density.as_ref().filter(|_| !self.distinct && self.measure() == Measure::Count)
    }

    /// Returns an upper bound on a window's counts. It is never below the window's size.
    fn max_count(&self, window: &PlacedWindow, input: &InputInfo) -> Result<u32> {
        let Some(density) = self.counted_points(input) else { return Ok(window.cells) };
        let radii = window.footprints.radii();
        let points = density.max_in_window(window.cells, radii, self.window.edge(), input.extent);
        if points >= Repeats::COUNT_LIMIT.into() {
            let limit = grouped(Repeats::COUNT_LIMIT - 1);
            return Err(Error::input(
                &input.name,
                message![
                    format!("a window could hold {} points, and the limit is {limit}", grouped(points));
                    "use a smaller ", flag("radius"), " or ", flag("cell")
                ],
            ));
        }
        Ok(window.cells.max(points as u32))
    }

    fn quantity(&self, window: &PlacedWindow, max_count: u32, input: &InputInfo) -> Quantity {
        let counts_points = self.counted_points(input).is_some();
        let set_cells = match input.density {
            Some(_) if counts_points => "points",
            Some(_) => "occupied cells",
            None => "set cells",
        };
        let (title, title_start, legend) = match self.measure() {
            Measure::Fraction => ("Fraction of cells set", "Fraction of", "fraction set"),
            Measure::Percent => ("Percentage of cells set", "Percentage of", "percentage set"),
            Measure::Count if input.density.is_some() => {
                ("Neighbour counts", "Number of", set_cells)
            }
            Measure::Count if self.window.include_center => {
                ("Neighbour counts", "Number of", "set cells in the window")
            }
            Measure::Count => ("Neighbour counts", "Number of", "set neighbours"),
        };
        let no_data = if self.only_set { "not set" } else { "no data" };
        let largest_bin = if self.percent { 100 } else { window.cells };
        let largest = if self.fraction {
            1
        } else if self.percent {
            100
        } else {
            max_count
        };
        let words = Words {
            values: "counts",
            title,
            title_start,
            set_cells,
            legend,
            block_legend: legend,
            no_data,
        };
        Quantity {
            smallest_positive: if self.fraction { 1.0 / f64::from(window.cells) } else { 1.0 },
            bins: largest_bin as usize + 1,
            is_smooth: window.reach > 1,
            ..Quantity::new(self.measure().value_type(max_count), largest, words)
        }
    }

    fn captions(&self, radius: Length, planning: &Planning<'_>) -> LayerCaptions {
        let ground = planning.input.ground(planning.area).ok();
        let length = match (radius.in_cells(), ground.and_then(|ground| ground.cell_side())) {
            (None, _) => distance(radius.in_metres()),
            (Some(cells), Some(side)) => format!("{cells} ({})", distance(f64::from(cells) * side)),
            (Some(cells), None) => cells.to_string(),
        };
        let window = WindowOptions { radius: vec![radius], ..self.window.clone() };
        let options = [
            window.include_center.then(|| "centre included".to_owned()),
            self.only_set.then(|| "at set cells only".to_owned()),
            (window.edge() != Edge::Zero).then(|| format!("edges: {}", window.edge())),
        ];
        LayerCaptions {
            radius: window.footprint.is_none().then_some(radius),
            window: Some(window.phrase(&length)),
            is_default_window: window.is_eight_neighbours(),
            options: options.into_iter().flatten().collect(),
            history: None,
        }
    }
}

impl OperationSpec for Count {
    fn check(&self) -> Result<()> {
        self.window.check()?;
        if self.fraction && self.percent {
            return Err(Error::options("give either fraction or percent, not both"));
        }
        check_breaks(&self.breaks)?;
        match self.breaks.last() {
            Some(&limit) if self.fraction && limit > 1.0 => Err(Error::options(format_args!(
                "a fraction is at most 1, so a break at {limit} parts nothing; percentages go up to 100"
            ))),
            _ => Ok(()),
        }
    }

    fn properties(&self) -> Properties<'_> {
        let takes_shares = self.measure() != Measure::Count;
        Properties {
            reach: self.window.reach(),
            edge: self.window.edge(),
            breaks: &self.breaks,
            layers_per_board: self.window.radius.len(),
            takes_several_boards: true,
            needs_board: takes_shares || self.window.edge() != Edge::Zero,
            takes_shares,
            ..Properties::PLAIN
        }
    }

    fn value_type(&self) -> ValueType {
        self.measure().value_type(self.window.max_cells())
    }

    fn plan(&self, planning: &Planning<'_>) -> Result<Planned> {
        let measure = self.measure();
        let input = planning.input;
        let mut max_count = 0;
        let mut windows = Vec::new();
        let mut layers = Vec::new();
        for &radius in &self.window.radius {
            let window = self.window.place(radius, planning)?;
            let own_max = self.max_count(&window, input)?;
            layers.push((self.quantity(&window, own_max, input), self.captions(radius, planning)));
            max_count = max_count.max(own_max);
            windows.push(window);
        }
        let smallest_type = measure.value_type(max_count);
        let planes = self.counted_points(input).map_or(0, PointDensity::repeat_bits);
        let repeats = (planes > 0).then_some(Repeats { planes, max_count });
        let holds_counts = |target: &ValueType| {
            measure == Measure::Count
                && *target != ValueType::F32
                && target.size() > smallest_type.size()
        };
        let value_type = planning.target_type.filter(holds_counts).unwrap_or(smallest_type);
        let mask = match self.only_set {
            true => Some(ResultMask::Set),
            false => input.has_nodata.then_some(ResultMask::Valid),
        };
        let is_empty = |window: &PlacedWindow| {
            window.footprints.may_miss_board(planning.area.width, planning.board_height)
        };
        let divides_by_zero = measure != Measure::Count && windows.iter().any(is_empty);
        let has_gaps = windows.iter().any(|window| window.footprints.has_gaps());
        let stage = |PlacedWindow { footprints, .. }| match repeats {
            Some(_) => Stage::Window { footprints, measure },
            None => Stage::window(footprints, measure, value_type),
        };
        // Whole numbers are sorted into classes from their histogram, after the run.
        let breaks = self.breaks.iter().filter(|_| self.fraction).map(|&limit| limit as f32);
        let plan = Plan {
            stages: windows.into_iter().map(stage).collect(),
            repeats,
            mask,
            breaks: breaks.collect(),
            ..Plan::of(Stage::Cells, value_type)
        };
        Ok(Planned {
            plan,
            layers,
            has_nodata: mask.is_some() || divides_by_zero || has_gaps,
            pictured: None,
        })
    }

    fn summarize(&self, layers: &[LayerTotals<'_>], summary: &mut Summary) {
        if summary.valid.is_none() {
            return;
        }
        for (layer, radius) in layers.iter().zip(self.window.radii().into_iter().cycle()) {
            summary.layers.push(LayerStats {
                set_rule: layer.info.rule.clone().map(|(rule, _)| rule),
                radius,
                counts: CountStats {
                    set: layer.totals.set,
                    histogram: layer.totals.histogram.to_dense(layer.info.quantity.bins),
                    classes: layer.classes.clone(),
                },
                areas: layer.class_areas.clone(),
            });
        }
        summary.count_stats = summary.layers.first().map(|layer| layer.counts.clone());
    }

    fn prepare_stats_lines(&mut self) {
        if self.fraction && self.breaks.is_empty() {
            self.breaks = TENTHS.to_vec();
        }
    }

    fn stats_lines(&self, summary: &Summary) -> Vec<SummaryLine> {
        let has_layers = summary.layers.len() > 1;
        let mut lines = Vec::new();
        for LayerStats { set_rule, radius, counts, areas } in &summary.layers {
            if has_layers {
                let rule = set_rule.as_ref().map(|rule| format!("{rule}, ")).unwrap_or_default();
                lines.extend([("", String::new()), ("layer", format!("{rule}radius {radius}"))]);
            }
            lines.push(summary.set_line(counts.set));
            lines.extend(if self.breaks.is_empty() {
                table::histogram(if self.percent { "percent" } else { "count" }, &counts.histogram)
            } else {
                let label =
                    if self.fraction && self.breaks == TENTHS { "fraction" } else { "class" };
                table::classes(label, &self.breaks, &counts.classes, areas.as_deref())
            });
        }
        lines.extend(has_layers.then(|| ("", String::new())));
        lines
    }

    fn stats_json(&self, summary: &Summary) -> Value {
        let with_totals = |mut object: Value, LayerStats { counts, areas, .. }: &LayerStats| {
            object["set"] = json!(counts.set);
            object["histogram"] = json!(counts.histogram);
            if !counts.classes.is_empty() {
                object["classes"] = json!(counts.classes);
            }
            if let Some(areas) = areas {
                object["class_areas"] = json!(areas);
            }
            object
        };
        let mut object = with_totals(json!({}), &summary.layers[0]);
        if summary.layers.len() > 1 {
            let layer_json = |layer: &LayerStats| {
                with_totals(json!({ "set_rule": layer.set_rule, "radius": layer.radius }), layer)
            };
            object["layers"] = summary.layers.iter().map(layer_json).collect();
        }
        object
    }

    fn describe(&self) -> Vec<String> {
        let options = [
            self.fraction.then_some("as fractions"),
            self.percent.then_some("as percentages"),
            self.only_set.then_some("set cells only"),
            self.distinct.then_some("each cell once"),
        ];
        let options = options.into_iter().flatten().map(String::from);
        ["count".to_owned()].into_iter().chain(self.window.describe()).chain(options).collect()
    }
}

/// Up to this radius the reference counts a window cell by cell. Beyond it, that would take hours.
pub const NAIVE_RADIUS: usize = 2;

/// Returns the number of set cells in each cell's window, row by row.
pub fn reference_counts(footprint: &Footprint, cells: &ByteCells) -> Vec<u32> {
    let mut counts = vec![0; cells.width * cells.height];
    if cells.halo.columns.max(cells.halo.rows) <= NAIVE_RADIUS {
        add_each_cell(footprint, cells, &mut counts);
    } else {
        add_each_span(footprint, cells, &mut counts);
    }
    counts
}

/// Returns the number of set cells in the window of one cell, whose halo the plane has.
pub fn reference_at(footprint: &Footprint, plane: BitView<'_>, [x, y]: [usize; 2]) -> u32 {
    let cells = ByteCells::new(&(x..x + 1), &(y..y + 1), footprint.radii(), |x, y| plane.get(x, y));
    reference_counts(footprint, &cells)[0]
}

/// Returns the result for a window's numbers of set and valid cells, or `None` if no cell is
/// valid. A fraction is returned as the bits of an `f32`.
pub fn reference_value(measure: Measure, set: u32, valid: u32) -> Option<u32> {
    match measure {
        Measure::Count => Some(set),
        Measure::Percent => (200 * set + valid).checked_div(2 * valid),
        Measure::Fraction => {
            (valid > 0).then(|| ((f64::from(set) / f64::from(valid)) as f32).to_bits())
        }
    }
}

fn add_each_cell(footprint: &Footprint, cells: &ByteCells, counts: &mut [u32]) {
    let radius = cells.halo.rows as isize;
    for (row, y) in counts.chunks_mut(cells.width).zip(0..) {
        for span in footprint.rows(-radius, radius) {
            for dx in span.start..span.end {
                let neighbours = cells.starting_at(dx.into(), y + isize::from(span.dy));
                for (count, &neighbour) in row.iter_mut().zip(neighbours) {
                    *count += u32::from(neighbour);
                }
            }
        }
    }
}

/// Counts a span as the difference of two prefix sums of its row.
fn add_each_span(footprint: &Footprint, cells: &ByteCells, counts: &mut [u32]) {
    let halo = cells.halo;
    let mut set_before = vec![0_u32; cells.width + 2 * halo.columns + 1];
    for y in -(halo.rows as isize)..(cells.height + halo.rows) as isize {
        let source = cells.starting_at(-(halo.columns as isize), y);
        let mut running = 0;
        for (sum, &cell) in set_before[1..].iter_mut().zip(source) {
            running += u32::from(cell);
            *sum = running;
        }
        let sums_from = |dx: i16| &set_before[halo.columns.wrapping_add_signed(dx.into())..];
        for (row, center_y) in counts.chunks_mut(cells.width).zip(0..) {
            for span in footprint.rows(y - center_y, y - center_y) {
                let sums = sums_from(span.start).iter().zip(sums_from(span.end));
                for (count, (start, end)) in row.iter_mut().zip(sums) {
                    *count += end - start;
                }
            }
        }
    }
}
