//! The list of connected components, as CSV or for a caller's function.

use super::{Destination, Finished, ResultBand, Sink};
use crate::error::Result;
use crate::grid::{Component, Requested};
use crate::job::LayerInfo;
use crate::workers;

/// The number of lines that one thread formats at a time.
const TASK_LINES: usize = 1 << 13;

pub fn component_list_sink<'a>(
    mut to: Destination<'a>,
    layer: &LayerInfo,
) -> Result<Box<dyn Sink + 'a>> {
    let area = if layer.cell_areas().is_some() { ",area" } else { "" };
    to.write(format!("label,cells,x_min,y_min,x_max,y_max{area}\n").as_bytes())?;
    Ok(Box::new(CsvList(to)))
}

struct CsvList<'a>(Destination<'a>);

impl Sink for CsvList<'_> {
    fn requested(&self) -> Requested {
        Requested { components: true, ..Requested::default() }
    }

    fn accept(&mut self, _band: &ResultBand<'_>) -> Result<()> {
        Ok(())
    }

    fn accept_components(&mut self, components: &[Component]) -> Result<()> {
        let texts = workers::map(components.chunks(TASK_LINES), lines);
        texts.iter().try_for_each(|text| self.0.write(text))
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        self.0.finish()
    }
}

fn lines(components: &[Component]) -> Vec<u8> {
    let mut digits = itoa::Buffer::new();
    let mut text = Vec::new();
    for &Component { label, cells, min, max, area } in components {
        text.extend_from_slice(digits.format(label).as_bytes());
        for number in [cells as i64, min[0], min[1], max[0], max[1]] {
            text.push(b',');
            text.extend_from_slice(digits.format(number).as_bytes());
        }
        if let Some(area) = area {
            text.extend_from_slice(format!(",{}", significant(area)).as_bytes());
        }
        text.push(b'\n');
    }
    text
}

/// Rounds to 12 digits, so that a cell of 30 m with a rounding error still has an area of 900.
fn significant(area: f64) -> f64 {
    format!("{area:.11e}").parse().unwrap_or(area)
}

/// Passes the components to a function.
pub struct ComponentCallback<F>(pub F);

impl<F: FnMut(&[Component]) + Send> Sink for ComponentCallback<F> {
    fn requested(&self) -> Requested {
        Requested { components: true, ..Requested::default() }
    }

    fn accept(&mut self, _band: &ResultBand<'_>) -> Result<()> {
        Ok(())
    }

    fn accept_components(&mut self, components: &[Component]) -> Result<()> {
        (self.0)(components);
        Ok(())
    }
}
