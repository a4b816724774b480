//! How the server as a whole is doing.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use hylith_server::{ScriptUsages, resident_bytes};
use hylith_world::WorldHandle;
use serde_json::{Value, json};

use super::{ApiError, ApiResult, App};

/// A world that has not ticked for this long is taken to hang.
const STALL_TIMEOUT: Duration = Duration::from_secs(10);
/// The time over which a world's ticks a second are counted.
const PACE_PERIOD: Duration = Duration::from_secs(2);
/// The most failures of a save whose text is given.
const MAX_FAILURES: usize = 20;

pub(super) async fn healthz(State(app): State<App>) -> (StatusCode, &'static str) {
    let worlds: Vec<_> = app.worlds().into_iter().map(|(_, observer)| observer.stats()).collect();
    let fault = if app.server.is_stopping() {
        "stopping\n"
    } else if app.server.default_world().is_none() {
        "the default world is not running\n"
    } else if worlds.iter().any(|stats| stats.taken.is_some_and(|then| then.elapsed() > STALL_TIMEOUT)) {
        "a world hangs\n"
    } else {
        return (StatusCode::OK, "ok\n");
    };
    (StatusCode::SERVICE_UNAVAILABLE, fault)
}

pub(super) async fn metrics(State(app): State<App>) -> ApiResult<Response> {
    let text =
        crate::metrics::render(&app).map_err(|error| ApiError(StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?;
    Ok(([(header::CONTENT_TYPE, crate::metrics::CONTENT_TYPE)], text).into_response())
}

pub(super) async fn status(State(app): State<App>) -> Json<Value> {
    let (config, mut worlds) = (app.server.config(), Vec::from_iter(app.worlds().into_iter().map(|(name, _)| name)));
    worlds.sort_by_key(|name| !name.eq_ignore_ascii_case(&config.default_world));
    Json(json!({
        "name": config.server_name,
        "version": env!("CARGO_PKG_VERSION"),
        "players": app.server.players().len(),
        "max_players": config.max_players.unwrap_or(0),
        "worlds": worlds,
    }))
}

/// What every page must know to tell whether its figures are current. None of it waits for a world.
pub(super) async fn condition(State(app): State<App>) -> Json<Value> {
    let worlds = app.server.worlds().into_iter().filter_map(|world| {
        let stats = app.observers.get(world.name())?.stats();
        Some(json!({"name": world.name(), "is_paused": stats.is_paused, "pace": pace(&world)}))
    });
    Json(json!({"worlds": worlds.collect::<Value>(), "save": save(&app)}))
}

fn pace(world: &WorldHandle) -> Value {
    let pace = world.pace(PACE_PERIOD);
    json!({"tps": pace.ticks_per_second, "silence_seconds": pace.silence.as_secs_f64()})
}

/// The latest save, which covers all worlds.
fn save(app: &App) -> Value {
    let status = app.server.save_status();
    let (finished, report) = status.last().unzip();
    let report = report.unwrap_or_default();
    json!({
        "seconds_ago": finished.map(|then| then.elapsed().as_secs_f64()),
        "late_seconds": status.lateness().as_secs_f64(),
        "chunks": report.columns,
        "failure_count": report.failures.len(),
        "failures": report.failures[..report.failures.len().min(MAX_FAILURES)],
    })
}

pub(super) async fn health(State(app): State<App>) -> Json<Value> {
    let players = app.server.players().into_iter().map(|player| {
        let (world, ping) = (player.world.as_ref().map(|world| world.name()), player.link.round_trip());
        json!({"name": player.name, "uuid": player.uuid.to_string(), "world": world, "ping_ms": ping.as_secs_f64() * 1000.0})
    });
    let traffic =
        app.server.traffic().counts().into_iter().filter(|count| count.received + count.sent > 0).map(|count| {
            json!({
                "packet": count.packet.name,
                "received": count.received,
                "received_bytes": count.received_bytes,
                "sent": count.sent,
                "sent_bytes": count.sent_bytes,
                "unhandled": count.unhandled,
            })
        });
    let scripts = app.server.shared::<ScriptUsages>().unwrap_or_default().all().into_iter().map(|usage| {
        json!({
            "pack": usage.pack,
            "world": usage.world,
            "mean_ms": usage.mean.as_secs_f64() * 1000.0,
            "longest_ms": usage.longest.as_secs_f64() * 1000.0,
            "memory_bytes": usage.memory,
            "stopped": usage.stopped,
            "last_error": usage.last_error,
        })
    });
    let save = save(&app);
    let worlds = app.server.worlds().into_iter().filter_map(|world| {
        let mut figures = json!(*app.observers.get(world.name())?.stats());
        (figures["pace"], figures["save"]) = (pace(&world), save.clone());
        Some((world.name().to_owned(), figures))
    });
    Json(json!({
        "scripts": scripts.collect::<Value>(),
        "uptime_seconds": app.started.elapsed().as_secs_f64(),
        "memory_bytes": resident_bytes(),
        "memory_budget_bytes": app.server.config().memory_budget,
        "players": players.collect::<Value>(),
        "traffic": traffic.collect::<Value>(),
        "worlds": worlds.collect::<Value>(),
    }))
}
