//! Compares the recorder with sweeps on the CPU, on a device with WebGPU's default limits.

use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::*;
use crate::engine::gpu::{Device, Shader};
use crate::grid::Footprint;
use crate::{Backend, Board, Edge, Generator, Output, Shape, Sweep, ValueType, Values};

struct Fixture {
    device: std::sync::Arc<Device>,
    recorder: GpuRecorder,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum StorageKind {
    Buffer,
    /// A buffer with a larger row stride than necessary.
    PaddedBuffer,
    Texture(TextureFormat),
}

const SOURCES: [StorageKind; 6] = [
    StorageKind::Buffer,
    StorageKind::PaddedBuffer,
    StorageKind::Texture(TextureFormat::R8Uint),
    StorageKind::Texture(TextureFormat::R8Unorm),
    StorageKind::Texture(TextureFormat::Rgba8Unorm),
    StorageKind::Texture(TextureFormat::R32Float),
];
const SIZES: [(usize, usize); 7] =
    [(1, 1), (2, 9), (127, 5), (128, 33), (129, 2), (300, 70), (1000, 41)];

fn board(case: usize) -> Board {
    let (width, height) = SIZES[case % SIZES.len()];
    let generator = Generator::new(width as u64, height as u64).unwrap().seed(case as u64);
    generator.density(0.55).unwrap().board().unwrap()
}

fn values_on_cpu(sweep: Sweep, board: &Board) -> Vec<u8> {
    let mut bytes = Vec::new();
    let keep = Output::rows(|rows| {
        bytes.extend_from_slice(match rows.values {
            Values::U8(values) => values,
            Values::U16(values) => bytemuck::cast_slice(values),
            Values::U32(values) => bytemuck::cast_slice(values),
            Values::F32(values) => bytemuck::cast_slice(values),
        });
    });
    sweep.backend(Backend::Cpu).run(board, [keep]).unwrap();
    bytes
}

impl Fixture {
    fn new() -> Option<Self> {
        let device = Device::for_test()?.with_limits(wgpu::Limits::default());
        Some(Self { recorder: GpuRecorder::new(&device.compute.handle), device })
    }

    fn buffer(&self, contents: &[u8]) -> wgpu::Buffer {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let descriptor = BufferInitDescriptor { label: None, contents, usage };
        self.device.compute.handle.create_buffer_init(&descriptor)
    }

    fn texture(&self, board: &Board, format: TextureFormat, texels: &[u8]) -> wgpu::Texture {
        let (width, height) = (board.width() as u32, board.height() as u32);
        let texture = self.device.compute.texture(width, height, format, TextureUsages::COPY_SRC);
        let bytes_per_row = Some(texels.len() as u32 / height);
        let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
        self.device.queue.write_texture(texture.as_image_copy(), texels, layout, texture.size());
        texture
    }

