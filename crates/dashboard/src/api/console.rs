//! The log, and commands.

use axum::Json;
use axum::extract::rejection::JsonRejection;
use axum::extract::{Query, State};
use hylith_server::Sender;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::{Answer, App, Refusal};

const LONGEST_LINE: usize = 4096;
const MOST_REPLIES: usize = 2000;

#[derive(Deserialize)]
pub(super) struct After {
    #[serde(default)]
    after: u64,
}

#[derive(Deserialize)]
pub(super) struct Command {
    line: String,
}

pub(super) async fn log(State(app): State<App>, Query(After { after }): Query<After>) -> Json<Value> {
    Json(json!({"lines": app.log.after(after).iter().map(|line| json!(**line)).collect::<Value>()}))
}

/// Runs a line as the console does, and answers when it has finished.
pub(super) async fn command(State(app): State<App>, body: Result<Json<Command>, JsonRejection>) -> Answer {
    let Json(Command { line }) = body.map_err(|fault| Refusal(fault.status(), fault.body_text()))?;
    if line.trim().is_empty() || line.len() > LONGEST_LINE || line.trim().contains(char::is_control) {
        return Err(Refusal::wrong(format!("`line` must be one line of 1 to {LONGEST_LINE} bytes.")));
    }
    let (observer, server) = (app.world(&app.server.config().default_world)?, app.server.clone());
    let (sender, mut received) = mpsc::channel(MOST_REPLIES);
    let run = move |world: &mut _| {
        tracing::info!("The dashboard ran {}", line.trim());
        server.dispatch(world, Sender::Console, &line, move |reply| _ = sender.try_send(reply));
    };
    observer.ask(run).await.ok_or_else(Refusal::busy)?;
    let mut replies = Vec::new();
    while let Some(reply) = received.recv().await.filter(|_| replies.len() < MOST_REPLIES) {
        replies.push(json!({"text": reply.text, "is_error": reply.is_error}));
    }
    Ok(Json(json!({"replies": replies})))
}
