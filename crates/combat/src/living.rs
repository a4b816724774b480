//! What makes an entity something that can be hurt.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_content::{Content, Guard};
use hylith_play::{SimulatedPlayer, player_bounds};
use hylith_world::{NotSaved, Tick};

use crate::Health;

/// On an entity that can be hurt, be put under effects, and die. It also needs `Health`. It is not saved.
#[derive(Component, Clone, Debug, Default)]
#[non_exhaustive]
pub struct Living {
    /// Nothing hurts it.
    pub is_invulnerable: bool,
    /// The seconds for which nothing hurts it, as after a respawn.
    pub immunity: f32,
    /// The translation key of its name in the kill feed, unless it is a player.
    pub name_key: Option<Arc<str>>,
    /// The guard that it holds up, such as a shield.
    pub guard: Option<Arc<Guard>>,
    /// Whether it is charging an interaction, such as a bow.
    pub is_charging: bool,
    /// A bit for each stat, by index, whose change in this tick a player's client has already made itself.
    pub(crate) predicted_stats: u64,
    pub(crate) seconds_since_hurt: f32,
    pub(crate) seconds_since_hazards: f32,
}

/// On a [`Living`] entity that neither hazards nor lasting effects act on, though hits do. It is not saved.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Sheltered;

/// The parts of a stand-in for a player in adventure mode that can be hit and hurt, for simulations and tests. It also
/// needs a `Transform`.
pub fn simulated_player(content: &Content, health: f32) -> impl Bundle + use<> {
    let body = (player_bounds(content), Health { value: health, max: health }, Living::default());
    (SimulatedPlayer, NotSaved, Sheltered, body)
}

pub(crate) fn advance_timers(mut all: Query<&mut Living>, tick: Res<Tick>) {
    let seconds = tick.elapsed.as_secs_f32();
    for mut living in &mut all {
        living.seconds_since_hurt += seconds;
        living.predicted_stats = 0;
        living.immunity = (living.immunity - seconds).max(0.0);
    }
}
