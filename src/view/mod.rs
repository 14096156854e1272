//! A page for exploring a board of any size, whose tiles are computed when they are looked at.
//!
//! The page polls the server with what it shows. Three worker threads compute the missing tiles,
//! each with an ordinary [`Sweep`] over a region: the cell to read out, the screen,
//! and the overview. A sweep that no page needs is cancelled.

mod builder;
mod cache;
mod http;
mod query;
mod report;
mod schedule;
mod setup;
mod source;
mod state;
mod worker;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

pub(crate) use self::setup::{OPERATIONS, Setup};
use self::state::State;
use crate::api::{Input, Sweep};
use crate::error::{Error, ErrorKind, Result};
use crate::heatmap::Heatmap;
use crate::job::{Job, Operation, RunOptions};

/// Serves a page on which an input is explored in a browser. It needs the feature `view`.
///
/// ```
/// let board = bitsweep::Generator::new(1_000_000, 1_000_000)?;
/// let server = bitsweep::Viewer::new(&board).sweep(bitsweep::Sweep::squares()).listen(0)?;
/// assert!(server.url().starts_with("http://127.0.0.1:"));
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Viewer {
    pub(crate) input: Input<'static>,
    pub(crate) setup: Setup,
}

impl Viewer {
    /// A viewer that initially shows the counts of the 8 neighbours.
    pub fn new(input: impl Into<Input<'static>>) -> Self {
        Self { input: input.into(), setup: Setup::default() }
    }

    /// Initially shows this sweep's results. It must be a sweep of counts or of squares. Only its
    /// job and where it runs are used.
    pub fn sweep(mut self, sweep: Sweep) -> Self {
        let Job { operation, options } = sweep.job;
        self.setup.operation = operation.name();
        self.setup.options = RunOptions { region: None, bounds: None, ..options };
        if let Operation::Count(count) = operation {
            self.setup.count = count;
        }
        self
    }

    /// Sets the initial style.
    pub fn style(mut self, style: &Heatmap) -> Self {
        self.setup.style = style.clone();
        self
    }

    /// Binds a port on the loopback address; 0 picks a free one.
    ///
    /// # Errors
    /// If the port is unavailable, the input is empty or too large, or the job does not suit it.
    pub fn listen(self, port: u16) -> Result<ViewServer> {
        let state = State::new(self.input.0, self.setup)?;
        let failed = |cause: std::io::Error| match cause.kind() {
            std::io::ErrorKind::AddrInUse => Error::new(
                ErrorKind::Io,
                format_args!("port {port} is in use; name another, or none to take any free one"),
            ),
            _ => Error::io(format_args!("port {port}"), &cause),
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(failed)?;
        let mut random = [0; 16];
        getrandom::fill(&mut random)
            .map_err(|cause| failed(std::io::Error::other(cause.to_string())))?;
        let root = format!("/{:032x}/", u128::from_le_bytes(random));
        let url = format!("http://{}{root}", listener.local_addr().map_err(failed)?);
        Ok(ViewServer { state, listener, root, url })
    }
}

/// A [`Viewer`] that is bound to a port. Requests are queued until [`Self::run`] is called.
///
/// ```
/// # let board = bitsweep::Generator::new(1000, 1000)?;
/// let server = bitsweep::Viewer::new(&board).listen(0)?.observe(|note| eprintln!("{note}"));
/// println!("open {}", server.url());
/// let serving = std::thread::spawn(|| server.run());
/// assert!(!serving.is_finished());
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[must_use]
pub struct ViewServer {
    state: State,
    listener: TcpListener,
    /// The secret prefix of every path.
    root: String,
    url: String,
}

impl ViewServer {
    /// The page's address. It has a random part, without which nothing is served.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Calls `observer` once for each distinct note or error.
    pub fn observe(mut self, observer: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.state.observer = Some(Box::new(observer));
        self
    }

    /// Serves the page until the process ends.
    ///
    /// # Errors
    /// If a thread or a socket cannot be created.
    pub fn run(self) -> Result<()> {
        let state = Arc::new(self.state);
        worker::start(&state).map_err(|cause| Error::io("starting a thread", &cause))?;
        http::serve(self.listener, state, self.root).map_err(|cause| Error::io(self.url, &cause))
    }
}

impl std::fmt::Debug for ViewServer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("ViewServer").field(&self.listener).finish()
    }
}
