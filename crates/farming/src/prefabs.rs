//! The prefabs that plants grow into, each read once.

use std::sync::{Arc, Weak};

use bevy_ecs::prelude::*;
use glam::IVec3;
use hylith_content::{Content, ContentNames};
use hylith_storage::Prefab;
use hylith_voxel::{Block, Filler};
use hylith_world::Chunks;
use rustc_hash::FxHashMap;

/// The largest file of a prefab that a plant grows into, in bytes. It is read within a tick.
const MAX_FILE_BYTES: usize = 4 << 20;
/// The most blocks of all prefabs that a world remembers. Beyond that it forgets them and starts again.
const MAX_CACHED_BLOCKS: usize = 1 << 20;

/// A prefab's blocks, by their offsets from its anchor, without air and fillers.
type Blocks = Arc<[(IVec3, Block)]>;

#[derive(Resource, Default)]
struct Cache {
    /// The content that the prefabs were read for. A reload empties the cache.
    content: Weak<Content>,
    /// By the path. A file that is missing or broken is remembered as `None`.
    prefabs: FxHashMap<String, Option<Blocks>>,
    block_count: usize,
}

/// The blocks of the prefab at a path below `Server/Prefabs`.
pub(crate) fn blocks(world: &mut World, path: &str) -> Option<Blocks> {
    let content = world.resource::<Chunks>().content();
    let mut cache = world.get_resource_or_init::<Cache>();
    if cache.content.as_ptr() != Arc::as_ptr(&content) || cache.block_count > MAX_CACHED_BLOCKS {
        *cache = Cache { content: Arc::downgrade(&content), ..Cache::default() };
    }
    if let Some(known) = cache.prefabs.get(path) {
        return known.clone();
    }
    let blocks = read(&content, path);
    cache.block_count += blocks.as_ref().map_or(0, |blocks| blocks.len());
    cache.prefabs.insert(path.to_owned(), blocks.clone());
    blocks
}

fn read(content: &Content, path: &str) -> Option<Blocks> {
    let path = format!("Server/Prefabs/{path}");
    let bytes = content.packs().iter().rev().find_map(|pack| pack.file(&path))?.read().ok()?;
    if bytes.len() > MAX_FILE_BYTES {
        return None;
    }
    let prefab = Prefab::from_json(&bytes, &ContentNames(content)).ok()?;
    let blocks = prefab.cells.iter().filter_map(|(at, cell)| Some((at - prefab.anchor, cell.block?)));
    Some(blocks.filter(|(_, block)| !block.is_empty() && block.filler == Filler::NONE).collect())
}
