//! A marker and its NPCs: stowing them, bringing them back, and noticing that one side is gone.

use bevy_ecs::prelude::*;
use bson::{Bson, Document};
use glam::DVec3;
use hylith_ecs::{AddReason, EntityRemoving, Raised, RemoveReason, Store};
use hylith_npc::{Kept, Leaving, Mind, Npc, NpcAssets};
use hylith_npc_assets::{Role, Table};
use hylith_play::PlayerIndex;
use hylith_world::{Entities, EntityUuid, GameClock, Transform};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::{MarkerState, SpawnMarker};
use crate::DespawnCause;
use crate::calendar::later;
use crate::reference::{EntityReference, make_unique};
use crate::spawn::despawn_with_cause;
use crate::view::{is_ticking_around, nearest};

/// The seconds for which a marker looks for its NPCs before it spawns others.
const MISSING_MEMBER_TIMEOUT: f64 = 35.0;

#[derive(Component, Clone, Serialize, Deserialize)]
pub(super) struct FromMarker {
    #[serde(rename = "SpawnMarker")]
    marker: EntityReference,
}

impl FromMarker {
    /// The component for a marker's next NPCs. The marker gets a UUID of its own first, so call this only while it has
    /// no NPCs in the world.
    pub(super) fn new(world: &mut World, marker: Entity) -> Self {
        make_unique(world, marker);
        Self { marker: EntityReference::to(world, marker) }
    }

    /// The marker of an NPC. Of several with its UUID, that is the one that lists it, or else the nearest to its home.
    fn follow(&self, world: &World, npc: &Npc, uuid: &EntityUuid) -> Option<Entity> {
        let lists_it = |&marker: &Entity| world.get::<SpawnMarker>(marker).is_some_and(|stored| stored.lists(uuid));
        let has_the_uuid = |entity: EntityRef<'_>| entity.get().is_some_and(|own| self.marker.is_to(own));
        let (first, home) =
            (self.marker.follow(world), Some(npc.home.into()).filter(|&home| Transform::is_possible(home)));
        first.filter(lists_it).or_else(|| Some(nearest(world, home?, 32.0, has_the_uuid)?.0)).or(first)
    }
}

/// Updates a marker that has NPCs: stores them when no player is near, restores them when one is, and forgets those
/// that stay missing.
pub(super) fn update_occupied(world: &mut World, marker: Entity, place: Transform, seconds: f64) {
    let Ok((state, stored)) = world.entity(marker).get_components::<(&MarkerState, &SpawnMarker)>() else { return };
    let is_attended =
        world.resource::<PlayerIndex>().within(place.position, state.asset.deactivation_distance).next().is_some();
    if stored.is_stowed() {
        if is_attended {
            restore_members(world, marker, place);
        }
        return;
    }
    let found: Vec<_> = stored.npcs.iter().filter_map(|npc| npc.follow(world)).collect();
    let has_fewer = found.len() < stored.npc_count();
    let is_missing_members = has_fewer && is_ticking_around(world.resource(), place.position);
    let Some(mut state) = world.get_mut::<MarkerState>(marker) else { return };
    state.is_triggered = false;
    state.unattended_time = if is_attended { 0.0 } else { state.unattended_time + seconds };
    state.missing_time = if is_missing_members { state.missing_time + seconds } else { 0.0 };
    if state.missing_time >= MISSING_MEMBER_TIMEOUT {
        state.missing_time = 0.0;
        let npcs: Vec<_> = found.iter().map(|&npc| EntityReference::to(world, npc)).collect();
        if let Some(mut stored) = world.get_mut::<SpawnMarker>(marker) {
            (stored.spawn_count, stored.npcs) = (npcs.len() as i32, npcs);
            stored.respawn_time = if found.is_empty() { 0.0 } else { stored.respawn_time };
        }
    } else if !has_fewer && state.unattended_time >= state.asset.deactivation_time.as_secs_f64() {
        store_members(world, marker, &found);
    }
}

/// Stores the NPCs inside the marker. One that is dying, busy or [`Kept`] keeps the whole flock in the world.
fn store_members(world: &mut World, marker: Entity, npcs: &[Entity]) {
    let may_go = |&npc: &Entity| {
        let npc = world.entity(npc);
        npc.get::<Mind>().is_some_and(|mind| !mind.is_busy()) && !npc.contains::<Kept>() && !npc.contains::<Leaving>()
    };
    if npcs.iter().all(may_go) {
        let members: Vec<_> = npcs.iter().filter_map(|&npc| world.remove_entity(npc, RemoveReason::Unload)).collect();
        if let Some(mut stored) = world.get_mut::<SpawnMarker>(marker) {
            (stored.npcs, stored.spawn_count, stored.persisted_flock.members) =
                (Vec::new(), members.len() as i32, members);
        }
    }
}

