//! The named modules of the library. Each offers the stable part of one of Hylith's crates.

/// The server: booting, plugins, commands, players' sessions and the list of worlds.
pub mod server {
    pub use hylith_server::{
        BackupSettings, Ban, BootError, Booted, Call, Command, CommandError, Config, ContentReloaded, Disconnected,
        NameMatch, Online, PacketHandlers, Plugin, PluginList, Reload, Reply, Running, Sender, Server, ServerBuilder,
        ServerCommands, ServerScope, Session, WorldScope, WorldsError, broadcast, systems,
    };
}

/// Systems and their order, events, and saved components.
pub mod ecs {
    pub use hylith_ecs::{
        AddReason, Cancellable, Codec, CodecError, ComponentChanged, Delta, EntityAdded, EntityHandle, EntityRemoving,
        Filter, GameEvent, InvalidHandle, Label, OrderError, OrderPriority, Phase, Raised, RemoveReason, RunMode,
        Store, StoreCommands, Stored, SystemSpec, bson,
    };
}

/// One world: its columns, its entities, its clock and its saves.
pub mod world {
    pub use hylith_world::{
        Audio, BlockEntity, BlockEntityChanged, BreakBlock, CellChanged, ChunkFlag, ChunkFlags, ChunkStats, Chunks,
        ColumnStatus, ConfigStore, DisplayName, EditError, Entities, EntityScale, EntityUuid, FlagError, GameClock,
        LoadedColumn, MadeByGame, Model, MovementAudio, Nameplate, NetworkId, NotSaved, Paths, PlaceBlock, PlayerSkin,
        Promise, ResourceStore, SaveJob, SaveReport, SaveStage, SectionChanged, SetBlockFlags, Spawn, StoreError, TICK,
        TICKS_PER_SECOND, Tick, Transform, Workers, WorldHandle, WorldRng, WorldSettings, WorldStopping, WorldStorage,
        edit_block, new_world_config, systems, update_config,
    };
}

/// Positions, blocks, sections and columns.
pub mod voxel {
    pub use hylith_voxel::{
        Block, BlockId, BlockPos, CELLS, Cell, CellIndex, ChunkPos, Column, EnvironmentId, FOOTPRINT, Fluid, FluidId,
        HEIGHT, Patch, PatchBuilder, Region, Rotation, SECTIONS, SIZE, Section, SectionPos, Volume,
    };
}

/// Generators of new land.
pub mod worldgen {
    pub use hylith_worldgen::{
        ConfigError, GenerateError, GeneratedColumn, Generator, GeneratorContext, Generators, Placement, WithPrefabs,
    };

    pub use crate::generators::GameGenerators;
}

/// The saved forms of chunks, players, configs and prefabs, and the traits for storing them elsewhere.
pub mod storage {
    pub use hylith_storage::{
        Chunk, ChunkStore, LoadError, Names, PlayerDocument, PlayerError, PlayerStore, Prefab, PrefabError, SaveError,
        SpawnPoint, Switches, WorldConfig,
    };
}

/// The registries of blocks, items, models and the rest, as read from the packs.
pub mod content {
    pub use hylith_content::{
        BlockType, Content, ContentError, ContentNames, EffectType, Environment, FluidType, GameplayConfig, ItemType,
        PackOptions, Recording, RecordingWriter, StatType,
    };
}

/// Reading a type of asset of your own from the packs.
pub mod packs {
    pub use hylith_packs::{AssetType, Assets, Diagnostic, Diagnostics, Field, Packs, Severity, form};
}

/// The game's packets.
pub mod protocol {
    pub use hylith_protocol::{AnyPacket, Frames, Packet, packets, v258};
}

/// A client's connection.
pub mod net {
    pub use hylith_net::{AuthMode, Client, Close, CloseCode, Link};
}

