//! The buffers and textures that hold a caller's board and results, and their validation.

use wgpu::{BufferUsages, TextureFormat, TextureSampleType, TextureUsages};

use crate::engine::gpu::compute::Compute;
use crate::engine::gpu::shaders::Shader;
use crate::error::{Error, Result};
use crate::grid::ValueType;

/// The kernels load and store 16 bytes at a time.
const ROW_ALIGN: u64 = 16;

/// A caller's buffer, and its row stride if the caller has set one.
#[derive(Debug, Clone, Copy)]
pub(super) struct RowBuffer<'a> {
    pub buffer: &'a wgpu::Buffer,
    bytes_per_row: Option<u32>,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Storage<'a> {
    Buffer(RowBuffer<'a>),
    Texture(&'a wgpu::Texture),
}

/// A board on a wgpu device, for a [`GpuRecorder`](super::GpuRecorder). Row 0 is the top.
///
/// ```no_run
/// # use bitsweep::{GpuBoard, wgpu};
/// # fn example(bits: &wgpu::Buffer) {
/// // The left half of a board of 2048 × 100 cells, without a copy.
/// assert_eq!(bits.size(), 256 * 100);
/// let half = GpuBoard::bits(bits, 1024, 100).bytes_per_row(256);
/// # }
/// ```
#[derive(Debug, Clone, Copy)]
pub struct GpuBoard<'a> {
    pub(super) storage: Storage<'a>,
    pub(super) width: u32,
    pub(super) height: u32,
}

impl<'a> GpuBoard<'a> {
    /// One bit per cell, in a buffer with `STORAGE` usage. Column `x` is bit `x % 32` of `u32`
    /// number `x / 32` in its row. Each row is padded to a multiple of 16 bytes, which are ignored.
    pub fn bits(buffer: &'a wgpu::Buffer, width: u32, height: u32) -> Self {
        Self { storage: GpuTarget::buffer(buffer).0, width, height }
    }

    /// One texel per cell, in a 2D texture with `TEXTURE_BINDING` usage and a float or unsigned
    /// integer format. A cell is set if its first channel is not 0. Only the first layer and mip
    /// level are read.
    pub fn texture(texture: &'a wgpu::Texture) -> Self {
        let (width, height) = (texture.width(), texture.height());
        Self { storage: Storage::Texture(texture), width, height }
    }

    /// Sets a buffer's row stride, which must be a multiple of 16.
    #[must_use]
    pub fn bytes_per_row(self, bytes: u32) -> Self {
        Self { storage: self.storage.with_row_bytes(bytes), ..self }
    }

    /// Returns the bytes in a row at one bit per cell, without padding.
    pub(super) fn bit_bytes(&self) -> u64 {
        self.width.div_ceil(8).into()
    }
}

/// Where a [`GpuRecorder`](super::GpuRecorder) writes its results.
///
/// ```no_run
/// # use bitsweep::{GpuTarget, ValueType, Window, wgpu};
/// # fn example(counts: &wgpu::Buffer) {
/// // A row of 1000 one-byte counts, padded as a later copy to a texture requires.
/// assert_eq!(Window::default().value_type(), ValueType::U8);
/// let target = GpuTarget::buffer(counts).bytes_per_row(1024);
/// # }
/// ```
#[derive(Debug, Clone, Copy)]
pub struct GpuTarget<'a>(pub(super) Storage<'a>);

impl<'a> GpuTarget<'a> {
    /// A buffer with `STORAGE` usage. It receives one value per cell, or a filter's result as
    /// [bits](GpuBoard::bits). Each row is padded to a multiple of 16 bytes, which may be
    /// overwritten.
    pub fn buffer(buffer: &'a wgpu::Buffer) -> Self {
        Self(Storage::Buffer(RowBuffer { buffer, bytes_per_row: None }))
    }

    /// A 2D texture of the board's size, with `COPY_DST` usage. Its format must match the values:
    /// `R8Uint` or `R8Unorm`, `R16Uint`, `R32Uint` or `R32Float`. A filter writes bytes of 0 and 1.
    pub fn texture(texture: &'a wgpu::Texture) -> Self {
        Self(Storage::Texture(texture))
    }

