//! Several `--set` rules on text, whose reader applies one: it is put aside and parsed for each.

use super::stream::Stream;
use super::{Contents, Decoded, Reading, SetRule, text};
use crate::error::Result;
use crate::grid::{Raster, RowSource, RowsMut};
use crate::notes::Notes;

pub fn read_text(stream: Stream<'_>, reading: &Reading) -> Result<Decoded<'static>> {
    let Some((first, rest @ [_, ..])) = reading.options.sets.split_first() else {
        return text::read(stream, reading);
    };
    let store = stream.into_store(reading)?;
    let read = |rule: &SetRule, notes| {
        let options = reading.options.clone().set(rule.clone());
        text::read(Stream::stored(store.clone()), &Reading { options, notes, ..reading.clone() })
    };
    let decoded = read(first, reading.notes.clone())?;
    let Contents::Raster(raster) = decoded.contents else { return Ok(decoded) };
    let mut sources = vec![raster.rows];
    for rule in rest {
        // Its notes would only repeat the first's.
        if let Contents::Raster(raster) = read(rule, Notes::default())?.contents {
            sources.push(raster.rows);
        }
    }
    let rules = reading.options.rule_names();
    let raster = Raster { rules, rows: Box::new(Stacked(sources)), ..raster };
    Ok(Decoded { contents: Contents::Raster(raster), ..decoded })
}

/// A source for each board.
pub(super) struct Stacked(pub Vec<Box<dyn RowSource>>);

impl RowSource for Stacked {
    fn read(&mut self, cells: RowsMut<'_>, valid: Option<RowsMut<'_>>) -> Result<()> {
        self.0[0].read(cells, valid)
    }

    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        mut valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        let mut pairs = self.0.iter_mut().zip(boards);
        pairs.try_for_each(|(source, board)| source.read(board.reborrow(), valid.take()))
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.0.iter_mut().try_fold(true, |all, source| Ok(all && source.skip_to(row)?))
    }
}
