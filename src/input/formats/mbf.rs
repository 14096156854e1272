//! Minesweeper's board file: a byte each for the width and the height, the number of mines in two
//! big-endian bytes, and then each mine's column and row.

use std::io;

use super::netpbm;
use crate::error::Result;
use crate::grid::Raster;
use crate::input::Reading;
use crate::input::io::InputStream;

const HEADER_BYTES: usize = 4;

/// The format has no signature, so the whole file is validated.
pub fn is_mbf(stream: &mut InputStream<'_>) -> io::Result<bool> {
    let &[width, height, high, low] = stream.peek(HEADER_BYTES)? else { return Ok(false) };
    let mines = usize::from(u16::from_be_bytes([high, low]));
    if width == 0 || height == 0 || mines > usize::from(width) * usize::from(height) {
        return Ok(false);
    }
    let length = HEADER_BYTES + 2 * mines;
    let bytes = stream.peek(length + 1)?;
    let is_on_board = |&[x, y]: &[u8; 2]| x < width && y < height;
    Ok(bytes.len() == length && bytes[HEADER_BYTES..].as_chunks().0.iter().all(is_on_board))
}

/// The board is small, so it is converted to a PGM, whose reader applies the options.
pub fn read<'a>(mut stream: InputStream<'a>, reading: &Reading) -> Result<Raster<'a>> {
    let mut bytes = Vec::new();
    reading.check_io(io::Read::read_to_end(&mut stream, &mut bytes))?;
    let (width, height) = (usize::from(bytes[0]), usize::from(bytes[1]));
    let mut picture = format!("P5 {width} {height} 1\n").into_bytes();
    let first = picture.len();
    picture.resize(first + width * height, 0);
    for &[x, y] in bytes[HEADER_BYTES..].as_chunks().0 {
        picture[first + usize::from(y) * width + usize::from(x)] = 1;
    }
    Ok(netpbm::read(InputStream::reader(io::Cursor::new(picture)), reading)?.raster)
}
