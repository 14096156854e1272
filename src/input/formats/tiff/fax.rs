//! The CCITT fax codings, as a reader of packed rows in which black is 1.
//!
//! The code tables come from the `fax` crate. Its decoders accept a row that is longer than the
//! width, and lack two of the three codings.

use std::io::{self, BufReader, Bytes, Chain, Read};

use fax::maps::{Mode, black, mode, white};
use fax::{BitReader, ByteReader};

use crate::grid::bits;
use crate::input::io::memory;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FaxKind {
    /// Run lengths, with each row starting on a byte boundary.
    Runs,
    /// Each row follows an end-of-line code and, if `mixed`, a bit that selects its coding.
    Group3 { mixed: bool },
    /// Each row as its difference from the one above.
    Group4,
}

/// The tables read ahead past the last code.
const PADDING: &[u8] = &[0; 2];

type Codes<R> = ByteReader<Bytes<BufReader<Chain<R, &'static [u8]>>>>;

pub struct Fax<R> {
    codes: Codes<R>,
    kind: FaxKind,
    width: i64,
    /// The columns at which the colour changes, in this row and the one above. Rows start white.
    changes: Vec<i64>,
    above: Vec<i64>,
    row: Vec<u64>,
    /// How many of the row's bytes have not been returned yet.
    left: usize,
}

impl<R: Read> Fax<R> {
    pub fn new(input: R, kind: FaxKind, width: usize) -> io::Result<Self> {
        let codes = ByteReader::new(BufReader::new(input.chain(PADDING)).bytes())?;
        let mut row = Vec::new();
        memory::reserve(&mut row, bits::words_for(width))?;
        let width = width as i64;
        Ok(Self { codes, kind, width, changes: Vec::new(), above: Vec::new(), row, left: 0 })
    }

    fn bit(&mut self) -> Option<bool> {
        let bit = self.codes.peek(1)?;
        self.codes.consume(1).ok().map(|()| bit == 1)
    }

    fn next_row(&mut self) -> Option<()> {
        std::mem::swap(&mut self.changes, &mut self.above);
        self.changes.clear();
        match self.kind {
            FaxKind::Runs => {
                self.row_of_runs()?;
                self.codes.consume(self.codes.bits_to_byte_boundary()).ok()
            }
            FaxKind::Group3 { mixed } => {
                if self.codes.peek(11)? == 0 {
                    while !self.bit()? {}
                }
                if !mixed || self.bit()? { self.row_of_runs() } else { self.row_of_differences() }
            }
            FaxKind::Group4 => self.row_of_differences(),
        }
    }

    /// Changes colour at `to`, which must lie between `from` and the width.
    fn change(&mut self, from: i64, to: i64) -> Option<i64> {
        if self.changes.last() == Some(&to) {
            self.changes.pop();
        } else if to < self.width {
            self.changes.push(to);
        }
        (from.max(0)..=self.width).contains(&to).then_some(to)
    }

    /// Reads a run that starts at `x`, and returns its end.
    fn run(&mut self, x: i64, is_black: bool) -> Option<i64> {
        let mut end = x.max(0);
        loop {
            let codes = &mut self.codes;
            let length = if is_black { black::decode(codes) } else { white::decode(codes) }?;
            end += i64::from(length);
            if length < 64 {
                return self.change(x, end);
            }
        }
    }

    fn row_of_runs(&mut self) -> Option<()> {
        let mut x = 0;
        let mut is_black = false;
        while x < self.width {
            x = self.run(x, is_black)?;
            is_black = !is_black;
        }
        Some(())
    }

    fn row_of_differences(&mut self) -> Option<()> {
        let mut x = -1;
        let mut is_black = false;
        let mut passed = 0;
        while x < self.width {
            while self.above.get(passed).is_some_and(|&change| change <= x) {
                passed += 1;
            }
            // The index of the next change to the other colour in the row above.
            let next = passed + (passed + usize::from(is_black)) % 2;
            let above = |index: usize| self.above.get(index).copied().unwrap_or(self.width);
            match mode::decode(&mut self.codes)? {
                Mode::Pass => x = above(next + 1),
                Mode::Vertical(shift) => {
                    x = self.change(x, above(next) + i64::from(shift))?;
                    is_black = !is_black;
                }
                Mode::Horizontal => {
                    x = self.run(x, is_black)?;
                    x = self.run(x, !is_black)?;
                }
                Mode::Extension | Mode::EOF => return None,
            }
        }
        Some(())
    }
}

impl<R: Read> Read for Fax<R> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        let width = self.width as usize;
        let row_bytes = width.div_ceil(8);
        if self.left == 0 {
            self.next_row()
                .ok_or_else(|| io::Error::other("its fax codes do not make up a row"))?;
            self.row.clear();
            self.row.resize(bits::words_for(width), 0);
            for run in self.changes.chunks(2) {
                let end = run.get(1).copied().unwrap_or(self.width);
                bits::fill(&mut self.row, run[0] as usize..end as usize);
            }
            bits::swap_file_order(&mut self.row);
            self.left = row_bytes;
        }
        let mut rest: &[u8] = &bytemuck::cast_slice(&self.row)[row_bytes - self.left..row_bytes];
        rest.read(target).inspect(|count| self.left -= count)
    }
}
