//! Fallible allocation, for sizes that come from the input.

use std::io;

use crate::grid::{BitRows, PerPlane, PlaneRect};
use crate::units::byte_size;

pub fn out_of_memory(bytes: u64) -> io::Error {
    let cause = format!("reading it needs {} of memory, which is not available", byte_size(bytes));
    io::Error::new(io::ErrorKind::OutOfMemory, cause)
}

/// Reserves capacity for a total of `length` items.
pub fn reserve<T>(items: &mut Vec<T>, length: usize) -> io::Result<()> {
    let bytes = (length as u64).saturating_mul(size_of::<T>() as u64);
    items.try_reserve_exact(length.saturating_sub(items.len())).map_err(|_| out_of_memory(bytes))
}

pub fn resize<T: Clone + Default>(items: &mut Vec<T>, length: usize) -> io::Result<()> {
    reserve(items, length).map(|()| items.resize(length, T::default()))
}

/// Checks that other code can allocate `bytes`, by allocating and freeing them.
pub fn check(bytes: u64) -> io::Result<()> {
    const MIN_CHECKED_BYTES: u64 = 1 << 20;
    if bytes < MIN_CHECKED_BYTES {
        return Ok(());
    }
    let length = usize::try_from(bytes).map_err(|_| out_of_memory(bytes))?;
    reserve(std::hint::black_box(&mut Vec::<u8>::new()), length)
}

/// Allocates the same planes as `like` has, with every cell empty.
pub fn planes<T>(width: usize, height: usize, like: &PerPlane<T>) -> io::Result<PlaneRect> {
    check(BitRows::bytes(width, height, 0).saturating_mul(like.len() as u64))?;
    Ok(like.map(|_| BitRows::new(width, height, 0)))
}
