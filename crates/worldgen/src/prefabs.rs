//! Prefabs in new land.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;
use hylith_content::{Content, Diagnostic};
use hylith_storage::SpawnPoint;
use hylith_voxel::{BlockPos, ChunkPos, Column, Region};

use crate::{GenerateError, GeneratedColumn, Generator, Holder, Placement};

/// A generator that puts prefabs into another's land, such as [`Terrain`](crate::Terrain)'s.
pub struct WithPrefabs {
    base: Arc<dyn Generator>,
    content: Arc<Content>,
    placements: Box<dyn Fn(ChunkPos) -> Vec<Placement> + Send + Sync>,
}

impl WithPrefabs {
    /// `placements` gives the placements that may touch a column; a later one goes over an earlier one. It must give the
    /// same ones each time, and a prefab that spans several columns for each of them.
    pub fn new(
        base: Arc<dyn Generator>,
        content: Arc<Content>,
        placements: impl Fn(ChunkPos) -> Vec<Placement> + Send + Sync + 'static,
    ) -> Self {
        Self { base, content, placements: Box::new(placements) }
    }

    /// Each placement that touches a column, with the region in which the two overlap.
    fn overlaps(&self, pos: ChunkPos) -> impl Iterator<Item = (Region, Placement)> {
        let column = Region::new(pos.min_block(), pos.max_block());
        (self.placements)(pos)
            .into_iter()
            .filter_map(move |placement| Some((placement.region().intersection(column)?, placement)))
    }

    fn add_blocks(&self, pos: ChunkPos, mut column: Column) -> Column {
        let mut is_changed = false;
        for (overlap, placement) in self.overlaps(pos) {
            for at in overlap.sections() {
                if let (Some(section), _) = column.section(at.y).patched(&placement.patch(at)) {
                    column.set_section(at.y, section);
                    is_changed = true;
                }
            }
        }
        if is_changed {
            column.recompute_heights(|id| self.content.block(id).opacity);
        }
        column
    }

    fn add_entities(&self, pos: ChunkPos, mut entities: Vec<Holder>) -> Vec<Holder> {
        for placement in (self.placements)(pos) {
            let corner = placement.region().min();
            for index in 0..placement.entity_count() {
                // The place and the number make the UUID, so that it is the same each time.
                let words = [corner.x, corner.y << 16, index as i32, corner.z].map(i32::to_be_bytes);
                let uuid = uuid::Builder::from_custom_bytes(bytemuck::cast(words)).into_uuid();
                let placed = placement.entity(index, Some(uuid)).filter(|(at, _)| ChunkPos::containing(*at) == pos);
                entities.extend(placed.map(|(_, holder)| holder));
            }
        }
        entities
    }

    fn add_block_entities(&self, pos: ChunkPos, mut all: BTreeMap<BlockPos, Holder>) -> BTreeMap<BlockPos, Holder> {
        for (overlap, placement) in self.overlaps(pos) {
            for at in overlap.sections() {
                let patch = placement.patch(at);
                all.retain(|cell, _| cell.section() != at || patch.get(cell.cell()).block.is_none());
                all.extend(placement.block_entities(at));
            }
        }
        all
    }
}

impl Generator for WithPrefabs {
    fn generate(&self, pos: ChunkPos) -> Column {
        self.add_blocks(pos, self.base.generate(pos))
    }

    fn entities(&self, pos: ChunkPos) -> Vec<Holder> {
        self.add_entities(pos, self.base.entities(pos))
    }

    fn block_entities(&self, pos: ChunkPos) -> BTreeMap<BlockPos, Holder> {
        self.add_block_entities(pos, self.base.block_entities(pos))
    }

    fn try_generate(&self, pos: ChunkPos) -> Result<GeneratedColumn, GenerateError> {
        let generated = self.base.try_generate(pos)?;
        Ok(GeneratedColumn {
            column: self.add_blocks(pos, generated.column),
            entities: self.add_entities(pos, generated.entities),
            block_entities: self.add_block_entities(pos, generated.block_entities),
        })
    }

    fn replaces(&self, stored: &Column) -> bool {
        self.base.replaces(stored)
    }

    fn spawn_point(&self) -> DVec3 {
        self.base.spawn_point()
    }

    fn spawn_points(&self) -> Vec<SpawnPoint> {
        self.base.spawn_points()
    }

    fn examine(&self) -> Vec<Diagnostic> {
        self.base.examine()
    }
}
