//! The routes.

mod console;
mod packs;
mod server;
mod spawning;
mod tiles;

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{DefaultBodyLimit, Request};
use axum::http::{StatusCode, Uri, header};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use hylith_server::Server;
use include_dir::{Dir, include_dir};
use serde_json::{Value, json};

use crate::LogTail;
use crate::guard::{self, Guard};
use crate::observe::{Observer, Observers};

static PAGES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/web");

const MOST_BODY_BYTES: usize = 16 << 10;
/// How long a request may take, its body included.
const PATIENCE: Duration = Duration::from_secs(50);

#[derive(Clone)]
pub(crate) struct App {
    pub(crate) server: Server,
    pub(crate) started: Instant,
    observers: Arc<Observers>,
    log: LogTail,
}

/// An answer that is an error, with a sentence for whoever asked.
pub(crate) struct Refusal(pub(crate) StatusCode, pub(crate) String);

type Answer<T = Json<Value>> = Result<T, Refusal>;

pub(crate) fn routes(app: App, guard: Guard) -> Router {
    Router::new()
        .route("/api/health", get(server::health))
        .route("/api/packs", get(packs::packs))
        .route("/api/log", get(console::log))
        .route("/api/command", post(console::command))
        .route("/api/worlds/{world}/live", get(spawning::live))
        .route("/api/worlds/{world}/catalog", get(spawning::catalog))
        .route("/api/worlds/{world}/spawning", get(spawning::spawning))
        .route("/api/worlds/{world}/spot", get(spawning::spot))
        .route("/api/worlds/{world}/tiles/{layer}/{x}/{z}", get(tiles::tile))
        .route_layer(from_fn_with_state(guard.clone(), guard::check_token))
        .route("/healthz", get(server::healthz))
        .route("/metrics", get(server::metrics))
        .route("/api/status", get(server::status))
        .fallback(get(page))
        .layer(DefaultBodyLimit::max(MOST_BODY_BYTES))
        .layer(from_fn(in_time))
        .layer(from_fn_with_state(guard, guard::check_site))
        .with_state(app)
}

async fn in_time(request: Request, next: Next) -> Answer<Response> {
    let late = |_| Refusal(StatusCode::GATEWAY_TIMEOUT, "No answer came in time. A command goes on by itself.".into());
    tokio::time::timeout(PATIENCE, next.run(request)).await.map_err(late)
}

async fn page(uri: Uri) -> Answer<Response> {
    let path = Some(uri.path().trim_start_matches('/')).filter(|path| !path.is_empty()).unwrap_or("index.html");
    let file = PAGES.get_file(path).ok_or_else(|| Refusal(StatusCode::NOT_FOUND, "There is no such page.".into()))?;
    let kind = match path.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    };
    Ok(([(header::CONTENT_TYPE, kind)], file.contents()).into_response())
}

impl App {
    pub(crate) fn new(server: Server, observers: Arc<Observers>, log: LogTail) -> Self {
        Self { server, started: Instant::now(), observers, log }
    }

    pub(crate) fn worlds(&self) -> Vec<(String, Arc<Observer>)> {
        let open = self.server.worlds().into_iter();
        open.filter_map(|world| Some((world.name().to_owned(), self.observers.get(world.name())?))).collect()
    }

    fn world(&self, name: &str) -> Answer<Arc<Observer>> {
        let observer = self.server.world(name).and_then(|world| self.observers.get(world.name()));
        observer.ok_or_else(|| Refusal(StatusCode::NOT_FOUND, format!("No world {name:?} is open.")))
    }
}

impl Refusal {
    fn busy() -> Self {
        Self(
            StatusCode::SERVICE_UNAVAILABLE,
            "The world has too many questions waiting, or has closed. Try again.".into(),
        )
    }

    fn wrong(why: impl Into<String>) -> Self {
        Self(StatusCode::BAD_REQUEST, why.into())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}

/// Runs work that would hold up other requests on the dashboard's one blocking thread.
async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Answer<T> {
    let (done, answer) = tokio::sync::oneshot::channel();
    // Work for a browser that has gone is skipped.
    tokio::task::spawn_blocking(move || (!done.is_closed()).then(|| done.send(work())).is_some());
    answer.await.map_err(|_| Refusal(StatusCode::INTERNAL_SERVER_ERROR, "That failed. The log has the cause.".into()))
}
