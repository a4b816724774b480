#![doc = include_str!("../README.md")]

mod blocks;
mod collisions;
mod engine;
mod explosion;
mod movement;
mod projectile;
mod rest;
mod triggers;
mod types;

use std::time::Duration;

use bevy_ecs::prelude::*;
pub use blocks::{DamageBlock, InteractBlock, harvest_yield, has_room, may_edit, set_state};
pub use engine::{ChainCounts, ChainStart, Context, RunningChain, Step, cancel_chains, running_chains, start_chain};
use hylith_ecs::{EntityAdded, Filter, Phase, Raised, Store, SystemSpec};
use hylith_play::{AnswersChains, Player};
use hylith_replication::sync_component;
use hylith_server::{Plugin, PluginList, WorldScope};
use hylith_world::BlockEntity;
pub use projectile::Projectile;
pub use rest::{Mounted, dismount, mount};
pub use types::{EntityInteractions, Handler, InteractionTypes, NpcUsed, TYPES};

use crate::blocks::{breaking, chest};

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// A handler of `EntityAdded`: lets a player start chains.
    pub const ADD_PLAYER: &str = "interactions::add_player";
    /// A handler of `Death`: cancels the victim's chains, unseats them, and starts their `Death` chain.
    pub const ON_DEATH: &str = "interactions::on_death";
    /// A handler of `Blocked`: starts the guard's chain.
    pub const ON_BLOCKED: &str = "interactions::on_blocked";
    /// A handler of `PickUp`: starts the item's `Pickup` chain, if it has one.
    pub const ON_PICKUP: &str = "interactions::on_pickup";
    /// A handler of `PlayerMove`, the first: cancels what no player can do.
    pub const CHECK_MOVEMENT: &str = "interactions::check_movement";
    /// A handler of `PlayerMove`: lets a player who moves get up from their seat.
    pub const GET_UP: &str = "interactions::get_up";
    /// A handler of `Pushed`: lets a player move as far as the push takes them.
    pub const ALLOW_PUSH: &str = "interactions::allow_push";
    /// A handler of `WindowClosed`: shuts a chest's lid.
    pub const CLOSE_CHEST: &str = "interactions::close_chest";
    /// A handler of `SupportLost`: drops what the block gives.
    pub const DROP_UNSUPPORTED: &str = "interactions::drop_unsupported";
    /// A handler of `EntityRemoving`: takes the respawn point of a broken bed from its owner.
    pub const REMOVE_BED: &str = "interactions::remove_bed";
    /// Receive: renews how far each player may move.
    pub const MOVEMENT_BUDGET: &str = "interactions::movement_budget";
    /// Receive: starts and runs all chains, and answers the clients.
    pub const CHAINS: &str = "interactions::chains";
    /// Simulate: starts the chains of held and worn items, and of stats that reach a limit.
    pub const TRIGGERS: &str = "interactions::triggers";
    /// Simulate: starts the chains of the blocks and fluids that entities touch.
    pub const COLLISIONS: &str = "interactions::collisions";
    /// Simulate: moves projectiles.
    pub const PROJECTILES: &str = "interactions::projectiles";
    /// Simulate: keeps riders on their seats, and carts under their riders.
    pub const RIDE: &str = "interactions::ride";
    /// Simulate: lets the night pass once everyone is in bed.
    pub const SLEEP: &str = "interactions::sleep";
    /// Simulate: heals damaged blocks.
    pub const HEAL_BLOCKS: &str = "interactions::heal_blocks";
}

/// Runs the packs' interactions, by which players build, use blocks, fight, shoot, eat and sleep.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct InteractionsPlugin {}

impl Plugin for InteractionsPlugin {
    fn dependencies(&self, plugins: &mut PluginList) {
        plugins.require::<hylith_combat::CombatPlugin>();
    }

    fn build_world(&self, scope: &mut WorldScope<'_>) {
        use hylith_server::systems::PACKETS;
        use systems::*;

        let world = scope.world_mut();
        world.insert_resource(AnswersChains);
        world.insert_resource(breaking::DamagedBlocks::default());
        engine::register(world);
        InteractionTypes::add_all(world, TYPES);
        for codec in [rest::bed_codec(), rest::cart_codec(), types::unique_uses_codec()] {
            world.register_saved(codec);
        }
        sync_component(world, projectile::update_for_clients);
        sync_component(world, rest::update_for_clients);
        sync_component(world, types::update_for_clients);

        let mut handlers = scope.world_mut().get_resource_or_init::<hylith_server::PacketHandlers>();
        handlers.set_consumer::<hylith_protocol::packets::SyncInteractionChains>(engine::on_updates);
        scope.on_packet(rest::on_dismount);
        scope.on_packet(rest::on_mount_movement);

        let systems = [
            SystemSpec::on(ADD_PLAYER, add_player).only(Filter::has::<Player>()),
            SystemSpec::on(ON_DEATH, triggers::on_death),
            SystemSpec::on(ON_BLOCKED, triggers::on_blocked),
            SystemSpec::on(ON_PICKUP, triggers::on_pickup).last(),
            SystemSpec::on(CHECK_MOVEMENT, movement::check).first(),
            SystemSpec::on(GET_UP, rest::on_move),
            SystemSpec::on(ALLOW_PUSH, movement::on_pushed),
            SystemSpec::on(CLOSE_CHEST, chest::on_window_closed),
            SystemSpec::on(DROP_UNSUPPORTED, breaking::on_support_lost),
            SystemSpec::on(REMOVE_BED, rest::on_block_removed).only(Filter::has::<BlockEntity>()),
            SystemSpec::new(MOVEMENT_BUDGET, Phase::Receive, movement::renew_budgets).before(PACKETS),
            SystemSpec::new(CHAINS, Phase::Receive, engine::run).after(PACKETS).before(hylith_play::systems::LEAVE),
            SystemSpec::new(TRIGGERS, Phase::Simulate, triggers::watch_players),
            SystemSpec::new(COLLISIONS, Phase::Simulate, collisions::watch),
            SystemSpec::new(PROJECTILES, Phase::Simulate, projectile::fly),
            SystemSpec::new(RIDE, Phase::Simulate, rest::ride),
            SystemSpec::new(SLEEP, Phase::Simulate, rest::sleep).every(Duration::from_millis(250)),
            SystemSpec::new(HEAL_BLOCKS, Phase::Simulate, breaking::heal).every(Duration::from_secs(1)),
        ];
        for system in systems {
            scope.add_system(system);
        }
    }
}

fn add_player(world: &mut World, added: &mut Raised<EntityAdded>) {
    let components = (engine::Chains::default(), movement::MovementBudget::default(), triggers::Watched::default());
    world.entity_mut(added.entity).insert(components);
}
