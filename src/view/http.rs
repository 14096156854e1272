//! The HTTP server: access checks, limits and routes. No request can name a file.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::{Body, Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode, header};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::sync::Semaphore;

use super::cache::ComputedTile;
use super::query::Query;
use super::report::{self, Report};
use super::schedule::MAX_PAGES;
use super::state::State;
use crate::error::Error;
use crate::heatmap::pyramid::{Picture, append_exact_cells};
use crate::heatmap::scale::Scale;
use crate::heatmap::{Heatmap, PixelMeaning};

/// Further connections wait.
const MAX_CONNECTIONS: usize = 64;
/// A browser sends the cookies of every other server on this host too.
const MAX_HEAD_BYTES: usize = 64 << 10;
/// The time allowed for a request's headers to arrive, on a new or idle connection.
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
/// A long poll is answered after this long even if nothing has changed.
const HEARTBEAT: Duration = Duration::from_millis(500);
/// How long to wait for a new screen before answering, which often saves the page several redraws.
const SCREEN_WAIT: Duration = Duration::from_millis(60);

/// The page may only run its inline script and contact this server.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; \
    img-src 'self' data:; connect-src 'self'; frame-ancestors 'none'";

struct Refusal(StatusCode, String);

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(StatusCode::BAD_REQUEST, error.to_string())
    }
}

/// A media type and a body.
type Answer = Result<(&'static str, Vec<u8>), Refusal>;

fn refuse<T>(status: StatusCode, cause: &str) -> Result<T, Refusal> {
    Err(Refusal(status, cause.to_owned()))
}

/// Every path must start with `root`.
pub fn serve(listener: std::net::TcpListener, state: Arc<State>, root: String) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let root = Arc::<str>::from(root);
    let permits = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        while let Ok(permit) = Arc::clone(&permits).acquire_owned().await {
            let Ok((stream, _)) = listener.accept().await else {
                // Usually temporary, such as running out of file descriptors.
                tokio::time::sleep(HEARTBEAT).await;
                continue;
            };
            let state = Arc::clone(&state);
            let root = Arc::clone(&root);
            tokio::spawn(async move {
                let service = service_fn(|request| respond(&state, &root, request));
                let mut connection = http1::Builder::new();
                connection.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT);
                connection.max_buf_size(MAX_HEAD_BYTES);
                // A broken connection concerns only its client.
                drop(stream.set_nodelay(true));
                drop(connection.serve_connection(TokioIo::new(stream), service).await);
                drop(permit);
            });
        }
        Ok(())
    })
}

async fn respond(
    state: &State,
    root: &str,
    request: Request<Incoming>,
) -> hyper::http::Result<Response<Full<Bytes>>> {
    let (status, media_type, body) = match route(state, root, request).await {
        Ok((media_type, body)) => (StatusCode::OK, media_type, body),
        Err(Refusal(status, cause)) => (status, "text/plain; charset=utf-8", cause.into_bytes()),
    };
    Response::builder()
        .status(status)
        .header(header::CONTENT_TYPE, media_type)
        .header(header::CACHE_CONTROL, "no-cache")
        .header(header::CONTENT_SECURITY_POLICY, POLICY)
        .header(header::REFERRER_POLICY, "no-referrer")
        .header(header::X_CONTENT_TYPE_OPTIONS, "nosniff")
        .body(Full::from(body))
}

async fn route(state: &State, root: &str, request: Request<Incoming>) -> Answer {
    // Checking `Host` defeats DNS rebinding. The port is not checked, as a tunnel may change it.
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
    let host = host.and_then(|host| host.parse::<hyper::http::uri::Authority>().ok());
    if !host.is_some_and(|host| ["127.0.0.1", "localhost"].contains(&host.host())) {
        return refuse(StatusCode::FORBIDDEN, "the host must be 127.0.0.1 or localhost");
    }
    let Some(path) = request.uri().path().strip_prefix(root) else {
        return refuse(StatusCode::NOT_FOUND, "open the whole address that the viewer printed");
    };
    if request.method() != Method::GET || !request.body().is_end_stream() {
        return refuse(StatusCode::METHOD_NOT_ALLOWED, "only GET without a body is served");
    }
    let query = Query::new(request.uri().query().unwrap_or_default());
    match path {
        "" => Ok(("text/html; charset=utf-8", report::html(state)?.into_bytes())),
        "show" => show(state, &query).await,
        "close" => {
            let page = query.required("page")?;
            state.update(|schedule| schedule.close(page));
            json(&())
        }
        "picture" => {
            let (style, _, picture) = compressed(state, &query)?;
            let scale = Scale::new(&style, query.range(&style)?);
            Ok(("image/png", picture.png(&scale)))
        }
        "cells" => match compressed(state, &query)? {
            (_, tile, picture) if tile.is_complete() && !tile.marks.is_empty() => {
                let mut cells = String::new();
                append_exact_cells(&mut cells, &tile.pixels, &picture, &tile.marks);
                Ok(("application/json", cells.into_bytes()))
            }
            _ => refuse(StatusCode::NOT_FOUND, "that is no finished tile of single cells"),
        },
        _ => refuse(StatusCode::NOT_FOUND, "there is no such thing here"),
    }
}

fn json(value: &impl serde::Serialize) -> Answer {
    Ok(("application/json", serde_json::to_vec(value).expect("every key is a string")))
}

/// Records what a page shows, and returns a progress report.
async fn show(state: &State, query: &Query) -> Answer {
    let page = query.required("page")?;
    let retries = query.optional("retry")?.unwrap_or(false);
    let viewport = query.viewport(state)?;
    let style = query.style(&state.setup)?;
    if !state.update(|schedule| schedule.show(page, &viewport, retries)) {
        let cause = format!("this viewer already has {MAX_PAGES} pages open; close one of them");
        return refuse(StatusCode::TOO_MANY_REQUESTS, &cause);
    }
    let mut version = state.version.subscribe();
    if let Some(known) = query.optional::<u64>("since")? {
        drop(tokio::time::timeout(HEARTBEAT, version.wait_for(|&now| now != known)).await);
    } else {
        let computed =
            async { while state.schedule().is_urgent() && version.changed().await.is_ok() {} };
        drop(tokio::time::timeout(SCREEN_WAIT, computed).await);
    }
    json(&Report::new(state, page, &viewport, &style))
}

/// Looks up a cached tile and compresses it. Only `show` starts computations.
fn compressed(
    state: &State,
    query: &Query,
) -> Result<(Heatmap, Arc<ComputedTile>, Picture), Refusal> {
    let spec = query.spec(state)?;
    let style = query.style(&state.setup)?;
    let tile = query.tile("tile", state.pyramid)?;
    let found = tile.and_then(|tile| Some((tile.depth, state.schedule().cache.get(&spec, tile)?)));
    let Some((depth, computed)) = found else {
        return refuse(StatusCode::NOT_FOUND, "that tile has not been computed");
    };
    let meaning = PixelMeaning::at_depth(&style, spec.viewed.layer.quantity, depth);
    let picture = Picture::new(&style, meaning, &computed.pixels, computed.extremes);
    Ok((style, computed, picture))
}
