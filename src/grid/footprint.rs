//! The cells of a window, stored as spans by row.
//!
//! A footprint may have any shape. It is laid on each cell as drawn, never mirrored: the cell at
//! `(x, y)` counts the cell at `(x + dx, y + dy)` for each offset in it.

use std::sync::{Arc, OnceLock};

use super::{Board, CellShape, Halo, ScaledShape, Shape, ValueType, WindowShape, bits};

/// The offsets `start..end` in the row `dy` below the center.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RowSpan {
    pub dy: i16,
    pub start: i16,
    pub end: i16,
}

/// The offsets `start..end` in the column `dx` to the right of the center.
#[derive(Debug, Clone, Copy)]
pub struct ColumnSpan {
    pub dx: i16,
    pub start: i16,
    pub end: i16,
}

/// The offsets that a window counts, up to 1,000 cells from its center. Clones share their data.
#[derive(Debug, Clone)]
pub struct Footprint {
    /// Sorted by row, then by column. No span is empty, and no two touch.
    spans: Arc<[RowSpan]>,
    radii: Halo,
    cells: u32,
    outline: Arc<OnceLock<WindowOutline>>,
}

impl PartialEq for Footprint {
    fn eq(&self, other: &Self) -> bool {
        self.spans == other.spans
    }
}

impl Footprint {
    /// A shape with a radius in cells.
    pub fn new(shape: Shape, radius: usize, center: bool) -> Self {
        Self::on_cells(shape, radius as f64, [1.0; 2], center)
    }

    /// A shape on cells whose `[width, height]` is `cell`, in the same unit as `radius`.
    pub fn on_cells(shape: Shape, radius: f64, [width, height]: [f64; 2], center: bool) -> Self {
        let cell = CellShape { width, height, shear: 0.0 };
        WindowShape::new(ScaledShape::new(shape, radius, cell), center).footprint()
    }

    /// The set cells of a board, around its middle. Its sides must be odd, and at most 2,001.
    pub fn drawn(board: &Board) -> Self {
        let [left, top] = [board.width(), board.height()].map(|side| (side / 2) as i16);
        Self::from_ranges((0..board.height()).flat_map(|y| {
            let offsets =
                bits::ones(board.view().row(y), board.width()).map(move |x| x as i16 - left);
            offsets.map(move |dx| RowSpan { dy: y as i16 - top, start: dx, end: dx + 1 })
        }))
    }

    /// The offsets `(dx, dy)`, at most `radii` from the center, for which `contains` is true.
    #[cfg(test)]
    pub fn from_fn(radii: impl Into<Halo>, contains: impl Fn(i16, i16) -> bool) -> Self {
        let Halo { columns, rows } = radii.into();
        let offsets = |radius: usize| -(radius as i16)..=radius as i16;
        let cells = offsets(rows).flat_map(|dy| offsets(columns).map(move |dx| (dx, dy)));
        let spans = cells.filter(|&(dx, dy)| contains(dx, dy));
        Self::from_ranges(spans.map(|(dx, dy)| RowSpan { dy, start: dx, end: dx + 1 }))
    }

    /// The spans must be sorted and must not overlap. They may touch, or be empty.
    pub fn from_ranges(sorted: impl Iterator<Item = RowSpan>) -> Self {
        let mut spans = Vec::<RowSpan>::new();
        let mut radii = Halo::default();
        let mut cells = 0;
        for span in sorted.filter(|span| span.start < span.end) {
            let columns = (-span.start).max(span.end - 1) as usize;
            radii = radii.max(Halo { columns, rows: span.dy.unsigned_abs().into() });
            cells += (span.end - span.start) as u32;
            match spans.last_mut() {
                Some(last) if last.dy == span.dy && last.end == span.start => last.end = span.end,
                _ => spans.push(span),
            }
        }
        Self { spans: spans.into(), radii, cells, outline: Arc::default() }
    }

    /// Returns the footprint with its center cell included.
    pub fn with_center(&self) -> Self {
        if self.has_center() {
            return self.clone();
        }
        let index = self.spans.partition_point(|span| (span.dy, span.start) < (0, 0));
        let (before, after) = self.spans.split_at(index);
        let center = RowSpan { dy: 0, start: 0, end: 1 };
        Self::from_ranges(before.iter().chain([&center]).chain(after).copied())
    }

