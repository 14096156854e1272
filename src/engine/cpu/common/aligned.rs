//! Buffers that start on a cache line. A vector that straddles two lines costs twice as much to
//! load, and more to store.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct CacheLine(pub [u64; 8]);

#[derive(Clone)]
pub struct Aligned<T> {
    lines: Vec<CacheLine>,
    element: PhantomData<T>,
}

impl<T: Pod> Aligned<T> {
    /// The length is rounded up to whole lines.
    pub fn zeroed(length: usize) -> Self {
        let lines = (length * size_of::<T>()).div_ceil(size_of::<CacheLine>());
        Self { lines: vec![CacheLine::zeroed(); lines], element: PhantomData }
    }

    pub fn filled(value: T, length: usize) -> Self {
        let mut row = Self::zeroed(length);
        row.fill(value);
        row
    }
}

impl<T: Pod> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.lines)
    }
}

impl<T: Pod> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.lines)
    }
}
