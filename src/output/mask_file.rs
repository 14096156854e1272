//! GDAL's `.msk` side file, which marks the cells that have data. One-bit formats need it because
//! they have no spare value for nodata.

use super::{Destination, Finished, Format, ResultBand, Sink, tiff};
use crate::error::Result;
use crate::grid::{BitRows, Requested, ValueType, bits};
use crate::job::LayerInfo;
use crate::message::{Message, flag, message};
use crate::notes::Notes;

/// Returns a sink that writes the board through `make_board`'s sink, and the mask beside it.
pub fn sink<'a>(
    destination: Destination<'a>,
    format: Format,
    layer: &LayerInfo,
    make_board: impl FnOnce(Destination<'a>) -> Result<Box<dyn Sink + 'a>>,
) -> Result<Box<dyn Sink + 'a>> {
    let mask = if destination.is_file() && layer.extent.cells() > 0 {
        MaskOutput::File(tiff::strips::mask_sink(destination.side_file("msk")?, layer)?)
    } else {
        let note = message![
            format!("{format} needs a side file for cells without data, so they are empty in it");
            "name a file with ", flag("o")
        ];
        MaskOutput::Lost(layer.notes.clone(), note.at(destination.name()))
    };
    let board = make_board(destination)?;
    Ok(Box::new(MaskedBoard { board, mask, valid: BitRows::default(), has_nodata: false }))
}

enum MaskOutput {
    File(Box<dyn Sink>),
    // No mask can be written. The warning is added only if a cell without data occurs.
    Lost(Notes, Message),
}

struct MaskedBoard<'a> {
    board: Box<dyn Sink + 'a>,
    mask: MaskOutput,
    valid: BitRows,
    has_nodata: bool,
}

impl Sink for MaskedBoard<'_> {
    fn requested(&self) -> Requested {
        Requested { values: true, ..self.board.requested() }
    }

    fn accept(&mut self, band: &ResultBand<'_>) -> Result<()> {
        self.board.accept(band)?;
        let values = band.values.bytes();
        let nodata = ValueType::U8.nodata() as u8;
        self.has_nodata = self.has_nodata || memchr::memchr(nodata, values).is_some();
        let MaskOutput::File(mask) = &mut self.mask else { return Ok(()) };
        let width = band.cells.width();
        self.valid.reshape(width, band.cells.height(), 0)?;
        let mut zero_if_nodata = Vec::with_capacity(width);
        for (words, row) in self.valid.inner_mut().into_rows().zip(values.chunks(width)) {
            zero_if_nodata.clear();
            zero_if_nodata.extend(row.iter().map(|value| value ^ nodata));
            bits::pack_nonzero(&zero_if_nodata, words);
        }
        mask.accept(&ResultBand { cells: self.valid.view(), ..*band })
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        let Self { board, mask, has_nodata, .. } = *self;
        let board = board.finish()?;
        match mask {
            _ if !has_nodata => {}
            MaskOutput::File(mask) => return Ok(board.and(mask.finish()?)),
            MaskOutput::Lost(notes, note) => notes.push(note),
        }
        Ok(board)
    }
}
