//! What the outputs need from an engine. Whatever nobody wants is not computed or brought back.

use super::BlockSize;

/// The products of a job, beyond its totals.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Wants {
    /// Every cell's value.
    pub values: bool,
    /// A bit on the least corner of each unit square.
    pub anchors: bool,
    /// The values reduced to blocks of this size.
    pub blocks: Option<BlockSize>,
}