    /// Uploads the board and calls `work`. Padding and unused channels are filled with ones.
    fn with_board<T>(
        &mut self,
        board: &Board,
        kind: StorageKind,
        work: impl FnOnce(&mut Self, GpuBoard<'_>) -> T,
    ) -> T {
        let (width, height) = (board.width(), board.height());
        if let StorageKind::Texture(format) = kind {
            let texel = |is_set: bool| match format {
                TextureFormat::R32Float => {
                    (if is_set { 0.25_f32 } else { -0.0 }).to_le_bytes().to_vec()
                }
                TextureFormat::Rgba8Unorm => vec![u8::from(is_set), 255, 255, 255],
                _ => vec![2 * u8::from(is_set)],
            };
            let texels =
                (0..width * height).flat_map(|cell| texel(board.get(cell % width, cell / width)));
            let texture = self.texture(board, format, &texels.collect::<Vec<_>>());
            return work(self, GpuBoard::texture(&texture));
        }
        let row_bytes =
            16 * width.div_ceil(128) + if kind == StorageKind::PaddedBuffer { 48 } else { 0 };
        let mut bits = board.to_bits(row_bytes);
        for row in bits.chunks_mut(row_bytes) {
            (width..8 * row_bytes).for_each(|x| row[x / 8] |= 1 << (x % 8));
        }
        let buffer = self.buffer(&bits);
        let board = GpuBoard::bits(&buffer, width as u32, height as u32);
        work(
            self,
            if kind == StorageKind::Buffer { board } else { board.bytes_per_row(row_bytes as u32) },
        )
    }

    fn read(&self, buffer: &wgpu::Buffer) -> Vec<u8> {
        self.device.guarded(|| self.device.read(buffer)).unwrap()
    }

    /// Returns the rows, of `used` bytes each, that `record` writes to a target of the given kind.
    fn results(
        &mut self,
        board: &Board,
        kind: StorageKind,
        used: usize,
        record: impl FnOnce(&mut GpuRecorder, &mut CommandEncoder, GpuTarget<'_>) -> Result<()>,
    ) -> Vec<u8> {
        let min_row_bytes = used.next_multiple_of(16);
        let row_bytes = if kind == StorageKind::Buffer {
            min_row_bytes
        } else {
            (min_row_bytes + 1).next_multiple_of(256)
        };
        let buffer = self.buffer(&vec![0xAB; row_bytes * board.height()]);
        let texture = match kind {
            StorageKind::Texture(format) => {
                Some(self.texture(board, format, &vec![0xAB; used * board.height()]))
            }
            _ => None,
        };
        let target = match &texture {
            Some(texture) => GpuTarget::texture(texture),
            None if kind == StorageKind::Buffer => GpuTarget::buffer(&buffer),
            None => GpuTarget::buffer(&buffer).bytes_per_row(row_bytes as u32),
        };
        self.device.submit(|encoder| {
            record(&mut self.recorder, encoder, target).unwrap();
            if let Some(texture) = &texture {
                let bytes_per_row = Some(row_bytes as u32);
                let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
                let copy = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
                encoder.copy_texture_to_buffer(texture.as_image_copy(), copy, texture.size());
            }
        });
        let rows = self.read(&buffer);
        let is_untouched = |row: &[u8]| row[min_row_bytes..].iter().all(|&byte| byte == 0xAB);
        assert!(rows.chunks(row_bytes).all(is_untouched), "it wrote between the rows");
        rows.chunks(row_bytes).flat_map(|row| &row[..used]).copied().collect()
    }
}

fn target_kind(case: usize, value_type: ValueType) -> StorageKind {
    let format = match value_type {
        ValueType::U8 => TextureFormat::R8Uint,
        ValueType::U16 => TextureFormat::R16Uint,
        ValueType::U32 => TextureFormat::R32Uint,
        ValueType::F32 => TextureFormat::R32Float,
    };
    [StorageKind::Buffer, StorageKind::PaddedBuffer, StorageKind::Texture(format)][case / 2 % 3]
}

#[test]
fn every_job_matches_a_sweep() {
    let Some(mut fixture) = Fixture::new() else { return };
    let mut windows = Vec::new();
    for (&edge, options) in
        Edge::ALL.iter().flat_map(|edge| (0..8).map(move |options| (edge, options)))
    {
        let shape = if options & 1 == 0 { Shape::Box } else { Shape::Disc };
        let window = |radius| {
            let window = Window::new(radius).unwrap().shape(shape).edge(edge);
            window.include_center(options & 2 != 0).only_set(options & 4 != 0)
        };
        let wide = window([0, 3, 12, 70, 150][windows.len() / 2 % 5]);
        windows.extend([window(1), [wide, wide.fraction(true), wide.percent(true)][options % 3]]);
    }
    for (case, window) in windows.into_iter().enumerate() {
        let cells = board(case);
        let kind = target_kind(case, window.value_type());
        let used = cells.width() * window.value_type().size();
        let got = fixture.with_board(&cells, SOURCES[case / 5 % 6], |fixture, board| {
            fixture.results(&cells, kind, used, |recorder, encoder, target| {
                recorder.count(encoder, board, window, target)
            })
        });
        assert!(got == values_on_cpu(Sweep::count(window), &cells), "case {case}: {window:?}");
    }

    for case in 0..42 {
        let cells = board(case);
        let kind = target_kind(case, ValueType::U8);
        let total = fixture.buffer(&[0xAB; 8]);
        let got = fixture.with_board(&cells, SOURCES[case % 6], |fixture, board| {
            fixture.results(&cells, kind, cells.width(), |recorder, encoder, target| {
                recorder.squares(encoder, board, &total)?;
                recorder.corners(encoder, board, target)
            })
        });
        assert!(got == crate::corners(&cells).unwrap().values(), "case {case}");
        let squares = crate::squares(&cells).unwrap() as u32;
        assert_eq!(fixture.read(&total), [squares.to_le_bytes(), [0xAB; 4]].concat());
    }

    for case in 0..60 {
        let cells = board(case);
        let steps = [0, 1, 3, 21][case % 4];
        let rules = [["B3/S23", "majority", "open", "B3/S23", "<3"][case % 5].parse().unwrap()];
        let window =
            Window::new(if case % 11 < 3 { 4 } else { 1 }).unwrap().edge(Edge::ALL[case / 10]);
        let expected = Sweep::filter(window, rules.clone(), steps).backend(Backend::Cpu);
        let kind = target_kind(case, ValueType::U8);
        let bit_bytes = cells.width().div_ceil(8);
        let (used, expected) = match kind {
            StorageKind::Texture(_) => (cells.width(), values_on_cpu(expected, &cells)),
            _ => (bit_bytes, expected.board(&cells).unwrap().to_bits(bit_bytes)),
        };
        let got = fixture.with_board(&cells, SOURCES[case / 3 % 6], |fixture, board| {
            fixture.results(&cells, kind, used, |recorder, encoder, target| {
                recorder.filter(encoder, board, window, &rules, steps, target)
            })
        });
        assert!(got == expected, "case {case}: {window:?}, {rules:?}");
    }
    let compute = &fixture.recorder.compute;
    compute.assert_all_pipelines_used(&[Shader::StencilResident, Shader::SquaresResident]);
    compute.assert_all_pipelines_used(&[
        Shader::CopyRows,
        Shader::PackIntegers,
        Shader::PackFloats,
    ]);
}

#[test]
fn counts_in_an_asymmetric_footprint() {
    let Some(mut fixture) = Fixture::new() else { return };
    let cells = board(3);
    let (width, height) = (cells.width(), cells.height());
    let window = Window::default().edge(Edge::Wrap);
    let contains = |dx: i16, dy: i16| (dx + 2 * dy) % 3 == 0 || dx > dy + 50;
    // Radius 1 is neither a box nor a cross here, and radius 45 takes several passes.
    for radius in [1_i16, 45] {
        let footprint = Footprint::from_fn(radius as usize, contains);
        let size = footprint.count_type().size();
        let kind = StorageKind::Buffer;
        let got = fixture.with_board(&cells, kind, |fixture, board| {
            fixture.results(&cells, kind, width * size, |recorder, encoder, target| {
                recorder.record(encoder, board, Some(target), |job| {
                    job.count(window, footprint, target)
                })
            })
        });
        let wrap = |start: usize, offset: i16, length: usize| {
            (start as isize + isize::from(offset)).rem_euclid(length as isize) as usize
        };
        for (index, value) in got.chunks(size).enumerate() {
            let offsets =
                (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| (dx, dy)));
            let counted = offsets.filter(|&(dx, dy)| {
                contains(dx, dy)
                    && cells.get(wrap(index, dx, width), wrap(index / width, dy, height))
            });
            assert_eq!(value, &counted.count().to_le_bytes()[..size], "{radius} at {index}");
        }
    }
}

#[test]
fn invalid_arguments_are_errors_and_leave_the_encoder_usable() {
    let Some(mut fixture) = Fixture::new() else { return };
    let cells = Board::new(200, 3).unwrap();
    let bits = fixture.buffer(&[0; 96]);
    let values = fixture.buffer(&[0; 3 * 208]);
    let unbound = fixture.device.compute.buffer(96, BufferUsages::COPY_SRC);
    let signed = fixture.texture(&cells, TextureFormat::R8Sint, &[0; 600]);
    let board = GpuBoard::bits(&bits, 200, 3);
    let target = GpuTarget::buffer(&values);
    let cases = [
        (GpuBoard::bits(&bits, 200, 4), target, "4 rows of 32 bytes need 128"),
        (GpuBoard::bits(&bits, 0, 3), target, "each side must be from 1"),
        (board.bytes_per_row(28), target, "a multiple of 16 and at least 25, not 28"),
        (
            GpuBoard::bits(&unbound, 200, 3),
            target,
            "the board on the device: its buffer needs the usage STORAGE",
        ),
        (GpuBoard::texture(&signed), target, "R8Sint holds neither"),
        (board, target.bytes_per_row(192), "the target on the device: bytes_per_row"),
        (board, GpuTarget::buffer(&bits), "the board's own"),
        (board, GpuTarget::texture(&signed), "must be 200 × 3 of R8Uint"),
    ];
    let submission = fixture.device.submit(|encoder| {
        let recorder = &mut fixture.recorder;
        for (board, target, words) in cases {
            let error = recorder.count(encoder, board, Window::default(), target).unwrap_err();
            assert!(error.to_string().contains(words), "{error}");
        }
        assert!(recorder.squares(encoder, board, &unbound).is_err());
        let life = ["B3/S23".parse().unwrap()];
        assert!(
            recorder.filter(encoder, board, Window::default(), &life, 1 << 40, target).is_err()
        );
        assert!(recorder.filter(encoder, board, Window::default(), &[], 1, target).is_err());
        recorder.count(encoder, board, Window::default(), target).unwrap();
    });
    fixture.device.wait(submission).unwrap();
}
