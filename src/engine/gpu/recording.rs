//! Work for the device, written down before any of it runs, so that its cost can be weighed.

use std::collections::HashMap;
use std::ops::Range;

use wgpu::WriteOnly;

use super::compute::Compute;
use super::shaders::Variant;
use super::shared::{Buffer, Parameters};

/// Where a section of a staging buffer may start. It suits a copy to a texture on every API.
pub const SECTION_ALIGN: u64 = 512;
/// The room for one dispatch's parameters, which suits every API's alignment.
pub const PARAMETER_BYTES: u64 = 256;

/// Writes one row of an upload, given its number.
pub type FillRow<'a> = Box<dyn Fn(usize, WriteOnly<'_, [u8]>) + Sync + 'a>;

pub struct Upload<'a> {
    pub rows: usize,
    pub row_bytes: usize,
    pub fill: FillRow<'a>,
}

impl<'a> Upload<'a> {
    pub fn words(words: Vec<u32>) -> Self {
        let row_bytes = size_of_val(&words[..]);
        let fill = move |_, mut row: WriteOnly<'_, [u8]>| {
            row.copy_from_slice(bytemuck::cast_slice(&words))
        };
        Self { rows: 1, row_bytes, fill: Box::new(fill) }
    }

    pub fn bytes(&self) -> u64 {
        self.rows as u64 * self.row_bytes as u64
    }
}

/// Rows of texels in a buffer.
#[derive(Debug, Clone, Copy)]
pub struct Texels {
    pub size: [usize; 2],
    pub stride: usize,
}

pub enum Command<'a> {
    /// To a buffer, from this byte of it on.
    Upload(Upload<'a>, Buffer, u64),
    UploadTexture(Upload<'a>, Texels),
    CopyToTexture(Buffer, Texels),
    Clear(Buffer, u64),
    Dispatch(Dispatch),
    Download(Buffer, Range<u64>),
}

pub struct Dispatch {
    pub variant: Variant,
    pub buffers: Vec<Buffer>,
    pub parameters: Parameters,
    /// At least one.
    pub groups: u64,
}

/// What a recording takes of one submission.
#[derive(Debug, Clone, Copy, Default)]
pub struct Load {
    /// The bytes of the two staging buffers, at most.
    pub up: u64,
    pub back: u64,
    /// Roughly how many instructions all its threads run.
    pub operations: u64,
}

impl std::ops::Add for Load {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let operations = self.operations + other.operations;
        Self { up: self.up + other.up, back: self.back + other.back, operations }
    }
}

impl Load {
    /// What every submission adds.
    pub const RECEIPT: Self = Self { up: SECTION_ALIGN, back: SECTION_ALIGN, operations: 0 };

    /// Whether the device can stage it at all.
    pub fn fits(self, compute: &Compute) -> bool {
        let whole = self + Self::RECEIPT;
        whole.up.max(whole.back) <= compute.limits.max_buffer_size
    }

    /// Whether it takes well under the two seconds after which Windows resets a GPU, also on a
    /// laptop's.
    pub fn is_brief(self, compute: &Compute) -> bool {
        self.operations <= if compute.is_software { 1 << 32 } else { 1 << 35 }
    }
}

/// Commands that run in order. A buffer keeps its bytes from one recording to the next, unless it
/// has to grow.
#[derive(Default)]
pub struct Recording<'a> {
    pub commands: Vec<Command<'a>>,
    /// The least size of each buffer that it writes first.
    pub sizes: Vec<(Buffer, u64)>,
    /// The least size of the occupancy texture, in texels.
    pub texture_size: [usize; 2],
    pub load: Load,
    /// The least that its kernels must read and write, which the benchmark reports.
    pub kernel_bytes: u64,
}

impl<'a> Recording<'a> {
    pub fn reserve(&mut self, buffer: Buffer, bytes: u64) {
        self.sizes.push((buffer, bytes.next_multiple_of(16)));
    }

    pub fn clear(&mut self, buffer: Buffer, bytes: u64) {
        self.reserve(buffer, bytes);
        self.commands.push(Command::Clear(buffer, bytes));
    }

    pub fn upload(&mut self, buffer: Buffer, offset: u64, upload: Upload<'a>) {
        self.reserve(buffer, offset + upload.bytes());
        self.load.up += upload.bytes().next_multiple_of(SECTION_ALIGN);
        self.commands.push(Command::Upload(upload, buffer, offset));
    }

    pub fn upload_texture(&mut self, texels: Texels, upload: Upload<'a>) {
        self.texture_size = texels.size;
        self.load.up += upload.bytes().next_multiple_of(SECTION_ALIGN);
        self.commands.push(Command::UploadTexture(upload, texels));
    }

    pub fn copy_to_texture(&mut self, buffer: Buffer, texels: Texels) {
        self.texture_size = texels.size;
        self.commands.push(Command::CopyToTexture(buffer, texels));
    }

    /// `buffers` are exactly those that the shader uses. Each thread runs about so many `operations`.
    pub fn dispatch(
        &mut self,
        variant: Variant,
        buffers: &[Buffer],
        parameters: Parameters,
        threads: u64,
        operations: u64,
    ) {
        self.load.up += PARAMETER_BYTES;
        self.load.operations += threads * operations;
        self.commands.push(Command::Dispatch(Dispatch {
            variant,
            buffers: buffers.to_vec(),
            parameters,
            groups: threads.div_ceil(variant.shader.threads().into()).max(1),
        }));
    }

    /// Each call gives one section of the results, an empty one too.
    pub fn download(&mut self, buffer: Buffer, bytes: Range<u64>) {
        self.load.back += (bytes.end - bytes.start).next_multiple_of(SECTION_ALIGN);
        self.commands.push(Command::Download(buffer, bytes));
    }

    pub fn largest_buffer(&self) -> u64 {
        self.sizes.iter().map(|&(_, bytes)| bytes).max().unwrap_or(0)
    }

    /// Whether it is within the device's limits.
    pub fn fits(&self, compute: &Compute) -> bool {
        let most_groups = u64::from(compute.limits.max_compute_workgroups_per_dimension).pow(2);
        let side = compute.limits.max_texture_dimension_2d as usize;
        let fits = |command: &Command<'_>| match command {
            // A thread's number must fit 32 bits, also in the surplus workgroups of a folded line.
            Command::Dispatch(Dispatch { variant, groups, .. }) => {
                *groups <= most_groups.min(u64::from((1 << 31) / variant.shader.threads()))
            }
            _ => true,
        };
        self.largest_buffer() <= compute.largest_binding()
            && self.texture_size.iter().all(|&length| length <= side)
            && self.load.fits(compute)
            && self.commands.iter().all(fits)
    }
}

/// The device memory that these recordings hold between them.
pub fn buffer_bytes<'r>(recordings: impl IntoIterator<Item = &'r Recording<'r>>) -> u64 {
    let mut sizes = HashMap::new();
    for &(buffer, bytes) in recordings.into_iter().flat_map(|recording| &recording.sizes) {
        let size = sizes.entry(buffer.name).or_insert(0);
        *size = bytes.max(*size);
    }
    sizes.values().sum()
}
