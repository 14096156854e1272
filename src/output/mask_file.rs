//! The `.msk` file in which GDAL looks for the cells that have data. A board of one bit a cell has
//! no value to spare for those that have none.

use super::{Destination, Finished, Format, Sink, Slab, Subject, tiff};
use crate::error::Result;
use crate::grid::{BitRows, ValueType, Wants, bits};
use crate::message::{Message, flag, message};
use crate::notes::Notes;

/// A sink that writes the board with the sink that `make_board` makes, and its mask beside it.
pub fn sink<'a>(
    destination: Destination<'a>,
    format: Format,
    subject: &Subject,
    make_board: impl FnOnce(Destination<'a>) -> Result<Box<dyn Sink + 'a>>,
) -> Result<Box<dyn Sink + 'a>> {
    let mask = if destination.is_file() && subject.extent.cells() > 0 {
        Mask::File(tiff::strips::mask_sink(destination.side_file("msk")?, subject)?)
    } else {
        let note = message![
            format!("{format} needs a side file for cells without data, so they are empty in it");
            "name a file with ", flag("o")
        ];
        Mask::Lost(subject.notes.clone(), note.at(destination.name()))
    };
    let board = make_board(destination)?;
    Ok(Box::new(MaskedBoard { board, mask, valid: BitRows::default(), has_gaps: false }))
}

enum Mask {
    File(Box<dyn Sink>),
    Lost(Notes, Message),
}

struct MaskedBoard<'a> {
    board: Box<dyn Sink + 'a>,
    mask: Mask,
    valid: BitRows,
    has_gaps: bool,
}

impl Sink for MaskedBoard<'_> {
    fn wants(&self) -> Wants {
        Wants { values: true, ..self.board.wants() }
    }

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()> {
        self.board.accept(slab)?;
        let (values, nodata) = (slab.values.bytes(), ValueType::U8.nodata() as u8);
        self.has_gaps = self.has_gaps || memchr::memchr(nodata, values).is_some();
        let Mask::File(mask) = &mut self.mask else { return Ok(()) };
        let width = slab.cells.width();
        self.valid.reshape(width, slab.cells.height(), 0)?;
        let mut zero_if_nodata = Vec::with_capacity(width);
        for (words, row) in self.valid.inner_mut().into_rows().zip(values.chunks(width)) {
            zero_if_nodata.clear();
            zero_if_nodata.extend(row.iter().map(|value| value ^ nodata));
            bits::pack_nonzero(&zero_if_nodata, words);
        }
        mask.accept(&Slab { cells: self.valid.view(), ..*slab })
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        let Self { board, mask, has_gaps, .. } = *self;
        let board = board.finish()?;
        match mask {
            _ if !has_gaps => {}
            Mask::File(mask) => return Ok(board.and(mask.finish()?)),
            Mask::Lost(notes, note) => notes.push(note),
        }
        Ok(board)
    }
}
