//! The players, as NPCs and spawn rules see them.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_play::{Health, Player};
use hylith_protocol::packets::GameMode;
use hylith_voxel::ChunkPos;
use hylith_world::Transform;
use rustc_hash::FxHashMap;

/// Makes an entity count as a player in adventure mode, for simulations and tests.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Presence;

/// Where the players were at the start of this tick's Simulate phase. Those who are still joining are not in it.
#[derive(Resource, Default)]
pub struct Audience {
    all: Vec<Onlooker>,
    /// Indexes into `all`.
    by_column: FxHashMap<ChunkPos, Vec<usize>>,
}

/// One of an [`Audience`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Onlooker {
    /// The player.
    pub entity: Entity,
    /// Where their feet are.
    pub position: DVec3,
    /// Whether they play in adventure mode, and are alive.
    pub is_adventurer: bool,
}

impl Audience {
    /// Everyone.
    pub fn all(&self) -> &[Onlooker] {
        &self.all
    }

    /// Those within `radius` of `centre`.
    pub fn within(&self, centre: DVec3, radius: f64) -> impl Iterator<Item = &Onlooker> {
        let (first, last) = (ChunkPos::containing(centre - radius), ChunkPos::containing(centre + radius));
        let is_wide = (radius / 16.0 + 2.0).powi(2) > self.all.len() as f64;
        let columns = (first.x..=last.x).flat_map(move |x| (first.z..=last.z).map(move |z| ChunkPos::new(x, z)));
        let near = (!is_wide).then(|| columns.filter_map(|pos| self.by_column.get(&pos)).flatten());
        let everyone = if is_wide { &self.all[..] } else { &[] };
        (near.into_iter().flatten().map(|&index| &self.all[index]).chain(everyone))
            .filter(move |other| other.position.distance_squared(centre) <= radius * radius)
    }
}

type Watcher<'a> = (Entity, &'a Transform, Option<&'a Player>, Option<&'a Health>);
type Anyone = Or<(With<Player>, With<Presence>)>;

pub(crate) fn update(players: Query<Watcher<'_>, Anyone>, mut audience: ResMut<Audience>) {
    let Audience { all, by_column } = &mut *audience;
    all.clear();
    by_column.retain(|_, indexes| indexes.drain(..).count() > 0);
    for (entity, transform, player, health) in
        players.iter().filter(|(_, _, player, _)| player.is_none_or(Player::is_playing))
    {
        let is_adventurer = player.is_none_or(|player| player.game_mode() == GameMode::Adventure)
            && health.is_none_or(|health| health.value > 0.0);
        by_column.entry(ChunkPos::containing(transform.position)).or_default().push(all.len());
        all.push(Onlooker { entity, position: transform.position, is_adventurer });
    }
}
