//! What a stored chunk holds beside its column.

use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock};

use hylith_voxel::{BlockPos, CELLS, Column, FOOTPRINT, SECTIONS};

use super::Limits;
use super::column_environments::OutOfRangeRuns;
use super::section::BlockHeader;
use super::tree::{Doc, Value};

/// Entities, block entities, block damage, and every component and key that Hylith does not know.
///
/// All of it stays in its stored form and is written back unchanged. The default is for a new
/// chunk. A clone is cheap. Positions are taken modulo the column's footprint.
#[derive(Clone, Debug)]
pub struct Extras(Arc<StoredParts>);

/// What the [`Extras`] of a chunk hold: the rest of its document, and what is needed to write it in the same layout.
#[derive(Clone, Debug, Default)]
pub(super) struct StoredParts {
    /// The document without the byte strings that the column holds. Empty for a new chunk.
    skeleton: Box<[u8]>,
    entity_count: usize,
    /// The sorted [`BlockPos::column_index`]es that have a block entity.
    block_entities: Box<[u32]>,
    /// The sorted [`BlockPos::column_index`]es that have a health or a fragility.
    damaged_blocks: Box<[u32]>,
    pub(super) has_malformed_value: bool,
    pub(super) needs_physics: bool,
    /// `BlockChunk` is of version 4, which leaves the heights to `HeightmapColumn`.
    pub(super) has_separate_heightmap: bool,
    /// The digest of the heights on loading, if `HeightmapColumn` is of an unknown kind.
    pub(super) unknown_heightmap_digest: Option<u64>,
    pub(super) blocks: [Option<BlockHeader>; SECTIONS],
    pub(super) out_of_range_runs: OutOfRangeRuns,
}

impl Extras {
    pub(super) fn new(root: Doc<'_>, mut stored_parts: StoredParts) -> Self {
        stored_parts.set_skeleton(root);
        Self(Arc::new(stored_parts))
    }

    pub(super) fn stored_parts(&self) -> &StoredParts {
        &self.0
    }

    /// Returns the number of stored entities, without those nested in a spawn marker.
    pub fn entity_count(&self) -> usize {
        self.0.entity_count
    }

    /// Returns the number of blocks that have a block entity.
    pub fn block_entity_count(&self) -> usize {
        self.0.block_entities.len()
    }

    /// Tells whether the block at `pos` has a block entity, such as a chest's contents.
    pub fn has_block_entity(&self, pos: BlockPos) -> bool {
        pos.column_index().is_some_and(|place| self.0.block_entities.binary_search(&place).is_ok())
    }

    /// Removes the block entity and the damage of the block at `pos`, and tells whether it had any.
    ///
    /// Call it for every block that is replaced. It costs little where there is nothing to remove.
    pub fn remove_block_entity(&mut self, pos: BlockPos) -> bool {
        let known = |place: &u32| [&self.0.block_entities, &self.0.damaged_blocks].map(|all| all.binary_search(place));
        let Some(target) = pos.column_index().filter(|place| known(place).iter().any(Result::is_ok)) else {
            return false;
        };
        let old = self.0.clone();
        let mut root = old.skeleton();
        retain_blocks(root.make_doc("Components"), |_, place| place != target);
        Arc::make_mut(&mut self.0).set_skeleton(root);
        true
    }

    /// Tells whether the chunk asks to be scanned for ticking blocks when it is loaded.
    pub fn needs_physics(&self) -> bool {
        self.0.needs_physics
    }

    /// Returns about how many bytes of heap this holds.
    pub fn heap_size(&self) -> usize {
        let places = self.0.block_entities.len() + self.0.damaged_blocks.len();
        size_of::<StoredParts>()
            + self.0.skeleton.len()
            + places * size_of::<u32>()
            + self.0.out_of_range_runs.heap_size()
    }
}

impl Default for Extras {
    fn default() -> Self {
        static NEW: LazyLock<Extras> = LazyLock::new(|| Extras(Arc::default()));
        NEW.clone()
    }
}

impl StoredParts {
    /// Parses the skeleton. It was written from a parsed document, so only an empty one fails.
    pub(super) fn skeleton(&self) -> Doc<'_> {
        Doc::parse(&self.skeleton, Limits::JOURNAL).unwrap_or_default()
    }

    /// Stores a document as the skeleton, and indexes the entities and blocks in it.
    fn set_skeleton(&mut self, mut root: Doc<'_>) {
        let components = root.make_doc("Components");
        self.entity_count = count_entities(components, "EntityChunk")
            + section_components(components).map(|(_, parts)| count_entities(parts, "Entity")).sum::<usize>();
        let mut places = [Vec::new(), Vec::new()];
        retain_blocks(components, |kind, place| {
            places[kind as usize].push(place);
            true
        });
        [self.block_entities, self.damaged_blocks] = places.map(|mut places| {
            places.sort_unstable();
            places.dedup();
            places.into()
        });
        self.has_malformed_value = root.malformed_key().is_some();
        self.skeleton = root.to_bytes().into();
    }
}

