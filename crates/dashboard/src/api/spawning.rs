//! The routes for a world's players and NPCs, and for why NPCs do or do not spawn.

use std::time::Duration;

use axum::Json;
use axum::extract::{Path, Query, State};
use bevy_ecs::world::World;
use hylith_blocks::Light;
use hylith_map::Surface;
use hylith_npc::NpcAssets;
use hylith_spawning::{Tallies, explain, populations};
use hylith_voxel::{BlockPos, HEIGHT};
use hylith_world::{Chunks, Transform};
use serde::Deserialize;
use serde_json::{Value, json};

use super::tiles::{environment_color, role_name};
use super::{ApiError, ApiResult, App, run_blocking};

/// How often an explanation is tried while the light at its place is still being computed.
const MAX_TRIES: usize = 8;
/// The wait between two such tries.
const RETRY_DELAY: Duration = Duration::from_millis(150);

#[derive(Deserialize)]
pub(super) struct Since {
    since: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Place {
    x: i32,
    z: i32,
    ceiling: Option<i32>,
    role: Option<String>,
}

pub(super) async fn live(State(app): State<App>, Path(world): Path<String>, Query(asked): Query<Since>) -> ApiResult {
    let mut scene = app.world(&world)?.scene().await.ok_or_else(ApiError::busy)?.json(asked.since);
    scene["reloads"] = app.server.reloads().into();
    Ok(Json(scene))
}

pub(super) async fn catalog(State(app): State<App>, Path(world): Path<String>) -> ApiResult {
    let assets =
        app.world(&world)?.ask(|world| world.resource::<NpcAssets>().clone()).await.ok_or_else(ApiError::busy)?;
    let (from_world_spawns, from_beacons) =
        (assets.world_spawns.iter().map(|rule| &rule.entries), assets.beacons.iter().map(|rule| &rule.entries));
    let listed = from_world_spawns.chain(from_beacons).flatten().map(|entry| entry.role.as_str());
    let mut roles: Vec<_> = listed.chain(assets.roles.iter().map(|role| role.name.as_str())).collect();
    roles.sort_by_key(|role| role.to_lowercase());
    roles.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
    let content = app.server.content();
    let environments = content
        .environment_names()
        .enumerate()
        .map(|(at, name)| json!({"name": name, "color": format!("#{:06x}", environment_color(at))}));
    Ok(Json(json!({"roles": roles, "environments": environments.collect::<Value>()})))
}

pub(super) async fn spawning(State(app): State<App>, Path(world): Path<String>) -> ApiResult {
    let observer = app.world(&world)?;
    let copy = |world: &mut World| {
        let tallies = world.resource::<Tallies>().iter();
        let tallies: Vec<_> =
            tallies.map(|(kind, rule, role, tally)| (kind, rule.to_owned(), role.to_owned(), tally.clone())).collect();
        (populations(world), tallies)
    };
    let ((mut environments, tallies), stats) = (observer.ask(copy).await.ok_or_else(ApiError::busy)?, observer.stats());
    environments.retain(|all| all.segments > 0);
    let rules = tallies.into_iter().map(|(kind, rule, role, tally)| {
        let rejections = tally.rejections.iter().map(|(why, count)| json!({"code": why, "reason": why.to_string(), "count": count}));
        json!({"kind": kind, "rule": rule, "role": role, "tried": tally.tried, "spawned": tally.spawned, "rejections": rejections.collect::<Value>()})
    });
    Ok(Json(json!({
        "clock": stats.clock,
        "environments": environments,
        "rules": rules.collect::<Value>(),
        "history": stats.population_samples.iter().map(|sample| json!(**sample)).collect::<Value>(),
    })))
}

/// What the map shows at one place, and with a role the explanation for it. Nothing is loaded, woken or generated.
pub(super) async fn spot(State(app): State<App>, Path(world): Path<String>, Query(place): Query<Place>) -> ApiResult {
    let (observer, content, role) = (app.world(&world)?, app.server.content(), place.role.map(role_name).transpose()?);
    let stack = BlockPos::new(place.x, 0, place.z);
    if !Transform::is_possible(stack.center()) {
        return Err(ApiError::bad_request("That place is beyond the world's limit."));
    }
    let peek =
        observer.ask(move |world| world.resource::<Chunks>().peek(stack.chunk())).await.ok_or_else(ApiError::busy)?;
    let found = run_blocking(move || {
        let column = peek()?;
        let surface = Surface::new(&content, 1, place.ceiling.unwrap_or(HEIGHT), |_, _| Some(&column));
        let (y, is_open) = surface.top(stack.cell().x() as usize, stack.cell().z() as usize)?;
        let (ground, feet) = (BlockPos { y, ..stack }, BlockPos { y: y + i32::from(is_open), ..stack });
        let fluid =
            Some(column.fluid(feet)).filter(|fluid| !fluid.is_empty()).map(|fluid| &content.fluid(fluid.id).name);
        let (block, environment) =
            (content.block(column.block_id(ground)), content.environment(column.environment(feet)));
        Some((
            feet,
            json!({"position": [feet.x, feet.y, feet.z], "block": block.name, "fluid": fluid, "environment": environment.name}),
        ))
    });
    let Some((feet, mut answer)) = found.await? else { return Ok(Json(json!({"position": null}))) };
    for left in (0..MAX_TRIES).rev() {
        let (role, environment) = (role.clone(), answer["environment"].clone());
        let (is_final, more) = observer
            .ask(move |world| examine(world, feet, role.as_deref(), &environment))
            .await
            .ok_or_else(ApiError::busy)?;
        if is_final || left == 0 {
            if let (Some(answer), Value::Object(more)) = (answer.as_object_mut(), more) {
                answer.extend(more);
            }
            break;
        }
        tokio::time::sleep(RETRY_DELAY).await;
    }
    Ok(Json(answer))
}

/// What only the running world knows of a place, and whether asking again would tell no more.
fn examine(world: &World, feet: BlockPos, role: Option<&str>, environment: &Value) -> (bool, Value) {
    let is_ticking = world.resource::<Chunks>().is_ticking(feet.chunk());
    let (mut light, mut explanation) = (None, None);
    if is_ticking {
        light = world.resource::<Light>().get(feet);
        explanation = role.map(|role| explain(world, role, feet.center().with_y(feet.y.into())));
    }
    let local = populations(world).into_iter().filter(|all| *environment == all.environment);
    let mut local: Vec<_> = local.flat_map(|all| all.roles).collect();
    local.sort_by(|a, b| b.expected.total_cmp(&a.expected));
    let is_final = !is_ticking || light.is_some() && explanation.as_ref().is_none_or(|answer| !answer.is_provisional);
    let more = json!({
        "is_ticking": is_ticking,
        "light": light.map(|light| json!({"sky": light.sky(), "block": light.block()})),
        "roles": local.into_iter().map(|role| role.role).collect::<Value>(),
        "explanation": explanation,
    });
    (is_final, more)
}
