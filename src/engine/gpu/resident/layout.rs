//! Where a caller's board and results lie on its device, and the checks that they are usable.

use wgpu::{BufferUsages, TextureFormat, TextureSampleType, TextureUsages};

use crate::engine::gpu::compute::Compute;
use crate::engine::gpu::shaders::Shader;
use crate::error::{Error, Result};
use crate::grid::ValueType;

/// The kernels load and store 16 bytes at a time.
const ROW_ALIGN: u64 = 16;
/// Twice a side must fit the shaders' signed numbers.
const MOST_SIDE: u32 = 1 << 29;

#[derive(Debug, Clone, Copy)]
pub(super) enum Storage<'a> {
    /// With the bytes from one row to the next, if the caller has named them.
    Buffer(&'a wgpu::Buffer, Option<u32>),
    Texture(&'a wgpu::Texture),
}

/// A board on a wgpu device, for a [`GpuRecorder`](super::GpuRecorder). Row 0 is the top.
#[derive(Debug, Clone, Copy)]
pub struct GpuBoard<'a> {
    pub(super) storage: Storage<'a>,
    pub(super) width: u32,
    pub(super) height: u32,
}

impl<'a> GpuBoard<'a> {
    /// One bit a cell, in a buffer with `STORAGE` usage. Column `x` is bit `x % 32` of its row's
    /// `u32` number `x / 32`. Each row is padded to a multiple of 16 bytes, with any bits at all.
    pub fn bits(buffer: &'a wgpu::Buffer, width: u32, height: u32) -> Self {
        Self { storage: Storage::Buffer(buffer, None), width, height }
    }

    /// One texel a cell, in a 2D texture with `TEXTURE_BINDING` usage and a format of floats or
    /// unsigned integers. A cell is set where its first channel is not 0. It reads the first layer
    /// and the first mip level.
    pub fn texture(texture: &'a wgpu::Texture) -> Self {
        Self {
            storage: Storage::Texture(texture),
            width: texture.width(),
            height: texture.height(),
        }
    }

    /// For a buffer whose rows are further apart than they need be. It must be a multiple of 16.
    #[must_use]
    pub fn bytes_per_row(self, bytes: u32) -> Self {
        Self { storage: self.storage.with_row_bytes(bytes), ..self }
    }

    pub(super) fn check_size(&self) -> Result<()> {
        let Self { width, height, .. } = *self;
        if [width, height].iter().all(|side| (1..=MOST_SIDE).contains(side)) {
            return Ok(());
        }
        let cause = format_args!("each side must be from 1 to {MOST_SIDE}, not {width} × {height}");
        Err(refusal("board", cause))
    }

    /// The bytes that hold the bits of one of its rows.
    pub(super) fn bit_bytes(&self) -> u64 {
        self.width.div_ceil(8).into()
    }
}

/// Where a [`GpuRecorder`](super::GpuRecorder) puts its results.
#[derive(Debug, Clone, Copy)]
pub struct GpuTarget<'a>(pub(super) Storage<'a>);

impl<'a> GpuTarget<'a> {
    /// A buffer with `STORAGE` usage. It gets a value a cell, or a rule's board as
    /// [bits](GpuBoard::bits). Each row is padded to a multiple of 16 bytes, and that padding may be
    /// overwritten.
    pub fn buffer(buffer: &'a wgpu::Buffer) -> Self {
        Self(Storage::Buffer(buffer, None))
    }

    /// A 2D texture of the board's size, with `COPY_DST` usage. Its format suits the values:
    /// `R8Uint` or `R8Unorm`, `R16Uint`, `R32Uint` or `R32Float`. A rule's board is bytes of 0 and 1.
    pub fn texture(texture: &'a wgpu::Texture) -> Self {
        Self(Storage::Texture(texture))
    }

    /// For a buffer whose rows are further apart than they need be. It must be a multiple of 16.
    #[must_use]
    pub fn bytes_per_row(self, bytes: u32) -> Self {
        Self(self.0.with_row_bytes(bytes))
    }
}

impl Storage<'_> {
    fn with_row_bytes(self, bytes: u32) -> Self {
        match self {
            Self::Buffer(buffer, _) => Self::Buffer(buffer, Some(bytes)),
            texture @ Self::Texture(_) => texture,
        }
    }
}

pub(super) fn refusal(role: &str, cause: impl std::fmt::Display) -> Error {
    Error::options(format_args!("the {role} on the device: {cause}"))
}

/// Checks a buffer for so many rows that use so many bytes each, and returns their stride in units
/// of 16 bytes.
pub(super) fn buffer_stride(
    role: &str,
    compute: &Compute,
    (buffer, bytes_per_row): (&wgpu::Buffer, Option<u32>),
    (used, rows): (u64, u32),
) -> Result<u32> {
    let row_bytes = bytes_per_row.map_or(used.next_multiple_of(ROW_ALIGN), u64::from);
    let (size, needed) = (buffer.size(), row_bytes * u64::from(rows));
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
    Err(refusal(role, cause))
}

fn check_texture(role: &str, texture: &wgpu::Texture, usage: TextureUsages) -> Result<()> {
    if texture.dimension() != wgpu::TextureDimension::D2 || texture.sample_count() != 1 {
        return Err(refusal(role, "its texture must be 2D, and not multisampled"));
    }
    if !texture.usage().contains(usage) {
        let names: Vec<_> = usage.iter_names().map(|(name, _)| name).collect();
        return Err(refusal(
            role,
            format_args!("its texture needs the usage {}", names.join(" and ")),
        ));
    }
    Ok(())
}

/// The shader that turns this texture into bits.
pub(super) fn packer(texture: &wgpu::Texture) -> Result<Shader> {
    check_texture("board", texture, TextureUsages::TEXTURE_BINDING)?;
    match texture.format().sample_type(None, None) {
        Some(TextureSampleType::Uint) => Ok(Shader::PackIntegers),
        Some(TextureSampleType::Float { .. }) => Ok(Shader::PackFloats),
        _ => {
            let format = texture.format();
            Err(refusal(
                "board",
                format_args!("{format:?} holds neither floats nor unsigned integers"),
            ))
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
    let (width, height, format) = (texture.width(), texture.height(), texture.format());
    if (width, height) == (board.width, board.height) && formats.contains(&format) {
        return Ok(());
    }
    let wanted = format!("{} × {} of {:?}", board.width, board.height, formats[0]);
    Err(refusal(
        "target",
        format_args!("its texture must be {wanted}, not {width} × {height} of {format:?}"),
    ))
}
