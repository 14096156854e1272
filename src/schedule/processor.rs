//! The two processors that can compute a band.

use std::ops::{Index, IndexMut};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Processor {
    Cpu,
    Gpu,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct PerProcessor<T> {
    pub cpu: T,
    pub gpu: T,
}

impl<T> Index<Processor> for PerProcessor<T> {
    type Output = T;

    fn index(&self, processor: Processor) -> &T {
        if processor == Processor::Cpu { &self.cpu } else { &self.gpu }
    }
}

impl<T> IndexMut<Processor> for PerProcessor<T> {
    fn index_mut(&mut self, processor: Processor) -> &mut T {
        if processor == Processor::Cpu { &mut self.cpu } else { &mut self.gpu }
    }
}
