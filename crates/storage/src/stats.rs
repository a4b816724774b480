//! Counts what a world holds.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use hylith_voxel::BlockId;

use crate::disk::OsDisk;
use crate::region::RegionStore;
use crate::world_dir::{chunk_provider, holds_world, read_config, refuse_database};
use crate::{ChunkStore, Damage, InternedNames, LoadError, Names, WorldError};

/// What [`stats`] counted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorldStats {
    /// The index slots in use, those of damaged chunks included.
    pub chunks: u64,
    /// The cells of each block under its stored name, with filler cells and without air.
    pub blocks: BTreeMap<String, u64>,
    /// The stored entities, without block entities and NPCs nested in a spawn marker.
    pub entities: u64,
    /// The chunks and region files that could not be read.
    pub damaged: Vec<Damage>,
}

/// Reads every chunk in a world's region files and counts what is there.
///
/// Nothing is written or locked, and no migration is applied. The config need not be readable.
pub fn stats(world_dir: impl AsRef<Path>) -> Result<WorldStats, WorldError> {
    let path = world_dir.as_ref();
    if !holds_world(path)? {
        return Err(WorldError::NotFound { path: path.to_owned() });
    }
    refuse_database(path)?;
    if let Ok(Some(config)) = read_config(path) {
        chunk_provider(&config.value, &config.path)?;
    }

    let (store, names) = (RegionStore::new(path.join("chunks"), Arc::new(OsDisk)), InternedNames::new());
    let (mut stats, mut cells) = (WorldStats::default(), BTreeMap::<BlockId, u64>::new());
    for region in store.regions()? {
        for pos in stats.unless_damaged(store.positions_in(region))? {
            stats.chunks += 1;
            let Some(chunk) = stats.unless_damaged(store.load(pos, &names))? else { continue };
            stats.entities += chunk.extras.entity_count() as u64;
            for (id, count) in chunk.column.sections().iter().flat_map(|section| section.block_counts()) {
                *cells.entry(id).or_default() += count as u64;
            }
        }
    }
    cells.remove(&BlockId::EMPTY);
    stats.blocks = cells.into_iter().filter_map(|(id, count)| Some((names.block_name(id)?.into(), count))).collect();
    Ok(stats)
}

impl WorldStats {
    /// Notes damage and goes on without the value.
    fn unless_damaged<T: Default>(&mut self, result: Result<T, LoadError>) -> Result<T, LoadError> {
        result.or_else(|error| match error {
            LoadError::Damaged(damage) => {
                self.damaged.push(damage);
                Ok(T::default())
            }
            other => Err(other),
        })
    }
}
