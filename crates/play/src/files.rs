//! Players' saved files.
//!
//! A player's state is *recorded* when they leave a world, and when their world is captured for a save. A record goes
//! into the save that has the next snapshot of that world, and into no earlier one: only that snapshot has the chests
//! and the ground as the player left them.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_ecs::Store;
use hylith_net::Client;
use hylith_protocol::packets::{Direction, GameMode};
use hylith_replication::Motion;
use hylith_server::{Server, Session};
use hylith_storage::{Angles, GameMode as StoredMode, Location, PlayerDocument, PlayerError, PlayerStore};
use hylith_world::{SaveJob, SaveKind, Transform, WorldHandle, WorldSettings};
use parking_lot::Mutex;
use uuid::Uuid;

use crate::Player;
use crate::snapshot::{Placement, Snapshot};

/// The players who are newer than what the store has. One stays here until the store has taken their latest record, and
/// a login looks here first, so neither a slow nor a failing disk can give a player an old state.
#[derive(Resource, Clone, Default)]
pub(crate) struct PlayerFiles(Arc<Mutex<Unwritten>>);

/// The records that one world has made since it was last captured.
#[derive(Resource, Default)]
pub(crate) struct Recorded(BTreeMap<Uuid, Record>);

#[derive(Default)]
struct Unwritten {
    /// How many records have been made, in all worlds.
    count: u64,
    players: BTreeMap<Uuid, Pending>,
}

#[derive(Clone)]
struct Record {
    /// A player who changes worlds may be in the snapshots of both. The higher number is the later record.
    number: u64,
    snapshot: Arc<Snapshot>,
}

struct Pending {
    latest: Record,
    /// The latest record that a save has taken in, until the store has it.
    due: Option<Record>,
    /// Records up to this number have been taken in by a save, or are older than one that has.
    taken: u64,
    /// Why the latest record that was due cannot be put into a file.
    unfit: Option<String>,
}

impl PlayerFiles {
    /// The player's document, or a new one. This blocks.
    pub(crate) fn load(&self, store: &dyn PlayerStore, client: &Client) -> Result<PlayerDocument, PlayerError> {
        let unwritten = self.0.lock().players.get(&client.uuid).map(|pending| pending.latest.snapshot.clone());
        let mut document = match unwritten.and_then(|snapshot| snapshot.document().ok().cloned()) {
            Some(document) => document,
            None => store.load(client.uuid)?.unwrap_or_else(|| PlayerDocument::new(client.uuid, &client.name)),
        };
        document.upgrade_inventory();
        Ok(document)
    }

    /// Gives the store each player who is due, and gives a line for each that it refuses.
    pub(crate) fn write(&self, store: &dyn PlayerStore) -> Vec<String> {
        let due: Vec<_> =
            self.0.lock().players.iter().filter_map(|(&uuid, pending)| Some((uuid, pending.due.clone()?))).collect();
        let mut refused = Vec::new();
        for (uuid, record) in due {
            let document = record.snapshot.document().map_err(|error| PlayerError::Unfit(error.to_string()));
            let unfit = match document.and_then(|document| store.save(uuid, document)) {
                Ok(()) => None,
                Err(PlayerError::Unfit(cause)) => Some(cause),
                Err(error) => {
                    refused.push(format!("the player {uuid} was not saved: {error}"));
                    continue;
                }
            };
            let players = &mut self.0.lock().players;
            let Some(pending) = players.get_mut(&uuid) else { continue };
            (pending.due, pending.unfit) = (None, unfit);
            if pending.latest.number == record.number && pending.unfit.is_none() {
                players.remove(&uuid);
            }
        }
        refused
    }

    /// A line for each player who cannot be put into a file. Unlike a store's refusal, that holds no save back, since
    /// waiting would not mend it.
    pub(crate) fn unfit(&self) -> Vec<String> {
        let line = |(uuid, pending): (&Uuid, &Pending)| {
            pending.unfit.as_ref().map(|cause| format!("the player {uuid} was not saved: {cause}"))
        };
        self.0.lock().players.iter().filter_map(line).collect()
    }

