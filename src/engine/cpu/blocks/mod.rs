//! Block sums and maxima, which each stage computes as it goes.

pub mod columns;
pub mod planes;
