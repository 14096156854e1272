//! Turns text as it was saved into UTF-8 with one kind of line end.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Decodes UTF-16. Other bytes pass unchanged: only titles and labels can depend on a code page.
pub fn decoded<'a>(mut reader: impl Read + 'a) -> io::Result<impl Read + 'a> {
    let mut start = Vec::new();
    reader.by_ref().take(4).read_to_end(&mut start)?;
    let missing_mark: &[u8] = match start[..] {
        [1..0x80, 0, 1..0x80, 0] => b"\xff\xfe",
        [0, 1..0x80, 0, 1..0x80] => b"\xfe\xff",
        _ => b"",
    };
    let marked = missing_mark.chain(Cursor::new(start)).chain(reader);
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(marked))
}

/// How many of the last bytes [`tidy`] cannot judge before it sees what follows them.
pub fn undecided(bytes: &[u8]) -> usize {
    match bytes {
        [.., b'\r' | 0xc2 | 0xe2 | 0xef] => 1,
        [.., 0xe2 | 0xef, _] => 2,
        _ => 0,
    }
}

/// Rewrites line ends and typographic characters in place, and gives the new length.
pub fn tidy(bytes: &mut [u8]) -> usize {
    let length = unify_line_ends(bytes);
    if bytes[..length].is_ascii() { length } else { replace_lookalikes(&mut bytes[..length]) }
}

fn unify_line_ends(bytes: &mut [u8]) -> usize {
    let Some(first) = memchr::memchr(b'\r', bytes) else { return bytes.len() };
    let (mut kept, mut previous) = (first, 0);
    for index in first..bytes.len() {
        let byte = bytes[index];
        bytes[kept] = if byte == b'\r' { b'\n' } else { byte };
        kept += usize::from([previous, byte] != *b"\r\n");
        previous = byte;
    }
    kept
}

/// Undoes what web pages and word processors do to a text, and drops byte-order marks.
fn replace_lookalikes(bytes: &mut [u8]) -> usize {
    let (mut kept, mut index) = (0, 0);
    while index < bytes.len() {
        let (plain, length) = match bytes[index..] {
            [0xef, 0xbb, 0xbf, ..] => (None, 3),
            [0xc2, 0xa0, ..] => (Some(b' '), 2),
            [0xe2, 0x88, 0x92, ..] => (Some(b'-'), 3),
            [0xe2, 0x80, 0x98 | 0x99, ..] => (Some(b'\''), 3),
            // Full-width forms, U+FF01 to U+FF3F.
            [0xef, 0xbc, low @ 0x81..=0xbf, ..] => (Some(low - 0x60), 3),
            _ => (Some(bytes[index]), 1),
        };
        if let Some(plain) = plain {
            bytes[kept] = plain;
            kept += 1;
        }
        index += length;
    }
    kept
}
