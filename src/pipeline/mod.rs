//! Joins an input, an engine and the outputs into one pass.

mod array;
mod backend;
mod bands;
mod computer;
mod dense;
mod input;
mod output;
mod overlap;
mod plan;
mod rasterize;
mod run;
mod scattered;
mod scene;
mod sinks;
mod summary;
mod sweep;
#[cfg(test)]
mod tests;
mod verify;

pub use array::{Array, Element};
pub use backend::{Backend, simd_level};
pub(crate) use bands::{Bands, Planes};
#[cfg(feature = "view")]
pub(crate) use input::Cells;
pub use input::Input;
pub(crate) use output::check_files_apart;
pub use output::{Output, Rows};
pub use run::Event;
pub use summary::{CountStats, SquareStats, Summary};
pub use sweep::{Sweep, corners, count, squares};
