//! Lists of device commands, built ahead of submission so that their cost can be checked first.

use std::collections::HashMap;
use std::ops::Range;

use wgpu::WriteOnly;

use super::compute::Compute;
use super::shaders::ShaderVariant;
use super::shared::{Buffer, Parameters};

/// The alignment of each transfer in a staging buffer. It suits a copy to a texture on every API.
pub const SECTION_ALIGN: u64 = 512;
/// The space for one dispatch's parameters, which meets every API's alignment.
pub const PARAMETER_BYTES: u64 = 256;
const _: () = assert!(size_of::<Parameters>() as u64 <= PARAMETER_BYTES);
/// The maximum size of a dispatch's buffers, unless the dispatch is a single row.
const MAX_DISPATCH_BYTES: u64 = 64 << 20;

/// Writes the row of an upload that has the given index.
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

/// The layout of rows of quads in a buffer, in units of one quad.
#[derive(Debug, Clone, Copy)]
pub struct Texels {
    pub size: [usize; 2],
    pub stride: usize,
}

#[expect(clippy::large_enum_variant, reason = "a recording has only a few")]
pub enum Command<'a> {
    /// Uploads to a buffer, at a byte offset.
    Upload(Upload<'a>, Buffer, u64),
    UploadTexture(Upload<'a>, Texels),
    CopyToTexture(Buffer, Texels),
    Clear(Buffer, u64),
    Dispatch(Dispatch),
    Download(Buffer, Range<u64>),
}

pub struct Dispatch {
    pub variant: ShaderVariant,
    pub buffers: Vec<Buffer>,
    pub parameters: Parameters,
    /// At least one.
    pub groups: u64,
}

/// An estimate of what a recording adds to a submission.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cost {
    /// Upper bounds on the bytes needed in the upload and readback staging buffers.
    pub up: u64,
    pub back: u64,
    /// The approximate number of instructions, summed over all threads.
    pub operations: u64,
}

impl std::ops::Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let operations = self.operations + other.operations;
        Self { up: self.up + other.up, back: self.back + other.back, operations }
    }
}

impl Cost {
    /// The fixed cost of the receipt that ends every submission.
    pub const RECEIPT: Self = Self { up: SECTION_ALIGN, back: SECTION_ALIGN, operations: 0 };

    /// Whether the staging buffers would be within the device's limits.
    pub fn fits(self, compute: &Compute) -> bool {
        let whole = self + Self::RECEIPT;
        whole.up.max(whole.back) <= compute.limits.max_buffer_size
    }

    /// Whether even a laptop's GPU finishes well within the two seconds that Windows allows.
    pub fn is_within_timeout(self, compute: &Compute) -> bool {
        self.operations <= if compute.is_software { 1 << 32 } else { 1 << 35 }
    }
}

/// Commands that run in order. A buffer keeps its contents between recordings, unless it grows.
#[derive(Default)]
pub struct Recording<'a> {
    pub commands: Vec<Command<'a>>,
    /// The minimum size of each buffer that the commands initialize.
    pub sizes: Vec<(Buffer, u64)>,
    /// The minimum size of the occupancy texture, in texels.
    pub texture_size: [usize; 2],
    pub cost: Cost,
    /// The minimum number of bytes that the kernels must read and write, for the benchmark.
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
        self.cost.up += upload.bytes().next_multiple_of(SECTION_ALIGN);
        self.commands.push(Command::Upload(upload, buffer, offset));
    }

    pub fn upload_texture(&mut self, texels: Texels, upload: Upload<'a>) {
        self.texture_size = texels.size;
        self.cost.up += upload.bytes().next_multiple_of(SECTION_ALIGN);
        self.commands.push(Command::UploadTexture(upload, texels));
    }

    pub fn copy_to_texture(&mut self, buffer: Buffer, texels: Texels) {
        self.texture_size = texels.size;
        self.commands.push(Command::CopyToTexture(buffer, texels));
    }

    /// `buffers` must be exactly those that the shader uses. `operations` is per thread.
    pub fn dispatch(
        &mut self,
        variant: ShaderVariant,
        buffers: &[Buffer],
        parameters: Parameters,
        threads: u64,
        operations: u64,
    ) {
        self.cost.up += PARAMETER_BYTES;
        self.cost.operations += threads * operations;
        self.commands.push(Command::Dispatch(Dispatch {
            variant,
            buffers: buffers.to_vec(),
            parameters,
            groups: threads.div_ceil(variant.shader.threads().into()).max(1),
        }));
    }

    /// Each call adds one slice, possibly empty, to those that `Ring::push_then` passes on.
    pub fn download(&mut self, buffer: Buffer, bytes: Range<u64>) {
        self.cost.back += (bytes.end - bytes.start).next_multiple_of(SECTION_ALIGN);
        self.commands.push(Command::Download(buffer, bytes));
    }

    /// Whether it is small and short enough to be a single dispatch.
    pub fn suits_one_dispatch(&self, compute: &Compute) -> bool {
        self.largest_buffer() <= MAX_DISPATCH_BYTES
            && self.fits(compute)
            && self.cost.is_within_timeout(compute)
    }

    fn largest_buffer(&self) -> u64 {
        self.sizes.iter().map(|&(_, bytes)| bytes).max().unwrap_or(0)
    }

    /// Whether it is within the device's limits.
    pub fn fits(&self, compute: &Compute) -> bool {
        let max_groups = u64::from(compute.limits.max_compute_workgroups_per_dimension).pow(2);
        let side = compute.limits.max_texture_dimension_2d as usize;
        let fits = |command: &Command<'_>| match command {
            // A thread's index must fit 32 bits, even after `dispatch_size` rounds up.
            Command::Dispatch(Dispatch { variant, groups, .. }) => {
                *groups <= max_groups.min(u64::from((1 << 31) / variant.shader.threads()))
            }
            _ => true,
        };
        self.largest_buffer() <= compute.largest_binding()
            && self.texture_size.iter().all(|&length| length <= side)
            && self.cost.fits(compute)
            && self.commands.iter().all(fits)
    }
}

/// Returns the device memory that these recordings need together.
pub fn buffer_bytes<'r>(recordings: impl IntoIterator<Item = &'r Recording<'r>>) -> u64 {
    let mut sizes = HashMap::new();
    for &(buffer, bytes) in recordings.into_iter().flat_map(|recording| &recording.sizes) {
        let size = sizes.entry(buffer.name).or_insert(0);
        *size = bytes.max(*size);
    }
    sizes.values().sum()
}
