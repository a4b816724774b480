//! The sensors that search for blocks and for patrol paths, and the action that places a block.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::{DVec3, IVec3};
use hylith_ecs::{EntityAdded, Raised, Stored};
use hylith_npc_assets::BlockSet;
use hylith_npc_assets::limits::VIEW_RANGE;
use hylith_npc_assets::tree::{BlockSensor, NodeId, PathSensor, PathType, Placement, SearchRay};
use hylith_physics::cells_on_line;
use hylith_voxel::{BlockId, BlockPos, HEIGHT, Rotation};
use hylith_world::{Entities, Paths, edit_block};

use super::{Sensed, Thinker};
use crate::Mind;
use crate::geometry::{direction, forward};

/// The seconds after a search that has found nothing, before the next.
const SEARCH_PAUSE: [f64; 2] = [3.0, 6.0];
/// The furthest from the NPC that `PlaceBlock` reaches.
const PLACE_RANGE: f64 = 3.0;
/// The most waypoints of a prefab's path.
const MAX_WAYPOINTS: usize = 256;

/// What a search for a block set has found.
#[derive(Debug)]
pub(crate) struct FoundBlock {
    pub(super) set: Arc<BlockSet>,
    /// The name of the `SearchRay` that has found it. A `Block` sensor has none.
    pub(super) ray: Option<Arc<str>>,
    /// With none, it does not search again before `retry_at`.
    pos: Option<BlockPos>,
    retry_at: f64,
    is_reserved: bool,
}

/// On an entity that marks a waypoint of a prefab's patrol path. It is read from the stored `PatrolPathMarker`.
#[derive(Component)]
struct Waypoint {
    path_id: Option<bson::Bson>,
    path_name: String,
    order: i32,
}

pub(crate) fn note_waypoint(world: &mut World, added: &mut Raised<EntityAdded>) {
    let stored = world.get::<Stored>(added.entity).and_then(|stored| stored.component("PatrolPathMarker"));
    if let Some(bson::Bson::Document(marker)) = stored {
        let (path_id, path_name) =
            (marker.get("PathId").cloned(), marker.get_str("PathName").unwrap_or_default().to_owned());
        let order = marker.get_i32("Order").unwrap_or_default();
        world.entity_mut(added.entity).insert(Waypoint { path_id, path_name, order });
    }
}