/// Players: joining, moving and chat.
pub mod play {
    pub use hylith_play::{
        Chat, PlayPlugin, Player, PlayerJoin, PlayerMove, Welcome, drain_players, move_to_world, set_game_mode,
        systems, teleport,
    };
}

/// Block ticks, support and light.
pub mod blocks {
    pub use hylith_blocks::{
        BlockTick, BlockTicks, BlocksPlugin, FluidSpread, Light, LightLevels, SupportLost, TickOutcome, systems,
    };
}

/// Stacks, inventories, chests and dropped items.
pub mod items {
    pub use hylith_items::{
        Chest, Container, Inventory, Item, NoSpill, Refusal, Section, Slot, Stack, Transaction, Window, drop_item,
        systems,
    };
}

/// Health, stats, effects, damage and death, for players and NPCs alike.
pub mod combat {
    pub use hylith_combat::{
        Attack, Damage, Damaged, Dead, Death, Effects, Health, Living, PlayerDeath, Stat, Stats, apply_effect, hurt,
        kill, push, systems,
    };
}

/// The chains that clicks, collisions and projectiles start, and types of interaction of your own.
pub mod interactions {
    pub use hylith_content::Action;
    pub use hylith_interactions::{
        ChainCounts, ChainStart, Context, DamageBlock, InteractBlock, InteractionTypes, InteractionsPlugin, Mounted,
        Projectile, Step, cancel_chains, dismount, start_chain, systems,
    };
}

/// Benches and what players know how to make.
pub mod crafting {
    pub use hylith_crafting::{BenchBlock, CraftingPlugin, Processor, learn, systems};
}

/// Crops and soil.
pub mod farming {
    pub use hylith_farming::{Crop, FarmingPlugin, PlantSpread, Soil, systems};
}

/// Boxes and collisions.
pub mod physics {
    pub use hylith_physics::{BlockView, BoundingBox, CollisionResult, PositionData, VOID_HEIGHT, systems};
}

/// Sending components of your own to the clients that see an entity.
pub mod replication {
    pub use hylith_replication::{Equipment, SyncContext, sync_component, systems, unsync_component};
}

/// NPCs.
pub mod npc {
    pub use hylith_npc::{
        BehaviourCall, BehaviourTypes, Body, Explanation, Match, Mind, NewNpc, Npc, NpcAssets, NpcDeath, NpcPlugin,
        Pace, Scripted, Target, despawn, explain, systems, watch,
    };
}

/// World spawns, beacons and markers.
pub mod spawning {
    pub use hylith_spawning::{
        DespawnCause, NpcDespawned, NpcSpawned, SpawningPlugin, TriggerBeacon, TriggerMarkers, explain, populations,
        systems,
    };
}

/// The builder tools and prefabs.
#[cfg(feature = "builder")]
pub mod builder {
    pub use hylith_builder::{BuilderPlugin, BulkEdit, Edited, fill, load_prefab, place, systems};
}

/// The world map and its markers.
#[cfg(feature = "map")]
pub mod map {
    pub use hylith_map::{MapMarkers, MapPlugin, Marker, systems};
}

/// Packs' Luau scripts.
#[cfg(feature = "scripts")]
pub mod scripts {
    pub use hylith_script::{ScriptPlugin, systems};
    pub use hylith_server::{ScriptUsage, ScriptUsages};
}

/// Several servers as one.
#[cfg(feature = "network")]
pub mod network {
    pub use hylith_network::{Member, Network, NetworkError, NetworkPlugin, Options, RemotePlayer, systems};
}

/// The dashboard in the browser.
#[cfg(feature = "dashboard")]
pub mod dashboard {
    pub use hylith_dashboard::{DashboardPlugin, LogTail, systems};
}

/// A headless client, for tests and for taking a recording.
#[cfg(feature = "bot")]
pub mod bot {
    pub use hylith_bot::{
        Bot, BotError, Click, Connector, Mirror, Profile, RecordError, RecordOptions, RecordProgress, Recorded, record,
    };
}