/// Puts the stored NPCs back into the world. They stay stored as long as one of their roles is missing.
fn restore_members(world: &mut World, marker: Entity, mut place: Transform) {
    let (Some(stored), roles) = (world.get::<SpawnMarker>(marker), &world.resource::<NpcAssets>().roles) else {
        return;
    };
    if stored.missing_role(roles).is_some() {
        return;
    }
    // A marker that was pasted from a prefab remembers a place in another world.
    let origin = DVec3::from(stored.spawn_position);
    place.position =
        if origin.with_y(place.position.y).distance(place.position) <= 2.0 { origin } else { place.position };
    let members =
        world.get_mut::<SpawnMarker>(marker).map(|mut stored| std::mem::take(&mut stored.persisted_flock.members));
    let (from, mut npcs) = (FromMarker::new(world, marker), Vec::new());
    for member in members.into_iter().flatten() {
        // After a crash, an older chunk may still have an NPC with the same UUID, which is then reused. If another
        // marker owns that NPC, the two markers are copies, and the restored NPC gets a new UUID.
        let uuid = field(&member, "UUID", "UUID")
            .and_then(|uuid| bson::deserialize_from_bson::<bson::Uuid>(uuid.clone()).ok());
        let duplicate =
            uuid.and_then(|uuid| world.resource::<Entities>().by_uuid(uuid::Uuid::from_bytes(uuid.bytes())));
        let is_copy = duplicate.is_some_and(|duplicate| is_owned(world, duplicate));
        let duplicate = duplicate
            .filter(|&duplicate| !is_copy && (world.get::<Leaving>(duplicate).is_none() || !unload(world, duplicate)));
        if let Some(npc) = duplicate.or_else(|| world.load_entity(member, (place, from.clone()), AddReason::Load)) {
            if is_copy {
                world.entity_mut(npc).insert(EntityUuid(uuid::Uuid::new_v4()));
            }
            world.entity_mut(npc).insert(from.clone());
            if let Some(mut npc) = world.get_mut::<Npc>(npc) {
                npc.home = place.position.into();
            }
            npcs.push(EntityReference::to(world, npc));
        }
    }
    if let Some(mut stored) = world.get_mut::<SpawnMarker>(marker) {
        (stored.spawn_count, stored.npcs) = (npcs.len() as i32, npcs);
    }
}

impl SpawnMarker {
    /// The role of a stowed NPC that cannot be used.
    pub(crate) fn missing_role(&self, roles: &Table<Role>) -> Option<&str> {
        let role = |member| field(member, "NPC", "RoleName").and_then(Bson::as_str).unwrap_or_default();
        self.persisted_flock.members.iter().map(role).find(|role| roles.get(role).is_err())
    }
}

/// Whether a marker has this NPC on its list.
fn is_owned(world: &World, npc: Entity) -> bool {
    let Ok((from, own, uuid)) = world.entity(npc).get_components::<(&FromMarker, &Npc, &EntityUuid)>() else {
        return false;
    };
    from.follow(world, own, uuid)
        .and_then(|marker| world.get::<SpawnMarker>(marker))
        .is_some_and(|stored| stored.lists(uuid))
}

fn unload(world: &mut World, npc: Entity) -> bool {
    world.remove_entity_with(npc, RemoveReason::Unload, |_| ()).is_some()
}

fn field<'a>(holder: &'a Document, component: &str, key: &str) -> Option<&'a Bson> {
    holder.get_document("Components").ok()?.get_document(component).ok()?.get(key)
}

/// Takes an NPC that is removed for good off its marker's list. The last one starts the respawn timer.
pub(super) fn on_member_removed(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    let (npc, now) = (removing.entity, world.resource::<GameClock>().now);
    let Ok((from, own, &uuid)) = world.entity(npc).get_components::<(&FromMarker, &Npc, &EntityUuid)>() else { return };
    let is_gone = removing.reason == RemoveReason::Remove && world.resource::<Entities>().by_uuid(uuid.0) == Some(npc);
    if !is_gone {
        return;
    }
    let Some(mut stored) = from.follow(world, own, &uuid).and_then(|marker| world.get_mut::<SpawnMarker>(marker))
    else {
        return;
    };
    if let Some(index) = stored.npcs.iter().position(|listed| listed.is_to(&uuid)) {
        stored.npcs.remove(index);
        stored.spawn_count = (stored.spawn_count - 1).max(stored.npcs.len() as i32);
        if stored.spawn_count == 0 {
            let wait = stored.game_time_respawn.take().and_then(|wait| wait.parse::<SignedDuration>().ok());
            stored.spawn_after = wait.map(|wait| later(now, wait.as_secs_f64()).to_string());
        }
    }
}

type Member = (Entity, &'static FromMarker, &'static Npc, &'static EntityUuid);

/// Despawns the NPCs that no marker owns. Older saves count a marker's NPCs without listing them, so a marker with a
/// short list adopts those that point at it.
pub(crate) fn despawn_orphans(world: &mut World) {
    let (mut orphans, mut query) = (Vec::new(), world.query_filtered::<Member, (With<Mind>, Without<Leaving>)>());
    for (entity, from, npc, uuid) in query.iter(world) {
        let is_duplicate = world.resource::<Entities>().by_uuid(uuid.0).is_some_and(|first| first != entity);
        let Some(marker) = from.follow(world, npc, uuid) else {
            if is_ticking_around(world.resource(), npc.home.into()) {
                orphans.push((entity, None));
            }
            continue;
        };
        if let Ok((_, stored)) = world.entity(marker).get_components::<(&MarkerState, &SpawnMarker)>()
            && (is_duplicate || !stored.lists(uuid))
        {
            orphans.push((entity, if is_duplicate { None } else { Some(marker) }));
        }
    }
    for (npc, marker) in orphans {
        let has_place = |stored: &SpawnMarker| !stored.is_stowed() && stored.npcs.len() < stored.npc_count();
        match marker.filter(|&marker| world.get(marker).is_some_and(has_place)) {
            Some(marker) => {
                let npc = EntityReference::to(world, npc);
                if let Some(mut stored) = world.get_mut::<SpawnMarker>(marker) {
                    stored.npcs.push(npc);
                }
            }
            None => _ = despawn_with_cause(world, npc, DespawnCause::Orphaned),
        }
    }
}
