//! Compressed tiles that wait for their colours.

use std::io;
use std::path::{Path, PathBuf};

use super::buffer::TileBuffer;
use crate::heatmap::pyramid::{Picture, TileId};
use crate::workers;

/// The number of tiles in one buffer, which one thread writes.
const BATCH: usize = 64;

/// Precedes each picture: depth, column, row, width, height, and the bytes of values and stream.
type PictureHeader = [u64; 7];

#[derive(Debug)]
pub struct PendingPictures {
    batches: Vec<TileBuffer>,
    /// How many more bytes may wait in memory. The rest go to files in `folder`.
    room: u64,
    folder: PathBuf,
}

impl PendingPictures {
    pub fn new(folder: &Path, room: u64) -> Self {
        Self { batches: Vec::new(), room, folder: folder.to_owned() }
    }

    pub fn add(&mut self, pictures: &[(TileId, Picture)]) -> io::Result<()> {
        let bytes = pictures
            .iter()
            .map(|(_, picture)| picture.image.stream.len() + size_of_val(&picture.values[..]));
        self.room = self.room.saturating_sub(bytes.sum::<usize>() as u64);
        let folder = (self.room == 0).then_some(&*self.folder);
        let buffer = |batch| TileBuffer::from_bytes(encode(batch), folder);
        for batch in workers::map(pictures.chunks(BATCH), buffer) {
            self.batches.push(batch?);
        }
        Ok(())
    }

    /// Calls `finish` for each tile, in parallel. A batch's temporary file is deleted first.
    pub fn drain(
        &mut self,
        finish: impl Fn(TileId, Picture) -> io::Result<()> + Send + Sync,
    ) -> io::Result<()> {
        let drain = |batch: TileBuffer| {
            decode(&batch.take()?).try_for_each(|(tile, picture)| finish(tile, picture))
        };
        workers::map(self.batches.drain(..), drain).into_iter().collect()
    }
}

fn encode(pictures: &[(TileId, Picture)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (tile, Picture { image, values, .. }) in pictures {
        let slices = [bytemuck::cast_slice(values), &image.stream[..]];
        let [width, height] = image.size;
        let [values, stream] = slices.map(<[u8]>::len);
        let [depth, width, height, values, stream] =
            [tile.depth, width, height, values, stream].map(|number| number as u64);
        let header: PictureHeader = [depth, tile.column, tile.row, width, height, values, stream];
        bytes.extend_from_slice(bytemuck::bytes_of(&header));
        slices.into_iter().for_each(|slice| bytes.extend_from_slice(slice));
    }
    bytes
}

fn decode(mut bytes: &[u8]) -> impl Iterator<Item = (TileId, Picture)> {
    std::iter::from_fn(move || {
        let [depth, column, row, width, height, values, stream]: PictureHeader =
            bytemuck::pod_read_unaligned(bytes.split_off(..size_of::<PictureHeader>())?);
        let values = bytemuck::pod_collect_to_vec(bytes.split_off(..values as usize)?);
        let stream = bytes.split_off(..stream as usize)?.to_vec();
        let picture = Picture::from_parts([width as usize, height as usize], values, stream);
        Some((TileId { depth: depth as usize, column, row }, picture))
    })
}