    fn add(&self, uuid: Uuid, snapshot: Arc<Snapshot>) -> Record {
        let mut unwritten = self.0.lock();
        let taken = unwritten.count;
        unwritten.count += 1;
        let record = Record { number: unwritten.count, snapshot };
        let new = Pending { latest: record.clone(), due: None, taken, unfit: None };
        unwritten.players.entry(uuid).or_insert(new).latest = record.clone();
        record
    }

    fn make_due(&self, records: BTreeMap<Uuid, Record>) {
        let mut unwritten = self.0.lock();
        for (uuid, record) in records {
            if let Some(pending) = unwritten.players.get_mut(&uuid)
                && record.number > pending.taken
            {
                (pending.taken, pending.due) = (record.number, Some(record));
            }
        }
    }
}

/// Whether the [store](Server::player_store) has yet to be given something that was recorded of a player. After their
/// [`Session`] is dropped, nothing more is recorded.
pub fn awaits_saving(server: &Server, player: Uuid) -> bool {
    let Some(files) = server.shared::<PlayerFiles>() else { return false };
    let unwritten = files.0.lock();
    unwritten.players.get(&player).is_some_and(|pending| pending.due.is_some() || pending.latest.number > pending.taken)
}

/// Takes a player's state, and has it saved with the world's next snapshot.
pub(crate) fn record(world: &mut World, entity: Entity) -> Option<Arc<Snapshot>> {
    refresh(world, entity);
    record_refreshed(world, entity)
}

/// As [`record`], for a player whom [`refresh`] has just brought up to date.
fn record_refreshed(world: &mut World, entity: Entity) -> Option<Arc<Snapshot>> {
    let (components, placement) = (world.save_entity(entity)?, world.get::<Player>(entity)?.recorded?);
    let snapshot = Arc::new(Snapshot::new(components, world.resource::<WorldHandle>().name(), placement));
    queue(world, entity, &snapshot);
    Some(snapshot)
}

pub(crate) fn prepare_save(world: &mut World) -> SaveJob {
    let kind = *world.resource::<SaveKind>();
    for player in world.query_filtered::<Entity, With<Player>>().iter(world).collect::<Vec<_>>() {
        if kind == SaveKind::Quick && !world.has_more_than_motion(player) {
            continue;
        }
        // A full save does not rely on the file of an unchanged player still being there.
        if refresh(world, player) || kind >= SaveKind::Full {
            record_refreshed(world, player);
        }
    }
    let (files, records) =
        (world.resource::<PlayerFiles>().clone(), std::mem::take(&mut world.resource_mut::<Recorded>().0));
    Box::new(move || {
        files.make_due(records);
        Vec::new()
    })
}

/// Brings a player's saved components and placement up to date, and tells whether either has changed.
fn refresh(world: &mut World, entity: Entity) -> bool {
    let have_components_changed = world.refresh_saved(entity);
    let Ok(mut entity) = world.get_entity_mut(entity) else { return false };
    let Ok((mut player, transform, motion)) = entity.get_components_mut::<(&mut Player, &Transform, &Motion)>() else {
        return false;
    };
    let angles = |Direction { yaw, pitch, roll }| Angles { pitch, yaw, roll };
    let location = Location::new(transform.position, angles(transform.body), angles(transform.look), motion.0.flying);
    let mode = if player.game_mode == GameMode::Creative { StoredMode::Creative } else { StoredMode::Adventure };
    let placement = Placement { location, game_mode: player.has_chosen_mode.then_some(mode) };
    // Clients are told of each change to `Player`, and this is none that they need.
    let before = player.bypass_change_detection().recorded.replace(placement);
    have_components_changed || before != Some(placement)
}

fn queue(world: &mut World, entity: Entity, snapshot: &Arc<Snapshot>) {
    let Some(uuid) = world.get::<Session>(entity).map(|session| session.client().uuid) else { return };
    if world.resource::<WorldSettings>().switches.is_saving_players {
        let record = world.resource::<PlayerFiles>().add(uuid, snapshot.clone());
        world.resource_mut::<Recorded>().0.insert(uuid, record);
    }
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
