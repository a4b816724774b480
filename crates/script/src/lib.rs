#![doc = include_str!("../README.md")]

mod api;
mod commands;
mod custom_types;
mod events;
mod host;
mod limits;
mod meter;
mod operator;
mod program;
pub mod reference;
mod sandbox;
mod store;
mod tasks;
pub mod templates;
pub mod testing;
mod value;
mod vm;

use std::sync::{Arc, Once};
use std::time::{Duration, SystemTime};

use hylith_ecs::{Phase, Raised, SystemSpec};
use hylith_server::{ContentReloaded, Plugin, PluginList, ScriptUsages, ServerScope, WorldScope};
use hylith_world::WorldStopping;
use parking_lot::Mutex;
pub use program::check;

/// The names of this crate's systems, to order others against. The scripts' handlers of an event are named after it,
/// such as `scripts::BreakBlock`, and exist once a script listens to it.
pub mod systems {
    /// Receive: starts the scripts in a world's first tick, and runs their timers.
    pub const TICK: &str = "scripts::tick";
    /// A handler of `ContentReloaded`: starts the scripts that have changed anew.
    pub const RELOAD: &str = "scripts::reload";
    /// A handler of `WorldStopping`: withdraws the commands of this world's scripts.
    pub const LEAVE: &str = "scripts::leave";
}

type Clock = Arc<dyn Fn() -> Duration + Send + Sync>;

/// Runs each pack's `Scripts/main.luau` in each world, and adds the command `scripts`.
#[derive(Clone)]
pub struct ScriptPlugin {
    clock: Clock,
}

/// What the scripts of all worlds have in common.
struct Shared {
    clock: Clock,
    commands: commands::Owners,
    server_data: store::ServerData,
    memory: Mutex<store::PackValues>,
    /// Whether the network's messages are being listened to.
    listening: Once,
}

impl ScriptPlugin {
    /// Gives scripts another clock for `server.time`, as tests need. It tells the time since 1970.
    pub fn with_clock(clock: impl Fn() -> Duration + Send + Sync + 'static) -> Self {
        Self { clock: Arc::new(clock) }
    }
}

impl Default for ScriptPlugin {
    fn default() -> Self {
        Self::with_clock(|| SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
    }
}

impl Plugin for ScriptPlugin {
    fn dependencies(&self, plugins: &mut PluginList) {
        plugins.require::<hylith_interactions::InteractionsPlugin>();
        plugins.require::<hylith_npc::NpcPlugin>();
        plugins.require::<hylith_builder::BuilderPlugin>();
    }

    fn build_server(&self, server: &mut ServerScope<'_>) {
        server.derive(|content, findings| program::Programs::compile(content.packs(), findings));
        server.share(ScriptUsages::default());
        server.share(Shared {
            clock: self.clock.clone(),
            commands: commands::Owners::default(),
            server_data: store::ServerData::default(),
            memory: Mutex::default(),
            listening: Once::new(),
        });
        server.add_command(operator::command());
    }

    fn build_world(&self, scope: &mut WorldScope<'_>) {
        use hylith_world::systems::{COLLECT, TASKS};

        let Some(shared) = scope.world_mut().resource::<hylith_server::Server>().shared::<Shared>() else { return };
        store::add_to_world(scope, &shared);
        let world = scope.world_mut();
        world.insert_resource(api::SharedHandle(shared));
        world.init_resource::<host::Scripts>();
        world.init_resource::<events::Hooked>();
        // Players arrive through tasks, so the scripts are running before the first one does.
        scope.add_system(SystemSpec::new(systems::TICK, Phase::Receive, host::tick).after(COLLECT).before(TASKS));
        let reload = SystemSpec::on(systems::RELOAD, |world, _: &mut Raised<ContentReloaded>| host::load(world, None));
        scope.add_system(reload.last());
        scope.add_system(SystemSpec::on(systems::LEAVE, |world, _: &mut Raised<WorldStopping>| host::leave(world)));
    }
}
