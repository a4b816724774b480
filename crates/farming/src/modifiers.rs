//! What speeds a plant's growth.

use bevy_ecs::prelude::*;
use glam::IVec3;
use hylith_blocks::{Light, LightLevels};
use hylith_content::{Content, Farming, GrowthCondition, ModifierLink};
use hylith_play::weather_at;
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, GameClock};

use crate::soil::{Soil, SoilDue};

/// The share of a modifier that sunlight gives for the time that a plant was not loaded, since some of that was night.
const DAYLIGHT_SHARE: f64 = 0.6;

/// The product of the modifiers that hold now. `is_catching_up` is for the first update after a load.
pub(crate) fn speed(
    world: &mut World,
    content: &Content,
    pos: BlockPos,
    farming: &Farming,
    is_catching_up: bool,
) -> f64 {
    let below = pos.offset(IVec3::NEG_Y);
    let soil_entity = Chunks::block_entity(world, below);
    let soil = soil_entity.and_then(|entity| world.get::<Soil>(entity)).cloned().unwrap_or_default();
    let mut speed = 1.0;
    for link in &farming.modifiers {
        let modifier = match link {
            ModifierLink::Named(id) => content.growth_modifier(id),
            ModifierLink::Inline(modifier) => Some(modifier),
        };
        let Some(modifier) = modifier else { continue };
        speed *= match &modifier.condition {
            GrowthCondition::Fertilizer if soil.fertilized => modifier.factor,
            GrowthCondition::Water { fluids, weathers } => {
                let is_wet =
                    is_beside_fluid(world, content, below, fluids) || is_rained_on(world, content, pos, weathers);
                if is_wet != soil.external_water
                    && let Some(mut entity) = soil_entity.and_then(|entity| world.get_entity_mut(entity).ok())
                    && let Ok((mut soil, mut due)) = entity.get_components_mut::<(&mut Soil, &mut SoilDue)>()
                {
                    (soil.external_water, *due) = (is_wet, SoilDue::default());
                }
                if is_wet || soil.is_watered(world.resource::<GameClock>().now) { modifier.factor } else { 1.0 }
            }
            GrowthCondition::Light { artificial, sunlight, needs_both } => {
                let levels = light_at(world, pos);
                let is_within = |[least, most]: [f64; 2], value: f64| (least..=most).contains(&value);
                let colors = [levels.red(), levels.green(), levels.blue()];
                let is_lit = artificial.is_some_and(|ranges| {
                    ranges.into_iter().zip(colors).all(|(range, level)| is_within(range, level.into()))
                });
                let sun = f64::from(levels.sky()) * world.resource::<GameClock>().sunlight();
                match (is_lit, sunlight.is_some_and(|range| is_within(range, sun))) {
                    (true, true) => modifier.factor,
                    _ if *needs_both => 1.0,
                    (true, false) => modifier.factor,
                    (false, true) if is_catching_up => modifier.factor * DAYLIGHT_SHARE,
                    (false, true) => modifier.factor,
                    (false, false) => 1.0,
                }
            }
            _ => 1.0,
        };
    }
    speed
}

fn is_beside_fluid(world: &World, content: &Content, soil: BlockPos, fluids: &[String]) -> bool {
    [IVec3::X, IVec3::NEG_X, IVec3::Z, IVec3::NEG_Z].into_iter().map(|side| soil.offset(side)).any(|cell| {
        let fluid = world.resource::<Chunks>().column(cell.chunk()).map(|column| column.fluid(cell));
        fluid.is_some_and(|fluid| !fluid.is_empty() && fluids.contains(&content.fluid(fluid.id).name))
    })
}

fn is_rained_on(world: &World, content: &Content, pos: BlockPos, weathers: &[String]) -> bool {
    is_under_the_sky(world, pos)
        && weather_at(world, pos).is_some_and(|id| weathers.contains(&content.weather(id).name))
}

fn is_under_the_sky(world: &World, pos: BlockPos) -> bool {
    let height = world.resource::<Chunks>().column(pos.chunk()).and_then(|column| column.height(pos.x, pos.z));
    height.is_none_or(|height| height <= pos.y)
}

/// Light is worked out only once it is asked for. Until then, only the open sky counts.
fn light_at(world: &World, pos: BlockPos) -> LightLevels {
    let known = world.get_resource::<Light>().and_then(|light| light.get(pos));
    known.unwrap_or_else(|| if is_under_the_sky(world, pos) { LightLevels::OPEN_SKY } else { LightLevels::DARK })
}
