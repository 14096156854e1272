//! Passes a run's results to all its outputs.

use super::host_blocks;
use crate::error::{Error, ErrorKind, Result};
use crate::files_read::FilesRead;
use crate::grid::Requested;
use crate::job::Summary;
use crate::output::{Destination, Finished, ResultBand, Sink};

/// Turns a run's summary into text.
pub type Render<'a> = Box<dyn FnOnce(&Summary) -> String + Send + 'a>;

/// When a reader closes one output's pipe, as `head` does, the others are still finished.
#[derive(Default)]
pub struct Sinks<'a> {
    open: Vec<Box<dyn Sink + 'a>>,
    /// The union of what the sinks request. The first block size is the engine's.
    pub requested: Requested,
    summaries: Vec<(Destination<'a>, Render<'a>)>,
    closed_pipe: Option<Error>,
}

impl<'a> Sinks<'a> {
    pub fn add(&mut self, sink: Box<dyn Sink + 'a>) {
        let all = &mut self.requested;
        let one = sink.requested();
        all.blocks = all.blocks.or(one.blocks);
        let needs_host_blocks = one.blocks.is_some() && one.blocks != all.blocks;
        all.values |= one.values || needs_host_blocks;
        // Any sink may read the cells, except one that requests only the engine's blocks.
        all.cells |= one.grids() || one.blocks.is_none() || needs_host_blocks;
        all.anchors |= one.anchors;
        all.components |= one.components;
        self.open.push(sink);
    }

    pub fn add_summary(&mut self, destination: Destination<'a>, render: Render<'a>) {
        self.summaries.push((destination, render));
    }

    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    /// Whether any of the pictures, or any of the other sinks, needs every cell's value.
    pub fn needs_values(&self, is_picture: bool) -> bool {
        self.open.iter().filter(|sink| sink.is_picture() == is_picture).any(|sink| {
            let Requested { values, blocks, .. } = sink.requested();
            values || blocks.is_some() && blocks != self.requested.blocks
        })
    }

    pub fn accept(&mut self, band: &ResultBand<'_>) -> Result<()> {
        self.accept_where(band, |_| true)
    }

    pub fn accept_where(
        &mut self,
        band: &ResultBand<'_>,
        is_for: impl Fn(&dyn Sink) -> bool,
    ) -> Result<()> {
        let engine_size = self.requested.blocks;
        self.for_each(|sink| match sink.requested().blocks {
            _ if !is_for(sink) => Ok(()),
            Some(size) if Some(size) != engine_size => {
                let blocks = host_blocks::of_band(band, size);
                sink.accept(&ResultBand { blocks: blocks.as_ref(), ..*band })
            }
            _ => sink.accept(band),
        })
    }

    /// Drops any sink whose pipe has closed, and fails if that leaves none.
    pub fn for_each(&mut self, mut accept: impl FnMut(&mut dyn Sink) -> Result<()>) -> Result<()> {
        for mut sink in std::mem::take(&mut self.open) {
            if self.defer_closed_pipe(accept(sink.as_mut()))?.is_some() {
                self.open.push(sink);
            }
        }
        self.closed_pipe.take_if(|_| self.open.is_empty()).map_or(Ok(()), Err)
    }

    /// Finishes the outputs and renames their files into place, then reports any closed pipe.
    pub fn finish(
        mut self,
        input: &FilesRead,
        summarize: impl FnOnce() -> Summary,
    ) -> Result<Summary> {
        input.check_unchanged()?;
        let mut finished = Vec::new();
        for sink in std::mem::take(&mut self.open) {
            finished.extend(self.defer_closed_pipe(sink.finish())?);
        }
        let summary = summarize();
        for (mut destination, render) in std::mem::take(&mut self.summaries) {
            let written =
                destination.write(render(&summary).as_bytes()).and_then(|()| destination.finish());
            finished.extend(self.defer_closed_pipe(written)?);
        }
        finished.iter().try_for_each(|output| output.check_keeps(input))?;
        Finished::commit(finished)?;
        self.closed_pipe.map_or(Ok(summary), Err)
    }

    fn defer_closed_pipe<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if error.kind() == ErrorKind::ClosedPipe => {
                self.closed_pipe = Some(error);
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}
