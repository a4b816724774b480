#![doc = include_str!("../README.md")]

mod body;
mod command;
mod fighting;
mod flock;
mod interaction;
mod leaving;
mod mind;
mod npc;
mod path;
mod reload;
mod saved;
mod step;

use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use bevy_ecs::prelude::*;
use hylith_ecs::{Filter, Phase, SystemSpec};
use hylith_npc_assets::Bestiary;
use hylith_server::{Command, Plugin, PluginList, Server, ServerScope, WorldScope};
use hylith_world::MadeByGame;

pub use body::{Body, Pace};
pub use flock::{FlockMember, Flocks, form_flock};
pub use interaction::TYPES;
pub use leaving::{Leaving, NpcDeath, despawn};
pub use mind::{Mind, Scripted, Tethered};
pub use npc::{Kept, NewNpc, Npc};
pub use saved::{StoredUuid, Vector};

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// Simulate: lets NPCs choose where to go.
    pub const THINK: &str = "npc::think";
    /// Simulate: finds ways round obstacles, on a budget.
    pub const PATHS: &str = "npc::paths";
    /// Simulate: moves NPCs.
    pub const MOVE: &str = "npc::move";
    /// Simulate: removes the NPCs that have fallen out of the world.
    pub const HAZARDS: &str = "npc::hazards";
    /// Simulate: lets NPCs hit those whom they chase.
    pub const ATTACK: &str = "npc::attack";
    /// Simulate: removes the NPCs that have finished dying or despawning.
    pub const LEAVE: &str = "npc::leave";
    /// A handler of `EntityAdded`: gives an NPC its mind and body.
    pub const INITIALISE: &str = "npc::initialise";
    /// A handler of `ContentReloaded`: renews the [`NpcAssets`](crate::NpcAssets) and the roles of living NPCs.
    pub const RELOAD: &str = "npc::reload";
    /// A handler of `EntityRemoving`: takes an NPC out of its flock.
    pub const LEAVE_FLOCK: &str = "npc::leave_flock";
    /// A handler of `Damage`, the first: keeps visitors from hurting NPCs that leave them alone.
    pub const VISITORS: &str = "npc::visitors";
    /// A handler of `Damaged`: has an NPC fight back or flee.
    pub const REACT: &str = "npc::react";
    /// A handler of `Death`: starts an NPC's death animation, and raises `NpcDeath`.
    pub const DIE: &str = "npc::die";
    /// A handler of `NpcDeath`: drops the role's loot.
    pub const LOOT: &str = "npc::loot";
}

/// Reads roles and spawn rules from the packs, brings NPCs to life, and adds the command `npc`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct NpcPlugin {}

/// The roles and spawn rules that a world runs with. It dereferences to the [`Bestiary`].
#[derive(Resource, Clone, Debug)]
pub struct NpcAssets(Arc<Bestiary>);

impl NpcAssets {
    /// The server's current ones, as they apply to this world. The starter pack's creatures do not exist in the game,
    /// so they are kept out of a world that the game made.
    fn for_world(world: &World) -> Self {
        let server = world.resource::<Server>();
        let bestiary: Arc<Bestiary> = server.shared().unwrap_or_default();
        if world.contains_resource::<MadeByGame>() {
            Self(Arc::new(bestiary.without_starter_rules(&server.content())))
        } else {
            Self(bestiary)
        }
    }
}

impl Deref for NpcAssets {
    type Target = Bestiary;

    fn deref(&self) -> &Bestiary {
        &self.0
    }
}

impl Plugin for NpcPlugin {
    fn dependencies(&self, plugins: &mut PluginList) {
        plugins.require::<hylith_combat::CombatPlugin>();
    }

    fn build_server(&self, server: &mut ServerScope<'_>) {
        server.derive(|content, findings| {
            let bestiary = Bestiary::load(content);
            findings.extend(bestiary.diagnostics.iter().cloned());
            bestiary
        });
        server.add_argument("ROLE", |server| {
            server.shared::<Bestiary>().iter().flat_map(|bestiary| bestiary.roles.ids()).map(Into::into).collect()
        });
        server.add_command(Command::new(command::USAGE, "Spawns, counts and removes NPCs.", command::run));
    }

    fn build_world(&self, scope: &mut WorldScope<'_>) {
        use systems::*;

        let world = scope.world_mut();
        world.insert_resource(NpcAssets::for_world(world));
        world.init_resource::<Flocks>();
        world.init_resource::<path::PathRequests>();
        saved::register(world);
        hylith_interactions::InteractionTypes::add_all(world, TYPES);

        scope.add_system(SystemSpec::new(THINK, Phase::Simulate, mind::think).after(hylith_play::systems::LOCATE));
        scope.add_system(SystemSpec::new(PATHS, Phase::Simulate, path::find).after(THINK));
        scope.add_system(SystemSpec::new(MOVE, Phase::Simulate, body::advance).after(PATHS));
        scope.add_system(SystemSpec::new(HAZARDS, Phase::Simulate, leaving::catch_fallen).after(MOVE));
        scope.add_system(SystemSpec::new(LEAVE, Phase::Simulate, leaving::remove_finished).after(HAZARDS));
        let identify = hylith_world::systems::IDENTIFY;
        scope.add_system(SystemSpec::on(INITIALISE, npc::on_added).only(Filter::has::<Npc>()).after(identify));
        scope.add_system(SystemSpec::on(RELOAD, reload::on_reload).first());
        scope.add_system(SystemSpec::on(LEAVE_FLOCK, flock::on_member_removed).only(Filter::has::<FlockMember>()));
        scope.add_system(SystemSpec::new(ATTACK, Phase::Simulate, fighting::attack).every(Duration::from_millis(100)));
        scope.add_system(SystemSpec::on(VISITORS, fighting::protect_from_visitors).first());
        scope.add_system(SystemSpec::on(REACT, fighting::react));
        scope.add_system(SystemSpec::on(DIE, leaving::on_death));
        scope.add_system(SystemSpec::on(LOOT, fighting::drop_loot));
    }
}
