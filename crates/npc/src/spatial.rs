//! Where everyone is whom an NPC can notice. It is built once in a tick, and all sensors share it.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_voxel::BlockPos;
use rustc_hash::FxHashMap;

/// The side of a cell of the grid, in blocks.
const CELL_SIZE: f64 = 16.0;
/// The least number of cells along a side of the grid.
const MIN_SIDE: usize = 16;
/// The share of a player's latest velocity in their smoothed one. Their client does not report in every tick.
const VELOCITY_SMOOTHING: f64 = 0.3;

/// The living NPCs and the perceptible players, as of the start of `npc::think`.
///
/// The thinking NPCs keep a handle of their own, since an action may raise an event whose handler needs it too.
#[derive(Resource, Clone, Default)]
pub(crate) struct SharedSpatialIndex(pub(crate) Arc<SpatialIndex>);

#[derive(Clone, Default)]
pub(crate) struct SpatialIndex {
    /// The players come first.
    all: Vec<Creature>,
    /// The position in `all` for each entity's index. It is never cleared, so an entry counts only if it leads back.
    by_entity: Vec<u32>,
    npcs: Grid,
    players: Grid,
    /// Each player's position and smoothed velocity.
    player_motion: FxHashMap<Entity, (DVec3, DVec3)>,
}

/// A player or an NPC.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Creature {
    pub(crate) entity: Entity,
    pub(crate) position: DVec3,
    /// The index of an NPC's role. A player has none.
    pub(crate) role: Option<u32>,
}

/// Creatures sorted by cell, row after row, so that a search reads a few runs of memory.
///
/// The grid wraps round, so distant places share a cell. It has at least as many cells as creatures, which keeps that rare.
#[derive(Clone, Default)]
struct Grid {
    creatures: Vec<Creature>,
    /// For each cell the position of its first creature, and then the number of creatures.
    starts: Vec<u32>,
    /// The cells along a side. It is a power of two.
    side: usize,
}

impl SpatialIndex {
    pub(crate) fn clear(&mut self) {
        let mut motion = std::mem::take(&mut self.player_motion);
        motion.retain(|&player, _| self.get(player).is_some());
        self.player_motion = motion;
        self.all.clear();
    }

    /// Makes all who have been added known to searches.
    pub(crate) fn finish(&mut self) {
        let (players, npcs) = self.all.split_at(self.all.partition_point(|creature| creature.role.is_none()));
        self.players.fill(players);
        self.npcs.fill(npcs);
    }

    pub(crate) fn add_npc(&mut self, entity: Entity, position: DVec3, role: u32) {
        self.add(Creature { entity, position, role: Some(role) });
    }

    pub(crate) fn add_player(&mut self, entity: Entity, position: DVec3, seconds: f64) {
        self.add(Creature { entity, position, role: None });
        let (before, velocity) = self.player_motion.entry(entity).or_insert((position, DVec3::ZERO));
        if seconds > 0.0 {
            *velocity = velocity.lerp((position - *before) / seconds, VELOCITY_SMOOTHING);
        }
        *before = position;
    }

    fn add(&mut self, creature: Creature) {
        let slot = creature.entity.index_u32() as usize;
        if slot >= self.by_entity.len() {
            self.by_entity.resize(slot + 1, 0);
        }
        self.by_entity[slot] = self.all.len() as u32;
        self.all.push(creature);
    }

    /// An entity, unless it is gone, dead or imperceptible.
    pub(crate) fn get(&self, entity: Entity) -> Option<Creature> {
        let creature = *self.all.get(*self.by_entity.get(entity.index_u32() as usize)? as usize)?;
        (creature.entity == entity).then_some(creature)
    }

    pub(crate) fn player_velocity(&self, player: Entity) -> Option<DVec3> {
        self.player_motion.get(&player).map(|&(_, velocity)| velocity)
    }

    pub(crate) fn for_npcs_within(&self, centre: DVec3, radius: f64, visit: impl FnMut(Creature)) {
        self.npcs.for_each_within(centre, radius, visit);
    }

    pub(crate) fn for_players_within(&self, centre: DVec3, radius: f64, visit: impl FnMut(Creature)) {
        self.players.for_each_within(centre, radius, visit);
    }
}

impl Grid {
    /// This is a counting sort.
    fn fill(&mut self, creatures: &[Creature]) {
        self.side = (creatures.len().isqrt() + 1).next_power_of_two().max(MIN_SIDE);
        let side = self.side;
        let index_of = |creature: &Creature| {
            let cell = cell_of(creature.position);
            wrapped(cell.z, side) * side + wrapped(cell.x, side)
        };
        self.starts.clear();
        self.starts.resize(side * side + 1, 0);
        for creature in creatures {
            self.starts[index_of(creature)] += 1;
        }
        let mut end = 0;
        for start in &mut self.starts {
            end += *start;
            *start = end;
        }
        creatures.clone_into(&mut self.creatures);
        for creature in creatures.iter().rev() {
            let start = &mut self.starts[index_of(creature)];
            *start -= 1;
            self.creatures[*start as usize] = *creature;
        }
    }

    fn for_each_within(&self, centre: DVec3, radius: f64, mut visit: impl FnMut(Creature)) {
        let mut visit_run = |creatures: &[Creature]| {
            for &creature in creatures {
                if creature.position.distance_squared(centre) <= radius * radius {
                    visit(creature);
                }
            }
        };
        let (first, last) = (cell_of(centre - radius), cell_of(centre + radius));
        if first.x.abs_diff(last.x).max(first.z.abs_diff(last.z)) as usize + 1 >= self.side {
            return visit_run(&self.creatures);
        }
        let (left, right) = (wrapped(first.x, self.side), wrapped(last.x, self.side) + 1);
        for z in first.z..=last.z {
            let row = &self.starts[wrapped(z, self.side) * self.side..];
            let run = |from: usize, to: usize| &self.creatures[row[from] as usize..row[to] as usize];
            if left < right {
                visit_run(run(left, right));
            } else {
                visit_run(run(left, self.side));
                visit_run(run(0, right));
            }
        }
    }
}

fn cell_of(position: DVec3) -> BlockPos {
    BlockPos::containing(position / CELL_SIZE)
}

fn wrapped(coordinate: i32, side: usize) -> usize {
    coordinate as usize & (side - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_finds_each_creature_in_its_range_once() {
        let (mut rng, mut world, mut grid) = (fastrand::Rng::with_seed(1), World::new(), Grid::default());
        let mut place = || DVec3::new(rng.f64() - 0.5, 0.0, rng.f64() - 0.5) * 700.0;
        let creatures = Vec::from_iter((0..200).map(|_| Creature {
            entity: world.spawn_empty().id(),
            position: place(),
            role: None,
        }));
        grid.fill(&creatures);
        for radius in (0..200).map(f64::from).chain([1e12, f64::INFINITY]) {
            let (centre, mut found) = (place(), Vec::new());
            grid.for_each_within(centre, radius, |creature| found.push(creature.entity));
            let in_range = creatures.iter().filter(|creature| creature.position.distance(centre) <= radius);
            let mut expected = Vec::from_iter(in_range.map(|creature| creature.entity));
            found.sort();
            expected.sort();
            assert_eq!(found, expected, "within {radius} of {centre}");
        }
    }
}
