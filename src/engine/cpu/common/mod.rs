//! Code that the kernels of several stages share.

pub mod aligned;
pub mod level;
pub mod non_temporal;
pub mod plane_writer;
pub mod planes;
pub mod widen;
