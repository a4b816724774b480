#![doc = include_str!("../README.md")]

mod block;
mod block_look;
mod color;
mod content;
mod environment;
mod fluid;
mod gameplay;
mod hitbox;
mod loading;
mod migration;
mod model;
mod movement;
mod placeholder;
mod procedure;
mod registry;
mod setup;
mod starter;
mod stat;
mod support;
mod weather;

pub use block::{BlockType, DrawType, Material, VariantRotation};
pub use color::{Color, Light};
pub use content::{Content, ContentError, GAME_VERSION};
pub use environment::{Environment, Forecast};
pub use fluid::{FluidCollision, FluidTicker, FluidType};
pub use gameplay::GameplayConfig;
pub use hitbox::{Aabb, Hitbox, HitboxId};
pub use hylith_packs::{Diagnostic, ModSetting, PackOptions, Packs, Severity};
pub use model::ModelAsset;
pub use placeholder::{InternError, PlaceholderMark};
pub use procedure::Procedure;
pub use setup::{CommonFile, Setup};
pub use starter::starter_pack;
pub use stat::{StatId, StatType};
pub use support::{Support, SupportMatch, SupportRule};
pub use weather::{Weather, WeatherId};
