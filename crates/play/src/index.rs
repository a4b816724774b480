//! Finds the players near a place, which NPCs, spawn rules and dropped items do many times in a tick.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_protocol::packets::GameMode;
use hylith_voxel::ChunkPos;
use hylith_world::Transform;
use rustc_hash::FxHashMap;

use crate::Player;
use crate::actor::{Actor, Incapacitated};

/// Makes an entity count as a player in adventure mode, for simulations and tests.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct SimulatedPlayer;

/// Where the players were at the start of this tick's Simulate phase. Those who are still joining are not in it.
#[derive(Resource, Default)]
pub struct PlayerIndex {
    all: Vec<IndexedPlayer>,
    /// Indexes into `all`.
    by_column: FxHashMap<ChunkPos, Vec<usize>>,
}

/// An entry of the [`PlayerIndex`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct IndexedPlayer {
    /// The player.
    pub entity: Entity,
    /// Where their feet are.
    pub position: DVec3,
    /// Whether they play in adventure mode, and are alive.
    pub is_adventurer: bool,
    /// Whether NPCs notice them: they are an adventurer, or are alive and allow it in creative mode.
    pub is_perceptible: bool,
}

impl PlayerIndex {
    /// Everyone.
    pub fn all(&self) -> &[IndexedPlayer] {
        &self.all
    }

    /// Those within `radius` of `centre`.
    pub fn within(&self, centre: DVec3, radius: f64) -> impl Iterator<Item = &IndexedPlayer> {
        let (first, last) = (ChunkPos::containing(centre - radius), ChunkPos::containing(centre + radius));
        let columns = (first.x..=last.x).flat_map(move |x| (first.z..=last.z).map(move |z| ChunkPos::new(x, z)));
        // Where the circle covers more columns than there are players, it is quicker to test every player.
        let column_count = (radius / 16.0 + 2.0).powi(2);
        let (columns, everyone) =
            if column_count > self.all.len() as f64 { (None, &self.all[..]) } else { (Some(columns), &[][..]) };
        let indexes = columns.into_iter().flatten().filter_map(|pos| self.by_column.get(&pos)).flatten();
        let candidates = indexes.map(|&index| &self.all[index]).chain(everyone);
        candidates.filter(move |player| player.position.distance_squared(centre) <= radius * radius)
    }
}

type Entry<'a> = (Entity, &'a Transform, Option<&'a Player>, Option<&'a Actor>, Has<Incapacitated>);
type RealOrSimulated = Or<(With<Player>, With<SimulatedPlayer>)>;

pub(crate) fn update(players: Query<Entry<'_>, RealOrSimulated>, mut index: ResMut<PlayerIndex>) {
    let PlayerIndex { all, by_column } = &mut *index;
    all.clear();
    // A column that had players in the last tick keeps its allocation.
    by_column.retain(|_, indexes| !indexes.is_empty());
    by_column.values_mut().for_each(Vec::clear);
    for (entity, transform, player, actor, is_incapacitated) in &players {
        if player.is_some_and(|player| !player.is_playing()) {
            continue;
        }
        let is_adventurer = player.is_none_or(|player| player.game_mode() == GameMode::Adventure) && !is_incapacitated;
        let is_perceptible =
            is_adventurer || actor.is_some_and(|actor| actor.allows_npc_detection) && !is_incapacitated;
        by_column.entry(ChunkPos::containing(transform.position)).or_default().push(all.len());
        all.push(IndexedPlayer { entity, position: transform.position, is_adventurer, is_perceptible });
    }
}
