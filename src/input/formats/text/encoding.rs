//! Converts text to UTF-8 with `\n` line ends.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Decodes UTF-16 that has a byte-order mark. Other bytes pass through unchanged, since only titles
/// and labels can depend on a code page.
pub fn decoded<'a>(reader: impl Read + 'a) -> impl Read + 'a {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

/// Ctrl-Z, which DOS programs write as the last byte of a file.
pub const END_OF_FILE: u8 = 0x1a;

/// Returns the number of bytes at the end whose meaning depends on what follows them.
pub fn incomplete_suffix(bytes: &[u8]) -> usize {
    match bytes {
        [.., b'\r' | END_OF_FILE | 0xc2 | 0xe2 | 0xef] => 1,
        [.., 0xe2 | 0xef, _] => 2,
        _ => 0,
    }
}

/// Rewrites line ends and typographic characters in place, and returns the new length.
pub fn normalize(bytes: &mut [u8]) -> usize {
    let length = unify_line_ends(bytes);
    if bytes[..length].is_ascii() { length } else { replace_lookalikes(&mut bytes[..length]) }
}

fn unify_line_ends(bytes: &mut [u8]) -> usize {
    let Some(first) = memchr::memchr(b'\r', bytes) else { return bytes.len() };
    let mut written = first;
    let mut previous = 0;
    for index in first..bytes.len() {
        let byte = bytes[index];
        bytes[written] = if byte == b'\r' { b'\n' } else { byte };
        written += usize::from([previous, byte] != *b"\r\n");
        previous = byte;
    }
    written
}

fn replace_lookalikes(bytes: &mut [u8]) -> usize {
    let mut written = 0;
    let mut index = 0;
    while index < bytes.len() {
        let (replacement, length) = match bytes[index..] {
            [0xef, 0xbb, 0xbf, ..] => (None, 3),       // byte-order mark
            [0xc2, 0xa0, ..] => (Some(b' '), 2),       // no-break space
            [0xe2, 0x88, 0x92, ..] => (Some(b'-'), 3), // minus sign
            [0xef, 0xbc, low @ 0x81..=0xbf, ..] => (Some(low - 0x60), 3), // full-width ! to _
            _ => (Some(bytes[index]), 1),
        };
        if let Some(byte) = replacement {
            bytes[written] = byte;
            written += 1;
        }
        index += length;
    }
    written
}
