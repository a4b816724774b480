//! A read-only view of the world for testing spawn positions, and helpers for random draws.

use bevy_ecs::prelude::*;
use fastrand::Rng;
use glam::{DVec3, IVec3};
use hylith_blocks::Light;
use hylith_content::Content;
use hylith_npc::Npc;
use hylith_npc_assets::LightRange;
use hylith_physics::{BlockView, BoundingBox};
use hylith_play::{Player, SimulatedPlayer};
use hylith_voxel::{BlockPos, ChunkPos, EnvironmentId};
use hylith_world::{Chunks, ColumnStatus, Entities, GameClock, WorldRng};

use crate::Rejection;
use crate::audit::Audit;
use crate::calendar::next_time;

/// How far an entity's box is assumed to reach from its feet, at most.
const MAX_ENTITY_EXTENT: f64 = 8.0;
/// A player's hitbox.
const PLAYER_BOX: BoundingBox = BoundingBox { min: DVec3::new(-0.3, 0.0, -0.3), max: DVec3::new(0.3, 1.85, 0.3) };

/// A world, read only.
pub(crate) struct SpawnView<'a> {
    pub(crate) world: &'a World,
    pub(crate) land: BlockView<'a>,
    pub(crate) clock: &'a GameClock,
    /// The position of a player who has asked about their own spot, and so does not count as being in the way.
    pub(crate) ignored_player: Option<DVec3>,
}

impl<'a> SpawnView<'a> {
    pub(crate) fn new(world: &'a World, content: &'a Content) -> Self {
        Self {
            world,
            land: BlockView::ticking(world.resource(), content),
            clock: world.resource(),
            ignored_player: None,
        }
    }

    pub(crate) fn environment(&self, pos: BlockPos) -> Option<EnvironmentId> {
        Some(self.land.column(pos.chunk())?.environment(inside(pos)))
    }

    /// `[sky, red, green, blue]`, or `None` while a worker has yet to compute it.
    pub(crate) fn light(&self, pos: BlockPos) -> Option<[u8; 4]> {
        let light = self.world.get_resource::<Light>()?.get(pos)?;
        Some([light.sky(), light.red(), light.green(), light.blue()])
    }

    /// Checks the mean light of some cells against each range.
    pub(crate) fn check_light(
        &self,
        audit: &mut Audit,
        ranges: &[LightRange],
        cells: &[Option<[u8; 4]>],
    ) -> Result<(), Rejection> {
        if cells.contains(&None) {
            audit.check("LightRanges", false, || ("light that is known", "not computed here"));
            audit.mark_unknown(|| Some("light is known once the eight chunks around are loaded".into()));
            return Err(Rejection::NotLoaded);
        }
        let mut holds = true;
        for range in ranges {
            let level = |clock: &GameClock| {
                let sunlight = clock.sunlight();
                let sum: usize =
                    cells.iter().flatten().map(|&cell| usize::from(range.kind.level(cell, sunlight))).sum();
                (sum / cells.len().max(1)) as u8
            };
            let (now, [min, max], [from, to]) = (level(self.clock), range.levels(), range.percent);
            holds &= audit.check("LightRanges", range.contains(now), || {
                let percent = (f64::from(now) * 100.0 / 15.0).round();
                (
                    format!("{:?} {from}% to {to}% (levels {min} to {max})", range.kind),
                    format!("{percent}% (level {now})"),
                )
            });
            audit.next(|| next_time(self.clock, |then| range.contains(level(then))));
        }
        if holds { Ok(()) } else { Err(Rejection::OutsideLightRange) }
    }

    /// Whether blocks whose shape is only guessed are near, so that finding no place there proves nothing.
    pub(crate) fn has_unknown_blocks(&self, point: DVec3) -> bool {
        let mut around = (-2..=2).flat_map(|x| (-4..=4).flat_map(move |y| (-2..=2).map(move |z| IVec3::new(x, y, z))));
        around.any(|offset| {
            let cell = BlockPos::containing(point).offset(offset);
            self.land
                .column(cell.chunk())
                .is_none_or(|column| self.land.content().block(column.block_id(cell)).is_placeholder)
        })
    }

    /// Whether a player or an NPC overlaps a box.
    pub(crate) fn is_occupied(&self, min: DVec3, max: DVec3) -> bool {
        self.world.resource::<Entities>().in_box(min - MAX_ENTITY_EXTENT, max + MAX_ENTITY_EXTENT).any(
            |(entity, feet)| {
                let Ok(entity) = self.world.get_entity(entity) else { return false };
                let is_player = (entity.contains::<Player>() || entity.contains::<SimulatedPlayer>())
                    && self.ignored_player != Some(feet);
                let npc_bounds = if entity.contains::<Npc>() { entity.get() } else { None };
                let bounds = npc_bounds.or(is_player.then_some(&PLAYER_BOX));
                bounds.is_some_and(|bounds| bounds.at(feet).overlaps(BoundingBox { min, max }))
            },
        )
    }
}

/// The nearest cell that is within the world's height.
pub(crate) fn inside(pos: BlockPos) -> BlockPos {
    BlockPos::new(pos.x, pos.y.clamp(0, hylith_voxel::HEIGHT - 1), pos.z)
}

/// Whether every entity within 32 blocks of `point` is in the store: each column there ticks, or does not exist.
pub(crate) fn is_ticking_around(chunks: &Chunks, point: DVec3) -> bool {
    let middle = ChunkPos::containing(point);
    let is_ticking = |pos| {
        chunks.is_ticking(pos)
            || matches!(chunks.status(pos), ColumnStatus::Unavailable(hylith_world::Unavailable::BeyondEdge(_)))
    };
    (-1..=1).all(|x| (-1..=1).all(|z| is_ticking(ChunkPos::new(middle.x + x, middle.z + z))))
}

/// The nearest entity within `radius` that `is_selected`, and its position.
pub(crate) fn nearest(
    world: &World,
    centre: DVec3,
    radius: f64,
    is_selected: impl Fn(EntityRef<'_>) -> bool,
) -> Option<(Entity, DVec3)> {
    let near = world.resource::<Entities>().within(centre, radius);
    let meant = near.filter(|&(entity, _)| world.get_entity(entity).is_ok_and(&is_selected));
    meant.min_by(|a, b| a.1.distance(centre).total_cmp(&b.1.distance(centre)))
}

/// A source of randomness that can be used while the world is borrowed.
pub(crate) fn fork_rng(world: &mut World) -> Rng {
    world.resource_mut::<WorldRng>().0.fork()
}

/// Draws an index by weight. Weights that are not above 0 are never drawn.
pub(crate) fn draw(rng: &mut Rng, weights: impl Iterator<Item = f64>) -> Option<usize> {
    let (mut sum, mut drawn) = (0.0, None);
    for (index, weight) in weights.enumerate().filter(|&(_, weight)| weight > 0.0) {
        sum += weight;
        drawn = if rng.f64() * sum < weight { Some(index) } else { drawn };
    }
    drawn
}

pub(crate) fn between(rng: &mut Rng, [min, max]: [f64; 2]) -> f64 {
    min + (max - min) * rng.f64()
}
