//! Checks each band against a second engine.

use std::fmt::Display;

use super::backend::Side;
use super::slot::Results;
use crate::engine::{Band, Bits, Cpu, Engine, Filtering, Grids, Plan, Reductions, Reference};
use crate::error::{Error, ErrorKind, Result};
use crate::grid::{BitRows, RowsMut, Values, bits};
use crate::workers;

/// The input's coordinates for a band's column and row.
pub type Locate<'a> = &'a dyn Fn(usize, usize) -> [i64; 2];

pub struct Verifier {
    engine: Box<dyn Engine>,
    /// What is checked, and what checks it.
    names: [&'static str; 2],
    results: Results,
}

impl Verifier {
    pub fn of(side: Side) -> Self {
        let (engine, names): (Box<dyn Engine>, _) = match side {
            Side::Gpu => (Box::new(Cpu::best()), ["the GPU", "the CPU"]),
            Side::Cpu => {
                (Box::new(Reference { threads: workers::threads() }), ["the CPU", "the reference"])
            }
        };
        Self { engine, names, results: Results::default() }
    }

    /// Fails on the first cell, in row order, that differs.
    pub fn check(
        &mut self,
        plan: &Plan,
        band: &Band<'_>,
        (got, sums): (Grids<'_>, &[Reductions]),
        locate: Locate<'_>,
    ) -> Result<()> {
        let mut expected = self.results.grids(plan, band, Vec::new())?;
        let expected_sums = self.engine.run(plan, band, expected.reborrow())?;
        let [checked, checker] = self.names;
        if let Some((cell, is_set)) = got.cells.zip(expected.cells).and_then(first_difference) {
            return Err(mismatch(
                locate,
                cell,
                format_args!("only {} drew a set cell", self.names[usize::from(!is_set)]),
            ));
        }
        if let Some((layer, (got, expected))) =
            got.values.iter().zip(&expected.values).enumerate().find(|(_, (a, b))| a != b)
        {
            let index = got.iter().zip(expected.iter()).take_while(|(a, b)| a == b).count()
                / plan.value_type.size();
            let [got, wanted] =
                [got, expected].map(|bytes| Values::from_bytes(plan.value_type, bytes).get(index));
            let layer =
                if plan.layers() > 1 { format!(" in layer {}", layer + 1) } else { String::new() };
            let cause = format_args!("{checked} gave {got}{layer}, and {checker} {wanted}");
            return Err(mismatch(locate, [index % band.width, index / band.width], cause));
        }
        if let Some((cell, _)) = got.anchors.zip(expected.anchors).and_then(first_difference) {
            return Err(mismatch(
                locate,
                cell,
                format_args!("only one of {checked} and {checker} found a square"),
            ));
        }
        self.check_sums(sums, &expected_sums, locate)
    }

    /// Checks a rule's outcome, and its sums if the engine has made those.
    pub fn check_filter(
        &mut self,
        filtering: &Filtering<'_>,
        (got, sums): (&mut BitRows, Option<&[Reductions]>),
        locate: Locate<'_>,
    ) -> Result<()> {
        let expected = &mut self.results.cells;
        self.engine.filter(&Filtering { sums: None, ..filtering.clone() }, expected)?;
        if let Some((cell, is_set)) = first_difference((got.inner_mut(), expected.inner_mut())) {
            let ([checked, checker], [got, wanted]) = (self.names, [is_set, !is_set].map(u8::from));
            let cause = format_args!("{checked} gave {got}, and {checker} {wanted}");
            return Err(mismatch(locate, cell, cause));
        }
        let Some((sums, wanted)) = sums.zip(filtering.sums) else { return Ok(()) };
        let bits = Bits { boards: &[expected.view()], valid: filtering.kept_valid(), points: None };
        let expected_sums =
            self.engine.run(wanted.plan, &Band::of_bits(wanted.top, bits), Grids::default())?;
        self.check_sums(sums, &expected_sums, locate)
    }

    fn check_sums(
        &self,
        got: &[Reductions],
        expected: &[Reductions],
        locate: Locate<'_>,
    ) -> Result<()> {
        if got == expected {
            return Ok(());
        }
        let ([x, y], [checked, checker]) = (locate(0, 0), self.names);
        let message = format_args!(
            "verification failed in the rows from x {x}, y {y}: the sums of {checked} and {checker} differ"
        );
        Err(Error::new(ErrorKind::Mismatch, message))
    }
}

/// Its column and row, and whether the first of the two has it set.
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
