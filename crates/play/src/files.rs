//! Players' saved files.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_ecs::Store;
use hylith_net::Client;
use hylith_protocol::packets::{Direction, GameMode};
use hylith_server::{Server, Session};
use hylith_storage::{Angles, GameMode as StoredMode, Location, PlayerDocument, PlayerError, PlayerStore};
use hylith_world::{SaveJob, Transform, WorldHandle, WorldSettings};
use parking_lot::Mutex;
use uuid::Uuid;

use crate::snapshot::{Snapshot, State};
use crate::{Health, Motion, Player, Stats};

/// The documents that are newer than their files. One stays here until it has been written, and a login looks here
/// first, so neither a slow nor a failing disk can give a player an old state.
#[derive(Resource, Clone, Default)]
pub(crate) struct PlayerFiles(Arc<Mutex<BTreeMap<Uuid, Arc<Snapshot>>>>);

impl PlayerFiles {
    /// The player's document, or a new one. This blocks.
    pub(crate) fn load(&self, store: &dyn PlayerStore, client: &Client) -> Result<PlayerDocument, PlayerError> {
        let unwritten = self.0.lock().get(&client.uuid).cloned();
        let unwritten = unwritten.and_then(|snapshot| snapshot.document().ok().cloned());
        let document = unwritten.map_or_else(|| store.load(client.uuid), |document| Ok(Some(document)))?;
        let mut document = document.unwrap_or_else(|| PlayerDocument::new(client.uuid, &client.name));
        document.upgrade_inventory();
        Ok(document)
    }

    /// Writes every unwritten document, and gives a line for each failure. It must run on the disk's thread.
    pub(crate) fn write(&self, store: &dyn PlayerStore) -> Vec<String> {
        let (unwritten, mut failures) = (self.0.lock().clone(), Vec::new());
        for (uuid, document) in unwritten {
            if let Err(error) = self.write_one(store, uuid, &document) {
                failures.push(format!("the player {uuid} was not saved: {error}"));
            }
        }
        failures
    }

    fn write_one(&self, store: &dyn PlayerStore, uuid: Uuid, snapshot: &Arc<Snapshot>) -> Result<(), PlayerError> {
        store.save(uuid, snapshot.document().map_err(|error| PlayerError::Other(error.to_string().into()))?)?;
        self.0.lock().extract_if(uuid..=uuid, |_, latest| Arc::ptr_eq(latest, snapshot)).next();
        Ok(())
    }
}

/// Gives the [store](Server::player_store) what has been recorded of a player and not yet written. After their
/// [`Session`] is dropped, that is their last state. Call it on [the disk's thread](hylith_world::Workers::write).
pub fn write_player(server: &Server, player: Uuid) -> Result<(), PlayerError> {
    let Some(files) = server.shared::<PlayerFiles>() else { return Ok(()) };
    let unwritten = files.0.lock().get(&player).cloned();
    unwritten.map_or(Ok(()), |document| files.write_one(server.player_store(), player, &document))
}

/// Takes a player's state, and queues it for writing if it has changed.
pub(crate) fn record(world: &mut World, entity: Entity) -> Option<Arc<Snapshot>> {
    let holder = world.save_entity(entity)?;
    let (session, player, transform, motion) =
        world.get_entity(entity).ok()?.get_components::<(&Session, &Player, &Transform, &Motion)>().ok()?;
    let angles = |Direction { yaw, pitch, roll }| Angles { pitch, yaw, roll };
    let location = Location::new(transform.position, angles(transform.body), angles(transform.look), motion.0.flying);
    let mode = if player.game_mode == GameMode::Creative { StoredMode::Creative } else { StoredMode::Adventure };
    let mut stats = Vec::new();
    if let Some((others, health)) = world.get::<Stats>(entity).zip(world.get::<Health>(entity)) {
        stats.push(("Health".into(), health.value));
        stats.extend(others.iter().map(|stat| (stat.name.clone(), stat.value)));
    }
    let (name, game_mode) = (world.resource::<WorldHandle>().name().into(), player.has_chosen_mode.then_some(mode));
    let Some(snapshot) = player.saved.next(State { location, world: name, game_mode, stats, holder }) else {
        return Some(player.saved.clone());
    };
    if world.resource::<WorldSettings>().switches.is_saving_players {
        world.resource::<PlayerFiles>().0.lock().insert(session.client().uuid, snapshot.clone());
    }
    let earlier = std::mem::replace(&mut world.get_mut::<Player>(entity)?.saved, snapshot.clone());
    // Freeing a document takes about as long as taking the snapshot did.
    world.resource::<Server>().workers().compute(move || drop(earlier));
    Some(snapshot)
}

pub(crate) fn prepare_save(world: &mut World) -> SaveJob {
    let (files, server) = (world.resource::<PlayerFiles>().clone(), world.resource::<Server>().clone());
    for player in world.query_filtered::<Entity, With<Player>>().iter(world).collect::<Vec<_>>() {
        record(world, player);
    }
    Box::new(move || files.write(server.player_store()))
}

/// Where the player last was in `world`, and whether they were flying.
pub(crate) fn last_place(document: &PlayerDocument, world: &str) -> Option<(Transform, bool)> {
    let location = document.location(world).filter(|location| Transform::is_possible(location.position))?;
    let direction = |Angles { pitch, yaw, roll }| Direction { yaw, pitch, roll };
    let mut transform = Transform::at(location.position);
    (transform.body, transform.look) = (direction(location.body), direction(location.head));
    Some((transform, location.flying))
}

/// The player's own game mode, if their file has one.
pub(crate) fn game_mode(document: &PlayerDocument) -> Option<GameMode> {
    document.game_mode().map(|mode| if mode == StoredMode::Creative { GameMode::Creative } else { GameMode::Adventure })
}
