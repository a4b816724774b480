#![doc = include_str!("../README.md")]

mod block;
mod block_appearance;
mod block_set;
mod color;
mod content;
mod death;
mod effect;
mod environment;
mod fluid;
mod gameplay;
mod hitbox;
mod interaction;
mod item;
mod loader;
mod migration;
mod model;
mod movement;
mod names;
mod numbering;
mod placeholder;
mod plain_keys;
mod procedure;
pub mod reading;
mod recipe;
mod recording;
mod registry;
mod rules;
mod setup;
mod stable_indexes;
mod starter;
mod stat;
mod support;
mod weather;
mod weighted;

pub use block::{BlockType, DrawType, Material, VariantRotation};
pub use block_set::BlockSet;
pub use color::{Color, Light};
pub use content::{Content, ContentError, GAME_VERSION};
pub use death::{DeathConfig, ItemsLossMode, RespawnController};
pub use effect::{EffectType, Overlap};
pub use environment::{Environment, Forecast};
pub use fluid::{FluidCollision, FluidTicker, FluidType};
pub use gameplay::{GameplayConfig, SurvivalConfig};
pub use hitbox::{Aabb, Hitbox, HitboxId};
pub use hylith_packs::{Diagnostic, ModSetting, PackOptions, Packs, Severity};
pub use interaction::{
    Action, DamageEffects, DamageSpec, DamageVariant, Explosion, Guard, GuardModifiers, InlineRoot, Interaction,
    Interactions, LegacyProjectile, NO_INDEX, Operation, ProjectileConfig, Refill, Root, Roots, SpawnNpc, StageChange,
    StatsWithModifier,
};
pub use model::ModelAsset;
pub use names::ContentNames;
pub use placeholder::{InternError, PlaceholderMark};
pub use procedure::Procedure;
pub use recipe::{Ingredient, IngredientKind, Product, Recipe};
pub use recording::{Recording, RecordingError, RecordingFault, RecordingWriter};
pub use rules::{
    Armor, Attack, Bench, BenchCategory, BenchSlot, BenchSounds, BenchTier, BlockDrops, BlockRules, Breaking,
    DamageCause, DropList, DurabilityLoss, Farming, GrowthCondition, GrowthModifier, HeldStats, ItemType, Knockback,
    KnockbackKind, Loot, Modifier, ModifierLink, Modifiers, MountPoint, Processing, SpawnerEntry, Spread, Stage,
    StageKind, ToolGathering, ToolSpec,
};
pub use setup::{CommonFile, JoinDefaults, Setup, SetupUpdate};
pub use starter::{STARTER_ID, starter_pack};
pub use stat::{Regeneration, RegenerationCondition, StatId, StatLimit, StatType};
pub use support::{Support, SupportMatch, SupportRule};
pub use weather::{Weather, WeatherId};
pub use weighted::pick_weighted;
