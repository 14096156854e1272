//! Allocations whose size an input decides. An ordinary one that fails would end the process.

use std::io;

use crate::units::byte_size;

pub fn lacking(bytes: u64) -> io::Error {
    let cause = format!("reading it needs {} of memory, which is not available", byte_size(bytes));
    io::Error::new(io::ErrorKind::OutOfMemory, cause)
}

/// Makes room for `length` items in all.
pub fn reserve<T>(items: &mut Vec<T>, length: usize) -> io::Result<()> {
    let bytes = (length as u64).saturating_mul(size_of::<T>() as u64);
    items.try_reserve_exact(length.saturating_sub(items.len())).map_err(|_| lacking(bytes))
}

pub fn resize<T: Clone + Default>(items: &mut Vec<T>, length: usize) -> io::Result<()> {
    reserve(items, length).map(|()| items.resize(length, T::default()))
}

/// For memory that other code is about to allocate: takes it and gives it back.
pub fn check(bytes: u64) -> io::Result<()> {
    const ALWAYS_THERE: u64 = 1 << 20;
    if bytes < ALWAYS_THERE {
        return Ok(());
    }
    let length = usize::try_from(bytes).map_err(|_| lacking(bytes))?;
    reserve(std::hint::black_box(&mut Vec::<u8>::new()), length)
}
