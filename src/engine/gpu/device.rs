//! An open device with its queue. Turns wgpu's panics and error callbacks into errors.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Instant;

use wgpu::BufferUsages;

use super::adapters::{self, Adapter};
use super::compute::Compute;
use super::staging::Mapping;
use crate::error::{Error, Result};
use crate::workers::lock;

/// Starting a device is slow, so each stays open for the life of the process.
static OPEN: Mutex<Vec<Arc<Device>>> = Mutex::new(Vec::new());

/// `None` if the submission failed, in which case the device has recorded the error.
pub(super) type Submission = Option<wgpu::SubmissionIndex>;

pub(crate) struct Device {
    pub adapter: Adapter,
    /// The time taken to find the adapter and open the device.
    pub start_seconds: f64,
    pub(in crate::engine) compute: Compute,
    pub(super) queue: wgpu::Queue,
    /// The first error, after which the device is not used again.
    failure: Arc<OnceLock<String>>,
}

impl Device {
    /// Returns the adapter that [`Self::shared`] would open.
    pub fn find(requested: Option<&str>) -> Result<&'static Adapter> {
        adapters::choose(requested).map(|(adapter, _)| adapter)
    }

    /// Whether this process already has a working hardware device.
    pub fn is_open() -> bool {
        let is_ready = |device: &Arc<Self>| !device.adapter.software && device.check().is_ok();
        adapters::check_process().is_ok()
            && OPEN.try_lock().is_ok_and(|open| open.iter().any(is_ready))
    }

    /// Returns the process-wide device for the requested adapter, opening it if necessary.
    pub fn shared(requested: Option<&str>) -> Result<Arc<Self>> {
        adapters::check_process()?;
        let mut open = lock(&OPEN);
        let start = Instant::now();
        let (adapter, handle) = adapters::choose(requested)?;
        open.retain(|device| device.failure.get().is_none());
        if let Some(device) = open.iter().find(|device| device.adapter == *adapter) {
            return Ok(Arc::clone(device));
        }
        let device = Self::open(adapter, handle, handle.limits(), start)?;
        open.push(Arc::clone(&device));
        Ok(device)
    }

    fn open(
        adapter: &Adapter,
        handle: &wgpu::Adapter,
        limits: wgpu::Limits,
        start: Instant,
    ) -> Result<Arc<Self>> {
        let descriptor = wgpu::DeviceDescriptor {
            required_features: handle.features() & wgpu::Features::TIMESTAMP_QUERY,
            required_limits: limits,
            ..Default::default()
        };
        let (handle, queue) = pollster::block_on(handle.request_device(&descriptor))
            .map_err(|cause| Error::gpu(format_args!("{adapter} could not be started: {cause}")))?;
        let failure = Arc::new(OnceLock::new());
        let on_error = Arc::clone(&failure);
        let on_loss = Arc::clone(&failure);
        handle.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            drop(on_error.set(error.to_string()))
        }));
        handle.set_device_lost_callback(move |_, message| {
            drop(on_loss.set(format!("the device was lost {message}")))
        });
        Ok(Arc::new(Self {
            adapter: adapter.clone(),
            start_seconds: start.elapsed().as_secs_f64(),
            compute: Compute::new(handle),
            queue,
            failure,
        }))
    }

    /// Runs `work`, and returns as an error whatever wgpu reports by a callback or a panic.
    pub(super) fn guarded<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check()?;
        let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied());
            Err(self.fail(text.unwrap_or("no cause given")))
        });
        self.check().and(result)
    }

    pub(super) fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |cause| Err(self.fail(cause)))
    }

    /// Marks the device as failed, and returns its first error on one line.
    pub(super) fn fail(&self, cause: impl ToString) -> Error {
        let words: Vec<_> =
            self.failure.get_or_init(|| cause.to_string()).split_whitespace().collect();
        Error::gpu(format_args!("{} failed: {}", self.adapter, words.join(" ")))
    }

    pub(super) fn submit(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) -> Submission {
        let mut encoder =
            self.compute.handle.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
        record(&mut encoder);
        self.queue.submit([encoder.finish()])
    }

    pub(super) fn wait(&self, submission: Submission) -> Result<()> {
        self.check()?;
        let wait = wgpu::PollType::Wait { submission_index: submission, timeout: None };
        self.compute.handle.poll(wait).map_err(|cause| self.fail(cause))?;
        self.check()
    }

    /// Copies a whole buffer to the host, and waits for it.
    pub(super) fn read(&self, buffer: &wgpu::Buffer) -> Result<Vec<u8>> {
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let copy = self.compute.buffer(buffer.size(), usage);
        let submission = self
            .submit(|encoder| encoder.copy_buffer_to_buffer(buffer, 0, &copy, 0, buffer.size()));
        Mapping::new(submission, &[(&copy, wgpu::MapMode::Read)]).wait(self)?;
        Ok(copy.get_mapped_range(..).map_err(|cause| self.fail(cause))?.to_vec())
    }

    /// Returns `None` if the device has no timestamp queries.
    pub(super) fn stopwatch(&self) -> Option<Stopwatch> {
        let compute = &self.compute;
        let descriptor =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        compute.handle.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Stopwatch {
            queries: compute.handle.create_query_set(&descriptor),
            resolved: compute.buffer(16, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
        })
    }
}

/// Times a compute pass on the device's own clock.
pub(super) struct Stopwatch {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
}

impl Stopwatch {
    pub fn writes(&self, start: bool, end: bool) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        (start || end).then_some(wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: start.then_some(0),
            end_of_pass_write_index: end.then_some(1),
        })
    }

    /// Returns `None` if the timestamps are invalid, as happens on Metal.
    pub fn seconds(&self, device: &Device) -> Result<Option<f64>> {
        device.submit(|encoder| encoder.resolve_query_set(&self.queries, 0..2, &self.resolved, 0));
        let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(&device.read(&self.resolved)?);
        let nanoseconds = f64::from(device.queue.get_timestamp_period());
        Ok((start != 0 && end > start).then(|| (end - start) as f64 * nanoseconds * 1e-9))
    }
}

#[cfg(test)]
impl Device {
    /// Returns the shared device. Without one, prints that the test did not run.
    pub fn for_test() -> Option<Arc<Self>> {
        use std::io::Write;
        let device = Self::shared(None);
        if let Err(cause) = &device {
            let test = std::thread::current().name().unwrap_or("a test").to_owned();
            assert!(std::env::var_os("BITSWEEP_TEST_ALL").is_none(), "{test}: {cause}");
            // Unlike `eprintln!`, this bypasses the test runner's output capture.
            writeln!(std::io::stderr(), "NOT RUN: {test} needs a GPU adapter").unwrap();
        }
        device.ok()
    }

    /// Opens a separate device with these limits, which wgpu enforces.
    pub fn limited(&self, buffer_bytes: u64, texture_side: u32, workgroups: u32) -> Arc<Self> {
        self.with_limits(wgpu::Limits {
            max_buffer_size: buffer_bytes,
            max_storage_buffer_binding_size: buffer_bytes,
            max_texture_dimension_2d: texture_side,
            max_compute_workgroups_per_dimension: workgroups,
            ..self.compute.limits.clone()
        })
    }

    pub(super) fn with_limits(&self, limits: wgpu::Limits) -> Arc<Self> {
        let _one_at_a_time = lock(&OPEN);
        let (adapter, handle) = adapters::choose(None).unwrap();
        Self::open(adapter, handle, limits, Instant::now()).unwrap()
    }

    /// Loses the device, as a driver reset does.
    pub fn destroy(&self) {
        self.compute.handle.destroy();
    }
}