    /// Returns the footprint without the rows that are more than `max_dy` from its center.
    pub(super) fn limited_to(&self, max_dy: usize) -> Self {
        let is_kept = |span: &RowSpan| usize::from(span.dy.unsigned_abs()) <= max_dy;
        Self::from_ranges(self.spans.iter().copied().filter(is_kept))
    }

    /// Returns the footprint with `dx` and `dy` swapped.
    pub fn transposed(&self) -> Self {
        let columns = column_spans(&self.spans).into_iter();
        Self::from_ranges(columns.map(|ColumnSpan { dx, start, end }| RowSpan {
            dy: dx,
            start,
            end,
        }))
    }

    pub fn spans(&self) -> &[RowSpan] {
        &self.spans
    }

    /// Returns the spans in the rows `first..=last`, top row first.
    pub fn rows(&self, first: isize, last: isize) -> &[RowSpan] {
        let start_of = |dy| self.spans.partition_point(|span| isize::from(span.dy) < dy);
        &self.spans[start_of(first)..start_of(last + 1)]
    }

    pub fn has_center(&self) -> bool {
        self.rows(0, 0).iter().any(|span| (span.start..span.end).contains(&0))
    }

    /// Returns the largest horizontal and vertical distances of a cell from the center.
    pub fn radii(&self) -> Halo {
        self.radii
    }

    /// Returns the number of cells, which is the largest possible count.
    pub fn cells(&self) -> u32 {
        self.cells
    }

    /// Returns the smallest type that holds every count and has a value to spare for nodata.
    pub fn count_type(&self) -> ValueType {
        ValueType::for_counts(self.cells)
    }

    /// Whether, on a board of this size, some cell's window lies entirely outside the board.
    pub fn is_empty_on(&self, width: u128, height: u128) -> bool {
        // A larger board only adds cells whose windows lie entirely inside it.
        let width = width.min(2 * self.radii.columns as u128 + 1) as i16;
        let height = height.min(2 * self.radii.rows as u128 + 1) as isize;
        (0..height).any(|y| {
            // The columns of row `y` whose windows miss the board with every span seen so far.
            let mut columns = 0..width;
            self.rows(-y, height - 1 - y).iter().all(|span| {
                if span.start > 0 {
                    columns.start = columns.start.max(width - span.start);
                } else {
                    columns.end = columns.end.min(1 - span.end);
                }
                !columns.is_empty()
            })
        })
    }

    /// Returns the outline, which is computed on first use.
    pub fn outline(&self) -> &WindowOutline {
        self.outline.get_or_init(|| WindowOutline::of(&self.with_center()))
    }
}

/// The cells that enter and leave a window as it slides.
///
/// It always includes the center cell, so that a box without its center is still a rectangle. If
/// the footprint omits the center, the kernel subtracts each cell from its own count.
#[derive(Debug)]
pub struct WindowOutline {
    /// On a move to the right, each span gains the cell at `end` and loses the one at `start`.
    pub rows: Arc<[RowSpan]>,
    /// Likewise for a move down, so a count changes by at most the number of these spans.
    pub columns: Vec<ColumnSpan>,
    pub kind: OutlineKind,
}

/// Rectangles and diamonds have faster kernels than a general outline.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OutlineKind {
    /// It need not be square, or symmetric about the center.
    Rectangle,
    /// `|dx| + |dy| ≤ radius`.
    Diamond,
    General,
}

impl WindowOutline {
    fn of(footprint: &Footprint) -> Self {
        let rows = Arc::clone(&footprint.spans);
        let radius = footprint.radii.rows as i16;
        let diamond_row =
            |dy: i16| RowSpan { dy, start: dy.abs() - radius, end: radius - dy.abs() + 1 };
        let kind = if rows.windows(2).all(|two| two[1] == RowSpan { dy: two[0].dy + 1, ..two[0] }) {
            OutlineKind::Rectangle
        } else if rows.iter().copied().eq((-radius..=radius).map(diamond_row)) {
            OutlineKind::Diamond
        } else {
            OutlineKind::General
        };
        Self { columns: column_spans(&rows), rows, kind }
    }
}

