//! Paints a band's sources over each other, as bits, in any rectangle.

use std::ops::Range;

use super::Nesting;
use super::band::{Contribution, Transparency, VrtBand, VrtSource};
use super::dataset::Vrt;
use super::source_file::{OpenFile, SourceFile};
use crate::error::Result;
use crate::grid::{Raster, RowSource, RowsMut, bits};
use crate::input::nodata::NodataValues;
use crate::input::number::Number;
use crate::input::patch::{PerPlane, PlaneRect, Targets};
use crate::input::pixels::{Classifier, Colour, Encoding, PixelFormat, Sample};
use crate::input::rule::Predicate;
use crate::input::{Nodata, ReadOptions, Reading, SetRule};
use crate::notes::Notes;
use crate::workers;

/// The cells that the sources give at a time.
const BATCH_CELLS: usize = 1 << 26;

/// The sources that a thread reads before their cells are painted and dropped.
const BATCH_SOURCES: usize = 32;

pub fn raster(band: VrtBand, vrt: &Vrt<'_>, reading: &Reading) -> Result<Raster<'static>> {
    let Vrt { width, height, .. } = *vrt;
    let options = &reading.options;
    let is_float = band.sample.encoding == Encoding::Float;
    let declared = band.nodata.filter(|_| !band.hides_nodata);
    let nodata = NodataValues::new(reading, declared, is_float, true);
    // In GDAL a gap holds the nodata value, or else 0. A hidden one is a value like any other.
    let is_plain_value = |value| options.nodata.is_declared() && !nodata.contains(value);
    let gaps_have_data =
        options.nodata.is_none() || !reading.is_part && band.nodata.is_some_and(is_plain_value);
    let format = PixelFormat::new(band.sample, Colour::BlackIsZero);
    let all_valid = Reading { options: options.clone().nodata(Nodata::NONE), ..reading.clone() };
    let (filler, _) =
        Classifier::new(format, &all_valid)?.uniform(band.nodata.unwrap_or(Number::Whole(0)));
    let gap = filler.map(|&bit| bit && gaps_have_data);

    let is_overlaid = any_overlap(&band.sources);
    let area =
        |source: &VrtSource| source.columns.len() as u64 * (source.rows.end - source.rows.start);
    let is_covered = !is_overlaid
        && band.sources.iter().all(|source| source.transparency == Transparency::Nowhere)
        && band.sources.iter().map(area).sum::<u64>() == width as u64 * height;
    let has_nodata = !is_covered && !gaps_have_data || !nodata.values.is_empty();
    let has_data_below = is_overlaid || gaps_have_data;
    let layer = |source| {
        SourceReader::new(source, &band, &nodata.values, has_data_below, vrt.open, reading)
    };
    let layers = band.sources.iter().cloned().map(layer).collect();
    let notes = Some(reading.notes.clone());
    let rows = Mosaic { layers, gap, notes, reading: reading.clone(), next: 0, columns: 0..width };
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

/// A source, and the readers of its file.
struct SourceReader {
    source: VrtSource,
    source_file: SourceFile,
    /// A second reading of the file, where the first cannot tell which cells are transparent.
    opacity: Option<SourceFile>,
}

impl SourceReader {
    /// `nodata` has the values that mean no data in the mosaic.
    fn new(
        source: VrtSource,
        band: &VrtBand,
        nodata: &[Number],
        has_data_below: bool,
        open_file: OpenFile,
        mosaic: &Reading,
    ) -> Self {
        let mut options = ReadOptions {
            band: (!band.is_colour).then_some(source.band),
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
                // With only gaps under it, a cell without data may as well be transparent.
                let is_one_reading = !has_data_below || nodata.iter().all(is_clear);
                match with_nodata(&[nodata, &[clear]].concat()).filter(|_| is_one_reading) {
                    Some(either) => {
                        options.nodata = either;
                        None
                    }
                    None => {
                        let nodata = with_nodata(&[clear]).unwrap_or_default();
                        Some(source_file(
                            ReadOptions { nodata, ..options.clone() },
                            Some(band.sample),
                        ))
                    }
                }
            }
        };
        let source_file = match source.part {
            Contribution::Values => source_file(options, Some(band.sample)),
            Contribution::Mask => source_file(own_mask, None),
            Contribution::Footprint => source_file(
                options.set(SetRule(Predicate::AllOf(Vec::new()))),
                Some(Sample::DOUBLE),
            ),
        };
        Self { source, source_file, opacity }
    }

    /// The file's cells, and its opacity if that is read apart, for this part of the mosaic.
    fn read(
        &mut self,
        columns: &Range<usize>,
        rows: &Range<u64>,
        nesting: &Nesting,
    ) -> Result<(PlaneRect, Option<PlaneRect>)> {
        let (left, top) = self.in_file(columns.start, rows.start);
        let mut read = |source_file: &mut SourceFile| {
            source_file.set_nesting(nesting);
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
    layers: Vec<SourceReader>,
    /// What a cell that no source covers is in each plane.
    gap: PerPlane<bool>,
    /// `None` after the first source with notes, since the others would repeat them.
    notes: Option<Notes>,
    reading: Reading,
    next: u64,
    columns: Range<usize>,
}

impl Mosaic {
    /// Fills the next rows into `targets`, from their row `top` on.
    fn paint(&mut self, targets: &mut Targets<'_>, top: usize, count: usize) -> Result<()> {
        let rows = self.next..self.next + count as u64;
        self.next = rows.end;
        let words = self.columns.start / 64..bits::words_for(self.columns.end);
        for (target, &gap) in targets.with(&self.gap) {
            (top..top + count)
                .for_each(|y| target.row(y)[words.clone()].fill(u64::from(gap).wrapping_neg()));
        }
        let met = self.layers.iter_mut().filter_map(|layer| {
            let part =
                (overlap(&layer.source.columns, &self.columns), overlap(&layer.source.rows, &rows));
            if part.0.is_empty() || part.1.is_empty() {
                layer
                    .opacity
                    .iter_mut()
                    .chain([&mut layer.source_file])
                    .for_each(SourceFile::close);
                return None;
            }
            Some((layer, part))
        });
        let met: Vec<_> = met.collect();
        let cells = |columns: &Range<usize>, rows: &Range<u64>| {
            columns.len() as f64 * (rows.end - rows.start) as f64
        };
        let painted: f64 = met.iter().map(|(_, (columns, rows))| cells(columns, rows)).sum();
        let nesting = Nesting::of_sources(&self.reading, painted / cells(&self.columns, &rows))?;
        let mut met = met.into_iter();
        let batches = std::iter::from_fn(|| {
            let batch = Vec::from_iter(met.by_ref().take(BATCH_SOURCES * workers::threads()));
            (!batch.is_empty()).then(|| {
                workers::map(batch, |(layer, part)| {
                    (layer.read(&part.0, &part.1, &nesting), layer, part)
                })
            })
        });
        for (patches, layer, (columns, own_rows)) in batches.flatten() {
            let own_notes = layer.source_file.take_notes();
            if let Some(notes) = self.notes.take_if(|_| !own_notes.is_empty()) {
                own_notes.into_iter().for_each(|note| notes.push(note));
            }
            let (patch, opacity) = patches?;
            let is_solid = layer.source.transparency == Transparency::Nowhere;
            let opaque = opacity.as_ref().unwrap_or(&patch).views().valid.filter(|_| !is_solid);
            let from = layer.in_file(columns.start, own_rows.start).0;
            let first = top + (own_rows.start - rows.start) as usize;
            let mut planes = patch.views();
            if layer.source.part == Contribution::Mask {
                planes.boards = Vec::from_iter(planes.valid);
            }
            for (target, plane) in targets.with(&planes) {
                for y in 0..plane.height() {
                    let (source, row) = (plane.row(y), target.row(first + y));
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

/// As [`bits::copy`], but only the cells that are set in `opaque`.
fn blend(source: &[u64], opaque: &[u64], from: usize, target: &mut [u64], columns: Range<usize>) {
    let mut x = columns.start;
    while x < columns.end {
        let (step, from) = ((64 - x % 64).min(columns.end - x), from + (x - columns.start));
        let mask = (bits::word_at(opaque, from) & bits::low_mask(step)) << (x % 64);
        target[x / 64] = target[x / 64] & !mask | bits::word_at(source, from) << (x % 64) & mask;
        x += step;
    }
}

impl RowSource for Mosaic {
    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        let mut targets = Targets::lent(boards, valid);
        let (height, step) = (targets.height(), BATCH_CELLS.div_ceil(targets.width().max(64)));
        (0..height)
            .step_by(step)
            .try_for_each(|top| self.paint(&mut targets, top, step.min(height - top)))
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.next = row;
        Ok(true)
    }

    fn select_columns(&mut self, columns: Range<usize>) {
        self.columns = columns;
    }
}
