//! What a caller of the library sees: a [`Sweep`] from an [`Input`] to [`Output`]s.

mod array;
mod chunks;
mod input;
mod layout;
mod output;
mod stack;
mod sweep;
#[cfg(test)]
mod tests;

pub use array::{Array, Element};
pub use chunks::{Chunk, ChunkedComponents};
pub use input::Input;
pub use layout::{BlockSums, GridLayout};
pub use output::{Output, Rows};
pub use stack::Stack;
pub use sweep::{Sweep, corners, count, squares};
