//! Checks each band against a second engine.

use std::fmt::Display;

use super::buffers::ResultBuffers;
use super::processor::Processor;
use crate::engine::components::{LabelledTile, Labelling};
use crate::engine::{Band, BandBits, Cpu, Engine, FilterTask, GridBuffers, Plan, Reductions};
use crate::error::{Error, ErrorKind, Result};
use crate::grid::{BitRows, Extent, RowsMut, Values, bits};
use crate::job::Reference;
use crate::workers;

/// Converts a band's column and row to the input's coordinates.
pub type Locate<'a> = &'a dyn Fn(usize, usize) -> [i64; 2];

/// Returns the [`Locate`] function for a band that starts at the corner of `area`.
pub fn locator(area: Extent) -> impl Fn(usize, usize) -> [i64; 2] {
    move |x, y| [area.x.wrapping_add(x as i64), area.y.wrapping_add(y as i64)]
}

pub struct Verifier {
    engine: Box<dyn Engine>,
    /// The names of the engine that is checked, and of the engine that checks it.
    names: [&'static str; 2],
    buffers: ResultBuffers,
}

impl Verifier {
    pub fn of(processor: Processor) -> Self {
        let reference = Reference { threads: workers::threads() };
        let (engine, names): (Box<dyn Engine>, _) = match processor {
            Processor::Gpu => (Box::new(Cpu::best()), ["the GPU", "the CPU"]),
            Processor::Cpu => (Box::new(reference), ["the CPU", "the reference"]),
        };
        Self { engine, names, buffers: ResultBuffers::default() }
    }

    /// Fails on the first cell, in row order, that differs.
    pub fn check(
        &mut self,
        plan: &Plan,
        band: &Band<'_>,
        got: GridBuffers<'_>,
        sums: &[Reductions],
        locate: Locate<'_>,
    ) -> Result<()> {
        let mut expected = self.buffers.prepare(plan, band, Vec::new())?;
        let expected_sums = self.engine.run(plan, band, expected.reborrow())?;
        let [checked, checker] = self.names;
        if let Some((cell, is_set)) = got.cells.zip(expected.cells).and_then(first_difference) {
            let name = if is_set { checked } else { checker };
            return Err(mismatch(locate, cell, format_args!("only {name} drew a set cell")));
        }
        let mut layers = got.values.iter().zip(&expected.values).enumerate();
        if let Some((layer, (got, expected))) = layers.find(|(_, (a, b))| a != b) {
            let equal_bytes = got.iter().zip(expected.iter()).take_while(|(a, b)| a == b).count();
            let index = equal_bytes / plan.value_type.size();
            let [got, expected] =
                [got, expected].map(|bytes| Values::from_bytes(plan.value_type, bytes).get(index));
            let layer =
                if plan.layers() > 1 { format!(" in layer {}", layer + 1) } else { String::new() };
            let cause = format_args!("{checked} gave {got}{layer}, and {checker} {expected}");
            return Err(mismatch(locate, [index % band.width, index / band.width], cause));
        }
        if let Some((cell, _)) = got.anchors.zip(expected.anchors).and_then(first_difference) {
            let cause = format_args!("only one of {checked} and {checker} found a square");
            return Err(mismatch(locate, cell, cause));
        }
        // Engines cut a band into different tiles, so components are compared once merged.
        let merged = |sums: &[Reductions]| {
            let mut merger = plan.merger(band.width)?;
            merger.add_band(&sums[0].borders);
            Some(merger)
        };
        match (merged(sums), merged(&expected_sums)) {
            (Some(got), Some(expected)) => self.check_sums(&got, &expected, locate),
            _ => self.check_sums(sums, &expected_sums, locate),
        }
    }

    pub fn check_labels(
        &mut self,
        labelling: Labelling,
        band: BandBits<'_>,
        got: &[LabelledTile],
        locate: Locate<'_>,
    ) -> Result<()> {
        let mut expected = Vec::from_iter(got.iter().map(|tile| {
            let mut same_place = LabelledTile::default();
            same_place.reset(tile.columns.clone(), tile.rows.clone());
            same_place
        }));
        self.engine.label(labelling, band, &mut expected)?;
        let [checked, checker] = self.names;
        for (got, expected) in got.iter().zip(&expected) {
            if let Some([x, y]) = got.first_difference(expected) {
                let cause = format_args!("{checked} and {checker} found different components");
                return Err(mismatch(locate, [got.columns.start + x, got.rows.start + y], cause));
            }
        }
        Ok(())
    }

    /// Checks a filtered board, and its sums if the engine computed any.
    pub fn check_filter(
        &mut self,
        filtering: &FilterTask<'_>,
        got: &mut BitRows,
        sums: Option<&[Reductions]>,
        locate: Locate<'_>,
    ) -> Result<()> {
        let expected = &mut self.buffers.cells;
        self.engine.filter(&FilterTask { sums: None, ..filtering.clone() }, expected)?;
        if let Some((cell, is_set)) = first_difference((got.inner_mut(), expected.inner_mut())) {
            let [checked, checker] = self.names;
            let [got, expected] = [is_set, !is_set].map(u8::from);
            let cause = format_args!("{checked} gave {got}, and {checker} {expected}");
            return Err(mismatch(locate, cell, cause));
        }
        let Some((sums, request)) = sums.zip(filtering.sums) else { return Ok(()) };
        let bits =
            BandBits { boards: &[expected.view()], valid: filtering.kept_valid(), points: None };
        let expected_sums = self.engine.run(
            request.plan,
            &Band::of_bits(request.top, bits),
            GridBuffers::default(),
        )?;
        self.check_sums(sums, &expected_sums, locate)
    }

    fn check_sums<T: PartialEq + ?Sized>(
        &self,
        got: &T,
        expected: &T,
        locate: Locate<'_>,
    ) -> Result<()> {
        if got == expected {
            return Ok(());
        }
        let [x, y] = locate(0, 0);
        let [checked, checker] = self.names;
        let message = format_args!(
            "verification failed in the rows from x {x}, y {y}: the sums of {checked} and {checker} differ"
        );
        Err(Error::new(ErrorKind::Mismatch, message))
    }
}

/// Returns the column and row of the first cell that differs, and whether it is set in `got`.
fn first_difference(
    (mut got, mut expected): (RowsMut<'_>, RowsMut<'_>),
) -> Option<([usize; 2], bool)> {
    let width = got.width();
    (0..got.height()).find_map(|y| {
        let changed: Vec<u64> =
            got.row(y).iter().zip(expected.row(y)).map(|(a, b)| *a ^ *b).collect();
        let x = bits::ones(&changed, width).next()?;
        Some(([x, y], bits::get(got.row(y), x)))
    })
}

fn mismatch(locate: Locate<'_>, [column, row]: [usize; 2], cause: impl Display) -> Error {
    let [x, y] = locate(column, row);
    Error::new(ErrorKind::Mismatch, format_args!("verification failed at x {x}, y {y}: {cause}"))
}
