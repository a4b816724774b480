#![doc = include_str!("../README.md")]

mod blocks;
mod chains;
mod melee;
mod movement;

use std::time::Duration;

use bevy_ecs::prelude::*;
use hylith_ecs::{EntityAdded, Filter, Phase, Raised, SystemSpec};
use hylith_play::{AnswersChains, Player};
use hylith_server::{Plugin, PluginList, ServerScope, WorldScope};

use crate::blocks::{breaking, chest};

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// A handler of `EntityAdded`: lets a player start chains.
    pub const ADD_PLAYER: &str = "interactions::add_player";
    /// A handler of `Death`: cancels a player's chains.
    pub const CANCEL_CHAINS: &str = "interactions::cancel_chains";
    /// A handler of `PlayerMove`, the first: cancels what no player can do.
    pub const CHECK_MOVEMENT: &str = "interactions::check_movement";
    /// A handler of `Pushed`: lets a player move as far as the push takes them.
    pub const ALLOW_PUSH: &str = "interactions::allow_push";
    /// A handler of `WindowClosed`: shuts a chest's lid.
    pub const CLOSE_CHEST: &str = "interactions::close_chest";
    /// A handler of `SupportLost`: drops what the block gives.
    pub const DROP_UNSUPPORTED: &str = "interactions::drop_unsupported";
    /// Receive: renews how far each player may move.
    pub const MOVEMENT_BUDGET: &str = "interactions::movement_budget";
    /// Simulate: heals damaged blocks.
    pub const HEAL_BLOCKS: &str = "interactions::heal_blocks";
}

/// Lets players build, use blocks and fight.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct InteractionsPlugin {}

impl Plugin for InteractionsPlugin {
    fn dependencies(&self, plugins: &mut PluginList) {
        plugins.require::<hylith_combat::CombatPlugin>();
    }

    fn build_server(&self, server: &mut ServerScope<'_>) {
        server.derive_from_registries(chains::Operations::of);
    }

    fn build_world(&self, scope: &mut WorldScope<'_>) {
        use hylith_server::systems::PACKETS;
        use systems::*;

        scope.world_mut().insert_resource(AnswersChains);
        scope.world_mut().init_resource::<breaking::DamagedBlocks>();
        scope.on_packet(chains::on_chains);

        let systems = [
            SystemSpec::on(ADD_PLAYER, add_player).only(Filter::has::<Player>()),
            SystemSpec::on(CANCEL_CHAINS, chains::on_death),
            SystemSpec::on(CHECK_MOVEMENT, movement::check).first(),
            SystemSpec::on(ALLOW_PUSH, movement::on_pushed),
            SystemSpec::on(CLOSE_CHEST, chest::on_window_closed),
            SystemSpec::on(DROP_UNSUPPORTED, breaking::on_support_lost),
            SystemSpec::new(MOVEMENT_BUDGET, Phase::Receive, movement::renew_budgets).before(PACKETS),
            SystemSpec::new(HEAL_BLOCKS, Phase::Simulate, breaking::heal).every(Duration::from_secs(1)),
        ];
        for system in systems {
            scope.add_system(system);
        }
    }
}

fn add_player(world: &mut World, added: &mut Raised<EntityAdded>) {
    world.entity_mut(added.entity).insert((chains::Chains::default(), movement::MovementBudget::default()));
}
