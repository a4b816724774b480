//! What the map shows on top of the land, as of one tick.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_map::TILE_COLUMNS;
use hylith_npc::{Mind, Npc};
use hylith_server::Session;
use hylith_spawning::spawn_sources;
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_world::{Chunks, GameClock, LoadedColumn, NetworkId, Spawn, Transform};
use serde::Serialize;
use serde_json::{Value, json};

/// The most NPCs in a scene.
const MAX_NPCS: usize = 5000;
/// The most changed tiles that are remembered.
const MAX_EDITS: usize = 1024;

pub(super) type Loads = QueryState<&'static LoadedColumn, Added<LoadedColumn>>;

/// The tiles that changed last, oldest first, each with the revision of its change.
#[derive(Resource, Clone, Default)]
pub(super) struct Edits {
    revision: u64,
    /// Changes up to this revision are forgotten.
    forgotten: u64,
    tiles: VecDeque<([i32; 2], u64)>,
}

pub(crate) struct Scene {
    clock: Value,
    spawn: DVec3,
    players: Vec<EntityMarker>,
    npcs: Vec<EntityMarker>,
    landmarks: Vec<hylith_spawning::SpawnSource>,
    /// Each column in memory, with whether it ticks and whether it has unsaved changes.
    chunks: Vec<(i32, i32, bool, bool)>,
    edits: Edits,
}

#[derive(Serialize)]
struct EntityMarker {
    id: i32,
    name: String,
    position: [f64; 3],
    /// How far the highest block of its stack is above it.
    depth: i32,
    yaw: f32,
    hostile: bool,
}

pub(super) fn note_edits(world: &mut World, loads: &mut Loads) {
    let tile = |pos: ChunkPos| [pos.x, pos.z].map(|along| along.div_euclid(TILE_COLUMNS as i32));
    let edited = world.resource::<Chunks>().updates().iter().map(|&(pos, _)| pos);
    let mut tiles: Vec<_> = edited.chain(loads.iter(world).map(|column| column.pos)).map(tile).collect();
    if tiles.is_empty() {
        return;
    }
    tiles.sort_unstable();
    tiles.dedup();
    let edits = world.resource_mut::<Edits>().into_inner();
    edits.tiles.retain(|(tile, _)| tiles.binary_search(tile).is_err());
    for tile in tiles {
        edits.revision += 1;
        edits.tiles.push_back((tile, edits.revision));
        if edits.tiles.len() > MAX_EDITS {
            edits.forgotten = edits.tiles.pop_front().map_or(0, |(_, revision)| revision);
        }
    }
}

impl Scene {
    pub(super) fn of(world: &mut World) -> Self {
        let mut players = world.query::<(&NetworkId, &Session, &Transform)>();
        let mut npcs = world.query::<(&NetworkId, &Npc, &Transform, Option<&Mind>)>();
        let (landmarks, chunks) = (spawn_sources(world), world.resource::<Chunks>());
        let depth =
            |pos: BlockPos| Some(chunks.column(pos.chunk())?.height(pos.x, pos.z)?.saturating_sub(pos.y).max(0));
        let figure = |id: &NetworkId, name: &str, place: &Transform, hostile| EntityMarker {
            id: id.get(),
            name: name.into(),
            position: round(place.position),
            depth: depth(BlockPos::containing(place.position)).unwrap_or(0),
            yaw: place.body.yaw,
            hostile,
        };
        let state = |pos: ChunkPos| (pos.x, pos.z, chunks.is_ticking(pos), chunks.flags(pos).needs_saving);
        let is_hostile = |mind: Option<&Mind>| mind.is_some_and(|mind| mind.role().tree().attacks_players);
        Self {
            clock: clock(world.resource()),
            spawn: world.resource::<Spawn>().for_player(uuid::Uuid::nil()).position,
            players: players.iter(world).map(|(id, own, place)| figure(id, &own.client().name, place, false)).collect(),
            npcs: npcs
                .iter(world)
                .take(MAX_NPCS)
                .map(|(id, npc, place, mind)| figure(id, &npc.role, place, is_hostile(mind)))
                .collect(),
            landmarks,
            chunks: chunks.positions().map(state).collect(),
            edits: world.resource::<Edits>().clone(),
        }
    }

    /// The scene as JSON. `changed` lists the tiles that have changed after the revision `since`, or is `null` if that
    /// is too long ago.
    pub(crate) fn json(&self, since: Option<u64>) -> Value {
        let Edits { revision, forgotten, tiles } = &self.edits;
        let since = since.filter(|since| (forgotten..=revision).contains(&since));
        let changed =
            since.map(|since| tiles.iter().filter(|(_, at)| *at > since).map(|(tile, _)| tile).collect::<Vec<_>>());
        let landmarks = self
            .landmarks
            .iter()
            .map(|one| json!({"kind": one.kind, "id": one.id, "position": round(one.position), "radius": one.radius}));
        json!({
            "clock": self.clock,
            "spawn": round(self.spawn),
            "players": self.players,
            "npcs": self.npcs,
            "landmarks": landmarks.collect::<Value>(),
            "chunks": self.chunks,
            "revision": revision,
            "changed": changed,
        })
    }
}

pub(super) fn clock(clock: &GameClock) -> Value {
    json!({
        "second_of_day": clock.second_of_day() as u32,
        "is_day": clock.is_day(),
        "sunlight": clock.sunlight(),
        "moon_phase": clock.moon_phase(),
        "moon_phases": clock.moon_phases,
        "paused": clock.paused,
    })
}

fn round(position: DVec3) -> [f64; 3] {
    ((position * 100.0).round() / 100.0).to_array()
}
