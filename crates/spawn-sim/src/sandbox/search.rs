//! Looks through stored and generated land for a spot that suits a rule.

use std::collections::HashSet;
use std::sync::Arc;

use glam::DVec3;
use hylith_content::{Content, ContentNames};
use hylith_npc_assets::BlockSet;
use hylith_storage::ChunkStore;
use hylith_voxel::{ChunkPos, Column, EnvironmentId};
use hylith_worldgen::{Generator, Terrain};

use super::footing::{Footing, footings};

/// The most stored columns that are read, the nearest to the spawn point first.
pub(super) const MAX_STORED: usize = 1024;
/// How many of the terrain's columns with an environment are ranked.
const MAX_SURVEYED: usize = 400;
/// How many of the best of those are generated and searched.
const MAX_GENERATED: usize = 120;

pub(super) struct SpotFinder<'a> {
    pub(super) content: &'a Content,
    pub(super) store: &'a dyn ChunkStore,
    pub(super) generator: Option<Arc<dyn Generator>>,
    /// The generator again, if it is Hylith's terrain.
    pub(super) terrain: Option<Terrain>,
    pub(super) spawn: DVec3,
}

/// What a spot should be like.
#[derive(Clone, Default)]
pub(super) struct SpotRequirements {
    /// With none, any will do.
    pub(super) environments: Vec<EnvironmentId>,
    pub(super) is_underground: bool,
    pub(super) is_wet: bool,
    pub(super) fluid_tag: Option<String>,
    pub(super) ground: Option<Arc<BlockSet>>,
}

/// How well a spot meets the requirements, from the worst to the best: only the environment; also the cover and the
/// fluid; also the ground.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum MatchQuality {
    Environment,
    KindOfPlace,
    Whole,
}

pub(super) struct FoundSpot {
    pub(super) position: DVec3,
    pub(super) environment: EnvironmentId,
    pub(super) fit: MatchQuality,
}

impl SpotFinder<'_> {
    /// The stored column, or else the generated one. A damaged one gives none.
    pub(super) fn column(&self, pos: ChunkPos) -> Option<Column> {
        let stored = self.store.load(pos, &ContentNames(self.content)).ok()?;
        stored.map(|chunk| chunk.column).or_else(|| Some(self.generator.as_ref()?.try_generate(pos).ok()?.column))
    }

    pub(super) fn stored(&self) -> Vec<ChunkPos> {
        let mut stored = self.store.positions().unwrap_or_default();
        stored.sort_by_key(|pos| pos.distance_squared(ChunkPos::containing(self.spawn)));
        stored.truncate(MAX_STORED);
        stored
    }

    /// Where a marker of this id is stored.
    pub(super) fn stored_marker(&self, id: &str) -> Option<DVec3> {
        let position = |holder: &hylith_worldgen::Holder| {
            let parts = holder.get_document("Components").ok()?;
            let own = parts.get_document("SpawnMarkerComponent").ok()?.get_str("SpawnMarker").ok()?;
            let at = parts.get_document("Transform").ok()?.get_document("Position").ok()?;
            let at = DVec3::new(at.get_f64("X").ok()?, at.get_f64("Y").ok()?, at.get_f64("Z").ok()?);
            (own.eq_ignore_ascii_case(id) && hylith_world::Transform::is_possible(at)).then_some(at)
        };
        self.stored().into_iter().find_map(|pos| {
            let chunk = self.store.load(pos, &ContentNames(self.content)).ok()??;
            chunk.extras.contents().ok()?.entities.iter().find_map(position)
        })
    }

    /// The columns of the terrain that have an environment, those amid much more of it first.
    pub(super) fn generated(&self, environment: EnvironmentId) -> Vec<ChunkPos> {
        let mut all: Vec<_> =
            self.terrain.iter().flat_map(|terrain| terrain.columns_with(environment)).take(MAX_SURVEYED).collect();
        let set: HashSet<_> = all.iter().copied().collect();
        all.sort_by_cached_key(|pos| {
            let around = (0..25).map(|at| ChunkPos::new(pos.x + at % 5 * 2 - 4, pos.z + at / 5 * 2 - 4));
            around.filter(|other| !set.contains(other)).count().max(5)
        });
        all.truncate(MAX_GENERATED);
        all
    }

    pub(super) fn around_spawn_point(&self) -> Vec<ChunkPos> {
        let middle = ChunkPos::containing(self.spawn);
        let mut all: Vec<_> =
            (0..225).map(|at| ChunkPos::new(middle.x + at % 15 * 2 - 14, middle.z + at / 15 * 2 - 14)).collect();
        all.sort_by_key(|pos| pos.distance_squared(middle));
        all
    }

    /// A spot in the first of the columns that has plenty, or else in the best of them.
    pub(super) fn search(
        &self,
        columns: impl IntoIterator<Item = ChunkPos>,
        requirements: &SpotRequirements,
    ) -> Option<FoundSpot> {
        let plenty = if requirements.is_underground || requirements.is_wet { 10 } else { 24 };
        let mut best: Option<((MatchQuality, usize), FoundSpot)> = None;
        for pos in columns {
            let Some((count, found)) = self.column(pos).and_then(|column| self.rate_column(&column, pos, requirements))
            else {
                continue;
            };
            let rank = (found.fit, count);
            if rank >= (MatchQuality::Whole, plenty) {
                return Some(found);
            }
            best = best.filter(|(known, _)| *known >= rank).or(Some((rank, found)));
        }
        best.map(|(_, found)| found)
    }

    /// Samples 64 positions of a column. Returns how many of them have the best quality, and the most central of those.
    fn rate_column(
        &self,
        column: &Column,
        pos: ChunkPos,
        requirements: &SpotRequirements,
    ) -> Option<(usize, FoundSpot)> {
        let has = |id: EnvironmentId| requirements.environments.is_empty() || requirements.environments.contains(&id);
        let present = column.sections().iter().map(|section| section.environments());
        present.clone().find(|all| all.only().map_or_else(|| all.runs().any(|(_, id)| has(id)), has))?;
        let cells = (0..64).map(|at| pos.block(at % 8 * 4 + 2, 0, at / 8 * 4 + 2));
        let all = cells.flat_map(|cell| footings(column, self.content, cell.x, cell.z));
        let mut all: Vec<_> = all.filter(|footing| has(column.environment(footing.floor))).collect();
        let fit = all.iter().map(|footing| requirements.fit(footing, self.content)).max()?;
        all.retain(|footing| requirements.fit(footing, self.content) == fit);
        let remoteness = |footing: &&Footing| {
            all.iter().map(|other| other.position().distance(footing.position()).min(24.0) as u32).sum::<u32>()
        };
        let chosen = all.iter().min_by_key(remoteness)?;
        Some((all.len(), FoundSpot { position: chosen.position(), environment: column.environment(chosen.floor), fit }))
    }
}

impl SpotRequirements {
    pub(super) fn fit(&self, footing: &Footing, content: &Content) -> MatchQuality {
        let fluid = content.fluid(footing.fluid);
        let is_swimmable = self.fluid_tag.as_ref().map_or(fluid.damage == 0, |tag| fluid.tags.contains(tag));
        let has_medium = if self.is_wet { footing.depth >= 3 && is_swimmable } else { footing.depth == 0 };
        let has_cover = if self.is_underground { footing.cover > 8 } else { footing.cover <= 0 };
        if !has_medium || !has_cover {
            MatchQuality::Environment
        } else if self.ground.as_ref().is_none_or(|set| set.contains(footing.ground)) {
            MatchQuality::Whole
        } else {
            MatchQuality::KindOfPlace
        }
    }
}
