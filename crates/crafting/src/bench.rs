//! The block entity of a bench.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_content::Bench;
use hylith_ecs::{EntityRemoving, Raised, RemoveReason, Stored};
use hylith_items::{NoSpill, Stack, scatter, stacks_of};
use hylith_voxel::BlockPos;
use hylith_world::{BlockEntity, Chunks};

use crate::{Processor, saved};

/// On the block entity of a bench. It is saved.
#[derive(Component, Clone, Debug)]
#[non_exhaustive]
pub struct BenchBlock {
    /// Its tier, from 1.
    pub tier: i32,
    /// What was paid for its upgrades. It drops when the bench is broken.
    pub upgrade_items: Vec<Stack>,
    /// The id of the stored component, which has changed between versions of the game.
    pub(crate) saved_as: &'static str,
}

/// A bench in the world.
#[derive(Clone)]
pub(crate) struct PlacedBench {
    pub(crate) pos: BlockPos,
    pub(crate) entity: Entity,
    pub(crate) asset: Arc<Bench>,
}

impl PlacedBench {
    /// The bench whose origin is at `pos`, which is given a block entity if it has none. There is none if its stored
    /// state cannot be read, since nothing that is put into it would be saved.
    pub(crate) fn at(world: &mut World, pos: BlockPos) -> Option<Self> {
        let asset = asset_at(world, pos)?;
        let entity = Chunks::ensure_block_entity(world, pos)?;
        if saved::IDS.iter().any(|id| Stored::is_unread(world, entity, id)) {
            return None;
        }
        let mut own = world.entity_mut(entity);
        let saved_as = own.get::<Processor>().map_or(saved::BENCH, |processor| saved::id_of_tier(processor.saved_as));
        own.insert_if_new(BenchBlock { tier: 1, upgrade_items: Vec::new(), saved_as });
        Some(Self { pos, entity, asset })
    }

    pub(crate) fn tier(&self, world: &World) -> i32 {
        world.get::<BenchBlock>(self.entity).map_or(1, |bench| bench.tier)
    }

    /// The seconds that something takes here, after what the tier takes off.
    pub(crate) fn time_for(&self, seconds: f32, tier: i32) -> f32 {
        seconds * (1.0 - self.asset.tier(tier).map_or(0.0, |tier| tier.time_reduction))
    }

    /// Puts the block into the state that it has when nothing is going on.
    pub(crate) fn rest(&self, world: &mut World) {
        let tier = self.tier(world);
        if tier == 1 || !hylith_interactions::set_state(world, self.pos, &format!("Tier{tier}")) {
            hylith_interactions::set_state(world, self.pos, "default");
        }
    }

    /// Puts the block into a state that shows work. These have the first tier's shape, so a higher tier keeps its own.
    pub(crate) fn show(&self, world: &mut World, state: &str) {
        let chunks = world.resource::<Chunks>();
        let has_own_shape = chunks
            .block(self.pos)
            .is_some_and(|block| chunks.content().block(block.id).state_name().starts_with("Tier"));
        if !has_own_shape {
            hylith_interactions::set_state(world, self.pos, state);
        }
    }

    pub(crate) fn play(&self, world: &mut World, sound: &Option<String>) {
        hylith_play::feedback::play_sound_at(world, sound.as_deref(), self.pos.center());
    }
}

pub(crate) fn asset_at(world: &World, pos: BlockPos) -> Option<Arc<Bench>> {
    let chunks = world.resource::<Chunks>();
    chunks.content().block(chunks.block(pos)?.id).rules.bench.clone()
}

/// Drops what was paid for upgrades, and what is left of the fuel. The items in slots drop as a chest's do.
pub(crate) fn spill(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    let Ok(entity) = world.get_entity(removing.entity) else { return };
    let Some(&BlockEntity { pos, .. }) = entity.get() else { return };
    if removing.reason != RemoveReason::Remove || entity.contains::<NoSpill>() {
        return;
    }
    let mut stacks = entity.get::<BenchBlock>().map(|bench| bench.upgrade_items.clone()).unwrap_or_default();
    if let Some((item, seconds)) = entity.get::<Processor>().and_then(Processor::fuel_drop) {
        stacks.extend(stacks_of(&world.resource::<Chunks>().content(), item, seconds));
    }
    scatter(world, &stacks, pos.center());
}
