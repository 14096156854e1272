//! A run's outputs, fed as one.

use super::host_blocks::HostBlocks;
use super::output::{Ready, Render};
use super::{Output, Summary};
use crate::error::{Error, ErrorKind, Result};
use crate::files_read::FilesRead;
use crate::grid::{RleHeader, Wants};
use crate::output::{Destination, Finished, Sink, Subject};

/// When a reader closes one output's pipe, as `head` does, the others are still finished.
#[derive(Default)]
pub struct Sinks<'a> {
    open: Vec<Box<dyn Sink + 'a>>,
    summaries: Vec<(Destination<'a>, Render<'a>)>,
    closed_pipe: Option<Error>,
}

impl<'a> Sinks<'a> {
    pub fn new(outputs: Vec<Output<'a>>, layers: &[Subject], header: &RleHeader) -> Result<Self> {
        let mut sinks = Self::default();
        for output in outputs {
            match output.prepare(layers, header)? {
                Ready::Sink(sink) => match (sinks.wants().blocks, sink.wants().blocks) {
                    (Some(first), Some(own)) if own != first => {
                        sinks.open.push(Box::new(HostBlocks(sink, own)))
                    }
                    _ => sinks.open.push(sink),
                },
                Ready::Summary(destination, render) => sinks.summaries.push((*destination, render)),
            }
        }
        Ok(sinks)
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// All that they want between them.
    pub fn wants(&self) -> Wants {
        self.open.iter().map(|sink| sink.wants()).fold(Wants::default(), |all, one| Wants {
            values: all.values || one.values,
            // Every sink may look at the cells, unless it wants blocks alone.
            cells: all.cells || one.grids() || one.blocks.is_none(),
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
    pub fn finish(
        mut self,
        input: &FilesRead,
        summarize: impl FnOnce() -> Summary,
    ) -> Result<Summary> {
        input.check_unchanged()?;
        let mut finished = Vec::new();
        for sink in std::mem::take(&mut self.open) {
            finished.extend(self.unless_closed(sink.finish())?);
        }
        let summary = summarize();
        for (mut destination, render) in std::mem::take(&mut self.summaries) {
            let written =
                destination.write(render(&summary).as_bytes()).and_then(|()| destination.finish());
            finished.extend(self.unless_closed(written)?);
        }
        finished.iter().try_for_each(|output| output.check_spares(input))?;
        Finished::commit(finished)?;
        self.closed_pipe.map_or(Ok(summary), Err)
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
