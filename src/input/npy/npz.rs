//! NumPy's `.npz`: a zip archive of `.npy` files.

use std::io::{self, BufReader, Read};
use std::ops::Range;

use flate2::bufread::DeflateDecoder;
use flate2::{Crc, CrcReader, CrcWriter};
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ReaderAt, ZipLocator};

use crate::error::Result;
use crate::grid::{Raster, RowSource, RowsMut};
use crate::input::compressed::Unpacked;
use crate::input::store::Store;
use crate::input::stream::{BLOCK_BYTES, Stream};
use crate::input::text::quoted;
use crate::input::{Contents, Reading};
use crate::workers;

/// Reads the archive's one array. If that is not compressed, its rows can be read in any order.
pub fn read(stream: Stream<'_>, reading: &Reading) -> Result<Contents<'static>> {
    let store = stream.into_store(reading)?;
    let damaged = |cause: rawzip::Error| {
        reading.fault(format_args!("is a zip archive that is damaged or cut off: {cause}"))
    };
    let mut buffer = vec![0; RECOMMENDED_BUFFER_SIZE];
    let archive = ZipLocator::new().locate_in_reader(&store, &mut buffer, store.len());
    let archive = archive.map_err(|(_, cause)| damaged(cause))?;
    let mut entries = archive.entries(&mut buffer);
    let first = entries.next_entry().map_err(damaged)?;
    let Some(array) = first.filter(|first| first.file_path().as_bytes().ends_with(b".npy")) else {
        return Err(reading.fault(
            "is a zip archive but no .npz, as .xlsx is; unzip it, or save the sheet as CSV",
        ));
    };
    if array.flags().is_encrypted() {
        return Err(reading.fault("is encrypted; unzip it first"));
    }
    let name = quoted(array.file_path().as_bytes());
    let (place, method, checksum) = (array.wayfinder(), array.compression_method(), array.crc32());
    if let Some(second) = entries.next_entry().map_err(damaged)? {
        let second = quoted(second.file_path().as_bytes());
        return Err(reading.fault(format_args!(
            "holds several arrays, such as {name} and {second}; save one with numpy.save"
        )));
    }
    let (start, end) = archive.get_entry(place).map_err(damaged)?.compressed_data_range();
    let data = end.checked_sub(start).and_then(|length| store.slice(start, length));
    let stored = data.ok_or_else(|| reading.fault("is cut off within its array"))?;
    let data = Stream::stored(stored.clone());
    match method {
        CompressionMethod::STORE => {
            let check = StoredCheck { bytes: stored, checksum, reading: reading.clone() };
            match super::read(data, reading)? {
                Contents::Raster(raster) => {
                    let rows = CheckedRows { rows: raster.rows, unread: raster.height, check };
                    Ok(Contents::Raster(Raster { rows: Box::new(rows), ..raster }))
                }
                points @ Contents::Points(_) => check.run().map(|()| points),
            }
        }
        CompressionMethod::DEFLATE => {
            let reader = CrcReader::new(DeflateDecoder::new(data));
            super::read(Unpacked::stream("zip", Checked { reader, checksum }), reading)
        }
        _ => Err(reading.fault("has a compression that NumPy does not write; unzip it first")),
    }
}

/// The checksum of an array that is not compressed. Its rows are read on many threads and in any
/// order, so this takes a pass of its own.
struct StoredCheck {
    bytes: Store,
    checksum: u32,
    reading: Reading,
}

impl StoredCheck {
    fn run(&self) -> Result<()> {
        const PART_BYTES: u64 = 16 << 20;
        let length = self.bytes.len();
        let starts = (0..length).step_by(PART_BYTES as usize);
        let parts =
            starts.filter_map(|start| self.bytes.slice(start, PART_BYTES.min(length - start)));
        let sums = workers::map(parts, |part| {
            let mut writer = CrcWriter::new(io::sink());
            io::copy(&mut BufReader::with_capacity(BLOCK_BYTES, part), &mut writer).map(|_| writer)
        });
        let mut whole = Crc::new();
        for sum in sums {
            whole.combine(sum.map_err(|cause| self.reading.failed(&cause))?.crc());
        }
        if whole.sum() == self.checksum {
            return Ok(());
        }
        Err(self.reading.fault("is damaged: its checksum is wrong"))
    }
}

/// Checks the array once all its rows have been read. A region should not cost a whole pass.
struct CheckedRows {
    rows: Box<dyn RowSource>,
    unread: u64,
    check: StoredCheck,
}

impl RowSource for CheckedRows {
    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        let unread = self.unread;
        self.unread = unread.saturating_sub(boards[0].height() as u64);
        self.rows.read_boards(boards, valid)?;
        if unread > 0 && self.unread == 0 { self.check.run() } else { Ok(()) }
    }

    fn leave_out_nan(&mut self) -> bool {
        self.rows.leave_out_nan()
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.rows.skip_to(row)
    }

    fn select_columns(&mut self, columns: Range<usize>) {
        self.rows.select_columns(columns);
    }

    fn finish(&mut self) -> Result<()> {
        self.rows.finish()
    }
}

/// Fails at its end unless the bytes had this CRC-32.
struct Checked<R> {
    reader: CrcReader<R>,
    checksum: u32,
}

impl<R: Read> Read for Checked<R> {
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
