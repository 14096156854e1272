//! What the Python package needs beyond the public API. The two are always built together, so
//! nothing here is promised to any other program.

pub use crate::engine::gpu::wrap_adapter_search;
pub use crate::input::{Attributes, Strided};
pub use crate::pipeline::chunks::{
    BlockSums, Outline, georeference, note_on_pairs, point_columns, strided_input, with_grid_type,
};
