//! Checks each band against a second engine.

use crate::engine::{Band, Engine, Fractions, Grids, Reductions, Task};
use crate::error::{Error, ErrorKind, Result};
use crate::grid::{BitRows, ValueBuffer, Values, bits};

/// The input's coordinates for a band's column and row.
pub type Locate<'a> = &'a dyn Fn(usize, usize) -> [i64; 2];

pub struct Verifier {
    engine: Fractions,
    checked: &'static str,
    checker: &'static str,
    values: ValueBuffer,
    anchors: BitRows,
}

impl Verifier {
    pub fn new(
        engine: impl Engine + 'static,
        checked: &'static str,
        checker: &'static str,
    ) -> Self {
        let (values, anchors) = Default::default();
        Self { engine: Fractions::over(engine), checked, checker, values, anchors }
    }

    /// Fails on the first cell, in row order, that differs.
    pub fn check(
        &mut self,
        task: &Task,
        band: &Band<'_>,
        (values, anchors, reductions): (&[u8], &BitRows, &Reductions),
        locate: Locate<'_>,
    ) -> Result<()> {
        let grids = Grids::of(task, band, self.values.bytes_mut(values.len()), &mut self.anchors);
        let expected_reductions = self.engine.run(task, band, grids)?;
        let Self { checked, checker, .. } = self;
        let differs = |what: String| {
            Err(Error::new(ErrorKind::Mismatch, format_args!("verification failed {what}")))
        };

        let locate = |column, row| {
            let [x, y] = locate(column, row);
            format!("x {x}, y {y}")
        };
        let (width, value_type) = (band.cells.width(), task.job.value_type());
        let expected = self.values.bytes(values.len());
        if values != expected {
            let index =
                values.iter().zip(expected).take_while(|(a, b)| a == b).count() / value_type.size();
            let [got, wanted] =
                [values, expected].map(|bytes| Values::from_bytes(value_type, bytes).get(index));
            let cell = locate(index % width, index / width);
            return differs(format!("at {cell}: {checked} gave {got}, and {checker} {wanted}"));
        }
        for y in (0..band.cells.height()).filter(|_| task.wants.anchors) {
            let (got, wanted) = (anchors.view().row(y), self.anchors.view().row(y));
            let changed: Vec<u64> = got.iter().zip(wanted).map(|(a, b)| a ^ b).collect();
            if let Some(x) = bits::ones(&changed, width).next() {
                return differs(format!(
                    "at {}: only one of {checked} and {checker} found a square",
                    locate(x, y)
                ));
            }
        }
        if *reductions != expected_reductions {
            return differs(format!(
                "in the rows from {}: the sums of {checked} and {checker} differ",
                locate(0, 0)
            ));
        }
        Ok(())
    }
}
