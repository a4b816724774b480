#![doc = include_str!("../README.md")]

mod bench;
mod book;
mod escrow;
mod knowledge;
mod materials;
mod processing;
mod queue;
mod repair;
mod saved;
mod screen;
mod session;
mod slots;

pub use bench::BenchBlock;
use hylith_ecs::{Filter, Phase, Store, SystemSpec};
use hylith_interactions::{Handler, InteractionTypes, InteractionsPlugin};
use hylith_server::{Plugin, PluginList, ServerScope, WorldScope};
pub use knowledge::learn;
pub use processing::Processor;

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// A handler of `Welcome`: fills in the known recipes, and gives back what was on a bench when the server stopped.
    pub const WELCOME: &str = "crafting::welcome";
    /// A handler of `WindowClosed`: ends the player's queue, and gives back its inputs.
    pub const CLOSE: &str = "crafting::close";
    /// A handler of `EntityRemoving`: drops what was paid for a bench's upgrades.
    pub const SPILL: &str = "crafting::spill";
    /// Simulate: runs furnaces and the other benches that work by themselves.
    pub const PROCESS: &str = "crafting::process";
    /// Simulate: runs the players' queues and upgrades, and renews their windows.
    pub const CRAFT: &str = "crafting::craft";
}

/// The types of interaction that this crate has handlers for.
pub const TYPES: &[(&str, Handler)] = &[
    ("LearnRecipe", knowledge::learn_from_item),
    ("OpenBenchPage", session::open_bench),
    ("OpenCustomUI", repair::open_page),
    ("OpenProcessingBench", session::open_bench),
];

/// Lets players craft, smelt and repair.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct CraftingPlugin {}

impl Plugin for CraftingPlugin {
    fn dependencies(&self, plugins: &mut PluginList) {
        plugins.require::<InteractionsPlugin>();
    }

    fn build_server(&self, server: &mut ServerScope<'_>) {
        server.derive_from_registries(book::RecipeBook::of);
        server.derive_from_registries(repair::RepairPage::of);
    }

    fn build_world(&self, scope: &mut WorldScope<'_>) {
        use systems::*;

        let world = scope.world_mut();
        InteractionTypes::add_all(world, TYPES);
        for codec in saved::codecs().into_iter().chain([escrow::codec()]) {
            world.register_saved(codec);
        }
        scope.on_packet(session::on_open_pocket);
        scope.on_packet(session::on_action);
        scope.on_packet(repair::on_page_event);

        let welcome = |world: &mut bevy_ecs::world::World, welcome: &mut hylith_ecs::Raised<hylith_play::Welcome>| {
            escrow::give_back(world, welcome.player);
            welcome.known_recipes = knowledge::packet(world, welcome.player);
        };
        let systems = [
            SystemSpec::on(WELCOME, welcome),
            SystemSpec::on(CLOSE, session::on_window_closed),
            SystemSpec::on(SPILL, bench::spill).only(Filter::has::<BenchBlock>().or(Filter::has::<Processor>())),
            SystemSpec::new(PROCESS, Phase::Simulate, processing::run).before(CRAFT),
            SystemSpec::new(CRAFT, Phase::Simulate, session::run),
        ];
        for system in systems {
            scope.add_system(system);
        }
    }
}
