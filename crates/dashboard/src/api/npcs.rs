//! The route for why one NPC does what it does.

use axum::Json;
use axum::extract::{Path, State};
use bevy_ecs::world::World;
use hylith_npc::{explain, watch};
use hylith_world::Entities;
use serde_json::json;

use super::{ApiError, ApiResult, App};

/// Each request keeps the NPC watched, so the first answer has no steps yet, and later ones have its latest thought.
pub(super) async fn npc(State(app): State<App>, Path((world, id)): Path<(String, i32)>) -> ApiResult {
    let ask = move |world: &mut World| {
        let npc = world.resource::<Entities>().by_network_id(id)?;
        watch(world, npc);
        explain(world, npc)
    };
    let explanation = app.world(&world)?.ask(ask).await.ok_or_else(ApiError::busy)?;
    Ok(Json(json!({"explanation": explanation})))
}
