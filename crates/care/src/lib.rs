#![doc = include_str!("../README.md")]

mod backup;
mod files;
mod pregen;
mod repair;
mod verify;
mod workers;
mod world;

pub use backup::{
    Backup, BackupError, BackupPolicy, Restored, create_backup, create_backup_while, list_backups, restore_backup,
};
pub use pregen::{ChunkArea, Pregen, Pregenerated};
pub use repair::{RegionRepair, Repaired, repair};
pub use verify::{Verified, verify};
pub use world::{CareError, universe_of};
