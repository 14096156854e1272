//! Runs Life on a wgpu device of the program's own, and counts each cell's neighbours there.
//! The board is uploaded once. Only the last frame's counts are downloaded, to be checked.
//!
//! ```sh
//! cargo run --release --example own_device
//! ```

use std::error::Error;

use bitsweep::wgpu::util::{BufferInitDescriptor, DeviceExt};
use bitsweep::wgpu::{self, BufferUsages};
use bitsweep::{Generator, GpuBoard, GpuRecorder, GpuTarget, Sweep, Window};

const WIDTH: u32 = 1024;
const HEIGHT: u32 = 768;
const FRAMES: u64 = 10;
const STEPS_PER_FRAME: u64 = 4;

fn main() -> Result<(), Box<dyn Error>> {
    let (device, queue) = open_device()?;
    run(&device, &queue)
}

/// Any device will do: the recorder needs no optional feature and no raised limit.
fn open_device() -> Result<(wgpu::Device, wgpu::Queue), Box<dyn Error>> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    Ok(pollster::block_on(adapter.request_device(&Default::default()))?)
}

fn run(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<(), Box<dyn Error>> {
    let soup = Generator::new(WIDTH.into(), HEIGHT.into())?.density(0.35)?.board()?;
    let life = ["B3/S23".parse()?];
    let window = Window::default();

    // A row must be a multiple of 16 bytes, which at this width needs no padding.
    let bits = device.create_buffer_init(&BufferInitDescriptor {
        label: Some("board"),
        contents: &soup.to_bits(WIDTH as usize / 8),
        usage: BufferUsages::STORAGE,
    });
    let counts = byte_buffer(device, BufferUsages::STORAGE | BufferUsages::COPY_SRC);

    let mut recorder = GpuRecorder::new(device);
    let board = GpuBoard::bits(&bits, WIDTH, HEIGHT);
    for _ in 0..FRAMES {
        let mut encoder = device.create_command_encoder(&Default::default());
        let in_place = GpuTarget::buffer(&bits);
        recorder.filter(&mut encoder, board, window, &life, STEPS_PER_FRAME, in_place)?;
        recorder.count(&mut encoder, board, window, GpuTarget::buffer(&counts))?;
        // A render pass could draw `counts` here.
        queue.submit([encoder.finish()]);
    }

    let on_device = read(device, queue, &counts)?;
    let last_board = Sweep::filter(window, life, FRAMES * STEPS_PER_FRAME).board(&soup)?;
    if on_device != bitsweep::count(&last_board)?.values() {
        return Err("the device's counts differ from the CPU's".into());
    }
    let crowded = on_device.iter().filter(|&&count| count > 3).count();
    println!("{crowded} cells have more than 3 neighbours, on the device as on the CPU");
    Ok(())
}

/// Creates a buffer with one byte per cell.
fn byte_buffer(device: &wgpu::Device, usage: BufferUsages) -> wgpu::Buffer {
    let size = u64::from(WIDTH * HEIGHT);
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    })
}

fn read(
    device: &wgpu::Device,
    queue: &wgpu::Queue,
    buffer: &wgpu::Buffer,
) -> Result<Vec<u8>, Box<dyn Error>> {
    let copy = byte_buffer(device, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, buffer.size());
    queue.submit([encoder.finish()]);
    copy.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely())?;
    Ok(copy.get_mapped_range(..)?.to_vec())
}

#[test]
fn the_device_agrees_with_the_cpu() {
    match open_device() {
        Ok((device, queue)) => run(&device, &queue).unwrap(),
        Err(cause) => {
            assert!(std::env::var_os("BITSWEEP_TEST_ALL").is_none(), "{cause}");
            eprintln!("NOT RUN: the example needs a GPU adapter");
        }
    }
}
