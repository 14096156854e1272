//! The `bitsweep` command.

fn main() {}
