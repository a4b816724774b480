#![doc = include_str!("../README.md")]

mod chest;
mod command;
mod container;
mod dropped;
mod inspect;
mod inventory;
mod loot;
mod pickup;
mod requests;
mod saved;
mod stack;
mod sync;
mod transaction;
mod treasure;
mod window;

use bevy_ecs::prelude::*;
pub use chest::{Chest, NoSpill, chest_at, holds_unknown_items};
pub use container::{Container, SlotRule};
pub use dropped::{Item, drop_item, scatter};
use hylith_ecs::{EntityAdded, Filter, Phase, Raised, SystemSpec};
use hylith_play::{GameModeChanged, Player};
use hylith_server::{Plugin, PluginList, ServerScope, WorldScope};
use hylith_world::BlockEntity;
pub use inspect::{Carried, carried_by};
pub use inventory::{Inventory, Section, give};
pub use loot::{MAX_STACKS, roll_loot, stacks_of};
pub use pickup::{PickUp, PreventPickup};
pub use stack::Stack;
pub use sync::{note_active_slot, resend_section};
pub use transaction::{Refusal, Slot, Transaction};
pub use window::{
    Window, WindowClosed, accept_window, close_window, is_shown_in_a_window, open_window, update_window, window_of,
};

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// A handler of `EntityAdded`: gives a player their inventory.
    pub const EQUIP: &str = "items::equip";
    /// A handler of `EntityAdded`: lets a stored item be picked up again.
    pub const LOAD_DROPPED: &str = "items::load_dropped";
    /// A handler of `Welcome`: fills in the inventory.
    pub const WELCOME: &str = "items::welcome";
    /// A handler of `GameModeChanged`: gives a player in creative mode the builder tools.
    pub const HAND_OUT_TOOLS: &str = "items::hand_out_tools";
    /// A handler of `EntityRemoving`: drops what a block held when it goes.
    pub const SPILL: &str = "items::spill";
    /// A handler of `EntityRemoving`: closes the window of a player who leaves.
    pub const CLOSE_WINDOW: &str = "items::close_window";
    /// Simulate: moves dropped items, and removes those that have expired.
    pub const MOVE: &str = "items::move";
    /// Simulate: merges dropped items, and has them picked up.
    pub const PICKUP: &str = "items::pickup";
    /// Simulate: fills the loot chests that have just been loaded, and replaces block spawners.
    pub const LOOT: &str = "items::loot";
    /// Send: updates and closes windows.
    pub const WINDOWS: &str = "items::windows";
    /// Send: the inventory sections that have changed, and the equipment.
    pub const INVENTORY: &str = "items::inventory";
}

/// Lets players carry, store, drop and pick up items, and adds the command `give`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ItemsPlugin {}

impl Plugin for ItemsPlugin {
    fn dependencies(&self, plugins: &mut PluginList) {
        plugins.require::<hylith_play::PlayPlugin>();
    }

    fn build_server(&self, server: &mut ServerScope<'_>) {
        command::add(server);
    }

    fn build_world(&self, scope: &mut WorldScope<'_>) {
        use hylith_play::systems::LOCATE;
        use hylith_replication::systems::REPLICATE;
        use hylith_world::systems::{PUBLISH, SETTLE};
        use systems::*;

        saved::register(scope.world_mut());
        scope.save_component::<dropped::Lifetime>("HylithDrop");
        scope.save_component::<PreventPickup>("PreventPickup");
        scope.save_component::<treasure::BlockSpawner>("BlockSpawner");
        hylith_replication::sync_component(scope.world_mut(), dropped::update_for_clients);

        requests::listen(scope);
        scope.on_packet(window::on_close);

        let systems = [
            SystemSpec::on(EQUIP, equip).only(Filter::has::<Player>()),
            SystemSpec::on(LOAD_DROPPED, dropped::on_added).only(Filter::has::<Item>()),
            SystemSpec::on(WELCOME, sync::welcome).first(),
            SystemSpec::on(HAND_OUT_TOOLS, |world, change: &mut Raised<GameModeChanged>| {
                inventory::hand_out_tools(world, change.player);
            }),
            SystemSpec::on(SPILL, chest::spill).only(Filter::has::<BlockEntity>()),
            SystemSpec::on(CLOSE_WINDOW, window::on_player_removed).only(Filter::has::<window::OpenedWindow>()),
            SystemSpec::new(MOVE, Phase::Simulate, dropped::advance),
            SystemSpec::new(PICKUP, Phase::Simulate, pickup::run).after(MOVE).after(LOCATE),
            SystemSpec::new(LOOT, Phase::Simulate, treasure::run),
            SystemSpec::new(WINDOWS, Phase::Send, window::update).after(SETTLE).after(INVENTORY).before(PUBLISH),
            SystemSpec::new(INVENTORY, Phase::Send, sync::send).before(REPLICATE),
        ];
        for system in systems {
            scope.add_system(system);
        }
    }
}

fn equip(world: &mut World, added: &mut Raised<EntityAdded>) {
    let mut player = world.entity_mut(added.entity);
    player.insert_if_new(Inventory::default());
    player.insert((sync::ClientInventory::default(), hylith_replication::Equipment::default()));
    inventory::hand_out_tools(world, added.entity);
}
