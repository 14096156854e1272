//! The recorder against whole sweeps on the CPU, on a device with WebGPU's default limits.

use wgpu::util::{BufferInitDescriptor, DeviceExt, TextureDataOrder};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::*;
use crate::engine::gpu::{Device, Shader};
use crate::{Backend, Board, Edge, Generator, Output, Shape, Sweep, ValueType, Values};

struct Rig {
    device: std::sync::Arc<Device>,
    recorder: GpuRecorder,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Form {
    Buffer,
    /// With rows further apart than they need be.
    PaddedBuffer,
    Texture(TextureFormat),
}

const SOURCES: [Form; 6] = [
    Form::Buffer,
    Form::PaddedBuffer,
    Form::Texture(TextureFormat::R8Uint),
    Form::Texture(TextureFormat::R8Unorm),
    Form::Texture(TextureFormat::Rgba8Unorm),
    Form::Texture(TextureFormat::R32Float),
];
const SIZES: [(usize, usize); 7] =
    [(1, 1), (2, 9), (127, 5), (128, 33), (129, 2), (300, 70), (1000, 41)];

fn texture_format(value_type: ValueType) -> TextureFormat {
    match value_type {
        ValueType::U8 => TextureFormat::R8Uint,
        ValueType::U16 => TextureFormat::R16Uint,
        ValueType::U32 => TextureFormat::R32Uint,
        ValueType::F32 => TextureFormat::R32Float,
    }
}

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

impl Rig {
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
        let descriptor = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::TEXTURE_BINDING
                | TextureUsages::COPY_SRC
                | TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        let (device, order) = (&self.device, TextureDataOrder::default());
        device.compute.handle.create_texture_with_data(&device.queue, &descriptor, order, texels)
    }

    /// Calls `work` with the board on the device. Whatever is no part of a cell is all ones.
    fn with_board<T>(
        &mut self,
        board: &Board,
        form: Form,
        work: impl FnOnce(&mut Self, GpuBoard<'_>) -> T,
    ) -> T {
        let (width, height) = (board.width(), board.height());
        if let Form::Texture(format) = form {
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
        let row_bytes = 16 * width.div_ceil(128) + if form == Form::PaddedBuffer { 48 } else { 0 };
        let mut bits = board.to_bits(row_bytes);
        for row in bits.chunks_mut(row_bytes) {
            (width..8 * row_bytes).for_each(|x| row[x / 8] |= 1 << (x % 8));
        }
        let buffer = self.buffer(&bits);
        let board = GpuBoard::bits(&buffer, width as u32, height as u32);
        work(self, if form == Form::Buffer { board } else { board.bytes_per_row(row_bytes as u32) })
    }

    fn read(&self, buffer: &wgpu::Buffer) -> Vec<u8> {
        self.device.guarded(|| self.device.read(buffer)).unwrap()
    }

    /// The rows, of so many bytes each, that `record` puts into a target of this form.
    fn results(
        &mut self,
        board: &Board,
        (form, used): (Form, usize),
        record: impl FnOnce(&mut GpuRecorder, &mut CommandEncoder, GpuTarget<'_>) -> Result<()>,
    ) -> Vec<u8> {
        let least = used.next_multiple_of(16);
        let row_bytes =
            if form == Form::Buffer { least } else { (least + 1).next_multiple_of(256) };
        let buffer = self.buffer(&vec![0xAB; row_bytes * board.height()]);
        let texture = match form {
            Form::Texture(format) => {
                Some(self.texture(board, format, &vec![0xAB; used * board.height()]))
            }
            _ => None,
        };
        let target = match &texture {
            Some(texture) => GpuTarget::texture(texture),
            None if form == Form::Buffer => GpuTarget::buffer(&buffer),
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
        let is_untouched = |row: &[u8]| row[least..].iter().all(|&byte| byte == 0xAB);
        assert!(rows.chunks(row_bytes).all(is_untouched), "it wrote between the rows");
        rows.chunks(row_bytes).flat_map(|row| &row[..used]).copied().collect()
    }
}

fn target_form(case: usize, value_type: ValueType) -> Form {
    [Form::Buffer, Form::PaddedBuffer, Form::Texture(texture_format(value_type))][case / 2 % 3]
}

#[test]
fn every_job_gives_a_sweeps_results() {
    let Some(mut rig) = Rig::new() else { return };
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
        let (cells, value_type) = (board(case), window.value_type());
        let target = (target_form(case, value_type), cells.width() * value_type.size());
        let got = rig.with_board(&cells, SOURCES[case / 5 % 6], |rig, board| {
            rig.results(&cells, target, |recorder, encoder, target| {
                recorder.count(encoder, board, window, target)
            })
        });
        assert!(got == values_on_cpu(Sweep::count(window), &cells), "case {case}: {window:?}");
    }

    for case in 0..42 {
        let cells = board(case);
        let target = (target_form(case, ValueType::U8), cells.width());
        let total = rig.buffer(&[0xAB; 8]);
        let got = rig.with_board(&cells, SOURCES[case % 6], |rig, board| {
            rig.results(&cells, target, |recorder, encoder, target| {
                recorder.squares(encoder, board, &total)?;
                recorder.corners(encoder, board, target)
            })
        });
        assert!(got == crate::corners(&cells).unwrap().values(), "case {case}");
        let squares = crate::squares(&cells).unwrap() as u32;
        assert_eq!(rig.read(&total), [squares.to_le_bytes(), [0xAB; 4]].concat());
    }

    for case in 0..60 {
        let (cells, steps) = (board(case), [0, 1, 3, 21][case % 4]);
        let rules = [["B3/S23", "majority", "open", "B3/S23", "<3"][case % 5].parse().unwrap()];
        let window =
            Window::new(if case % 11 < 3 { 4 } else { 1 }).unwrap().edge(Edge::ALL[case / 10]);
        let expected = Sweep::filter(window, rules.clone(), steps).backend(Backend::Cpu);
        let (form, bit_bytes) = (target_form(case, ValueType::U8), cells.width().div_ceil(8));
        let (used, expected) = match form {
            Form::Texture(_) => (cells.width(), values_on_cpu(expected, &cells)),
            _ => (bit_bytes, expected.board(&cells).unwrap().to_bits(bit_bytes)),
        };
        let got = rig.with_board(&cells, SOURCES[case / 3 % 6], |rig, board| {
            rig.results(&cells, (form, used), |recorder, encoder, target| {
                recorder.filter(encoder, board, window, &rules, steps, target)
            })
        });
        assert!(got == expected, "case {case}: {window:?}, {rules:?}");
    }
    let own = [Shader::StencilResident, Shader::SquaresResident, Shader::CopyRows];
    let unused = rig
        .recorder
        .compute
        .unused(&[&own[..], &[Shader::PackIntegers, Shader::PackFloats]].concat());
    assert_eq!(unused, [""; 0]);
}

#[test]
fn what_does_not_suit_is_refused_and_leaves_the_encoder_usable() {
    let Some(mut rig) = Rig::new() else { return };
    let cells = Board::new(200, 3).unwrap();
    let (bits, values) = (rig.buffer(&[0; 96]), rig.buffer(&[0; 3 * 208]));
    let unbound = rig.device.compute.buffer(96, BufferUsages::COPY_SRC);
    let signed = rig.texture(&cells, TextureFormat::R8Sint, &[0; 600]);
    let (board, target) = (GpuBoard::bits(&bits, 200, 3), GpuTarget::buffer(&values));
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
    let submission = rig.device.submit(|encoder| {
        let recorder = &mut rig.recorder;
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
    rig.device.wait(submission).unwrap();
}
