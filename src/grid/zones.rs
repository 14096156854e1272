//! A grid divided into rectangles, each with a value of its own.

use std::ops::Range;

/// Rows of zones. Each row of zones has its own boundaries between columns.
#[derive(Debug, Clone, PartialEq)]
pub struct Zones<T>(Vec<ZoneRow<T>>);

#[derive(Debug, Clone, PartialEq)]
struct ZoneRow<T> {
    end_row: u64,
    /// Each zone's end column, and its value.
    zones: Vec<(usize, T)>,
}

impl<T> Default for Zones<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Zones<T> {
    /// Adds the rows up to `end_row`. The last row and the last column of zones have no end.
    pub fn push(&mut self, end_row: u64, zones: Vec<(usize, T)>) {
        self.0.push(ZoneRow { end_row, zones });
    }

    /// Converts each value. Neighbours that are then `alike` become one zone.
    pub fn map<U>(&self, convert: impl Fn(&T) -> U, alike: impl Fn(&U, &U) -> bool) -> Zones<U> {
        let mut rows = Vec::<ZoneRow<U>>::new();
        for ZoneRow { end_row, zones } in &self.0 {
            let mut zones = Vec::from_iter(zones.iter().map(|(end, value)| (*end, convert(value))));
            zones.dedup_by(|next, kept| {
                let is_same = alike(&next.1, &kept.1);
                kept.0 = if is_same { next.0 } else { kept.0 };
                is_same
            });
            let is_same = |last: &&mut ZoneRow<U>| {
                last.zones.len() == zones.len()
                    && last.zones.iter().zip(&zones).all(|(a, b)| a.0 == b.0 && alike(&a.1, &b.1))
            };
            match rows.last_mut().filter(is_same) {
                Some(last) => last.end_row = *end_row,
                None => rows.push(ZoneRow { end_row: *end_row, zones }),
            }
        }
        Zones(rows)
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter().flat_map(|row| &row.zones).map(|(_, value)| value)
    }

    pub fn varies_by_column(&self) -> bool {
        self.0.iter().any(|row| row.zones.len() > 1)
    }

    /// Splits `rows` where a row of zones ends.
    pub fn split_rows(&self, rows: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let inner = &self.0[self.row_index(rows.start)..self.row_index(rows.end - 1)];
        let starts = std::iter::once(rows.start).chain(inner.iter().map(|row| row.end_row));
        starts
            .zip(inner.iter().map(|row| row.end_row).chain([rows.end]))
            .map(|(start, end)| start..end)
    }

    /// Splits some columns of a row where a zone ends, and gives each range its value.
    #[inline]
    pub fn in_row(
        &self,
        row: u64,
        columns: Range<usize>,
    ) -> impl Iterator<Item = (Range<usize>, &T)> {
        let zones = &self.0[self.row_index(row)].zones;
        let index = |column| zones.partition_point(|zone| zone.0 <= column).min(zones.len() - 1);
        let last = index(columns.end - 1);
        let mut start = columns.start;
        (index(start)..=last).map(move |zone| {
            let end = if zone == last { columns.end } else { zones[zone].0 };
            (std::mem::replace(&mut start, end)..end, &zones[zone].1)
        })
    }

    pub fn at(&self, column: usize, row: u64) -> &T {
        self.in_row(row, column..column + 1).next().expect("every cell is in a zone").1
    }

    fn row_index(&self, row: u64) -> usize {
        self.0.partition_point(|zones| zones.end_row <= row).min(self.0.len() - 1)
    }
}
