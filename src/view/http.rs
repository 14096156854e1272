//! The server: who may ask, how much, and for what. No request names a file.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{self, HeaderValue};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::sync::Semaphore;

use super::cache::Computed;
use super::query::Query;
use super::report::{self, Report};
use super::schedule::MOST_PAGES;
use super::state::State;
use crate::error::Error;
use crate::heatmap::pyramid::{Exact, Picture};
use crate::heatmap::scale::Scale;
use crate::heatmap::{Heatmap, Meaning};

/// More wait their turn.
const MOST_CONNECTIONS: usize = 64;
/// A browser sends the cookies of every other server on this host too.
const MOST_HEAD_BYTES: usize = 64 << 10;
/// For a request's head to arrive, on a new connection or an idle one.
const PATIENCE: Duration = Duration::from_secs(10);
/// A page that waits for a change gets an answer after this long anyway.
const HEARTBEAT: Duration = Duration::from_millis(500);
/// A new screen is often ready this soon, and one answer then spares the page several drawings.
const MOMENT: Duration = Duration::from_millis(60);

/// The page may run its own script and ask this server, and nothing else.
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
    let (root, places) = (Arc::<str>::from(root), Arc::new(Semaphore::new(MOST_CONNECTIONS)));
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        while let Ok(place) = Arc::clone(&places).acquire_owned().await {
            let Ok((stream, _)) = listener.accept().await else {
                // Such as a lack of file descriptors, which passes.
                tokio::time::sleep(HEARTBEAT).await;
                continue;
            };
            let (state, root) = (Arc::clone(&state), Arc::clone(&root));
            tokio::spawn(async move {
                let service = service_fn(|request| respond(&state, &root, request));
                let mut connection = http1::Builder::new();
                connection.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
                connection.max_buf_size(MOST_HEAD_BYTES);
                // A connection that breaks is its client's affair.
                drop(stream.set_nodelay(true));
                drop(connection.serve_connection(TokioIo::new(stream), service).await);
                drop(place);
            });
        }
        Ok(())
    })
}

async fn respond(
    state: &State,
    root: &str,
    request: Request<Incoming>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let (status, media_type, body) = match route(state, root, request).await {
        Ok((media_type, body)) => (StatusCode::OK, media_type, body),
        Err(Refusal(status, cause)) => (status, "text/plain; charset=utf-8", cause.into_bytes()),
    };
    let mut response = Response::new(Full::from(body));
    *response.status_mut() = status;
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CACHE_CONTROL, "no-cache"),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, text)| (name, HeaderValue::from_static(text))));
    Ok(response)
}

async fn route(state: &State, root: &str, request: Request<Incoming>) -> Answer {
    // Another site can point its own name at this address, but cannot change the name in a request.
    // The port is not checked, as a tunnel may change it.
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
            state.direct(|schedule| schedule.close(page));
            json(&())
        }
        "picture" => {
            let (style, _, picture) = compressed(state, &query)?;
            let scale = Scale::new(&style, query.range(&style)?, Scale::ALL_SHADES);
            Ok(("image/png", picture.png(&scale)))
        }
        "cells" => match compressed(state, &query)? {
            (_, tile, picture) if tile.is_complete() && !tile.marks.is_empty() => {
                json(&Exact::new(&tile.pixels, &picture, &tile.marks))
            }
            _ => refuse(StatusCode::NOT_FOUND, "that is no finished tile of single cells"),
        },
        _ => refuse(StatusCode::NOT_FOUND, "there is no such thing here"),
    }
}

fn json(value: &impl serde::Serialize) -> Answer {
    let body = serde_json::to_vec(value);
    let failed =
        |cause: serde_json::Error| Refusal(StatusCode::INTERNAL_SERVER_ERROR, cause.to_string());
    Ok(("application/json", body.map_err(failed)?))
}

/// Takes note of what a page shows, and tells it how far that is.
async fn show(state: &State, query: &Query) -> Answer {
    let (page, retries) = (query.required("page")?, query.optional("retry")?.unwrap_or(false));
    let (viewport, style) = (query.viewport(state)?, query.style(&state.setup)?);
    if !state.direct(|schedule| schedule.show(page, &viewport, retries)) {
        let cause = format!("this viewer already has {MOST_PAGES} pages open; close one of them");
        return refuse(StatusCode::TOO_MANY_REQUESTS, &cause);
    }
    let mut version = state.version.subscribe();
    if let Some(known) = query.optional::<u64>("since")? {
        drop(tokio::time::timeout(HEARTBEAT, version.wait_for(|&now| now != known)).await);
    } else {
        let computed =
            async { while state.schedule().is_urgent() && version.changed().await.is_ok() {} };
        drop(tokio::time::timeout(MOMENT, computed).await);
    }
    json(&Report::new(state, page, &viewport, &style))
}

/// A tile that has been computed. Only `show` starts any work.
fn compressed(state: &State, query: &Query) -> Result<(Heatmap, Arc<Computed>, Picture), Refusal> {
    let (recipe, style) = (query.recipe(state)?, query.style(&state.setup)?);
    let tile = query.tile("tile", state.pyramid)?;
    let found = tile.and_then(|tile| Some((tile.depth, state.schedule().cache.get(recipe, tile)?)));
    let Some((depth, computed)) = found else {
        return refuse(StatusCode::NOT_FOUND, "that tile has not been computed");
    };
    let meaning = Meaning::at_depth(&style, recipe.quantity(), depth);
    let picture = Picture::new(&style, meaning, &computed.pixels, computed.extremes);
    Ok((style, computed, picture))
}
