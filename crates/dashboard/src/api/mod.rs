//! The routes.

mod console;
mod npcs;
mod packs;
mod players;
mod server;
mod spawning;
mod tiles;

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{StatusCode, Uri, header};
use axum::middleware::{Next, from_fn, from_fn_with_state, map_response_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use hylith_server::Server;
use include_dir::{Dir, include_dir};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::LogTail;
use crate::guard::{self, Guard};
use crate::observe::{Observer, Observers};

static PAGES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/web");

/// The largest body of a request.
const MAX_BODY_BYTES: usize = 16 << 10;
/// How long a request may take, its body included.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(50);

#[derive(Clone)]
pub(crate) struct App {
    pub(crate) server: Server,
    pub(crate) started: Instant,
    /// A random id, new at each start of the server. Pages compare it to notice a restart.
    run: Uuid,
    observers: Arc<Observers>,
    log: LogTail,
    names: Arc<players::Names>,
}

/// An error response: its status, and a sentence for whoever asked.
pub(crate) struct ApiError(pub(crate) StatusCode, pub(crate) String);

type ApiResult<T = Json<Value>> = Result<T, ApiError>;

pub(crate) fn routes(app: App, guard: Guard) -> Router {
    Router::new()
        .route("/api/health", get(server::health))
        .route("/api/condition", get(server::condition))
        .route("/api/players", get(players::list))
        .route("/api/players/{uuid}", get(players::details))
        .route("/api/packs", get(packs::packs))
        .route("/api/log", get(console::log))
        .route("/api/command", post(console::command))
        .route("/api/worlds/{world}/live", get(spawning::live))
        .route("/api/worlds/{world}/catalog", get(spawning::catalog))
        .route("/api/worlds/{world}/spawning", get(spawning::spawning))
        .route("/api/worlds/{world}/spot", get(spawning::spot))
        .route("/api/worlds/{world}/land", get(tiles::nearest_land))
        .route("/api/worlds/{world}/npcs/{id}", get(npcs::npc))
        .route("/api/worlds/{world}/tiles/{layer}/{x}/{z}", get(tiles::tile))
        .route_layer(from_fn_with_state(guard.clone(), guard::check_token))
        .route("/healthz", get(server::healthz))
        .route("/metrics", get(server::metrics))
        .route("/api/status", get(server::status))
        .fallback(get(page))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(from_fn(with_timeout))
        .layer(map_response_with_state(app.clone(), name_run))
        .layer(from_fn_with_state(guard, guard::check_site))
        .with_state(app)
}

async fn with_timeout(request: Request, next: Next) -> ApiResult<Response> {
    let late = |_| ApiError(StatusCode::GATEWAY_TIMEOUT, "No answer came in time. A command goes on by itself.".into());
    tokio::time::timeout(REQUEST_TIMEOUT, next.run(request)).await.map_err(late)
}

/// Names the run in every answer, so that a page which stays open notices a restart and forgets what it knew.
async fn name_run(State(app): State<App>, response: Response) -> impl IntoResponse {
    ([("x-hylith-run", app.run.to_string())], response)
}

async fn page(uri: Uri) -> ApiResult<Response> {
    let path = match uri.path().trim_start_matches('/') {
        "" => "index.html",
        path => path,
    };
    let file = PAGES.get_file(path).ok_or_else(|| ApiError(StatusCode::NOT_FOUND, "There is no such page.".into()))?;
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
        Self { server, started: Instant::now(), run: Uuid::new_v4(), observers, log, names: Arc::default() }
    }

    pub(crate) fn worlds(&self) -> Vec<(String, Arc<Observer>)> {
        let open = self.server.worlds().into_iter();
        open.filter_map(|world| Some((world.name().to_owned(), self.observers.get(world.name())?))).collect()
    }

    fn world(&self, name: &str) -> ApiResult<Arc<Observer>> {
        let observer = self.server.world(name).and_then(|world| self.observers.get(world.name()));
        observer.ok_or_else(|| ApiError(StatusCode::NOT_FOUND, format!("No world {name:?} is open.")))
    }
}

impl ApiError {
    fn busy() -> Self {
        Self(
            StatusCode::SERVICE_UNAVAILABLE,
            "The world has too many requests waiting, or has closed. Try again.".into(),
        )
    }

    fn bad_request(why: impl Into<String>) -> Self {
        Self(StatusCode::BAD_REQUEST, why.into())
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        (self.0, Json(json!({"error": self.1}))).into_response()
    }
}

/// Runs work that would hold up other requests on the dashboard's one blocking thread.
async fn run_blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> ApiResult<T> {
    let (done, answer) = tokio::sync::oneshot::channel();
    // Work for a browser that has gone is skipped.
    tokio::task::spawn_blocking(move || {
        if !done.is_closed() {
            _ = done.send(work());
        }
    });
    answer.await.map_err(|_| ApiError(StatusCode::INTERNAL_SERVER_ERROR, "That failed. The log has the cause.".into()))
}
