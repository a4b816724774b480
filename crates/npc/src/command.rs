//! The command `npc`.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::{RemoveReason, Store};
use hylith_play::place_of;
use hylith_server::{Call, CommandError};
use hylith_voxel::ChunkPos;
use hylith_world::{Chunks, EntityUuid, Transform};

use crate::{Kept, Mind, NewNpc, Npc, NpcAssets, form_flock};

pub(crate) const USAGE: &str = "npc spawn ROLE [COUNT] [X Y Z] | list [ROLE] | explain [UUID] | remove ROLE|UUID|all";
/// The most NPCs that one command makes or lists.
const MAX_COUNT: usize = 100;

pub(crate) fn run(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let words = call.words();
    let (action, rest) = words.split_first().ok_or(CommandError::Usage)?;
    match (action.to_lowercase().as_str(), rest) {
        ("spawn", [role, count, place @ ..]) if place.len() % 3 == 0 => spawn(world, call, role, count, place),
        ("spawn", [role, place @ ..]) => spawn(world, call, role, "1", place),
        ("list", []) => list(world, call),
        ("list", [role]) => list_role(world, call, role),
        ("explain", [] | [_]) => crate::explain_command::run(world, call, rest.first().copied()),
        ("remove", [which]) => remove(world, call, which),
        _ => Err(CommandError::Usage),
    }
}

fn spawn(world: &mut World, call: &Call, role: &str, count: &str, place: &[&str]) -> Result<(), CommandError> {
    let roles = &world.resource::<NpcAssets>().roles;
    let role = roles.get(role).cloned().map_err(|why| {
        let near = hylith_packs::nearest(role, roles.ids()).filter(|near| !near.eq_ignore_ascii_case(role));
        let hint = near.map(|near| format!(" Did you mean {near}?")).unwrap_or_default();
        CommandError::Failed(format!("The role {role:?} cannot be spawned: {why}.{hint}"))
    })?;
    let count = count.parse().ok().filter(|count| (1..=MAX_COUNT).contains(count));
    let count = count.ok_or_else(|| CommandError::Failed(format!("COUNT is a whole number from 1 to {MAX_COUNT}.")))?;
    let (transform, call) = (place_of(world, call, place)?, call.clone());
    Chunks::when_loaded(world, ChunkPos::containing(transform.position), move |world, loaded| {
        if loaded.is_err() {
            return call.fail("There is no land there.");
        }
        let new = NewNpc { transform, ..NewNpc::new(role.clone(), DVec3::ZERO) };
        let npcs: Vec<_> = (0..count).filter_map(|_| new.clone().spawn(world, ())).collect();
        form_flock(world, &npcs);
        call.reply(format!("Spawned {} × {}.", npcs.len(), role.name));
    });
    Ok(())
}

fn list(world: &mut World, call: &Call) -> Result<(), CommandError> {
    let mut counts = BTreeMap::<_, usize>::new();
    for (npc, is_alive, is_kept) in world.query::<(&Npc, Has<Mind>, Has<Kept>)>().iter(world) {
        let remark = match (is_alive, is_kept) {
            (false, _) => " (kept as stored: the role is missing or broken)",
            (true, true) => " (never despawned: Hylith does not know all its components)",
            (true, false) => "",
        };
        *counts.entry((npc.role.as_str(), remark)).or_default() += 1;
    }
    call.reply(format!("{} NPCs are in ticking chunks.", counts.values().sum::<usize>()));
    for ((role, remark), count) in counts {
        call.reply(format!("{count} × {role}{remark}"));
    }
    Ok(())
}

fn list_role(world: &mut World, call: &Call, role: &str) -> Result<(), CommandError> {
    let mut query = world.query::<(&Npc, &EntityUuid, &Transform, Option<&Mind>)>();
    let npcs: Vec<_> = query.iter(world).filter(|(npc, ..)| npc.role.eq_ignore_ascii_case(role)).collect();
    call.reply(format!("{} NPCs of the role {role:?} are in ticking chunks.", npcs.len()));
    for (_, uuid, &Transform { position: DVec3 { x, y, z }, .. }, mind) in npcs.into_iter().take(MAX_COUNT) {
        call.reply(format!("{} at {x:.0} {y:.0} {z:.0} {}", uuid.0, mind.map_or("", Mind::state)));
    }
    Ok(())
}

/// `all` spares the NPCs that are kept: those go only by their role's name or their UUID.
fn remove(world: &mut World, call: &Call, which: &str) -> Result<(), CommandError> {
    let mut query = world.query::<(Entity, &Npc, Option<&EntityUuid>, Has<Kept>)>();
    let chosen = query.iter(world).filter(|(_, npc, uuid, is_kept)| {
        which.eq_ignore_ascii_case("all") && !is_kept
            || npc.role.eq_ignore_ascii_case(which)
            || uuid.is_some_and(|uuid| which.parse() == Ok(uuid.0))
    });
    let chosen: Vec<_> = chosen.map(|(entity, ..)| entity).collect();
    if chosen.is_empty() {
        return Err(CommandError::Failed(format!(
            "No NPC in a ticking chunk matches {which:?}. /npc list shows them."
        )));
    }
    for &npc in &chosen {
        world.remove_entity_with(npc, RemoveReason::Remove, |_| ());
    }
    call.reply(format!("Removed {} NPCs.", chosen.len()));
    Ok(())
}
