//! The chunks of a PNG file.

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";

/// The IEND chunk, which is the same in every file.
pub const END: &[u8] = b"\0\0\0\0IEND\xae\x42\x60\x82";

/// Filter types. Each row starts with one, which says what was subtracted from its bytes.
pub const NO_FILTER: u8 = 0;
pub const SUB_FILTER: u8 = 1;
pub const UP_FILTER: u8 = 2;

/// PNG's colour type, with its palette or transparent level.
#[derive(Clone, Copy)]
pub enum Colours<'a> {
    Grey { transparent: Option<u16> },
    Rgb,
    Indexed(&'a [[u8; 3]]),
}

/// Returns the bytes before the pixel data. `depth` is the bits per sample.
pub fn header(size: [u32; 2], depth: u8, colours: Colours<'_>) -> Vec<u8> {
    let colour_type = match colours {
        Colours::Grey { .. } => 0,
        Colours::Rgb => 2,
        Colours::Indexed(_) => 3,
    };
    let [width, height] = size.map(u32::to_be_bytes);
    let mut header = SIGNATURE.to_vec();
    push(b"IHDR", &[&width[..], &height, &[depth, colour_type, 0, 0, 0]].concat(), &mut header);
    match colours {
        Colours::Grey { transparent: Some(level) } => {
            push(b"tRNS", &level.to_be_bytes(), &mut header)
        }
        Colours::Indexed(palette) => push(b"PLTE", palette.as_flattened(), &mut header),
        _ => {}
    }
    header
}

/// Appends a chunk: its length, type, data and checksum.
pub fn push(kind: &[u8; 4], data: &[u8], out: &mut Vec<u8>) {
    out.extend((data.len() as u32).to_be_bytes());
    let start = out.len();
    out.extend(kind);
    out.extend_from_slice(data);
    out.extend(crc32fast::hash(&out[start..]).to_be_bytes());
}