impl Thinker<'_> {
    fn block_at(&self, pos: BlockPos) -> Option<BlockId> {
        Some(self.blocks().column(pos.chunk())?.block_id(pos))
    }

    pub(super) fn has_block_in(&mut self, pos: BlockPos, set: &BlockSet) -> bool {
        let block = self.block_at(pos);
        self.check(block.is_some_and(|block| set.contains(block)), |own| {
            (
                format!("a block of {}", set.name),
                block.map_or("nothing loaded".into(), |id| own.content.block(id).name.clone()),
            )
        })
    }

    /// How far below a point the next solid block or fluid is, up to `limit`.
    pub(super) fn height_over_ground(&self, point: DVec3, limit: f64) -> f64 {
        let (cell, blocks) = (BlockPos::containing(point), self.blocks());
        let Some(column) = blocks.column(cell.chunk()) else { return 0.0 };
        let is_ground = |y: &i32| {
            let pos = BlockPos { y: *y, ..cell };
            self.content.block(column.block_id(pos)).is_solid() || !column.fluid(pos).is_empty()
        };
        let lowest = (point.y - limit).max(0.0) as i32;
        (lowest..=cell.y.min(HEIGHT - 1)).rev().find(is_ground).map_or(limit, |y| (point.y - f64::from(y + 1)).max(0.0))
    }

    /// The block that is remembered for a set. It searches if there is none, or if that has changed.
    fn remembered_block(
        &mut self,
        (set, ray): (&Arc<BlockSet>, Option<&Arc<str>>),
        is_reserved: bool,
        search: impl FnOnce(&mut Self) -> Option<BlockPos>,
    ) -> Option<BlockPos> {
        let is_same = |found: &FoundBlock| found.set.name == set.name && found.ray.as_ref() == ray;
        match self
            .memory
            .extras()
            .found_blocks
            .iter()
            .find(|found| is_same(found))
            .map(|found| (found.pos, found.retry_at))
        {
            Some((Some(pos), _)) if self.block_at(pos).is_some_and(|block| set.contains(block)) => return Some(pos),
            Some((None, retry_at)) if !self.memory.has_reached(retry_at) => return None,
            _ => {}
        }
        let pos = if set.is_empty() { None } else { search(self) };
        // A ray costs little, and must keep up with a head that turns.
        let retry_at = if ray.is_some() { self.memory.now } else { self.deadline(SEARCH_PAUSE) };
        let found_blocks = &mut self.memory.extras().found_blocks;
        found_blocks.retain(|found| !is_same(found));
        found_blocks.push(FoundBlock { set: set.clone(), ray: ray.cloned(), pos, retry_at, is_reserved });
        pos
    }

    pub(super) fn sense_block(&mut self, sensor: &BlockSensor) -> Option<Sensed> {
        self.note_range(self.place.position, sensor.range);
        let centre = self
            .remembered_block((&sensor.blocks, None), sensor.reserve, |own| own.search_blocks(sensor))
            .map(BlockPos::center);
        let is_in_range = centre.is_some_and(|centre| {
            let way = centre - self.place.position;
            way.with_y(0.0).length() <= sensor.range + 0.5 && way.y.abs() <= sensor.max_height + 1.0
        });
        self.check(is_in_range, |own| {
            let actual = centre.map_or("none".into(), |centre| format!("one at {:.1}", own.distance_to(centre)));
            (format!("a block of {} within {}", sensor.blocks.name, sensor.range), actual)
        });
        if is_in_range { centre.map(Sensed::Position) } else { None }
    }

    fn search_blocks(&mut self, sensor: &BlockSensor) -> Option<BlockPos> {
        let (feet, mut reserved, mut rng) = (self.place.position, Vec::new(), self.rng.fork());
        self.index.for_npcs_within(feet, 2.0 * sensor.range, |other| {
            let extras = self.world.get::<Mind>(other.entity).and_then(|mind| mind.memory.extras.as_ref());
            let found = extras.iter().flat_map(|extras| &extras.found_blocks);
            reserved.extend(found.filter(|found| found.is_reserved).filter_map(|found| found.pos));
        });
        let reach = DVec3::new(sensor.range, sensor.max_height, sensor.range);
        let [first, last] = [feet - reach, feet + reach].map(|corner| IVec3::from(BlockPos::containing(corner)));
        let (mut best, mut seen) = (None::<(f64, BlockPos)>, 0);
        for (from, to) in self.sections_with(&sensor.blocks, first, last) {
            let blocks = self.blocks();
            let Some(column) = blocks.column(BlockPos::from(from).chunk()) else { continue };
            let layers = (from.y..=to.y).flat_map(|y| (from.z..=to.z).map(move |z| (y, z)));
            for pos in layers.flat_map(|(y, z)| (from.x..=to.x).map(move |x| BlockPos::new(x, y, z))) {
                if !sensor.blocks.contains(column.block_id(pos)) || reserved.contains(&pos) {
                    continue;
                }
                let way = pos.center() - feet;
                if way.with_y(0.0).length() > sensor.range {
                    continue;
                }
                seen += 1;
                let is_better =
                    if sensor.random { rng.u32(..seen) == 0 } else { best.is_none_or(|(own, _)| way.length() < own) };
                if is_better {
                    best = Some((way.length(), pos));
                }
            }
        }
        best.map(|(_, pos)| pos)
    }

    /// The parts of a box of cells that lie in sections which hold a block of the set.
    fn sections_with(&self, set: &BlockSet, first: IVec3, last: IVec3) -> Vec<(IVec3, IVec3)> {
        /// The side of a section, in blocks.
        const SIDE: i32 = 32;
        let (blocks, mut parts) = (self.blocks(), Vec::new());
        let [lowest, highest] = [first.with_y(first.y.max(0)), last.with_y(last.y.min(HEIGHT - 1))]
            .map(|cell| cell.div_euclid(IVec3::splat(SIDE)));
        for x in lowest.x..=highest.x {
            for z in lowest.z..=highest.z {
                let Some(column) = blocks.column(BlockPos::new(x * SIDE, 0, z * SIDE).chunk()) else { continue };
                for y in lowest.y..=highest.y {
                    let corner = IVec3::new(x, y, z) * SIDE;
                    if column.sections()[y as usize].block_counts().any(|(block, _)| set.contains(block)) {
                        parts.push((corner.max(first), (corner + SIDE - 1).min(last)));
                    }
                }
            }
        }
        parts
    }

    pub(super) fn sense_ray(&mut self, ray: &SearchRay) -> Option<Sensed> {
        let pos = self.remembered_block((&ray.blocks, Some(&ray.name)), false, |own| {
            let end = own.eye() + direction(own.place.look.yaw.into(), -ray.angle) * ray.range;
            let mut blocks = cells_on_line(own.eye(), end).map_while(|cell| Some((cell, own.block_at(cell)?)));
            let (cell, block) =
                blocks.find(|&(_, block)| ray.blocks.contains(block) || own.content.block(block).is_solid())?;
            ray.blocks.contains(block).then_some(cell)
        });
        self.check(pos.is_some(), |_| {
            (format!("a ray that hits {}", ray.blocks.name), pos.map_or("none".into(), |pos| pos.to_string()))
        });
        pos.map(|pos| Sensed::Position(pos.center()))
    }

    pub(super) fn sense_placement(&mut self, placement: Placement) -> Option<Sensed> {
        let reach = self.body.map_or(0.0, |body| body.bounds.max.x) + 1.0;
        let offset = forward(f64::from(self.place.body.yaw) + placement.turn) * reach;
        let cell =
            BlockPos::containing(self.place.position + offset.with_y(if placement.is_underfoot { -0.5 } else { 0.5 }));
        let is_free = self.block_to_place_at(cell).is_some();
        self.check(is_free, |_| ("a block to place, and an empty cell for it", super::sensors::yes_or_no(is_free)));
        is_free.then_some(Sensed::Position(cell.center()))
    }

    /// The block of `SetBlockToPlace`, if it can go into a cell.
    pub(super) fn block_to_place_at(&self, cell: BlockPos) -> Option<BlockId> {
        let block = self.content.block_id(self.memory.extras.as_ref()?.block_to_place.as_ref()?)?;
        (self.block_at(cell) == Some(BlockId::EMPTY) && self.distance_to(cell.center()) <= PLACE_RANGE).then_some(block)
    }

    /// Plugins that guard land are asked, as they are for a player.
    pub(super) fn place_block(&mut self, cell: BlockPos) {
        if let Some(block) = self.block_to_place_at(cell) {
            let npc = self.entity;
            self.with_world(|world| _ = edit_block(world, Some(npc), cell, block, Rotation::NONE));
        }
    }

    pub(super) fn sense_path(&mut self, id: NodeId, sensor: &PathSensor) -> Option<Sensed> {
        let has_path = self.memory.extras.as_ref().is_some_and(|extras| !extras.patrol_path.is_empty());
        let retry_at = self.memory.lasting_marks.get(id).time.unwrap_or(0.0);
        let mut path = std::mem::take(&mut self.memory.extras().patrol_path);
        if !has_path && self.memory.has_reached(retry_at) {
            self.memory.lasting_marks.entry(id).time = Some(self.deadline(SEARCH_PAUSE));
            path = self.find_path(sensor);
        }
        let nearest = path.iter().copied().min_by(|a, b| self.distance_to(*a).total_cmp(&self.distance_to(*b)));
        let reached = nearest.filter(|&waypoint| sensor.range == 0.0 || self.distance_to(waypoint) <= sensor.range);
        if has_path || reached.is_some() {
            self.memory.extras().patrol_path = path;
        }
        self.check(reached.is_some(), |own| {
            let actual =
                nearest.map_or("no path".into(), |waypoint| format!("one at {:.1}", own.distance_to(waypoint)));
            (format!("a waypoint within {}", sensor.range), actual)
        });
        reached.map(Sensed::Position)
    }

    fn find_path(&self, sensor: &PathSensor) -> Vec<DVec3> {
        match (sensor.path_type, &sensor.name) {
            (PathType::World, Some(name)) => {
                self.world.get_resource::<Paths>().and_then(|paths| paths.get(name)).into_iter().flatten().collect()
            }
            (PathType::Prefab, name) => {
                let within = |range| {
                    let near = self.world.resource::<Entities>().within(self.place.position, range);
                    near.filter_map(|(entity, position)| Some((self.world.get::<Waypoint>(entity)?, position)))
                };
                let named =
                    within(sensor.range).filter(|(own, _)| name.as_ref().is_none_or(|name| *name == own.path_name));
                let Some((nearest, _)) = named.min_by(|a, b| self.distance_to(a.1).total_cmp(&self.distance_to(b.1)))
                else {
                    return Vec::new();
                };
                let is_on_path = |own: &Waypoint| own.path_id == nearest.path_id && own.path_name == nearest.path_name;
                let mut waypoints: Vec<_> = within(VIEW_RANGE / 2.0).filter(|(own, _)| is_on_path(own)).collect();
                // Copies of one prefab may share a path's name. Of the waypoints with one number, the nearest is this copy's.
                waypoints.sort_by(|a, b| {
                    a.0.order.cmp(&b.0.order).then(self.distance_to(a.1).total_cmp(&self.distance_to(b.1)))
                });
                waypoints.dedup_by_key(|(own, _)| own.order);
                waypoints.into_iter().take(MAX_WAYPOINTS).map(|(_, position)| position).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Lays out a path from where it stands. Each leg is a turn and a distance.
    pub(super) fn make_path(&mut self, legs: &[[f64; 2]]) {
        let (mut position, mut yaw) = (self.place.position, f64::from(self.place.body.yaw));
        let waypoints = legs.iter().map(|&[turn, distance]| {
            yaw += turn;
            position += forward(yaw) * distance;
            position
        });
        self.memory.extras().patrol_path = waypoints.collect();
    }
}
