//! Reads any rectangle of a mosaic by painting its sources over each other, as bits.

use std::num::NonZero;
use std::ops::Range;

use super::Nesting;
use super::band::{Contribution, Transparency, VrtBand, VrtSource};
use super::dataset::Vrt;
use super::source_file::{OpenFile, SourceFile};
use crate::error::Result;
use crate::grid::{PerPlane, PlaneRect, Raster, RowSource, Targets, bits};
use crate::input::cells::{
    Classifier, Colour, NodataValues, Number, NumberKind, PixelFormat, Predicate, Sample,
};
use crate::input::{Nodata, ReadOptions, Reading, SetRule};
use crate::notes::Notes;
use crate::workers;

/// The maximum number of cells that are painted at a time.
const BATCH_CELLS: usize = 1 << 26;

/// How many sources each thread reads before their cells are painted and dropped.
const BATCH_SOURCES: usize = 32;

pub fn raster(band: VrtBand, vrt: &Vrt<'_>, reading: &Reading) -> Result<Raster<'static>> {
    let Vrt { width, height, .. } = *vrt;
    let options = &reading.options;
    let is_float = band.sample.kind == NumberKind::Float;
    let declared = band.nodata.filter(|_| !band.hides_nodata);
    let nodata = NodataValues::new(reading, declared, is_float, true);
    // In GDAL a gap holds the nodata value, or else 0. A hidden nodata value counts as data.
    let is_plain_value = |value| options.nodata.is_declared() && !nodata.contains(value);
    let gaps_have_data =
        options.nodata.is_none() || !reading.is_nested && band.nodata.is_some_and(is_plain_value);
    let format = PixelFormat::new(band.sample, Colour::BlackIsZero);
    let all_valid = Reading { options: options.clone().nodata(Nodata::NONE), ..reading.clone() };
    let (gap_value, _) =
        Classifier::new(format, &all_valid)?.uniform(band.nodata.unwrap_or(Number::ZERO));
    let gap = gap_value.map(|&bit| bit && gaps_have_data);

    let is_overlaid = any_overlap(&band.sources);
    let area =
        |source: &VrtSource| source.columns.len() as u64 * (source.rows.end - source.rows.start);
    let is_covered = !is_overlaid
        && band.sources.iter().all(|source| source.transparency == Transparency::Nowhere)
        && band.sources.iter().map(area).sum::<u64>() == width as u64 * height;
    let has_nodata = !is_covered && !gaps_have_data || !nodata.values.is_empty();
    let has_data_below = is_overlaid || gaps_have_data;
    let reader = |source| {
        SourceReader::new(source, &band, &nodata.values, has_data_below, vrt.open, reading)
    };
    let readers = band.sources.iter().cloned().map(reader).collect();
    let notes = Some(reading.notes.clone());
    let rows = Mosaic { readers, gap, notes, reading: reading.clone(), columns: 0..width };
    let rules = options.rule_names();
    Ok(nodata.apply(Raster { has_nodata, rules, ..Raster::plain(width, height, rows) }, reading))
}

fn any_overlap(sources: &[VrtSource]) -> bool {
    let mut by_top: Vec<&VrtSource> = sources.iter().collect();
    by_top.sort_by_key(|source| source.rows.start);
    by_top.iter().enumerate().any(|(index, upper)| {
        let mut beside = by_top[index + 1..].iter().take_while(|it| it.rows.start < upper.rows.end);
        beside.any(|it| !overlap(&it.columns, &upper.columns).is_empty())
    })
}

fn overlap<T: Ord + Copy>(a: &Range<T>, b: &Range<T>) -> Range<T> {
    a.start.max(b.start)..a.end.min(b.end)
}

struct SourceReader {
    source: VrtSource,
    source_file: SourceFile,
    /// A second reader, if the first cannot tell which cells are transparent.
    opacity: Option<SourceFile>,
}

impl SourceReader {
    /// `nodata` is the mosaic's.
    fn new(
        source: VrtSource,
        band: &VrtBand,
        nodata: &[Number],
        has_data_below: bool,
        open_file: OpenFile,
        mosaic: &Reading,
    ) -> Self {
        let mut options = ReadOptions {
            band: NonZero::new(source.band + 1).filter(|_| !band.is_colour),
            kind: None,
            ..mosaic.options.clone()
        };
        let own_mask = ReadOptions { nodata: Nodata::default(), ..options.clone() };
        let with_nodata = |values: &[Number]| match values {
            [] if !mosaic.options.nodata.is_none() => Some(Nodata::default()),
            values => Nodata::of(values),
        };
        let source_file = |options, mosaic_type| {
            SourceFile::new(open_file, &source.path, options, mosaic_type, mosaic)
        };
        options.nodata = with_nodata(nodata).unwrap_or_default();
        let opacity = match source.transparency {
            Transparency::Nowhere => None,
            Transparency::Masked => Some(source_file(own_mask.clone(), None)),
            Transparency::Value(clear) => {
                let is_clear = |value: &Number| value.is_same(clear);
                // With only gaps below, a cell without data can be treated as transparent.
                let is_single_pass = !has_data_below || nodata.iter().all(is_clear);
                match with_nodata(&[nodata, &[clear]].concat()).filter(|_| is_single_pass) {
                    Some(either) => {
                        options.nodata = either;
                        None
                    }
                    None => {
                        let nodata = with_nodata(&[clear]).unwrap_or_default();
                        Some(source_file(options.clone().nodata(nodata), Some(band.sample)))
                    }
                }
            }
        };
        let source_file = match source.contribution {
            Contribution::Values => source_file(options, Some(band.sample)),
            Contribution::Mask => source_file(own_mask, None),
            Contribution::Coverage => source_file(
                options.set(SetRule(Predicate::AllOf(Vec::new()))),
                Some(Sample::DOUBLE),
            ),
        };
        Self { source, source_file, opacity }
    }

    /// Returns the cells of a rectangle of the mosaic, and their opacity if it is read separately.
    fn read(
        &mut self,
        columns: &Range<usize>,
        rows: &Range<u64>,
        nesting: &Nesting,
    ) -> Result<(PlaneRect, Option<PlaneRect>)> {
        let (left, top) = self.in_file(columns.start, rows.start);
        let mut read = |source_file: &mut SourceFile| {
            source_file.reading.nesting = nesting.clone();
            source_file.read(left..left + columns.len(), top..top + (rows.end - rows.start))
        };
        Ok((read(&mut self.source_file)?, self.opacity.as_mut().map(&mut read).transpose()?))
    }

    fn in_file(&self, x: usize, y: u64) -> (usize, u64) {
        let VrtSource { first, columns, rows, .. } = &self.source;
        (first.0 + (x - columns.start), first.1 + (y - rows.start))
    }
}

struct Mosaic {
    readers: Vec<SourceReader>,
    /// The bit in each plane of a cell that no source covers.
    gap: PerPlane<bool>,
    /// `None` after the first source with notes, since the others would repeat them.
    notes: Option<Notes>,
    reading: Reading,
    columns: Range<usize>,
}

impl Mosaic {
    fn paint(&mut self, top: u64, mut targets: Targets<'_>) -> Result<()> {
        let rows = top..top + targets.height() as u64;
        let words = self.columns.start / 64..bits::words_for(self.columns.end);
        for (target, &gap) in targets.zip(&self.gap) {
            (0..target.height())
                .for_each(|y| target.row(y)[words.clone()].fill(u64::from(gap).wrapping_neg()));
        }
        let mut visible = Vec::new();
        for reader in &mut self.readers {
            let columns = overlap(&reader.source.columns, &self.columns);
            let rows = overlap(&reader.source.rows, &rows);
            if columns.is_empty() || rows.is_empty() {
                reader.source_file.close();
                reader.opacity.iter_mut().for_each(SourceFile::close);
            } else {
                visible.push((reader, columns, rows));
            }
        }
        let cells = |columns: &Range<usize>, rows: &Range<u64>| {
            columns.len() as f64 * (rows.end - rows.start) as f64
        };
        let painted: f64 = visible.iter().map(|(_, columns, rows)| cells(columns, rows)).sum();
        let nesting = Nesting::of_sources(&self.reading, painted / cells(&self.columns, &rows))?;
        let results = visible.chunks_mut(BATCH_SOURCES * workers::threads()).flat_map(|batch| {
            workers::map(batch, |(reader, columns, rows)| {
                (reader.read(columns, rows, &nesting), reader, columns, rows)
            })
        });
        for (result, reader, columns, source_rows) in results {
            let source_notes = reader.source_file.reading.notes.take();
            if let Some(notes) = self.notes.take_if(|_| !source_notes.is_empty()) {
                source_notes.into_iter().for_each(|note| notes.push(note));
            }
            let (rect, opacity) = result?;
            let is_solid = reader.source.transparency == Transparency::Nowhere;
            let opaque = opacity.as_ref().unwrap_or(&rect).views().valid.filter(|_| !is_solid);
            let from = reader.in_file(columns.start, source_rows.start).0;
            let first = (source_rows.start - top) as usize;
            let mut planes = rect.views();
            if reader.source.contribution == Contribution::Mask {
                planes.boards = Vec::from_iter(planes.valid);
            }
            for (target, plane) in targets.zip(&planes) {
                for y in 0..plane.height() {
                    let source = plane.row(y);
                    let row = target.row(first + y);
                    match opaque {
                        Some(opaque) => blend(source, opaque.row(y), from, row, columns.clone()),
                        None => bits::copy(source, from, row, columns.start, columns.len()),
                    }
                }
            }
        }
        Ok(())
    }
}

/// Like [`bits::copy`], but for each cell: `if opaque { target = source }`.
fn blend(source: &[u64], opaque: &[u64], from: usize, target: &mut [u64], columns: Range<usize>) {
    let mut x = columns.start;
    while x < columns.end {
        let count = (64 - x % 64).min(columns.end - x);
        let from = from + (x - columns.start);
        let mask = (bits::word_at(opaque, from) & bits::low_mask(count)) << (x % 64);
        target[x / 64] = target[x / 64] & !mask | bits::word_at(source, from) << (x % 64) & mask;
        x += count;
    }
}

impl RowSource for Mosaic {
    fn read(&mut self, top: u64, mut targets: Targets<'_>) -> Result<()> {
        let batch_rows = BATCH_CELLS.div_ceil(targets.width().max(64));
        let mut batches = (top..).step_by(batch_rows).zip(targets.chunks(batch_rows));
        batches.try_for_each(|(top, batch)| self.paint(top, batch))
    }

    fn select_columns(&mut self, columns: Range<usize>) {
        self.columns = columns;
    }
}
