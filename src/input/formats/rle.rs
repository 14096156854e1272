//! Golly's run-length encoding of a pattern of two states.

use std::io::{self, BufRead};

use super::quoted;
use crate::error::Result;
use crate::grid::{Edge, MAX_HEIGHT, MAX_WIDTH, RleHeader, bits};
use crate::input::cells::{Classifier, Colour, PixelFormat, Sample, Scanlines, scan};
use crate::input::io::{InputStream, memory};
use crate::input::{Decoded, Reading};
use crate::units::grouped;

const MAX_HEADER_BYTES: usize = 1 << 20;

/// Returns the leading comments, and the first other line.
fn split_header(text: &[u8]) -> (&[u8], &[u8]) {
    let mut lines = text.split_inclusive(|byte| b"\r\n".contains(byte));
    let is_comment = |line: &&[u8]| matches!(line.trim_ascii_start(), [] | [b'#', ..]);
    let length = lines.clone().take_while(is_comment).map(<[u8]>::len).sum();
    (&text[..length], lines.find(|line| !is_comment(line)).unwrap_or_default())
}

fn without_blanks(text: &[u8]) -> String {
    String::from_utf8_lossy(text).split_whitespace().collect()
}

/// Parses the width, the height and the rest of a line such as `x = 3, y = 3, rule = B3/S23`.
fn sides(line: &[u8]) -> Option<(u64, u64, String)> {
    let line = line.trim_ascii_start().starts_with(b"x").then(|| without_blanks(line))?;
    let (width, rest) = line.strip_prefix("x=")?.split_once(",y=")?;
    let (height, rest) = rest.split_once(',').unwrap_or((rest, ""));
    Some((width.parse().ok()?, height.parse().ok()?, rest.to_owned()))
}

pub fn is_rle(stream: &mut InputStream<'_>) -> io::Result<bool> {
    let text = stream.peek(MAX_HEADER_BYTES)?;
    let (comments, line) = split_header(text);
    // A list of labelled points starts the same way, but continues with another such line.
    let next = split_header(&text[comments.len() + line.len()..]).1;
    Ok(sides(line).is_some() && sides(next).is_none())
}

/// The size of a grid such as `T30,20`, or of `P30` with equal sides.
fn bounded_grid(grid: &str) -> Option<(u64, u64)> {
    let sides = grid.strip_prefix(['T', 't', 'P', 'p'])?;
    let (width, height) = sides.split_once(',').unwrap_or((sides, sides));
    Some((width.parse().ok()?, height.parse().ok()?))
        .filter(|&(width, height)| width > 0 && height > 0)
}

/// Where `#CXRLE Pos=-2,5` puts the pattern's first cell.
fn position(comments: &[u8]) -> Option<[i64; 2]> {
    let comments = String::from_utf8_lossy(comments);
    let mut words = comments
        .split(['\r', '\n'])
        .filter(|line| line.starts_with("#CXRLE"))
        .flat_map(str::split_whitespace);
    let (x, y) = words.find_map(|word| word.strip_prefix("Pos="))?.split_once(',')?;
    Some([x.parse().ok()?, y.parse().ok()?])
}

/// The rule on a line such as `#r 23/3`.
fn comment_rule(comments: &[u8]) -> Option<String> {
    let mut lines = comments.split(|byte| b"\r\n".contains(byte));
    lines.find_map(|line| line.strip_prefix(b"#r ")).map(without_blanks)
}

pub fn read<'a>(mut stream: InputStream<'a>, reading: &Reading) -> Result<Decoded<'a>> {
    let text = reading.check_io(stream.peek(MAX_HEADER_BYTES))?;
    let (comments, line) = split_header(text);
    let (pattern_width, pattern_height, rest) =
        sides(line).ok_or_else(|| reading.error("has no RLE header"))?;
    let rule = rest.strip_prefix("rule=").map(str::to_owned).or_else(|| comment_rule(comments));
    let rule = rule.as_deref().unwrap_or_default();
    let (rule, grid) = rule.split_once(':').map_or((rule, None), |(rule, grid)| (rule, Some(grid)));
    let (mut size, corner) = match grid {
        None => ((pattern_width, pattern_height), [0; 2]),
        Some(grid) => {
            let size = bounded_grid(grid).ok_or_else(|| {
                reading.error(format_args!(
                    "its grid, {}, is not supported; only a torus or a plane with both sides, as \
                     in :T30,20 and :P30,20",
                    quoted(grid.as_bytes())
                ))
            })?;
            // Golly puts the origin in the middle of the grid, and by default centres the pattern
            // on it. A pattern of unknown size starts in the grid's corner.
            let is_known = pattern_width > 0 && pattern_height > 0;
            let pattern = if is_known { (pattern_width, pattern_height) } else { size };
            let centred = [pattern.0, pattern.1].map(|side| -((side / 2) as i64));
            let [x, y] = position(comments).unwrap_or(centred);
            (size, [x.saturating_add((size.0 / 2) as i64), y.saturating_add((size.1 / 2) as i64)])
        }
    };
    let header = RleHeader {
        rule: (!rule.is_empty()).then(|| rule.to_owned()),
        edge: grid.map(|grid| if grid.starts_with(['T', 't']) { Edge::Wrap } else { Edge::Zero }),
        position: position(comments).filter(|_| grid.is_none()).unwrap_or_default(),
    };
    let length = comments.len() + line.len();
    let line = 1 + memchr::memchr_iter(b'\n', &text[..length]).count() as u64;
    stream.consume(length);

    let runs = |stream, (width, height)| RunReader {
        stream,
        reading: reading.clone(),
        width,
        height,
        left: corner[0],
        position: corner,
        extent: [0; 2],
        count: None,
        line,
        in_comment: false,
        has_ended: false,
        next_row: 0,
        words: Vec::new(),
        bytes: Vec::new(),
    };
    // To Golly, a side of 0 means that the size is unknown.
    if size.0 == 0 || size.1 == 0 {
        let store = stream.into_store(reading)?;
        let mut unbounded = runs(InputStream::stored(store.clone()), (MAX_WIDTH, MAX_HEIGHT));
        unbounded.read_through(i64::MAX)?;
        let [width, height] = unbounded.extent;
        size = (size.0.max(width), size.1.max(height));
        stream = InputStream::stored(store);
    }
    let width = reading.checked_width(size.0, size.1)?;
    let runs = runs(stream, (width, size.1));
    let format = PixelFormat::new(Sample::unsigned(1), Colour::BlackIsZero);
    let raster = scan(runs, Classifier::new(format, reading)?, width, size.1);
    Ok(Decoded { rle: Some(header), ..raster.into() })
}

