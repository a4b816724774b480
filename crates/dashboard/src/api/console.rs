//! The log, and commands.

use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::extract::{Query, State};
use hylith_server::Sender;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::{ApiError, ApiResult, App};

/// The longest command.
const MAX_LINE_BYTES: usize = 4096;
/// The most lines of a command's answer that are returned.
const MAX_REPLIES: usize = 2000;

#[derive(Deserialize)]
pub(super) struct After {
    #[serde(default)]
    after: u64,
}

#[derive(Deserialize)]
pub(super) struct Command {
    line: String,
    /// The world in which it runs, if not in the default one.
    world: Option<String>,
}

pub(super) async fn log(State(app): State<App>, Query(After { after }): Query<After>) -> Json<Value> {
    let (missed, lines) = app.log.after(after);
    Json(json!({"missed": missed, "lines": lines.iter().map(|line| json!(**line)).collect::<Value>()}))
}

/// Runs a line as the console does, and answers when it has finished.
pub(super) async fn command(State(app): State<App>, body: Result<Json<Command>, JsonRejection>) -> ApiResult {
    let Json(Command { line, world }) = body.map_err(|fault| ApiError(fault.status(), fault.body_text()))?;
    if line.trim().is_empty() || line.len() > MAX_LINE_BYTES || line.trim().contains(char::is_control) {
        return Err(ApiError::bad_request(format!("`line` must be one line of 1 to {MAX_LINE_BYTES} bytes.")));
    }
    let name = world.unwrap_or_else(|| app.server.config().default_world.clone());
    let (observer, server) = (app.world(&name)?, app.server.clone());
    let (sender, mut received) = mpsc::channel(MAX_REPLIES);
    let run = move |world: &mut _| {
        tracing::info!("The dashboard ran {} in the world {name}", line.trim());
        server.dispatch(world, Sender::Console, &line, move |reply| _ = sender.try_send(reply));
    };
    observer.ask(run).await.ok_or_else(ApiError::busy)?;
    let mut replies = Vec::new();
    while replies.len() < MAX_REPLIES
        && let Some(reply) = received.recv().await
    {
        replies.push(json!({"text": reply.text, "is_error": reply.is_error}));
    }
    Ok(Json(json!({"replies": replies})))
}
