//! Where new players appear.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::Content;
use hylith_protocol::packets::Direction;
use hylith_storage::{SpawnPoint, SpawnProvider};
use hylith_voxel::{BlockPos, ChunkPos, Column, HEIGHT, SIZE};
use uuid::Uuid;

use crate::Transform;
use crate::chunks::Source;

/// How many stored columns are searched for a safe place.
const SEARCH_COLUMNS: usize = 256;
/// How many of a provider's points are used. Each costs a column at boot.
const MAX_POINTS: usize = 1024;

/// Decides where players appear. Replace the resource to change that.
#[derive(Resource, Clone)]
pub struct Spawn(Arc<dyn Fn(Uuid) -> Transform + Send + Sync>);

impl Spawn {
    /// One point for everyone.
    pub fn at(point: Transform) -> Self {
        Self::by(move |_| point)
    }

    /// A point that `provider` chooses for each player.
    pub fn by(provider: impl Fn(Uuid) -> Transform + Send + Sync + 'static) -> Self {
        Self(Arc::new(provider))
    }

    /// The point for a player.
    pub fn for_player(&self, uuid: Uuid) -> Transform {
        self.0(uuid)
    }

    /// Works out the points. This reads chunks.
    pub(crate) fn resolve(provider: Option<&SpawnProvider>, source: &Source) -> Self {
        let mut points = provider.map_or_else(Vec::new, |provider| points(provider, source));
        if points.is_empty()
            && let Some(generator) = &source.generator
        {
            points.extend(generator.spawn_points().iter().take(MAX_POINTS).map(transform));
        }
        if points.is_empty() {
            points.push(Transform::at(nearest_safe(source, DVec3::ZERO).unwrap_or(DVec3::new(0.5, 128.0, 0.5))));
        }
        for point in &mut points {
            if !Transform::is_possible(point.position) || source.chunk(ChunkPos::containing(point.position)).is_err() {
                let from = point.position;
                point.position = nearest_safe(source, from).unwrap_or(DVec3::new(0.5, 128.0, 0.5));
                tracing::info!(
                    "The spawn point {from:.1} is not on stored land; players appear at {:.1}",
                    point.position
                );
            }
        }
        Self::by(move |uuid| {
            let (high, low) = uuid.as_u64_pair();
            points[((high ^ low) % points.len() as u64) as usize]
        })
    }
}

fn points(provider: &SpawnProvider, source: &Source) -> Vec<Transform> {
    let stated = match provider {
        SpawnProvider::Global(point) => std::slice::from_ref(point),
        SpawnProvider::Individual(points) => &points[..points.len().min(MAX_POINTS)],
        SpawnProvider::FitToHeightMap(inner) => {
            let mut points = points(inner, source);
            for Transform { position, .. } in points.iter_mut().filter(|point| point.position.y < 0.0) {
                let cell = BlockPos::containing(*position);
                let column = source.chunk(cell.chunk()).map(|(chunk, _)| chunk.column).unwrap_or_default();
                let mut feet = BlockPos::new(cell.x, column.height(cell.x, cell.z).unwrap_or(0) + 1, cell.z);
                // The heightmap ignores fluids, so under a sea it gives the floor.
                while feet.y < HEIGHT && !column.fluid(feet).is_empty() {
                    feet.y += 1;
                }
                position.y = f64::from(feet.y);
            }
            return points;
        }
        _ => &[],
    };
    stated.iter().map(transform).collect()
}

fn transform(point: &SpawnPoint) -> Transform {
    let look = Direction { yaw: point.rotation.yaw, pitch: point.rotation.pitch, roll: point.rotation.roll };
    Transform { position: point.position, body: Direction { yaw: look.yaw, ..Direction::default() }, look }
}

/// How good a place is to appear at, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Footing {
    /// Dry, solid ground that is no tree.
    Ground,
    /// Any other block that does no harm.
    OtherBlock,
    /// The surface of a fluid that does no harm.
    Water,
    /// A block or fluid that hurts.
    Harmful,
    /// There is nothing to stand on.
    Void,
}

/// The best place under the open sky in the stored columns nearest to `wanted`. Of equally good ones, it is the nearest.
fn nearest_safe(source: &Source, wanted: DVec3) -> Option<DVec3> {
    let mut stored = source.store.positions().inspect_err(|error| tracing::error!("{error}")).ok()?;
    stored.sort_by_key(|pos| pos.distance_squared(ChunkPos::containing(wanted)));
    let mut best: Option<(Footing, DVec3)> = None;
    for &pos in stored.iter().take(SEARCH_COLUMNS) {
        let Ok((chunk, _)) = source.chunk(pos) else { continue };
        let mut cells: Vec<_> = (0..SIZE).flat_map(|x| (0..SIZE).map(move |z| pos.block(x, 0, z))).collect();
        let middle = pos.block(SIZE / 2, 0, SIZE / 2);
        cells.sort_by_key(|cell| (cell.x - middle.x).pow(2) + (cell.z - middle.z).pow(2));
        for cell in cells {
            let (footing, feet) = surface(&chunk.column, cell, &source.content);
            if footing == Footing::Ground {
                return Some(feet);
            }
            if best.is_none_or(|(other, _)| footing < other) {
                best = Some((footing, feet));
            }
        }
    }
    best.map(|(_, feet)| feet)
}

/// The place on top of every block and fluid at this x and z, and what is under it.
fn surface(column: &Column, BlockPos { x, z, .. }: BlockPos, content: &Content) -> (Footing, DVec3) {
    let mut cells = (0..HEIGHT).rev().map(|y| BlockPos::new(x, y, z));
    let Some(top) = cells.find(|&cell| !column.block(cell).is_empty() || !column.fluid(cell).is_empty()) else {
        return (Footing::Void, BlockPos::new(x, 0, z).center().with_y(1.0));
    };
    let (block, fluid) = (content.block(column.block_id(top)), column.fluid(top));
    let is_tree = ["Wood_", "Plant_"].iter().any(|kind| block.name.trim_start_matches('*').starts_with(kind));
    let footing = if block.damage > 0 || content.fluid(fluid.id).damage > 0 {
        Footing::Harmful
    } else if !fluid.is_empty() {
        Footing::Water
    } else if block.is_solid() && !is_tree {
        Footing::Ground
    } else {
        Footing::OtherBlock
    };
    (footing, top.center().with_y(f64::from(top.y + 1)))
}
