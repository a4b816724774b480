//! Hylith as a library: a Hytale-compatible server that you extend with plugins.
//!
//! [`server()`] gives a builder with Hylith's own plugins. Add yours, boot it and listen:
//!
//! ```no_run
//! use hylith::prelude::*;
//!
//! struct Hello;
//!
//! impl Plugin for Hello {
//!     fn build_server(&self, server: &mut ServerScope<'_>) {
//!         server.add_command(Command::new("hello", "Answers with the tick.", |world, call| {
//!             call.reply(format!("Hello from tick {}.", world.resource::<Tick>().number));
//!             Ok(())
//!         }));
//!     }
//! }
//!
//! #[tokio::main]
//! async fn main() -> Result<(), hylith::server::BootError> {
//!     let running = hylith::server(".").plugin(Hello).boot()?.listen(&[([127, 0, 0, 1], 5520).into()])?;
//!     running.server().stopping().await;
//!     let report = running.shut_down().await;
//!     assert!(report.failures.is_empty());
//!     Ok(())
//! }
//! ```
//!
//! Only what this crate exports is stable. The `hylith-*` crates behind it may change in any release.
//!
//! The default feature `cli` builds the `hylith` command and everything that it uses. Without it, choose from the
//! features `builder`, `map`, `editor` and `scripts`, whose plugins [`server()`] then adds, and `network`, `dashboard` and `bot`.

mod generators;
mod modules;

use std::path::PathBuf;

pub use modules::*;

/// What most plugins use. It brings the name `bevy_ecs` into scope too, which that crate's derive macros need.
pub mod prelude {
    pub use bevy_ecs::prelude::{
        Added, Changed, Commands, Component, Entity, Has, Local, MessageReader, Or, Query, Res, ResMut, Resource, With,
        Without, World,
    };
    pub use glam::DVec3;
    pub use hylith_blocks::{BlockTicks, Light};
    pub use hylith_combat::{Attack, Damage, Death, Effects, Health, Stats, hurt};
    pub use hylith_ecs::{
        AddReason, Cancellable, Codec, ComponentChanged, Delta, EntityAdded, EntityHandle, EntityRemoving, Filter,
        GameEvent, OrderPriority, Phase, Raised, RemoveReason, RunMode, Store, StoreCommands, SystemSpec,
    };
    pub use hylith_items::{Inventory, Item, Stack};
    pub use hylith_net::{AuthMode, Close};
    pub use hylith_physics::{BoundingBox, CollisionResult, PositionData};
    pub use hylith_play::{Chat, Player, PlayerJoin, drain_players, move_to_world, teleport};
    pub use hylith_server::{
        Call, Command, CommandError, ContentReloaded, NameMatch, Plugin, PluginList, Sender, Server, ServerScope,
        Session, WorldScope, broadcast,
    };
    pub use hylith_storage::WorldConfig;
    pub use hylith_voxel::{BlockId, BlockPos, ChunkPos, Column, Rotation};
    pub use hylith_world::{
        Audio, BlockEntity, BreakBlock, Chunks, DisplayName, Entities, EntityScale, EntityUuid, GameClock,
        LoadedColumn, Model, MovementAudio, Nameplate, NetworkId, NotSaved, Paths, PlaceBlock, PlayerSkin, Promise,
        SetBlockFlags, Spawn, Tick, Transform, WorldHandle, WorldRng, WorldSettings,
    };
    pub use hylith_worldgen::Generator;
    pub use {bevy_ecs, hylith_protocol::packets};
}

/// Begins a server that works in `dir` and has Hylith's own plugins.
pub fn server(dir: impl Into<PathBuf>) -> server::ServerBuilder {
    let server = server::ServerBuilder::new(dir)
        .plugin(server::ServerCommands)
        .plugin(worldgen::GameGenerators)
        .plugin(play::PlayPlugin::default())
        .plugin(blocks::BlocksPlugin::default())
        .plugin(interactions::InteractionsPlugin::default())
        .plugin(crafting::CraftingPlugin::default())
        .plugin(farming::FarmingPlugin::default())
        .plugin(npc::NpcPlugin::default())
        .plugin(spawning::SpawningPlugin::default());
    #[cfg(feature = "builder")]
    let server = server.plugin(builder::BuilderPlugin::default());
    #[cfg(feature = "map")]
    let server = server.plugin(map::MapPlugin::default());
    #[cfg(feature = "editor")]
    let server = server.plugin(hylith_editor::EditorPlugin::default());
    #[cfg(feature = "scripts")]
    let server = server.plugin(scripts::ScriptPlugin::default());
    server
}

/// Compiles the examples in the tutorial.
#[cfg(all(doctest, feature = "map"))]
#[doc = include_str!("../../../docs/plugins.md")]
#[doc = include_str!("../../../docs/npcs.md")]
struct Tutorial;
