//! A prefab at a place in a world.

use std::collections::BTreeMap;
use std::sync::Arc;

use bson::{Bson, Document, doc};
use glam::{DVec3, IVec3};
use hylith_content::{Content, HitboxId, VariantRotation};
use hylith_storage::Prefab;
use hylith_voxel::{Block, BlockPos, Cell, Orientation, Patch, Region, SectionPos};
use uuid::Uuid;

use crate::Holder;

/// How far from 0 a prefab's anchor can be. It is beyond the world's edge, and small enough that sums do not overflow
/// `i32`.
const MAX_COORDINATE: i32 = 1 << 29;

/// A prefab with a position for its anchor and a rotation about it. It only computes what goes where, and changes no
/// world.
#[derive(Clone, Debug)]
pub struct Placement {
    prefab: Arc<Prefab>,
    /// Where the prefab's 0, 0, 0 lands.
    origin: IVec3,
    orientation: Orientation,
    /// What is put for each of the prefab's kinds of cell.
    kinds: Vec<Cell>,
}

impl Placement {
    /// Puts the prefab's anchor at `at`. Blocks turn with it, apart from whole cubes that have no rotations.
    pub fn new(prefab: Arc<Prefab>, at: BlockPos, orientation: Orientation, content: &Content) -> Self {
        let origin = IVec3::from(at).clamp(IVec3::splat(-MAX_COORDINATE), IVec3::splat(MAX_COORDINATE))
            - orientation.turn(prefab.anchor);
        let mut kinds = prefab.cells.kinds().to_vec();
        let placed = Self { prefab, origin, orientation, kinds: Vec::new() };
        for cell in kinds.iter_mut() {
            cell.block = cell.block.map(|block| placed.block(block, content));
        }
        Self { kinds, ..placed }
    }

    /// Leaves the world as it is where the prefab has dry air.
    #[must_use]
    pub fn without_air(mut self) -> Self {
        for cell in self.kinds.iter_mut().filter(|cell| cell.is_air()) {
            *cell = Cell::KEEP;
        }
        self
    }

    /// The box that the prefab's cells take.
    pub fn region(&self) -> Region {
        let own = self.prefab.cells.region();
        Region::new(self.cell(own.min()), self.cell(own.max()))
    }

    /// The blocks and fluids that land in a section.
    pub fn patch(&self, at: SectionPos) -> Patch {
        self.prefab.cells.patch(at, self.origin, self.orientation, &self.kinds)
    }

    /// The block entities that land in a section.
    pub fn block_entities(&self, at: SectionPos) -> BTreeMap<BlockPos, Holder> {
        let placed = self.prefab.block_entities.iter().map(|(&pos, holder)| (self.cell(pos.into()).into(), holder));
        placed
            .filter(|(pos, _): &(BlockPos, _)| pos.section() == at)
            .map(|(pos, holder)| (pos, holder.clone()))
            .collect()
    }

    /// How many entities the prefab has.
    pub fn entity_count(&self) -> usize {
        self.prefab.entities.len()
    }

    /// How many block entities it has.
    pub fn block_entity_count(&self) -> usize {
        self.prefab.block_entities.len()
    }

    /// The entity with this number, and where it lands, unless it has no position.
    ///
    /// With a `uuid` it is a new entity: it belongs to no flock and no spawn marker, and a marker starts afresh.
    /// Without one it is the same entity, moved.
    pub fn entity(&self, index: usize, uuid: Option<Uuid>) -> Option<(DVec3, Holder)> {
        let mut holder = self.prefab.entities.get(index)?.clone();
        let components = holder.get_document_mut("Components").ok()?;
        let stored = components.get_document("Transform").ok()?.get_document("Position").ok()?;
        let own = DVec3::from(["X", "Y", "Z"].map(|axis| number(stored, axis)));
        let position = self.origin.as_dvec3() + 0.5 + self.orientation.turn_point(own - 0.5);
        let point = doc! {"X": position.x, "Y": position.y, "Z": position.z};
        set(components, "Transform", "Position", point.clone());
        set(components, "NPC", "LeashPos", point);
        for id in ["Transform", "HeadRotation"] {
            if self.orientation != Orientation::NONE
                && let Ok(angles) = components.get_document_mut(id).and_then(|part| part.get_document_mut("Rotation"))
            {
                let (sin, cos) = number(angles, "Yaw").sin_cos();
                let facing = self.orientation.turn_point(DVec3::new(-sin, 0.0, -cos));
                angles.insert("Yaw", (-facing.x).atan2(-facing.z));
            }
        }
        if let Some(uuid) = uuid {
            let uuid = bson::Uuid::from_bytes(uuid.into_bytes());
            components.insert("UUID", doc! {"UUID": uuid});
            set(components, "NPC", "UUID", uuid);
            for link in ["HylithFlock", "SpawnMarkerReference", "RefId"] {
                components.remove(link);
            }
            if let Ok(marker) = components.get_document_mut("SpawnMarkerComponent") {
                let state =
                    ["RespawnTime", "SpawnCount", "NPCReferences", "SpawnPosition", "SpawnAfter", "PersistedFlock"];
                for key in state {
                    marker.remove(key);
                }
            }
        }
        Some((position, holder))
    }

    /// What one of the prefab's blocks becomes.
    pub fn block(&self, own: Block, content: &Content) -> Block {
        let kind = content.block(own.id);
        let is_plain = kind.variant_rotation == VariantRotation::None && kind.hitbox == HitboxId::FULL;
        let stays = own.is_empty() || self.orientation == Orientation::NONE || is_plain && !kind.is_placeholder;
        if stays { own } else { self.orientation.turn_block(own) }
    }

    /// Where one of the prefab's cells lands.
    pub fn cell(&self, own: IVec3) -> IVec3 {
        self.origin + self.orientation.turn(own)
    }
}

fn number(document: &Document, key: &str) -> f64 {
    document.get(key).and_then(|value| bson::deserialize_from_bson(value.clone()).ok()).unwrap_or(0.0)
}

/// Sets a key of a component, if the entity has that component.
fn set(components: &mut Document, id: &str, key: &str, value: impl Into<Bson>) {
    if let Ok(part) = components.get_document_mut(id) {
        part.insert(key, value);
    }
}