struct RunReader<'a> {
    stream: InputStream<'a>,
    reading: Reading,
    width: usize,
    height: u64,
    /// The board's column at which the pattern's rows start.
    left: i64,
    /// The column and the row of the next run.
    position: [i64; 2],
    /// The width and height that contain the set cells so far.
    extent: [u64; 2],
    /// The run length that has been read so far.
    count: Option<i64>,
    line: u64,
    in_comment: bool,
    has_ended: bool,
    next_row: u64,
    words: Vec<u64>,
    bytes: Vec<u8>,
}

impl RunReader<'_> {
    /// Reads the runs up to the end of `row`, and sets their cells in `words` if that is not empty.
    fn read_through(&mut self, row: i64) -> Result<()> {
        let Self { stream, reading, position: [x, y], count, line, in_comment, has_ended, .. } =
            self;
        let invalid = |line: u64, cause: &str| Err(reading.error(format!("line {line}: {cause}")));
        while *y <= row && !*has_ended {
            let text = reading.check_io(stream.fill_buf())?;
            if text.is_empty() {
                return invalid(*line, "is cut off: the pattern does not end with \"!\"");
            }
            let mut taken = 0;
            while taken < text.len() && *y <= row && !*has_ended {
                let byte = text[taken];
                taken += 1;
                match byte {
                    b'\n' | b'\r' => {
                        *line += u64::from(byte == b'\n');
                        *in_comment = false;
                    }
                    _ if *in_comment => {}
                    b'0'..=b'9' => {
                        let tens = count.unwrap_or(0).saturating_mul(10);
                        *count = Some(tens.saturating_add((byte - b'0').into()));
                    }
                    b'b' | b'.' => *x = x.saturating_add(count.take().unwrap_or(1)),
                    b'o' | b'A' => {
                        let end = x.saturating_add(count.take().unwrap_or(1));
                        if *x < 0 || end > self.width as i64 || !(0..self.height as i64).contains(y)
                        {
                            let size =
                                format!("{} × {}", grouped(self.width), grouped(self.height));
                            let cause =
                                format!("a cell lies outside the {size} that its header declares");
                            return invalid(*line, &cause);
                        }
                        if !self.words.is_empty() {
                            bits::fill(&mut self.words, *x as usize..end as usize);
                        }
                        self.extent = [self.extent[0].max(end as u64), *y as u64 + 1];
                        *x = end;
                    }
                    b'$' => (*x, *y) = (self.left, y.saturating_add(count.take().unwrap_or(1))),
                    b'!' => *has_ended = true,
                    b'#' => *in_comment = true,
                    b' ' | b'\t' => {}
                    _ => {
                        let found = quoted(&[byte]);
                        let cause =
                            format!("{found} is not b, o, $ or !; only two states are read");
                        return invalid(*line, &cause);
                    }
                }
            }
            stream.consume(taken);
        }
        Ok(())
    }
}

impl Scanlines for RunReader<'_> {
    fn next(&mut self, rows: usize) -> Result<&[u8]> {
        let row_bytes = self.width.div_ceil(8);
        self.bytes.clear();
        self.reading.check_io(memory::resize(&mut self.words, bits::words_for(self.width)))?;
        self.reading.check_io(memory::reserve(&mut self.bytes, rows * row_bytes))?;
        for _ in 0..rows {
            self.words.fill(0);
            self.read_through(self.next_row as i64)?;
            self.next_row += 1;
            bits::swap_file_order(&mut self.words);
            self.bytes.extend_from_slice(&bytemuck::cast_slice(&self.words)[..row_bytes]);
        }
        Ok(&self.bytes)
    }

    /// Golly lets any text follow the end.
    fn finish(&mut self) -> Result<()> {
        self.read_through(i64::MAX)
    }
}
