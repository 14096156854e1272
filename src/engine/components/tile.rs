//! A tile whose runs have been assigned to its components.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::{ComponentTotals, Run, TileBorder};
use crate::grid::{BitRows, bits};

const NONE: u32 = u32::MAX;

/// A tile's components, as if it were a whole board. They are numbered from 0, in the order of
/// their first cells, so every engine gives the same numbers.
#[derive(Debug, Clone, Default)]
pub struct LabelledTile {
    /// Its place in its band. The first column is a multiple of 64.
    pub columns: Range<usize>,
    pub rows: Range<usize>,
    /// The bits past the width are 0.
    pub foreground: BitRows,
    /// The component of each run, row by row.
    pub runs: Vec<u32>,
    /// For each row, the number of runs in it.
    pub runs_per_row: Vec<u32>,
    /// For each row, the number of components whose first cell is in it.
    pub firsts_per_row: Vec<u32>,
    /// The cells of each component.
    pub sizes: Vec<u32>,
    /// As in [`ComponentTotals`].
    pub set: u64,
    pub isolated: u64,
}

impl LabelledTile {
    /// Moves it to another place, and empties it. It keeps its allocations.
    pub fn reset(&mut self, columns: Range<usize>, rows: Range<usize>) {
        if (self.columns.len(), self.rows.len()) != (columns.len(), rows.len()) {
            self.foreground = BitRows::new(columns.len(), rows.len(), 0);
        }
        self.columns = columns;
        self.rows = rows;
        self.clear();
    }

    pub fn clear(&mut self) {
        self.runs.clear();
        self.runs_per_row.clear();
        self.firsts_per_row.clear();
        self.sizes.clear();
        self.set = 0;
        self.isolated = 0;
    }

    /// Numbers the components of the foreground. `key_at` takes a run's first column and its row.
    /// It returns a number below `keys` that only the runs of the same component share.
    pub fn number_by_keys(&mut self, keys: usize, key_at: impl Fn(usize, usize) -> usize) {
        let mut components = vec![NONE; keys];
        let mut ends = Vec::new();
        for y in 0..self.rows.len() {
            let runs = find_runs(self.foreground.view().row(y), &mut ends);
            let earlier = self.sizes.len();
            for &[start, end] in runs {
                let component = &mut components[key_at(start as usize, y)];
                if *component == NONE {
                    *component = self.sizes.len() as u32;
                    self.sizes.push(0);
                }
                self.sizes[*component as usize] += end - start;
                self.runs.push(*component);
            }
            self.runs_per_row.push(runs.len() as u32);
            self.firsts_per_row.push((self.sizes.len() - earlier) as u32);
        }
    }

    /// Calls `visit` for each row, with its runs as `[start, end]` and their components.
    #[inline(always)]
    pub fn for_each_row(&self, mut visit: impl FnMut(usize, &[[u32; 2]], &[u32])) {
        let mut ends = Vec::new();
        dispatch!(Level::new(), _ => {
            for (y, components) in self.components_by_row().enumerate() {
                visit(y, find_runs(self.foreground.view().row(y), &mut ends), components);
            }
        });
    }

    /// Calls `visit` with each run's row, its `[start, end]` and its component.
    #[inline(always)]
    pub fn for_each_run(&self, mut visit: impl FnMut(u32, [u32; 2], usize)) {
        self.for_each_row(|y, runs, components| {
            for (&run, &component) in runs.iter().zip(components) {
                visit(y as u32, run, component as usize);
            }
        });
    }

    fn components_by_row(&self) -> impl Iterator<Item = &[u32]> {
        let mut rest = &self.runs[..];
        self.runs_per_row.iter().flat_map(move |&runs| rest.split_off(..runs as usize))
    }

