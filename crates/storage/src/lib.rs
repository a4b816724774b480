#![doc = include_str!("../README.md")]

mod chunk;
mod config;
mod disk;
mod durable;
mod field;
mod holder;
mod journal;
mod json;
mod lock;
mod names;
mod player;
mod player_store;
mod prefab;
mod region;
mod stats;
mod store;
mod universe;
mod world_dir;

pub use chunk::{Chunk, Contents, DecodeError, EncodeError, Extras};
pub use config::{Area, ClientEffects, GameMode, SpawnPoint, SpawnProvider, Switches, WorldConfig};
pub use durable::{copy_file, create_folder, replace_file, replace_file_through, replace_private_file, sync_entry};
pub use field::{Angles, KeyError};
pub use holder::{bson_to_json, json_to_bson};
pub use journal::{FrozenFiles, Journal, JournalError, JournaledWorld, Transaction};
pub use json::{JsonFile, ReadError, WriteError, read_json, write_json};
pub use lock::{LOCK_FILE, lock_world};
pub use names::{InternedNames, NameError, Names};
pub use player::{Location, PlayerDocument};
pub use player_store::{DiskPlayers, MemoryPlayers, PlayerError, PlayerFile, PlayerStore, read_player};
pub use prefab::{Prefab, PrefabDir, PrefabError};
pub use region::RawRegion;
pub use stats::{WorldStats, stats};
pub use store::{ChunkStore, Damage, EmptyStore, LoadError, MemoryStore, SaveError};
pub use universe::{UniverseDir, UniverseError};
pub use world_dir::{WorldDir, WorldError};
