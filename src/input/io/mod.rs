//! Where an input's bytes come from: files, pipes, decompressors and temporary files.

mod bit_spill;
mod compressed;
mod inflate;
pub mod memory;
mod row_spill;
mod store;
mod stream;

pub use bit_spill::{BitSpill, SpilledBits};
pub use compressed::{decompressed, decompressor};
pub use inflate::Inflater;
pub use row_spill::{RowSpill, make_seekable};
pub use store::Store;
pub use stream::{InputStream, READ_BYTES};
