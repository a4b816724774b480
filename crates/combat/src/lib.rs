#![doc = include_str!("../README.md")]

mod commands;
mod damage;
mod death;
mod effects;
mod falling;
mod hazards;
mod living;
mod player_death;
mod player_stats;
mod protection;
mod respawn;
mod stats;

use std::time::Duration;

use bevy_ecs::prelude::*;
pub use damage::{Blocked, Damage, Damaged, Outcome, Pushed, Strike, can_be_hurt, hurt, push, strike};
pub use death::{Dead, Death, kill};
pub use effects::{ActiveEffect, Effects, apply_effect};
pub use hylith_content::Attack;
use hylith_ecs::{Codec, EntityAdded, Filter, Phase, Raised, Store, SystemSpec};
use hylith_play::Player;
use hylith_replication::sync_component;
use hylith_server::{Plugin, PluginList, ServerScope, WorldScope};
pub use living::{Living, Sheltered, simulated_player};
pub use player_death::PlayerDeath;
pub use player_stats::compare;
pub use protection::{angle_of_attack, is_within_arc, worn_armor};
pub use stats::{Health, Stat, Stats, change_stat, mark_predicted, stat_of, value_and_max};

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// A handler of `EntityAdded`: gives a player their health and stats.
    pub const LOAD_PLAYER: &str = "combat::load_player";
    /// A handler of `ContentReloaded`: gives players the new stats and limits.
    pub const RELOAD: &str = "combat::reload";
    /// Receive: counts the time since each entity was hurt, and ends immunity.
    pub const TIMERS: &str = "combat::timers";
    /// Simulate: regenerates players' stats.
    pub const REGENERATE: &str = "combat::regenerate";
    /// Simulate: applies the damage and the stat changes of effects.
    pub const APPLY_EFFECTS: &str = "combat::apply_effects";
    /// Simulate: counts effects down.
    pub const EFFECTS: &str = "world::effects";
    /// Simulate: hurts whatever touches something harmful, and the players who drown or are below the world.
    pub const HAZARDS: &str = "combat::hazards";
    /// Simulate: kills the players who have fallen out of the world, and respawns those who get no screen for it.
    pub const RESPAWN: &str = "combat::respawn";
}

/// Lets entities be hurt and die, and adds the commands `effect` and `kill`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct CombatPlugin {}

impl Plugin for CombatPlugin {
    fn dependencies(&self, plugins: &mut PluginList) {
        plugins.require::<hylith_items::ItemsPlugin>();
    }

    fn build_server(&self, server: &mut ServerScope<'_>) {
        server.derive_from_registries(respawn::RespawnPage::of);
        commands::add(server);
    }

    fn build_world(&self, scope: &mut WorldScope<'_>) {
        use systems::*;

        let world = scope.world_mut();
        world.register_saved(Codec::of::<Effects>("EffectController"));
        world.register_saved(stats::codec());
        sync_component(world, effects::update_for_clients);
        sync_component(world, |_: &Health, context| stats::update_for_clients(context));
        // The update of `Health` has these too, so they only have to be watched.
        sync_component(world, |_: &Stats, _| None);

        scope.on_packet(falling::on_movement);
        scope.on_packet(respawn::on_page_event);

        let systems = [
            SystemSpec::on(LOAD_PLAYER, load_player).only(Filter::has::<Player>()).after(hylith_items::systems::EQUIP),
            SystemSpec::on(RELOAD, player_stats::on_reload),
            SystemSpec::new(TIMERS, Phase::Receive, living::advance_timers).before(hylith_server::systems::PACKETS),
            SystemSpec::new(REGENERATE, Phase::Simulate, player_stats::regenerate).every(Duration::from_millis(100)),
            SystemSpec::new(APPLY_EFFECTS, Phase::Simulate, effects::apply).before(EFFECTS),
            SystemSpec::new(EFFECTS, Phase::Simulate, effects::count_down),
            SystemSpec::new(HAZARDS, Phase::Simulate, hazards::run),
            SystemSpec::new(RESPAWN, Phase::Simulate, respawn::run).before(hylith_play::systems::CONFINE),
        ];
        for system in systems {
            scope.add_system(system);
        }
    }
}

fn load_player(world: &mut World, added: &mut Raised<EntityAdded>) {
    world.entity_mut(added.entity).insert((
        Living::default(),
        falling::FallSpeed::default(),
        player_stats::Previous::default(),
    ));
    player_stats::fill_in(world, added.entity);
    // One who left while dead comes back as after a respawn.
    if world.get::<Health>(added.entity).is_some_and(|health| health.value <= 0.0) {
        respawn::revive(world, added.entity);
    }
}
