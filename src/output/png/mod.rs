//! The PNG writer: [`grid`] streams a grid, and [`picture`] encodes a figure or a tile in memory.

mod chunks;
pub mod grid;
pub mod picture;

pub const MAX_SIDE: u32 = i32::MAX as u32;
