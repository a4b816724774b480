//! The damage of a player's fall, which is worked out from what their client reports.

use bevy_ecs::prelude::*;
use hylith_content::Attack;
use hylith_protocol::packets::ClientMovement;
use hylith_replication::Motion;
use hylith_server::Server;
use hylith_world::WorldSettings;

use crate::{Dead, Health, hurt};

/// Up to this speed, a roll takes all the harm from a fall.
const HARMLESS_ROLL_SPEED: f64 = 25.0;
/// The share of the harm that a roll takes beyond that speed.
const ROLL_PROTECTION: f64 = 0.33;
/// The speed beyond the harmless one is multiplied by this and squared, which gives a percentage of full health.
const SPEED_FACTOR: f64 = 0.58;
/// The percentage of full health that any harmful fall takes on top.
const BASE_PERCENT: f64 = 10.0;
/// This keeps a reported speed of any size from giving infinite damage, which would be refused.
const MAX_DAMAGE: f64 = 1e9;

/// The downward speed that a player last reported on their way down.
#[derive(Component, Default)]
pub(crate) struct FallSpeed(f64);

pub(crate) fn on_movement(world: &mut World, player: Entity, report: &ClientMovement) {
    let Ok(mut entity) = world.get_entity_mut(player) else { return };
    let Ok((mut fall_speed, &Motion(states), health, is_dead)) =
        entity.get_components_mut::<(&mut FallSpeed, &Motion, &Health, Has<Dead>)>()
    else {
        return;
    };
    // The report that lands may already have the speed of standing still.
    if let Some(velocity) = report.velocity
        && (velocity.y < 0.0 || !states.on_ground)
    {
        fall_speed.0 = -velocity.y;
    }
    let is_held = states.in_fluid || states.climbing || states.flying || states.gliding;
    if is_dead || is_held || report.teleport_ack.is_some() {
        fall_speed.0 = 0.0;
    }
    if !states.on_ground || fall_speed.0 <= 0.0 {
        return;
    }
    let (speed, max_health) = (std::mem::take(&mut fall_speed.0), f64::from(health.max));
    let physics = world.resource::<Server>().content().movement_settings();
    let excess = speed - f64::from(physics.min_fall_speed_to_engage_roll);
    if excess <= 0.0 || !world.resource::<WorldSettings>().switches.is_fall_damage_enabled {
        return;
    }
    let share = if states.rolling && speed <= HARMLESS_ROLL_SPEED {
        0.0
    } else if states.rolling && speed <= f64::from(physics.max_fall_speed_to_engage_roll) {
        1.0 - ROLL_PROTECTION
    } else {
        1.0
    };
    let amount = (max_health / 100.0 * ((SPEED_FACTOR * excess).powi(2) + BASE_PERCENT)).floor() * share;
    hurt(world, player, &Attack::new("Fall", amount.floor().min(MAX_DAMAGE) as f32), None);
}
