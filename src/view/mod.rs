//! A page for exploring a board of any size, whose tiles are computed when they are looked at.
//!
//! The page keeps telling the server what it shows. Three workers compute what is missing, each
//! with an ordinary [`Sweep`](crate::Sweep) over a region: the cell to read out, the screen, and
//! the overview. A sweep that no page wants any more is cancelled.

mod builder;
mod cache;
mod http;
mod query;
mod recipe;
mod report;
mod schedule;
mod source;
mod state;
mod worker;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use self::recipe::Setup;
use self::state::State;
use crate::error::{Error, ErrorKind, Result};
use crate::grid::{Length, Window};
use crate::heatmap::Heatmap;
use crate::pipeline::{Backend, Input};

/// Serves a page on which an input is explored in a browser. It needs the feature `view`.
///
/// ```no_run
/// let board = bitsweep::Generator::new(1_000_000, 1_000_000)?;
/// let server = bitsweep::Viewer::new(&board).listen(0)?;
/// println!("{}", server.url());
/// server.run()?;
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Viewer {
    input: Input<'static>,
    setup: Setup,
}

impl Viewer {
    /// Starts on the counts of the 8 neighbours. The page can change that.
    pub fn new(input: impl Into<Input<'static>>) -> Self {
        Self { input: input.into(), setup: Setup::default() }
    }

    /// Sets the window of the counts.
    pub fn window(mut self, window: Window) -> Self {
        self.setup.window = window;
        self
    }

    /// Takes this radius in place of the window's. On a map it may be one on the ground.
    pub fn radius(mut self, radius: impl Into<Length>) -> Self {
        self.setup.radius = Some(radius.into());
        self
    }

    /// Starts on the unit squares in place of the counts.
    pub fn squares(mut self, squares: bool) -> Self {
        self.setup.is_squares = squares;
        self
    }

    /// Sets the look that the page starts with.
    pub fn style(mut self, style: &Heatmap) -> Self {
        self.setup.style = style.clone();
        self
    }

    /// Sets where its sweeps run.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.setup.backend = backend;
        self
    }

    /// Sets the words that name the input and say how it is read, in the command line that the
    /// page offers for its view. The default is the input's name.
    pub fn input_arguments(mut self, words: impl IntoIterator<Item = String>) -> Self {
        self.setup.input_arguments = words.into_iter().collect();
        self
    }

    /// Takes a port on the loopback address; 0 takes any free one.
    ///
    /// # Errors
    /// If the port is not to be had, the input has no cells or spans more than a board can, or the
    /// radius does not suit it.
    pub fn listen(self, port: u16) -> Result<ViewServer> {
        let state = State::new(self.input, self.setup)?;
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

/// A [`Viewer`] that has its port. Requests wait until it runs.
#[must_use]
pub struct ViewServer {
    state: State,
    listener: TcpListener,
    /// The secret start of every path.
    root: String,
    url: String,
}

impl ViewServer {
    /// The page's address. It has a random part, without which nothing is served.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Calls `observer` once with each note, and with each fault that the page is told of.
    pub fn observe(mut self, observer: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.state.observer = Some(Box::new(observer));
        self
    }

    /// Serves the page until the process ends.
    ///
    /// # Errors
    /// If the system refuses it a thread or a socket.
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
