//! NumPy's `.npz`: a zip archive of `.npy` files.

use std::io::{self, BufReader, Read};

use flate2::bufread::DeflateDecoder;
use flate2::{Crc, CrcReader, CrcWriter};
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ReaderAt, ZipLocator};

use crate::error::Result;
use crate::grid::Raster;
use crate::input::formats::quoted;
use crate::input::io::{InputStream, READ_BYTES, Store, decompressed};
use crate::input::{Contents, Reading, Wrapped};
use crate::workers;

/// Reads the archive's one array. An uncompressed array supports seeking.
pub fn read(stream: InputStream<'_>, reading: &Reading) -> Result<Contents<'static>> {
    let store = stream.into_store(reading)?;
    let damaged = |cause: rawzip::Error| {
        reading.error(format_args!("is a zip archive that is damaged or cut off: {cause}"))
    };
    let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
    let archive = ZipLocator::new().locate_in_reader(&store, &mut buffer, store.len());
    let archive = archive.map_err(|(_, cause)| damaged(cause))?;
    let mut entries = archive.entries(&mut buffer);
    let first = entries.next_entry().map_err(damaged)?;
    let Some(array) = first.filter(|first| first.file_path().as_bytes().ends_with(b".npy")) else {
        return Err(reading.error(
            "is a zip archive but no .npz, as .xlsx is; unzip it, or save the sheet as CSV",
        ));
    };
    if array.flags().is_encrypted() {
        return Err(reading.error("is encrypted; unzip it first"));
    }
    let name = quoted(array.file_path().as_bytes());
    let location = array.wayfinder();
    let method = array.compression_method();
    let checksum = array.crc32();
    if let Some(second) = entries.next_entry().map_err(damaged)? {
        let second = quoted(second.file_path().as_bytes());
        return Err(reading.error(format_args!(
            "holds several arrays, such as {name} and {second}; save one with numpy.save"
        )));
    }
    let (start, end) = archive.get_entry(location).map_err(damaged)?.compressed_data_range();
    let data = end.checked_sub(start).and_then(|length| store.slice(start, length));
    let stored = data.ok_or_else(|| reading.error("is cut off within its array"))?;
    let data = InputStream::stored(stored.clone());
    match method {
        CompressionMethod::STORE => match super::read(data, reading)? {
            Contents::Raster(raster) => {
                let reading = reading.clone();
                let check = move || check_stored(&stored, checksum, &reading);
                Ok(Contents::Raster(checked_after_reading(raster, check)))
            }
            points => check_stored(&stored, checksum, reading).map(|()| points),
        },
        CompressionMethod::DEFLATE => {
            let reader = CrcReader::new(DeflateDecoder::new(data));
            super::read(decompressed("zip", CheckedReader { reader, checksum }), reading)
        }
        _ => Err(reading.error("has a compression that NumPy does not write; unzip it first")),
    }
}

/// Verifies an uncompressed array's checksum. This needs a separate pass, since the rows are read
/// on many threads and in any order.
fn check_stored(bytes: &Store, checksum: u32, reading: &Reading) -> Result<()> {
    const CHUNK_BYTES: u64 = 16 << 20;
    let starts = (0..bytes.len()).step_by(CHUNK_BYTES as usize);
    let chunks =
        starts.filter_map(|start| bytes.slice(start, CHUNK_BYTES.min(bytes.len() - start)));
    let sums = workers::map(chunks, |chunk| {
        let mut writer = CrcWriter::new(io::sink());
        io::copy(&mut BufReader::with_capacity(READ_BYTES, chunk), &mut writer).map(|_| writer)
    });
    let mut whole = Crc::new();
    for sum in sums {
        whole.combine(reading.check_io(sum)?.crc());
    }
    if whole.sum() == checksum { Ok(()) } else { Err(reading.damaged("its checksum is wrong")) }
}

/// Runs `check` once every row has been read, so that a region does not cost a whole pass.
fn checked_after_reading<'a>(
    raster: Raster<'a>,
    check: impl Fn() -> Result<()> + Send + 'a,
) -> Raster<'a> {
    let mut unread = raster.height;
    let rows = Wrapped::new(raster.rows, Vec::new()).read_with(move |inner, top, targets| {
        let count = targets.height() as u64;
        let is_last = (1..=count).contains(&unread);
        unread = unread.saturating_sub(count);
        inner.first.read(top, targets)?;
        if is_last { check() } else { Ok(()) }
    });
    Raster { rows, ..raster }
}

/// Fails at the end of the stream if the CRC-32 differs.
struct CheckedReader<R> {
    reader: CrcReader<R>,
    checksum: u32,
}

impl<R: Read> Read for CheckedReader<R> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        match self.reader.read(target)? {
            0 if !target.is_empty() && self.reader.crc().sum() != self.checksum => {
                Err(io::Error::other("its checksum is wrong"))
            }
            count => Ok(count),
        }
    }
}

impl ReaderAt for Store {
    fn read_at(&self, target: &mut [u8], offset: u64) -> io::Result<usize> {
        let rest = self.slice(offset, self.len().saturating_sub(offset));
        rest.map_or(Ok(0), |mut rest| rest.read(target))
    }
}
