//! What a run reports when it ends.

use super::{Backend, ComponentStats, CountStats, LayerInfo, LayerStats, SquareStats};
use crate::engine::{BusBytes, Totals};
use crate::grid::Extent;
use crate::units::grouped;

/// How a sweep went, and what it added up.
///
/// ```
/// use bitsweep::{Backend, Board, Sweep};
///
/// let board = Board::from_rows(&[[true; 3]; 2])?;
/// let summary = Sweep::squares().backend(Backend::Cpu).verify(true).run(&board, [])?;
/// assert_eq!((summary.squares, summary.verified), (Some(2), true));
/// assert_eq!(summary.bus_bytes.up, 0);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The cells that the results cover, in the input's coordinates.
    pub extent: Extent,
    /// Whichever did more of the work: [`Backend::Gpu`] or [`Backend::Cpu`].
    pub backend: Backend,
    /// The adapter's name, marked if it is a software one, or the CPU's SIMD level and threads.
    pub device: String,
    /// From opening the input to the last output.
    pub seconds: f64,
    /// Whether every cell was checked against a second computation.
    pub verified: bool,
    /// The number of unit squares, for a sweep of squares.
    pub squares: Option<u64>,
    /// With [`stats`](crate::Sweep::stats): the totals of the first layer of counts, or of the
    /// board that a filter made.
    pub count_stats: Option<CountStats>,
    /// For a sweep of squares with [`stats`](crate::Sweep::stats).
    pub square_stats: Option<SquareStats>,
    /// The number of connected components, for a sweep of components.
    pub components: Option<u64>,
    /// For a sweep of components with [`stats`](crate::Sweep::stats).
    pub component_stats: Option<ComponentStats>,
    /// With [`stats`](crate::Sweep::stats): how many cells have data.
    pub valid: Option<u128>,
    /// For points that were put into [cells](crate::ReadOptions::cell): how many lie in the extent.
    pub points: Option<u64>,
    /// For a sweep of counts with [`stats`](crate::Sweep::stats): each layer, in order.
    pub layers: Vec<LayerStats>,
    /// The share of the cells that a GPU computed, from 0 to 1.
    pub gpu_share: f64,
    /// The bytes that went to a GPU, and came from it.
    pub bus_bytes: BusBytes,
}

/// One layer's totals over a whole run.
pub struct LayerTotals<'a> {
    pub info: &'a LayerInfo,
    pub totals: &'a Totals,
    /// The cells in each class. It is empty without breaks.
    pub classes: Vec<u64>,
    /// On a map: the square metres in each class.
    pub class_areas: Option<Vec<f64>>,
}

/// A label and a value in the text of `--stats`.
pub type SummaryLine = (&'static str, String);

impl Summary {
    pub(crate) fn cells(&self) -> f64 {
        self.extent.width as f64 * self.extent.height as f64
    }

    /// Returns the line for the cells with data, or `None` if all have data.
    pub(crate) fn valid_line(&self) -> Option<SummaryLine> {
        let valid = self.valid.filter(|&valid| (valid as f64) < self.cells())?;
        Some(("valid", with_share(valid as u64, self.cells())))
    }

    pub(super) fn set_line(&self, set: u64) -> SummaryLine {
        ("set", with_share(set, self.valid.map_or(self.cells(), |valid| valid as f64)))
    }
}

fn with_share(part: u64, whole: f64) -> String {
    format!("{} ({:.2}%)", grouped(part), 100.0 * part as f64 / whole.max(1.0))
}