    /// Sets a buffer's row stride, which must be a multiple of 16.
    #[must_use]
    pub fn bytes_per_row(self, bytes: u32) -> Self {
        Self(self.0.with_row_bytes(bytes))
    }
}

impl Storage<'_> {
    fn with_row_bytes(mut self, bytes: u32) -> Self {
        if let Self::Buffer(rows) = &mut self {
            rows.bytes_per_row = Some(bytes);
        }
        self
    }
}

pub(super) fn invalid(role: &str, cause: impl std::fmt::Display) -> Error {
    Error::options(format_args!("the {role} on the device: {cause}"))
}

impl RowBuffer<'_> {
    /// Checks that it can hold `rows` rows of `used` bytes. Returns their stride in quads.
    pub fn stride(self, role: &str, compute: &Compute, used: u64, rows: u32) -> Result<u32> {
        let Self { buffer, bytes_per_row } = self;
        let row_bytes = bytes_per_row.map_or(used.next_multiple_of(ROW_ALIGN), u64::from);
        let size = buffer.size();
        let needed = row_bytes * u64::from(rows);
        let cause = if !buffer.usage().contains(BufferUsages::STORAGE) {
            "its buffer needs the usage STORAGE".to_owned()
        } else if row_bytes < used || row_bytes % ROW_ALIGN != 0 {
            format!(
                "bytes_per_row must be a multiple of {ROW_ALIGN} and at least {used}, not {row_bytes}"
            )
        } else if size < needed || size % 4 != 0 {
            format!(
                "{rows} rows of {row_bytes} bytes need {needed}, in whole words, and its buffer has {size}"
            )
        } else if size > compute.largest_binding().min(u32::MAX.into()) {
            format!(
                "its buffer of {size} bytes is larger than the device's max_storage_buffer_binding_size"
            )
        } else {
            return Ok((row_bytes / ROW_ALIGN) as u32);
        };
        Err(invalid(role, cause))
    }
}

fn check_texture(role: &str, texture: &wgpu::Texture, usage: TextureUsages) -> Result<()> {
    if texture.dimension() != wgpu::TextureDimension::D2 || texture.sample_count() != 1 {
        return Err(invalid(role, "its texture must be 2D, and not multisampled"));
    }
    if !texture.usage().contains(usage) {
        let names: Vec<_> = usage.iter_names().map(|(name, _)| name).collect();
        let cause = format!("its texture needs the usage {}", names.join(" and "));
        return Err(invalid(role, cause));
    }
    Ok(())
}

/// Returns the shader that packs this texture into bits.
pub(super) fn packer(texture: &wgpu::Texture) -> Result<Shader> {
    check_texture("board", texture, TextureUsages::TEXTURE_BINDING)?;
    let format = texture.format();
    match format.sample_type(None, None) {
        Some(TextureSampleType::Uint) => Ok(Shader::PackIntegers),
        Some(TextureSampleType::Float { .. }) => Ok(Shader::PackFloats),
        _ => {
            Err(invalid("board", format!("{format:?} holds neither floats nor unsigned integers")))
        }
    }
}

pub(super) fn check_target_texture(
    texture: &wgpu::Texture,
    board: &GpuBoard<'_>,
    value_type: ValueType,
) -> Result<()> {
    check_texture("target", texture, TextureUsages::COPY_DST)?;
    let formats: &[_] = match value_type {
        ValueType::U8 => &[TextureFormat::R8Uint, TextureFormat::R8Unorm],
        ValueType::U16 => &[TextureFormat::R16Uint],
        ValueType::U32 => &[TextureFormat::R32Uint],
        ValueType::F32 => &[TextureFormat::R32Float],
    };
    let (width, height) = (texture.width(), texture.height());
    let format = texture.format();
    if (width, height) == (board.width, board.height) && formats.contains(&format) {
        return Ok(());
    }
    let expected = format!("{} × {} of {:?}", board.width, board.height, formats[0]);
    let cause = format!("its texture must be {expected}, not {width} × {height} of {format:?}");
    Err(invalid("target", cause))
}
