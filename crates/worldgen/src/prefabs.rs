//! Prefabs in new land.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::DVec3;
use hylith_content::Content;
use hylith_voxel::{BlockPos, ChunkPos, Column, Region};

use crate::{Generator, Holder, Placement};

/// A generator that puts prefabs into another's land, such as [`Terrain`](crate::Terrain)'s.
pub struct WithPrefabs {
    land: Arc<dyn Generator>,
    content: Arc<Content>,
    sites: Box<dyn Fn(ChunkPos) -> Vec<Placement> + Send + Sync>,
}

impl WithPrefabs {
    /// `sites` gives the placements that may touch a column; a later one goes over an earlier one. It must give the
    /// same ones each time, and a prefab that spans several columns for each of them.
    pub fn new(
        land: Arc<dyn Generator>,
        content: Arc<Content>,
        sites: impl Fn(ChunkPos) -> Vec<Placement> + Send + Sync + 'static,
    ) -> Self {
        Self { land, content, sites: Box::new(sites) }
    }

    /// Each placement, with its share of a column.
    fn parts(&self, pos: ChunkPos) -> impl Iterator<Item = (Region, Placement)> {
        let column = Region::new(pos.min_block(), pos.max_block());
        (self.sites)(pos).into_iter().filter_map(move |site| Some((site.region().intersection(column)?, site)))
    }
}

impl Generator for WithPrefabs {
    fn generate(&self, pos: ChunkPos) -> Column {
        let (mut column, mut is_changed) = (self.land.generate(pos), false);
        for (part, site) in self.parts(pos) {
            for at in part.sections() {
                if let (Some(section), _) = column.section(at.y).patched(&site.patch(at)) {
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

    fn entities(&self, pos: ChunkPos) -> Vec<Holder> {
        let mut entities = self.land.entities(pos);
        for site in (self.sites)(pos) {
            let corner = site.region().min();
            for index in 0..site.entity_count() {
                // The place and the number make the UUID, so that it is the same each time.
                let words = [corner.x, corner.y << 16, index as i32, corner.z].map(i32::to_be_bytes);
                let uuid = uuid::Builder::from_custom_bytes(bytemuck::cast(words)).into_uuid();
                let placed = site.entity(index, Some(uuid)).filter(|(at, _)| ChunkPos::containing(*at) == pos);
                entities.extend(placed.map(|(_, holder)| holder));
            }
        }
        entities
    }

    fn block_entities(&self, pos: ChunkPos) -> BTreeMap<BlockPos, Holder> {
        let mut all = self.land.block_entities(pos);
        for (part, site) in self.parts(pos) {
            for at in part.sections() {
                let patch = site.patch(at);
                all.retain(|cell, _| cell.section() != at || patch.get(cell.cell()).block.is_none());
                all.extend(site.block_entities(at));
            }
        }
        all
    }

    fn replaces(&self, stored: &Column) -> bool {
        self.land.replaces(stored)
    }

    fn spawn_point(&self) -> DVec3 {
        self.land.spawn_point()
    }
}
