//! NumPy's `.npz`: a zip archive of `.npy` files.

use std::io::{self, Read};

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;
use rawzip::{CompressionMethod, RECOMMENDED_BUFFER_SIZE, ReaderAt, ZipLocator};

use crate::error::Result;
use crate::input::Reading;
use crate::input::compressed::Unpacked;
use crate::input::store::Store;
use crate::input::stream::Stream;
use crate::input::text::quoted;

/// The bytes of the archive's one array. If it is not compressed, they can be read in any order.
pub fn only_array(stream: Stream<'_>, reading: &Reading) -> Result<Stream<'static>> {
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
    let data = Stream::stored(data.ok_or_else(|| reading.fault("is cut off within its array"))?);
    match method {
        CompressionMethod::STORE => Ok(data),
        CompressionMethod::DEFLATE => {
            let reader = CrcReader::new(DeflateDecoder::new(data));
            Ok(Unpacked::stream("zip", Checked { reader, checksum }))
        }
        _ => Err(reading.fault("has a compression that NumPy does not write; unzip it first")),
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
