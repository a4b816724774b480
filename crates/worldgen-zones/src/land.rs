//! One world's generator with its caches, and the stages of a chunk.

use std::sync::{Arc, Mutex, PoisonError};

use glam::IVec2;
use hylith_content::Content;
use hylith_packs::Diagnostic;
use hylith_voxel::ChunkPos;
use hylith_worldgen::{GeneratedColumn, SharedCache};

use crate::Checked;
use crate::canvas::{Canvas, Stacks};
use crate::caves::{Cave, CaveKey, add_caves};
use crate::evaluator::Evaluator;
use crate::grid::Rect;
use crate::ground::Ground;
use crate::limits::{self, Budget};
use crate::prefabs::{PrefabStore, UniquePrefab, add_biome_prefabs, add_unique_prefabs, place_unique_prefabs};
use crate::relief::{BLEND_RADIUS, Relief};
use crate::rules::{BiomeId, Rules};

/// What an entry of the cache of caves takes besides the cave's nodes.
const CAVE_ENTRY_BYTES: usize = 192;

pub(crate) struct Land {
    pub(crate) rules: Rules,
    pub(crate) content: Content,
    pub(crate) evaluator: Box<dyn Evaluator>,
    pub(crate) prefabs: PrefabStore,
    pub(crate) unique_prefabs: Vec<UniquePrefab>,
    caves: SharedCache<CaveKey, Checked<Option<Arc<Cave>>>>,
    /// Memory that no worker is using. There is never more than one for each worker.
    spare_stacks: Mutex<Vec<Stacks>>,
}

/// One chunk in the making.
pub(crate) struct Job<'a> {
    pub(crate) land: &'a Land,
    pub(crate) chunk: Rect,
    pub(crate) canvas: Canvas<'a>,
    pub(crate) budget: Budget,
}

impl Land {
    pub(crate) fn new(
        rules: Rules,
        prefabs: PrefabStore,
        content: &Content,
        evaluator: Box<dyn Evaluator>,
    ) -> Checked<Self> {
        let mut land = Self {
            rules,
            content: content.clone(),
            evaluator,
            prefabs,
            unique_prefabs: Vec::new(),
            caves: SharedCache::new(limits::CAVE_CACHE_BYTES),
            spare_stacks: Mutex::default(),
        };
        land.unique_prefabs = place_unique_prefabs(&land)?;
        Ok(land)
    }

    pub(crate) fn relief(&self, column: IVec2) -> Relief {
        self.evaluator.relief_at(&self.rules, column)
    }

    pub(crate) fn biome(&self, column: IVec2) -> BiomeId {
        self.evaluator.biome_at(&self.rules, column)
    }

    /// The cave of an entry, if it has one.
    pub(crate) fn cave(&self, key: CaveKey) -> Checked<Option<Arc<Cave>>> {
        self.caves.get_or_insert_with(key, || {
            let cave = Cave::grow(self, &self.rules.caves[key.0], key.1);
            let bytes = if let Ok(Some(cave)) = &cave { cave.heap_size() } else { 0 };
            (cave.map(|cave| cave.map(Arc::new)), CAVE_ENTRY_BYTES + bytes)
        })
    }

    pub(crate) fn generate(&self, pos: ChunkPos) -> Checked<GeneratedColumn> {
        if pos.x.unsigned_abs().max(pos.z.unsigned_abs()) > limits::CHUNK_COORDINATE {
            return Err(Diagnostic::error("limit", "it is too far from the origin").into());
        }
        let spare_stacks = || self.spare_stacks.lock().unwrap_or_else(PoisonError::into_inner);
        let mut stacks = spare_stacks().pop().unwrap_or_default();
        let generated = self.run_stages(pos, &mut stacks);
        spare_stacks().push(stacks);
        generated
    }

    fn run_stages(&self, pos: ChunkPos, stacks: &mut Stacks) -> Checked<GeneratedColumn> {
        let (chunk, evaluator) = (Rect::of_chunk(pos), &*self.evaluator);
        let canvas = Canvas::new(stacks, self.rules.palette.clone());
        let mut job = Job { land: self, chunk, canvas, budget: Budget::new(limits::CHUNK_WORK) };
        let area = evaluator.area(&self.rules, chunk.widened(BLEND_RADIUS));
        let mut ground = Ground::new(&self.rules, evaluator, &area, pos);

        ground.lay(evaluator, &area, &mut job.canvas);
        add_caves(&mut job)?;
        add_biome_prefabs(&mut job, &area)?;
        add_unique_prefabs(&mut job)?;
        ground.flood(&mut job.canvas);

        let mut generated = job.canvas.finish(pos, &self.content);
        generated.column.set_tints(&evaluator.tints(&area, chunk));
        Ok(generated)
    }
}
