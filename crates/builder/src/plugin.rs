//! Puts the parts of this crate into a server.

use std::time::Duration;

use hylith_ecs::{Phase, SystemSpec};
use hylith_server::{Plugin, PluginList, ServerScope, WorldScope};

use crate::session::{self, BuilderSessions};
use crate::systems::*;
use crate::{commands, prefabs, queue, tools};

/// Adds the builder tools and their commands.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BuilderPlugin {
    /// The most cells that one edit or copy covers.
    pub max_cells: u64,
    /// The most columns that one edit or copy touches. All are in memory while it runs.
    pub max_columns: usize,
    /// The most bytes that one builder's history takes. The oldest entries make room for new ones.
    pub max_history_bytes: usize,
}

impl Default for BuilderPlugin {
    fn default() -> Self {
        Self { max_cells: 1 << 25, max_columns: 2048, max_history_bytes: 256 << 20 }
    }
}

impl Plugin for BuilderPlugin {
    fn dependencies(&self, plugins: &mut PluginList) {
        plugins.require::<hylith_npc::NpcPlugin>();
    }

    fn build_server(&self, server: &mut ServerScope<'_>) {
        server.share(BuilderSessions::new(*self));
        tools::declare(server);
        commands::add(server);
        prefabs::add(server);
    }

    fn build_world(&self, scope: &mut WorldScope<'_>) {
        scope.world_mut().init_resource::<queue::Queue>();
        tools::listen(scope);
        scope.on_save(queue::finish_move);
        let systems = [
            SystemSpec::new(EDIT, Phase::Simulate, queue::run).even_when_paused(),
            SystemSpec::new(CAPTION, Phase::Simulate, tools::caption).after(EDIT).even_when_paused(),
            SystemSpec::new(FORGET, Phase::Simulate, session::forget).every(Duration::from_secs(1)).even_when_paused(),
            SystemSpec::new(EQUIP, Phase::Send, tools::equip).before(hylith_items::systems::INVENTORY),
            SystemSpec::on(WELCOME, tools::welcome),
            SystemSpec::on(FINISH, queue::finish).first(),
        ];
        for system in systems {
            scope.add_system(system);
        }
    }
}