pub(super) fn heights_digest(column: &Column) -> u64 {
    let heights: [_; FOOTPRINT] = std::array::from_fn(|at| column.height(at as i32, at as i32 >> 5));
    rustc_hash::FxBuildHasher.hash_one(heights)
}

/// Iterates over the number and the components of each stored section.
pub(super) fn section_components<'a, 'b>(
    components: &'b mut Doc<'a>,
) -> impl Iterator<Item = (usize, &'b mut Doc<'a>)> {
    let holders = match components.doc("ChunkColumn").ok().flatten().and_then(|column| column.get_mut("Sections")) {
        Some(Value::Array(holders)) => holders.0.as_mut_slice(),
        _ => &mut [],
    };
    holders.iter_mut().enumerate().filter_map(|(y, (_, holder))| match holder {
        Value::Doc(holder) => Some((y, holder.doc("Components").ok()??)),
        _ => None,
    })
}

/// Counts the documents in any array of a component. It goes by shape, because the field's name in sections is not
/// confirmed.
fn count_entities(components: &Doc<'_>, key: &str) -> usize {
    let Some(Value::Doc(component)) = components.get(key) else { return 0 };
    let count = |(_, field): &(_, Value<'_>)| match field {
        Value::Array(list) => list.0.iter().filter(|(_, item)| matches!(item, Value::Doc(_))).count(),
        _ => 0,
    };
    component.0.iter().map(count).sum()
}

#[derive(Clone, Copy)]
enum Kind {
    BlockEntity,
    Damage,
}

/// Visits all that is stored for single blocks, in both layouts, and removes what `keep` refuses.
fn retain_blocks(components: &mut Doc<'_>, mut keep: impl FnMut(Kind, u32) -> bool) {
    retain_keyed(components, "BlockComponentChunk", |place| keep(Kind::BlockEntity, place));
    if let Ok(Some(component)) = components.doc("BlockHealthChunk")
        && let Some(Value::Bytes(data)) = component.get_mut("Data")
        && let Some(kept) = retain_health(data, |place| keep(Kind::Damage, place))
    {
        *data = kept.into();
    }
    for (y, parts) in section_components(components).take(SECTIONS) {
        for (key, kind) in [("BlockComponent", Kind::BlockEntity), ("BlockHealthSection", Kind::Damage)] {
            retain_keyed(parts, key, |cell| cell as usize >= CELLS || keep(kind, (y * CELLS) as u32 + cell));
        }
    }
}

/// Filters every map of a component by its decimal keys.
fn retain_keyed(components: &mut Doc<'_>, key: &str, mut keep: impl FnMut(u32) -> bool) {
    let Ok(Some(component)) = components.doc(key) else { return };
    for (_, field) in &mut component.0 {
        if let Value::Doc(map) = field {
            map.0.retain(|(key, _)| key.parse().map_or(true, &mut keep));
        }
    }
}

/// Filters `BlockHealthChunk.Data`. Data in an unknown form gives `None`, and is left alone.
fn retain_health(data: &[u8], mut keep: impl FnMut(u32) -> bool) -> Option<Vec<u8>> {
    let (&version, mut rest) = data.split_first()?;
    // Each entry starts with x, y and z. Health is followed by the time of the last hit.
    let entry_sizes: &[usize] = match version {
        1 => &[24],
        2 => &[24, 16],
        _ => return None,
    };
    let mut out = vec![version];
    for &size in entry_sizes {
        let (count, after) = rest.split_first_chunk()?;
        let entries;
        (entries, rest) = after.split_at_checked((u32::from_be_bytes(*count) as usize).checked_mul(size)?)?;
        let kept = entries.chunks(size).filter(|entry| {
            let number = |at: usize| i32::from_be_bytes(entry.as_chunks().0[at]);
            BlockPos::new(number(0), number(1), number(2)).column_index().is_none_or(&mut keep)
        });
        let kept: Vec<_> = kept.collect();
        out.extend((kept.len() as u32).to_be_bytes());
        out.extend(kept.concat());
    }
    rest.is_empty().then_some(out)
}
