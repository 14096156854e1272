//! PBM, PGM and PPM, plain and raw.

use std::fmt::Display;
use std::io::BufRead;

use super::PictureRaster;
use crate::error::{Error, Result};
use crate::input::cells::{
    Classifier, Colour, Maxval, PixelFormat, RawRows, Sample, Scanlines, scan,
};
use crate::input::io::{InputStream, READ_BYTES, memory};
use crate::input::{Reading, ambiguity};
use crate::units::grouped;

/// A table's header may start with `P1` too, but continues with a separator or another name.
pub fn is_netpbm(start: &[u8]) -> bool {
    let [b'P', b'1'..=b'6', rest @ ..] = start else { return false };
    let blanks = rest.iter().take_while(|byte| b" \t".contains(byte)).count();
    match rest.get(blanks) {
        None | Some(b'\n' | b'\r' | b'#') => true,
        Some(next) => blanks > 0 && (next.is_ascii_digit() || *next == b'-'),
    }
}

pub fn read<'a>(mut stream: InputStream<'a>, reading: &Reading) -> Result<PictureRaster<'a>> {
    let magic = reading.check_io(stream.next_bytes(2))?[1];
    let is_plain = magic <= b'3';
    let is_bitmap = matches!(magic, b'1' | b'4');
    let mut lexer = Lexer { stream, reading: reading.clone(), line: 1, saw_crlf: false };
    let size = (lexer.number("the width")?, lexer.number("the height")?);
    let width = reading.checked_width(size.0, size.1)?;
    let maxval = if is_bitmap { 1 } else { lexer.number("the maxval")? };
    if !(1..=65535).contains(&maxval) {
        return Err(lexer.error(format_args!("the maxval is {maxval}, not 1 to 65535")));
    }

    let bits = match magic {
        b'4' => 1,
        _ if maxval < 256 => 8,
        _ => 16,
    };
    let colour = match magic {
        _ if is_bitmap => Colour::WhiteIsZero,
        b'2' | b'5' => Colour::BlackIsZero,
        _ => Colour::Rgb,
    };
    let format =
        PixelFormat { full_scale: maxval, ..PixelFormat::new(Sample::unsigned(bits), colour) };
    let bands = format.raster_bands();
    let row_samples = width * bands;
    let row_bytes = format.row_bytes(width);
    let classifier = Classifier::new(format.for_reading(reading)?, reading)?;
    let maxval = maxval as u16;

    if is_plain {
        let unread_samples = row_samples as u128 * u128::from(size.1);
        lexer.stream.check_length(reading, size, unread_samples)?;
        let lines = PlainRaster {
            lexer,
            is_bitmap,
            maxval,
            row_samples,
            unread_samples,
            bytes: Vec::new(),
        };
        return Ok(PictureRaster { raster: scan(lines, classifier, width, size.1), bands });
    }
    lexer.end_header(row_bytes as u128 * u128::from(size.1))?;
    let mut rows = RawRows::new(lexer.stream, reading, size, row_bytes, is_netpbm)?;
    let has_full_range = is_bitmap || maxval == 255 || maxval == 65535;
    rows.maxval = (!has_full_range).then_some(Maxval(maxval));
    Ok(PictureRaster { raster: rows.raster(classifier, size.1)?, bands })
}

fn is_space(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == 0x0b
}

/// Reads the numbers of a header or of a plain raster.
struct Lexer<'a> {
    stream: InputStream<'a>,
    reading: Reading,
    line: u64,
    saw_crlf: bool,
}

