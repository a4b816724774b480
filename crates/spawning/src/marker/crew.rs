//! A marker and its NPCs: stowing them, bringing them back, and noticing that one side is gone.

use bevy_ecs::prelude::*;
use bson::{Bson, Document};
use glam::DVec3;
use hylith_ecs::{AddReason, EntityAdded, EntityRemoving, Raised, RemoveReason, Store};
use hylith_npc::{Kept, Leaving, Mind, Npc, NpcAssets, Tethered};
use hylith_npc_assets::{Role, Table};
use hylith_play::PlayerIndex;
use hylith_world::{Entities, EntityUuid, GameClock, Transform};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::{Post, SpawnMarker};
use crate::DespawnCause;
use crate::birth::send_away;
use crate::calendar::later;
use crate::reference::{Reference, make_unique};
use crate::site::{is_awake_around, nearest};

/// The seconds for which a marker looks for its NPCs before it spawns others.
const SEARCH: f64 = 35.0;

#[derive(Component, Clone, Serialize, Deserialize)]
pub(super) struct FromMarker {
    #[serde(rename = "SpawnMarker")]
    marker: Reference,
}

impl FromMarker {
    /// What the next NPCs of a marker with none in the world will carry.
    pub(super) fn new(world: &mut World, marker: Entity) -> Self {
        make_unique(world, marker);
        Self { marker: Reference::to(world, marker) }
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

pub(super) fn tether(world: &mut World, added: &mut Raised<EntityAdded>) {
    world.entity_mut(added.entity).insert(Tethered);
}

/// Looks after a marker that has NPCs.
pub(super) fn tend(world: &mut World, marker: Entity, place: Transform, seconds: f64) {
    let Ok((post, stored)) = world.entity(marker).get_components::<(&Post, &SpawnMarker)>() else { return };
    let is_attended =
        world.resource::<PlayerIndex>().within(place.position, post.asset.deactivation_distance).next().is_some();
    if stored.is_stowed() {
        return if is_attended {
            bring_back(world, marker, place)
        };
    }
    let found: Vec<_> = stored.npcs.iter().filter_map(|npc| npc.follow(world)).collect();
    let is_short = found.len() < stored.npc_count();
    let is_silent = is_short && is_awake_around(world.resource(), place.position);
    let Some(mut post) = world.get_mut::<Post>(marker) else { return };
    post.is_triggered = false;
    post.alone = if is_attended { 0.0 } else { post.alone + seconds };
    post.silence = if is_silent { post.silence + seconds } else { 0.0 };
    if post.silence >= SEARCH {
        post.silence = 0.0;
        let npcs: Vec<_> = found.iter().map(|&npc| Reference::to(world, npc)).collect();
        if let Some(mut stored) = world.get_mut::<SpawnMarker>(marker) {
            (stored.spawn_count, stored.npcs) = (npcs.len() as i32, npcs);
            stored.respawn_time = if found.is_empty() { 0.0 } else { stored.respawn_time };
        }
    } else if !is_short && post.alone >= post.asset.deactivation_time.as_secs_f64() {
        stow(world, marker, &found);
    }
}

/// A member that is dying, busy or somebody's own keeps the whole flock in the world.
fn stow(world: &mut World, marker: Entity, npcs: &[Entity]) {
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

/// They stay in the marker as long as one of their roles is missing.
fn bring_back(world: &mut World, marker: Entity, mut place: Transform) {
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
        // After a crash an older chunk may have the same NPC. One that has a marker is that of a copy of this one.
        let uuid = field(&member, "UUID", "UUID")
            .and_then(|uuid| bson::deserialize_from_bson::<bson::Uuid>(uuid.clone()).ok());
        let twin = uuid.and_then(|uuid| world.resource::<Entities>().by_uuid(uuid::Uuid::from_bytes(uuid.bytes())));
        let is_copy = twin.is_some_and(|twin| is_owned(world, twin));
        let twin = twin.filter(|&twin| !is_copy && (world.get::<Leaving>(twin).is_none() || !is_removed(world, twin)));
        if let Some(npc) = twin.or_else(|| world.load_entity(member, (place, from.clone()), AddReason::Load)) {
            if is_copy {
                world.entity_mut(npc).insert(EntityUuid(uuid::Uuid::new_v4()));
            }
            world.entity_mut(npc).insert(from.clone());
            world.get_mut::<Npc>(npc).into_iter().for_each(|mut npc| npc.home = place.position.into());
            npcs.push(Reference::to(world, npc));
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

fn is_removed(world: &mut World, npc: Entity) -> bool {
    world.remove_entity_with(npc, RemoveReason::Unload, |_| ()).is_some()
}

fn field<'a>(holder: &'a Document, component: &str, key: &str) -> Option<&'a Bson> {
    holder.get_document("Components").ok()?.get_document(component).ok()?.get(key)
}

/// Strikes an NPC that is gone for good from its marker's list. The last one starts the timer.
pub(super) fn mourn(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    let (npc, now) = (removing.entity, world.resource::<GameClock>().now);
    let Ok((from, own, &uuid)) = world.entity(npc).get_components::<(&FromMarker, &Npc, &EntityUuid)>() else { return };
    let is_gone = removing.reason == RemoveReason::Remove && world.resource::<Entities>().by_uuid(uuid.0) == Some(npc);
    let Some(mut stored) =
        from.follow(world, own, &uuid).filter(|_| is_gone).and_then(|marker| world.get_mut::<SpawnMarker>(marker))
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

/// Older saves count a marker's NPCs without listing them. Such a marker takes those that point at it.
pub(crate) fn despawn_orphans(world: &mut World) {
    let (mut strays, mut query) = (Vec::new(), world.query_filtered::<Member, (With<Mind>, Without<Leaving>)>());
    for (entity, from, npc, uuid) in query.iter(world) {
        let is_double = world.resource::<Entities>().by_uuid(uuid.0).is_some_and(|first| first != entity);
        let Some(marker) = from.follow(world, npc, uuid) else {
            strays.extend(is_awake_around(world.resource(), npc.home.into()).then_some((entity, None)));
            continue;
        };
        if let Ok((_, stored)) = world.entity(marker).get_components::<(&Post, &SpawnMarker)>()
            && (is_double || !stored.lists(uuid))
        {
            strays.push((entity, Some(marker).filter(|_| !is_double)));
        }
    }
    for (npc, marker) in strays {
        let has_place = |stored: &SpawnMarker| !stored.is_stowed() && stored.npcs.len() < stored.npc_count();
        match marker.filter(|&marker| world.get(marker).is_some_and(has_place)) {
            Some(marker) => {
                let npc = Reference::to(world, npc);
                world.get_mut::<SpawnMarker>(marker).into_iter().for_each(|mut stored| stored.npcs.push(npc));
            }
            None => _ = send_away(world, npc, DespawnCause::Orphaned),
        }
    }
}