/// Returns the same cells as spans by column, sorted by column and then by row.
fn column_spans(rows: &[RowSpan]) -> Vec<ColumnSpan> {
    let ends = boundary_cells(rows, -1).into_iter().zip(boundary_cells(rows, 1));
    ends.map(|([dx, top], [_, bottom])| ColumnSpan { dx, start: top, end: bottom + 1 }).collect()
}

/// Returns, as sorted `[dx, dy]`, the cells whose neighbour at `dy + direction` is in no span.
fn boundary_cells(spans: &[RowSpan], direction: i16) -> Vec<[i16; 2]> {
    let mut cells = Vec::new();
    for span in spans {
        let dy = span.dy + direction;
        let first = spans.partition_point(|other| (other.dy, other.end) <= (dy, span.start));
        let mut start = span.start;
        for other in spans[first..].iter().take_while(|s| s.dy == dy && s.start < span.end) {
            cells.extend((start..other.start).map(|dx| [dx, span.dy]));
            start = other.end;
        }
        cells.extend((start..span.end).map(|dx| [dx, span.dy]));
    }
    cells.sort_unstable();
    cells
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_radius_in_cells_follows_integer_arithmetic() {
        for radius in 0..=1000_usize {
            let [disc, diamond] =
                [Shape::Disc, Shape::Diamond].map(|shape| Footprint::new(shape, radius, true));
            assert_eq!(disc.radii(), radius.into());
            for offset in 0..=radius {
                let end = (radius * radius - offset * offset).isqrt() as i16 + 1;
                assert_eq!(disc.spans[radius + offset].end, end);
                assert_eq!(disc.outline().columns[radius - offset].end, end);
                assert_eq!(diamond.spans[radius + offset].end as usize, radius - offset + 1);
            }
        }
    }

    #[test]
    fn oblong_cells_make_an_ellipse_that_keeps_its_boundary() {
        let footprint = Footprint::on_cells(Shape::Disc, 90.0, [15.0, 30.000_000_000_001], false);
        let ellipse = Footprint::from_fn(9, |dx, dy| (1..=36).contains(&(dx * dx + 4 * dy * dy)));
        assert_eq!(footprint, ellipse);
    }

    #[test]
    fn outlines_are_recognised_from_their_cells() {
        let kind = |contains: fn(i16, i16) -> bool| Footprint::from_fn(9, contains).outline().kind;
        assert_eq!(kind(|dx, dy| (dx, dy) != (0, 0)), OutlineKind::Rectangle);
        assert_eq!(kind(|dx, dy| dx < 3 && dy >= 0), OutlineKind::Rectangle);
        assert_eq!(kind(|dx, dy| (1..=7).contains(&(dx.abs() + dy.abs()))), OutlineKind::Diamond);
        assert_eq!(kind(|dx, dy| (dx, dy) != (1, 0)), OutlineKind::General);
        assert_eq!(kind(|_, dy| dy != 4), OutlineKind::General);
    }

    #[test]
    fn a_window_is_empty_if_it_misses_the_board_from_any_cell() {
        for seed in 0..2000_u64 {
            let random = seed.wrapping_mul(0x9E37_79B9_7F4A_7C15);
            let contains = |dx: i16, dy: i16| {
                let is_near = dx.abs() <= 2 && dy.abs() <= 2;
                is_near && random >> (2 * (5 * dy + dx + 12) + 10) & 3 == 0
            };
            let (width, height) = (1 + seed as i16 % 7, 1 + seed as i16 / 7 % 7);
            let board = || (0..width).flat_map(|x| (0..height).map(move |y| (x, y)));
            let misses =
                board().any(|from| board().all(|to| !contains(to.0 - from.0, to.1 - from.1)));
            let footprint = Footprint::from_fn(2, contains);
            assert_eq!(footprint.is_empty_on(width as u128, height as u128), misses, "{seed}");
        }
    }
}