impl Lexer<'_> {
    fn error(&self, cause: impl Display) -> Error {
        Error::input(format_args!("{}, line {}", self.reading.name, self.line), cause)
    }

    fn unexpected(&self, found: Option<u8>, expected: &str) -> Error {
        match found {
            Some(byte) => {
                self.error(format_args!("expected {expected}, not '{}'", byte.escape_ascii()))
            }
            None => self.error(format_args!("is cut off where {expected} should be")),
        }
    }

    #[inline]
    fn peek(&mut self) -> Result<Option<u8>> {
        let bytes = self.reading.check_io(self.stream.fill_buf())?;
        Ok(bytes.first().copied())
    }

    fn skip_comment(&mut self) -> Result<()> {
        while !matches!(self.peek()?, None | Some(b'\n' | b'\r')) {
            self.stream.consume(1);
        }
        Ok(())
    }

    /// Skips white space and comments, and peeks at the next byte.
    #[inline]
    fn skip_space(&mut self) -> Result<Option<u8>> {
        let mut previous = 0;
        loop {
            match self.peek()? {
                Some(b'#') => self.skip_comment()?,
                Some(byte) if is_space(byte) => {
                    self.line += u64::from(byte == b'\n');
                    self.saw_crlf |= [previous, byte] == *b"\r\n";
                    previous = byte;
                    self.stream.consume(1);
                }
                other => return Ok(other),
            }
        }
    }

    #[inline]
    fn number(&mut self, what: &str) -> Result<u64> {
        let mut next = self.skip_space()?;
        let mut number = None;
        while let Some(digit @ b'0'..=b'9') = next {
            let longer = number.unwrap_or(0_u64).checked_mul(10);
            let longer = longer.and_then(|tens| tens.checked_add((digit - b'0').into()));
            number = Some(longer.ok_or_else(|| self.error(format_args!("{what} is too large")))?);
            self.stream.consume(1);
            next = self.peek()?;
        }
        let is_whole = next.is_none_or(|byte| is_space(byte) || byte == b'#');
        number.filter(|_| is_whole).ok_or_else(|| self.unexpected(next, what))
    }

    /// Skips the one white-space byte before a raw raster of `length` bytes.
    fn end_header(&mut self, length: u128) -> Result<()> {
        if self.peek()? == Some(b'#') {
            self.skip_comment()?;
        }
        // Taking the LF of a header's last CRLF as a pixel would shift the whole picture.
        let is_crlf = self.reading.check_io(self.stream.next_bytes(1))? == b"\r"
            && self.reading.check_io(self.stream.peek(READ_BYTES))?.starts_with(b"\n")
            && match self.stream.remaining().map(u128::from) {
                Some(remaining) if remaining <= length + 1 => remaining > length,
                _ => self.saw_crlf,
            };
        self.stream.consume(is_crlf.into());
        Ok(())
    }
}

/// Converts decimal samples to those of a raw raster, at one or two bytes each.
struct PlainRaster<'a> {
    lexer: Lexer<'a>,
    is_bitmap: bool,
    maxval: u16,
    row_samples: usize,
    unread_samples: u128,
    bytes: Vec<u8>,
}

impl PlainRaster<'_> {
    /// A bitmap's digits need no separator.
    fn read_digits(&mut self, count: usize) -> Result<()> {
        while self.bytes.len() < count {
            match self.lexer.skip_space()? {
                Some(b'0' | b'1') => {}
                Some(other) => return Err(self.lexer.unexpected(Some(other), "0 or 1")),
                None => return Err(self.cut_off(self.bytes.len())),
            }
            let Lexer { stream, reading, .. } = &mut self.lexer;
            let text = reading.check_io(stream.fill_buf())?;
            let mut taken = 0;
            for &byte in text.iter().take(count - self.bytes.len()) {
                match byte {
                    b'0' | b'1' => self.bytes.push(byte - b'0'),
                    b' ' => {}
                    _ => break,
                }
                taken += 1;
            }
            stream.consume(taken);
        }
        Ok(())
    }

    fn read_numbers(&mut self, count: usize) -> Result<()> {
        for index in 0..count {
            if self.lexer.skip_space()?.is_none() {
                return Err(self.cut_off(index));
            }
            let value = self.lexer.number("a whole number")?;
            if value > self.maxval.into() {
                let cause = format!("{value} is above the maxval, {}", self.maxval);
                return Err(self.lexer.error(cause));
            }
            self.bytes.extend((self.maxval > 255).then_some((value >> 8) as u8));
            self.bytes.push(value as u8);
        }
        Ok(())
    }

    fn cut_off(&self, read: usize) -> Error {
        let missing = grouped(self.unread_samples - read as u128);
        self.lexer.error(format_args!("is cut off: it lacks the last {missing} of its values"))
    }
}

impl Scanlines for PlainRaster<'_> {
    fn next(&mut self, rows: usize) -> Result<&[u8]> {
        let count = rows * self.row_samples;
        self.bytes.clear();
        let length = count * (1 + usize::from(self.maxval > 255));
        self.lexer.reading.check_io(memory::reserve(&mut self.bytes, length))?;
        if self.is_bitmap { self.read_digits(count) } else { self.read_numbers(count) }?;
        self.unread_samples -= count as u128;
        Ok(&self.bytes)
    }

    fn finish(&mut self) -> Result<()> {
        let lexer = &mut self.lexer;
        let Some(next) = lexer.skip_space()? else { return Ok(()) };
        if is_netpbm(lexer.reading.check_io(lexer.stream.peek(64))?) {
            ambiguity::only_the_first(&lexer.reading, "boards");
        } else if next.is_ascii_digit() {
            return Err(lexer.error("holds more values than its header declares"));
        } else {
            lexer.reading.note(format_args!("the text from line {} on was not read", lexer.line));
        }
        Ok(())
    }
}
