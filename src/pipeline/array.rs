//! Boards from arrays in memory.
