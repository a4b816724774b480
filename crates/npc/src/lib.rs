#![doc = include_str!("../README.md")]

mod activation;
mod body;
mod command;
mod explain;
mod explain_command;
mod flock;
mod geometry;
mod interaction;
mod inventory;
mod leaving;
mod memory;
mod mind;
mod npc;
mod path;
mod perception;
mod reload;
mod riding;
mod saved;
mod spatial;
mod think;
mod trace;
mod types;

use std::ops::Deref;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_ecs::{Filter, Phase, SystemSpec};
use hylith_npc_assets::Bestiary;
use hylith_play::Player;
use hylith_protocol::packets::InteractableUpdate;
use hylith_replication::sync_component;
use hylith_server::{Command, Plugin, PluginList, Server, ServerScope, WorldScope};
use hylith_world::MadeByGame;

pub use body::{Body, Pace};
pub use explain::{ExplainedStep, Explanation, SensorRange, explain};
pub use flock::{FlockMember, Flocks, form_flock};
pub use interaction::TYPES;
pub use leaving::{Leaving, NpcDeath, despawn};
pub use mind::{Mind, Scripted};
pub use npc::{Kept, NewNpc, Npc};
pub use saved::{StoredUuid, Vector};
pub use think::{BeaconRequested, MarkersRequested};
pub use trace::{Outcome, Trace, TraceStep, watch};
pub use types::{BehaviourCall, BehaviourTypes, Match, Target};

/// The names of this crate's systems, to order others against.
pub mod systems {
    /// Simulate: runs NPCs' instructions.
    pub const THINK: &str = "npc::think";
    /// Simulate: finds ways round obstacles, on a budget.
    pub const PATHS: &str = "npc::paths";
    /// Simulate: moves NPCs.
    pub const MOVE: &str = "npc::move";
    /// Simulate: removes the NPCs that have fallen out of the world.
    pub const HAZARDS: &str = "npc::hazards";
    /// Simulate: carries out the actions `Role` of this tick.
    pub const CHANGE_ROLES: &str = "npc::change_roles";
    /// Simulate: lets the NPCs whose riders have got off think again.
    pub const RELEASE: &str = "npc::release";
    /// Simulate: removes the NPCs that have finished dying or despawning, and drops their loot.
    pub const LEAVE: &str = "npc::leave";
    /// Send: shows what NPCs hold and wear.
    pub const EQUIPMENT: &str = "npc::equipment";
    /// Send: answers `npc explain`.
    pub const EXPLAIN: &str = "npc::explain";
    /// A handler of `EntityAdded`: gives an NPC its mind and body.
    pub const INITIALISE: &str = "npc::initialise";
    /// A handler of `ContentReloaded`: renews the [`NpcAssets`](crate::NpcAssets) and the roles of living NPCs.
    pub const RELOAD: &str = "npc::reload";
    /// A handler of `EntityRemoving`: takes an NPC out of its flock.
    pub const LEAVE_FLOCK: &str = "npc::leave_flock";
    /// A handler of `Damage`, the first: keeps visitors from hurting NPCs that leave them alone.
    pub const VISITORS: &str = "npc::visitors";
    /// A handler of `Damage`, the next: keeps an NPC's friends from hurting it.
    pub const FRIENDS: &str = "npc::friends";
    /// A handler of `Damage`, the last: tells the NPCs that it concerns, so that their sensors can notice it.
    pub const REACT: &str = "npc::react";
    /// A handler of `Death`: starts an NPC's death animation, and raises `NpcDeath`.
    pub const DIE: &str = "npc::die";
    /// A handler of `NpcDeath`: has the role's loot fall.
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
        plugins.require::<hylith_interactions::InteractionsPlugin>();
    }

    fn build_server(&self, server: &mut ServerScope<'_>) {
        server.derive(|content, findings| {
            let bestiary = Bestiary::load(content);
            findings.extend(bestiary.diagnostics.iter().cloned());
            bestiary
        });
        server.share(types::Reported::default());
        server.add_argument("ROLE", |server| {
            server.shared::<Bestiary>().iter().flat_map(|bestiary| bestiary.roles.ids()).map(Into::into).collect()
        });
        server.add_command(Command::new(command::USAGE, "Spawns, counts, explains and removes NPCs.", command::run));
    }

    fn build_world(&self, scope: &mut WorldScope<'_>) {
        use systems::*;

        let world = scope.world_mut();
        world.insert_resource(NpcAssets::for_world(world));
        world.init_resource::<Flocks>();
        world.init_resource::<path::PathQueue>();
        world.init_resource::<spatial::SharedSpatialIndex>();
        world.init_resource::<perception::ListeningRange>();
        world.init_resource::<explain_command::WaitingCalls>();
        let reported = world.resource::<Server>().shared::<types::Reported>().unwrap_or_default();
        world.insert_resource(BehaviourTypes::new((*reported).clone()));
        sync_component(world, |_: &think::Interactable, _| Some(InteractableUpdate { interaction_hint: None }.into()));
        saved::register(world);
        hylith_interactions::InteractionTypes::add_all(world, TYPES);

        let (identify, replicate) = (hylith_world::systems::IDENTIFY, hylith_replication::systems::REPLICATE);
        let systems = [
            SystemSpec::new(THINK, Phase::Simulate, think::think).after(hylith_play::systems::LOCATE),
            SystemSpec::new(PATHS, Phase::Simulate, path::find).after(THINK),
            SystemSpec::new(MOVE, Phase::Simulate, body::advance).after(PATHS),
            SystemSpec::new(HAZARDS, Phase::Simulate, leaving::catch_fallen).after(MOVE),
            SystemSpec::new(CHANGE_ROLES, Phase::Simulate, activation::change_roles).after(HAZARDS),
            SystemSpec::new(RELEASE, Phase::Simulate, riding::release).after(CHANGE_ROLES),
            SystemSpec::new(LEAVE, Phase::Simulate, leaving::remove_finished).after(RELEASE),
            SystemSpec::new(EQUIPMENT, Phase::Send, inventory::show).before(replicate),
            SystemSpec::new(EXPLAIN, Phase::Send, explain_command::answer),
            SystemSpec::on(INITIALISE, activation::on_added).only(Filter::has::<Npc>()).after(identify),
            SystemSpec::on("npc::rejoin_flock", flock::on_player_added).only(Filter::has::<Player>()),
            SystemSpec::on("npc::note_waypoint", think::note_waypoint),
            SystemSpec::on(RELOAD, reload::on_reload).first(),
            SystemSpec::on(LEAVE_FLOCK, flock::on_member_removed).only(Filter::has::<FlockMember>()),
            SystemSpec::on(VISITORS, perception::protect_from_visitors).first(),
            SystemSpec::on(FRIENDS, perception::spare_friends).first().after(VISITORS),
            SystemSpec::on(REACT, perception::on_damage).last(),
            SystemSpec::on("npc::notice_death", perception::on_death).before(DIE),
            SystemSpec::on("npc::notice_use", perception::on_used),
            SystemSpec::on("npc::notice_hit_block", perception::on_block_hit),
            SystemSpec::on("npc::notice_broken_block", perception::on_block_broken).last(),
            SystemSpec::on("npc::notice_used_block", perception::on_block_used).last(),
            SystemSpec::on("npc::push", body::on_pushed),
            SystemSpec::on(DIE, leaving::on_death),
            SystemSpec::on(LOOT, leaving::grant_loot),
        ];
        for system in systems {
            scope.add_system(system);
        }
    }
}
