//! Where everyone is whom an NPC can notice. It is built once in a tick, and all sensors share it.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::DVec3;
use rustc_hash::FxHashMap;

/// The side of a cell of the grid, in blocks.
const CELL_SIZE: f64 = 16.0;
/// The share of a player's latest velocity in their smoothed one. Their client does not report in every tick.
const VELOCITY_SMOOTHING: f64 = 0.3;

/// The living NPCs and the perceptible players, as of the start of `npc::think`.
///
/// The thinking NPCs keep a handle of their own, since an action may raise an event whose handler needs it too.
#[derive(Resource, Clone, Default)]
pub(crate) struct SharedSpatialIndex(pub(crate) Arc<SpatialIndex>);

#[derive(Clone, Default)]
pub(crate) struct SpatialIndex {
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

#[derive(Clone, Default)]
struct Grid(FxHashMap<(i32, i32), Vec<Creature>>);

impl SpatialIndex {
    pub(crate) fn clear(&mut self) {
        let mut motion = std::mem::take(&mut self.player_motion);
        motion.retain(|&player, _| self.get(player).is_some());
        self.player_motion = motion;
        self.all.clear();
        for Grid(cells) in [&mut self.npcs, &mut self.players] {
            // A cell that had someone in the last tick keeps its allocation.
            cells.retain(|_, creatures| {
                let was_used = !creatures.is_empty();
                creatures.clear();
                was_used
            });
        }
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
        let grid = if creature.role.is_some() { &mut self.npcs } else { &mut self.players };
        grid.0.entry(cell_of(creature.position)).or_default().push(creature);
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
    fn for_each_within(&self, centre: DVec3, radius: f64, mut visit: impl FnMut(Creature)) {
        let mut visit_cell = |creatures: &Vec<Creature>| {
            for &creature in creatures {
                if creature.position.distance_squared(centre) <= radius * radius {
                    visit(creature);
                }
            }
        };
        // Where the circle covers more cells than are in use, it is quicker to go through those.
        if (2.0 * radius / CELL_SIZE + 1.0).powi(2) > self.0.len() as f64 {
            for creatures in self.0.values() {
                visit_cell(creatures);
            }
            return;
        }
        let (first, last) = (cell_of(centre - radius), cell_of(centre + radius));
        for x in first.0..=last.0 {
            for z in first.1..=last.1 {
                if let Some(creatures) = self.0.get(&(x, z)) {
                    visit_cell(creatures);
                }
            }
        }
    }
}

fn cell_of(position: DVec3) -> (i32, i32) {
    let cell = hylith_voxel::BlockPos::containing(position / CELL_SIZE);
    (cell.x, cell.z)
}
