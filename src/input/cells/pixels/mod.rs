//! Converts stored pixels of any type to set and empty cells, for every binary format.

mod bilevel;
mod brightness;
mod classifier;
mod compiled_rule;
mod format;
mod key_set;
mod key_table;
mod keys;
mod matcher;
mod nonzero;
mod observed;
mod raw;
mod sample;
mod scanlines;
mod tolerance;

pub use classifier::Classifier;
pub use format::{Colour, PaletteEntry, PixelFormat};
pub use keys::SortKey;
pub use observed::Observed;
pub use raw::{Maxval, RawRows};
pub use sample::{NumberKind, Sample};
pub use scanlines::{Scanlines, scan};
