//! Tilled soil, which shows whether it is wet and fertilised, and turns back if nothing grows on it.

use bevy_ecs::prelude::*;
use glam::IVec3;
use hylith_blocks::is_reserved;
use hylith_interactions::set_state;
use hylith_voxel::BlockPos;
use hylith_world::{BlockEntity, Chunks, GameClock, MadeByGame, WorldRng};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{MAX_UPDATES_PER_TICK, after, next_check};

/// On the block entity of tilled soil. It is saved as the game's `TilledSoil`.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase", default)]
#[require(SoilDue)]
#[non_exhaustive]
pub struct Soil {
    version: i32,
    /// Whether a crop stands on it.
    pub planted: bool,
    /// Whether it is fertilised, which never wears off.
    pub fertilized: bool,
    /// Whether a fluid beside it, or rain, keeps it wet.
    pub external_water: bool,
    /// The game time until which a watering lasts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub watered_until: Option<Timestamp>,
    /// The game time at which it turns back, while it has no crop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decay_time: Option<Timestamp>,
}

/// The game time of a soil's next update. With `None` that is now. It is kept apart from the soil, so that looking
/// through all of them in each tick reads little memory.
#[derive(Component, Default)]
pub(crate) struct SoilDue(Option<Timestamp>);

impl Default for Soil {
    fn default() -> Self {
        let (planted, fertilized, external_water, watered_until, decay_time) = Default::default();
        Self { version: 1, planted, fertilized, external_water, watered_until, decay_time }
    }
}

impl Soil {
    pub(crate) fn is_watered(&self, now: Timestamp) -> bool {
        self.watered_until.is_some_and(|until| now < until)
    }
}

pub(crate) fn run(world: &mut World, soils: &mut QueryState<(Entity, &BlockEntity, &SoilDue)>) {
    let now = world.resource::<GameClock>().now;
    let due = soils.iter(world).filter(|(_, _, due)| due.0.is_none_or(|due| due <= now));
    for (entity, pos) in
        due.map(|(entity, block, _)| (entity, block.pos)).take(MAX_UPDATES_PER_TICK).collect::<Vec<_>>()
    {
        update(world, entity, pos);
    }
}

pub(crate) fn update(world: &mut World, entity: Entity, pos: BlockPos) {
    let (now, check) = (world.resource::<GameClock>().now, next_check(world, entity));
    if let Some(mut due) = world.get_mut::<SoilDue>(entity) {
        due.0 = Some(check);
    }
    let Some(mut soil) = world.get::<Soil>(entity).cloned() else { return };
    let chunks = world.resource::<Chunks>();
    if MadeByGame::lacks_its_assets(world) {
        return;
    }
    let content = chunks.content();
    let [own, above] = [pos, pos.offset(IVec3::Y)].map(|cell| chunks.block(cell).unwrap_or_default());
    // What no pack has may well be a crop.
    if content.block(own.id).is_placeholder || content.block(above.id).is_placeholder || is_reserved(world, pos) {
        return;
    }

    soil.planted = content.block(above.id).rules.farming.as_ref().is_some_and(|farming| !farming.stage_sets.is_empty());
    soil.external_water &= soil.planted;
    soil.watered_until.take_if(|until| *until <= now);
    let decay = content.block(own.id).rules.farming.as_ref().and_then(|farming| farming.soil_decay.as_ref());
    let decay = if soil.planted { None } else { decay };
    match (decay, soil.decay_time) {
        (None, _) => soil.decay_time = None,
        (Some(&(_, [least, most])), None) => {
            soil.decay_time = Some(after(now, least + (most - least) * world.resource_mut::<WorldRng>().0.f64()));
        }
        (Some((target, _)), Some(time)) => {
            if time <= now
                && let Some(target) = content.block_id(target)
            {
                _ = world.resource_mut::<Chunks>().set_block(pos, target, own.rotation);
                return;
            }
        }
    }
    let state = match (soil.fertilized, soil.external_water || soil.is_watered(now)) {
        (true, true) => "Fertilized_Watered",
        (true, false) => "Fertilized",
        (false, true) => "Watered",
        (false, false) => "default",
    };
    set_state(world, pos, state);
    if let Some(mut stored) = world.get_mut::<Soil>(entity) {
        stored.set_if_neq(soil);
    }
}