    /// Returns the column and row, within the tile, of the first run that `other` labels otherwise.
    pub fn first_difference(&self, other: &Self) -> Option<[usize; 2]> {
        let mut ends = [Vec::new(), Vec::new()];
        let rows = self.components_by_row().zip(other.components_by_row());
        let in_runs = rows.enumerate().find_map(|(y, (own_components, other_components))| {
            let [own_ends, other_ends] = &mut ends;
            let mut own =
                find_runs(self.foreground.view().row(y), own_ends).iter().zip(own_components);
            let mut others =
                find_runs(other.foreground.view().row(y), other_ends).iter().zip(other_components);
            loop {
                match [own.next(), others.next()] {
                    [None, None] => return None,
                    [own, other] if own == other => {}
                    differing => {
                        let starts = differing.into_iter().flatten().map(|(run, _)| run[0]);
                        return Some([starts.min()? as usize, y]);
                    }
                }
            }
        });
        let sums = |tile: &'_ Self| (tile.set, tile.isolated, tile.runs.len());
        let sums_differ = sums(self) != sums(other)
            || self.sizes != other.sizes
            || self.firsts_per_row != other.firsts_per_row;
        in_runs.or(sums_differ.then_some([0, 0]))
    }

    /// Reduces it to its border. `top` is the index in the grid of its band's first row.
    /// Also returns the number that each open component has in the tile.
    pub fn border(&self, top: u64) -> (TileBorder, Vec<u32>) {
        let foreground = self.foreground.view();
        let mut sides = <[Vec<Run>; 4]>::default();
        let [above, below, left, right] = &mut sides;
        let mut ends = Vec::new();
        for (y, components) in self.components_by_row().enumerate() {
            let row = foreground.row(y);
            for (side, row_index) in [(&mut *above, 0), (&mut *below, self.rows.len() - 1)] {
                if y == row_index {
                    let runs = find_runs(row, &mut ends).iter().zip(components);
                    side.extend(runs.map(|(&[start, end], &component)| Run {
                        start,
                        end,
                        component,
                    }));
                }
            }
            if bits::get(row, 0) {
                Run::add_cell(left, y as u32, components[0]);
            }
            if bits::get(row, self.columns.len() - 1) {
                Run::add_cell(right, y as u32, components[components.len() - 1]);
            }
        }

        let mut open_index = vec![NONE; self.sizes.len()];
        sides.iter().flatten().for_each(|run| open_index[run.component as usize] = 0);
        let mut open = Vec::new();
        let mut closed =
            ComponentTotals { set: self.set, isolated: self.isolated, ..Default::default() };
        for (component, (index, &size)) in open_index.iter_mut().zip(&self.sizes).enumerate() {
            if *index == NONE {
                closed.add_component(size.into());
            } else {
                *index = open.len() as u32;
                open.push(component as u32);
            }
        }
        sides
            .iter_mut()
            .flatten()
            .for_each(|run| run.component = open_index[run.component as usize]);
        let border = TileBorder {
            columns: self.columns.clone(),
            rows: top + self.rows.start as u64..top + self.rows.end as u64,
            sides,
            open_sizes: open.iter().map(|&index| self.sizes[index as usize].into()).collect(),
            closed,
        };
        (border, open)
    }
}

/// Returns the `[start, end]` of each run of a row, whose bits past the width must be 0.
/// `ends` is a buffer.
#[inline(always)]
pub fn find_runs<'a>(row: &[u64], ends: &'a mut Vec<u32>) -> &'a [[u32; 2]] {
    if ends.len() < 64 * row.len() + 8 {
        ends.resize(64 * row.len() + 8, 0);
    }
    let ends = &mut ends[..];
    let mut count = 0;
    let mut carry = 0;
    for (&word, first_column) in row.iter().zip((0_u32..).step_by(64)) {
        // changes[x] = cell[x] != cell[x - 1]
        let mut changes = word ^ (word << 1 | carry);
        carry = word >> 63;
        let mut written = count;
        count += changes.count_ones() as usize;
        // Writing eight at a time, whether or not there are so many, saves mispredicted branches.
        loop {
            for end in &mut ends[written..written + 8] {
                *end = first_column + changes.trailing_zeros();
                changes &= changes.wrapping_sub(1);
            }
            written += 8;
            if changes == 0 {
                break;
            }
        }
    }
    ends[count] = 64 * row.len() as u32;
    ends[..count + carry as usize].as_chunks().0
}
