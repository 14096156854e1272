//! From stored pixels of any type to set and empty cells. Every binary format reads through here.

mod bilevel;
mod brightness;
mod byte_mask;
mod classifier;
mod format;
mod key_set;
mod keys;
mod matcher;
mod observed;
mod passing;
mod raw;
mod sample;
mod scanlines;
mod tolerance;

pub use classifier::Classifier;
pub use format::{Colour, PaletteEntry, PixelFormat};
pub use keys::SortKey;
pub use observed::Observed;
pub use raw::RawRows;
pub use sample::{Encoding, Sample};
pub use scanlines::{Scanlines, scan};
