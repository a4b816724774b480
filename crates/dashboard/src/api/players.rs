//! Who is on the server, and who has been.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::SystemTime;

use axum::Json;
use axum::extract::{Path, Query, State};
use hylith_items::{Carried, carried_by};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{ApiError, ApiResult, App, run_blocking};

/// The most players in one answer.
const MAX_LISTED: usize = 200;

/// The names that have been read from players' files. A file is read again only when its player has been seen since.
#[derive(Default)]
pub(super) struct Names(Mutex<HashMap<Uuid, KnownName>>);

struct KnownName {
    as_of: Option<SystemTime>,
    name: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Search {
    #[serde(default)]
    search: String,
}

/// Those who are online come first, then the others by when they were last seen.
pub(super) async fn list(State(app): State<App>, Query(Search { search }): Query<Search>) -> ApiResult {
    run_blocking(move || {
        let (mut players, wanted) = (Vec::from_iter(everyone(&app)), search.trim().to_lowercase());
        players.sort_by_cached_key(|&(uuid, seen)| match app.server.player(uuid) {
            Some(online) => (false, Reverse(None), online.name.to_lowercase(), uuid),
            None => (true, Reverse(seen), String::new(), uuid),
        });
        if !wanted.is_empty() {
            players.retain(|&(uuid, seen)| {
                uuid.to_string().starts_with(&wanted)
                    || name(&app, uuid, seen).is_some_and(|name| name.to_lowercase().contains(&wanted))
            });
        }
        let listed = players.iter().take(MAX_LISTED).map(|&(uuid, seen)| summary(&app, uuid, seen));
        let has_whitelist = app.server.has_whitelist();
        Json(json!({"count": players.len(), "has_whitelist": has_whitelist, "players": listed.collect::<Value>()}))
    })
    .await
}

pub(super) async fn details(State(app): State<App>, Path(uuid): Path<String>) -> ApiResult {
    let uuid: Uuid = uuid.parse().map_err(|_| ApiError::bad_request("That is no player's UUID."))?;
    let inventory = carried_by(&app.server, uuid).await.flatten();
    let mut answer = run_blocking(move || summary(&app, uuid, everyone(&app).remove(&uuid).flatten())).await?;
    answer["inventory"] = json!(inventory.map(|all| all.iter().map(stack).collect::<Value>()));
    Ok(Json(answer))
}

/// All who have been here or are banned, with when they were last seen. This blocks.
fn everyone(app: &App) -> HashMap<Uuid, Option<SystemTime>> {
    let banned = app.server.bans().into_iter().map(|ban| (ban.target, None));
    let online = app.server.players().into_iter().map(|player| (player.uuid, None));
    let known = app.server.known_players().into_iter().map(|player| (player.uuid, Some(player.seen)));
    banned.chain(online).chain(known).collect()
}

/// This blocks.
fn name(app: &App, uuid: Uuid, seen: Option<SystemTime>) -> Option<String> {
    if let Some(online) = app.server.player(uuid) {
        return Some(online.name.to_string());
    }
    let mut names = app.names.0.lock();
    if seen.is_some() && names.get(&uuid).is_none_or(|known| known.as_of != seen) {
        names.insert(uuid, KnownName { as_of: seen, name: app.server.name_of(uuid) });
    }
    names.get(&uuid)?.name.clone()
}

/// This blocks.
fn summary(app: &App, uuid: Uuid, seen: Option<SystemTime>) -> Value {
    let (server, online) = (&app.server, app.server.player(uuid));
    let term = |until: Option<SystemTime>, reason| json!({"until": until.map(millis), "reason": reason});
    json!({
        "uuid": uuid.to_string(),
        "name": name(app, uuid, seen),
        "is_online": online.is_some(),
        "world": online.as_ref().and_then(|player| Some(player.world.as_ref()?.name())),
        "seen": seen.map(millis),
        "groups": server.groups_of(uuid),
        "is_whitelisted": server.is_whitelisted(uuid),
        "ban": server.ban_of(uuid).map(|ban| term(ban.until, ban.reason)),
        "mute": server.mute_of(uuid).map(|mute| term(mute.until, mute.reason)),
    })
}

fn stack(Carried { section, slot, stack, .. }: &Carried) -> Value {
    json!({
        "section": format!("{section:?}"),
        "slot": slot,
        "item": stack.id,
        "quantity": stack.quantity,
        "durability": stack.durability,
        "max_durability": stack.max_durability,
    })
}

fn millis(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}
