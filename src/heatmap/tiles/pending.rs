//! Compressed tiles that wait for their colours.

use std::io;
use std::path::{Path, PathBuf};

use super::scratch::Scratch;
use crate::heatmap::pyramid::{Picture, Tile};
use crate::workers;

/// The tiles that one thread finishes at a time.
const BATCH: usize = 64;

/// Before each picture's values and stream: its tile, its size, and the lengths of those two.
type Head = [u64; 7];

#[derive(Debug)]
pub struct Pending {
    batches: Vec<Scratch>,
    /// How many more bytes may wait in memory. The rest go to files in `folder`.
    room: u64,
    folder: PathBuf,
}

impl Pending {
    pub fn new(folder: &Path, room: u64) -> Self {
        Self { batches: Vec::new(), room, folder: folder.to_owned() }
    }

    pub fn add(&mut self, pictures: &[(Tile, Picture)]) -> io::Result<()> {
        let bytes = pictures
            .iter()
            .map(|(_, picture)| picture.image.stream.len() + size_of_val(&picture.values[..]));
        self.room = self.room.saturating_sub(bytes.sum::<usize>() as u64);
        let folder = (self.room == 0).then_some(&*self.folder);
        let scratch = |batch| Scratch::holding(encode(batch), folder);
        for batch in workers::map(pictures.chunks(BATCH), scratch) {
            self.batches.push(batch?);
        }
        Ok(())
    }

    /// Hands over each, on all threads. A batch's file is gone before its tiles are written.
    pub fn drain(
        &mut self,
        finish: impl Fn(Tile, Picture) -> io::Result<()> + Send + Sync,
    ) -> io::Result<()> {
        let drain =
            |batch: Scratch| decode(&batch.take()?).try_for_each(|(tile, own)| finish(tile, own));
        workers::map(self.batches.drain(..), drain).into_iter().collect()
    }
}

fn encode(pictures: &[(Tile, Picture)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (tile, Picture { image, values, .. }) in pictures {
        let parts = [bytemuck::cast_slice(values), &image.stream[..]];
        let ([width, height], [values, stream]) = (image.size, parts.map(<[u8]>::len));
        let [depth, width, height, values, stream] =
            [tile.depth, width, height, values, stream].map(|number| number as u64);
        let head: Head = [depth, tile.column, tile.row, width, height, values, stream];
        bytes.extend_from_slice(bytemuck::bytes_of(&head));
        parts.into_iter().for_each(|part| bytes.extend_from_slice(part));
    }
    bytes
}

fn decode(mut bytes: &[u8]) -> impl Iterator<Item = (Tile, Picture)> {
    std::iter::from_fn(move || {
        let [depth, column, row, width, height, values, stream]: Head =
            bytemuck::pod_read_unaligned(bytes.split_off(..size_of::<Head>())?);
        let values = bytemuck::pod_collect_to_vec(bytes.split_off(..values as usize)?);
        let stream = bytes.split_off(..stream as usize)?.to_vec();
        let picture = Picture::from_parts([width as usize, height as usize], values, stream);
        Some((Tile { depth: depth as usize, column, row }, picture))
    })
}
