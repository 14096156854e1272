//! Seeded random boards.
