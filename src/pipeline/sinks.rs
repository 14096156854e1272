//! A run's outputs, fed as one.

use crate::error::{Error, ErrorKind, Result};
use crate::grid::Wants;
use crate::output::{Finished, Sink};

/// When a reader closes one output's pipe, as `head` does, the others are still finished.
#[derive(Default)]
pub struct Sinks<'a> {
    open: Vec<Box<dyn Sink + 'a>>,
    closed_pipe: Option<Error>,
}

impl<'a> Sinks<'a> {
    pub fn new(open: Vec<Box<dyn Sink + 'a>>) -> Self {
        Self { open, closed_pipe: None }
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// All that they want between them.
    pub fn wants(&self) -> Wants {
        self.open.iter().map(|sink| sink.wants()).fold(Wants::default(), |all, one| Wants {
            values: all.values || one.values,
            anchors: all.anchors || one.anchors,
            blocks: all.blocks.or(one.blocks),
            ..all
        })
    }

    pub fn feed(&mut self, mut accept: impl FnMut(&mut dyn Sink) -> Result<()>) -> Result<()> {
        for mut sink in std::mem::take(&mut self.open) {
            if self.unless_closed(accept(sink.as_mut()))?.is_some() {
                self.open.push(sink);
            }
        }
        self.closed_pipe.take_if(|_| self.open.is_empty()).map_or(Ok(()), Err)
    }

    /// Puts the files in place, and only then reports a closed pipe.
    pub fn finish(mut self) -> Result<()> {
        let mut finished = Vec::new();
        for sink in std::mem::take(&mut self.open) {
            finished.extend(self.unless_closed(sink.finish())?);
        }
        Finished::commit(finished)?;
        self.closed_pipe.map_or(Ok(()), Err)
    }

    fn unless_closed<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if error.kind() == ErrorKind::ClosedPipe => {
                self.closed_pipe = Some(error);
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}
