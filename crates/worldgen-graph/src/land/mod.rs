//! Making land, in the game's stages.
//!
//! The unit is a [tile](tile) of 8 by 8 block columns. Its first stage is the terrain with its materials. Each later
//! one is the stage before with the props of one `Runtime`, whose patterns read that earlier stage in any tile nearby.
//! So a tile is a pure function of its position and stage, and a [`Job`] makes just the ones that it finds it needs.

mod biomes;
mod column;
mod fill;
mod lookups;
mod plain;
mod stacks;
mod terrain;
mod tile;

use std::rc::Rc;
use std::sync::Arc;

use biomes::{BiomeTile, Blend};
use hylith_content::Content;
use hylith_worldgen::SharedCache;
use rustc_hash::FxHashMap;
pub(crate) use tile::{TILE, Tile, TilePos, lane_of};

use crate::evaluator::{Evaluation, Evaluator};
use crate::positions::Densities;
use crate::structure::Structure;
use crate::{limits, props};

/// The steps of work for keeping or copying a tile.
const TILE_COST: u64 = 2000;

/// What the jobs of one generator share, so that neighbouring columns do not make the same tiles again.
#[derive(Debug)]
pub(crate) struct Caches {
    biomes: SharedCache<TilePos, Arc<BiomeTile>>,
    tiles: SharedCache<(usize, TilePos), Arc<Tile>>,
}

impl Caches {
    pub(crate) fn new() -> Self {
        Self { biomes: SharedCache::new(limits::BIOME_CACHE_BYTES), tiles: SharedCache::new(limits::TILE_CACHE_BYTES) }
    }
}

/// The work for one column.
///
/// It holds on to all that it has made or fetched, so it does nothing twice whatever the shared caches drop meanwhile.
pub(crate) struct Job<'a> {
    pub(crate) structure: &'a Structure,
    pub(crate) content: &'a Content,
    pub(crate) evaluator: &'a Evaluator<'a>,
    caches: &'a Caches,
    biomes: FxHashMap<TilePos, Arc<BiomeTile>>,
    blends: FxHashMap<TilePos, Rc<Blend>>,
    tiles: FxHashMap<(usize, TilePos), Arc<Tile>>,
}

impl<'a> Job<'a> {
    pub(crate) fn new(
        structure: &'a Structure,
        content: &'a Content,
        evaluator: &'a Evaluator<'a>,
        caches: &'a Caches,
    ) -> Self {
        let (biomes, blends, tiles) = Default::default();
        Self { structure, content, evaluator, caches, biomes, blends, tiles }
    }

    /// A tile with all of its props.
    pub(crate) fn finished_tile(&mut self, pos: TilePos) -> Arc<Tile> {
        self.make_tile(self.structure.stages.len(), pos)
    }

    /// A tile with the props of the first `stage_count` stages.
    pub(crate) fn tile(&mut self, stage_count: usize, pos: TilePos) -> Arc<Tile> {
        let key = (stage_count, pos);
        if let Some(tile) = self.tiles.get(&key) {
            return Arc::clone(tile);
        }
        let budget = self.evaluator.budget();
        if self.tiles.len() >= limits::TILES {
            budget.exhaust();
        }
        let tile = match self.caches.tiles.get(&key) {
            Some(tile) => tile,
            None => {
                let tile = self.make_tile(stage_count, pos);
                if budget.is_spent() {
                    return tile;
                }
                self.caches.tiles.insert(key, Arc::clone(&tile), tile.size());
                tile
            }
        };
        self.tiles.insert(key, Arc::clone(&tile));
        tile
    }

    fn make_tile(&mut self, stage_count: usize, pos: TilePos) -> Arc<Tile> {
        if !self.evaluator.budget().spend(TILE_COST) {
            return Arc::new(Tile::default());
        }
        match (stage_count.checked_sub(1), self.evaluator.evaluation) {
            (Some(stage), _) => props::place(self, stage, pos),
            (None, Evaluation::Compiled) => Arc::new(fill::terrain_tile(self, pos)),
            (None, Evaluation::Scalar) => Arc::new(plain::terrain_tile(self, pos)),
        }
    }
}
